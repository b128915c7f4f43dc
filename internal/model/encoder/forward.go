package encoder

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"picket/internal/model/kernel"
)

// Forward returns the head's outputs for the mean of the last layer over ids[spanStart:spanEnd].
// Those tokens have type 1, and the others type 0. The mean of an empty span is zero.
// Forward panics if the span or an id is out of range, or if there are more than MaxTokens ids.
func (e *Encoder) Forward(ids []int32, spanStart, spanEnd int) []float32 {
	if len(ids) > e.MaxTokens || spanStart < 0 || spanStart > spanEnd || spanEnd > len(ids) {
		panic(fmt.Sprintf("encoder: span [%d:%d] of %d tokens, with room for %d", spanStart, spanEnd, len(ids), e.MaxTokens))
	}
	outputs := append([]float32(nil), e.headBias...)
	if spanStart == spanEnd {
		return outputs
	}
	e.mapDense.Do(func() { prefault(e.dense) })
	p, _ := e.scratch.Get().(*pass)
	if p == nil {
		p = e.newPass()
	}
	defer e.scratch.Put(p)
	p.arrange(len(ids))

	p.embed(ids, spanStart, spanEnd)
	last := len(e.layers) - 1
	for i := range last {
		p.layer(&e.layers[i], len(ids), 0, len(ids))
	}
	p.layer(&e.layers[last], len(ids), spanStart, spanEnd)

	total := p.state.Row(spanStart)
	for i := spanStart + 1; i < spanEnd; i++ {
		for j, v := range p.state.Row(i) {
			total[j] += v
		}
	}
	for i := range outputs {
		var dot float32
		for j, weight := range e.head.Row(i) {
			dot += weight * total[j]
		}
		outputs[i] += dot / float32(spanEnd-spanStart)
	}
	return outputs
}

// prefault maps the pages of a file ahead of use, since the kernels' prefetches do nothing on a
// page that is not mapped. Linux maps 64 KiB at each fault; MADV_POPULATE_READ is slower than this.
func prefault(file []byte) {
	var sum byte
	for i := 0; i < len(file); i += 64 << 10 {
		sum += file[i]
	}
	runtime.KeepAlive(sum)
}

// A pass is the memory of one call of Forward. The kernels work in whole tiles, so they
// also compute rows and columns of leftovers, which never reach a real token.
type pass struct {
	*Encoder
	memory   []float32 // enough for MaxTokens
	steps    []kernel.Step
	identity kernel.Matrix

	// These lie in memory.
	state, change   kernel.Matrix // a row for each token
	wide            []float32     // first queries, keys and values, then the feed-forward activations
	queries, scores []float32     // of one head, with a column for each query
	quantized       []byte
}

// paddedRows leaves room for a span's last tile to overhang.
func paddedRows(tokens int) int { return tokens + kernel.RowTile - 1 }

// layout returns where each array of a pass ends.
func (e *Encoder) layout(tokens int) (ends [6]int) {
	rows, columns, end := paddedRows(tokens), kernel.RoundUp(tokens, kernel.FloatTile), 0
	for i, size := range [...]int{
		rows * e.hidden, rows * e.hidden, rows * max(3*e.hidden, e.inner),
		e.hidden / e.heads * columns, rows * columns, rows * max(e.hidden, e.inner) / 4,
	} {
		end += size
		ends[i] = end
	}
	return ends
}

func (e *Encoder) newPass() *pass {
	const tile = kernel.FloatTile
	memory := make([]float32, e.layout(e.MaxTokens)[5]+align/4)
	p := &pass{
		Encoder:  e,
		memory:   memory[-uintptr(unsafe.Pointer(&memory[0]))%align/4:],
		steps:    make([]kernel.Step, paddedRows(e.MaxTokens)),
		identity: kernel.Matrix{Data: make([]float32, tile*tile), Stride: tile},
	}
	for i := range tile {
		p.identity.Row(i)[i] = 1
	}
	return p
}

// arrange packs the arrays at the start of memory: a one-shot process pays for each page that it touches.
func (p *pass) arrange(tokens int) {
	m, end := p.memory, p.layout(tokens)
	p.state, p.change = kernel.Matrix{Data: m[:end[0]], Stride: p.hidden}, kernel.Matrix{Data: m[end[0]:end[1]], Stride: p.hidden}
	p.wide, p.queries, p.scores, p.quantized = m[end[1]:end[2]], m[end[2]:end[3]], m[end[3]:end[4]], asBytes(m[end[4]:end[5]])
}

func asBytes(s []float32) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), 4*len(s)) }

func (p *pass) embed(ids []int32, spanStart, spanEnd int) {
	for i, id := range ids {
		word, kind := p.words[int(id)*(4+p.hidden):][:4+p.hidden], p.types.Row(0)
		if spanStart <= i && i < spanEnd {
			kind = p.types.Row(1)
		}
		scale, row := math.Float32frombits(binary.LittleEndian.Uint32(word)), p.state.Row(i)
		for j, level := range word[4:] {
			row[j] = float32(int8(level))*scale + kind[j]
		}
		p.addNorm(i, p.positions.Row(i), p.embedded)
	}
}

func (p *pass) addNorm(token int, change []float32, n norm) {
	p.Kernels.AddNorm(p.state.Row(token), change, n.gain, n.bias, &p.epsilon)
}

func (p *pass) quantize(token int, row []float32, l *linear) {
	p.Kernels.Quantize(p.quantized[token*l.Depth:], &p.steps[token], row, l.gain, l.shift)
}

// multiply applies w to the quantised rows from up to to, and writes the same rows of out.
func (p *pass) multiply(out kernel.Matrix, w kernel.Weights, from, to int) {
	p.Kernels.Multiply(out.At(from, 0), p.quantized[from*w.Depth:], p.steps[from:][:kernel.RoundUp(to-from, kernel.RowTile)], w)
}

// layer advances the state of the tokens from up to to, which attend to all tokens.
func (p *pass) layer(l *layer, tokens, from, to int) {
	for i := range tokens {
		p.quantize(i, p.state.Row(i), &l.attend)
	}
	projected := kernel.Matrix{Data: p.wide, Stride: 3 * p.hidden}
	p.multiply(projected, l.attend.Outputs(0, p.hidden), from, to)
	p.multiply(projected.At(0, p.hidden), l.attend.Outputs(p.hidden, 3*p.hidden), 0, tokens)
	p.attend(projected, tokens, from, to)
	for i := from; i < to; i++ {
		p.quantize(i, p.change.Row(i), &l.merge)
	}
	p.multiply(p.change, l.merge.Weights, from, to)
	for i := from; i < to; i++ {
		p.addNorm(i, p.change.Row(i), l.attended)
		p.quantize(i, p.state.Row(i), &l.expand)
	}

	inner := kernel.Matrix{Data: p.wide, Stride: p.inner}
	p.multiply(inner, l.expand.Weights, from, to)
	for i := from; i < to; i++ {
		p.Kernels.GELU(inner.Row(i))
		p.quantize(i, inner.Row(i), &l.contract)
	}
	p.multiply(p.change, l.contract.Weights, from, to)
	for i := from; i < to; i++ {
		p.addNorm(i, p.change.Row(i), l.fed)
	}
}

// attend writes to p.change what each query gathers.
func (p *pass) attend(projected kernel.Matrix, tokens, from, to int) {
	size, rows, columns := p.hidden/p.heads, kernel.RoundUp(to-from, kernel.RowTile), kernel.RoundUp(to-from, kernel.FloatTile)
	queries, scores := kernel.Matrix{Data: p.queries, Stride: columns}, kernel.Matrix{Data: p.scores, Stride: columns}
	for at := 0; at < p.hidden; at += size {
		// Multiplying by the identity transposes several times faster than a loop in Go.
		for c := 0; c < columns; c += kernel.FloatTile {
			p.Kernels.Product(queries.At(0, c), projected.At(from+c, at), p.identity, size, kernel.FloatTile, min(kernel.FloatTile, to-from-c), true)
		}
		p.Kernels.Product(scores, projected.At(0, p.hidden+at), queries, kernel.RoundUp(tokens, kernel.RowTile), columns, size, false)
		p.Kernels.Softmax(scores, tokens, columns)
		p.Kernels.Product(p.change.At(from, at), scores, projected.At(0, 2*p.hidden+at), rows, size, tokens, true)
	}
}
