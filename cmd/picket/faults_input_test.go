//go:build unix

package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each value stands where a front expects a text. What can be read must still be
// checked, and what cannot must be refused by name.
var badValues = []struct{ name, value, want string }{
	{"invalid UTF-8", "\"\xff\xc3 GH=" + faultToken + `"`, "redact|masked"},
	{"a lone surrogate", `"\ud83d GH=` + faultToken + `"`, "redact|masked"},
	{"truncated", `"GH=` + faultToken, "malformed JSON at byte"},
	{"a duplicate key", `"a","text":"GH=` + faultToken + `"`, "duplicate object member name"},
	{"deep nesting", strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000), "deeper than the limit of 256|wrong type"},
}

// Each of these gives one JSON object to a front as a result or a message, and returns the answer.
var faultFronts = map[string]func(r *faultRig, object string) string{
	"check": func(r *faultRig, object string) string {
		out, _ := r.run(object, "check", "--as", "result", "--jsonl")
		return out
	},
	"hook": func(r *faultRig, object string) string {
		out, _ := r.run(codexHook("1", "PostToolUse", "make", `,"tool_response":`+object), "hook", "post", "--client", "codex")
		return out
	},
	"proxy": func(r *faultRig, object string) string {
		response := `{"jsonrpc":"2.0","id":1,"result":{"content":[` + object + `]}}`
		r.must(os.WriteFile(filepath.Join(r.home, "response"), []byte(response), 0o600))
		out, _ := r.run(toolCall("1", "list", `{}`), "proxy", "--", "sh", "-c", `read -r call; cat "$0"`, "response")
		return out
	},
	"mcp": func(r *faultRig, object string) string {
		const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`
		out, _ := r.run(greeting+toolCall("1", "check_message", object), "mcp", "--no-hook-endpoint")
		return out
	},
	"serve": func(r *faultRig, object string) string {
		r.before = "exec 2>&1"
		_, _, lines := r.start("serve", "--listen", "127.0.0.1:0")
		lines.Scan()
		response, err := http.Post("http://"+r.expect(lines.Text(), `127\.0\.0\.1:\d+`)+"/v1/result", "application/json", strings.NewReader(object))
		r.must(err)
		body, err := io.ReadAll(response.Body)
		r.must(err)
		r.must(response.Body.Close())
		return string(body)
	},
}

func TestBadInputThroughEveryFront(t *testing.T) {
	for front, give := range faultFronts {
		for _, bad := range badValues {
			t.Run(front+"/"+bad.name, func(t *testing.T) {
				r := newFaultRig(t)
				out := give(r, `{"text":`+bad.value+`}`)
				if r.expect(out, bad.want); strings.Contains(out, faultToken) {
					t.Errorf("the secret got through: %s", out)
				}
			})
		}
	}
}

func TestEmptyInput(t *testing.T) {
	r := newFaultRig(t)
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"check", "the text is empty", 1},
		{"check --as result", "PASS", 0},
		{"check --jsonl", "^$", 0},
		{"hook", "the input is empty", 2},
		{"proxy -- cat", "^$", 0},
		{"mcp --no-hook-endpoint", "^$", 0},
	} {
		out, status := r.run("", strings.Fields(c.args)...)
		if r.expect(out, c.want); status != c.status {
			t.Errorf("%s: status %d, want %d", c.args, status, c.status)
		}
	}
	r.expect(faultFronts["serve"](r, ""), "malformed JSON")
}

func TestPastALimit(t *testing.T) {
	r := newFaultRig(t)
	call := func(arguments string) string {
		out, _ := r.run(`{"hook_event_name":"PreToolUse","tool_name":"mcp__db__query","tool_input":`+arguments+`}`, "hook")
		return out
	}
	r.expect(call(`{"a":"`+strings.Repeat("a", 64<<20)+`"}`), "blocked.*larger than the limit of 64 MiB")
	r.expect(call(`{"a":[`+strings.Repeat(`"a",`, 100_000)+`1]}`), `"deny".*limit of 100000 strings`)
	r.expect(call(`{"a":`+strings.Repeat("[", 300)+strings.Repeat("]", 300)+`}`), `"deny".*limit of 256`)
	r.expect(r.pre("1", strings.Repeat("echo $(", 5000)+strings.Repeat(")", 5000)), heldID)
	r.expect(r.post("2", strings.Repeat("a@b.io ", 1<<20+1)), `"block".*limit of 1,048,576 findings`)
}
