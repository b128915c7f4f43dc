package shell

import (
	"slices"
	"strings"
)

// State that a subshell forgets is kept with the variables, under names that no
// variable can have.
const (
	cwdKey      = ".cwd"
	paramsKey   = "@"
	errexitKey  = ".errexit"
	nounsetKey  = ".nounset"
	xtraceKey   = ".xtrace"
	readonlyKey = ".readonly."
)

type variable struct {
	set    bool
	values []string // one, unless it is an array
	// other is what it holds if a condition went the other way.
	other []string
}

type scope struct {
	vars   map[string]variable
	trail  []change // lets a subshell be undone in time proportional to what it did
	locals []change // of the function being run
	// settings are the NAME=value pairs given to commands, latest last.
	settings []string
}

type change struct {
	name string
	old  variable
}

func (s *scope) set(name string, values ...string) {
	if !s.vars[readonlyKey+name].set {
		s.store(name, variable{set: true, values: values})
	}
}

func (s *scope) store(name string, v variable) {
	s.trail = append(s.trail, change{name, s.vars[name]})
	put(&s.vars, name, v)
}

// export notes a setting for the commands that follow.
func (s *scope) export(name, value string) {
	const keep = 64
	if n := len(s.settings); n >= keep && !isOwnVariable(name) {
		return
	} else if n >= 2*keep {
		s.settings = s.settings[n-keep:]
	}
	s.settings = append(slices.Clip(s.settings), name+"="+value)
}

// isolated runs f as a subshell.
func (a *analyzer) isolated(f func() string) string {
	mark, settings := len(a.trail), a.settings
	out := f()
	for _, c := range slices.Backward(a.trail[mark:]) {
		a.vars[c.name] = c.old
	}
	a.trail, a.settings = a.trail[:mark], settings
	return out
}

// perhaps notes that the assignments since mark may not have happened.
func (a *analyzer) perhaps(mark int) {
	a.spend(len(a.trail) - mark)
	for _, c := range slices.Backward(a.trail[mark:]) {
		if v := a.vars[c.name]; c.old.set && c.name[0] != '.' && !slices.Equal(v.values, c.old.values) && !slices.ContainsFunc(c.old.values, hasHole) {
			v.other = c.old.values
			a.vars[c.name] = v
		}
	}
}

func (a *analyzer) lookup(name string) ([]string, bool) {
	v := a.vars[name]
	if v.other != nil {
		if a.ambiguous = true; a.otherwise {
			return v.other, true
		}
	}
	return v.values, v.set
}

func (a *analyzer) get(name string) string {
	if values, _ := a.lookup(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (a *analyzer) cwd() string {
	if v := a.vars[cwdKey]; a.otherwise && v.other != nil {
		return v.other[0]
	}
	return a.vars[cwdKey].values[0]
}

// variable returns the values of a variable, which is a hole if the script did not set it.
func (a *analyzer) variable(name string) []string {
	if values, ok := a.lookup(name); ok {
		return values
	}
	value := ""
	switch name {
	case "PWD":
		value = a.cwd()
	case "IFS":
		value = " \t\n"
	case "TMPDIR", "TMP", "TEMP", "RUNNER_TEMP":
		value = "/tmp/"
	case "USER", "LOGNAME", "USERNAME":
		home := a.get("HOME")
		value = home[strings.LastIndexByte(home, '/')+1:]
	case "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_CACHE_HOME":
		value = a.places.Resolve("", "$"+name)
	case "XDG_STATE_HOME":
		value = a.get("HOME") + "/.local/state"
	case "CLAUDE_PROJECT_DIR", "GITHUB_WORKSPACE":
		value = a.places.Resolve("", ".")
	case "SHELL", "BASH":
		value = "/bin/bash"
	case "env", "_", "true", "false", "null": // PowerShell's, within a POSIX string
		value = "$" + name
	default:
		h := hole{show: "$" + name, variable: true, mayBeEmpty: a.get(nounsetKey) == "" && !among("$ ! ? # RANDOM UID PPID HOSTNAME", name)}
		if secret, plain := secretName(name); secret {
			h.secret, h.service, h.veiled = "the secret in $"+name, name, !plain
		}
		value = a.newHole(h)
		put(&a.vars, name, variable{set: true, values: []string{value}})
	}
	return []string{value}
}

// assure notes that the script has checked that a variable is not empty.
func (a *analyzer) assure(name string) {
	if values := a.variable(name); len(values) == 1 && hasHole(values[0]) {
		a.set(name, a.nonEmpty(values[0]))
	}
}

func (a *analyzer) nonEmpty(text string) string {
	return a.fill(text, func(h hole, self string) string {
		if !h.mayBeEmpty {
			return self
		}
		h.mayBeEmpty = false
		return a.newHole(h)
	})
}
