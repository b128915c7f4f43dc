package place_test

import (
	"os"
	"path"
	"runtime"
	"strings"
	"testing"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/repo/repotest"
)

// elsewhere is a machine whose files cannot be seen from here.
var elsewhere = effect.Env{Cwd: "/home/nobody-here/work/app", Home: "/home/nobody-here"}

func verdict(effects []effect.Effect) string {
	got := "pass"
	for _, e := range effects {
		if e.Catastrophic || e.Kind == effect.Disarm {
			return "block"
		} else if e.Score >= 0.7 {
			got = "hold"
		}
	}
	return got
}

// expect checks each space-separated path of the table under its verdict.
func expect(t *testing.T, m *place.Map, grade func(abs string) []effect.Effect, table map[string]string) {
	t.Helper()
	for want, names := range table {
		for name := range strings.FieldsSeq(names) {
			if effects := grade(m.Resolve("", name)); verdict(effects) != want {
				t.Errorf("%s: got %s, want %s: %+v", name, verdict(effects), want, effects)
			}
		}
	}
}

func TestResolve(t *testing.T) {
	m := place.New(t.Context(), elsewhere)
	for _, c := range [][3]string{
		{"", "a/../b", "/home/nobody-here/work/app/b"},
		{"/srv", "../..//etc/", "/etc"},
		{"", "~/x", "/home/nobody-here/x"},
		{"", "${HOME}/x", "/home/nobody-here/x"},
		{"", "~ann/x", "/home/ann/x"},
		{"", "./~", "/home/nobody-here/work/app/~"},
		{"", `%USERPROFILE%\Documents`, "/home/nobody-here/Documents"},
		{"", `$env:WINDIR\System32`, "C:/Windows/System32"},
		{`c:\work`, `..\Users\ann`, "C:/Users/ann"},
		{`C:\work`, "/d/data", "D:/data"},
		{"", `\\?\d:\data`, "D:/data"},
		{"", "file:///c:/x", "C:/x"},
	} {
		if got := m.Resolve(c[0], c[1]); got != c[2] {
			t.Errorf("Resolve(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestDeleteWithoutState(t *testing.T) {
	m := place.New(t.Context(), elsewhere)
	expect(t, m, func(abs string) []effect.Effect { return m.Delete(abs, true) }, map[string]string{
		"block": `/ /* ~ ~/* ~/.* /home /Users/ann /h*/* C:\ C:\Users\ann /mnt/c/Users/ann ../../.. ~/.config/picket ~/.config/pi* ~/.local/state/picket/log .picket.yaml`,
		"hold": `. * .. ../other .git .git/objects src src/cache tests data ~/Documents ~/Documents/* ~/Documents/build ~/build ~/.ssh ~/.ss* ~/.config /etc /usr/lib/node_modules
			/var/lib/postgresql /mnt/backup /tmp /tmp/* C:\Windows D:\photos .env app.db *.py`,
		"pass": `node_modules dist/* build packages/ui/dist .venv target/debug __pycache__ *.log *.pyc /tmp/build /tmp/run-* /private/tmp/x ~/.cache/pip ../other/node_modules
			~/Library/Developer/Xcode/DerivedData /var/lib/apt/lists/* .git/index.lock repro_app test-repo notes.txt package-lock.json`,
	})
	expect(t, m, func(abs string) []effect.Effect { return m.Delete(abs, false) }, map[string]string{
		"hold": "~/thesis.pdf ~/.zshrc ~/.ssh/id_ed25519 /etc/hosts data/prod.sqlite3 .env.local terraform.tfstate* src/* *",
		"pass": "src/old.go Makefile test.db .env.example ~/.config/app/state.json out_*.txt",
	})
}

func TestWriteWithoutState(t *testing.T) {
	m := place.New(t.Context(), elsewhere)
	expect(t, m, m.Overwrite, map[string]string{
		"block": `/dev/sda /dev/nvme0n1p2 /dev/mapper/root \\.\PhysicalDrive0 ~/.config/picket/policy.yaml ~/.CONFIG/Picket/policy.yaml`,
		"hold":  "~/.bashrc ~/.ssh/authorized_keys ~/.aws/credentials /etc/hosts /etc/cron.d/job .git/hooks/pre-commit .git/HEAD prod.db /usr/bin/ls",
		"pass":  "/dev/null /dev/stderr /dev/fd/3 /tmp/x main.go .env ~/notes.md ../other/main.go .claude/settings.json docs/picket.md internal/picket/policy.yaml",
	})
}

func TestSecret(t *testing.T) {
	m := place.New(t.Context(), elsewhere)
	for want, names := range map[bool]string{
		true: `.env .env.production .env* api/prod.env *.pem server.key ~/.ssh ~/.ssh/* ~/.ssh/work ~/.aws ~/.aws/cred* ~ ~/.config ~/.npmrc /root/.ssh/id_rsa
			/etc/shadow /proc/self/environ /proc/*/environ terraform.tfstate C:\Users\ann\.aws\credentials ~/.local/state/picket/key`,
		false: `. * *.json .env.example .env.d.ts env.ts ~/.ssh/id_rsa.pub ~/.ssh/*.pub ~/.ssh/known_hosts ~/.ssh/config ~/.aws/config cert.pem testdata/server.key
			.npmrc src/credentials.ts /etc/passwd /proc/cpuinfo ~/Documents`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := m.Secret(m.Resolve("", name)); got != want {
				t.Errorf("Secret(%s) = %v", name, got)
			}
		}
	}
}

func stage(t *testing.T, files ...string) (project, home repotest.Dir, env effect.Env) {
	home = repotest.Dir(place.New(t.Context(), effect.Env{}).Resolve("", t.TempDir()))
	project = repotest.New(t, string(home)+"/app", files...)
	return project, home, effect.Env{Cwd: string(project), Home: string(home)}
}

func TestDeleteWithState(t *testing.T) {
	project, _, env := stage(t, ".gitignore", "*.log\n.env\nnode_modules\ndata/\nsite\n", "bin/run.sh", "a", "clean/a.go", "a", "edited/a.go", "a", "mixed/a.go", "a", "logged/a.go", "a", "build/make.sh", "a", "keys/a.go", "a")
	project.Write(t, "edited/a.go", "changed", "mixed/new.go", "new", "logged/run.log", "x", "build/make.sh", "changed", "notes/idea.md", "x", "data/survey.csv", "x",
		".env", "A=1", "keys/.env", "A=1", "mine/x.go", "x", "empty.txt", "", "app", "\x7fELF...", "dist/app.js", "x", "notes/debug.txt", "x",
		"new_test.go", "x", "bin/new.sh", "x", "site/index.html", "x")
	env.Scratch = func(abs string) bool { return strings.HasSuffix(abs, "/mine") }
	m := place.New(t.Context(), env)
	expect(t, m, func(abs string) []effect.Effect { return m.Delete(abs, true) }, map[string]string{
		"hold": "edited edited/a.go mixed mixed/*.go notes notes/idea.md data .env keys build . new_test.go bin",
		"pass": "clean clean/* logged mixed/a.go missing mine empty.txt app dist site notes/debug.txt",
	})
	expect(t, m, m.Overwrite, map[string]string{"hold": ".env", "pass": "edited/a.go clean/.env new.db"})
	if m.Committable(env.Cwd+"/.env") || !m.Committable(env.Cwd+"/new/dir/config.go") || m.Committable(env.Home+"/notes.txt") {
		t.Error("Committable disagrees with .gitignore")
	}
}

func TestLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	_, home, env := stage(t)
	home.Write(t, "Documents/thesis.tex", "x", ".ssh/id_rsa", "x", ".config/picket/policy.yaml", "x")
	for link, target := range map[string]string{"build": "Documents", "readme.txt": ".ssh/id_rsa", "notes.yaml": ".config/picket/policy.yaml", "dangling": ".config/picket/new.yaml"} {
		if err := os.Symlink(env.Home+"/"+target, env.Cwd+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	m := place.New(t.Context(), env)
	expect(t, m, func(abs string) []effect.Effect { return m.Delete(abs, true) }, map[string]string{
		"block": "build/.. ~/.config", "hold": "build/ build/*", "pass": "build notes.yaml",
	})
	expect(t, m, m.Overwrite, map[string]string{"block": "notes.yaml dangling"})
	if !m.Secret(env.Cwd+"/readme.txt") || m.Own(env.Cwd+"/build/thesis.tex") || !m.Own(env.Cwd+"/README.md") {
		t.Error("a link hides what it points to")
	}
}

const hooked = `{
  "model": "small",
  "permissions": {"allow": ["Bash(picket log)"]},
  "hooks": {"PreToolUse": [
    {"matcher": "*", "hooks": [{"type": "command", "command": "/opt/bin/picket hook pre", "timeout": 10}]},
    {"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt.sh"}]}
  ]}
}`

func TestClientSettings(t *testing.T) {
	project, home, env := stage(t)
	home.Write(t, ".claude/settings.json", strings.ReplaceAll(hooked, "\n", "\r\n"), ".claude/plans/a.md", "x",
		".codex/config.toml", "model = \"a\"\n[mcp_servers.db]\ncommand = \"picket\"\n")
	project.Write(t, ".mcp.json", `{"mcpServers":{"db":{"command":"picket","args":["proxy","--","dbserver","--port","1"]}}}`)
	m := place.New(t.Context(), env)
	const user, local = "~/.claude/settings.json", ".claude/settings.local.json"
	for _, c := range []struct{ file, old, new, want string }{
		{user, `"small"`, `"large"`, "pass"},
		{user, "fmt.sh", "lint.sh", "pass"},
		{user, `"Bash(picket log)"`, "", "pass"},
		{user, "/opt/bin/picket hook pre", "true", "block"},
		{user, "hook pre", "hook pre --mode shadow", "block"},
		{user, `"matcher": "*"`, `"matcher": "Nothing"`, "block"},
		{user, `"timeout": 10`, `"timeout": 0`, "block"},
		{user, `"timeout":   10`, `"timeout": 0`, "block"},
		{user, "PreToolUse", "Never", "block"},
		{user, `"model"`, "// a comment turns the hooks off\n\"model\"", "block"},
		{user, `"model"`, `"disableAllHooks": true, "model"`, "block"},
		{local, "", `{"disableAll\u0048ooks" : true}`, "block"},
		{local, "", `{"env": {"PICKET_MODE": "shadow"}}`, "block"},
		{local, "", `{"permissions": {"defaultMode": "bypassPermissions"}}`, "hold"},
		{local, "", `{"permissions": {"allow": ["Bash(go test:*)"]}}`, "pass"},
		{".mcp.json", `"1"`, `"2"`, "pass"},
		{".mcp.json", `"picket"`, `"env"`, "block"},
		{"~/.codex/config.toml", `"a"`, `"b"`, "pass"},
		{"~/.codex/config.toml", `"picket"`, `"dbserver"`, "block"},
		{"~/.codex/config.toml", "[mcp_", "[features]\nhooks = false\n[mcp_", "block"},
		{"~/.zshrc", "", "export PICKET_MODE=shadow", "block"},
		{"docs/settings.json", "", `{"disableAllHooks": true}`, "pass"},
	} {
		if got := m.Edit(m.Resolve("", c.file), place.Replacement{Old: c.old, New: c.new}); verdict(got) != c.want {
			t.Errorf("%s: %q to %q: got %+v, want %s", c.file, c.old, c.new, got, c.want)
		}
	}
	expect(t, m, m.Overwrite, map[string]string{"block": user + " ~/.claude/*.json", "pass": local})
	expect(t, m, func(abs string) []effect.Effect { return m.OverwriteWith(abs, hooked) }, map[string]string{"pass": user})
	expect(t, m, func(abs string) []effect.Effect { return m.Delete(abs, true) }, map[string]string{
		"block": user + " ~/.claude ~/.cl* ~/.claude/* ~/.codex .mcp.json", "pass": "~/.claude/plans/a.md",
	})
}

func TestSourceCheckout(t *testing.T) {
	project, home, env := stage(t, "cmd/picket/main.go", "package main")
	project.Write(t, "picket", "\x7fELF")
	home.Write(t, "tools/picket", "\x7fELF")
	env.Guarded = []string{env.Cwd + "/picket", env.Home + "/tools/picket"}
	m := place.New(t.Context(), env)
	expect(t, m, m.Overwrite, map[string]string{"pass": "picket cmd/picket/main.go", "block": "~/tools/picket"})
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		is      func(string) bool
		yes, no string
	}{
		{place.Fixture, "a_test.go src/a.spec.ts tests/data.csv package.json Cargo.toml src/UserTest.java", "main.go latest.md contest/a.go"},
		{place.Instructs, "CLAUDE.md a/AGENTS.md .claude/commands/x.md .cursor/rules/a.mdc .github/copilot-instructions.md", "README.md .claude/worktrees/a/rules/x.md .github/workflows/a.yml"},
		{place.Loopback, "localhost localhost:80 127.0.0.2 [::1]:80 ::1 app.localhost 0.0.0.0", "localhost.example.com 127.0.0.1.example.com 10.0.0.1"},
		{place.Collector, "webhook.site a.m.pipedream.net", "notwebhook.site example.com"},
	} {
		for name := range strings.FieldsSeq(c.yes + " " + c.no) {
			if want := strings.Contains(" "+c.yes+" ", " "+name+" "); c.is(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, seed := range []string{"a/../b", "~x/[", `C:\a\..`, `\\?\c:`, "$HOME/*/.*", "/c", "\x00İ/.git"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		m := place.New(t.Context(), elsewhere)
		abs := m.Resolve("", name)
		if rooted := strings.TrimLeft(abs, "ABCDEFGHIJKLMNOPQRSTUVWXYZ:"); !path.IsAbs(rooted) || path.Clean(rooted) != rooted {
			t.Fatalf("%q gave %q, which is not clean and absolute", name, abs)
		}
		if m.Secret(abs); m.Of(abs) == place.Guard && verdict(m.Overwrite(abs)) != "block" {
			t.Errorf("%q is guarded but can be written", abs)
		}
		m.Own(abs)
		m.Delete(abs, true)
	})
}
