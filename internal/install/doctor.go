package install

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/config"
	"picket/internal/front/hook"
	"picket/internal/install/edit"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/journal"
)

// A Status grades a [Finding].
type Status string

// The values of [Status].
const (
	Works  Status = "ok"
	Limit  Status = "note" // a gap that no setting closes, or one that the user chose
	Broken Status = "FAIL"
)

// A Finding is one thing that the doctor saw.
type Finding struct {
	Status Status `json:"status"`
	What   string `json:"what"`
	Mend   string `json:"mend,omitempty"`
}

// A Report is the findings about one client, or about picket itself.
type Report struct {
	Title    string    `json:"title"`
	Findings []Finding `json:"findings"`
}

func (r *Report) add(status Status, mend, format string, args ...any) {
	if f := (Finding{status, fmt.Sprintf(format, args...), mend}); !slices.Contains(r.Findings, f) {
		r.Findings = append(r.Findings, f)
	}
}

// Doctor checks picket's own files, and tries each client's hooks as that client
// would. The trials keep their state in a temporary folder.
func (s *Setup) Doctor(ctx context.Context, settings config.Settings, sources *policy.Sources) ([]Report, error) {
	clients, err := s.chosen(client.installed)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "picket-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // the system clears what is left
	reports := []Report{s.examineSelf(settings, sources)}
	if len(clients) == 0 {
		reports[0].add(Broken, "name one with --client", "found no client on this machine")
	}
	for _, c := range clients {
		e := exam{Setup: s, ctx: ctx, client: c, scratch: scratch, Report: Report{Title: c.title}}
		e.examine()
		reports = append(reports, e.Report)
	}
	return reports, nil
}

func (s *Setup) examineSelf(settings config.Settings, sources *policy.Sources) Report {
	r := Report{Title: "picket"}
	p, err := sources.Load(s.Cwd)
	switch {
	case err != nil:
		r.add(Broken, "correct that file", "the policy is broken, so every call is stopped: %v", err)
	case p.Mode == policy.Shadow:
		r.add(Broken, "write \"mode: enforce\" in "+s.Policy, "shadow mode: picket logs, and stops nothing")
	default:
		r.add(Works, "", "the policy loads, and the mode is %s", p.Mode)
	}
	if err == nil {
		if p.Text != "" && p.Judge.Backend == "" {
			r.add(Broken, "name a judge in the policy, or write rules instead", "the plain-English \"policy:\" text is not enforced, since no judge is set")
		}
		for _, setting := range p.Ignored {
			r.add(Limit, "", "ignored, since it may only tighten the policy: %s", setting)
		}
	}
	if settings.FailOpen {
		r.add(Limit, "unset PICKET_FAIL_OPEN and GSL_FAIL_OPEN", "a call that cannot be checked is let through")
	}
	log := journal.Open(settings.StateDir).Path()
	if err := writable(log); err != nil {
		r.add(Broken, "give your user the right to write there", "the log cannot be written, nor can calls be approved: %v", err)
	} else {
		r.add(Works, "", "the log can be written: %s", log)
	}
	return r
}

// writable tries path and the nearest folder above it, and leaves no trace.
func writable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	for existing(dir) == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if file, err = os.CreateTemp(dir, ".probe-*"); err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// An exam is the doctor's work on one client.
type exam struct {
	*Setup
	Report
	ctx     context.Context
	client  client
	scratch string
	// hooked is set once a file with picket's hooks has been found.
	hooked bool
	// trust lists the tables in which Codex keeps the hooks that the user trusts.
	trust []*edit.Node
}

func (e *exam) reinit(inProject bool) string {
	return "run: picket init --client " + e.client.name + pick(inProject, " --project", "") + " --write"
}

func (e *exam) examine() {
	files := slices.Concat(e.client.user, e.claudePlugin())
	users := len(files)
	if e.projectRoot() != e.Home {
		files = append(files, e.client.project...)
		if e.client.name == "claude" {
			files = append(files, file{path: filepath.Join(e.projectRoot(), ".claude", "settings.local.json"), hooks: &claudeHooks, strict: true})
		}
	}
	docs := make([]*edit.Doc, len(files))
	for i, f := range files {
		if !f.plugin {
			docs[i] = e.open(f)
		}
	}
	for i, f := range files {
		if f.plugin {
			e.examinePlugin(f, i >= users)
		} else if docs[i] != nil && f.hooks != nil {
			e.examineHooks(f, docs[i], i >= users)
		}
	}
	if e.client.hasHooks() && !e.hooked {
		e.add(Broken, e.reinit(false), "no hooks: its built-in tools are not checked")
	} else if e.hooked {
		e.limits()
	}
	for i, f := range files {
		if docs[i] != nil && f.servers != nil {
			e.examineServers(f, docs[i].Root, i >= users)
		}
	}
	if len(e.Findings) == 0 {
		e.add(Works, "", "it has no local MCP server to protect")
	}
}

// open loads a file, and looks for the switches that turn every hook off.
func (e *exam) open(f file) *edit.Doc {
	data, doc, err := load(f.path)
	if err != nil {
		e.add(Broken, "correct that file", "%v", err)
		return nil
	}
	if err := f.unreadable(data, doc); err != nil {
		e.add(Broken, "correct that file", "%s:%v", f.path, err)
		return nil
	}
	for _, off := range [][]string{
		{"true", "disableAllHooks"}, {"false", "hooksConfig", "enabled"}, {"false", "features", "hooks"}, {"false", "features", "codex_hooks"},
	} {
		if doc.Root.Get(off[1:]...).Text() == off[0] {
			e.add(Broken, "remove that setting", "every hook is turned off by %s in %s", strings.Join(off[1:], "."), f.path)
		}
	}
	if f.servers == &codexServers {
		e.trust = append(e.trust, doc.Root.Get("hooks", "state"))
	}
	return doc
}

// claudePlugin returns the hooks of picket's plugin, if Claude Code has it turned on.
func (e *exam) claudePlugin() (files []file) {
	if e.client.name != "claude" {
		return nil
	}
	const id = "picket@picket"
	_, settings, err := load(e.client.user[0].path)
	_, plugins, pluginsErr := load(filepath.Join(filepath.Dir(e.client.user[0].path), "plugins", "installed_plugins.json"))
	if err != nil || pluginsErr != nil || settings.Root.Get("enabledPlugins", id).Text() != "true" {
		return nil
	}
	for _, installed := range plugins.Root.Get("plugins", id).Items() {
		files = append(files, file{path: filepath.Join(installed.Get("installPath").Text(), "hooks", "hooks.json"), hooks: &claudeHooks})
	}
	return files
}

func (e *exam) examineHooks(f file, doc *edit.Doc, inProject bool) {
	found := map[event][]handler{}
	for _, ev := range f.hooks.events {
		if handlers := e.handlers(doc.Root.Get("hooks", ev.name)); handlers != nil {
			found[ev] = handlers
		}
	}
	if len(found) == 0 {
		return
	}
	e.hooked = true
	for _, ev := range f.hooks.events {
		i := slices.IndexFunc(found[ev], handler.everyTool)
		if i < 0 {
			e.add(Broken, e.reinit(inProject), "%s has no hook on %s for every tool", f.path, ev.name)
			continue
		}
		h := found[ev][i]
		command := h.node.Get("command").Text()
		switch {
		case f.hooks == &codexHooks && !e.trusts(f.path, ev, h):
			e.add(Broken, "start codex, open /hooks and trust picket's", "Codex silently skips the hooks in %s, since you have not trusted them as they are now", f.path)
		case slices.Contains(doc.Root.Get("hooksConfig", "disabled").Texts(), cmp.Or(h.node.Get("name").Text(), command)):
			e.add(Broken, "remove it from that list", "the hook on %s is listed under hooksConfig.disabled in %s", ev.name, f.path)
		case h.node.Get("async").Text() == "true":
			e.add(Broken, "remove \"async\"", "the hook on %s in %s runs in the background, so it stops nothing", ev.name, f.path)
		default:
			e.try(ev, trial{shell: command, words: h.command.words, plain: h.command.before == ""}, f.path, inProject)
		}
	}
}

func (e *exam) examinePlugin(f file, inProject bool) {
	data, err := read(f.path)
	words := pluginWords(data)
	switch {
	case err != nil:
		e.add(Broken, "correct that", "%v", err)
	case data == nil:
	case len(words) < 2 || words[1] != "hook" || !bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), pluginText(words)):
		e.hooked = true
		e.add(Broken, e.reinit(inProject), "%s was edited, or written by another version", f.path)
	default:
		e.hooked = true
		for _, ev := range []event{{"tool.execute.before", hook.Pre}, {"tool.execute.after", hook.Post}} {
			e.try(ev, trial{words: words, plain: true}, f.path, inProject)
		}
	}
}

// trusts repeats Codex's check: a digest of the handler, filed under its place.
func (e *exam) trusts(path string, ev event, h handler) bool {
	label := map[hook.Event]string{hook.Prompt: "user_prompt_submit", hook.Pre: "pre_tool_use", hook.Post: "post_tool_use"}[ev.at]
	fields := map[string]any{"async": false, "timeout": 600}
	for _, field := range h.node.Items() {
		if fields[field.Name] = field.Text(); field.Kind() == edit.Scalar {
			fields[field.Name] = jsontext.Value(field.Text())
		}
	}
	identity := map[string]any{"event_name": label, "hooks": []any{fields}}
	if matcher := h.group.Get("matcher"); matcher != nil && ev.at != hook.Prompt {
		identity["matcher"] = matcher.Text()
	}
	text, _ := jsondoc.Marshal(identity) // every part came from valid JSON
	for _, table := range e.trust {
		for _, spelling := range []string{path, resolve(path)} {
			state := table.Get(fmt.Sprintf("%s:%s:%d:%d", spelling, label, h.groupIndex, h.index))
			if state.Get("trusted_hash").Text() == fmt.Sprintf("sha256:%x", sha256.Sum256(text)) && state.Get("enabled").Text() != "false" {
				return true
			}
		}
	}
	return false
}

func (e *exam) limits() {
	switch hook.Lookup(e.client.name).Replaces {
	case hook.Successes:
		e.add(Limit, "", "a hook cannot withhold the error text of a failed call; the proxy does for wrapped servers")
	case hook.OnlyMCP:
		e.add(Limit, "", "a hook can withhold only files and MCP results; other results get a warning")
	case hook.Nothing:
		e.add(Limit, "", "a hook cannot withhold a result; the proxy does for wrapped servers")
	}
	if e.client.name == "cursor" || e.client.name == "vscode" {
		e.add(Limit, "", "these trials follow %s's documentation; picket was not tested in the program itself", e.client.title)
	}
}

func (e *exam) examineServers(f file, root *edit.Node, inProject bool) {
	for _, list := range serverLists(root, nil) {
		for _, n := range list.now.Items() {
			entry := readServer(n)
			_, err := exec.LookPath(entry.word(0))
			switch {
			case n.Get("enabled").Text() == "false" || n.Get("disabled").Text() == "true" || entry.command == nil && entry.address() == nil:
			case e.runsPicket(entry) && err != nil && !strings.ContainsAny(entry.word(0), "${"):
				e.add(Broken, e.reinit(inProject), "server %q cannot start: %s is gone (named in %s)", n.Name, entry.word(0), f.path)
			case e.wrapped(entry):
				e.add(Works, "", "server %q is wrapped", n.Name)
			case e.runsPicket(entry):
			case entry.command == nil && e.hooked:
				e.add(Limit, "", "remote server %q is checked by the hooks, but its tools' descriptions are not; picket init --remote wraps it", n.Name)
			case entry.command != nil && entry.localObstacle() != "":
				e.add(Broken, "change the entry, then "+e.reinit(inProject), "server %q in %s is not wrapped: %s", n.Name, f.path, entry.localObstacle())
			default:
				e.add(Broken, e.reinit(inProject), "server %q in %s is not wrapped", n.Name, f.path)
			}
		}
	}
}
