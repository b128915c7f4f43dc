package kernel

import "math"

// portable is the [Set] that runs anywhere, and the reference for the others.
type portable struct{}

func (portable) Name() string { return "portable" }

func (portable) Quantize(out []byte, step *Step, x, gain, shift []float32) {
	var low, high float32
	for i, v := range x {
		v = v*gain[i] + shift[i]
		low, high = min(low, v), max(high, v)
	}
	*step = Step{max(high-low, 1e-12) / 255, low}
	inverse := 1 / step.Size
	for i, v := range x {
		out[i] = byte(int32((v*gain[i]+shift[i]-low)*inverse + 0.5))
	}
}

// Multiply keeps two rows in the halves of a 64-bit integer, so that one multiplication serves both.
func (portable) Multiply(out Matrix, in []byte, steps []Step, w Weights) {
	depth := w.Depth
	pairs := make([]int64, depth)
	for row := 0; row < len(steps); row += 2 {
		for k := range pairs {
			pairs[k] = int64(in[row*depth+k]) | int64(in[(row+1)*depth+k])<<32
		}
		for c := 0; c < len(w.Bias); c += panelWidth {
			for j, both := range dotPanel(pairs, w.Data[c*depth:]) {
				low := int32(both)
				for i, dot := range [2]int32{low, int32((both - int64(low)) >> 32)} {
					step := steps[row+i]
					out.Data[(row+i)*out.Stride+c+j] = (float32(dot)*step.Size+step.Origin*w.Sum[c+j])*w.Scale[c+j] + w.Bias[c+j]
				}
			}
		}
	}
}

func dotPanel(in []int64, panel []byte) (sums [panelWidth]int64) {
	for ; len(in) >= 4; in, panel = in[4:], panel[4*panelWidth:] {
		a, b, c, d, w := in[0], in[1], in[2], in[3], (*[4 * panelWidth]byte)(panel)
		for j := range sums {
			sums[j] += a*int64(int8(w[4*j])) + b*int64(int8(w[4*j+1])) + c*int64(int8(w[4*j+2])) + d*int64(int8(w[4*j+3]))
		}
	}
	return sums
}

func (portable) Product(out, a, b Matrix, rows, columns, depth int, transposed bool) {
	row, step := strides(a, transposed)
	for i := range rows {
		sums := out.At(i, 0).Data[:columns]
		clear(sums)
		for k := range depth {
			factor := a.Data[i*row+k*step]
			for j, v := range b.At(k, 0).Data[:columns] {
				sums[j] += factor * v
			}
		}
	}
}

func (portable) Softmax(x Matrix, rows, columns int) {
	for j := range columns {
		column := x.Data[j : j+(rows-1)*x.Stride+1]
		peak, total := column[0], float32(0)
		for i := 0; i < len(column); i += x.Stride {
			peak = max(peak, column[i])
		}
		for i := 0; i < len(column); i += x.Stride {
			column[i] = float32(math.Exp(math.Ln2 * float64(column[i]-peak)))
			total += column[i]
		}
		for i := 0; i < len(column); i += x.Stride {
			column[i] /= total
		}
	}
}

func (portable) GELU(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

func (portable) AddNorm(x, y, gain, bias []float32, epsilon *float32) {
	var mean, variance float32
	for i := range x {
		x[i] += y[i]
		mean += x[i]
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	inverse := float32(1 / math.Sqrt(float64(variance/float32(len(x))+*epsilon)))
	for i, v := range x {
		x[i] = (v-mean)*inverse*gain[i] + bias[i]
	}
}
