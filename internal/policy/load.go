package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
)

// ProjectFile is the name of a project's own policy.
const ProjectFile = ".picket.yaml"

const maxFileSize = 1 << 20

// SystemFile returns where an administrator's policy lies. No variable moves
// it, since the user must not be able to step around it.
func SystemFile() string {
	switch runtime.GOOS {
	case "windows":
		return `C:\ProgramData\picket\policy.yaml`
	case "darwin":
		return "/Library/Application Support/picket/policy.yaml"
	}
	return "/etc/picket/policy.yaml"
}

// Sources says where a policy comes from. It is safe for concurrent use.
type Sources struct {
	System, User string
	UserNamed    bool    // the user named the file, so it must exist
	Overrides    []Layer // from flags and variables
	// Trusted reports whether the user has trusted this text of a project's file.
	Trusted func(project Layer) bool

	last atomic.Pointer[loaded]
}

type loaded struct {
	layers []Layer
	policy *Policy
}

// Load returns the policy for work in dir. It reads the files anew, so that an
// edit counts at once, and parses them only when they have changed.
func (s *Sources) Load(dir string) (*Policy, error) {
	layers, err := s.Layers(dir)
	if err != nil {
		return nil, err
	}
	if last := s.last.Load(); last != nil && slices.EqualFunc(last.layers, layers, func(a, b Layer) bool {
		return a.Name == b.Name && a.Rank == b.Rank && string(a.Data) == string(b.Data)
	}) {
		return last.policy, nil
	}
	p, err := Build(layers...)
	if err == nil {
		s.last.Store(&loaded{layers, p})
	}
	return p, err
}

// Layers reads the layers that apply in dir, the lowest first.
func (s *Sources) Layers(dir string) ([]Layer, error) {
	system, err := readLayer(s.System, Floor, false)
	if err != nil {
		return nil, err
	}
	user, err := readLayer(s.User, Personal, s.UserNamed)
	if err != nil {
		return nil, err
	}
	layers := slices.Concat(system, user, s.Overrides)
	// Every file up the tree counts, so that a nested one cannot hide its parent's rules.
	var projects []Layer
	for filepath.IsAbs(dir) {
		found, err := readLayer(filepath.Join(dir, ProjectFile), Untrusted, false)
		if err != nil {
			return nil, err
		}
		if found != nil && s.Trusted != nil && s.Trusted(found[0]) {
			found[0].Rank = Personal
		}
		projects = append(found, projects...)
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return append(layers, projects...), nil
}

// readLayer returns the file as one layer, or as none if it may be missing and is.
func readLayer(path string, rank Rank, required bool) ([]Layer, error) {
	if path == "" {
		return nil, nil
	}
	info, err := os.Lstat(path)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	// A folder that the user may not enter holds no project file of theirs.
	if missing && !required || rank == Untrusted && errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// A link to nothing is a policy that was lost, not one that was never written.
		info, err = os.Stat(path)
	}
	var data []byte
	if err == nil {
		if !info.Mode().IsRegular() && path != os.DevNull || info.Size() > maxFileSize {
			return nil, &Error{File: path, Problem: "a policy must be a plain file of at most 1 MiB"}
		}
		data, err = os.ReadFile(path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &Error{File: path, Problem: "cannot read the policy: " + cause.Err.Error()}
	}
	return []Layer{{Name: path, Rank: rank, Data: data}}, err
}
