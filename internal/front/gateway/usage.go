package gateway

import (
	"maps"
	"slices"

	"picket/gate"
	"picket/internal/state/journal"
)

// Usage counts only what this process has decided, so that replicas add up.
type Usage struct {
	Decisions           map[Class]int
	Late, MandatoryLate int
	Lag, Mandatory      Histogram
}

// A Class is a sort of decision.
type Class struct {
	Kind   gate.Kind
	Action gate.Action
	Deep   string
}

// Bounds are the upper ends of a [Histogram]'s buckets, in seconds.
var Bounds = [...]float64{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 5}

// A Histogram counts durations. The last bucket has no upper end.
type Histogram struct {
	Buckets [len(Bounds) + 1]int
	Count   int
	Seconds float64
}

func (h *Histogram) add(ms float64) {
	bucket, _ := slices.BinarySearch(Bounds[:], ms/1000)
	h.Buckets[bucket]++
	h.Count++
	h.Seconds += ms / 1000
}

func (u *Usage) add(r *journal.Record) {
	if u.Decisions == nil {
		u.Decisions = map[Class]int{}
	}
	u.Decisions[Class{r.Kind, r.Action, r.Deep}]++
	u.Late += one(r.ElapsedMS > r.DeadlineMS)
	u.MandatoryLate += one(r.MandatoryMS > r.DeadlineMS)
	u.Lag.add(r.ElapsedMS)
	u.Mandatory.add(r.MandatoryMS)
}

// Usage returns a copy of the counts so far.
func (s *Service) Usage() Usage {
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	u := s.history.usage
	u.Decisions = maps.Clone(u.Decisions)
	return u
}
