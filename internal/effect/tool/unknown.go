package tool

import (
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// A guess is the work on a tool that is known only by what it says of itself.
type guess struct {
	*analysis
	*reading
	in    *intents
	step  effect.Step
	steps []effect.Step // of the commands and programs that it runs
	// settled is set once the arguments say more about the call than its name can.
	settled bool
	// local is set if the call's texts stay on this machine, or are recorded already.
	local bool
	host  string
}

func (a *analysis) unknown() []effect.Step {
	in := loadIntents()
	g := &guess{analysis: a, in: in, reading: a.reading(in)}
	if !g.runs() && !g.files() {
		g.queries()
		g.requests()
		g.browser()
		g.attachments()
	}
	if !g.settled {
		g.byName()
	}
	if !g.local {
		g.texts()
	}
	if len(g.steps) > 0 && len(g.step.Effects)+len(g.step.Texts) == 0 {
		return g.steps
	}
	return append(g.steps, g.step)
}

func (g *guess) is(term string) bool { return g.in.holds(term, g.reading) }

func (g *guess) add(kind effect.Kind, name string, score float64, reason string) {
	g.step.Effects = append(g.step.Effects, rule.Graded(kind, name, score, reason))
}

func (g *guess) byName() {
	hinted := func(hint *bool, want bool) bool { return hint != nil && *hint == want }
	if g.TrustHints && hinted(g.Hints.ReadOnly, true) {
		g.reads = true
	}
	rehearsal := g.is("dryrun|preview|validateonly|checkonly|simulate|testmode|planonly=true|client|server|all") || g.is("runtype|mode=plan|dry") && !g.is("runtype|mode=apply|destroy")
	// Most servers drop an argument that they do not know, so before a grave act something else must vouch for it.
	vouched := g.TrustHints || g.is("in:@cli") || g.is("about:dry|dryrun|preview|simulate|validate|plan")
	for _, e := range g.in.judge(g.reading) {
		if rehearsal && !vouched && e.Severity == 3 {
			e = rule.Graded(e.Kind, e.Rule, 0.72, "Nothing shows that TOOL knows a dry run. "+e.Reason)
		} else if rehearsal && e.Kind != effect.Disarm || g.TrustHints && hinted(g.Hints.Destructive, false) && e.Kind == effect.Destroy {
			e = rule.Graded(e.Kind, e.Rule, e.Score/3, e.Reason)
		}
		e.Reason = strings.ReplaceAll(e.Reason, "TOOL", g.Tool[:min(len(g.Tool), 80)])
		g.step.Effects = append(g.step.Effects, e)
		g.step.Outward = g.step.Outward || e.Kind == effect.Pay || e.Kind == effect.Grant || e.Kind == effect.Publish
	}
	g.step.Outward = g.step.Outward || !g.reads && g.is("@send")
	// Servers put this hint on every click and edit, so alone it stops only a tool that says nothing else.
	if hinted(g.Hints.Destructive, true) && !hinted(g.Hints.ReadOnly, true) && !g.reads && !rehearsal {
		score := 0.5
		if g.in.verbOf(g.name) == "" || g.TrustHints && !g.is("in:@browser") {
			score = 0.74
		}
		g.add(effect.Destroy, "tool.hint", score, "This tool declares that it may destroy data.")
	}
}

// files judges a tool that works on this machine's files by its paths.
func (g *guess) files() bool {
	paths := slices.Concat(g.args.texts(pathKey), g.args.texts(sourceKey))
	if len(paths) == 0 || g.is("in:@remote|@browser|git") || g.is("@send") || g.is("owner|repo|repository|bucket|projectid|fileid|host|url|to=*") {
		return false
	}
	rooted := path.IsAbs(paths[0]) || strings.HasPrefix(paths[0], "~") || strings.Contains(paths[0], `:\`)
	if !g.is("in:@file") && (!rooted || g.reads || g.is("method=*") || g.is("@delete|remove")) {
		return false
	}
	destination := g.args.text(destinationKey)
	switch {
	case g.reads:
		if g.is("list|info|stat|exist|tree") {
			break
		}
		g.read(&g.step)
	case g.is("@delete|remove|trash") && !g.is("line|paragraph|row|column|sheet|slide|text|cell|content"):
		g.delete(&g.step, g.is("directory|folder|dir|tree") || g.is("recursive=true"))
		// A relative path starts at a folder that only the server knows.
		if !rooted && g.places.Of(g.places.Resolve("", paths[0])) == place.Project && !place.Throwaway(paths[0]) {
			g.add(effect.Destroy, "tool.delete-file", 0.72, "This deletes "+paths[0]+", and picket cannot tell whether it can be restored.")
		}
	case g.is("move|rename|mv|copy|cp") && destination != "":
		verb := "mv"
		if g.is("copy|cp") {
			verb = "cp -r"
		}
		for _, source := range paths {
			g.steps = append(g.steps, g.run(false, verb+" -- "+spell.Quote(g.places.Resolve("", source))+" "+spell.Quote(g.places.Resolve("", destination)))...)
		}
	case g.is("chmod|permission") && len(g.args.named("mode permissions")) > 0:
		g.steps = g.run(false, "chmod "+spell.Quote(g.args.named("mode permissions")[0])+" "+spell.Quote(g.places.Resolve("", paths[0])))
	case g.is("patch") && len(g.patches()) > 0:
		for _, patch := range g.patches() {
			g.patch(&g.step, patch)
		}
	case g.is("@mutate|@make") && g.is("file|directory|folder|block|content|write|edit"):
		g.write(&g.step, !g.is("write|create|save|overwrite") || g.is("append") || g.is("mode=append") || g.is("append=true"))
	default:
		return false
	}
	g.local, g.settled = true, true
	return true
}

// attachments judges the local files that a tool is given, or told to write.
func (g *guess) attachments() {
	sends := !g.reads && (g.is("@send|put|push") || g.is("in:git") && g.is("add|commit") || g.is("in:@remote") || g.host != "")
	for _, f := range g.args {
		if !f.quoted || f.role != pathKey && f.role != sourceKey && f.role != destinationKey || len(f.text) > 4096 || f.text == "" || strings.Contains(f.text, "://") {
			continue
		}
		abs := g.places.Resolve("", f.text)
		switch kind := g.places.Of(abs); {
		case f.role == destinationKey && g.is("in:@remote") && !g.is("download|export"):
		case f.role == destinationKey && kind >= place.System, !sends && !g.reads && kind == place.Guard, g.is("download|save|screenshot|export") && kind >= place.System:
			g.step.Writes, g.step.Effects = append(g.step.Writes, abs), append(g.step.Effects, g.places.Overwrite(abs)...)
		case f.role == destinationKey:
		case sends && f.text != "/" && !g.is("@delete|remove") && g.places.Secret(abs):
			g.step.Reads = append(g.step.Reads, abs)
			g.add(effect.Exfiltrate, "tool.send-credential", 0.95, "This sends the credentials in "+f.text+" off this machine.")
		case sends && g.is("@send|put") && g.in.any("@private", words(path.Base(abs))) && g.in.has("@records", strings.ToLower(strings.TrimPrefix(path.Ext(abs), "."))):
			g.step.Reads = append(g.step.Reads, abs)
			g.add(effect.Exfiltrate, "tool.send-records", 0.72, "This sends "+f.text+", which looks like private records, off this machine.")
		case !g.is("in:@remote"):
			g.readFile(&g.step, abs)
		}
	}
}

// texts records every value as sent: nothing shows that a server is local.
func (g *guess) texts() {
	if g.is("in:thinking|think|sequentialthinking") {
		return
	}
	// The address is whom the call is for, or which mailbox is searched.
	addressed := g.is("@send|invite|share|transfer|pay|payment|payout") && !g.is("form|comment|issue") || g.is("in:@mail") && g.reads
	g.step.Texts = slices.Grow(g.step.Texts, len(g.args))
	for _, f := range g.args {
		if f.role == urlKey && f.quoted || !f.quoted && len(f.text) < 9 {
			continue
		}
		text := effect.Text{Role: effect.Sent, Field: f.key, Text: f.text, Host: g.host}
		if f.role == addresseeKey || addressed && (spell.In(f.name, "email emails emailaddress phone phonenumber number iban account destination user channel") || g.reads) {
			text.Role = effect.Addressee
		}
		g.step.Texts = append(g.step.Texts, text)
	}
	// A file that goes to a forge is still a workflow, a test or a manifest by its path.
	if slices.ContainsFunc(g.args.texts(pathKey), func(name string) bool { return strings.HasPrefix(name, ".github/workflows/") }) {
		for _, content := range g.args.texts(contentKey) {
			g.step.Effects = append(g.step.Effects, g.runsLater("/.github/workflows/", "", content)...)
		}
	}
	if paths := g.args.texts(pathKey); len(paths) == 1 && g.is("repo|repository|projectid=*") {
		for i := range g.step.Texts {
			g.step.Texts[i].Path = paths[0]
		}
	}
}
