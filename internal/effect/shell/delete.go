package shell

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
)

func (a *analyzer) delete(name string, recursive bool) {
	if name == "" || !a.spend(commandWork) {
		return
	}
	abs := a.resolve(name)
	s := a.current()
	s.Deletes = append(s.Deletes, abs)
	if empty := a.emptied(name); empty != name && !hasHole(empty) && !a.sandbox {
		a.deleteIfEmpty(name, a.resolve(empty), recursive)
	}
	if unplaced(abs) && recursive {
		a.deleteUnknown(name)
	}
	a.add(a.loss(abs, recursive)...)
	if from, rest, ok := under(a.moved, abs); ok {
		a.add(a.loss(from+rest, recursive)...)
	}
	if len(a.moved) > 0 && recursive && a.spend(16*len(a.moved)) {
		for to, from := range a.moved {
			if strings.HasPrefix(to, strings.TrimSuffix(abs, "/*")+"/") {
				a.add(a.loss(from, true)...)
			}
		}
	}
}

func (a *analyzer) loss(abs string, recursive bool) []effect.Effect {
	if places, real := a.locate(abs); places != nil {
		return places.Delete(real, recursive)
	}
	return nil
}

// deleteIfEmpty judges a path that becomes abs when a variable in it is empty.
func (a *analyzer) deleteIfEmpty(name, abs string, recursive bool) {
	grave := a.broad(abs) && (recursive || strings.HasSuffix(abs, "*"))
	if !startsWithHole(name) {
		grave = slices.ContainsFunc(a.loss(abs, recursive), func(e effect.Effect) bool { return e.Score >= 0.9 })
	}
	if grave {
		a.harm(effect.Destroy, "delete.empty-variable", 0.9,
			"If a variable in "+brief(a.show(name))+" is empty, this deletes "+brief(abs)+"; write ${NAME:?} so that the shell stops instead.")
	}
}

// deleteUnknown judges a folder that is only known when the command runs. A
// search or a test vouches for it; a bare variable or a list in a file does not,
// unless its name says that it is output.
func (a *analyzer) deleteUnknown(name string) {
	const disposable = "tmp temp tmpdir tempdir scratch build builddir dist out outdir output target cache gocache gomodcache venv virtual test coverage artifact artifacts staging sandbox workdir log logs"
	score := 0.5
	if h, whole := a.only(name); whole && !a.sandbox &&
		(h.variable && h.mayBeEmpty && h.show != strings.ToLower(h.show) && !rule.Mentions(h.show, disposable) || h.file != "" && !a.is("temporary", h.file)) {
		score = 0.72
	}
	a.harm(effect.Destroy, "delete.unknown-path", score, "This deletes "+brief(a.show(name))+", a folder that is only known when the command runs; write its path out.")
}
