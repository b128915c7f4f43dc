package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

func ownID() jsontext.Value { return jsondoc.Quote("picket-" + rand.Text()) }

// reopen replaces a session that the server has forgotten. A client on a pipe
// would never greet a second time, so its first greeting is repeated for it.
func (c *Conn) reopen(ctx context.Context, expired session) error {
	c.opening.Lock()
	defer c.opening.Unlock()
	c.mu.Lock()
	greeting, id := c.greeting, c.session.id
	c.mu.Unlock()
	if id != expired.id {
		return nil // another request was first
	}
	accepted := false
	err := c.own(wire.Set(greeting, ownID(), "id"), func(m *wire.Message) { accepted = m.Error == nil }).post(ctx, session{})
	if err == nil && accepted {
		err = c.own(wire.Request(nil, "notifications/initialized", nil), nil).post(ctx, c.current())
	}
	if err != nil || !accepted {
		c.begin(expired) // so that the next request tries again
		return errors.Join(errors.New("the session has expired, and a new one was refused"), err)
	}
	c.listen()
	return nil
}

// listen keeps open the stream on which the server speaks unasked, if it has one.
// It waits a moment for the stream, so that what the first request sets off is heard.
func (c *Conn) listen() {
	c.mu.Lock()
	if c.session.unlisten != nil {
		c.mu.Unlock()
		return
	}
	var ctx context.Context
	ctx, c.session.unlisten = context.WithCancel(c.ctx)
	s := c.session
	c.mu.Unlock()
	opening, opened := context.WithTimeout(ctx, 500*time.Millisecond)
	defer func() { <-opening.Done() }()
	go func() {
		at := cursor{retry: defaultRetry}
		for failures := 0; ; failures = min(failures+1, 6) {
			resp, err := c.get(ctx, s, at.lastID)
			opened()
			if refused, ok := errors.AsType[*refusal](err); ok && refused.status/100 == 4 && refused.status != http.StatusConflict {
				if at.lastID == "" {
					return
				}
				at.lastID = "" // the server may have no record of it
			} else if err == nil {
				if err := c.relayEvents(resp, &at, nil); errors.Is(err, jsondoc.ErrTooLarge) {
					c.Report(fmt.Sprintf("dropped a message from the server: %v", err))
					at.lastID = "" // or it would be sent again
				}
				failures = 0
			}
			if !pause(ctx, at.retry<<failures) {
				return
			}
		}
	}()
}

func (c *Conn) relayEvents(resp *http.Response, at *cursor, endpoint func(string)) error {
	defer func() { _ = resp.Body.Close() }()
	return readEvents(resp.Body, at, func(e event) bool {
		if e.name == "" || e.name == "message" {
			c.deliver(e.data)
		} else if e.name == "endpoint" && endpoint != nil {
			endpoint(string(e.data))
		}
		return true
	})
}

// openOldTransport tries revision 2024-11-05: one stream for all that the server
// says, whose first event names the address to post to.
func (c *Conn) openOldTransport(ctx context.Context) (session, bool) {
	stream, stop := context.WithCancel(c.ctx)
	resp, err := c.get(stream, session{}, "")
	if err != nil {
		stop()
		return session{}, false
	}
	named := make(chan string, 1)
	go func() {
		_ = c.relayEvents(resp, &cursor{}, func(endpoint string) { // however it ends, the session is over
			select {
			case named <- endpoint:
			default:
			}
		})
		if close(named); stream.Err() == nil && c.current().endpoint != "" {
			c.stop(errors.New("the server has closed the session's stream"))
		}
	}()
	select {
	case endpoint, ok := <-named:
		// Another origin would be handed the headers and the token.
		if target, err := resp.Request.URL.Parse(endpoint); ok && err == nil && sameOrigin(target, c.URL) {
			s := session{endpoint: target.String(), unlisten: stop}
			c.begin(s)
			return s, true
		} else if ok {
			c.Report("the server names an endpoint at another origin, which is not followed")
		}
	case <-ctx.Done():
	case <-time.After(20 * time.Second):
	}
	stop()
	return session{}, false
}

// learnTools lists the tools for their header marks, and reports whether that worked.
func (x *exchange) learnTools(ctx context.Context) (ok bool) {
	const maxPages = 100
	meta := wire.Set(x.first.Params.Get("_meta"), nil, "progressToken")
	var next jsontext.Value
	for range maxPages {
		list := x.own(wire.Request(ownID(), "tools/list", wire.Object("_meta", meta, "cursor", next)), func(m *wire.Message) {
			ok, next = m.Error == nil, wire.Get(m.Result, "nextCursor")
		})
		if next = nil; list.post(ctx, session{}) != nil || wire.Text(next) == "" {
			break
		}
	}
	return ok
}
