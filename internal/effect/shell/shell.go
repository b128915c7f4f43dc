// Package shell works out what a command line would do, without running it.
//
// It interprets the script over values that may be partly unknown (see [hole]):
// variables, folders, pipes and files written on the way are followed, and both
// sides of every condition are taken. What each program does with its arguments
// comes from package rule, and what a path is worth from package place.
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
)

// Past these bounds a command is held unread. The allowance of work grows with
// the command's length, so time stays linear however loops and variables multiply.
const (
	maxCommand  = 4 << 20
	maxSteps    = 50_000
	maxPaths    = 10_000 // looks at a path, of which a use takes a few
	maxPath     = 8192
	maxDepth    = 100
	baseWork    = 4 << 20
	workPerByte = 128
	commandWork = 256 // one simple command, in bytes
)

// Unparsed names the effect of a command that has a syntax error.
const Unparsed = "shell.syntax"

// Analyze returns the steps of a POSIX, bash or zsh command line. The context
// bounds only looks at local state.
func Analyze(ctx context.Context, command string, env effect.Env) []effect.Step {
	a, command := newAnalyzer(ctx, command, env)
	if !a.exhausted {
		a.print(a.source(command, ""))
	}
	return a.finish()
}

// AnalyzeWindows is [Analyze] for PowerShell and cmd.
func AnalyzeWindows(ctx context.Context, command string, env effect.Env) []effect.Step {
	a, command := newAnalyzer(ctx, command, env)
	if !a.exhausted {
		a.print(a.windows(command, "", eitherDialect))
	}
	return a.finish()
}

type analyzer struct {
	env effect.Env
	machine
	scope

	steps []*effect.Step
	step  *effect.Step // the latest, which effects go to
	holes []hole

	functions map[string]*syntax.Stmt
	aliases   map[string]string
	running   []string // functions, aliases and scripts being interpreted
	git       gitState

	depth, work, paths int
	exhausted          bool
	reread             rereading
	missing            string // a file that the running branch has found not to exist
	unusedSetup        string // a variable of picket's, exported with no build or trial after it
	otherwise          bool   // variables give their alternative values
	ambiguous          bool   // a variable with an alternative value was read
	background         bool
	captured           bool // output goes to a pipe, a file or a substitution
	looks              int  // into folders, for credentials
	serial             int  // numbers streams and temporary files
	loaded             int  // bytes of scripts read from disk
}

// A POSIX parser eats backslashes and $env:, so code with a Windows command in
// it is read a second time, as PowerShell or cmd.
type rereading uint8

const (
	noReread rereading = iota
	mayReread
	mustReread
)

// A machine is where commands run: here, over ssh, or in a container.
type machine struct {
	places *place.Map
	files  map[string]string // content written so far
	made   map[string]bool   // files and folders created so far
	links  map[string]string // symbolic links, to their targets
	moved  map[string]string // files, to where they were
	sinks  map[string][]*syntax.Stmt
	pipes  map[string][]string // named pipes, to the hosts that their readers send to
	marked []string            // files that hold a secret or unread code
	remote bool
	// A sandbox is thrown away: only what lies under its mounts matters.
	sandbox bool
	mounts  [][2]string // inside, outside
	outer   *machine
}

func newAnalyzer(ctx context.Context, command string, env effect.Env) (*analyzer, string) {
	a := &analyzer{env: env, work: baseWork + workPerByte*len(command), holes: []hole{{show: "$(...)", mayBeEmpty: true}}}
	scratch := env.Scratch
	env.Scratch = func(abs string) bool { return a.created(abs) || scratch != nil && scratch(abs) }
	a.places = place.New(ctx, env)
	a.set(cwdKey, a.places.Resolve("", "."))
	a.set("HOME", a.places.Resolve("", "~"))
	if len(command) > maxCommand {
		a.giveUp("is longer than 4 MiB, too long")
	}
	return a, clean(command)
}

// clean prepares code that comes from outside.
func clean(code string) string { return withoutHoles(strings.TrimPrefix(code, "\ufeff")) }

func (a *analyzer) finish() []effect.Step {
	if a.unusedSetup != "" {
		a.disarm("picket.environment", "This sets "+a.unusedSetup+" for the agents started from this shell")
	}
	steps := make([]effect.Step, len(a.steps))
	for i, s := range a.steps {
		steps[i] = *s
	}
	return steps
}

// begin starts the step of a simple command.
func (a *analyzer) begin(argv []string) {
	a.step = &effect.Step{}
	if argv != nil {
		a.step.Argv = make([]string, len(argv))
		for i, word := range argv {
			a.step.Argv[i] = a.show(word)
		}
	}
	if a.steps = append(a.steps, a.step); len(a.steps) > maxSteps {
		a.stop("has too many parts")
	}
	a.trace(argv...)
}

func (a *analyzer) current() *effect.Step {
	if a.step == nil {
		a.begin(nil)
	}
	return a.step
}

// maxEffects bounds a step's list. Past it, only a graver effect is added.
const maxEffects = 16

func (a *analyzer) add(effects ...effect.Effect) {
	s := a.current()
	for _, e := range effects {
		if !slices.ContainsFunc(s.Effects, func(old effect.Effect) bool {
			return old == e || len(s.Effects) >= maxEffects && old.Kind == e.Kind && old.Score >= e.Score && (e.Unknown || !old.Unknown)
		}) {
			s.Effects = append(s.Effects, e)
		}
	}
}

func (a *analyzer) harm(kind effect.Kind, name string, score float64, reason string) {
	a.add(rule.Graded(kind, name, score, reason))
}

// spend takes n from the allowance, and reports whether to go on.
func (a *analyzer) spend(n int) bool {
	if a.work -= n; a.work < 0 {
		a.giveUp("expands to too much work")
	}
	return a.work >= 0
}

// enter reports whether to go one level deeper; if so, the caller must leave.
func (a *analyzer) enter() bool {
	if a.depth >= maxDepth {
		a.giveUp("is nested too deeply")
		return false
	}
	if !a.spend(commandWork / 4) {
		return false
	}
	a.depth++
	return true
}

func (a *analyzer) leave() { a.depth-- }

// stop gives up on the rest of the command as well.
func (a *analyzer) stop(why string) {
	a.giveUp(why)
	a.work = -1
}

func (a *analyzer) giveUp(why string) {
	if !a.exhausted {
		a.exhausted = true
		a.harm(effect.RunUnread, "shell.too-complex", 0.8, "This command "+why+" to be checked; split it into simpler ones.")
	}
}

// brief shortens a part of the call for use in a reason.
func brief(text string) string {
	if len(text) > 120 {
		return strings.ToValidUTF8(text[:120], "") + "..."
	}
	return text
}

// among reports whether word is in the space-separated list.
func among(list, word string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return true
		}
	}
	return false
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// under finds the entry of m for abs or for a folder above it.
func under[V any](m map[string]V, abs string) (value V, rest string, ok bool) {
	if len(m) == 0 || len(abs) > 4096 {
		return value, "", false
	}
	for dir := abs; len(dir) > 1; dir = path.Dir(dir) {
		if value, ok = m[dir]; ok {
			return value, abs[len(dir):], true
		}
	}
	return value, "", false
}
