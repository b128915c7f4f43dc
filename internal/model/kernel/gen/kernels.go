package main

import "math"

// kernels lists the assembly functions. The methods of kernel.Set give their contracts. Strides are in bytes.
var kernels = []struct {
	name, params string
	body         func(target)
}{
	{"multiply", "out *float32, outStride int, in *byte, steps *Step, rows, depth int, weights *byte, panel int, sum, scale, bias *float32, next uintptr, pace int", target.multiply},
	{"quantize", "out *byte, step *Step, x, gain, shift *float32, n int", target.quantize},
	{"product", "out *float32, outStride int, a *float32, aRow, aStep int, b *float32, bStride, rows, depth int", target.product},
	{"softmax", "x *float32, rows, columns, stride int", target.softmax},
	{"gelu", "x *float32, n int", target.gelu},
	{"addNorm", "x, y, gain, bias, epsilon *float32, n int", target.addNorm},
}

// A target is one instruction set.
type target struct {
	machine
	shape
}

const tileRows = 4

func (t target) width() int { return 4 * t.lanes }

// loop runs body until the counter, lowered by step each time, is spent.
func (t target) loop(counter reg, count string, step int, body func()) {
	t.arg(counter, count)
	label := t.label()
	body()
	t.countDown(counter, step, label)
}

// sweep runs body over the argument n's worth of floats, so many vectors at a time.
// The named pointers are in registers 0 and up.
func (t target) sweep(vectors int, pointers []string, body func()) {
	for i, name := range pointers {
		t.arg(reg(i), name)
	}
	t.loop(12, "n", vectors*t.lanes, func() {
		body()
		for i := range pointers {
			t.advance(reg(i), vectors*t.width())
		}
	})
}

func (t target) constant(d vec, value float32) { t.splatBits(d, math.Float32bits(value)) }

// constants fills consecutive vectors from first, and returns them.
func (t target) constants(first vec, values ...float32) []vec {
	var filled []vec
	for i, value := range values {
		filled = append(filled, first+vec(i))
		t.constant(filled[i], value)
	}
	return filled
}

// A tile is a block of accumulators in the first vectors; its value is its width.
type tile int

func (width tile) at(row, column int) vec { return vec(row*int(width) + column) }
func (width tile) spare(i int) vec        { return width.at(tileRows, i) }

func (t target) clear(acc tile) {
	for v := range acc.spare(0) {
		t.zero(v)
	}
}

func (t target) storeTile(acc tile, out reg) {
	for row := range tileRows {
		for column := range int(acc) {
			t.store(out, column*t.width(), acc.at(row, column))
		}
		t.addArg(out, "outStride")
	}
}

// spread points count registers, from first on, a stride apart.
func (t target) spread(first reg, count int, stride string) {
	for r := first + 1; r < first+reg(count); r++ {
		t.move(r, r-1)
		t.addArg(r, stride)
	}
}

// multiply does one strip of columns for all rows, and meanwhile prefetches the next strip.
func (t target) multiply() {
	const in, weights, out, steps, next, rows, depth reg = 0, 4, 8, 9, 10, 11, 12
	const unroll, line = 2, 64
	acc, panels := tile(t.intTile), t.intTile*t.width()/line
	t.arg(in, "in")
	t.arg(out, "out")
	t.arg(steps, "steps")
	t.arg(next, "next")
	t.loop(rows, "rows", tileRows, func() {
		t.prepareDot()
		t.clear(acc)
		t.spread(in, tileRows, "depth")
		t.arg(weights, "weights")
		t.spread(weights, panels, "panel")
		t.loop(depth, "depth", 4*unroll, func() {
			for u := range unroll {
				for column := range t.intTile {
					at := column * t.width()
					t.load(acc.spare(1+column), weights+reg(at/line), u*line+at%line)
				}
				t.prefetch(next)
				t.addArg(next, "pace")
				for row := range tileRows {
					t.loadQuad(acc.spare(0), in+reg(row), 4*u)
					for column := range t.intTile {
						t.dot(acc.at(row, column), acc.spare(0), acc.spare(1+column))
					}
				}
			}
			for row := range reg(tileRows) {
				t.advance(in+row, 4*unroll)
			}
			for panel := range reg(panels) {
				t.advance(weights+panel, unroll*line)
			}
		})
		t.move(in, in+tileRows-1) // the end of the last row is the start of the next tile
		t.dequantize(acc, steps, weights)
		t.storeTile(acc, out)
		t.advance(steps, 8*tileRows)
	})
}

// dequantize turns a tile of integer sums into outputs. It uses three registers from free on.
func (t target) dequantize(acc tile, steps, free reg) {
	for row := range tileRows {
		t.splat(acc.spare(row), steps, 8*row)
		for column := range int(acc) {
			t.toFloat(acc.at(row, column))
			t.do(mul, acc.at(row, column), acc.at(row, column), acc.spare(row))
		}
		t.splat(acc.spare(row), steps, 8*row+4)
	}
	sum, scale, bias := acc.spare(4), acc.spare(5), acc.spare(6)
	t.arg(free, "sum")
	t.arg(free+1, "scale")
	t.arg(free+2, "bias")
	for column := range int(acc) {
		for i, d := range []vec{sum, scale, bias} {
			t.load(d, free+reg(i), column*t.width())
		}
		for row := range tileRows {
			t.accumulate(acc.at(row, column), acc.spare(row), sum)
			t.horner(acc.at(row, column), scale, bias)
		}
	}
}

func (t target) quantize() {
	const x, gain, shift, out reg = 0, 1, 2, 3
	const a, b, low, high vec = 4, 5, 6, 10 // low and high are four vectors each
	pointers := []string{"x", "gain", "shift"}
	smooth := func(v vec) {
		t.load(v, x, int(v)*t.width())
		t.load(a, gain, int(v)*t.width())
		t.load(b, shift, int(v)*t.width())
		t.horner(v, a, b)
	}
	for v := range vec(4) {
		t.zero(low + v)
		t.zero(high + v)
	}
	t.sweep(4, pointers, func() {
		for v := range vec(4) {
			smooth(v)
			t.do(least, low+v, low+v, v)
			t.do(greatest, high+v, high+v, v)
		}
	})
	for v := vec(1); v < 4; v++ {
		t.do(least, low, low, low+v)
		t.do(greatest, high, high, high+v)
	}
	t.reduce(least, low, a)
	t.reduce(greatest, high, b)

	const size, inverse, origin = high, high + 1, high + 2
	t.do(sub, size, high, low)
	t.constant(a, 1e-12)
	t.do(greatest, size, size, a)
	t.constant(a, 255)
	t.do(div, inverse, a, size)
	t.do(div, size, size, a)
	t.arg(out, "step")
	t.storeFirst(out, 0, size)
	if t.signed {
		t.constant(origin, 128)
		t.horner(origin, size, low)
		t.storeFirst(out, 4, origin)
	} else {
		t.storeFirst(out, 4, low)
	}

	t.arg(out, "out")
	t.sweep(4, pointers, func() {
		for v := range vec(4) {
			smooth(v)
			t.do(sub, v, v, low)
			t.do(mul, v, v, inverse)
		}
		t.storeBytes(out, []vec{0, 1, 2, 3}, a)
		t.advance(out, t.width())
	})
}

// product does one strip of columns for all rows.
func (t target) product() {
	const a, b, top, out, rows, depth reg = 0, 4, 5, 6, 7, 8
	acc := tile(t.floatTile)
	t.arg(top, "a")
	t.arg(out, "out")
	t.loop(rows, "rows", tileRows, func() {
		t.clear(acc)
		for row := range reg(tileRows) {
			t.move(a+row, top)
			t.addArg(top, "aRow")
		}
		t.arg(b, "b")
		t.loop(depth, "depth", 1, func() {
			for column := range t.floatTile {
				t.load(acc.spare(1+column), b, column*t.width())
			}
			t.addArg(b, "bStride")
			for row := range tileRows {
				t.splat(acc.spare(0), a+reg(row), 0)
				t.addArg(a+reg(row), "aStep")
				for column := range t.floatTile {
					t.accumulate(acc.at(row, column), acc.spare(0), acc.spare(1+column))
				}
			}
		})
		t.storeTile(acc, out)
	})
}

// polynomial sets each d[i] to the polynomial at x[i], interleaved to hide latency. The highest power comes first.
func (t target) polynomial(d, x, coefficients []vec) {
	for i := range d {
		t.do(and, d[i], coefficients[0], coefficients[0])
	}
	for _, c := range coefficients[1:] {
		for i := range d {
			t.horner(d[i], x[i], c)
		}
	}
}

// softmax runs down the columns, so that it needs no reduction across lanes and no mask.
func (t target) softmax() {
	const top, p, rows, columns reg = 0, 1, 2, 3
	const v, whole, power, peak, total, floor, round, one vec = 0, 1, 2, 3, 4, 5, 6, 7
	// The floor keeps denormals, which are slow, out of the product that follows.
	// Adding round leaves the nearest integer, with an exponent's bias, in the low bits.
	t.constants(floor, -40, 3<<22+127, 1)
	// A minimax fit of 2**x on [-0.5, 0.5], within 3e-6.
	exp2 := t.constants(one+1, 0.00968571943, 0.055922069, 0.240218653, 0.693121031, 1.00000015)
	down := func(body func()) {
		t.move(p, top)
		t.loop(rows, "rows", 1, func() {
			t.load(v, p, 0)
			body()
			t.addArg(p, "stride")
		})
	}
	t.arg(top, "x")
	t.loop(columns, "columns", t.lanes, func() {
		t.load(peak, top, 0)
		down(func() { t.do(greatest, peak, peak, v) })
		t.zero(total)
		down(func() {
			t.do(sub, v, v, peak)
			t.do(greatest, v, v, floor)
			t.do(add, whole, v, round)
			t.do(sub, power, whole, round)
			t.do(sub, v, v, power)
			t.polynomial([]vec{power}, []vec{v}, exp2)
			t.toExponent(whole)
			t.do(mul, v, power, whole)
			t.do(add, total, total, v)
			t.store(p, 0, v)
		})
		t.do(div, total, one, total)
		down(func() {
			t.do(mul, v, v, total)
			t.store(p, 0, v)
		})
		t.advance(top, t.width())
	})
}

// gelu uses x·Φ(x) = max(x, 0) - |x|·Φ(-|x|), whose last term fades, so that the error does not grow with x.
func (t target) gelu() {
	const x reg = 0
	const zero, magnitude, limit vec = 0, 1, 2
	t.zero(zero)
	t.splatBits(magnitude, 1<<31-1)
	t.constant(limit, 4)
	// A minimax fit of -x·Φ(-x) on [0, 4], within 2e-4.
	dip := t.constants(limit+1, 0.000638018911, -0.0098454049, 0.0570813366, -0.138372627,
		0.039917939, 0.393610845, -0.501767043, 0.000195050478)
	var in, out []vec
	for i := range vec(t.interleave) {
		in, out = append(in, 11+2*i), append(out, 12+2*i)
	}
	t.sweep(t.interleave, []string{"x"}, func() {
		for i, v := range in {
			t.load(v, x, i*t.width())
			t.do(and, v, v, magnitude)
			t.do(least, v, v, limit)
		}
		t.polynomial(out, in, dip)
		for i, v := range in {
			t.load(v, x, i*t.width())
			t.do(greatest, v, v, zero)
			t.do(add, v, v, out[i])
			t.store(x, i*t.width(), v)
		}
	})
}

func (t target) addNorm() {
	const x, y, gain, bias reg = 0, 1, 1, 2
	const v, a, b, mean, square vec = 0, 1, 2, 3, 4
	t.zero(mean)
	t.zero(square)
	t.sweep(1, []string{"x", "y"}, func() {
		t.load(v, x, 0)
		t.load(a, y, 0)
		t.do(add, v, v, a)
		t.store(x, 0, v)
		t.do(add, mean, mean, v)
		t.accumulate(square, v, v)
	})
	t.arg(0, "n")
	t.splatInt(b, 0)
	t.toFloat(b)
	for _, moment := range []vec{mean, square} {
		t.reduce(add, moment, a)
		t.do(div, moment, moment, b)
	}
	const inverse = square
	t.do(mul, a, mean, mean)
	t.do(sub, square, square, a)
	t.zero(a)
	t.do(greatest, square, square, a)
	t.arg(0, "epsilon")
	t.splat(a, 0, 0)
	t.do(add, square, square, a)
	t.sqrt(square)
	t.constant(a, 1)
	t.do(div, inverse, a, square)
	t.sweep(1, []string{"x", "gain", "bias"}, func() {
		t.load(v, x, 0)
		t.do(sub, v, v, mean)
		t.do(mul, v, v, inverse)
		t.load(a, gain, 0)
		t.load(b, bias, 0)
		t.horner(v, a, b)
		t.store(x, 0, v)
	})
}
