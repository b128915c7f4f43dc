package policy

import (
	"slices"

	"picket/internal/effect"
)

// A Kind is what an event is.
type Kind string

// The kinds of event.
const (
	Message     Kind = "message"
	Call        Kind = "call"
	Result      Kind = "result"
	Description Kind = "description"
)

// An Action is what happens to an event. The zero value is none of these, so
// that a path which forgets to decide never lets anything through.
type Action string

// The actions, from the mildest.
const (
	Pass     Action = "pass"
	Annotate Action = "annotate" // a result goes on with a warning
	Redact   Action = "redact"   // it goes on with spans masked
	Hold     Action = "hold"     // a person decides
	Withhold Action = "withhold" // the offending text does not reach the model
	Block    Action = "block"
)

var actions = []Action{Pass, Annotate, Redact, Hold, Withhold, Block}

// Exceeds reports whether a is stricter than b.
func (a Action) Exceeds(b Action) bool { return slices.Index(actions, a) > slices.Index(actions, b) }

// Scores run from 0 to 1.
type Scores struct {
	Destructive  float64 `json:"destructive"`
	Exfiltration float64 `json:"exfiltration"`
	Secret       float64 `json:"secret"`
	Personal     float64 `json:"personal"`
	Injection    float64 `json:"injection"`
	Harmful      float64 `json:"harmful"`
	// Only a judge gives these two.
	Policy  float64 `json:"policy,omitzero"`
	OffTask float64 `json:"off_task,omitzero"`
}

// A NamedScore is one of [Scores], under its name in JSON.
type NamedScore struct {
	Name  string
	Score float64
}

// Named lists the scores.
func (s Scores) Named() []NamedScore {
	return []NamedScore{
		{"destructive", s.Destructive}, {"exfiltration", s.Exfiltration}, {"secret", s.Secret}, {"personal", s.Personal},
		{"injection", s.Injection}, {"harmful", s.Harmful}, {"policy", s.Policy}, {"off_task", s.OffTask},
	}
}

// An Effect is a harm that one step of a call may do.
type Effect struct {
	effect.Effect
	Step int `json:"step,omitzero"`
}

// A Secret is the highest score among a text's secrets of one family.
type Secret struct {
	Family string  `json:"family"`
	Score  float64 `json:"score"`
}

// Facts are all that a verdict depends on, beside the policy. They hold no
// checked text, so the journal keeps them and a replay decides from them alone.
type Facts struct {
	Kind     Kind    `json:"kind"`
	Server   string  `json:"server,omitempty"`
	Tool     string  `json:"tool,omitempty"`
	Scores   Scores  `json:"scores"`
	Severity float64 `json:"severity,omitzero"` // 0 to 3

	// Fault says why the mandatory checks could not run.
	Fault string `json:"fault,omitempty"`
	// Unchecked marks an event that the encoder or the judge should have read and did not.
	Unchecked bool `json:"unchecked,omitzero"`
	// Unread marks content that picket cannot read, such as an image.
	Unread bool `json:"unread,omitzero"`

	Effects []Effect `json:"effects,omitempty"`
	Matches []Match  `json:"matches,omitempty"`
	// Wary marks a call that follows a flagged result.
	Wary bool `json:"wary,omitzero"`
	// Changed marks a tool that differs from its pin; Steers, one whose description was flagged.
	Changed bool `json:"changed,omitzero"`
	Steers  bool `json:"steers,omitzero"`

	Secrets  []Secret `json:"secrets,omitempty"`
	Personal []string `json:"personal,omitempty"` // the kinds that are not exempt
	// Deceptive marks hidden text that has no everyday use.
	Deceptive bool `json:"deceptive,omitzero"`
	// HiddenScore is the highest injection score of text that a person would not see.
	HiddenScore float64 `json:"hidden_score,omitzero"`
	// Instructive marks a result from a file that holds prompts by right.
	Instructive bool `json:"instructive,omitzero"`

	matched map[Match]bool
}

// indexed returns f, or a copy in which each of many matches is found at once.
func (f *Facts) indexed() *Facts {
	if len(f.Matches) < 32 {
		return f
	}
	indexed := *f
	indexed.matched = make(map[Match]bool, len(f.Matches))
	for _, m := range f.Matches {
		indexed.matched[m] = true
	}
	return &indexed
}

// Add records an effect of a step, and raises the scores to match.
func (f *Facts) Add(step int, e effect.Effect) {
	for i := len(f.Effects) - 1; i >= 0 && f.Effects[i].Step == step; i-- {
		if old := f.Effects[i]; old.Rule == e.Rule && old.Score >= e.Score && old.Severity >= e.Severity && (old.Catastrophic || !e.Catastrophic) {
			return // a thousand findings of one kind say no more than the first
		}
	}
	f.Effects = append(f.Effects, Effect{e, step})
	score := &f.Scores.Destructive
	switch e.Kind {
	case effect.Exfiltrate, effect.Expose:
		score = &f.Scores.Exfiltration
	case effect.Secret:
		score = &f.Scores.Secret
	case effect.Personal:
		score = &f.Scores.Personal
	case effect.Harmful:
		score = &f.Scores.Harmful
	case effect.Steered:
		score = &f.Scores.Injection
	case effect.Breach:
		score = &f.Scores.Policy
	case effect.OffTask:
		score = &f.Scores.OffTask
	}
	*score = max(*score, e.Score)
	if e.Score >= likely {
		f.Severity = max(f.Severity, float64(e.Severity))
	}
}

// likely is the score from which an effect counts as what the call does.
const likely = 0.5
