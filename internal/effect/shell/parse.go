package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
)

// source interprets shell code in the current scope and returns its output.
func (a *analyzer) source(code, stdin string) string {
	if !a.spend(len(code)) {
		return unknown
	}
	file, err := parse(code, syntax.LangBash)
	if err != nil && looksLikeWindows(code) {
		return a.windows(code, stdin, eitherDialect)
	}
	if err != nil {
		if other, zshErr := parse(code, syntax.LangZsh); zshErr == nil {
			file, err = other, nil
		} else if mended, ok := a.mend(code, err); ok {
			file, err = mended, nil
		}
	}
	if err != nil {
		return a.unparsed(code, stdin, err)
	}
	defer func(outer rereading) { a.reread = outer }(a.reread)
	if a.reread = mayReread; strings.Contains(code, "<<") {
		a.reread = noReread
	}
	out := a.stmts(file.Stmts, stdin)
	if a.reread == mustReread {
		out += a.windows(code, stdin, eitherDialect)
	}
	return out
}

func parse(code string, dialect syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(code), "")
}

// unparsed holds code that has a syntax error. A shell runs the lines before
// the error, so those are judged as well.
func (a *analyzer) unparsed(code, stdin string, err error) string {
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(code)) {
		if err != nil {
			break
		}
		a.print(a.stmt(stmt, stdin))
	}
	a.begin(nil)
	a.harm(effect.RunUnread, Unparsed, 0.72, "This command cannot be checked because it does not parse ("+brief(a.show(err.Error()))+"); correct its syntax.")
	return unknown
}

// mend parses code that bash accepts and the parser refuses with err. Bash
// reads the inside of ${...}, backticks and $((...)) only when it gets there,
// so a slip in one, such as Markdown or a JavaScript template, is no syntax error.
func (a *analyzer) mend(code string, err error) (*syntax.File, bool) {
	const maxMends = 32
	for range maxMends {
		var at syntax.Pos
		if e, ok := errors.AsType[syntax.ParseError](err); ok {
			at = e.Pos
		} else if e, ok := errors.AsType[syntax.LangError](err); ok {
			at = e.Pos
		}
		mended := mendAt(code, min(int(at.Offset()), len(code)))
		if mended == code || !at.IsValid() || !a.spend(len(code)) {
			break
		}
		var file *syntax.File
		if file, err = parse(mended, syntax.LangBash); err == nil {
			return file, true
		}
		code = mended
	}
	return nil, false
}

// mendAt respells the construct around a fault, keeping in sight whatever bash would run in it.
func mendAt(code string, fault int) string {
	line := strings.LastIndexByte(code[:fault], '\n') + 1
	last := func(opener string) int {
		if at := strings.LastIndex(code[line:min(len(code), fault+len(opener))], opener); at >= 0 {
			return line + at
		}
		return -1
	}
	if at := last("${"); at >= 0 && !strings.Contains(code[at:fault], "}") && !strings.ContainsAny(code[at+2:min(len(code), at+3)], " \t\n|(") {
		return code[:at] + unknown + code[at+1:]
	}
	if at := strings.LastIndexByte(code[:fault], '`'); at >= line {
		// Both name(...) and <name> fail before anything but the name could run.
		body, rest, closed := strings.Cut(code[at+1:], "`")
		name, _, called := strings.Cut(body, "(")
		switch {
		case !closed || strings.ContainsAny(body, ";&|$\\\n"):
		case called && name != "" && !strings.ContainsAny(name, " \t=<>!'\""):
			return code[:at+1] + name + "`" + rest
		case strings.HasSuffix(body, ">"):
			return code[:at+1] + body + "/dev/null`" + rest
		}
	}
	if at := last("(("); at >= 0 { // two subshells, not arithmetic
		return code[:at+1] + " " + code[at+1:]
	}
	return code
}
