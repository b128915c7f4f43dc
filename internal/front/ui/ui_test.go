package ui

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/effect"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/state/content"
)

const token = "right"

func open(t *testing.T) (g *guard.Guard, push func() guard.Outcome) {
	g = guard.Open(config.Settings{Home: "/home/dev", StateDir: t.TempDir()})
	return g, func() guard.Outcome {
		return g.Judge(t.Context(), guard.Request{Source: "http", Event: gate.Event{
			Kind: gate.Call, Tool: "Bash", Arguments: []byte(`{"command":"git status && git push --force origin main"}`), Env: gate.Env{Cwd: "/home/dev/shop"},
		}})
	}
}

func send(g *guard.Guard, route, body string, change func(*http.Request)) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r, w := httptest.NewRequest(method, "http://127.0.0.1:4000"+path, strings.NewReader(body)), httptest.NewRecorder()
	if r.Header.Set("Authorization", "Bearer "+token); change != nil {
		change(r)
	}
	New(g, token).ServeHTTP(w, r)
	return w
}

func TestOnlyThePageWithTheTokenIsAnswered(t *testing.T) {
	g, push := open(t)
	id := push().ID
	for name, change := range map[string]func(*http.Request){
		"no token":     func(r *http.Request) { r.Header.Del("Authorization") },
		"wrong token":  func(r *http.Request) { r.Header.Set("Authorization", "Bearer wrong") },
		"other port":   func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:3000") },
		"foreign name": func(r *http.Request) { r.Host = "shop.invalid:4000" },
	} {
		for _, route := range []string{"POST /api/decisions/" + id, "GET /api/decisions/" + id, "GET /api/timeline", "GET /api/pending", "POST /api/trust"} {
			if w := send(g, route, `{"approve":true}`, change); w.Code != http.StatusUnauthorized && w.Code != http.StatusForbidden {
				t.Errorf("%s, %s: status %d", name, route, w.Code)
			}
		}
	}
	if push().Do != gate.Hold {
		t.Error("a refused request approved the call")
	}
}

func TestAnswers(t *testing.T) {
	for _, tt := range []struct {
		body          string
		status, again int
		retry         gate.Action
	}{
		{`{"approve":true}`, 200, 409, gate.Pass},
		{`{"approve":false}`, 200, 409, gate.Hold},
		{`{}`, 422, 200, gate.Hold},
		{`{"approve":false,"approve":true}`, 422, 200, gate.Hold},
	} {
		g, push := open(t)
		route := "POST /api/decisions/" + push().ID
		got := fmt.Sprint(send(g, route, tt.body, nil).Code, send(g, route, `{"approve":false}`, nil).Code, push().Do, push().Do)
		if want := fmt.Sprint(tt.status, tt.again, tt.retry, gate.Hold); got != want {
			t.Errorf("%s: got %s, want %s", tt.body, got, want)
		}
	}
}

func TestWhatThePageIsTold(t *testing.T) {
	g, push := open(t)
	id := push().ID
	for _, tt := range []struct{ route, body, want string }{
		{"GET /api/pending", "", `"held":["` + id + `"]`},
		{"GET /api/decisions/" + id, "", `[{"text":"git status && "},{"text":"git push --force origin main","kind":"command"}]`},
		{"GET /api/decisions/..%2Fkey", "", "ten hexadecimal digits"},
		{"GET /api/report?since=soon", "", "is not a time"},
		{"POST /api/replay", `{}`, `"changed":0`},
		{"POST /api/replay", `{"thresholds.call.hold_destructive":1}`, `"moves":{"hold -> pass":1}`},
		{"POST /api/replay", `{"thresholds.call.hold_destructive":0.5}`, `"yaml":"thresholds:\n  call:\n    hold_destructive: 0.5\n"`},
		{"POST /api/replay", `{"thresholds.call.speed":1}`, "unknown key"},
		{"POST /api/trust", `{"server":"github","digest":"old"}`, "changed again"},
	} {
		if got := send(g, tt.route, tt.body, nil).Body.String(); !strings.Contains(got, tt.want) {
			t.Errorf("%s %s: got %s, want %s", tt.route, tt.body, got, tt.want)
		}
	}
}

func TestThePageHasNoOutsideAssetAndMakesNoMarkup(t *testing.T) {
	g, _ := open(t)
	files, err := fs.Glob(page, "page/*.*s")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range append(files, "page/") {
		w := send(g, "GET "+strings.TrimPrefix(file, "page"), "", nil)
		if w.Code != http.StatusOK || w.Header().Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s: status %d, headers %v", file, w.Code, w.Header())
		}
		for _, banned := range []string{"://", "innerHTML", "insertAdjacentHTML", "cookie"} {
			if strings.Contains(w.Body.String(), banned) {
				t.Errorf("%s holds %q", file, banned)
			}
		}
	}
}

// FuzzHighlightKeepsEveryByte: an approver must see the whole call.
func FuzzHighlightKeepsEveryByte(f *testing.F) {
	f.Add("rm a; rm -rf src # [masked jwt] kim@shop.dev", "rm -rf src")
	f.Add("é\n", " ")
	f.Fuzz(func(t *testing.T, text, command string) {
		arguments := []byte(`{"command":` + string(jsondoc.Quote(text)) + `}`)
		members, _ := jsondoc.Members(arguments)
		kept := content.Content{Arguments: string(arguments), Chain: []content.Link{{Value: command}}}
		var shown strings.Builder
		for _, piece := range highlight(kept, []effect.Step{{Argv: strings.Split(command, " "), Effects: []effect.Effect{{Score: 1}}}})[0].Pieces {
			shown.WriteString(piece.Text)
		}
		if shown.String() != members.Text("command") {
			t.Errorf("%q is shown as %q", text, shown.String())
		}
	})
}
