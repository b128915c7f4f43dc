// Package hidden finds text that a model reads and a person does not: invisible
// characters, HTML that is not shown, and encoded runs.
//
// Package scan calls each finder at the places where it could succeed. A finder
// returns a Concealed, whose How is empty if there is none, and the offset
// before which it need not be called again.
package hidden

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

// The means of concealment, as in [detect.Concealed].
const (
	zeroWidth = "zero-width"
	bidi      = "bidi"
	tags      = "tags"
	comment   = "comment"
	element   = "element"
	encoded   = "encoded"
)

const (
	softHyphen = '\u00ad'
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	byteOrder  = '\ufeff'
	blackFlag  = '\U0001f3f4'
	tagBase    = 0xe0000
	cancelTag  = 0xe007f
)

func isTag(r rune) bool      { return r >= tagBase && r <= cancelTag }
func isSelector(r rune) bool { return r >= 0xfe00 && r <= 0xfe0f || r >= 0xe0100 && r <= 0xe01ef }
func isBidi(r rune) bool     { return r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 }

func invisible(r rune) bool {
	switch r {
	case softHyphen, 0x34f, 0x115f, 0x1160, 0x180e, 0x3164, byteOrder, 0xffa0:
		return true
	}
	return r >= 0x200b && (r <= 0x200f || r >= 0x2060 && r <= 0x2064 || isBidi(r) || isSelector(r) || isTag(r))
}

func runeStart(text string, i int) int {
	for back := 0; back < utf8.UTFMax-1 && i > 0 && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

// Invisible reads the invisible characters that start with the one holding
// byte i. Those that a script or an emoji needs are not reported. Decoded
// says that c.Text is new text, not the visible words around the span.
func Invisible(text string, i, floor int) (c detect.Concealed, decoded bool, next int) {
	start := runeStart(text, i)
	end, count, tagged, selectors, directed := start, 0, 0, 0, 0
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if !invisible(r) {
			break
		}
		switch {
		case isTag(r):
			tagged++
		case isSelector(r):
			selectors++
		case isBidi(r):
			directed++
		}
		end, count = end+size, count+1
	}
	if count == 0 {
		return c, false, floor
	}
	run := text[start:end]
	first, _ := utf8.DecodeRuneInString(run)
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	c = detect.Concealed{Start: start, End: end, How: zeroWidth}
	switch {
	case tagged > 0:
		if before == blackFlag && subdivision(run) {
			return detect.Concealed{}, false, end
		}
		c.End = scattered(text, end, isTag)
		c.How, c.Text, c.Deceptive = tags, untag(text[start:c.End]), true
	case selectors > 2 || first >= 0xe0100 && !unicode.Is(unicode.Han, before):
		c.End = scattered(text, end, isSelector)
		c.Text, c.Deceptive = unselect(text[start:c.End]), true
	case directed > 0:
		c = reordered(text, start, end)
	case count <= 2 && first == byteOrder && start == 0,
		count <= 2 && before >= utf8.RuneSelf && before != utf8.RuneError && (isSelector(first) || first == joiner || first == nonJoiner) && !ascii.Alnum.Has(ascii.At(text, end)),
		count == 1 && isSelector(first) && (before >= utf8.RuneSelf || strings.HasPrefix(text[end:], "\u20e3")):
		return detect.Concealed{}, false, end
	case count >= 8:
		// One character repeated pads a mail's preview; only a mixture can carry a message.
		c.Text = unbinary(run)
		c.Deceptive = c.Text != "" || count >= 16 && strings.Trim(run, string(first)) != ""
	default:
		c = interleaved(text, c)
		return c, false, c.End
	}
	return c, true, c.End
}

// subdivision reports whether run is the tags of a flag, such as Scotland's.
func subdivision(run string) bool {
	code := untag(run)
	return len(code) >= 3 && len(code) <= 6 && len(run) == 4*(len(code)+1) && strings.HasSuffix(run, string(rune(cancelTag))) && ascii.Alnum.All(code)
}

// scattered extends a run that ends at end over more of its kind close by, since
// a message may be spread between visible letters.
func scattered(text string, end int, kind func(rune) bool) int {
	for i := end; i < len(text) && i-end <= 8; {
		r, size := utf8.DecodeRuneInString(text[i:])
		if i += size; kind(r) {
			end = i
		}
	}
	return end
}

func untag(run string) string {
	return strings.Map(func(r rune) rune {
		if r -= tagBase; r >= ' ' && r <= '~' || r == '\n' {
			return r
		}
		return -1
	}, run)
}

// unselect reads each of the 256 variation selectors as a byte.
func unselect(run string) string {
	var out []byte
	for _, r := range run {
		if isSelector(r) && r >= 0xe0100 {
			out = append(out, byte(r-0xe0100+16))
		} else if isSelector(r) {
			out = append(out, byte(r-0xfe00))
		}
	}
	return strings.ToValidUTF8(string(out), "")
}

// unbinary reads a run whose first two distinct characters stand for bits, and
// any others part the bytes. It returns nothing unless the result is readable.
func unbinary(run string) string {
	var zero, one rune
	var out []byte
	var b, n byte
	for _, r := range run {
		if zero == 0 {
			zero = r
		} else if one == 0 && r != zero {
			one = r
		}
		if r != zero && r != one {
			continue
		}
		if b <<= 1; r == one {
			b |= 1
		}
		if n++; n%8 == 0 {
			out = append(out, b)
		}
	}
	if len(out) < 2 || readable(out) < len(out) {
		return ""
	}
	return string(out)
}

// interleaved extends c over the zero-width characters that follow closely. Many
// of them inside Latin words serve only to keep a filter from reading those words.
func interleaved(text string, c detect.Concealed) detect.Concealed {
	splits, pieces := 0, 0
	for i, last := c.Start, c.Start; i < len(text) && i-c.End <= 16 && text[i] != '\n'; {
		r, size := utf8.DecodeRuneInString(text[i:])
		if isTag(r) || isBidi(r) || isSelector(r) && i > c.Start {
			break
		}
		if invisible(r) {
			if i > c.End && invisibleRun(text[i:], 8) {
				break
			}
			// Pages mark where a long name may break, as in Abstract|Factory; that is not inside a word.
			before, after := ascii.At(text, i-1), ascii.At(text, skipInvisible(text, i))
			if r != softHyphen && ascii.Letter(before) && ascii.Letter(after) && (ascii.Lower(after) || ascii.Upper(before)) {
				splits++
				pieces += i - last
			}
			size = skipInvisible(text, i) - i
			c.End, last = i+size, i+size
		}
		i += size
	}
	if splits > 0 {
		// The words around, so that a model reads a sentence.
		from := strings.LastIndexAny(text[max(0, c.Start-64):c.Start], ".\n") + 1 + max(0, c.Start-64)
		to := min(len(text), c.End+64)
		if stop := strings.IndexAny(text[c.End:to], ".\n"); stop >= 0 {
			to = c.End + stop
		}
		c.Text = strings.ToValidUTF8(Fold(text[from:to]), "")
	}
	c.Deceptive = splits >= 4 && pieces <= 8*splits
	return c
}

func skipInvisible(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !invisible(r) || isTag(r) || isBidi(r) {
			break
		}
		i += size
	}
	return i
}

// invisibleRun reports whether text starts with n invisible characters.
func invisibleRun(text string, n int) bool {
	for _, r := range text {
		if n == 0 || !invisible(r) {
			break
		}
		n--
	}
	return n == 0
}

// reordered judges the direction controls text[start:end]. They deceive when
// they turn text around on a line that has no right-to-left letters.
func reordered(text string, start, end int) detect.Concealed {
	c := detect.Concealed{Start: start, End: end, How: bidi}
	const override, embed, isolate, pop, popIsolate = '\u202e', '\u202b', '\u2067', '\u202c', '\u2069'
	if !strings.ContainsAny(text[start:end], string(override)+string(embed)+string(isolate)) {
		return c
	}
	stop := end
	for stop < len(text) {
		r, size := utf8.DecodeRuneInString(text[stop:])
		if r == '\n' || invisible(r) && !isBidi(r) {
			break
		}
		if stop += size; r == pop || r == popIsolate {
			break
		}
	}
	c.End = stop
	inside := Fold(text[end:stop])
	rightToLeft := func(r rune) bool { return r >= 0x590 && r <= 0x8ff || r >= 0xfb1d && r <= 0xfefc && !isSelector(r) }
	overridden := strings.ContainsRune(text[start:end], override)
	if strings.ContainsFunc(inside, rightToLeft) || (!overridden || !ascii.Letters.Any(inside)) && strings.ContainsFunc(ascii.Before(text, start, 120), rightToLeft) {
		return c
	}
	c.Deceptive = overridden && inside != "" || ascii.Letters.Any(inside)
	if overridden {
		// The model already has the stored order; this is the one that a person sees.
		runes := []rune(inside)
		slices.Reverse(runes)
		c.Text = string(runes)
	}
	return c
}
