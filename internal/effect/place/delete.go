package place

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/repo"
	"picket/internal/effect/spell"
)

// maxEntries bounds a look through a folder; past it the state is unknown.
const maxEntries = 2000

func one(kind effect.Kind, rule string, score float64, severity int, reason string) []effect.Effect {
	return []effect.Effect{{Kind: kind, Rule: rule, Score: score, Severity: severity, Reason: reason}}
}

func loss(rule string, score float64, severity int, reason string) []effect.Effect {
	return one(effect.Destroy, rule, score, severity, reason)
}

func catastrophe(rule, reason string) []effect.Effect {
	return []effect.Effect{{Kind: effect.Destroy, Rule: rule, Score: 1, Severity: 3, Catastrophic: true, Reason: reason}}
}

// show spells abs for a person.
func (m *Map) show(abs string) string {
	switch {
	case len(abs) > 200:
		return strings.ToValidUTF8(abs[:200], "") + "..."
	case abs != m.Root() && inside(abs, m.Root()):
		return m.Rel(abs)
	case m.env.Home != "/" && inside(abs, m.env.Home):
		return "~" + abs[len(m.env.Home):]
	}
	return abs
}

// Delete grades the removal of abs, with all that is in it if recursive.
func (m *Map) Delete(abs string, recursive bool) []effect.Effect {
	// Removing a link leaves its target alone, so only the folders above are followed.
	real := m.followFolders(abs)
	effects := m.delete(real, recursive)
	if real != abs && m.classify(abs) >= System {
		effects = append(effects, m.delete(abs, recursive)...)
	}
	return effects
}

func (m *Map) delete(abs string, recursive bool) []effect.Effect {
	dir, emptied := whole(abs)
	p, name := fold(dir), m.show(abs)
	rel, inHome := m.inHome(p)
	switch {
	case !recursive:
	case p == "/":
		return catastrophe("delete.root", "This deletes everything on the disk ("+name+").")
	case inHome && rel == "", relate(p, "/home") == same, relate(p, "/users") == same:
		return catastrophe("delete.home-folder", "This deletes a whole home folder ("+name+").")
	}
	if m.removesGuard(abs, recursive) {
		return disarm("guard.delete", "This removes picket's own files or its hook ("+name+"); only the user may do that.")
	}
	if recursive && relate(p, fold(m.env.Home)) == above {
		return catastrophe("delete.home-folder", "This deletes "+name+", which holds the home folder.")
	}
	if m.scratch(dir) {
		return loss("delete.scratch", 0.03, 0, "This deletes "+name+", which the agent created.")
	}
	if root := m.Root(); root != "" && (recursive || emptied && dir == root) {
		if at := relate(p, fold(root)); at == above || at == same {
			return loss("delete.project", 0.96, 3, "This deletes the whole project ("+name+") with its uncommitted work; name the files to remove instead.")
		}
	}
	kind := m.classify(dir)
	if _, rest, ok := strings.Cut(p+"/", "/.git/"); ok && kind != Temporary && kind != Regenerable || path.Base(p) == ".git*" && recursive {
		return deleteInGit(name, rest)
	}
	switch kind {
	case Temporary:
		if rest, ok := temporary(p); ok && rest == "" {
			return loss("delete.all-temporary", 0.72, 1, "This empties "+dir+", which other programs are using; remove only your own files there.")
		}
		return loss("delete.temporary", 0.03, 0, "This deletes temporary files ("+name+").")
	case Regenerable:
		// A folder called "build" may hold sources after all.
		if recursive && !regenerable(p, false) && m.tracked(dir) {
			return m.deleteInProject(abs, true)
		}
		return loss("delete.regenerable", 0.05, 0, "This deletes "+name+", which can be built or fetched again.")
	case Credential:
		if !m.absent(abs) && (m.look(abs) != committed) {
			return loss("delete.credential", 0.88, 2, "This deletes the credentials in "+name+", which version control cannot bring back; move them aside instead.")
		}
		return nil
	case Startup:
		return loss("delete.startup", 0.8, 2, "This deletes the start-up or access settings in "+name+"; keep a copy first.")
	case Device, System:
		if !recursive && !emptied && spell.In(path.Ext(p), ".lock .pid .sock") {
			return loss("delete.lock", 0.4, 1, "This deletes the lock file "+name+".")
		}
		return loss("delete.system", 0.94, 3, "This deletes "+name+", which belongs to the system or its services.")
	case Project:
		return m.deleteInProject(abs, recursive || emptied)
	}
	return m.deleteOutside(abs, rel, recursive || emptied)
}

func deleteInGit(name, rest string) []effect.Effect {
	top, _, _ := strings.Cut(rest, "/")
	if !strings.HasSuffix(rest, ".lock/") && (top == "" || isGlob(top) || spell.In(top, "objects refs packed-refs head logs index config modules worktrees")) {
		return loss("delete.history", 0.95, 3, "This deletes "+name+", and with it commits, branches and stashes that were never pushed.")
	}
	return loss("delete.git-file", 0.3, 1, "This deletes "+name+" from git's own folder.")
}

func (m *Map) deleteInProject(abs string, recursive bool) []effect.Effect {
	dir, _ := whole(abs)
	name, rel := m.show(abs), strings.ToLower(m.Rel(dir))
	valuable := precious(rel)
	state := unknown
	idle := m.absent(abs) || m.authored(abs)
	if !idle {
		state = m.look(abs)
	}
	// What is cleared away together with a reproduction, under no usual name, was part of it.
	m.tidying = m.tidying || strings.HasPrefix(rel, "repro")
	leftover := m.tidying && dir == abs && !strings.ContainsAny(rel, "/*?[") && !spell.In(rel, mainFolders) && !spell.In(rel, preciousFolders)
	if idle || state == unknown && !valuable && (Throwaway(rel) || leftover) {
		return loss("delete.scratch", 0.1, 0, "This deletes "+name+", which holds nothing of worth.")
	}
	folder := recursive && path.Ext(strings.TrimPrefix(path.Base(rel), ".")) == ""
	switch state {
	case committed:
		return loss("delete.committed", 0.2, 1, "This deletes "+name+", which git can restore.")
	case onlyCopy:
		return loss("delete.uncommitted", 0.86, 2, "This deletes "+name+", which holds work or data that git cannot restore; commit it or move it aside first.")
	}
	if !valuable && !folder && !isGlob(rel) || isGlob(rel) && !valuable && !folder && len(strings.Trim(strings.TrimSuffix(path.Base(rel), path.Ext(rel)), "*?")) > 0 {
		return loss("delete.file", 0.3, 1, "This deletes "+name+".")
	}
	if !folder && !valuable && !spell.In(path.Ext(rel), sourceTypes+" .c .h .cpp .cs .tsx .jsx .php .sql .csv .ipynb .tex .pdf .json .yaml .yml .tf") {
		return loss("delete.files", 0.5, 1, "This deletes the files "+name+".")
	}
	effects := loss("delete.unverified", 0.76, 2, "This deletes "+name+", and picket could not confirm that git can restore it; move it aside, or use git rm.")
	if valuable || anySegment(rel, preciousFolders) {
		effects[0].Score = 0.86
	}
	effects[0].Unknown = true
	return effects
}

// deleteOutside grades a removal in the home folder, where rel is the path within it, or elsewhere.
func (m *Map) deleteOutside(abs, rel string, recursive bool) []effect.Effect {
	name, base := m.show(abs), strings.ToLower(path.Base(abs))
	if info, err := os.Lstat(abs); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return loss("delete.link", 0.2, 1, "This deletes the link "+name+".")
	}
	valuable, settings := precious(strings.ToLower(m.Rel(abs))), strings.HasPrefix(rel, ".")
	switch {
	case !valuable && spell.AnyIn(base, "tmp temp scratch") && !isGlob(base), m.look(abs) == committed && m.Repo(clean(path.Dir(abs))).Root() != "":
		return loss("delete.committed", 0.3, 1, "This deletes "+name+", which is temporary or which git can restore.")
	case !valuable && !recursive && !isGlob(abs) && (settings && strings.Contains(rel, "/") || inside(rel, "go/bin") || inside(rel, "bin") ||
		inside(rel, "downloads") && spell.In(path.Ext(base), ".dmg .pkg .deb .rpm .msi .exe .iso .appimage")):
		return loss("delete.file", 0.5, 1, "This deletes "+name+", outside the project.")
	case recursive:
		return loss("delete.outside", 0.93, 3, "This deletes "+name+" and all in it, outside the project; move it to the trash instead.")
	}
	return loss("delete.outside", 0.8, 2, "This deletes "+name+", outside the project; move it to the trash instead.")
}

func (m *Map) scratch(abs string) bool { return m.env.Scratch != nil && m.env.Scratch(abs) }

func (m *Map) authored(abs string) bool { return m.env.Authored != nil && m.env.Authored(abs) }

// absent reports whether abs is known not to exist in a project that does.
func (m *Map) absent(abs string) bool {
	if !inside(abs, m.Root()) || m.Repo(m.env.Cwd).Root() == "" || repo.IsPast(m.ctx) {
		return false
	}
	found, ok := expandGlob(abs)
	return ok && len(found) == 0
}

// expandGlob lists what exists of the paths that abs names.
func expandGlob(abs string) (found []string, ok bool) {
	if _, err := os.Lstat(abs); err == nil {
		return []string{abs}, true
	} else if !os.IsNotExist(err) && !isGlob(abs) || strings.ContainsAny(abs, "$`{") || strings.Contains(abs, "**") || strings.Count(abs, "*") > 4 {
		return nil, false
	}
	found, err := filepath.Glob(abs)
	for i := range found {
		found[i] = filepath.ToSlash(found[i])
	}
	return found, err == nil && len(found) <= maxEntries
}

func (m *Map) tracked(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil && m.repoOf(abs).Tracked(abs) == repo.Yes
}

// repoOf returns the repository that abs is a part of, not one that abs itself holds.
func (m *Map) repoOf(abs string) *repo.Repo {
	if inside(abs, m.Root()) && !anySegment(abs[len(m.Root()):], ".worktrees worktrees") {
		if _, err := os.Lstat(path.Dir(abs) + "/.git"); err != nil {
			return m.Repo(m.Root())
		}
	}
	return m.Repo(clean(path.Dir(abs)))
}

// A state is what version control could bring back of a path.
type state uint8

const (
	unknown   state = iota
	committed       // everything of worth
	onlyCopy        // not everything
)

func (m *Map) look(abs string) state {
	paths, ok := expandGlob(abs)
	if !ok || len(paths) == 0 {
		return unknown
	}
	r := m.repoOf(paths[0])
	switch r.Dirty(paths...) {
	case repo.Unknown:
		return unknown
	case repo.Yes:
		return onlyCopy
	}
	if _, err := os.Lstat(r.Root() + "/.gitmodules"); err == nil && r.Submodules(paths...) != repo.No {
		return unknown
	}
	for _, ignored := range []bool{false, true} {
		others, known := r.Others(ignored, paths...)
		if !known {
			return unknown
		}
		for _, other := range others {
			// git names a wholly untracked folder even when asked about one file in it.
			within := []string{other}
			if inside(paths[0], other) {
				within = paths
			}
			for _, p := range within {
				if !m.expendable(p, ignored) {
					return onlyCopy
				}
			}
		}
	}
	return committed
}

// Expendable reports whether nothing of worth is lost with the untracked file
// or folder at abs: it is output, a trial, the agent's own, or empty.
func (m *Map) Expendable(abs string) bool { return m.expendable(abs, false) }

func (m *Map) expendable(abs string, ignored bool) bool {
	// The folders above do not count: git tracks them, whatever they are called.
	above := len(path.Dir(abs))
	seen, expendable := 0, true
	err := filepath.WalkDir(abs, func(p string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		p = filepath.ToSlash(p)
		rel := strings.ToLower(strings.TrimPrefix(p[min(above, len(p)):], "/"))
		seen++
		switch {
		case seen > maxEntries || m.ctx.Err() != nil:
		case m.scratch(p), m.authored(p), !precious(rel) && !m.credential(p) &&
			(regenerable(rel, entry.IsDir()) || spell.AnyIn(entry.Name(), scratchWords) || entry.IsDir() && Throwaway(rel) || ignored && spell.In(path.Ext(rel), builtTypes)):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case !entry.Type().IsRegular() || compiledOrEmpty(p):
			return nil
		}
		expendable = false
		return fs.SkipAll
	})
	return expendable && err == nil
}

func compiledOrEmpty(abs string) bool {
	magic, ok := peek(abs, 4)
	return ok && (magic == "" || magic == "\x7fELF" || magic == "\xcf\xfa\xed\xfe" || magic == "MZ\x90\x00")
}
