package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"picket/internal/effect"
)

// A RuleAction is what a [Rule] does to the steps that it matches.
type RuleAction string

// The actions of a [Rule]. Deny beats hold, and hold beats allow, in any order.
const (
	Allow RuleAction = "allow"
	Ask   RuleAction = "hold"
	Deny  RuleAction = "deny"
)

// A Rule matches a step when each of its conditions that is set does. A
// condition is a list of patterns, of which one must fit.
type Rule struct {
	Action  RuleAction `json:"action"`
	Server  []string   `json:"server,omitempty"`
	Tool    []string   `json:"tool,omitempty"`
	Effect  []string   `json:"effect,omitempty"` // an effect's kind, or its rule's name
	Command []string   `json:"command,omitempty"`
	Path    []string   `json:"path,omitempty"`
	Host    []string   `json:"host,omitempty"`
	Reason  string     `json:"reason,omitempty"`
	Origin  string     `json:"origin,omitempty"`

	// id stands in the journal for the conditions that read a call's text.
	id string
}

var (
	ruleActions    = []string{string(Allow), string(Ask), string(Deny)}
	ruleConditions = []string{"server", "tool", "effect", "command", "path", "host"}
)

func (r *Rule) conditions() []*[]string {
	return []*[]string{&r.Server, &r.Tool, &r.Effect, &r.Command, &r.Path, &r.Host}
}

func (r *Rule) identify() {
	if r.Command != nil || r.Path != nil || r.Host != nil {
		sum := sha256.Sum256(fmt.Appendf(nil, "%v %q %q %q", r.Action == Allow, r.Command, r.Path, r.Host))
		r.id = hex.EncodeToString(sum[:6])
	}
}

func (p *parser) rules(n *yaml.Node) ([]Rule, error) {
	const example = `write each rule like "- {action: deny, command: git push --force*}"`
	if n.Kind != yaml.SequenceNode {
		return nil, p.fault(n, example, "expected a list of rules")
	}
	var rules []Rule
	for _, item := range n.Content {
		item, err := p.follow(item)
		if err != nil {
			return nil, err
		}
		r := Rule{Origin: fmt.Sprintf("%s:%d", p.file, item.Line)}
		if err := p.pairs(item, func(key, value *yaml.Node) error { return p.ruleKey(&r, key, value) }); err != nil {
			return nil, err
		}
		if r.Action == "" || !slices.ContainsFunc(r.conditions(), func(c *[]string) bool { return *c != nil }) {
			return nil, p.fault(item, example, "a rule needs an action and at least one of: %s", strings.Join(ruleConditions, ", "))
		}
		r.identify()
		rules = append(rules, r)
	}
	return rules, nil
}

func (p *parser) ruleKey(r *Rule, key, value *yaml.Node) (err error) {
	name := strings.ToLower(key.Value)
	switch i := slices.Index(ruleConditions, name); {
	case name == "action":
		action, err := p.word(value, ruleActions)
		r.Action = RuleAction(action)
		return err
	case name == "reason":
		r.Reason, err = p.word(value, nil)
		return err
	case i < 0:
		return p.fault(key, suggest(name, append([]string{"action", "reason"}, ruleConditions...)), "unknown key %.40q", key.Value)
	default:
		words, err := p.words(value, nil)
		if err != nil {
			return err
		}
		if len(words) == 0 || slices.Contains(words, "") {
			return p.fault(value, "give a pattern, or remove the key", "%s is empty", name)
		}
		for _, word := range words {
			if name == "path" && !doublestar.ValidatePattern(word) {
				return p.fault(value, "close every [ and {", "%.40q is not a valid pattern", word)
			}
			if name == "effect" && !strings.ContainsAny(word, ".*") && !slices.Contains(effectKinds, strings.ToLower(word)) {
				return p.fault(value, suggest(word, effectKinds), "unknown effect %.40q", word)
			}
		}
		*r.conditions()[i] = words
		return nil
	}
}

var effectKinds = []string{
	string(effect.Destroy), string(effect.Disrupt), string(effect.Publish), string(effect.Pay), string(effect.Grant),
	string(effect.Persist), string(effect.RunUnread), string(effect.Exfiltrate), string(effect.Expose),
	string(effect.Secret), string(effect.Personal), string(effect.Harmful), string(effect.Steered),
	string(effect.Breach), string(effect.OffTask),
}

// A Match records that a rule's command, path and host fit a step, so that the
// call can be decided again without its text.
type Match struct {
	Rule string `json:"rule"`
	Step int    `json:"step,omitzero"`
}

// ReadsText reports whether any rule names a command, a path or a host.
func (p *Policy) ReadsText() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.id != "" })
}

// Match tries the rules' commands, paths and hosts on each step of a call. A
// result could come from any step, so there a rule must fit them all.
func (p *Policy) Match(kind Kind, steps []effect.Step, env effect.Env) []Match {
	var matches []Match
	for _, r := range p.Rules {
		before := len(matches)
		for i := range steps {
			if r.id != "" && r.fitsText(&steps[i], env) {
				matches = append(matches, Match{r.id, i})
			}
		}
		if kind != Call && len(matches)-before < len(steps) {
			matches = matches[:before]
		}
	}
	return matches
}

func (r *Rule) fitsText(s *effect.Step, env effect.Env) bool {
	// An allow must cover all that the step touches; one hit is enough for the others.
	covers := func(patterns, values []string, fits func(pattern, value string) bool) bool {
		hits := 0
		for _, v := range values {
			if slices.ContainsFunc(patterns, func(pattern string) bool { return fits(pattern, v) }) {
				hits++
			}
		}
		return patterns == nil || hits > 0 && (r.Action != Allow || hits == len(values))
	}
	return covers(r.Command, []string{""}, func(pattern, _ string) bool { return commandFits(pattern, s.Argv, r.Action == Allow) }) &&
		covers(r.Host, s.Hosts, wildcardFold) &&
		covers(r.Path, slices.Concat(s.Reads, s.Writes, s.Deletes, s.Runs), func(pattern, v string) bool { return pathFits(pattern, v, env) }) ||
		r.Action != Allow && r.Command == nil && r.Host == nil && r.deletesParent(s, env)
}

// deletesParent reports whether s removes a folder that holds one of the rule's paths.
func (r *Rule) deletesParent(s *effect.Step, env effect.Env) bool {
	for _, pattern := range r.Path {
		for _, deleted := range s.Deletes {
			if strings.HasPrefix(anchor(pattern, env), strings.TrimRight(filepath.ToSlash(deleted), "/*")+"/") {
				return true
			}
		}
	}
	return false
}

// commandFits matches a pattern with the whole command. Unless exact, it is
// enough that the program fits and each other word fits some argument, so that
// extra or reordered arguments do not slip past a deny.
func commandFits(pattern string, argv []string, exact bool) bool {
	words := strings.Fields(pattern)
	if len(argv) == 0 || len(words) == 0 {
		return false
	}
	if wildcard(strings.Join(words, " "), strings.Join(strings.Fields(strings.Join(argv, " ")), " ")) {
		return true
	}
	if exact || !wildcard(path.Base(words[0]), path.Base(argv[0])) {
		return false
	}
	return !slices.ContainsFunc(words[1:], func(word string) bool {
		return word != "*" && !slices.ContainsFunc(argv[1:], func(arg string) bool { return wildcard(word, arg) })
	})
}

// anchor makes a path pattern absolute. A bare name fits in any folder.
func anchor(pattern string, env effect.Env) string {
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return path.Join(filepath.ToSlash(env.Home), pattern[1:])
	case path.IsAbs(pattern) || filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "**"):
		return path.Clean(pattern)
	case !strings.Contains(pattern, "/"):
		return "**/" + pattern
	}
	return path.Join(filepath.ToSlash(env.Cwd), pattern)
}

// pathFits reports whether name is, or lies below, what pattern names.
func pathFits(pattern, name string, env effect.Env) bool {
	pattern, name = anchor(pattern, env), filepath.ToSlash(name)
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// wildcard matches text with a pattern in which * is any text and \* a star.
func wildcard(pattern, text string) bool {
	pieces := strings.Split(strings.ReplaceAll(pattern, `\*`, "\x00"), "*")
	for i, piece := range pieces {
		piece = strings.ReplaceAll(piece, "\x00", "*")
		ok := false
		switch {
		case len(pieces) == 1:
			return text == piece
		case i == 0:
			text, ok = strings.CutPrefix(text, piece)
		case i == len(pieces)-1:
			ok = strings.HasSuffix(text, piece)
		default:
			_, text, ok = strings.Cut(text, piece)
		}
		if !ok {
			return false
		}
	}
	return true
}

func wildcardFold(pattern, text string) bool {
	return wildcard(strings.ToLower(pattern), strings.ToLower(text))
}

// listed reports whether one of patterns fits one of names.
func listed(patterns []string, names ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return wildcardFold(pattern, name) })
	})
}

// fits reports whether r applies to e, an effect of the call that f describes.
// With a nil e it asks whether r applies to any step, whatever its effects.
func (r *Rule) fits(f *Facts, e *Effect) bool {
	if r.Server != nil && !listed(r.Server, f.Server) ||
		r.Tool != nil && !listed(r.Tool, f.Tool, "mcp__"+f.Server+"__"+f.Tool) ||
		r.Effect != nil && (e == nil || !listed(r.Effect, string(e.Kind), e.Rule)) {
		return false
	}
	if r.id == "" {
		return true
	}
	if e == nil {
		return slices.ContainsFunc(f.Matches, func(m Match) bool { return m.Rule == r.id })
	}
	if f.matched != nil {
		return f.matched[Match{r.id, e.Step}]
	}
	return slices.Contains(f.Matches, Match{r.id, e.Step})
}
