package pin

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Line is one line of a diff. Its text is the server's, and must be escaped for showing.
type Line struct {
	Op   string // "-", "+", or " " for what stays
	Text string
}

// Diff shows the definition as lines of "path: value": what went, what came, and
// what stays of the description. All of a flagged tool is shown, since trusting
// it lets all of it through. It is nil if the text was not kept.
func (c Change) Diff() []Line {
	if c.Now.Text == "" && c.Kind != Removed {
		return nil
	}
	was, now := lines(c.Was.Text), lines(c.Now.Text)
	left := map[string]int{}
	for _, line := range was {
		left[line]++
	}
	var came []Line
	for _, line := range now {
		if left[line]--; left[line] < 0 {
			came = append(came, Line{"+", line})
		} else if c.Now.Steers || c.Kind == Noted || strings.HasPrefix(line, "description: ") {
			came = append(came, Line{" ", line})
		}
	}
	var went []Line
	for _, line := range was {
		if left[line]--; left[line] >= 0 {
			went = append(went, Line{"-", line})
		}
	}
	return append(went, came...)
}

// lines flattens a definition. A text of several lines gives one for each.
func lines(definition string) []string {
	var out []string
	dec := jsontext.NewDecoder(bytes.NewBufferString(definition))
	for opened := false; ; {
		container, length := dec.StackIndex(dec.StackDepth())
		tok, err := dec.ReadToken()
		if err != nil {
			return out
		}
		kind := tok.Kind()
		text, empty := tok.String(), opened
		opened = kind == '{' || kind == '['
		switch {
		case kind == '}' && empty:
			text = "{}"
		case kind == ']' && empty:
			text = "[]"
		case opened, kind == '}', kind == ']', container == '{' && length%2 == 0:
			continue
		}
		path := strings.ReplaceAll(strings.TrimPrefix(string(dec.StackPointer()), "/"), "/", ".")
		for line := range strings.SplitSeq(text, "\n") {
			out = append(out, path+": "+line)
		}
	}
}
