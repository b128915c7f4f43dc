package repo_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"picket/internal/effect/repo"
	"picket/internal/effect/repo/repotest"
)

func TestAnswers(t *testing.T) {
	d := repotest.New(t, t.TempDir(), "src/a.go", "a", "src/b.go", "b", "lib/c.go", "c", "gone.go", "d", ".gitignore", "*.log\n")
	d.Git(t, "branch", "merged")
	d.Git(t, "checkout", "-qb", "work")
	d.Git(t, "commit", "-q", "--allow-empty", "-m", "only here")
	d.Git(t, "branch", "twin")
	d.Git(t, "checkout", "-q", "main")
	d.Write(t, "src/a.go", "changed", "lib/c.go", "staged", "lib/new.go", "new", "src/run.log", "x")
	d.Git(t, "add", "lib/c.go")
	d.Git(t, "config", "user.email", "me@example.org")
	if err := os.Remove(string(d) + "/gone.go"); err != nil {
		t.Fatal(err)
	}
	r := repo.Open(t.Context(), string(d)+"/src")
	for _, c := range []struct {
		question  string
		got, want repo.Answer
	}{
		{"dirty tree", r.Dirty(), repo.Yes},
		{"dirty file", r.Dirty("a.go"), repo.Yes},
		{"clean file", r.Dirty("b.go"), repo.No},
		{"deleted file", r.Dirty("../gone.go"), repo.No},
		{"staged is dirty", r.Dirty("../lib"), repo.Yes},
		{"staged is not unstaged", r.Unstaged("../lib"), repo.No},
		{"outside the tree", r.Dirty(os.TempDir() + "/elsewhere"), repo.Unknown},
		{"tracked", r.Tracked("b.go"), repo.Yes},
		{"ignored", r.Ignored("later.log"), repo.Yes},
		{"not ignored", r.Ignored("later.go"), repo.No},
		{"merged", r.Merged("merged"), repo.Yes},
		{"kept by a twin", r.Merged("work"), repo.Yes},
		{"deleted with its twin", r.Merged("work", "twin"), repo.No},
		{"no such branch", r.Merged("nope"), repo.Unknown},
		{"pushed", r.Pushed("HEAD"), repo.No},
		{"stashes", r.Stashes(), repo.No},
		{"a branch", r.Commit("work"), repo.Yes},
		{"a file", r.Commit("a.go"), repo.No},
		{"submodules", r.Submodules(), repo.No},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", c.question, c.got, c.want)
		}
	}
	if got := r.Identity(); !slices.Contains(got, "me@example.org") {
		t.Errorf("identity %q", got)
	}
	if got, _ := r.Others(true); !slices.Equal(got, []string{string(d) + "/src/run.log"}) {
		t.Errorf("ignored files %q", got)
	}
	if got := r.Branch(); got != "main" {
		t.Errorf("branch %q", got)
	}
}

func TestUnknown(t *testing.T) {
	d := repotest.New(t, t.TempDir())
	late, cancel := context.WithCancel(t.Context())
	cancel()
	for name, r := range map[string]*repo.Repo{
		"past the deadline": repo.Open(late, string(d)),
		"missing folder":    repo.Open(t.Context(), string(d)+"/missing"),
		"relative folder":   repo.Open(t.Context(), "."),
	} {
		if r.Dirty() != repo.Unknown || r.Stashes() != repo.Unknown || r.Ignored("a") != repo.Unknown {
			t.Errorf("%s: got an answer", name)
		}
	}
}

func TestRunsNothingOfTheRepository(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the traps are shell scripts")
	}
	marks := t.TempDir()
	trap := func(name string) string { return "#!/bin/sh\ntouch " + filepath.Join(marks, name) + "\ncat\n" }
	d := repotest.New(t, t.TempDir(), "a.txt", "one", ".gitattributes", "*.txt filter=Odd.name\n",
		"monitor", "#!/bin/sh\ntouch "+filepath.Join(marks, "monitor")+"\n", "filter", trap("filter"), "bin/git", trap("git"))
	d.Git(t, "config", "core.fsmonitor", string(d)+"/monitor")
	d.Git(t, "config", "filter.Odd.name.clean", string(d)+"/filter")
	d.Git(t, "config", "filter.Odd.name.required", "true")
	d.Write(t, "a.txt", "two", ".git/hooks/post-index-change", trap("hook"))
	path := os.Getenv("PATH")
	t.Chdir(string(d))
	t.Setenv("PATH", "bin:"+string(d)+"/bin:"+path)

	r := repo.Open(t.Context(), string(d))
	if r.Dirty() != repo.Yes || r.Ignored("a.txt") != repo.No {
		t.Errorf("wrong answers: %v %v", r.Dirty(), r.Ignored("a.txt"))
	}
	if sprung, _ := os.ReadDir(marks); len(sprung) > 0 {
		t.Fatalf("ran the repository's %s", sprung[0].Name())
	}

	t.Setenv("PATH", path)
	d.Git(t, "status")
	if sprung, _ := os.ReadDir(marks); len(sprung) < 2 {
		t.Errorf("plain git sprang only %d traps, so this test proves little", len(sprung))
	}
}
