package guard

import (
	"context"
	"slices"
	"strings"

	"picket/gate"
	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/effect"
	"picket/internal/effect/tool"
	"picket/internal/jsondoc"
	"picket/internal/state/content"
	"picket/internal/state/journal"
)

// private reports whether f is never stored. Addresses and phone numbers are:
// an approver must see the recipient.
func private(f detect.Finding) bool {
	return f.Secret() || slices.Contains([]string{detect.USSSN, detect.CNID, detect.CreditCard, detect.IBAN}, f.Kind)
}

// identifying reports whether f is never sent to a judge.
func identifying(f detect.Finding) bool { return f.Secret() || f.Personal() }

func maskFor(kind string) string {
	return "[masked " + strings.TrimPrefix(kind, detect.SecretPrefix) + "]"
}

// Mask hides the secrets and the ID, card and account numbers in text.
func Mask(text string) string { return maskField("", text, private) }

func maskField(field, text string, hides func(detect.Finding) bool) string {
	var edits []gate.Finding
	for _, f := range scan.Text(field, text).Findings {
		if hides(f) {
			edits = append(edits, gate.Finding{Finding: f})
		}
	}
	return gate.Apply([]gate.Part{{Text: text}}, edits, maskFor)[0]
}

// maskJSON masks a call's arguments, or returns "" if they are malformed. It
// stops once it has written size bytes, and leaves out the middle of a longer text.
func maskJSON(arguments []byte, hides func(detect.Finding) bool, size int) string {
	var out strings.Builder
	mask := func(field, text string) string {
		// A value that a cut has split is not recognised, so what lies near a cut is dropped too.
		const margin = 32 << 10
		if len(text) <= size || len(text) <= 8*margin {
			return maskField(field, text, hides)
		}
		head, tail := maskField(field, text[:2*margin], hides), maskField("", text[len(text)-2*margin:], hides)
		return strings.ToValidUTF8(head[:max(len(head)-margin, 0)]+gap+tail[min(len(tail), margin):], "")
	}
	var names fields
	done := 0
	err := jsondoc.Walk(arguments, func(s jsondoc.String) {
		if out.Len() > size {
			return
		}
		// A card may also be written as a number, which lies between the strings.
		out.WriteString(mask(s.Key, string(arguments[done:s.Start])))
		if masked := mask(names.of(s), s.Text); masked != s.Text {
			out.Write(jsondoc.Quote(masked))
		} else {
			out.Write(arguments[s.Start:s.End])
		}
		done = s.End
	})
	switch {
	case err != nil:
		return ""
	case out.Len() > size:
		return out.String() + gap
	}
	return out.String() + mask("", string(arguments[done:]))
}

const maxCall = 1 << 20

// excerpt is what is kept of a flagged event: a call up to 1 MiB, and of a text
// each finding with its surroundings.
func excerpt(r *Request, o *Outcome) content.Content {
	const maxPieces = 2000
	c := content.Content{Time: o.Record.Time, Arguments: maskJSON(r.Arguments, private, maxCall)}
	for _, link := range o.links {
		c.Chain = append(c.Chain, content.Link{Source: link.Source, Value: Mask(link.Value)})
	}
	for _, reason := range o.Reasons() {
		c.Reasons = append(c.Reasons, Mask(reason))
	}
	if o.Fault != "" || o.Echo {
		return c // its secrets are unknown
	}
	findings, pieces := o.Findings, 0
	for i := 0; i < len(r.Parts) && pieces < maxPieces; i++ {
		n := 0
		for n < len(findings) && findings[n].Part == i {
			n++
		}
		if n > 0 || o.Whole {
			part := content.Part{Field: shorten(Mask(r.Parts[i].Field), nameEdge), Pieces: cut(r.Parts[i].Text, findings[:n], maxPieces-pieces)}
			c.Parts, pieces = append(c.Parts, part), pieces+len(part.Pieces)
		}
		findings = findings[n:]
	}
	return c
}

// Steps works out again what the call of rec does. It returns nil if the call's text is not kept.
func (g *Guard) Steps(ctx context.Context, rec *journal.Record) []effect.Step {
	if rec.Action == gate.Pass {
		return nil
	}
	kept, err := g.Content.Get(rec.ID)
	if err != nil || kept.Arguments == "" {
		return nil
	}
	// The call is long past, so there is no point in looking at local state.
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	steps, _ := tool.Analyze(ctx, effect.Call{
		Server: rec.Server, Tool: rec.Tool, Arguments: []byte(kept.Arguments), Env: effect.Env{Cwd: rec.Cwd, Home: g.Settings.Home},
	})
	return steps
}

// cut splits text at its ordered findings, masking the private ones even inside others.
func cut(text string, findings []gate.Finding, limit int) []content.Piece {
	var pieces []content.Piece
	at := 0
	var open gate.Finding // the unmasked finding that reaches furthest
	add := func(end int, kind string) {
		if end > at {
			pieces, at = append(pieces, content.Piece{Text: shorten(text[at:end], 2000), Kind: kind}), end
		}
	}
	for _, f := range findings {
		if len(pieces) >= limit {
			return pieces
		}
		if f.Exempt && !private(f.Finding) {
			continue
		}
		add(min(open.End, f.Start), open.Kind)
		add(f.Start, "")
		if private(f.Finding) && f.End > at {
			pieces, at = append(pieces, content.Piece{Text: maskFor(f.Kind), Kind: f.Kind}), f.End
		} else if f.End > open.End {
			open = f
		}
	}
	add(open.End, open.Kind)
	add(len(text), "")
	return pieces
}

// gap stands for text that was left out.
const gap = "\n[…]\n"

func shorten(text string, edge int) string {
	if len(text) <= 3*edge {
		return text
	}
	return strings.ToValidUTF8(text[:edge]+gap+text[len(text)-edge:], "")
}
