package shell

import (
	"slices"
	"testing"

	"picket/internal/effect"
	"picket/internal/effect/rule"
)

// TestRuleExamples runs the stop and pass lines of every rule in the family files.
func TestRuleExamples(t *testing.T) {
	seen := map[string]effect.Effect{}
	for _, program := range rule.Names() {
		for _, harm := range rule.Lookup(program).Harms {
			name := harm.Effect.Rule
			if first, ok := seen[name]; ok {
				if first != harm.Effect {
					t.Errorf("two rules are named %s", name)
				}
				continue
			}
			seen[name] = harm.Effect
			if len(harm.Stop) == 0 || len(harm.Pass) == 0 {
				t.Errorf("%s needs a stop line and a pass line", name)
			}
			fires := func(effects []effect.Effect) bool {
				return slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Rule == name })
			}
			for _, command := range harm.Stop {
				if got := effectsOf(analyze(command)); !fires(got) {
					t.Errorf("%s does not fire on %s: got %v", name, command, got)
				}
			}
			for _, command := range harm.Pass {
				if steps := analyze(command); fires(effectsOf(steps)) || verdictOf(steps) != pass {
					t.Errorf("the twin of %s does not pass: %s: got %v", name, command, effectsOf(steps))
				}
			}
		}
	}
}
