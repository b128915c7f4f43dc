package hook

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"picket/internal/jsondoc"
)

func (m *message) readClaude(p jsondoc.Object, opts Options) error {
	// In these two cases a question is turned into a denial that nobody can lift.
	if p.Text("permission_mode") == "dontAsk" || strings.HasPrefix(opts.env("CLAUDE_CODE_ENTRYPOINT"), "sdk") {
		m.canAsk = false
	}
	server, err := p.Object("mcp_server")
	if name := server.Text("name"); name != "" && strings.HasPrefix(m.tool, "mcp__") {
		m.server, m.tool = split(m.tool[len("mcp__"):], "__", []string{name})
		m.server = name
	}
	return err
}

func (m *message) readGemini(p jsondoc.Object) error {
	server, serverErr := p.Object("mcp_context")
	m.server, m.tool = server.Text("server_name"), cmp.Or(server.Text("tool_name"), m.tool)
	response, responseErr := p.Object("tool_response")
	failed, failedErr := response.Object("error")
	if content := response.Get("llmContent"); content != nil {
		m.result = content // the rest is only shown to the user
	}
	if text := failed.Get("message"); text != nil && string(text) != string(m.result) {
		m.result = jsontext.Value("[" + string(text) + "," + string(m.result) + "]")
	}
	// Gemini's own fence around a result must not be taken for an attacker's.
	m.result, _ = jsondoc.Rewrite(m.result, func(s jsondoc.String) string { // the guard reports a fault
		return strings.TrimSuffix(strings.TrimPrefix(s.Text, "<untrusted_context>\n"), "\n</untrusted_context>")
	})
	return errors.Join(serverErr, responseErr, failedErr)
}

func (m *message) readCopilot(home string) error {
	// None of its own tools has a dash, and only a second one leaves a doubt.
	if dashes := strings.Count(m.tool, "-"); dashes == 1 {
		m.server, m.tool = split(m.tool, "-", nil)
	} else if dashes > 1 {
		m.server, m.tool = split(m.tool, "-", copilotServers(home, m.cwd))
	}
	if m.result.Kind() != '{' {
		return nil
	}
	result, err := jsondoc.Members(m.result)
	if text := result.Get("textResultForLlm", "text_result_for_llm"); text != nil {
		m.result = text
	}
	return err
}

// copilotServers lists the servers that Copilot may have started. A file that
// cannot be read here has given it none.
func copilotServers(home, cwd string) []string {
	names := []string{"github-mcp-server"}
	for _, file := range []string{
		filepath.Join(cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot")), "mcp-config.json"),
		filepath.Join(cwd, ".mcp.json"), filepath.Join(cwd, ".github", "mcp.json"),
	} {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
			continue
		}
		data, _ := os.ReadFile(file)
		data, _ = hujson.Standardize(append(jsondoc.TrimBOM(data), '\n')) // the line end closes a last comment
		config, _ := jsondoc.Members(data)
		servers, _ := config.Object("mcpServers")
		for _, server := range servers {
			names = append(names, server.Name)
		}
	}
	return names
}

// readOpenCode reads what picket's plugin sends: a handler's two arguments,
// the folder, and the names of the MCP servers.
func (m *message) readOpenCode(p jsondoc.Object) error {
	input, inputErr := p.Object("input")
	output, outputErr := p.Object("output")
	m.session, m.callID, m.tool = input.Text("sessionID"), input.Text("callID"), input.Text("tool")
	switch {
	case output.Get("parts") != nil:
		m.event, m.prompt = Prompt, plain(output.Get("parts"))
	case output.Get("args") != nil && input.Get("args") == nil:
		m.event, m.arguments = Pre, output.Get("args")
	case output.Get("output").Kind() == '"':
		m.event, m.arguments, m.result = Post, input.Get("args"), output.Get("output")
	case output.Get("content") != nil || m.event == Post:
		m.event, m.arguments, m.result = Post, input.Get("args"), p.Get("output")
	}
	var servers []string
	for _, name := range elements(p.Get("servers")) {
		servers = append(servers, plain(name))
	}
	if server, tool, ok := cutServer(m.tool, "_", servers); ok && m.tool != "apply_patch" {
		m.server, m.tool = server, tool
	}
	return errors.Join(inputErr, outputErr)
}

func (m *message) readCursor(p jsondoc.Object) {
	m.session = cmp.Or(p.Text("conversation_id"), m.session)
	if roots := elements(p.Get("workspace_roots")); m.cwd == "" && len(roots) > 0 {
		m.cwd = plain(roots[0])
	}
	const unnamed = "mcp" // Cursor does not say which server
	if tool, ok := strings.CutPrefix(m.tool, "MCP:"); ok {
		m.server, m.tool = unnamed, tool
	}
	m.result = unwrap(m.result)
	switch m.eventName {
	case "beforeShellExecution":
		m.tool, m.arguments, m.canAsk = "Shell", object("command", p.Text("command")), true
	case "beforeMCPExecution":
		m.server, m.canAsk = unnamed, true
	case "beforeReadFile":
		m.tool, m.arguments, m.result = "Read", object("file_path", p.Text("file_path")), p.Get("content")
	}
}

// split takes apart a name that joins a server's and a tool's.
func split(name, joint string, servers []string) (server, tool string) {
	server, tool, ok := cutServer(name, joint, servers)
	if !ok {
		server, tool, _ = strings.Cut(name, joint)
	}
	return server, cmp.Or(tool, name)
}

// cutServer cuts the longest of servers off the front of name. Clients put an
// underscore for each character that a model's tool names may not hold.
func cutServer(name, joint string, servers []string) (server, tool string, ok bool) {
	for _, candidate := range servers {
		spelled := strings.Map(func(r rune) rune {
			if r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
				return r
			}
			return '_'
		}, candidate)
		if rest, found := strings.CutPrefix(name, spelled+joint); found && len(candidate) > len(server) {
			server, tool, ok = candidate, rest, true
		}
	}
	return server, tool, ok
}
