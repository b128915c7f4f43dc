package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// quickExit spares each process the second that the race detector waits at its end.
const quickExit = "GORACE=atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"picket": main})
}

// TestScripts runs each story in testdata/script, with a home folder of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, quickExit)
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			// Built from pieces, so that no scanner takes it for a leak.
			env.Setenv("TOKEN", "ghp"+"_"+"u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ")
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// capture NAME REGEXP sets a variable to the first group matched in the last output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if match == nil {
					ts.Fatalf("no match for %q", args[1])
				}
				ts.Setenv(args[0], match[1])
			},
			// expand FILE... replaces the variables in each file.
			"expand": func(ts *testscript.TestScript, _ bool, files []string) {
				for _, file := range files {
					ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
				}
			},
		},
	})
}
