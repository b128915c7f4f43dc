//go:build !linux

package encoder

func prefault([]byte, bool) {}
