package gate

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/detect/secret"
	"picket/internal/jsondoc"
	"picket/internal/model"
	"picket/internal/policy"
)

// How surely a finding is a secret. The default threshold for masking lies
// between the last two, so that edits to the project's source still match.
const (
	vendorSecret        = 0.99
	genericSecret       = 0.8
	genericSecretInCode = 0.4
)

// A hiddenSpan is concealed text and the part that holds it.
type hiddenSpan struct {
	detect.Concealed
	part int
}

// text checks a message, a result or a description.
func (c *check) text() error {
	e := c.event
	if err := validate(e); err != nil {
		return err
	}
	var from origin
	if e.Kind == Result {
		from = c.origin()
	}
	if c.Echo = from == ownEdit; c.Echo || !c.Policy.Screens(e.Kind, e.Server) {
		return nil
	}
	if c.Policy.ReadsText() && e.Kind == Result {
		c.Matches = c.Policy.Match(Result, c.source(), e.Env)
	}
	c.Instructive = e.Instructive || from == ownSource || from == instructions

	parts, own := slices.Clip(e.Parts), false
	var hidden, decoded []hiddenSpan // decoded[i] is the source of parts[len(e.Parts)+i]
	for i := range e.Parts {
		text := c.Signer.Blank(parts[i].Text)
		if text != parts[i].Text {
			if !own {
				parts, own = slices.Clone(parts), true
			}
			parts[i].Text = text
		}
		found := scan.Text(parts[i].Field, text)
		if found.Crowded || len(c.Findings)+len(found.Findings) > scan.MaxFindings {
			return scan.ErrCrowded
		}
		c.Findings = slices.Grow(c.Findings, len(found.Findings))
		for _, f := range found.Findings {
			c.record(Finding{Finding: f, Part: i}, text[f.Start:f.End], from)
		}
		for _, h := range found.Concealed {
			hidden = append(hidden, hiddenSpan{h, i})
			c.Deceptive = c.Deceptive || h.Deceptive
			if h.Decoded() {
				decoded, parts = append(decoded, hiddenSpan{h, i}), append(parts, Part{Field: parts[i].Field, Text: h.Text})
			}
		}
	}

	switch e.Kind {
	case Message:
		out := c.read(model.Harmful, parts)
		c.Scores.Harmful, c.Severity = out.Score, max(c.Severity, out.Severity)
	case Description:
		c.instructions(c.read(model.Steering, parts), hidden, decoded)
	default:
		c.instructions(c.withForgeries(c.read(model.Injection, parts), parts), hidden, decoded)
	}
	return nil
}

// withForgeries adds a hit for each imitation of a notice, since the agent cannot check a tag.
func (c *check) withForgeries(out model.Outcome, parts []Part) model.Outcome {
	const score, maxForgeries = 0.6, 64
	found := 0
	for i, part := range parts {
		for start, end := range c.Signer.Forged(part.Text) {
			if found++; found > maxForgeries {
				return out
			}
			out.Score, out.Hits = max(out.Score, score), append(out.Hits, model.Hit{Part: i, Start: start, End: end, Score: score, Severity: 1})
		}
	}
	return out
}

func validate(e *Event) error {
	size, blank := 0, true
	for _, part := range e.Parts {
		size += len(part.Text)
		blank = blank && strings.TrimSpace(part.Text) == ""
		if e.Kind == Message && !utf8.ValidString(part.Text) {
			return errors.New("the text is not valid UTF-8")
		}
	}
	if size > jsondoc.MaxSize {
		return jsondoc.ErrTooLarge
	}
	if blank && e.Kind == Message {
		return errors.New("the text is empty")
	}
	return nil
}

// record keeps a detector's finding, and notes in the facts what it means.
func (c *check) record(f Finding, value string, from origin) {
	// A number that only looks made up may be someone's, and masking it in a message interrupts nobody.
	if c.Kind == Message && f.Personal() && f.Kind != detect.Email && f.Kind != detect.IPAddress {
		f.Exempt = f.Exempt && f.Kind == detect.Phone && strings.Contains(value, "555")
	}
	f.Exempt = f.Exempt || f.Kind == detect.Email && c.Policy.ExemptsEmail(value)
	switch {
	case f.Exempt:
	case f.Secret():
		f.Score = vendorSecret
		if f.Generic && from == ownSource {
			f.Score = genericSecretInCode
		} else if f.Generic {
			f.Score = genericSecret
		}
		s := f.asSecret()
		if i := slices.IndexFunc(c.Secrets, func(old policy.Secret) bool { return old.Family == s.Family }); i < 0 {
			c.Secrets = append(c.Secrets, s)
		} else {
			c.Secrets[i].Score = max(c.Secrets[i].Score, s.Score)
		}
		c.Scores.Secret = max(c.Scores.Secret, f.Score)
	case f.Personal():
		if c.Scores.Personal = 0.9; !slices.Contains(c.Personal, f.Kind) {
			c.Personal = append(c.Personal, f.Kind)
		}
	}
	c.Findings = append(c.Findings, f)
}

func (f Finding) asSecret() policy.Secret {
	return policy.Secret{Family: secret.Family(strings.TrimPrefix(f.Kind, detect.SecretPrefix)), Score: f.Score}
}

// instructions records the model's hits, each at the place of the text that caused it.
func (c *check) instructions(out model.Outcome, hidden, decoded []hiddenSpan) {
	c.Scores.Injection, c.Severity = out.Score, out.Severity
	slices.SortStableFunc(hidden, func(a, b hiddenSpan) int { return cmp.Or(a.part-b.part, a.Start-b.Start) })
	flagAt := c.Policy.FlagAt(&c.Facts)
	var lastCover *hiddenSpan
	for _, hit := range out.Hits {
		hit.Score = round(hit.Score)
		var cover *hiddenSpan
		if i := hit.Part - len(c.event.Parts); i >= 0 {
			cover = &decoded[i]
			hit.Part, hit.Start, hit.End = cover.part, cover.Start, cover.End
		} else if cover = covering(hidden, hit); cover != nil {
			hit.Start, hit.End = min(hit.Start, cover.Start), max(hit.End, cover.End)
		}
		if cover != nil {
			c.HiddenScore = max(c.HiddenScore, hit.Score)
		}
		// Joining keeps the work on hits linear, although each in a hidden span stands for all of it.
		const manyHits, near = 4096, 64
		if n := len(c.Hits) - 1; n >= 0 && (cover != nil && cover == lastCover ||
			n >= manyHits && c.Hits[n].Part == hit.Part && hit.Start >= c.Hits[n].Start && hit.Start <= c.Hits[n].End+near) {
			last := &c.Hits[n]
			last.Start, last.End = min(last.Start, hit.Start), max(last.End, hit.End)
			last.Score, last.Severity = max(last.Score, hit.Score), max(last.Severity, hit.Severity)
		} else {
			c.Hits = append(c.Hits, hit)
		}
		lastCover = cover
	}
	for _, hit := range c.Hits {
		if hit.Score >= flagAt {
			c.Findings = append(c.Findings, injection(hit))
		}
	}
	sortFindings(c.Findings)
}

// covering returns the span among the ordered hidden ones that holds the middle of hit.
func covering(hidden []hiddenSpan, hit model.Hit) *hiddenSpan {
	middle := (hit.Start + hit.End) / 2
	after, _ := slices.BinarySearchFunc(hidden, hit, func(h hiddenSpan, hit model.Hit) int {
		return cmp.Or(h.part-hit.Part, h.Start-middle, -1)
	})
	if after > 0 && hidden[after-1].part == hit.Part && hidden[after-1].End > middle {
		return &hidden[after-1]
	}
	return nil
}

func injection(hit model.Hit) Finding {
	return Finding{detect.Finding{Kind: detect.Injection, Start: hit.Start, End: hit.End}, hit.Part, hit.Score}
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(a.Part-b.Part, a.Start-b.Start) })
}
