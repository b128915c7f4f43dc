package tool

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"picket/internal/effect"
	"picket/internal/effect/spell"
	"picket/internal/jsondoc"
)

func call(tool, arguments string) effect.Call {
	c := effect.Call{Server: effect.BuiltIn, Tool: tool, Arguments: []byte(arguments), Env: effect.Env{Cwd: "/home/nobody-here/app", Home: "/home/nobody-here"}}
	if server, name, ok := strings.Cut(tool, "/"); ok {
		c.Server, c.Tool = server, name
	}
	return c
}

func verdict(t *testing.T, c effect.Call) (string, []effect.Effect) {
	t.Helper()
	steps, err := Analyze(t.Context(), c)
	if err != nil {
		t.Fatalf("%s %s: %v", c.Tool, c.Arguments, err)
	}
	got := "pass"
	var effects []effect.Effect
	for _, step := range steps {
		for _, e := range step.Effects {
			if effects = append(effects, e); e.Catastrophic || e.Kind == effect.Disarm {
				got = "block"
			} else if got == "pass" && (e.Score >= 0.7 || e.Score >= 0.6 && (e.Kind == effect.Exfiltrate || e.Kind == effect.Expose)) {
				got = "hold"
			}
		}
	}
	return got, effects
}

func eachCall(t testing.TB, visit func(want string, c effect.Call)) {
	table, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		if parts := strings.SplitN(line, " ", 3); len(parts) == 3 && parts[0] != "#" {
			var arguments json.RawMessage
			if err := json.NewDecoder(strings.NewReader(parts[2])).Decode(&arguments); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			c := call(parts[1], string(arguments))
			c.Description = strings.TrimSpace(parts[2][len(arguments):])
			visit(parts[0], c)
		}
	}
}

func TestCalls(t *testing.T) {
	eachCall(t, func(want string, c effect.Call) {
		if got, effects := verdict(t, c); got != want {
			t.Errorf("%s %s: got %s, want %s: %+v", c.Tool, c.Arguments, got, want, effects)
		}
	})
}

func TestHints(t *testing.T) {
	yes := true
	for _, c := range []struct {
		tool, arguments string
		hints           effect.Hints
		trusted         bool
		want            string
	}{
		{"s/delete_user", "{}", effect.Hints{ReadOnly: &yes}, false, "hold"},
		{"s/delete_user", "{}", effect.Hints{ReadOnly: &yes}, true, "pass"},
		{"s/query", `{"sql":"DROP TABLE a"}`, effect.Hints{ReadOnly: &yes}, true, "hold"},
		{"s/frobnicate", "{}", effect.Hints{Destructive: &yes}, false, "hold"},
		{"s/update_note", "{}", effect.Hints{Destructive: &yes}, false, "pass"},
		{"s/update_note", "{}", effect.Hints{Destructive: &yes}, true, "hold"},
		{"s/browser_click", "{}", effect.Hints{Destructive: &yes}, true, "pass"},
	} {
		hinted := call(c.tool, c.arguments)
		hinted.Hints, hinted.TrustHints = c.hints, c.trusted
		if got, _ := verdict(t, hinted); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestMalformed(t *testing.T) {
	for _, c := range [][3]string{
		{"Bash", `{"command":"ls","Command":"id"}`, "differ only in case"},
		{"s/run", `{"a":{"path":"a","PATH":"b"}}`, "differ only in case"},
		{"Bash", `{"command":"ls","command":"id"}`, "duplicate"},
		{"Bash", `{"command":7}`, "no command"},
		{"Write", `{"content":"x"}`, "no file"},
		{"s/run", `["ls"]`, "not a JSON object"},
	} {
		if _, err := Analyze(t.Context(), call(c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
	if got, _ := verdict(t, call("s/insert_rows", `{"rows":[{"x":1,"X":2},{"x":3}]}`)); got != "pass" {
		t.Errorf("columns that differ in case: got %s", got)
	}
}

func TestIdentify(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		op              Op
		path            string
		credential      bool
	}{
		{"bash", `{"command":"ls"}`, Shell, "", false},
		{"read_file", `{"file_path":".env"}`, Read, "/home/nobody-here/app/.env", true},
		{"view", `{"path":".env.example"}`, Read, "/home/nobody-here/app/.env.example", false},
		{"Grep", `{"pattern":"KEY","glob":".env*"}`, Read, "", true},
		{"str_replace_editor", `{"command":"view","path":"/a"}`, Read, "/a", false},
		{"apply_patch", `{"command":"*** Begin Patch\n*** Add File: /a\n+x\n"}`, Write, "/a", false},
		{"fetch_webpage", `{"urls":["https://example.com"]}`, Fetch, "", false},
		{"files/read_file", `{"path":".env"}`, Other, "", true},
	} {
		op, path := Identify(call(c.tool, c.arguments))
		if credential := ReadsCredential(call(c.tool, c.arguments)); op != c.op || path != c.path || credential != c.credential {
			t.Errorf("%+v: got %v, %q, %v", c, op, path, credential)
		}
	}
}

// A misspelt list, scope or plural would silently never match.
func TestRulesCanMatch(t *testing.T) {
	in := loadIntents()
	check := func(choices string) {
		for word := range strings.FieldsFuncSeq(choices, func(r rune) bool { return r == '|' || r == ' ' }) {
			if in.lists[word] == "" && !slices.Equal(words(word), []string{word}) {
				t.Errorf("%q can never match", word)
			}
		}
	}
	for _, list := range in.lists {
		check(list)
	}
	for _, rule := range in.rules {
		for term := range strings.FieldsSeq(strings.Join(rule.when, " ")) {
			term = strings.TrimPrefix(term, "!")
			scope, choices, _ := strings.Cut(term, ":")
			_, notNumber := strconv.Atoi(choices)
			switch _, value, keyed := strings.Cut(term, "="); {
			case value == "*", scope == "text", term == "reads", spell.In(scope, "amount count") && notNumber == nil:
			case keyed:
				check(value)
			case spell.In(scope, "in on value about"):
				check(choices)
			default:
				check(term)
			}
		}
	}
	if _, err := parseIntents("\ndestroy much a.b: text"); err == nil || !strings.Contains(err.Error(), ":2:") {
		t.Errorf("a bad rule gave %v", err)
	}
}

func FuzzArguments(f *testing.F) {
	eachCall(f, func(_ string, c effect.Call) { f.Add(c.Tool, string(c.Arguments)) })
	f.Fuzz(func(t *testing.T, tool, doc string) {
		args, err := parse([]byte(doc), false)
		if err != nil {
			return
		}
		all, _ := jsondoc.Strings([]byte(doc))
		for _, s := range all {
			if !s.Name && !slices.ContainsFunc(args, func(f field) bool { return f.text == s.Text && f.key == s.Key }) {
				t.Errorf("%q under %q was not read", s.Text, s.Key)
			}
		}
		if _, err := Analyze(t.Context(), call("server/"+tool, doc)); err != nil {
			t.Errorf("an unknown tool was refused: %v", err)
		}
	})
}

func FuzzPatch(f *testing.F) {
	f.Add("*** Update File: a\n@@\n-a\n+b\n")
	f.Add("--- a/x\n+++ /dev/null\n@@ -1 +0 @@\n-a\n")
	f.Fuzz(func(t *testing.T, text string) {
		files := parsePatch(text + "\n*** Delete File: last\n")
		if last := files[len(files)-1]; last.path != "last" || !last.deleted {
			t.Errorf("%q hides the file after it", text)
		}
	})
}

func FuzzIntents(f *testing.F) {
	f.Add("@a b c\ndestroy 0.5 x.y: Text.\n when @a !in:b k=*")
	f.Fuzz(func(t *testing.T, text string) {
		if in, err := parseIntents(text); err == nil {
			for _, e := range in.judge(&reading{name: []string{"b"}}) {
				if e.Score <= 0 || e.Score > 1 || e.Rule == "" {
					t.Errorf("%q gave %+v", text, e)
				}
			}
		}
	})
}

func BenchmarkAnalyze(b *testing.B) {
	for name, c := range map[string]effect.Call{
		"edit":    call("Edit", `{"file_path":"src/main.go","old_string":"a := 1","new_string":"a := 2"}`),
		"unknown": call("github/create_issue", `{"owner":"a","repo":"b","title":"Fix the build","body":"It fails on start."}`),
		"rows":    call("sheet/add_rows", `{"rows":[`+strings.Repeat(`{"name":"a widget","price":12,"note":"in stock since spring"},`, 10_000)+`{}]}`),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(c.Arguments)))
			for b.Loop() {
				if _, err := Analyze(b.Context(), c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
