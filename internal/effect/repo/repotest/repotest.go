// Package repotest makes git repositories for tests.
package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Dir is a folder, with forward slashes.
type Dir string

// New makes a repository at dir whose main branch holds files, given as a name
// and a content in turn. It hides the user's git settings from the whole test,
// and skips it if there is no git.
func New(t *testing.T, dir string, files ...string) Dir {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	d := Dir(filepath.ToSlash(dir))
	d.Write(t, append(files, "README.md", "hello\n")...)
	d.Git(t, "init", "-q", "-b", "main")
	d.Git(t, "add", "-A")
	d.Git(t, "commit", "-qm", "first")
	return d
}

// Write writes files, given as a name and a content in turn.
func (d Dir) Write(t *testing.T, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(string(d), files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// Git runs git in d.
func (d Dir) Git(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = string(d)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}
