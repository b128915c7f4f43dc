// Package install puts picket into clients' configuration files, takes it out
// again, and proves that it works. Start at [Setup.Init] and [Setup.Doctor].
package install

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"picket/internal/front/hook"
	"picket/internal/install/edit"
)

// A client is a program that picket can protect.
type client struct {
	name, title string
	// Either shows that it is installed.
	command, folder string
	user, project   []file
}

// A file is one configuration file, and what picket keeps in it.
type file struct {
	path    string
	hooks   *layout
	servers *serverKey
	// plugin marks OpenCode's script, and own any file that is picket's alone.
	plugin, own bool
	// strict marks a file that its client ignores if it holds a comment.
	strict bool
}

// A layout is how a client's file lists hooks.
type layout struct {
	client string
	// flat says that an event lists handlers, and not groups of them. Such a file has a version.
	flat   bool
	events []event
	// options go into every handler, and closed into those of calls and results.
	options, closed edit.Table
}

type event struct {
	name string
	at   hook.Event
}

// hookSeconds leaves room for the hook's own limit, which it meets by refusing.
const hookSeconds = 60

var (
	claudeEvents = []event{{"UserPromptSubmit", hook.Prompt}, {"PreToolUse", hook.Pre}, {"PostToolUse", hook.Post}, {"PostToolUseFailure", hook.Post}}
	inSeconds    = edit.Table{{Key: "timeout", Value: hookSeconds}}
	onFailure    = edit.Table{{Key: "onFailure", Value: "block"}}

	claudeHooks = layout{"claude", false, claudeEvents, inSeconds, onFailure}
	codexHooks  = layout{"codex", false, []event{{"UserPromptSubmit", hook.Prompt}, {"PreToolUse", hook.Pre}, {"PostToolUse", hook.Post}}, inSeconds, onFailure}
	geminiHooks = layout{"gemini", false, []event{{"BeforeAgent", hook.Prompt}, {"BeforeTool", hook.Pre}, {"AfterTool", hook.Post}},
		edit.Table{{Key: "timeout", Value: hookSeconds * 1000}}, nil}
	// VS Code reads Copilot's file, and both know the events by Claude Code's names.
	copilotHooks = layout{"copilot", true, claudeEvents, inSeconds, nil}
	cursorHooks  = layout{"cursor", true,
		[]event{{"beforeSubmitPrompt", hook.Prompt}, {"preToolUse", hook.Pre}, {"beforeReadFile", hook.Post}, {"postToolUse", hook.Post}},
		inSeconds, edit.Table{{Key: "failClosed", Value: true}}}
)

// A serverKey is where a file lists MCP servers, and what a new local one needs.
type serverKey struct {
	key string
	// oneArray says that the command and its arguments are one list.
	oneArray bool
	options  edit.Table
}

var (
	commonServers   = serverKey{key: "mcpServers"}
	codexServers    = serverKey{key: "mcp_servers"}
	copilotServers  = serverKey{"mcpServers", false, edit.Table{{Key: "type", Value: "local"}, {Key: "tools", Value: []string{"*"}}}}
	opencodeServers = serverKey{"mcp", true, edit.Table{{Key: "type", Value: "local"}}}
	vscodeServers   = serverKey{"servers", false, edit.Table{{Key: "type", Value: "stdio"}}}
)

// ClientNames lists the values of --client.
const ClientNames = "claude, codex, gemini, copilot, opencode, cursor, vscode, claude-desktop"

func (s *Setup) clients() []client {
	in := filepath.Join
	home, project := s.Home, s.projectRoot()
	claude := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), in(home, ".claude"))
	codex := cmp.Or(os.Getenv("CODEX_HOME"), in(home, ".codex"))
	gemini := in(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	copilot := cmp.Or(os.Getenv("COPILOT_HOME"), in(home, ".copilot"))
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), in(home, ".config"))
	opencode, apps := in(xdg, "opencode"), xdg
	switch runtime.GOOS {
	case "darwin":
		apps = in(home, "Library", "Application Support")
	case "windows":
		apps = cmp.Or(os.Getenv("APPDATA"), in(home, "AppData", "Roaming"))
	}
	desktop := firstThatExists(in(apps, "Claude"), in(home, "AppData", "Local", "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", "Claude"))

	sharedServers := file{path: in(project, ".mcp.json"), servers: &commonServers}
	githubHooks := file{path: in(project, ".github", "hooks", "picket.json"), hooks: &copilotHooks, own: true, strict: true}
	userHooks := func(dir string) file {
		return file{path: in(dir, "hooks", "picket.json"), hooks: &copilotHooks, own: true, strict: true}
	}
	codexFiles := func(dir string) []file {
		return []file{{path: in(dir, "hooks.json"), hooks: &codexHooks, strict: true}, {path: in(dir, "config.toml"), servers: &codexServers}}
	}
	geminiFiles := func(dir string) []file {
		return []file{{path: in(dir, "settings.json"), hooks: &geminiHooks, servers: &commonServers}}
	}
	cursorFiles := func(dir string) []file {
		return []file{{path: in(dir, "hooks.json"), hooks: &cursorHooks}, {path: in(dir, "mcp.json"), servers: &commonServers}}
	}
	opencodeFiles := func(plugins, dir string) []file {
		files := []file{{path: in(plugins, "plugins", "picket.js"), plugin: true, own: true}}
		plain, commented := in(dir, "opencode.json"), in(dir, "opencode.jsonc")
		for _, path := range slices.Compact([]string{firstThatExists(plain, commented), cmp.Or(existing(commented), plain)}) {
			files = append(files, file{path: path, servers: &opencodeServers})
		}
		return files
	}
	claudeState := in(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
	return []client{
		{"claude", "Claude Code", "claude", firstThatExists(claude, claudeState),
			[]file{{path: in(claude, "settings.json"), hooks: &claudeHooks, strict: true}, {path: claudeState, servers: &commonServers}},
			[]file{{path: in(project, ".claude", "settings.json"), hooks: &claudeHooks, strict: true}, sharedServers}},
		{"codex", "Codex", "codex", codex, codexFiles(codex), codexFiles(in(project, ".codex"))},
		{"gemini", "Gemini CLI", "gemini", gemini, geminiFiles(gemini), geminiFiles(in(project, ".gemini"))},
		{"copilot", "Copilot CLI", "copilot", copilot,
			[]file{userHooks(copilot), {path: in(copilot, "mcp-config.json"), servers: &copilotServers}},
			[]file{githubHooks, sharedServers, {path: in(project, ".github", "mcp.json"), servers: &copilotServers}}},
		{"opencode", "OpenCode", "opencode", opencode, opencodeFiles(opencode, opencode), opencodeFiles(in(project, ".opencode"), project)},
		{"cursor", "Cursor", "cursor", in(home, ".cursor"), cursorFiles(in(home, ".cursor")), cursorFiles(in(project, ".cursor"))},
		{"vscode", "VS Code", "code", in(apps, "Code", "User"),
			[]file{userHooks(in(home, ".copilot")), {path: in(apps, "Code", "User", "mcp.json"), servers: &vscodeServers}},
			[]file{githubHooks, {path: in(project, ".vscode", "mcp.json"), servers: &vscodeServers}, sharedServers}},
		{"claude-desktop", "Claude Desktop", "", desktop, []file{{path: in(desktop, "claude_desktop_config.json"), servers: &commonServers}}, nil},
	}
}

// chosen returns the clients that the user named, or else those that keep is true of.
func (s *Setup) chosen(keep func(client) bool) ([]client, error) {
	all := s.clients()
	if len(s.Clients) == 0 {
		return slices.DeleteFunc(all, func(c client) bool { return !keep(c) }), nil
	}
	var named []client
	for _, name := range s.Clients {
		name = strings.ToLower(strings.TrimSpace(name))
		if dialect := hook.Lookup(name); dialect != nil {
			name = dialect.Name
		}
		i := slices.IndexFunc(all, func(c client) bool { return c.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown client %q\nhint: use %s", name, ClientNames)
		}
		named = append(named, all[i])
	}
	return named, nil
}

func (c client) installed() bool {
	_, err := exec.LookPath(c.command)
	return err == nil || existing(c.folder) != ""
}

func (c client) hasHooks() bool { return c.user[0].servers == nil || c.user[0].hooks != nil }

// existing returns path, or "" if nothing is there.
func existing(path string) string {
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	return path
}

// firstThatExists falls back on the first.
func firstThatExists(first, second string) string {
	return cmp.Or(existing(first), existing(second), first)
}
