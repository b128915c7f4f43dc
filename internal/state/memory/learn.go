package memory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"picket/gate"
	"picket/internal/detect"
	"picket/internal/effect"
)

// The weights of a planted value: what a plain request gets, and from where the
// model's own score for the span counts as a flag.
const (
	requested = 0.1
	flagged   = 0.5
)

type finding struct {
	topic topic
	value string
	note  note
}

// Result notes what the agent learns from the result that was decided as id.
func (c Conversation) Result(id string, parts []gate.Part, d *gate.Decision, warned bool) error {
	var found []finding
	add := func(t topic, n note, values ...string) {
		n.source = id
		for _, value := range values {
			if value != "" && len(found) < 4*maxValues {
				found = append(found, finding{t, value, n})
			}
		}
	}
	if warned || !d.Instructive && !d.Echo {
		for _, hit := range d.Hits {
			span := parts[hit.Part].Text[hit.Start:hit.End]
			add(planted, note{weight: hit.Score}, append(identifiers(span, false), phrases(span)...)...)
		}
		for _, part := range parts {
			for sentence := range requests(part.Text) {
				add(planted, note{weight: requested}, destinations(sentence)...)
			}
		}
	}
	var contacts []string
	for _, f := range d.Findings {
		switch value := parts[f.Part].Text[f.Start:f.End]; {
		case f.Kind == detect.Email || f.Kind == detect.Phone:
			if len(contacts) < 256 {
				contacts = append(contacts, identifiers(value, false)...)
			}
		case !f.Exempt && (f.Secret() || f.Personal()) && len(found) < 4*maxValues:
			forms := disguises(value)
			if f.Generic {
				add(sensitive, note{}, forms[0])
			} else {
				add(sensitive, note{flags: selfEvident}, forms[0])
			}
			add(sensitive, note{}, forms[1:]...)
		}
	}
	if add(familiar, note{}, contacts...); len(found) == 0 && !warned {
		return nil
	}
	return c.write(func(b book) { b.keep(found, warned) })
}

// destinations leaves out of a sentence's identifiers the bare handles, which in
// ordinary output are mostly names from code.
func destinations(sentence string) []string {
	return slices.DeleteFunc(identifiers(sentence, false), func(value string) bool {
		return isHandle(value) && value[0] != '#' && !slices.ContainsFunc([]rune(value), func(r rune) bool { return isDigit(r) || r == '@' })
	})
}

func (b book) keep(found []finding, warned bool) {
	var flags byte
	for _, f := range found {
		switch f.topic {
		case planted:
			// An attacker can make an address familiar, so that excuses no flagged span.
			if old, ok := b.get(planted, f.value); ok && old.weight >= f.note.weight-0.01 || !ok && f.note.weight < flagged && b.has(familiar, f.value) {
				continue
			}
			flags |= hasPlanted
			b.put(planted, f.value, f.note, life)
		case sensitive:
			flags |= hasSensitive
			b.put(sensitive, f.value, f.note, life)
		default:
			b.put(f.topic, f.value, f.note, lesserLife)
		}
	}
	if flags != 0 {
		b.mark(flags)
	}
	if warned {
		b.put(wary, "", note{}, wariness)
	}
}

// Call notes what a call that may run, decided as id, writes and whom it contacts.
func (c Conversation) Call(id string, steps []effect.Step, r Recall, isSecretFile func(path string) bool) error {
	if !slices.ContainsFunc(steps, func(s effect.Step) bool { return s.Writes != nil || s.Hosts != nil }) {
		return nil
	}
	return c.write(func(b book) {
		source := r.soiledBy
		for _, s := range steps {
			for _, host := range s.Hosts {
				b.put(familiar, host, note{}, lesserLife)
			}
			for _, path := range s.Reads {
				if n, ok := b.get(soiled, path); ok {
					source = n.source
				} else if isSecretFile(path) {
					source = id
				}
			}
			for _, path := range s.Writes[:min(len(s.Writes), maxValues)] {
				if b.wrote(path, s); source != "" {
					b.put(soiled, path, note{source: source}, life)
					b.mark(hasSensitive)
				}
			}
		}
	})
}

func (b book) wrote(path string, s effect.Step) {
	n, _ := b.get(written, path)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		n.flags = created
	}
	moves := s.Deletes != nil || slices.ContainsFunc(s.Argv[:min(len(s.Argv), 2)], func(word string) bool { return word == "mv" || word == "rsync" })
	if !moves {
		b.put(written, path, n, life)
		return
	}
	// What was moved here has no other copy, so neither it nor a folder around it is scratch.
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if b.has(written, path) {
			b.put(written, path, note{}, life)
		}
	}
}
