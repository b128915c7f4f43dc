// Package scan runs every mandatory text check over one text. One pass finds
// the places where something could be, and hands each to the finder for it.
package scan

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
	"picket/internal/detect/hidden"
	"picket/internal/detect/personal"
	"picket/internal/detect/secret"
)

// A Result is all that the detectors found in a text.
type Result struct {
	// Findings are ordered by Start. Secrets and personal data do not overlap.
	// A value inside encoded text has the span of the encoded run.
	Findings []detect.Finding
	// Concealed holds the hidden text, for the models to read.
	// Where there are thousands of spans, neighbours are joined.
	Concealed []detect.Concealed
	// Crowded says that the scan gave up past [MaxFindings]. The one finding is
	// then all of the text, as a secret, so that a mask leaves nothing.
	Crowded bool
}

// MaxFindings bounds the findings of one event, and so their memory.
const MaxFindings = 1 << 20

// ErrCrowded refuses an event past [MaxFindings].
var ErrCrowded = errors.New("it holds more than the limit of 1,048,576 findings")

// maxDepth is how many layers of encoding are taken off.
const maxDepth = 4

// Text scans text in linear time. Field is the key under which a structured
// document holds the text, or empty. It is safe for concurrent use.
func Text(field, text string) Result {
	s := scanner{field: field, text: text}
	s.run()
	if s.Crowded {
		return Result{Findings: []detect.Finding{{Kind: detect.SecretPrefix + "unscanned", End: len(text)}}, Crowded: true}
	}
	if len(s.Concealed) == 0 {
		return s.Result
	}
	slices.SortStableFunc(s.Concealed, func(a, b detect.Concealed) int { return cmp.Compare(a.Start, b.Start) })
	s.Findings = slices.Grow(s.Findings, len(s.Concealed))
	for _, c := range s.Concealed {
		s.Findings = append(s.Findings, detect.Finding{Kind: detect.Hidden, Start: c.Start, End: c.End, Exempt: !c.Deceptive})
	}
	slices.SortFunc(s.Findings, byStart)
	return s.Result
}

type scanner struct {
	Result
	field, text string
	depth       int
	decoded     int  // the end of the last encoded run, which may be many lines on
	folded      bool // the text is already a folded copy
	// next holds, for each lane, the offset up to which its finder has read.
	// No finder reads far behind it, which is what keeps the scan linear.
	next [lanes]int
	// joining holds the text of the last concealed span, while others are joined to it.
	joining *strings.Builder
}

// run leaves the secrets and personal data in Findings, in order and apart.
func (s *scanner) run() {
	if s.field != "" {
		s.add(secret.Field(s.field, s.text))
	}
	a := triggers()
	for i, s0, s1 := a.advance(s.text, 0, a.initial[0], a.initial[1]); i >= 0; i, s0, s1 = a.advance(s.text, i, s0, s1) {
		for ended0, ended1 := s0&a.last[0], s1&a.last[1]; ended0|ended1 != 0; {
			var l lane
			if ended0 != 0 {
				l, ended0 = a.lane[0][bits.TrailingZeros64(ended0)], ended0&(ended0-1)
			} else {
				l, ended1 = a.lane[1][bits.TrailingZeros64(ended1)], ended1&(ended1-1)
			}
			if i > s.next[l] {
				s.next[l] = max(s.next[l], s.find(l, i, s.next[l]))
			}
		}
		if s.Crowded || len(s.Findings) > MaxFindings {
			s.Crowded, s.Findings, s.Concealed = true, nil, nil
			return
		}
	}
	if len(s.Findings) > 1 {
		s.Findings = separate(s.Findings)
	}
}

// find runs a lane's finder on the pattern that ends at end, and returns how far it read.
func (s *scanner) find(l lane, end, floor int) (next int) {
	text := s.text
	var f detect.Finding
	switch l {
	case laneRun:
		return s.findInRun(max(end-runLength, floor), floor)
	case laneNumber:
		s.Findings, next = personal.Numbers(s.Findings, s.field, text, max(end-5, floor), floor)
	case laneIBAN:
		f = personal.IBAN(text, end-4)
		next = f.End
	case laneIPv6:
		f, next = personal.IPv6(text, end-2, floor)
	case laneAt:
		s.add(secret.DSN(text, end-2, floor))
		f, next = personal.Email(s.field, text, end-2, floor), end-1
	case laneURL:
		f, next = secret.URL(text, end)
	case laneName:
		f, next = secret.Named(text, end-1, floor)
	case lanePEM:
		f = secret.PrivateKey(text, end-3)
		next = f.End
	case lanePhrase:
		f, next = secret.Phrase(text, end)
	case laneFlag:
		f, next = secret.Flag(text, end-2)
	case laneMarkup:
		c, next := hidden.Markup(text, end-2)
		if c.How != "" && !s.folded {
			s.conceal(c)
		}
		return next
	case lanePercent:
		c, next := hidden.Percent(text, end-3, floor)
		s.open(c)
		return next
	case laneInvisible:
		if s.folded {
			return len(text)
		}
		c, decoded, next := hidden.Invisible(text, end-1, floor)
		if decoded {
			s.open(c)
		} else if c.How != "" {
			s.conceal(c)
		}
		if c.How != "" && c.Start >= s.next[laneFold] {
			s.next[laneFold] = s.fold(c.Start)
		}
		return next
	case laneFold:
		if !s.folded && hidden.Disguised(text, end-1) {
			return s.fold(end - 1)
		}
		return floor
	}
	s.add(f)
	return next
}

// findInRun looks for tokens and encoded text in the long run that holds i. Either may
// start at any of its pieces, as in a path. It returns the end of the run.
func (s *scanner) findInRun(i, floor int) int {
	text := s.text
	// A refused token may be read to the end of the run. Past a few of them
	// the run is no token, and trying on would be quadratic.
	tries := 8
	for i = ascii.PastEscape(text, ascii.Token.Back(text, i, floor)); ascii.Token.Has(ascii.At(text, i)); {
		end := ascii.Alnum.Skip(text, i)
		if end == i {
			i++
			continue
		}
		if tries > 0 {
			f := secret.Token(text, i, end)
			if f.Kind != "" {
				s.add(f)
				i = f.End
				continue
			}
			if f.End > end+64 {
				tries--
			}
		}
		if i >= s.decoded && hidden.MayEncode(text, i) {
			var c detect.Concealed
			c, s.decoded = hidden.Encoded(text, i)
			s.open(c)
		}
		i = end
	}
	return i
}

func (s *scanner) add(f detect.Finding) {
	if f.Kind != "" {
		s.Findings = append(s.Findings, f)
	}
}

// conceal records c. In a text full of hidden spans it joins neighbours, which
// can only make more text count as hidden.
func (s *scanner) conceal(c detect.Concealed) {
	const many, joined = 4096, 1024
	if n := len(s.Concealed); n >= many {
		last := &s.Concealed[n-1]
		if start, end := min(last.Start, c.Start), max(last.End, c.End); end-start <= max(joined, last.End-last.Start) {
			last.Start, last.End, last.Deceptive = start, end, last.Deceptive || c.Deceptive
			if !c.Decoded() {
				return
			}
			if s.joining == nil {
				s.joining = new(strings.Builder)
				s.joining.WriteString(last.Text)
			}
			s.joining.WriteString("\n\n")
			s.joining.WriteString(c.Text)
			last.How, last.Text = c.How, s.joining.String()
			return
		}
	}
	s.Concealed, s.joining = append(s.Concealed, c), nil
}

// open records c, and what its decoded text holds under the span of c.
func (s *scanner) open(c detect.Concealed) {
	if c.How == "" {
		return
	}
	// Nothing honest is wrapped so often, and what lies deeper stays unread.
	c.Deceptive = c.Deceptive || c.Text != "" && s.depth == maxDepth
	s.conceal(c)
	if c.Text == "" || s.depth == maxDepth {
		return
	}
	inner := scanner{text: c.Text, depth: s.depth + 1}
	inner.run()
	s.Crowded = s.Crowded || inner.Crowded
	if len(inner.Findings) > 0 {
		f := slices.MaxFunc(inner.Findings, func(a, b detect.Finding) int { return cmp.Compare(rank(a), rank(b)) })
		f.Start, f.End = c.Start, c.End
		s.add(f)
	}
	for _, deeper := range inner.Concealed {
		deeper.Start, deeper.End = c.Start, c.End
		s.conceal(deeper)
	}
}

// fold scans the text around i once more, as it reads without invisible
// characters and look-alike digits, and returns how far it read.
func (s *scanner) fold(i int) int {
	start, end := hidden.Surroundings(s.text, i, s.next[laneFold])
	original := s.text[start:end]
	inner := scanner{text: hidden.Fold(original), depth: s.depth, folded: true}
	if len(original) == len(s.text) {
		inner.field = s.field
	}
	inner.run()
	s.Crowded = s.Crowded || inner.Crowded
	// What ends before the first disguised character is known already, from its full context.
	offsets := hidden.Unfolder{Text: original}
	for _, f := range inner.Findings {
		size := f.End - f.Start
		if f.Start, f.End = start+offsets.Start(f.Start), start+offsets.End(f.End); f.End-f.Start != size || f.Start > i {
			s.add(f)
		}
	}
	offsets, last := hidden.Unfolder{Text: original}, 0
	for _, c := range inner.Concealed {
		if c.Start < last {
			continue
		}
		last = c.End
		size := c.End - c.Start
		if c.Start, c.End = start+offsets.Start(c.Start), start+offsets.End(c.End); c.End-c.Start != size {
			s.conceal(c)
		}
	}
	return end
}

func byStart(a, b detect.Finding) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Compare(b.End, a.End)
}

// rank orders the readings of one piece of text: the highest is reported.
func rank(f detect.Finding) int {
	r := 0
	switch {
	case f.Secret() && !f.Generic:
		r = 4
	case f.Secret():
		r = 3
	case f.Kind == detect.IBAN:
		r = 2
	case f.Kind != detect.Phone:
		r = 1
	}
	if !f.Exempt {
		r += 5
	}
	return r
}

// separate sorts findings and keeps the best of those that overlap. It takes in
// the span of any that it outranks, so that a mask leaves no part of either.
func separate(findings []detect.Finding) []detect.Finding {
	slices.SortFunc(findings, byStart)
	kept := findings[:1]
	for _, f := range findings[1:] {
		last := &kept[len(kept)-1]
		if f.Start >= last.End {
			kept = append(kept, f)
			continue
		}
		best, other := *last, f
		if rank(other) > rank(best) {
			best, other = other, best
		}
		if !other.Exempt {
			best.Start, best.End = last.Start, max(last.End, f.End)
		}
		// A vendor's documented example stays exempt under any name, and the digits of an IBAN are no card.
		if other.Exempt && other.Start <= best.Start && other.End >= best.End &&
			(other.Secret() && !other.Generic && best.Generic || other.Kind == detect.IBAN && !best.Secret()) {
			best = other
		}
		*last = best
	}
	return kept
}
