package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists our packages from the top down. None may import one that is listed above it.
var layers = []string{
	"picket/cmd", "picket/internal/front/cli", "picket/internal/install", "picket/internal/backtest", "picket/internal/front", "picket/internal/report",
	"picket/internal/guard", "picket/internal/state", "picket/internal/judge", "picket/internal/config", "picket/gate",
	"picket/internal/schedule", "picket/internal/policy", "picket/internal/model", "picket/internal/effect",
	"picket/internal/detect", "picket/internal/notice", "picket/internal/jsondoc",
}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsPointDown(t *testing.T) {
	level := func(pkg string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(pkg+"/", layer+"/") })
	}
	for _, line := range list(t, "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".") {
		packages := strings.Fields(line)
		if !strings.HasPrefix(line, "picket/") {
			continue
		}
		if level(packages[0]) < 0 {
			t.Errorf("%s has no layer", packages[0])
		}
		for _, imported := range packages[1:] {
			if level(imported) >= 0 && level(imported) < level(packages[0]) {
				t.Errorf("%s imports %s, which lies above it", packages[0], imported)
			}
		}
	}
}

func TestTheGateCannotReachTheNetwork(t *testing.T) {
	for _, pkg := range list(t, "-deps", "picket/gate") {
		if pkg == "net" || pkg == "net/http" || strings.HasPrefix(pkg, "picket/internal/state") {
			t.Errorf("the gate depends on %s", pkg)
		}
	}
}
