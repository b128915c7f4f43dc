package tool

import (
	"errors"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/spell"
)

// A builtIn is a class of tool that clients have under different names.
type builtIn uint8

const (
	notBuiltIn builtIn = iota
	posixShell
	hostShell // the user's own shell: PowerShell on Windows
	powerShell
	terminalInput // keys typed into a running command
	reader
	lister // shows names, not content
	writer
	patcher
	deleter
	fetcher
	internal // plans, to-do lists, sub-agents: nothing leaves the client
)

// builtInOf knows the tools of Claude Code, Codex, Gemini CLI, Copilot CLI,
// OpenCode, Cursor, VS Code, Windsurf and Devin.
func builtInOf(call effect.Call) builtIn {
	if call.Server != "" && call.Server != effect.BuiltIn {
		return notBuiltIn
	}
	switch strings.ToLower(call.Tool) {
	case "bash", "monitor":
		return posixShell
	case "shell", "local_shell", "shell_command", "exec_command", "container.exec", "run_shell_command", "run_in_terminal", "run_terminal_cmd", "run_command", "exec":
		return hostShell
	case "powershell":
		return powerShell
	case "write_stdin", "write_bash", "write_powershell", "send_to_terminal":
		return terminalInput
	case "read", "read_file", "read_many_files", "read_code", "view", "view_image", "notebookread", "grep", "grep_search", "search_file_content", "rg":
		return reader
	case "glob", "ls", "list", "list_directory", "list_dir", "file_search", "semantic_search", "codebase_search", "lsp":
		return lister
	case "write", "write_file", "write_code", "create", "create_file", "edit", "multiedit", "notebookedit", "replace", "str_replace", "strreplace", "search_replace", "edit_file",
		"str_replace_editor", "str_replace_based_edit_tool", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file", "edit_notebook_file":
		return writer
	case "apply_patch", "patch":
		return patcher
	case "delete":
		return deleter
	case "webfetch", "web_fetch", "fetch_webpage", "websearch", "web_search", "google_web_search", "codesearch":
		return fetcher
	case "task", "agent", "skill", "activate_skill", "slashcommand", "todowrite", "todoread", "write_todos", "update_todo", "manage_todo_list", "update_plan", "taskcreate", "taskupdate",
		"taskget", "tasklist", "taskoutput", "taskstop", "enterplanmode", "exitplanmode", "enter_plan_mode", "exit_plan_mode", "askuserquestion", "ask_user", "question", "request_user_input",
		"toolsearch", "bashoutput", "killshell", "killbash", "read_bash", "stop_bash", "list_bash", "read_powershell", "stop_powershell", "report_intent", "get_terminal_output",
		"kill_terminal", "spawn_agent", "send_input", "close_agent", "runsubagent", "enterworktree", "teamcreate", "teamdelete", "crondelete", "cronlist":
		return internal
	}
	return notBuiltIn
}

func (b builtIn) op() Op {
	switch b {
	case posixShell, hostShell, powerShell, terminalInput:
		return Shell
	case reader, lister:
		return Read
	case writer, patcher, deleter:
		return Write
	case fetcher:
		return Fetch
	}
	return Other
}

// incomplete refuses a call that lacks its main argument, unless the name is so
// common that it may be some other tool's.
func (a *analysis) incomplete(fault string) ([]effect.Step, error) {
	if spell.In(strings.ToLower(a.Tool), "bash powershell write edit multiedit run_shell_command") {
		return nil, errors.New(fault)
	}
	return a.unknown(), nil
}

func (a *analysis) builtIn(kind builtIn) ([]effect.Step, error) {
	var step effect.Step
	switch kind {
	case posixShell, hostShell, powerShell:
		commands := a.commands()
		if len(commands) == 0 && strings.EqualFold(a.Tool, "monitor") { // it can watch a web socket instead
			a.fetch(&step)
			break
		} else if len(commands) == 0 {
			return a.incomplete("the call has no command")
		}
		return a.run(kind == powerShell || kind == hostShell && a.onWindows(), commands...), nil
	case terminalInput:
		return a.typed(append(a.args.named("chars input"), a.commands()...)), nil
	case reader:
		a.read(&step)
	case lister:
		for _, path := range a.args.texts(pathKey) {
			step.Reads = append(step.Reads, a.places.Resolve("", path))
		}
	case writer, deleter:
		switch {
		case a.args.text(pathKey) == "":
			return a.incomplete("the call names no file")
		case kind == deleter:
			a.delete(&step, false)
		case slices.Equal(a.args.texts(commandKey), []string{"view"}):
			a.read(&step)
		default:
			a.write(&step, false)
		}
	case patcher:
		for _, patch := range a.patches() {
			a.patch(&step, patch)
		}
	case fetcher:
		a.fetch(&step)
	}
	return []effect.Step{step}, nil
}
