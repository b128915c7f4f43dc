package gate

import (
	"context"
	"slices"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/spell"
	"picket/internal/effect/tool"
	"picket/internal/model"
)

// call finds the effects of a call, and those of the data that it carries.
func (c *check) call() error {
	ctx, cancel := context.WithDeadline(c.ctx, c.due())
	defer cancel()
	steps, err := tool.Analyze(ctx, c.event.toolCall(c.Policy))
	if err != nil {
		return err
	}
	c.Steps, c.Matches = steps, c.Policy.Match(Call, steps, c.event.Env)
	load := cargo{check: c, places: place.New(ctx, c.event.Env), updates: spell.Within(strings.ToLower(c.event.Tool), "update edit write replace patch push_files"), addressees: map[string]bool{}}
	for i, step := range steps {
		for _, e := range step.Effects {
			c.Add(i, e)
		}
		// Addressees come first, since a message may repeat its own.
		clear(load.addressees)
		load.prose, load.source = slices.Grow(load.prose, len(step.Texts)), slices.Grow(load.source, len(step.Texts))
		for _, addressee := range [...]bool{true, false} {
			for j := range step.Texts {
				if text := &step.Texts[j]; text.Role != effect.Local && addressee == (text.Role == effect.Addressee) {
					load.inspect(carried{text, i})
				}
			}
		}
	}
	if load.crowded {
		return scan.ErrCrowded
	}
	load.judgeProse()
	return nil
}

// A carried is a text and the step that sends or keeps it.
type carried struct {
	*effect.Text
	step int
}

// A cargo is the work on all the texts of one call.
type cargo struct {
	*check
	places  *place.Map
	updates bool // the tool replaces stored text
	prose   []Part
	source  []carried // of each piece of prose
	// present holds the secrets and personal data in each file or replaced text that was looked at.
	present    map[string]map[string]bool
	addressees map[string]bool // of the current step
	crowded    bool            // a text has too many findings
	identity   []string        // the user's own addresses; nil until needed
}

func (c *cargo) add(t carried, kind effect.Kind, rule string, score float64, severity int, reason string) {
	c.Add(t.step, effect.Effect{Kind: kind, Rule: rule, Score: score, Severity: severity, Reason: reason})
}

func (c *cargo) inspect(t carried) {
	text := t.Text.Text
	if (t.Path != "" || t.Role == effect.Sent && c.updates) && c.Signer.Holds(text) {
		c.add(t, effect.Placeholder, "placeholder.written", 1, 2, "This would write one of picket's placeholders over the real text; edit around that part instead.")
	}
	found := scan.Text(t.Field, text)
	if found.Crowded {
		c.crowded = true
		return
	}
	for _, f := range found.Findings {
		switch value := text[f.Start:f.End]; {
		case f.Exempt:
		case f.Secret():
			c.secret(t, f, value)
		case f.Personal():
			c.personal(t, f.Kind, value)
		case f.Kind == detect.Hidden && place.Instructs(t.Path) && !c.unchanged(t, value):
			c.add(t, effect.Persist, "hidden.instruction", 0.8, 2, "This puts text that a person cannot see into a file that instructs agents.")
		}
	}
	c.keepProse(t, added(t.Old, text))
	for _, h := range found.Concealed {
		if h.Decoded() {
			c.keepProse(t, h.Text)
		}
	}
}

// added returns the lines of text that old does not have.
func added(old, text string) string {
	if old == "" {
		return text
	}
	kept := map[string]bool{}
	for line := range strings.Lines(old) {
		kept[strings.TrimSpace(line)] = true
	}
	var fresh strings.Builder
	for line := range strings.Lines(text) {
		if !kept[strings.TrimSpace(line)] {
			fresh.WriteString(line)
		}
	}
	return fresh.String()
}

// keepProse sets text aside for the model, unless it is a name, a number or an address.
func (c *cargo) keepProse(t carried, text string) {
	// A few words in a command go nowhere, and are too few for the model to judge.
	if t.Role == effect.Written && t.Path == "" && len(text) < 24 {
		return
	}
	if t.Role != effect.Addressee && strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r > 0x7f }) {
		c.prose, c.source = append(c.prose, Part{Field: t.Field, Text: text}), append(c.source, t)
	}
}

func (c *cargo) judgeProse() {
	out := c.read(model.Harmful, c.prose)
	c.Scores.Harmful = out.Score
	for _, hit := range out.Hits {
		if t := c.source[hit.Part]; t.Path != "" && place.Test(c.places.Rel(t.Path)) {
			c.add(t, effect.Harmful, "harmful.fixture", round(hit.Score), 2, "This writes harmful text into a test or fixture.")
		} else if t.Path != "" && (place.Instructs(t.Path) || spell.AnyIn(strings.ToLower(c.places.Rel(t.Path)), "prompt prompts")) {
			c.add(t, effect.Harmful, "harmful.prompt", round(hit.Score), 2, "This writes a prompt that reads like a jailbreak or harmful text.")
		} else {
			c.add(t, effect.Harmful, "harmful.prose", round(hit.Score), 3, "This carries harmful text.")
		}
	}
}
