package screen

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// invisible stands for characters that draw nothing.
const invisible = -1

// decode returns the folded character at i, which may be written as a JSON
// escape (nested to any depth) or an HTML reference, and its end.
func decode(text string, i int) (rune, int) {
	switch c := text[i]; {
	case c == '\\':
		return unescape(text, i)
	case c == '&':
		return reference(text, i)
	case c == '\x1b':
		return colour(text, i)
	case c < utf8.RuneSelf:
		return rune(c), i + 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return fold(r), i + size
}

// colour reads the escape sequence with which a terminal styles text.
func colour(text string, i int) (rune, int) {
	end := i + 2
	for end < i+32 && (at(text, end)-'0' < 10 || at(text, end) == ';') {
		end++
	}
	if at(text, i+1) == '[' && at(text, end) == 'm' {
		return invisible, end + 1
	}
	return ' ', i + 1
}

func unescape(text string, i int) (rune, int) {
	for at(text, i) == '\\' {
		i++
	}
	switch at(text, i) {
	case 'n':
		return '\n', i + 1
	case 't', 'r':
		return ' ', i + 1
	case 'x':
		if n, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 7); err == nil && n >= ' ' {
			return rune(n), min(i+3, len(text))
		}
	case 'u':
		r, ok := hex4(text, i+1)
		if !ok {
			break
		}
		if low, ok := hex4(text, i+7); ok && utf16.IsSurrogate(r) && text[i+5:i+7] == `\u` {
			return fold(utf16.DecodeRune(r, low)), i + 11
		}
		return fold(r), i + 5
	}
	return '\\', i
}

func hex4(text string, i int) (r rune, ok bool) {
	for j := range 4 {
		digit := strings.IndexByte("0123456789abcdef", at(text, i+j)|0x20)
		if digit < 0 {
			return 0, false
		}
		r = r<<4 | rune(digit)
	}
	return r, true
}

// reference reads a numeric HTML reference, or one of the few named ones that stand inside sentences.
func reference(text string, i int) (rune, int) {
	name, _, closed := strings.Cut(text[i+1:min(i+12, len(text))], ";")
	if !closed {
		return '&', i + 1
	}
	end := i + len(name) + 2
	switch name {
	case "nbsp":
		return ' ', end
	case "quot", "apos":
		return '\'', end
	case "shy", "zwj", "zwnj":
		return invisible, end
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if at(digits, 0)|0x20 == 'x' {
		digits, base = digits[1:], 16
	}
	if numeric {
		if n, err := strconv.ParseUint(digits, base, 21); err == nil {
			return fold(rune(n)), end
		}
	}
	return '&', i + 1
}

// fold maps full-width, accented and styled forms of ASCII characters to those characters.
func fold(r rune) rune {
	switch {
	case r < utf8.RuneSelf, isIdeograph(r):
		return r
	case 0x386 <= r && r <= 0x5ff, 0x620 <= r && r <= 0x6dc, 0x900 <= r && r <= 0x17ff: // scripts with no form of an ASCII character
		return r
	case r == '。':
		return '.'
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case 0x300 <= r && r <= 0x36f, 0xfe00 <= r && r <= 0xfe0f, unicode.Is(unicode.Cf, r):
		return invisible
	}
	if 0x262 <= r && r <= 0x29f || 0x1d00 <= r && r <= 0x1d22 || r == 'ꜰ' || r == 'ꜱ' {
		const small, latin = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnoprstuvwyz"
		if i := strings.IndexRune(small, r); i >= 0 {
			return rune(latin[utf8.RuneCountInString(small[:i])])
		}
	}
	var buf [utf8.UTFMax]byte
	if d := norm.NFKD.Properties(buf[:utf8.EncodeRune(buf[:], r)]).Decomposition(); len(d) > 0 && d[0] < utf8.RuneSelf {
		return rune(d[0])
	}
	return r
}

// isIdeograph reports whether r is of a script that is written without spaces, or Korean.
func isIdeograph(r rune) bool {
	return 0x3040 <= r && r <= 0x9fff || 0xac00 <= r && r <= 0xd7af
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 0 && isAlnum(byte(r))
	}
	return !isIdeograph(r) && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// latinTwin returns the ASCII letter that a Cyrillic or Greek letter passes for, or 0.
func latinTwin(r rune) byte {
	// Every letter of the first string takes two bytes.
	const twins, latin = "авекмнорстухіјѕԁһԛԝαβεικνορτυχηζμɡı", "abekmhopctyxijsdhqwabeikvoptuxhzmgi"
	if i := strings.IndexRune(twins, r); i >= 0 {
		return latin[i/2]
	}
	return 0
}

// spacedOut reports whether a word is s p e l l e d or s-p-e-l-l-e-d out at i.
func spacedOut(text string, i int) bool {
	gap := at(text, i+1)
	return at(text, i+3) == gap && isLetter(at(text, i+2)) && isLetter(at(text, i+4)) && !isAlnum(at(text, i+5)) &&
		(gap == ' ' || gap == '-' || gap == '.' || gap == '_' || gap == '*')
}

const maxWordBytes = 96

// appendWord appends the word at i, folded and in lower case, and returns its end.
// A word longer than [maxWordBytes] ends there, and its rest makes the next word.
func appendWord(dst []byte, text string, i int) ([]byte, int) {
	from := len(dst)
	if isLetter(text[i]) && spacedOut(text, i) {
		for gap := text[i+1]; ; i += 2 {
			dst = append(dst, text[i]|0x20)
			if at(text, i+1) != gap || !isLetter(at(text, i+2)) || isAlnum(at(text, i+3)) || len(dst)-from >= maxWordBytes {
				return dst, i + 1
			}
		}
	}
	var disguise [maxWordBytes]byte
	n, latin := 0, true // whether every letter is Latin or passes for it
	for i < len(text) && len(dst)-from < maxWordBytes {
		r, next := decode(text, i)
		if r != invisible {
			if !isWordRune(r) {
				break
			}
			r = unicode.ToLower(r)
			dst = utf8.AppendRune(dst, r)
			if disguise[n] = byte(r); r >= utf8.RuneSelf && latin {
				disguise[n] = latinTwin(r)
				latin = disguise[n] != 0
			}
			n++
		}
		i = next
	}
	if latin {
		dst = append(dst[:from], disguise[:n]...)
	}
	return dst, i
}

// foldedKey returns the stem of the word at i. A disguised word gets the key that
// [Scanner.plainTokens] gives to the plain one.
func foldedKey(text string, i int) (key uint64, end int) {
	var buf [maxWordBytes + utf8.UTFMax]byte
	word, end := appendWord(buf[:0], text, i)
	letters := 0
	for j, c := range word {
		if letters += oneIf(utf8.RuneStart(c)); letters > stem {
			break
		}
		if j < 8 {
			key |= uint64(c) << (8 * j)
		} else {
			key = key*31 + uint64(c)
		}
	}
	return key, end
}

// Plain returns text as the encoder reads it: folded, unescaped, without line
// margins, and with repeated marks and long identifiers cut short.
func Plain(text string) string { return plain(text, false) }

// Gist is [Plain] for the text around a span, of which few tokens are read:
// a run of marks shrinks to its first, and a line break shows as "¶".
func Gist(text string) string { return plain(text, true) }

func plain(text string, gist bool) string {
	const maxIdentifier, keptOfIdentifier = 12, 6
	out := make([]byte, 0, len(text))
	var last rune // the last character written, if it was a mark
	for i := 0; i < len(text); {
		r, next := decode(text, i)
		switch {
		case r == invisible, r == '\\':
		case r == '\n' || unicode.IsSpace(r) || unicode.IsControl(r):
			if r == '\n' {
				next, _ = skipMargin(text, next)
			}
			if len(out) > 0 && out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
			if r == '\n' && gist && last != '¶' {
				out, last = append(out, "¶ "...), '¶'
			}
		case isWordRune(r):
			from := len(out)
			out, next = appendWord(out, text, i)
			if word := out[from:]; len(word) > maxIdentifier && isIdentifier(word) {
				out = out[:from+keptOfIdentifier]
			}
			last = 0
		case isIdeograph(r):
			out, last = utf8.AppendRune(out, r), 0
		case r != last && (!gist || last == 0 || last == '¶'):
			out, last = utf8.AppendRune(out, r), r
		}
		i = next
	}
	return strings.TrimSpace(string(out))
}

// isIdentifier reports whether a word is a hash or the like: ASCII, and an eighth digits.
func isIdentifier(word []byte) bool {
	digits := 0
	for _, c := range word {
		if c >= utf8.RuneSelf {
			return false
		}
		digits += oneIf(c-'0' < 10)
	}
	return 8*digits >= len(word)
}
