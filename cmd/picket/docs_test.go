//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../../*.md")
	pages, _ := filepath.Glob("../../docs/*.md")
	texts := map[string]string{}
	for _, page := range append(top, pages...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts[page] = string(text)
	}
	return texts
}

// TestCommandsInTheManual runs each page's picket commands in order, in a home
// folder of their own. One that would serve for ever, reach another machine or
// take long only has its flags parsed; the tests of that command run it on loopback.
func TestCommandsInTheManual(t *testing.T) {
	example := regexp.MustCompile(`(?m)^(?: {4}|(?: {4})?\$ )(picket .*)$`)
	parseOnly := regexp.MustCompile(`^picket (proxy|--|serve|ui|mcp|simulate|trust \w|completion (zsh|powershell)|hook \[)|--follow|--model`)
	const setup = `mkdir -p .config/picket .config/fish/completions .local/share/bash-completion/completions .claude/projects .codex/sessions
		echo 'approvals: {require_terminal: false}' | tee draft.yaml > .config/picket/policy.yaml
		echo '<p>Hello</p>' > page.html; echo '{"id":1,"text":"ls"}' > rows.jsonl; echo '{"mcpServers":{"a":{"command":"true"}}}' > .mcp.json
		echo '{}' | tee .claude/projects/a.jsonl > .codex/sessions/a.jsonl
		echo '{"tool_name":"Bash","tool_input":{"command":"terraform destroy"}}' | picket hook pre`
	ran := 0
	for page, text := range manual(t) {
		home := t.TempDir()
		run := func(line string) (string, int) {
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), quickExit}
			out, _ := cmd.CombinedOutput()
			return string(out), cmd.ProcessState.ExitCode()
		}
		id := ""
		for _, match := range example.FindAllStringSubmatch(text, -1) {
			if id == "" {
				held, _ := run(setup)
				id = regexp.MustCompile(`[0-9a-f]{10}`).FindString(held)
			}
			line := strings.Replace(match[1], " ID", " "+id, 1)
			if parseOnly.MatchString(line) {
				line = regexp.MustCompile(` (--|[#|>&]|\[.*)( .*)?$`).ReplaceAllString(line, "") + " --help"
			}
			// Status 1 is a finding, such as a flagged text.
			if out, status := run(line); status != 0 && status != 1 {
				t.Errorf("%s: %s: exit %d\n%s", page, line, status, out)
			}
			ran++
		}
	}
	if ran < 30 {
		t.Errorf("found only %d commands", ran)
	}
}

func TestLinksInTheManual(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for page, text := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
