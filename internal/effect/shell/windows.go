package shell

import (
	"slices"
	"strings"

	"picket/internal/effect/rule"
)

// PowerShell and cmd are read by one small scanner that evaluates as it goes.
// It knows statements, pipes, quoting, variables and nested blocks; of control
// flow it only knows that every block may run.

type dialect uint8

const (
	eitherDialect dialect = iota
	powershellDialect
	cmdDialect
)

// isWindowsCommand reports whether a command given to a POSIX shell belongs to PowerShell or cmd.
func isWindowsCommand(name string, args []string) bool {
	if verb, noun, ok := strings.Cut(name, "-"); ok && noun != "" {
		return among("remove get set invoke clear format stop restart new add copy move out register disable start compress send", verb) &&
			(rule.Lookup(name) != nil || among("expression command process location item", noun))
	}
	if among("iex iwr irm gci robocopy xcopy", name) {
		return true
	}
	return among("del erase rd rmdir format", name) && slices.ContainsFunc(args, func(arg string) bool {
		return len(arg) == 2 && (arg[0] == '/' || arg[1] == ':') || isWindowsPath(arg) || strings.EqualFold(arg, "/s/q") || strings.EqualFold(arg, "-recurse")
	}) || name == "rm" && slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "-recurse") })
}

// looksLikeWindows is asked about code that does not parse as a POSIX script.
func looksLikeWindows(code string) bool {
	words := strings.FieldsFunc(code[:min(len(code), 512)], func(r rune) bool { return strings.ContainsRune(" \t\r\n(){}|;", r) })
	for i, word := range words[:min(len(words), 8)] {
		if name := strings.ToLower(word); isWindowsCommand(name, words[i+1:]) || i == 0 && (among("cmd powershell pwsh", programName(name)) || strings.Contains(name, "]::")) {
			return !strings.Contains(code, "<<")
		}
	}
	return false
}

// joinWindows rebuilds the command line that a Windows shell is handed.
func joinWindows(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := slices.Clone(args)
	for i, word := range words {
		if i > 0 && strings.Contains(word, " ") && !strings.Contains(word, `"`) {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

type scanner struct {
	*analyzer
	rest    string
	dialect dialect
}

func (a *analyzer) windows(code, stdin string, d dialect) string {
	if !a.spend(len(code)) {
		return unknown
	}
	defer func(outer rereading) { a.reread = outer }(a.reread)
	a.reread = noReread
	s := scanner{a, code, d}
	return s.block(stdin, 0)
}

// block runs statements up to the closing character, or to the end if that is 0.
func (s *scanner) block(stdin string, closing byte) string {
	if !s.enter() {
		s.rest = ""
		return unknown
	}
	defer s.leave()
	var out strings.Builder
	input := stdin
	for s.rest != "" && s.spend(16) {
		words := s.words(input, closing)
		piped := strings.HasPrefix(s.rest, "|") && !strings.HasPrefix(s.rest, "||")
		if piped {
			input = s.capture(func() string { return s.statement(words, input) })
		} else if len(words) > 0 {
			s.collect(&out, s.statement(words, input))
			input = stdin
		}
		if s.rest == "" {
			break
		}
		end := s.rest[0]
		if s.rest = s.rest[1:]; end == closing {
			return out.String()
		}
		if end == '|' && !piped {
			s.rest = s.rest[1:]
		}
	}
	return out.String()
}

// A token is a word; it is bare if it was spelled out, and so may name a command.
type token struct {
	text string
	bare bool
}

// words reads one command, and stops before its terminator.
func (s *scanner) words(stdin string, closing byte) []token {
	var words []token
	for s.spend(16) {
		if s.rest = strings.TrimLeft(s.rest, " \t\r,"); s.rest == "" {
			break
		}
		switch c := s.rest[0]; {
		case c == '&' && len(words) == 0 && s.dialect != cmdDialect && !strings.HasPrefix(s.rest, "&&"):
			s.rest = s.rest[1:]
			words = append(words, token{"call", true})
		case c == '#' && s.dialect != cmdDialect:
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.rest = s.rest[len(comment):]
		case c == '\n' || c == '|' || c == '&' || c == ';' && s.dialect != cmdDialect || c == closing && c != 0:
			return words
		case c == '>' || len(s.rest) > 1 && s.rest[1] == '>' && strings.IndexByte("12*", c) >= 0:
			rest := strings.TrimLeft(s.rest[1:], ">")
			operator := s.rest[:len(s.rest)-len(rest)]
			if s.rest = rest; strings.HasPrefix(rest, "&") {
				s.rest = strings.TrimLeft(rest[1:], "12")
			} else {
				words = append(words, token{"\x00" + operator, true})
			}
		case len(words) == 0 && s.assignment(stdin, closing):
			return nil
		case c == '(' && len(words) > 2 && strings.EqualFold(words[0].text, "for") && strings.EqualFold(words[len(words)-1].text, "in"):
			var set string
			set, s.rest, _ = strings.Cut(s.rest[1:], ")")
			s.set("%"+strings.TrimLeft(words[len(words)-2].text, "%"), strings.Trim(s.capture(func() string { return s.windows("echo "+set, "", cmdDialect) }), "\n"))
			words = append(words, token{})
		default:
			words = append(words, s.token(stdin, closing, words))
		}
	}
	return words
}

// assignment reads $name = value, if that comes next.
func (s *scanner) assignment(stdin string, closing byte) bool {
	if s.rest[0] != '$' {
		return false
	}
	name := variableName(s.rest[1:])
	after := strings.TrimLeft(s.rest[1+len(name):], " \t")
	value, ok := strings.CutPrefix(after, "=")
	if !ok {
		value, ok = strings.CutPrefix(after, "in ") // within foreach
	}
	if !ok || name == "" || !s.enter() {
		return false
	}
	defer s.leave()
	s.rest = value
	out := s.capture(func() string { return s.statement(s.words(stdin, closing), stdin) })
	for strings.HasPrefix(s.rest, "|") {
		s.rest = s.rest[1:]
		out = s.capture(func() string { return s.statement(s.words(out, closing), out) })
	}
	s.define(name, strings.TrimSuffix(out, "\n"))
	return true
}

func (s *scanner) define(name, value string) {
	name = strings.ToUpper(name)
	bare, exported := strings.CutPrefix(name, "ENV:")
	if bare == "" || bare[0] == '.' {
		return
	}
	if s.set(bare, value); exported {
		s.setting(bare, value)
	}
}

func variableName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && r != ':' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if end < 0 {
		return text
	}
	return text[:end]
}

func (s *scanner) value(name string) string {
	name = strings.TrimPrefix(strings.ToUpper(name), "ENV:")
	if _, set := s.lookup(name); !set {
		if among("TRUE FALSE NULL", name) {
			return "$" + strings.ToLower(name)
		}
		if folder := s.places.Resolve("/", "%"+name+"%"); !strings.Contains(folder, "%") && name != "PWD" && name != "CD" {
			return folder
		}
		switch name {
		case "PROFILE":
			return s.get("HOME") + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"
		case "CD":
			return s.cwd()
		}
	}
	value := strings.Join(s.variable(name), "\n")
	if !s.spend(len(value)) {
		return unknown
	}
	return value
}

// token reads one word, running whatever is nested in it.
func (s *scanner) token(stdin string, closing byte, before []token) token {
	var text strings.Builder
	bare, inQuotes := true, false
	powershell := s.dialect != cmdDialect
	for first := true; s.rest != ""; first = false {
		c := s.rest[0]
		if !inQuotes && !first && (strings.IndexByte(" \t\r\n|&>,", c) >= 0 || c == ';' && powershell || c == closing && c != 0) {
			break
		}
		s.rest = s.rest[1:]
		switch {
		case c == '"':
			inQuotes, bare = !inQuotes, bare && (!first || !powershell)
		case s.rest != "" && (c == '`' && powershell || c == '^' && s.dialect != powershellDialect && !inQuotes):
			if next := strings.TrimPrefix(s.rest, "\r"); strings.HasPrefix(next, "\n") {
				s.rest = " " + next[1:]
				continue
			}
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		case c == '@' && powershell && !inQuotes && (strings.HasPrefix(s.rest, "'\n") || strings.HasPrefix(s.rest, "\"\n") || strings.HasPrefix(s.rest, "'\r\n") || strings.HasPrefix(s.rest, "\"\r\n")):
			var body string
			body, s.rest, _ = strings.Cut(s.rest[1:], "\n"+s.rest[:1]+"@")
			text.WriteString(strings.TrimLeft(body, "\r\n"))
			bare = false
		case c == '\'' && powershell && !inQuotes:
			var quoted string
			quoted, s.rest, _ = strings.Cut(s.rest, "'")
			text.WriteString(quoted)
			bare = bare && !first
		case c == '%' && s.dialect != powershellDialect && s.percentVariable(&text):
		case c == '$' && powershell && strings.HasPrefix(s.rest, "{"):
			var name string
			name, s.rest, _ = strings.Cut(s.rest[1:], "}")
			text.WriteString(s.value(name))
			bare = bare && !first
		case c == '$' && powershell && variableName(s.rest) != "":
			name := variableName(s.rest)
			if s.rest = s.rest[len(name):]; !inQuotes && strings.HasPrefix(s.rest, ".") && !strings.Contains(name, ":") {
				if member := variableName(s.rest[1:]); !strings.HasPrefix(s.rest[1+len(member):], "(") {
					s.rest = s.rest[1+len(member):] // such as .FullName
				}
			}
			text.WriteString(s.value(name))
			bare = bare && !first
		case (c == '$' || c == '@' && !inQuotes) && powershell && strings.HasPrefix(s.rest, "("):
			s.rest = s.rest[1:]
			text.WriteString(s.nested(stdin, ')'))
			bare = false
		case c == '(' && !inQuotes && (first || powershell):
			result := s.method(text.String(), s.nested(stdin, ')'))
			text.Reset()
			text.WriteString(result)
			bare = false
		case c == '{' && powershell && !inQuotes:
			text.WriteString(s.scriptBlock(stdin, before))
			bare = false
		default:
			text.WriteByte(c)
		}
	}
	return token{text.String(), bare}
}

func (s *scanner) percentVariable(text *strings.Builder) bool {
	name := variableName(s.rest)
	if rest, closed := strings.CutPrefix(s.rest[len(name):], "%"); closed && name != "" {
		s.rest = rest
		text.WriteString(s.value(name))
		return true
	}
	if _, set := s.lookup("%" + name); set && name != "" { // a variable of cmd's for
		s.rest = s.rest[len(name):]
		text.WriteString(s.get("%" + name))
		return true
	}
	return name == "" && strings.HasPrefix(s.rest, "%")
}

func (s *scanner) nested(stdin string, closing byte) string {
	return strings.TrimSuffix(s.capture(func() string { return s.block(stdin, closing) }), "\n")
}

func (s *scanner) scriptBlock(stdin string, before []token) string {
	if len(before) > 0 && among("foreach-object foreach % where-object where ?", strings.ToLower(before[0].text)) && stdin != "" {
		s.set("_", strings.TrimSuffix(stdin, "\n"))
	}
	return s.nested("", '}')
}
