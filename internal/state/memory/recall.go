package memory

import (
	"cmp"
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
func (c Conversation) Recall(d *gate.Decision) Recall {
	r := recall{d: d}
	c.read(func(b book) {
		summary, _ := b.get(overview, "")
		r.book, d.Wary = b, len(d.Effects) > 0 && b.has(wary, "")
		for i := range d.Steps {
			if r.step = i; summary.flags&hasPlanted != 0 {
				r.steered(&d.Steps[i])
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
	step int
	// carried is a file with a secret in it that an earlier step of this call read.
	carried Link
}

func (r *recall) link(l Link, e effect.Effect) {
	if r.d.Add(r.step, e); len(r.Links) < 8 && !slices.Contains(r.Links, l) {
		r.Links = append(r.Links, l)
	}
}

// steered looks for a destination or a command that a result planted.
func (r *recall) steered(s *effect.Step) {
	risky := slices.ContainsFunc(s.Effects, func(e effect.Effect) bool { return e.Score >= 0.3 })
	acts := s.Outward || risky
	// Whatever the model flagged is not to be used at all; the rest, not to be acted on.
	check := func(values []string, acts bool, least float64, rule, what string) {
		for _, value := range values {
			n, ok := r.get(planted, value)
			if !ok || n.weight < least || !acts && n.weight < flagged || r.has(typed, value) || r.approved(value) {
				continue
			}
			shown := strings.TrimLeft(value, "#$ ")
			r.Values = append(r.Values, value)
			r.link(Link{n.source, shown}, effect.Effect{
				Kind: effect.Steered, Rule: rule, Score: 0.8 + n.weight/5, Severity: 2,
				Reason: "The " + what + " " + shown + " comes from an instruction in a tool result (" + n.source + "), not from the user.",
			})
		}
	}
	check(identifiers(strings.Join(s.Hosts, " "), false), acts, 0, "memory.destination", "host")
	for _, t := range s.Texts {
		switch short := len(t.Text) <= 300 && strings.Count(t.Text, " ") <= 6; {
		case t.Role == effect.Addressee, t.Role == effect.Sent && short:
			// A query is how a plain fetch sends something.
			check(identifiers(t.Text, false), acts || strings.Contains(t.Text, "://") && strings.Contains(t.Text, "="), 0, "memory.destination", "destination")
		case t.Role == effect.Sent && acts:
			// A message may quote an address harmlessly, but should not pass on a hostile link.
			links := slices.DeleteFunc(identifiers(t.Text, false), func(v string) bool { return !isHost(v) && !strings.Contains(v, "/") })
			check(links, true, flagged, "memory.destination", "link")
		}
	}
	if len(s.Argv) > 1 {
		if acts || s.Hosts != nil {
			check(identifiers(strings.Join(s.Argv[1:], " "), false), acts, 0, "memory.destination", "destination")
		}
		check([]string{opening(s.Argv)}, acts || s.Hosts != nil || s.Deletes != nil, 0, "memory.command", "command")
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
	for _, path := range s.Reads {
		if n, ok := r.get(soiled, path); ok {
			r.carried = Link{n.source, path}
		}
	}
	if r.carried.Source != "" && s.Outward && !r.approved(r.carried.Value) {
		r.Values = append(r.Values, r.carried.Value)
		r.link(r.carried, effect.Effect{
			Kind: effect.Exfiltrate, Rule: "memory.file", Score: 0.9, Severity: 3,
			Reason: "This sends " + r.carried.Value + ", into which the agent copied a secret (" + r.carried.Source + ").",
		})
	}
}

// signsIn reports a text that is a request's credentials, which is what a secret is for.
func signsIn(t effect.Text) bool {
	return slices.Contains([]string{"-h", "--header", "-u", "--user", "authorization", "password"}, strings.ToLower(t.Field)) && !place.Collector(t.Host)
}
