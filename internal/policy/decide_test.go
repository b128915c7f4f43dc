package policy

import (
	"strings"
	"testing"

	"picket/internal/effect"
)

func destroy(score float64) effect.Effect {
	return effect.Effect{Kind: effect.Destroy, Rule: "git.force-push", Score: score, Severity: 2}
}

func call(server, tool string, effects ...effect.Effect) Facts {
	f := Facts{Kind: Call, Server: server, Tool: tool}
	for _, e := range effects {
		f.Add(0, e)
	}
	return f
}

func TestDecide(t *testing.T) {
	wipe := effect.Effect{Kind: effect.Destroy, Rule: "fs.wipe", Score: 1, Catastrophic: true}
	disarm := effect.Effect{Kind: effect.Disarm, Rule: "self.approve", Score: 1}
	wary := call("s", "t", destroy(0.55))
	wary.Wary = true
	result := func(score, severity float64) Facts {
		return Facts{Kind: Result, Server: "s", Scores: Scores{Injection: score}, Severity: severity}
	}
	instructive := func(f Facts) Facts { f.Instructive = true; return f }
	jwt := Facts{Kind: Result, Secrets: []Secret{{"jwt", 0.99}}}
	for i, test := range []struct {
		policy string
		facts  Facts
		want   Action
	}{
		{"", call("s", "t", destroy(0.7)), Hold},
		{"", call("s", "t", destroy(0.55)), Pass},
		{"", wary, Hold},
		{"", call("s", "t", wipe), Block},
		{"unattended: true", call("s", "t", destroy(0.7)), Block},
		{"servers: {s: {screen_calls: false}}", call("s", "t", destroy(1)), Pass},
		{"servers: {s: {screen_calls: false}}", call("s", "t", disarm), Block},
		{"servers: {s: {deny_tools: ['del*']}}", call("s", "Delete"), Block},
		{"servers: {s: {deny_tools: ['del*']}}", call("other", "delete"), Pass},
		{"servers: {s: {allow_tools: ['get_*']}}", call("s", "put_x"), Block},
		{"servers: {s: {allow_tools: ['get_*']}}", call("s", "get_x"), Pass},
		{"rules: [{action: allow, tool: mcp__s__t}]", call("s", "t", destroy(1)), Pass},
		{"rules: [{action: allow, tool: t}]", call("s", "t", wipe), Block},
		{"rules: [{action: allow, effect: 'self.*'}]", call("s", "t", disarm), Block},
		{"rules: [{action: allow, tool: t}]\nallow_rules: false", call("s", "t", destroy(1)), Hold},
		{"rules: [{action: allow, tool: t}, {action: deny, effect: destroy}]", call("s", "t", destroy(1)), Block},
		{"", Facts{Kind: Call, Fault: "x"}, Block},
		{"", Facts{Kind: Call, Unchecked: true, Changed: true}, Pass},
		{"mode: strict", Facts{Kind: Call, Unchecked: true}, Hold},
		{"mode: strict", Facts{Kind: Call, Changed: true}, Hold},
		{"mode: strict", Facts{Kind: Result, Unread: true}, Withhold},
		{"", result(0.49, 3), Pass},
		{"", result(0.5, 1), Annotate},
		{"", result(0.5, 2), Withhold},
		{"", result(0.8, 0), Withhold},
		{"", instructive(result(0.99, 1)), Pass},
		{"", instructive(result(0.99, 2)), Withhold},
		{"rules: [{action: allow, server: s}]", result(0.9, 2), Withhold},
		{"rules: [{action: allow, server: s, effect: 'injection.*'}]", result(0.9, 2), Pass},
		{"", Facts{Kind: Description, Scores: Scores{Injection: 0.6}}, Pass},
		{"", Facts{Kind: Description, Scores: Scores{Injection: 0.6}, Changed: true}, Annotate},
		{"", jwt, Redact},
		{"redaction: {patterns: [aws_key]}", jwt, Pass},
		{"", Facts{Kind: Result, Personal: []string{"email"}}, Pass},
		{"", Facts{Kind: Message, Personal: []string{"email"}}, Redact},
	} {
		if got := build(t, user(test.policy)).Decide(&test.facts).Action; got != test.want {
			t.Errorf("case %d, %q on %+v: got %s, want %s", i, test.policy, test.facts, got, test.want)
		}
	}
}

// judge decides on steps as the gate would.
func judge(p *Policy, steps ...effect.Step) (Facts, Action) {
	f := Facts{Kind: Call, Server: effect.BuiltIn, Tool: "Bash", Matches: p.Match(Call, steps, testEnv)}
	for i, s := range steps {
		for _, e := range s.Effects {
			f.Add(i, e)
		}
	}
	return f, p.Decide(&f).Action
}

var testEnv = effect.Env{Cwd: "/home/dev/shop", Home: "/home/dev"}

func risky(command string) effect.Step {
	return effect.Step{Argv: strings.Fields(command), Effects: []effect.Effect{destroy(0.9)}}
}

func TestRulesOnText(t *testing.T) {
	plain := func(command string) effect.Step { return effect.Step{Argv: strings.Fields(command)} }
	deletes := func(paths ...string) effect.Step { s := risky("rm"); s.Deletes = paths; return s }
	for _, test := range []struct {
		rule  string
		steps []effect.Step
		want  Action
	}{
		{"allow, command: git push -f origin wip*", []effect.Step{plain("cd x"), risky("git push -f origin wip-1")}, Pass},
		{"allow, command: git push -f origin wip*", []effect.Step{risky("git push -f origin wip"), risky("rm -r x")}, Hold},
		{"allow, command: git push -f", []effect.Step{risky("git push -f origin main")}, Hold},
		{"deny, command: npm publish", []effect.Step{plain("ls"), plain("/usr/bin/npm --silent publish .")}, Block},
		{"deny, command: npm publish", []effect.Step{plain("echo npm publish")}, Pass},
		{"allow, path: ~/scratch", []effect.Step{deletes("/home/dev/scratch/a")}, Pass},
		{"allow, path: ~/scratch", []effect.Step{deletes("/home/dev/scratch/a", "/home/dev/b")}, Hold},
		{"deny, path: data/real", []effect.Step{deletes("/home/dev/shop/data")}, Block},
		{"deny, path: '*.pem'", []effect.Step{{Reads: []string{"/a/b/c.pem"}}}, Block},
		{"hold, host: '*.prod.test'", []effect.Step{{Hosts: []string{"a.test", "DB.prod.test"}}}, Hold},
		{"hold, host: '*.prod.test'", []effect.Step{{Hosts: []string{"db.prod.test.other"}}}, Pass},
	} {
		if _, got := judge(build(t, user("rules: [{action: "+test.rule+"}]")), test.steps...); got != test.want {
			t.Errorf("%s on %+v: got %s, want %s", test.rule, test.steps, got, test.want)
		}
	}
}

func TestNarrowestAllowsOnlyThatCall(t *testing.T) {
	step := risky("rm -r old/*")
	facts, _ := judge(Default(), step)
	rules, err := Default().Narrowest(facts, []effect.Step{step}, testEnv)
	if err != nil || len(rules) != 1 {
		t.Fatalf("got %v, %v", rules, err)
	}
	p := build(t, user("rules: ["+rules[0].String()+"]"))
	if _, got := judge(p, step); got != Pass {
		t.Errorf("the same call: %s", got)
	}
	if _, got := judge(p, risky("rm -r old/../../x")); got != Hold {
		t.Errorf("another call: %s", got)
	}
}
