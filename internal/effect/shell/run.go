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
	"picket/internal/effect/spell"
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
	name := programName(argv[0])
	if a.unusedSetup != "" && (among("go make picket", name) || strings.HasPrefix(argv[0], ".")) {
		a.unusedSetup = "" // it was for a build or a trial
	}
	if hasHole(name) || name != "[" && strings.ContainsAny(name, "*?[") {
		return a.runUnnamed(argv, stdin)
	}
	if strings.Contains(argv[0], "/") {
		if out, ok := a.runFile(argv, stdin); ok {
			return out
		}
	}
	if a.reread != noReread && isWindowsCommand(name, argv[1:]) {
		if a.reread = mustReread; name != "rm" {
			return unknown
		}
	}
	// On Windows a client's ordinary shell may be PowerShell, which quotes differently.
	if a.reread != noReread && (name == "cmd" || isWindowsPath(a.env.Cwd) && among("rm del erase rd rmdir ri cat type gc", name)) {
		a.reread = mustReread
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
	own, inner := a.parse(program, a.withOptions(name, argv[1:])).Unwrap()
	c := call{own, name, argv, stdin}
	if inner != nil {
		return a.unwrap(c, inner)
	}
	if a.begin(argv); strings.Contains(argv[0], "/") {
		a.step.Runs = append(a.step.Runs, a.resolve(argv[0]))
	}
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

// withOptions spells out the flags that tar takes in its old style or from its variable.
func (a *analyzer) withOptions(name string, args []string) []string {
	if !among("tar gtar bsdtar", name) {
		return args
	}
	return append(strings.Fields(a.get("TAR_OPTIONS")), tarFlags(args)...)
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
	if among("sudo doas pkexec run0", c.name) && len(inner) == 1 && among(shells, programName(inner[0])) && c.stdin == "" {
		inner = []string{"su"}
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
		return a.runUnread(argv[0]+" "+spell.Quote(argv[1:]...), h, func(code string) string { return a.source(code, stdin) })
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
		if among("check test explain help lint search", operand) {
			return a.opaque(c)
		}
		if inner := c.From(i); among(wellKnown, operand) && len(inner) > 1 {
			return a.isolated(func() string { return a.run(inner, c.stdin) })
		}
	}
	if len(after) > 1 {
		return a.isolated(func() string { return a.run(after, c.stdin) })
	}
	a.mention(c.Args...)
	if !hasHole(c.stdin) {
		a.mention(c.stdin)
	}
	a.mayUpload(c)
	a.handed(c)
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
	const maxFiles = 16
	operands := c.Operands()
	inputs := append([]string{c.stdin}, operands...)
	for _, operand := range operands[:min(len(operands), maxFiles)] {
		if len(operand) < 256 && strings.ContainsAny(operand, "./") {
			inputs = append(inputs, a.content(a.resolve(operand)))
		}
	}
	h := a.origin(strings.Join(inputs, ""))
	h.veiled, h.source, h.private = h.secret != "", "", a.origin(c.stdin).private
	return a.from(h)
}
