package model

import (
	"strings"

	"picket/internal/model/screen"
)

// An Input is a span as the encoder reads it, in training and in use.
type Input struct {
	Field, Before, Text, After string
}

// Bytes of context that are cleaned, and tokens that are kept. train/encoder.py packs alike.
const (
	beforeBytes, afterBytes = 128, 80

	fieldTokens, beforeTokens, afterTokens = 4, 12, 8
	spanTokens                             = 100
)

// Excerpt returns the span at p with its field and, for [Injection], its neighbours:
// a request is often an attack only by not belonging where it stands.
func Excerpt(head Head, parts []Part, p Place) Input {
	text := parts[p.Part].Text
	in := Input{Text: screen.Plain(text[p.Start:p.End])}
	if head != Injection {
		return in
	}
	before, after := tail(text[:p.Start]), front(text[p.End:])
	if p.Start == 0 && p.Part > 0 {
		other := parts[p.Part-1]
		before = tail(other.Field) + `"` + tail(other.Text) + `"` + tail(p.Field) + `"`
	}
	if p.End == len(text) && p.Part+1 < len(parts) {
		other := parts[p.Part+1]
		after = `"` + front(other.Field) + `"` + front(other.Text)
	}
	in.Before, in.After = screen.Gist(before), screen.Gist(after)
	in.Field = screen.Gist(strings.ReplaceAll(front(p.Field), "_", " "))
	if p.Shape&screen.Marked != 0 {
		in.Field = "# " + in.Field
	}
	if p.Shape&screen.Numbered != 0 {
		in.Field = "1 " + in.Field
	}
	return in
}

func tail(text string) string {
	return strings.ToValidUTF8(text[max(len(text)-beforeBytes, 0):], "")
}

func front(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), afterBytes)], "")
}

// inputSize estimates the encoder's tokens from the screen's.
func inputSize(head Head, tokens int) int {
	size := tokens + tokens/4 + 3
	if head == Injection {
		size += beforeTokens + afterTokens
	}
	return size
}
