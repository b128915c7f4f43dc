package personal

import (
	"strings"

	"picket/internal/detect/ascii"
)

// A plan gives the lengths that a country's numbers have, as bits, by their first digit.
type plan struct {
	code    uint16
	lengths [10]uint32
}

// international reports whether d is a country code and a number that fits its plan.
func international(d []byte) bool {
	for size := 1; size <= 3 && d[0] != '0'; size++ {
		code := value(d[:size])
		for i := 0; i < len(plans) && int(plans[i].code) <= code; i++ {
			if int(plans[i].code) == code {
				// People keep the trunk prefix, as in +44 (0)20.
				return plans[i].fits(d[size:]) || d[size] == '0' && plans[i].fits(d[size+1:])
			}
		}
	}
	return false
}

func (p *plan) fits(national []byte) bool {
	return len(national) > 0 && p.lengths[national[0]-'0']>>len(national)&1 != 0
}

// phone reports whether n is a telephone number. Punctuation that only
// telephone numbers have, or a label, is enough; bare digits must fit a plan.
func (n *number) phone(l label, text string) bool {
	d := n.digits()
	decimal := n.groups == 2 && n.joints[1] == '.'
	address := n.groups == 4 && n.joint(1) == '.' && !n.plus // an IP address with leading zeros
	if n.length > 15 || (decimal || address) && l != phoneLabel || string(d[:3]) == "000" {
		return false
	}
	labelled := l == phoneLabel || l == reachLabel
	if n.plus {
		if n.groups == 1 {
			return labelled || n.length >= 10 && l != otherLabel && international(d)
		}
		return labelled || n.length >= 8 && international(d) && (n.sizes[0] <= 3 || n.sizes[0] >= 5 || n.groups > 2) ||
			n.whole && n.groups >= 3 && n.length >= 10 && n.sizes[0] <= 3 && d[0] != '0'
	}
	shape := n.shape()
	chineseMobile := n.length == 11 && d[0] == '1' && d[1] >= '3'
	if n.groups == 1 {
		switch l {
		case phoneLabel:
			// Ten digits that start with 1 are a time in seconds.
			return n.length <= 13 && (n.length != 10 && n.length != 13 || d[0] != '1')
		case reachLabel:
			// In code, "call" and "text" name functions.
			return chineseMobile || n.length == 10 && d[0] >= '2' && d[3] >= '2' && n.whole && !strings.Contains(ascii.Before(text, n.start, 24), "(") || n.length >= 10 && n.length <= 11 && d[0] == '0' && d[1] != '0'
		}
		return chineseMobile && l == unlabelled && spokenOf(text, n.start, n.end)
	}
	if l == phoneLabel || l == reachLabel && n.whole && (n.length >= 8 || shape == 34) {
		return n.sizes[n.groups-1] >= 2
	}
	if n.bracket {
		last := n.sizes[n.groups-1]
		return n.length >= 8 && n.length <= 13 && last >= 2 && n.groups >= 3 && (text[n.start] == '(' || n.sizes[1] >= 2 && !n.year(1)) && n.sizes[0] <= 5 && (n.sizes[0] < 4 || d[0] == '0') && n.joints[n.groups-1] != ')' && ascii.Starts(text, n.start) ||
			n.groups == 2 && d[0] == '0' && n.length >= 9 && n.length <= 11
	}
	joint := n.joint(1)
	if l == otherLabel || l == cardLabel {
		return false
	}
	switch {
	case shape == 334 || shape == 1334 && d[0] == '1' || shape == 3334 && string(d[:3]) == "001":
		return n.joint(n.groups-2) == '-' || joint == '.' || n.whole && d[0] == '0' && d[1] != '0' ||
			n.whole && d[n.length-10] >= '2' && d[n.length-7] >= '2' && d[n.length-1] != '0' && strings.Count(ascii.Before(text, n.start, 24), "  ") == 0
	case shape == 344 && chineseMobile:
		return joint == '-' || joint == ' ' && n.whole
	case !n.whole || d[0] != '0' || n.sizes[0] < 2 || n.sizes[0] > 5 || n.sizes[n.groups-1] < 2:
		return false
	case d[1] == '0':
		return n.length >= 12 && n.sizes[0] == 4 && n.sizes[1] < 4 && international(d[2:])
	case n.sizes[0] == 2 && n.sizes[1] == 2 && n.sizes[2] == 2:
		// French pairs look like a dump of bytes, which tends to have more leading zeros.
		return shape == 22222 && joint != 0 && strings.Count(text[n.start+2:n.end], string(joint)+"0") <= 1 &&
			!hexPair(text, n.start-3) && !hexPair(text, n.end+1)
	}
	// A national number with its trunk prefix.
	return n.length >= 9 && n.length <= 12 && shape != 444 && (joint != '.' || n.groups > 2) && n.sizes[1] >= 2 && (n.groups > 2 || n.length >= 10)
}

// hexPair reports whether a word of two hex digits stands at i.
func hexPair(text string, i int) bool {
	return i >= 0 && i < len(text) && ascii.Starts(text, i) && ascii.Alnum.Skip(text[:min(len(text), i+3)], i) == i+2 && ascii.Hex.All(text[i:i+2])
}

// spokenOf reports whether text[start:end] stands alone, in Chinese or in a
// sentence. Elsewhere eleven bare digits are more often a record's number.
func spokenOf(text string, start, end int) bool {
	if end-start == len(strings.TrimSpace(text)) {
		return true
	}
	han := ascii.Set{0, 0, 0, 0x3f << (0xe4 - 0xc0)} // the first bytes of U+4000 to U+9FFF
	if han.Any(text[max(0, start-24):min(len(text), end+24)]) {
		return true
	}
	before := text[:start]
	for _, word := range [...]string{" at ", " on ", " me ", "number is ", "number: "} {
		if ascii.HasSuffix(before, word) {
			return true
		}
	}
	return false
}

// extension returns the end of the extension at i, as in x123 or ext. 123, or i.
func extension(text string, i int) int {
	for _, mark := range [...]string{"x", " x", " ext. ", " ext "} {
		if from := i + len(mark); ascii.HasPrefix(text[i:], mark) {
			if end := ascii.Digits.Skip(text, from); end > from && end-from <= 5 {
				return end
			}
		}
	}
	return i
}

// fictionalPhone reports whether d is kept for fiction, or plainly made up.
func fictionalPhone(d []byte) bool {
	line := d[len(d)-7:]
	if string(line[:5]) == "55501" || madeUp(line) || string(d[len(d)-min(len(d), 11):]) == "13800138000" {
		return true
	}
	if len(d) < 10 {
		return false
	}
	// No North American area has the code 555. Ofcom keeps the other ranges for drama.
	national := d[len(d)-10:]
	return string(national[:3]) == "555" && (len(d) == 10 || len(d) == 11 && d[0] == '1') || string(national[:7]) == "7700900" || string(national[:7]) == "2079460" || string(national[:7]) == "1632960"
}
