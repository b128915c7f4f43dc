package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
)

type target struct {
	name    string
	appends bool
	stdout  bool
}

func (a *analyzer) redirected(s *syntax.Stmt, stdin string) string {
	var targets []target
	var inputs []string
	diverted, socket := false, ""
	for _, r := range s.Redirs {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		if variable, ok := strings.CutPrefix(fd, "{"); ok {
			fd = strings.TrimPrefix(a.stream(""), "/dev/fd/")
			a.set(strings.TrimSuffix(variable, "}"), fd)
		}
		var name string
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			name = a.stream(a.document(r))
		case syntax.WordHdoc:
			name = a.stream(a.word(r.Word) + "\n")
		default:
			name = a.descriptor(a.word(r.Word))
		}
		duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
		if open := a.get(".fd" + strings.TrimSuffix(name, "-")); duplicates && open != "" {
			name = open
		} else if r.Op == syntax.DplOut && name == "2" {
			name = "/dev/stderr"
		} else if duplicates && strings.Trim(name, "0123456789-") == "" {
			continue
		}
		if host := socketHost(name); host != "" {
			socket = host
		}
		if !among(" 0 1 2", fd) {
			a.set(".fd"+fd, name)
		}
		if strings.HasPrefix(r.Op.String(), "<") {
			inputs = append(inputs, name)
			continue
		}
		t := target{name, duplicates || strings.Contains(r.Op.String(), ">>"), fd == "" || fd == "1"}
		diverted = diverted || t.stdout
		targets = append(targets, t)
	}

	// Files are read before the command has a step of its own.
	outer, first, reading := a.step, len(a.steps), &effect.Step{}
	a.step = reading
	for _, name := range inputs {
		stdin = a.read(name, stdin)
	}
	a.step = outer

	var out string
	switch {
	case s.Cmd == nil && len(inputs) > 0 && !diverted: // $(<file)
		out = stdin
	case diverted:
		out = a.capture(func() string { return a.command(s.Cmd, stdin) })
	default:
		out = a.command(s.Cmd, stdin)
	}
	if len(a.steps) == first {
		a.begin(nil)
	}
	a.step.Reads = append(a.step.Reads, reading.Reads...)
	a.step.Hosts = append(a.step.Hosts, reading.Hosts...)
	a.add(reading.Effects...)
	if argv := a.step.Argv; socket != "" && len(argv) > 0 && among(shells, programName(argv[0])) && !loopback(socket) {
		a.harm(effect.RunUnread, "network.reverse-shell", 0.97, "This hands a shell on this machine to "+brief(a.show(socket))+".")
	}
	for _, t := range targets {
		content := unknown
		if t.stdout {
			content = out
		}
		if abs := a.follow(t.name); t.stdout && !t.appends && slices.Contains(a.step.Reads, abs) && !a.is("temporary", t.name) && a.step.Argv != nil {
			a.harm(effect.Destroy, "overwrite.own-input", 0.75, "This empties "+brief(abs)+" before the command reads it; write to a new file and move that into place.")
		}
		a.write(t.name, content, t.appends)
	}
	if diverted {
		return ""
	}
	return out
}

// stream returns a fresh name under which content can be read.
func (a *analyzer) stream(content string) string {
	a.serial++
	name := "/dev/fd/" + strconv.Itoa(62+a.serial)
	put(&a.files, name, content)
	return name
}

// descriptor returns the file behind a name such as /dev/fd/3, or else the name.
func (a *analyzer) descriptor(name string) string {
	if strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/") && strings.Contains(name, "/fd/") {
		if open := a.get(".fd" + path.Base(name)); open != "" {
			return open
		}
	}
	return name
}

// coprocess runs a command whose input and output are reached through an array of descriptors.
func (a *analyzer) coprocess(cmd *syntax.CoprocClause) {
	list := []*syntax.Stmt{cmd.Stmt}
	output, input := a.stream(a.capture(func() string { return a.subshell(list, "") })), a.stream("")
	put(&a.sinks, input, list)
	a.set(".fd"+path.Base(output), output)
	a.set(".fd"+path.Base(input), input)
	if name := cmp.Or(a.word(cmd.Name), "COPROC"); syntax.ValidName(name) {
		a.set(name, path.Base(output), path.Base(input))
	}
}

func (a *analyzer) document(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	quoted := r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)
	var text strings.Builder
	for _, part := range r.Hdoc.Parts {
		if lit, ok := part.(*syntax.Lit); !ok {
			text.WriteString(strings.Join(a.substitute(part, ""), " "))
		} else if a.spend(len(lit.Value)); quoted {
			text.WriteString(lit.Value)
		} else {
			text.WriteString(unquote(lit.Value, "$`\\\n"))
		}
	}
	if r.Op == syntax.DashHdoc {
		var trimmed strings.Builder
		for line := range strings.Lines(text.String()) {
			trimmed.WriteString(strings.TrimLeft(line, "\t"))
		}
		return trimmed.String()
	}
	return text.String()
}

// socketHost returns the host of one of bash's /dev/tcp/HOST/PORT names.
func socketHost(name string) string {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return ""
	}
	host, _, _ := strings.Cut(name[len("/dev/tcp/"):], "/")
	return host
}
