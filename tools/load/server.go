package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"picket/internal/schedule"
	"picket/tools/internal/built"
)

// A server is a running "picket serve" and our connections to it.
type server struct {
	*exec.Cmd
	policy  schedule.Policy
	address string
	pool    []*connection
}

// with runs work against a fresh server that follows a policy.
func (b *bench) with(policy schedule.Policy, work func(*server) error) (err error) {
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return err
	}
	s := &server{policy: policy, Cmd: built.Command(home, b.picket, "serve", "--listen=127.0.0.1:0", "--schedule="+string(policy), "--model="+b.model)}
	pipe, err := s.StderrPipe()
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		for _, c := range s.pool {
			c.close()
		}
		if s.Process.Signal(syscall.SIGTERM) != nil {
			_ = s.Process.Kill() // Windows has no such signal
		}
		err = errors.Join(err, s.Wait(), os.RemoveAll(home))
	}()
	stderr := bufio.NewReader(pipe)
	line, _ := stderr.ReadString('\n') // an early end leaves no address
	go func() { _, _ = io.Copy(os.Stderr, stderr) }()
	if _, s.address, _ = strings.Cut(strings.TrimSpace(line), "http://"); s.address == "" {
		return fmt.Errorf("picket serve did not start: %s", line)
	}
	for range openConnections {
		c := &connection{}
		if s.pool = append(s.pool, c); c.exchange(s.address, []byte("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")) != http.StatusOK {
			return errors.New("picket serve is not healthy")
		}
	}
	const warmUp = 100
	if _, err := s.saturate(b.messages, warmUp, 2); err != nil {
		return err
	}
	return work(s)
}

// peakMemory is the most that the server has had resident. Only Linux tells.
func (s *server) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kb, _ := strconv.ParseFloat(string(match[1]), 64)
		return fmt.Sprintf("%.0f MB", kb*1024/1e6)
	}
	return "unknown"
}
