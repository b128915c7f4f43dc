package policy

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"picket/internal/effect"
	"picket/internal/jsondoc"
)

// Narrowest returns the allow rules that would have let the event of f pass,
// and as little else as they can. Steps are what its call does, or nil if the
// call's text was not kept.
func (p *Policy) Narrowest(f Facts, steps []effect.Step, env effect.Env) ([]Rule, error) {
	var rules []Rule
	add := func(name string, steps ...effect.Step) {
		r := Rule{Action: Allow, Server: []string{literal(f.Server)}, Tool: []string{literal(f.Tool)}, Effect: []string{name}}
		for _, s := range steps {
			r.narrowTo(s)
		}
		if r.identify(); !slices.ContainsFunc(rules, func(old Rule) bool { return old.String() == r.String() }) {
			rules = append(rules, r)
		}
	}
	before := p.Decide(&f)
	for _, e := range f.Effects {
		if p.stops(&f, &e) {
			add(e.Rule, steps[min(e.Step, len(steps)):min(e.Step+1, len(steps))]...)
		}
	}
	for _, cause := range before.Causes {
		if f.Kind != Call && waivable(cause.Rule) {
			add(cause.Rule, steps...)
		}
	}
	wider := *p
	wider.Rules = slices.Concat(p.Rules, rules)
	if steps != nil {
		f.Matches = wider.Match(f.Kind, steps, env)
	}
	switch after := wider.Decide(&f); {
	case before.Action == Pass:
		return nil, errors.New("it passes under the present policy")
	case !p.AllowRules:
		return nil, errors.New("the policy sets allow_rules: false")
	case rules == nil || after.Action != Pass && after.Action != Redact:
		return nil, fmt.Errorf("no allow rule can waive %s", strings.Join(after.Rules(), ", "))
	}
	return rules, nil
}

func (r *Rule) narrowTo(s effect.Step) {
	if s.Argv != nil {
		// A value that was masked in the stored call can only be matched by anything.
		r.Command = append(r.Command, regexp.MustCompile(`\[masked \w+\]`).ReplaceAllString(literal(strings.Join(s.Argv, " ")), "*"))
		return
	}
	escape := strings.NewReplacer(`\`, "/", "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	for _, path := range slices.Concat(s.Reads, s.Writes, s.Deletes, s.Runs) {
		r.Path = append(r.Path, escape.Replace(path))
	}
	for _, host := range s.Hosts {
		r.Host = append(r.Host, literal(host))
	}
}

func literal(text string) string { return strings.ReplaceAll(text, "*", `\*`) }

// String returns r as one line of YAML.
func (r Rule) String() string {
	text := "{action: " + string(r.Action)
	for i, condition := range r.conditions() {
		var value any = *condition
		if len(*condition) == 1 {
			value = (*condition)[0]
		}
		if encoded, err := jsondoc.Marshal(value); err == nil && *condition != nil {
			text += ", " + ruleConditions[i] + ": " + string(encoded)
		}
	}
	return text + "}"
}

// AddRule returns the text of a policy file with r added, and all else as it was.
func AddRule(file string, data []byte, r Rule) ([]byte, error) {
	before, err := Build(Layer{Name: file, Rank: Personal, Data: data})
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	text := string(data)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	lines := strings.SplitAfter(text, "\n")
	item := "- " + r.String() + newline
	switch key, list := findRules(&doc); {
	case key == nil:
		lines = append(lines, "rules:"+newline, "  "+item)
	case list.Line > len(lines):
	case list.Style&yaml.FlowStyle != 0:
		lines[list.Line-1] = strings.Replace(lines[list.Line-1], "[", "["+r.String()+", ", 1)
	case list.Kind == yaml.SequenceNode:
		lines = slices.Insert(lines, key.Line, strings.Repeat(" ", list.Column-1)+item)
	default:
		lines = slices.Insert(lines, key.Line, strings.Repeat(" ", key.Column+1)+item)
	}
	edited := []byte(strings.Join(lines, ""))
	if after, err := Build(Layer{Name: file, Rank: Personal, Data: edited}); err != nil || len(after.Rules) != len(before.Rules)+1 {
		return nil, &Error{File: file, Problem: "the rule does not fit this file's layout", Hint: "add it under rules: yourself: " + r.String()}
	}
	return edited, nil
}

func findRules(doc *yaml.Node) (key, value *yaml.Node) {
	for _, top := range doc.Content {
		for i := 0; i+1 < len(top.Content); i += 2 {
			if strings.EqualFold(top.Content[i].Value, "rules") {
				return top.Content[i], top.Content[i+1]
			}
		}
	}
	return nil, nil
}
