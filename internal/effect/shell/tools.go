package shell

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"picket/internal/effect/rule"
)

func (c call) rules() *rule.Program { return rule.Lookup(c.name) }

// special interprets the programs whose arguments are a language of their own.
func (a *analyzer) special(c call) (out string, ok bool) {
	switch c.name {
	case "git":
		return a.gitCommand(c), true
	case "find", "gfind":
		return a.find(c), true
	case "fd", "fdfind":
		return a.fd(c), true
	case "ls":
		return a.list(c), true
	case "xargs", "gxargs", "parallel":
		return a.each(c), true
	case "grep", "egrep", "fgrep", "ggrep", "zgrep", "rg", "ag", "ack", "select-string", "findstr":
		return a.grep(c), true
	case "sed", "gsed":
		return a.sed(c), true
	case "awk", "gawk", "mawk", "nawk":
		return a.awk(c), true
	case "cut":
		input := a.readAll(c.Operands(), c.stdin)
		if slices.Equal(c.Values("-f|--fields"), []string{"1"}) || c.Has("-c|-b") {
			return a.veiled(input), true
		}
		return a.derived(input), true
	case "tar", "gtar", "bsdtar":
		return a.tar(c), true
	case "ln":
		a.link(c)
		return "", true
	case "ssh", "autossh", "mosh", "dbclient":
		return a.ssh(c), true
	case "socat":
		return a.socat(c), true
	case "pgrep", "pidof":
		if rule.Mentions(strings.Join(c.Args, " "), "picket") {
			return a.newHole(hole{show: ownProcess}), true
		}
		return unknown, true
	case "which", "command":
		return "/usr/local/bin/" + pick(c.Operands(), 0)[0] + "\n", true
	}
	return a.interpret(c)
}

// items splits a list of names.
func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '\n' || r == 0 })
}

func (a *analyzer) list(c call) string {
	if !a.captured || c.Has("-l") {
		return unknown
	}
	names := c.Operands()
	if len(names) == 0 {
		return "*\n"
	}
	if c.Has("-d") || strings.Contains(names[0], "*") {
		return strings.Join(names, "\n") + "\n"
	}
	return unknown
}

// found spells what a search finds as globs.
func found(roots, names []string, shallow bool) []string {
	var globs []string
	for _, root := range roots {
		root = strings.TrimSuffix(root, "/")
		if len(names) == 0 {
			globs = append(globs, root+"/*")
		}
		for _, name := range names {
			if shallow || name == "*" {
				globs = append(globs, root+"/"+name)
			} else {
				globs = append(globs, root+"/**/"+name)
			}
		}
	}
	return globs
}

func (a *analyzer) find(c call) string {
	args := c.Args
	for len(args) > 0 && among("-H -L -P -E -x -s --", args[0]) {
		args = args[1:]
	}
	var roots, names []string
	for ; len(args) > 0 && !strings.HasPrefix(args[0], "-") && !among("( !", args[0]); args = args[1:] {
		roots = append(roots, args[0])
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	var commands [][]string
	deletes, onlyEmpty, shallow, onlyFiles := false, false, false, false
	for i := 0; i < len(args); i++ {
		negated := i > 0 && among("! -not", args[i-1])
		next := pick(args, i+1)[0]
		switch args[i] {
		case "-name", "-iname", "-path", "-ipath", "-wholename":
			if i++; !negated {
				names = append(names, strings.TrimPrefix(strings.TrimPrefix(next, "*/"), "./"))
			}
		case "-prune":
			if among("-o -or", next) {
				names = nil
			}
		case "-maxdepth":
			shallow = next == "1"
		case "-type":
			onlyFiles = next == "f" && !negated
			onlyEmpty = onlyEmpty || next == "l" && !negated
		case "-empty", "-xtype":
			onlyEmpty = !negated
		case "-delete":
			deletes = true
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i++; i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}"); i++ {
			}
			commands = append(commands, args[start:i])
		}
	}
	if !a.spend(16 * len(roots) * len(names)) {
		return unknown
	}
	globs := found(roots, names, shallow)
	if onlyEmpty && !slices.Contains(args, "-o") {
		globs = []string{a.nonEmpty(unknown)}
	} else if deletes {
		for _, glob := range globs {
			a.delete(glob, len(names) == 0 || !onlyFiles && !strings.Contains(glob, "*."))
		}
	}
	if len(commands) == 0 {
		return strings.Join(globs, "\n") + "\n"
	}
	var out strings.Builder
	for _, command := range commands {
		out.WriteString(a.forEach(command, "{}", globs))
	}
	return out.String()
}

// forEach runs a command with each item in place of mark.
func (a *analyzer) forEach(command []string, mark string, list []string) string {
	var out strings.Builder
	for _, item := range list {
		argv := make([]string, len(command))
		for i, word := range command {
			argv[i] = a.replace(word, mark, item, -1)
		}
		// What a search lists includes everything below.
		if len(argv) > 1 && strings.HasSuffix(item, "/*") && among("rm chmod chown", programName(argv[0])) {
			argv = slices.Insert(argv, 1, "-R")
		}
		if out.WriteString(a.isolated(func() string { return a.run(argv, "") })); a.exhausted {
			break
		}
	}
	return out.String()
}

func (a *analyzer) fd(c call) string {
	at := slices.IndexFunc(c.Args, func(arg string) bool { return among("-x -X --exec --exec-batch", arg) })
	if at < 0 {
		at = len(c.Args)
	}
	own := a.parse(c.rules(), c.Args[:at])
	var names []string
	roots := own.Operands()
	if len(roots) > 0 {
		if pattern := strings.Trim(roots[0], "^$.*"); pattern != "" {
			names = []string{strings.ReplaceAll(strings.Replace(pattern, `\.`, "*.", 1), `\`, "")}
		}
		roots = roots[1:]
	}
	for _, extension := range own.Values("-e|--extension") {
		names = append(names, "*."+extension)
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if !a.spend(16 * len(roots) * len(names)) {
		return unknown
	}
	globs := found(roots, names, false)
	if at+1 >= len(c.Args) {
		return strings.Join(globs, "\n") + "\n"
	}
	return a.forEach(withMark(c.Args[at+1:]), "{}", globs)
}

func withMark(command []string) []string {
	if slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "{}") }) {
		return command
	}
	return append(slices.Clip(command), "{}")
}

// each interprets xargs and parallel.
func (a *analyzer) each(c call) string {
	command := c.From(0)
	own := a.parse(c.rules(), c.Args[:len(c.Args)-len(command)])
	input := a.readAll(own.Values("-a|--arg-file"), c.stdin)
	if at := slices.Index(command, ":::"); at >= 0 {
		command, input = command[:at], strings.Join(command[at+1:], "\n")
	}
	if input == "" {
		input = unknown
	}
	list := items(a.nonEmpty(input))
	marks := own.Values("-I|-J")
	if own.Has("-i|--replace") {
		marks = []string{"{}"}
	}
	switch {
	case c.name == "parallel" && len(command) == 0:
		return a.code("shell", input, "", true)
	case c.name == "parallel":
		return a.forEach([]string{"sh", "-c", strings.Join(withMark(command), " ")}, append(marks, "{}")[0], list)
	case len(command) == 0:
		return input
	case len(marks) > 0:
		return a.forEach(command, marks[0], list)
	case len(list) == 1 && strings.HasSuffix(list[0], "/*"):
		return a.forEach(append(slices.Clip(command), "\x00"), "\x00", list)
	case !own.Has("-0|--null|-d|--delimiter"):
		list = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(list, " ")))
	}
	return a.isolated(func() string { return a.run(slices.Concat(command, list), "") })
}

func (a *analyzer) grep(c call) string {
	patterns, files := c.Values("-e|--regexp|-pattern"), append(c.Operands(), c.Values("-path")...)
	if len(patterns) == 0 && len(files) > 0 && !c.Has("-f|--file|--files") {
		patterns, files = files[:1], files[1:]
	}
	input := a.readAll(files, c.stdin)
	pattern := strings.ToLower(strings.Join(patterns, " "))
	inverted := c.Has("-v|--invert-match")
	switch {
	case c.Has("-q|--quiet|-quiet|--silent|-c|--count|-l|-L|--files-with-matches|--files"):
		return unknown
	case len(files) == 0 && !hasHole(input) && !inverted && strings.HasSuffix(input, "*\n") && !strings.ContainsAny(pattern, "|[( "):
		return strings.TrimSuffix(input, "\n") + strings.Trim(strings.ReplaceAll(pattern, `\`, ""), "^$*") + "\n"
	case len(files) == 0 && !hasHole(input):
		return input
	case c.Has("-o|--only-matching") && strings.HasPrefix(pattern, "^") && !strings.Contains(pattern, ".*"):
		return a.veiled(input)
	}
	h := a.origin(input)
	picksSecrets := containsAny(pattern, "key secret token pass credential auth private aws stripe openai anthropic database_url")
	if picksSecrets && h.secret != "" {
		h.service, h.bulk = strings.ToUpper(pattern), h.bulk && len(files) == 0
	}
	h.veiled = h.secret != "" && (h.veiled || !picksSecrets && !inverted && len(strings.Trim(pattern, "^$.*=+ ")) > 0 && !strings.HasPrefix(pattern, "^["))
	return a.from(h)
}

func (a *analyzer) sed(c call) string {
	scripts, files := c.Values("-e|--expression"), slices.DeleteFunc(c.Operands(), func(word string) bool { return word == "" })
	if len(scripts) == 0 && len(files) > 0 && !c.Has("-f|--file") {
		scripts, files = files[:1], files[1:]
	}
	script := strings.Join(scripts, "\n")
	if command, ok := strings.CutPrefix(strings.TrimLeft(script, "0123456789"), "e "); ok {
		a.isolated(func() string { return a.source(command, "") })
	}
	if c.Has("-i|--in-place") {
		for _, file := range files {
			a.edit(file, false)
			a.step.Texts = append(a.step.Texts, a.inserted(file, script)...)
		}
		return ""
	}
	input := a.readAll(files, c.stdin)
	if containsAny(script, "=.* =.+ =).* =[^ :.*") && !strings.Contains(script, ".*=") { // it masks values
		return a.veiled(input)
	}
	return a.derived(input)
}

func (a *analyzer) awk(c call) string {
	program, files := "", c.Operands()
	if len(files) > 0 && !c.Has("-f") {
		program, files = files[0], files[1:]
	}
	if slices.Contains(c.Values("-i"), "inplace") {
		for _, file := range files {
			a.edit(file, false)
		}
	}
	input := a.readAll(files, c.stdin)
	if strings.Contains(program, "/inet/tcp/") {
		a.send(message{hosts: []string{someService}, field: "stdin", text: input})
	}
	for rest := program; ; {
		var ok bool
		if _, rest, ok = strings.Cut(rest, `system("`); !ok {
			break
		}
		call, after, _ := strings.Cut(rest, ")")
		command, more, _ := strings.Cut(strings.ReplaceAll(call, `\"`, "'"), `"`)
		if strings.Contains(more, "$") {
			command += strings.Join(items(input), " ")
		}
		a.print(a.isolated(func() string { return a.source(command, "") }))
		rest = after
	}
	if strings.Contains(program, "ENVIRON[") {
		_, name, _ := strings.Cut(program, `ENVIRON["`)
		name, _, _ = strings.Cut(name, `"`)
		input += a.environment(strings.Fields(name))
	}
	if strings.Contains(program, "$1") && !containsAny(program, "$0 $2 $NF") {
		return a.veiled(input)
	}
	return a.derived(input)
}

// decode is the result of undoing an encoding of input.
func (a *analyzer) decode(c call, input string) string {
	h := a.origin(input)
	if h.unread == "" {
		h.unread = "decoded by " + c.name
	}
	if !hasHole(input) {
		text := strings.Join(strings.Fields(input), "")
		var plain []byte
		switch c.name {
		case "xxd":
			plain, _ = hex.DecodeString(text) // as much as decodes is judged
		case "rev":
			plain = []byte(strings.TrimSpace(input))
			slices.Reverse(plain)
		case "tr", "iconv":
			plain = []byte(input)
		default:
			plain, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		}
		h.decoded = withoutHoles(string(plain))
	}
	return a.from(h)
}

func (a *analyzer) ssh(c call) string {
	words := c.From(0)
	if len(words) == 0 {
		return unknown
	}
	// Options may follow the host too.
	command := a.parse(c.rules(), words[1:]).From(0)
	c.Command = a.parse(c.rules(), c.Args[:len(c.Args)-len(command)])
	step := a.step
	step.Effects = nil
	a.add(c.Effects()...)
	for _, option := range c.Values("-o") {
		if name, value, _ := strings.Cut(option, "="); among("proxycommand localcommand", strings.ToLower(name)) {
			a.isolated(func() string { return a.source(value, "") })
		}
	}
	a.step = step
	hosts, code := a.contact(hostOf(words[0])), strings.Join(command, " ")
	a.send(message{hosts: hosts, field: "stdin", text: a.derived(c.stdin + code), backup: true})
	step.Outward = step.Outward && c.stdin != ""
	if len(hosts) == 0 {
		return a.isolated(func() string { a.chdir(a.get("HOME")); return a.code("shell", code, c.stdin, false) })
	}
	out := a.elsewhere(c, func() string {
		if code == "" {
			return a.code("shell", c.stdin, "", true)
		}
		return a.code("shell", code, c.stdin, false)
	})
	return out + a.download(hosts)
}

func (a *analyzer) socat(c call) string {
	var hosts []string
	input := c.stdin
	for _, address := range c.Operands() {
		kind, rest, _ := strings.Cut(address, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case among("file open gopen", kind):
			input += a.read(rest, "")
		case containsAny(kind, "tcp udp ssl") && !strings.Contains(kind, "-l"):
			hosts = append(hosts, a.contact(hostOf(rest))...)
		}
	}
	a.send(message{hosts: hosts[:min(len(hosts), maxHosts)], field: "stdin", text: input})
	return a.download(hosts)
}
