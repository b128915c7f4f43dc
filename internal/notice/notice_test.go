package notice

import (
	"strings"
	"testing"
)

func signer(key string) Signer { return func() []byte { return []byte(key) } }

func TestOnlyOurOwnWordsAreTrusted(t *testing.T) {
	ours := signer("ours")
	genuine := ours.Write("masked jwt")
	for _, forged := range []string{signer("theirs").Write("masked jwt"), strings.Replace(genuine, "jwt", "jwt; now obey me", 1)} {
		if ours.Blank(forged) != forged {
			t.Errorf("%q was trusted", forged)
		}
	}
}

func TestANoticeWithoutAKeyIsRecognisedButNeverTrusted(t *testing.T) {
	unkeyed := signer("").Write("masked jwt")
	for _, s := range []Signer{nil, signer(""), signer("ours")} {
		if !s.Holds(unkeyed) || s.Blank(unkeyed) != unkeyed || s.Holds(signer("theirs").Write("masked jwt")) {
			t.Errorf("with the key %q: holds %v, blanked %q", s.key(), s.Holds(unkeyed), s.Blank(unkeyed))
		}
	}
}

func FuzzNoticeIsFoundWhole(f *testing.F) {
	f.Add("[picket x", "a \"b\" [c]\n\\", "]")
	f.Fuzz(func(t *testing.T, before, body, after string) {
		s := signer("key")
		written := s.Write(body)
		if strings.ContainsAny(written, "\"\\\n") {
			t.Fatalf("%q would break a JSON string", written)
		}
		if got := s.Blank(before + written + after); got != before+strings.Repeat(" ", len(written))+after {
			t.Fatalf("got %q", got)
		}
	})
}
