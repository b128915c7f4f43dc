package personal

import (
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

const (
	maxGroups = 7
	maxDigits = 19
)

// A number is groups of digits with punctuation between them.
type number struct {
	start, end int
	plus       bool
	bracket    bool // a group is in brackets
	whole      bool // no other number stands next to it
	groups     int
	sizes      [maxGroups]uint8
	joints     [maxGroups]byte // what precedes each group but the first
	ends       [maxGroups]int
	length     int
	buf        [maxDigits]byte
}

func (n *number) digits() []byte { return n.buf[:n.length] }

// shape returns the sizes of the groups as decimal digits: 324 for 123-45-6789. It is 0 if one is above 9.
func (n *number) shape() (shape int) {
	for _, size := range n.sizes[:n.groups] {
		if size > 9 {
			return 0
		}
		shape = shape*10 + int(size)
	}
	return shape
}

// joint returns the punctuation between the groups from the given one on, or 0 if it varies.
func (n *number) joint(from int) byte {
	for _, j := range n.joints[from:n.groups] {
		if j != n.joints[from] {
			return 0
		}
	}
	return n.joints[from]
}

var numberBytes = &ascii.Set{ascii.DigitBits | 1<<' ' | 1<<'.' | 1<<'-' | 1<<'(' | 1<<')' | 1<<'+' | 1<<'/'}

// Numbers appends the personal data in the stretch of digits and punctuation
// around i, from floor at the earliest, and returns the end of that stretch.
func Numbers(found []detect.Finding, field, text string, i, floor int) (_ []detect.Finding, next int) {
	from, to := numberBytes.Back(text, i, floor), numberBytes.Skip(text, i)
	first := true
	for i = ascii.Digits.Find(text[:to], from); to-i >= 7; i = ascii.Digits.Find(text[:to], i) {
		// Dates fill logs and JSON, so they are passed over without being parsed.
		if to-i >= 10 && text[i+4] == '-' && text[i+7] == '-' && text[i:i+2] == "20" && !ascii.Digit(ascii.At(text, i+10)) && ascii.Digit(text[i+3]) {
			i, first = i+10, ascii.At(text, i+10) == ' '
			continue
		}
		var n number
		f := n.read(field, text, i, first)
		if first = f.Kind != ""; first {
			found, i = append(found, f), f.End
			continue
		}
		// On to the next word. Digits that end a name, as in "ipv4 ", are no neighbour.
		first = !ascii.Starts(text, i)
		for i < to && text[i] != ' ' && text[i] != '/' && text[i] != '+' && text[i] != '(' {
			i++
		}
		first = first || ascii.At(text, i) != ' ' || !ascii.Digit(ascii.At(text, i-1)) || !ascii.Digit(ascii.At(text, i+1))
	}
	return found, to
}

// read judges the number whose first digit is at i, and then each shorter
// number that ends at a space. First says that no number precedes it.
func (n *number) read(field, text string, i int, first bool) detect.Finding {
	if !ascii.Starts(text, i) {
		return detect.Finding{}
	}
	n.start = i
	open := ascii.At(text, i-1) == '('
	if n.plus = ascii.At(text, i-1) == '+'; n.plus {
		n.start--
		open = ascii.At(text, i-2) == '('
	}
	more := false
	for joint := byte(0); ; {
		end := ascii.Digits.Skip(text, i)
		if more = n.groups == maxGroups || n.length+end-i > maxDigits; more {
			break
		}
		n.length += copy(n.buf[n.length:], text[i:end])
		n.sizes[n.groups], n.joints[n.groups], n.ends[n.groups] = uint8(end-i), joint, end
		n.groups++
		closed := open && ascii.At(text, end) == ')' && end-i <= 5
		if closed {
			end++
		}
		i, joint = end, ascii.At(text, end)
		switch {
		case n.plus && strings.HasPrefix(text[i:], " - "):
			i += 3
		case joint == ' ' || joint == '-' || joint == '.' || joint == '/' && n.groups <= 2 && (n.plus || n.buf[0] == '0'):
			i++
		}
		if open = ascii.At(text, i) == '(' && n.groups == 1; open {
			i++
		}
		if i == end && !closed || !ascii.Digit(ascii.At(text, i)) {
			break
		}
		if closed {
			if n.bracket, joint = true, ')'; n.groups == 1 {
				n.start--
			}
		}
		// In a table of numbers, only what has a strict shape of its own is looked for.
		if !first && !n.plus && joint == ' ' && n.sizes[0] != 4 {
			more = true
			break
		}
	}
	for n.whole = first && !more; n.groups > 0 && n.length >= 4; n.whole = false {
		n.end = n.ends[n.groups-1]
		if n.whole || ascii.At(text, n.end) == ' ' || !more {
			if f := n.judge(field, text); f.Kind != "" {
				return f
			}
		}
		n.groups--
		n.length -= int(n.sizes[n.groups])
		more = true
	}
	return detect.Finding{}
}

func (n *number) judge(field, text string) detect.Finding {
	if n.groups == 4 && n.length <= 12 && n.joint(1) == '.' && !n.plus {
		if f := ipv4(text, n.start, n.end); f.Kind != "" {
			return f
		}
	}
	if n.length < 7 {
		return detect.Finding{}
	}
	end := n.end
	if n.groups == 1 && n.length == 17 && ascii.At(text, end)|0x20 == 'x' {
		n.buf[17], n.length, end = 'X', 18, end+1
	} else if n.groups > 1 {
		end = extension(text, end)
	}
	if !standsAlone(text, n.start, end) || n.date() {
		return detect.Finding{}
	}
	f := detect.Finding{Start: n.start, End: end}
	// Looking for a label is the costly step, so it comes after those that refuse most numbers.
	l := labelOf(field, text, n.start, end)
	digits := n.digits()
	switch {
	case n.residentID(l):
		f.Kind, f.Exempt = detect.CNID, string(digits) == "11010519491231002X" // the standard's own example
	case n.card(l):
		f.Kind, f.Exempt = detect.CreditCard, testCard(digits)
	case n.ssn(l):
		f.Kind, f.Exempt = detect.USSSN, madeUp(digits) || string(digits) == "078051120" || string(digits) == "219099999" || string(digits[:8]) == "98765432"
	case n.phone(l, text):
		f.Kind, f.Exempt = detect.Phone, fictionalPhone(digits)
	}
	return f
}

// standsAlone reports whether text[start:end] is not part of a name, a path, a time, a sum or an amount.
func standsAlone(text string, start, end int) bool {
	before, after := ascii.At(text, start-1), ascii.At(text, end)
	switch before {
	case '_', '$', '%', '*', '^', '\\':
		return false
	case '.', '-', '/':
		// A folder such as /tmp/home-2847561930 has no label.
		if lead := ascii.Before(text, start, 32); before == '-' && strings.Contains(lead[strings.LastIndexAny(lead, " \t\n")+1:], "/") {
			return false
		}
		if c := ascii.At(text, start-2); ascii.Digit(c) && before != '/' || text[start] != '+' && text[start] != '(' && !ascii.Digit(c) && c < 0x80 && nearestLabel(ascii.Before(text, start, 8)) <= otherLabel {
			return false
		}
	case ':':
		if ascii.Digit(ascii.At(text, start-2)) && text[start] != '+' && ascii.Digit(ascii.At(text, start-3)) {
			return false
		}
	default:
		if text[start] == '+' && (before == ')' || !ascii.Starts(text, start)) {
			return false
		}
	}
	switch next := ascii.At(text, end+1); after {
	case '.', ':':
		return !ascii.Digit(next) && (after == ':' || !ascii.Lower(next))
	case '-':
		return !ascii.Alnum.Has(next) || wordLabel(text[end+1:ascii.Letters.Skip(text, end+1)]) > otherLabel
	case '%', '@', '*':
		return next == '*'
	}
	return !ascii.Word.Has(after)
}

// date reports whether n starts with a date, or is a range of years.
func (n *number) date() bool {
	if n.plus || n.bracket || n.groups < 2 {
		return false
	}
	a, b, c := n.sizes[0], n.sizes[1], n.sizes[2]
	if n.groups == 2 {
		return n.year(0) && n.year(1) || a == 8 && string(n.buf[:2]) == "20"
	}
	return n.year(0) && b <= 2 && c <= 2 || a <= 2 && b <= 2 && n.year(2) && n.joints[1] != ' '
}

// year reports whether a group could be a year.
func (n *number) year(group int) bool {
	at := 0
	for _, size := range n.sizes[:group] {
		at += int(size)
	}
	return n.sizes[group] == 4 && (string(n.buf[at:at+2]) == "19" || string(n.buf[at:at+2]) == "20")
}

func (n *number) ssn(l label) bool {
	if n.length != 9 || n.plus || n.bracket {
		return false
	}
	if l == ssnLabel {
		return n.groups == 1 || n.shape() == 324
	}
	d := n.digits()
	return n.shape() == 324 && n.joint(1) == '-' && l != phoneLabel &&
		string(d[:3]) != "000" && string(d[:3]) != "666" && d[0] != '9' && string(d[3:5]) != "00" && string(d[5:]) != "0000"
}

// residentID checks the province, birth date and check digit of GB 11643-1999.
func (n *number) residentID(l label) bool {
	if n.length != 18 || n.groups != 1 && n.shape() != 684 {
		return false
	}
	d := n.digits()
	century, month, day := value(d[6:8]), value(d[10:12]), value(d[12:14])
	if d[0] < '1' || d[0] > '8' || d[1] > '7' || century != 19 && century != 20 || month < 1 || month > 12 || day < 1 || day > 31 {
		return false
	}
	sum := 0
	for _, c := range d[:17] {
		sum = (sum + int(c-'0')) * 2 % 11
	}
	return l == idLabel || d[17] == "10X98765432"[sum]
}

func (n *number) card(l label) bool {
	if n.length < 12 || n.plus || n.bracket || n.buf[n.length-1] == 'X' {
		return false
	}
	shape, joint := n.shape(), n.joint(1)
	grouped := (joint == ' ' || joint == '-') && (shape == 4444 || shape == 465 || shape == 464 || shape == 44443 || shape == 4443)
	if !grouped && n.groups > 1 {
		return false
	}
	if l == cardLabel {
		// A mistyped number still gives the card away.
		return luhn(n.digits()) || grouped || issued(n.digits())
	}
	// Bare numbers of the rare lengths are nearly always plain integers, and 2 starts too many years.
	return luhn(n.digits()) && issued(n.digits()) && (grouped && (n.whole || n.buf[0] != '2') || l != otherLabel && n.whole && n.length >= 14 && n.length <= 16 && n.buf[0] != '2')
}

// issued reports whether a card network gives out numbers of this prefix and length.
func issued(d []byte) bool {
	p, n := value(d[:4]), len(d)
	switch {
	case p/1000 == 4:
		return n == 16 || n == 13 || n == 19
	case p/100 == 34, p/100 == 37:
		return n == 15
	case p >= 5100 && p < 5600, p >= 2221 && p <= 2720, p >= 2200 && p <= 2204, p/100 == 35, p == 6011, p >= 6440 && p < 6600:
		return n == 16
	case p/100 == 62:
		return n >= 16
	case p >= 3000 && p < 3060, p/100 == 36, p/100 == 38:
		return n == 14
	}
	return false
}

func luhn(d []byte) bool {
	sum := 0
	for i, c := range d {
		v := int(c - '0')
		if (len(d)-i)%2 == 0 {
			v = v*2%10 + v/5
		}
		sum += v
	}
	return sum%10 == 0
}

// testCard reports whether d is one of the numbers that payment processors publish for tests.
func testCard(d []byte) bool {
	switch string(d) {
	case "4242424242424242", "4012888888881881", "4000056655665556", "5555555555554444", "5105105105105100", "5200828282828210", "2223003122003222", "5454545454545454",
		"378282246310005", "371449635398431", "378734493671000", "6011000990139424", "30569309025904", "38520000023237", "3530111333300000", "3566002020360505", "1234567890123456":
		return true
	}
	return madeUp(d[4:11])
}

// madeUp reports whether d repeats one digit or counts up or down.
func madeUp(d []byte) bool {
	step := (d[1] + 10 - d[0]) % 10
	for i := 2; i < len(d); i++ {
		if (d[i]+10-d[i-1])%10 != step {
			return false
		}
	}
	return step <= 1 || step == 9
}

func value(digits []byte) (v int) {
	for _, c := range digits {
		v = v*10 + int(c-'0')
	}
	return v
}
