package main

import "testing"

func TestMetrics(t *testing.T) {
	positives, negatives := []float64{0.9, 0.5, 0.2}, []float64{0.1, 0.5}
	if got, want := auc(positives, negatives), 4.5/6; got != want {
		t.Errorf("auc = %v, want %v", got, want)
	}
	if got, want := recallAt(0.01, positives, negatives), 1.0/3; got != want {
		t.Errorf("recall with no false alarm = %v, want %v", got, want)
	}
	if got := recallAt(0.5, positives, negatives); got != 1 {
		t.Errorf("recall with one false alarm = %v, want 1", got)
	}
}
