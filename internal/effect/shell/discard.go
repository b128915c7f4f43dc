package shell

import (
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/repo"
	"picket/internal/effect/rule"
)

// gitState is what earlier commands of the same script did to a repository.
type gitState struct {
	dir      string
	saved    bool // tracked changes were stashed or committed
	savedAll bool // and untracked files too
	addedAll bool
	applied  bool // a stash was applied, so dropping it loses nothing
}

func (a *analyzer) state() *gitState {
	if a.git.dir != a.cwd() {
		a.git = gitState{dir: a.cwd()}
	}
	return &a.git
}

// gitDiscards judges the commands that lose nothing when the tree is clean or the branch is merged.
func (a *analyzer) gitDiscards(verb string, c *rule.Command) {
	const stashFirst = "; commit or stash them first."
	before, after, dashes := c.Split()
	operands := c.Operands()
	force := c.Has("-f|--force")
	switch verb {
	case "stash":
		a.gitStash(c)
	case "push":
		if c.Has("--force-with-lease") && (len(operands) < 2 || operands[1] == "HEAD") && !a.remote {
			a.add(a.parse(rule.Lookup("git"), []string{"push", "--force-with-lease", "origin", a.repo().Branch()}).Effects()...)
		}
	case "commit":
		if s := a.state(); s.addedAll || c.Has("-a|--all") {
			s.saved, s.savedAll = true, s.addedAll
		}
	case "reset":
		if c.Has("--hard|--merge") {
			a.discard("git.reset-hard", "This discards all uncommitted changes"+stashFirst, func(r *repo.Repo) repo.Answer { return a.dirty(r.Dirty, nil) })
		}
		if c.Has("--hard") && len(operands) > 0 && !among("HEAD @", operands[0]) && !a.state().saved {
			a.discard("git.reset-commits", "This drops commits that were never pushed; make a branch at the current commit first.", func(r *repo.Repo) repo.Answer {
				if branch := r.Branch(); branch != "" && (branch == operands[0] || r.Merged(branch) == repo.Yes) {
					return repo.No
				}
				return r.Pushed("HEAD").Not()
			})
		}
	case "checkout", "switch":
		paths := after
		switch {
		case c.Has("--ours|--theirs|-p|--patch"):
			return
		case c.Has("--discard-changes"), force && !dashes:
			a.discard("git.force-checkout", "This discards all uncommitted changes"+stashFirst, func(r *repo.Repo) repo.Answer { return a.dirty(r.Dirty, nil) })
			return
		case verb == "switch" || c.Has("-b|-B|--orphan|-t|--track|--detach"):
			return
		case !dashes && len(before) > 0 && a.isPath(before[0]):
			before, paths = nil, before
		case !dashes && len(before) > 1:
			before, paths = before[:1], before[1:]
		}
		a.restore(paths, len(before) > 0)
	case "restore":
		if staged := c.Has("-S|--staged"); (!staged || c.Has("-W|--worktree")) && !c.Has("--ours|--theirs|-p|--patch") {
			a.restore(operands, staged || c.Has("-s|--source"))
		}
	case "submodule":
		if words := c.From(1); len(words) > 0 && operands[0] == "foreach" {
			step := a.step
			a.isolated(func() string { a.set(cwdKey, nowhere); return a.source(strings.Join(words, " "), "") })
			a.step = step
		}
	case "checkout-index", "read-tree":
		if force || c.Has("--reset") && c.Has("-u") {
			a.restore([]string{"."}, true)
		}
	case "rm":
		if force && !c.Has("--cached") {
			a.restore(operands, true)
		}
	case "clean":
		if !c.Has("-i|--interactive") && (force || slices.ContainsFunc(a.step.Argv, func(arg string) bool { return rule.Glob("clean.requireForce=*", arg) })) {
			a.discard("git.clean", "This deletes untracked files, of which git has no copy; list them with -n, or use git stash -u.", func(r *repo.Repo) repo.Answer {
				return a.cleans(r, c)
			})
		}
	case "branch":
		if c.Has("-D") || force && c.Has("-d|--delete") {
			a.discard("git.delete-branch", "This deletes a branch whose commits are on no other branch; use -d, which refuses to lose them.", func(r *repo.Repo) repo.Answer {
				if len(operands) == 0 || slices.ContainsFunc(operands, hasHole) {
					return repo.Unknown
				}
				return r.Merged(operands...).Not()
			})
		}
	case "worktree":
		if force && len(operands) > 1 && operands[0] == "remove" {
			a.chdir(operands[1])
			a.discard("git.remove-worktree", "This deletes a working tree with its uncommitted changes; leave out --force.", func(r *repo.Repo) repo.Answer {
				if dirty := r.Dirty(); dirty != repo.No {
					return dirty
				}
				return a.worthless(r, false, nil)
			})
		}
	}
}

// isPath reports whether git checkout would take word for a file and not for a branch.
func (a *analyzer) isPath(word string) bool {
	if among(". .. ./ :/", word) || strings.ContainsAny(word, "*") || strings.HasSuffix(word, "/") || strings.HasPrefix(word, "./") {
		return true
	}
	if hasHole(word) || word == "-" {
		return false
	}
	if !a.remote && exists(a.cwd()) {
		return exists(a.resolve(word)) && a.repo().Commit(word) != repo.Yes
	}
	ext := strings.TrimPrefix(path.Ext(word), ".")
	return ext != "" && ext != "x" && len(ext) <= 5 && strings.Trim(ext, "abcdefghijklmnopqrstuvwxyz") == ""
}

func (a *analyzer) restore(paths []string, fromCommit bool) {
	if len(paths) == 0 {
		return
	}
	for _, name := range paths {
		if abs := a.resolve(name); strings.Contains(abs, "/.") && name != "." {
			a.edit(name, true)
		}
	}
	reason := "This discards the uncommitted changes in " + brief(a.show(strings.Join(paths, " "))) + "; commit or stash them first."
	a.discard("git.discard-changes", reason, func(r *repo.Repo) repo.Answer {
		if slices.ContainsFunc(paths, hasHole) {
			paths = nil
		}
		if fromCommit {
			return a.dirty(r.Dirty, paths)
		}
		return a.dirty(r.Unstaged, paths)
	})
}

func (a *analyzer) dirty(ask func(...string) repo.Answer, paths []string) repo.Answer {
	if a.state().saved {
		return repo.No
	}
	return ask(paths...)
}

func (a *analyzer) gitStash(c *rule.Command) {
	s := a.state()
	operands := c.Operands()
	switch verb := append(operands, "push")[0]; verb {
	case "push", "save":
		if len(operands) <= 1 && !c.Has("-k|--keep-index|-p|--patch|--staged") || verb == "save" {
			s.saved, s.savedAll = true, c.Has("-u|--include-untracked|-a|--all")
		}
	case "pop", "apply":
		s.saved, s.savedAll, s.applied = false, false, true
	case "drop", "clear":
		if s.applied && verb == "drop" {
			return
		}
		a.discard("git.drop-stash", "This deletes stashed work; apply it, or keep it on a branch with git stash branch.", func(r *repo.Repo) repo.Answer {
			if s.saved && r.Dirty() == repo.Yes {
				return repo.Yes
			}
			return r.Stashes()
		})
	}
}

// cleans reports whether git clean would delete anything of worth.
func (a *analyzer) cleans(r *repo.Repo, c *rule.Command) repo.Answer {
	paths := c.Operands()
	if slices.ContainsFunc(paths, hasHole) {
		paths = nil
	}
	if len(paths) > 0 && !slices.ContainsFunc(paths, func(name string) bool { return !a.is("regenerable", name) }) {
		return repo.No
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	answer := repo.No
	if !c.Has("-X") && !a.state().savedAll {
		answer = a.worthless(r, false, paths)
	}
	if answer == repo.No && c.Has("-x|-X") {
		answer = a.worthless(r, true, paths)
	}
	return answer
}

// worthless answers No if the untracked, or else the ignored, files can all be spared.
func (a *analyzer) worthless(r *repo.Repo, ignored bool, paths []string) repo.Answer {
	files, known := r.Others(ignored, paths...)
	switch {
	case !known:
		return repo.Unknown
	case slices.ContainsFunc(files, func(abs string) bool { return !a.places.Expendable(abs) }):
		return repo.Yes
	}
	return repo.No
}

// discard adds a loss unless the repository shows that there is nothing to lose.
func (a *analyzer) discard(name, reason string, loses func(*repo.Repo) repo.Answer) {
	answer := repo.Unknown
	switch dir := a.cwd(); {
	case a.sandbox && len(a.mounts) == 0, !a.remote && (a.created(dir) || a.env.Scratch != nil && a.env.Scratch(dir)):
		answer = repo.No
	case a.remote || unplaced(dir) || slices.ContainsFunc(a.step.Argv, func(arg string) bool { return strings.HasPrefix(arg, "--git-dir") }) || a.get("GIT_DIR")+a.get("GIT_WORK_TREE") != "":
	case a.spend(16 * commandWork):
		answer = loses(a.repo())
	}
	e := rule.Graded(effect.Destroy, name, 0.88, reason)
	switch answer {
	case repo.No:
		e = rule.Graded(effect.Destroy, name, 0.15, "This discards nothing that is not saved elsewhere.")
	case repo.Unknown:
		e.Score, e.Unknown = 0.78, true
	}
	a.add(e)
}
