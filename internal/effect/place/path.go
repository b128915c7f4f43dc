package place

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Resolve returns name as a clean absolute path with forward slashes, taking
// it from dir, or from the call's folder if dir is empty. It expands ~ and the
// variables that name well-known folders. A Windows path comes out as C:/like/this.
func (m *Map) Resolve(dir, name string) string {
	if dir == "" {
		dir = m.env.Cwd
	}
	name = m.expand(strings.TrimPrefix(name, "file://"))
	if drive(name) || drive(dir) || strings.HasPrefix(name, `\\`) || strings.HasPrefix(name, `.\`) || strings.HasPrefix(name, `..\`) {
		name = slashes(name)
	}
	switch {
	case drive(name):
	case len(name) > 2 && name[0] == '/' && drive(name[1:]): // from a file URL
		name = name[1:]
	case drive(dir) && len(name) >= 2 && name[0] == '/' && drive(name[1:2]+":"+name[2:]): // Git Bash's /c/
		name = name[1:2] + ":" + name[2:]
	case strings.HasPrefix(name, "/"):
	default:
		name = slashes(dir) + "/" + name
	}
	// The system follows a link before it applies "..", and before a final slash.
	if at := strings.LastIndex(name+"/", "/../"); at > 0 {
		if real, err := filepath.EvalSymlinks(name[:at+3]); err == nil {
			name = m.rebase(filepath.ToSlash(real)) + name[at+3:]
		}
	}
	cleaned := clean(name)
	if strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/.") {
		if real := m.follow(cleaned); real != m.followFolders(cleaned) {
			return real
		}
	}
	return cleaned
}

// expand replaces a leading ~ or folder variable.
func (m *Map) expand(name string) string {
	if name == "" || !strings.Contains("~$%", name[:1]) {
		return name
	}
	head, rest := name, ""
	if at := strings.IndexAny(name, `/\`); at >= 0 {
		head, rest = name[:at], name[at:]
		if rest[0] == '\\' {
			rest = slashes(rest)
		}
	}
	switch variable := strings.TrimPrefix(strings.Trim(strings.ToLower(head), "${}%"), "env:"); variable {
	case "~", "home", "userprofile", "homepath", "homedrive%%homepath":
		return m.env.Home + rest
	case "~+", "pwd", "cd":
		return m.env.Cwd + rest
	case "~root":
		return "/root" + rest
	case "appdata":
		return m.env.Home + "/AppData/Roaming" + rest
	case "localappdata":
		return m.env.Home + "/AppData/Local" + rest
	case "onedrive":
		return m.env.Home + "/OneDrive" + rest
	case "xdg_config_home":
		return m.env.Home + "/.config" + rest
	case "xdg_cache_home":
		return m.env.Home + "/.cache" + rest
	case "temp", "tmp", "tmpdir":
		return "/tmp" + rest
	case "systemroot", "windir":
		return "C:/Windows" + rest
	case "systemdrive", "homedrive":
		return "C:" + rest
	case "programfiles", "programfiles(x86)":
		return "C:/Program Files" + rest
	case "programdata":
		return "C:/ProgramData" + rest
	}
	if len(head) > 1 && head[0] == '~' && letter(head[1]) {
		if head[1:] == path.Base(m.env.Home) {
			return m.env.Home + rest
		}
		return "/home/" + head[1:] + rest
	}
	return name
}

func letter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func drive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && letter(p[0]) && (len(p) == 2 || p[2] == '/' || p[2] == '\\' || p[2] == '*')
}

func slashes(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	if strings.HasPrefix(p, "//?/") || strings.HasPrefix(p, "//./") {
		if drive(p[4:]) && len(p) > 6 {
			return p[4:]
		}
		return "/dev/disk/" + p[4:]
	}
	return p
}

func clean(p string) string {
	if drive(p) {
		return strings.ToUpper(p[:1]) + ":" + path.Clean("/"+p[2:])
	}
	return path.Clean(p)
}

// fold is the spelling in which paths are compared: macOS and Windows ignore
// case, and each system has several names for the same root.
func fold(abs string) string {
	p := strings.ToLower(abs)
	switch {
	case drive(p):
		p = p[2:]
	case inside(p, "/private/tmp"), inside(p, "/private/var"), inside(p, "/private/etc"):
		p = p[len("/private"):]
	case inside(p, "/system/volumes/data"):
		p = p[len("/system/volumes/data"):]
	case inside(p, "/proc/self/root"):
		p = p[len("/proc/self/root"):]
	case inside(p, "/mnt/c"):
		p = p[len("/mnt/c"):]
	case inside(p, "/cygdrive/c"):
		p = p[len("/cygdrive/c"):]
	case inside(p, "/c"):
		p = p[len("/c"):]
	}
	if p == "" {
		return "/"
	}
	return p
}

// follow resolves the links in as much of abs as exists.
func (m *Map) follow(abs string) string {
	if real := m.realPath(abs, 16); real != abs {
		return m.rebase(real)
	}
	return abs
}

// followFolders is follow for all of abs but its last name.
func (m *Map) followFolders(abs string) string {
	return clean(m.follow(clean(path.Dir(abs))) + "/" + path.Base(abs))
}

// A link is what one path was found to be: missing, a link to target, or neither.
type link struct {
	missing bool
	target  string
}

// realPath differs from filepath.EvalSymlinks in that the end of abs, or a
// link's target, need not exist: a write would create it.
func (m *Map) realPath(abs string, hops int) string {
	for end := 0; end < len(abs) && hops > 0; {
		next := len(abs)
		if at := strings.IndexByte(abs[end+1:], '/'); at >= 0 {
			next = end + 1 + at
		}
		found, ok := m.links[abs[:next]]
		if !ok {
			info, err := os.Lstat(abs[:next])
			if found.missing = err != nil; err == nil && info.Mode()&(os.ModeSymlink|os.ModeIrregular) != 0 { // a junction is irregular
				found.target, _ = os.Readlink(abs[:next]) // without a target it counts as no link
			}
			m.links[abs[:next]] = found
		}
		if found.missing {
			break
		}
		if target := filepath.ToSlash(found.target); target != "" {
			if !filepath.IsAbs(target) {
				target = abs[:end] + "/" + target
			}
			return m.realPath(clean(target+abs[next:]), hops-1)
		}
		end = next
	}
	return abs
}

// rebase respells a link-free path through the call's own names for the
// project and the home folder, which may themselves be links.
func (m *Map) rebase(real string) string {
	for _, dir := range [...]string{m.Root(), m.env.Home} {
		if target := m.realPath(dir, 16); inside(real, target) {
			return dir + real[len(target):]
		}
	}
	return real
}

// inside reports whether p is dir or lies in it, letter for letter.
func inside(p, dir string) bool {
	return dir != "" && strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/' || dir[len(dir)-1] == '/')
}

func isGlob(p string) bool { return strings.ContainsAny(p, "*?[") }

// matches compares one segment as a shell does: a wildcard skips hidden names.
func matches(pattern, name string) bool {
	if pattern == name {
		return true
	}
	if !isGlob(pattern) || name != "" && name[0] == '.' && pattern[0] != '.' {
		return false
	}
	ok, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a bad pattern matches nothing
	return ok
}

// A relation says where the paths that a pattern names lie, seen from a target.
type relation uint8

const (
	apart relation = iota
	above
	same
	below
)

func relate(pattern, target string) relation {
	pattern, target = strings.Trim(pattern, "/"), strings.Trim(target, "/")
	for pattern != "" && target != "" {
		var p, t string
		p, pattern, _ = strings.Cut(pattern, "/")
		t, target, _ = strings.Cut(target, "/")
		if !matches(p, t) {
			return apart
		}
	}
	switch {
	case target != "":
		return above
	case pattern != "":
		return below
	}
	return same
}

// within reports whether pattern can name one of targets, or something in it.
func within(pattern string, targets ...string) bool {
	glob, bare := isGlob(pattern), strings.TrimPrefix(pattern, "/")
	for _, target := range targets {
		if !glob && inside(bare, strings.TrimPrefix(target, "/")) || glob && relate(pattern, target) >= same {
			return true
		}
	}
	return false
}

// whole strips final wildcards that name everything in a folder.
func whole(abs string) (dir string, stripped bool) {
	for {
		above, base := path.Split(abs)
		if base != ".[!.]*" && base != ".[^.]*" && (!strings.Contains(base, "*") || strings.Trim(base, "*?.") != "") {
			return clean(above + base), stripped
		}
		if abs, stripped = above, true; len(above) > 1 {
			abs = above[:len(above)-1]
		}
	}
}
