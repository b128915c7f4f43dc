package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"picket/internal/effect/place"
)

// script judges running the file argv[0].
func (a *analyzer) script(lang string, argv []string, stdin string) string {
	if strings.Contains(argv[0], "://") {
		return a.code(lang, a.download(a.contact(hostOf(argv[0]))), stdin, false)
	}
	abs := a.follow(a.descriptor(argv[0]))
	s := a.current()
	s.Runs = append(s.Runs, abs)
	a.judgeName(argv)
	a.mention(argv[1:]...)
	if slices.Contains(a.running, abs) {
		return unknown
	}
	a.running = append(a.running, abs)
	defer func() { a.running = a.running[:len(a.running)-1] }()
	code := a.readable(a.content(abs))
	if among("/dev/stdin /dev/fd/0 /proc/self/fd/0", abs) {
		code, stdin = stdin, ""
	}
	if h, ok := a.only(code); ok && h.unread == "" {
		if lang == "shell" {
			a.trace(code)
		}
		return a.opaque(call{a.parse(nil, argv[1:]), "", argv, stdin})
	}
	params := a.vars[paramsKey]
	defer a.store(paramsKey, params)
	a.set(paramsKey, argv[1:]...)
	a.set("0", abs)
	a.set("BASH_SOURCE", abs)
	return a.code(lang, code, stdin, false)
}

// readable puts in the text of the files that the agent wrote, and of decoded strings.
func (a *analyzer) readable(text string) string {
	return a.fill(text, func(h hole, self string) string {
		if h.file == "" || a.remote || a.env.Authored == nil || !a.env.Authored(h.file) {
			return self
		}
		info, err := os.Stat(h.file)
		if err != nil || !info.Mode().IsRegular() {
			return self
		}
		if info.Size() > maxScript {
			a.giveUp("runs a script that is too long")
			return self
		}
		data := place.Content(h.file)
		if data == "" || strings.Contains(data[:min(len(data), 512)], "\x00") {
			return self
		}
		if a.loaded < maxScript {
			a.loaded += len(data)
			a.work += workPerByte * len(data)
		}
		return clean(data)
	})
}

// runFile judges a program given by its path, if the script or the agent made that file.
func (a *analyzer) runFile(argv []string, stdin string) (out string, ok bool) {
	abs := a.follow(argv[0])
	if target, linked := a.links[a.resolve(argv[0])]; linked && a.files[target] == "" {
		return a.runAs(programName(target), argv, stdin), true
	}
	code, written := a.files[abs]
	if h, copied := a.only(code); copied && h.file != "" && among(wellKnown+" "+shells, programName(h.file)) {
		return a.runAs(programName(h.file), argv, stdin), true
	}
	if !written && (a.env.Authored == nil || !a.env.Authored(abs)) || programName(abs) == "picket" || programName(abs) == "manage" {
		return "", false
	}
	a.begin(argv)
	lang := scriptLanguage(abs, a.readable(a.content(abs)))
	return a.isolated(func() string { return a.script(lang, argv, stdin) }), true
}

func scriptLanguage(abs, code string) string {
	if line, _, _ := strings.Cut(code, "\n"); strings.HasPrefix(line, "#!") {
		for word := range strings.FieldsSeq(line[2:]) {
			if lang, _ := language(programName(word)); lang != "" {
				return lang
			}
		}
		return "other"
	}
	switch path.Ext(abs) {
	case ".py":
		return "python"
	case ".js", ".mjs", ".cjs", ".ts":
		return "node"
	case ".ps1":
		return "powershell"
	case ".bat", ".cmd":
		return "cmd"
	}
	return "shell"
}
