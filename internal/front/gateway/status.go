package gateway

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"picket/gate"
	"picket/internal/effect"
	"picket/internal/state/journal"
)

const (
	allow, redact, block = "allow", "redact", "block"
)

// A Decision is one entry of recent_decisions, and one line of the audit log.
type Decision struct {
	Time            time.Time `json:"time"`
	Source          string    `json:"source" jsonschema:"mcp, http, hook or proxy"`
	Verdict         string    `json:"verdict"`
	PIIFound        []string  `json:"pii_found"`
	Screen          *string   `json:"screen"`
	Classifier      string    `json:"classifier"`
	Harmful         bool      `json:"harmful"`
	DeadlineMS      float64   `json:"deadline_ms"`
	LagMS           float64   `json:"lag_ms"`
	OnTime          bool      `json:"on_time"`
	MandatoryOnTime bool      `json:"mandatory_on_time"`
}

// summarize puts a record of any kind in the terms of check_message.
func summarize(r *journal.Record, cascade bool) Decision {
	d := Decision{
		Time: r.Time, Source: r.Source, Verdict: verdict(r), PIIFound: []string{}, Classifier: string(gate.Ran),
		Harmful:    slices.ContainsFunc(r.Rules, func(rule string) bool { return strings.HasPrefix(rule, "harmful.") }),
		DeadlineMS: r.DeadlineMS, LagMS: r.ElapsedMS, OnTime: r.ElapsedMS <= r.DeadlineMS, MandatoryOnTime: r.MandatoryMS <= r.DeadlineMS,
	}
	screen := "suspicious"
	switch deep := gate.Depth(r.Deep); {
	case r.Fault != "", deep == gate.Skipped, deep == gate.Partial && r.Unchecked:
		d.Classifier = string(gate.Skipped)
	case deep == gate.ScreenedOut:
		screen, d.Classifier = "clear", r.Deep
	}
	if cascade && r.Fault == "" {
		d.Screen = &screen
	}
	kinds := slices.Clip(r.Personal)
	for _, e := range r.Effects {
		if kind, ok := strings.CutPrefix(e.Rule, "personal."); ok && e.Kind == effect.Personal {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		if !slices.Contains(d.PIIFound, label(kind)) {
			d.PIIFound = append(d.PIIFound, label(kind))
		}
	}
	return d
}

func verdict(r *journal.Record) string {
	onlyPersonal := !slices.ContainsFunc(r.Rules, func(rule string) bool { return !strings.HasPrefix(rule, "personal.") })
	switch {
	case r.Action == gate.Pass, r.Action == gate.Annotate:
		return allow
	case r.Action == gate.Redact, r.Action == gate.Hold && onlyPersonal:
		return redact
	}
	return block
}

// Verdicts counts decisions by verdict.
type Verdicts struct {
	Allow  int `json:"allow"`
	Redact int `json:"redact"`
	Block  int `json:"block"`
}

// A Lag is the time from arrival to verdict, in milliseconds.
type Lag struct {
	Mean float64 `json:"mean"`
	P95  float64 `json:"p95" jsonschema:"of the last 1,000 decisions"`
	Last float64 `json:"last"`
}

// A Status is the answer of governance_status.
type Status struct {
	Requests             int      `json:"requests"`
	QueueLength          int      `json:"queue_length"`
	Verdicts             Verdicts `json:"verdicts"`
	OnTimeShare          float64  `json:"on_time_share"`
	MandatoryOnTimeShare float64  `json:"mandatory_on_time_share"`
	SkippedShare         float64  `json:"classifier_skipped_share"`
	ScreenedOutShare     float64  `json:"screened_out_share"`
	Cascade              bool     `json:"cascade"`
	LagMS                Lag      `json:"lag_ms"`
	CostEstimateMS       float64  `json:"classifier_cost_estimate_ms" jsonschema:"for a span of ordinary length; 0 until the classifier has run"`
	Estimator            string   `json:"estimator"`
	Workers              int      `json:"workers"`
	UptimeS              float64  `json:"uptime_s"`
}

// Status covers the service's own decisions, and those that the user's hooks
// and proxies have made since it started.
func (s *Service) Status() Status {
	t, recent := s.history.snapshot()
	waiting, estimate := s.Pool.Stats()
	share := func(n int) float64 { return float64(n) / float64(max(t.requests, 1)) }
	status := Status{
		Requests: t.requests, QueueLength: waiting, Verdicts: t.verdicts,
		OnTimeShare: round(1 - share(t.late)), MandatoryOnTimeShare: round(1 - share(t.mandatoryLate)),
		SkippedShare: round(share(t.skipped)), ScreenedOutShare: round(share(t.screenedOut)),
		Cascade: s.Options.Policy.Cascade(), CostEstimateMS: journal.Milliseconds(estimate),
		Estimator: s.Guard.Settings.Estimator, Workers: s.Options.Workers, UptimeS: round(time.Since(s.started).Seconds()),
	}
	if len(recent) > 0 {
		lags := make([]float64, len(recent))
		for i, d := range recent {
			lags[i] = d.LagMS
		}
		slices.Sort(lags)
		status.LagMS = Lag{round(t.lag * share(1)), lags[len(lags)*95/100], recent[len(recent)-1].LagMS}
	}
	return status
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// A Count is the argument of recent_decisions.
type Count struct {
	Limit int `json:"limit,omitzero" jsonschema:"how many; the last 1,000 are kept"`
}

// Recent returns the last decisions that [Service.Status] covers, the newest last.
func (s *Service) Recent(c Count) ([]Decision, error) {
	if c.Limit < 0 {
		return nil, fmt.Errorf("limit is %d: it cannot be negative", c.Limit)
	}
	_, recent := s.history.snapshot()
	return recent[max(len(recent)-c.Limit, 0):], nil
}
