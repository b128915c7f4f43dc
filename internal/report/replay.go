package report

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"picket/gate"
	"picket/internal/guard"
	"picket/internal/policy"
	"picket/internal/state/journal"
)

// A Replay is what another policy would have changed.
type Replay struct {
	Decisions  int `json:"decisions"`
	Unreadable int `json:"unreadable_lines"`
	Changed    int `json:"changed"`
	// Moves counts the changes by the two actions, such as "hold -> pass".
	Moves Tally `json:"moves"`
	// Latest are the newest changes, the oldest first.
	Latest []Change `json:"latest_changes"`
	// Untried counts calls whose text was not kept, so that a new rule on a
	// command, path or host could not be tried on them.
	Untried int `json:"untried"`

	Calls int `json:"calls"`
	// Stops counts the calls that the replayed policy holds or blocks.
	Stops int `json:"stops"`

	// freed[i] counts, by rule, the stops that pass once the hold thresholds are at least i percent.
	freed      [101]Tally
	thresholds policy.Thresholds
}

// A Change is one decision that comes out differently.
type Change struct {
	ID    string        `json:"id"`
	Time  time.Time     `json:"time"`
	Kind  policy.Kind   `json:"kind"`
	Tool  string        `json:"tool"`
	Was   policy.Action `json:"was"`
	Now   policy.Action `json:"now"`
	Rules []string      `json:"rules"` // of the stricter of the two
	seq   uint64
}

const maxChanges = 200

// Decide decides the records that f admits again, each under the policy that
// sources give for its folder.
func Decide(ctx context.Context, g *guard.Guard, f journal.Filter, sources *policy.Sources) (*Replay, error) {
	base, err := sources.Load("")
	if err != nil {
		return nil, err
	}
	var shares []*replayer
	total := &Replay{Moves: Tally{}, thresholds: base.Thresholds}
	total.Unreadable, err = g.Journal.Scan(f, func() func(*journal.Record) {
		r := &replayer{Replay: Replay{Moves: Tally{}}, ctx: ctx, g: g, sources: sources, policies: map[string]*policy.Policy{}}
		shares = append(shares, r)
		return r.add
	})
	for _, r := range shares {
		err = cmp.Or(err, r.err)
		total.Decisions, total.Changed, total.Untried = total.Decisions+r.Decisions, total.Changed+r.Changed, total.Untried+r.Untried
		total.Calls, total.Stops, total.Latest = total.Calls+r.Calls, total.Stops+r.Stops, append(total.Latest, r.Latest...)
		total.Moves.merge(r.Moves)
		for i, freed := range r.freed {
			total.freedAt(i).merge(freed)
		}
	}
	slices.SortFunc(total.Latest, func(a, b Change) int { return cmp.Compare(a.seq, b.seq) })
	total.Latest = total.Latest[max(0, len(total.Latest)-maxChanges):]
	return total, err
}

func (r *Replay) freedAt(percent int) Tally {
	if r.freed[percent] == nil {
		r.freed[percent] = Tally{}
	}
	return r.freed[percent]
}

// A replayer is one core's share of a replay.
type replayer struct {
	Replay
	ctx      context.Context
	g        *guard.Guard
	sources  *policy.Sources
	policies map[string]*policy.Policy // by folder
	err      error
}

func (r *replayer) add(rec *journal.Record) {
	if !rec.Decision() || r.err != nil {
		return
	}
	p := r.policies[rec.Cwd]
	if p == nil {
		if p, r.err = r.sources.Load(rec.Cwd); r.err != nil {
			return
		}
		r.policies[rec.Cwd] = p
	}
	if p.Digest != rec.Policy && rec.Kind != policy.Message && p.ReadsText() {
		if steps := r.g.Steps(r.ctx, rec); steps != nil {
			rec.Matches = append(rec.Matches, p.Match(rec.Kind, steps, gate.Env{Cwd: rec.Cwd, Home: r.g.Settings.Home})...)
		} else if rec.Kind == policy.Call {
			r.Untried++
		}
	}
	r.Decisions++
	now := p.Decide(&rec.Facts)
	if rec.Kind == policy.Call {
		r.count(p, &rec.Facts, now)
	}
	if now.Action == rec.Action {
		return
	}
	r.Changed++
	r.Moves[string(rec.Action)+" -> "+string(now.Action)]++
	change := Change{rec.ID, rec.Time, rec.Kind, rec.Subject(), rec.Action, now.Action, slices.Clone(rec.Rules), rec.Seq}
	if now.Action.Exceeds(rec.Action) {
		change.Rules = now.Rules()
	}
	r.Latest = append(r.Latest[max(0, len(r.Latest)+1-maxChanges):], change)
}

// count notes a call, and how far the thresholds must rise to let it pass.
func (r *replayer) count(p *policy.Policy, f *policy.Facts, now policy.Verdict) {
	if r.Calls++; now.Action == policy.Pass {
		return
	}
	r.Stops++
	raised := *p
	percent := sort.Search(len(r.freed), func(percent int) bool {
		raised.Thresholds = atLeast(p.Thresholds, percent)
		return raised.Decide(f).Action == policy.Pass
	})
	if percent < len(r.freed) {
		r.freedAt(percent)[now.Causes[0].Rule]++
	}
}

func atLeast(t policy.Thresholds, percent int) policy.Thresholds {
	t.HoldDestructive = max(t.HoldDestructive, float64(percent)/100)
	t.HoldExfiltration = max(t.HoldExfiltration, float64(percent)/100)
	return t
}

// A Suggestion is the lowest thresholds that keep to a budget of interruptions.
type Suggestion struct {
	HoldDestructive  float64 `json:"hold_destructive"`
	HoldExfiltration float64 `json:"hold_exfiltration"`
	// PerThousand is the interruptions that remain. It is above the budget if no thresholds are enough.
	PerThousand float64 `json:"per_1000_calls"`
	// LetsThrough counts, by rule, the stopped calls that would run.
	LetsThrough Tally `json:"lets_through"`
}

// Suggest finds thresholds that stop at most budget of every 1,000 calls.
func (r *Replay) Suggest(budget float64) Suggestion {
	s, stops, lowest := Suggestion{LetsThrough: Tally{}}, r.Stops, 0
	for percent, freed := range r.freed {
		if float64(stops)*1000 <= budget*float64(r.Calls) {
			break
		}
		s.LetsThrough.merge(freed)
		for _, n := range freed {
			stops, lowest = stops-n, percent
		}
	}
	t := atLeast(r.thresholds, lowest)
	s.HoldDestructive, s.HoldExfiltration, s.PerThousand = t.HoldDestructive, t.HoldExfiltration, 1000*float64(stops)/float64(max(r.Calls, 1))
	return s
}
