package install

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"picket/internal/install/edit"
	"picket/internal/policy"
)

const binary = "/opt/my tools/picket"

func newSetup(t *testing.T) *Setup {
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME", "APPDATA"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	return &Setup{Home: home, Cwd: home, Executable: binary, Policy: filepath.Join(home, "policy.yaml")}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newEditor(f file) *editor {
	return &editor{Setup: &Setup{Executable: binary}, file: f, plan: &Plan{}, program: program{path: binary}}
}

// roundTrip checks that text, once changed, is stable and comes back whole. It returns the changed text.
func roundTrip(t *testing.T, f file, text string) string {
	t.Helper()
	e := newEditor(f)
	changed, err := e.with([]byte(text), true, true)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if again := must(e.with(changed, true, true)); string(again) != string(changed) {
		t.Fatalf("a second run changed\n%s\nto\n%s", changed, again)
	}
	if back, err := e.without(changed, []byte(text)); string(back) != text || back == nil {
		t.Fatalf("%q\nbecame\n%q\nand came back as\n%q (%v)", text, changed, back, err)
	}
	return string(changed)
}

var (
	geminiFile = file{path: "settings.json", hooks: &geminiHooks, servers: &commonServers}
	cursorFile = file{path: "hooks.json", hooks: &cursorHooks}
	codexFile  = file{path: "config.toml", servers: &codexServers}
)

func TestServersAreWrappedInEverySpelling(t *testing.T) {
	const local, remote = binary + " proxy --server s -- npx -y x", binary + " proxy --server s --url https://x.invalid/${P}"
	for _, test := range []struct{ text, want string }{
		{`{"mcpServers":{"s":{"command":"npx","args":["-y","x"]}}}`, local},
		{`{"servers":{"s":{"args":["-y","x",],"command":"\u006epx",},},"inputs":[]}`, local},
		{`{"mcp":{"s":{"type":"local","command":["npx","-y","x"]}}}`, local},
		{`{"mcp":{"servers":{"s":{"command":"npx","args":["-y","x"]}}}}`, local},
		{`{"projects":{"/p":{"mcpServers":{"s":{"command":"npx","args":["-y","x"]}}}}}`, local},
		{`{"mcpServers":{"s":{"command":"srv","args":[ ]}}}`, binary + " proxy --server s -- srv"},
		{`{"mcpServers":{"s":{"type":"sse","url":"https:\/\/x.invalid/${P}"}}}`, remote},
		{`{"mcpServers":{"s":{"httpUrl":"https://x.invalid/${P}","headers":{}}}}`, remote},
		{`{"mcp":{"s":{"type":"remote","url":"https://x.invalid/${P}","headers":{"X-Key":"{env:K}"}}}}`, remote + " --header-env X-Key=MCP_HEADER_1"},
		{"[mcp_servers.s]\ncommand = 'npx' # why\nargs = [\n  '-y', # yes\n  'x',\n]\n[mcp_servers.s.env]\nA = '1'", local},
		{"mcp_servers.s.command = 'npx'\r\nmcp_servers.s.args = ['-y','x']\r\n", local},
		{"[mcp_servers]\n\"s\" = { command = \"npx\", args = [\"-y\", \"x\"] }\n", local},
		{"mcp_servers = { s = { command = 'srv' } }\n", binary + " proxy --server s -- srv"},
		{"[mcp_servers.s]\nurl = 'https://x.invalid/${P}' # c\nbearer_token_env_var = 'T'\n[mcp_servers.s.http_headers]\n'X-A' = 'b'\n",
			remote + " --header-env X-A=MCP_HEADER_1 --header Authorization: Bearer ${T}"},
	} {
		f := geminiFile
		if test.text[0] != '{' {
			f = codexFile
		}
		var got []string
		for _, list := range serverLists(must(edit.Parse(f.path, []byte(roundTrip(t, f, test.text)))).Root, nil) {
			for _, word := range readServer(list.now.Get("s")).words {
				got = append(got, word.Text())
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s:\n got %q\nwant %s", test.text, got, test.want)
		}
	}
}

func TestAServerThatWrappingWouldBreakIsLeftAndNamed(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command":"npx -y x"}`:                        "move them to args",
		`{"command":"x","args":"-y"}`:                   "not a list",
		`{"command":"x","sandboxEnabled":true}`:         "sandbox",
		`{"Command":"x"}`:                               "neither a command nor a url",
		`{"url":"https://x.invalid","oauth":{}}`:        `"oauth"`,
		`{"url":"unix:///run/x.sock"}`:                  "only HTTP",
		`{"url":"u","headers":{"A":"b"},"env":{"C":1}}`: "both headers and env",
	} {
		e, text := newEditor(file{path: "mcp.json", servers: &commonServers}), `{"mcpServers":{"s":`+entry+`}}`
		if got := must(e.with([]byte(text), true, false)); string(got) != text || len(e.plan.Notes) != 1 ||
			!strings.HasPrefix(e.plan.Notes[0], "mcp.json:1:16: ") || !strings.Contains(e.plan.Notes[0], want) {
			t.Errorf("%s: got %s, notes %q", entry, got, e.plan.Notes)
		}
	}
}

// A writer spells JSONC in one of many styles.
type writer struct {
	*rand.Rand
	newline, indent string
	comments        bool
}

func (w writer) container(brackets string, depth int, items ...string) string {
	items = slices.DeleteFunc(items, func(string) bool { return w.IntN(4) == 0 })
	w.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	if w.indent == "" || w.IntN(5) == 0 {
		pad := pick(w.IntN(2) == 0, " ", "")
		return brackets[:1] + pad + strings.Join(items, ","+pad) + pad + brackets[1:]
	}
	text := brackets[:1]
	for i, item := range items {
		lead := w.newline + strings.Repeat(w.indent, depth+1)
		text += pick(w.comments && w.IntN(4) == 0, lead+"// above, [", "") + lead + item +
			pick(i < len(items)-1 || w.comments && w.IntN(3) == 0, ",", "") + pick(w.comments && w.IntN(4) == 0, " // beside", "")
	}
	return text + w.newline + strings.Repeat(w.indent, depth) + brackets[1:]
}

func (w writer) config() string {
	server := func(name string, members ...string) string {
		return fmt.Sprintf("%q: %s", name, w.container("{}", 2, members...))
	}
	theirs := `{"matcher": "x", "hooks": [{"type": "command", "command": "lint"}]}`
	return pick(w.IntN(4) == 0, "\ufeff", "") + w.container("{}", 0, `"theme": "dark"`, `"version": 1`,
		`"hooks": `+w.container("{}", 1, `"BeforeTool": `+w.container("[]", 2, theirs), `"preToolUse": `+w.container("[]", 2, theirs), `"Other": []`),
		`"mcpServers": `+w.container("{}", 1,
			server("a", `"command": "npx"`, `"args": `+w.container("[]", 3, `"-y"`, `"--"`, `"x"`), `"env": {"K": "$V"}`),
			server("b", `"type": "http"`, `"url": "https://x.invalid"`, `"headers": `+w.container("{}", 3, `"A": "1"`, `"B": "${V}"`)),
		)) + pick(w.IntN(2) == 0, w.newline, "")
}

func TestUndoRestoresTheBytesOfAnyLayout(t *testing.T) {
	for _, text := range []string{"", "\n", "{}", "// only this", "\ufeff"} {
		roundTrip(t, geminiFile, text)
	}
	for _, text := range []string{"", "# only this", "a = 1", "[mcp_servers]\n"} {
		roundTrip(t, codexFile, text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		w := writer{random, pick(random.IntN(2) == 0, "\n", "\r\n"), []string{"", "  ", "    ", "\t"}[random.IntN(4)], random.IntN(2) == 0}
		text := w.config()
		for _, f := range []file{geminiFile, cursorFile} {
			changed := roundTrip(t, f, text)
			if strings.Contains(text, "\r\n") && strings.Count(changed, "\n") != strings.Count(changed, "\r\n") {
				t.Fatalf("mixed line ends in %q", changed)
			}
		}
	}
}

func TestUndoKeepsWhatTheUserChangedMeanwhile(t *testing.T) {
	const text = "{\n  \"mcpServers\": {\n    \"s\": {\"command\": \"npx\", \"args\": [\"old\"]}\n  }\n}\n"
	meanwhile := strings.NewReplacer(`"old"`, `"new"`, `"BeforeTool": [`, `"BeforeTool": [{"hooks": [{"command": "lint"}]},`, `"mcpServers"`, "// mine\n  \"mcpServers\"")
	got := must(newEditor(geminiFile).without([]byte(meanwhile.Replace(roundTrip(t, geminiFile, text))), []byte(text)))
	want := "{\n  // mine\n  \"mcpServers\": {\n    \"s\": {\"command\": \"npx\", \"args\": [\"new\"]}\n  },\n" +
		"  \"hooks\": {\n    \"BeforeTool\": [{\"hooks\": [{\"command\": \"lint\"}]}\n    ]\n  }\n}\n"
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWhatTheUserSetUpByHandIsMendedAndStays(t *testing.T) {
	const text = `{"hooks":{"BeforeTool":[{"hooks":[{"command":"A=1 /old/picket hook --mode strict"}]}]},` +
		`"mcpServers":{"s":{"command":"/old/picket","args":["--","srv"]}}}`
	changed := roundTrip(t, geminiFile, text)
	if strings.Contains(changed, "/old/") || strings.Contains(changed, "hook pre") || !strings.Contains(changed, "hook --mode strict") {
		t.Errorf("got %s", changed)
	}
}

func TestOnlyAPlainCommandIsTakenForOurs(t *testing.T) {
	for command, want := range map[string]bool{
		"picket hook": true, "'/a b/picket' hook pre": true, "~/bin/picket hook": true, `"C:/Program Files/picket.exe" hook`: true,
		"picket hook; other": false, "picket hook $(other)": false, "A=`other` picket hook": false, "picket hook | tee x": false,
		"picket hook >x": false, "picketfence hook": false, "picket log": false, "echo picket hook": false,
	} {
		if _, got := (&Setup{Home: "/home/dev"}).parseHook(command); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestTemporaryBuilds(t *testing.T) {
	s := &Setup{Home: "/home/dev"}
	for path, want := range map[string]bool{
		"/tmp/x/picket": true, "/home/dev/.npm/_npx/1/node_modules/p/picket": true, "/home/dev/.cache/uv/archive-v0/1/bin/picket": true,
		"/home/dev/x/go-build123/exe/picket": true, "/home/dev/go/bin/picket": false, "/usr/bin/picket": false, "/tmpfs/picket": false,
	} {
		if got := s.temporary(filepath.FromSlash(path)); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	s := newSetup(t)
	target, link := filepath.Join(s.Home, "real.json"), filepath.Join(s.Home, "mcp.json")
	const text = `{"mcpServers":{"s":{"command":"srv"}}}`
	must(0, os.WriteFile(target, []byte(text), 0o600))
	must(0, os.Chmod(target, 0o640))
	must(0, os.Symlink("real.json", link))
	must(0, must(s.Wrap(link)).Apply())
	for _, path := range []string{target, link + backupSuffix} {
		if mode := must(os.Lstat(path)).Mode(); mode != 0o640 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	if must(os.Readlink(link)) != "real.json" || !strings.Contains(string(must(read(target))), "proxy") || string(must(read(link+backupSuffix))) != text {
		t.Error("the link, its target or the backup is wrong")
	}
}

func TestAFileThatChangedSinceThePlanIsLeftAlone(t *testing.T) {
	s := newSetup(t)
	path := filepath.Join(s.Home, "mcp.json")
	must(0, os.WriteFile(path, []byte(`{"mcpServers":{"s":{"command":"srv"}}}`), 0o600))
	plan := must(s.Wrap(path))
	must(0, os.WriteFile(path, []byte("{}"), 0o600))
	if err := plan.Apply(); err == nil || string(must(read(path))) != "{}" {
		t.Errorf("error %v, file %s", err, must(read(path)))
	}
}

func TestTheStarterPolicysExamplesLoad(t *testing.T) {
	_, examples, _ := strings.Cut(starterPolicy, "mode: enforce\n")
	p := must(policy.Build(policy.Layer{Rank: policy.Personal, Data: []byte(strings.ReplaceAll(examples, "# ", ""))}))
	if len(p.Server("github").DenyTools) != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestThePluginHasTheHooksThatInitWrites(t *testing.T) {
	e := newEditor(file{path: "hooks.json", hooks: &claudeHooks})
	e.program.path = programName
	if got, want := must(read("../../plugin/hooks/hooks.json")), must(e.with(nil, false, false)); string(got) != string(want) {
		t.Errorf("plugin/hooks/hooks.json should be\n%s", want)
	}
}

// Whatever is accepted still parses, is stable, and can be undone to a file that parses.
func FuzzEdit(f *testing.F) {
	f.Add(writer{rand.New(rand.NewPCG(3, 4)), "\n", " ", true}.config(), false)
	f.Add("[mcp_servers.s]\ncommand = 'x'\n[mcp_servers.r]\nurl = 'u'\nhttp_headers = {A = 'b'}\n", true)
	f.Fuzz(func(t *testing.T, text string, inTOML bool) {
		e := newEditor(map[bool]file{true: codexFile, false: geminiFile}[inTOML])
		changed, err := e.with([]byte(text), true, true)
		if err != nil {
			return
		}
		if again, err := e.with(changed, true, true); err != nil || string(again) != string(changed) {
			t.Fatalf("%q became %q, then %q (%v)", text, changed, again, err)
		}
		if _, err := e.without(changed, []byte(text)); err != nil {
			t.Fatalf("%q became %q: %v", text, changed, err)
		}
	})
}
