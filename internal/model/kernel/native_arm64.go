package kernel

import "golang.org/x/sys/cpu"

func native() []Set {
	if cpu.ARM64.HasASIMDDP {
		return []Set{&setSDOT, &setNEON}
	}
	return []Set{&setNEON}
}
