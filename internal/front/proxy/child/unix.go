//go:build unix

package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Signals are those that a proxy passes on to its server.
func Signals() []os.Signal {
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
}

// A family is a server's process group.
type family struct {
	group    int
	keeper   *exec.Cmd
	lifeline io.Closer
}

// keeperScript ends the group when its input does, which is how it learns that
// picket was killed. A parent-death signal would reach only the first process of
// a server such as npx, and only on Linux.
const keeperScript = `trap '' TERM INT HUP; read _; kill -TERM 0; sleep 2; kill -KILL 0`

func start(cmd *exec.Cmd) (*family, error) {
	f := &family{keeper: exec.Command("/bin/sh", "-c", keeperScript, "picket-keeper")}
	f.keeper.SysProcAttr, f.keeper.Env = &syscall.SysProcAttr{Setpgid: true}, []string{"PATH=/usr/bin:/bin"}
	var err error
	if f.lifeline, err = f.keeper.StdinPipe(); err == nil && f.keeper.Start() == nil {
		f.group = f.keeper.Process.Pid
	} else {
		f.keeper = nil // there is no shell, so the server leads the group
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.group}
	if err := cmd.Start(); err != nil {
		if f.keeper != nil {
			f.kill()
		}
		return nil, err
	}
	if f.keeper == nil {
		f.group = cmd.Process.Pid
	}
	return f, nil
}

// The errors of these two say only that nobody is left.

func (f *family) terminate() { _ = syscall.Kill(-f.group, syscall.SIGTERM) }

func (f *family) kill() {
	_ = syscall.Kill(-f.group, syscall.SIGKILL)
	if f.keeper != nil {
		_ = f.keeper.Wait()
	}
}

// Mimic ends picket by the signal that ended the server, where it can. Otherwise
// it returns the exit status to use, which for a signal is the shell's.
func Mimic(state *os.ProcessState) int {
	status, ok := state.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return state.ExitCode()
	}
	switch s := status.Signal(); s {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL: // Go handles the others itself
		signal.Reset(s)
		if syscall.Kill(os.Getpid(), s) == nil {
			time.Sleep(time.Second)
		}
	}
	return 128 + int(status.Signal())
}

// OnClientGone calls gone once nobody reads picket's output. That is noticed
// even while picket is stuck writing to a server that does not read.
func OnClientGone(gone func()) {
	// A broken pipe must come as an error, so that the server is ended in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		fds := []unix.PollFd{{Fd: 1, Events: unix.POLLHUP}}
		_, err := unix.Poll(fds, -1)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(fds, -1)
		}
		if err == nil && fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
			gone()
		}
	}()
}
