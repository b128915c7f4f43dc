// Package remote makes an MCP server at a URL look like one on a pipe. It speaks
// Streamable HTTP, with and without sessions, and falls back to the older SSE transport.
package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"picket/internal/front/proxy/wire"
)

// An Authorizer signs requests in.
type Authorizer interface {
	// Token returns the current access token, or "".
	Token(ctx context.Context) string
	// Renew reacts to the refusal of a request that carried token. It reports
	// whether the request is worth repeating.
	Renew(ctx context.Context, token string, refusal *http.Response) (bool, error)
}

// A Server says how to reach a remote server.
type Server struct {
	URL    *url.URL
	Header http.Header
	Auth   Authorizer // may be nil
	Report func(line string)

	mirror wire.Mirror
}

// maxExchanges bounds the requests that are open at once.
const maxExchanges = 512

// A Conn is one client's connection, and a [wire.Server].
type Conn struct {
	*Server
	client *http.Client
	ctx    context.Context
	stop   context.CancelCauseFunc
	frames chan []byte
	slots  chan struct{}
	closed sync.Once

	// opening is held by a handshake, and passed through by all that must follow it.
	opening sync.RWMutex

	mu       sync.Mutex
	session  session
	greeting []byte               // the client's initialize, for a session that has expired
	open     map[string]*exchange // by request id
	latest   string               // the revision of the last stateless request
}

// A session is what initialize settled.
type session struct {
	id, version string
	endpoint    string // where to post, on the older transport
	unlisten    context.CancelFunc
}

// Dial returns a connection. Nothing is sent before the first message.
func (s *Server) Dial() *Conn {
	c := &Conn{Server: s, frames: make(chan []byte), slots: make(chan struct{}, maxExchanges), open: map[string]*exchange{}}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	c.client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !sameOrigin(next.URL, s.URL) {
			return errors.New("it redirects to another origin, " + next.URL.Scheme + "://" + next.URL.Host + ", which would get the headers")
		} else if len(via) > 5 || next.Method != via[0].Method {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return c
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// Next implements [wire.Conn].
func (c *Conn) Next() ([]byte, error) {
	select {
	case frame := <-c.frames:
		return frame, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	}
}

func (c *Conn) deliver(frame []byte) {
	select {
	case c.frames <- frame:
	case <-c.ctx.Done():
	}
}

// Send implements [wire.Conn]. It returns once the frame is on its way, so that
// frames leave in order; a failure comes back as the response.
func (c *Conn) Send(frame []byte) error {
	messages, _, err := wire.Parse(frame)
	if err != nil {
		id, method := wire.Salvage(frame) // shadow mode forwards even these
		messages = []*wire.Message{{ID: id, Method: method}}
	}
	m := messages[0]
	x := &exchange{Conn: c, frame: wire.OneLine(frame), first: m, awaited: map[string]*wire.Message{}}
	for _, m := range messages {
		if m.IsRequest() {
			x.awaited[wire.Key(m.ID)] = m
		}
	}
	c.mu.Lock()
	if m.Stateless() {
		c.latest = m.Version()
	}
	stateless, named := c.greeting == nil && c.latest != "", c.open[wire.Key(m.Params.Get("requestId"))]
	c.mu.Unlock()
	if m.Method == "notifications/cancelled" && named != nil {
		defer named.cancel()
	}
	if m.Method == "notifications/cancelled" && stateless {
		return nil // closing the stream is the whole message
	}
	select {
	case c.slots <- struct{}{}:
	default:
		x.fail(errors.New("more than 512 requests are open"))
		return nil
	}
	x.start()
	return c.ctx.Err()
}

func (x *exchange) start() {
	sent := make(chan struct{})
	onItsWay := sync.OnceFunc(func() { close(sent) })
	ctx, cancel := context.WithCancel(x.ctx)
	key, handshake := wire.Key(x.first.ID), x.first.Method == "initialize"
	if handshake {
		x.opening.Lock()
		x.greeted = sync.OnceFunc(x.opening.Unlock)
		onItsWay()
	} else if x.first.Method != "notifications/initialized" { // requests must wait until that is accepted
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { onItsWay() }})
	}
	x.mu.Lock()
	if x.cancel = cancel; x.first.IsRequest() {
		x.open[key] = x
	}
	x.mu.Unlock()
	go func() {
		defer func() {
			x.mu.Lock()
			if x.open[key] == x {
				delete(x.open, key)
			}
			x.mu.Unlock()
			cancel()
			onItsWay()
			<-x.slots
		}()
		err := x.run(ctx)
		if handshake {
			x.greeted()
		}
		if ctx.Err() == nil && (err != nil || len(x.awaited) > 0) {
			x.fail(cmp.Or(err, errors.New("the server ended the stream without a response")))
		}
	}()
	<-sent
}

// Err says why the connection has ended, unless it was closed from this side.
func (c *Conn) Err() error {
	if err := context.Cause(c.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Finish implements [wire.Server].
func (c *Conn) Finish() {}

// Close ends the session.
func (c *Conn) Close() {
	c.closed.Do(func() {
		defer c.stop(nil)
		ctx, cancel := context.WithTimeout(c.ctx, 2*time.Second)
		defer cancel()
		for ctx.Err() == nil && c.sending() {
			time.Sleep(5 * time.Millisecond)
		}
		if s := c.current(); s.id != "" {
			if req, err := c.request(ctx, http.MethodDelete, s, nil); err == nil {
				if resp, err := c.client.Do(req); err == nil { // otherwise the session expires by itself
					_ = resp.Body.Close()
				}
			}
		}
	})
}

// sending reports whether a notification or a response is still on its way.
func (c *Conn) sending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.slots) > len(c.open)
}

func (c *Conn) current() session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// begin replaces the session.
func (c *Conn) begin(s session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session.unlisten != nil {
		c.session.unlisten()
	}
	c.session = s
}
