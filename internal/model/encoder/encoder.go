// Package encoder runs a small BERT with int8 weights on one thread.
// Start with [Open]; train/export.py writes the file that it reads.
//
// # Weight format, version 1
//
// The file is used in place. Numbers are little-endian and 32 bits wide unless
// said otherwise, and each array starts at a multiple of 64 bytes. In order:
//
//	magic      the 8 bytes "picketEN"
//	header     the fields of the type header
//	types      float [2][hidden]
//	norm       of the embeddings
//	layers     each: linear (queries, keys and values as one), linear, norm, linear, linear, norm
//	head       float [outputs][hidden]; float [outputs]
//	positions  float [positions][hidden]
//	slots      [slots] of id+1, or 0 if free; a piece sits at its FNV-1a hash, probed linearly
//	offsets    [pieces+1], into text
//	text       the pieces' bytes, with "##" before those that continue a word
//	words      [pieces] of: a float scale, int8 [hidden]
//
// A norm is two float arrays, gain and bias. A linear is the float arrays gain and
// shift, which even out its inputs before they are quantised, and then the arrays
// Sum, Scale, Bias and Data of a [kernel.Weights], which undo that. The queries are
// already multiplied by log2(e)/sqrt(head size).
package encoder

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"picket/internal/model/kernel"
)

const (
	magic   = "picketEN"
	version = 1
	align   = 64
)

type header struct {
	version, layers, hidden, heads, inner, positions, outputs uint32
	pieces, slots, textBytes, longestPiece, unk, cls, sep     uint32
	epsilon                                                   float32
}

type norm struct{ gain, bias []float32 }

type linear struct {
	gain, shift []float32
	kernel.Weights
}

type layer struct {
	attend, merge, expand, contract linear
	attended, fed                   norm
}

// An Encoder is safe for concurrent use.
type Encoder struct {
	CLS, SEP  int32 // the ids that open and close a sequence
	MaxTokens int   // the most ids that Forward takes
	Outputs   int   // the length of Forward's result

	// Kernels is the fastest set that the processor has. Benchmarks may change it between calls.
	Kernels kernel.Set

	hidden, heads, inner   int
	epsilon                float32
	types, positions, head kernel.Matrix
	headBias               []float32
	embedded               norm
	layers                 []layer
	words                  []byte
	vocabulary             vocabulary

	dense    []byte // the part of the file that every call of Forward reads
	mapDense sync.Once
	scratch  sync.Pool
}

// Open checks the header and size of a weight file, and reads nothing else of it.
// The Encoder refers to weights, which may have any alignment.
func Open(weights string) (*Encoder, error) {
	if len(weights) < len(magic) || weights[:len(magic)] != magic {
		return nil, errors.New("encoder weights: not a file written by train.export")
	}
	file := unsafe.Slice(unsafe.StringData(weights), len(weights))
	r := reader{file: file, at: int64(len(magic))}
	headers := take[header](&r, 1, 1)
	if headers == nil {
		return nil, errors.New("encoder weights: the header is cut short")
	}
	h := headers[0]
	if err := h.check(); err != nil {
		return nil, fmt.Errorf("encoder weights: %w", err)
	}
	e := &Encoder{
		CLS: int32(h.cls), SEP: int32(h.sep), MaxTokens: int(h.positions), Outputs: int(h.outputs),
		Kernels: kernel.Available()[0],
		hidden:  int(h.hidden), heads: int(h.heads), inner: int(h.inner), epsilon: h.epsilon,
		layers: make([]layer, h.layers),
	}
	e.types, e.embedded = r.matrix(2, h.hidden), r.norm(h.hidden)
	for i := range e.layers {
		l := &e.layers[i]
		l.attend, l.merge, l.attended = r.linear(h.hidden, 3*h.hidden), r.linear(h.hidden, h.hidden), r.norm(h.hidden)
		l.expand, l.contract, l.fed = r.linear(h.hidden, h.inner), r.linear(h.inner, h.hidden), r.norm(h.hidden)
	}
	e.head, e.headBias = r.matrix(h.outputs, h.hidden), r.floats(h.outputs)
	dense := r.at
	e.positions = r.matrix(h.positions, h.hidden)
	e.vocabulary = vocabulary{
		slots: take[uint32](&r, 1, h.slots), offsets: take[uint32](&r, 1, h.pieces+1), text: take[byte](&r, 1, h.textBytes),
		longest: int(h.longestPiece), unknown: int32(h.unk),
	}
	e.words = take[byte](&r, h.pieces, 4+h.hidden)
	if r.at != int64(len(file)) {
		return nil, fmt.Errorf("encoder weights: the file has %d bytes, but its header describes %d", len(file), r.at)
	}
	e.dense = file[:dense]
	return e, nil
}

func (h header) check() error {
	if h.version != version {
		return fmt.Errorf("format version %d, but this release reads version %d", h.version, version)
	}
	for _, size := range []struct {
		name              string
		value, unit, most uint32
	}{
		{"layer count", h.layers, 1, 64},
		{"hidden size", h.hidden, kernel.Block, 4096},
		{"head size", h.hidden / max(h.heads, 1), kernel.FloatTile, 4096},
		{"feed-forward size", h.inner, kernel.Block, 16384},
		{"position count", h.positions, 1, 512},
		{"output count", h.outputs, 1, 4096},
		{"vocabulary size", h.pieces, 1, 1 << 20},
		{"longest piece", h.longestPiece, 1, maxWordBytes},
	} {
		if size.value == 0 || size.value%size.unit != 0 || size.value > size.most {
			return fmt.Errorf("the %s is %d; want a multiple of %d from %[3]d to %d", size.name, size.value, size.unit, size.most)
		}
	}
	switch {
	case h.heads == 0 || h.hidden%h.heads != 0:
		return fmt.Errorf("%d heads do not divide the hidden size, %d", h.heads, h.hidden)
	case h.slots <= h.pieces || h.slots&(h.slots-1) != 0:
		return fmt.Errorf("%d hash slots are not a power of two above the vocabulary size, %d", h.slots, h.pieces)
	case max(h.unk, h.cls, h.sep) >= h.pieces:
		return errors.New("a special token lies outside the vocabulary")
	case !(h.epsilon > 0 && h.epsilon < 1):
		return fmt.Errorf("the layer norm's epsilon is %g; want between 0 and 1", h.epsilon)
	}
	return nil
}

// A reader walks the file. Past the end it yields nil arrays and keeps counting.
type reader struct {
	file []byte
	at   int64
}

func take[T any](r *reader, rows, columns uint32) []T {
	var element T
	start, count := (r.at+align-1)/align*align, int64(rows)*int64(columns)
	r.at = start + count*int64(unsafe.Sizeof(element))
	if count == 0 || r.at > int64(len(r.file)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&r.file[start])), count)
}

func (r *reader) floats(n uint32) []float32 { return take[float32](r, 1, n) }
func (r *reader) norm(n uint32) norm        { return norm{r.floats(n), r.floats(n)} }

func (r *reader) matrix(rows, columns uint32) kernel.Matrix {
	return kernel.Matrix{Data: take[float32](r, rows, columns), Stride: int(columns)}
}

func (r *reader) linear(in, out uint32) linear {
	return linear{r.floats(in), r.floats(in), kernel.Weights{
		Depth: int(in), Sum: r.floats(out), Scale: r.floats(out), Bias: r.floats(out), Data: take[byte](r, out, in),
	}}
}
