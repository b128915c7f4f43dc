package httpapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"picket/internal/jsondoc"
)

const (
	// maxSmall bodies of up to smallBody bytes are worked on at once.
	maxSmall, smallBody = 1024, 32 << 10
	// Larger ones share the bytes of one largest event, at most maxLarge at once. Up to
	// maxInLine wait, unread, for their turn, so they cost small ones neither places nor memory.
	maxLarge, maxInLine = 8, 256
	largePatience       = 5 * time.Second
	// A client passes on a result whose hook was refused, so hooks are bounded only by the connections, and wait longer.
	hookPatience = 25 * time.Second
)

// A request is one whose body has been read.
type request struct {
	*http.Request
	arrived time.Time
	body    []byte
}

func (r *request) rewound() *http.Request {
	r.Body = io.NopCloser(bytes.NewReader(r.body))
	return r.Request
}

// A door bounds the work in progress, and with it the memory.
type door struct {
	small, inLine atomic.Int64
	large         *semaphore.Weighted

	mu      sync.Mutex
	refused map[string]int
}

func newDoor() *door {
	return &door{large: semaphore.NewWeighted(jsondoc.MaxSize), refused: map[string]int{}}
}

func overloaded() *refusal {
	return &refusal{http.StatusServiceUnavailable, "overload", "picket is overloaded, and this request was not checked"}
}

func tooLarge() *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, "size", jsondoc.ErrTooLarge.Error()}
}

func (d *door) count(why *refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refused[why.cause]++
}

// admit reads r's body once there is room for it. The caller must call leave, also after a refusal.
func (d *door) admit(r *request) (leave func(), why *refusal) {
	isHook, patience := r.URL.Path == hookPath, largePatience
	if isHook {
		patience = hookPatience
	}
	leave = func() { d.small.Add(-1) }
	switch {
	case d.small.Add(1) > maxSmall && !isHook:
		return leave, overloaded()
	case r.ContentLength > jsondoc.MaxSize:
		return leave, tooLarge()
	case r.ContentLength <= smallBody: // or unknown
		if whole, why := r.read(smallBody); whole || why != nil {
			return leave, why
		}
	}
	leave()
	size := int64(jsondoc.MaxSize / 2) // an upload of unknown length must not shut out all others
	if r.ContentLength > 0 {
		size = max(r.ContentLength, jsondoc.MaxSize/maxLarge)
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	admitted := (d.inLine.Add(1) <= maxInLine || isHook) && d.large.Acquire(ctx, size) == nil
	if d.inLine.Add(-1); !admitted {
		return func() {}, overloaded()
	}
	whole, why := r.read(jsondoc.MaxSize)
	if why == nil && !whole {
		why = tooLarge()
	}
	return func() { d.large.Release(size) }, why
}

// read goes on reading the body, and reports whether it ended within limit bytes.
func (r *request) read(limit int) (whole bool, why *refusal) {
	body := bytes.NewBuffer(r.body)
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(r.Body, int64(limit+1-len(r.body)))); err != nil {
		return false, malformed(fmt.Errorf("the request's body could not be read: %w", err))
	}
	if r.body = body.Bytes(); len(r.body) > limit {
		return false, nil
	}
	r.body = jsondoc.TrimBOM(r.body)
	return true, nil
}
