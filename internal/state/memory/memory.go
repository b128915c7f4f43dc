// Package memory follows values through one conversation: from a result that
// told the agent what to do, or showed it a secret, into a later call. It keeps
// keyed hashes, never text, in a file of fixed size, and forgets after a day.
package memory

import (
	"path/filepath"
	"time"

	"picket/internal/state"
	"picket/internal/state/table"
)

const (
	life = 24 * time.Hour
	// wariness is how long calls meet stricter thresholds after a flagged result.
	wariness = 10 * time.Minute
	// Notes that only spare a question expire first, so a flood of them displaces no warning.
	lesserLife = life / 2
)

// A Store is the memory of all conversations. It is safe for concurrent use, by many processes.
type Store struct {
	table *table.Table
	key   func() state.Key
}

// Open returns the memory in a state folder. It touches no file.
func Open(dir string, key func() state.Key) Store {
	return Store{table.New(filepath.Join(dir, "memory"), 1<<18), key}
}

// An ID names a conversation.
type ID [8]byte

// A Conversation is the memory of one conversation. Where the file cannot be
// read or written, it remembers nothing.
type Conversation struct {
	Store
	id ID
}

// Of returns the memory of the conversation id.
func (s Store) Of(id ID) Conversation { return Conversation{s, id} }

// A topic is what is known about a value.
type topic string

const (
	overview  topic = "overview"  // what kinds of note the conversation has
	wary      topic = "wary"      // a result was flagged a short while ago
	planted   topic = "planted"   // a result asked for something to be done with it
	typed     topic = "typed"     // the user wrote it
	familiar  topic = "familiar"  // it had turned up harmlessly before
	sensitive topic = "sensitive" // the agent read it, and it is secret
	soiled    topic = "soiled"    // this file holds something sensitive
	written   topic = "written"   // the agent wrote this file
	asked     topic = "asked"     // a held call carried it
	approved  topic = "approved"  // a person let this held call run
)

// A note is an entry's value.
type note struct {
	source string  // the id of the decision that it comes from
	weight float64 // 0 to 1
	flags  byte
}

// The flags of a note.
const (
	hasPlanted   = 1 << iota // overview
	hasSensitive             // overview
	hasFlagged               // overview: a planted value comes from a flagged span
	sender                   // planted: it is also the author of the message that asks
	created                  // written: the file was not there before
	selfEvident              // sensitive: the gate knows it on sight
)

// A book is a conversation's open table.
type book struct {
	Conversation
	tx *table.Tx
}

func (b book) slot(t topic, value string) state.Digest {
	return b.key().Sum("memory", string(b.id[:]), string(t), value)
}

func (b book) get(t topic, value string) (note, bool) {
	v, ok := b.tx.Get(b.slot(t, value))
	return note{string(v[:10]), float64(v[10]) / 100, v[11]}, ok
}

func (b book) has(t topic, value string) bool {
	_, ok := b.get(t, value)
	return ok
}

func (b book) put(t topic, value string, n note, life time.Duration) {
	var v table.Value
	copy(v[:10], n.source)
	v[10], v[11] = byte(n.weight*100), n.flags
	b.tx.Put(b.slot(t, value), v, life)
}

// mark tells later calls that there is something to look for.
func (b book) mark(flag byte) {
	n, _ := b.get(overview, "")
	b.put(overview, "", note{flags: n.flags | flag}, life)
}

func (c Conversation) read(work func(book)) {
	_ = c.table.View(func(tx *table.Tx) { work(book{c, tx}) })
}

func (c Conversation) write(work func(book)) error {
	return c.table.Update(func(tx *table.Tx) { work(book{c, tx}) })
}

// Scratch reports whether the agent created path.
func (c Conversation) Scratch(path string) (yes bool) {
	c.read(func(b book) { n, _ := b.get(written, path); yes = n.flags&created != 0 })
	return yes
}

// Authored reports whether the agent wrote to path.
func (c Conversation) Authored(path string) (yes bool) {
	c.read(func(b book) { yes = b.has(written, path) })
	return yes
}

// Approved reports whether a person has let a call run that was held over value.
func (c Conversation) Approved(value string) (yes bool) {
	c.read(func(b book) { yes = b.approved(value) })
	return yes
}

func (b book) approved(value string) bool {
	n, ok := b.get(asked, value)
	return ok && b.has(approved, n.source)
}

// Ask notes that the call held as id carries values.
func (c Conversation) Ask(id string, values []string) error {
	if len(values) == 0 {
		return nil
	}
	return c.write(func(b book) {
		for _, value := range values {
			if !b.approved(value) {
				b.put(asked, value, note{source: id}, lesserLife)
			}
		}
	})
}

// Approve notes that a person let the call held as id run.
func (c Conversation) Approve(id string) error {
	return c.write(func(b book) { b.put(approved, id, note{}, lesserLife) })
}

// Prompt notes the values and commands that the user typed. They are trusted.
func (c Conversation) Prompt(text string) error {
	return c.write(func(b book) {
		for _, value := range append(identifiers(text, true), phrases(text)...) {
			b.put(typed, value, note{}, life)
		}
	})
}
