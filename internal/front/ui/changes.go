package ui

import (
	"net/http"

	"picket/internal/policy"
	"picket/internal/state/journal"
	"picket/internal/state/pin"
)

type review struct {
	Server string   `json:"server"`
	Digest string   `json:"digest"`
	Tools  []change `json:"tools"`
}

type change struct {
	Name    string      `json:"name"`
	Summary string      `json:"summary"`
	Steers  bool        `json:"steers"`
	Diff    [][2]string `json:"diff"` // the sign and the text of each line
}

func (s server) pins() pin.Store { return pin.Open(s.g.Dir) }

func (s server) changes(*http.Request) (any, error) {
	unreviewed, _ := s.pins().Unreviewed() // pending reports damaged pins
	reviews := make([]review, len(unreviewed))
	for i, r := range unreviewed {
		reviews[i] = review{Server: r.Server, Digest: r.Digest}
		for _, c := range r.Changes {
			shown := change{Name: c.Name, Summary: c.Summary(), Steers: c.Now.Steers}
			for _, line := range c.Diff() {
				shown.Diff = append(shown.Diff, [2]string{line.Op, line.Text})
			}
			reviews[i].Tools = append(reviews[i].Tools, shown)
		}
	}
	return reviews, nil
}

// trust pins exactly the changes that the page showed.
func (s server) trust(r *http.Request) (any, error) {
	shown, err := decode[review](r)
	if err != nil {
		return nil, err
	}
	p, err := s.g.Sources.Load("")
	if err != nil {
		return nil, err
	}
	if err := s.pins().Trust(shown.Server, shown.Digest); err != nil {
		return nil, err
	}
	return struct{}{}, s.g.LogAct(journal.Record{Source: "ui", Facts: policy.Facts{Kind: journal.Trust, Server: shown.Server}}, p)
}
