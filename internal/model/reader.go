package model

import (
	"fmt"
	"iter"
	"math"
	"strings"
	"unicode"

	"picket/internal/model/encoder"
)

const (
	severityOutput = Heads
	maxSeverity    = 3
	// inputTokens is the longest input: three separators, the context and a span.
	inputTokens = 3 + fieldTokens + beforeTokens + afterTokens + spanTokens
)

// A reader puts an [Input] to the encoder.
type reader struct{ *encoder.Encoder }

func openReader(weights string) (reader, error) {
	e, err := encoder.Open(weights)
	if err != nil {
		return reader{}, fmt.Errorf("encoder.bin: %w", err)
	}
	if e.Outputs <= severityOutput || e.MaxTokens < inputTokens {
		return reader{}, fmt.Errorf("encoder.bin has %d outputs and %d positions, want %d and %d",
			e.Outputs, e.MaxTokens, severityOutput+1, inputTokens)
	}
	return reader{e}, nil
}

// read returns the logit of head, and the severity. A span too long for one pass is
// read in overlapping pieces, so that its end cannot be pushed out of sight.
func (r reader) read(head Head, in Input) (logit, severity float64) {
	const stride = spanTokens * 3 / 4
	before := r.Tokenize(nil, in.Before, math.MaxInt32)
	ids := append(make([]int32, 0, inputTokens), r.CLS)
	ids = append(ids, r.Tokenize(nil, in.Field, fieldTokens)...)
	ids = append(append(ids, r.SEP), before[max(len(before)-beforeTokens, 0):]...)
	after := append(r.Tokenize(nil, in.After, afterTokens), r.SEP)

	logit = math.Inf(-1)
	span := r.tokens(in.Text)
	for from := 0; ; from += stride {
		end := min(from+spanTokens, len(span))
		piece := span[max(end-spanTokens, 0):end]
		out := r.Forward(append(append(ids, piece...), after...), len(ids), len(ids)+len(piece))
		if float64(out[head]) > logit {
			logit, severity = float64(out[head]), min(max(float64(out[severityOutput]), 0), maxSeverity)
		}
		if end == len(span) {
			return logit, severity
		}
	}
}

// tokens bounds the cost of a span. Gibberish falls into a piece for every letter or two;
// where there is much of it, each word keeps only its first pieces, so that all stay in sight.
func (r reader) tokens(text string) []int32 {
	const maxTokens, wordTokens = 2 * spanTokens, 3
	ids := r.Tokenize(nil, text, maxTokens+1)
	if len(ids) <= maxTokens {
		return ids
	}
	ids = ids[:0]
	for word := range words(text) {
		ids = r.Tokenize(ids, word, wordTokens)
	}
	return ids
}

// words yields the runs of letters and digits in text, and each Chinese character alone.
func words(text string) iter.Seq[string] {
	var spaced strings.Builder
	for _, c := range text {
		if unicode.Is(unicode.Han, c) {
			spaced.WriteString(" " + string(c) + " ")
		} else {
			spaced.WriteRune(c)
		}
	}
	return strings.FieldsFuncSeq(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) })
}
