package shell

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

func (c call) rules() *rule.Program { return rule.Lookup(c.name) }

// special interprets the programs whose arguments are a language of their own.
func (a *analyzer) special(c call) (out string, ok bool) {
	switch c.name {
	case "git":
		return a.gitCommand(c), true
	case "find", "gfind":
		return a.find(c), true
	case "fd", "fdfind":
		return a.fd(c), true
	case "ls":
		return a.list(c), true
	case "xargs", "gxargs", "parallel":
		return a.each(c), true
	case "grep", "egrep", "fgrep", "ggrep", "zgrep", "rg", "ag", "ack", "select-string", "findstr":
		return a.grep(c), true
	case "sed", "gsed":
		return a.sed(c), true
	case "awk", "gawk", "mawk", "nawk":
		return a.awk(c), true
	case "cut":
		input := a.readAll(c.Operands(), c.stdin)
		_, last, _ := strings.Cut(strings.Join(c.Values("-c|-b"), ""), "-")
		if slices.Equal(c.Values("-f|--fields"), []string{"1"}) && slices.Contains(c.Values("-d|--delimiter"), "=") || len(last) == 1 { // names, or a few characters
			return a.veiled(input), true
		}
		return a.derived(input), true
	case "tar", "gtar", "bsdtar":
		return a.tar(c), true
	case "ln", "link":
		a.link(c)
		return "", true
	case "ssh", "autossh", "mosh", "dbclient":
		return a.ssh(c), true
	case "apply_patch", "applypatch", "patch":
		if !c.Rehearsal() {
			a.patched(a.readAll(c.Values("-i"), c.stdin) + "\n" + strings.Join(c.Args, "\n"))
		}
		return "", false
	case "socat":
		return a.socat(c), true
	case "pgrep", "pidof":
		if rule.Mentions(strings.Join(c.Args, " "), "picket") {
			return a.newHole(hole{show: ownProcess}), true
		}
		return unknown, true
	case "history":
		return a.newHole(hole{private: "the shell's history"}), true
	case "which", "command":
		return "/usr/local/bin/" + pick(c.Operands(), 0)[0] + "\n", true
	}
	return a.interpret(c)
}

func (a *analyzer) grep(c call) string {
	patterns, files := c.Values("-e|--regexp|-pattern"), append(c.Operands(), c.Values("-path")...)
	if len(patterns) == 0 && len(files) > 0 && !c.Has("-f|--file|--files") {
		patterns, files = files[:1], files[1:]
	}
	input := a.readAll(files, c.stdin)
	pattern := strings.ToLower(strings.Join(patterns, " "))
	inverted := c.Has("-v|--invert-match")
	broad := inverted || c.Has("-A|-B|-C|--context|--after-context|--before-context") || strings.Trim(pattern, "^$.*=+ ") == "" || strings.HasPrefix(pattern, "^[")
	switch {
	case c.Has("-q|--quiet|-quiet|--silent|-c|--count|-l|-L|--files-with-matches|--files"):
		return unknown
	case len(files) == 0 && !hasHole(input) && !inverted && strings.HasSuffix(input, "*\n") && !strings.ContainsAny(pattern, "|[( "):
		return strings.TrimSuffix(input, "\n") + strings.Trim(strings.ReplaceAll(pattern, `\`, ""), "^$*") + "\n"
	case len(files) == 0 && !hasHole(input):
		return input
	case c.Has("-o|--only-matching") && strings.HasPrefix(pattern, "^") && !strings.Contains(pattern, ".*"):
		return a.veiled(input)
	}
	h := a.origin(input)
	picksSecrets := spell.Within(pattern, "key secret token pass credential auth private aws stripe openai anthropic database_url")
	if picksSecrets && h.secret != "" {
		h.service, h.bulk = strings.ToUpper(pattern), h.bulk && len(files) == 0
	}
	h.veiled = h.secret != "" && (h.veiled || !picksSecrets && !broad)
	return a.from(h)
}

func (a *analyzer) sed(c call) string {
	scripts, files := c.Values("-e|--expression"), slices.DeleteFunc(c.Operands(), func(word string) bool { return word == "" })
	if len(scripts) == 0 && len(files) > 0 && !c.Has("-f|--file") {
		scripts, files = files[:1], files[1:]
	}
	script := strings.Join(scripts, "\n")
	if command, ok := strings.CutPrefix(strings.TrimLeft(script, "0123456789"), "e "); ok {
		a.isolated(func() string { return a.source(command, "") })
	}
	if c.Has("-i|--in-place") {
		for _, file := range files {
			a.edit(file, false)
			a.step.Texts = append(a.step.Texts, a.inserted(file, script)...)
		}
		return ""
	}
	input := a.readAll(files, c.stdin)
	if spell.Within(script, "=.* =.+ =).* =[^ :.*") && !strings.Contains(script, ".*=") { // it masks values
		return a.veiled(input)
	}
	return a.derived(input)
}

func (a *analyzer) awk(c call) string {
	program, files := "", c.Operands()
	if len(files) > 0 && !c.Has("-f") {
		program, files = files[0], files[1:]
	}
	if slices.Contains(c.Values("-i"), "inplace") {
		for _, file := range files {
			a.edit(file, false)
		}
	}
	input := a.readAll(files, c.stdin)
	if strings.Contains(program, "/inet/tcp/") {
		a.send(message{hosts: []string{someService}, field: "stdin", text: input})
	}
	if strings.Contains(program, "system(") {
		// A field that is joined to the command stands for the input.
		fields := strings.Join(items(input), " ") + `"`
		a.shellCalls(a.replace(a.replace(program, `" $`, fields, 1), `"$`, fields, 1))
	}
	if strings.Contains(program, "ENVIRON[") {
		_, name, _ := strings.Cut(program, `ENVIRON["`)
		name, _, _ = strings.Cut(name, `"`)
		input += a.environment(strings.Fields(name))
	}
	if strings.Contains(program, "$1") && slices.Contains(c.Values("-F"), "=") && !spell.Within(program, "$0 $2 $NF") {
		return a.veiled(input)
	}
	return a.derived(input)
}

// decode is the result of undoing an encoding of input.
func (a *analyzer) decode(c call, input string) string {
	h := a.origin(input)
	if h.unread == "" {
		h.unread = "decoded by " + c.name
	}
	if !hasHole(input) {
		text := strings.Join(strings.Fields(input), "")
		var plain []byte
		switch c.name {
		case "xxd":
			plain, _ = hex.DecodeString(text) // as much as decodes is judged
		case "rev":
			plain = []byte(strings.TrimSpace(input))
			slices.Reverse(plain)
		case "tr", "iconv":
			plain = []byte(input)
		default:
			plain, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		}
		h.decoded = withoutHoles(string(plain))
	}
	return a.from(h)
}

func (a *analyzer) ssh(c call) string {
	words := c.From(0)
	if len(words) == 0 {
		return unknown
	}
	// Options may follow the host too.
	command := a.parse(c.rules(), words[1:]).From(0)
	c.Command = a.parse(c.rules(), c.Args[:len(c.Args)-len(command)])
	a.step.Effects = nil
	a.add(c.Effects()...)
	a.helpers(c)
	hosts, code := a.contact(hostOf(words[0])), strings.Join(command, " ")
	a.send(message{hosts: hosts, field: "command", text: code, backup: true})
	a.send(message{hosts: hosts, field: "stdin", text: c.stdin, backup: true})
	if len(hosts) == 0 {
		return a.isolated(func() string { a.chdir(a.get("HOME")); return a.code("shell", code, c.stdin, false) })
	}
	out := a.elsewhere(c, func() string {
		if code == "" {
			return a.code("shell", c.stdin, "", true)
		}
		return a.code("shell", code, c.stdin, false)
	})
	return out + a.download(hosts)
}

func (a *analyzer) socat(c call) string {
	step, data, out := a.step, c.stdin, unknown
	addresses := strings.Split(strings.Join(c.Operands(), "!!"), "!!")
	for _, address := range addresses[:min(len(addresses), 4)] {
		address, _, _ = strings.Cut(strings.ReplaceAll(address, `"`, ""), ",")
		kind, rest, named := strings.Cut(address, ":")
		switch kind = strings.ToLower(kind); {
		case among("file open gopen pipe", kind), !named && strings.Contains(address, "/"):
			data += a.read(cmp.Or(rest, address), "")
		case kind == "fd":
			a.write("/dev/fd/"+rest, data, true)
		case among("exec system", kind):
			data = a.capture(func() string { return a.isolated(func() string { return a.code("shell", rest, data, false) }) })
			a.step = step
		case spell.Within(kind, "tcp udp ssl sctp dccp vsock socks proxy") && !strings.Contains(kind, "-l"):
			hosts := a.contact(hostOf(rest))
			a.send(message{hosts: hosts, field: "stdin", text: data})
			out = a.download(hosts)
		}
	}
	return out
}

// inserted is the text that a sed script adds to a file: the new side of a
// substitution, or else the script as a whole.
func (a *analyzer) inserted(file, script string) []effect.Text {
	if !a.spend(len(script)) {
		return nil
	}
	text := effect.Text{Role: effect.Written, Field: "command", Text: a.show(script), Path: a.resolve(file)}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(text.Text, "0123456789,"), "s"); ok && len(rest) > 2 {
		text.Old, text.Text, _ = strings.Cut(rest[1:], rest[:1])
	} else if strings.HasSuffix(script, "/d") {
		return nil
	}
	return []effect.Text{text}
}
