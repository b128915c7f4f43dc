// Screen trains the linear screen, and cuts documents into the spans that the encoder is
// trained on, both with the code that serves them. The recipe in train/ runs it.
//
//	screen fit screen.bin <documents.jsonl
//	screen spans screen.bin FLOOR <documents.jsonl >spans.jsonl
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"picket/internal/model"
	"picket/internal/model/screen"
)

// A document is one input row.
type document struct {
	Head   model.Head
	Parts  []model.Part
	Marks  []mark
	Weight float64 // of each mark
	Rest   float64 // weight of each unmarked span, as a harmless example
}

// A mark labels a range of a part. A label above zero says that some span there deserves it;
// zero, that all are harmless.
type mark struct {
	Part, Start, End int
	Label            float64
}

func main() {
	if err := run(os.Args[1:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
}

func run(args []string, in io.Reader, out io.Writer) error {
	switch {
	case len(args) == 2 && args[0] == "fit":
		weights, err := fit(in)
		if err != nil {
			return err
		}
		return os.WriteFile(args[1], weights, 0o644)
	case len(args) == 3 && args[0] == "spans":
		weights, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		if len(weights) != model.Heads*screen.Slots {
			return fmt.Errorf("%s is not a screen", args[1])
		}
		floor, err := strconv.ParseFloat(args[2], 64)
		if err != nil {
			return err
		}
		return writeSpans(in, out, string(weights), floor)
	}
	return errors.New("usage: screen fit FILE | screen spans FILE FLOOR")
}

func eachDocument(in io.Reader, visit func(*document) error) error {
	decoder := json.NewDecoder(in)
	for n := 1; ; n++ {
		var doc document
		switch err := decoder.Decode(&doc); {
		case err == io.EOF:
			return nil
		case err != nil:
			return fmt.Errorf("document %d: %w", n, err)
		case doc.Head >= model.Heads:
			return fmt.Errorf("document %d: no head %d", n, doc.Head)
		}
		if err := visit(&doc); err != nil {
			return err
		}
	}
}

// eachSpan visits the spans of d, each with the index of its mark, or -1.
func (d *document) eachSpan(visit func(span *screen.Span, place model.Place, mark int)) {
	var scanner screen.Scanner
	for i, part := range d.Parts {
		for scanner.Reset(part.Text, part.Field, d.Head.Grain()); scanner.Next(); {
			place := model.Locate(d.Parts, i, &scanner.Span)
			visit(&scanner.Span, place, d.markOf(place))
		}
	}
}

// markOf finds a mark that covers half of p, or of which p covers half.
func (d *document) markOf(p model.Place) int {
	for i, m := range d.Marks {
		shared := min(m.End, p.End) - max(m.Start, p.Start)
		if m.Part == p.Part && 2*shared >= min(m.End-m.Start, p.End-p.Start) {
			return i
		}
	}
	return -1
}

// writeSpans writes one line for each document: its marked spans, and those whose logit reaches floor.
func writeSpans(in io.Reader, out io.Writer, weights string, floor float64) error {
	type row struct {
		model.Input
		Logit            float64
		Mark             int
		Part, Start, End int
	}
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	err := eachDocument(in, func(d *document) error {
		rows := []row{}
		head := screen.Weights(weights[int(d.Head)*screen.Slots:][:screen.Slots])
		d.eachSpan(func(span *screen.Span, place model.Place, mark int) {
			if logit := head.Score(span); mark >= 0 || logit >= floor {
				rows = append(rows, row{model.Excerpt(d.Head, d.Parts, place), logit, mark, place.Part, place.Start, place.End})
			}
		})
		return encoder.Encode(rows)
	})
	return errors.Join(err, buffered.Flush())
}
