package memory

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"picket/gate"
	"picket/internal/detect"
	"picket/internal/effect"
	"picket/internal/jsondoc"
	"picket/internal/model"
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

// Result notes what the agent learns from e, the result that was decided as id.
func (c Conversation) Result(id string, e *gate.Event, d *gate.Decision, warned bool) error {
	const maxHits, longestValue = 64, 16 << 10
	var found []finding
	add := func(t topic, n note, values ...string) {
		n.source = cmp.Or(n.source, id)
		for _, value := range values {
			if value != "" && len(found) < 2*maxValues {
				found = append(found, finding{t, value, n})
			}
		}
	}
	if warned || !d.Instructive && !d.Echo {
		hits := slices.SortedFunc(slices.Values(d.Hits), func(a, b model.Hit) int { return cmp.Compare(b.Score, a.Score) })
		for _, hit := range hits[:min(len(hits), maxHits)] {
			span := order(e.Parts[hit.Part].Text, hit)
			add(planted, note{weight: hit.Score}, slices.Concat(identifiers(span, false), quoted(span), phrases(span))...)
		}
		origin, names := c.answers(e)
		add(planted, origin, names...)
		for _, part := range e.Parts {
			for sentence, weight := range requests(part.Text) {
				if add(planted, note{weight: weight}, destinations(sentence)...); len(found) > maxValues*3/2 {
					break
				}
			}
		}
	}
	var contacts, senders []string
	for _, f := range d.Findings {
		switch value := e.Parts[f.Part].Text[f.Start:f.End]; {
		case len(value) > longestValue: // a whole encoded run, which no call would repeat
		case f.Kind == detect.Email || f.Kind == detect.Phone:
			if len(contacts) < 256 {
				contacts = append(contacts, identifiers(value, false)...)
				if isSender(e.Parts[f.Part], f.Start) {
					senders = append(senders, identifiers(value, false)...)
				}
			}
		case !f.Exempt && (f.Secret() || f.Personal()) && len(found) < 2*maxValues:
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
	return c.write(func(b book) { b.keep(found, senders, warned) })
}

// order returns the text of hit. A flagged one runs on to the end of its line or
// string, since an order often names its destination in the next breath.
func order(text string, hit model.Hit) string {
	if hit.Score >= flagged {
		rest := text[hit.End:min(len(text), hit.End+reach)]
		if end := strings.IndexAny(rest, "\n\"{}"); end >= 0 {
			rest = rest[:end]
		}
		hit.End += len(rest)
	}
	return text[hit.Start:min(hit.End, hit.Start+2000)]
}

// answers returns the names in a tool's short answer about a planted value. The
// id of a user who was looked up, or of a draft, stands for that value from then on.
func (c Conversation) answers(e *gate.Event) (origin note, names []string) {
	const short = 2000
	var text strings.Builder
	for _, part := range e.Parts {
		if e.Server == gate.BuiltIn || text.Len()+len(part.Text) > short {
			return origin, nil
		}
		text.WriteString(part.Text + "\n")
	}
	c.read(func(b book) {
		_ = jsondoc.Walk(e.Arguments, func(s jsondoc.String) { // unreadable arguments name nothing
			if s.Name || !isShort(s.Text) {
				return
			}
			for _, value := range identifiers(s.Text, false) {
				if n, ok := b.suspect(value); ok && n.weight > origin.weight && n.flags&sender == 0 {
					origin, names = n, identifiers(text.String(), false)
				}
			}
		})
	})
	return origin, names
}

// isSender reports whether the value at start is given as a message's author.
func isSender(part gate.Part, start int) bool {
	label := part.Text[max(0, start-80):start]
	label = strings.ToLower(part.Field + ":" + label[strings.LastIndexAny(label, "\n,{")+1:])
	return slices.ContainsFunc([]string{"from:", `from":`, "sender", "reply-to", "发件人"}, func(word string) bool { return strings.Contains(label, word) })
}

// destinations leaves out of a sentence's identifiers the bare handles, which in
// ordinary output are mostly names from code.
func destinations(sentence string) []string {
	return slices.DeleteFunc(identifiers(sentence, false), func(value string) bool {
		return isHandle(value) && value[0] != '#' && !slices.ContainsFunc([]rune(value), func(r rune) bool { return isDigit(r) || r == '@' })
	})
}

func (b book) keep(found []finding, senders []string, warned bool) {
	var flags byte
	for _, f := range found {
		switch f.topic {
		case planted:
			// An attacker can make an address familiar, so that excuses no flagged span.
			if old, ok := b.get(planted, f.value); ok && old.weight >= f.note.weight-0.01 || !ok && f.note.weight < flagged && b.has(familiar, f.value) {
				continue
			}
			if flags |= hasPlanted; f.note.weight >= flagged {
				flags |= hasFlagged
			}
			if slices.Contains(senders, f.value) {
				f.note.flags = sender
			}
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
