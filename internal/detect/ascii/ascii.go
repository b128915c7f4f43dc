// Package ascii holds the byte-level helpers that the detectors share.
// Nothing here allocates or needs initialising.
package ascii

import "strings"

// A Set is a set of bytes, one bit each. Sets are written as constants so that
// they cost nothing at start-up: byte c is bit c%64 of word c/64.
type Set [4]uint64

// The bits of the digits in a [Set]'s first word, and of the letters in its second.
const (
	DigitBits  = 0x3ff << '0'
	UpperBits  = 0x3ffffff << ('A' - 64)
	LowerBits  = 0x3ffffff << ('a' - 64)
	LetterBits = UpperBits | LowerBits
	HexBits    = 0x3f<<('A'-64) | 0x3f<<('a'-64)
	// Underscore belongs to the second word.
	Underscore = 1 << ('_' - 64)
)

// Common sets.
var (
	Digits  = Set{DigitBits}
	Letters = Set{0, LetterBits}
	Lowers  = Set{0, LowerBits}
	Hex     = Set{DigitBits, HexBits}
	Alnum   = Set{DigitBits, LetterBits}
	Word    = Set{DigitBits, LetterBits | Underscore}
	Slug    = Set{DigitBits | 1<<'-', LetterBits | Underscore}
	Dotted  = Set{DigitBits | 1<<'-' | 1<<'.', LetterBits | Underscore}
	Base64  = Set{DigitBits | 1<<'+' | 1<<'/' | 1<<'-', LetterBits | Underscore} // both alphabets
	Token   = Set{DigitBits | 1<<'+' | 1<<'/' | 1<<'-' | 1<<'.', LetterBits | Underscore | 1<<('~'-64)}
	Blanks  = Set{1<<' ' | 1<<'\t'}
	Spaces  = Set{1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'}
)

// Has reports whether c is in s.
func (s *Set) Has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

// Skip returns the first index from i whose byte is not in s, or len(text).
func (s *Set) Skip(text string, i int) int {
	for i < len(text) && s.Has(text[i]) {
		i++
	}
	return i
}

// Find returns the first index from i whose byte is in s, or len(text).
func (s *Set) Find(text string, i int) int {
	for i < len(text) && !s.Has(text[i]) {
		i++
	}
	return i
}

// Back returns the start of the run of bytes in s that ends at i, but no less than floor.
func (s *Set) Back(text string, i, floor int) int {
	for floor = max(floor, 0); i > floor && s.Has(text[i-1]); {
		i--
	}
	return i
}

// All reports whether every byte of text is in s.
func (s *Set) All(text string) bool { return s.Skip(text, 0) == len(text) }

// Any reports whether some byte of text is in s.
func (s *Set) Any(text string) bool { return s.Find(text, 0) < len(text) }

// At returns text[i], or 0 outside the text.
func At(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// Digit reports whether c is 0 to 9.
func Digit(c byte) bool { return c-'0' < 10 }

// Upper reports whether c is A to Z.
func Upper(c byte) bool { return c-'A' < 26 }

// Lower reports whether c is a to z.
func Lower(c byte) bool { return c-'a' < 26 }

// Letter reports whether c is a letter.
func Letter(c byte) bool { return Lower(c | 0x20) }

// Fold returns c in lower case.
func Fold(c byte) byte {
	if Upper(c) {
		return c | 0x20
	}
	return c
}

// HasPrefix reports whether text starts with lower, in any letter case.
func HasPrefix(text, lower string) bool {
	if len(text) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if Fold(text[i]) != lower[i] {
			return false
		}
	}
	return true
}

// HasSuffix reports whether text ends with lower, in any letter case.
func HasSuffix(text, lower string) bool {
	return len(text) >= len(lower) && HasPrefix(text[len(text)-len(lower):], lower)
}

// Contains reports whether text holds any of lowers, in any letter case.
func Contains(text string, lowers ...string) bool {
	for _, lower := range lowers {
		for i := 0; i+len(lower) <= len(text); i++ {
			if text[i]|0x20 == lower[0]|0x20 && HasPrefix(text[i:], lower) {
				return true
			}
		}
	}
	return false
}

// A Buffer holds one word in lower case, for a switch that does not allocate.
type Buffer [24]byte

// Fold returns word in lower case, or nothing if it does not fit.
func (b *Buffer) Fold(word string) []byte {
	if len(word) > len(b) {
		return nil
	}
	for i := range len(word) {
		b[i] = Fold(word[i])
	}
	return b[:len(word)]
}

// LastWord splits off the last run of letters in text, minding camel case:
// "dbAPIKey2" gives "Key", then "API", then "db".
func LastWord(text string) (rest, word string) {
	end := len(text)
	for end > 0 && !Letter(text[end-1]) {
		end--
	}
	start := Lowers.Back(text, end, 0)
	if start == end {
		for start > 0 && Upper(text[start-1]) {
			start--
		}
	} else if Upper(At(text, start-1)) {
		start--
	}
	return text[:start], text[start:end]
}

// Before returns up to n bytes that precede i on its line.
func Before(text string, i, n int) string {
	text = text[max(0, i-n):i]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// Escaped reports whether text[i] is the letter of an escape such as \n, which
// parts two words in quoted text although it looks like the start of the second.
func Escaped(text string, i int) bool {
	c := At(text, i)
	return At(text, i-1) == '\\' && (c == 'n' || c == 'r' || c == 't')
}

// PastEscape steps over the tail of an escape that looks like the start of the
// word at i: \n, \u003d, %3D or a terminal colour.
func PastEscape(text string, i int) int {
	switch before := At(text, i-1); {
	case Escaped(text, i):
		return i + 1
	case before == '%' && Digit(text[i]) && Hex.Has(At(text, i+1)):
		return i + 2
	case before == '\\' && strings.HasPrefix(text[i:], "u00") && i+5 < len(text):
		return i + 5
	case before == '[' || before == ';':
		if end := Digits.Skip(text, i); At(text, end) == 'm' && Starts(text, end+1) {
			return end + 1
		}
	}
	return i
}

// Starts reports whether a word can start at i.
func Starts(text string, i int) bool {
	if !Alnum.Has(At(text, i-1)) || Escaped(text, i-1) {
		return true
	}
	// A terminal colour, such as ESC[31m.
	return text[i-1] == 'm' && strings.Contains(text[max(0, i-12):i], "\x1b[")
}
