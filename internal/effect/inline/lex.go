package inline

import (
	"strings"

	"picket/internal/effect/spell"
)

type language uint8

const (
	python language = iota + 1
	node
	ruby
	perl
	php
)

type tokenKind uint8

const (
	eof tokenKind = iota
	word
	mark     // punctuation; a line break is ";"
	literal  // a string
	template // a string with expressions in it
	command  // backticks
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(text string) bool { return t.text == text && (t.kind == mark || t.kind == word) }

// A lexer is forgiving: code that it misreads still yields tokens.
type lexer struct {
	language
	rest     string
	previous token
	heredoc  int // how many bytes of a here-document follow the current line
}

func (l *lexer) next() token {
	l.previous = l.scan()
	return l.previous
}

func (l *lexer) take(n int) string {
	n = min(n, len(l.rest))
	text := l.rest[:n]
	l.rest = l.rest[n:]
	return text
}

func (l *lexer) skipTo(end string) {
	if at := strings.Index(l.rest, end); at >= 0 {
		l.rest = l.rest[at:]
	} else {
		l.rest = ""
	}
}

func (l *lexer) scan() token {
	curly := l.language == node || l.language == php
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == '\n':
			l.take(1 + l.heredoc)
			l.heredoc = 0
			if !strings.HasPrefix(strings.TrimLeft(l.rest[:min(len(l.rest), 80)], " \t"), ".") { // a chain goes on
				return token{mark, ";"}
			}
		case c <= ' ':
			l.take(1)
		case strings.HasPrefix(l.rest, "\\\n"):
			l.take(2)
		case c == '#' && l.language != node, curly && strings.HasPrefix(l.rest, "//"):
			l.skipTo("\n")
		case curly && strings.HasPrefix(l.rest, "/*"):
			l.skipTo("*/")
			l.take(2)
		case c == '"' || c == '\'' || c == '`':
			return l.quoted("")
		case spell.NameByte(c) || c == '@' && l.language >= ruby:
			return l.word()
		default:
			return l.mark()
		}
	}
	return token{}
}

func (l *lexer) word() token {
	n := 1
	for n < len(l.rest) && spell.NameByte(l.rest[n]) {
		n++
	}
	text := l.take(n)
	if l.rest == "" {
		return token{word, text}
	}
	next := l.rest[0]
	switch {
	case l.language == python && (next == '"' || next == '\'') && len(text) <= 2 && strings.Trim(text, "rbfuRBFU") == "":
		return l.quoted(strings.ToLower(text))
	case l.language == perl && spell.In(text, "q qq qw qx qr m s tr y") && strings.IndexByte("({[/|!#", next) >= 0:
		body := l.delimited()
		switch text {
		case "qx":
			return token{command, body}
		case "s", "tr", "y":
			if strings.IndexByte("({[", next) < 0 {
				l.until(string(next), true, false)
			}
		}
		return token{literal, body}
	}
	return token{word, text}
}

func (l *lexer) mark() token {
	operand := l.previous.kind != eof && (l.previous.kind != mark || spell.In(l.previous.text, ") ] }")) && !spell.In(l.previous.text, "if unless return split grep and or when")
	switch c := l.rest[0]; {
	case c == '/' && !operand && l.language != python && l.language != php:
		l.take(1)
		l.until("/", true, true)
		return token{literal, hole}
	case c == '<' && l.language == perl && spell.In(l.previous.text, "unlink (") && !strings.HasPrefix(l.rest, "<<"): // a glob
		return token{literal, l.delimited()}
	case c == '%' && l.language == ruby && len(l.rest) > 2 && strings.IndexByte("xqQwWi", l.rest[1]) >= 0 && !spell.NameByte(l.rest[2]) && l.rest[2] > ' ':
		if l.take(2) == "%x" {
			return token{command, l.delimited()}
		}
		return token{literal, l.delimited()}
	case strings.HasPrefix(l.rest, "<<") && l.language >= ruby && l.heredoc == 0:
		if body, ok := l.hereDocument(); ok {
			return token{template, body}
		}
	}
	for _, pair := range [...]string{"::", "->", "?.", "=>", "==", "!=", "<=", ">=", "+=", ":=", "||", "&&"} {
		if strings.HasPrefix(l.rest, pair) {
			if l.take(2); spell.In(pair, ":: -> ?.") {
				return token{mark, "->"}
			}
			return token{mark, pair}
		}
	}
	text := l.take(1)
	if text == "." {
		if text = "->"; l.language >= perl {
			text = "+" // it joins strings
		}
	}
	return token{mark, text}
}

func (l *lexer) hereDocument() (body string, ok bool) {
	head := strings.TrimLeft(l.rest[:min(len(l.rest), 80)], `<~-"'`)
	n := len(head) - len(strings.TrimLeft(head, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))
	if n < 2 {
		return "", false
	}
	tag := head[:n]
	l.skipTo(tag)
	l.take(n)
	l.rest = strings.TrimLeft(l.rest, `"'`)
	_, below, _ := strings.Cut(l.rest, "\n")
	body, _, _ = strings.Cut(below, tag)
	l.heredoc = len(body) + len(tag)
	return body, true
}

func (l *lexer) quoted(prefix string) token {
	quote := l.rest[:1]
	if triple := strings.Repeat(quote, 3); l.language == python && strings.HasPrefix(l.rest, triple) {
		quote = triple
	}
	l.take(len(quote))
	body := l.until(quote, strings.Contains(prefix, "r"), len(quote) == 1 && quote != "`" && l.language <= node)
	switch {
	case quote == "`" && l.language >= ruby:
		return token{command, body}
	case quote == "`", strings.Contains(prefix, "f"), quote == `"` && l.language >= ruby:
		return token{template, body}
	}
	return token{literal, body}
}

func (l *lexer) delimited() string {
	end := l.take(1)
	if at := strings.Index("({[<", end); at >= 0 {
		end = ")}]>"[at : at+1]
	}
	return l.until(end, true, false)
}

// until reads a string's body and its closing quote.
func (l *lexer) until(quote string, raw, oneLine bool) string {
	var body strings.Builder
	for l.rest != "" && (!oneLine || l.rest[0] != '\n') {
		if strings.HasPrefix(l.rest, quote) {
			l.take(len(quote))
			break
		}
		if l.rest[0] != '\\' {
			body.WriteString(l.take(1))
		} else if raw {
			body.WriteString(l.take(2))
		} else {
			body.WriteString(l.escape())
		}
	}
	return body.String()
}

func (l *lexer) escape() string {
	switch pair := l.take(2); pair {
	case `\n`:
		return "\n"
	case `\t`:
		return "\t"
	case `\\`, `\"`, `\'`, "\\`", `\/`:
		return pair[1:]
	case `\x`:
		const digits = "0123456789abcdef"
		if code := strings.ToLower(l.rest[:min(2, len(l.rest))]); len(code) == 2 && strings.Trim(code, digits) == "" {
			l.take(2)
			return string(rune(strings.IndexByte(digits, code[0])<<4 | strings.IndexByte(digits, code[1])))
		}
		return pair
	default:
		return pair
	}
}
