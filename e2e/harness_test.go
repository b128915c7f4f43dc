//go:build e2e

// Package e2e runs the built binary with real clients and servers. It needs
// Linux, Node and "npm install" in this folder; .ci/run sets that up.
package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// picket is the binary under test, and modules the folder of npm packages.
var picket, modules string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "picket-e2e-")
	if err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// The rig runs clients as an unprivileged user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return 1, err
	}
	if modules, err = filepath.Abs(cmp.Or(os.Getenv("PICKET_E2E_MODULES"), "node_modules")); err != nil {
		return 1, err
	}
	picket = filepath.Join(dir, "picket")
	build := exec.Command("go", "build", "-o", picket, "picket/cmd/picket")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("%w\n%s", err, out)
	}
	return m.Run(), nil
}

// clientBinaries are relative to modules.
var clientBinaries = map[string]string{
	"claude":   "@anthropic-ai/claude-code-linux-x64/claude",
	"gemini":   ".bin/gemini",
	"codex":    ".bin/codex",
	"copilot":  "@github/copilot-linux-x64/copilot",
	"opencode": "opencode-linux-x64/bin/opencode",
}

// An object is a piece of a scenario; rig/README.md lists the keys.
type object = map[string]any

// rig drives a real client through scenario, and fails the test if a step's
// expectation is not met. It returns the folder that holds the run's files.
func rig(t *testing.T, client string, scenario object) string {
	t.Helper()
	dir, err := os.MkdirTemp(filepath.Dir(picket), client+"-")
	must(t, err)
	must(t, os.Chmod(dir, 0o755))
	data, err := json.Marshal(scenario)
	must(t, err)
	file, out := filepath.Join(dir, "scenario.json"), filepath.Join(dir, "out")
	must(t, os.WriteFile(file, data, 0o644))
	output, err := exec.Command("node", "rig/run.mjs", client, filepath.Join(modules, clientBinaries[client]), file, out).CombinedOutput()
	if err != nil {
		result, _ := os.ReadFile(filepath.Join(out, "result.json"))
		log, _ := os.ReadFile(filepath.Join(out, "client.log"))
		t.Fatalf("%v: %s\nresult: %.6000s\nclient: %s", err, output, result, log[max(0, len(log)-2000):])
	}
	return out
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
