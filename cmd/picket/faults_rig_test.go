//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"picket/internal/jsondoc"
)

// A faultRig is a home folder whose policy holds the command "deploy".
type faultRig struct {
	*testing.T
	home string
	// before is shell code to run ahead of picket, such as a limit.
	before string
}

const faultPolicy = "approvals: {require_terminal: false}\nrules: [{action: hold, command: deploy*}, {action: hold, tool: deploy}]\n"

func newFaultRig(t *testing.T) *faultRig {
	r := &faultRig{T: t, home: t.TempDir()}
	r.must(os.MkdirAll(filepath.Dir(r.policy()), 0o700))
	r.must(os.WriteFile(r.policy(), []byte(faultPolicy), 0o600))
	return r
}

func (r *faultRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *faultRig) policy() string { return filepath.Join(r.home, ".config/picket/policy.yaml") }

func (r *faultRig) state(name string) string {
	return filepath.Join(r.home, ".local/state/picket", name)
}

func (r *faultRig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), "sh", append([]string{"-c", r.before + "\n" + `exec picket "$@"`, "sh"}, args...)...)
	cmd.Dir, cmd.Env = r.home, []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), quickExit}
	return cmd
}

// run returns all that picket printed, and its exit status.
func (r *faultRig) run(stdin string, args ...string) (string, int) {
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput() // the status says how it went
	return string(out), cmd.ProcessState.ExitCode()
}

// start returns a running picket, with its input and its lines of output.
func (r *faultRig) start(args ...string) (*exec.Cmd, io.WriteCloser, *bufio.Scanner) {
	cmd := r.command(args...)
	stdin, err := cmd.StdinPipe()
	r.must(err)
	stdout, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	r.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return cmd, stdin, bufio.NewScanner(stdout)
}

// codexHook is a payload of a client that cannot ask, so that a hold needs picket approve.
func codexHook(id, event, command, more string) string {
	return `{"session_id":"s","turn_id":"t","tool_use_id":"` + id + `","hook_event_name":"` + event +
		`","tool_name":"Bash","tool_input":{"command":` + string(jsondoc.Quote(command)) + `}` + more + `}`
}

func (r *faultRig) pre(id, command string) string {
	out, _ := r.run(codexHook(id, "PreToolUse", command, ""), "hook")
	return out
}

func (r *faultRig) post(id, result string) string {
	out, _ := r.run(codexHook(id, "PostToolUse", "make", `,"tool_response":`+string(jsondoc.Quote(result))), "hook")
	return out
}

func toolCall(id, tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + "}}\n"
}

// expect fails unless out matches pattern, and returns its last group.
func (r *faultRig) expect(out, pattern string) string {
	r.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(out)
	if match == nil {
		r.Fatalf("got %.600q, want %s", out, pattern)
	}
	return match[len(match)-1]
}

const heldID = `held this call \((\w{10})\)`

func (r *faultRig) approve(id string) {
	r.Helper()
	out, _ := r.run("", "approve", id)
	r.expect(out, "Approved")
}

// verified returns the log, once its chain has been checked.
func (r *faultRig) verified() string {
	r.Helper()
	if out, status := r.run("", "log", "--verify"); status != 0 {
		r.Fatalf("the log does not verify: %s", out)
	}
	var log bytes.Buffer
	files, _ := filepath.Glob(r.state("log*.jsonl"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		r.must(err)
		log.Write(data)
	}
	return log.String()
}

// together starts n hooks, and only then gives each its payload.
func (r *faultRig) together(n int, payload func(i int) string) []string {
	answers, start := make([]string, n), make(chan struct{})
	var all sync.WaitGroup
	for i := range n {
		_, stdin, lines := r.start("hook")
		all.Go(func() {
			<-start
			_, _ = io.WriteString(stdin, payload(i)) // a hook that has died shows in the log
			_ = stdin.Close()
			for lines.Scan() {
				answers[i] += lines.Text()
			}
		})
	}
	close(start)
	all.Wait()
	return answers
}
