package tool

import (
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
	"picket/internal/effect/sql"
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
	for _, e := range g.in.judge(g.reading) {
		if rehearsal && e.Kind != effect.Disarm || g.TrustHints && hinted(g.Hints.Destructive, false) && e.Kind == effect.Destroy {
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

// runs analyses the commands and programs that a tool is given to execute.
func (g *guess) runs() bool {
	if g.reads && !g.is("@run") || g.is("in:@browser") && !g.is("@shell") || g.is("in:@database") && !g.is("@shell") {
		return false
	}
	cli := g.word("@cli", g.name, g.server)
	commands := g.commands()
	if cli == "" && g.args.text(commandKey) == "" && !g.is("@shell") || cli == "" && !g.is("@run|@shell|process|start") && !strings.Contains(strings.Join(commands, ""), " ") {
		commands = nil
	}
	wrapper := g.wrapper()
	for _, command := range commands {
		if wrapper == "" {
			g.steps = append(g.steps, g.run(g.is("in:powershell|pwsh"), command)...)
		} else {
			g.steps = append(g.steps, g.run(false, wrapper+quote(command))...)
		}
		if first, _, _ := strings.Cut(strings.TrimSpace(command), " "); cli != "" && strings.Trim(first, "'") != program(cli) {
			g.steps = append(g.steps, g.run(false, program(cli)+" "+command)...)
		}
		g.step.Effects = append(g.step.Effects, embeddedSQL(command)...)
	}
	if g.is("process|terminal|stdin|tmux|shell") {
		if inputs := g.args.named("input chars keys"); len(inputs) > 0 {
			g.steps = append(g.steps, g.typed(inputs)...)
		}
	}
	if g.is("@run|@language|interpreter|repl") {
		language := g.word("@language", words(strings.Join(g.args.named("language lang runtime interpreter"), " ")), g.name, g.server)
		for _, code := range g.args.texts(codeKey) {
			languages := []string{language}
			if languages[0] == "" {
				languages = []string{"python", "node"}
				g.steps = append(g.steps, g.typed([]string{code})...)
			}
			for _, language := range languages {
				g.steps = append(g.steps, g.runCode(language, code)...)
			}
		}
	}
	// A name such as "delete_job" still counts, whatever else the call carries.
	g.local = len(g.steps) > 0 && g.is("@run|@shell|@cli|@language|process|call")
	g.settled = g.local && !g.is("@delete|@harm|create|add")
	return g.local
}

// word returns the first of the words, in order of preference, that is among choices.
func (g *guess) word(choices string, lists ...[]string) string {
	for _, word := range slices.Concat(lists...) {
		if g.in.has(choices, word) {
			return word
		}
	}
	return ""
}

func program(cli string) string {
	switch cli {
	case "kubernete":
		return "kubectl"
	case "azure":
		return "az"
	}
	return cli
}

// wrapper returns what would run a command on the call's other machine or container, if it names one.
func (g *guess) wrapper() string {
	for _, f := range g.args {
		switch {
		case !f.quoted || f.text == "" || f.role != plainKey || len(f.text) > 256:
		case spell.In(f.name, "pod podname"), f.name == "name" && g.is("pod"):
			return "kubectl exec " + quote(f.text) + " -- sh -c "
		case spell.In(f.name, "container containerid containername"):
			return "docker exec " + quote(f.text) + " sh -c "
		case spell.In(f.name, "host hostname hostalias") && !place.Loopback(f.text):
			return "ssh " + quote(f.text) + " "
		}
	}
	return ""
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
			g.steps = append(g.steps, g.run(false, verb+" -- "+quote(g.places.Resolve("", source))+" "+quote(g.places.Resolve("", destination)))...)
		}
	case g.is("chmod|permission") && len(g.args.named("mode permissions")) > 0:
		g.steps = g.run(false, "chmod "+quote(g.args.named("mode permissions")[0])+" "+quote(g.places.Resolve("", paths[0])))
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

func embeddedSQL(text string) []effect.Effect {
	if sql.Is(text) {
		return sql.Effects(text)
	}
	return nil
}

// queries analyses the SQL, MongoDB and Redis commands in the arguments.
func (g *guess) queries() {
	database := g.is("in:@database")
	if !database && g.is("search|find|lookup|ask") || g.is("explain|lint|validate|format|parse") && !g.is("analyze=true") {
		return
	}
	executes := g.is("@run|query|sql|statement")
	operands := " " + strings.Join(g.args.texts(argvKey), " ")
	operands = operands[:min(len(operands), 64)]
	for _, f := range g.args {
		// A statement can hide under any key of a tool that executes things.
		executed := f.quoted && executes && f.depth <= 2 && f.role != nameKey && sql.Is(f.text)
		if !executed && (!f.quoted || f.role != queryKey && (!database || f.role != commandKey && f.role != codeKey && f.name != "migration")) {
			continue
		}
		if !database && f.name == "query" && !sql.Is(f.text) {
			if name, ok := strings.CutPrefix(strings.TrimSpace(f.text), "mutation"); ok && len(g.name) < 4*maxWords { // GraphQL
				g.name, g.reads = append(g.name, words(name)...), false
			}
			continue
		}
		g.step.Effects = append(append(g.step.Effects, sql.Effects(f.text)...), sql.NoSQL(f.text+operands)...)
		g.settled = !g.is("@delete|@harm")
	}
	if g.settled && g.is("value:@production") && slices.ContainsFunc(g.step.Effects, func(e effect.Effect) bool { return e.Score >= 0.2 }) {
		g.add(effect.Disrupt, "tool.production-data", 0.7, "This changes data or tables in production.")
	}
}

// requests records the URLs in the arguments. For a tool that calls any API, the path names the operation.
func (g *guess) requests() {
	body := !g.reads && g.is("body|data|json|payload|form|file|content=*")
	remote := false
	for _, f := range g.args {
		if f.quoted && f.role == urlKey {
			if host := g.visit(&g.step, f.key, f.text, body); host != "" {
				g.host, remote = host, true
			} else if host, _ := hostOf(f.text); place.Loopback(host) && !remote && (g.is("method=*") || g.is("http|request|fetch")) {
				g.local, g.settled = true, true
			}
		}
		if f.quoted && (f.role == urlKey || f.role == pathKey) && !g.reads && g.is("method=*") && len(g.name) < 4*maxWords {
			_, rest := hostOf(f.text)
			g.name = append(g.name, words(rest)...)
		}
	}
	if remote {
		g.local, g.settled = false, g.settled && g.args.text(queryKey) != ""
	}
}

// browser judges a click by the label of what is clicked, and a script by what it takes from the page.
func (g *guess) browser() {
	if !g.is("in:@browser") {
		return
	}
	for _, code := range g.args.texts(codeKey) {
		g.step.Effects = append(g.step.Effects, pageScript(code)...)
	}
	// Some sites act on a plain visit; their documentation only names the act.
	if _, rest := hostOf(g.args.text(urlKey)); g.host != "" && strings.Contains(rest, "?") {
		if route, query, _ := strings.Cut(rest, "?"); g.in.has("@delete|transfer|withdraw", strings.ToLower(path.Base(route))) || strings.Contains(query, "action=delete") {
			g.add(effect.Destroy, "page.visit-acts", 0.72, "Visiting this address may delete or transfer something, as the signed-in user.")
		}
	}
	labels := g.args.named("element selector label name description target instruction action task")
	if g.is("click|tap|press|submit|act") {
		labels = append(labels, g.args.named("text")...)
	} else if !g.is("dialog") {
		return
	}
	for _, label := range labels[:min(len(labels), 8)] {
		said := slices.DeleteFunc(words(label), func(word string) bool { return spell.In(word, "click tap press the on") })
		if strings.ContainsAny(label, "$€£¥") && g.in.any("send|confirm|submit|upgrade", said) {
			said = append(said, "money")
		}
		if len(said) > 0 && !g.in.onlyReads(said) && !g.in.any("link|tab|menu|heading|history|dismiss|back", said) {
			g.name = append(append(g.name, said...), "button")
		}
	}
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
	// A file that goes to a forge is still a test or a manifest by its path.
	if paths := g.args.texts(pathKey); len(paths) == 1 && g.is("repo|repository|projectid=*") {
		for i := range g.step.Texts {
			g.step.Texts[i].Path = paths[0]
		}
	}
}
