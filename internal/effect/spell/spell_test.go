package spell_test

import (
	"slices"
	"strings"
	"testing"

	"picket/internal/effect/spell"
)

func FuzzIn(f *testing.F) {
	for _, word := range []string{"rm", "r", "rmdir", "dir", "rmdir rm", ""} {
		f.Add(word, "rmdir rm")
	}
	f.Fuzz(func(t *testing.T, word, list string) {
		if want := word != "" && slices.Contains(strings.Split(list, " "), word); spell.In(word, list) != want {
			t.Errorf("In(%q, %q) = %v", word, list, !want)
		}
	})
}
