//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runScript runs shell text in dir, and stops the test if a line of it fails.
func runScript(t *testing.T, dir, text string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", text)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", text, err, out)
	}
	return string(out)
}

// TestEachPackageInstallsAndProtects builds the last commit. It needs goreleaser, dpkg, npm, python3 with venv, and uv.
func TestEachPackageInstallsAndProtects(t *testing.T) {
	root, err := filepath.Abs("..")
	must(t, err)
	clone := t.TempDir()
	runScript(t, clone, `git clone -q "file://$ROOT" .
		sed -i 's/goos: \[.*/goos: [linux]/; s/goarch: \[.*/goarch: [amd64]/' .goreleaser.yaml
		goreleaser release --snapshot
		cd dist; sha256sum -c checksums.txt; test "$(wc -l <checksums.txt)" = 4
		cd ..; CGO_ENABLED=0 GOBIN="$PWD/installed" go install -trimpath ./cmd/picket`, append(os.Environ(), "ROOT="+root)...)

	// Each script leaves in $P a command that runs picket, and sets $CACHE if that is only for one run.
	for name, install := range map[string]string{
		"archive": `tar xzf "$DIST"/picket_*_linux_amd64.tar.gz; test -s completions/picket.zsh; P=./picket`,
		"deb": `mkdir -p root/var/lib/dpkg; PATH=$PATH:/usr/sbin:/sbin dpkg --force-not-root --root=root --log=dpkg.log -i "$DIST"/*.deb
			bash -n root/usr/share/bash-completion/completions/picket; P=root/usr/bin/picket`,
		"npm":   `npm install --offline --global --prefix "$HOME/npm" "$DIST"/*.tgz; P=npm/bin/picket`,
		"npx":   `P="npx --offline --yes --package $(echo "$DIST"/*.tgz) picket"; CACHE=.npm`,
		"pip":   `python3 -m venv venv; venv/bin/pip install --no-index "$DIST"/*.whl; P=venv/bin/picket`,
		"uvx":   `P="uvx --offline --from $(echo "$DIST"/*.whl) picket"; CACHE=.cache`,
		"clone": `cp "$DIST/../installed/picket" .; P=./picket`,
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			out := runScript(t, home, install+`
				$P init --client claude --write
				hook=$(sed -n 's/.*"command": "\(.*\) hook pre.*/\1/p' .claude/settings.json)
				if [ -n "$CACHE" ]; then rm -r "$HOME/$CACHE"; fi
				head -c 4 "$hook" | grep -q ELF
				"$hook" doctor --client claude`, "HOME="+home, "PATH="+os.Getenv("PATH"), "DIST="+filepath.Join(clone, "dist"))
			if !strings.Contains(out, "a dangerous call is stopped") {
				t.Errorf("got\n%s", out)
			}
		})
	}
}
