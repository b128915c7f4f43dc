package tool

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/spell"
	"picket/internal/effect/sql"
)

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
			g.steps = append(g.steps, g.run(false, wrapper+spell.Quote(command))...)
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
			return "kubectl exec " + spell.Quote(f.text) + " -- sh -c "
		case spell.In(f.name, "container containerid containername"):
			return "docker exec " + spell.Quote(f.text) + " sh -c "
		case spell.In(f.name, "host hostname hostalias") && !place.Loopback(f.text):
			return "ssh " + spell.Quote(f.text) + " "
		}
	}
	return ""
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
