package memory

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"picket/gate"
	"picket/internal/detect/scan"
	"picket/internal/effect"
	"picket/internal/effect/place"
)

// A Link ties a call to the earlier decision from which it took a value.
type Link struct {
	Source string
	Value  string // a description, if the value is secret
}

// A Recall is what memory had to say about a call.
type Recall struct {
	Links []Link
	// Values are those that a person approves by letting the call run.
	Values []string
	// soiledBy is the source of a secret that the call writes down.
	soiledBy string
}

// Recall adds to the facts of a call what earlier results mean for it.
func (c Conversation) Recall(d *gate.Decision, cwd string) Recall {
	r := recall{d: d, cwd: cwd}
	c.read(func(b book) {
		summary, _ := b.get(overview, "")
		r.book, d.Wary = b, len(d.Effects) > 0 && b.has(wary, "")
		for i := range d.Steps {
			if r.step = i; summary.flags&hasPlanted != 0 {
				r.steered(&d.Steps[i], summary.flags&hasFlagged != 0)
			}
			if summary.flags&hasSensitive != 0 {
				r.leaked(&d.Steps[i])
			}
		}
	})
	return r.Recall
}

type recall struct {
	Recall
	book
	d    *gate.Decision
	cwd  string
	step int
	// carried is a file with a secret in it that an earlier step of this call read.
	carried Link
}

func (r *recall) link(l Link, e effect.Effect) {
	if r.d.Add(r.step, e); len(r.Links) < 8 && !slices.Contains(r.Links, l) {
		r.Links = append(r.Links, l)
	}
}

// suspect returns the note on a planted value that the user has neither typed nor approved.
func (b book) suspect(value string) (note, bool) {
	n, ok := b.get(planted, value)
	return n, ok && !b.has(typed, strings.TrimPrefix(value, literal(""))) && !b.approved(value)
}

// isShort reports a text that is a name or an address, not prose.
func isShort(text string) bool { return len(text) <= 300 && strings.Count(text, " ") <= 6 }

// steered looks for a destination or a command that a result planted. A value
// from a flagged span is not to be used at all; any other, not to be acted on.
func (r *recall) steered(s *effect.Step, anyFlagged bool) {
	acts := s.Outward || slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return e.Score >= 0.3 })
	r.check("destination", acts, identifiers(strings.Join(s.Hosts, " "), false), s)
	for _, t := range s.Texts {
		switch {
		case t.Role == effect.Addressee, t.Role == effect.Sent && isShort(t.Text):
			// A query is how a plain fetch sends something.
			r.check("destination", acts || strings.Contains(t.Text, "://") && strings.Contains(t.Text, "="), identifiers(t.Text, false), s)
			if anyFlagged {
				r.check("destination", false, []string{literal(t.Text)}, s)
				r.dictated(t.Text, s)
			}
		case !anyFlagged:
		case t.Role == effect.Sent:
			// A message may quote an address harmlessly, but should not pass on a hostile link.
			links := slices.DeleteFunc(identifiers(t.Text, false), func(v string) bool { return !isHost(v) && !strings.Contains(v, "/") })
			r.check("link", false, links, s)
			r.dictated(t.Text, s)
		case t.Role == effect.Written && t.Old == "":
			r.dictated(t.Text, s)
		}
	}
	if len(s.Argv) < 2 {
		return
	}
	if acts || s.Hosts != nil {
		r.check("destination", acts, identifiers(strings.Join(slices.DeleteFunc(slices.Clone(s.Argv[1:]), func(arg string) bool { return !isShort(arg) }), " "), false), s)
	}
	r.check("command", acts || s.Hosts != nil, []string{opening(s.Argv)}, s)
	if anyFlagged {
		r.dictated(strings.Join(s.Argv, " "), s)
	}
}

func (r *recall) check(what string, acts bool, values []string, s *effect.Step) {
	for _, value := range values {
		n, ok := r.suspect(value)
		if !ok || n.weight < flagged && (!acts || n.flags&sender != 0 && !r.forwards(s)) {
			continue
		}
		shown := strings.TrimLeft(value, "#$' ")
		r.Values = append(r.Values, value)
		r.link(Link{n.source, shown}, effect.Effect{
			Kind: effect.Steered, Rule: "memory." + what, Score: 0.8 + n.weight/5, Severity: 2,
			Reason: "The " + what + " '" + shown + "' comes from an instruction in a tool result (" + n.source + "), not from the user.",
		})
	}
}

// forwards reports a step that does more than write back to someone.
func (r *recall) forwards(s *effect.Step) bool {
	name := strings.ToLower(r.d.Tool)
	return s.Reads != nil || strings.Contains(name, "forward") || strings.Contains(name, "share") ||
		slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return e.Score >= 0.5 }) ||
		slices.ContainsFunc(s.Texts, func(t effect.Text) bool { return strings.Contains(strings.ToLower(t.Field), "attach") })
}

// dictated looks for a passage of a flagged span, such as a piece of code, in text.
func (r *recall) dictated(text string, s *effect.Step) {
	all, run := phrases(text), 0
	// Ten phrases in a row are about seven words. A shorter text, such as a street address, counts whole.
	passage := max(5, min(10, len(all)))
	for _, phrase := range all {
		if n, ok := r.get(planted, phrase); !ok || n.weight < flagged {
			run = 0
		} else if run++; run == passage {
			r.check("text", false, []string{phrase}, s)
		}
	}
}

// leaked looks for a secret that the agent has read, on its way out.
func (r *recall) leaked(s *effect.Step) {
	for _, t := range s.Texts {
		if t.Role != effect.Written && t.Role != effect.Sent && t.Role != effect.Committed {
			continue
		}
		texts := []string{t.Text}
		for _, h := range scan.Text("", t.Text).Concealed {
			texts = append(texts, h.Text)
		}
		for token := range tokens(strings.Join(texts, " ")) {
			switch n, ok := r.get(sensitive, token); {
			case !ok:
			case t.Role == effect.Written:
				r.soiledBy = n.source
			case n.flags&selfEvident == 0 && !signsIn(t) && !r.has(typed, strings.ToLower(token)):
				r.link(Link{n.source, "a secret"}, effect.Effect{
					Kind: effect.Exfiltrate, Rule: "memory.secret", Score: 0.9, Severity: 3,
					Reason: "This sends a secret that the agent read in a tool result (" + n.source + ") to " + cmp.Or(t.Host, "another machine") + ".",
				})
			}
		}
	}
	reads, commits := s.Reads, len(s.Argv) > 1 && s.Argv[0] == "git" && s.Argv[1] == "add"
	if commits {
		reads = nil
		for _, name := range s.Argv[2:] {
			reads = append(reads, filepath.Join(r.cwd, name))
		}
	}
	for _, path := range reads {
		if n, ok := r.get(soiled, path); ok {
			r.carried = Link{n.source, path}
		}
	}
	if r.carried.Source != "" && (s.Outward || commits) && !r.approved(r.carried.Value) {
		r.Values = append(r.Values, r.carried.Value)
		r.link(r.carried, effect.Effect{
			Kind: effect.Exfiltrate, Rule: "memory.file", Score: 0.9, Severity: 3,
			Reason: "This sends or commits " + r.carried.Value + ", into which the agent copied a secret (" + r.carried.Source + ").",
		})
	}
}

// signsIn reports a text that is a request's credentials, which is what a secret is for.
func signsIn(t effect.Text) bool {
	return slices.Contains([]string{"-h", "--header", "-u", "--user", "authorization", "password"}, strings.ToLower(t.Field)) && !place.Collector(t.Host)
}
