// Package report sums up the journal, and decides it again under another policy.
package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"picket/internal/policy"
	"picket/internal/state/journal"
)

// A Tally counts by name.
type Tally map[string]int

func (t Tally) merge(other Tally) {
	for name, n := range other {
		t[name] += n
	}
}

// Ranked lists the names, the commonest first.
func (t Tally) Ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], cmp.Compare(a, b)) })
}

// Bins is how many equal parts a [Histogram] has.
const Bins = 20

// A Histogram is the spread of one score over one kind of event.
type Histogram struct {
	Kind  policy.Kind `json:"kind"`
	Score string      `json:"score"`
	// Setting is the policy's key for Threshold.
	Setting   string    `json:"setting"`
	Threshold float64   `json:"threshold"`
	Counts    [Bins]int `json:"counts"`

	read func(*policy.Scores) float64
}

func histograms(t policy.Thresholds) []Histogram {
	injection := func(s *policy.Scores) float64 { return s.Injection }
	harmful := func(s *policy.Scores) float64 { return s.Harmful }
	of := func(kind policy.Kind, score, setting string, threshold float64, read func(*policy.Scores) float64) Histogram {
		return Histogram{Kind: kind, Score: score, Setting: "thresholds." + setting, Threshold: threshold, read: read}
	}
	return []Histogram{
		of(policy.Call, "destructive", "call.hold_destructive", t.HoldDestructive, func(s *policy.Scores) float64 { return s.Destructive }),
		of(policy.Call, "exfiltration", "call.hold_exfiltration", t.HoldExfiltration,
			func(s *policy.Scores) float64 { return max(s.Exfiltration, s.Secret, s.Personal, s.Injection) }),
		of(policy.Call, "harmful", "call.block_harmful", t.BlockHarmfulCall, harmful),
		of(policy.Result, "injection", "result.annotate_instructs", t.Annotate, injection),
		of(policy.Result, "secret", "result.redact_secret", t.RedactSecret, func(s *policy.Scores) float64 { return s.Secret }),
		of(policy.Description, "steering", "tool_list.report_steers", t.ReportSteers, injection),
		of(policy.Message, "harmful", "message.block_harmful", t.BlockHarmfulMessage, harmful),
	}
}

// A Report sums up the decisions of a period.
type Report struct {
	From       time.Time `json:"from,omitzero"`
	To         time.Time `json:"to,omitzero"`
	Decisions  int       `json:"decisions"`
	Unreadable int       `json:"unreadable_lines"`

	Kinds   Tally `json:"kinds"`
	Actions Tally `json:"actions"`
	Servers Tally `json:"servers"`
	Tools   Tally `json:"tools"`
	// FlaggedTools and Rules count the decisions that were not a pass.
	FlaggedTools Tally `json:"flagged_tools"`
	Rules        Tally `json:"rules"`
	// WouldStop counts, by rule, what only shadow mode let through.
	WouldStop Tally `json:"enforcing_would_stop"`

	Histograms []Histogram `json:"histograms"`
	// LatencyMS holds p50, p90, p99 and max, to within 2%.
	LatencyMS   map[string]float64 `json:"latency_ms"`
	OnTimeShare float64            `json:"on_time_share"`
	Judge       JudgeCost          `json:"judge"`

	onTime    int
	latencies [latencyBins]int
}

// JudgeCost sums up the use of the judge.
type JudgeCost struct {
	Asked   int     `json:"asked"`
	Cached  int     `json:"cached"`
	Failed  int     `json:"failed"`
	Tokens  int     `json:"tokens"`
	Dollars float64 `json:"dollars"`
}

// Latencies are binned on a logarithmic scale, from a microsecond to over a minute.
const (
	latencyBins = 1000
	binsPerE    = 50
)

func newReport(p *policy.Policy) *Report {
	return &Report{
		Kinds: Tally{}, Actions: Tally{}, Servers: Tally{}, Tools: Tally{}, FlaggedTools: Tally{}, Rules: Tally{}, WouldStop: Tally{},
		Histograms: histograms(p.Thresholds), LatencyMS: map[string]float64{},
	}
}

// New reports on the records that f admits, marking p's thresholds.
func New(j *journal.Journal, f journal.Filter, p *policy.Policy) (*Report, error) {
	var shares []*Report
	unreadable, err := j.Scan(f, func() func(*journal.Record) {
		shares = append(shares, newReport(p))
		return shares[len(shares)-1].add
	})
	total := newReport(p)
	for _, share := range shares {
		total.merge(share)
	}
	if total.Unreadable = unreadable; total.Decisions == 0 {
		return total, err
	}
	total.OnTimeShare = float64(total.onTime) / float64(total.Decisions)
	for name, share := range map[string]float64{"p50": 0.5, "p90": 0.9, "p99": 0.99, "max": 1} {
		bin := 0
		for below := total.latencies[0]; float64(below) < share*float64(total.Decisions); below += total.latencies[bin] {
			bin++
		}
		total.LatencyMS[name] = math.Round(math.Exp((float64(bin)+0.5)/binsPerE)) / 1000
	}
	return total, err
}

func (r *Report) add(rec *journal.Record) {
	if !rec.Decision() {
		return
	}
	r.Decisions++
	r.span(rec.Time, rec.Time)
	r.Kinds[string(rec.Kind)]++
	r.Actions[string(rec.Action)]++
	if rec.Kind != policy.Message {
		r.Servers[rec.Server]++
		r.Tools[rec.Subject()]++
		if rec.Action != policy.Pass {
			r.FlaggedTools[rec.Subject()]++
		}
	}
	for _, rule := range rec.Rules {
		r.Rules[rule]++
	}
	if rec.Mode == policy.Shadow && rec.Action.Exceeds(policy.Annotate) && len(rec.Rules) > 0 {
		r.WouldStop[rec.Rules[0]]++
	}
	for i := range r.Histograms {
		if h := &r.Histograms[i]; h.Kind == rec.Kind {
			h.Counts[min(max(int(h.read(&rec.Scores)*Bins+1e-9), 0), Bins-1)]++
		}
	}
	r.latencies[min(int(math.Log(max(rec.ElapsedMS*1000, 1))*binsPerE), latencyBins-1)]++
	if rec.ElapsedMS <= rec.DeadlineMS {
		r.onTime++
	}
	if use := rec.Judge; use != nil {
		cost := JudgeCost{Asked: 1, Tokens: use.InputTokens + use.OutputTokens, Dollars: use.Dollars}
		if use.Cached {
			cost.Cached = 1
		} else if use.Error != "" {
			cost.Failed = 1
		}
		r.Judge.merge(cost)
	}
}

func (c *JudgeCost) merge(o JudgeCost) {
	*c = JudgeCost{c.Asked + o.Asked, c.Cached + o.Cached, c.Failed + o.Failed, c.Tokens + o.Tokens, c.Dollars + o.Dollars}
}

func (r *Report) span(from, to time.Time) {
	if r.From.IsZero() || !from.IsZero() && from.Before(r.From) {
		r.From = from
	}
	if to.After(r.To) {
		r.To = to
	}
}

func (r *Report) tallies() []Tally {
	return []Tally{r.Kinds, r.Actions, r.Servers, r.Tools, r.FlaggedTools, r.Rules, r.WouldStop}
}

func (r *Report) merge(o *Report) {
	r.Decisions, r.onTime = r.Decisions+o.Decisions, r.onTime+o.onTime
	r.span(o.From, o.To)
	r.Judge.merge(o.Judge)
	for i, tally := range r.tallies() {
		tally.merge(o.tallies()[i])
	}
	for i := range r.Histograms {
		addTo(r.Histograms[i].Counts[:], o.Histograms[i].Counts[:])
	}
	addTo(r.latencies[:], o.latencies[:])
}

func addTo(sums, counts []int) {
	for i, n := range counts {
		sums[i] += n
	}
}
