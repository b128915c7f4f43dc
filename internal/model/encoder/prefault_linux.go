package encoder

import (
	"os"
	"syscall"
	"unsafe"
)

// prefault maps all the pages of memory in one system call, in place of a fault for each.
// It is only a hint: a kernel before 5.14 refuses it, and the pages then come on demand.
func prefault(memory []byte, write bool) {
	const populateRead, populateWrite = 22, 23 // MADV_POPULATE_*
	advice := populateRead
	if write {
		advice = populateWrite
	}
	if skip := int(-uintptr(unsafe.Pointer(&memory[0])) % uintptr(os.Getpagesize())); skip < len(memory) {
		_ = syscall.Madvise(memory[skip:], advice)
	}
}
