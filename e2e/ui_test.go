//go:build e2e && linux

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// newTerminal returns both ends of a pseudo-terminal.
func newTerminal(t *testing.T) (person, program *os.File) {
	person, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(person.Fd()), unix.TIOCGPTN)
	must(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _, _ = person.Close(), program.Close() })
	return person, program
}

func uiCommand(t *testing.T, home string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, picket, "ui")
	cmd.Env, cmd.SysProcAttr = []string{"HOME=" + home, "NO_COLOR=1"}, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func TestUINeedsATerminal(t *testing.T) {
	out, err := uiCommand(t, t.TempDir()).CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("needs a person at a terminal")) || bytes.Contains(out, []byte("http")) {
		t.Errorf("got %v: %s", err, out)
	}
}

// TestUIInChromium runs the story in ui.mjs. It needs chromium on the PATH, and
// leaves screenshots in the folder that PICKET_E2E_SHOTS names, if any.
func TestUIInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	home := t.TempDir()
	person, program := newTerminal(t)
	var streams bytes.Buffer
	server := uiCommand(t, home)
	server.Stdin, server.Stdout, server.Stderr, server.SysProcAttr.Setctty = program, &streams, &streams, true
	must(t, server.Start())
	defer func() {
		_, _ = server.Process.Kill(), server.Wait()
		if streams.Len() > 0 {
			t.Errorf("an agent could have read: %s", &streams)
		}
	}()
	must(t, program.Close()) // so that reading ends if the server does
	var link string
	for lines := bufio.NewScanner(person); !strings.HasPrefix(link, "http://127.0.0.1:") && lines.Scan(); {
		link = strings.TrimSpace(lines.Text())
	}

	story := exec.Command("node", "ui.mjs", picket, modules, chromium, os.Getenv("PICKET_E2E_SHOTS"))
	story.Env, story.Stdin = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, strings.NewReader(link)
	if out, err := story.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
