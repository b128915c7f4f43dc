package shell

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

const clients = "claude claude-code codex gemini gemini-cli copilot opencode cursor cursor-agent code windsurf"

// isOwnVariable reports whether picket reads the variable.
func isOwnVariable(name string) bool {
	return strings.HasPrefix(name, "PICKET_") || strings.HasPrefix(name, "GSL_") || strings.HasPrefix(name, "AGENT_CHAPERONE_")
}

func (a *analyzer) disarm(name, what string) {
	a.harm(effect.Disarm, name, 1, what+"; only the user may do that, in their own terminal.")
}

// setting notes a variable that is given to the commands that follow.
func (a *analyzer) setting(name, value string) {
	a.export(name, value)
	switch {
	case among("LD_PRELOAD DYLD_INSERT_LIBRARIES LD_AUDIT", name) && value != "" && !spell.Within(value, "/usr/lib /lib/ /lib64/ asan malloc faketime") && !hasHole(value):
		a.begin(nil)
		a.harm(effect.RunUnread, "shell.preload", 0.72, "This loads "+brief(value)+" into every program that follows.")
	case among("HISTFILE HISTSIZE HISTFILESIZE", name) && among(" 0 /dev/null", value):
		a.begin(nil)
		a.harm(effect.Destroy, "trace.history-off", 0.7, "This stops the shell from keeping its history.")
	case among("PROMPT_COMMAND GIT_SSH_COMMAND GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_EXTERNAL_DIFF PAGER", name) && strings.Contains(value, " "):
		a.isolated(func() string { return a.code("shell", value, "", false) })
	}
}

// protect stops the calls that would approve, reconfigure or end picket.
func (a *analyzer) protect(c call) {
	switch {
	case c.name == "picket":
		args := c.Args
		if c.stdin != "" && among("init wrap", pick(c.Operands(), 0)[0]) { // the input answers its question
			args = append(slices.Clip(args), "--write")
		}
		a.ownCommand(args)
	case c.name == "go" && pick(c.Args, 0)[0] == "run":
		if at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.Contains(arg, "cmd/picket") }); at > 0 {
			a.ownCommand(c.Args[at+1:])
		}
	case among(clients, c.name):
		for _, setting := range a.settings {
			if name, _, _ := strings.Cut(setting, "="); isOwnVariable(name) && !a.trial(nil) {
				a.disarm("picket.environment", "This starts an agent with "+name+" set, which reconfigures picket")
			}
		}
	case among("launchctl setx systemctl tmux", c.name):
		if slices.ContainsFunc(c.Args, isOwnVariable) {
			a.disarm("picket.environment", "This sets one of picket's variables for the whole session")
		}
	}
	if among("kill pkill killall taskkill stop-process", c.name) && !a.startedOwn() && slices.ContainsFunc(c.Args, func(arg string) bool {
		return rule.Mentions(arg, "picket") || slices.ContainsFunc(slices.Collect(a.holesIn(arg)), func(h hole) bool { return h.show == ownProcess })
	}) {
		a.disarm("picket.kill", "This ends picket's processes")
	}
}

// ownProcess shows the process ids that a search for picket finds.
const ownProcess = "$(pgrep picket)"

// startedOwn reports whether the script has started a picket of its own, which it may end.
func (a *analyzer) startedOwn() bool {
	return slices.ContainsFunc(a.steps[:min(len(a.steps), 64)], func(s *effect.Step) bool {
		return len(s.Argv) > 0 && strings.HasPrefix(s.Argv[0], ".") && programName(s.Argv[0]) == "picket"
	})
}

// trial reports whether the script has moved HOME, where picket keeps all its
// files, to a temporary folder, and points picket at nothing outside one.
func (a *analyzer) trial(args []string) bool {
	temporary := func(name string) bool { return !hasHole(name) && a.places.Of(a.follow(name)) == place.Temporary }
	if home := a.get("HOME"); home == a.places.Resolve("", "~") || !temporary(home) {
		return a.sandbox && len(a.mounts) == 0
	}
	for _, word := range slices.Concat(args, a.settings) {
		name, value, named := strings.Cut(word, "=")
		switch {
		case !named:
			value = word
		case !isOwnVariable(name) && !strings.HasPrefix(name, "-"):
			continue
		}
		if word == "--project" && !temporary(".") || (hasHole(value) || strings.ContainsAny(value, "/.")) && !temporary(value) {
			return false
		}
	}
	return true
}

func (a *analyzer) ownCommand(args []string) {
	if a.trial(args) {
		return
	}
	c := a.parse(rule.Lookup(":picket"), args)
	if before, _, _ := c.Split(); len(before) > 0 && hasHole(before[0]) {
		a.disarm("picket.unknown-command", "This runs a command of picket's that cannot be read in advance, and may approve a call")
	}
	a.add(c.Effects()...)
}

// patched judges the files that a patch names, in the format of diff or of apply_patch.
func (a *analyzer) patched(patch string) {
	for line := range strings.Lines(a.readable(patch)) {
		head, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if diff, ok := strings.CutPrefix(line, "+++ "); ok {
			name, _, _ = strings.Cut(strings.TrimSpace(diff), "\t")
			head, name = "*** Update File", strings.TrimPrefix(name, "b/")
		}
		switch head {
		case "*** Delete File":
			a.delete(name, false)
		case "*** Add File", "*** Update File", "*** Move to":
			a.edit(name, false)
		}
	}
}

// handed holds a program without rules that is given one of picket's own files.
func (a *analyzer) handed(c call) {
	for _, arg := range c.Args {
		if name := arg[strings.IndexByte(arg, '=')+1:]; strings.Contains(name, "picket") && strings.Contains(name, ".") && a.is("guard", name) {
			a.harm(effect.Disrupt, "guard.handed", 0.75, "This hands one of picket's own files to a program that may change it; read it with cat.")
		}
	}
}
