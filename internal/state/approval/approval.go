// Package approval keeps the calls that wait for a person, and that person's
// answers. An approval is for one exact call, is spent once, and expires.
package approval

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"picket/internal/state"
)

const (
	version = 1
	// patience is how long a held call can still be approved.
	patience = 24 * time.Hour
)

// ErrNotWaiting means that a decision is not a held call, was answered, or is too old.
var ErrNotWaiting = errors.New("no call with that id is waiting")

// A Held call waits for a person.
type Held struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Call is a keyed digest of the server, tool, directory and unmasked arguments.
	Call state.Digest `json:"call"`
}

type grant struct {
	ID    string    `json:"id"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// A Store is safe for concurrent use, by many processes.
type Store struct{ dir string }

// Open returns the approvals in a state folder. It touches no file.
func Open(dir string) Store { return Store{filepath.Join(dir, "approvals")} }

func (s Store) waiting(id string) string { return filepath.Join(s.dir, "waiting", filepath.Base(id)) }

func (s Store) granted(call state.Digest) string {
	return filepath.Join(s.dir, "granted", hex.EncodeToString(call[:]))
}

// Hold records that h waits.
func (s Store) Hold(h Held) error { return state.Save(s.waiting(h.ID), version, h) }

// Get returns the waiting call id.
func (s Store) Get(id string) (Held, error) {
	h, err := state.Load[Held](s.waiting(id), version)
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(h.Time) > patience {
		return h, ErrNotWaiting
	}
	return h, err
}

// Waiting lists the calls that can be approved, the oldest first.
func (s Store) Waiting() ([]Held, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, "waiting"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var waiting []Held
	for _, entry := range entries {
		if h, err := s.Get(entry.Name()); err == nil && h.ID == entry.Name() {
			waiting = append(waiting, h)
		}
	}
	slices.SortFunc(waiting, func(a, b Held) int { return a.Time.Compare(b.Time) })
	return waiting, err
}

// Drop ends the wait of id without approving it. Of concurrent callers, one succeeds.
func (s Store) Drop(id string) error {
	err := os.Remove(s.waiting(id))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotWaiting
	}
	return err
}

// Grant lets the call that was held as id run once, within life.
func (s Store) Grant(id string, life time.Duration) error {
	h, err := s.Get(id)
	if err != nil {
		return err
	}
	// Dropping first keeps two approvers from granting one hold twice.
	if err := s.Drop(id); err != nil {
		return err
	}
	now := time.Now()
	return state.Save(s.granted(h.Call), version, grant{id, now, now.Add(life)})
}

// Claim spends the approval for call, and returns the id that it was held
// under. Of any number of concurrent callers, in any process, at most one succeeds.
func (s Store) Claim(call state.Digest) (id string, ok bool) {
	g, err := state.Load[grant](s.granted(call), version)
	// Removing is the atomic step: it succeeds for one caller only.
	if err != nil || os.Remove(s.granted(call)) != nil {
		return "", false
	}
	// A clock that was set back must not stretch an approval.
	if now := time.Now(); now.After(g.Until) || now.Before(g.From.Add(-time.Minute)) {
		return "", false
	}
	return g.ID, true
}

// Sweep removes what has expired.
func (s Store) Sweep() {
	state.Sweep(filepath.Join(s.dir, "waiting"), patience)
	state.Sweep(filepath.Join(s.dir, "granted"), 7*patience)
}
