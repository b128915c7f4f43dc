package rule

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"picket/internal/effect"
)

// A Command is one run of a program, split into flags and operands.
type Command struct {
	Args []string // without the program's name
	Context

	program  *Program
	flags    []flag
	operands []operand
	dashes   int  // how many operands precede "--", or -1
	wraps    bool // a command follows, which is not among the arguments
}

// Context is what patterns may ask about besides the arguments.
type Context struct {
	// Env holds the NAME=value settings made for the command.
	Env []string
	// Is reports whether a word is of a class, such as "system", that depends
	// on where the command runs. It may be nil.
	Is func(class, word string) bool
}

type flag struct {
	name string
	// value is attached or consumed if bound, and otherwise the next word.
	value string
	bound bool
}

type operand struct {
	text  string
	index int
	// doubtful marks a word after a flag that is not known to take a value.
	// Patterns may skip it, so that rules need not list every flag.
	doubtful bool
}

// Parse splits args as the program would. A nil program has no rules.
func (p *Program) Parse(args []string, context Context) *Command {
	if p == nil {
		p = new(Program)
	}
	c := &Command{Args: args, Context: context, program: p, dashes: -1}
	doubtful := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		if p.style == "windows" {
			word = windowsFlag(word)
		}
		switch {
		case c.dashes >= 0 || len(word) < 2 || word[0] != '-':
			c.operands = append(c.operands, operand{word, i, doubtful})
			doubtful = false
		case word == "--":
			c.dashes, doubtful = len(c.operands), false
		default:
			c.addFlags(word)
			last := &c.flags[len(c.flags)-1]
			if !last.bound && i+1 < len(args) {
				last.value = args[i+1]
				if last.bound = slices.Contains(p.takes, last.name); last.bound {
					i++
				}
			}
			doubtful = !last.bound
		}
	}
	return c
}

// windowsFlag respells /S and -Path:x as -s and -path=x.
func windowsFlag(word string) string {
	name, value, hasValue := strings.Cut(word, ":")
	if len(name) < 2 || name[0] != '-' && (name[0] != '/' || strings.ContainsAny(name[1:], `/\*.`)) {
		return word
	}
	if name = "-" + strings.ToLower(name[1:]); hasValue {
		return name + "=" + value
	}
	return name
}

func (c *Command) addFlags(word string) {
	p := c.program
	name, value, bound := strings.Cut(word, "=")
	if p.style == "words" && name != "--" && strings.HasPrefix(name, "--") {
		name = name[1:]
	}
	if p.style != "" || word[1] == '-' || len(name) > 2 && p.names(name) {
		c.flags = append(c.flags, flag{p.complete(name), value, bound})
		return
	}
	for i := 1; i < len(word); i++ {
		name, rest := "-"+word[i:i+1], word[i+1:]
		if rest != "" && (rest[0] == '=' || slices.Contains(p.takes, name)) {
			c.flags = append(c.flags, flag{name, cmp.Or(strings.TrimPrefix(rest, "="), rest), true})
			return
		}
		c.flags = append(c.flags, flag{name: name})
	}
}

func (p *Program) names(flag string) bool {
	return slices.Contains(p.takes, flag) || slices.Contains(p.named, flag)
}

// complete spells out an abbreviated flag. Of several candidates it takes the
// shortest, since --forc means --force rather than --force-with-lease.
func (p *Program) complete(name string) string {
	if !p.abbreviates || strings.Trim(name, "-") == "" || name == "-f" || p.names(name) {
		return name
	}
	best := name
	for _, known := range [...][]string{p.named, p.takes} {
		for _, full := range known {
			if strings.HasPrefix(full, name) && (best == name || len(full) < len(best)) {
				best = full
			}
		}
	}
	return best
}

// Has reports whether one of the flags, given as "-f|--force", is set.
func (c *Command) Has(flags string) bool {
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.is(flags) && !f.off() })
}

func (f flag) is(names string) bool {
	for name := range strings.SplitSeq(names, "|") {
		if name == f.name || strings.HasSuffix(name, "*") && strings.HasPrefix(f.name, name[:len(name)-1]) {
			return true
		}
	}
	return false
}

func (f flag) off() bool {
	return f.bound && (f.value == "false" || f.value == "none" || strings.EqualFold(f.value, "$false"))
}

// Values returns the values given to the flags, as "-o|--output".
func (c *Command) Values(flags string) []string {
	var values []string
	for _, f := range c.flags {
		if f.is(flags) && f.value != "" {
			values = append(values, f.value)
		}
	}
	return values
}

// Operands returns the arguments that are neither flags nor their values.
func (c *Command) Operands() []string { return texts(c.operands) }

// Split returns the operands before and after "--", and whether there is one.
func (c *Command) Split() (before, after []string, found bool) {
	if c.dashes < 0 {
		return c.Operands(), nil, false
	}
	return texts(c.operands[:c.dashes]), texts(c.operands[c.dashes:]), true
}

// From returns the arguments from operand n (counted from 0) on, flags included.
func (c *Command) From(n int) []string {
	if n >= len(c.operands) {
		return nil
	}
	return c.Args[c.operands[n].index:]
}

func texts(operands []operand) []string {
	words := make([]string, len(operands))
	for i, o := range operands {
		words[i] = o.text
	}
	return words
}

// Unwrap returns the command that c runs, if it is a wrapper, and c's own part.
func (c *Command) Unwrap() (own *Command, inner []string) {
	for _, use := range c.program.Uses {
		if use.Verb != Runs {
			continue
		}
		// The inner command's flags are not the wrapper's, so find it first.
		next, ok := c.matchOperands(use.when, 0)
		if !ok {
			continue
		}
		at, _, _ := span(use.selectors[0], 0)
		if at += next; use.selectors[0] == "--" {
			at = c.dashes
		}
		if at < 0 || at >= len(c.operands) {
			continue
		}
		cut := c.operands[at].index
		own = c.program.Parse(c.Args[:cut], c.Context)
		own.wraps = true
		if _, ok := own.match(use.when); ok || use.selectors[0] == "0" {
			return own, c.Args[cut:]
		}
	}
	return c, nil
}

// Rehearsal reports whether c only shows help or what it would do.
func (c *Command) Rehearsal() bool {
	return c.Has("--help|-help|--dry-run|-dry-run|--dryrun|--dry|--pretend|-whatif") || c.matchAny(c.program.harmless)
}

// Effects returns the harms whose patterns match c.
func (c *Command) Effects() []effect.Effect {
	var effects []effect.Effect
	for i := range c.program.Harms {
		if h := &c.program.Harms[i]; c.matchAny(h.when) {
			effects = append(effects, h.Effect)
		}
	}
	if effects != nil && c.Rehearsal() {
		return nil
	}
	return effects
}

// Stdin stands for standard input among the words that a [Use] selects.
const Stdin = "-"

// Selected returns the words that c's program uses as verb says, and whether
// any such use applies.
func (c *Command) Selected(verb Verb) (words []string, applies bool) {
	for i := range c.program.Uses {
		use := &c.program.Uses[i]
		if use.Verb != verb {
			continue
		}
		next, ok := c.match(use.when)
		if !ok {
			continue
		}
		applies = true
		for _, s := range use.selectors {
			words = append(words, c.pick(s, c.operands[next:])...)
		}
	}
	return words, applies
}

func (c *Command) pick(selector string, operands []operand) []string {
	if from, to, ok := span(selector, len(operands)); ok {
		if to = min(to, len(operands)); from < 0 || from >= to {
			return nil
		}
		return texts(operands[from:to])
	}
	switch {
	case selector == "stdin":
		return []string{Stdin}
	case selector[0] == '\'':
		return []string{strings.Trim(selector, "'")}
	case selector[0] == '-':
		return c.Values(selector)
	}
	var words []string
	for _, o := range operands {
		if value, ok := strings.CutPrefix(o.text, selector); ok {
			words = append(words, value)
		}
	}
	return words
}

// span reads a selector such as 2, 2.., last or ..last as a range of n operands.
func span(selector string, n int) (from, to int, ok bool) {
	switch selector {
	case "last":
		return n - 1, n, true
	case "..last":
		return 0, n - 1, true
	}
	if selector[0] < '0' || selector[0] > '9' {
		return 0, 0, false
	}
	number, open := strings.CutSuffix(selector, "..")
	i, err := strconv.Atoi(number)
	if open {
		return i - 1, n, err == nil
	}
	return i - 1, i, err == nil
}
