package main

import "testing"

func TestSearchDoesNotDependOnItsGuess(t *testing.T) {
	const limit = 1000
	for _, guess := range []float64{300, 950, 1000, 1100, 3000} {
		if got := search(guess, func(rate float64) bool { return rate <= limit }); got > limit || got < limit/1.04 {
			t.Errorf("from %v: found %v, want just under %v", guess, got, limit)
		}
	}
}
