package ui

import (
	"errors"
	"io/fs"
	"net/http"

	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/content"
	"picket/internal/state/journal"
)

// A row is a record, with the words that picket log has for it.
type row struct {
	journal.Record
	Outcome string `json:"outcome"`
	Subject string `json:"subject"`
}

func newRow(r journal.Record) row { return row{r, r.Outcome(), r.Subject()} }

// timeline streams the latest records and then each new one, one a line.
func (s server) timeline(w http.ResponseWriter, r *http.Request) {
	const backlog = 200
	var wanted journal.Filter
	if r.URL.Query().Has("flagged") {
		wanted.Actions = []policy.Action{policy.Annotate, policy.Redact, policy.Hold, policy.Withhold, policy.Block}
	}
	latest, err := s.g.Journal.Latest(backlog, wanted)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	send := func(rec journal.Record) error {
		line, err := jsondoc.Marshal(newRow(rec))
		if err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		return err
	}
	for _, e := range latest.Entries {
		if send(e.Record) != nil {
			return
		}
	}
	flush := http.NewResponseController(w).Flush
	if flush() != nil {
		return
	}
	// When the stream ends, for any cause, the page says so and connects again.
	_ = s.g.Journal.Follow(r.Context(), latest.Seq, func(line []byte) error {
		if rec, err := journal.Parse(line); err == nil && wanted.Admits(&rec) {
			return errors.Join(send(rec), flush())
		}
		return nil
	})
}

// pending says what awaits a person.
func (s server) pending(*http.Request) (any, error) {
	var answer struct {
		Held    []string    `json:"held"` // the oldest first
		Changes int         `json:"changes"`
		Mode    policy.Mode `json:"mode"`
		Problem string      `json:"problem"`
	}
	waiting, heldErr := s.g.Approvals.Waiting()
	for _, held := range waiting {
		answer.Held = append(answer.Held, held.ID)
	}
	reviews, pinErr := s.pins().Unreviewed()
	for _, review := range reviews {
		answer.Changes += len(review.Changes)
	}
	p, policyErr := s.g.Sources.Load("")
	if policyErr == nil {
		answer.Mode = p.Mode
	}
	if err := errors.Join(policyErr, heldErr, pinErr); err != nil {
		answer.Problem = err.Error()
	}
	return answer, nil
}

// A detail is all that is known of one decision.
type detail struct {
	row
	Waiting bool           `json:"waiting"`
	Kept    bool           `json:"kept"`
	Reasons []string       `json:"reasons"`
	Call    []content.Part `json:"call"`
	Parts   []content.Part `json:"parts"`
	Chain   []content.Link `json:"chain"`
}

func (s server) decision(r *http.Request) (any, error) {
	id := r.PathValue("id")
	if !journal.ValidID(id) {
		return nil, errors.New("an id is ten hexadecimal digits")
	}
	held, notWaiting := s.g.Approvals.Get(id)
	rec, err := s.g.Journal.Find(id)
	if err != nil && notWaiting != nil {
		return nil, err
	} else if err != nil { // it could not be logged, and can still be answered
		rec = journal.Record{ID: id, Time: held.Time, Action: policy.Hold, Facts: policy.Facts{Kind: policy.Call}}
	}
	d := detail{row: newRow(rec), Waiting: notWaiting == nil}
	kept, err := s.g.Content.Get(id)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			d.Reasons = []string{err.Error()}
		}
		return d, nil
	}
	d.Kept, d.Reasons, d.Parts, d.Chain = true, kept.Reasons, kept.Parts, kept.Chain
	d.Call = highlight(kept, s.g.Steps(r.Context(), &rec))
	return d, nil
}

func (s server) answer(r *http.Request) (any, error) {
	body, err := decode[struct {
		Approve *bool `json:"approve"`
	}](r)
	if err != nil || body.Approve == nil || !journal.ValidID(r.PathValue("id")) {
		return nil, errors.New(`send {"approve":true} or {"approve":false} for the id of a held call`)
	}
	return struct{}{}, s.g.Answer(r.PathValue("id"), *body.Approve, "ui")
}
