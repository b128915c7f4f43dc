package shell

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A hole is a part of a value that is only known when the command runs. In a
// string it stands as one private-use character, so it survives quoting,
// splitting, files and being parsed again, and takes its origin along.
type hole struct {
	show       string
	mayBeEmpty bool
	variable   bool   // from the environment, not from a command
	file       string // it is this file's content, unchanged

	secret  string // what credential it holds
	service string // words that tell whom the credential is for
	bulk    bool   // a whole credential file or environment, not one token
	veiled  bool   // derived from a secret, but not likely to show it

	private string // what private records it holds
	source  string // a local file that it was made from

	committed bool // it is a file's content from git's history

	unread  string // how it arrived, if nobody has read it: "downloaded" or "decoded"
	decoded string // its text, where that could be worked out
}

const (
	firstHole = 0xF0000
	maxHoles  = 0xFFFE
	holeLead  = 0xF3 // the first byte of every hole

	// unknown is the output of a command about which nothing is known.
	unknown = string(rune(firstHole))
)

func isHole(r rune) bool { return r >= firstHole && r < firstHole+maxHoles }

func hasHole(text string) bool {
	return strings.IndexByte(text, holeLead) >= 0 && strings.ContainsFunc(text, isHole)
}

// withoutHoles keeps input from posing as a hole.
func withoutHoles(text string) string {
	if !hasHole(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if isHole(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

func (a *analyzer) newHole(h hole) string {
	if len(a.holes) == maxHoles {
		a.giveUp("has too many unknown values")
		return unknown
	}
	if h.show == "" {
		h.show = a.holes[0].show
	}
	a.holes = append(a.holes, h)
	return string(rune(firstHole + len(a.holes) - 1))
}

func (a *analyzer) hole(r rune) (hole, bool) {
	if i := int(r - firstHole); i >= 0 && i < len(a.holes) {
		return a.holes[i], true
	}
	return hole{}, false
}

func (a *analyzer) holesIn(text string) iter.Seq[hole] {
	return func(yield func(hole) bool) {
		for {
			i := strings.IndexByte(text, holeLead)
			if i < 0 {
				return
			}
			r, size := utf8.DecodeRuneInString(text[i:])
			if h, ok := a.hole(r); ok && !yield(h) {
				return
			}
			text = text[i+size:]
		}
	}
}

// only returns the hole that text consists of, apart from white space.
func (a *analyzer) only(text string) (hole, bool) {
	text = strings.TrimSpace(text)
	if r, size := utf8.DecodeRuneInString(text); size == len(text) {
		return a.hole(r)
	}
	return hole{}, false
}

func startsWithHole(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isHole(r)
}

// fill replaces each hole in text.
func (a *analyzer) fill(text string, with func(h hole, self string) string) string {
	if !hasHole(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if h, ok := a.hole(r); ok {
			filling := with(h, string(r))
			if !a.spend(len(filling)) {
				break
			}
			b.WriteString(filling)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// show spells text for people and for policy rules.
func (a *analyzer) show(text string) string {
	return a.fill(text, func(h hole, _ string) string { return h.show })
}

// origin merges where the parts of text came from.
func (a *analyzer) origin(text string) hole {
	var all hole
	for h := range a.holesIn(text) {
		if h.secret != "" && (all.secret == "" || all.veiled && !h.veiled || h.bulk && !all.bulk && all.veiled == h.veiled) {
			all.secret, all.service, all.bulk, all.veiled = h.secret, h.service, h.bulk, h.veiled
		}
		if h.private != "" {
			all.private = h.private
		}
		if h.unread != "" {
			all.unread = h.unread
		}
		if h.source != "" {
			all.source = h.source
		}
	}
	return all
}

// derived is an unknown value computed from text.
func (a *analyzer) derived(text string) string { return a.from(a.origin(text)) }

// veiled is [analyzer.derived] for a value that is not likely to show a secret in text.
func (a *analyzer) veiled(text string) string {
	h := a.origin(text)
	h.veiled = h.secret != ""
	return a.from(h)
}

func (a *analyzer) from(h hole) string {
	if h == (hole{}) {
		return unknown
	}
	h.mayBeEmpty = true
	return a.newHole(h)
}
