package proxy

import (
	"strings"
	"testing"
)

func TestCommandName(t *testing.T) {
	token := "ghp" + "_" + "u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1Ge"
	seen := map[string]string{}
	// The commands of one row are one server.
	for _, test := range []struct {
		label    string
		commands []string
	}{
		{"server-files", []string{"npx -y @a/server-files /a", "npx -y @a/server-files@1.2.3 /a", "npx -y @a/server-files@latest /a"}},
		{"server-files", []string{"npx -y @a/server-files /b"}},
		{"server-files", []string{"npx -y @b/server-files /a"}},
		{"mcp-remote", []string{"npx mcp-remote https://a.example"}},
		{"mcp-remote", []string{"npx mcp-remote https://b.example"}},
		{"mcp-git", []string{"uvx mcp-git", "uvx mcp-git==2.0"}},
		{"image", []string{"docker run -i -e KEY=" + token + "A org/image", "docker run -i -e KEY=" + token + "B org/image"}},
		{"name", []string{"node name.go"}},
		{"server", []string{"npx"}},
	} {
		want := CommandName(strings.Fields(test.commands[0]))
		if other, ok := seen[want]; ok || !strings.HasPrefix(want, test.label+"-") {
			t.Errorf("%q is named %s (as is %q), want %s-DIGEST", test.commands[0], want, other, test.label)
		}
		seen[want] = test.commands[0]
		for _, command := range test.commands {
			if got := CommandName(strings.Fields(command)); got != want {
				t.Errorf("%q is named %s, want %s", command, got, want)
			}
		}
	}
}
