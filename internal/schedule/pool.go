package schedule

import (
	"context"
	"sync"
	"time"
)

// A Pool is the [Runner] of a process that serves many events at once. Only the
// encoder runs on its workers, so no mandatory check ever waits in its queue.
// Workers exist only while there is work.
type Pool struct {
	origin time.Time
	mu     sync.Mutex
	queue  *Queue
	busy   int
}

// NewPool returns an idle pool.
func NewPool(o Options) *Pool { return &Pool{origin: time.Now(), queue: NewQueue(o)} }

func (p *Pool) now() time.Duration { return time.Since(p.origin) }

// A watched is work with what became of it on the workers.
type watched struct {
	Work
	spent time.Duration
	fault any
}

// Run implements [Runner]. A panic in the work is raised again in the caller.
func (p *Pool) Run(ctx context.Context, deadline time.Time, work Work) time.Duration {
	if ctx.Err() != nil {
		return 0
	}
	start, done, w := p.now(), make(chan struct{}), &watched{Work: work}
	job := &Job{Work: w, Deadline: deadline.Sub(p.origin), Release: func() { close(done) }}
	job.candidates = work.Candidates() // outside the lock: a huge event has many

	p.mu.Lock()
	p.queue.Add(start, job)
	for range min(len(job.candidates), p.queue.Workers-p.busy) {
		if job.waiting {
			p.busy++
			go p.work()
		}
	}
	p.mu.Unlock()

	var overdue <-chan time.Time
	if p.queue.Policy.timed() {
		overdue = time.After(job.cutoff - p.now())
	}
	select {
	case <-done:
	case <-overdue:
	case <-ctx.Done():
	}
	p.mu.Lock()
	p.queue.Drop(job)
	p.mu.Unlock()
	<-done
	if w.fault != nil {
		panic(w.fault)
	}
	return max(p.now()-start-w.spent, 0)
}

func (p *Pool) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		start := p.now()
		job, candidate := p.queue.Next(start)
		if job == nil {
			p.busy--
			return
		}
		w := job.Work.(*watched)
		p.mu.Unlock()
		fault := deepen(w, candidate)
		p.mu.Lock()
		end := p.now()
		if w.spent += end - start; fault != nil {
			w.fault = fault
			p.queue.Drop(job)
		}
		p.queue.Finish(end, job, candidate, end-start)
	}
}

func deepen(work Work, candidate int) (fault any) {
	defer func() { fault = recover() }()
	work.Deepen(candidate)
	return nil
}

// Stats returns the length of the queue, and the estimate for a span of ordinary length.
func (p *Pool) Stats() (waiting int, estimate time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.Len(), p.queue.cost.typical()
}
