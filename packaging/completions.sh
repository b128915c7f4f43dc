#!/bin/sh
# Writes the shells' completion scripts for the archives and the deb.
set -eu
mkdir -p packaging/completions
for shell in bash zsh fish powershell; do
	CGO_ENABLED=0 go run -trimpath ./cmd/picket completion "$shell" >"packaging/completions/picket.$shell"
done
mv packaging/completions/picket.powershell packaging/completions/picket.ps1
