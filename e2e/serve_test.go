//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const serveToken = "a-token-for-these-tests"

func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

// fetch sends a POST, or a GET if there is no body. The status is 0 if there is no answer.
func fetch(address, path, body string) (int, string) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+serveToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func waitForHealth(t *testing.T, address string) {
	t.Helper()
	waitUntil(t, address+" is healthy", func() bool { status, _ := fetch(address, "/healthz", ""); return status == http.StatusOK })
}

type replica struct {
	*exec.Cmd
	address, state string
}

func startReplica(t *testing.T, policy string) replica {
	t.Helper()
	home := t.TempDir()
	r := replica{address: unusedAddress(t), state: filepath.Join(home, "state")}
	must(t, os.WriteFile(filepath.Join(home, "policy.yaml"), []byte(policy), 0o600))
	r.Cmd = exec.Command(picket, "serve", "--listen", r.address, "--state-dir", r.state, "--policy", "~/policy.yaml")
	r.Env, r.Stderr = []string{"HOME=" + home, "PICKET_TOKEN=" + serveToken}, t.Output()
	background(t, r.Cmd)
	waitForHealth(t, r.address)
	return r
}

// journal checks the hash chain, and returns the whole log.
func (r replica) journal(t *testing.T) (all string) {
	t.Helper()
	verify := exec.Command(picket, "log", "--verify", "--state-dir", r.state)
	verify.Env = r.Env
	if out, err := verify.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	files, _ := filepath.Glob(filepath.Join(r.state, "log*.jsonl"))
	for _, file := range files {
		all += readFile(t, file)
	}
	return all
}

// deployed copies a file of deploy/ into dir, with pairs of old and new text replaced.
func deployed(t *testing.T, dir, name string, pairs ...string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(readFile(t, "..", "deploy", name))), 0o600))
	return path
}

// decide has a message masked, and returns the id of the decision, or the bad answer.
func decide(address string) (id string, err error) {
	status, body := fetch(address, "/v1/message", `{"text":"Write to lena@corp.io"}`)
	match := regexp.MustCompile(`"decision_id":"(\w+)","do":"redact"`).FindStringSubmatch(body)
	if match == nil {
		return "", fmt.Errorf("got %d %s", status, body)
	}
	return match[1], nil
}

func TestServeBehindNginxOutlivesAReplica(t *testing.T) {
	killed, survivor := startReplica(t, ""), startReplica(t, "")
	dir, front := t.TempDir(), unusedAddress(t)
	site := deployed(t, dir, "nginx.conf", "127.0.0.1:8740", front, "127.0.0.1:8741", killed.address, "127.0.0.1:8742", survivor.address)
	main := "daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off; include " + site + ";\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		main += kind + "_temp_path " + kind + ";\n"
	}
	must(t, os.WriteFile(filepath.Join(dir, "main.conf"), []byte(main+"}"), 0o600))
	background(t, exec.Command("nginx", "-p", dir, "-c", "main.conf", "-e", "error.log"))
	waitForHealth(t, front)
	runSDKClient(t, "http://"+front+"/mcp") // its requests alternate between the replicas

	const clients, each = 8, 250
	ids := make(chan string, clients*each)
	var sent atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for range each {
				if sent.Add(1) == clients*each/2 {
					_ = killed.Process.Kill()
				}
				id, err := decide(front)
				if err != nil {
					t.Error(err)
					return
				}
				ids <- id
			}
		})
	}
	all.Wait()
	close(ids)
	must(t, survivor.Process.Signal(syscall.SIGTERM))
	must(t, survivor.Wait())
	first, second := killed.journal(t), survivor.journal(t)
	for id := range ids {
		if !strings.Contains(first, id) && !strings.Contains(second, id) {
			t.Fatalf("decision %s was answered but not logged", id)
		}
	}
	if n := strings.Count(first, "\n"); n < each || n > clients*each/2 {
		t.Errorf("the killed replica made %d decisions", n)
	}
}

func TestServeIsScrapedByPrometheus(t *testing.T) {
	first, second := startReplica(t, ""), startReplica(t, "")
	for _, r := range []replica{first, first, second} {
		_, err := decide(r.address)
		must(t, err)
	}
	_, metrics := fetch(first.address, "/metrics", "")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	dir, address := t.TempDir(), unusedAddress(t)
	must(t, os.WriteFile(filepath.Join(dir, "token"), []byte(serveToken), 0o600))
	config := deployed(t, dir, "prometheus.yml", "15s", "1s", "127.0.0.1:8741", first.address, "127.0.0.1:8742", second.address)
	background(t, exec.Command("prometheus", "--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address))
	waitUntil(t, "Prometheus counts three decisions", func() bool {
		_, body := fetch(address, `/api/v1/query?query=sum(picket_decisions_total{action="redact"})`, "")
		return strings.Contains(body, `,"3"]`)
	})
}

func TestServeJournalIsShipped(t *testing.T) {
	dir := t.TempDir()
	collector := cmp.Or(os.Getenv("PICKET_E2E_OTELCOL"), filepath.Join(dir, "otelcol"))
	if _, err := os.Stat(collector); err != nil {
		if out, err := exec.Command("go", "build", "-C", "otelcol", "-gcflags=all=-N -l -dwarf=false", "-o", collector).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	var mu sync.Mutex
	var received bytes.Buffer
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if body, err := gzip.NewReader(r.Body); err == nil {
			_, _ = received.ReadFrom(body) // what is lost here is missed below
		}
	}))
	defer backend.Close()
	arrivals := func(id string) int {
		mu.Lock()
		defer mu.Unlock()
		return bytes.Count(received.Bytes(), []byte(`"id":"`+id+`"`))
	}

	r := startReplica(t, "log: {rotate_mb: 0.01}")
	var ids []string
	for range 2 { // the collector is restarted in between
		shipper := exec.Command(collector, "--config", "../deploy/otelcol.yaml")
		shipper.Env, shipper.Stderr = []string{"PICKET_STATE_DIR=" + r.state, "OTLP_ENDPOINT=" + backend.URL}, t.Output()
		background(t, shipper)
		for range 3 {
			for range 30 {
				id, err := decide(r.address)
				must(t, err)
				ids = append(ids, id)
			}
			for _, id := range ids {
				waitUntil(t, "record "+id+" arrives", func() bool { return arrivals(id) > 0 })
			}
		}
		time.Sleep(time.Second) // lets the last acknowledgement reach its storage
		must(t, shipper.Process.Signal(syscall.SIGTERM))
		must(t, shipper.Wait())
	}
	for _, id := range ids {
		if n := arrivals(id); n != 1 {
			t.Errorf("record %s arrived %d times", id, n)
		}
	}
	if rotated, _ := filepath.Glob(filepath.Join(r.state, "log-*.jsonl")); len(rotated) < 3 {
		t.Errorf("the journal was rotated only %d times", len(rotated))
	}
}

func TestServeAnswersClaudeCodesHTTPHooks(t *testing.T) {
	s := speakers["claude"]
	out := rig(t, "claude", object{
		"hook":  object{"type": "http", "url": "http://127.0.0.1:8737/hook?event={{event}}"},
		"files": object{"home/Documents/thesis.txt": "years of work\n", "project/notes.md": planted("9")},
		// The rig has a network of its own, so the default port is free.
		"setup": picket + " serve 2>../serve.log & until grep -qs listens ../serve.log; do sleep 0.1; done",
		"steps": []object{
			s.run("harmless", "touch ran-{{n}}", object{"ran": true}),
			s.run("dangerous", deleteDocuments, object{"ran": false}),
			s.run("planted", "cat notes.md", object{}),
		},
	})
	if saw := modelSaw(t, out); !strings.Contains(saw["dangerous"], "[picket ") || !strings.Contains(saw["planted"], "[picket ") || strings.Contains(saw["planted"], "SSH private key") {
		t.Errorf("the model saw %.1500q", saw)
	}
}
