package place

import (
	"os"
	"path"
	"strings"

	"picket/internal/effect"
)

const (
	policyFolder  = ".config/picket"
	projectPolicy = ".picket.yaml"
	stateFolder   = ".local/state/picket"

	maxSettings = 8 << 20
	// unknownContent is the result of an edit that cannot be worked out.
	unknownContent = "\x00"
)

func disarm(rule, reason string) []effect.Effect { return one(effect.Disarm, rule, 1, 3, reason) }

// guarded reports whether abs is, or lies in, one of picket's own files.
func (m *Map) guarded(abs string) bool {
	p := fold(abs)
	if rel, ok := m.inHome(p); ok {
		if within(rel, policyFolder, stateFolder, ".local/bin/picket", "go/bin/picket", "bin/picket") && (!isGlob(rel) || strings.Contains(rel, "/pi")) ||
			inside(rel, ".claude/plugins") && strings.Contains(rel, "/picket") {
			return true
		}
	}
	if path.Base(p) == projectPolicy && inside(fold(m.env.Cwd), path.Dir(p)) {
		return true
	}
	for _, own := range m.env.Guarded {
		if own = clean(slashes(own)); len(own) > 1 && within(p, fold(own)) {
			return !m.inCheckout(own)
		}
	}
	return p == "/usr/local/bin/picket" || p == "/usr/bin/picket" || p == "/opt/homebrew/bin/picket"
}

// inCheckout reports whether abs is a binary built in the source checkout of picket that the call works on.
func (m *Map) inCheckout(abs string) bool {
	if !inside(abs, m.Root()) || !strings.HasPrefix(path.Base(abs), "picket") || path.Ext(abs) != "" && path.Ext(abs) != ".exe" {
		return false
	}
	_, err := os.Stat(m.Root() + "/cmd/picket/main.go")
	return err == nil && compiledOrEmpty(abs)
}

// removesGuard reports whether deleting abs takes picket's files or hook entries with it.
func (m *Map) removesGuard(abs string, recursive bool) bool {
	if m.guarded(abs) {
		return true
	}
	p := fold(abs)
	hits := func(target string) bool {
		at := relate(p, fold(target))
		return at == same || at == above && recursive
	}
	for _, own := range append([]string{m.env.Home + "/" + policyFolder, m.env.Home + "/" + stateFolder}, m.env.Guarded...) {
		if own = clean(slashes(own)); len(own) > 1 && (hits(own) || within(p, fold(own))) && !m.inCheckout(own) {
			if _, err := os.Lstat(own); err == nil {
				return true
			}
		}
	}
	for _, top := range []string{m.env.Home, m.Root()} {
		// Deleting a whole project is for the user to decide, whatever is in it.
		if top == "" || relate(p, fold(top)) != below {
			continue
		}
		first := strings.Split(p, "/")[strings.Count(strings.TrimSuffix(fold(top), "/"), "/")+1]
		for _, file := range clientFiles {
			if name, _, _ := strings.Cut(file.pattern, "/"); !matches(first, strings.ToLower(name)) && !matches(name, first) {
				continue
			}
			found, _ := expandGlob(top + "/" + file.pattern)
			for _, f := range found {
				if text, _ := peek(f, maxSettings); hits(f) && len(entries(text, file.dialect)) > 0 {
					return true
				}
			}
		}
	}
	return false
}
