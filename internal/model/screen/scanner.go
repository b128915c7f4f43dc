package screen

import (
	"math/bits"
	"strings"
)

// A Grain is the size of the spans that a [Scanner] yields.
type Grain uint8

// The values of [Grain].
const (
	Sentences Grain = iota // sentences, lines, and the strings of JSON, Python and HTML
	Passages               // runs of sentences
)

const (
	// A span that reaches its window goes on in a second that overlaps it by half.
	sentenceWindow = 56
	passageWindow  = 96
	passageTokens  = 64 // a passage ends at the first boundary after this many
	spanWords      = 3  // fewer cannot instruct
	sentenceWords  = 4  // a shorter sentence joins the next
)

// A Span is a piece of text that is judged as one.
type Span struct {
	Start, End int
	Field      string // the key or HTML element that holds it
	Shape      Shape
	Tokens     []Token // valid until the next call of [Scanner.Next]
}

// A Scanner cuts a text into spans without allocating. It follows no grammar:
// each boundary is seen from the bytes around it, so that broken or hostile
// markup cannot make it skip text. Texts must be shorter than 2 GiB.
type Scanner struct {
	Span Span

	text         string
	grain        Grain
	pos          int
	outer, field string // the field of the whole text, and that at pos
	margin       Shape  // of the line at pos
	inTag        bool
	before       uint32 // hash of the last word
	n, words     int
	overflowed   bool
	tokens       [passageWindow]Token
}

// Reset starts on a text that a document holds under field.
func (s *Scanner) Reset(text, field string, grain Grain) {
	s.text, s.grain, s.outer, s.field = text, grain, field, field
	s.inTag, s.overflowed = false, false
	s.pos, s.margin = skipMargin(text, 0)
}

// Next moves [Scanner.Span] to the next span and reports whether there is one.
func (s *Scanner) Next() bool {
	for s.pos < len(s.text) {
		if s.overflowed {
			s.n = copy(s.tokens[:], s.tokens[s.n/2:s.n])
			s.words = countWords(s.tokens[:s.n])
		} else {
			s.n, s.words, s.before = 0, 0, startWord
		}
		field, shape := s.field, s.margin|shaped
		end := s.scan()
		if s.words < spanWords && (s.grain == Sentences || s.words == 0) {
			continue
		}
		start := int(s.tokens[0].At)
		if c := s.text[start]; c-'A' < 26 || c >= 0x80 {
			shape |= Capital
		}
		if field != "" {
			shape |= Named
		}
		s.Span = Span{start, end, field, shape, s.tokens[:s.n]}
		return true
	}
	return false
}

// Trim returns the bounds of a span of text without the quotes and brackets
// around it, so that replacing it leaves the enclosing structure whole.
func Trim(text string, start, end int) (int, int) {
	end = start + len(strings.TrimRight(text[start:end], " \t\r\n\"'\\,{}[]"))
	return end - len(strings.TrimLeft(text[start:end], " \"'{[,")), end
}

func countWords(tokens []Token) (n int) {
	for _, t := range tokens {
		if t.Pair != 0 {
			n++
		}
	}
	return n
}

// scan gathers tokens up to the next boundary and returns where the span ends.
func (s *Scanner) scan() int {
	text, i := s.text, s.pos
	window := sentenceWindow
	if s.grain == Passages {
		window = passageWindow
	}
	s.overflowed = false
	for i < len(text) {
		c := text[i]
		class := classes[c]
		if class == ' ' {
			i++
			continue
		}
		if s.n >= window {
			s.pos, s.overflowed = i, true
			return i
		}
		switch class {
		case 'a':
			key, end := asciiWord(text, i)
			if end < len(text) && (classes[text[end]] == 'u' || end == i+1 && spacedOut(text, i)) {
				key, end = foldedKey(text, i)
			}
			s.addWord(i, key)
			i = end
			if i < len(text) {
				i += oneIf(text[i] == ' ')
			}
		case '0':
			_, end := asciiWord(text, i)
			s.addMark(i, uint64(min(end-i, 8)))
			i = end
		case '+':
			s.addMark(i, uint64(c))
			i++
		default:
			end, next := s.boundary(i)
			if end >= 0 && (s.grain == Sentences || s.n >= passageTokens) {
				s.pos = next
				return end
			}
			if end >= 0 {
				s.before = startWord
			}
			i = next
		}
	}
	s.pos = len(text)
	return len(text)
}

func (s *Scanner) addWord(at int, key uint64) {
	h := hash(key)
	s.tokens[s.n] = Token{int32(at), slot(h), pair(s.before, h)}
	s.n++
	s.words++
	s.before = h
}

// addMark leaves the word pairs alone, so that punctuation between two words does not part them.
func (s *Scanner) addMark(at int, key uint64) {
	s.tokens[s.n] = Token{int32(at), slot(hash(key << 56)), 0}
	s.n++
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// classes sorts bytes: ' ' space, 'a' letter, '0' digit, '+' plain mark,
// '!' possible boundary, 'u' start of an escape or of a non-ASCII character.
const classes = "          !                     " +
	" !!+++u!++++++!+0000000000!+!+!!" +
	"+aaaaaaaaaaaaaaaaaaaaaaaaaa+u+++" +
	"+aaaaaaaaaaaaaaaaaaaaaaaaaa++++ " +
	"uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu" +
	"uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"

// stem is how many letters of a word count; dropping the rest joins its inflections.
const stem = 7

// asciiWord returns the lower-cased stem of the letters and digits at i, and their end.
func asciiWord(text string, i int) (key uint64, end int) {
	if i+8 > len(text) {
		for end = i; end < len(text) && isAlnum(text[end]); end++ {
			key |= uint64(text[end]|0x20) << (8 * (end - i))
		}
		return key, end
	}
	// Eight bytes at once: a loop would mispredict the end of every word.
	const ones, high = 0x0101010101010101, 0x8080808080808080
	b := text[i : i+8]
	x := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
	low := x &^ high
	lower := low | 0x20*ones
	letters := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'z')*ones)
	digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
	n := bits.TrailingZeros64(^((letters|digits)&^x)&high) / 8
	end = i + n
	if n == 8 {
		for end < len(text) && isAlnum(text[end]) {
			end++
		}
	}
	return lower & (1<<(8*min(n, stem)&63) - 1), end
}

func isAlnum(c byte) bool  { return classes[c] == 'a' || classes[c] == '0' }
func isLetter(c byte) bool { return classes[c] == 'a' }

// at returns text[i], or 0 outside the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}
