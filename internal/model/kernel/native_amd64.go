package kernel

// native asks the processor itself. Importing golang.org/x/sys/cpu would add
// 50 µs to the start of every process in a virtual machine, encoder or not.
func native() (sets []Set) {
	const (
		fma, osxsave, avx          = 1 << 12, 1 << 27, 1 << 28 // leaf 1, ECX
		avx2, avx512f, avx512dq    = 1 << 5, 1 << 16, 1 << 17  // leaf 7, EBX
		avx512vnni                 = 1 << 11                   // leaf 7, ECX
		avxvnni                    = 1 << 4                    // leaf 7.1, EAX
		savesYMM, savesZMMAndMasks = 0x06, 0xe0                // XCR0
	)
	has := func(register, bits uint32) bool { return register&bits == bits }
	leaves, _, _ := cpuid(0, 0)
	if _, _, c := cpuid(1, 0); leaves < 7 || !has(c, fma|osxsave|avx) {
		return nil
	}
	saved := xcr0()
	subleaves, b, c := cpuid(7, 0)
	if !has(saved, savesYMM) || !has(b, avx2) {
		return nil
	}
	if has(saved, savesZMMAndMasks) && has(b, avx512f|avx512dq) && has(c, avx512vnni) {
		sets = append(sets, &setAVX512)
	}
	if a, _, _ := cpuid(7, 1); subleaves >= 1 && has(a, avxvnni) {
		sets = append(sets, &setAVXVNNI)
	}
	return append(sets, &setAVX2)
}

func cpuid(leaf, subleaf uint32) (a, b, c uint32)
func xcr0() uint32
