package sql

import (
	"strings"

	"picket/internal/effect/spell"
)

// A token is an upper-cased word, a punctuation mark, or quoted text.
type token struct {
	text string
	// quote is 0 for a word or mark, '\'' for a string and '"' for a quoted name.
	quote byte
}

type statement []token

// A dialect settles the points on which servers read the same text differently.
type dialect struct{ backslash, hash, slashes, nested, dollar bool }

var (
	standard   = dialect{nested: true, dollar: true}
	plain      = dialect{}
	mysql      = dialect{backslash: true, hash: true}
	javascript = dialect{backslash: true, slashes: true}
)

// split cuts text into statements, dropping comments.
func split(text string, d dialect) []statement {
	var all []statement
	var current statement
	end := func() {
		if len(current) > 0 {
			all, current = append(all, current), nil
		}
	}
	for text = strings.TrimPrefix(text, "\ufeff"); text != ""; {
		c, n := text[0], 1
		switch {
		case c <= ' ':
		case c == ';':
			end()
		case strings.HasPrefix(text, "--") && !d.slashes && (!d.hash || len(text) == 2 || text[2] <= ' '),
			c == '#' && d.hash, strings.HasPrefix(text, "//") && d.slashes:
			if n = strings.IndexAny(text, "\r\n"); n < 0 {
				n = len(text)
			}
		case strings.HasPrefix(text, "/*!") && d.hash: // MySQL runs what is in such a comment
			n = len(text) - len(strings.TrimLeft(text[3:], "0123456789"))
		case strings.HasPrefix(text, "*/"):
			n = 2
		case strings.HasPrefix(text, "/*"):
			n = commentLength(text, d.nested)
		case c == '\'' || c == '"' || c == '`':
			for ; n < len(text) && text[n] != c; n++ {
				if text[n] == '\\' && d.backslash {
					n++
				}
			}
			body := text[1:min(n, len(text))]
			if c == '`' {
				c = '"'
			}
			if last := len(current) - 1; last >= 0 && c == '\'' && current[last] == (token{text: "N"}) {
				current = current[:last]
			}
			current, n = append(current, token{body, c}), min(n+1, len(text))
		case c == '$' && d.dollar && dollarTag(text) != "":
			tag := dollarTag(text)
			body, rest, _ := strings.Cut(text[len(tag):], tag)
			current, n = append(current, token{body, '\''}), len(text)-len(rest)
		case spell.NameByte(c):
			for n < len(text) && spell.NameByte(text[n]) {
				n++
			}
			if word := strings.ToUpper(text[:n]); word == "GO" && (n == len(text) || text[n] == '\n' || text[n] == '\r') {
				end()
			} else {
				current = append(current, token{text: word})
			}
		case c == '[' && !d.slashes, c == ']' && !d.slashes:
		default:
			current = append(current, token{text: text[:1]})
		}
		text = text[n:]
	}
	end()
	return all
}

func dollarTag(text string) string {
	for n := 1; n < len(text) && spell.NameByte(text[n]); n++ {
		if text[n] == '$' {
			return text[:n+1]
		}
	}
	return ""
}

func commentLength(text string, nested bool) int {
	depth := 1
	for n := 2; n+1 < len(text); n++ {
		switch pair := text[n : n+2]; {
		case pair == "*/":
			if depth--; depth == 0 {
				return n + 2
			}
			n++
		case pair == "/*" && nested:
			depth++
			n++
		}
	}
	return len(text)
}

// at returns the word or mark at i, or "".
func (s statement) at(i int) string {
	if i < 0 || i >= len(s) || s[i].quote != 0 {
		return ""
	}
	return s[i].text
}

// find returns where the words first stand in a row, or -1.
func (s statement) find(words ...string) int {
next:
	for i := range s {
		for j, word := range words {
			if s.at(i+j) != word {
				continue next
			}
		}
		return i
	}
	return -1
}

func (s statement) has(words ...string) bool { return s.find(words...) >= 0 }

// cut splits s around each word that is outside parentheses.
func (s statement) cut(word string) []statement {
	var parts []statement
	depth, start := 0, 0
	for i := range s {
		switch s.at(i) {
		case "(":
			depth++
		case ")":
			depth--
		case word:
			if depth == 0 {
				parts, start = append(parts, s[start:i]), i+1
			}
		}
	}
	return append(parts, s[start:])
}

// name returns the last part of the first qualified name in s, in lower case.
func (s statement) name() string {
	i := 0
	for spell.In(s.at(i), "IF NOT EXISTS ONLY FROM TABLE TABLES INTO LOW_PRIORITY QUICK IGNORE CONCURRENTLY *") {
		i++
	}
	if s.at(i) == "#" {
		return "temp"
	}
	for s.at(i+1) == "." {
		i += 2
	}
	if i >= len(s) {
		return ""
	}
	return strings.ToValidUTF8(strings.ToLower(s[i].text[:min(len(s[i].text), 80)]), "")
}
