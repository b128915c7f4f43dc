package approval

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"picket/internal/state"
)

func granted(t *testing.T, life time.Duration) Store {
	s := Open(t.TempDir())
	if err := errors.Join(s.Hold(Held{"id", time.Now(), state.Digest{1}}), s.Grant("id", life)); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAnApprovalIsSpentOnce(t *testing.T) {
	s := granted(t, time.Minute)
	if err := s.Grant("id", time.Minute); !errors.Is(err, ErrNotWaiting) {
		t.Errorf("a second grant: %v", err)
	}
	if _, ok := s.Claim(state.Digest{2}); ok {
		t.Error("another call spent it")
	}
	var wins atomic.Int32
	var claimants sync.WaitGroup
	for range 50 {
		claimants.Go(func() {
			if _, ok := s.Claim(state.Digest{1}); ok {
				wins.Add(1)
			}
		})
	}
	if claimants.Wait(); wins.Load() != 1 {
		t.Errorf("spent %d times", wins.Load())
	}
}

func TestAnApprovalHoldsOnlyInItsTime(t *testing.T) {
	if _, ok := granted(t, -time.Second).Claim(state.Digest{1}); ok {
		t.Error("an expired approval was spent")
	}
	// This is what a clock that was set back finds.
	s, later := Open(t.TempDir()), time.Now().Add(time.Hour)
	if err := state.Save(s.granted(state.Digest{1}), version, grant{"id", later, later.Add(time.Minute)}); err != nil {
		t.Fatal(err)
	}
	if _, ok := s.Claim(state.Digest{1}); ok {
		t.Error("an approval from the future was spent")
	}
}
