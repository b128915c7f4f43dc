// Package jsondoc owns the reading of untrusted JSON. It refuses whatever two
// parsers could read differently, and edits strings without touching other bytes.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The limits on one event.
const (
	MaxSize  = 64 << 20
	MaxDepth = 256
)

// ErrTooLarge refuses an event past [MaxSize].
var ErrTooLarge = errors.New("input is larger than the limit of 64 MiB")

var errTooDeep = errors.New("JSON is nested deeper than the limit of 256")

// JavaScript clients cut text inside surrogate pairs, so such strings are
// read, with U+FFFD for the broken part, and not refused.
var lenientText = jsontext.AllowInvalidUTF8(true)

// A decoder is reused, since making one costs more than reading a small message.
type decoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func decoderOf(doc []byte) *decoder {
	d := decoders.Get().(*decoder)
	d.input = *bytes.NewBuffer(doc)
	d.Reset(&d.input, lenientText)
	return d
}

func (d *decoder) release() {
	d.input = bytes.Buffer{} // let go of the document
	d.Reset(&d.input)
	decoders.Put(d)
}

// A String is one string of a document.
type String struct {
	Key        string // the nearest enclosing member's name
	Text       string // unescaped
	Start, End int    // the quoted literal's bytes in the document
	Depth      int    // 1 for a member of the top-level object
	Name       bool   // it is a member's name, not a value
}

// Strings returns every string of doc, members' names included, in order.
// It fails on bad syntax, duplicate names, and documents past the limits.
func Strings(doc []byte) ([]String, error) {
	var found []String
	err := Walk(doc, func(s String) { found = append(found, s) })
	return found, err
}

// Walk is [Strings] for callers that keep only some of them. With a nil visit
// it only validates.
func Walk(doc []byte, visit func(String)) error { return WalkAtMost(doc, MaxSize, visit) }

// WalkAtMost is [Walk], but fails as soon as there are more strings to visit than limit.
func WalkAtMost(doc []byte, limit int, visit func(String)) error {
	if len(doc) > MaxSize {
		return ErrTooLarge
	}
	dec := decoderOf(doc)
	defer dec.release()
	keys := make([]string, 1, 8) // the current member's name at each depth
	for count := 0; ; {
		depth := dec.StackDepth()
		if visit != nil && dec.PeekKind() == '"' {
			container, length := dec.StackIndex(depth)
			literal, err := dec.ReadValue()
			if err != nil {
				return describe(err)
			}
			if count++; count > limit {
				return fmt.Errorf("JSON holds more than the limit of %d strings", limit)
			}
			end := int(dec.InputOffset())
			s := String{Text: unquote(literal), Start: end - len(literal), End: end, Depth: depth, Key: keys[depth]}
			if s.Name = container == '{' && length%2 == 0; s.Name {
				s.Key, keys[depth] = keys[depth-1], s.Text
			}
			visit(s)
		} else if _, err := dec.ReadToken(); err != nil {
			return describe(err)
		}
		switch now := dec.StackDepth(); {
		case now == 0:
			if len(bytes.Trim(doc[dec.InputOffset():], " \t\r\n")) > 0 {
				return fmt.Errorf("malformed JSON: more data after byte %d", dec.InputOffset())
			}
			return nil
		case now > MaxDepth:
			return errTooDeep
		case now > depth:
			keys = append(keys[:now], keys[depth])
		}
	}
}

// Replace returns doc with each of strs changed to the text of the same index.
// Strs must come from doc, in order. Every other byte is kept.
func Replace(doc []byte, strs []String, texts []string) []byte {
	out := make([]byte, 0, len(doc))
	done := 0
	for i, s := range strs {
		if texts[i] != s.Text {
			out, _ = jsontext.AppendQuote(append(out, doc[done:s.Start]...), texts[i]) // the error only reports a U+FFFD
			done = s.End
		}
	}
	return append(out, doc[done:]...)
}

// Rewrite returns doc with change's answer for each string. Every other byte is
// kept, and doc itself is returned if nothing changes.
func Rewrite(doc []byte, change func(String) string) ([]byte, error) {
	var out []byte
	done := 0
	err := Walk(doc, func(s String) {
		if text := change(s); text != s.Text {
			if out == nil {
				out = make([]byte, 0, len(doc)+max(len(text)-len(s.Text), 0)+len(doc)/16)
			}
			out, _ = jsontext.AppendQuote(append(out, doc[done:s.Start]...), text) // the error only reports a U+FFFD
			done = s.End
		}
	})
	if err != nil || out == nil {
		return doc, err
	}
	return append(out, doc[done:]...), nil
}

// A Member is a name and the raw value that follows it.
type Member struct {
	Name  string
	Value jsontext.Value // a slice of the document
	Start int            // where Value starts in the document
}

// An Object is a JSON object's members, in order.
type Object []Member

// Members splits an object one level deep, without reflection or copying. It
// refuses names that differ only in case, since some parsers take them as one.
func Members(doc []byte) (Object, error) {
	if len(doc) > MaxSize {
		return nil, ErrTooLarge
	}
	dec := decoderOf(doc)
	defer dec.release()
	if tok, err := dec.ReadToken(); err != nil {
		return nil, describe(err)
	} else if tok.Kind() != '{' {
		return nil, errors.New("malformed JSON: expected an object")
	}
	object := make(Object, 0, 8)
	seen := make(map[string]bool, 8)
	for dec.PeekKind() != '}' {
		tok, err := dec.ReadToken()
		if err != nil {
			return nil, describe(err)
		}
		name := tok.String()
		folded := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
		if seen[folded] {
			return nil, fmt.Errorf("malformed JSON: two keys differ only in case, near byte %d", dec.InputOffset())
		}
		seen[folded] = true
		value, err := dec.ReadValue()
		if err != nil {
			return nil, describe(err)
		}
		end := int(dec.InputOffset())
		start := end - len(value)
		object = append(object, Member{name, doc[start:end:end], start})
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, describe(err)
	}
	if len(bytes.Trim(doc[dec.InputOffset():], " \t\r\n")) > 0 {
		return nil, fmt.Errorf("malformed JSON: more data after byte %d", dec.InputOffset())
	}
	return object, nil
}

// Get returns the value of the first of names that o has, or nil.
func (o Object) Get(names ...string) jsontext.Value {
	for _, name := range names {
		for _, m := range o {
			if m.Name == name {
				return m.Value
			}
		}
	}
	return nil
}

// Text is [Object.Get] for a string. Any other value gives "".
func (o Object) Text(names ...string) string {
	value := o.Get(names...)
	if value.Kind() != '"' {
		return ""
	}
	return unquote(value)
}

func unquote(literal []byte) string {
	text, _ := jsontext.AppendUnquote(nil, literal)         // the error only reports a U+FFFD
	return unsafe.String(unsafe.SliceData(text), len(text)) // nothing else has these bytes
}

// Object is [Object.Get] for an object. Any other value gives an empty one.
func (o Object) Object(names ...string) (Object, error) {
	if value := o.Get(names...); value.Kind() == '{' {
		return Members(value)
	}
	return nil, nil
}

// Unmarshal decodes doc into v, matching names exactly.
func Unmarshal(doc []byte, v any) error { return unmarshal(doc, v, lenientText) }

// UnmarshalKnown is [Unmarshal], but refuses a name that v does not have.
func UnmarshalKnown(doc []byte, v any) error {
	return unmarshal(doc, v, lenientText, json.RejectUnknownMembers(true))
}

func unmarshal(doc []byte, v any, options ...json.Options) error {
	if len(doc) > MaxSize {
		return ErrTooLarge
	}
	return describe(json.Unmarshal(doc, v, options...))
}

// Marshal encodes v, with maps in order and U+FFFD for invalid text.
func Marshal(v any) ([]byte, error) {
	return json.Marshal(v, lenientText, json.Deterministic(true))
}

// Quote returns text as a JSON string.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // the error only reports a U+FFFD
	return quoted
}

// ReadAll reads r to its end, refusing more than [MaxSize].
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// describe words err without the input, which may hold a secret.
func describe(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if syntax.Err.Error() == "exceeded max depth" { // the library's own, higher limit
			return errTooDeep
		}
		return fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return fmt.Errorf("unknown name %.40q", semantic.JSONPointer.LastToken())
		}
		return fmt.Errorf("JSON value at %q has the wrong type", semantic.JSONPointer)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("malformed JSON: the input is empty")
	}
	return fmt.Errorf("malformed JSON: %w", err)
}
