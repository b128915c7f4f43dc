package schedule

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"picket/internal/model"
)

const ms = time.Millisecond

// A fake is work whose spans each take a fixed time.
type fake struct {
	spans   []model.Candidate
	cost    time.Duration
	settles bool
	read    atomic.Int64
}

// work returns n spans that cost a millisecond each, as [firstGuess] expects.
func work(n int, suspicion float64) *fake {
	return &fake{spans: slices.Repeat([]model.Candidate{{Size: 4, Suspicion: suspicion}}, n), cost: ms}
}

func (f *fake) Candidates() []model.Candidate { return f.spans }
func (f *fake) Settled() bool                 { return f.settles && f.read.Load() > 0 }
func (f *fake) Deepen(int)                    { time.Sleep(f.cost); f.read.Add(1) }

func job(w Work, deadline time.Duration) *Job {
	return &Job{Work: w, Deadline: deadline, Release: func() {}}
}

func TestOrder(t *testing.T) {
	long := work(1, 0.3)
	long.spans[0].Size = 100
	for _, test := range []struct {
		name          string
		policy        Policy
		second, first *Job // added in this order
	}{
		{"more suspicious", DeadlineAware, job(work(1, 0.05), 100*ms), job(work(1, 0.4), 100*ms)},
		{"doubtful before certain", DeadlineAware, job(work(1, 0.99), 100*ms), job(work(1, 0.6), 100*ms)},
		{"earlier deadline", DeadlineAware, job(work(1, 0.3), 100*ms), job(work(1, 0.3), 50*ms)},
		{"shorter", DeadlineAware, job(long, 100*ms), job(work(1, 0.3), 100*ms)},
		{"deadline alone without the cascade", DeadlineRule, job(work(1, 0.5), 100*ms), job(work(1, 0.01), 90*ms)},
	} {
		q := NewQueue(Options{Policy: test.policy, Workers: 1})
		q.Add(0, test.second)
		q.Add(0, test.first)
		if got, _ := q.Next(0); got != test.first {
			t.Errorf("%s: the other job went first", test.name)
		}
	}
}

func TestEstimate(t *testing.T) {
	p90, mean := estimator{}, estimator{mean: true}
	for i := range 2 * window {
		rate := 10 * time.Microsecond
		if i < window {
			rate = time.Second // forgotten by the end
		} else if i%5 == 0 {
			rate = 60 * time.Microsecond
		}
		size := 1 + i%90
		p90.observe(0, size, Cost(size, rate))
		mean.observe(0, size, Cost(size, rate))
	}
	if p90.perToken(0) != 60*time.Microsecond || mean.perToken(0) != 20*time.Microsecond {
		t.Errorf("p90 %v and mean %v, want 60µs and 20µs", p90.perToken(0), mean.perToken(0))
	}
}

// Whatever the order of calls, each job is released once, with nothing running,
// and under a deadline no span starts that is expected to end late.
func TestQueueProperties(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		q := NewQueue(Options{Policy: Policies[seed%5], Workers: 3})
		type task struct {
			job *Job
			i   int
		}
		var now time.Duration
		var jobs []*Job
		var running []task
		released := map[*Job]int{}
		for step := 0; step < 400 || q.Len()+len(running) > 0; step++ {
			now += time.Duration(r.IntN(500)) * time.Microsecond
			switch choice := r.IntN(8); {
			case choice < 2 && step < 400:
				w := work(r.IntN(5), r.Float64())
				w.settles = r.IntN(3) == 0
				j := job(w, now+time.Duration(1+r.IntN(20))*ms)
				j.Release = func() {
					if released[j]++; slices.ContainsFunc(running, func(t task) bool { return t.job == j }) {
						t.Fatalf("seed %d: released while running", seed)
					}
				}
				jobs = append(jobs, j)
				q.Add(now, j)
			case choice == 2 && jobs != nil:
				q.Drop(jobs[r.IntN(len(jobs))])
			case choice < 6 && len(running) < q.Workers:
				if j, i := q.Next(now); j != nil {
					if running = append(running, task{j, i}); released[j] > 0 || q.Policy.timed() && now+ms > j.Deadline {
						t.Fatalf("seed %d: started a span of a released or late job", seed)
					}
				}
			case len(running) > 0:
				done := running[0]
				running = running[1:]
				done.job.Work.(*fake).read.Add(1)
				q.Finish(now, done.job, done.i, ms)
			}
		}
		for _, j := range jobs {
			if released[j] != 1 {
				t.Fatalf("seed %d: a job was released %d times", seed, released[j])
			}
		}
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	q := NewQueue(Options{Policy: DeadlineAware, Workers: 1})
	released := 0
	for range 2 * maxWaiting {
		q.Add(0, &Job{Work: work(1, 0.3), Deadline: time.Hour, Release: func() { released++ }})
	}
	if q.Len() != maxWaiting || released != maxWaiting {
		t.Errorf("%d wait and %d were released", q.Len(), released)
	}
}

func inPool(t *testing.T, workers int, test func(runFunc)) {
	synctest.Test(t, func(*testing.T) {
		p := NewPool(Options{Policy: DeadlineAware, Workers: workers})
		test(func(ctx context.Context, deadline time.Duration, w Work) time.Duration {
			start := time.Now()
			p.Run(ctx, start.Add(deadline), w)
			return time.Since(start)
		})
	})
}

// A runFunc runs work with a deadline, and returns how long that took.
type runFunc = func(context.Context, time.Duration, Work) time.Duration

func TestPoolKeepsDeadlinesUnderOverload(t *testing.T) {
	inPool(t, 1, func(run runFunc) {
		var all sync.WaitGroup
		var doubtful, read atomic.Int64
		for i := range 2000 { // five times what one worker can read
			time.Sleep(ms / 5)
			all.Go(func() {
				w := work(1, 0.02)
				if i%10 == 0 {
					w = work(1, 0.4)
					defer func() { doubtful.Add(w.read.Load()) }()
				}
				if took := run(context.Background(), 100*ms, w); took > 100*ms {
					t.Errorf("event %d took %v", i, took)
				}
				read.Add(w.read.Load())
			})
		}
		if all.Wait(); doubtful.Load() != 200 || read.Load() < 400 {
			t.Errorf("read %d of 200 doubtful spans, and %d in all", doubtful.Load(), read.Load())
		}
	})
}

func TestAHugeEventDoesNotStarveSmallOnes(t *testing.T) {
	inPool(t, 1, func(run runFunc) {
		var huge sync.WaitGroup
		large := work(100_000, 0.5)
		huge.Go(func() { run(context.Background(), time.Second, large) })
		for range 100 {
			time.Sleep(3 * ms)
			small := work(1, 0.01)
			if took := run(context.Background(), 100*ms, small); small.read.Load() != 1 || took > 2*ms {
				t.Fatalf("a small event read %d spans in %v", small.read.Load(), took)
			}
		}
		if huge.Wait(); large.read.Load() < 800 {
			t.Errorf("the huge event read only %d spans", large.read.Load())
		}
	})
}

func TestACancelledEventStopsCosting(t *testing.T) {
	inPool(t, 1, func(run runFunc) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*ms+ms/2)
		defer cancel()
		w := work(1000, 0.3)
		took := run(ctx, time.Minute, w)
		if time.Sleep(time.Second); took != 6*ms || w.read.Load() != 6 {
			t.Errorf("read %d spans in %v, want 6 in 6ms", w.read.Load(), took)
		}
	})
}

func TestWorkersShareOneEvent(t *testing.T) {
	inPool(t, 4, func(run runFunc) {
		if took := run(context.Background(), time.Second, work(40, 0.3)); took != 10*ms {
			t.Errorf("40 spans took %v on 4 workers", took)
		}
	})
}

func TestOneStallDoesNotTurnTheEncoderOff(t *testing.T) {
	inPool(t, 1, func(run runFunc) {
		stalled, next, later := work(1, 0.3), work(1, 0.3), work(1, 0.3)
		stalled.cost = time.Minute
		run(context.Background(), 100*ms, stalled)
		run(context.Background(), 100*ms, next)
		time.Sleep(2 * staleAfter)
		if run(context.Background(), 100*ms, later); next.read.Load() != 0 || later.read.Load() != 1 {
			t.Errorf("read %d just after the stall and %d later, want 0 and 1", next.read.Load(), later.read.Load())
		}
	})
}

type broken struct{ *fake }

func (broken) Deepen(int) { panic("broken weights") }

func TestAPanicReachesTheCaller(t *testing.T) {
	inPool(t, 1, func(run runFunc) {
		defer func() {
			healthy := work(1, 0.3)
			cause := recover()
			if run(context.Background(), time.Second, healthy); cause != "broken weights" || healthy.read.Load() != 1 {
				t.Errorf("recovered %v, then read %d spans", cause, healthy.read.Load())
			}
		}()
		run(context.Background(), time.Second, broken{work(3, 0.3)})
	})
}
