// Package task keeps what the user wants done, for the judge's off-task check.
package task

import (
	"encoding/hex"
	"path/filepath"
	"strings"
	"time"

	"picket/internal/state"
)

const (
	version = 1
	life    = 12 * time.Hour
	maxSize = 4000
)

type task struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// A Store holds a task for each folder, and the recent prompts of each conversation.
type Store struct {
	dir string
	key func() state.Key
}

// Open returns the tasks in a state folder. It touches no file.
func Open(dir string, key func() state.Key) Store { return Store{filepath.Join(dir, "tasks"), key} }

func (s Store) path(scope, name string) string {
	digest := s.key().Sum("task", scope, name)
	return filepath.Join(s.dir, hex.EncodeToString(digest[:]))
}

func read(path string) string {
	t, err := state.Load[task](path, version)
	if err != nil || time.Since(t.Time) > life {
		return ""
	}
	return t.Text
}

// Set records the task for work in dir and below. An empty text clears it.
func (s Store) Set(dir, text string) error {
	return state.Save(s.path("folder", dir), version, task{time.Now(), text})
}

// Prompt adds to a conversation's task. Earlier prompts stay, since a later one may only say "go on".
func (s Store) Prompt(session, text string) error {
	path := s.path("session", session)
	text = read(path) + "\n" + text[:min(len(text), maxSize/2)]
	return state.Save(path, version, task{time.Now(), strings.ToValidUTF8(text[max(0, len(text)-maxSize):], "")})
}

// Get returns the task of the nearest folder that has one, and then the conversation's.
func (s Store) Get(dir, session string) string {
	text := read(s.path("folder", dir))
	for text == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		text = read(s.path("folder", dir))
	}
	return strings.TrimSpace(text + read(s.path("session", session)))
}

// Sweep removes what has expired.
func (s Store) Sweep() { state.Sweep(s.dir, life) }
