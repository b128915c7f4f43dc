package relay

import (
	"errors"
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
	for {
		frame, err := p.from.Next()
		if err != nil && !errors.Is(err, jsondoc.ErrTooLarge) {
			return
		}
		j := p.plan(frame, err)
		if j.lane == "" {
			j.check()()
			continue
		}
		earlier, leave := p.enter(j.lane, len(frame))
		p.readers.Add(1)
		relief := time.AfterFunc(patience, p.read)
		if earlier != nil {
			<-earlier
		}
		send := j.check()
		relieved := !relief.Stop()
		send()
		leave()
		if relieved {
			return
		}
		p.readers.Done()
	}
}

// enter waits for room, and joins the end of a lane.
func (p *pump) enter(lane string, size int) (earlier <-chan struct{}, leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.jobs >= maxSlow || p.jobs > 0 && p.bytes+size > maxSlowBytes {
		p.room.Wait()
	}
	done := make(chan struct{})
	earlier, p.lanes[lane] = p.lanes[lane], done
	p.jobs, p.bytes = p.jobs+1, p.bytes+size
	return earlier, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.lanes[lane] == done {
			delete(p.lanes, lane)
		}
		close(done)
		p.jobs, p.bytes = p.jobs-1, p.bytes-size
		p.room.Signal()
	}
}
