# goreleaser release --snapshot --clean   builds everything into dist/.
version: 2
project_name: picket

before:
  hooks:
    - sh packaging/completions.sh

builds:
  - main: ./cmd/picket
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X picket/internal/config.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    hooks:
      post:
        - go run ./packaging -binary "{{ .Path }}" -os {{ .Os }} -arch {{ .Arch }} -version {{ .Version }} -out dist

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - NOTICE*
      - README*
      - src: packaging/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb]
    description: A firewall for AI agents' tool calls
    maintainer: The picket project
    license: Apache-2.0
    section: utils
    contents:
      - { src: LICENSE, dst: /usr/share/doc/picket/copyright }
      - { src: packaging/completions/picket.bash, dst: /usr/share/bash-completion/completions/picket }
      - { src: packaging/completions/picket.zsh, dst: /usr/share/zsh/vendor-completions/_picket }
      - { src: packaging/completions/picket.fish, dst: /usr/share/fish/vendor_completions.d/picket.fish }

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.tgz
    - glob: dist/*.whl

snapshot:
  version_template: "{{ incminor .Version }}-dev"

# The project has no public home to publish to.
release:
  disable: true
