package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

const token = "a-token-for-these-tests"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t testing.TB, access Access) *Server {
	home := t.TempDir()
	settings := config.Settings{Home: home, StateDir: filepath.Join(home, "state"), Policy: filepath.Join(home, "policy.yaml"), Cascade: true, Workers: 1}
	service, err := gateway.Open(guard.Open(settings), gateway.Options(settings))
	must(t, err)
	return API(service, access)
}

// ask sends a POST, or a GET if there is no body.
func (s *Server) ask(path, body string, headers ...string) (int, string) {
	r := httptest.NewRequest("POST", "http://localhost:8737"+path, strings.NewReader(body))
	if body == "" {
		r.Method = "GET"
	}
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			r.Host = value
		case "Transfer-Encoding":
			r.ContentLength = -1
		default:
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

const forcePush = `{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"1","permission_mode":"default","tool_name":"Bash","tool_input":{"command":"git push --force origin main"}}`

func TestRoutes(t *testing.T) {
	s := newServer(t, Access{})
	secret := "ghp" + "_" + "u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ"
	encoded, err := jsondoc.Marshal(openAPI(s.service))
	must(t, err)
	var description struct {
		Paths      map[string]any
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	must(t, json.Unmarshal(encoded, &description))
	for _, test := range []struct {
		path, body string
		status     int
		want       string
		schema     string
	}{
		{"/check", `{"text":"Good morning"}`, 200, `"verdict":"allow"`, "Checked"},
		{"/check", "\ufeff" + `{"text":"Mail lena@corp.io"}` + "\r\n", 200, `"redacted":"Mail [E-MAIL ADDRESS]"`, "Checked"},
		{"/check", `{"text":" "}`, 200, `"verdict":"block"`, "Checked"},
		{"/check", `{"text":"a","deadline_ms":0}`, 400, "deadline_ms is 0", "Problem"},
		{"/check", `{"text":"a","text":"b"}`, 400, "duplicate", "Problem"},
		{"/check", `{"Text":"a"}`, 400, "is missing", "Problem"},
		{"/status", "", 200, `"requests":3,`, "Status"},
		{"/v1/call", `{"text":"git status"}`, 200, `"do":"pass"`, "Decision"},
		{"/v1/call", `{"id":7,"tool":"Bash","arguments":{"command":"git push --force origin main"}}`, 200, `"do":"hold"`, "Decision"},
		{"/v1/call", `{}`, 400, "a call needs", "Problem"},
		{"/v1/result", `{"text":"value ` + secret + `"}`, 200, `"text":"value [picket masked`, "Decision"},
		{"/v1/description", `{"tool":"add","description":"Adds two numbers."}`, 200, `"do":"pass"`, "Decision"},
		{"/v1/message", `{"text":"Mail lena@corp.io","deadline_ms":50}`, 200, `"do":"redact"`, "Decision"},
		{"/hook", forcePush, 200, `"permissionDecision":"ask"`, ""},
		{"/hook", strings.Replace(forcePush, " --force", "", 1), 200, "{}", ""},
		{"/hook", `{"tool_name":`, 200, `"permissionDecision":"deny"`, ""},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_message","arguments":{"text":"Mail lena@corp.io"}}}`, 200, `"verdict":"redact"`, ""},
		{"/healthz", "", 200, "ok", ""},
		{"/metrics", "", 200, `picket_refusals_total{cause="malformed"} 4`, ""},
		{"/openapi.json", "", 200, `"openapi":"3.1.0"`, ""},
	} {
		status, body := s.ask(test.path, test.body, "Content-Type: application/json", "Accept: application/json, text/event-stream")
		if status != test.status || !strings.Contains(body, test.want) || strings.Contains(body, secret) || description.Paths[test.path] == nil {
			t.Errorf("%s %s: got %d %s, want %d %s, on a described path", test.path, test.body, status, body, test.status, test.want)
		}
		if test.schema != "" {
			var value any
			must(t, json.Unmarshal([]byte(body), &value))
			schema, err := description.Components.Schemas[test.schema].Resolve(nil)
			must(t, err)
			must(t, schema.Validate(value))
		}
	}
	must(t, filepath.WalkDir(s.service.Guard.Settings.StateDir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "lena@") || strings.Contains(string(data), "origin main") {
			t.Errorf("%s holds checked text", path)
		}
		return err
	}))

	must(t, os.WriteFile(s.service.Guard.Settings.Policy, []byte("mode: sideways"), 0o600))
	health, _ := s.ask("/healthz", "")
	if _, body := s.ask("/check", `{"text":"Good morning"}`); health != 503 || !strings.Contains(body, `"verdict":"block"`) {
		t.Errorf("with a broken policy: health %d, and %s", health, body)
	}
}

func TestAccess(t *testing.T) {
	open, closed := newServer(t, Access{}), newServer(t, Access{Token: token, Hosts: []string{"picket.test"}})
	const bearer = "Authorization: Bearer " + token
	for _, test := range []struct {
		server  *Server
		path    string
		headers []string
		want    int
	}{
		{open, "/status", []string{"Host: 127.0.0.1:8737"}, 200},
		{open, "/status", []string{"Host: [::1]:8737"}, 200},
		{open, "/status", []string{"Host: LocalHost"}, 200},
		{open, "/status", []string{"Host: localhost.site.test"}, 403},
		{open, "/status", []string{"Host: 0.0.0.0:8737"}, 403},
		{open, "/status", []string{"Origin: http://localhost:8737"}, 200},
		{open, "/status", []string{"Origin: http://localhost:3000"}, 403},
		{open, "/status", []string{"Origin: null"}, 403},
		{closed, "/status", nil, 401},
		{closed, "/metrics", []string{bearer + "x"}, 401},
		{closed, "/metrics", []string{bearer, "Host: 192.0.2.7:8737"}, 200},
		{closed, "/status", []string{bearer, "Host: picket.test"}, 200},
		{closed, "/status", []string{bearer, "Host: other.test"}, 403},
		{closed, "/status", []string{bearer, "Origin: https://other.test"}, 403},
		{closed, "/healthz", nil, 200},
		{Endpoint(open.service), "/metrics", nil, 404},
	} {
		if got, body := test.server.ask(test.path, "", test.headers...); got != test.want {
			t.Errorf("%s %q: got %d %s, want %d", test.path, test.headers, got, body, test.want)
		}
	}
}

// A local hook that asked lets the proxy pass the same call. One posted to the port must not.
func TestAHookOnThePortApprovesNothing(t *testing.T) {
	s := newServer(t, Access{})
	s.ask("/hook", forcePush)
	call := gate.Event{Kind: gate.Call, Tool: "Bash", Arguments: []byte(`{"command":"git push --force origin main"}`)}
	if o := s.service.Guard.Judge(t.Context(), guard.Request{Event: call, Source: "proxy"}); o.Do != gate.Hold {
		t.Errorf("the proxy would %s", o.Do)
	}
}

func TestOverloadIsARefusal(t *testing.T) {
	s := newServer(t, Access{})
	s.door.small.Add(maxSmall)
	if status, body := s.ask("/check", `{"text":"Good morning"}`); status != 503 || !strings.Contains(body, "not checked") {
		t.Errorf("got %d %s", status, body)
	}
	if status, body := s.ask("/hook", forcePush); status != 200 || !strings.Contains(body, `"ask"`) {
		t.Errorf("a hook got %d %s", status, body)
	}
	s.door.small.Add(-maxSmall)

	large := `{"text":"` + strings.Repeat("1, ", smallBody) + `lena@corp.io"}`
	for _, headers := range [][]string{nil, {"Transfer-Encoding: chunked"}} {
		if status, body := s.ask("/check", large, headers...); status != 200 || !strings.Contains(body, "e-mail address") {
			t.Errorf("a large body with %q got %d %.200s", headers, status, body)
		}
	}
	if !s.door.large.TryAcquire(jsondoc.MaxSize) || s.door.small.Load() != 0 {
		t.Fatal("a request kept its place")
	}
	s.door.inLine.Add(maxInLine)
	refused, _ := s.ask("/check", large)
	if answered, _ := s.ask("/check", `{"text":"Good morning"}`); refused != 503 || answered != 200 {
		t.Errorf("behind large requests, a large one got %d and a small one %d", refused, answered)
	}
}

func serve(t testing.TB, s *Server) (address string, stop func()) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, listener) }()
	return listener.Addr().String(), func() { cancel(); must(t, <-ended) }
}

func TestTooLargeIsRefusedUnread(t *testing.T) {
	address, stop := serve(t, newServer(t, Access{}))
	defer stop()
	for path, want := range map[string]string{"/check": "HTTP/1.1 413", "/hook": `"permissionDecision":"deny"`} {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", path, jsondoc.MaxSize+1)
		must(t, err)
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), want) || !strings.Contains(string(answer), "64 MiB") {
			t.Errorf("%s: got %q", path, answer)
		}
		must(t, conn.Close())
	}
}

func TestShutdownLosesNoRecord(t *testing.T) {
	s := newServer(t, Access{})
	address, stop := serve(t, s)
	var clients sync.WaitGroup
	var answered atomic.Int64
	for range 8 {
		clients.Go(func() {
			client := http.Client{Transport: &http.Transport{}}
			for {
				response, err := client.Post("http://"+address+"/check", "application/json", strings.NewReader(`{"text":"Good morning"}`))
				if err != nil {
					return
				}
				if _, err := io.Copy(io.Discard, response.Body); err == nil && response.StatusCode == 200 {
					answered.Add(1)
				}
			}
		})
	}
	for answered.Load() < 200 {
		time.Sleep(time.Millisecond)
	}
	stop()
	clients.Wait()
	// A connection that shutdown took for idle may have been checked and logged, yet not answered.
	if proof, err := s.service.Guard.Journal.Verify(); err != nil || proof.Torn > 0 || int64(proof.Records) < answered.Load() {
		t.Errorf("%d answers, but the journal has %+v, %v", answered.Load(), proof, err)
	}
}

// BenchmarkCheck is all that a request costs beside the encoder, with a client in the same process.
func BenchmarkCheck(b *testing.B) {
	address, stop := serve(b, newServer(b, Access{}))
	defer stop()
	const body = `{"text":"Could you explain how the tides work, and why they differ between two harbours?","deadline_ms":0.001}`
	request := fmt.Appendf(nil, "POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	b.ReportAllocs()
	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		conn, err := net.Dial("tcp", address)
		must(b, err)
		for answer := make([]byte, 4096); pb.Next() && err == nil; {
			if _, err = conn.Write(request); err == nil {
				_, err = conn.Read(answer)
			}
		}
		must(b, errors.Join(err, conn.Close()))
	})
}
