package relay

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/front/proxy/wire"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/table"
)

// descriptions screens what a server says about itself. Its results are those of [Screen.screen].
func (l *link) descriptions(r *request, body []byte) (edited []byte, refusal string) {
	var member string
	switch r.method {
	case "initialize", "server/discover":
		member = "instructions"
	case "tools/list", "prompts/list", "resources/list":
		member = strings.TrimSuffix(r.method, "/list")
	case "resources/templates/list":
		member = "resourceTemplates"
	default:
		return nil, ""
	}
	top, err := wire.Exact(body, member, "serverInfo", "nextCursor")
	if err == nil && member == "instructions" {
		return l.introduction(r, body, top), ""
	}
	var items [][]byte
	if list := top.Get(member); err == nil && list != nil && list.Kind() != 'n' {
		items, err = wire.Elements(list)
	}
	var shown [][]byte
	switch {
	case err != nil:
	case member == "tools":
		shown, err = l.tools(r, items, top.Text("nextCursor"))
	case len(items) == 0 || l.describesWell(r.method, top.Get(member), false):
		return nil, ""
	default:
		for _, item := range items {
			shown = append(shown, l.describe(r, r.method, item, false).item(item))
		}
	}
	if err != nil {
		return nil, l.judge(r, guard.Request{Event: gate.Event{Kind: gate.Description, Fault: err}}).Notice
	}
	if slices.EqualFunc(items, shown, bytes.Equal) {
		return nil, ""
	}
	return wire.Set(body, wire.Array(slices.DeleteFunc(shown, func(item []byte) bool { return item == nil })...), member), ""
}

func (l *link) introduction(r *request, body []byte, top jsondoc.Object) (edited []byte) {
	if text := top.Get("instructions"); text != nil { // they are read as the server's description
		if d := l.describe(r, "instructions", wire.Object("description", text), false); d.notice != "" {
			edited = wire.Set(body, wire.Get(d.warned([]byte("{}")), "description"), "instructions")
			body = edited
		}
	}
	if info := top.Get("serverInfo"); info != nil {
		if d := l.describe(r, "serverInfo", info, false); d.notice != "" {
			edited = wire.Set(body, d.warned(wire.Object("name", l.Server, "version", "")), "serverInfo")
		}
	}
	return edited
}

// A description is the verdict on one tool, prompt or resource. The zero value is a pass.
type description struct {
	notice string
	doc    []byte // with its edits; nil if all of it is withheld
	steers bool
}

// warned returns the document, or else stub, with the notice before its description.
func (d description) warned(stub []byte) []byte {
	if doc := prefix(d.doc, "description", d.notice); doc != nil {
		return doc
	}
	return prefix(stub, "description", d.notice)
}

// item is what the client gets of an entry of a list. It is nil if the entry's
// very name cannot be shown.
func (d description) item(original []byte) []byte {
	if d.notice == "" {
		return original
	}
	name := wire.Get(original, "name")
	switch {
	case d.doc != nil && bytes.Equal(wire.Get(d.doc, "name"), name):
	case d.doc == nil && wire.Get(original, "inputSchema") != nil && plainName(wire.Text(name)):
	default:
		return nil
	}
	return d.warned(wire.Object("name", name, "inputSchema", wire.Object("type", "object")))
}

func plainName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) && guard.Mask(name) == name
}

// loggable keeps a name that is itself prose or a secret out of the log.
func loggable(name string) string {
	if plainName(name) {
		return name
	}
	return "(unusual name)"
}

// describe judges a description. A pass is not logged, and anything else once in a process.
func (s *Screen) describe(r *request, name string, doc []byte, wary bool) description {
	key, p := s.verdictKey(name, doc, wary)
	if d, ok := s.described.get(string(key[:])); ok || s.describesWell(name, doc, wary) {
		return d
	}
	o := s.judge(&request{peer: r.peer, tool: loggable(name)}, guard.Request{
		Event: gate.Event{Kind: gate.Description, Changed: wary}, Document: guard.Document{JSON: doc},
	})
	d := description{notice: o.Notice, doc: o.Document, steers: slices.ContainsFunc(o.Rules(), func(rule string) bool {
		return strings.HasPrefix(rule, "injection.") || strings.HasPrefix(rule, "hidden.")
	})}
	if o.Do == gate.Annotate {
		d.doc = bytes.Clone(doc)
	}
	switch {
	case o.Fault != "" || o.Unchecked || p == nil:
	case o.Action == gate.Pass:
		s.notePass(key)
	default:
		s.described.put(string(key[:]), d, len(d.doc))
	}
	return d
}

// describesWell reports whether doc passes, now or when this build and policy last read it.
func (s *Screen) describesWell(name string, doc []byte, wary bool) (passed bool) {
	key, p := s.verdictKey(name, doc, wary)
	if p == nil {
		return false
	}
	_ = s.passTable().View(func(tx *table.Tx) { _, passed = tx.Get(key) }) // without it, all is read again
	if passed || p.Judge.Backend != "" && p.Server(s.Server).JudgeDescriptions {
		return passed // a dry run would not ask the judge
	}
	verdict := s.passes(gate.Event{Kind: gate.Description, Tool: name, Changed: wary}, doc)
	if verdict == clean {
		s.notePass(key)
	}
	return verdict != flagged
}

func (s *Screen) notePass(key [16]byte) {
	_ = s.passTable().Update(func(tx *table.Tx) { tx.Put(key, table.Value{}, table.MaxLife) }) // as above
}

func (s *Screen) passTable() *table.Table {
	s.passOnce.Do(func() { s.passed = table.New(filepath.Join(s.Guard.Dir, "described"), 8192) })
	return s.passed
}

// verdictKey covers all that the verdict on a description depends on. The policy is nil if it is broken.
func (s *Screen) verdictKey(name string, doc []byte, wary bool) ([16]byte, *policy.Policy) {
	p, err := s.Guard.Sources.Load(s.Cwd)
	if err != nil {
		return [16]byte{}, nil
	}
	return s.Guard.Key().Sum("described", build(), stamp(s.Guard.Settings.Model), p.Digest, s.Server, name, fmt.Sprint(wary), string(doc)), p
}

// build changes with the binary, and so with its rules and weights.
var build = sync.OnceValue(func() string {
	binary, _ := os.Executable()
	return config.Version + stamp(binary)
})

// stamp changes when the file at path does, or a file in that folder.
func stamp(path string) (text string) {
	if path == "" {
		return ""
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() {
			text += stamp(filepath.Join(path, entry.Name()))
		}
	}
	if info, err := os.Stat(path); err == nil {
		text += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return path + text
}

// What a dry run can find.
const (
	flagged = iota
	hurried // a pass, before the encoder had read all that it wanted
	clean
)

// passes checks doc without leaving a record.
func (s *Screen) passes(e gate.Event, doc []byte) int {
	e.Server, e.Cwd = s.Server, s.Cwd
	e.Fault = jsondoc.Walk(doc, func(str jsondoc.String) {
		if part := (gate.Part{Field: str.Key, Text: str.Text}); !str.Name {
			e.Parts = append(e.Parts, part)
		} else if len(str.Text) >= 20 || !plainName(str.Text) {
			e.Parts = append(e.Parts, gate.Part{Text: str.Text})
		}
	})
	switch d := s.Guard.DryRun(context.Background(), e); {
	case d.Action != gate.Pass:
		return flagged
	case d.Unchecked:
		return hurried
	}
	return clean
}
