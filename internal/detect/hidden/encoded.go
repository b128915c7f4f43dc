package hidden

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

const (
	// minRun is the shortest run that is decoded. Shorter ones read as text by chance.
	minRun = 16
	// minWrapped is the shortest line of an encoder that wraps its output.
	minWrapped = 60
	// minPrefix is how much readable text counts even though other bytes follow.
	minPrefix = 32
)

var percentBytes = &ascii.Set{ascii.Base64[0] | 1<<'%' | 1<<'.' | 1<<'!' | 1<<'*', ascii.Base64[1] | 1<<('~'-64)}

// readable returns how many bytes at the start of data are printable text.
func readable(data []byte) int {
	for i := 0; i < len(data); {
		if c := data[i]; c-' ' <= '~'-' ' || c == '\n' || c == '\r' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError || !unicode.IsGraphic(r) && !invisible(r) {
			return i
		}
		i += size
	}
	return len(data)
}

// Encoded looks for base64 or hex that decodes to text, starting at i or after
// any slash, dash, dot or underscore before limit.
func Encoded(text string, i, limit int) (c detect.Concealed, next int) {
	for ; i+minRun <= limit; i = ascii.Alnum.Skip(text, i) + 1 {
		if ascii.Escaped(text, i) {
			i++
		} else if strings.HasPrefix(text[i:], "0x") {
			i += 2
		}
		if i+minRun > limit {
			break
		}
		// Nearly every run fails on its first bytes, before anything is allocated.
		var head [minRun]byte
		var out [minRun]byte
		copy(head[:], text[i:])
		if ascii.Hex.All(text[i : i+minRun]) {
			if n, _ := hex.Decode(out[:], head[:]); startsReadable(out[:n]) {
				return decode(text, i, &ascii.Hex)
			}
		}
		if !textLike(head[0]) {
			continue
		}
		standardise(head[:])
		if n, err := base64.RawStdEncoding.Decode(out[:], head[:]); err == nil && startsReadable(out[:n]) {
			return decode(text, i, &ascii.Base64)
		}
	}
	return c, limit
}

// textLike reports whether base64 of text can start with c: the others begin a control or continuation byte.
func textLike(c byte) bool {
	return c-'I' <= 'Z'-'I' || c-'a' <= 'f'-'a' || c-'w' <= 'z'-'w' || c-'0' <= '8'-'0' || c == 'C' || c == 'D'
}

// startsReadable is like readable, for data that may end inside a character.
func startsReadable(data []byte) bool {
	n := readable(data)
	return n == len(data) || n > 0 && !utf8.FullRune(data[n:])
}

// standardise turns the URL alphabet of base64 into the standard one.
func standardise(run []byte) {
	for i, c := range run {
		switch c {
		case '-':
			run[i] = '+'
		case '_':
			run[i] = '/'
		}
	}
}

// decode reads the run at start, over as many lines as it is wrapped on.
func decode(text string, start int, alphabet *ascii.Set) (detect.Concealed, int) {
	end := alphabet.Skip(text, start)
	run := []byte(text[start:end])
	for width, line := end-start, end-start; width >= minWrapped && width%4 == 0 && line == width; {
		from := ascii.Spaces.Skip(text, end)
		if ascii.Escaped(text, end+1) {
			from = end + 2
		}
		to := alphabet.Skip(text, from)
		line = to - from
		// A shorter line is the last one only if nothing else is on it.
		if from == end || line == 0 || line > width || line < width && (ascii.At(text, to) == ' ' || ascii.At(text, to) == ':' || alphabet == &ascii.Base64 && line%4 != 0 && ascii.At(text, to) != '=') {
			break
		}
		run, end = append(run, text[from:to]...), to
	}
	var data []byte
	if alphabet == &ascii.Hex {
		data, _ = hex.AppendDecode(nil, run[:len(run)&^1])
	} else {
		standardise(run)
		data, _ = base64.RawStdEncoding.AppendDecode(nil, run)
		for padding := 0; padding < 2 && ascii.At(text, end) == '='; padding++ {
			end++
		}
	}
	n := readable(data)
	if n < len(data) && n < minPrefix || !language(data[:n]) {
		return detect.Concealed{}, end
	}
	return detect.Concealed{Start: start, End: end, How: encoded, Text: string(data[:n])}, end
}

// language reports whether printable data is mostly words and numbers, which chance rarely gives.
func language(data []byte) bool {
	words, same := 0, 0
	for i, c := range data {
		if ascii.Alnum.Has(c) || c == ' ' || c >= utf8.RuneSelf {
			words++
		}
		if i > 0 && c == data[i-1] {
			same++
		}
	}
	return len(data) >= 10 && (len(data) >= minPrefix || words*4 >= len(data)*3 && same*2 < len(data))
}

// Percent decodes the percent-encoded run around the "%" at i, from floor at the earliest.
func Percent(text string, i, floor int) (c detect.Concealed, next int) {
	start, end := percentBytes.Back(text, max(i, floor), floor), percentBytes.Skip(text, i)
	if ascii.Escaped(text, start) {
		start++
	}
	// No escape that a text needs is below %09, and format verbs such as %02x are.
	if end-start < minRun-4 || text[i+1] == '0' && text[i+2] < '9' {
		return c, end
	}
	run := text[start:end]
	// A stray "%" must not keep the rest from being read.
	var escaped strings.Builder
	for j := range len(run) {
		if escaped.WriteByte(run[j]); run[j] == '%' && (!ascii.Hex.Has(ascii.At(run, j+1)) || !ascii.Hex.Has(ascii.At(run, j+2))) {
			escaped.WriteString("25")
		}
	}
	decoded, err := url.QueryUnescape(escaped.String())
	if err != nil || readable([]byte(decoded)) < min(len(decoded), minPrefix) {
		return c, end
	}
	return detect.Concealed{Start: start, End: end, How: encoded, Text: strings.ToValidUTF8(decoded, "")}, end
}
