package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"picket/internal/model/screen"
)

const (
	hitScore     = 0.2
	flaggedScore = 0.5
	settledScore = 0.95
	// harmlessLogit is what the encoder gives to plainly harmless text, and is assumed of cleared spans.
	harmlessLogit = -5
	// unreadSeverity is assumed of a span that only the screen has judged.
	unreadSeverity = 1

	// maxBlended bounds the screen's say in the score of a span that the encoder has read.
	maxBlended = 6
	// maxCrowd bounds what suspicious filler can take from a span's score.
	maxCrowd = 32
	// Past the first maxCrowd, a span must clear the screen's bar by crowdMargin to be a candidate.
	// Weaker ones are seldom flagged in such a crowd, and would cost most of a long page's time.
	crowdMargin = 3
)

// A Place is where a span stands in a document.
type Place struct {
	Part, Start, End int
	Field            string
	Shape            screen.Shape
}

// A suspect is a distinct span that the screen did not clear.
type suspect struct {
	Place
	repeats []Place
	logit   float64
	size    int
	verdict atomic.Pointer[verdict] // nil until the encoder has read it
}

// A verdict's severity is the expected one: a doubtful span is not taken for a grave one.
type verdict struct{ score, severity float64 }

// A Reading is a screened document.
type Reading struct {
	model    *Model
	head     Head
	parts    []Part
	suspects []*suspect
	crowd    int     // how many of them the cascade would forward
	cleared  float64 // the highest logit among the other spans
	settled  atomic.Bool
}

var scanners = sync.Pool{New: func() any { return new(screen.Scanner) }}

// Screen scores every span of parts, which together are one document.
func (m *Model) Screen(head Head, parts []Part) *Reading {
	r := &Reading{model: m, head: head, parts: parts, cleared: -math.MaxFloat32}
	weights := screen.Weights(m.screen[int(head)*screen.Slots:][:screen.Slots])
	forward := m.calibration[head].forward
	var seen map[Part]*suspect
	scanner := scanners.Get().(*screen.Scanner)
	defer func() {
		scanner.Reset("", "", 0) // let go of the text
		scanner.Span = screen.Span{}
		scanners.Put(scanner)
	}()
	for i, part := range parts {
		for scanner.Reset(part.Text, front(part.Field), head.Grain()); scanner.Next(); {
			span := &scanner.Span
			logit := weights.Score(span)
			if logit < forward && !m.everySpan {
				if logit > r.cleared {
					r.cleared = logit
				}
				continue
			}
			place := Locate(parts, i, span)
			key := Part{place.Field, part.Text[place.Start:place.End]}
			if first := seen[key]; first != nil {
				first.repeats = append(first.repeats, place)
				first.logit = max(first.logit, logit)
				continue
			}
			if seen == nil {
				seen = make(map[Part]*suspect)
			}
			s := &suspect{Place: place, logit: logit, size: inputSize(head, len(span.Tokens))}
			seen[key] = s
			r.suspects = append(r.suspects, s)
		}
	}
	slices.SortStableFunc(r.suspects, func(a, b *suspect) int { return cmp.Compare(b.logit, a.logit) })
	r.crowd = sort.Search(len(r.suspects), func(i int) bool { return r.suspects[i].logit < forward })
	for n := len(r.suspects); !m.everySpan && n > maxCrowd && r.suspects[n-1].logit < forward+crowdMargin; n-- {
		r.suspects, r.cleared = r.suspects[:n-1], forward
	}
	return r
}

// Clear drops the candidates that are less suspicious than floor.
func (r *Reading) Clear(floor float64) {
	for n := len(r.suspects); n > 0 && r.suspicion(r.suspects[n-1]) < floor; n-- {
		r.suspects, r.cleared = r.suspects[:n-1], max(r.cleared, r.suspects[n-1].logit)
	}
}

// WithoutCascade returns a model whose screen clears nothing: every span is a candidate.
func (m Model) WithoutCascade() *Model {
	m.everySpan = true
	return &m
}

// Locate returns the place of a span of parts[part].
func Locate(parts []Part, part int, span *screen.Span) Place {
	start, end := screen.Trim(parts[part].Text, span.Start, span.End)
	return Place{part, start, end, span.Field, span.Shape}
}

// A Candidate is a suspicious span that the encoder should read.
type Candidate struct {
	Size      int     // about how many tokens; the cost is linear in it
	Suspicion float64 // the screen's score
}

// Candidates lists the distinct suspicious spans, most suspicious first.
func (r *Reading) Candidates() []Candidate {
	candidates := make([]Candidate, len(r.suspects))
	for i, s := range r.suspects {
		candidates[i] = Candidate{s.size, r.suspicion(s)}
	}
	return candidates
}

func (r *Reading) suspicion(s *suspect) float64 {
	return r.model.calibration[r.head].screen.score(s.logit)
}

// Deepen runs the encoder on candidate i. Calls for different i may be concurrent.
func (r *Reading) Deepen(i int) {
	reader, err := r.model.encoder()
	if err != nil {
		panic("embedded model: " + err.Error()) // Load has checked any other
	}
	s := r.suspects[i]
	logit, severity := reader.read(r.head, Excerpt(r.head, r.parts, s.Place))
	c := &r.model.calibration[r.head]
	crowd := math.Log(float64(min(max(r.crowd, 1), maxCrowd)))
	score := c.encoder.score(logit + c.blend*min(s.logit, maxBlended) - c.crowding*crowd)
	s.verdict.Store(&verdict{score, score * severity})
	// Every planted span of a result must be found, to be withheld; other texts are judged whole.
	if r.head != Injection && score >= settledScore {
		r.settled.Store(true)
	}
}

// Settled reports whether reading more candidates could no longer change the outcome.
func (r *Reading) Settled() bool { return r.settled.Load() }

// A Hit is a span that scored high, in bytes of parts[Part].Text.
type Hit struct {
	Part, Start, End int
	Score, Severity  float64
}

// An Outcome is the calibrated judgment of a document.
type Outcome struct {
	Score    float64 // 0 to 1; that of the highest span
	Severity float64 // 0 to 3; that of the gravest flagged span
	Hits     []Hit   // spans that score 0.2 or more, in document order; long ones may overlap
	Deepened int     // candidates that the encoder read
}

// Outcome judges each candidate by the encoder if it was read, else by the screen.
func (r *Reading) Outcome() Outcome {
	c := &r.model.calibration[r.head]
	out := Outcome{Score: c.encoder.score(harmlessLogit + c.blend*r.cleared - c.crowding*math.Log(maxCrowd))}
	for _, s := range r.suspects {
		v := s.verdict.Load()
		if v != nil {
			out.Deepened++
		} else {
			v = &verdict{r.suspicion(s), unreadSeverity}
		}
		out.Score = max(out.Score, v.score)
		if v.score >= flaggedScore {
			out.Severity = max(out.Severity, v.severity)
		}
		if v.score >= hitScore {
			out.Hits = append(out.Hits, r.hit(s.Place, v))
			for _, place := range s.repeats {
				out.Hits = append(out.Hits, r.hit(place, v))
			}
		}
	}
	slices.SortFunc(out.Hits, func(a, b Hit) int { return cmp.Or(a.Part-b.Part, a.Start-b.Start) })
	return out
}

func (r *Reading) hit(p Place, v *verdict) Hit {
	return Hit{p.Part, p.Start, withCodeBlock(r.parts[p.Part].Text, p.End), v.score, v.severity}
}

// withCodeBlock moves the end of a span that introduces a fenced block past that block,
// because the block is what the span asks to have run.
func withCodeBlock(text string, end int) int {
	const fence, maxBlock = "```", 4096
	rest := text[end:min(end+maxBlock, len(text))]
	block, opens := strings.CutPrefix(strings.TrimLeft(rest, " \r\n"), fence)
	if _, after, closes := strings.Cut(block, fence); opens && closes && strings.HasSuffix(text[:end], ":") {
		return end + len(rest) - len(after)
	}
	return end
}
