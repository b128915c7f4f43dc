package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"picket/internal/jsondoc"
)

func build(t testing.TB, layers ...Layer) *Policy {
	t.Helper()
	p, err := Build(layers...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func user(text string) Layer    { return Layer{Name: "user", Rank: Personal, Data: []byte(text)} }
func project(text string) Layer { return Layer{Name: "project", Rank: Untrusted, Data: []byte(text)} }
func admin(text string) Layer   { return Layer{Name: "admin", Rank: Floor, Data: []byte(text)} }

func values(t testing.TB, p *Policy) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, v := range p.Values() {
		encoded, err := jsondoc.Marshal(v.Value)
		if err != nil {
			t.Fatal(err)
		}
		all[v.Key] = string(encoded)
	}
	return all
}

// chaperone is a policy file as agent-chaperone's users have it.
const chaperone = `mode: shadow
policy: Never force-push or send e-mail.
thresholds:
  call: {hold_destructive: 0.75, hold_exfiltration: 0.6, hold_policy: 0.7, hold_off_task: 0.9}
  result: {annotate_instructs: 0.5, quarantine_instructs: 0.8, harmful_severity_level: 1.5, redact_secret: 0.7}
  tool_list: {report_steers: 0.7}
  uncertain_severity_confidence: 0.5
servers:
  filesystem: {trust_annotations: true, deny_tools: [delete_file]}
  github: {allow_tools: ["get_*", "list_*"]}
  docs: {screen_calls: false, screen_results: false, screen_tool_list: false, screen_tool_descriptions: true}
redaction:
  patterns: [aws_key, github_token, private_key, jwt, slack_token, bearer_token, connection_string, generic_api_key, provider_key]
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean := build(t, user(chaperone))
	if clean.Mode != Shadow || clean.Thresholds.HoldDestructive != 0.75 || !clean.Server("filesystem").TrustAnnotations ||
		clean.Server("docs").ScreenCalls || !clean.Server("github").ScreenCalls {
		t.Fatalf("misread: %+v", clean)
	}
	for name, text := range map[string]string{
		"CRLF":     strings.ReplaceAll(chaperone, "\n", "\r\n"),
		"BOM":      "\ufeff" + chaperone,
		"comments": "# mine\n\n---\n" + strings.ReplaceAll(chaperone, "\n", "  # note\n\n"),
		"case":     strings.NewReplacer("mode: shadow", "Mode: SHADOW", "true", "True", "false", "no").Replace(chaperone),
		"version":  "version: 1\nrules:\n" + chaperone + "---\n",
	} {
		if got, want := values(t, build(t, user(text))), values(t, clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"mode: strict\nMode: shadow":                `user:2:1: key "Mode" appears twice`,
		"mode:strict":                               "user:1:1: expected keys and values",
		"mode: strict\n---\nmode: shadow":           "user:3:1: a second document",
		"version: 2":                                "unknown format version",
		"thresholds: {call: {hold_policy: .nan}}":   "must be a number from 0 to 1",
		"redaction: {patterns: [aws]}":              `unknown value "aws"`,
		"rules: [{action: deny}]":                   "a rule needs an action and at least one of",
		"rules: [{action: deny, comand: rm}]":       `did you mean "command"?`,
		"rules: [{action: deny, command: }]":        "command is empty",
		"rules: [{action: deny, effect: destory}]":  `did you mean "destroy"?`,
		"rules: [{action: deny, path: 'a[b'}]":      "not a valid pattern",
		"servers: {a: {screen_calls: sometimes}}":   "servers.a.screen_calls is not a switch",
		"servers:\n\tgithub: {screen_calls: false}": "user:2:1",
	} {
		if _, err := Build(user(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// loosenings gives each setting a strict value and a looser one. It is written
// out, not derived from the schema, so that a wrong direction there shows.
var loosenings = map[string][2]string{
	"mode": {"strict", "enforce"}, "unattended": {"true", "false"}, "policy": {"Never pay.", "Anything goes."},
	"rules":       {"[{action: deny, tool: x}]", "[{action: allow, tool: x}]"},
	"allow_rules": {"false", "true"}, "memory": {"true", "false"},
	"thresholds.uncertain_severity_confidence": {"0.5", "0.1"},
	"servers.*.trust_annotations":              {"false", "true"}, "servers.*.deny_tools": {"[a]", "[]"},
	"servers.*.screen_calls": {"true", "false"}, "servers.*.screen_results": {"true", "false"},
	"servers.*.screen_tool_list": {"true", "false"}, "servers.*.screen_tool_descriptions": {"false", "true"},
	"servers.*.judge": {"false", "true"}, "redaction.patterns": {"[aws_key, jwt]", "[jwt]"},
	"redaction.personal_data": {"true", "false"}, "personal_data.allow_email_domains": {"[a.test]", "[a.test, b.test]"},
	"approvals.require_terminal": {"true", "false"}, "approvals.expire_minutes": {"5", "500"},
	"log.store_content": {"false", "true"}, "log.keep_days": {"90", "1"}, "log.rotate_mb": {"64", "1"},
	"judge.backend": {"jev", "openai"}, "judge.url": {"a", "b"}, "judge.model": {"a", "b"}, "judge.api_key_env": {"A", "B"},
	"judge.timeout_ms": {"5000", "1"}, "judge.input_price": {"1", "0"}, "judge.output_price": {"1", "0"},
}

func nested(key, value string) string {
	names := strings.Split(strings.Replace(key, "*", "s", 1), ".")
	return "{" + strings.Join(names, ": {") + ": " + value + strings.Repeat("}", len(names))
}

func TestNoSettingCanBeLoosened(t *testing.T) {
	for _, s := range settings {
		pair, known := loosenings[s.key]
		switch {
		case s.key == "servers.*.allow_tools": // its lists pile up, so it is judged by its verdict
			p := build(t, user(nested(s.key, "[a]")), project(nested(s.key, "[a, b]")))
			if got := p.Decide(&Facts{Kind: Call, Server: "s", Tool: "b"}).Action; got != Block {
				t.Errorf("a project widened allow_tools: %s", got)
			}
			continue
		case !known && strings.HasPrefix(s.key, "thresholds."):
			pair = [2]string{"0.2", "0.95"}
		case !known:
			t.Fatalf("add %s to loosenings", s.key)
		}
		strict, loose := nested(s.key, pair[0]), nested(s.key, pair[1])
		if got, want := values(t, build(t, user(strict), project(loose))), values(t, build(t, user(strict))); !reflect.DeepEqual(got, want) {
			t.Errorf("a project loosened %s", s.key)
		}
		if s.stricter == adds {
			continue
		}
		if got, want := values(t, build(t, admin(strict), user(loose))), values(t, build(t, admin(strict))); !reflect.DeepEqual(got, want) {
			t.Errorf("a user loosened the administrator's %s", s.key)
		}
		if s.stricter != neither && !reflect.DeepEqual(values(t, build(t, user(loose), project(strict))), values(t, build(t, user(strict)))) {
			t.Errorf("a project could not tighten %s", s.key)
		}
	}
}

func TestSourcesFollowEditsAndTrust(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b")
	write := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	trusted := ""
	s := Sources{System: filepath.Join(root, "system"), User: filepath.Join(root, "user"), Trusted: func(l Layer) bool { return l.Digest() == trusted }}
	expect := func(want Mode) {
		t.Helper()
		if p, err := s.Load(dir); err != nil || p.Mode != want {
			t.Fatalf("got %+v, %v; want mode %s", p, err, want)
		}
	}
	expect(Enforce)
	write(filepath.Join(root, "a", ProjectFile), "mode: shadow")
	expect(Enforce)
	trusted = user("mode: shadow").Digest()
	expect(Shadow)
	write(s.System, "mode: enforce")
	expect(Enforce)
	write(s.User, "mode: [")
	if _, err := s.Load(dir); err == nil {
		t.Error("a broken policy loaded")
	}
}

func TestAddRuleKeepsTheFile(t *testing.T) {
	r := Rule{Action: Allow, Command: []string{`echo "a: b" # c`}}
	line := r.String()
	for before, want := range map[string]string{
		"":                                      "rules:\n  - " + line + "\n",
		"# mine\r\nmode: strict":                "# mine\r\nmode: strict\r\nrules:\r\n  - " + line + "\r\n",
		"rules: # none\nmode: strict\n":         "rules: # none\n  - " + line + "\nmode: strict\n",
		"rules: []\n":                           "rules: [" + line + ", ]\n",
		"rules:\n- action: deny\n  tool: x # y": "rules:\n- " + line + "\n- action: deny\n  tool: x # y\n",
	} {
		if got, err := AddRule("f", []byte(before), r); string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", before, got, err, want)
		}
	}
}

// FuzzParse checks that any file is either refused by name or, as a project's,
// leaves the verdicts at least as strict.
func FuzzParse(f *testing.F) {
	f.Add(chaperone)
	f.Add("rules:\n- &a {action: allow, tool: '*'}\n- *a\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Build(project(text))
		if err != nil {
			if !strings.HasPrefix(fmt.Sprint(err), "project") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		held := call("docs", "x", destroy(0.7))
		if p.Mode == Shadow || p.Decide(&held).Action == Pass ||
			p.Decide(&Facts{Kind: Result, Server: "docs", Scores: Scores{Injection: 0.8}}).Action != Withhold {
			t.Fatal("a project's file loosened the policy")
		}
	})
}
