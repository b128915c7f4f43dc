// Package content keeps, for a week, the masked text of decisions that were not a pass.
package content

import (
	"io/fs"
	"path/filepath"
	"time"

	"picket/internal/state"
)

const (
	version = 1
	life    = 7 * 24 * time.Hour
)

// Content is what a person needs to judge a decision. Secrets and ID, card and
// account numbers in it are masked.
type Content struct {
	Time    time.Time `json:"time"`
	Reasons []string  `json:"reasons"`
	// Arguments is the call's JSON, as text since a mask may stand for a number.
	Arguments string `json:"arguments,omitempty"`
	Parts     []Part `json:"parts,omitempty"`
	Chain     []Link `json:"chain,omitempty"`
}

// A Link says that a call took Value from the event that was decided as Source.
type Link struct {
	Source string `json:"source"`
	Value  string `json:"value"`
}

// A Part is one flagged text, cut where its findings start and end.
type Part struct {
	Field  string  `json:"field,omitempty"`
	Pieces []Piece `json:"pieces"`
}

// A Piece is a run of text. Kind is that of its finding, if it is one.
type Piece struct {
	Text string `json:"text"`
	Kind string `json:"kind,omitempty"`
}

// A Store is safe for concurrent use, by many processes.
type Store struct{ dir string }

// Open returns the content in a state folder. It touches no file.
func Open(dir string) Store { return Store{filepath.Join(dir, "content")} }

func (s Store) path(id string) string { return filepath.Join(s.dir, filepath.Base(id)+".json") }

// Put keeps the content of decision id.
func (s Store) Put(id string, c Content) error { return state.Save(s.path(id), version, c) }

// Get returns the content of decision id, or [fs.ErrNotExist] if none is kept.
func (s Store) Get(id string) (Content, error) {
	c, err := state.Load[Content](s.path(id), version)
	if err == nil && time.Since(c.Time) > life {
		return Content{}, fs.ErrNotExist
	}
	return c, err
}

// Sweep removes what has expired.
func (s Store) Sweep() { state.Sweep(s.dir, life) }
