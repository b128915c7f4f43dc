package scan

import (
	"strings"
	"sync"
)

// A lane is a finder, with the patterns that wake it.
type lane uint8

const (
	laneRun lane = iota
	laneNumber
	laneIBAN
	laneIPv6
	laneAt
	laneURL
	laneName
	lanePEM
	lanePhrase
	laneFlag
	laneMarkup
	lanePercent
	laneInvisible
	laneFold
	lanes
)

const (
	digit    = "0123456789"
	lower    = "abcdefghijklmnopqrstuvwxyz"
	letter   = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hex      = digit + "abcdefABCDEF"
	token    = letter + digit + "+/_-"
	inNumber = digit + " .-()/"
	// not, at the start of a class, stands for every byte but those that follow.
	not = "^"

	// runLength is the shortest run of token characters that can be a secret or encoded text.
	runLength = 16
)

// An automaton matches all the patterns at once, by the shift-and method: each
// position of each pattern is a bit, set while the text so far matches up to it.
// A byte costs two table look-ups and a few logical operations, and no branch.
type automaton struct {
	accepts     [2][256]uint64 // the positions that each byte can fill
	first, last [2]uint64
	// initial is the state at the start of a text, which is as after a space.
	initial [2]uint64
	lane    [2][64]lane // by the bit of a pattern's last position
	used    [2]int
}

var triggers = sync.OnceValue(func() *automaton {
	a := new(automaton)
	run := [1 + runLength]string{not + token}
	for i := range runLength {
		run[1+i] = token
	}
	a.add(laneRun, run[:]...)
	a.add(laneNumber, digit, inNumber, inNumber, inNumber, digit)
	a.add(laneIBAN, not+letter+digit, letter, letter, digit, digit)
	a.add(laneIBAN, `\`, "nt", letter, letter, digit, digit)
	a.add(laneIPv6, hex, hex, hex, ":", hex+":")
	a.add(laneAt, "@", letter+digit+"/(\xc3\xd0\xd1")
	a.add(laneURL, ":", "/", "/")
	for name := range strings.FieldsSeq("pass pw psw psk mnem secr toke key auth cred bear cook") {
		a.addWord(laneName, name)
	}
	a.add(lanePEM, "E", " ", "K", "E", "Y")
	a.addWord(lanePhrase, "d by")
	a.add(lanePhrase, "\x86", "\xe7\xe9", "\xa0\x92", "\x81\xa5") // the ends of 密码 and 密钥
	a.add(laneFlag, " ", "-", "upaP-")
	a.add(laneMarkup, "<", letter+"!")
	a.add(lanePercent, "%", hex, hex)
	a.add(laneInvisible, "\xe2", "\x80\x81", "\x8b\x8c\x8d\x8e\x8f\xa0\xa1\xa2\xa3\xa4\xa6\xa7\xa8\xa9\xaa\xab\xac\xad\xae")
	a.add(laneInvisible, "\xef\xf3", "\xb8\xbb\xbe\xa0")
	a.add(laneInvisible, "\xc2\xcd", "\xad\x8f")
	a.add(laneInvisible, "\xe1\xe3", "\xa0\x85", "\x8e\xa4\x9f\xa0")
	a.add(laneFold, "\xef", "\xbc", "\x90\x91\x92\x93\x94\x95\x96\x97\x98\x99\xa0") // full-width digits and @
	a.add(laneFold, digit+")", "\xc2\xe2")                                          // perhaps a typographic space or dash
	for w := range a.initial {
		a.initial[w] = a.first[w] & a.accepts[w][' ']
	}
	return a
})

// add adds a pattern, given as the class of bytes at each position.
func (a *automaton) add(l lane, classes ...string) {
	w := 0
	if a.used[w]+len(classes) > 64 {
		w++
	}
	if a.used[w]+len(classes) > 64 {
		panic("scan: the patterns need more than 128 bits")
	}
	a.first[w] |= 1 << a.used[w]
	for _, class := range classes {
		bit := uint64(1) << a.used[w]
		class, negated := strings.CutPrefix(class, not)
		if negated {
			for c := range a.accepts[w] {
				a.accepts[w][c] |= bit
			}
		}
		for i := range len(class) {
			a.accepts[w][class[i]] ^= bit
		}
		a.used[w]++
	}
	a.last[w] |= 1 << (a.used[w] - 1)
	a.lane[w][a.used[w]-1] = l
}

// addWord adds a word in any letter case.
func (a *automaton) addWord(l lane, word string) {
	const cases = "aAbBcCdDeEfFgGhHiIjJkKlLmMnNoOpPqQrRsStTuUvVwWxXyYzZ"
	classes := make([]string, 0, 8)
	for i := range len(word) {
		class := " "
		if word[i] != ' ' {
			class = cases[2*(word[i]-'a'):][:2]
		}
		classes = append(classes, class)
	}
	a.add(l, classes...)
}

// advance reads text from i until a pattern ends, and returns the offset after
// that byte and the new state. At the end of the text it returns -1.
//
//go:noinline
func (a *automaton) advance(text string, i int, s0, s1 uint64) (int, uint64, uint64) {
	first0, first1, last0, last1 := a.first[0], a.first[1], a.last[0], a.last[1]
	// With no last bit set, nothing shifts onto a first bit, and one addition does the work of shift and or.
	s0, s1 = s0&^last0, s1&^last1
	for ; uint(i) < uint(len(text)); i++ {
		c := text[i]
		s0 = (s0*2 + first0) & a.accepts[0][c]
		s1 = (s1*2 + first1) & a.accepts[1][c]
		if s0&last0|s1&last1 != 0 {
			return i + 1, s0, s1
		}
	}
	return -1, s0, s1
}
