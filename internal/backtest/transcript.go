package backtest

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
	"picket/internal/report"
)

// An event is a recorded call or result, as the client's hook would have got it.
type event struct {
	Place
	payload
}

type payload struct {
	Event     string            `json:"hook_event_name"`
	ID        string            `json:"tool_use_id"`
	Cwd       string            `json:"cwd"`
	Tool      string            `json:"tool_name"`
	Arguments jsontext.Value    `json:"tool_input,omitzero"`
	Result    jsontext.Value    `json:"tool_response,omitzero"`
	MCP       map[string]string `json:"mcp_context,omitzero"`
}

// A transcript is one file being read. Each line is told by its own shape, so a
// damaged first line loses nothing else.
type transcript struct {
	at   Place
	cwd  string
	open map[string]payload // calls that await their result, by id
	emit func(event)

	unreadable int
	unknown    report.Tally
}

func newTranscript(file string, emit func(event)) *transcript {
	return &transcript{at: Place{File: file}, open: map[string]payload{}, emit: emit, unknown: report.Tally{}}
}

func (t *transcript) read(r io.Reader) error {
	if filepath.Ext(t.at.File) == ".json" { // older versions of Gemini CLI write one document
		doc, err := jsondoc.ReadAll(r)
		if t.at.Line = 1; err == nil {
			t.line(doc)
		}
		return err
	}
	for lines := jsondoc.NewLines(r); ; {
		switch line, err := lines.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, jsondoc.ErrTooLarge):
			t.unreadable++
		case err != nil:
			return err
		default:
			t.at.Line = lines.Number
			t.line(line)
		}
	}
}

func (t *transcript) line(text []byte) {
	o, err := jsondoc.Members(jsondoc.TrimBOM(text))
	kind := o.Text("type")
	switch {
	case err != nil:
		t.unreadable++
	case o.Get("payload") != nil:
		t.codex(o)
	case o.Get("$set", "$patch", "$rewindTo", "projectHash") != nil,
		o.Get("id") != nil && o.Get("message") == nil && among(kind, "user gemini info warning error"):
		t.gemini(o)
	case kind == "assistant", kind == "user":
		t.claude(o)
	case !among(kind, claudeBookkeeping):
		t.skip(kind)
	}
}

// skip counts a line of an unknown kind.
func (t *transcript) skip(kind string) {
	// Only a plain name is repeated, since an unknown file may hold anything.
	if len(kind) > 40 || strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz_-") != "" {
		kind = ""
	}
	t.unknown[cmp.Or(kind, "other")]++
}

func (t *transcript) stamp(client string, o jsondoc.Object) {
	t.at.Client = client
	t.at.Time, _ = time.Parse(time.RFC3339, o.Text("timestamp")) // zero if there is none
}

func (t *transcript) call(p payload) {
	p.Event, p.Cwd = "PreToolUse", cmp.Or(p.Cwd, t.cwd)
	t.open[p.ID] = p
	t.emit(event{t.at, p})
}

// result ends call id. One whose call was lost is still checked.
func (t *transcript) result(id string, result jsontext.Value) {
	p, ok := t.open[id]
	if delete(t.open, id); !ok {
		p = payload{ID: id, Cwd: t.cwd, Tool: "unknown"}
	}
	if p.Event, p.Result = "PostToolUse", result; result != nil {
		t.emit(event{t.at, p})
	}
}

// claudeBookkeeping lists Claude Code's lines that hold no call or result, or only a copy.
const claudeBookkeeping = "api-request api-request-blob api-request-route api-request-shape atis-latch attachment call-started " +
	"cost-state custom-title file-history-snapshot last-prompt progress queue-operation summary system tools-used"

func (t *transcript) claude(o jsondoc.Object) {
	t.stamp("claude", o)
	t.cwd = cmp.Or(o.Text("cwd"), t.cwd)
	blocks := objects(member(o, "message").Get("content"))
	for _, block := range blocks {
		switch block.Text("type") {
		case "tool_use":
			t.call(payload{ID: block.Text("id"), Tool: block.Text("name"), Arguments: block.Get("input")})
		case "tool_result":
			// A hook gets toolUseResult, which lacks the client's own words to the model.
			// But of an output that was put in a file, the model read only the start.
			result := o.Get("toolUseResult")
			if result == nil || len(blocks) > 1 || member(o, "toolUseResult").Get("persistedOutputPath") != nil {
				result = block.Get("content")
			}
			if strings.HasPrefix(string(block.Get("content")), `"The user doesn't want to`) {
				result = nil // the call was refused, and no hook follows
			}
			t.result(block.Text("tool_use_id"), result)
		}
	}
}

func (t *transcript) codex(o jsondoc.Object) {
	t.stamp("codex", o)
	kind := o.Text("type")
	if among(kind, "event_msg token_usage_record world_state compacted") {
		return
	}
	item := member(o, "payload")
	if kind == "response_item" {
		kind = item.Text("type")
	}
	p := payload{ID: item.Text("call_id"), Tool: item.Text("name")}
	switch {
	case kind == "session_meta", kind == "turn_context":
		t.cwd = cmp.Or(item.Text("cwd"), t.cwd)
	case kind == "function_call":
		t.codexCall(p, item)
	case kind == "custom_tool_call" && p.Tool == "apply_patch":
		p.Arguments = wrap("command", item.Get("input"))
		t.call(p)
	case kind == "function_call_output", kind == "custom_tool_call_output":
		output := item.Get("output")
		if output.Kind() == '[' { // keep the text blocks, without images
			var text strings.Builder
			for _, block := range objects(output) {
				text.WriteString(block.Text("text") + "\n")
			}
			output = jsondoc.Quote(text.String())
		}
		t.result(p.ID, output)
	case !among(kind, "message reasoning web_search_call"):
		t.skip(kind)
	}
}

func (t *transcript) codexCall(p payload, item jsondoc.Object) {
	p.Arguments = item.Get("arguments") // JSON in a string, which a hook's payload may hold too
	if server := item.Text("namespace"); strings.HasPrefix(server, "mcp__") {
		p.Tool = strings.TrimSuffix(server, "__") + "__" + p.Tool
	} else if arguments, _ := jsondoc.Members([]byte(item.Text("arguments"))); p.Tool == "exec_command" && arguments.Get("cmd") != nil {
		// Codex shows this tool to hooks, and so to the policy's rules, in Claude Code's form.
		p.Tool, p.Arguments, p.Cwd = "Bash", wrap("command", arguments.Get("cmd")), arguments.Text("workdir")
		if p.Cwd != "" && !filepath.IsAbs(p.Cwd) && p.Cwd[0] != '/' {
			p.Cwd = filepath.Join(t.cwd, p.Cwd)
		}
	}
	t.call(p)
}

// gemini reads a message, or a record that holds several. A message is written
// again as its calls go on; [run.fresh] drops the repeats.
func (t *transcript) gemini(o jsondoc.Object) {
	if t.at.Client != "gemini" {
		t.at.Client, t.cwd = "gemini", geminiProject(t.at.File)
	}
	for _, message := range slices.Concat([]jsondoc.Object{o}, objects(o.Get("messages")), objects(member(o, "$set").Get("messages"))) {
		for _, call := range objects(message.Get("toolCalls")) {
			t.stamp("gemini", call)
			p := payload{ID: call.Text("id"), Tool: call.Text("name"), Arguments: call.Get("args")}
			if tool, server, ok := strings.Cut(call.Text("displayName"), " ("); ok && strings.HasSuffix(server, " MCP Server)") {
				p.MCP = map[string]string{"server_name": strings.TrimSuffix(server, " MCP Server)"), "tool_name": tool}
			}
			t.call(p)
			var result jsontext.Value
			if parts := objects(call.Get("result")); len(parts) > 0 && call.Text("status") != "cancelled" {
				result = wrap("llmContent", member(parts[0], "functionResponse").Get("response"))
			}
			t.result(p.ID, result)
		}
	}
}

// geminiProject returns the folder that a chat worked in, which is noted above the chats.
func geminiProject(file string) string {
	for range 3 {
		file = filepath.Dir(file)
		if root, err := os.ReadFile(filepath.Join(file, ".project_root")); err == nil {
			return strings.TrimSpace(string(jsondoc.TrimBOM(root)))
		}
	}
	return ""
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func member(o jsondoc.Object, name string) jsondoc.Object {
	inner, _ := o.Object(name) // what is no object has no members
	return inner
}

// objects returns the objects of an array. Any other value gives none.
func objects(array jsontext.Value) (found []jsondoc.Object) {
	var values []jsontext.Value
	if array.Kind() != '[' || jsondoc.Unmarshal(array, &values) != nil {
		return nil
	}
	for _, value := range values {
		if o, err := jsondoc.Members(value); err == nil {
			found = append(found, o)
		}
	}
	return found
}

func wrap(name string, value jsontext.Value) jsontext.Value {
	if value == nil {
		return nil
	}
	return slices.Concat([]byte(`{"`+name+`":`), value, []byte("}"))
}
