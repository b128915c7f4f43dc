package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A Rank says how much a [Layer] may change.
type Rank uint8

// The ranks of a [Layer].
const (
	Untrusted Rank = iota // may only tighten
	Personal              // may loosen anything that no floor has set
	Floor                 // an administrator's: what it sets can only be tightened
)

// A Layer is the text of one policy file, or one flag's or variable's value.
type Layer struct {
	Name string
	Rank Rank
	Key  string // if set, Data is the value of this one setting; a list has commas
	Data []byte
}

// Digest identifies the layer's text.
func (l Layer) Digest() string {
	sum := sha256.Sum256(l.Data)
	return hex.EncodeToString(sum[:])
}

func digest(layers []Layer) string {
	if len(layers) == 0 {
		return Default().Digest
	}
	h := sha256.New()
	for _, l := range layers {
		_, _ = fmt.Fprintf(h, "%d %s %d\n%s", l.Rank, l.Key, len(l.Data), l.Data) // a hash cannot fail
	}
	return hex.EncodeToString(h.Sum(nil)[:6])
}

// Build lays each of layers over the defaults, in order.
func Build(layers ...Layer) (*Policy, error) {
	p := Default()
	p.Digest, p.Servers, p.origins = digest(layers), map[string]*Server{}, map[string]string{}
	floor := map[string]bool{}
	for _, layer := range layers {
		assignments, err := layer.assignments()
		if err != nil {
			return nil, err
		}
		for _, a := range assignments {
			p.apply(a, layer.Rank == Untrusted, floor[a.name()])
			if layer.Rank == Floor {
				floor[a.name()] = true
			}
		}
	}
	return p, nil
}

func (l Layer) assignments() ([]assignment, error) {
	if l.Key == "" {
		return parse(l.Name, l.Data)
	}
	s := &settings[slices.IndexFunc(settings, func(s setting) bool { return s.key == l.Key })]
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(l.Data)}
	if _, list := s.field(&Policy{}, nil).(*[]string); list {
		node.Kind = yaml.SequenceNode
		for item := range strings.FieldsFuncSeq(node.Value, func(r rune) bool { return r == ',' || r == ' ' }) {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: item})
		}
	}
	p := parser{file: l.Name, budget: len(l.Data) + 1}
	err := p.assign(s, "", node)
	return p.found, err
}

func (p *Policy) apply(a assignment, untrusted, floored bool) {
	server := p.Server(a.server)
	if strings.HasPrefix(a.key, "servers.") {
		p.Servers[a.server] = &server
	}
	onlyTighten, whole := untrusted || floored, true
	// accept reports whether a value that compares so with the old one may replace it.
	accept := func(higher, same bool) bool {
		whole = !onlyTighten || same || a.stricter != neither && higher == (a.stricter == up)
		return whole
	}
	switch field := a.field(p, &server).(type) {
	case *bool:
		if v := a.value.(bool); accept(v, v == *field) {
			*field = v
		}
	case *float64:
		if v := a.value.(float64); accept(v > *field, v == *field) {
			*field = v
		}
	case *string:
		if v := a.value.(string); accept(slices.Index(a.choices, v) > slices.Index(a.choices, *field), v == *field) {
			*field = v
		}
	case *[][]string:
		*field = append(*field, a.value.([]string))
	case *[]Rule:
		for _, rule := range a.value.([]Rule) {
			if untrusted && rule.Action == Allow {
				p.Ignored = append(p.Ignored, rule.Origin+": an allow rule")
			} else {
				*field = append(*field, rule)
			}
		}
	case *[]string:
		old, v := *field, a.value.([]string)
		if old == nil {
			old = a.choices
		}
		switch {
		case a.stricter == adds:
			*field = append(*field, v...)
		case !onlyTighten:
			*field = v
		case a.stricter == up:
			*field = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old, v))))
			whole = len(*field) == len(v)
		default:
			*field = slices.DeleteFunc(slices.Clone(v), func(w string) bool { return !slices.Contains(old, w) })
			whole = len(*field) == len(v)
		}
	}
	switch {
	case !whole:
		p.Ignored = append(p.Ignored, a.origin+": "+a.name())
	case a.stricter == adds && p.origins[a.name()] != "":
		p.origins[a.name()] += ", " + a.origin
	default:
		p.origins[a.name()] = a.origin
	}
}
