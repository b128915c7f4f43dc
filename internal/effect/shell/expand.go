package shell

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Globs are not expanded: package place grades a pattern as it stands.

func (a *analyzer) fields(words []*syntax.Word) []string { return a.fieldsFrom(words, "") }

// fieldsFrom expands words into arguments. Substitutions may read stdin.
func (a *analyzer) fieldsFrom(words []*syntax.Word, stdin string) []string {
	f := fielder{fields: make([]string, 0, len(words))}
	for _, w := range words {
		braced := syntax.Word{Parts: w.Parts}
		if !syntax.SplitBraces(&braced) {
			a.expand(&f, w.Parts, stdin, true)
			continue
		}
		for _, parts := range a.braces(braced.Parts) {
			a.expand(&f, parts, stdin, true)
		}
	}
	return f.fields
}

// word expands w without splitting it.
func (a *analyzer) word(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	var f fielder
	a.expand(&f, w.Parts, "", false)
	return strings.Join(f.fields, " ")
}

type fielder struct {
	fields []string
	text   strings.Builder
	open   bool // a field has begun, though it may be empty
}

func (f *fielder) add(text string) {
	f.text.WriteString(text)
	f.open = true
}

func (f *fielder) end() {
	if f.open {
		f.fields = append(f.fields, f.text.String())
	}
	f.text.Reset()
	f.open = false
}

func (a *analyzer) expand(f *fielder, parts []syntax.WordPart, stdin string, split bool) {
	defer f.end()
	if !a.enter() {
		f.add(unknown)
		return
	}
	defer a.leave()
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			a.spend(len(part.Value))
			text := part.Value
			if i == 0 && (strings.HasPrefix(text, "~/") || text == "~" && len(parts) == 1) {
				f.add(a.get("HOME"))
				text = text[1:]
			}
			if i > 0 || !isWindowsPath(text) {
				text = unquote(text, "")
			}
			if text != "" {
				f.add(text)
			}
		case *syntax.SglQuoted:
			if a.spend(len(part.Value)); part.Dollar {
				f.add(unescape(part.Value))
			} else {
				f.add(part.Value)
			}
		case *syntax.DblQuoted:
			a.expandQuoted(f, part, stdin)
		default:
			value := strings.Join(a.substitute(part, stdin), " ")
			if !split {
				f.add(value)
				continue
			}
			separators := strings.Join(a.variable("IFS"), "")
			for value != "" {
				at := strings.IndexAny(value, separators)
				if at < 0 {
					f.add(value)
					break
				}
				if at > 0 {
					f.add(value[:at])
				}
				f.end()
				_, size := utf8.DecodeRuneInString(value[at:])
				value = value[at+size:]
			}
		}
	}
	if _, bare := parts[0].(*syntax.Lit); !bare && f.text.String() == "~" && split {
		f.text.Reset()
		f.add("./~") // a folder made by a quoting mistake
	}
}

func (a *analyzer) expandQuoted(f *fielder, quoted *syntax.DblQuoted, stdin string) {
	if len(quoted.Parts) == 0 {
		f.add("")
	}
	for _, part := range quoted.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			a.spend(len(lit.Value))
			f.add(unquote(lit.Value, "$`\"\\\n"))
			continue
		}
		for i, value := range a.substitute(part, stdin) {
			if i > 0 {
				f.end()
			}
			f.add(value)
		}
	}
}

func isWindowsPath(text string) bool {
	return len(text) > 2 && (text[1] == ':' && text[2] == '\\' && !strings.HasPrefix(text[3:], `\`) || text[0] == '%' && strings.Contains(text, `%\`))
}

// unquote drops the backslash before the special characters, or before any if none are given.
func unquote(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// unescape interprets the escapes of $'...', printf and echo -e.
func unescape(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found || after == "" {
			return b.String()
		}
		digits, base, limit := after[1:], 16, 0
		switch c := after[0]; {
		case c == 'x':
			limit = 2
		case c == 'u':
			limit = 4
		case c == 'U':
			limit = 8
		case c == '0' && len(after) > 3 && after[1] == '1' && strings.Trim(after[2:4], "01234567") == "": // echo's \0162
			base, limit = 8, 3
		case '0' <= c && c <= '7':
			digits, base, limit = after, 8, 3
		}
		n := min(limit, len(digits))
		for ; n > 0; n-- {
			if code, err := strconv.ParseUint(digits[:n], base, 31); err == nil && !isHole(rune(code)) {
				if base == 8 {
					code &= 0xFF
				}
				b.WriteRune(rune(code))
				break
			}
		}
		if text = digits[n:]; n > 0 {
			continue
		}
		if i := strings.IndexByte(`ntrabfve\'"`, after[0]); i >= 0 {
			b.WriteByte("\n\t\r\a\b\f\v\x1b\\'\""[i])
			text = after[1:]
		} else {
			b.WriteByte('\\')
			text = after
		}
	}
}

func (a *analyzer) braces(parts []syntax.WordPart) [][]syntax.WordPart {
	results := [][]syntax.WordPart{nil}
	if !a.enter() {
		return nil
	}
	defer a.leave()
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			choices = a.choices(brace)
		} else if lit, ok := part.(*syntax.Lit); ok && lit.Value == "" {
			continue
		}
		var next [][]syntax.WordPart
		for _, prefix := range results {
			for _, choice := range choices {
				if !a.spend(16 * (1 + len(prefix) + len(choice))) {
					return nil
				}
				next = append(next, slices.Concat(prefix, choice))
			}
		}
		results = next
	}
	return slices.DeleteFunc(results, func(parts []syntax.WordPart) bool { return len(parts) == 0 })
}

func (a *analyzer) choices(brace *syntax.BraceExp) (choices [][]syntax.WordPart) {
	literal := func(text string) { choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: text}}) }
	if !brace.Sequence {
		for _, element := range brace.Elems {
			if inner := a.braces(element.Parts); len(inner) > 0 {
				choices = append(choices, inner...)
			} else {
				choices = append(choices, nil)
			}
		}
		return choices
	}
	from, to := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	if len(from) == 1 && len(to) == 1 && from[0] > '9' {
		for c := int(min(from[0], to[0])); c <= int(max(from[0], to[0])); c++ {
			literal(string(rune(c)))
		}
		return choices
	}
	// One number is judged like another, so the ends stand for the range.
	if literal(from); to != from {
		literal(to)
	}
	return choices
}

// substitute expands a parameter or runs a substitution. Only an array gives other than one value.
func (a *analyzer) substitute(part syntax.WordPart, stdin string) []string {
	switch part := part.(type) {
	case *syntax.ParamExp:
		values := a.parameter(part)
		for _, v := range values {
			if !a.spend(len(v) + 1) {
				return []string{unknown}
			}
		}
		return values
	case *syntax.CmdSubst:
		return []string{strings.TrimRight(a.capture(func() string { return a.subshell(part.Stmts, stdin) }), "\n")}
	case *syntax.ProcSubst:
		if part.Op != syntax.CmdOut {
			return []string{a.stream(a.capture(func() string { return a.subshell(part.Stmts, stdin) }))}
		}
		name := a.stream("")
		put(&a.sinks, name, part.Stmts)
		a.print(a.subshell(part.Stmts, ""))
		return []string{name}
	case *syntax.ExtGlob:
		if part.Op == syntax.GlobExcept || strings.Contains(part.Pattern.Value, "|") {
			return []string{"*"}
		}
		return []string{part.Pattern.Value}
	case *syntax.ArithmExp:
		if part.X != nil {
			a.within(part.X)
		}
		return []string{"0"}
	}
	return []string{unknown}
}
