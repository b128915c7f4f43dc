// Package child runs an MCP server as a process, so that neither it nor its own
// children outlive picket.
package child

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"picket/internal/front/proxy/wire"
)

// grace is how long a server gets after the end of its input, and again after TERM.
const grace = 2 * time.Second

// A Process is a running server, and a [wire.Server]. Its standard error is picket's.
type Process struct {
	*wire.Stream
	cmd           *exec.Cmd
	family        *family
	input, output *os.File
	exited, gone  chan struct{}
	drained       chan struct{}
	drain         sync.Once
}

// Start runs a command.
func Start(argv []string) (*Process, error) {
	p := &Process{cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{}), gone: make(chan struct{}), drained: make(chan struct{})}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), input.Close())
	}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin, stdout, os.Stderr
	p.family, err = start(p.cmd)
	_, _ = stdin.Close(), stdout.Close() // the server has its own
	if err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	p.input, p.output = input, output
	p.Stream = wire.NewStream(reader{p}, input)
	go p.reap()
	return p, nil
}

type reader struct{ *Process }

func (r reader) Read(buffer []byte) (int, error) {
	select {
	case <-r.gone:
		// A process that left the family may hold the pipe open for ever.
		_ = r.output.SetReadDeadline(time.Now().Add(grace / 10))
	default:
	}
	n, err := r.output.Read(buffer)
	if err != nil {
		r.drain.Do(func() { close(r.drained); _ = r.output.Close() })
	}
	return n, err
}

func (p *Process) reap() {
	_ = p.cmd.Wait() // the state says how it ended
	close(p.exited)
	p.Finish()
	p.family.terminate()
	within(grace, p.drained)
	p.family.kill()
	close(p.gone)
	_ = p.output.SetReadDeadline(time.Now().Add(grace / 10))
}

func within(limit time.Duration, event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-time.After(limit):
		return false
	}
}

// Finish closes the server's input.
func (p *Process) Finish() { _ = p.input.Close() }

// Close ends the server as the protocol says: by closing its input, then TERM, then KILL.
func (p *Process) Close() {
	p.Finish()
	if !within(grace, p.exited) {
		if p.family.terminate(); !within(grace, p.exited) {
			_ = p.cmd.Process.Kill() // it may just have ended
		}
	}
	<-p.gone
}

// Signal passes a signal on.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Wait returns how the server ended, once its children have too.
func (p *Process) Wait() *os.ProcessState {
	<-p.gone
	return p.cmd.ProcessState
}
