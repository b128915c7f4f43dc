package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"picket/internal/schedule/sim"
)

const (
	// openConnections are made before a run, as a client's pool would have them.
	// maxConnections is more than the server takes, so that overload meets its refusals.
	openConnections, maxConnections = 1000, 2000
	// shortestIdle is what is left of a spell in which no request is unanswered.
	shortestIdle = time.Millisecond
)

// A connection sends one request at a time.
type connection struct {
	net.Conn
	in   *bufio.Reader
	body bytes.Buffer
}

// exchange returns the status of the answer, which is in c.body, or 0 if there is none.
func (c *connection) exchange(address string, request []byte) (status int) {
	var err error
	if c.Conn == nil {
		if c.Conn, err = net.DialTimeout("tcp", address, 5*time.Second); err != nil {
			return 0
		}
		c.in = bufio.NewReader(c.Conn)
	}
	var response *http.Response
	if _, err = c.Write(request); err == nil {
		response, err = http.ReadResponse(c.in, nil)
	}
	if err == nil {
		c.body.Reset()
		if _, err = io.Copy(&c.body, response.Body); err == nil {
			status = response.StatusCode
		}
	}
	if err != nil || response.Close {
		c.close()
	}
	return status
}

func (c *connection) close() {
	if c.Conn != nil {
		_ = c.Close() // nothing is left to send
	}
	c.Conn = nil
}

func (c *connection) says(text string) bool { return bytes.Contains(c.body.Bytes(), []byte(text)) }

// A run is what one stream of requests saw.
type run struct {
	sim.Tally
	answered, refused, unsent int
	// planted counts the answered messages with personal data; missed, those whose answer did not name it.
	planted, missed int
	took            time.Duration
	aborted         bool
}

func (r *run) holds() bool { return !r.aborted && r.Holds(sim.KeptShare) }

// add counts the answer to a message. With a nil connection, it was never sent.
func (r *run) add(s *server, m *message, c *connection, status int, lag time.Duration) {
	var answer sim.Answer
	switch {
	case c == nil:
		r.unsent++
	case status != http.StatusOK:
		r.refused++
	default:
		r.answered++
		answer = sim.Answer{OnTime: lag <= deadline, Flagged: c.says(`"harmful":true`), Skipped: c.says(`"classifier":"skipped"`)}
		if m.personal {
			r.planted++
			if !c.says(`"e-mail address"`) {
				r.missed++
			}
		}
	}
	r.Add(m.Message, s.policy, answer)
}

// replay sends a request at each time, in mean gaps, whether or not earlier ones
// have been answered. A lag counts from that time, so the generator's own delays
// count against the server. Idle spells are cut short: they leave nothing behind.
func (s *server) replay(messages []message, times []float64, rate float64, stopIfLost bool) (r run) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // more threads would only spin, on the server's cores
	type order struct {
		*message
		due time.Time
	}
	var mu sync.Mutex
	var senders, unanswered sync.WaitGroup
	var all, free []chan order
	quiet := make(chan struct{}, 1)
	hire := func() {
		if len(all) == len(s.pool) {
			s.pool = append(s.pool, &connection{})
		}
		c, orders := s.pool[len(all)], make(chan order, 1)
		all, free = append(all, orders), append(free, orders)
		senders.Go(func() {
			for o := range orders {
				status := c.exchange(s.address, o.request)
				lag := time.Since(o.due)
				mu.Lock()
				r.add(s, o.message, c, status, lag)
				if free = append(free, orders); len(free) == len(all) && len(quiet) == 0 {
					quiet <- struct{}{}
				}
				mu.Unlock()
				unanswered.Done()
			}
		})
	}
	start := time.Now()
	origin := start
	for i, t := range times {
		offset := time.Duration(t / rate * float64(time.Second))
		for wait := time.Until(origin.Add(offset)); wait > 0; wait = time.Until(origin.Add(offset)) {
			mu.Lock()
			idle := len(free) == len(all)
			mu.Unlock()
			if idle && wait > shortestIdle {
				origin, wait = origin.Add(shortestIdle-wait), shortestIdle
			}
			if wait <= shortestIdle {
				time.Sleep(wait)
				continue
			}
			select {
			case <-quiet:
			case <-time.After(wait):
			}
		}
		m := &messages[i%len(messages)]
		mu.Lock()
		if r.aborted = stopIfLost && r.Lost(len(times)); r.aborted {
			mu.Unlock()
			break
		}
		if len(free) == 0 && len(all) < maxConnections {
			hire()
		}
		if last := len(free) - 1; last < 0 {
			r.add(s, m, nil, 0, 0)
		} else {
			unanswered.Add(1)
			free[last] <- order{m, origin.Add(offset)}
			free = free[:last]
		}
		mu.Unlock()
	}
	unanswered.Wait()
	r.took = time.Since(start)
	for _, orders := range all {
		close(orders)
	}
	senders.Wait()
	return r
}

// saturate keeps a number of requests unanswered until n are done, and returns the rate.
func (s *server) saturate(messages []message, n, connections int) (float64, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var next, failed atomic.Int64
	var senders sync.WaitGroup
	start := time.Now()
	for _, c := range s.pool[:connections] {
		senders.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				if c.exchange(s.address, messages[i%len(messages)].request) != http.StatusOK {
					failed.Add(1)
				}
			}
		})
	}
	if senders.Wait(); failed.Load() > 0 {
		return 0, fmt.Errorf("%d of %d requests failed", failed.Load(), n)
	}
	return float64(n) / time.Since(start).Seconds(), nil
}
