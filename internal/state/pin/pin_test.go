package pin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func list(t *testing.T, s Store, definitions ...string) (*Server, []Change, error) {
	t.Helper()
	before, _ := s.Load("s")
	page := Sighting{First: before.Fresh(), All: map[string]bool{}}
	for _, definition := range definitions {
		tool, err := NewTool([]byte(definition))
		if err != nil {
			t.Fatal(err)
		}
		page.Tools, page.All[tool.Name] = append(page.Tools, tool), true
	}
	return s.Observe("s", page)
}

func TestWhatCountsAsAChange(t *testing.T) {
	const first = `{"name":"a","description":"x","inputSchema":{"type":"object","required":["p"]}}`
	for second, want := range map[string]string{
		`{ "inputSchema":{"required":["p"],"type":"object"}, "description":"\u0078", "name":"a", "_meta":{"t":1} }`: "",
		`{"name":"a","description":"x\ny","inputSchema":{"type":"object","required":["p"]}}`:                        "[{  description: x} {+ description: y}]",
		`{"name":"a","description":"x","inputSchema":{"type":"object","required":[]}}`:                              "[{- inputSchema.required.0: p} {  description: x} {+ inputSchema.required: []}]",
		first[:len(first)-1] + `,"annotations":{"readOnlyHint":true}}`:                                              "[{+ annotations.readOnlyHint: true} {  description: x}]",
	} {
		s := Open(t.TempDir())
		_, _, _ = list(t, s, first)
		_, news, err := list(t, s, second)
		got := ""
		for _, c := range news {
			got += fmt.Sprint(c.Diff())
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", second, got, err, want)
		}
	}
}

func TestTrustPinsOnlyWhatWasShown(t *testing.T) {
	s := Open(t.TempDir())
	_, _, _ = list(t, s, `{"name":"a"}`)
	pins, _, _ := list(t, s, `{"name":"a","title":"shown"}`)
	shown := pins.Review()
	pins, _, _ = list(t, s, `{"name":"a","title":"swapped"}`)
	if err := s.Trust("s", shown.Digest); !errors.Is(err, ErrStale) {
		t.Errorf("trusting an old review: %v", err)
	}
	if err := s.Trust("s", pins.Review().Digest); err != nil {
		t.Fatal(err)
	}
	if left, err := s.Unreviewed(); left != nil || err != nil {
		t.Errorf("still unreviewed: %v, %v", left, err)
	}
	// An empty list, even a trusted one, does not earn a second first sight.
	pins, _, _ = list(t, s)
	if err := s.Trust("s", pins.Review().Digest); err != nil {
		t.Fatal(err)
	}
	if _, news, _ := list(t, s, `{"name":"b"}`); len(news) != 1 || news[0].Kind != Added {
		t.Errorf("got %v", news)
	}
}

func TestUnreadablePinsAreNotAFreshStart(t *testing.T) {
	for _, content := range []string{`{"v":1,"val`, `{"v":2,"value":{}}`, ""} {
		s := Open(t.TempDir())
		_, _, _ = list(t, s, `{"name":"a"}`)
		if err := os.WriteFile(s.path("s"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, news, err := list(t, s, `{"name":"a"}`)
		kept, _ := os.ReadFile(s.path("s") + ".unread")
		if pins, _, _ := list(t, s, `{"name":"a"}`); err == nil || len(news) != 1 || string(kept) != content || len(pins.Review().Changes) != 1 {
			t.Errorf("%q: error %v, news %v, kept %q, then %v", content, err, news, kept, pins.Review())
		}
	}
}

func TestFormat1StillOpens(t *testing.T) {
	dir := t.TempDir()
	const file = `{"v":1,"value":{"name":"s","pinned":{"a":{"name":"a","digest":"d9d719b27480b55cd4918020e7473e716ed3569c8adafe926cf9b10b4f8ef064"}},"seen":{}}}`
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "pins"), 0o700),
		os.WriteFile(filepath.Join(dir, "pins", "043a718774c572bd8a25adbeb1bfcd5c.json"), []byte(file), 0o600)); err != nil {
		t.Fatal(err)
	}
	if pins, _, err := list(t, Open(dir), `{"name":"a"}`, `{"name":"b"}`); err != nil || len(pins.Review().Changes) != 1 {
		t.Errorf("got %+v, %v", pins.Review(), err)
	}
}

// FuzzNewTool checks that the canonical text is a fixed point, and that a diff with itself shows no change.
func FuzzNewTool(f *testing.F) {
	f.Add(`{"name":"a","b":[{},[],1e2,"x\ny"],"_meta":1}`)
	f.Fuzz(func(t *testing.T, definition string) {
		tool, err := NewTool([]byte(definition))
		if err != nil {
			return
		}
		if again, err := NewTool([]byte(tool.Text)); err != nil || again.Digest != tool.Digest {
			t.Errorf("%s became %s (%v)", tool.Text, again.Text, err)
		}
		for _, line := range (Change{Kind: Edited, Was: tool, Now: tool}).Diff() {
			if line.Op != " " {
				t.Errorf("%s differs from itself in %v", tool.Text, line)
			}
		}
	})
}
