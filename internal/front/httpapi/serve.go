package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"picket/internal/jsondoc"
)

const (
	// maxConnections leaves room for idle ones beside all that the door admits.
	maxConnections = 1536
	// On shutdown, requests get drainTime to finish in full. Then the encoder and
	// the judge are cut short, and the answers get the rest of shutdownTime.
	drainTime, shutdownTime = 5 * time.Second, 25 * time.Second
)

// Serve answers on listener until ctx ends, and then until every request that
// it has begun to read is answered and logged.
func (s *Server) Serve(ctx context.Context, listener *net.TCPListener) error {
	work, cutShort := context.WithCancel(context.WithoutCancel(ctx))
	defer cutShort()
	crowd := &crowd{TCPListener: listener, door: s.door, idle: map[net.Conn]bool{}}
	server := &http.Server{
		Handler: s, BaseContext: func(net.Listener) context.Context { return work }, ConnState: crowd.track,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(crowd) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(drainTime, cutShort).Stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	if err := server.Shutdown(patience); err != nil {
		return errors.Join(fmt.Errorf("some clients were still sending or receiving after %v", shutdownTime), server.Close())
	}
	return nil
}

// A crowd is a listener that bounds its open connections.
type crowd struct {
	*net.TCPListener
	door *door

	mu   sync.Mutex
	open int
	idle map[net.Conn]bool
}

func (c *crowd) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.idle, conn)
	switch state {
	case http.StateNew:
		c.open++
	case http.StateClosed, http.StateHijacked:
		c.open--
	case http.StateIdle:
		c.idle[conn] = true
	}
}

// makeRoom reports whether one more connection fits, if need be in place of an idle one.
func (c *crowd) makeRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open < maxConnections {
		return true
	}
	for conn := range c.idle {
		delete(c.idle, conn)
		_ = conn.Close() // it was only being kept for later
		return true
	}
	return false
}

func (c *crowd) Accept() (net.Conn, error) {
	for {
		conn, err := c.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if c.makeRoom() {
			return impatient{conn}, nil
		}
		why := overloaded()
		c.door.count(why)
		// The reply fits any socket's buffer, so this never waits; if it fails, closing says as much.
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close\r\n\r\n"+
			`{"error":%s}`+"\n", jsondoc.Quote(why.message))
		_ = conn.Close()
	}
}

// An impatient connection gives up on a client that stops reading, which would
// else keep its place at the door. A server's WriteTimeout would count the check's time too.
type impatient struct{ *net.TCPConn }

func (c impatient) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}
