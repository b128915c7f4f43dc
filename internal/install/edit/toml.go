package edit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type member struct {
	table *Node
	name  string
}

// A tomlTree builds the tree from the parser's flat list of lines.
type tomlTree struct {
	*Doc
	tables map[member]*Node
}

func (d *Doc) parseTOML(data []byte) error {
	// Only the decoder sees a key or a table that is defined twice.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		line, column := 1, 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column = at.Position()
		}
		return fmt.Errorf("%d:%d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	d.Root = &Node{doc: d, kind: Object, bare: true}
	tree, table := tomlTree{d, map[member]*Node{}}, d.Root
	var parser unstable.Parser
	for parser.Reset(data); parser.NextExpression(); {
		line := parser.Expression()
		if line.Kind == unstable.KeyValue {
			tree.assign(table, line)
			continue
		}
		table = tree.follow(d.Root, line)
		key := table.keys[len(table.keys)-1]
		if line.Kind == unstable.ArrayTable {
			table.kind = Array
			table = table.add(&Node{kind: Object, bare: true, start: key.start})
		}
		table.header = &span{strings.LastIndexByte(d.text[:key.start], '\n') + 1, d.skip(key.end) + 1}
	}
	return parser.Error()
}

// follow returns the node that a dotted key names, making what is missing.
func (t tomlTree) follow(n *Node, keyed *unstable.Node) *Node {
	for keys := keyed.Key(); keys.Next(); {
		if n.kind == Array {
			n = n.items[len(n.items)-1]
		}
		key := keys.Node()
		at := member{n, string(key.Data)}
		if t.tables[at] == nil {
			t.tables[at] = n.add(&Node{Name: at.name, kind: Object, bare: true, start: int(key.Raw.Offset)})
		}
		n = t.tables[at]
		n.keys = append(n.keys, span{int(key.Raw.Offset), int(key.Raw.Offset + key.Raw.Length)})
	}
	return n
}

func (t tomlTree) assign(table *Node, pair *unstable.Node) *Node {
	n := t.follow(table, pair)
	keys := pair.Key()
	keys.Next()
	n.bare, n.start = false, int(keys.Node().Raw.Offset)
	equals := t.skip(n.keys[0].end)
	t.fill(n, pair.Value(), t.skip(equals+1))
	return n
}

// fill reads the value at start. The parser does not say where a container ends.
func (t tomlTree) fill(n *Node, value *unstable.Node, start int) {
	next := func(end int) int { return t.skip(max(end, t.commaAfter(end)+1)) }
	var at int
	switch value.Kind {
	case unstable.Array:
		n.kind, at = Array, t.skip(start+1)
		for items := value.Children(); items.Next(); {
			item := n.add(&Node{start: at})
			t.fill(item, items.Node(), at)
			at = next(item.value.end)
		}
	case unstable.InlineTable:
		n.kind, at = Object, t.skip(start+1)
		for pairs := value.Children(); pairs.Next(); {
			at = next(t.assign(n, pairs.Node()).value.end)
		}
	default:
		if n.kind, n.text = Scalar, string(value.Data); value.Kind == unstable.String {
			n.kind = String
		}
		at = start + int(value.Raw.Length) - 1
	}
	n.value = span{start, at + 1}
}

// appendTables adds tables to one without braces, each under a header at the end of the file.
func (n *Node) appendTables(tables []Pair) {
	d, path := n.doc, ""
	for p := n; p.parent != nil; p = p.parent {
		path = d.key(p.Name) + "." + path
	}
	for _, pair := range tables {
		table, _ := pair.Value.(Table)
		if len(table) == 1 {
			if inner, ok := table[0].Value.(Table); ok {
				(&Node{Name: pair.Key, doc: d, parent: n}).appendTables([]Pair{{table[0].Key, inner}})
				continue
			}
		}
		text := "[" + path + d.key(pair.Key) + "]" + d.newline + d.join(table, Object, d.newline, "")
		switch {
		case d.text == "":
			text += d.newline
		case strings.HasSuffix(d.text, "\n"):
			text = d.newline + text + d.newline
		default:
			text = d.newline + d.newline + text
		}
		d.splice(len(d.text), len(d.text), text)
	}
}
