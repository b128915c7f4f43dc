// Package kernel is the arithmetic of the encoder, for each instruction set:
// AVX-512 with VNNI, AVX-VNNI, AVX2, NEON with and without SDOT, and plain Go.
// All read one weight layout, at any alignment, and differ only by float rounding
// and by the error of the polynomials that stand for GELU and the exponential.
//
// The assembly is written by the program in gen.
package kernel

//go:generate go run ./gen

// Sizes are multiples of these, so that no kernel has a remainder to handle.
const (
	RowTile   = 4  // rows of a product
	FloatTile = 32 // columns of a float product or a softmax
	Block     = 64 // the length of every other vector

	panelWidth = 16
)

// A Step says what the bytes of a quantised row stand for: byte*Size + Origin.
type Step struct{ Size, Origin float32 }

// Weights is a linear layer in int8, with a scale for each output.
//
// Data is laid out as [outputs/16][Depth/4][16][4]: 64 bytes hold four consecutive
// inputs for sixteen outputs. The weights of inputs 2i and 2i+1 must add up to between
// -128 and 128, and none may be -128. That costs less than half a bit, and keeps the
// 16-bit sums of AVX2 and NEON from overflowing on full 8-bit activations.
type Weights struct {
	Depth            int // inputs
	Data             []byte
	Sum, Scale, Bias []float32 // for each output; Sum is that of its integer weights
}

// Outputs returns the layer that computes only outputs from up to to.
func (w Weights) Outputs(from, to int) Weights {
	return Weights{w.Depth, w.Data[from*w.Depth : to*w.Depth], w.Sum[from:to], w.Scale[from:to], w.Bias[from:to]}
}

// A Matrix is a view in which element (i, j) is Data[i*Stride+j].
type Matrix struct {
	Data   []float32
	Stride int
}

// At returns the view that starts at element (row, column).
func (m Matrix) At(row, column int) Matrix { return Matrix{m.Data[row*m.Stride+column:], m.Stride} }

// Row returns all Stride elements of row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Stride] }

// A Set is the kernels for one instruction set. Its methods panic on a slice that is too short.
type Set interface {
	Name() string

	// Quantize rounds x*gain + shift to 256 levels that span it and zero.
	// Only the same Set can read the outcome.
	Quantize(out []byte, step *Step, x, gain, shift []float32)

	// Multiply applies w to len(steps) quantised rows.
	Multiply(out Matrix, in []byte, steps []Step, w Weights)

	// Product sets out, of rows by columns, to a times b, or to a's transpose times b.
	Product(out, a, b Matrix, rows, columns, depth int, transposed bool)

	// Softmax replaces each column with its softmax in base 2.
	Softmax(x Matrix, rows, columns int)

	// GELU replaces each x with x·Φ(x).
	GELU(x []float32)

	// AddNorm replaces x with the layer normalisation of x + y.
	AddNorm(x, y, gain, bias []float32, epsilon *float32)
}

// Available lists the sets that this processor can run, fastest first. The last is plain Go.
func Available() []Set { return append(native(), portable{}) }

// RoundUp returns the least multiple of tile that is at least n.
func RoundUp(n, tile int) int { return (n + tile - 1) / tile * tile }

// strides returns the distances in a between rows of a product, and along its depth.
func strides(a Matrix, transposed bool) (row, step int) {
	if transposed {
		return 1, a.Stride
	}
	return a.Stride, 1
}
