package kernel

import (
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

func TestDetectionAgreesWithPackageCPU(t *testing.T) {
	base := cpu.X86.HasAVX2 && cpu.X86.HasFMA
	for set, want := range map[Set]bool{
		&setAVX2:    base,
		&setAVXVNNI: base && cpu.X86.HasAVXVNNI,
		// macOS reports AVX-512 in XCR0 only after a thread has used it, so there we do without.
		&setAVX512: base && cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512DQ && runtime.GOOS != "darwin",
	} {
		if got := slices.Contains(native(), set); got != want {
			t.Errorf("%s: got %v, want %v", set.Name(), got, want)
		}
	}
}
