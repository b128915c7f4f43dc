package schedule

import (
	"slices"
	"time"

	"picket/internal/model"
)

const (
	// maxWaiting bounds the queue. An event that finds it full is judged by the screen.
	maxWaiting = 1024
	// A fifth of an event's time, up to maxReserve, is kept for a slow span and for delivering the answer.
	reserveShare = 5
	maxReserve   = 50 * time.Millisecond
	// Dropped is the share of events that [FixedSampling] leaves out: what a
	// detector with a recall of 0.86 can spare and still reach 0.70.
	Dropped = 1 - 0.70/0.86
)

// A Job is one event's [Work] in a [Queue].
type Job struct {
	Work     Work
	Deadline time.Duration
	// Release is called once, when no more of the work will be read and none is running.
	Release func()

	candidates    []model.Candidate
	cutoff        time.Duration
	next, running int
	waiting       bool
	weight        time.Duration // of the next candidate
	worth         float64
}

// Cutoff is the time by which the job's reading must end. It is set by [Queue.Add].
func (j *Job) Cutoff() time.Duration { return j.cutoff }

// A Queue makes every scheduling decision. It owns no clock and no thread: each
// call is told the time, as a duration since any fixed moment. [Pool] drives it
// on the real clock and package sim on a simulated one. It is not safe for concurrent use.
type Queue struct {
	Options
	jobs  []*Job
	cost  estimator
	tally float64 // FixedSampling drops an event each time that this passes 1
}

// NewQueue returns an empty queue.
func NewQueue(o Options) *Queue { return &Queue{Options: o, cost: estimator{mean: o.Mean}} }

// Len is the number of jobs with a span still to start.
func (q *Queue) Len() int { return len(q.jobs) }

// Add queues j, or releases it at once if its turn would come too late.
func (q *Queue) Add(now time.Duration, j *Job) {
	if j.candidates == nil {
		j.candidates = j.Work.Candidates()
	}
	j.cutoff = j.Deadline - min((j.Deadline-now)/reserveShare, maxReserve)
	if j.waiting = q.appraise(j) && q.admits(now, j); j.waiting {
		q.jobs = append(q.jobs, j)
	} else {
		j.Release()
	}
}

func (q *Queue) admits(now time.Duration, j *Job) bool {
	switch q.Policy {
	case ScreenOnly:
		return false
	case Full:
		return true
	case FixedSampling:
		if q.tally += Dropped; q.tally >= 1 {
			q.tally--
			return false
		}
		return true
	}
	var ahead time.Duration
	for _, other := range q.jobs {
		if !j.outranks(other, now) {
			ahead += other.weight
		}
	}
	return len(q.jobs) < maxWaiting && now+q.cost.perToken(now)*(ahead/time.Duration(q.Workers)+j.weight) <= j.cutoff
}

// appraise sets what j's next span is worth, or reports that none is left.
//
// An unread span keeps the screen's verdict, so reading it pays only where that
// verdict is wrong: min(p, 1-p) of the time, for a suspicion p. Taking the most
// corrections per token first is what lets a third of the work keep most catches.
func (q *Queue) appraise(j *Job) bool {
	if j.next == len(j.candidates) {
		return false
	}
	c := j.candidates[j.next]
	// Each span counts for less than the one before, so a huge event cannot starve small ones.
	j.weight, j.worth = weight(c.Size), 1/float64((1+j.next)*(1+j.next))
	if q.Policy == DeadlineAware {
		const leastDoubt = 0.005 // no score is surer than this
		j.worth *= max(min(c.Suspicion, 1-c.Suspicion), leastDoubt) / float64(j.weight)
	}
	return true
}

// outranks compares worth over time left, so that of two equals the earlier deadline wins.
func (j *Job) outranks(other *Job, now time.Duration) bool {
	return j.worth*float64(other.Deadline-now) > other.worth*float64(j.Deadline-now)
}

// Next chooses the candidate that a free worker reads now, or a nil job. It
// releases the jobs whose next span no longer fits. The caller must call [Queue.Finish].
func (q *Queue) Next(now time.Duration) (j *Job, candidate int) {
	if q.Policy.timed() {
		j = q.best(now)
	} else if len(q.jobs) > 0 {
		j = q.jobs[0]
	}
	if j == nil {
		return nil, 0
	}
	j.running++
	if j.next++; !q.appraise(j) {
		q.Drop(j)
	}
	return j, j.next - 1
}

func (q *Queue) best(now time.Duration) (best *Job) {
	perToken := q.cost.perToken(now)
	q.jobs = slices.DeleteFunc(q.jobs, func(j *Job) bool {
		if now+perToken*j.weight > j.cutoff {
			j.leave()
		} else if best == nil || j.outranks(best, now) {
			best = j
		}
		return !j.waiting
	})
	return best
}

// Finish records that a candidate from [Queue.Next] was read, and how long that took.
func (q *Queue) Finish(now time.Duration, j *Job, candidate int, took time.Duration) {
	q.cost.observe(now, j.candidates[candidate].Size, took)
	if j.Work.Settled() {
		q.Drop(j)
	}
	if j.running--; j.running == 0 && !j.waiting {
		j.Release()
	}
}

// Drop starts no more of j's spans.
func (q *Queue) Drop(j *Job) {
	if !j.waiting {
		return
	}
	if at := slices.Index(q.jobs, j); at == 0 { // a long line is served from its head
		q.jobs[0], q.jobs = nil, q.jobs[1:]
	} else {
		q.jobs = slices.Delete(q.jobs, at, at+1)
	}
	j.leave()
}

func (j *Job) leave() {
	if j.waiting = false; j.running == 0 {
		j.Release()
	}
}
