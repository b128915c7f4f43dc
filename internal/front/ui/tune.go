package ui

import (
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"picket/internal/front/plan"
	"picket/internal/policy"
	"picket/internal/report"
	"picket/internal/state/journal"
)

func period(r *http.Request) (journal.Filter, error) {
	return journal.NewFilter(r.URL.Query().Get("since"), "", nil, "", "")
}

func (s server) report(r *http.Request) (any, error) {
	wanted, err := period(r)
	if err != nil {
		return nil, err
	}
	p, err := s.g.Sources.Load("")
	if err != nil {
		return nil, err
	}
	return report.New(s.g.Journal, wanted, p)
}

// replay decides the period again with some thresholds moved. It writes nothing:
// the text that it lays over the policy is the text that the page offers to copy.
func (s server) replay(r *http.Request) (any, error) {
	wanted, err := period(r)
	if err != nil {
		return nil, err
	}
	moved, err := decode[map[string]float64](r)
	if err != nil {
		return nil, err
	}
	groups := map[string]map[string]float64{}
	for setting, value := range moved {
		group, name, _ := strings.Cut(strings.TrimPrefix(setting, "thresholds."), ".")
		if groups[group] == nil {
			groups[group] = map[string]float64{}
		}
		groups[group][name] = value
	}
	text, err := yaml.Dump(map[string]any{"thresholds": groups}, yaml.WithIndent(2))
	if err != nil {
		return nil, err
	}
	own := s.g.Sources
	draft := &policy.Sources{
		System: own.System, User: own.User, UserNamed: own.UserNamed, Trusted: own.Trusted,
		Overrides: append(slices.Clip(own.Overrides), policy.Layer{Name: "draft", Rank: policy.Personal, Data: text}),
	}
	p, err := draft.Load("")
	if err != nil {
		return nil, err
	}
	replay, err := report.Decide(r.Context(), s.g, wanted, draft)
	return struct {
		*report.Replay
		YAML    string   `json:"yaml"`
		File    string   `json:"file"`
		Ignored []string `json:"ignored"`
	}{replay, string(text), own.User, p.Ignored}, err
}

// plot simulates this machine under load. The page asks once, and shows it as an image.
func (s server) plot(w http.ResponseWriter, _ *http.Request) {
	var svg []byte
	m, err := s.g.Model()
	if err == nil {
		svg, err = plan.SVG(m)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = w.Write(svg) // the page has gone
}
