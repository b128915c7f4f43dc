package relay

import (
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

const (
	// patience is how long a check keeps its place before later messages pass it.
	patience = 20 * time.Millisecond
	// These bound the messages under check at once, in one direction.
	maxSlow      = 32
	maxSlowBytes = 2 * jsondoc.MaxSize
	largeFrame   = 512 << 10
)

// A job is the work on one frame.
type job struct {
	// lane names the messages that must stay in order with this one. With no
	// lane, nothing passes it.
	lane string
	// check decides, and returns the function that sends what came of it.
	check func() (send func())
}

// A pump moves frames in one direction. The goroutine that read a frame also
// checks and sends it, which costs no hand-over and lets a peer that does not
// read hold back the other. Only when a check is slow does a new goroutine take
// over the reading.
type pump struct {
	from    wire.Conn
	plan    func(frame []byte, err error) job
	readers sync.WaitGroup

	mu          sync.Mutex
	room        *sync.Cond
	jobs, bytes int
	lanes       map[string]chan struct{} // closed when the lane's last job is done

	// current is the job that the reading goroutine is checking, if any.
	current chan struct{}
	began   time.Time
	// Setting a timer wakes another thread, so one that is running is left to run.
	watching bool
}

// drain handles every frame of from, and returns when the last is sent.
func drain(from wire.Conn, plan func(frame []byte, err error) job) {
	p := &pump{from: from, plan: plan, lanes: map[string]chan struct{}{}}
	p.room = sync.NewCond(&p.mu)
	p.readers.Add(1)
	p.read()
	p.readers.Wait()
}

func (p *pump) read() {
	defer p.readers.Done()
	for relieved := false; !relieved; {
		frame, err := p.from.Next()
		if err != nil && !errors.Is(err, jsondoc.ErrTooLarge) {
			return
		}
		size := len(frame)
		if j := p.plan(frame, err); j.lane == "" {
			j.check()()
		} else {
			relieved = p.run(j, size)
		}
		if size > largeFrame || err != nil {
			tidy().Reset(time.Second)
		}
	}
}

// run does j in its lane, and reports whether another goroutine has taken over the reading.
func (p *pump) run(j job, size int) (relieved bool) {
	done := make(chan struct{})
	p.mu.Lock()
	for p.jobs >= maxSlow || p.jobs > 0 && p.bytes+size > maxSlowBytes {
		p.room.Wait()
	}
	earlier := p.lanes[j.lane]
	p.lanes[j.lane], p.current, p.began = done, done, time.Now()
	p.jobs, p.bytes = p.jobs+1, p.bytes+size
	if !p.watching {
		p.watching = true
		time.AfterFunc(patience, p.watch)
	}
	p.mu.Unlock()

	if earlier != nil {
		<-earlier
	}
	send := j.check()
	p.mu.Lock()
	if relieved = p.current != done; !relieved {
		p.current = nil
	}
	p.mu.Unlock()
	send()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lanes[j.lane] == done {
		delete(p.lanes, j.lane)
	}
	close(done)
	p.jobs, p.bytes = p.jobs-1, p.bytes-size
	p.room.Signal()
	return relieved
}

func (p *pump) watch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if left := patience - time.Since(p.began); p.current != nil && left > 0 {
		time.AfterFunc(left, p.watch)
		return
	}
	if p.watching = false; p.current != nil {
		p.current = nil
		p.readers.Add(1)
		go p.read()
	}
}

// tidy gives back the memory of a large frame. An idle process would keep it for minutes.
var tidy = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Second, debug.FreeOSMemory) })
