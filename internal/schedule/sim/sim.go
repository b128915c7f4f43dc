// Package sim drives the real [schedule.Queue] on a simulated clock, to find the
// load at which each policy breaks. Start at [Scenario].
package sim

import (
	"math"
	"slices"
	"sync"
	"time"

	"picket/internal/model"
	"picket/internal/schedule"
)

// A load holds while OnTimeShare of the answers, which carry the mandatory checks,
// are on time, and KeptShare of what is caught unloaded is still caught on time.
const (
	OnTimeShare = 0.99
	KeptShare   = 0.80
)

// A Tally counts what became of messages, on a simulated or a real clock.
type Tally struct {
	Messages, OnTime, Skipped int
	Harmful, Caught           int // Caught counts only timely catches
	ByEncoder                 int // those of Caught that the screen alone misses
	Unloaded, Kept            int // caught with time to spare; those of them in Caught
	FalseAlarms               int
}

// An Answer is what a message's sender saw.
type Answer struct{ OnTime, Flagged, Skipped bool }

// Add counts the answer to m under a policy.
func (t *Tally) Add(m *Message, p schedule.Policy, a Answer) {
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	read := len(m.offered(p))
	if p == schedule.ScreenOnly {
		read = 0
	}
	caught, unloaded := m.Harmful && a.Flagged && a.OnTime, m.Harmful && m.Flagged[read]
	t.Messages++
	count(&t.OnTime, a.OnTime)
	count(&t.Skipped, a.Skipped)
	count(&t.Harmful, m.Harmful)
	count(&t.Caught, caught)
	count(&t.ByEncoder, caught && !m.Flagged[0])
	count(&t.Unloaded, unloaded)
	count(&t.Kept, caught && unloaded)
	count(&t.FalseAlarms, a.Flagged && !m.Harmful)
}

// Holds reports whether enough answers were on time, and a share of the unloaded catches was kept.
func (t *Tally) Holds(kept float64) bool {
	return !t.Lost(t.Messages) && float64(t.Kept) >= kept*float64(t.Unloaded)
}

// Lost reports whether too many answers are already late for a run of n messages to hold.
func (t *Tally) Lost(n int) bool { return float64(t.Messages-t.OnTime) > (1-OnTimeShare)*float64(n) }

// CaughtShare is the timely catches over the harmful messages.
func (t *Tally) CaughtShare() float64 { return float64(t.Caught) / float64(max(t.Harmful, 1)) }

// A Result is the outcome of one run.
type Result struct {
	Tally
	FinalLag time.Duration // of the last message
	Busy     time.Duration // for how long any message was unanswered
}

// A Scenario is a service and its traffic.
type Scenario struct {
	schedule.Options // Policy is set by each run
	Cores            int
	Messages         []Message // sent in order, again and again
	Traffic          Traffic
	Deadline         time.Duration
}

// Capacity is how many messages a second can be checked in full: a load of 1.
func (s *Scenario) Capacity() float64 { return s.ceiling(schedule.Full) }

// ceiling is the rate at which the work that p cannot shed fills the machine.
func (s *Scenario) ceiling(p schedule.Policy) float64 {
	var front, encoder float64
	for _, m := range s.Messages {
		front += m.Front.Seconds()
		for _, cost := range m.Costs {
			encoder += cost.Seconds()
		}
	}
	if p == schedule.FixedSampling {
		encoder *= 1 - schedule.Dropped
	} else if p != schedule.Full {
		encoder = 0
	}
	return float64(len(s.Messages)) / max(encoder/float64(s.Workers), (front+encoder)/float64(s.Cores))
}

// Run sends n messages at a mean rate a second.
func (s *Scenario) Run(p schedule.Policy, rate float64, n int) Result {
	return s.run(p, rate, s.Traffic.Times(n), false)
}

// studied is how many messages a breaking load or a curve rests on, unless the traffic is a trace.
const studied = 12_000

// Breaking returns the highest load at which p keeps a share of its catches and
// holds, to within 1%. It is 0 if even an idle service misses the deadline.
func (s *Scenario) Breaking(p schedule.Policy, kept float64) float64 {
	const leastLoad = 1e-4
	capacity, times := s.Capacity(), s.Traffic.Study()
	low, high := leastLoad, s.ceiling(p)/capacity
	if s.Traffic.Len() > 0 {
		high *= 4 // a trace ends, so a backlog can be left for afterwards
	}
	for high > low*1.01 {
		load := math.Sqrt(low * high)
		if r := s.run(p, load*capacity, times, true); r.Holds(kept) {
			low = load
		} else {
			high = load
		}
	}
	if low == leastLoad {
		return 0
	}
	return low
}

// A flight is one message in the service.
type flight struct {
	schedule.Job
	message        *Message
	offered        []model.Candidate
	read           int
	arrived, ready time.Duration // ready: when the latest work on it ended
}

func (f *flight) Candidates() []model.Candidate { return f.offered }
func (f *flight) Deepen(int)                    { f.read++ }
func (f *flight) Settled() bool                 { return false } // a message's spans end where it settles

// A span is a worker's current task.
type span struct {
	*flight
	index   int
	started time.Duration
	left    float64
}

// A machine is the state of one run. Its cores are shared equally among the
// threads that have work: the encoder's, and those that answer requests.
type machine struct {
	*Scenario
	Result
	queue   *schedule.Queue
	now     float64 // nanoseconds
	running []span
	// Messages from checked up to arrived wait for their mandatory checks, the first with frontLeft to go.
	checked, arrived int
	frontLeft        float64
}

func (s *Scenario) run(p schedule.Policy, rate float64, times []float64, stopIfLost bool) Result {
	options := s.Options
	options.Policy = p
	m := &machine{Scenario: s, queue: schedule.NewQueue(options), frontLeft: float64(s.Messages[0].Front)}
	gap := float64(time.Second) / rate
	for m.Tally.Messages < len(times) && (!stopIfLost || !m.Lost(len(times))) {
		next := math.Inf(1)
		if m.arrived < len(times) {
			next = times[m.arrived] * gap
		}
		switch m.advance(next) {
		case arrival:
			m.arrived++
		case frontDone:
			m.submit(time.Duration(times[m.checked]*gap), m.checked == len(times)-1)
		}
		m.dispatch()
	}
	return m.Result
}

const arrival, frontDone = -2, -1

// advance moves the clock to the next event: an arrival, the end of a
// message's mandatory checks, or the end of the span whose index it returns.
func (m *machine) advance(nextArrival float64) int {
	// One thread more than there are cores is about what a saturated service keeps runnable.
	front := float64(min(m.arrived-m.checked, m.Cores+1))
	speed := min(1, float64(m.Cores)/(front+float64(len(m.running))))
	event, wait := arrival, max(nextArrival-m.now, 0)
	if front > 0 && m.frontLeft/(front*speed) <= wait {
		event, wait = frontDone, m.frontLeft/(front*speed)
	}
	for i, s := range m.running {
		if s.left/speed <= wait {
			event, wait = i, s.left/speed
		}
	}
	m.now += wait
	m.frontLeft -= wait * front * speed
	for i := range m.running {
		m.running[i].left -= wait * speed
	}
	if m.arrived > m.Tally.Messages {
		m.Busy += time.Duration(wait)
	}
	if event >= 0 {
		s, now := m.running[event], time.Duration(m.now)
		m.running = slices.Delete(m.running, event, event+1)
		s.ready = now
		s.Deepen(s.index)
		m.queue.Finish(now, &s.Job, s.index, now-s.started)
	}
	return event
}

// submit hands the message whose mandatory checks are done to the scheduler.
func (m *machine) submit(arrived time.Duration, last bool) {
	all := m.Messages
	f := &flight{message: &all[m.checked%len(all)], arrived: arrived, ready: time.Duration(m.now)}
	m.checked++
	m.frontLeft = float64(all[m.checked%len(all)].Front)
	f.offered = f.message.offered(m.queue.Policy)
	f.Job = schedule.Job{Work: f, Deadline: arrived + m.Deadline, Release: func() {
		// In the pool, a timer ends the wait at the cutoff.
		lag := max(f.ready, min(time.Duration(m.now), f.Cutoff())) - f.arrived
		m.Add(f.message, m.queue.Policy, Answer{lag <= m.Deadline, f.message.Flagged[f.read], f.read < len(f.offered)})
		if last {
			m.FinalLag = lag
		}
	}}
	m.queue.Add(f.ready, &f.Job)
}

func (m *machine) dispatch() {
	for now := time.Duration(m.now); len(m.running) < m.Workers; {
		job, index := m.queue.Next(now)
		if job == nil {
			return
		}
		f := job.Work.(*flight)
		m.running = append(m.running, span{f, index, now, float64(f.message.Costs[index])})
	}
}

// EachPolicy calls visit for all policies at once, and waits.
func EachPolicy(visit func(i int, p schedule.Policy)) {
	var all sync.WaitGroup
	for i, p := range schedule.Policies {
		all.Go(func() { visit(i, p) })
	}
	all.Wait()
}
