package shell

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/sql"
)

// use applies what the rules say that c does with its arguments.
func (a *analyzer) use(c call) string {
	if c.name == ":" || c.name == "true" {
		return ""
	}
	if c.does(rule.Quiet) {
		return unknown
	}
	out, known := a.produce(c)
	if sent, ok := a.transmit(c); ok {
		out, known = sent, true
	}
	if !c.Rehearsal() {
		a.query(c)
	}
	a.helpers(c)
	if code := c.selected(rule.Shell); len(code) > 0 {
		out, known = a.elsewhere(c, func() string { return a.code("shell", a.text(c, code), c.stdin, false) }), true
	}
	for _, lang := range [...]rule.Verb{rule.Python, rule.Ruby, rule.PHP} {
		if code := a.text(c, c.selected(lang)); code != "" {
			out, known = a.code(string(lang), code, "", false), true
		}
	}
	if !known {
		out = a.opaque(c)
		if a.captured && (c.does(rule.SQL) || c.does(rule.NoSQL)) {
			out = a.newHole(hole{private: queryResult, mayBeEmpty: true})
		}
		if c.does(rule.Writes) && c.stdin != "" {
			out = a.derived(c.stdin)
		}
	}
	return a.changeFiles(c, out)
}

// helpers judges the commands that c runs on the side, on this machine.
func (a *analyzer) helpers(c call) {
	step := a.step
	for _, command := range c.selected(rule.Helper) {
		if name, value, ok := strings.Cut(command, "="); ok && (name == "exec" || strings.HasSuffix(strings.ToLower(name), "command")) {
			command = value
		}
		if command = strings.TrimPrefix(command, "!"); strings.Contains(command, " ") {
			a.isolated(func() string { return a.code("shell", command, "", false) })
		}
	}
	a.step = step
}

// text joins selected words, among which "-" stands for the input.
func (a *analyzer) text(c call, words []string) string {
	if i := slices.Index(words, rule.Stdin); i >= 0 {
		words = slices.Clone(words)
		words[i] = c.stdin
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// produce returns c's output, if the rules say what it is made of.
func (a *analyzer) produce(c call) (out string, known bool) {
	files, reads := c.Selected(rule.Reads)
	packed, packs := c.Selected(rule.Packs)
	passes, decodes := c.does(rule.Passes), c.does(rule.Decodes)
	switch {
	case c.does(rule.Secret) && !c.Rehearsal():
		words := a.show(strings.Join(c.argv[:min(len(c.argv), 3)], " "))
		return a.newHole(hole{secret: "the secret that `" + brief(words) + "` gives", service: a.show(strings.Join(c.argv, " "))}), true
	case c.does(rule.Records):
		return a.newHole(hole{private: "a dump of the database"}), true
	case !reads && !packs && !passes && !decodes:
		return "", false
	}
	if c.name == "zip" && c.Has("-@") {
		packed = append(packed, items(c.stdin)...)
	}
	out = a.readAll(append(files, packed...), c.stdin)
	switch {
	case decodes:
		return a.decode(c, out), true
	case passes && (c.Has("--bytes") || c.name == "head" && c.Has("-c")) && len(append(c.Values("-c|--bytes"), "")[0]) == 1:
		return a.veiled(out), true // a few characters
	case passes:
		return out, true
	case packs:
		return a.archive(packed, out), true
	}
	return a.derived(out), true
}

const queryResult = "records from the database"

// query judges the SQL and the other database commands that c is given.
func (a *analyzer) query(c call) {
	scripts := c.selected(rule.SQL)
	for _, file := range c.selected(rule.SQLFile) {
		scripts = append(scripts, a.read(file, c.stdin))
	}
	if len(scripts) > 1 && !hasHole(c.stdin) { // an unquoted statement
		scripts = append(scripts, strings.Join(slices.Concat(scripts[:1], c.Operands()), " "))
	}
	for _, script := range scripts {
		script = a.readable(a.text(c, []string{script}))
		if h, ok := a.only(script); ok && h.file != "" {
			a.judgeName([]string{h.file})
		} else if ok && h.private == queryResult || ok && h.unread != "" {
			a.harm(effect.RunUnread, "sql.run-unread", 0.72, "This runs SQL that another command makes, unseen; save it to a file and read it first.")
		} else if command, ok := strings.CutPrefix(script, `\!`); ok {
			a.source(command, "")
		} else if script != "" {
			a.add(sql.Effects(a.show(script))...)
			if rule.Mentions(script, "insert update") {
				a.mention(script)
			}
		}
	}
	if script := a.readable(a.text(c, c.selected(rule.NoSQL))); script != "" {
		a.add(sql.NoSQL(a.show(script))...)
	}
}

// is answers the @classes of rule patterns.
func (a *analyzer) is(class, word string) bool {
	switch {
	case class == "unknown":
		return hasHole(word)
	case class == "remote":
		return (strings.Contains(word, "://") || strings.Contains(word, "/") && strings.Contains(hostOf(word), ".")) &&
			!strings.ContainsAny(word, " {") && !loopback(hostOf(word)) && !hasHole(hostOf(word))
	case word == "" || word[0] == '-' || len(word) > 4096:
		return false
	case class == "broad":
		return a.broad(a.resolve(a.emptied(word)))
	case startsWithHole(word):
		return false
	}
	return a.places.Of(a.resolve(word)).String() == class
}
