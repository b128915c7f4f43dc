package shell

import (
	"os"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// builtin interprets the commands that shape the script's own state or make
// text, which need no rules.
func (a *analyzer) builtin(name string, argv []string, stdin string) (out string, ok bool) {
	args := argv[1:]
	switch name {
	case "env":
		return a.isolated(func() string { return a.envCommand(argv, stdin) }), true
	case "eval":
		if len(args) > 0 && args[0] == "--" {
			args = args[1:]
		}
		return a.code("shell", strings.Join(args, " "), stdin, false), true
	case "echo", "print", "printf", "cd", "pushd", "popd", "pwd", "read", "mapfile", "readarray", "set", "unset", "shift", "alias", "trap",
		"printenv", "export", "mktemp", "mkdir", "mkfifo", "dirname", "basename", "realpath", "readlink", "whoami", "[":
	default:
		return "", false
	}
	a.begin(argv)
	if among("echo print printf", name) {
		if out = echo(args); name == "printf" {
			out = a.printf(args)
		}
		if !a.captured {
			a.mention(out)
		}
		return out, true
	}
	c := a.parse(rule.Lookup(":"+name), args)
	operands := c.Operands()
	for _, fd := range c.Values("-u") {
		if open := a.get(".fd" + fd); open != "" {
			stdin = a.read(open, stdin)
		}
	}
	switch name {
	case "cd", "pushd":
		a.chdir(append(operands, a.get("HOME"))[0])
	case "popd":
		a.chdir("-")
	case "pwd":
		return a.cwd() + "\n", true
	case "whoami":
		return a.variable("USER")[0] + "\n", true
	case "read":
		a.readLine(operands, stdin)
	case "mapfile", "readarray":
		if name := append([]string{"MAPFILE"}, operands...)[len(operands)]; syntax.ValidName(name) {
			a.set(name, items(stdin)...)
		}
	case "set":
		return a.setCommand(args), true
	case "unset":
		for _, name := range operands {
			if delete(a.functions, name); syntax.ValidName(name) && name != "IFS" && !c.Has("-f") {
				a.set(name, "")
				a.setting(name, "")
			}
		}
	case "shift":
		if params, known := a.lookup(paramsKey); known && len(params) > 0 {
			a.set(paramsKey, params[1:]...)
		}
	case "alias":
		for _, definition := range operands {
			if name, text, ok := strings.Cut(definition, "="); ok {
				put(&a.aliases, name, text)
			}
		}
	case "trap":
		if len(operands) > 1 {
			a.isolated(func() string { return a.code("shell", operands[0], "", false) })
		}
	case "printenv":
		return a.environment(operands), true
	case "export":
		a.leadingSettings(operands)
	case "mktemp":
		a.serial++
		abs := "/tmp/tmp." + strconv.Itoa(a.serial)
		put(&a.made, abs, true)
		return abs + "\n", true
	case "mkfifo":
		for _, name := range operands {
			put(&a.pipes, a.resolve(name), nil)
		}
	case "mkdir":
		for _, dir := range operands {
			a.edit(dir, true)
			a.create(a.resolve(dir))
		}
	case "dirname", "basename", "realpath", "readlink":
		return a.pathCommand(name, operands), true
	}
	return "", true
}

func (a *analyzer) pathCommand(name string, operands []string) string {
	if len(operands) == 0 {
		return ""
	}
	word := operands[0]
	if _, isUnknown := a.only(word); isUnknown || startsWithHole(word) && name != "basename" {
		return a.nonEmpty(unknown) + "\n"
	}
	switch name {
	case "dirname":
		return path.Dir(strings.TrimSuffix(word, "/")) + "\n"
	case "basename":
		return path.Base(word) + "\n"
	}
	return a.follow(word) + "\n"
}

func (a *analyzer) chdir(dir string) {
	old := a.cwd()
	switch dir {
	case "-":
		dir = a.variable("OLDPWD")[0]
	case "":
		return
	}
	abs := a.follow(dir)
	if startsWithHole(dir) {
		abs = nowhere
	}
	a.set("OLDPWD", old)
	a.set(cwdKey, abs)
	if h, ok := a.only(dir); ok && h.mayBeEmpty { // cd "" stays where it is
		a.store(cwdKey, variable{set: true, values: []string{abs}, other: []string{old}})
	}
}

// doubtChdir notes that the commands after an unchecked cd run in the old folder if it fails.
func (a *analyzer) doubtChdir(old string) {
	now := a.cwd()
	if now == old || a.get(errexitKey) != "" || a.remote || a.created(now) || strings.ContainsAny(now, "*$") {
		return
	}
	if _, err := os.Stat(now); os.IsNotExist(err) && exists(old) {
		a.store(cwdKey, variable{set: true, values: []string{now}, other: []string{old}})
	}
}

func echo(args []string) string {
	end, escapes := "\n", false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
		args = args[1:]
	}
	text := strings.Join(args, " ")
	if escapes {
		text = unescape(text)
	}
	return text + end
}

func (a *analyzer) printf(args []string) string {
	if len(args) > 2 && args[0] == "-v" && args[1] != "" && args[1][0] != '.' && args[2] != "-v" {
		a.set(args[1], a.printf(args[2:]))
		return ""
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	format, args := unescape(args[0]), args[1:]
	var out strings.Builder
	for a.spend(len(format) + 1) {
		left := len(args)
		for rest := format; rest != ""; {
			before, spec, found := strings.Cut(rest, "%")
			out.WriteString(before)
			verb := strings.TrimLeft(spec, "-+ #0123456789.")
			if !found || verb == "" {
				break
			}
			switch rest = verb[1:]; {
			case verb[0] == '%':
				out.WriteByte('%')
			case len(args) == 0:
			case verb[0] == 'b':
				out.WriteString(unescape(args[0]))
				args = args[1:]
			case strings.Contains(spec[:len(spec)-len(verb)], ".") && hasHole(args[0]):
				out.WriteString(a.veiled(args[0]))
				args = args[1:]
			default:
				out.WriteString(args[0])
				args = args[1:]
			}
		}
		if len(args) == 0 || len(args) == left {
			break
		}
	}
	return out.String()
}

func (a *analyzer) readLine(names []string, stdin string) {
	line, _, _ := strings.Cut(stdin, "\n")
	if line = strings.Trim(line, " \t\x00"); line == "" {
		line = unknown
	}
	line = a.nonEmpty(line)
	for i, name := range names {
		if name == "" || name[0] == '.' {
			continue
		}
		value := line
		if first, rest, ok := strings.Cut(line, " "); ok && i+1 < len(names) {
			value, line = first, strings.TrimLeft(rest, " ")
		}
		if h, ok := a.only(value); ok && i == 0 && len(names) > 1 && h.secret != "" {
			value = a.nonEmpty(a.veiled(value)) // the name in NAME=value
		}
		a.set(name, value)
	}
}

func (a *analyzer) setCommand(args []string) string {
	if len(args) == 0 {
		return a.environment(nil)
	}
	for i, arg := range args {
		switch {
		case arg == "--":
			a.set(paramsKey, args[i+1:]...)
			return ""
		case i == 0 && arg != "" && arg[0] != '-' && arg[0] != '+':
			a.set(paramsKey, args...)
			return ""
		}
		if arg == "errexit" || strings.HasPrefix(arg, "-") && strings.Contains(arg, "e") {
			a.set(errexitKey, "on")
		}
		if arg == "nounset" || strings.HasPrefix(arg, "-") && strings.Contains(arg, "u") {
			a.set(nounsetKey, "on")
		}
		if flag := args[max(0, i-1)]; arg == "xtrace" {
			a.set(xtraceKey, flag[:min(1, len(flag))])
		} else if strings.Contains(arg, "x") && strings.ContainsAny(arg[:1], "+-") {
			a.set(xtraceKey, arg[:1])
		}
	}
	return ""
}

func (a *analyzer) envCommand(argv []string, stdin string) string {
	own, inner := a.parse(rule.Lookup("env"), argv[1:]).Unwrap()
	for _, dir := range own.Values("-C|--chdir") {
		a.chdir(dir)
	}
	if len(inner) > 0 && inner[0] == "-" {
		inner = inner[1:]
	}
	if split := own.Values("-S|--split-string"); len(split) > 0 {
		return a.source(split[0]+" "+spell.Quote(inner...), stdin)
	}
	for inner = a.leadingSettings(inner); len(inner) > 1 && startsWithHole(inner[0]) && a.origin(inner[0]).source != ""; {
		inner = a.leadingSettings(inner[1:]) // env $(cat .env) command
	}
	if len(inner) > 0 {
		return a.run(inner, stdin)
	}
	if a.begin(argv); own.Has("-i|--ignore-environment|--help|--version") {
		return unknown
	}
	return a.environment(nil)
}
