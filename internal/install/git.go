package install

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
)

// workTree returns the top of the git checkout that holds path, or "".
func workTree(path string) string {
	for ; existing(filepath.Join(path, ".git")) == ""; path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return ""
		}
	}
	return path
}

func (s *Setup) projectRoot() string {
	if top := workTree(s.Cwd); top != "" && top != s.Home {
		return top
	}
	return s.Cwd
}

func git(dir string, args ...string) (string, error) {
	// A checkout's own settings can name a program for git to run.
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...).Output()
	return strings.TrimRight(string(out), "\r\n"), err
}

// shared reports whether git tracks the file at path, or the next commit may.
func (s *Setup) shared(path string) bool {
	path = resolve(path)
	top := workTree(path)
	if top == "" {
		return false
	}
	// Whoever keeps their whole home folder in git adds files one by one.
	if within(top, resolve(s.Home)) && !s.Project {
		tracked, _ := git(top, "--literal-pathspecs", "ls-files", "--", path)
		return tracked != ""
	}
	_, err := git(top, "check-ignore", "-q", "--", path) // a tracked file is never ignored
	return err != nil
}

// hideFromGit keeps a backup, which can hold tokens, out of the next commit, or stops doing so.
func hideFromGit(backup string, hide bool) error {
	backup = filepath.Join(resolve(filepath.Dir(backup)), filepath.Base(backup))
	top := workTree(backup)
	if top == "" {
		return nil
	}
	path, err := git(top, "rev-parse", "--git-path", "info/exclude")
	if err != nil {
		return nil // no git that works here will commit it either
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(top, path)
	}
	rel, relErr := filepath.Rel(top, backup)
	old, err := read(path)
	if err != nil || relErr != nil {
		return errors.Join(err, relErr)
	}
	line := []byte("/" + strings.NewReplacer("[", `\[`, "*", `\*`, "?", `\?`).Replace(filepath.ToSlash(rel)) + "\n")
	now := bytes.Replace(old, line, nil, 1)
	if hide {
		now = append(line, now...)
	}
	if bytes.Equal(now, old) {
		return nil
	}
	return write(path, now, path)
}
