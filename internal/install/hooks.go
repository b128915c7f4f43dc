package install

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"picket/internal/front/hook"
	"picket/internal/install/edit"
	"picket/internal/jsondoc"
)

// A handler is one of picket's hooks in a file.
type handler struct {
	node, group *edit.Node // group is node in a flat layout
	// groupIndex and index count from 0.
	groupIndex, index int
	command           hookCommand
}

// everyTool reports whether no matcher narrows h.
func (h handler) everyTool() bool {
	return slices.Contains([]string{"", "*", ".*"}, h.group.Get("matcher").Text())
}

// handlers finds picket's hooks in one event's list.
func (s *Setup) handlers(list *edit.Node) (found []handler) {
	for g, group := range list.Items() {
		nodes := []*edit.Node{group}
		if inner := group.Get("hooks"); inner != nil {
			nodes = inner.Items()
		}
		for i, node := range nodes {
			if command, ok := s.parseHook(node.Get("command").Text()); ok {
				found = append(found, handler{node, group, g, i, command})
			}
		}
	}
	return found
}

// unreadable says why the client would run none of the hooks in f, if that is so.
func (f file) unreadable(data []byte, doc *edit.Doc) error {
	switch {
	case f.strict && doc.Extra != nil:
		return doc.Extra.Errorf("the client ignores the hooks in a file with a comment or a trailing comma; remove it")
	case f.hooks == &codexHooks && len(jsondoc.TrimBOM(data)) < len(data):
		return errors.New("1:1: Codex ignores a file that starts with a byte-order mark; save it as UTF-8 without one")
	}
	return nil
}

// addHooks returns what must be added to root itself.
func (e *editor) addHooks(root *edit.Node) (added edit.Table, err error) {
	hooks := root.Get("hooks")
	if err := expect(hooks, edit.Object); err != nil {
		return nil, err
	}
	var events edit.Table
	for _, ev := range e.hooks.events {
		list := hooks.Get(ev.name)
		if err := expect(list, edit.Array); err != nil {
			return nil, err
		}
		present := e.handlers(list)
		for _, h := range present {
			if h.command.byInit() && len(e.flags) > 0 {
				h.node.Get("command").Set(e.commandFor(ev))
			} else if e.outdates(h.command.words[0]) {
				h.node.Get("command").Set(h.command.before + quote(e.program.path) + h.command.after)
			}
		}
		switch {
		case slices.ContainsFunc(present, handler.everyTool):
		case list == nil:
			events = append(events, edit.Pair{Key: ev.name, Value: edit.List{e.entryFor(ev)}})
		default:
			list.Append(edit.Pair{Value: e.entryFor(ev)})
		}
	}
	if e.hooks.flat && root.Get("version") == nil {
		added = edit.Table{{Key: "version", Value: 1}}
	}
	if hooks == nil {
		return append(added, edit.Pair{Key: "hooks", Value: events}), nil
	}
	hooks.Append(events...)
	return added, nil
}

// commandFor is one string for a shell: only Claude Code honours a list of
// arguments, and other clients read its settings.
func (e *editor) commandFor(ev event) string {
	words := slices.Concat([]string{e.program.path, "hook", string(ev.at), "--client", e.hooks.client}, e.flags)
	for i, word := range words {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func (e *editor) entryFor(ev event) edit.Table {
	entry := slices.Concat(edit.Table{{Key: "type", Value: "command"}, {Key: "command", Value: e.commandFor(ev)}}, e.hooks.options)
	// The prompt's hook guards nothing, so its failure must not lock the user out.
	if ev.at != hook.Prompt {
		entry = append(entry, e.hooks.closed...)
	}
	if e.hooks.flat {
		return entry
	}
	return edit.Table{{Key: "hooks", Value: edit.List{entry}}}
}

func (e *editor) removeHooks(root, old *edit.Node) {
	hooks := root.Get("hooks")
	for _, list := range hooks.Items() {
		oldList := old.Get("hooks", list.Name)
		byHand := e.handlers(oldList)
		for _, h := range e.handlers(list) {
			// A hook that the user wrote before is theirs.
			if i := slices.IndexFunc(byHand, func(o handler) bool { return o.command.after == h.command.after }); i >= 0 && !h.command.byInit() {
				h.node.Get("command").Restore(byHand[i].node.Get("command"))
			} else if h.node.Remove(); h.group.Get("hooks").Emptied() {
				h.group.Remove()
			}
		}
		prune(list, oldList)
	}
	prune(hooks, old.Get("hooks"))
	if version := root.Get("version"); e.hooks.flat && version != nil && old.Get("version") == nil && (old != nil || hooks.Emptied()) {
		version.Remove()
	}
}

//go:embed opencode.js
var pluginSource string

const (
	pluginMark    = "// picket's plugin for OpenCode."
	pluginCommand = "const command = "
)

func pluginText(command []string) []byte {
	list, _ := jsondoc.Marshal(command) // strings always encode
	return []byte(strings.Replace(pluginSource, pluginCommand+"[]", pluginCommand+string(list), 1))
}

// pluginWords returns the command that a plugin's text starts, or nil.
func pluginWords(text []byte) (words []string) {
	_, rest, _ := bytes.Cut(text, []byte(pluginCommand))
	list, _, _ := bytes.Cut(rest, []byte("\n"))
	_ = jsondoc.Unmarshal(bytes.TrimRight(list, ";\r"), &words) // nil says enough
	return words
}

func (e *editor) withPlugin(data []byte) ([]byte, error) {
	if data != nil && !bytes.HasPrefix(data, []byte(pluginMark)) {
		return nil, fmt.Errorf("%s: this is not picket's plugin; move it away first", e.file.path)
	}
	words := pluginWords(data)
	if len(words) == 0 || len(e.flags) > 0 {
		words = slices.Concat([]string{e.program.path, "hook", "--client", "opencode"}, e.flags)
	} else if e.outdates(words[0]) {
		words[0] = e.program.path
	}
	return pluginText(words), nil
}
