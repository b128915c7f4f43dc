//go:build windows

package child

import (
	"os"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Signals are those that a proxy leaves to its server, which shares its console.
func Signals() []os.Signal { return []os.Signal{os.Interrupt} }

// A family is a job, which Windows ends when picket's handle to it closes.
type family struct {
	job   windows.Handle
	close sync.Once
}

func start(cmd *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		f.kill()
		return nil, err
	}
	// This fails for a process that has already ended.
	_ = cmd.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return f, nil
}

// terminate has nothing gentler than kill to use.
func (f *family) terminate() {}

func (f *family) kill() { f.close.Do(func() { _ = windows.CloseHandle(f.job) }) }

// Mimic returns the exit status to use.
func Mimic(state *os.ProcessState) int { return state.ExitCode() }

// OnClientGone calls gone once the process that started picket has ended.
func OnClientGone(gone func()) {
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		go func() {
			if _, err := parent.Wait(); err == nil {
				gone()
			}
		}()
	}
}
