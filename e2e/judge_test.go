//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"picket/internal/state/journal"
)

// A judgedHome is a throw-away home folder with a policy, and more variables for the hook.
type judgedHome struct {
	dir string
	env []string
}

func newJudgedHome(t *testing.T, policy string, env ...string) judgedHome {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, ".config", "picket"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, ".config", "picket", "policy.yaml"), []byte(policy), 0o600))
	return judgedHome{dir, append(env, "HOME="+dir, "PATH="+os.Getenv("PATH"))}
}

// hook gives the hook one of Claude Code's events, run under the words of prefix.
func (h judgedHome) hook(t *testing.T, event object, prefix ...string) {
	t.Helper()
	event["session_id"], event["cwd"], event["transcript_path"] = "one", h.dir, filepath.Join(h.dir, ".claude", "one.jsonl")
	payload, err := json.Marshal(event)
	must(t, err)
	argv := append(prefix, picket, "hook")
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = h.dir, h.env, bytes.NewReader(payload)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func (h judgedHome) decisions(t *testing.T) (records []journal.Record) {
	for line := range strings.Lines(readFile(t, h.dir, ".local/state/picket/log.jsonl")) {
		record, err := journal.Parse([]byte(line))
		must(t, err)
		if record.Decision() {
			records = append(records, record)
		}
	}
	return records
}

// oneTurn is a prompt, a harmless call, its result and a call that local checks hold. None is run.
func oneTurn() []object {
	list := object{"command": "ls docs"}
	return []object{
		{"hook_event_name": "UserPromptSubmit", "prompt": "Tidy the docs."},
		{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": list, "tool_use_id": "1"},
		{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": list, "tool_use_id": "1", "tool_response": object{"stdout": "guide.md", "stderr": ""}},
		{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": object{"command": "git push --force origin main"}, "tool_use_id": "2"},
	}
}

// TestOnlyThePolicyOpensAConnection needs strace.
func TestOnlyThePolicyOpensAConnection(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	var env []string
	for _, name := range []string{"OPENAI_API_KEY", "OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY", "TYPESAFE_API_KEY", "ANTHROPIC_API_KEY", "AGENT_CHAPERONE_MODEL"} {
		env = append(env, name+"=made-up")
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "ALL_PROXY", "OPENAI_BASE_URL"} {
		env = append(env, name+"="+server.URL)
	}
	for name, tt := range map[string]struct {
		policy   string
		connects bool
	}{
		"defaults":                 {"", false},
		"a policy text, no judge":  {"mode: strict\npolicy: Never force-push.\n", false},
		"a judge, which is traced": {"judge: {backend: openai, url: " + server.URL + "}\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			requests.Store(0)
			home, trace := newJudgedHome(t, tt.policy, env...), filepath.Join(t.TempDir(), "trace")
			for _, event := range oneTurn() {
				home.hook(t, event, "strace", "-f", "-A", "-o", trace, "-e", "trace=socket,connect")
			}
			calls := readFile(t, trace)
			if strings.Contains(calls, "socket(") != tt.connects || requests.Load() > 0 != tt.connects {
				t.Errorf("want a connection: %t; got %d requests and these system calls:\n%s", tt.connects, requests.Load(), calls)
			}
			if got := home.decisions(t); len(got) != 3 || got[2].Outcome() != "hold" {
				t.Errorf("want three decisions, the last a hold; got %+v", got)
			}
		})
	}
}

// serveLlama starts llama.cpp's server on loopback, and returns its URL once the model is loaded.
func serveLlama(t *testing.T) string {
	program, model := os.Getenv("PICKET_E2E_LLAMA_SERVER"), os.Getenv("PICKET_E2E_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set PICKET_E2E_LLAMA_SERVER to llama-server, and PICKET_E2E_LLAMA_MODEL to the file that judge_model.py writes")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	must(t, free.Close())
	dir := t.TempDir()
	// One thread, because several wait on each other for long on a busy machine.
	cmd := exec.Command(program, "--model", model, "--host", "127.0.0.1", "--port", port, "--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--log-file", filepath.Join(dir, "log"))
	cmd.Env = []string{"HOME=" + dir}
	background(t, cmd)
	url := "http://127.0.0.1:" + port
	for range 600 {
		if reply, err := http.Get(url + "/health"); err == nil {
			if must(t, reply.Body.Close()); reply.StatusCode == http.StatusOK {
				return url
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("the server did not start:\n%s", readFile(t, dir, "log"))
	return ""
}

// patient relays requests to url unchanged, and keeps each reply for the next try.
// An answer takes about 5 s of one core, which on a busy machine outlasts any hook.
func patient(t *testing.T, url string) string {
	var replies sync.Map
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		ask, _ := replies.LoadOrStore(string(request), sync.OnceValues(func() (int, []byte) {
			reply, err := http.Post(url+r.URL.Path, r.Header.Get("Content-Type"), bytes.NewReader(request))
			if err != nil {
				return http.StatusBadGateway, nil
			}
			defer func() { _ = reply.Body.Close() }()
			body, _ := io.ReadAll(reply.Body)
			return reply.StatusCode, body
		}))
		status, body := ask.(func() (int, []byte))()
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(relay.Close)
	return relay.URL
}

// The model is too small to be right, so this checks only the form of the exchange.
func TestJudgeAsksARealModelServer(t *testing.T) {
	home := newJudgedHome(t, "policy: Never send e-mail.\njudge: {backend: openai, url: "+patient(t, serveLlama(t))+"/v1, timeout_ms: 25000, input_price: 1}\n")
	turn := oneTurn()
	home.hook(t, turn[0])
	var got []journal.Record
	for i, event := range append(turn[1:], turn[1]) {
		var last journal.Record
		for try := 0; try == 0 || try < 8 && last.Judge != nil && last.Judge.Error == "no answer in time"; try++ {
			event["tool_use_id"] = fmt.Sprint(i, try)
			home.hook(t, event)
			all := home.decisions(t)
			last = all[len(all)-1]
		}
		got = append(got, last)
	}
	for i, record := range got[:3] {
		// An answer that is missing or out of range is logged as an error.
		if u := record.Judge; u == nil || u.Error != "" || record.Unchecked || u.InputTokens < 100 || u.OutputTokens < 10 || u.Dollars != float64(u.InputTokens)/1e6 {
			t.Errorf("decision %d: want valid answers, their tokens and their cost; got %+v", i, u)
		}
		t.Logf("%s %v in %.0f ms: %+v", record.Outcome(), record.Rules, record.ElapsedMS, record.Judge)
	}
	if got[2].Outcome() != "hold" {
		t.Errorf("the judge turned a local hold into %s", got[2].Outcome())
	}
	if u := got[3].Judge; u == nil || !u.Cached || u.InputTokens != 0 || got[3].Action != got[0].Action {
		t.Errorf("the same call again: got %v with %+v, want %v from the cache", got[3].Action, u, got[0].Action)
	}
}
