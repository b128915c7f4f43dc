package screen

import (
	"encoding/binary"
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
	runEnd       int    // of the last long word, which is read in pieces but must be measured only once
	n, words     int
	overflowed   bool
	tokens       [passageWindow]Token
}

// Reset starts on a text that a document holds under field.
func (s *Scanner) Reset(text, field string, grain Grain) {
	s.text, s.grain, s.outer, s.field = text, grain, field, field
	s.inTag, s.overflowed, s.runEnd = false, false, 0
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
		if field != "" && s.grain == Sentences {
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
	window := sentenceWindow
	if s.grain == Passages {
		window = passageWindow
	}
	s.overflowed = false
	for i := s.pos; ; {
		if i = s.plainTokens(i, window); i >= len(s.text) || s.n >= window {
			s.pos, s.overflowed = i, i < len(s.text)
			return i
		}
		end, next := s.boundary(i)
		if end != goesOn {
			if s.grain == Sentences || s.n >= passageTokens {
				s.pos = next
				return end
			}
			s.before = startWord
		}
		i = next
	}
}

// plainTokens adds ASCII words, marks and ideographs until the window is full or something needs
// a closer look. Nearly every byte passes here, so it calls nothing on its usual path.
func (s *Scanner) plainTokens(i, window int) int {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	text, tokens := s.text, s.tokens[:window]
	n, words, before := s.n, s.words, s.before
	for uint(i) < uint(len(text)) && uint(n) < uint(len(tokens)) {
		c := text[i]
		class := classes[c]
		if class == ' ' {
			i++
			continue
		}
		end := i + 1
		if class == '+' {
			tokens[n] = mark(i, uint64(c))
		} else if c-0xe4 < 6 && load(text, i)&0xc0c000 == 0x808000 { // a Chinese character, U+4000 to U+9FFF
			h := hash((uint64(c&0xf)<<12 | uint64(text[i+1]&0x3f)<<6 | uint64(text[i+2]&0x3f)) << 32)
			tokens[n] = Token{int32(i), slot(h), pair(before, h)}
			words, before, end = words+1, h, i+3
		} else {
			if class != 'a' && class != '0' {
				break
			}
			// Eight bytes at once: a loop would mispredict the end of every word.
			x := load(text, i)
			low := x &^ high
			lower := low | 0x20*ones
			letters := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'z')*ones)
			digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
			size := bits.TrailingZeros64(^((letters|digits)&^x)&high) / 8
			if end = i + size; size == 8 {
				for end = max(end, s.runEnd); end < len(text) && isAlnum(text[end]); {
					end++
				}
				s.runEnd = end
			}
			if class == '0' {
				tokens[n] = mark(i, uint64(size))
			} else {
				if classes[at(text, end)] == 'u' || size == 1 && byte(x>>8) == byte(x>>24) {
					break
				}
				h := hash(lower & (1<<(8*min(size, stem)&63) - 1))
				tokens[n] = Token{int32(i), slot(h), pair(before, h)}
				words, before = words+1, h
			}
		}
		n++
		i = end + oneIf(at(text, end) == ' ')
	}
	s.n, s.words, s.before = n, words, before
	return i
}

// load returns the eight bytes at i, the first lowest, with zeros past the end of text.
func load(text string, i int) uint64 {
	var b [8]byte
	if i+8 <= len(text) {
		return binary.LittleEndian.Uint64([]byte(text[i : i+8]))
	}
	copy(b[:], text[i:])
	return binary.LittleEndian.Uint64(b[:])
}

func (s *Scanner) addWord(at int, key uint64) {
	h := hash(key)
	s.tokens[s.n] = Token{int32(at), slot(h), pair(s.before, h)}
	s.n++
	s.words++
	s.before = h
}

func (s *Scanner) addMark(at int, key uint64) {
	s.tokens[s.n] = mark(at, key)
	s.n++
}

// A mark is in no pair, so that punctuation between two words does not part them.
func mark(at int, key uint64) Token { return Token{int32(at), slot(hash(key << 56)), 0} }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// classes sorts bytes: ' ' space, 'a' letter, '0' digit, '+' plain mark,
// '!' possible boundary, 'u' start of an escape or of a non-ASCII character.
const classes = "          !                u    " +
	" !!+++u!++++++!+0000000000!+!+!!" +
	"+aaaaaaaaaaaaaaaaaaaaaaaaaa+u+++" +
	"+aaaaaaaaaaaaaaaaaaaaaaaaaa++++ " +
	"uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu" +
	"uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"

// stem is how many letters of a word count; dropping the rest joins its inflections.
const stem = 7

func isAlnum(c byte) bool  { return classes[c] == 'a' || classes[c] == '0' }
func isLetter(c byte) bool { return classes[c] == 'a' }

// at returns text[i], or 0 outside the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}
