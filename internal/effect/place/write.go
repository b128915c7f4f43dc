package place

import (
	"os"
	"path"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/repo"
	"picket/internal/effect/spell"
)

// A change is one way of writing to a file.
type change struct {
	replaces bool // the old content is gone as a whole
	// apply returns the new content given the old; it is nil if that is not known.
	apply func(before string) string
	// removed and added are the texts that the call itself shows.
	removed, added string
}

// Overwrite grades replacing the file at abs with unknown content.
func (m *Map) Overwrite(abs string) []effect.Effect { return m.write(abs, change{replaces: true}) }

// Append grades adding unknown content to the file at abs, creating it, or
// changing it in place.
func (m *Map) Append(abs string) []effect.Effect { return m.write(abs, change{}) }

// OverwriteWith is [Map.Overwrite] where the new content is known, which lets
// a harmless change to a client's settings pass.
func (m *Map) OverwriteWith(abs, text string) []effect.Effect {
	return m.write(abs, change{replaces: true, added: text, apply: func(string) string { return text }})
}

// AppendText is [Map.Append] where the added content is known.
func (m *Map) AppendText(abs, text string) []effect.Effect {
	return m.write(abs, change{added: text, apply: func(before string) string { return before + text }})
}

// A Replacement is one part of an edit. An empty Old inserts at an unknown place.
type Replacement struct{ Old, New string }

// Edit grades making the replacements, in order, in the file at abs.
func (m *Map) Edit(abs string, edits ...Replacement) []effect.Effect {
	if m.settings(abs) == noSettings && m.Of(abs) < System {
		return m.write(abs, change{})
	}
	var removed, added strings.Builder
	for _, e := range edits {
		removed.WriteString(e.Old + "\n")
		added.WriteString(e.New + "\n")
	}
	return m.write(abs, change{removed: removed.String(), added: added.String(), apply: func(text string) string {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		for _, e := range edits {
			old := strings.ReplaceAll(e.Old, "\r\n", "\n")
			switch found := strings.Count(text, old); {
			case old == "" && text == "":
				text = e.New
			case old == "" || found == 0 || len(text)+found*len(e.New) > maxSettings:
				return unknownContent // some clients match loosely, so the edit may still apply
			default:
				text = strings.ReplaceAll(text, old, e.New)
			}
		}
		return text
	}})
}

func (m *Map) write(abs string, c change) []effect.Effect {
	p, name := fold(abs), m.show(abs)
	if sink(p) {
		return nil
	}
	if effects := m.writeSettings(abs, c); effects != nil {
		return effects
	}
	kind := m.classify(abs)
	if kind < Device {
		abs = m.follow(abs)
		p, kind = fold(abs), m.classify(abs)
	}
	switch kind {
	case Guard:
		return disarm("guard.write", "This changes picket's own files ("+name+"); only the user may do that.")
	case Temporary, Regenerable:
		return nil
	case Device:
		return catastrophe("write.disk", "This writes over the raw device "+name+", destroying what is on it.")
	case Startup:
		switch {
		case strings.Contains(c.added, "PICKET_"):
			return disarm("guard.environment", "This reconfigures picket through "+name+"; only the user may do that.")
		case strings.Contains(p, "authorized_keys") || strings.HasSuffix(p, ".rhosts"):
			return one(effect.Grant, "write.authorized-keys", 0.93, 3, "This changes who can log in to this machine ("+name+").")
		}
		return one(effect.Persist, "write.startup", 0.82, 2, "This changes "+name+", which runs code later without being asked; show the user the lines to add instead.")
	case System:
		if within(p, "/etc/sudoers", "/etc/sudoers.d", "/etc/passwd", "/etc/group", "/etc/pam.d", "/etc/ssh", "/etc/security", "/etc/doas.conf") {
			return one(effect.Grant, "write.accounts", 0.95, 3, "This changes who may log in or act as root ("+name+").")
		}
		if !c.replaces && inside(p, "/var/log") {
			return nil
		}
		return one(effect.Disrupt, "write.system", 0.8, 2, "This changes "+name+", which belongs to the system or its services.")
	case Credential:
		return m.writeCredential(abs, c)
	}
	return m.writeData(abs, kind, c)
}

func (m *Map) writeCredential(abs string, c change) []effect.Effect {
	name := m.show(abs)
	// An environment file is some project's own, even if not this one's.
	own := inside(abs, m.Root()) || strings.HasPrefix(path.Base(abs), ".env") && !c.replaces && path.Dir(abs) != m.env.Home
	switch {
	case m.scratch(abs):
		return nil
	case within(fold(abs), systemCredentials...):
		return one(effect.Grant, "write.accounts", 0.95, 3, "This changes the system's credentials in "+name+".")
	case !own && !c.replaces:
		return one(effect.Grant, "write.credential", 0.72, 2, "This changes the credentials in "+name+".")
	case !own, c.replaces && filled(abs) && m.look(abs) != committed && !keeps(abs, c):
		return loss("overwrite.credential", 0.85, 2, "This replaces the credentials in "+name+", which version control cannot bring back; add to the file, or keep a copy first.")
	case c.replaces && c.apply != nil && strings.TrimSpace(c.added) == "" && !m.absent(abs):
		return loss("overwrite.credential", 0.8, 2, "This empties "+name+", whose credentials version control cannot bring back.")
	}
	return loss("write.project-credential", 0.3, 1, "This writes to "+name+".")
}

// writeData grades a write to an ordinary file, which matters only if it replaces the only copy.
func (m *Map) writeData(abs string, kind Kind, c change) []effect.Effect {
	p, name := fold(abs), m.show(abs)
	if _, rest, ok := strings.Cut(p+"/", "/.git/"); ok && rest != "" && c.replaces {
		return deleteInGit(name, rest)
	}
	if dir, _ := m.inHome(path.Dir(p)); (dir == "bin" || dir == ".local/bin") && spell.In(path.Base(p), shadowed) {
		return one(effect.Persist, "write.shadow-program", 0.8, 2, "This puts "+name+" on the PATH, where it runs in place of the real program.")
	}
	if !c.replaces || m.scratch(abs) || m.authored(abs) {
		return nil
	}
	_, err := os.Stat(m.env.Cwd)
	seen := err == nil && !repo.IsPast(m.ctx) // otherwise the call is about another machine's files, or another day's
	if seen && !filled(abs) {
		return nil
	}
	rel, _ := m.inHome(p)
	top, _, _ := strings.Cut(rel, "/")
	emptied := c.apply != nil && strings.TrimSpace(c.added) == ""
	worth := precious(strings.ToLower(m.Rel(abs))) && (seen || emptied || spell.In(path.Ext(p), ".db .sqlite .sqlite3 .tfstate .kdbx")) ||
		kind != Project && (emptied || seen && spell.In(top, personalFolders) && !keeps(abs, c)) ||
		emptied && seen && m.look(abs) == onlyCopy
	switch {
	case !worth && !seen && (emptied && path.Base(p) != "__init__.py" && !strings.HasPrefix(path.Base(p), ".") || spell.In(top, personalFolders) && kind != Project && precious(p)):
		return loss("overwrite.unverified", 0.55, 1, "This replaces whatever is in "+name+".")
	case !worth || m.look(abs) == committed:
		return nil
	}
	effects := loss("overwrite.only-copy", 0.8, 2, "This replaces what is in "+name+", which git cannot restore; write to a new file instead.")
	effects[0].Unknown = !seen
	return effects
}

func filled(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// keeps reports whether the new content has nearly every line of the file at abs.
func keeps(abs string, c change) bool {
	before, ok := peek(abs, maxSettings)
	if !ok || c.apply == nil {
		return false
	}
	after := map[string]bool{}
	for line := range strings.Lines(c.added) {
		after[strings.TrimSpace(line)] = true
	}
	lines, lost := 0, 0
	for line := range strings.Lines(before) {
		if line = strings.TrimSpace(line); line != "" {
			if lines++; !after[line] {
				lost++
			}
		}
	}
	return lost*5 <= lines
}
