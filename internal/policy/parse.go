package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// An Error is a fault in a policy file.
type Error struct {
	File         string
	Line, Column int // 0 when the fault has no position
	Problem      string
	Hint         string
}

func (e *Error) Error() string {
	text := e.File
	if e.Line > 0 {
		text += fmt.Sprintf(":%d:%d", e.Line, e.Column)
	}
	text += ": " + e.Problem
	if e.Hint != "" {
		text += "\nhint: " + e.Hint
	}
	return text
}

// An assignment is one value that a file gives to a setting.
type assignment struct {
	*setting
	server string
	value  any // bool, float64, string, []string or []Rule
	origin string
}

func (a assignment) name() string { return strings.Replace(a.key, "*", a.server, 1) }

type parser struct {
	file  string
	found []assignment
	// budget bounds the nodes visited, which aliases could otherwise multiply.
	budget int
}

func parse(file string, data []byte) ([]assignment, error) {
	dec := yaml.NewDecoder(bytes.NewReader(data))
	p := parser{file: file, budget: 200_000}
	for seen := false; ; {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return p.found, nil
		}
		if load, ok := errors.AsType[*yaml.LoadError](err); ok {
			return nil, &Error{file, max(load.Mark.Line, 1), max(load.Mark.Column, 1), load.Message,
				"this is not valid YAML: indent with spaces, close every bracket, and quote values that start with * or hold \": \""}
		} else if err != nil {
			return nil, &Error{File: file, Problem: err.Error()}
		}
		if len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		if seen {
			return nil, p.fault(doc.Content[0], "remove the --- line above it", "a second document")
		}
		seen = true
		if err := p.section(doc.Content[0], "", ""); err != nil {
			return nil, err
		}
	}
}

func (p *parser) fault(n *yaml.Node, hint, format string, args ...any) error {
	return &Error{p.file, n.Line, n.Column, fmt.Sprintf(format, args...), hint}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (p *parser) follow(n *yaml.Node) (*yaml.Node, error) {
	if p.budget--; p.budget < 0 {
		return nil, p.fault(n, "use fewer aliases", "the file expands to too many values")
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, nil
	}
	return n, nil
}

// pairs visits a mapping's entries, skipping those left empty.
func (p *parser) pairs(n *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if n.Kind != yaml.MappingNode {
		return p.fault(n, `write one "key: value" a line, with a space after the colon`, "expected keys and values")
	}
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		value, err := p.follow(n.Content[i+1])
		if err != nil {
			return err
		}
		if line, twice := seen[strings.ToLower(key.Value)]; twice {
			return p.fault(key, fmt.Sprintf("merge it with the one on line %d", line), "key %.40q appears twice", key.Value)
		}
		seen[strings.ToLower(key.Value)] = key.Line
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) section(n *yaml.Node, prefix, server string) error {
	return p.pairs(n, func(key, value *yaml.Node) error {
		name, server := strings.ToLower(key.Value), server
		if prefix == "servers." {
			name, server = "*", key.Value
		}
		if prefix == "" && name == "version" {
			if value.Value != strconv.Itoa(Version) {
				return p.fault(value, "upgrade picket, or write version: 1", "unknown format version %.20q", value.Value)
			}
			return nil
		}
		var siblings []string
		for i := range settings {
			rest, ok := strings.CutPrefix(settings[i].key, prefix)
			next, _, nested := strings.Cut(rest, ".")
			switch {
			case !ok:
			case next != name:
				siblings = append(siblings, next)
			case isNull(value):
				return nil
			case nested:
				return p.section(value, prefix+name+".", server)
			default:
				return p.assign(&settings[i], server, value)
			}
		}
		return p.fault(key, suggest(name, siblings), "unknown key %.40q", key.Value)
	})
}

func (p *parser) assign(s *setting, server string, n *yaml.Node) (err error) {
	a := assignment{setting: s, server: server, origin: p.file}
	if n.Line > 0 {
		a.origin += ":" + strconv.Itoa(n.Line)
	}
	switch s.field(&Policy{}, &Server{}).(type) {
	case *bool:
		switch strings.ToLower(n.Value) {
		case "true", "yes", "on":
			a.value = true
		case "false", "no", "off":
			a.value = false
		default:
			err = p.fault(n, "write true or false", "%s is not a switch", a.name())
		}
	case *float64:
		number, bad := strconv.ParseFloat(n.Value, 64)
		if a.value = number; bad != nil || !(number >= 0 && number <= s.max) {
			err = p.fault(n, "write it like 0.5, with a point", "%s must be a number from 0 to %v", a.name(), s.max)
		}
	case *string:
		a.value, err = p.word(n, s.choices)
	case *[]Rule:
		a.value, err = p.rules(n)
	default:
		a.value, err = p.words(n, s.choices)
	}
	p.found = append(p.found, a)
	return err
}

func (p *parser) word(n *yaml.Node, choices []string) (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", p.fault(n, "put it in quotes", "expected text")
	}
	if choices == nil {
		return n.Value, nil
	}
	word := strings.ToLower(strings.TrimSpace(n.Value))
	if !slices.Contains(choices, word) {
		return "", p.fault(n, suggest(word, choices), "unknown value %.40q", n.Value)
	}
	return word, nil
}

// words reads a list, or one word as a list of one.
func (p *parser) words(n *yaml.Node, choices []string) ([]string, error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	words := make([]string, len(items))
	for i, item := range items {
		item, err := p.follow(item)
		if err == nil {
			words[i], err = p.word(item, choices)
		}
		if err != nil {
			return nil, err
		}
	}
	return words, nil
}

// suggest names the choice nearest to word, or all of them if none is near.
func suggest(word string, choices []string) string {
	choices = slices.Compact(slices.Clone(choices))
	word = word[:min(len(word), 64)]
	best := slices.MinFunc(choices, func(a, b string) int { return distance(word, a) - distance(word, b) })
	if distance(word, best) <= max(2, len(best)/3) {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// distance counts the single-byte edits between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
