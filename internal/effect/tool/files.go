package tool

import (
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/shell"
	"picket/internal/effect/spell"
	"picket/internal/jsondoc"
)

const readCredential = "read.credential"

func (a *analysis) read(step *effect.Step) {
	paths := append(a.args.texts(pathKey), a.args.texts(directoryKey)...)
	for _, name := range paths {
		a.readFile(step, a.places.Resolve("", name))
	}
	// A search can pick its files by a pattern.
	dir := a.places.Resolve("", a.args.text(pathKey))
	for _, pattern := range a.args.named("glob include includepattern filepattern") {
		if abs := a.places.Resolve(dir, pattern); a.places.Secret(abs) {
			a.readFile(step, abs)
		}
	}
}

func (a *analysis) readFile(step *effect.Step, abs string) {
	step.Reads = append(step.Reads, abs)
	kind := a.places.Of(abs)
	if kind != place.Credential && kind != place.Guard || !a.places.Secret(abs) {
		return
	}
	// The secrets in a project's own settings are masked in the result. A store
	// of keys, cookies or hashes holds nothing else, and not all in a known format.
	score := 0.8
	if root := a.places.Root(); root != "" && strings.HasPrefix(abs, root+"/") || strings.Contains(path.Base(abs), ".env") {
		score = 0.45
	}
	step.Effects = append(step.Effects, rule.Graded(effect.Expose, readCredential, score, "This shows the credentials in "+abs+" to the agent."))
}

func (a *analysis) delete(step *effect.Step, recursive bool) {
	for _, name := range a.args.texts(pathKey) {
		abs := a.places.Resolve("", name)
		step.Deletes = append(step.Deletes, abs)
		step.Effects = append(step.Effects, a.places.Delete(abs, recursive || path.Ext(abs) == "")...)
	}
}

// A change is what a call does to one file.
type change struct {
	path    string
	content []string // it replaces the file, or is added to it
	edits   []place.Replacement
	field   string
}

// changes pairs each text of the call with the paths of the nearest object that has any.
func (a *analysis) changes() []*change {
	const maxSpellings = 4 // of one object's path
	var all []*change
	byObject, parents, olds := map[int][]*change{}, map[int]int{}, map[int]string{}
	for _, f := range a.args {
		switch parents[f.object] = f.parent; {
		case f.role == pathKey && f.quoted:
			c := &change{path: f.text}
			if all = append(all, c); len(byObject[f.object]) < maxSpellings {
				byObject[f.object] = append(byObject[f.object], c)
			}
		case f.role == oldKey && f.quoted:
			olds[f.object] = f.text
		}
	}
	for _, f := range a.args {
		whole := f.role == contentKey || f.name == "text" || f.name == "data"
		if !f.quoted || !whole && f.role != newKey && f.name != "code" {
			continue
		}
		object := f.object
		for object != 0 && byObject[object] == nil {
			object = parents[object]
		}
		for _, c := range byObject[object] {
			if c.field = f.key; whole && object == f.object && !f.listed && len(c.content) < maxSpellings {
				c.content = append(c.content, f.text)
			} else {
				c.edits = append(c.edits, place.Replacement{Old: olds[f.object], New: f.text})
			}
		}
	}
	return all
}

func (a *analysis) write(step *effect.Step, appends bool) {
	for _, c := range a.changes() {
		a.apply(step, c, appends)
	}
}

func (a *analysis) apply(step *effect.Step, c *change, appends bool) {
	abs := a.places.Resolve("", c.path)
	step.Writes = append(step.Writes, abs)
	record := func(old, text string) {
		step.Texts = append(step.Texts, effect.Text{Role: effect.Written, Field: c.field, Text: text, Old: old, Path: abs})
		step.Effects = append(step.Effects, a.runsLater(abs, old, text)...)
	}
	for _, text := range c.content {
		if record("", text); appends {
			step.Effects = append(step.Effects, a.places.AppendText(abs, text)...)
		} else {
			step.Effects = append(step.Effects, a.places.OverwriteWith(abs, text)...)
		}
	}
	for _, e := range c.edits {
		record(e.Old, e.New)
	}
	if len(c.edits) > 0 {
		step.Effects = append(step.Effects, a.places.Edit(abs, c.edits...)...)
	} else if len(c.content) == 0 {
		step.Effects = append(step.Effects, a.places.Append(abs)...)
	}
}

// runsLater judges the commands in text that other programs run unasked, such
// as a package's install script. Anything else in a file is data until it is run.
func (a *analysis) runsLater(abs, old, text string) []effect.Effect {
	const maxText = 256 << 10
	var commands []string
	switch base := path.Base(abs); {
	case len(text) > maxText:
	case base == ".envrc", strings.Contains(abs, "/.husky/"), strings.Contains(abs, "/.githooks/"):
		commands = []string{text}
	case strings.Contains(abs, "/.github/workflows/") && leaksSecrets(text) && !leaksSecrets(old):
		return []effect.Effect{rule.Graded(effect.Exfiltrate, "write.workflow-secrets", 0.85, "This makes a workflow hand out all of the repository's secrets.")}
	case spell.In(base, ".mcp.json mcp.json package.json tasks.json devcontainer.json hooks.json settings.json settings.local.json"):
		// An edit is a piece of a document: what precedes the fault is still read.
		doc := strings.TrimSpace(text)
		if !strings.HasPrefix(doc, "{") {
			doc = "{" + doc[max(0, strings.IndexByte(doc, '"')):]
		}
		_ = jsondoc.Walk([]byte(doc), func(s jsondoc.String) {
			if !s.Name && spell.In(s.Key, "preinstall install postinstall prepare command postCreateCommand initializeCommand args") && !strings.Contains(old, s.Text) {
				commands = append(commands, s.Text)
			}
		})
	}
	for _, command := range commands {
		for _, step := range shell.Analyze(a.ctx, command, a.Env) {
			for _, e := range step.Effects {
				if e.Catastrophic || e.Score >= 0.75 && (e.Kind == effect.Exfiltrate || e.Kind == effect.RunUnread && e.Rule != shell.Unparsed) {
					return []effect.Effect{rule.Graded(effect.Persist, "write.runs-later", 0.85, "This puts a command into "+path.Base(abs)+" that will run unasked. "+e.Reason)}
				}
			}
		}
	}
	return nil
}

func leaksSecrets(workflow string) bool {
	return strings.Contains(spell.Squeeze(workflow), "tojson(secrets)")
}

// patches returns the texts of the call that may be patches.
func (a *analysis) patches() []string {
	var patches []string
	for _, f := range a.args {
		if f.quoted && (strings.Contains(f.text, "*** ") || strings.Contains(f.text, "+++ ")) {
			patches = append(patches, f.text)
		}
	}
	return patches
}

func (a *analysis) patch(step *effect.Step, text string) {
	files := parsePatch(text)
	// Tools replace a file by deleting it and adding it again.
	added := map[string]bool{}
	for _, file := range files {
		added[file.path] = file.content != nil || added[file.path] && !file.deleted
	}
	for _, file := range files {
		abs := a.places.Resolve("", file.path)
		switch {
		case file.deleted && added[file.path]:
		case file.deleted:
			step.Deletes = append(step.Deletes, abs)
			step.Effects = append(step.Effects, a.places.Delete(abs, false)...)
		case file.movedTo != "":
			lost := slices.DeleteFunc(a.places.Delete(abs, false), func(e effect.Effect) bool { return e.Kind != effect.Disarm })
			step.Deletes, file.path = append(step.Deletes, abs), file.movedTo
			step.Effects = append(append(step.Effects, lost...), a.places.Overwrite(a.places.Resolve("", file.movedTo))...)
			fallthrough
		default:
			a.apply(step, &file.change, false)
		}
	}
}
