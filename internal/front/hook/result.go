package hook

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
)

// mediaStarts are the first bytes of PNG, JPEG, GIF, WebP or WAV, and PDF in base64.
var mediaStarts = []string{"iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0"}

// isMedia goes by content and not by the member's name, which a server can choose.
func isMedia(s jsondoc.String) bool {
	const shortest, alphabet = 60, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	return len(s.Text) >= shortest && (s.Key == "data" || s.Key == "base64" || s.Key == "blob") &&
		slices.ContainsFunc(mediaStarts, func(start string) bool { return strings.HasPrefix(s.Text, start) }) &&
		strings.TrimLeft(s.Text, alphabet) == ""
}

func hasMedia(result []byte) (found bool) {
	if slices.ContainsFunc(mediaStarts, func(start string) bool { return bytes.Contains(result, []byte(start)) }) {
		_ = jsondoc.Walk(result, func(s jsondoc.String) { found = found || isMedia(s) }) // the guard reports a fault
	}
	return found
}

// plain returns the text of a string or of content blocks. Other JSON stays as it is.
func plain(value jsontext.Value) string {
	switch value.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // the error only reports a U+FFFD
		return string(text)
	case '[':
		var texts []string
		for _, block := range elements(value) {
			texts = append(texts, blockText(block))
		}
		return strings.Join(texts, "\n")
	case '{':
		if result, _ := jsondoc.Members(value); result.Get("content").Kind() == '[' && result.Get("structuredContent") == nil {
			return plain(result.Get("content"))
		}
	}
	return string(value)
}

func blockText(block jsontext.Value) string {
	if block.Kind() == '"' {
		return plain(block)
	}
	if members, _ := jsondoc.Members(block); members.Get("text").Kind() == '"' {
		return members.Text("text")
	}
	if hasMedia(block) {
		return "(an image or a document was left out)"
	}
	return string(block)
}

// elements splits a valid array. Any other value gives none.
func elements(array jsontext.Value) (values []jsontext.Value) {
	if array.Kind() != '[' {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(array), jsontext.AllowInvalidUTF8(true))
	for _, err := dec.ReadToken(); err == nil && dec.PeekKind() != ']'; {
		var value jsontext.Value
		value, err = dec.ReadValue()
		values = append(values, value.Clone())
	}
	return values
}
