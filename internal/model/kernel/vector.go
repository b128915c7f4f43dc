//go:build amd64 || arm64

package kernel

import "unsafe"

// vector is a [Set] in assembly. Its methods check the bounds that the assembly trusts.
type vector struct {
	name                 string
	intStrip, floatStrip int // columns that one call of multiply or product does

	multiply func(out *float32, outStride int, in *byte, steps *Step, rows, depth int, weights *byte, panel int, sum, scale, bias *float32, next uintptr, pace int)
	quantize func(out *byte, step *Step, x, gain, shift *float32, n int)
	product  func(out *float32, outStride int, a *float32, aRow, aStep int, b *float32, bStride, rows, depth int)
	softmax  func(x *float32, rows, columns, stride int)
	gelu     func(x *float32, n int)
	addNorm  func(x, y, gain, bias, epsilon *float32, n int)
}

// whole returns n, which must be a positive multiple of tile.
func whole(n, tile int) int {
	if n <= 0 || n%tile != 0 {
		panic("kernel: a size is not a whole number of tiles")
	}
	return n
}

// first points at s, which must hold n elements.
func first[T any](s []T, n int) *T {
	_ = s[n-1]
	return &s[0]
}

// corner points at a block of m that must lie within it.
func (m Matrix) corner(column, rows, columns int) *float32 {
	return first(m.Data[column:], (rows-1)*m.Stride+columns)
}

func (v *vector) Name() string { return v.name }

func (v *vector) Quantize(out []byte, step *Step, x, gain, shift []float32) {
	n := whole(len(x), Block)
	v.quantize(first(out, n), step, &x[0], first(gain, n), first(shift, n), n)
}

func (v *vector) Multiply(out Matrix, in []byte, steps []Step, w Weights) {
	rows, depth, strip := whole(len(steps), RowTile), whole(w.Depth, Block), v.intStrip
	// A strip takes rows*depth/16 steps, over which the prefetching of the next is spread.
	pace := min(64, (16*strip+rows-1)/rows)
	for c := 0; c < whole(len(w.Bias), Block); c += strip {
		weights := first(w.Data[c*depth:], strip*depth)
		v.multiply(out.corner(c, rows, strip), 4*out.Stride, first(in, rows*depth), &steps[0], rows, depth,
			weights, panelWidth*depth, first(w.Sum[c:], strip), first(w.Scale[c:], strip), &w.Bias[c],
			uintptr(unsafe.Pointer(weights))+uintptr(strip*depth), pace)
	}
}

func (v *vector) Product(out, a, b Matrix, rows, columns, depth int, transposed bool) {
	row, step := strides(a, transposed)
	left := first(a.Data, (whole(rows, RowTile)-1)*row+(whole(depth, 1)-1)*step+1)
	for c := 0; c < whole(columns, FloatTile); c += v.floatStrip {
		v.product(out.corner(c, rows, v.floatStrip), 4*out.Stride, left, 4*row, 4*step,
			b.corner(c, depth, v.floatStrip), 4*b.Stride, rows, depth)
	}
}

func (v *vector) Softmax(x Matrix, rows, columns int) {
	v.softmax(x.corner(0, whole(rows, 1), whole(columns, FloatTile)), rows, columns, 4*x.Stride)
}

func (v *vector) GELU(x []float32) { v.gelu(&x[0], whole(len(x), Block)) }

func (v *vector) AddNorm(x, y, gain, bias []float32, epsilon *float32) {
	n := whole(len(x), Block)
	v.addNorm(&x[0], first(y, n), first(gain, n), first(bias, n), epsilon, n)
}
