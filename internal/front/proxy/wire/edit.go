package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
)

// Object builds an object from names and values in turn. A value is a string, a
// number, a boolean or raw JSON; empty raw JSON leaves its member out.
func Object(pairs ...any) []byte {
	out := []byte{'{'}
	for i := 0; i < len(pairs); i += 2 {
		var value []byte
		switch v := pairs[i+1].(type) {
		case string:
			value = jsondoc.Quote(v)
		case []byte:
			value = v
		case jsontext.Value:
			value = v
		default:
			value = fmt.Append(nil, v)
		}
		if len(value) == 0 {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, jsondoc.Quote(pairs[i].(string))...), ':'), value...)
	}
	return append(out, '}')
}

// Array builds an array of raw elements.
func Array(elements ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

// Elements splits an array one level deep, without copying.
func Elements(doc []byte) ([][]byte, error) {
	if err := jsondoc.Walk(doc, nil); err != nil { // its errors quote no input
		return nil, err
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(doc), jsontext.AllowInvalidUTF8(true))
	if tok, err := dec.ReadToken(); err != nil || tok.Kind() != '[' {
		return nil, errors.New("malformed JSON: expected an array")
	}
	var elements [][]byte
	for dec.PeekKind() != ']' {
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		elements = append(elements, doc[end-len(value):end:end])
	}
	return elements, nil
}

// Get returns the value at a path of member names, or nil.
func Get(doc []byte, path ...string) jsontext.Value {
	for _, name := range path {
		if jsontext.Value(doc).Kind() != '{' {
			return nil
		}
		object, _ := jsondoc.Members(doc) // an ambiguous object has no members to give
		doc = object.Get(name)
	}
	return doc
}

// Text returns a string's text. Any other value gives "".
func Text(value jsontext.Value) string { return jsondoc.Object{{Value: value}}.Text("") }

// Set returns doc with value at a path of member names, keeping all other bytes.
// A nil value removes the member. It returns nil if the path leaves the objects.
func Set(doc, value []byte, path ...string) []byte {
	object, err := jsondoc.Members(doc)
	if err != nil {
		return nil
	}
	if len(path) > 1 {
		if value = Set(object.Get(path[0]), value, path[1:]...); value == nil {
			return nil
		}
	}
	return Splice(doc, object, path[0], value)
}

// Splice is [Set] for one member of a document whose members are already known.
func Splice(doc []byte, object jsondoc.Object, name string, value []byte) []byte {
	at := slices.IndexFunc(object, func(m jsondoc.Member) bool { return m.Name == name })
	switch {
	case at < 0 && value == nil:
		return doc
	case at < 0:
		return Prepend(doc, slices.Concat(jsondoc.Quote(name), []byte(":"), value))
	}
	start, end := object[at].Start, object[at].Start+len(object[at].Value)
	switch {
	case value != nil:
	case at > 0:
		start = object[at-1].Start + len(object[at-1].Value)
	default:
		if start = bytes.IndexByte(doc, '{') + 1; len(object) > 1 {
			end += bytes.IndexByte(doc[end:], ',') + 1
		}
	}
	return slices.Concat(doc[:start], value, doc[end:])
}

// Prepend puts a raw element first in an array, or a raw member first in an object.
func Prepend(container, item []byte) []byte {
	inside := bytes.IndexAny(container, "[{") + 1
	comma := []byte(",")
	if IsEmpty(container) {
		comma = nil
	}
	return slices.Concat(container[:inside], item, comma, container[inside:])
}

// Append puts a raw element last in an array.
func Append(array, element []byte) []byte {
	if IsEmpty(array) {
		return Array(element)
	}
	end := bytes.LastIndexByte(array, ']')
	return slices.Concat(array[:end], []byte(","), element, array[end:])
}

// IsEmpty reports whether value is absent, null, or an array or object with nothing in it.
func IsEmpty(value jsontext.Value) bool {
	if kind := value.Kind(); kind != '[' && kind != '{' {
		return value == nil || kind == 'n'
	}
	next := value[bytes.IndexAny(value, "[{")+1:]
	next = bytes.TrimLeft(next, " \t\r\n")
	return len(next) == 0 || next[0] == ']' || next[0] == '}'
}
