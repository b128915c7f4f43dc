package shell

import (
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
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			stdin = a.document(r)
			continue
		}
		name := a.word(r.Word)
		if r.Op == syntax.WordHdoc {
			stdin = name + "\n"
			continue
		}
		duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
		if open := a.get(".fd" + name); duplicates && open != "" {
			name = open
		} else if duplicates && strings.Trim(name, "0123456789-") == "" {
			continue
		}
		if host := socketHost(name); host != "" {
			socket = host
		}
		if !among(" 0 1 2", fd) {
			a.set(".fd"+fd, name)
		}
		if r.Op == syntax.RdrIn || r.Op == syntax.DplIn || r.Op == syntax.RdrInOut {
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
	case s.Cmd == nil && len(inputs) > 0: // $(<file)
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
		a.write(t.name, content, t.appends)
	}
	if diverted {
		return ""
	}
	return out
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
