// Package repo asks git about a working tree, so that a discard with nothing
// to lose can pass. It never runs code that the repository controls, and never
// writes to it. Each question starts a process: ask only after a rule fires.
package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An Answer is what a look found. The zero value is [Unknown].
type Answer uint8

// The values of [Answer].
const (
	Unknown Answer = iota // no repository, no git, or no time
	No
	Yes
)

// A Repo is the repository around one folder. It is not safe for concurrent use.
//
// Paths given to its methods are git pathspecs: absolute or relative to that
// folder, with or without glob characters. No path means the whole tree.
type Repo struct {
	ctx       context.Context
	dir, root string
	unfilter  []string // options that turn off every configured filter; nil until read
	replies   map[string]reply
}

type reply struct {
	out  string
	code int // -1 if git did not run to its end
}

// Open costs a few stat calls. Outside a repository every answer is [Unknown].
func Open(ctx context.Context, dir string) *Repo {
	r := &Repo{ctx: ctx, dir: filepath.FromSlash(dir)}
	if info, err := os.Stat(r.dir); err != nil || !info.IsDir() || !filepath.IsAbs(r.dir) {
		return r
	}
	for at := r.dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			r.root = at
			return r
		}
		if at == filepath.Dir(at) {
			return r
		}
	}
}

// Root returns the top of the working tree with forward slashes, or "".
func (r *Repo) Root() string { return filepath.ToSlash(r.root) }

// Dirty reports whether tracked files have uncommitted changes, staged or not.
func (r *Repo) Dirty(paths ...string) Answer {
	return r.changed(paths, func(string) bool { return true })
}

// Unstaged reports whether tracked files differ from the index.
func (r *Repo) Unstaged(paths ...string) Answer {
	return r.changed(paths, func(xy string) bool { return xy[1] != ' ' && xy[1] != 'D' })
}

func (r *Repo) changed(paths []string, counts func(xy string) bool) Answer {
	options, ok := r.withoutFilters()
	if !ok {
		return Unknown
	}
	// Looking into a submodule would start git under that submodule's own settings.
	status := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all", "--"}
	got := r.ask(slices.Concat(options, status, paths)...)
	if got.code != 0 {
		return Unknown
	}
	for entry := range strings.SplitSeq(got.out, "\x00") {
		// Bringing back a file that was only deleted loses nothing.
		if len(entry) > 3 && entry[:2] != " D" && entry[:2] != "D " && counts(entry[:2]) {
			return Yes
		}
	}
	return No
}

// withoutFilters returns options that blank each filter, since comparing a
// file with the index would run it.
func (r *Repo) withoutFilters() (options []string, ok bool) {
	if r.unfilter != nil {
		return r.unfilter, true
	}
	got := r.ask("config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if got.code != 0 && got.code != 1 || strings.Contains(got.out, "=") { // -c splits at the first "="
		return nil, false
	}
	r.unfilter = []string{}
	for key := range strings.SplitSeq(got.out, "\x00") {
		if key != "" {
			r.unfilter = append(r.unfilter, "-c", key+"=")
		}
	}
	return r.unfilter, true
}

// Tracked reports whether git tracks any file under paths.
func (r *Repo) Tracked(paths ...string) Answer { return r.list(paths, "--cached").printed() }

// Others lists the absolute paths of what git does not track: the ignored
// files, or else the rest. A wholly untracked folder is listed once.
func (r *Repo) Others(ignored bool, paths ...string) (files []string, known bool) {
	flags := []string{"--others", "--exclude-standard", "--directory", "--full-name", "--no-empty-directory"}
	if ignored {
		flags[len(flags)-1] = "--ignored"
	}
	got := r.list(paths, flags...)
	for name := range strings.SplitSeq(got.out, "\x00") {
		if name != "" {
			files = append(files, filepath.ToSlash(filepath.Join(r.root, name)))
		}
	}
	return files, got.code == 0
}

// Submodules reports whether paths hold a submodule, whose changes [Repo.Dirty] does not see.
func (r *Repo) Submodules(paths ...string) Answer {
	got := r.list(paths, "--stage")
	if got.code != 0 {
		return Unknown
	}
	return answer(strings.Contains("\x00"+got.out, "\x00160000 "))
}

func (r *Repo) list(paths []string, flags ...string) reply {
	if len(paths) == 0 {
		paths = []string{":/"}
	}
	return r.ask(slices.Concat([]string{"ls-files", "-z"}, flags, []string{"--"}, paths)...)
}

// Ignored reports whether git would leave the file at path out of a commit.
func (r *Repo) Ignored(path string) Answer {
	return r.ask("check-ignore", "-q", "--", path).succeeded()
}

// Merged reports whether every commit of the local branches is also on
// another branch, a remote's branch or a tag.
func (r *Repo) Merged(branches ...string) Answer {
	args := []string{"rev-list", "-n1"}
	var exclude []string
	for _, branch := range branches {
		args, exclude = append(args, "refs/heads/"+branch), append(exclude, "--exclude="+branch)
	}
	return r.ask(slices.Concat(args, []string{"--not"}, exclude, []string{"--branches", "--remotes", "--tags", "--"})...).printed().Not()
}

// Pushed reports whether every commit of revision is on a remote's branch.
func (r *Repo) Pushed(revision string) Answer {
	if strings.HasPrefix(revision, "-") {
		return Unknown
	}
	return r.ask("rev-list", "-n1", revision, "--not", "--remotes", "--").printed().Not()
}

// Stashes reports whether anything is stashed.
func (r *Repo) Stashes() Answer { return r.Commit("refs/stash") }

// Commit reports whether name is a branch, a tag or another name of a commit.
func (r *Repo) Commit(name string) Answer {
	if strings.HasPrefix(name, "-") {
		return No
	}
	return r.ask("rev-parse", "-q", "--verify", name+"^{commit}").succeeded()
}

// Branch returns the current branch, or "" if there is none or it is unknown.
func (r *Repo) Branch() string {
	return strings.TrimSpace(r.ask("symbolic-ref", "-q", "--short", "HEAD").out)
}

// Identity returns the e-mail addresses that the user commits under. It works
// outside a repository too.
func (r *Repo) Identity() []string {
	own := *r
	if r.root == "" {
		own.dir = os.TempDir()
	}
	addresses := strings.Fields(own.run("config", "--get-all", "user.email").out)
	return append(addresses, strings.Fields(os.Getenv("GIT_AUTHOR_EMAIL")+" "+os.Getenv("GIT_COMMITTER_EMAIL"))...)
}

func (r *Repo) ask(args ...string) reply {
	if r.root == "" || IsPast(r.ctx) {
		return reply{code: -1}
	}
	key := strings.Join(args, "\x00")
	got, ok := r.replies[key]
	if !ok {
		if r.replies == nil {
			r.replies = map[string]reply{}
		}
		got = r.run(args...)
		r.replies[key] = got
	}
	return got
}

func (r *Repo) run(args ...string) reply {
	git := r.program()
	if git == "" {
		return reply{code: -1}
	}
	// The cap is for callers without a deadline.
	ctx, cancel := context.WithTimeout(r.ctx, 5*time.Second)
	defer cancel()
	inert := []string{"--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "status.submoduleSummary=false", "-c", "log.showSignature=false"}
	cmd := exec.CommandContext(ctx, git, append(inert, args...)...)
	cmd.Dir, cmd.WaitDelay = r.dir, 50*time.Millisecond
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_GLOBAL=") && !strings.HasPrefix(v, "GIT_CONFIG_NOSYSTEM=")
	})
	// A partial clone would fetch missing objects through a command of its own choice.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return reply{code: exit.ExitCode()}
	} else if err != nil {
		return reply{code: -1}
	}
	return reply{out: string(out)}
}

// program finds a git that the repository did not supply.
func (r *Repo) program() string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if rel, err := filepath.Rel(r.root, dir); !filepath.IsAbs(dir) || err == nil && filepath.IsLocal(rel) {
			continue
		}
		if git, err := exec.LookPath(filepath.Join(dir, "git")); err == nil {
			return git
		}
	}
	return ""
}

func (got reply) printed() Answer {
	if got.code != 0 {
		return Unknown
	}
	return answer(got.out != "")
}

func (got reply) succeeded() Answer {
	if got.code != 0 && got.code != 1 {
		return Unknown
	}
	return answer(got.code == 0)
}

func answer(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Not swaps [Yes] and [No].
func (a Answer) Not() Answer {
	if a == Unknown {
		return Unknown
	}
	return answer(a == No)
}
