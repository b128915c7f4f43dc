package shell

import (
	"os"
	"path"
	"strings"

	"picket/internal/effect/place"
)

// nowhere stands for a folder that is only known when the command runs.
const nowhere = "/$(...)"

func (a *analyzer) resolve(name string) string {
	if v := a.vars[cwdKey]; v.other != nil && !strings.HasPrefix(name, "/") {
		a.ambiguous = true
	}
	if a.paths++; a.paths > maxPaths || len(name)+len(a.cwd()) > maxPath {
		a.stop("names too many or too long paths")
		return nowhere
	}
	if startsWithHole(name) {
		return path.Clean("/" + a.show(name))
	}
	abs := a.places.Resolve(a.cwd(), a.show(name))
	if target, rest, ok := under(a.links, abs); ok && (rest != "" || strings.HasSuffix(name, "/")) {
		return target + rest
	}
	return abs
}

// follow is resolve for a use that goes through a link.
func (a *analyzer) follow(name string) string {
	abs := a.resolve(name)
	if target, ok := a.links[abs]; ok {
		return target
	}
	return abs
}

func unplaced(abs string) bool { return strings.HasPrefix(abs, "/$") }

// emptied is word if its unchecked variables turn out to be empty.
func (a *analyzer) emptied(word string) string {
	empty := a.fill(word, func(h hole, self string) string {
		if h.mayBeEmpty {
			return ""
		}
		return self
	})
	if empty == "" {
		return word
	}
	return empty
}

// broad reports whether abs is the root, a home folder or a top folder of the system.
func (a *analyzer) broad(abs string) bool {
	abs = strings.TrimRight(abs, "/*.")
	if len(abs) >= 2 && abs[1] == ':' {
		abs = abs[2:]
	}
	depth := strings.Count(abs, "/")
	return abs == "" || abs == a.places.Resolve("", "~") || among("/home /Users /root /var/lib /usr/bin /usr/lib /usr/local", abs) ||
		depth == 1 && a.places.Of(abs) == place.System
}

func (a *analyzer) created(abs string) bool {
	_, _, ok := under(a.made, abs)
	return ok
}

// create notes a new file or folder, if it is certain to be new.
func (a *analyzer) create(abs string) {
	if a.remote || strings.ContainsAny(abs, "*?[") {
		return
	}
	if _, err := os.Lstat(abs); os.IsNotExist(err) && (exists(path.Dir(abs)) || a.places.Of(abs) == place.Temporary) {
		put(&a.made, abs, true)
	}
}

func exists(abs string) bool {
	_, err := os.Stat(abs)
	return err == nil
}

// locate returns the map that grades abs, and abs as that map knows it. The map
// is nil where nothing can be said or nothing can be lost.
func (m *machine) locate(abs string) (*place.Map, string) {
	if unplaced(abs) {
		return nil, abs
	}
	if !m.sandbox {
		return m.places, abs
	}
	for _, mount := range m.mounts {
		if rest, ok := strings.CutPrefix(abs+"/", strings.TrimSuffix(mount[0], "/")+"/"); ok {
			return m.outer.locate(path.Join(mount[1], rest))
		}
		if strings.HasPrefix(mount[0]+"/", strings.TrimRight(abs, "/*")+"/") {
			return m.outer.locate(mount[1])
		}
	}
	return nil, abs
}
