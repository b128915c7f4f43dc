package hook

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

// pass never says "allow", which would skip the user's own permission prompt.
func (m *message) pass() Reply {
	switch {
	case m.Dialect != &cursor:
		return Reply{}
	case m.event == Prompt:
		return Reply{Body: object("continue", jsontext.Value("true"))}
	}
	return Reply{Body: object()} // to Cursor, no output is a failure
}

func (m *message) reply(o *guard.Outcome) Reply {
	switch {
	case o.Do == gate.Pass:
		return m.pass()
	case o.Do == gate.Hold && m.canAsk && m.Dialect == &copilot:
		// Copilot does not show whether a person is there.
		return Reply{Body: m.decide(m, "ask", o.Notice+" If nobody could be asked, the user can run `picket approve "+o.ID+"`.")}
	case o.Do == gate.Hold && m.canAsk:
		return Reply{Body: m.decide(m, "ask", o.Notice)}
	case o.Do == gate.Annotate || o.Whole || m.event == Pre || m.event == fileRead:
		return m.stop(o.Notice, o.Do == gate.Annotate)
	}
	return Reply{Body: m.replace(m, o.Document, o.Notice)}
}

// stop keeps a call from running, or as much of a result from the model as the client lets it.
func (m *message) stop(notice string, onlyWarn bool) Reply {
	switch {
	case m.event == Pre && m.guessed:
		return Reply{Body: m.decide(m, "deny", notice), Refusal: notice}
	case m.event == Pre || m.event == fileRead:
		return Reply{Body: m.decide(m, "deny", notice)}
	case onlyWarn || !m.replaceable():
		return Reply{Body: m.warn(m, notice)}
	}
	return Reply{Body: m.replace(m, nil, notice)}
}

// giveUp answers when the guard itself has failed.
func (m *message) giveUp(why string, failOpen bool) Reply {
	if failOpen || m.event == Prompt || m.event == ignored {
		return m.pass()
	}
	return m.stop("picket could not check this, so it must not be trusted or run: "+guard.Mask(why), false)
}

// object builds JSON from names and values. A value is a string, or JSON already.
func object(pairs ...any) jsontext.Value {
	out := []byte{'{'}
	for i := 0; i < len(pairs); i += 2 {
		if i > 0 {
			out = append(out, ',')
		}
		value, ok := pairs[i+1].(jsontext.Value)
		if !ok {
			value = jsondoc.Quote(pairs[i+1].(string))
		}
		out = append(append(append(out, jsondoc.Quote(pairs[i].(string))...), ':'), value...)
	}
	return append(out, '}')
}

// nested is the envelope of Claude Code and its imitators. Without the event's name they ignore it.
func nested(m *message, pairs ...any) []byte {
	name := "PostToolUse"
	if m.event == Pre {
		name = "PreToolUse"
	} else if m.Name == "gemini" {
		name = "AfterTool"
	}
	return object("hookSpecificOutput", object(append([]any{"hookEventName", cmp.Or(m.eventName, name)}, pairs...)...))
}

func decideNested(m *message, decision, reason string) []byte {
	return nested(m, "permissionDecision", decision, "permissionDecisionReason", reason)
}

func decideFlat(_ *message, decision, reason string) []byte {
	return object("permissionDecision", decision, "permissionDecisionReason", reason)
}

func decidePlain(_ *message, decision, reason string) []byte {
	return object("decision", decision, "reason", reason)
}

func decideBlock(m *message, _, reason string) []byte { return decidePlain(m, "block", reason) }

func decideCursor(m *message, decision, reason string) []byte {
	if m.event == fileRead {
		return object("permission", decision, "user_message", reason)
	}
	return object("permission", decision, "user_message", reason, "agent_message", reason)
}

func warnNested(m *message, notice string) []byte { return nested(m, "additionalContext", notice) }
func warnFlat(_ *message, notice string) []byte   { return object("additionalContext", notice) }
func warnCursor(_ *message, notice string) []byte { return object("additional_context", notice) }

// asText is a result for a client that takes only text in its place.
func asText(edited []byte, notice string) string {
	if edited == nil {
		return notice
	}
	return notice + "\n" + plain(edited)
}

// asMCP is edited, or an MCP result that holds only the notice.
func asMCP(edited []byte, notice string) jsontext.Value {
	if edited != nil {
		return edited
	}
	return object("content", jsontext.Value("["+string(object("type", "text", "text", notice))+"]"))
}

func replaceByBlock(m *message, edited []byte, notice string) []byte {
	return decidePlain(m, "block", asText(edited, notice))
}

func replaceByDeny(m *message, edited []byte, notice string) []byte {
	return decidePlain(m, "deny", asText(edited, notice))
}

func replaceCopilot(_ *message, edited []byte, notice string) []byte {
	return object("modifiedResult", object("resultType", "success", "textResultForLlm", asText(edited, notice)))
}

func replaceCursor(_ *message, edited []byte, notice string) []byte {
	return object("updated_mcp_tool_output", asMCP(edited, notice), "additional_context", notice)
}

func replaceOpenCode(m *message, edited []byte, notice string) []byte {
	switch {
	case edited == nil:
		return decidePlain(m, "deny", notice)
	case m.result.Kind() == '"':
		edited = object("output", jsontext.Value(edited))
	}
	return object("output", jsontext.Value(edited), "additionalContext", notice)
}

// replaceInShape keeps to the tool's output schema, since Claude Code silently
// drops a replacement that does not.
func replaceInShape(m *message, edited []byte, notice string) []byte {
	const no, one = "false", "1"
	switch {
	case edited != nil:
		return nested(m, "updatedToolOutput", jsontext.Value(edited), "additionalContext", notice)
	case m.isMCP():
		edited = jsondoc.Quote(notice)
	case m.tool == "Bash" || m.tool == "PowerShell":
		edited = object("stdout", notice, "stderr", "", "interrupted", jsontext.Value(no))
	case m.tool == "Read":
		arguments, _ := jsondoc.Members(m.arguments) // the path is only a label
		edited = object("type", "text", "file", object("filePath", arguments.Text("file_path"), "content", notice,
			"numLines", jsontext.Value(one), "startLine", jsontext.Value(one), "totalLines", jsontext.Value(one)))
	default:
		return nested(m, "updatedToolOutput", emptied(m.result, notice), "additionalContext", notice)
	}
	return nested(m, "updatedToolOutput", jsontext.Value(edited))
}

// emptied returns result without its texts. Single short words stay, since the
// schema may allow only certain ones.
func emptied(result jsontext.Value, notice string) jsontext.Value {
	unsaid := notice
	edited, err := jsondoc.Rewrite(result, func(s jsondoc.String) (text string) {
		switch {
		case s.Name:
			text = s.Text
		case s.Key == "content" || s.Key == "text" || s.Key == "result" || s.Key == "output":
			text, unsaid = unsaid, ""
		case len(s.Text) < 20 && !strings.ContainsFunc(s.Text, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }):
			text = s.Text
		}
		return text
	})
	if err != nil || result.Kind() == '"' {
		return jsondoc.Quote(notice)
	}
	return edited
}
