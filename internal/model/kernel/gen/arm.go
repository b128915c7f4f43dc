package main

func armTargets(w *writer) []target {
	return []target{
		{arm{w, true}, shape{name: "SDOT", lanes: 4, intTile: 4, floatTile: 4, borrows: "NEON"}},
		{arm{w, false}, shape{name: "NEON", lanes: 4, intTile: 4, floatTile: 4, interleave: 4, signed: true}},
	}
}

// arm keeps R15, V30 and V31 for its own use.
type arm struct {
	*writer
	sdot bool
}

// word encodes an instruction that Go's assembler lacks. An unused operand is 0.
func (m arm) word(name string, code uint32, d, a, b vec) {
	m.emit("WORD $%#08x // %s into V%d", code|uint32(b<<16|a<<5|d), name, d)
}

func (m arm) arg(d reg, name string)    { m.emit("MOVD %s, R%d", m.slot(name), d) }
func (m arm) addArg(d reg, name string) { m.emit("MOVD %s, R15\n\tADD R15, R%d", m.slot(name), d) }
func (m arm) move(d, s reg)             { m.emit("MOVD R%d, R%d", s, d) }
func (m arm) advance(d reg, by int)     { m.emit("ADD $%d, R%d", by, d) }
func (m arm) prefetch(p reg)            { m.emit("PRFM (R%d), PLDL2KEEP", p) }
func (m arm) leave()                    { m.emit("RET") }

func (m arm) countDown(counter reg, by int, label string) {
	m.emit("SUBS $%d, R%d\n\tBGT %s", by, counter, label)
}

func (m arm) load(d vec, p reg, at int)       { m.emit("FMOVQ %d(R%d), F%d", at, p, d) }
func (m arm) store(p reg, at int, s vec)      { m.emit("FMOVQ F%d, %d(R%d)", s, at, p) }
func (m arm) storeFirst(p reg, at int, s vec) { m.emit("FMOVS F%d, %d(R%d)", s, at, p) }
func (m arm) splatInt(d vec, s reg)           { m.emit("VDUP R%d, V%d.S4", s, d) }
func (m arm) zero(d vec)                      { m.emit("VMOVI $0, V%d.B16", d) }
func (m arm) accumulate(d, a, b vec)          { m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, d) }
func (m arm) sqrt(d vec)                      { m.word("FSQRT", 0x6ea1f800, d, d, 0) }
func (m arm) toFloat(d vec)                   { m.word("SCVTF", 0x4e21d800, d, d, 0) }
func (m arm) toExponent(d vec)                { m.emit("VSHL $23, V%d.S4, V%[1]d.S4", d) }
func (m arm) prepareDot()                     {}

func (m arm) splat(d vec, p reg, at int) {
	if at != 0 {
		m.emit("ADD $%d, R%d, R15", at, p)
		p = 15
	}
	m.emit("VLD1R (R%d), [V%d.S4]", p, d)
}

func (m arm) splatBits(d vec, bits uint32) {
	m.emit("MOVD $%#x, R15", bits)
	m.splatInt(d, 15)
}

func (m arm) do(o op, d, a, b vec) {
	instruction := []struct {
		name string
		code uint32
	}{
		add: {"FADD", 0x4e20d400}, sub: {"FSUB", 0x4ea0d400}, mul: {"FMUL", 0x6e20dc00}, div: {"FDIV", 0x6e20fc00},
		least: {"FMIN", 0x4ea0f400}, greatest: {"FMAX", 0x4e20f400}, and: {"AND", 0x4e201c00},
	}[o]
	m.word(instruction.name, instruction.code, d, a, b)
}

func (m arm) horner(d, a, b vec) {
	m.do(mul, d, d, a)
	m.do(add, d, d, b)
}

func (m arm) reduce(o op, d, spare vec) {
	for _, by := range []int{8, 4} {
		m.emit("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", by, d, spare)
		m.do(o, d, d, spare)
	}
}

func (m arm) storeBytes(p reg, s []vec, spare vec) {
	for _, v := range s {
		m.word("FCVTNS", 0x4e21a800, v, v, 0)
	}
	m.emit("VUZP1 V%d.H8, V%d.H8, V%[2]d.H8", s[1], s[0])
	m.emit("VUZP1 V%d.H8, V%d.H8, V%[2]d.H8", s[3], s[2])
	m.emit("VUZP1 V%d.B16, V%d.B16, V%[2]d.B16", s[2], s[0])
	m.emit("VMOVI $128, V%d.B16", spare)
	m.emit("VEOR V%d.B16, V%d.B16, V%[2]d.B16", spare, s[0])
	m.store(p, 0, s[0])
}

func (m arm) loadQuad(d vec, p reg, at int) {
	if m.sdot {
		m.emit("FMOVS %d(R%d), F%d", at, p, d)
	} else {
		m.splat(d, p, at)
	}
}

func (m arm) dot(d, quad, weights vec) {
	if m.sdot {
		m.word("SDOT by lane 0", 0x4f80e000, d, weights, quad)
		return
	}
	m.word("SMULL", 0x0e20c000, 30, quad, weights)
	m.word("SMULL2", 0x4e20c000, 31, quad, weights)
	m.emit("VADDP V31.H8, V30.H8, V30.H8")
	m.word("SADALP", 0x4e606800, d, 30, 0)
}
