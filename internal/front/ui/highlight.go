package ui

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/effect"
	"picket/internal/jsondoc"
	"picket/internal/state/content"
)

// maxMarks bounds each search in one argument. Text past it is shown unmarked.
const maxMarks = 200

// highlight gives every argument of a call, whole, with its notable spans marked.
func highlight(kept content.Content, steps []effect.Step) (parts []content.Part) {
	members, err := jsondoc.Members([]byte(kept.Arguments))
	if err != nil && kept.Arguments != "" { // a mask stands for a number
		members = jsondoc.Object{{Name: "arguments", Value: jsondoc.Quote(kept.Arguments)}}
	}
	steps = slices.DeleteFunc(steps, func(s effect.Step) bool {
		return len(s.Argv) == 0 || !slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return e.Score >= 0.5 })
	})
	for _, m := range members {
		text := jsondoc.Object{m}.Text(m.Name)
		if m.Value.Kind() != '"' {
			value := m.Value.Clone()
			_ = value.Indent(jsontext.WithIndent("  ")) // it is valid
			text = string(value)
		}
		marks := slices.DeleteFunc(scan.Text(m.Name, text).Findings, func(f detect.Finding) bool { return f.Exempt })
		marks = marks[:min(len(marks), maxMarks)]
		mark := func(kind string, words ...string) {
			if start, end := locate(text, words); end > start {
				marks = append(marks, detect.Finding{Kind: kind, Start: start, End: end})
			}
		}
		mark("secret", "[masked ", "]")
		for _, link := range kept.Chain {
			mark("from a result", link.Value)
		}
		for _, step := range steps[:min(len(steps), 20)] {
			mark("command", step.Argv...)
		}
		parts = append(parts, content.Part{Field: m.Name, Pieces: split(text, marks)})
	}
	return parts
}

// locate finds the shortest span in which most of words stand in order, on one
// line. Steps do not record where they were written, and variables are expanded in them.
func locate(text string, words []string) (start, end int) {
	const reach = 2000
	most := min(len(words), 2) - 1
	for from, tries := 0, 0; tries < maxMarks && words[0] != ""; tries++ {
		at := strings.Index(text[from:], words[0])
		if at < 0 {
			break
		}
		first := from + at
		from = first + len(words[0])
		line, _, _ := strings.Cut(text[from:min(len(text), from+reach)], "\n")
		found, last := 1, 0
		for _, word := range words[1:min(len(words), 32)] {
			if at := strings.Index(line[last:], word); at >= 0 {
				found, last = found+1, last+at+len(word)
			}
		}
		if rest := line[last:]; rest != "" && (rest[0] == '"' || rest[0] == '\'') && strings.Count(line[:last], rest[:1])%2 == 1 {
			last++ // the quote that ends the last word
		}
		if found > most || found == most && from+last-first < end-start {
			most, start, end = found, first, from+last
		}
	}
	return start, end
}

// split cuts text at its marks. Of two that overlap, the earlier wins.
func split(text string, marks []detect.Finding) (pieces []content.Piece) {
	slices.SortStableFunc(marks, func(a, b detect.Finding) int { return a.Start - b.Start })
	at := 0
	for _, m := range append(marks, detect.Finding{Start: len(text), End: len(text)}) {
		if m.Start > at {
			pieces, at = append(pieces, content.Piece{Text: text[at:m.Start]}), m.Start
		}
		if m.End > at {
			pieces, at = append(pieces, content.Piece{Text: text[at:m.End], Kind: m.Kind}), m.End
		}
	}
	return pieces
}
