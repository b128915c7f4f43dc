package main

import "fmt"

func x86Targets(w *writer) []target {
	return []target{
		{x86{w, true, true}, shape{name: "AVX512", lanes: 16, intTile: 4, floatTile: 2, interleave: 4}},
		{x86{w, false, true}, shape{name: "AVXVNNI", lanes: 8, intTile: 2, floatTile: 2, borrows: "AVX2"}},
		{x86{w, false, false}, shape{name: "AVX2", lanes: 8, intTile: 2, floatTile: 2, interleave: 2}},
	}
}

// x86 keeps R15 for its own use.
type x86 struct {
	*writer
	wide bool // 512-bit vectors
	vnni bool
}

func (x86) r(r reg) string {
	return []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}[r]
}

func (m x86) v(v vec) string {
	if m.wide {
		return fmt.Sprint("Z", v)
	}
	return fmt.Sprint("Y", v)
}

func (m x86) three(name string, d, a, b vec) { m.emit("%s %s, %s, %s", name, m.v(b), m.v(a), m.v(d)) }

func (m x86) arg(d reg, name string)    { m.emit("MOVQ %s, %s", m.slot(name), m.r(d)) }
func (m x86) addArg(d reg, name string) { m.emit("ADDQ %s, %s", m.slot(name), m.r(d)) }
func (m x86) move(d, s reg)             { m.emit("MOVQ %s, %s", m.r(s), m.r(d)) }
func (m x86) advance(d reg, by int)     { m.emit("ADDQ $%d, %s", by, m.r(d)) }
func (m x86) prefetch(p reg)            { m.emit("PREFETCHT1 (%s)", m.r(p)) }
func (m x86) leave()                    { m.emit("VZEROUPPER\n\tRET") }

func (m x86) countDown(counter reg, by int, label string) {
	m.emit("SUBQ $%d, %s\n\tJGT %s", by, m.r(counter), label)
}

func (m x86) load(d vec, p reg, at int)       { m.emit("VMOVUPS %d(%s), %s", at, m.r(p), m.v(d)) }
func (m x86) store(p reg, at int, s vec)      { m.emit("VMOVUPS %s, %d(%s)", m.v(s), at, m.r(p)) }
func (m x86) storeFirst(p reg, at int, s vec) { m.emit("VMOVSS X%d, %d(%s)", s, at, m.r(p)) }
func (m x86) splat(d vec, p reg, at int)      { m.emit("VBROADCASTSS %d(%s), %s", at, m.r(p), m.v(d)) }
func (m x86) loadQuad(d vec, p reg, at int)   { m.splat(d, p, at) }
func (m x86) zero(d vec)                      { m.three("VXORPS", d, d, d) }
func (m x86) accumulate(d, a, b vec)          { m.three("VFMADD231PS", d, a, b) }
func (m x86) horner(d, a, b vec)              { m.three("VFMADD213PS", d, a, b) }
func (m x86) sqrt(d vec)                      { m.emit("VSQRTPS %s, %[1]s", m.v(d)) }
func (m x86) toFloat(d vec)                   { m.emit("VCVTDQ2PS %s, %[1]s", m.v(d)) }
func (m x86) toExponent(d vec)                { m.emit("VPSLLD $23, %s, %[1]s", m.v(d)) }
func (m x86) splatInt(d vec, s reg)           { m.broadcast(d, m.r(s)) }

func (m x86) do(o op, d, a, b vec) {
	m.three([]string{add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS", least: "VMINPS", greatest: "VMAXPS", and: "VANDPS"}[o], d, a, b)
}

func (m x86) broadcast(d vec, from string) {
	m.emit("VMOVD %s, X%d\n\tVPBROADCASTD X%[2]d, %s", from, d, m.v(d))
}

func (m x86) splatBits(d vec, bits uint32) {
	m.emit("MOVL $%#x, R15", bits)
	m.broadcast(d, "R15")
}

func (m x86) reduce(o op, d, spare vec) {
	swaps := []string{"VPERM2F128 $1, %[1]s, %[1]s, %[2]s"}
	if m.wide {
		swaps = []string{"VSHUFF32X4 $0x4e, %[1]s, %[1]s, %[2]s", "VSHUFF32X4 $0xb1, %[1]s, %[1]s, %[2]s"}
	}
	for _, swap := range append(swaps, "VPERMILPS $0x4e, %s, %s", "VPERMILPS $0xb1, %s, %s") {
		m.emit(swap, m.v(d), m.v(spare))
		m.do(o, d, d, spare)
	}
}

func (m x86) storeBytes(p reg, s []vec, spare vec) {
	for i, v := range s {
		m.emit("VCVTPS2DQ %s, %[1]s", m.v(v))
		if m.wide {
			m.emit("VPMOVUSDB %s, %d(%s)", m.v(v), 16*i, m.r(p))
		}
	}
	if m.wide {
		return
	}
	m.three("VPACKSSDW", s[0], s[0], s[1])
	m.three("VPACKSSDW", s[2], s[2], s[3])
	m.three("VPACKUSWB", s[0], s[0], s[2])
	// Packing works within each half, so the halves' groups of four must be interleaved.
	m.emit("VEXTRACTI128 $1, Y%d, X%d", s[0], spare)
	for i, unpack := range []string{"VPUNPCKLDQ", "VPUNPCKHDQ"} {
		m.emit("%s X%d, X%d, X%d", unpack, spare, s[0], s[1])
		m.emit("VMOVUPS X%d, %d(%s)", s[1], 16*i, m.r(p))
	}
}

const x86Pairs, x86Ones vec = 14, 15

func (m x86) prepareDot() {
	if !m.vnni {
		m.splatBits(x86Ones, 0x00010001)
	}
}

func (m x86) dot(d, quad, weights vec) {
	switch {
	case m.wide:
		m.three("VPDPBUSD", d, quad, weights)
	case m.vnni:
		// The assembler knows only the AVX-512 encoding.
		m.emit("LONG $%#x; BYTE $%#x // {vex} VPDPBUSD Y%d, Y%d, Y%d",
			0x50<<24|(^quad&15<<3|5)<<16|(^d&8<<4|0x42|^weights&8<<2)<<8|0xc4, 0xc0|d&7<<3|weights&7, weights, quad, d)
	default:
		m.three("VPMADDUBSW", x86Pairs, quad, weights)
		m.three("VPMADDWD", x86Pairs, x86Pairs, x86Ones)
		m.three("VPADDD", d, d, x86Pairs)
	}
}
