package proxy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"picket/internal/guard"
)

// CommandName is the default name of the server that argv starts: the package or
// script, and a digest of the whole command, so that two servers never share
// pins. A package's version and any secret are left out, so that the pins outlast
// an upgrade and a new token.
func CommandName(argv []string) string {
	launchers := strings.Fields("npx pnpx bunx uvx pipx npm pnpm yarn bun deno uv node tsx python python3 py docker podman env cmd sh bash run exec dlx x tool go")
	words := slices.Clone(argv)
	label := ""
	for i, word := range words {
		base := strings.TrimSuffix(filepath.Base(word), filepath.Ext(word))
		if word == "" || word[0] == '-' || word == "/c" || slices.Contains(launchers, base) || strings.ToUpper(word) == word ||
			strings.Contains(word, "=") && !strings.Contains(word, "==") {
			continue
		}
		if info, err := os.Stat(word); err == nil && !info.IsDir() {
			words[i], _ = filepath.Abs(word) // the same relative path is another program in another folder
			label = base
		} else {
			if at := strings.IndexAny(word[1:], "@="); at >= 0 && !strings.ContainsAny(word, ": ") {
				words[i] = word[:at+1]
			}
			label = filepath.Base(words[i])
		}
		break
	}
	return name(label, strings.Join(words, " \x00 "))
}

// URLName is the default name of a remote server.
func URLName(u *url.URL) string { return name(u.Hostname(), u.Host+u.Path+"?"+u.RawQuery) }

func name(label, identity string) string {
	label, _, _ = strings.Cut(guard.Mask(label), " ")
	label = strings.Trim(strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			return r
		}
		return '-'
	}, strings.ToLower(label)), "-.")
	sum := sha256.Sum256([]byte(guard.Mask(identity)))
	return cmp.Or(label[:min(len(label), 40)], "server") + "-" + hex.EncodeToString(sum[:4])
}

// session names the client's process, which all the proxies of one conversation
// share. Its start time, where there is one, tells it from a later holder of the id.
func session() string {
	parent := os.Getppid()
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", parent))
	const startTime = 19 // counted from the field after the command's name
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > startTime {
		return fmt.Sprintf("process-%d-%s", parent, fields[startTime])
	}
	return fmt.Sprint("process-", parent)
}
