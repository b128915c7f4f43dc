package oauth

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"picket/internal/front/proxy/remote"
)

// An authority is an MCP server and its authorization server. Refresh tokens are good once.
type authority struct {
	*httptest.Server
	mu                         sync.Mutex
	challenge, access, refresh string
	granted, needed            string
	answer                     url.Values // overrides what the redirect says
	signIns, refreshes         int
}

func newAuthority(t *testing.T) *authority {
	a := &authority{needed: "read"}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	reply := func(status int, body map[string]any) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	switch r.URL.Path {
	case "/mcp":
		switch {
		case a.access == "" || r.Header.Get("Authorization") != "Bearer "+a.access:
			w.Header().Set("WWW-Authenticate", `Bearer scope="read", resource_metadata="`+a.URL+`/resource"`)
			reply(http.StatusUnauthorized, nil)
		case !strings.Contains(a.granted, a.needed):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+a.needed+`", resource_metadata="`+a.URL+`/resource"`)
			reply(http.StatusForbidden, nil)
		default:
			reply(http.StatusOK, map[string]any{"id": 1, "result": a.granted})
		}
	case "/resource":
		reply(http.StatusOK, map[string]any{"resource": a.URL + "/mcp", "authorization_servers": []string{a.URL}})
	case "/.well-known/oauth-authorization-server":
		reply(http.StatusOK, map[string]any{
			"issuer": a.URL, "authorization_endpoint": a.URL + "/authorize", "token_endpoint": a.URL + "/token", "registration_endpoint": a.URL + "/register",
			"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
		})
	case "/register":
		reply(http.StatusCreated, map[string]any{"client_id": "registered", "token_endpoint_auth_method": "none"})
	case "/authorize":
		a.signIns++
		a.challenge, a.granted = r.FormValue("code_challenge"), strings.Join(slices.Sorted(strings.FieldsSeq(r.FormValue("scope"))), " ")
		query := url.Values{"code": {"c"}, "state": {r.FormValue("state")}, "iss": {a.URL}}
		for name, value := range a.answer {
			query[name] = value
		}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusFound)
	case "/token":
		id, secret, _ := r.BasicAuth()
		known := r.FormValue("client_id") == "registered" || id == "preset" && secret == "s"
		refreshing := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == a.refresh
		if !known || r.FormValue("resource") != a.URL+"/mcp" || !refreshing && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != a.challenge {
			reply(http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
			return
		} else if refreshing {
			a.refreshes++
		}
		a.access, a.refresh = rand.Text(), rand.Text()
		reply(http.StatusOK, map[string]any{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": 3600})
	default:
		http.NotFound(w, r)
	}
}

func (a *authority) set(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

// client stands for one proxy process, whose browser belongs to a person who agrees.
func (a *authority) client(dir string) *Client {
	address, _ := url.Parse(a.URL + "/mcp")
	return &Client{URL: address, StateDir: dir, Report: func(string) {}, Browse: func(page string) {
		if resp, err := http.Get(page); err == nil {
			_ = resp.Body.Close()
		}
	}}
}

func ping(t *testing.T, c *Client, want string) {
	t.Helper()
	conn := (&remote.Server{URL: c.URL, Auth: c}).Dial()
	defer conn.Close()
	_ = conn.Send([]byte(`{"id":1,"method":"ping"}`))
	if got, err := conn.Next(); err != nil || !strings.Contains(string(got), want) {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestSignInLastsAcrossProcesses(t *testing.T) {
	for _, id := range []string{"", "preset"} {
		a, dir := newAuthority(t), t.TempDir()
		start := func() *Client {
			c := a.client(dir)
			c.ID, c.Secret = id, "s"
			return c
		}
		want := func(signIns, refreshes int) {
			t.Helper()
			a.mu.Lock()
			defer a.mu.Unlock()
			if a.signIns != signIns || a.refreshes != refreshes {
				t.Fatalf("client %q: %d sign-ins and %d refreshes, want %d and %d", id, a.signIns, a.refreshes, signIns, refreshes)
			}
		}
		first := start()
		ping(t, first, `"result":"read"`)
		if info, err := os.Stat(first.path()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the tokens' file: %v, %v", info, err)
		}
		ping(t, start(), `"result"`)
		want(1, 0)

		a.set(func() { a.access = "" })
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() { ping(t, start(), `"result"`) })
		}
		all.Wait()
		ping(t, first, `"result"`)
		want(1, 1)

		a.set(func() { a.needed = "write" })
		ping(t, first, `"result":"read write"`)
		want(2, 1)

		a.set(func() { a.access, a.refresh, a.needed = "", "revoked", "read" })
		ping(t, start(), `"result":"read"`)
		want(3, 1)
	}
}

func TestABadSignInKeepsNothing(t *testing.T) {
	for want, answer := range map[string]url.Values{
		"does not match expected issuer": {"iss": {"https://other.example"}},
		"access_denied":                  {"code": nil, "error": {"access_denied"}},
	} {
		a := newAuthority(t)
		a.answer = answer
		c := a.client(t.TempDir())
		ping(t, c, want)
		ping(t, c, want)
		if _, err := os.Stat(c.path()); err == nil || a.signIns != 1 {
			t.Errorf("%s: %d sign-ins, and the file gives %v", want, a.signIns, err)
		}
	}
}
