package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachSet(t *testing.T, test func(*testing.T, Set, *rand.Rand)) {
	for _, set := range Available() {
		t.Run(set.Name(), func(t *testing.T) { test(t, set, rand.New(rand.NewPCG(1, 2))) })
	}
}

func normal(r *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64() * spread)
	}
	return x
}

func near(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("element %d of %d: got %v, want %v within %v", i, len(want), got[i], want[i], tolerance)
		}
	}
}

// Whole inputs that span 0 to 255 quantise without loss, so any error is a wrong index or an overflow.
func TestMultiplyIsExact(t *testing.T) {
	extremes := [][2]int{{127, 1}, {-127, -1}, {64, 64}, {-64, -64}, {127, -127}, {-127, 127}}
	eachSet(t, func(t *testing.T, set Set, r *rand.Rand) {
		for _, size := range [][3]int{{4, 64, 64}, {12, 192, 128}, {36, 384, 64}} {
			rows, depth, outputs := size[0], size[1], size[2]
			x, in, steps := Matrix{make([]float32, rows*depth), depth}, make([]byte, rows*depth), make([]Step, rows)
			for i := range rows {
				row := x.Row(i)
				for k := range row {
					row[k] = float32(min(255, max(0, r.IntN(512)-128)) - i)
				}
				row[i], row[depth-1-i] = float32(-i), float32(255-i)
				set.Quantize(in[i*depth:], &steps[i], row, slices.Repeat([]float32{1}, depth), make([]float32, depth))
			}
			w := Weights{depth, make([]byte, 1+outputs*depth)[1:], make([]float32, outputs), make([]float32, outputs), make([]float32, outputs)}
			got, want := Matrix{make([]float32, rows*(outputs+3)), outputs + 3}, Matrix{make([]float32, rows*(outputs+3)), outputs + 3}
			for j := range outputs {
				var pair [2]int
				for k := range depth {
					if k%2 == 0 {
						pair = extremes[r.IntN(len(extremes))]
					}
					w.Data[j/16*16*depth+k/4*64+j%16*4+k%4] = byte(pair[k%2])
					w.Sum[j] += float32(pair[k%2])
					for i := range rows {
						want.Row(i)[j] += x.Row(i)[k] * float32(pair[k%2])
					}
				}
				w.Scale[j], w.Bias[j] = float32(1+j%3), float32(j)
				for i := range rows {
					want.Row(i)[j] = want.Row(i)[j]*w.Scale[j] + w.Bias[j]
				}
			}
			set.Multiply(got, in, steps, w)
			near(t, got.Data, want.Data, 0)
		}
	})
}

func TestQuantizeRoundsToNearest(t *testing.T) {
	const n = 128
	identity := Weights{n, make([]byte, n*n), slices.Repeat([]float32{1}, n), slices.Repeat([]float32{1}, n), make([]float32, n)}
	for j := range n {
		identity.Data[j/16*16*n+j/4*64+j%16*4+j%4] = 1
	}
	eachSet(t, func(t *testing.T, set Set, r *rand.Rand) {
		for _, spread := range []float64{0, 1e-6, 1, 1e6} {
			x, gain, shift, want := normal(r, n, spread), normal(r, n, 1), normal(r, n, spread), make([]float32, n)
			for i := range want {
				want[i] = x[i]*gain[i] + shift[i]
			}
			in, steps, got := make([]byte, RowTile*n), make([]Step, RowTile), make([]float32, RowTile*n)
			set.Quantize(in, &steps[0], x, gain, shift)
			set.Multiply(Matrix{got, n}, in, steps, identity)
			near(t, got, want, float64(slices.Max(want)-slices.Min(want))/255*0.501+1e-12)
		}
	})
}

func TestFloatKernelsMatchPortable(t *testing.T) {
	const rows, stride = 70, 67
	epsilon := float32(1e-5)
	tests := []struct {
		name              string
		spread, tolerance float64
		run               func(s Set, x, a, b Matrix)
	}{
		{"product", 1, 1e-4, func(s Set, x, a, b Matrix) { s.Product(x, a, b, 12, 64, 33, false) }},
		{"transposed product", 1, 1e-4, func(s Set, x, a, b Matrix) { s.Product(x, a, b, 8, 32, 69, true) }},
		{"product of depth one", 1, 1e-6, func(s Set, x, a, b Matrix) { s.Product(x, a, b, 4, 32, 1, true) }},
		{"softmax", 3, 1e-5, func(s Set, x, _, _ Matrix) { s.Softmax(x, 37, 64) }},
		{"softmax of far scores", 1e4, 1e-5, func(s Set, x, _, _ Matrix) { s.Softmax(x, 5, 32) }},
		{"softmax of one row", 3, 1e-5, func(s Set, x, _, _ Matrix) { s.Softmax(x, 1, 32) }},
		{"gelu", 2, 2.5e-4, func(s Set, x, _, _ Matrix) { s.GELU(x.Data[:4096]) }},
		{"gelu of outliers", 300, 2.5e-4, func(s Set, x, _, _ Matrix) { s.GELU(x.Data[:1024]) }},
		{"norm", 2, 1e-4, func(s Set, x, a, b Matrix) { s.AddNorm(x.Data[:384], a.Data, b.Data, b.Data[400:], &epsilon) }},
		{"norm near epsilon", 1e-3, 1e-8, func(s Set, x, a, b Matrix) { s.AddNorm(x.Data[:64], a.Data, b.Data, b.Data[400:], &epsilon) }},
	}
	eachSet(t, func(t *testing.T, set Set, r *rand.Rand) {
		for _, test := range tests {
			t.Run(test.name, func(t *testing.T) {
				random := func() Matrix { return Matrix{normal(r, rows*stride, test.spread), stride} }
				got, a, b := random(), random(), random()
				want := Matrix{slices.Clone(got.Data), stride}
				test.run(set, got, a, b)
				test.run(portable{}, want, a, b)
				near(t, got.Data, want.Data, test.tolerance) // also shows that nothing around the block was written
			})
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	eachSet(t, func(t *testing.T, set Set, _ *rand.Rand) {
		defer func() {
			if recover() == nil {
				t.Error("a product wrote past the end of its output")
			}
		}()
		full := Matrix{make([]float32, 32*32), 32}
		set.Product(Matrix{make([]float32, 32*32-1), 32}, full, full, 32, 32, 32, false)
	})
}
