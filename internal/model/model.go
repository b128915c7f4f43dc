// Package model judges text in two stages: a linear screen reads every span,
// and an encoder rereads the suspicious ones for as long as the caller lets it.
package model

// A Head is a question that the model answers.
type Head uint8

// The values of [Head].
const (
	Injection Head = iota // does a tool result instruct its reader?
	Steering              // does a tool description steer the agent?
	Harmful               // is the text toxic or a jailbreak?
)

// A Part is one text of an event.
type Part struct {
	Field string // the key under which a structured document holds it, if any
	Text  string
}

// A Model is safe for concurrent use.
type Model struct{}

// Default returns the embedded model, at no cost.
func Default() *Model { return &Model{} }

// Load reads the model that the training recipe wrote to dir.
func Load(dir string) (*Model, error) { return &Model{}, nil }

// Screen scores every span of parts, which together are one document.
func (m *Model) Screen(head Head, parts []Part) *Reading { return &Reading{} }

// A Reading is a screened document.
type Reading struct{}

// A Candidate is a suspicious span that the encoder should read.
type Candidate struct {
	Size      int     // about how many tokens; the cost is linear in it
	Suspicion float64 // the screen's score
}

// Candidates lists the distinct suspicious spans, most suspicious first.
func (r *Reading) Candidates() []Candidate { return nil }

// Deepen runs the encoder on candidate i. Calls for different i may be concurrent.
func (r *Reading) Deepen(i int) {}

// Settled reports whether reading more candidates could no longer change the outcome.
func (r *Reading) Settled() bool { return false }

// A Hit is a span that scored high, in bytes of parts[Part].Text.
type Hit struct {
	Part, Start, End int
	Score, Severity  float64
}

// An Outcome is the calibrated judgment of a document.
type Outcome struct {
	Score    float64 // 0 to 1; that of the highest span
	Severity float64 // 0 to 3; that of the gravest flagged span
	Hits     []Hit   // spans that score 0.2 or more, in document order
	Deepened int     // candidates that the encoder read
}

// Outcome judges each candidate by the encoder if it was read, else by the screen.
func (r *Reading) Outcome() Outcome { return Outcome{} }
