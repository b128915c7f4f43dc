package edit

import (
	"fmt"
	"slices"
	"strings"

	"picket/internal/jsondoc"
)

// A Pair is a new member of an object or, without a key, a new element of an
// array. Its value is a string, an int, a bool, a []string, a [List] or a [Table].
type Pair struct {
	Key   string
	Value any
}

// A Table is a new object.
type Table []Pair

// A List is a new array of tables.
type List []Table

func (d *Doc) splice(start, end int, text string) {
	d.splices = append(d.splices, splice{span{start, end}, text})
}

// Set replaces n's value.
func (n *Node) Set(value any) {
	if text, ok := value.(string); !ok || n.kind != String || text != n.text {
		n.doc.splice(n.value.start, n.value.end, n.doc.render(value, n.lead()))
	}
}

// Restore gives n the very spelling of old, a node of another document, and
// drops the removals inside n.
func (n *Node) Restore(old *Node) {
	if !n.bare && !old.bare {
		n.doc.shrunk = slices.DeleteFunc(n.doc.shrunk, func(m *Node) bool { return m == n })
		for _, item := range n.items {
			item.removed = true
		}
		n.doc.splice(n.value.start, n.value.end, old.doc.text[old.value.start:old.value.end])
	}
}

// Rename changes n's key, keeping the quotes if it had them.
func (n *Node) Rename(name string) {
	for _, key := range n.keys {
		spelled := n.doc.key(name)
		if quote := n.doc.text[key.start : key.start+1]; spelled == name && (quote == `"` || quote == "'") {
			spelled = quote + name + quote
		}
		n.doc.splice(key.start, key.end, spelled)
	}
}

// Prepend puts words at the front of an array.
func (n *Node) Prepend(words ...string) {
	if len(n.items) == 0 {
		n.doc.splice(n.value.start+1, n.value.start+1, strings.Trim(n.doc.render(words, ""), "[]"))
		return
	}
	first, gap := n.items[0], n.gap()
	for _, word := range words {
		n.doc.splice(first.start, first.start, n.doc.render(word, "")+","+gap)
	}
}

// Append adds items at the end of an array or an object.
func (n *Node) Append(items ...Pair) {
	switch d := n.doc; {
	case len(items) == 0:
	case n.bare:
		n.appendTables(items)
	case len(n.items) > 0:
		n.items[len(n.items)-1].InsertAfter(items...)
	case d.toml:
		d.splice(n.value.start+1, n.value.start+1, d.join(items, n.kind, ", ", ""))
	default:
		outer := d.newline + n.indentation()
		inner, end := outer+d.indent, n.value.end-1
		start := len(strings.TrimRight(d.text[:end], " \t\r\n")) // after any comment
		d.splice(start, end, inner+d.join(items, n.kind, ","+inner, inner)+outer)
	}
}

// InsertAfter adds items beside n, laid out as n is.
func (n *Node) InsertAfter(items ...Pair) {
	d, prefix := n.doc, ""
	if d.toml && len(n.keys) > 0 {
		prefix = d.text[n.start:n.keys[0].start] // of a dotted key
	}
	holder := n.holder()
	if holder.bare {
		lead, end := d.newline+n.indentation()+prefix, d.lineEnd(n.value.end)
		d.splice(end, end, lead+d.join(items, Object, lead, ""))
		return
	}
	gap := holder.gap()
	text := gap + prefix + d.join(items, n.parent.kind, ","+gap+prefix, gap)
	at, comma := n.value.end, d.commaAfter(n.value.end)
	if comma >= 0 {
		at, text = comma+1, text+","
	} else {
		d.splice(at, at, ",")
	}
	// A comment at the end of the line stays with n.
	if rest := strings.TrimLeft(d.text[at:], " \t"); strings.Contains(gap, "\n") && (strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "#")) {
		at = d.lineEnd(at)
	}
	d.splice(at, at, text)
}

// holder is the nearest container with brackets, or else the TOML document.
func (n *Node) holder() *Node {
	p := n.parent
	for p.bare && p.parent != nil {
		p = p.parent
	}
	return p
}

// Remove takes n out of its container. Comments stay.
func (n *Node) Remove() {
	d, holder := n.doc, n.holder()
	n.removed = true
	switch {
	case n.bare:
		if n.header != nil {
			start := d.blankBefore(n.header.start)
			if before := d.text[:start]; strings.HasSuffix(before, "\n") {
				start = d.blankBefore(start)
			}
			d.splice(start, n.header.end, "")
		}
		for _, item := range n.items {
			item.Remove()
		}
	case holder.bare:
		start := d.blankBefore(n.start)
		if strings.TrimSpace(d.text[n.value.end:d.lineEnd(n.value.end)]) != "" {
			start = n.start // the comment keeps the line
		}
		d.splice(start, n.value.end, "")
	case len(d.shrunk) == 0 || d.shrunk[len(d.shrunk)-1] != holder:
		d.shrunk = append(d.shrunk, holder)
	}
}

// entries are the items between n's brackets, with TOML's dotted keys followed to their values.
func (n *Node) entries() (entries []*Node) {
	for _, item := range n.items {
		if item.bare {
			entries = append(entries, item.entries()...)
		} else {
			entries = append(entries, item)
		}
	}
	slices.SortFunc(entries, func(a, b *Node) int { return a.start - b.start })
	return entries
}

// removals are the splices that take the removed items out of n.
func (n *Node) removals() (splices []splice) {
	d := n.doc
	cut := func(start, end int) { splices = append(splices, splice{span{start, end}, ""}) }
	entries := n.entries()
	lastKept := -1
	for i, item := range entries {
		if !item.removed {
			lastKept = i
		}
	}
	leading := true
	for i, item := range entries {
		if leading = leading && item.removed; !item.removed {
			continue
		}
		comma := d.commaAfter(item.value.end)
		if leading && i < lastKept && strings.Trim(d.text[item.value.end:entries[i+1].start], ", \t\r\n") == "" {
			cut(item.start, entries[i+1].start)
			continue
		}
		start := d.blankBefore(item.start)
		if rest := strings.TrimLeft(d.text[item.value.end:], ", \t"); !strings.HasPrefix(rest, "\n") && !strings.HasPrefix(rest, "\r\n") && item.lead() != "" {
			start = item.start // what follows on this line must not move up into a comment
		}
		if cut(start, item.value.end); comma >= 0 {
			cut(comma, comma+1)
		} else if lastKept >= 0 {
			comma = d.commaAfter(entries[lastKept].value.end)
			cut(comma, comma+1)
		}
	}
	return splices
}

// commaAfter returns where the comma is that follows a value ending at i, or -1.
func (d *Doc) commaAfter(i int) int {
	if i = d.skip(i); i < len(d.text) && d.text[i] == ',' {
		return i
	}
	return -1
}

// skip passes over space and comments.
func (d *Doc) skip(i int) int {
	for {
		rest := strings.TrimLeft(d.text[i:], " \t\r\n")
		switch i = len(d.text) - len(rest); {
		case strings.HasPrefix(rest, "#"), strings.HasPrefix(rest, "//"):
			i = d.lineEnd(i)
		case strings.HasPrefix(rest, "/*"):
			i += 2 + strings.Index(rest[2:], "*/") + 2
		default:
			return i
		}
	}
}

func (d *Doc) lineEnd(i int) int {
	line, _, _ := strings.Cut(d.text[i:], "\n")
	return i + len(strings.TrimSuffix(line, "\r"))
}

// blankBefore returns where the space before i starts, going back over at most one line end.
func (d *Doc) blankBefore(i int) int {
	before := strings.TrimRight(d.text[:i], " \t")
	if line, ok := strings.CutSuffix(before, "\n"); ok {
		before = strings.TrimSuffix(line, "\r")
	}
	return len(before)
}

// lead is the line end and indentation before n, or "" if n does not start a line.
func (n *Node) lead() string {
	if space := n.doc.text[n.doc.blankBefore(n.start):n.start]; strings.Contains(space, "\n") {
		return space
	}
	return ""
}

func (n *Node) indentation() string {
	if lead := n.lead(); lead != "" || n.parent == nil || n.parent.bare {
		return strings.TrimLeft(lead, "\r\n")
	}
	return n.parent.indentation()
}

// gap is the space that n has between two items.
func (n *Node) gap() string {
	last := n.items[len(n.items)-1]
	switch lead := last.lead(); {
	case lead != "":
		return lead
	case len(n.items) > 1 && n.doc.text[last.start-1] == ',':
		return ""
	}
	return " "
}

func (d *Doc) key(name string) string {
	const bareKey = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if d.toml && name != "" && strings.Trim(name, bareKey) == "" {
		return name
	}
	return d.render(name, "")
}

// join spells items. Lead starts their lines, if it holds a line end.
func (d *Doc) join(items []Pair, container Kind, separator, lead string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		switch texts[i] = d.render(item.Value, lead); {
		case container == Array:
		case d.toml:
			texts[i] = d.key(item.Key) + " = " + texts[i]
		default:
			texts[i] = d.key(item.Key) + ": " + texts[i]
		}
	}
	return strings.Join(texts, separator)
}

func (d *Doc) render(value any, lead string) string {
	var items []Pair
	kind, brackets := Array, "[]"
	switch v := value.(type) {
	case string:
		// JSON's escapes are also TOML's, which wants one more.
		return strings.ReplaceAll(string(jsondoc.Quote(v)), "\x7f", `\u007f`)
	case []string:
		for _, word := range v {
			items = append(items, Pair{Value: word})
		}
		lead = ""
	case List:
		for _, table := range v {
			items = append(items, Pair{Value: table})
		}
	case Table:
		items, kind, brackets = v, Object, "{}"
	default:
		return fmt.Sprint(v)
	}
	if d.toml || len(items) == 0 || !strings.Contains(lead, "\n") {
		return brackets[:1] + d.join(items, kind, ", ", "") + brackets[1:]
	}
	inner := lead + d.indent
	return brackets[:1] + inner + d.join(items, kind, ","+inner, inner) + lead + brackets[1:]
}
