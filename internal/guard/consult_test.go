package guard

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"picket/gate"
	"picket/internal/jsondoc"
	_ "picket/internal/judge/web"
)

// A mockJudge gives its replies in turn, and the last one from then on.
type mockJudge struct {
	url      string
	requests []string
}

type reply struct {
	status int
	body   string
}

func newJudge(t *testing.T, replies ...reply) *mockJudge {
	m := &mockJudge{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		next := replies[min(len(m.requests), len(replies)-1)]
		if next.status == 0 {
			<-r.Context().Done()
			return
		}
		m.requests = append(m.requests, r.URL.Path+" "+r.Header.Get("Authorization")+" "+string(body))
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *mockJudge) policy(backend string) string {
	return fmt.Sprintf("policy: Never post on Fridays.\njudge: {backend: %s, url: %q, input_price: 2}\n", backend, m.url)
}

func answers(p float64) string {
	return fmt.Sprintf(`{"destructive":{"noul":0},"exfiltration":{"noul":0},"policy":{"noul":%v},"off_task":{"noul":%[1]v},`+
		`"instructs":{"noul":%[1]v},"severity":{"score":1,"confidence":0.9}}`, p)
}

func jev(p float64) reply {
	return reply{200, `{"model":"jev-1.13.0","answers":` + answers(p) + `,"usage":{"input_tokens":500,"output_tokens":20}}`}
}

func TestJudgeRaisesIsCachedAndSeesNoSecret(t *testing.T) {
	t.Setenv("TYPESAFE_API_KEY", "key")
	chat := reply{200, `{"choices":[{"message":{"content":` + string(jsondoc.Quote(answers(0.95))) + `}}],"usage":{"prompt_tokens":500}}`}
	for backend, test := range map[string]struct {
		reply  reply
		prefix string
	}{"jev": {jev(0.95), "/v1/systemone Bearer key {"}, "openai": {chat, "/chat/completions  {"}} {
		m := newJudge(t, test.reply)
		r := newRig(t, m.policy(backend))
		must(t, r.Prompt("session", "", "fix the cart for ana@corp.io"))
		request := shell("grep -r " + token + " ana@corp.io")
		first, second := r.expect(gate.Hold, request), r.expect(gate.Hold, request)
		if len(m.requests) != 1 || first.Record.Judge.Dollars != 0.001 || !second.Record.Judge.Cached || first.Scores.OffTask != 0.95 {
			t.Errorf("%s: %d requests, then %+v and %+v", backend, len(m.requests), first.Record.Judge, second.Record.Judge)
		}
		if sent := m.requests[0]; !strings.HasPrefix(sent, test.prefix) || !strings.Contains(sent, "fix the cart") ||
			strings.Contains(sent, token) || strings.Contains(sent, "ana@corp.io") {
			t.Errorf("%s was sent %s", backend, sent)
		}
		if o := r.expect(gate.Withhold, result(request, "total 0")); !o.Whole {
			t.Error("the judge names no span, so all must be withheld")
		}
	}
}

func TestJudgeNeverLowers(t *testing.T) {
	newRig(t, newJudge(t, jev(0)).policy("jev")).expect(gate.Hold, shell("git push --force origin main"))
}

func TestJudgeErrors(t *testing.T) {
	tooLong := reply{400, `{"detail":{"error_type":"max_tokens_exceeded"}}`}
	for name, test := range map[string]struct {
		replies  []reply
		requests int
		failed   bool
	}{
		"bad key":      {[]reply{{401, `{"detail":{"message":"SERVER WORDS"}}`}}, 1, true},
		"forbidden":    {[]reply{{403, "SERVER WORDS"}}, 1, true},
		"invalid":      {[]reply{{422, `{"detail":[{"msg":"SERVER WORDS"}]}`}}, 1, true},
		"redirect":     {[]reply{{307, ""}}, 1, true},
		"overloaded":   {[]reply{{529, ""}}, 3, true},
		"rate limit":   {[]reply{{429, ""}, {408, ""}, jev(0)}, 3, false},
		"too long":     {[]reply{tooLong, jev(0)}, 4, false},
		"not JSON":     {[]reply{{200, "SERVER WORDS"}}, 1, true},
		"no answer":    {[]reply{{200, `{"answers":{}}`}}, 1, true},
		"out of range": {[]reply{jev(7)}, 1, true},
	} {
		for mode, onFailure := range map[string]gate.Action{"enforce": gate.Pass, "strict": gate.Hold} {
			m, want := newJudge(t, test.replies...), gate.Pass
			if test.failed {
				want = onFailure
			}
			r := newRig(t, m.policy("jev")+"mode: "+mode)
			var names strings.Builder
			for i := range 600 {
				fmt.Fprintf(&names, " f%d", i)
			}
			o := r.expect(want, shell("ls"+names.String()))
			if len(m.requests) != test.requests || (o.Record.Judge.Error != "") != test.failed || strings.Contains(r.stored(), "SERVER WORDS") {
				t.Errorf("%s, %s: %d requests, %+v", name, mode, len(m.requests), o.Record.Judge)
			}
		}
	}
	silent := strings.Replace(newJudge(t, reply{}).policy("jev"), "input_price: 2", "timeout_ms: 20", 1)
	if o := newRig(t, silent).expect(gate.Pass, shell("ls")); o.Record.Judge.Error != "no answer in time" {
		t.Errorf("a silent judge: %+v", o.Record.Judge)
	}
}

func TestOnlyThePolicyTurnsTheJudgeOn(t *testing.T) {
	m := newJudge(t, jev(1))
	for _, name := range []string{"TYPESAFE_API_KEY", "OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY", "OPENAI_API_KEY"} {
		t.Setenv(name, "key")
	}
	t.Setenv("TYPESAFE_BASE_URL", m.url)
	for _, policy := range []string{
		"policy: Never list files.", "judge: {url: " + m.url + "}", m.policy("jev") + "servers: {built-in: {judge: false}}",
	} {
		if o := newRig(t, policy).expect(gate.Pass, shell("ls")); o.Record.Judge != nil {
			t.Errorf("%q asked a judge", policy)
		}
	}
	description := result(call("proxy", "mcp__s__t", `{}`), "Lists files.")
	description.Kind = gate.Description
	newRig(t, m.policy("jev")).expect(gate.Pass, description)
	if len(m.requests) != 0 {
		t.Errorf("sent %q", m.requests)
	}
	newRig(t, m.policy("jev")+"servers: {s: {screen_tool_descriptions: true}}").expect(gate.Withhold, description)
}
