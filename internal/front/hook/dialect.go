package hook

import (
	"strings"

	"picket/internal/jsondoc"
)

// Reach says which results a client lets a hook replace.
type Reach uint8

// The values of [Reach].
const (
	Nothing   Reach = iota
	OnlyMCP         // those of MCP tools
	Successes       // not the text of a failed call
	Everything
)

// A Dialect is what one client obeys. Each must get exactly its own shape: an
// answer that merges them is ignored.
type Dialect struct {
	Name string
	// Asks says that the client can put a held call before a person. The
	// others run such a call, or hang.
	Asks     bool
	Replaces Reach

	decide  func(m *message, decision, reason string) []byte
	replace func(m *message, edited []byte, notice string) []byte // edited is nil if nothing is left
	warn    func(m *message, notice string) []byte
}

var (
	claude   = Dialect{"claude", true, Successes, decideNested, replaceInShape, warnNested}
	codex    = Dialect{"codex", false, Successes, decideNested, replaceByBlock, warnNested}
	gemini   = Dialect{"gemini", false, Everything, decidePlain, replaceByDeny, warnNested}
	copilot  = Dialect{"copilot", true, Successes, decideFlat, replaceCopilot, warnFlat}
	opencode = Dialect{"opencode", false, Successes, decidePlain, replaceOpenCode, warnFlat}
	cursor   = Dialect{"cursor", false, OnlyMCP, decideCursor, replaceCursor, warnCursor}
	vscode   = Dialect{"vscode", true, Nothing, decideNested, nil, warnNested}
	// Devin is not set up by picket, but it runs Claude Code's hooks unasked.
	devin = Dialect{"devin", false, Nothing, decideBlock, nil, warnNested}
)

const clientNames = "claude, codex, gemini, copilot, opencode, cursor or vscode"

// Lookup returns the dialect of the client called name, or nil.
func Lookup(name string) *Dialect {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-cli"), "-code")
	for _, d := range [...]*Dialect{&claude, &codex, &gemini, &copilot, &opencode, &cursor, &vscode, &devin} {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// recognize tells the client from its payload, or returns nil. Variables come
// last, since they are inherited when one client starts another.
func recognize(p jsondoc.Object, opts Options) *Dialect {
	has := func(name string) bool { return p.Get(name) != nil }
	switch event := p.Text("hook_event_name", "hookEventName"); {
	case has("cursor_version"):
		return &cursor
	case event == "" && has("sessionId"):
		return &copilot
	case event == "" && has("input") && has("output"):
		return &opencode
	case event == "BeforeTool", event == "AfterTool", event == "BeforeAgent":
		return &gemini
	case has("turn_id"):
		return &codex
	case has("timestamp") && (has("tool_use_id") || has("transcript_path")):
		return &vscode
	case has("timestamp"):
		return &copilot
	case has("prompt_id"):
		return &claude
	case opts.env("DEVIN_PROJECT_DIR") != "":
		return &devin
	}
	return nil
}

// eventNamed maps every client's names for events onto ours.
func eventNamed(name string) Event {
	switch name {
	case "PreToolUse", "preToolUse", "BeforeTool", "beforeShellExecution", "beforeMCPExecution":
		return Pre
	case "PostToolUse", "postToolUse", "AfterTool":
		return Post
	case "PostToolUseFailure", "postToolUseFailure":
		return failure
	case "beforeReadFile":
		return fileRead
	case "UserPromptSubmit", "userPromptSubmitted", "BeforeAgent", "beforeSubmitPrompt":
		return Prompt
	}
	return ignored
}
