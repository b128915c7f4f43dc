package guard

import (
	"cmp"
	"sort"
	"strings"

	"picket/gate"
	"picket/internal/detect/scan"
	"picket/internal/detect/secret"
	"picket/internal/jsondoc"
)

// A Document is JSON whose strings a model will read.
type Document struct {
	JSON []byte
	// Skip, if set, leaves out strings that are not text, such as an image's data.
	Skip func(jsondoc.String) bool
}

// Each string is a part. A part costs more memory than a tiny string, so past
// manyParts the tiny ones in which no detector finds anything share one.
const (
	manyParts, tinyString, sharedPart = 1 << 14, 32, 1 << 16

	between = "\n\n"
)

// A layout gives each string of a document, in order, its place among the parts.
type layout struct {
	Document
	fields       fields
	field        string // of the last string
	parts        int
	shared, used int // the part that is being filled, and its length
}

// place returns where s lies, or false if s is not text.
func (l *layout) place(s jsondoc.String) (part, offset int, ok bool) {
	l.field = l.fields.of(s)
	// A short name without spaces can neither instruct nor be a secret.
	identifier := s.Name && len(s.Text) < 20 && !strings.ContainsFunc(s.Text, func(c rune) bool { return c <= ' ' || c > '~' || c == '@' })
	if len(s.Text) <= 1 || identifier || l.Skip != nil && l.Skip(s) {
		return 0, 0, false
	}
	if l.parts < manyParts || len(s.Text) > tinyString || len(scan.Text(l.field, s.Text).Findings) > 0 {
		l.parts++
		return l.parts - 1, 0, true
	}
	if l.used == 0 || l.used > sharedPart {
		l.shared, l.used = l.parts, 0
		l.parts++
	}
	offset = l.used
	l.used += len(s.Text) + len(between)
	return l.shared, offset, true
}

// fields names each string of a document, given in order, for the detectors.
type fields struct{ next string }

// of returns the key of s, unless the string before says that s is a secret, as
// in ["--password", s] and {"name": "DB_PASSWORD", "value": s}.
func (f *fields) of(s jsondoc.String) string {
	if s.Name {
		if !strings.EqualFold(s.Text, "value") {
			f.next = ""
		}
		return ""
	}
	field := cmp.Or(f.next, s.Key)
	f.next = ""
	name, flag := strings.CutPrefix(s.Text, "--")
	labels := flag || strings.EqualFold(s.Key, "name") || strings.EqualFold(s.Key, "key")
	if labels && len(name) < 64 && !strings.ContainsAny(name, "= ") && secret.Name(name) {
		f.next = name
	}
	return field
}

// split makes the strings of r's document its parts.
func (r *Request) split() {
	if r.Document.JSON == nil || r.Fault != nil {
		return
	}
	l := layout{Document: r.Document}
	var parts []gate.Part
	var shared strings.Builder
	filling := -1
	r.Fault = jsondoc.Walk(l.JSON, func(s jsondoc.String) {
		switch part, offset, ok := l.place(s); {
		case !ok:
		case offset == 0 && s.Depth <= envelopeDepth && isEnvelope(l.field):
			parts = append(parts, gate.Part{Text: s.Text})
		case offset == 0:
			parts = append(parts, gate.Part{Field: l.field, Text: s.Text})
		default:
			if filling != part {
				filling = part
				shared.Reset()
				shared.WriteString(parts[part].Text)
			}
			shared.WriteString(between)
			shared.WriteString(s.Text)
			parts[part] = gate.Part{Text: shared.String()}
		}
	})
	r.Parts = parts
}

// edit returns d with label's answer in place of each of edits, which are spans of its parts.
func (d Document) edit(edits []gate.Finding, label func(kind string) string) []byte {
	l := layout{Document: d}
	edited, _ := jsondoc.Rewrite(d.JSON, func(s jsondoc.String) string { // split has read it
		part, offset, ok := l.place(s)
		if !ok {
			return s.Text
		}
		rest := edits[sort.Search(len(edits), func(i int) bool { return edits[i].Part > part || edits[i].Part == part && edits[i].End > offset }):]
		own := rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Part > part || rest[i].Start >= offset+len(s.Text) })]
		return gate.Edit(s.Text, offset, own, label)
	})
	return edited
}

// envelopeDepth is how deep clients and MCP put the text of a result.
const envelopeDepth = 3

// isEnvelope reports a key that only wraps a whole result. To the models a key
// marks the value of a record, where a sentence is more suspicious than in a page.
func isEnvelope(key string) bool {
	switch key {
	case "stdout", "stderr", "text", "content", "output", "result":
		return true
	}
	return false
}
