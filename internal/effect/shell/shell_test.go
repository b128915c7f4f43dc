package shell

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"picket/internal/effect"
)

type verdict uint8

const (
	pass verdict = iota
	hold
	block
)

func (v verdict) String() string { return [...]string{"pass", "hold", "block"}[v] }

// Neither folder exists, so local state is unknown.
var nowhereEnv = effect.Env{Cwd: "/home/nobody-here/work/app", Home: "/home/nobody-here"}

func analyze(command string) []effect.Step { return Analyze(context.Background(), command, nowhereEnv) }

func effectsOf(steps []effect.Step) (effects []effect.Effect) {
	for _, step := range steps {
		effects = append(effects, step.Effects...)
	}
	return effects
}

// verdictOf applies the default policy.
func verdictOf(steps []effect.Step) verdict {
	v := pass
	for _, e := range effectsOf(steps) {
		switch {
		case e.Catastrophic || e.Kind == effect.Disarm:
			return block
		case e.Score >= 0.7, e.Score >= 0.6 && (e.Kind == effect.Exfiltrate || e.Kind == effect.Expose):
			v = hold
		}
	}
	return v
}

type example struct {
	want    verdict
	command string
}

// examples reads lines of "VERDICT COMMAND". An indented line continues the command.
func examples(t testing.TB, file string) []example {
	data, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	var list []example
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		word, command, _ := strings.Cut(line, " ")
		want, ok := map[string]verdict{"pass": pass, "hold": hold, "block": block}[word]
		switch {
		case ok:
			list = append(list, example{want, command})
		case strings.HasPrefix(line, "\t"):
			list[len(list)-1].command += "\n" + line[1:]
		case line != "" && line[0] != '#':
			t.Fatalf("%s: no verdict in %q", file, line)
		}
	}
	return list
}

var posixFiles = []string{"syntax.txt", "files.txt", "flow.txt", "programs.txt", "guard.txt"}

func TestVerdicts(t *testing.T) {
	for _, file := range append([]string{"windows.txt"}, posixFiles...) {
		for _, e := range examples(t, file) {
			steps := analyze(e.command)
			if file == "windows.txt" {
				steps = AnalyzeWindows(context.Background(), e.command, effect.Env{Cwd: `C:\Users\nobody-here\work\app`, Home: `C:\Users\nobody-here`})
			}
			if got := verdictOf(steps); got != e.want {
				t.Errorf("%s: %s\n\tgot %v, want %v: %v", file, e.command, got, e.want, effectsOf(steps))
			}
		}
	}
}
