package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"picket/internal/install/edit"
	"picket/internal/policy"
)

// A Setup is a user's machine and what they asked for.
type Setup struct {
	Home, Cwd string
	// Executable is the running binary, and Policy the user's policy file.
	Executable, Policy string
	// Flags are names and paths, in turn, that every installed command gets.
	Flags []string

	Clients []string // empty for all that are installed
	Project bool     // use the project's files, not the user's
	Mode    policy.Mode
	Remote  bool // wrap remote servers even where hooks cover them
	MCP     bool // register picket's own server
	Undo    bool
}

// A Plan is what a command would do. Making one changes nothing.
type Plan struct {
	Clients []string // their titles
	Changes []Change
	// Notes say what the user should know or do.
	Notes []string
	// Problems name the files that are left alone, and why.
	Problems []error
	// copyFrom and copyTo give a temporary binary a lasting place.
	copyFrom, copyTo string
}

func (p *Plan) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Init plans to protect the clients, or to undo that.
func (s *Setup) Init() (*Plan, error) {
	if s.Home == "" {
		return nil, errors.New("there is no home folder\nhint: set HOME")
	}
	clients, err := s.chosen(func(c client) bool {
		return s.Undo || c.installed() || s.Project && slices.ContainsFunc(c.project, func(f file) bool {
			return filepath.Base(f.path) != ".mcp.json" && existing(f.path) != ""
		})
	})
	if err != nil {
		return nil, err
	}
	if len(clients) == 0 {
		return nil, errors.New("found no client on this machine\nhint: name one with --client: " + ClientNames)
	}
	plan, done := &Plan{}, map[string]bool{}
	for _, c := range clients {
		files := c.user
		if s.Project {
			files = c.project
		}
		if len(files) > 0 {
			plan.Clients = append(plan.Clients, c.title)
		}
		register := s.MCP
		for _, f := range files {
			if target := resolve(f.path); !done[target] {
				done[target] = true
				s.planFile(plan, f, s.Remote || !c.hasHooks(), register)
			}
			register = register && f.servers == nil // once a client
		}
	}
	s.planPolicy(plan)
	if kept := existing(s.lastingPath()); s.Undo && kept != "" {
		plan.note("%s stays, since other files may name it; delete it when none does", kept)
	}
	return plan, nil
}

// Wrap plans to put the proxy before every server of one file, or to undo that.
func (s *Setup) Wrap(path string) (*Plan, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	data, doc, err := load(path)
	switch {
	case err != nil:
		return nil, err
	case data == nil:
		return nil, fmt.Errorf("%s does not exist", path)
	case len(serverLists(doc.Root, nil)) == 0:
		return nil, fmt.Errorf("%s lists no MCP servers\nhint: they belong under one of the keys %s", path, strings.Join(serverKeys, ", "))
	}
	plan := &Plan{}
	s.planFile(plan, file{path: path, servers: &commonServers}, true, false)
	return plan, nil
}

// An editor works on one file.
type editor struct {
	*Setup
	file
	plan *Plan
	program
	// unfinished says that undoing left something for which the user needs the backup.
	unfinished bool
}

func (s *Setup) planFile(plan *Plan, f file, remote, register bool) {
	e := editor{Setup: s, file: f, plan: plan}
	change, err := e.change(remote, register)
	switch {
	case err != nil:
		plan.Problems = append(plan.Problems, err)
	case change.Differs() || change.dropBackup:
		plan.Changes = append(plan.Changes, change)
		if !s.Undo && e.copied {
			plan.copyFrom, plan.copyTo = s.Executable, e.program.path
			plan.note("this picket runs from a temporary folder, so it is copied to %s", plan.copyTo)
		}
		if !s.Undo && f.hooks == &codexHooks {
			plan.note("Codex runs no hook until you trust it: start codex and open /hooks")
		}
	case e.copied && !sameContent(s.Executable, e.program.path) && bytes.Contains(change.Old, []byte("picket")):
		plan.copyFrom, plan.copyTo = s.Executable, e.program.path
		plan.note("%s is replaced by this picket", plan.copyTo)
	}
}

func (e *editor) change(remote, register bool) (c Change, err error) {
	if c.Path = e.file.path; e.Project {
		c.tidyBelow = e.projectRoot()
	} else if e.own {
		c.tidyBelow = filepath.Dir(filepath.Dir(c.Path))
	}
	if c.Old, err = read(c.Path); err != nil {
		return c, err
	}
	backup, err := read(c.Path + backupSuffix)
	if err != nil {
		return c, err
	}
	if e.Undo {
		if c.New = c.Old; bytes.Contains(c.Old, []byte(programName)) || bytes.Contains(c.Old, []byte(filepath.Base(e.Executable))) {
			c.New, err = e.without(c.Old, backup) // a broken file without picket is no concern of ours
		}
		// A backup whose file is gone or broken may be all that the user has left.
		c.dropBackup = backup != nil && c.Old != nil && (c.Differs() || e.parses(c.Old)) && !e.unfinished
		return c, err
	}
	var programErr error
	e.program, programErr = e.programFor(c.Path)
	if c.New, err = e.with(c.Old, remote, register); err != nil || !c.Differs() {
		return c, err
	}
	quiet := *e
	quiet.plan = &Plan{}
	rest, err := quiet.without(c.Old, nil)
	// The backup is the file as it was before picket first touched it.
	c.keepBackup = rest != nil && (backup == nil || bytes.Equal(rest, c.Old))
	return c, cmp.Or(programErr, err)
}

func (e *editor) parses(data []byte) bool {
	_, err := edit.Parse(e.file.path, data)
	return err == nil
}

// with returns data with picket in it. Nil stands for no file.
func (e *editor) with(data []byte, remote, register bool) ([]byte, error) {
	if e.plugin {
		return e.withPlugin(data)
	}
	return e.rewrite(data, func(doc *edit.Doc) error {
		var added edit.Table
		if e.hooks != nil {
			if err := e.unreadable(data, doc); err != nil {
				return err
			}
			pairs, err := e.addHooks(doc.Root)
			if added = pairs; err != nil {
				return err
			}
		}
		if e.servers != nil {
			if err := e.wrapServers(doc.Root, remote); err != nil {
				return err
			}
		}
		if e.servers != nil && register {
			added = append(added, e.register(doc.Root)...)
		}
		doc.Root.Append(added...)
		return nil
	})
}

// without returns data with picket taken out. The backup, if there is one,
// tells how things were spelled and which empty lists the user had.
func (e *editor) without(data, backup []byte) ([]byte, error) {
	if data == nil || e.plugin && bytes.HasPrefix(data, []byte(pluginMark)) {
		return nil, nil
	} else if e.plugin {
		return data, nil
	}
	var old *edit.Node
	var oldText []byte
	if doc, err := edit.Parse(e.file.path, backup); backup != nil && err == nil {
		old = doc.Root
		oldText, _ = doc.Bytes() // nothing was changed
	}
	var nothingLeft bool
	rest, err := e.rewrite(data, func(doc *edit.Doc) error {
		if e.hooks != nil {
			e.removeHooks(doc.Root, old)
		}
		if e.servers != nil {
			e.unwrapServers(doc.Root, old)
		}
		nothingLeft = doc.Root.Emptied() && doc.Extra == nil
		if doc.Root.Emptied() && !doc.Root.Commented() && old != nil && len(old.Items()) == 0 {
			doc.Root.Restore(old)
		}
		return nil
	})
	switch {
	case old != nil && nothingLeft && len(oldText)+len(bytes.TrimSpace(rest)) == 0, old != nil && bytes.Equal(rest, oldText):
		return backup, err
	case old == nil && nothingLeft && len(bytes.Trim(rest, "{} \t\r\n")) == 0:
		return nil, err
	}
	return rest, err
}

// rewrite returns data after change, and data itself if that changes nothing.
func (e *editor) rewrite(data []byte, change func(*edit.Doc) error) ([]byte, error) {
	doc, err := edit.Parse(e.file.path, data)
	if err != nil {
		return nil, err
	}
	before, _ := doc.Bytes() // nothing was changed
	if err := change(doc); err != nil {
		return nil, fmt.Errorf("%s:%w", e.file.path, err)
	}
	after, err := doc.Bytes()
	if bytes.Equal(before, after) {
		return data, nil
	}
	if err == nil {
		_, err = edit.Parse(e.file.path, after)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: it is laid out in a way that picket cannot edit safely: %w", e.file.path, err)
	}
	return after, nil
}

// prune takes away a container that held only picket's items, unless the user had it before.
func prune(n, old *edit.Node) {
	switch {
	case !n.Emptied() || n.Commented():
	case old.Kind() == n.Kind() && len(old.Items()) == 0:
		n.Restore(old)
	default:
		n.Remove()
	}
}

// expect refuses a value of another kind than want. It may be missing.
func expect(n *edit.Node, want edit.Kind) error {
	if n == nil || n.Kind() == want {
		return nil
	}
	return n.Errorf("%q must be %s", n.Name, [...]string{edit.String: "a string", edit.Array: "a list", edit.Object: "an object"}[want])
}
