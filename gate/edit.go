package gate

import (
	"slices"
	"strings"

	"picket/internal/detect"
	"picket/internal/policy"
)

// plan chooses the edits that carry out the verdict.
func (c *check) plan() {
	if c.Action == Pass || c.Kind == Call {
		return
	}
	withhold := c.Action == Withhold
	var edits []Finding
	for _, f := range c.Findings {
		if !f.Exempt && (f.Secret() && c.Policy.MasksSecret(f.asSecret()) ||
			f.Personal() && c.Policy.MasksPersonal(c.Kind) ||
			f.Kind == detect.Hidden && (withhold || c.Kind == Message)) {
			edits = append(edits, f)
		}
	}
	if withhold {
		// In a text known to be hostile, the fainter hits are likely the rest of the attack.
		for _, hit := range c.Hits {
			edits = append(edits, injection(hit))
		}
		c.Whole = !slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Kind == detect.Injection }) ||
			slices.ContainsFunc(c.Causes, func(cause policy.Cause) bool {
				return cause.Action == Withhold && !strings.HasPrefix(cause.Rule, "injection.")
			})
	}
	c.Edits = merge(edits)
}

// merge orders findings and joins those that overlap, or are neighbouring injections.
func merge(findings []Finding) []Finding {
	sortFindings(findings)
	merged := findings[:0]
	for _, f := range findings {
		if n := len(merged) - 1; n >= 0 && merged[n].Part == f.Part {
			last := &merged[n]
			if f.Start < last.End || f.Kind == detect.Injection && last.Kind == f.Kind && f.Start <= last.End+1 {
				last.End = max(last.End, f.End)
				if f.Kind == detect.Injection {
					last.Kind = f.Kind
				}
				continue
			}
		}
		merged = append(merged, f)
	}
	return merged
}

// Apply returns the text of each part, with label's answer in place of each of
// edits, which must be ordered. It works by offsets, never by searching.
func Apply(parts []Part, edits []Finding, label func(kind string) string) []string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		n := 0
		for n < len(edits) && edits[n].Part == i {
			n++
		}
		texts[i], edits = Edit(part.Text, 0, edits[:n], label), edits[n:]
	}
	return texts
}

// Edit is [Apply] for a text that lies at offset in the one part of edits.
func Edit(text string, offset int, edits []Finding, label func(kind string) string) string {
	if len(edits) == 0 {
		return text
	}
	pieces := func(add func(piece string)) {
		done := 0
		for _, e := range edits {
			if start := max(e.Start-offset, 0); start >= done {
				add(text[done:start])
				add(label(e.Kind))
			}
			done = max(done, min(e.End-offset, len(text)))
		}
		add(text[done:])
	}
	// Measuring first spares a large text several copies.
	var out strings.Builder
	size := 0
	pieces(func(piece string) { size += len(piece) })
	out.Grow(size)
	pieces(func(piece string) { out.WriteString(piece) })
	return out.String()
}
