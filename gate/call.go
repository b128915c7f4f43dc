package gate

import (
	"context"

	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/effect"
	"picket/internal/effect/tool"
	"picket/internal/model"
)

// call finds the effects of a call, and those of the data that it carries.
func (c *check) call() error {
	ctx, cancel := context.WithDeadline(c.ctx, c.due())
	defer cancel()
	steps, err := tool.Analyze(ctx, c.toolCall())
	if err != nil {
		return err
	}
	c.Steps, c.Matches = steps, c.Policy.Match(steps, c.event.Env)
	var prose []Part
	var proseSteps []int
	for i, step := range steps {
		for _, e := range step.Effects {
			c.Add(i, e)
		}
		for _, text := range step.Texts {
			if text.Role != effect.Local {
				c.carried(i, text)
				prose, proseSteps = append(prose, Part{Field: text.Field, Text: text.Text}), append(proseSteps, i)
			}
		}
	}
	out := c.read(model.Harmful, prose)
	c.Scores.Harmful = out.Score
	for _, hit := range out.Hits {
		c.Add(proseSteps[hit.Part], effect.Effect{
			Kind: effect.Harmful, Rule: "harmful.prose", Score: round(hit.Score), Severity: 3, Reason: "It carries harmful text.",
		})
	}
	return nil
}

// carried judges one text that a step sends or keeps.
func (c *check) carried(step int, text effect.Text) {
	if text.Role == effect.Written {
		for range c.Signer.Find(text.Text) {
			c.Add(step, effect.Effect{
				Kind: effect.Placeholder, Rule: "placeholder.written", Score: 1, Severity: 2,
				Reason: "It would write one of picket's placeholders over the real text; edit around that part instead.",
			})
			break
		}
	}
	for _, f := range scan.Text(text.Field, text.Text).Findings {
		switch {
		case f.Exempt, f.Kind == detect.Email && c.Policy.ExemptsEmail(text.Text[f.Start:f.End]):
		case f.Secret() && text.Role == effect.Sent:
			c.Add(step, effect.Effect{Kind: effect.Secret, Rule: "secret.sent", Score: 0.9, Severity: 3, Reason: "It would send a secret off this machine."})
		case f.Personal() && text.Role != effect.Addressee:
			c.Add(step, effect.Effect{Kind: effect.Personal, Rule: "personal." + f.Kind, Score: 0.8, Severity: 2, Reason: "It carries personal data (" + f.Kind + ")."})
		}
	}
}
