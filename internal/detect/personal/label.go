// Package personal finds personal data that has a pattern: e-mail addresses,
// telephone numbers, identity numbers, cards, IBANs and IP addresses.
//
// Package scan calls each finder at the places where it could succeed. A finder
// returns a Finding, whose Kind is empty if there is none.
package personal

import (
	"strings"

	"picket/internal/detect/ascii"
)

// A label is what the words near a number say that it is.
type label uint8

const (
	unlabelled label = iota
	otherLabel       // an order, a version, an amount
	reachLabel       // "call", "contact": often but not always a telephone
	phoneLabel
	cardLabel
	ssnLabel
	idLabel
)

// labelReach is how many bytes before a number its label may stand.
const labelReach = 56

func wordLabel(word string) label {
	var buf ascii.Buffer
	switch string(buf.Fold(word)) {
	case "phone", "phones", "telephone", "tel", "mobile", "mob", "cell", "cellphone", "fax", "whatsapp", "hotline", "landline", "msisdn", "phonenumber",
		"telefon", "telefono", "telefone", "telefoon", "handy", "celular", "movil":
		return phoneLabel
	case "call", "calling", "called", "contact", "reach", "reached", "dial", "sms", "text", "ring", "office", "desk", "home", "answering", "messages":
		return reachLabel
	case "card", "cards", "cc", "ccn", "credit", "debit", "creditcard", "cardnumber", "visa", "mastercard", "amex", "maestro", "pan":
		return cardLabel
	case "ssn", "ssns", "social", "itin", "taxpayer":
		return ssnLabel
	case "id", "ids", "order", "invoice", "account", "acct", "routing", "ref", "reference", "tracking", "serial", "version", "build", "isbn", "sku", "part",
		"ticket", "transaction", "timestamp", "time", "date", "size", "bytes", "amount", "total", "count", "seed", "rng", "hash", "pid", "inode", "offset",
		"license", "licence", "policy", "zip", "run", "job", "doi", "ns", "ms":
		return otherLabel
	}
	if ascii.HasSuffix(word, "id") && !ascii.HasSuffix(word, "aid") && !ascii.HasSuffix(word, "valid") {
		return otherLabel // pageid, uuid
	}
	return unlabelled
}

// scriptLabels are labels in scripts that put no spaces around words.
var scriptLabels = [...]struct {
	word  string
	label label
}{
	{"电话", phoneLabel}, {"電話", phoneLabel}, {"手机", phoneLabel}, {"手機", phoneLabel}, {"传真", phoneLabel}, {"座机", phoneLabel}, {"携帯", phoneLabel},
	{"전화", phoneLabel}, {"휴대폰", phoneLabel}, {"팩스", phoneLabel}, {"연락처", phoneLabel}, {"елефон", phoneLabel}, {"éléphone", phoneLabel}, {"eléfono", phoneLabel},
	{"联系", reachLabel}, {"拨打", reachLabel}, {"致电", reachLabel}, {"連絡", reachLabel}, {"연락", reachLabel}, {"문의", reachLabel},
	{"卡", cardLabel}, {"カード", cardLabel}, {"카드", cardLabel},
	{"身份证", idLabel}, {"身份證", idLabel}, {"证件", idLabel},
	{"社会安全", ssnLabel}, {"사회보장", ssnLabel}, {"사회 보장", ssnLabel},
	{"订单", otherLabel}, {"单号", otherLabel}, {"编号", otherLabel}, {"账号", otherLabel}, {"金额", otherLabel}, {"注文", otherLabel}, {"口座", otherLabel},
	{"계좌", otherLabel}, {"주문", otherLabel}, {"참조", otherLabel}, {"등록", otherLabel},
}

// nearestLabel returns the last label in text, among its last few words.
func nearestLabel(text string) label {
	found, at := unlabelled, -1
	rest := text
	for range 6 {
		var word string
		if rest, word = ascii.LastWord(rest); word == "" {
			break
		}
		if ascii.Escaped(text, len(rest)) {
			word = word[1:]
		}
		if found = wordLabel(word); found != unlabelled {
			at = len(rest)
			break
		}
	}
	if beyondASCII.Any(text[at+1:]) {
		for _, l := range scriptLabels {
			if i := strings.Index(text[at+1:], l.word); i >= 0 {
				found, at = l.label, at+1+i
			}
		}
	}
	return found
}

var beyondASCII = &ascii.Set{0, 0, ^uint64(0), ^uint64(0)}

// labelOf returns the label of text[start:end]: the nearest before it, the word
// right after it, as in "555 0134 (mobile)", or the key that holds the text.
func labelOf(field, text string, start, end int) label {
	before := text[max(0, start-labelReach):start]
	// A label stands on the same line, or alone on the line above.
	if line := strings.LastIndexByte(before, '\n'); line >= 0 {
		above := strings.TrimSpace(ascii.Before(before, line, labelReach))
		if ascii.Alnum.Any(before[line:]) || ascii.Digits.Any(above) || strings.Count(above, " ") > 2 && !strings.HasSuffix(above, ":") {
			before = before[line:]
		} else {
			before = above
		}
	}
	l := nearestLabel(before)
	if l > otherLabel {
		return l
	}
	joints := ascii.Set{1<<' ' | 1<<'(' | 1<<'-'}
	after := text[end:min(len(text), end+16)]
	from := joints.Skip(after, 0)
	to := ascii.Letters.Skip(after, from)
	if next := wordLabel(after[from:to]); (next == phoneLabel || next == reachLabel) && ascii.At(after, to) != ':' && l == unlabelled {
		return next
	}
	if l == unlabelled && start < labelReach {
		return nearestLabel(field[max(0, len(field)-labelReach):])
	}
	return l
}
