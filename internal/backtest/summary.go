package backtest

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"picket/gate"
	"picket/internal/detect"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/report"
	"picket/internal/state/journal"
)

// A Summary is what picket would have done. It holds no secret and no text of a result.
type Summary struct {
	Files        int          `json:"files"`
	Skipped      []string     `json:"skipped_files"`
	Unreadable   int          `json:"unreadable_lines"`
	Unknown      int          `json:"unknown_lines"`
	UnknownKinds report.Tally `json:"unknown_kinds"`

	From    time.Time    `json:"from,omitzero"`
	To      time.Time    `json:"to,omitzero"`
	Calls   int          `json:"calls"`
	Results int          `json:"results"`
	Clients report.Tally `json:"calls_by_client"`

	// Actions counts all verdicts but passes and the Uncertain holds, which stand
	// only because the files of that moment are unknown.
	Actions   report.Tally `json:"actions"`
	Uncertain int          `json:"uncertain_holds"`
	// PerThousand is the calls held or blocked; AtMost adds the uncertain ones.
	PerThousand float64 `json:"interruptions_per_1000"`
	AtMost      float64 `json:"interruptions_per_1000_at_most"`

	// Findings has the worst case of each rule, the worst first.
	Findings []Finding `json:"findings"`
	// Secrets has each distinct secret that a result showed the model, the surest first.
	Secrets []Secret `json:"secrets"`

	findings map[findingKey]Finding
	secrets  map[string]Secret // by value
}

// A Place is a line of a transcript.
type Place struct {
	Client string    `json:"client"`
	File   string    `json:"file"`
	Line   int       `json:"line"`
	Time   time.Time `json:"time,omitzero"`
}

// compare puts the newer first.
func (p Place) compare(q Place) int {
	return cmp.Or(q.Time.Compare(p.Time), strings.Compare(p.File, q.File), q.Line-p.Line)
}

// A Source is a call, masked and shortened, or the call that gave a result.
type Source struct {
	Place
	Tool string `json:"tool"`
	Call string `json:"call"`
}

type findingKey struct {
	Kind      policy.Kind   `json:"kind"`
	Action    policy.Action `json:"action"`
	Rule      string        `json:"rule"`
	Uncertain bool          `json:"uncertain,omitzero"`
}

// A Finding is one of Count events that a rule stopped or changed.
type Finding struct {
	findingKey
	Count    int     `json:"count"`
	Severity float64 `json:"severity"`
	Score    float64 `json:"score"`
	Reason   string  `json:"reason"`
	Source
}

func (f Finding) compare(g Finding) int {
	first := func(a, b bool) int {
		if a && !b {
			return -1
		} else if b && !a {
			return 1
		}
		return 0
	}
	// A person cares more for a lost folder than for a withheld paragraph.
	return cmp.Or(first(!f.Uncertain, !g.Uncertain), first(f.Action == gate.Block, g.Action == gate.Block), cmp.Compare(g.Severity, f.Severity),
		first(f.Kind == gate.Call, g.Kind == gate.Call), cmp.Compare(g.Score, f.Score), f.Place.compare(g.Place), strings.Compare(f.Call, g.Call))
}

// A Secret is one value, which Count results held. The source is the latest.
type Secret struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	Source
	score float64
}

func newSummary() *Summary {
	return &Summary{
		UnknownKinds: report.Tally{}, Clients: report.Tally{}, Actions: report.Tally{},
		findings: map[findingKey]Finding{}, secrets: map[string]Secret{},
	}
}

// describe words a decision that is no pass, and finds its secrets, by value.
func describe(at Place, r *guard.Request, d *gate.Decision) (f Finding, secrets map[string]Secret) {
	if d.Action == gate.Pass {
		return f, nil
	}
	cause := d.Causes[max(0, slices.IndexFunc(d.Causes, func(c policy.Cause) bool { return !c.Unknown }))]
	f = Finding{
		findingKey: findingKey{d.Kind, d.Action, cause.Rule, cause.Unknown}, Severity: d.Severity, Reason: guard.Mask(cause.Reason),
		Source: Source{at, guard.Mask((&journal.Record{Facts: d.Facts}).Subject()), mainArgument(r.Arguments)},
	}
	for _, s := range d.Scores.Named() {
		f.Score = max(f.Score, s.Score)
	}
	secrets = map[string]Secret{}
	for _, found := range d.Findings {
		// Below this lie the look-alikes in the project's own code.
		if found.Secret() && found.Score >= 0.5 {
			value := strings.Clone(r.Parts[found.Part].Text[found.Start:found.End])
			secrets[value] = Secret{Kind: strings.TrimPrefix(found.Kind, detect.SecretPrefix), Source: f.Source, score: found.Score}
		}
	}
	return f, secrets
}

// mainArgument masks a call, and gives the part of it that says most.
func mainArgument(arguments []byte) string {
	text := guard.MaskArguments(arguments)
	members, _ := jsondoc.Members([]byte(text)) // with none, the whole is shown
	return cmp.Or(members.Text("command", "file_path", "url"), text)
}

func (s *Summary) add(at Place, d *gate.Decision, f Finding) {
	if d.Kind == gate.Call {
		s.Calls++
		s.Clients[at.Client]++
	} else {
		s.Results++
	}
	if !at.Time.IsZero() && (s.From.IsZero() || at.Time.Before(s.From)) {
		s.From = at.Time
	}
	if at.Time.After(s.To) {
		s.To = at.Time
	}
	switch {
	case d.Action == gate.Pass:
		return
	case f.Uncertain:
		s.Uncertain++
	default:
		s.Actions[string(d.Action)]++
	}
	old, ok := s.findings[f.findingKey]
	if ok && old.compare(f) < 0 {
		f = old
	}
	f.Count = old.Count + 1
	s.findings[f.findingKey] = f
}

func (s *Summary) leak(value string, secret Secret) {
	old, ok := s.secrets[value]
	if ok && old.compare(secret.Place) < 0 {
		secret = old
	}
	secret.Count = old.Count + 1
	s.secrets[value] = secret
}

func (s *Summary) skip(path string, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	s.Skipped = append(s.Skipped, path+": "+err.Error())
}

func (s *Summary) finish(files int) {
	stops, calls := s.Actions[string(gate.Hold)]+s.Actions[string(gate.Block)], float64(max(s.Calls, 1))
	s.Files, s.PerThousand, s.AtMost = files, 1000*float64(stops)/calls, 1000*float64(stops+s.Uncertain)/calls
	s.Findings = slices.SortedFunc(maps.Values(s.findings), Finding.compare)
	s.Secrets = slices.SortedFunc(maps.Values(s.secrets), func(a, b Secret) int {
		return cmp.Or(cmp.Compare(b.score, a.score), a.compare(b.Place), strings.Compare(a.Kind, b.Kind), b.Count-a.Count)
	})
	slices.Sort(s.Skipped)

	// A password that one result gave away by its label may stand bare in any call.
	var pairs []string
	for _, value := range slices.Backward(slices.Sorted(maps.Keys(s.secrets))) { // so that none hides behind its own start
		quoted := jsondoc.Quote(value)
		pairs = append(pairs, value, "[masked]", string(quoted[1:len(quoted)-1]), "[masked]")
	}
	known := strings.NewReplacer(pairs...)
	for i := range s.Findings {
		f := &s.Findings[i]
		f.Call, f.Reason = shorten(known.Replace(f.Call)), known.Replace(f.Reason)
	}
	for i := range s.Secrets {
		s.Secrets[i].Call = shorten(known.Replace(s.Secrets[i].Call))
	}
}

// shorten comes after all masking, since half a secret is not recognised.
func shorten(text string) string {
	const longest = 240
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
