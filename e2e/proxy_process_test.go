//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A pipe is a process that speaks lines.
type pipe struct {
	*exec.Cmd
	t     *testing.T
	in    io.WriteCloser
	out   io.ReadCloser
	lines *bufio.Reader
}

func startPipe(t *testing.T, home string, argv ...string) *pipe {
	t.Helper()
	p := &pipe{Cmd: exec.Command(argv[0], argv[1:]...), t: t}
	p.Dir, p.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	var err error
	p.in, err = p.StdinPipe()
	must(t, err)
	p.out, err = p.StdoutPipe()
	must(t, err)
	p.lines = bufio.NewReader(p.out)
	background(t, p.Cmd)
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = p.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop() })
	return p
}

func (p *pipe) say(line string) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.in, line)
	must(p.t, err)
}

func (p *pipe) hear() string {
	p.t.Helper()
	line, err := p.lines.ReadString('\n')
	must(p.t, err)
	return line
}

// stubborn is a launcher and a server that both ignore their input and TERM. It tells their ids.
const stubborn = `trap '' TERM; sleep 100 & echo "{\"method\":\"pids $$ $! \"}"; `

func TestProxyLeavesNoProcess(t *testing.T) {
	flood := func(p *pipe) {
		for line := `{"method":"x","params":{"a":"` + strings.Repeat("a", 1<<16) + "\"}}\n"; ; {
			if _, err := io.WriteString(p.in, line); err != nil {
				return
			}
		}
	}
	for name, test := range map[string]struct {
		script string
		act    func(p *pipe)
		want   string
	}{
		"the server exits":   {"exit 3", func(*pipe) {}, "exit status 3"},
		"the input ends":     {"wait", func(p *pipe) { _ = p.in.Close() }, "signal: killed"},
		"picket is killed":   {"wait", func(p *pipe) { _ = p.Process.Kill() }, "signal: killed"},
		"a signal passes":    {"wait", func(p *pipe) { _ = p.Process.Signal(syscall.SIGHUP) }, "signal: hangup"},
		"a signal is caught": {"trap 'exit 9' USR1; echo '{\"method\":\"ready\"}'; wait", func(p *pipe) { p.hear(); _ = p.Process.Signal(syscall.SIGUSR1) }, "exit status 9"},
		"the client dies while the server does not read": {"wait", func(p *pipe) {
			go flood(p)
			time.Sleep(time.Second)
			if status := readFile(p.t, fmt.Sprintf("/proc/%d/io", p.Process.Pid)); number(status, "rchar:") > 4<<20 {
				p.t.Errorf("picket goes on reading: %s", status)
			}
			_, _ = p.in.Close(), p.out.Close()
		}, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startPipe(t, t.TempDir(), picket, "--", "sh", "-c", stubborn+test.script)
			pids := strings.Fields(p.hear())[1:3]
			test.act(p)
			if got := fmt.Sprint(p.Wait()); got != test.want {
				t.Errorf("picket ended with %q, want %q", got, test.want)
			}
			for _, pid := range pids {
				for end := time.Now().Add(10 * time.Second); ; time.Sleep(50 * time.Millisecond) {
					// A zombie here is init's to collect, which a container's may never do.
					if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
						break
					} else if time.Now().After(end) {
						t.Fatalf("still running: %s", stat)
					}
				}
			}
		})
	}
}

func number(text, label string) int {
	_, rest, _ := strings.Cut(text, label)
	n, _ := strconv.Atoi(strings.Fields(rest)[0])
	return n
}
