// Package plan answers the planning tools, simulate_load and decision_matrix. Start at [New].
package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"time"

	"picket/internal/config"
	"picket/internal/model"
	"picket/internal/schedule"
	"picket/internal/schedule/sim"
)

// A Planner is safe for concurrent use. Set its fields before the first question.
type Planner struct {
	Options schedule.Options
	Cores   int
	// Costs are measured once, so that a seed then always gives the same answer.
	Costs func() sim.Costs
	// Messages and Trace, if set, replace the model of chat messages and the named traffic.
	Messages []sim.Message
	Trace    *sim.Traffic

	// turn keeps planning, which is never urgent, from crowding out checks.
	turn sync.Mutex
}

// New returns a planner for m on this machine.
func New(m *model.Model, o schedule.Options) *Planner {
	return &Planner{Options: o, Cores: runtime.GOMAXPROCS(0), Costs: sync.OnceValue(func() sim.Costs { return MeasureCosts(context.Background(), m) })}
}

func (p *Planner) scenario(traffic string, deadlineMS float64, seed uint64) (*sim.Scenario, error) {
	deadline, err := config.Deadline(deadlineMS)
	if err != nil {
		return nil, fmt.Errorf("deadline_ms is %v: %w", deadlineMS, err)
	}
	s := &sim.Scenario{Options: p.Options, Cores: p.Cores, Messages: p.Messages, Deadline: deadline}
	if p.Trace != nil {
		s.Traffic = *p.Trace
	} else if s.Traffic, err = sim.Pattern(traffic, seed); err != nil {
		return nil, err
	}
	if s.Messages == nil {
		s.Messages = sim.Chat(p.Costs(), 12_000, seed)
	}
	return s, nil
}

func within(name string, value, low, high float64) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v: use a number from %v to %v", name, value, low, high)
}

// short keeps three digits, which is all that a simulation supports.
func short(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow10(max(2-int(math.Floor(math.Log10(x))), 0))
	return math.Round(x*scale) / scale
}

// A Load is the arguments of simulate_load.
type Load struct {
	Load       float64 `json:"load,omitempty" jsonschema:"the arrival rate over the capacity of checking everything"`
	DeadlineMS float64 `json:"deadline_ms,omitempty"`
	Traffic    string  `json:"traffic,omitempty" jsonschema:"steady, rush_hour (half, twice, half the rate) or real_chatbot; also even and bursty"`
	Seconds    float64 `json:"seconds,omitempty" jsonschema:"of simulated time"`
	Seed       int64   `json:"seed,omitempty"`
}

// NewLoad returns the default arguments of simulate_load.
func NewLoad() Load { return Load{Load: 1.3, DeadlineMS: 100, Traffic: "steady", Seconds: 15} }

// A Simulation is the answer of simulate_load.
type Simulation struct {
	Messages     int                         `json:"messages"`
	Load         float64                     `json:"load"`
	DeadlineMS   float64                     `json:"deadline_ms"`
	Traffic      string                      `json:"traffic"`
	CapacityPerS float64                     `json:"capacity_per_s"`
	Policies     map[schedule.Policy]Outcome `json:"policies" jsonschema:"full, fixed_sampling, deadline_rule, deadline_aware (screen plus deadline rule) and screen_only"`
	Note         string                      `json:"note"`

	scenario *sim.Scenario
}

// An Outcome is how one policy fared.
type Outcome struct {
	FinalLagMS      float64 `json:"final_lag_ms"`
	Caught          int     `json:"harmful_caught_in_time"`
	Arrived         int     `json:"harmful_arrived"`
	PIIChecksOnTime float64 `json:"pii_checks_on_time" jsonschema:"the share of answers on time"`
	Skipped         float64 `json:"classifier_skipped" jsonschema:"the share of messages with a span that it should have read and did not"`
	ByClassifier    int     `json:"caught_by_classifier" jsonschema:"the timely catches that the screen alone misses"`
	HoldsTo         float64 `json:"holds_to" jsonschema:"the highest load with 99% of answers on time and 80% of the unloaded catches kept"`
}

// Simulate compares the policies at one load, and finds where each breaks.
func (p *Planner) Simulate(l Load) (Simulation, error) {
	if err := cmp.Or(within("load", l.Load, 0.001, 1000), within("seconds", l.Seconds, 0.001, 86400)); err != nil {
		return Simulation{}, err
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	s, err := p.scenario(l.Traffic, l.DeadlineMS, uint64(l.Seed))
	if err != nil {
		return Simulation{}, err
	}
	rate := l.Load * s.Capacity()
	n := cmp.Or(s.Traffic.Len(), int(min(max(rate*l.Seconds, 1), sim.MaxMessages)))
	outcomes := make([]Outcome, len(schedule.Policies))
	sim.EachPolicy(func(i int, policy schedule.Policy) {
		r := s.Run(policy, rate, n)
		share := func(count int) float64 { return math.Round(1e4*float64(count)/float64(n)) / 1e4 }
		outcomes[i] = Outcome{
			FinalLagMS: short(float64(r.FinalLag) / float64(time.Millisecond)), Caught: r.Caught, Arrived: r.Harmful,
			PIIChecksOnTime: share(r.OnTime), Skipped: share(r.Skipped), ByClassifier: r.ByEncoder, HoldsTo: short(s.Breaking(policy, sim.KeptShare)),
		}
	})
	out := Simulation{
		Messages: n, Load: l.Load, DeadlineMS: l.DeadlineMS, Traffic: s.Traffic.Name, CapacityPerS: short(s.Capacity()),
		Policies: map[schedule.Policy]Outcome{}, scenario: s,
	}
	for i, policy := range schedule.Policies {
		out.Policies[policy] = outcomes[i]
	}
	out.Note = "Simulated with picket's scheduler, on messages and costs measured here."
	if p.Messages == nil {
		c := p.Costs()
		out.Note = fmt.Sprintf("Simulated with picket's scheduler and a model of chat messages, at %v µs a token and %v µs a request.", micro(c.Token), micro(c.Request))
	}
	if s.Traffic.Len() == 0 && n == sim.MaxMessages {
		out.Note += fmt.Sprintf(" The run ends after %v seconds, at the limit of %d messages.", short(float64(n)/rate), n)
	}
	out.Note = strings.TrimSpace(out.Note + " " + s.Traffic.Note)
	return out, nil
}

func micro(d time.Duration) float64 { return short(float64(d) / float64(time.Microsecond)) }

// Chart returns timely catches against load; [sim.SVG] draws it.
func (s *Simulation) Chart() sim.Chart {
	var breaking []float64
	for _, policy := range schedule.Policies {
		breaking = append(breaking, s.Policies[policy].HoldsTo)
	}
	chart := sim.Chart{Title: "Harmful messages caught on time, by load (" + s.Traffic + ")", Series: make([]sim.Series, len(breaking))}
	sim.EachPolicy(func(i int, p schedule.Policy) {
		chart.Series[i] = sim.Series{Policy: p, Breaking: breaking[i], Line: s.scenario.Line(p, sim.Loads(breaking), s.scenario.Capacity())}
	})
	return chart
}

// SVG draws the default simulation for m on this machine. It takes about a second.
func SVG(m *model.Model) ([]byte, error) {
	result, err := New(m, schedule.Options{Policy: schedule.DeadlineAware, Workers: 1}).Simulate(NewLoad())
	if err != nil {
		return nil, err
	}
	return sim.SVG(result.Chart()), nil
}

// A Workflow is the arguments of decision_matrix.
type Workflow struct {
	DeadlineMS float64 `json:"deadline_ms,omitempty"`
	Traffic    string  `json:"traffic,omitempty" jsonschema:"even, random (also steady, poisson) or bursty"`
	PeakFactor float64 `json:"peak_factor,omitempty" jsonschema:"the busiest period's rate over the mean"`
	Recall     float64 `json:"recall,omitempty" jsonschema:"the share of harmful messages that the detector finds"`
	Target     float64 `json:"target,omitempty" jsonschema:"the share that must be caught on time"`
	CostShare  float64 `json:"cost_share,omitempty" jsonschema:"the detector's share of the cost of all checks"`
	Load       float64 `json:"load,omitempty" jsonschema:"the mean arrival rate over the capacity of checking everything"`
}

// NewWorkflow returns the default arguments of decision_matrix.
func NewWorkflow() Workflow {
	return Workflow{DeadlineMS: 100, Traffic: "random", PeakFactor: 1, Recall: 0.86, Target: 0.70, CostShare: 0.88, Load: 0.8}
}

// A Matrix is the answer of decision_matrix.
type Matrix struct {
	Regime        string  `json:"regime" jsonschema:"full checking, adaptive checking, more capacity or better detector"`
	Advice        string  `json:"advice"`
	H             float64 `json:"h" jsonschema:"the share of checks that may be dropped"`
	M             float64 `json:"M" jsonschema:"what fixed sampling multiplies capacity by"`
	Full          float64 `json:"full_checking_holds_to"`
	FixedSampling float64 `json:"fixed_sampling_holds_to"`
	DeadlineAware float64 `json:"deadline_aware_holds_to"`
	Load          float64 `json:"load"`
}

// Decide says which way of checking a workflow needs.
func (p *Planner) Decide(w Workflow) (Matrix, error) {
	err := cmp.Or(within("peak_factor", w.PeakFactor, 1, 1000), within("recall", w.Recall, 0.001, 1),
		within("target", w.Target, 0.001, 1), within("cost_share", w.CostShare, 0, 1), within("load", w.Load, 0, 1e6))
	if err != nil {
		return Matrix{}, err
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	s, err := p.scenario(w.Traffic, w.DeadlineMS, 0)
	if err != nil {
		return Matrix{}, err
	}
	h := max(0, 1-w.Target/w.Recall)
	gain := 1 / (1 - h*w.CostShare)
	full := s.Breaking(schedule.Full, 1-max(h, 1-sim.OnTimeShare)) / w.PeakFactor
	adaptive := s.Breaking(p.Options.Policy, 1-max(h, 1-sim.OnTimeShare)) / w.PeakFactor
	out := Matrix{
		H: math.Round(h*1000) / 1000, M: math.Round(gain*1000) / 1000,
		Full: short(full), FixedSampling: short(full * gain), DeadlineAware: short(adaptive), Load: w.Load,
	}
	switch best := max(out.FixedSampling, out.DeadlineAware); {
	case w.Target > w.Recall:
		out.Regime = "better detector"
		out.Advice = fmt.Sprintf("The detector finds %v of harmful messages, so no schedule can reach a target of %v.", w.Recall, w.Target)
	case best == 0:
		out.Regime, out.Advice = "more capacity", "Even an idle service misses this deadline too often: allow more time, or use a faster machine."
	case w.Load <= out.Full:
		out.Regime, out.Advice = "full checking", fmt.Sprintf("Checking everything keeps up to a load of %v.", out.Full)
	case w.Load <= out.DeadlineAware:
		out.Regime = "adaptive checking"
		out.Advice = fmt.Sprintf("Checking everything falls behind above a load of %v. picket's scheduler meets the target up to %v.", out.Full, out.DeadlineAware)
	case w.Load <= best:
		out.Regime, out.Advice = "adaptive checking", fmt.Sprintf("Only fixed sampling meets the target at this load, up to %v.", best)
	default:
		out.Regime = "more capacity"
		out.Advice = fmt.Sprintf("No policy meets the target above a load of %v. Plan for %v times the capacity, in workers or replicas.", best, math.Ceil(10*w.Load/best)/10)
	}
	return out, nil
}
