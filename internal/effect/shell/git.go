package shell

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/repo"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

func (a *analyzer) gitCommand(c call) string {
	words := c.From(0)
	if len(words) == 0 {
		return unknown
	}
	global := a.parse(c.rules(), c.Args[:len(c.Args)-len(words)])
	return a.isolated(func() string {
		step := a.step
		for _, dir := range global.Values("-C|--work-tree") {
			a.chdir(dir)
		}
		for _, setting := range global.Values("-c") {
			key, value, _ := strings.Cut(setting, "=")
			switch key = strings.ToLower(key); {
			case strings.HasPrefix(key, "gc.") && strings.Contains(key, "expire") && among("now all 0", value) && words[0] == "gc":
				return a.run([]string{"git", "gc", "--prune=now"}, "")
			case key == "alias."+words[0] && !strings.HasPrefix(value, "!"):
				return a.source("git "+value+" "+spell.Quote(words[1:]...), c.stdin)
			case key == "alias."+words[0], among("core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external credential.helper", key):
				a.print(a.code("shell", strings.TrimPrefix(value, "!"), "", false))
			}
		}
		a.step = step
		sub := a.parse(rule.Lookup(":git-"+words[0]), words[1:])
		if !sub.Rehearsal() {
			a.gitDiscards(words[0], sub)
		}
		if out, ok := a.gitFlow(words[0], sub, c.stdin); ok {
			return out
		}
		return a.use(c)
	})
}

// gitFlow follows data into and out of a repository.
func (a *analyzer) gitFlow(verb string, c *rule.Command, stdin string) (out string, ok bool) {
	operands := c.Operands()
	switch verb {
	case "rev-parse":
		if c.Has("--show-toplevel") && a.places.Root() != "" {
			return a.places.Root() + "\n", true
		}
	case "ls-files":
		if len(operands) == 0 && !c.Has("-d|--deleted|-i|--ignored") {
			return "*\n", true
		}
	case "init":
		a.create(a.resolve(append(operands, ".")[0]))
	case "clone", "push", "fetch", "pull", "ls-remote":
		for _, operand := range operands {
			if host, remote := remoteHost(operand); remote && spell.Within(operand, "@ ://") {
				a.send(message{hosts: a.contact(host), field: "url", text: operand, signsIn: true})
			}
		}
		if verb == "clone" && len(operands) > 1 {
			a.create(a.resolve(operands[len(operands)-1]))
		}
	case "apply", "am":
		if !c.Has("--check|--stat") {
			a.patched(a.readAll(operands, stdin))
		}
	case "add", "stage":
		a.gitAdd(c)
	case "commit":
		a.gitAdd(c)
		for _, file := range c.Values("-F|--file") {
			a.commit(a.read(file, stdin))
		}
	case "show", "cat-file":
		for _, operand := range operands {
			if _, file, ok := strings.Cut(operand, ":"); ok && file != "" && a.places.Secret(a.resolve(file)) {
				return a.read(file, ""), true
			} else if ok && file != "" && a.captured {
				return a.newHole(hole{committed: true}), true
			}
		}
	case "diff", "log", "grep", "blame":
		if c.Has("--no-index") {
			return a.derived(a.readAll(operands, stdin)), true
		}
		if c.Has("--stat|--name-only|--name-status|--quiet|-q|-l|-c") || verb == "log" && !c.Has("-p|--patch") {
			break
		}
		if verb == "grep" && len(operands) > 0 {
			operands = operands[1:]
		}
		if at := slices.IndexFunc(operands, func(name string) bool { return !strings.HasPrefix(name, ":") && a.is("credential", name) }); at >= 0 {
			return a.derived(a.read(operands[at], "")), true
		}
	case "archive", "bundle":
		return a.newHole(hole{private: "an archive of the repository"}), true
	}
	return "", false
}

func (a *analyzer) gitAdd(c *rule.Command) {
	if c.Rehearsal() || c.Has("-n") {
		return
	}
	names := c.Operands()
	everything := c.Has("-A|--all") && len(names) == 0 || slices.Contains(names, ".")
	if everything {
		a.state().addedAll = true
		names = append(names, a.marked...)
		if env := a.resolve(".env"); exists(env) && !a.remote {
			names = append(names, env)
		}
	}
	for _, name := range names {
		abs := a.resolve(name)
		h := a.origin(a.content(abs))
		if h.secret == "" || h.veiled || name == "." || !a.spend(commandWork) || name == abs && !strings.HasPrefix(abs, a.cwd()+"/") {
			continue
		}
		if r := a.repo(); c.Has("-f|--force") || r.Ignored(abs) != repo.Yes && r.Tracked(abs) != repo.Yes {
			a.harm(effect.Expose, "secret.stage", 0.85, "This stages "+h.secret+" for a commit; add the file to .gitignore instead.")
		}
	}
}

func (a *analyzer) repo() *repo.Repo { return a.places.Repo(a.cwd()) }
