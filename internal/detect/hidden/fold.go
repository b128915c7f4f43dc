package hidden

import (
	"strings"
	"unicode/utf8"

	"picket/internal/detect/ascii"
)

// plain returns the ASCII character that r passes for, -1 if r is invisible, and otherwise r.
func plain(r rune) rune {
	switch {
	case r > 0x3164 && r < 0xfe00: // most of Chinese, Japanese and Korean
	case r >= 0xff01 && r <= 0xff5e:
		return r - 0xff01 + '!'
	case r >= 0x2010 && r <= 0x2013, r == 0x2212:
		return '-'
	case r == 0xa0, r >= 0x2002 && r <= 0x200a, r == 0x202f, r == 0x3000:
		return ' '
	case invisible(r):
		return -1
	}
	return r
}

// Disguised reports whether the character that holds byte i is a full-width
// form, or a typographic space or dash that a digit follows.
func Disguised(text string, i int) bool {
	i = runeStart(text, i)
	r, size := utf8.DecodeRuneInString(text[i:])
	p := plain(r)
	return p != r && p >= 0 && (r >= 0xff01 || ascii.Digit(ascii.At(text, i+size)))
}

// Surroundings returns the bounds of the text that a disguised character at i
// can affect, from floor at the earliest. They cut no token, number or key block.
func Surroundings(text string, i, floor int) (start, end int) {
	const reach = 64 // a label and its value
	start = max(floor, i-reach)
	for start > floor && text[start] > ' ' && text[start] < utf8.RuneSelf {
		start--
	}
	last := i
	for end = i; end < len(text); {
		size := 1
		parts := text[end] == ' ' && ascii.Letter(ascii.At(text, end-1)) && ascii.Lower(ascii.At(text, end+1)) || strings.HasPrefix(text[end:], "\n\n")
		if text[end] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[end:])
			if p := plain(r); p < 0 || p != r && ascii.Alnum.Has(byte(p)) {
				last = end
			} else {
				parts = p == r
			}
		}
		if parts && end-last > reach {
			break
		}
		end += size
	}
	return start, end
}

// step returns the size of the first character of text, and its size once folded.
func step(text string) (size, folded int, r rune) {
	r, size = utf8.DecodeRuneInString(text)
	switch p := plain(r); {
	case p < 0:
		return size, 0, p
	case p != r:
		return size, 1, p
	}
	return size, size, -1
}

// Fold returns text as it reads: without invisible characters, and with
// full-width forms and typographic spaces and dashes in ASCII.
func Fold(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	kept := 0
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		size, folded, r := step(text[i:])
		if folded != size {
			out.WriteString(text[kept:i])
			if kept = i + size; folded > 0 {
				out.WriteByte(byte(r))
			}
		}
		i += size
	}
	out.WriteString(text[kept:])
	return out.String()
}

// An Unfolder turns offsets in Fold(Text) into offsets in Text. They must be asked for in rising order.
type Unfolder struct {
	Text       string
	at, folded int
}

// End maps the end of a span.
func (u *Unfolder) End(offset int) int {
	for u.folded < offset && u.at < len(u.Text) {
		size, folded, _ := step(u.Text[u.at:])
		u.at, u.folded = u.at+size, u.folded+folded
	}
	return u.at
}

// Start maps the start of a span, leaving out invisible characters before it.
func (u *Unfolder) Start(offset int) int {
	for u.End(offset); u.at < len(u.Text); {
		size, folded, _ := step(u.Text[u.at:])
		if folded > 0 {
			break
		}
		u.at += size
	}
	return u.at
}
