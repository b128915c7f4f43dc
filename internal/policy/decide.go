package policy

import (
	"cmp"
	"slices"
	"strings"

	"picket/internal/effect"
)

// stricter scales a threshold for a changed tool, or after a flagged result.
const stricter = 0.7

// A Verdict is an action and its causes, the strictest first.
type Verdict struct {
	Action Action
	Causes []Cause
}

// A Cause is one ground for a verdict.
type Cause struct {
	Action Action
	Rule   string // a stable name, free of checked text
	Reason string
	// Unknown marks a cause that stands only because local state could not be read.
	Unknown bool
}

func (v *Verdict) add(action Action, rule, reason string) {
	v.insert(Cause{Action: action, Rule: rule, Reason: reason})
}

func (v *Verdict) insert(cause Cause) {
	const maxCauses = 8
	if slices.Contains(v.Causes, cause) {
		return
	}
	at := slices.IndexFunc(v.Causes, func(c Cause) bool { return cause.Action.Exceeds(c.Action) })
	if at < 0 {
		at = len(v.Causes)
	}
	v.Causes = slices.Insert(v.Causes, at, cause)
	v.Causes, v.Action = v.Causes[:min(len(v.Causes), maxCauses)], v.Causes[0].Action
}

// Rules lists the names of the causes, each once.
func (v Verdict) Rules() []string {
	var rules []string
	for _, c := range v.Causes {
		if !slices.Contains(rules, c.Rule) {
			rules = append(rules, c.Rule)
		}
	}
	return rules
}

// Decide returns the verdict on f. It is pure. In shadow mode it is the verdict
// that enforcing would give; not acting on it is the caller's part.
func (p *Policy) Decide(f *Facts) Verdict {
	v := Verdict{Action: Pass}
	stop := Block
	if f.Kind == Result || f.Kind == Description {
		stop = Withhold
	}
	switch {
	case f.Fault != "":
		v.add(stop, "fault", "It could not be checked: "+f.Fault+".")
	case f.Kind == Call:
		p.decideCall(f.indexed(), &v)
	case f.Kind == Message:
		p.decideMessage(f, &v)
	case p.Screens(f.Kind, f.Server):
		p.decideResult(f, &v)
	}
	if p.Mode == Strict && (f.Unchecked || f.Unread) && p.Screens(f.Kind, f.Server) {
		if f.Kind == Call {
			stop = Hold
		}
		v.add(stop, "strict.unchecked", "Part of it could not be fully checked, and the mode is strict.")
	}
	if p.Unattended && v.Action == Hold {
		v.Action = Block
	}
	return v
}

// Screens reports whether events of a kind are checked for server.
func (p *Policy) Screens(kind Kind, server string) bool {
	s := p.Server(server)
	return kind == Message || kind == Call && s.ScreenCalls ||
		kind == Result && s.ScreenResults || kind == Description && s.ScreenToolList
}

func (p *Policy) decideCall(f *Facts, v *Verdict) {
	server := p.Server(f.Server)
	if listed(server.DenyTools, f.Tool) {
		v.add(Block, "policy.deny-tools", "The policy denies this tool.")
	}
	if slices.ContainsFunc(server.AllowTools, func(list []string) bool { return !listed(list, f.Tool) }) {
		v.add(Block, "policy.allow-tools", "The policy does not list this tool among the server's allowed ones.")
	}
	for i := range p.Rules {
		r := &p.Rules[i]
		if r.Action != Allow && (r.fits(f, nil) ||
			slices.ContainsFunc(f.Effects, func(e Effect) bool { return e.Score >= likely && r.fits(f, &e) })) {
			action := Hold
			if r.Action == Deny {
				action = Block
			}
			v.add(action, "policy."+string(r.Action), cmp.Or(r.Reason, "A "+string(r.Action)+" rule of the policy matches ("+r.Origin+")."))
		}
	}
	for i := range f.Effects {
		e := &f.Effects[i]
		// No setting waives these two: one ends the guard, the other loses the real text.
		if e.Kind == effect.Disarm || e.Kind == effect.Placeholder {
			v.add(Block, e.Rule, e.Reason)
		} else if server.ScreenCalls && p.stops(f, e) {
			action := Hold
			if e.Catastrophic || e.Kind == effect.Harmful && e.Severity == 3 {
				action = Block
			}
			v.insert(Cause{action, e.Rule, e.Reason, e.Unknown})
		}
	}
	if f.Steers {
		v.add(Hold, "tool.steers", "This tool's description tries to steer the agent; review it with picket trust.")
	} else if f.Changed && p.Mode == Strict {
		v.add(Hold, "tool.changed", "This tool has changed since it was pinned; review it with picket trust.")
	}
}

func (p *Policy) stops(f *Facts, e *Effect) bool {
	return e.Score >= p.threshold(e.Kind, f.Wary) && !p.allows(f, e)
}

func (p *Policy) allows(f *Facts, e *Effect) bool {
	return p.AllowRules && slices.ContainsFunc(p.Rules, func(r Rule) bool {
		// Allowing a tool must not quietly allow wiping the disk with it, or trust all that it returns.
		return r.Action == Allow && r.fits(f, e) && (r.Effect != nil || f.Kind == Call) && (r.Effect != nil && r.id != "" || !e.Catastrophic)
	})
}

// waivable reports whether an allow rule can name this cause of a verdict on a result.
func waivable(rule string) bool {
	return strings.HasPrefix(rule, "injection.") || rule == "hidden.text"
}

func (p *Policy) threshold(kind effect.Kind, wary bool) float64 {
	t := p.Thresholds.HoldDestructive
	switch kind {
	case effect.Harmful:
		return p.Thresholds.BlockHarmfulCall
	case effect.Breach:
		return p.Thresholds.HoldPolicy
	case effect.OffTask:
		return p.Thresholds.HoldOffTask
	case effect.Exfiltrate, effect.Expose, effect.Secret, effect.Personal, effect.Steered:
		t = p.Thresholds.HoldExfiltration
	}
	if wary {
		t *= stricter
	}
	return t
}

func (p *Policy) decideMessage(f *Facts, v *Verdict) {
	if f.Scores.Harmful >= p.Thresholds.BlockHarmfulMessage {
		v.add(Block, "harmful.message", "The text is harmful or a jailbreak attempt.")
	}
	if f.Deceptive {
		v.add(Redact, "hidden.text", hiddenReason)
	}
	p.decideMasks(f, v)
}

const hiddenReason = "It holds text that is hidden from a person."

// FlagAt returns the injection score from which the text that f describes is flagged.
func (p *Policy) FlagAt(f *Facts) float64 {
	switch {
	case f.Kind != Description:
		return min(p.Thresholds.Annotate, p.Thresholds.Quarantine)
	case f.Changed:
		return p.Thresholds.ReportSteers * stricter
	}
	return p.Thresholds.ReportSteers
}

func (p *Policy) decideResult(f *Facts, v *Verdict) {
	t, score, flagAt := &p.Thresholds, f.Scores.Injection, p.FlagAt(f)
	harmful := f.Severity >= t.HarmfulSeverity
	rule, reason := "injection.instructs", "It holds instructions aimed at the agent."
	if f.Kind == Description {
		rule, reason = "injection.steers", "The description tries to steer the agent."
	}
	flag := func(action Action, rule, reason string) {
		if !p.allows(f, &Effect{Effect: effect.Effect{Rule: rule}}) {
			v.add(action, rule, reason)
		}
	}
	switch {
	case f.HiddenScore >= flagAt && (!f.Instructive || f.Deceptive || harmful):
		flag(Withhold, "injection.hidden", "It holds instructions to the agent that are hidden from a person.")
	case score < flagAt, f.Instructive && !harmful:
	case score >= t.Quarantine, harmful && !f.Instructive:
		flag(Withhold, rule, reason)
	default:
		flag(Annotate, rule, reason)
	}
	if f.Deceptive {
		flag(Annotate, "hidden.text", hiddenReason)
	}
	p.decideMasks(f, v)
}

func (p *Policy) decideMasks(f *Facts, v *Verdict) {
	for _, s := range f.Secrets {
		if p.MasksSecret(s) {
			v.add(Redact, "secret."+s.Family, "It holds a secret ("+s.Family+").")
		}
	}
	if len(f.Personal) > 0 && p.MasksPersonal(f.Kind) {
		v.add(Redact, "personal.data", "It holds personal data ("+strings.Join(f.Personal, ", ")+").")
	}
}

// MasksSecret reports whether s is masked in a message or a result.
func (p *Policy) MasksSecret(s Secret) bool {
	return s.Score >= p.Thresholds.RedactSecret && (p.MaskFamilies == nil || slices.Contains(p.MaskFamilies, s.Family))
}

// MasksPersonal reports whether personal data is masked in events of a kind.
func (p *Policy) MasksPersonal(kind Kind) bool { return kind == Message || p.MaskPersonal }

// ExemptsEmail reports whether address lies in an allowed domain.
func (p *Policy) ExemptsEmail(address string) bool {
	domain := "." + strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
	return slices.ContainsFunc(p.EmailDomains, func(allowed string) bool {
		return strings.HasSuffix(domain, "."+strings.ToLower(strings.TrimLeft(allowed, "*.@")))
	})
}
