package hook

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

// A message is a payload in our terms.
type message struct {
	*Dialect
	event Event
	// eventName is the client's word for the event. Answers must repeat it.
	eventName string
	// guessed is set until a payload has been read.
	guessed bool
	// shapeless says that result is the whole payload, and so cannot be replaced.
	shapeless bool

	session, callID, cwd string
	server, tool         string
	arguments, result    jsontext.Value
	prompt               string
	canAsk               bool
}

// guess returns what is known without a payload.
func guess(opts Options) *message {
	return &message{Dialect: cmp.Or(Lookup(opts.Client), &claude), event: cmp.Or(opts.Event, Pre), guessed: true}
}

func (m *message) read(payload []byte, opts Options, home string) error {
	p, err := jsondoc.Members(payload)
	if err != nil {
		return err
	}
	m.Dialect = cmp.Or(recognize(p, opts), m.Dialect)
	m.session, m.cwd = p.Text("session_id", "sessionId", "conversation_id"), p.Text("cwd")
	// Two hooks for one call get the same payload, and so the same time.
	m.callID = cmp.Or(p.Text("tool_use_id"), string(p.Get("timestamp")))
	m.tool, m.arguments = p.Text("tool_name", "toolName"), p.Get("tool_input", "toolArgs")
	m.result = p.Get("tool_response", "toolResult", "tool_result", "tool_output", "error", "error_message")
	m.prompt, m.canAsk = p.Text("prompt"), m.Asks

	switch m.eventName = p.Text("hook_event_name", "hookEventName"); {
	case m.eventName != "":
		m.event = eventNamed(m.eventName)
	case p.Get("error") != nil:
		m.event = failure
	case m.result != nil:
		m.event = Post
	case m.tool == "" && p.Get("prompt") != nil:
		m.event = Prompt
	case m.tool == "" && m.Dialect == &copilot && opts.Event == "":
		m.event = ignored
	}
	switch m.Dialect {
	case &claude:
		err = m.readClaude(p, opts)
	case &gemini:
		err = m.readGemini(p)
	case &copilot:
		err = m.readCopilot(home)
	case &opencode:
		err = m.readOpenCode(p)
	case &cursor:
		m.readCursor(p)
	case &vscode:
		if rest, ok := strings.CutPrefix(m.tool, "mcp_"); ok {
			m.server, m.tool = split(rest, "_", nil)
		}
	}
	if m.cwd == "" && opts.Getenv != nil {
		m.cwd, _ = os.Getwd() // empty stands for unknown
	}
	if m.arguments.Kind() == '"' {
		// Some clients send arguments as JSON text, and a patch as it is.
		if m.arguments = unwrap(m.arguments); m.arguments.Kind() != '{' {
			m.arguments = object("input", m.arguments)
		}
	}
	if m.event != Prompt && m.event != ignored {
		if m.tool == "" {
			return cmp.Or(err, errors.New("the hook's payload names no tool"))
		}
		names := gate.Event{Server: m.server, Tool: m.tool}
		names.Normalize()
		m.server, m.tool = names.Server, names.Tool
	}
	if m.result == nil && (m.event == Post || m.event == failure) {
		// A client that has renamed the member must not turn the check off.
		m.result, m.shapeless = payload, true
	}
	m.guessed = false
	return err
}

func (m *message) isMCP() bool { return m.server != gate.BuiltIn && m.server != "" }

// ownTool reports a tool of picket's own server, whose job is to be given bad text.
func (m *message) ownTool() bool {
	switch m.tool {
	case "check_message", "governance_status", "recent_decisions", "decision_matrix", "simulate_load":
		return m.server == "picket" || m.server == "plugin:picket:picket" || m.server == "plugin_picket_picket"
	}
	return false
}

func (m *message) replaceable() bool {
	switch {
	case m.event == fileRead:
		return true
	case m.shapeless, m.guessed && m.Dialect == &claude: // it drops a replacement in the wrong shape
		return false
	case m.Replaces == OnlyMCP:
		return m.event == Post && m.isMCP()
	}
	return m.Replaces == Everything || m.Replaces == Successes && m.event == Post
}

func (m *message) request(fault error) guard.Request {
	r := guard.Request{
		Event:  gate.Event{Kind: gate.Call, Server: m.server, Tool: m.tool, Arguments: m.arguments, Env: gate.Env{Cwd: m.cwd}, Fault: fault},
		Source: "hook", Client: m.Name, Session: m.session, CallID: m.callID,
	}
	switch m.event {
	case Pre:
		r.CanAsk, r.CannotMask = m.canAsk, m.Replaces == Nothing || m.Replaces == OnlyMCP && !m.isMCP()
		return r
	case fileRead:
		r.Parts = []gate.Part{{Text: plain(m.result)}}
	default:
		r.Document = guard.Document{JSON: m.result, Skip: isMedia}
	}
	r.Kind, r.CannotReplace, r.Unread = gate.Result, !m.replaceable(), hasMedia(m.result)
	return r
}

// unwrap returns the object or array that value spells as a string, or else value.
func unwrap(value jsontext.Value) jsontext.Value {
	if value.Kind() != '"' {
		return value
	}
	if inner := jsontext.Value(plain(value)); (inner.Kind() == '{' || inner.Kind() == '[') && inner.IsValid() {
		return inner
	}
	return value
}
