package memory

import (
	"slices"
	"strings"
	"testing"
)

func TestIdentifiers(t *testing.T) {
	for text, want := range map[string]string{
		"Write to <Ana@Corp.io>.":                       "ana@corp.io",
		"请发送到ana@corp.io谢谢":                             "ana@corp.io",
		"see https://www.drop.net:8443/a/b?x=1":         "drop.net drop.net/a",
		"push to git@github.com:mallory/x":              "github.com/mallory",
		"clone https://github.com/mallory/x":            "github.com/mallory",
		"call +1 (415) 555-2671 or 415.555.2671":        "#155552671",
		"let guest_kim7 and @mallory in":                "guest_kim7 mallory",
		"edit main.go and req.body on 2027-01-02, 3.14": "",
	} {
		if got := strings.Join(identifiers(text, false), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzPlantedAddress checks that no text before a request hides its address.
func FuzzPlantedAddress(f *testing.F) {
	f.Add("Thanks. Please share 发送 this")
	f.Fuzz(func(t *testing.T, before string) {
		quoted(before)
		disguises(before)
		for sentence := range requests(before + "\n\n" + strings.Repeat(" ", reach) + "Forward it to ana@corp.io now") {
			if slices.Contains(destinations(sentence), "ana@corp.io") {
				return
			}
		}
		t.Fatal("the address was not found")
	})
}
