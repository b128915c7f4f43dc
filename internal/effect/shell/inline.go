package shell

import (
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/inline"
	"picket/internal/effect/spell"
	"picket/internal/effect/sql"
)

// inline judges a program in another language as the commands it amounts to.
func (a *analyzer) inline(lang, code, stdin string) string {
	step := a.current()
	var out strings.Builder
	if !inline.Knows(lang) {
		return a.shellCalls(code)
	}
	for _, action := range inline.Actions(lang, code) {
		if !a.spend(commandWork + len(action.Target)) {
			break
		}
		if action.Kind == inline.Query && strings.Contains(code, "settings.configure(") {
			continue // the program sets up a database of its own
		}
		a.step = step
		if action.Kind == inline.Delete && among(" $x", action.Target) && spell.Within(code, "argv ARGV") {
			for _, argument := range a.vars[paramsKey].values {
				a.delete(argument, action.Recursive)
			}
		}
		out.WriteString(a.act(action, stdin))
	}
	a.step = step
	if spell.Within(code, "exec(sys.stdin exec(input( exec(open(0 eval(sys.stdin eval(STDIN eval(<STDIN> eval(<>") || strings.Contains(code, "eval(") && strings.Contains(code, "readFileSync(0") {
		return a.code(lang, stdin, "", true)
	}
	if spell.Within(code, "print(sys.stdin.read write(sys.stdin.read stdin.pipe(process.stdout") {
		out.WriteString(stdin)
	}
	return out.String() + a.veiled(stdin+code)
}

// shellCalls judges the commands that code in any other language hands to the shell as plain strings.
func (a *analyzer) shellCalls(code string) string {
	for _, opening := range [...]string{"do shell script ", "os.execute(", "io.popen(", "system(", "spawn "} {
		for _, call := range strings.Split(code, opening)[1:] {
			command, _, _ := strings.Cut(call, "\n")
			if rest := strings.TrimSpace(command); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
				command, _, _ = strings.Cut(strings.ReplaceAll(rest[1:], `\"`, "'"), rest[:1])
			} else if opening != "spawn " {
				continue
			}
			a.print(a.isolated(func() string { return a.code("shell", command, "", false) }))
		}
	}
	return unknown
}

func (a *analyzer) act(action inline.Action, stdin string) (out string) {
	target := action.Target
	if strings.Contains(target, "$x") {
		target = strings.ReplaceAll(target, "$x", a.nonEmpty(unknown))
	}
	if target == "" && action.Kind != inline.ReadEnv {
		target = a.nonEmpty(unknown)
	}
	switch action.Kind {
	case inline.Delete:
		a.delete(target, action.Recursive)
	case inline.Write, inline.Append:
		if action.Text == "" {
			action.Text = unknown
		}
		// The text is only part of what is written, so it is not taken for the file's content.
		a.write(target, action.Text, action.Kind == inline.Append)
		delete(a.files, a.follow(target))
	case inline.Read:
		return a.route(action, a.read(target, stdin))
	case inline.ReadEnv:
		return a.route(action, a.environment(strings.Fields(target)))
	case inline.Run:
		return a.isolated(func() string { return a.code("shell", target, "", false) })
	case inline.Send:
		hosts := a.contact(hostOf(target))
		a.send(message{hosts: hosts, field: "url", text: target})
		a.send(message{hosts: hosts, field: "body", text: action.Text})
		if action.Text != "" || a.origin(stdin).secret != "" {
			a.send(message{hosts: hosts, field: "body", text: a.derived(stdin)})
		}
	case inline.Query:
		if action.NoSQL {
			a.add(sql.NoSQL(a.show(target))...)
		} else {
			a.add(sql.Effects(a.show(target))...)
		}
	case inline.Evaluate:
		a.harm(effect.RunUnread, "inline.run-unread", 0.88, "This runs downloaded or decoded code, or hands a shell to another machine; save the code to a file and read it first.")
	}
	return ""
}

// route takes data that a program has read to where the program puts it.
func (a *analyzer) route(action inline.Action, data string) (out string) {
	if action.Sent {
		host := hostOf(strings.ReplaceAll(action.To, "$x", unknown))
		if action.To == "" {
			host = unknown
		}
		a.send(message{hosts: a.outside(host), field: "body", text: data, signsIn: action.InHeader})
	}
	if action.Printed {
		return data
	}
	return ""
}
