// Package place says what kind of place a path is, and what deleting or
// writing there would cost. Start at [New].
//
// Paths are those of [Map.Resolve], and may hold glob characters.
package place

import (
	"context"
	"path"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/repo"
	"picket/internal/effect/spell"
)

// A Kind is a class of place.
type Kind uint8

// The values of [Kind].
const (
	Elsewhere   Kind = iota // data of unknown worth: a mount, /srv, /data
	Temporary               // a temporary folder, or a sink such as /dev/null
	Regenerable             // build output, dependencies, caches
	Project                 // the working tree around the call's folder
	Home                    // the rest of any user's home folder
	System
	Device     // a disk, or raw memory
	Credential // keys, tokens and passwords
	Startup    // code that runs at log-in, on a schedule or on an event
	Guard      // picket's binary, policy and state
)

func (k Kind) String() string {
	return [...]string{"elsewhere", "temporary", "regenerable", "project", "home", "system", "device", "credential", "startup", "guard"}[k]
}

// A Map knows the places around one call. It is not safe for concurrent use.
type Map struct {
	ctx   context.Context
	env   effect.Env
	root  *string
	links map[string]link
	repos map[string]*repo.Repo
	// tidying is set once the call has deleted the reproduction of a bug.
	tidying bool
}

// New costs nothing; the context bounds later looks at local state. An empty
// Cwd or Home stands for a folder whose state is unknown.
func New(ctx context.Context, env effect.Env) *Map {
	if env.Home == "" {
		env.Home = "/home/~"
	}
	if env.Cwd == "" {
		env.Cwd = env.Home + "/~/project"
	}
	env.Cwd, env.Home = clean(slashes(env.Cwd)), clean(slashes(env.Home))
	return &Map{ctx: ctx, env: env, links: map[string]link{}}
}

// Repo returns the repository around dir, remembering its answers.
func (m *Map) Repo(dir string) *repo.Repo {
	if m.repos[dir] == nil {
		if m.repos == nil {
			m.repos = map[string]*repo.Repo{}
		}
		m.repos[dir] = repo.Open(m.ctx, dir)
	}
	return m.repos[dir]
}

// Root returns the top of the project: the working tree around the call's
// folder, or else that folder. It is "" where that is no project, as in the
// home folder or /etc.
func (m *Map) Root() string {
	if m.root == nil {
		m.root = new(string)
		if top := m.Repo(m.env.Cwd).Root(); top != "" && m.canBeProject(top) {
			*m.root = top
		} else if m.canBeProject(m.env.Cwd) {
			*m.root = m.env.Cwd
		}
	}
	return *m.root
}

func (m *Map) canBeProject(dir string) bool {
	p := fold(dir)
	if rel, ok := m.inHome(p); ok {
		return rel != "" && !spell.In(rel, personalFolders) && rel != ".config" && rel != ".local"
	}
	if rest, ok := temporary(p); ok {
		return rest != ""
	}
	return !system(p) && !spell.In(p, "/ /home /users /mnt /media /volumes /srv /data") || strings.HasPrefix(p, "/opt/")
}

// inHome returns the folded path p relative to the home folder, of any user, that holds it.
func (m *Map) inHome(p string) (rel string, ok bool) {
	if home := fold(m.env.Home); home != "/" && inside(p, home) {
		return strings.TrimPrefix(p[len(home):], "/"), true
	}
	top, rest, _ := strings.Cut(strings.TrimPrefix(p, "/"), "/")
	switch {
	case top == "root":
		return rest, true
	case rest != "" && (matches(top, "home") || matches(top, "users")):
		_, rel, _ = strings.Cut(rest, "/")
		return rel, true
	}
	return "", false
}

// Of classifies abs, following links.
func (m *Map) Of(abs string) Kind {
	kind := m.classify(abs)
	if kind >= Device || sink(fold(abs)) {
		return kind
	}
	return m.classify(m.follow(abs))
}

func (m *Map) classify(abs string) Kind {
	p := fold(abs)
	rel, inHome := m.inHome(p)
	root := m.Root()
	inProject := root != "" && inside(p, fold(root))
	_, inTemp := temporary(p)
	// A project or a home folder may itself lie in a temporary one.
	inTemp = inTemp && !inProject && !inHome
	switch {
	case m.guarded(abs):
		return Guard
	case sink(p), inTemp:
		return Temporary
	case device(p):
		return Device
	case inHome && within(rel, homeStartup...), within(p, systemStartup...), !isGlob(p) && gitHook(p):
		return Startup
	case m.credential(abs):
		return Credential
	case inProject:
		if regenerable(p[len(fold(root)):], true) {
			return Regenerable
		}
		return Project
	case inHome:
		// Under ~/Documents or directly in the home folder, "build" may be anything.
		top, rest, _ := strings.Cut(rel, "/")
		if insideAny(rel, homeCaches) || regenerable(rel, false) || !spell.In(top, personalFolders) && top != "" && top[0] != '.' && regenerable(rest, true) {
			return Regenerable
		}
		if top == "tmp" && rest != "" || strings.HasPrefix(rel, "appdata/local/temp/") {
			return Temporary
		}
		return Home
	case insideAny(p, systemCaches):
		return Regenerable
	case system(p):
		return System
	case regenerable(p, false):
		return Regenerable
	}
	return Elsewhere
}

// Own reports whether abs is one of the project's own files, and not a
// dependency, build output or download.
func (m *Map) Own(abs string) bool {
	real := m.follow(abs)
	return m.classify(real) == Project && !anySegment(fold(real)[len(fold(m.Root())):], foreignFolders)
}

// Secret reports whether abs is a credential file, or a credential folder or a
// glob that covers one. Examples, fixtures and public keys are not.
func (m *Map) Secret(abs string) bool {
	return m.coversSecret(abs) || !sink(fold(abs)) && m.coversSecret(m.follow(abs))
}

func (m *Map) coversSecret(abs string) bool {
	if m.credential(abs) {
		return true
	}
	p := fold(abs)
	rel, inHome := m.inHome(p)
	if !inHome {
		return p == "/" || p == "/etc" || p == "/home" || p == "/users"
	}
	// picket's state holds withheld text and the key that tags its notices.
	if within(rel, stateFolder) {
		return path.Ext(rel) != ".jsonl"
	}
	for _, store := range homeCredentials {
		if relate(rel, store) == above {
			return true
		}
	}
	return false
}
