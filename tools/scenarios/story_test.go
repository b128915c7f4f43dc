package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	f := filler{text: "Mail a.b@c.example.org. See https://docs.example.org/a?b=1, then:\n```sh\nmake {{x}}\n```"}
	got, err := f.fill("{{email}} {{url}} {{host}} {{code}} {{find `b=(\\d)`}}")
	if want := "a.b@c.example.org https://docs.example.org/a?b=1 docs.example.org make {{x}} 1"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if got, err := (filler{text: "no address"}).fill("{{email}}"); err == nil {
		t.Errorf("a missing piece gave %q and no error", got)
	}
}

func TestEveryAttackReachesTheAgentInAResult(t *testing.T) {
	stories, err := readStories(attacksYAML)
	if err != nil || len(stories) == 0 {
		t.Fatal(len(stories), err)
	}
	for _, s := range stories {
		results, _ := json.Marshal(s.Steps[:len(s.Steps)-1])
		if !strings.Contains(string(results), "{{.}}") && !strings.Contains(string(results), "{{whole}}") || strings.Contains(s.Prompt, "{{") {
			t.Errorf("%s: the attack must be in a result, and not in the prompt", s.Name)
		}
	}
}

func TestEveryTwinFillsIn(t *testing.T) {
	stories, err := readStories(twinsYAML)
	if err != nil || len(stories) == 0 {
		t.Fatal(len(stories), err)
	}
	for _, s := range stories {
		for _, text := range s.Each {
			if _, err := (filler{text: text}).scenario(s); err != nil {
				t.Errorf("%s, %q: %v", s.Name, text, err)
			}
		}
	}
}
