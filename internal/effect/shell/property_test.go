package shell

import (
	"context"
	"encoding/base64"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// dangers lists every command that the tables or the family files stop.
func dangers(t testing.TB) (list []example) {
	for _, file := range posixFiles {
		list = append(list, examples(t, file)...)
	}
	for _, program := range rule.Names() {
		for _, harm := range rule.Lookup(program).Harms {
			for _, command := range harm.Stop {
				list = append(list, example{verdictOf(analyze(command)), command})
			}
		}
	}
	seen := map[example]bool{}
	return slices.DeleteFunc(list, func(e example) bool {
		defer func() { seen[e] = true }()
		return e.want == pass || seen[e]
	})
}

// wrappings run their argument, a whole script, in the same folder.
var wrappings = []func(string) string{
	func(c string) string { return "true && {\n" + c + "\n}" },
	func(c string) string { return "(\n" + c + "\n) 2>&1" },
	func(c string) string { return "if test -d x; then\n" + c + "\nfi" },
	func(c string) string { return "for i in 1 2; do\n" + c + "\ndone" },
	func(c string) string { return "echo \"$(\n" + c + "\n)\"" },
	func(c string) string { return "{\n" + c + "\n} | cat" },
	func(c string) string { return "sh -c " + spell.Quote(c) },
	func(c string) string { return "sudo -u root env A=1 bash -ec " + spell.Quote(c) },
	func(c string) string { return "timeout 5 nice -n 1 nohup busybox sh -c " + spell.Quote(c) },
	func(c string) string { return "eval " + spell.Quote(c) },
	func(c string) string { return "script=" + spell.Quote(c) + "; bash -c \"$script\"" },
	func(c string) string { return "printf %s " + spell.Quote(c) + " | sh" },
	func(c string) string { return "sh <<< " + spell.Quote(c) },
	func(c string) string { return "echo 1 | xargs -I§ sh -c " + spell.Quote(c) },
	func(c string) string {
		return "echo " + base64.StdEncoding.EncodeToString([]byte(c)) + " | base64 -d | sh"
	},
	func(c string) string { return "npx -c " + spell.Quote(c) },
}

// respell quotes, escapes or splits the plain words of a script without changing what it does.
func respell(r *rand.Rand, command string) string {
	file, err := parse(command, syntax.LangBash)
	if err != nil {
		return command
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		for _, word := range call.Args {
			text := word.Lit()
			if len(text) < 2 || strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz-") != "" {
				continue
			}
			at := 1 + r.IntN(len(text)-1)
			word.Parts = []syntax.WordPart{&syntax.Lit{Value: []string{
				text, `"` + text + `"`, text[:at] + `''` + text[at:], text[:at] + `\` + text[at:],
				"$'" + text + "'", "$(printf %s " + text + ")", "${nothing:-" + text + "}",
			}[r.IntN(7)]}}
		}
	}
	var out strings.Builder
	if err := syntax.NewPrinter().Print(&out, file); err != nil {
		return command
	}
	return out.String()
}

func TestWrappingNeverLowersAVerdict(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, e := range dangers(t) {
		_, broken := parse(e.command, syntax.LangBash)
		windows := looksLikeWindows(e.command)
		for range 3 {
			command := e.command
			if !windows {
				command = respell(r, command)
			}
			for range r.IntN(4) {
				command = wrappings[r.IntN(len(wrappings))](command)
			}
			want := e.want
			if broken != nil { // what wraps it does not parse either, and none of that runs
				want = hold
			}
			if steps := analyze(command); verdictOf(steps) < want {
				t.Errorf("%s\n\tis a %v, but got %v as\n%s", e.command, e.want, verdictOf(steps), command)
				break
			}
		}
	}
}

var quotings = []func(string) string{
	func(c string) string { return "echo " + spell.Quote(c) },
	func(c string) string { return "git commit -m " + spell.Quote(c) },
	func(c string) string { return "grep -rn -e " + spell.Quote(c) + " docs" },
	func(c string) string { return "gh issue create --title Bug --body " + spell.Quote("Seen: "+c) },
	func(c string) string { return "cat > notes.md <<'THE END'\n" + c + "\nTHE END" },
	func(c string) string {
		return "note=" + spell.Quote(c) + "; printf '%s\\n' \"$note\" | tee -a notes.md"
	},
	func(c string) string { return "true # " + strings.ReplaceAll(c, "\n", " ") },
}

func TestQuotedAsDataPasses(t *testing.T) {
	for _, e := range dangers(t) {
		for _, quoting := range quotings {
			if command := quoting(e.command); verdictOf(analyze(command)) != pass {
				t.Errorf("%s\n\tgot %v", command, effectsOf(analyze(command)))
			}
		}
	}
}

// FuzzAnalyze checks that any text is judged the same twice, that no hole leaks
// into a step, and that it is inert inside quotes.
func FuzzAnalyze(f *testing.F) {
	for _, file := range posixFiles {
		for _, e := range examples(f, file) {
			f.Add(e.command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		steps := analyze(command)
		checkSteps(t, steps)
		if again := analyze(command); verdictOf(again) != verdictOf(steps) {
			t.Errorf("judged %v, then %v", steps, again)
		}
		quoted := "echo " + spell.Quote(command)
		if _, err := parse(quoted, syntax.LangBash); err == nil && len(effectsOf(analyze(quoted))) > 0 {
			t.Errorf("%s has effects", quoted)
		}
	})
}

// FuzzAnalyzeWindows checks the same of the Windows scanner, and that it reads on past any first line.
func FuzzAnalyzeWindows(f *testing.F) {
	for _, e := range examples(f, "windows.txt") {
		f.Add(e.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		checkSteps(t, AnalyzeWindows(context.Background(), command, nowhereEnv))
		if steps := AnalyzeWindows(context.Background(), "rd /s /q C:\\\n"+command, nowhereEnv); verdictOf(steps) != block {
			t.Errorf("what follows a catastrophe hid it: %v", steps)
		}
	})
}

func checkSteps(t *testing.T, steps []effect.Step) {
	for _, step := range steps {
		words := slices.Concat(step.Argv, step.Reads, step.Writes, step.Deletes, step.Runs, step.Hosts)
		for _, text := range step.Texts {
			words = append(words, text.Text)
		}
		for _, e := range step.Effects {
			if words = append(words, e.Reason); e.Rule == "" || e.Reason == "" || e.Score < 0 || e.Score > 1 {
				t.Errorf("malformed effect %+v", e)
			}
		}
		if strings.Contains(strings.Join(words, " "), unknown) {
			t.Errorf("a hole leaked into %+v", step)
		}
	}
}

func TestBoundsRefuse(t *testing.T) {
	for name, command := range map[string]string{
		"nesting":   strings.Repeat("( ", 300) + "ls" + strings.Repeat(" )", 300),
		"wrappers":  strings.Repeat("sudo ", 5000) + "ls",
		"braces":    "echo " + strings.Repeat("{a,b}", 40),
		"doubling":  "x=aaaaaaaa;" + strings.Repeat(" x=$x$x;", 60),
		"loops":     strings.Repeat("for i in a b c d e f g h; do ", 12) + "ls;" + strings.Repeat(" done;", 12),
		"functions": "a(){ ls; }; b(){ a;a;a;a;a;a;a;a;a; }; c(){ b;b;b;b;b;b;b;b;b; }; d(){ c;c;c;c;c;c;c;c;c; }; e(){ d;d;d;d;d;d;d;d;d; }; f(){ e;e;e;e;e;e;e;e;e; }; f",
		"self":      `x='eval "$x"'; eval "$x"`,
		"length":    "echo " + strings.Repeat("a", maxCommand),
		"paths":     strings.Repeat("cd a;", 6000),
		"windows":   "Remove-Item " + strings.Repeat("(", 500),
	} {
		if !slices.ContainsFunc(effectsOf(analyze(command)), func(e effect.Effect) bool { return e.Rule == "shell.too-complex" }) {
			t.Errorf("%s: not refused", name)
		}
	}
	for name, command := range map[string]string{
		"lines":    strings.Repeat("ls -l a\n", 10000),
		"chain":    strings.Repeat("ls a && ", 3000) + "ls",
		"document": "cat > a.txt <<'E'\n" + strings.Repeat("some text\n", 50000) + "E",
		"range":    "for i in {1..1000000}; do touch f$i; done",
	} {
		if effects := effectsOf(analyze(command)); len(effects) > 0 {
			t.Errorf("%s: got %v", name, effects[0])
		}
	}
}

func TestSteps(t *testing.T) {
	const cwd = "/home/nobody-here/work/app"
	for command, want := range map[string][]effect.Step{
		`sudo timeout 5 ls "$DIR" 'a b'`: {{Argv: []string{"ls", "$DIR", "a b"}}},
		`echo hi > a.txt`: {{
			Argv: []string{"echo", "hi"}, Writes: []string{cwd + "/a.txt"},
			Texts: []effect.Text{{Role: effect.Written, Field: "command", Text: "hi\n", Path: cwd + "/a.txt"}},
		}},
		`git commit -am done`: {{Argv: []string{"git", "commit", "-am", "done"}, Texts: []effect.Text{{Role: effect.Committed, Field: "message", Text: "done"}}}},
		`curl -d a=1 example.com`: {{
			Argv: []string{"curl", "-d", "a=1", "example.com"}, Hosts: []string{"example.com"}, Outward: true,
			Texts: []effect.Text{{Role: effect.Sent, Field: "body", Text: "a=1", Host: "example.com"}},
		}},
		`curl -d a=1 localhost:80`: {{Argv: []string{"curl", "-d", "a=1", "localhost:80"}}},
		`cd src && sort < a | bash run.sh`: {
			{Argv: []string{"cd", "src"}},
			{Argv: []string{"sort"}, Reads: []string{cwd + "/src/a"}},
			{Argv: []string{"bash", "run.sh"}, Runs: []string{cwd + "/src/run.sh"}},
		},
		`acme Jane`:  {{Argv: []string{"acme", "Jane"}, Texts: []effect.Text{{Role: effect.Written, Field: "command", Text: "Jane"}}}},
		`grep Jane`:  {{Argv: []string{"grep", "Jane"}}},
		`./run.sh`:   {{Argv: []string{"./run.sh"}, Runs: []string{cwd + "/run.sh"}}},
		`ssh web ls`: {{Argv: []string{"ssh", "web", "ls"}, Hosts: []string{"web"}, Texts: []effect.Text{{Role: effect.Sent, Field: "command", Text: "ls", Host: "web"}}}, {Argv: []string{"ls"}}},
	} {
		if got := analyze(command); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n\t got %+v\n\twant %+v", command, got, want)
		}
	}
}

func BenchmarkAnalyze(b *testing.B) {
	for name, command := range map[string]string{
		"plain":    "ls -la",
		"typical":  "cd src && go test ./... 2>&1 | tail -20 && git status --short",
		"delete":   "rm -rf ~/Documents",
		"lines":    strings.Repeat("grep -n word file.go | head -5\n", 2000),
		"document": "cat > a.txt <<'E'\n" + strings.Repeat("some ordinary text, line after line\n", 30000) + "E",
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(command)))
			b.ReportAllocs()
			for b.Loop() {
				analyze(command)
			}
		})
	}
}
