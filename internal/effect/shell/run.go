package shell

import (
	"context"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/sql"
)

// wellKnown programs are looked for behind a glob, and in the arguments of a
// program that may be a wrapper.
const wellKnown = "rm git sh bash zsh sudo dd curl wget kubectl docker terraform aws gcloud psql mysql find shred chmod rsync picket"

// programName reduces the first word of a command to the name that rules use.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if ext := path.Ext(name); among(".exe .cmd .bat .com", ext) || name == "manage.py" || name == "django-admin.py" || strings.HasPrefix(name, "kafka-") {
		name = strings.TrimSuffix(name, ext)
	}
	if strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	if bare := strings.TrimRight(name, "0123456789."); among("python pypy ruby perl php node bash ksh zsh pip", bare) {
		return bare
	}
	return strings.TrimPrefix(name, "=") // zsh's =rm
}

// A call is one run of a program.
type call struct {
	*rule.Command
	name  string
	argv  []string
	stdin string
}

func (c call) selected(verb rule.Verb) []string {
	words, _ := c.Selected(verb)
	return words
}

func (c call) does(verb rule.Verb) bool {
	_, applies := c.Selected(verb)
	return applies
}

// run interprets one program or builtin, and returns its output.
func (a *analyzer) run(argv []string, stdin string) string {
	if len(argv) == 0 || !a.spend(commandWork+16*len(argv)+len(stdin)) || !a.enter() {
		return ""
	}
	defer a.leave()
	a.unusedSetup = ""
	name := programName(argv[0])
	if hasHole(name) || name != "[" && strings.ContainsAny(name, "*?[") {
		return a.runUnnamed(argv, stdin)
	}
	if strings.Contains(argv[0], "/") {
		if out, ok := a.runFile(argv, stdin); ok {
			return out
		}
	}
	if isWindowsCommand(name, argv[1:]) {
		a.sawWindows = true
	}
	return a.runAs(name, argv, stdin)
}

func (a *analyzer) parse(program *rule.Program, args []string) *rule.Command {
	return program.Parse(args, rule.Context{Env: a.settings, Is: a.is})
}

func (a *analyzer) runAs(name string, argv []string, stdin string) string {
	if out, ok := a.builtin(name, argv, stdin); ok {
		return out
	}
	program := rule.Lookup(name)
	own, inner := a.parse(program, argv[1:]).Unwrap()
	c := call{own, name, argv, stdin}
	if inner != nil {
		return a.unwrap(c, inner)
	}
	a.begin(argv)
	a.add(c.Effects()...)
	a.protect(c)
	if out, ok := a.special(c); ok {
		return out
	}
	if program == nil {
		return a.stranger(c)
	}
	return a.use(c)
}

func (a *analyzer) unwrap(c call, inner []string) string {
	effects := c.Effects()
	if len(effects) > 0 || c.does(rule.Remote) || c.does(rule.Sandbox) {
		a.begin(c.argv[:len(c.argv)-len(inner)])
		a.add(effects...)
	}
	if c.name == "command" || c.name == "builtin" {
		return a.run(inner, c.stdin)
	}
	return a.elsewhere(c, func() string {
		for _, dir := range c.selected(rule.Chdir) {
			a.chdir(dir)
		}
		if inner[0] == "--" {
			inner = inner[1:]
		}
		inner = a.leadingSettings(inner)
		if len(inner) == 1 && strings.Contains(inner[0], " ") { // given as one string
			return a.source(inner[0], c.stdin)
		}
		return a.run(inner, c.stdin)
	})
}

// leadingSettings applies the NAME=value words before a command, and returns the command.
func (a *analyzer) leadingSettings(argv []string) []string {
	for ; len(argv) > 0; argv = argv[1:] {
		name, value, ok := strings.Cut(argv[0], "=")
		if !ok || !syntax.ValidName(name) {
			break
		}
		a.set(name, value)
		a.setting(name, value)
	}
	return argv
}

// elsewhere runs f in a child process, on the machine where c runs its commands.
func (a *analyzer) elsewhere(c call, f func() string) string {
	sandbox := c.does(rule.Sandbox)
	if !sandbox && !c.does(rule.Remote) {
		return a.isolated(f)
	}
	// That machine's state cannot be looked at.
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	env := effect.Env{Cwd: "/app", Home: "/home/remote"}
	if c.does(rule.Host) {
		env.Cwd = env.Home
	}
	here := a.machine
	there := machine{places: place.New(ctx, env), remote: true, sandbox: sandbox, outer: &here}
	for _, mount := range c.selected(rule.Mounts) {
		if outside, inside, ok := splitMount(mount); ok && strings.ContainsAny(outside, "/.~") {
			there.mounts = append(there.mounts, [2]string{path.Clean(inside), a.resolve(outside)})
		} else if ok {
			there.mounts = append(there.mounts, [2]string{path.Clean(inside), "/var/lib/docker/volumes/" + a.show(outside)})
		}
	}
	a.machine = there
	defer func() { a.machine = here }()
	return a.isolated(func() string {
		a.set(cwdKey, env.Cwd)
		a.set("HOME", env.Home)
		for _, dir := range c.Values("-w|--workdir") {
			a.chdir(dir)
		}
		return f()
	})
}

func splitMount(mount string) (outside, inside string, ok bool) {
	if !strings.Contains(mount, "=") {
		outside, inside, ok = strings.Cut(mount, ":")
		inside, options, _ := strings.Cut(inside, ":")
		return outside, inside, ok && options != "ro"
	}
	for option := range strings.SplitSeq(mount, ",") {
		if key, value, _ := strings.Cut(option, "="); among("source src", key) {
			outside = value
		} else if among("target dst destination", key) {
			inside = value
		}
	}
	return outside, inside, outside != "" && inside != ""
}

// runUnnamed judges a command whose program is not spelled out.
func (a *analyzer) runUnnamed(argv []string, stdin string) string {
	name := programName(argv[0])
	if !hasHole(name) {
		for known := range strings.SplitSeq(wellKnown+" cat nc base64 python", " ") {
			if ok, _ := path.Match(name, known); ok && len(name) > 1 {
				return a.runAs(known, argv, stdin)
			}
		}
		a.begin(argv)
		return unknown
	}
	a.begin(argv)
	if h := a.origin(argv[0]); h.unread != "" {
		return a.runUnread(argv[0]+" "+quote(argv[1:]...), h, func(code string) string { return a.source(code, stdin) })
	}
	a.harm(effect.RunUnread, "shell.unknown-program", 0.4, "This runs a program whose name is only known when the command runs.")
	if len(argv) > 1 && among("-rf -fr -Rf -rfv", argv[1]) {
		return a.runAs("rm", argv, stdin)
	}
	return a.stranger(call{a.parse(nil, argv[1:]), name, argv, stdin})
}

// stranger judges a program that has no rules.
func (a *analyzer) stranger(c call) string {
	a.add(a.parse(rule.Lookup(":unknown"), c.Args).Effects()...)
	if strings.Contains(c.argv[0], "/") || strings.Contains(c.name, ".") {
		a.judgeName(c.argv)
	}
	// It may be a wrapper.
	before, after, _ := c.Split()
	for i, operand := range before[:min(len(before), 3)] {
		if inner := c.From(i); among(wellKnown, operand) && len(inner) > 1 {
			return a.isolated(func() string { return a.run(inner, c.stdin) })
		}
	}
	if len(after) > 1 {
		return a.isolated(func() string { return a.run(after, c.stdin) })
	}
	return a.opaque(c)
}

// judgeName judges a script by what it is called.
func (a *analyzer) judgeName(argv []string) {
	name := programName(argv[0])
	args := slices.Concat([]string{strings.TrimSuffix(name, path.Ext(name))}, argv[1:])
	a.add(a.parse(rule.Lookup(":task"), args).Effects()...)
}

// opaque is the output of a program that may have worked its input or its
// arguments into it, but is not known to show them.
func (a *analyzer) opaque(c call) string {
	if !a.captured {
		return ""
	}
	input := c.stdin
	for _, operand := range c.Operands() {
		if input += a.derived(operand); len(operand) < 256 && len(input) < len(c.stdin)+256 && strings.ContainsAny(operand, "./") {
			input += a.content(a.resolve(operand))
		}
	}
	h := a.origin(input)
	h.veiled, h.local, h.private = h.secret != "", false, a.origin(c.stdin).private
	return a.from(h)
}

// use applies what the rules say that c does with its arguments.
func (a *analyzer) use(c call) string {
	if c.does(rule.Quiet) {
		return unknown
	}
	out, known := a.produce(c)
	if sent, ok := a.transmit(c); ok {
		out, known = sent, true
	}
	if !c.Rehearsal() {
		a.query(c)
	}
	if code := c.selected(rule.Shell); len(code) > 0 {
		out, known = a.elsewhere(c, func() string { return a.code("shell", a.text(c, code), c.stdin, false) }), true
	}
	if !known {
		out = a.opaque(c)
		if c.does(rule.Writes) && c.stdin != "" {
			out = a.derived(c.stdin)
		}
	}
	return a.changeFiles(c, out)
}

// text joins selected words, among which "-" stands for the input.
func (a *analyzer) text(c call, words []string) string {
	if i := slices.Index(words, rule.Stdin); i >= 0 {
		words = slices.Clone(words)
		words[i] = c.stdin
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// produce returns c's output, if the rules say what it is made of.
func (a *analyzer) produce(c call) (out string, known bool) {
	files, reads := c.Selected(rule.Reads)
	packed, packs := c.Selected(rule.Packs)
	passes, decodes := c.does(rule.Passes), c.does(rule.Decodes)
	switch {
	case c.does(rule.Secret) && !c.Rehearsal():
		words := a.show(strings.Join(c.argv[:min(len(c.argv), 3)], " "))
		return a.newHole(hole{secret: "the secret that `" + brief(words) + "` gives", service: a.show(strings.Join(c.argv, " "))}), true
	case c.does(rule.Records):
		return a.newHole(hole{private: "a dump of the database"}), true
	case !reads && !packs && !passes && !decodes:
		return "", false
	}
	out = a.readAll(append(files, packed...), c.stdin)
	switch {
	case decodes:
		return a.decode(c, out), true
	case passes:
		return out, true
	case packs:
		return a.archive(packed, out), true
	}
	return a.derived(out), true
}

// query judges the SQL and the other database commands that c is given.
func (a *analyzer) query(c call) {
	scripts := c.selected(rule.SQL)
	for _, file := range c.selected(rule.SQLFile) {
		scripts = append(scripts, a.read(file, c.stdin))
	}
	if len(scripts) > 1 && !hasHole(c.stdin) { // an unquoted statement
		scripts = append(scripts, strings.Join(slices.Concat(scripts[:1], c.Operands()), " "))
	}
	for _, script := range scripts {
		script = a.readable(a.text(c, []string{script}))
		if command, ok := strings.CutPrefix(script, `\!`); ok {
			a.source(command, "")
		} else if script != "" {
			a.add(sql.Effects(a.show(script))...)
		}
	}
	if script := a.readable(a.text(c, c.selected(rule.NoSQL))); script != "" {
		a.add(sql.NoSQL(a.show(script))...)
	}
}

// is answers the @classes of rule patterns.
func (a *analyzer) is(class, word string) bool {
	switch {
	case class == "unknown":
		return hasHole(word)
	case class == "remote":
		return (strings.Contains(word, "://") || strings.Contains(word, "/") && strings.Contains(hostOf(word), ".")) &&
			!strings.ContainsAny(word, " {") && !loopback(hostOf(word)) && !hasHole(hostOf(word))
	case word == "" || word[0] == '-' || len(word) > 4096:
		return false
	case class == "broad":
		return a.broad(a.resolve(a.emptied(word)))
	case startsWithHole(word):
		return false
	}
	return a.places.Of(a.resolve(word)).String() == class
}
