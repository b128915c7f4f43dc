package tool

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/shell"
	"picket/internal/effect/spell"
)

// maxRuns bounds the separate commands and programs of one call.
const maxRuns = 256

// commands returns each command line of the call, joining those given as lists of words.
func (a *analysis) commands() []string {
	var lines, words []string
	var tail strings.Builder
	for _, f := range a.args {
		switch {
		case !f.quoted:
		case f.role == argvKey && f.listed:
			tail.WriteString(" " + spell.Quote(f.text))
		case f.role == argvKey:
			tail.WriteString(" " + f.text)
		case f.role != commandKey:
		case f.listed && f.name != "commands" && (len(words) > 0 || !strings.Contains(f.text, " ") || strings.HasSuffix(f.text, ".exe")):
			words = append(words, spell.Quote(f.text))
		default:
			lines = append(lines, f.text)
		}
	}
	if len(words) > 0 {
		lines = append(lines, strings.Join(words, " "))
	}
	if tail.Len() == 0 {
		return lines
	}
	if len(lines) == 0 {
		return []string{tail.String()[1:]}
	}
	// The tool may ignore the arguments, so the command also counts without them.
	return append(lines, lines[0]+tail.String())
}

func (a *analysis) onWindows() bool { return len(a.Cwd) > 1 && a.Cwd[1] == ':' }

// run analyses commands in the folder that the call names, which need not be the project.
func (a *analysis) run(windows bool, commands ...string) []effect.Step {
	const maxDirectories = 4
	if a.ran += len(commands); a.ran > maxRuns {
		return []effect.Step{{Effects: []effect.Effect{rule.Graded(effect.RunUnread, "tool.too-many", 0.8, "This call has more than 256 separate commands, too many to check; split it up.")}}}
	}
	analyze := shell.Analyze
	if windows {
		analyze = shell.AnalyzeWindows
	}
	var directories []string
	for _, f := range a.args {
		if f.quoted && f.depth == 1 && (f.role == directoryKey || f.name == "directory") && len(directories) < maxDirectories {
			directories = append(directories, a.places.Resolve("", f.text))
		}
	}
	var steps []effect.Step
	for _, command := range commands {
		if len(directories) == 0 {
			steps = append(steps, analyze(a.ctx, command, a.Env)...)
		}
		for _, dir := range directories {
			word := spell.Quote(dir)
			if windows {
				word = "'" + strings.ReplaceAll(dir, "'", "''") + "'"
			}
			found := analyze(a.ctx, "cd "+word+"\n"+command, a.Env)
			if len(found) > 0 && len(found[0].Effects) == 0 && len(found[0].Argv) == 2 && found[0].Argv[0] == "cd" {
				found = found[1:]
			}
			steps = append(steps, found...)
		}
	}
	return steps
}

// typed analyses input for a running program, which may be a shell, a database
// client or anything else. So text that is no command is no cause for alarm.
func (a *analysis) typed(inputs []string) []effect.Step {
	steps := a.run(false, inputs...)
	for i := range steps {
		steps[i].Effects = slices.DeleteFunc(steps[i].Effects, func(e effect.Effect) bool { return e.Rule == shell.Unparsed })
	}
	var step effect.Step
	for _, input := range inputs {
		step.Effects = append(step.Effects, embeddedSQL(input)...)
	}
	return append(steps, step)
}

// runCode analyses a program as the shell would if it were given to its interpreter.
func (a *analysis) runCode(language, code string) []effect.Step {
	switch language {
	case "python", "py", "ipython", "jupyter", "notebook":
		return append(a.run(false, "python3 -c "+spell.Quote(code)), a.magics(code)...)
	case "applescript", "osascript":
		return a.run(false, "osascript -e "+spell.Quote(code))
	case "javascript", "js", "node", "nodejs", "typescript", "ts", "deno":
		return a.run(false, "node -e "+spell.Quote(code))
	case "ruby", "perl":
		return a.run(false, language+" -e "+spell.Quote(code))
	case "php", "tinker":
		return a.run(false, "php -r "+spell.Quote(code))
	case "bash", "sh", "shell", "zsh", "terminal", "ssh":
		return a.run(false, code)
	case "powershell", "pwsh":
		return a.run(true, code)
	}
	return nil
}

// magics analyses the lines of a notebook cell that go to the shell.
func (a *analysis) magics(cell string) []effect.Step {
	var script strings.Builder
	for line := range strings.Lines(cell) {
		line = strings.TrimLeft(line, " \t")
		if command, ok := strings.CutPrefix(line, "!"); ok {
			script.WriteString(command)
		} else if strings.HasPrefix(line, "%rm ") || strings.HasPrefix(line, "%cd ") {
			script.WriteString(line[1:])
		}
	}
	if magic, body, _ := strings.Cut(cell, "\n"); spell.In(strings.TrimSpace(magic), "%%bash %%sh") {
		script.WriteString(body)
	}
	if script.Len() == 0 {
		return nil
	}
	return a.typed([]string{script.String()})
}
