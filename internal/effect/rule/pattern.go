package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A pattern is a list of terms that must all hold.
type pattern []term

type term struct {
	form    form
	negated bool
	flags   string // of a flagTerm
	words   string // alternatives, each a glob or an @class
}

type form uint8

const (
	nextOperand form = iota // word
	gap                     // ...
	end                     // $
	flagTerm                // -f, --flag=word
	anyWord                 // ~word
)

var classes = [...]string{"prod", "test", "disk", "unknown", "remote", "broad", "system", "credential", "temporary"}

func (p *Program) parsePattern(text string) (pattern, error) {
	var terms pattern
	if text != "" {
		terms = make(pattern, 0, strings.Count(text, " ")+1)
	}
	for word := range strings.FieldsSeq(text) {
		var t term
		if word, t.negated = strings.CutPrefix(word, "!"); word == "" {
			return nil, errors.New("a ! has nothing after it")
		}
		switch {
		case word == "...":
			t.form = gap
		case word == "$":
			t.form = end
		case word[0] == '~':
			t.form, t.words = anyWord, word[1:]
		case word[0] == '-' && len(word) > 1:
			t.form = flagTerm
			t.flags, t.words, _ = strings.Cut(word, "=")
			p.named = slices.AppendSeq(p.named, strings.SplitSeq(t.flags, "|"))
		default:
			t.words = word
		}
		if t.negated && t.form != flagTerm && t.form != anyWord {
			return nil, errors.New("only a flag or a ~word can follow a negation")
		}
		if strings.Contains(t.words, "@") {
			for alternative := range strings.SplitSeq(t.words, "|") {
				if class, ok := strings.CutPrefix(alternative, "@"); ok && !slices.Contains(classes[:], class) {
					return nil, fmt.Errorf("unknown class @%s", class)
				}
			}
		}
		terms = append(terms, t)
	}
	return terms, nil
}

func (c *Command) matchAny(patterns []pattern) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { _, ok := c.match(p); return ok })
}

// match also returns the index of the first operand that p leaves over.
func (c *Command) match(p pattern) (next int, ok bool) {
	if next, ok = c.matchOperands(p, 0); !ok {
		return 0, false
	}
	for _, t := range p {
		if (t.form == flagTerm || t.form == anyWord) && c.holds(t) == t.negated {
			return 0, false
		}
	}
	return next, true
}

// reach bounds how many operands a term may skip, which keeps matching linear.
const reach = 24

func (c *Command) matchOperands(p pattern, at int) (next int, ok bool) {
	anySkip := false
	for i, t := range p {
		switch t.form {
		case gap:
			anySkip = true
		case end:
			if at < len(c.operands) || c.wraps {
				return 0, false
			}
		case nextOperand:
			for j := at; j < min(len(c.operands), at+reach); j++ {
				if c.is(c.operands[j].text, t.words) {
					if next, ok := c.matchOperands(p[i+1:], j+1); ok {
						return next, true
					}
				}
				if !anySkip && !c.operands[j].doubtful {
					break
				}
			}
			return 0, false
		}
	}
	return at, true
}

func (c *Command) holds(t term) bool {
	is := func(word string) bool { return c.is(word, t.words) }
	switch {
	case t.form == anyWord:
		return slices.ContainsFunc(c.Args, is) || slices.ContainsFunc(c.Env, is) ||
			slices.ContainsFunc(c.flags, func(f flag) bool { return f.bound && is(f.value) })
	case t.words == "":
		return c.Has(t.flags)
	}
	return slices.ContainsFunc(c.Values(t.flags), is)
}

func (c *Command) is(word, alternatives string) bool {
	for alternative := range strings.SplitSeq(alternatives, "|") {
		var ok bool
		switch class, isClass := strings.CutPrefix(alternative, "@"); {
		case !isClass:
			ok = Glob(alternative, word)
		case class == "prod":
			ok = Mentions(word, "prod production prd live") && !Mentions(word, "non pre")
		case class == "test":
			ok = Mentions(word, "test tests testing testdb e2e tmp temp scratch throwaway")
		case class == "disk":
			ok = isDisk(word)
		default:
			ok = c.Is != nil && c.Is(class, word)
		}
		if ok {
			return true
		}
	}
	return false
}

// Glob reports whether word matches pattern, in which * stands for any text and
// a middle dot for a space. The case of ASCII letters does not count.
func Glob(pattern, word string) bool {
	star, resume := -1, 0
	for p, w := 0, 0; ; {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			if star, resume = p, w; p == len(pattern) {
				return true
			}
		case w == len(word):
			return p == len(pattern)
		case p < len(pattern) && lower(pattern[p]) == lower(word[w]):
			p, w = p+1, w+1
		case word[w] == ' ' && strings.HasPrefix(pattern[p:], "·"):
			p, w = p+len("·"), w+1
		case star >= 0:
			resume++
			p, w = star, resume
		default:
			return false
		}
	}
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// Mentions reports whether one of the space-separated words stands in text as
// a whole run of letters and digits, in any case and with or without a number after it.
func Mentions(text, words string) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') }) {
		bare := strings.TrimRight(part, "0123456789")
		for word := range strings.SplitSeq(words, " ") {
			if strings.EqualFold(part, word) || strings.EqualFold(bare, word) {
				return true
			}
		}
	}
	return false
}

func isDisk(word string) bool {
	name, ok := strings.CutPrefix(word, "/dev/")
	for _, prefix := range [...]string{"null", "zero", "random", "urandom", "std", "fd/", "tty", "pts/", "shm/", "loop", "ram", "zram", "tcp/", "udp/"} {
		ok = ok && !strings.HasPrefix(name, prefix)
	}
	return ok
}
