// Package listen serves a screened MCP server over Streamable HTTP, on loopback.
// Each session gets a server of its own; stateless requests share one.
package listen

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

const (
	maxSessions = 32
	maxRequests = 512
	// idleLife is how long a session lasts with no request and no open stream.
	idleLife = 30 * time.Minute
	// sharedID is that of the stateless requests' session, which no header can name.
	sharedID = "\n"
)

// Loopback listens on address: a port, or a loopback host and a port.
func Loopback(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address, and the proxy has no sign-in of its own", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// A Front is the HTTP side of the proxy.
type Front struct {
	// Dial starts a server, and Relay joins it to a client until either ends.
	Dial  func() (wire.Server, error)
	Relay func(ctx context.Context, client wire.Conn, server wire.Server)

	mirror   wire.Mirror
	mu       sync.Mutex
	sessions map[string]*session
	requests int
	closed   bool
	running  sync.WaitGroup
}

// Serve answers until ctx is done, and returns when every server has ended.
func (f *Front) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: f, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(listener)
	f.mu.Lock()
	f.closed = true
	for _, s := range f.sessions {
		s.end()
	}
	f.mu.Unlock()
	f.running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func refuse(w http.ResponseWriter, status int, id []byte, code int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(wire.Failure(id, code, text)) // the client may be gone
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests++
	busy := f.requests > maxRequests
	f.mu.Unlock()
	defer func() { f.mu.Lock(); f.requests--; f.mu.Unlock() }()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	origin, id := r.Header.Get("Origin"), r.Header.Get(wire.HeaderSession)
	switch {
	// A page shows its origin; one whose name was rebound to this machine shows that name as the host.
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()), origin != "" && origin != "http://"+r.Host:
		refuse(w, http.StatusForbidden, nil, wire.CodeInvalid, "web pages may not call this server")
	case r.URL.Path != "/mcp" && r.URL.Path != "/":
		http.NotFound(w, r)
	case busy:
		refuse(w, http.StatusServiceUnavailable, nil, wire.CodeInternal, "more than 512 requests are open")
	case r.Method == http.MethodPost:
		f.post(w, r)
	case id == "" || r.Method != http.MethodGet && r.Method != http.MethodDelete:
		w.Header().Set("Allow", "POST")
		refuse(w, http.StatusMethodNotAllowed, nil, wire.CodeInvalid, "use POST, or GET or DELETE with a session")
	default:
		s := f.join(w, id, false)
		if s == nil {
			return
		}
		defer s.leave()
		if r.Method == http.MethodGet {
			s.listen(w, r)
			return
		}
		s.end()
		w.WriteHeader(http.StatusNoContent)
	}
}

func (f *Front) post(w http.ResponseWriter, r *http.Request) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, nil, wire.CodeInvalid, "the content type must be application/json")
		return
	}
	body, err := jsondoc.ReadAll(r.Body)
	if errors.Is(err, jsondoc.ErrTooLarge) {
		refuse(w, http.StatusRequestEntityTooLarge, nil, wire.CodeInvalid, err.Error())
		return
	}
	body = jsondoc.TrimBOM(body)
	messages, batch, parseErr := wire.Parse(body)
	if err = cmp.Or(err, parseErr); err != nil {
		id, _ := wire.Salvage(body)
		refuse(w, http.StatusBadRequest, id, wire.CodeParse, err.Error())
		return
	}
	m, id := messages[0], r.Header.Get(wire.HeaderSession)
	stateless := m.Version() != "" && id == "" || m.Stateless() || r.Header.Get(wire.HeaderVersion) >= wire.FirstStateless
	switch {
	case stateless && batch:
		refuse(w, http.StatusBadRequest, nil, wire.CodeInvalid, "this revision has no batches")
		return
	case stateless && !m.IsRequest():
		w.WriteHeader(http.StatusAccepted) // its ids would mean another client's requests to the shared server
		return
	case stateless && m.Version() == "":
		refuse(w, http.StatusBadRequest, m.ID, wire.CodeParams, "_meta lacks "+wire.MetaVersion)
		return
	case stateless:
		if name := f.mismatch(r.Header, m); name != "" {
			refuse(w, http.StatusBadRequest, m.ID, wire.CodeHeaderMismatch, "the header "+name+" does not match the body")
			return
		}
		id = sharedID
	case m.Method == "initialize":
		id = rand.Text()
	case id == "":
		refuse(w, http.StatusBadRequest, m.ID, wire.CodeInvalid, "the header "+wire.HeaderSession+" is missing; begin with initialize")
		return
	}
	if s := f.join(w, id, stateless || m.Method == "initialize"); s != nil {
		defer s.leave()
		s.post(w, r, body, messages)
	}
}

// mismatch names a header that does not say what the body does.
func (f *Front) mismatch(header http.Header, m *wire.Message) string {
	for name, want := range f.mirror.Headers(m) {
		values := header.Values(name)
		if want == nil && len(values) == 0 {
			continue
		}
		if got, err := wire.DecodeHeader(header.Get(name)); want == nil || len(values) != 1 || err != nil || got != *want {
			return name
		}
	}
	return ""
}

// join finds or starts a session, which the caller must leave. If it returns nil it has answered.
func (f *Front) join(w http.ResponseWriter, id string, create bool) *session {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.sessions[id]; s != nil && s.ctx.Err() == nil {
		s.users++
		return s
	}
	if !create {
		refuse(w, http.StatusNotFound, nil, wire.CodeInvalid, "no such session")
		return nil
	}
	if f.closed || len(f.sessions) >= maxSessions && !f.evict() {
		refuse(w, http.StatusServiceUnavailable, nil, wire.CodeInternal, "all 32 sessions are in use")
		return nil
	}
	server, err := f.Dial()
	if err != nil {
		refuse(w, http.StatusBadGateway, nil, wire.CodeInternal, err.Error())
		return nil
	}
	s := newSession(f, id)
	if f.sessions == nil {
		f.sessions = map[string]*session{}
	}
	f.sessions[id] = s
	f.running.Go(func() {
		f.Relay(s.ctx, s, server)
		s.end()
		f.mu.Lock()
		defer f.mu.Unlock()
		if s.expiry.Stop(); f.sessions[id] == s {
			delete(f.sessions, id)
		}
	})
	return s
}

// evict ends the session that has been unused the longest, since many clients never say goodbye.
func (f *Front) evict() bool {
	var oldest *session
	for _, s := range f.sessions {
		if s.users == 0 && s.id != sharedID && (oldest == nil || s.left.Before(oldest.left)) {
			oldest = s
		}
	}
	if oldest != nil {
		oldest.end()
		delete(f.sessions, oldest.id)
	}
	return oldest != nil
}
