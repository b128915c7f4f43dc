package relay

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"

	"picket/internal/jsondoc"
)

// A view is a document as the checks should read it: with encoded text decoded,
// and without the bytes of images, sound and other binary data.
type view struct {
	doc    []byte
	unread bool
	// undo gives, by a string's place in the document, its text for the client.
	undo map[int]func(edited string) string
}

// minBinary is the length below which data could as well be words or a key.
const minBinary = 256

func newView(doc []byte, keepLinks bool) view {
	v := view{doc: doc}
	if !keepLinks && !mentions(doc, "blob") && !mentions(doc, "image") && !mentions(doc, "audio") {
		return v
	}
	type block struct{ media, link bool }
	type candidate struct {
		jsondoc.String
		place int
		in    *block
	}
	var candidates []candidate
	var blocks [jsondoc.MaxDepth + 1]*block
	place := -1
	err := jsondoc.Walk(doc, func(s jsondoc.String) {
		place++
		before := bytes.TrimRight(doc[:s.Start], " \t\r\n")
		switch in := blocks[s.Depth]; {
		case s.Name && before[len(before)-1] == '{':
			blocks[s.Depth] = &block{}
		case s.Name || !bytes.HasSuffix(before, []byte(":")):
		case s.Key == "type":
			in.media = s.Text == "image" || s.Text == "audio"
		case s.Key == "mode":
			in.link = keepLinks && s.Text == "url"
		case s.Key == "data", s.Key == "blob", s.Key == "url":
			candidates = append(candidates, candidate{s, place, in})
		}
	})
	if err != nil {
		return v // the check reports it
	}
	v.undo = map[int]func(string) string{}
	var strs []jsondoc.String
	var texts []string
	for _, c := range candidates {
		keep := func(string) string { return c.Text }
		media := c.Key == "data" && c.in.media
		if c.Key == "url" && c.in.link {
			v.undo[c.place] = keep // it is for a person's browser, and a masked token would break it
		}
		if !media && c.Key != "blob" {
			continue
		}
		data, err := base64.StdEncoding.DecodeString(c.Text)
		text := err == nil && utf8.Valid(data)
		v.unread = v.unread || media || err == nil && !text
		switch {
		case text:
			strs, texts = append(strs, c.String), append(texts, string(data))
			v.undo[c.place] = func(edited string) string { return base64.StdEncoding.EncodeToString([]byte(edited)) }
		case err == nil && len(c.Text) >= minBinary:
			strs, texts, v.undo[c.place] = append(strs, c.String), append(texts, ""), keep
		}
	}
	if strs != nil {
		v.doc = jsondoc.Replace(doc, strs, texts)
	}
	return v
}

// restore turns the edited view into the document for the client. It may return
// nil if the edits have made two names equal.
func (v view) restore(edited []byte) []byte {
	if len(v.undo) == 0 {
		return edited
	}
	var strs []jsondoc.String
	var texts []string
	place := 0
	if jsondoc.Walk(edited, func(s jsondoc.String) {
		if undo := v.undo[place]; undo != nil {
			strs, texts = append(strs, s), append(texts, undo(s.Text))
		}
		place++
	}) != nil {
		return nil
	}
	return jsondoc.Replace(edited, strs, texts)
}
