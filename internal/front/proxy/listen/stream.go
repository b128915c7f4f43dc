package listen

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"picket/internal/front/proxy/wire"
)

const (
	// keepAlive is well below the time after which clients give up on a silent response.
	keepAlive = 15 * time.Second
	// writePatience is how long a client that does not read may hold up its session.
	writePatience = 30 * time.Second
)

// A stream is one HTTP response: a stream of events, or plain JSON.
type stream struct {
	w      http.ResponseWriter
	ctx    context.Context
	events bool // the client accepts events
	batch  bool
	done   chan struct{}

	mu            sync.Mutex
	awaited       int // the responses still to come
	status        int
	answers       [][]byte // kept for a JSON response
	begun, closed bool
}

func newStream(w http.ResponseWriter, r *http.Request) *stream {
	return &stream{w: w, ctx: r.Context(), events: strings.Contains(r.Header.Get("Accept"), "text/event-stream"), done: make(chan struct{})}
}

// write sends pieces as part of an event stream. The caller holds s.mu.
func (s *stream) write(pieces ...[]byte) {
	if s.closed || !s.events {
		return
	}
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-cache")
	}
	if s.flush(pieces...) != nil {
		s.finish()
	}
}

func (s *stream) flush(pieces ...[]byte) error {
	control := http.NewResponseController(s.w)
	err := control.SetWriteDeadline(time.Now().Add(writePatience))
	for _, piece := range pieces {
		if err == nil {
			_, err = s.w.Write(piece)
		}
	}
	return cmp.Or(err, control.Flush(), control.SetWriteDeadline(time.Time{}))
}

func (s *stream) event(frame []byte) {
	// The retry field rides on a message, since some clients choke on an event without data.
	s.write([]byte("event: message\nretry: 1000\ndata: "), wire.OneLine(frame), []byte("\n\n"))
}

// begin commits to a stream of events, if the client takes one.
func (s *stream) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write()
}

// send passes on a request or a notification.
func (s *stream) send(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.event(frame)
}

// setStatus gives an error the status that revision 2026-07-28 asks for.
func (s *stream) setStatus(code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch code {
	case wire.CodeNoMethod:
		s.status = http.StatusNotFound
	case wire.CodeParams, wire.CodeHeaderMismatch, wire.CodeCapability, wire.CodeVersion:
		s.status = http.StatusBadRequest
	}
}

// answer passes on a response, or with nil gives up on one. The last ends the stream.
func (s *stream) answer(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if frame != nil && (s.begun || s.events && s.status == 0) {
		s.event(frame)
	} else if frame != nil {
		s.answers = append(s.answers, wire.OneLine(frame))
	}
	if s.awaited--; s.awaited > 0 || s.closed {
		return
	}
	if s.answers != nil {
		body := s.answers[0]
		if s.batch {
			body = wire.Array(s.answers...)
		}
		s.w.Header().Set("Content-Type", "application/json")
		s.w.WriteHeader(cmp.Or(s.status, http.StatusOK))
		_ = s.flush(body) // the client may be gone
	} else if !s.begun {
		s.w.WriteHeader(http.StatusAccepted)
	}
	s.finish()
}

// wait returns when the stream is done, its client has hung up, or session has ended.
func (s *stream) wait(session context.Context) {
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.mu.Lock()
			s.write([]byte(":\n\n"))
			s.mu.Unlock()
			continue
		case <-s.done:
		case <-s.ctx.Done():
		case <-session.Done():
		}
		return
	}
}

// close ends all writing. The handler must call it before it returns.
func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finish()
}

func (s *stream) finish() {
	if !s.closed {
		s.closed = true
		close(s.done)
	}
}
