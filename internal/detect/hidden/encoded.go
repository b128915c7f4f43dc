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

// sextets holds the value of each base64 digit from "+" to "z", plus one, in either alphabet.
const sextets = "\x3f\x00\x3f\x00\x40\x35\x36\x37\x38\x39\x3a\x3b\x3c\x3d\x3e\x00\x00\x00\x00\x00\x00\x00" +
	"\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x00\x00\x00\x00\x40\x00" +
	"\x1b\x1c\x1d\x1e\x1f\x20\x21\x22\x23\x24\x25\x26\x27\x28\x29\x2a\x2b\x2c\x2d\x2e\x2f\x30\x31\x32\x33\x34"

// MayEncode is a quick first test for [Encoded], which nearly every name and path fails.
func MayEncode(text string, i int) bool {
	if i+minRun > len(text) {
		return false
	}
	var bits uint32
	for _, c := range []byte(text[i : i+4]) {
		if c -= '+'; int(c) >= len(sextets) || sextets[c] == 0 {
			return false
		}
		bits = bits<<6 | uint32(sextets[c]-1)
	}
	// Three ASCII characters, or the first bytes of a longer one.
	return bits&0x808080 == 0 || bits&0xc0c000 == 0xc08000 || bits&0x80c0c0 == 0x00c080 || bits&0x8080c0 == 0x0000c0 ||
		ascii.Hex.Has(text[i+2]) && ascii.Hex.Has(text[i+3]) && ascii.Hex.Has(text[i+4]) && ascii.Hex.Has(text[i+5])
}

// Encoded reads the base64 or hex at i, if it decodes to text.
func Encoded(text string, i int) (c detect.Concealed, next int) {
	if strings.HasPrefix(text[i:], "0x") {
		i += 2
	}
	if i+minRun > len(text) || !ascii.Base64.All(text[i:i+minRun]) {
		return c, i
	}
	// Most other runs fail on their first bytes, before anything is allocated.
	var head, out [minRun]byte
	copy(head[:], text[i:])
	if ascii.Hex.All(text[i : i+minRun]) {
		if n, _ := hex.Decode(out[:], head[:]); startsReadable(out[:n]) {
			return decode(text, i, &ascii.Hex)
		}
	}
	standardise(head[:])
	if n, err := base64.RawStdEncoding.Decode(out[:], head[:]); err == nil && startsReadable(out[:n]) {
		return decode(text, i, &ascii.Base64)
	}
	return c, i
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
