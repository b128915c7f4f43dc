package personal

import (
	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

// ibanLength returns the length of a country's IBANs under ISO 13616, or 0.
func ibanLength(country string) int {
	var buf ascii.Buffer
	switch string(buf.Fold(country)) {
	case "no":
		return 15
	case "be":
		return 16
	case "dk", "fi", "fk", "fo", "gl", "nl", "sd":
		return 18
	case "mk", "si":
		return 19
	case "at", "ba", "ee", "kz", "lt", "lu", "mn", "xk":
		return 20
	case "ch", "hr", "li", "lv":
		return 21
	case "bg", "bh", "cr", "de", "gb", "ge", "ie", "me", "rs", "va":
		return 22
	case "ae", "gi", "il", "iq", "om", "so", "tl":
		return 23
	case "ad", "cz", "es", "md", "pk", "ro", "sa", "se", "sk", "tn", "vg":
		return 24
	case "ly", "pt", "st":
		return 25
	case "is", "tr":
		return 26
	case "bi", "dj", "fr", "gr", "it", "mc", "mr", "sm":
		return 27
	case "al", "az", "by", "cy", "do", "gt", "hn", "hu", "lb", "ni", "pl", "sv":
		return 28
	case "br", "eg", "ps", "qa", "ua":
		return 29
	case "jo", "kw", "mu", "ye":
		return 30
	case "mt", "sc":
		return 31
	case "lc":
		return 32
	case "ru":
		return 33
	}
	return 0
}

// IBAN reads the account number whose country code is at start. The check
// digits must be right, unless the word IBAN precedes it.
func IBAN(text string, start int) detect.Finding {
	length := ibanLength(text[start : start+2])
	if length == 0 {
		return detect.Finding{}
	}
	var buf [34]byte
	n, end := 0, start
	for ; n < length; n, end = n+1, end+1 {
		if c := ascii.At(text, end); (c == ' ' || c == '-') && n >= 4 {
			end++
		}
		if !ascii.Alnum.Has(ascii.At(text, end)) {
			return detect.Finding{}
		}
		buf[n] = ascii.Fold(text[end])
	}
	if ascii.Alnum.Has(ascii.At(text, end)) {
		return detect.Finding{}
	}
	remainder := 0
	for i := range length {
		if c := buf[(i+4)%length]; ascii.Digit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'a') + 10) % 97
		}
	}
	if remainder != 1 && !ascii.Contains(ascii.Before(text, start, 24), "iban") {
		return detect.Finding{}
	}
	// The specimens that documentation copies.
	specimen := string(buf[:n]) == "gb82west12345698765432" || string(buf[:n]) == "de89370400440532013000"
	return detect.Finding{Kind: detect.IBAN, Start: start, End: end, Exempt: specimen}
}
