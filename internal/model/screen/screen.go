// Package screen cuts text into spans and scores each with a hashed linear model.
// Training and serving both go through [Scanner] and [Weights.Score].
package screen

const (
	slotBits = 17
	// Slots is the number of weights of one head.
	Slots = 1 << slotBits
	// Unit is the stored weight that adds one to the logit.
	Unit = 24

	startWord = 0x51ed270b // stands for the word before a sentence
)

// A Token is a word, a number, a CJK character or a punctuation mark.
type Token struct {
	At    int32  // byte offset in the text
	Alone uint32 // slot of the token itself
	Pair  uint32 // slot of a word together with the word before; 0 for other tokens
}

// A Shape says how a span is laid out. It is also the slot of the span's bias.
type Shape uint8

// The bits of [Shape].
const (
	Numbered Shape = 1 << iota // its line has a number, as in a file listing
	Marked                     // its line opens with a comment or list marker
	Indented
	Named   // it is a sentence under a field
	Capital // it opens with a capital or a non-ASCII letter
	shaped  // always set, because slot 0 is kept at zero
)

// Weights holds one signed byte for each of [Slots].
type Weights string

// Score returns the logit of a span: its bias plus the heaviest run of its tokens.
// Taking the heaviest run, not the sum, is why harmless words around an attack do not hide it.
func (w Weights) Score(s *Span) float64 {
	w = w[:Slots]
	var run, best int
	for _, t := range s.Tokens {
		run = positive(run + int(int8(w[t.Alone%Slots])) + int(int8(w[t.Pair%Slots])))
		best += positive(run - best)
	}
	return float64(best)/Unit + float64(int8(w[s.Shape]))*ShapeScale/Unit
}

// positive is max(n, 0) without a branch, which would be mispredicted every few tokens.
func positive(n int) int { return n &^ (n >> 63) }

// ShapeScale widens the range of the biases, which are larger than other weights.
const ShapeScale = 4

func hash(key uint64) uint32 { return uint32(key * 0x9e3779b97f4a7c15 >> 32) }

// slot spreads hashes over the slots that shapes do not use.
func slot(h uint32) uint32 { return max(h>>(32-slotBits), 2*uint32(shaped)) }

func pair(before, h uint32) uint32 { return slot((before*0x85ebca6b ^ h) * 0xc2b2ae35) }
