package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"picket/internal/front/proxy/wire"
)

const (
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	modern      = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

func call(params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{` + params + `}}`
}

// sdkServer has a tool that echoes, one that is resumed after its stream closes, and one that waits.
func sdkServer(events chan<- string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	schema := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	for _, name := range []string{"echo", "poll", "wait"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			switch name {
			case "poll":
				req.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: time.Millisecond})
			case "wait":
				events <- "waiting"
				<-ctx.Done()
				events <- "cancelled"
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "got " + string(req.Params.Arguments)}}}, nil
		})
	}
	return server
}

func streamable(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

type client struct {
	*Conn
	t *testing.T
}

func connect(t *testing.T, handler http.Handler, frames ...string) client {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	address, _ := url.Parse(site.URL + "/mcp?key=hidden")
	c := client{(&Server{URL: address, Header: http.Header{"X-Key": {"k"}}, Report: func(string) {}}).Dial(), t}
	t.Cleanup(c.Close)
	go c.say(frames...) // without waiting for answers, as a script would
	return c
}

func (c client) say(frames ...string) {
	for _, frame := range frames {
		_ = c.Send([]byte(frame))
	}
}

func (c client) expect(want string) string {
	c.t.Helper()
	defer time.AfterFunc(20*time.Second, c.Close).Stop()
	frame, err := c.Next()
	if err != nil || !strings.Contains(string(frame), want) {
		c.t.Fatalf("got %s (%v), want %s", frame, err, want)
	}
	return string(frame)
}

func TestSessions(t *testing.T) {
	for name, options := range map[string]*mcp.StreamableHTTPOptions{"events": nil, "json": {JSONResponse: true}} {
		t.Run(name, func(t *testing.T) {
			server := sdkServer(nil)
			handler, listening := streamable(server, options), make(chan bool, 8)
			c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Key") != "k" || r.Header.Get(wire.HeaderSession) != "" && r.Header.Get(wire.HeaderVersion) != "2025-11-25" {
					t.Errorf("headers: %v", r.Header)
				}
				if r.Method == http.MethodGet {
					w = flushSignal{w, listening}
				}
				handler.ServeHTTP(w, r)
			}), initialize, initialized, call(`"name":"echo","arguments":{}`))
			c.expect(`"id":0`)
			c.expect("got {}")
			<-listening
			server.RemoveTools("wait")
			c.expect("list_changed")

			for session := range server.Sessions() {
				_ = session.Close()
			}
			c.say(call(`"name":"echo","arguments":{"a":2}`))
			c.expect(`got {\"a\":2}`)
			c.Close()
			for range server.Sessions() {
				t.Error("the session outlives the connection")
			}
		})
	}
}

type flushSignal struct {
	http.ResponseWriter
	flushed chan bool
}

func (f flushSignal) Flush() {
	f.ResponseWriter.(http.Flusher).Flush()
	select {
	case f.flushed <- true:
	default:
	}
}

func TestAClosedStreamIsResumed(t *testing.T) {
	c := connect(t, streamable(sdkServer(nil), &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}),
		initialize, initialized, call(`"name":"poll","arguments":{}`))
	c.expect(`"id":0`)
	c.expect("got {}")
}

func TestTheOlderTransport(t *testing.T) {
	server := sdkServer(nil)
	c := connect(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil), `{"jsonrpc":"2.0","id":"p","method":"server/discover","params":{`+modern+`}}`)
	c.expect(`"id":"p","error"`)
	go c.say(initialize, initialized, call(`"name":"echo","arguments":{}`))
	c.expect(`"id":0`)
	c.expect("got {}")
	for session := range server.Sessions() {
		_ = session.Close()
	}
	if _, err := c.Next(); !errors.Is(err, io.EOF) || c.Err() == nil {
		t.Errorf("after the stream's end: %v, %v", err, c.Err())
	}
}

func TestStatelessRequests(t *testing.T) {
	events := make(chan string, 2)
	// The SDK refuses a call whose headers do not repeat its body. The tools were never listed.
	c := connect(t, streamable(sdkServer(events), &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}),
		call(`"name":"echo","arguments":{"region":"Zürich\r\nX: 1"},`+modern))
	c.expect("got {")
	c.say(strings.Replace(call(`"name":"wait",`+modern), `"id":1`, `"id":2`, 1))
	<-events
	c.say(string(wire.Cancellation([]byte("2"))))
	<-events
}

func TestFailuresComeBackAsResponses(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	stream := func(w http.ResponseWriter, text string) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, text)
	}
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 502 Bad Gateway down": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusBadGateway) },
		`"id":0,"error":{"code":-5`: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"id":null,"error":{"code":-5}}`, http.StatusConflict)
		},
		"without a response": func(w http.ResponseWriter, _ *http.Request) { stream(w, ": bye\n\n") },
		"EOF":                func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"another origin": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		},
		"HTTP 405": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			stream(w, "event: endpoint\ndata: "+other.URL+"\n\n")
		},
	} {
		if got := connect(t, handler, initialize).expect(want); strings.Contains(got, "hidden") || reached.Load() {
			t.Errorf("%s: the key got out: %s", want, got)
		}
	}
}

func events(r io.Reader) (all []string) {
	var at cursor
	err := readEvents(r, &at, func(e event) bool {
		all = append(all, fmt.Sprintf("%s|%s|%s", at.lastID, e.name, e.data))
		return true
	})
	return append(all, fmt.Sprintf("%s %v %v", at.lastID, at.retry, err))
}

func TestReadEvents(t *testing.T) {
	const stream = "\ufeffid: 1\ndata:\n\n: comment\nretry: 5\ndata: a\ndata:b\n\nevent: e\nid: 2\ndata:  c\n\nid: 3\ndata: torn\n"
	want := []string{"1||a\nb", "2|e| c", "2 5ms <nil>"}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if got := events(strings.NewReader(strings.ReplaceAll(stream, "\n", end))); !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %q, want %q", end, got, want)
		}
	}
}

// FuzzReadEvents checks that it does not matter where the network cuts a stream.
func FuzzReadEvents(f *testing.F) {
	f.Add("id: 1\r\ndata: a\r\rdata: b\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		if whole, cut := events(strings.NewReader(stream)), events(iotest.OneByteReader(strings.NewReader(stream))); !reflect.DeepEqual(whole, cut) {
			t.Errorf("%q: %q at once, %q by the byte", stream, whole, cut)
		}
	})
}
