package kernel

import "golang.org/x/sys/cpu"

func native() (sets []Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512DQ {
		sets = append(sets, &setAVX512)
	}
	if cpu.X86.HasAVXVNNI {
		sets = append(sets, &setAVXVNNI)
	}
	return append(sets, &setAVX2)
}
