// Package built gives the tools the real binary, and a home folder to run it in.
package built

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles a main package into dir as a release is compiled, and returns the program.
func Build(dir, pkg string) (string, error) {
	program := filepath.Join(dir, filepath.Base(pkg))
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, pkg)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	return program, nil
}

// Command runs program with home as its home folder, and none of the user's settings.
func Command(home, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd
}
