package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

// An exchange is one frame's POST, and all that comes back for it.
type exchange struct {
	*Conn
	frame   []byte
	first   *wire.Message
	awaited map[string]*wire.Message // the requests without a response yet, by id
	cancel  context.CancelFunc
	// greeted lets other messages go, once initialize has its response.
	greeted func()
	// keep, if set, takes the response to a request of our own, in place of the client.
	keep func(*wire.Message)
}

// own makes an exchange for a frame that the client does not know of.
func (c *Conn) own(frame []byte, keep func(*wire.Message)) *exchange {
	messages, _, _ := wire.Parse(frame) // it is ours, or has been parsed before
	x := &exchange{Conn: c, frame: frame, first: messages[0], awaited: map[string]*wire.Message{}, greeted: func() {}, keep: keep}
	if x.first.IsRequest() {
		x.awaited[wire.Key(x.first.ID)] = x.first
	}
	return x
}

func (x *exchange) fail(err error) {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // the URL may hold a key
	}
	if len(x.awaited) == 0 {
		x.Report(fmt.Sprintf("could not send a message: %v", err))
	}
	for _, m := range x.awaited {
		x.deliver(wire.Failure(m.ID, wire.CodeInternal, fmt.Sprintf("picket: %s: %v", x.URL.Host, err)))
	}
}

// run posts the frame, and mends what the protocol expects a client to mend.
func (x *exchange) run(ctx context.Context) error {
	var s session
	if x.first.Method == "initialize" {
		x.mu.Lock()
		x.greeting = x.frame
		x.mu.Unlock()
	} else if x.first.Method != "" { // a server may want a response before it finishes the handshake
		x.opening.RLock()
		s = x.current()
		x.opening.RUnlock()
	} else {
		s = x.current()
	}
	if x.first.Stateless() && s.endpoint == "" {
		s = session{}
	}
	err := x.post(ctx, s)
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case !ok:
	case refused.status == http.StatusNotFound && s.id != "" && x.first.IsRequest():
		if err = x.reopen(ctx, s); err == nil {
			err = x.post(ctx, x.current())
		}
	case refused.code() == wire.CodeHeaderMismatch && x.first.Method == "tools/call":
		if x.learnTools(ctx) { // the client called from a list that we did not see
			err = x.post(ctx, s)
		}
	case x.first.Method == "initialize" && (refused.status == 400 || refused.status == 404 || refused.status == 405):
		if s, ok := x.openOldTransport(ctx); ok {
			err = x.post(ctx, s)
		}
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.code() != 0 && len(x.awaited) > 0 {
		for _, m := range x.awaited { // such an error often has no id
			x.deliver(wire.Set(refused.body, m.ID, "id"))
		}
		clear(x.awaited)
		return nil
	}
	if err == nil && x.first.Method == "notifications/initialized" {
		x.listen()
	}
	return err
}

// A refusal is an HTTP status other than success.
type refusal struct {
	status int
	body   []byte
}

func (r *refusal) Error() string {
	text := strings.Join(strings.Fields(string(r.body[:min(len(r.body), 4096)])), " ")
	if len(r.body) > 4096 || strings.HasPrefix(text, "<") { // a page, or too much to quote without cutting a secret in two
		text = ""
	}
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s %s", r.status, http.StatusText(r.status), text))
}

// code is that of the JSON-RPC error in the body, or 0.
func (r *refusal) code() int {
	if messages, batch, err := wire.Parse(r.body); err == nil && !batch {
		return messages[0].Code()
	}
	return 0
}

func (x *exchange) post(ctx context.Context, s session) error {
	resp, err := x.do(ctx, http.MethodPost, s, x.frame, func(h http.Header) {
		x.mu.Lock()
		latest := x.latest
		sessionless := x.greeting == nil && latest != ""
		x.mu.Unlock()
		if !x.first.Stateless() && (!sessionless || x.first.ID != nil) {
			return
		}
		h.Set(wire.HeaderVersion, latest) // a notification names no revision
		for name, value := range x.mirror.Headers(x.first) {
			if value != nil {
				h.Set(name, wire.EncodeHeader(*value))
			}
		}
	})
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if x.first.Method == "initialize" && s.endpoint == "" {
		s = session{id: resp.Header.Get(wire.HeaderSession)}
		x.begin(s)
	}
	switch {
	case s.endpoint != "" || resp.StatusCode == http.StatusAccepted:
		clear(x.awaited) // responses come on the session's stream
		return nil
	case len(x.awaited) == 0:
		return nil
	case isStream(resp):
		return x.follow(ctx, s, resp)
	}
	body, err := jsondoc.ReadAll(resp.Body)
	if err == nil && len(bytes.TrimSpace(body)) > 0 {
		x.receive(jsondoc.TrimBOM(body))
	}
	return err
}

func isStream(resp *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return kind == "text/event-stream"
}

// receive passes on one frame from the server.
func (x *exchange) receive(frame []byte) {
	messages, _, err := wire.Parse(frame)
	if err != nil {
		messages = nil
		if id, method := wire.Salvage(frame); method == "" {
			delete(x.awaited, wire.Key(id)) // the relay tells the client
		}
	}
	for _, m := range messages {
		asked := x.awaited[wire.Key(m.ID)]
		if m.Method != "" || asked == nil {
			continue
		}
		delete(x.awaited, wire.Key(m.ID))
		switch asked.Method {
		case "initialize":
			x.mu.Lock()
			x.session.version = wire.EncodeHeader(wire.Text(wire.Get(m.Result, "protocolVersion")))
			x.mu.Unlock()
			x.greeted()
		case "tools/list":
			x.mirror.Learn(m.Result)
		}
		if x.keep != nil {
			x.keep(m)
			return
		}
	}
	x.deliver(frame)
}

const (
	defaultRetry = time.Second
	// maxFailures is how often in a row a broken stream is reopened in vain.
	maxFailures = 5
)

// follow reads a response stream, and resumes it if it breaks before the response.
func (x *exchange) follow(ctx context.Context, s session, resp *http.Response) error {
	at := cursor{retry: defaultRetry}
	var err error
	for failures := 0; failures < maxFailures; failures++ {
		if resp != nil {
			err = readEvents(resp.Body, &at, func(e event) bool {
				if e.name == "" || e.name == "message" {
					x.receive(e.data)
				}
				return len(x.awaited) > 0
			})
			release(resp.Body)
			failures = 0 // a server may close the stream as often as it likes, to be polled
		}
		if len(x.awaited) == 0 || at.lastID == "" || x.first.Stateless() || errors.Is(err, jsondoc.ErrTooLarge) {
			break
		}
		if !pause(ctx, at.retry<<failures) {
			return ctx.Err()
		}
		resp, err = x.get(ctx, s, at.lastID)
	}
	return err
}

// release reads a stream to its end if that comes soon, so that its connection can be used again.
func release(body io.ReadCloser) {
	defer time.AfterFunc(100*time.Millisecond, func() { _ = body.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, body, 4096)
	_ = body.Close()
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(min(max(d, 10*time.Millisecond), time.Minute)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *Conn) get(ctx context.Context, s session, lastID string) (*http.Response, error) {
	resp, err := c.do(ctx, http.MethodGet, s, nil, func(h http.Header) {
		if h.Set("Accept", "text/event-stream"); lastID != "" {
			h.Set("Last-Event-ID", lastID)
		}
	})
	if err == nil && !isStream(resp) {
		_ = resp.Body.Close()
		return nil, &refusal{status: http.StatusMethodNotAllowed}
	}
	return resp, err
}

func (c *Conn) request(ctx context.Context, method string, s session, body []byte) (*http.Request, error) {
	target := c.URL.String()
	if s.endpoint != "" {
		target = s.endpoint
	}
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, values := range c.Header {
		req.Header[name] = values
	}
	req.Header.Set("Accept", "application/json, text/event-stream")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if s.id != "" {
		req.Header.Set(wire.HeaderSession, s.id)
	}
	if s.version != "" {
		req.Header.Set(wire.HeaderVersion, s.version)
	}
	if c.Auth != nil {
		if token := c.Auth.Token(ctx); token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
	}
	return req, nil
}

// do sends a request, signing in if the server asks. A status other than success gives a [refusal].
func (c *Conn) do(ctx context.Context, method string, s session, body []byte, complete func(http.Header)) (*http.Response, error) {
	// One try may go to a token that can be refreshed, and one to a fresh sign-in.
	for try := 0; ; try++ {
		req, err := c.request(ctx, method, s, body)
		if err != nil {
			return nil, err
		}
		complete(req.Header)
		resp, err := c.client.Do(req)
		if err != nil || resp.StatusCode/100 == 2 {
			return resp, err
		}
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // the status says the most
		_ = resp.Body.Close()
		if c.Auth != nil && try < 2 && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
			// A sign-in outlives the request that began it: clients give up on a probe within seconds.
			again, err := c.Auth.Renew(c.ctx, strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "), resp)
			if err != nil {
				return nil, fmt.Errorf("HTTP %s, and signing in failed: %w", resp.Status, err)
			} else if again {
				continue
			}
		}
		return nil, &refusal{resp.StatusCode, text}
	}
}
