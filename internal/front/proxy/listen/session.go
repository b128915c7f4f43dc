package listen

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/front/proxy/wire"
)

// A session is the client's end of one relay. It turns HTTP requests into
// frames, and finds the stream on which each of the server's frames belongs.
type session struct {
	front  *Front
	id     string
	ctx    context.Context
	end    context.CancelFunc
	frames chan []byte

	// These are guarded by the front's lock.
	users  int
	left   time.Time
	expiry *time.Timer

	mu         sync.Mutex
	calls      []*call // the oldest first
	count      int
	standalone *stream
	// backlog holds what the server said while no stream was open.
	backlog [][]byte
}

// A call is a request that awaits its response.
type call struct {
	stream *stream
	method string
	// The server knows the request and its progress as key and progress. Clients
	// that share a server get new ones, and these are then their own.
	key, progress string
	id, token     jsontext.Value
	wantsLog      bool
}

func newSession(f *Front, id string) *session {
	s := &session{front: f, id: id, frames: make(chan []byte), users: 1}
	s.ctx, s.end = context.WithCancel(context.Background())
	s.expiry = time.AfterFunc(idleLife, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if s.users == 0 && id != sharedID {
			s.end()
		}
	})
	return s
}

func (s *session) leave() {
	s.front.mu.Lock()
	defer s.front.mu.Unlock()
	if s.users, s.left = s.users-1, time.Now(); s.ctx.Err() == nil {
		s.expiry.Reset(idleLife)
	}
}

// Next implements [wire.Conn].
func (s *session) Next() ([]byte, error) {
	select {
	case frame := <-s.frames:
		return frame, nil
	case <-s.ctx.Done():
		return nil, io.EOF
	}
}

func (s *session) push(ctx context.Context, frame []byte) bool {
	select {
	case s.frames <- frame:
		return true
	case <-s.ctx.Done():
	case <-ctx.Done():
	}
	return false
}

func (s *session) post(w http.ResponseWriter, r *http.Request, frame []byte, messages []*wire.Message) {
	shared, greeting := s.id == sharedID, messages[0].Method == "initialize" && s.id != sharedID
	out := newStream(w, r)
	out.batch = jsontext.Value(frame).Kind() == '['
	s.mu.Lock()
	var calls []*call
	for _, m := range messages {
		if m.Method == "notifications/cancelled" {
			if c := s.take(wire.Key(m.Params.Get("requestId"))); c != nil {
				defer c.stream.answer(nil)
			}
		}
		if !m.IsRequest() {
			continue
		}
		c := &call{
			stream: out, method: m.Method, id: m.ID, token: m.Meta.Get("progressToken"),
			wantsLog: !shared || m.Meta.Get("io.modelcontextprotocol/logLevel") != nil,
		}
		if c.key, c.progress = wire.Key(c.id), wire.Key(c.token); shared {
			s.count++
			c.key = strconv.Itoa(s.count)
			if frame = m.With("id", []byte(c.key)); c.token != nil {
				frame, c.progress = wire.Set(frame, []byte(c.key), "params", "_meta", "progressToken"), c.key
			}
		}
		if same := func(other *call) bool { return other.key == c.key }; slices.ContainsFunc(s.calls, same) || slices.ContainsFunc(calls, same) {
			s.mu.Unlock()
			refuse(w, http.StatusBadRequest, m.ID, wire.CodeInvalid, "a request with this id is still open")
			return
		}
		calls = append(calls, c)
	}
	s.calls, out.awaited = append(s.calls, calls...), len(calls)
	s.mu.Unlock()
	if greeting {
		w.Header().Set(wire.HeaderSession, s.id)
	}
	if len(calls) > 0 && !shared {
		out.begin()
	}
	pushed := s.push(r.Context(), frame)
	if len(calls) == 0 && pushed {
		w.WriteHeader(http.StatusAccepted)
		return
	} else if len(calls) == 0 {
		refuse(w, http.StatusNotFound, nil, wire.CodeInvalid, "the session has ended")
		return
	}
	out.wait(s.ctx)
	for _, c := range calls {
		s.mu.Lock()
		unanswered := slices.Contains(s.calls, c) && s.take(c.key) != nil
		s.mu.Unlock()
		if unanswered && s.ctx.Err() != nil {
			out.answer(wire.Failure(c.id, wire.CodeInternal, "picket: the server has ended"))
		} else if unanswered && shared && pushed { // only in this revision does hanging up cancel
			s.push(s.ctx, wire.Cancellation([]byte(c.key)))
		}
	}
	out.close()
}

// take removes and returns the call that the server knows as key. The caller holds s.mu.
func (s *session) take(key string) *call {
	for i, c := range s.calls {
		if c.key == key {
			s.calls = slices.Delete(s.calls, i, i+1)
			return c
		}
	}
	return nil
}

// listen serves the stream for what the server says unasked. A newer one replaces it.
func (s *session) listen(w http.ResponseWriter, r *http.Request) {
	out := newStream(w, r)
	out.events = true
	out.begin()
	s.mu.Lock()
	if s.standalone != nil {
		go s.standalone.close()
	}
	for _, frame := range s.backlog {
		out.send(frame)
	}
	s.standalone, s.backlog = out, nil
	s.mu.Unlock()
	out.wait(s.ctx)
	s.mu.Lock()
	if s.standalone == out {
		s.standalone = nil
	}
	s.mu.Unlock()
	out.close()
}

// Send implements [wire.Conn]. A client that is gone costs the others nothing.
func (s *session) Send(frame []byte) error {
	messages, _, _ := wire.Parse(frame) // what cannot be read has no stream to go to
	for _, m := range messages {
		if m.Method == "" {
			s.respond(m)
		} else if out, frame := s.route(m); out != nil {
			out.send(frame)
		}
	}
	return nil
}

func (s *session) respond(m *wire.Message) {
	s.mu.Lock()
	c := s.take(wire.Key(m.ID))
	s.mu.Unlock()
	if c == nil {
		return
	}
	frame := m.Raw
	if s.id == sharedID {
		frame = m.With("id", c.id)
		if c.method == "subscriptions/listen" && wire.Get(m.Result, "_meta", wire.MetaSubscription) != nil {
			frame = wire.Set(frame, c.id, "result", "_meta", wire.MetaSubscription)
		} else if c.method == "tools/list" {
			s.front.mirror.Learn(m.Result)
		}
		c.stream.setStatus(m.Code())
	}
	c.stream.answer(frame)
	if c.method == "initialize" && m.Error != nil && s.id != sharedID {
		s.end()
	}
}

// route chooses the stream for a request or notification of the server's. A pipe
// does not say which request one belongs to, so where nothing in it does either,
// it goes with the newest.
func (s *session) route(m *wire.Message) (*stream, []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.id == sharedID
	subscription := m.Meta.Get(wire.MetaSubscription)
	unasked := strings.HasSuffix(m.Method, "/list_changed") || m.Method == "notifications/resources/updated"
	for _, c := range slices.Backward(s.calls) {
		switch {
		case m.Method == "notifications/progress":
			if c.token != nil && c.progress == wire.Key(m.Params.Get("progressToken")) {
				return c.stream, wire.Set(m.Raw, c.token, "params", "progressToken")
			}
		case shared && m.Method == "notifications/cancelled": // the end of a subscription
			if c.key == wire.Key(m.Params.Get("requestId")) {
				s.take(c.key)
				go c.stream.answer(nil)
				return nil, nil
			}
		case shared && subscription != nil:
			if c.key == wire.Key(subscription) {
				return c.stream, wire.Set(m.Raw, c.id, "params", "_meta", wire.MetaSubscription)
			}
		case shared && (unasked || c.method == "subscriptions/listen" || m.Method == "notifications/message" && !c.wantsLog):
		case c.stream.events && (!unasked || s.standalone == nil) && c.method != "initialize":
			return c.stream, m.Raw
		}
	}
	const maxBacklog, maxKept = 64, 64 << 10
	if s.standalone == nil && !shared && len(s.backlog) < maxBacklog && len(m.Raw) <= maxKept {
		s.backlog = append(s.backlog, slices.Clone(m.Raw))
	}
	return s.standalone, m.Raw
}
