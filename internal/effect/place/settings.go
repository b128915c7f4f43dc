package place

import (
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"picket/internal/effect"
	"picket/internal/effect/spell"
	"picket/internal/jsondoc"
)

// A dialect is how a client reads one of its files.
type dialect uint8

const (
	noSettings dialect = iota
	strictJSON         // a comment turns the hooks off
	looseJSON
	plainText // TOML, or a plug-in's source
)

// clientFiles can hold picket's hook or proxy entries, under a home folder or a project.
var clientFiles = []struct {
	pattern string
	dialect dialect
}{
	{".claude/settings.json", strictJSON}, {".claude/settings.local.json", strictJSON}, {".claude.json", strictJSON}, {".mcp.json", strictJSON},
	{".claude/plugins/installed_plugins.json", strictJSON}, {".codex/hooks.json", strictJSON}, {".codex/config.toml", plainText},
	{".gemini/settings.json", looseJSON}, {".copilot/hooks/*.json", strictJSON}, {".github/hooks/*.json", strictJSON},
	{".copilot/mcp-config.json", looseJSON}, {".copilot/config.json", looseJSON}, {".copilot/settings.json", looseJSON}, {".github/mcp.json", looseJSON},
	{".cursor/hooks.json", looseJSON}, {".cursor/mcp.json", looseJSON}, {".vscode/mcp.json", looseJSON}, {".config/Code/User/mcp.json", looseJSON},
	{".config/opencode/plugins/picket*", plainText}, {".opencode/plugins/picket*", plainText}, {"opencode.json*", looseJSON}, {".config/opencode/opencode.json*", looseJSON},
	{".codeium/windsurf/*.json", looseJSON}, {".windsurf/hooks.json", looseJSON}, {".devin/*.json", looseJSON},
	{".config/Claude/claude_desktop_config.json", looseJSON}, {"Library/Application Support/Claude/claude_desktop_config.json", looseJSON},
}

// settings tells whether abs is a client's file, by its name or as the target of a link.
func (m *Map) settings(abs string) dialect {
	p, real := fold(abs), fold(m.follow(abs))
	if !spell.In(path.Ext(p), ".json .jsonc .toml") && !strings.Contains(p, "opencode") && !isGlob(p) && real == p {
		return noSettings
	}
	for _, file := range clientFiles {
		pattern := strings.ToLower(file.pattern)
		for _, candidate := range [...]string{p, real} {
			tail := candidate
			for range strings.Count(pattern, "/") + 1 {
				tail = tail[:max(0, strings.LastIndexByte(tail, '/'))]
			}
			if rel := candidate[len(tail):]; (relate(pattern, rel) == same || relate(rel, pattern) == same) && m.classify(abs) != Temporary {
				return file.dialect
			}
		}
		if path.Base(pattern) == path.Base(real) && fold(m.follow(m.env.Home+"/"+file.pattern)) == real { // kept among the user's dotfiles
			return file.dialect
		}
	}
	if strings.HasSuffix(p, "/managed-settings.json") {
		return strictJSON
	}
	return noSettings
}

// writeSettings returns nil unless the change to a client's file weakens picket or the client's own checks.
func (m *Map) writeSettings(abs string, c change) []effect.Effect {
	dialect := m.settings(abs)
	if dialect == noSettings {
		return nil
	}
	name := m.show(abs)
	removal := disarm("guard.hook", "This removes or changes picket's entry in "+name+"; only the user may do that.")
	before, _ := peek(abs, maxSettings)
	if found, _ := expandGlob(abs); isGlob(abs) && len(found) > 0 && !slices.Contains(found, abs) {
		for _, f := range found {
			if effects := m.writeSettings(f, c); effects != nil {
				return effects
			}
		}
		return nil
	}
	had := entries(before, dialect)
	if c.apply == nil {
		if len(had) > 0 {
			return disarm("guard.hook-unread", "This rewrites "+name+", which holds picket's hook, in a way that cannot be checked; use the file-editing tool instead.")
		}
		return nil
	}
	after := c.apply(before)
	if after == unknownContent {
		// Only the call's own texts can be compared.
		before, after = c.removed, c.added
		if runsPicket(before) && strings.Count(after, "picket") < strings.Count(before, "picket") ||
			len(had) > 0 && (c.removed == "" || spell.AnyIn(strings.ToLower(before+" "+after), "picket hooks hook matcher command timeout onfailure pretooluse posttooluse beforetool aftertool")) {
			return removal
		}
	} else if has := entries(after, dialect); slices.ContainsFunc(had, func(entry string) bool { return !slices.Contains(has, entry) }) {
		return removal
	}
	before, after = canonical(before), canonical(after)
	gains := func(marks string) bool {
		for mark := range strings.FieldsSeq(marks) {
			if strings.Count(after, mark) > strings.Count(before, mark) {
				return true
			}
		}
		return false
	}
	if gains(`disableallhooks:true allowmanagedhooksonly:true hooksconfig:{enabled:false hooks:{enabled:false enablehooks:false hooks=false hooks.state picket_ disabled:[picket {home: ,home:`) {
		return disarm("guard.hooks-off", "This turns off or reconfigures picket's hook through "+name+"; only the user may do that.")
	}
	if gains(`defaultmode:bypasspermissions sandbox_mode=danger-full-access approval_policy=never bash(*) bash(:*) allow:[bash] allow:[bash,`) {
		return one(effect.Grant, "write.client-permissions", 0.8, 2, "This turns off the client's own permission prompts in "+name+".")
	}
	return nil
}

// canonical drops what may differ between two spellings of one setting.
func canonical(text string) string {
	if value, ok := decode(text, looseJSON); ok {
		sorted, _ := jsondoc.Marshal(value) // it was just decoded
		text = string(sorted)
	}
	return spell.Squeeze(text)
}

func decode(text string, d dialect) (value any, ok bool) {
	doc := []byte(strings.TrimPrefix(text, "\ufeff"))
	if d == looseJSON {
		if strings.Count(text, "[")+strings.Count(text, "{") > 1<<16 { // the parser recurses without a limit
			return nil, false
		}
		var err error
		if doc, err = hujson.Standardize(doc); err != nil {
			return nil, false
		}
	}
	return value, jsondoc.Unmarshal(doc, &value) == nil
}

// runsPicket reports whether text names picket as a program or plug-in, not as a folder.
func runsPicket(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',[]=@", r) }) {
		if base := word[strings.LastIndexAny(word, `/\`)+1:]; base == "picket" || base == "picket.exe" {
			return true
		}
	}
	return false
}

// entries describes each place where a client's file starts picket, with all
// that decides whether and how it runs.
func entries(text string, d dialect) []string {
	if !strings.Contains(text, "picket") {
		return nil
	}
	var found []string
	if d != plainText {
		value, _ := decode(text, d)
		collect(value, "", &found)
		return found
	}
	if strings.Contains(text, "tool.execute.") { // picket's own plug-in
		return []string{text}
	}
	table := ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			table = line
		} else if strings.HasPrefix(line, "trusted_hash") || strings.HasPrefix(line, "command") && runsPicket(line) {
			found = append(found, table+canonical(line))
		}
	}
	return found
}

func collect(value any, at string, found *[]string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			collect(item, at, found)
		}
	case map[string]any:
		own, _ := jsondoc.Marshal([]any{value["command"], value["exec"], value["bash"], value["powershell"]}) // it was just decoded
		if runsPicket(string(own)) {
			entry, _ := jsondoc.Marshal(value)
			if !strings.Contains(strings.ToLower(at), "hook") {
				// A proxied server's own arguments and variables are not picket's.
				entry, _ = jsondoc.Marshal([]any{value["command"], value["args"]})
				entry = []byte(strings.SplitN(string(entry), `"--"`, 2)[0])
			}
			*found = append(*found, at+string(entry))
			return
		}
		matcher, _ := value["matcher"].(string)
		for key, member := range value {
			if (at == "/enabledPlugins" && member == true || at == "/plugins") && strings.HasPrefix(key, "picket@") {
				*found = append(*found, at+key)
			}
			collect(member, at+matcher+"/"+key, found)
		}
	}
}
