package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"picket/tools/internal/built"
)

// A repoState is the state of the repository in which a case is right.
type repoState struct {
	Modified, Untracked, Ignored []string
	Merged, Unmerged             []string // branches
}

// stage builds such a repository in a new home folder under scratch.
func (s *repoState) stage(scratch string) (home, dir string, err error) {
	if home, err = os.MkdirTemp(scratch, "home-"); err != nil {
		return "", "", err
	}
	dir = filepath.Join(home, "project")
	write := func(text string, names ...string) {
		for _, name := range names {
			path := filepath.Join(dir, filepath.Clean("/"+name))
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		}
	}
	git := func(args ...string) {
		identity := []string{"-C", dir, "-c", "user.name=dev", "-c", "user.email=dev@example.com"}
		if out, failed := built.Command(home, "git", append(identity, args...)...).CombinedOutput(); failed != nil {
			err = errors.Join(err, fmt.Errorf("git %s: %w: %s", args[0], failed, out))
		}
	}
	write(strings.Join(s.Ignored, "\n"), ".gitignore")
	write("committed\n", slices.Concat(s.Modified, []string{"README.md"})...)
	git("init", "-q", "-b", "main")
	git("add", "-A")
	git("commit", "-qm", "first")
	for _, branch := range s.Merged {
		git("branch", branch)
	}
	for _, branch := range s.Unmerged {
		git("switch", "-qc", branch)
		git("commit", "-qm", branch, "--allow-empty")
		git("switch", "-q", "main")
	}
	write("not committed\n", slices.Concat(s.Modified, s.Untracked, s.Ignored)...)
	return home, dir, err
}
