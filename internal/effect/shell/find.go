package shell

import (
	"slices"
	"strings"
)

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
