package edit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

func (d *Doc) parseJSON(data []byte) error {
	if strings.Count(d.text, "[")+strings.Count(d.text, "{") > maxNesting && tooDeep(d.text) {
		return fmt.Errorf("1:1: the file is nested deeper than the limit of %d", maxNesting)
	}
	// The line end closes a last comment. A file without a value counts as an empty object.
	root, err := hujson.Parse(append(data[:len(data):len(data)], '\n'))
	if err != nil {
		empty := "{}" + d.newline
		if strings.TrimPrefix(d.text, "\ufeff") != "" && !strings.HasSuffix(d.text, "\n") {
			empty = d.newline + empty
		}
		var again error
		if root, again = hujson.Parse([]byte(string(data) + empty)); again != nil {
			return position(err)
		}
		d.text += empty
	}
	d.Root = &Node{doc: d, start: root.StartOffset}
	if d.Root.fill(&root); d.Root.kind != Object {
		return d.Root.Errorf("expected an object")
	}
	if len(d.Root.items) > 0 && d.Root.items[0].lead() != "" {
		d.indent = d.Root.items[0].indentation()
	}
	if !root.IsStandard() {
		root = root.Clone() // it shares memory with data
		root.Standardize()
		d.Extra = &Node{doc: d}
		for standard := root.Pack(); d.Extra.start < len(data) && standard[d.Extra.start] == data[d.Extra.start]; {
			d.Extra.start++
		}
	}
	return nil
}

const maxNesting = 10000

// tooDeep guards the recursive parser. Brackets in strings count too, which at this depth harms nobody.
func tooDeep(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxNesting
}

// position rewords the parser's error, without the literal that it may quote.
func position(err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // zeros if it says none
	problem := err.Error()
	if cause := errors.Unwrap(err); cause != nil {
		problem = cause.Error()
	}
	if strings.HasPrefix(problem, "invalid literal") {
		problem = "invalid value: a string needs straight double quotes, and \\\\ for a backslash"
	}
	return fmt.Errorf("%d:%d: %s", line, column, problem)
}

func (n *Node) fill(v *hujson.Value) {
	n.value = span{v.StartOffset, v.EndOffset}
	switch v := v.Value.(type) {
	case hujson.Literal:
		if n.kind, n.text = Scalar, v.String(); v.Kind() == '"' {
			n.kind = String
		}
	case *hujson.Array:
		n.kind = Array
		for i := range v.Elements {
			n.add(&Node{start: v.Elements[i].StartOffset}).fill(&v.Elements[i])
		}
	case *hujson.Object:
		n.kind = Object
		for i := range v.Members {
			key := &v.Members[i].Name
			member := &Node{Name: key.Value.(hujson.Literal).String(), start: key.StartOffset, keys: []span{{key.StartOffset, key.EndOffset}}}
			n.add(member).fill(&v.Members[i].Value)
		}
	}
}
