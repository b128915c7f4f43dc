package guard

import (
	"runtime/debug"
	"sync"
	"time"
)

// largeEvents counts those that are being checked or answered.
var largeEvents struct {
	sync.Mutex
	count, usualPercent int
}

// lean makes the collector work sooner until shortly after done is called. By
// default it lets the heap double, and a large event is in it several times.
func lean(r *Request) (done func()) {
	const large, percent, answerTime = 4 << 20, 20, 2 * time.Second
	size := len(r.Arguments) + len(r.Document.JSON)
	for _, part := range r.Parts {
		size += len(part.Text)
	}
	if size < large {
		return func() {}
	}
	count := func(change int) {
		largeEvents.Lock()
		defer largeEvents.Unlock()
		if largeEvents.count == 0 {
			largeEvents.usualPercent = debug.SetGCPercent(percent)
		}
		if largeEvents.count += change; largeEvents.count == 0 {
			debug.SetGCPercent(largeEvents.usualPercent)
		}
	}
	count(1)
	return func() { time.AfterFunc(answerTime, func() { count(-1) }) }
}
