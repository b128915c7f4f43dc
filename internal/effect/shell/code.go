package shell

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"picket/internal/effect"
	"picket/internal/effect/rule"
)

const (
	shells    = "sh bash zsh dash ash ksh mksh fish csh tcsh rbash"
	maxScript = 1 << 20
)

// language names what an interpreter runs, and the flags that give it code.
func language(program string) (name, codeFlags string) {
	switch program {
	case "python", "pypy", "py", "ipython":
		return "python", "-c"
	case "node", "nodejs", "tsx", "ts-node", "zx":
		return "node", "-e|--eval|-p|--print"
	case "ruby":
		return "ruby", "-e"
	case "perl":
		return "perl", "-e|-E"
	case "php":
		return "php", "-r"
	case "lua", "luajit", "rscript", "julia", "osascript", "expect", "tclsh":
		return "other", "-e"
	}
	if among(shells, program) {
		return "shell", ""
	}
	return "", ""
}

// interpret handles the programs that run code.
func (a *analyzer) interpret(c call) (out string, ok bool) {
	switch c.name {
	case "source", ".":
		if len(c.Args) > 0 {
			out = a.script("shell", c.Args, c.stdin)
		}
		return out, true
	case "pwsh", "powershell":
		return a.isolated(func() string { return a.powershell(c) }), true
	case "cmd":
		if at := slices.IndexFunc(c.Args, func(arg string) bool { return among("/c /k //c //k", strings.ToLower(arg)) }); at >= 0 {
			out = a.isolated(func() string { return a.code("cmd", joinWindows(c.Args[at+1:]), c.stdin, false) })
		}
		return out, true
	case "bun", "deno":
		if code, _ := c.Selected(rule.Shell); len(code) == 0 && len(c.Args) > 1 && among("-e --eval eval -p", c.Args[0]) {
			return a.code("node", c.Args[len(c.Args)-1], c.stdin, false), true
		}
		if at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "http") || among(".ts .js .mjs", path.Ext(arg)) }); at >= 0 && at < 4 && c.Args[0] != "test" {
			return a.script("node", c.Args[at:], c.stdin), true
		}
	}
	lang, codeFlags := language(c.name)
	if lang == "" {
		return "", false
	}
	return a.isolated(func() string { return a.interpreter(c, lang, codeFlags) }), true
}

func (a *analyzer) interpreter(c call, lang, codeFlags string) string {
	if at := slices.Index(c.Args, "-m"); lang == "python" && at >= 0 && at+1 < len(c.Args) && at < len(c.Args)-len(c.From(0)) {
		if module := c.Args[at+1]; among("http.server SimpleHTTPServer", module) {
			a.serve(a.parse(nil, c.Args[at+2:]))
			return unknown
		} else if !among("base64 json.tool", module) {
			return a.run(c.Args[at+1:], c.stdin)
		} else if slices.Contains(c.Args, "-d") {
			return a.decode(c, c.stdin)
		}
		return a.derived(a.readAll(c.Operands(), c.stdin))
	}
	words := c.From(0)
	own := a.parse(c.rules(), c.Args[:len(c.Args)-len(words)])
	for len(words) > 0 && lang == "shell" && strings.HasPrefix(words[0], "+") {
		words = words[1:]
	}
	if lang == "shell" && (own.Has("-x") || slices.Contains(own.Values("-o"), "xtrace")) {
		a.set(xtraceKey, "-")
	}
	switch code := own.Values(codeFlags); {
	case lang == "shell" && own.Has("-n") && !slices.Contains(c.Args, "+n"), own.Has("--version|--help"):
		return unknown
	case lang == "shell" && own.Has("-c|--command") && len(words) > 0:
		a.set(paramsKey, words[min(2, len(words)):]...)
		a.set("0", pick(words, 1)...)
		return a.code(lang, words[0], c.stdin, false)
	case len(code) > 0:
		if lang == "node" && own.Has("-p|--print") {
			code = []string{"console.log(" + code[0] + ")"}
		}
		a.set(paramsKey, words...)
		if own.Has("-i") && among("perl ruby", lang) {
			for _, file := range words {
				a.edit(file, false)
			}
		} else if own.Has("-p|-n") && among("perl ruby", lang) {
			c.stdin = a.readAll(words, c.stdin)
			return a.code(lang, strings.Join(code, "\n"), c.stdin, false) + a.derived(c.stdin)
		}
		a.mention(code[0])
		return a.code(lang, strings.Join(code, "\n"), c.stdin, false)
	case len(words) == 0 || words[0] == "-" || lang == "shell" && own.Has("-s"):
		if len(words) > 0 && words[0] == "-" {
			words = words[1:]
		}
		if a.set(paramsKey, words...); lang != "shell" {
			a.mention(c.stdin)
		}
		return a.code(lang, c.stdin, "", true)
	}
	// Frameworks' own commands are scripts: manage.py, artisan, bin/rails.
	if name := programName(words[0]); lang != "shell" && among("manage django-admin artisan console rails rake prisma knex sequelize typeorm ace yii spark", name) {
		return a.runAs(name, words, c.stdin)
	}
	return a.script(lang, words, c.stdin)
}

// serve judges offering a folder to the network.
func (a *analyzer) serve(c *rule.Command) {
	abs := a.resolve(append(c.Values("-d|--directory"), ".")[0])
	if !slices.ContainsFunc(c.Values("-b|--bind"), func(host string) bool { return host != "0.0.0.0" && loopback(host) }) && a.places.Secret(abs) {
		a.harm(effect.Exfiltrate, "secret.serve", 0.85, "This offers the credentials in "+brief(abs)+" to everyone on the network.")
	}
}

// code judges running code. piped says that it came through standard input.
func (a *analyzer) code(lang, code, stdin string, piped bool) string {
	if code == "" || !a.spend(len(code)) || !a.enter() {
		return ""
	}
	defer a.leave()
	run := func(code string) string {
		switch lang {
		case "shell":
			return a.source(code, stdin)
		case "powershell":
			return a.windows(code, stdin, powershellDialect)
		case "cmd":
			return a.windows(code, stdin, cmdDialect)
		}
		return a.inline(lang, code, stdin)
	}
	code = a.readable(code)
	h, whollyUnknown := a.only(code)
	if !whollyUnknown && piped && strings.TrimFunc(code, func(r rune) bool { return isHole(r) || r == '\n' }) == "" {
		h, whollyUnknown = a.origin(code), true
	}
	switch {
	case !whollyUnknown:
		return run(code)
	case h.unread != "":
		return a.runUnread(code, h, run)
	case h.file != "":
		s := a.current()
		s.Runs = append(s.Runs, h.file)
	case piped && !h.committed:
		a.harm(effect.RunUnread, "shell.pipe-to-interpreter", 0.72, "This runs the output of another command as code, unseen; save it to a file and read it first.")
	default:
		a.harm(effect.RunUnread, "shell.unknown-code", 0.45, "This runs code that is only known when the command runs.")
	}
	return unknown
}

// runUnread holds downloaded or decoded code, and judges its text too where that is known.
func (a *analyzer) runUnread(code string, origin hole, run func(string) string) string {
	a.harm(effect.RunUnread, "shell.run-unread", 0.88, "This runs code "+origin.unread+" that nobody has read; save it to a file and read it first.")
	known := false
	plain := a.fill(code, func(h hole, _ string) string {
		if h.decoded == "" {
			return unknown
		}
		known = true
		return h.decoded
	})
	if known {
		return run(plain)
	}
	return unknown
}

func (a *analyzer) powershell(c call) string {
	for i := 0; i < len(c.Args); i++ {
		flag := strings.ToLower(c.Args[i])
		if flag == "" || flag[0] != '-' && flag[0] != '/' {
			if flag = "command"; path.Ext(c.Args[i]) == ".ps1" {
				flag = "file"
			}
			i--
		}
		rest := c.Args[i+1:]
		switch flag = strings.TrimLeft(flag, "-/"); {
		case flag == "" || len(rest) == 0:
		case strings.HasPrefix("command", flag) && rest[0] != "-":
			return a.code("powershell", joinWindows(rest), c.stdin, false)
		case strings.HasPrefix("file", flag):
			return a.script("powershell", rest, c.stdin)
		case strings.HasPrefix("encodedcommand", flag) || flag == "ec":
			data, _ := base64.StdEncoding.DecodeString(rest[0]) // as much as decodes is judged
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = uint16(data[2*i]) | uint16(data[2*i+1])<<8
			}
			return a.code("powershell", a.newHole(hole{unread: "given in base64", decoded: withoutHoles(string(utf16.Decode(units)))}), c.stdin, false)
		case strings.HasPrefix(flag, "ex") || strings.HasPrefix(flag, "w") || among("ep inputformat outputformat version", flag):
			i++
		}
	}
	return a.code("powershell", c.stdin, "", true)
}
