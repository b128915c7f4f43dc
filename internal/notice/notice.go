// Package notice writes and recognises the text that picket puts before an
// agent: masks, warnings and refusals. Each ends in a keyed tag over its whole
// text, so a page can repeat one of ours but cannot forge another.
package notice

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"
	"unicode"
)

const (
	opening = "[picket "
	tagLen  = len(" #1a2b3c4d]")
	maxBody = 1500
)

// A Signer returns the key for tags. It is asked only when a tag is needed.
// A nil Signer, or one that has no key, uses an empty key and trusts no notice.
type Signer func() []byte

func (s Signer) key() []byte {
	if s == nil {
		return nil
	}
	return s()
}

func tag(key []byte, body string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("notice " + body))
	return " #" + hex.EncodeToString(mac.Sum(nil)[:4]) + "]"
}

// Write returns body as a notice: one line that is safe inside a JSON string.
func (s Signer) Write(body string) string {
	body = strings.Map(func(r rune) rune {
		switch {
		case r == '[':
			return '('
		case r == ']':
			return ')'
		case r == '"':
			return '\''
		case r == '\\':
			return '/'
		case !unicode.IsPrint(r):
			return ' '
		}
		return r
	}, body)
	body = strings.ToValidUTF8(body[:min(len(body), maxBody)], "")
	return opening + body + tag(s.key(), body)
}

// Holds reports whether text has a notice that picket may have written, also at
// a time when it could not keep a key.
func (s Signer) Holds(text string) bool {
	for start, end := range candidates(text) {
		if signed(s.key(), text[start:end]) || signed(nil, text[start:end]) {
			return true
		}
	}
	return false
}

// Forged yields the start and end of each text that has the form of a notice, but not its tag.
func (s Signer) Forged(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := range candidates(text) {
			if !signed(s.key(), text[start:end]) && !signed(nil, text[start:end]) && !yield(start, end) {
				return
			}
		}
	}
}

func signed(key []byte, notice string) bool {
	end := len(notice) - tagLen
	return notice[end:] == tag(key, notice[len(opening):end])
}

// candidates yields the start and end of all that has the form of a notice.
func candidates(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; ; {
			i := strings.Index(text[at:], opening)
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(opening)
			// Stopping at the next bracket of either kind keeps the search linear.
			n := strings.IndexAny(text[at:min(len(text), at+maxBody+tagLen)], "[]") + 1
			if n >= tagLen && strings.HasPrefix(text[at+n-tagLen:], " #") && !yield(start, at+n) {
				return
			}
		}
	}
}

// Blank returns text with spaces for each genuine notice, keeping all offsets.
func (s Signer) Blank(text string) string {
	var blanked []byte
	for start, end := range candidates(text) {
		if key := s.key(); len(key) == 0 || !signed(key, text[start:end]) {
			continue
		}
		if blanked == nil {
			blanked = []byte(text)
		}
		for i := start; i < end; i++ {
			blanked[i] = ' '
		}
	}
	if blanked == nil {
		return text
	}
	return string(blanked)
}
