// Package edit changes JSON, JSONC and TOML by splicing text, so that every
// byte outside a change stays. Removing what was added gives back the original.
//
// Changes do not show in the tree: they are collected, and made by [Doc.Bytes].
package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Kind is the type of a [Node].
type Kind uint8

// The values of [Kind].
const (
	Missing Kind = iota // that of a nil node
	Scalar              // a number, a boolean, a date or null
	String
	Array
	Object
)

type span struct{ start, end int }

// A Node is a value in a document. The methods that only read accept nil.
type Node struct {
	Name string // the key, in an object

	doc    *Doc
	kind   Kind
	text   string
	items  []*Node
	parent *Node
	start  int    // of the key, or else of the value
	keys   []span // wherever the name is spelled; TOML may repeat it
	value  span
	// A TOML table without braces has lines, and its header if it has one, in place of a value.
	bare   bool
	header *span

	removed bool
}

// A Doc is a parsed file and the changes to be made to it.
type Doc struct {
	Root *Node
	// Extra is the place of the first comment or trailing comma in JSON, or nil.
	Extra *Node

	text    string
	toml    bool
	newline string
	indent  string // one level
	splices []splice
	shrunk  []*Node // containers that lose items
}

type splice struct {
	span
	text string
}

// MaxSize is the largest file that is read.
const MaxSize = 64 << 20

// Parse reads data as TOML if name ends so, and else as JSON with comments.
// An error begins with the name, line and column.
func Parse(name string, data []byte) (*Doc, error) {
	switch {
	case len(data) > MaxSize:
		return nil, fmt.Errorf("%s: the file is larger than the limit of 64 MiB", name)
	case bytes.IndexByte(data, 0) >= 0:
		return nil, fmt.Errorf("%s:1:1: the file holds zero bytes, as UTF-16 does; save it as UTF-8", name)
	}
	d := &Doc{text: string(data), toml: strings.HasSuffix(strings.ToLower(name), ".toml"), newline: "\n", indent: "  "}
	if i := strings.IndexByte(d.text, '\n'); i > 0 && d.text[i-1] == '\r' {
		d.newline = "\r\n"
	}
	if rest, ok := bytes.CutPrefix(data, []byte("\ufeff")); ok {
		data = append([]byte("   "), rest...) // offsets stay
	}
	parse := d.parseJSON
	if d.toml {
		parse = d.parseTOML
	}
	if err := parse(data); err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return d, nil
}

// Kind returns the type of n.
func (n *Node) Kind() Kind {
	if n == nil {
		return Missing
	}
	return n.kind
}

// Text returns a string's content or a scalar's spelling, and "" for the rest.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Items returns an array's elements or an object's members.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.items
}

// Texts returns the [Node.Text] of each item.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.text)
	}
	return texts
}

// Get follows keys, and returns nil if one is missing. Of two equal keys the
// last counts, as in the clients.
func (n *Node) Get(keys ...string) *Node {
	if len(keys) == 0 {
		return n
	}
	if n.Kind() == Object {
		for _, item := range slices.Backward(n.items) {
			if item.Name == keys[0] {
				return item.Get(keys[1:]...)
			}
		}
	}
	return nil
}

// Emptied reports whether n has items and all of them are being removed.
func (n *Node) Emptied() bool {
	return len(n.Items()) > 0 && !slices.ContainsFunc(n.items, func(item *Node) bool { return !item.removed })
}

// Commented reports whether a comment stands between n's items.
func (n *Node) Commented() bool {
	if n == nil || n.bare || n.kind != Array && n.kind != Object {
		return false
	}
	at, gaps := n.value.start+1, ""
	for _, item := range n.items {
		gaps, at = gaps+strings.Trim(n.doc.text[at:max(at, item.start)], ", \t\r\n"), max(at, item.value.end)
	}
	return gaps+strings.Trim(n.doc.text[at:n.value.end-1], ", \t\r\n") != ""
}

// Errorf returns an error that begins with n's line and column.
func (n *Node) Errorf(format string, args ...any) error {
	before := n.doc.text[:n.start]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("%d:%d: %s", strings.Count(before, "\n")+1, column, fmt.Sprintf(format, args...))
}

// Bytes returns the document with all changes made.
func (d *Doc) Bytes() ([]byte, error) {
	splices := slices.Clone(d.splices)
	for _, n := range d.shrunk {
		if !n.gone() {
			splices = append(splices, n.removals()...)
		}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, done := make([]byte, 0, len(d.text)), 0
	for _, s := range splices {
		if s.start < done && s.text != "" {
			return nil, errors.New("two changes overlap")
		}
		out, done = append(append(out, d.text[done:max(done, s.start)]...), s.text...), max(done, s.end)
	}
	return append(out, d.text[done:]...), nil
}

func (n *Node) gone() bool { return n != nil && (n.removed || n.parent.gone()) }

func (n *Node) add(item *Node) *Node {
	item.doc, item.parent = n.doc, n
	n.items = append(n.items, item)
	return item
}

// InTOML reports whether n belongs to a TOML document.
func (n *Node) InTOML() bool { return n.doc.toml }
