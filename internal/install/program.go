package install

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A program is how one file names picket.
type program struct {
	path  string
	flags []string
	// copied says that path is where the running binary must be copied to.
	copied bool
}

const programName = "picket"

// programFor returns the program to write into the file at path. With an
// error it still returns one, since the file may need no change.
func (s *Setup) programFor(path string) (program, error) {
	if !s.shared(path) {
		p := program{path: s.Executable, flags: s.Flags}
		// A link on the PATH outlives the versioned folder that it points into.
		if link, err := exec.LookPath(programName); err == nil && sameFile(link, p.path) && !s.temporary(link) {
			p.path = link
		}
		if s.temporary(p.path) || s.temporary(resolve(p.path)) {
			p.path, p.copied = s.lastingPath(), true
		}
		p.path = filepath.ToSlash(p.path) // no shell on Windows takes these for escapes
		return p, nil
	}
	p := program{path: programName, flags: slices.Clone(s.Flags)}
	for i := 1; i < len(p.flags); i += 2 {
		if !within(s.Home, p.flags[i]) {
			return p, fmt.Errorf("%s: git shares this file, so it cannot name %s; use a path in your home folder", path, p.flags[i])
		}
		p.flags[i] = "~" + filepath.ToSlash(strings.TrimPrefix(p.flags[i], filepath.Clean(s.Home)))
	}
	if found, err := exec.LookPath(programName); err != nil || inCache(found) {
		return p, fmt.Errorf("%s: git shares this file, so it can call picket only by name; put picket on your PATH first", path)
	}
	return p, nil
}

func (s *Setup) lastingPath() string {
	return filepath.Join(s.Home, ".local", "share", "picket", programName+pick(runtime.GOOS == "windows", ".exe", ""))
}

// inCache reports whether path is one that go run, npx, uvx or the like made for one run.
func inCache(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(part string) bool {
		return strings.HasPrefix(part, "go-build") || strings.HasPrefix(part, "archive-v") || strings.HasPrefix(part, "bunx-") ||
			slices.Contains([]string{"_npx", "dlx", ".cache", "Caches"}, part)
	})
}

func (s *Setup) temporary(path string) bool {
	return inCache(path) || slices.ContainsFunc([]string{os.TempDir(), resolve(os.TempDir()), "/tmp", "/var/tmp"}, func(temp string) bool {
		// A home folder that is itself temporary lasts as long as the files in it.
		return within(temp, path) && (!within(temp, s.Home) || !within(s.Home, path))
	})
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// outdates reports whether a file that names picket as old should name p.
func (p program) outdates(old string) bool {
	found, err := exec.LookPath(old)
	return old != p.path && (p.path == programName || err != nil || !sameFile(found, p.path))
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second) // false if either is nil
}

func sameContent(a, b string) bool {
	first, errFirst := os.ReadFile(a)
	second, errSecond := os.ReadFile(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}

// isPicket reports whether path names picket. If the arguments are spelled as
// init spells them, a binary that kept the name of its download counts too.
func (s *Setup) isPicket(path string, ourArguments bool) bool {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return name == programName || name == programName+".exe" || path != "" && path == filepath.ToSlash(s.Executable) ||
		ourArguments && strings.HasPrefix(name, programName)
}

// quote makes word one word for a client's shell.
func quote(word string) string {
	switch {
	case word != "" && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:@+") == "":
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// A hookCommand is a shell command that does nothing but run picket's hook.
type hookCommand struct {
	words []string
	// before and after are the text around the program's name.
	before, after string
}

func (s *Setup) parseHook(command string) (hookCommand, bool) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) != 1 {
		return hookCommand{}, false
	}
	statement := script.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) < 2 || statement.Redirs != nil || statement.Background || statement.Negated {
		return hookCommand{}, false
	}
	// The doctor runs what this accepts, so it must run nothing else.
	substitutes := false
	syntax.Walk(call, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			substitutes = true
		}
		return !substitutes
	})
	if substitutes {
		return hookCommand{}, false
	}
	words, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + s.Home)}, call.Args...)
	if err != nil || len(words) < 2 || words[1] != "hook" || !s.isPicket(words[0], slices.Contains(words, "--client")) {
		return hookCommand{}, false
	}
	return hookCommand{words, command[:call.Args[0].Pos().Offset()], command[call.Args[0].End().Offset():]}, true
}

// byInit reports whether c is spelled as init spells it.
func (c hookCommand) byInit() bool {
	return c.before == "" && len(c.words) >= 5 && c.words[3] == "--client"
}
