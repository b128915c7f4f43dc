// Package spell compares words. Its lists are strings of words separated by
// single spaces, which cost nothing at start-up.
package spell

import (
	"strings"
	"unicode"
)

// In reports whether word is in list.
func In(word, list string) bool {
	for at := 0; word != ""; at++ {
		next := strings.Index(list[at:], word)
		if next < 0 {
			break
		}
		at += next
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// AnyIn reports whether one of the runs of lower-case letters in name is in list.
func AnyIn(name, list string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if In(word, list) {
			return true
		}
	}
	return false
}

// Squeeze folds case and drops spaces and quotes, which differ between spellings of the same code.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r == '"' || r == '\'' || r == '`' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// NameByte reports whether c can be part of a name in SQL or a scripting language.
func NameByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Within reports whether text has one of the words of list in it, anywhere.
func Within(text, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if word != "" && strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// InDomain reports whether host is one of the domains of list, or lies under one.
func InDomain(host, list string) bool {
	for domain := range strings.SplitSeq(list, " ") {
		if rest, ok := strings.CutSuffix(host, domain); ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

// Quote spells words so that a POSIX shell gives them back.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
