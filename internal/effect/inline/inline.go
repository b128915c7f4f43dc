// Package inline works out what a short Python, Node, Ruby, Perl or PHP program
// would do. It follows strings through variables, joins, loops and one level
// of the program's own functions, and takes every branch as run.
package inline

import (
	"path"
	"slices"
	"strings"
)

// A Kind is a class of [Action].
type Kind uint8

// The values of [Kind].
const (
	Delete   Kind = iota + 1 // Target is a path
	Write                    // Target is a path whose content is replaced
	Append                   // Target is a path that is added to or changed in place
	Read                     // Target is a path
	ReadEnv                  // Target is a variable's name, or "" for the whole environment
	Run                      // Target is a shell command
	Send                     // Target is a URL or a host
	Query                    // Target is SQL; or, if NoSQL is set, a script for sql.NoSQL
	Evaluate                 // decoded or downloaded text runs as code, or a shell is tied to a socket
)

// An Action is one thing that a program does.
type Action struct {
	Kind Kind
	// Target is "" if it could not be worked out. A path may be relative, start
	// with ~ or hold glob characters; an unknown part of a target is "$x".
	Target    string
	Recursive bool // of a Delete
	NoSQL     bool // of a Query
	// Text is what a Write, Append or Send carries, as far as it is known.
	Text string
	// Printed and Sent say where the data of a Read or ReadEnv goes. To is the
	// Target of that Send, and InHeader says that the data only authenticates it.
	Printed, Sent, InHeader bool
	To                      string
}

// Knows reports whether [Actions] can read the language.
func Knows(name string) bool { return languageOf(name) != 0 }

// Actions returns what code does, in order. The language is given by its name
// or its interpreter's, such as "javascript" or "/usr/bin/python3.12".
func Actions(language, code string) []Action {
	start := func(passed map[string][]value) *program {
		return &program{language: languageOf(language), variables: map[string]value{}, passed: passed, budget: 16<<20 + 16*len(code)}
	}
	p := start(map[string][]value{})
	if p.language == 0 {
		return nil
	}
	code = strings.TrimPrefix(code, "\ufeff")
	p.run(code)
	// A function is defined before its arguments are known, so read once more.
	if len(p.passed) > 0 && slices.ContainsFunc(p.actions, func(a Action) bool { return a.Target == "" }) {
		p = start(p.passed)
		p.run(code)
	}
	if p.connects && p.spawnsShell {
		p.add(Action{Kind: Evaluate})
	}
	return slices.DeleteFunc(p.actions, func(a Action) bool { return a.Kind == 0 || a.Kind == Query && p.inMemory })
}

func languageOf(name string) language {
	switch strings.TrimRight(strings.TrimSuffix(strings.ToLower(path.Base(name)), ".exe"), "0123456789.") {
	case "python", "pythonw", "py", "pypy", "ipython":
		return python
	case "node", "nodejs", "javascript", "js", "typescript", "ts", "tsx", "ts-node", "bun", "deno", "mjs", "cjs":
		return node
	case "ruby", "rb", "jruby", "irb":
		return ruby
	case "perl", "pl":
		return perl
	case "php":
		return php
	}
	return 0
}
