package tool

import (
	"strings"
	"unicode"
)

// maxWords bounds the words taken from one name or value. Longer ones are prose.
const maxWords = 48

// words splits a name at separators and changes of case, into lower-case stems.
func words(name string) []string {
	var all []string
	runes := []rune(name[:min(len(name), 512)])
	start := 0
	for i := 0; i <= len(runes) && len(all) < maxWords; i++ {
		letter := i < len(runes) && unicode.IsLetter(runes[i])
		hump := letter && i > start && unicode.IsUpper(runes[i]) &&
			(unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2]))
		if letter && !hump {
			continue
		}
		if i > start {
			all = append(all, stem(strings.ToLower(string(runes[start:i]))))
		}
		if start = i; !letter {
			start++
		}
	}
	return all
}

// stem drops the ending of a plural or of the third person.
func stem(word string) string {
	switch {
	case len(word) <= 3, !strings.HasSuffix(word, "s"), strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"), strings.HasSuffix(word, "is"), strings.HasSuffix(word, "js"):
		return word
	case strings.HasSuffix(word, "ies") && word != "cookies":
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "shes"), strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "xes"), strings.HasSuffix(word, "ches") && !strings.HasSuffix(word, "caches"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}
