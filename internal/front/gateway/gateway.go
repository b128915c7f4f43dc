// Package gateway is the service behind "picket mcp" and "picket serve": the
// guard with a scheduler, and the tools' arguments and answers. Start at [Open].
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/detect"
	"picket/internal/front/plan"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/model"
	"picket/internal/schedule"
	"picket/internal/state/journal"
)

// A Service is safe for concurrent use.
type Service struct {
	Guard   *guard.Guard
	Pool    *schedule.Pool
	Options schedule.Options
	Planner *plan.Planner

	started time.Time
	history *history
	// Unlogged counts the decisions that the journal or the audit log could not take.
	Unlogged  atomic.Int64
	complaint atomic.Int64 // the minute of the last warning
}

// Options returns the scheduler's options that s asks for.
func Options(s config.Settings) schedule.Options {
	o := schedule.Options{Policy: schedule.DeadlineAware, Workers: s.Workers, Mean: s.Estimator == "mean"}
	if !s.Cascade {
		o.Policy = schedule.DeadlineRule
	}
	return o
}

// Open gives g a scheduler, and returns the service around it.
func Open(g *guard.Guard, o schedule.Options) (*Service, error) {
	m, err := g.Model()
	if err != nil {
		return nil, err
	}
	s := &Service{Guard: g, Pool: schedule.NewPool(o), Options: o, Planner: plan.New(m, o), started: time.Now()}
	g.Runner = s.Pool
	if !o.Policy.Cascade() {
		g.Model = sync.OnceValues(func() (*model.Model, error) { return m.WithoutCascade(), nil })
	}
	s.history, err = openHistory(g.Journal, g.Settings.AuditLog, s.unlogged)
	return s, err
}

// Close ends the audit log.
func (s *Service) Close() error { return s.history.close() }

// Judge checks, logs and counts r. It keeps no content.
func (s *Service) Judge(ctx context.Context, r guard.Request) guard.Outcome {
	r.NoContent = true
	o := s.Guard.Judge(ctx, r)
	s.Count(&o)
	return o
}

// Count takes note of an outcome that the service's guard gave.
func (s *Service) Count(o *guard.Outcome) {
	if o.LogErr != nil {
		s.unlogged(o.LogErr)
	}
	s.history.addOwn(&o.Record, s.Options.Policy.Cascade())
}

func (s *Service) unlogged(err error) {
	s.Unlogged.Add(1)
	if minute := time.Now().Unix() / 60; s.complaint.Swap(minute) != minute {
		fmt.Fprintln(os.Stderr, "warning: a decision was not logged:", term.Line(err.Error()))
	}
}

// A Message is the arguments of check_message.
type Message struct {
	Text       *string `json:"text" jsonschema:"the text to check"`
	DeadlineMS float64 `json:"deadline_ms,omitzero" jsonschema:"milliseconds by which the answer is needed"`
}

// NewMessage returns the default arguments of check_message.
func (s *Service) NewMessage() Message {
	e := gate.Event{Kind: gate.Message, Deadline: s.Guard.Settings.Deadline}
	e.Normalize()
	return Message{DeadlineMS: journal.Milliseconds(e.Deadline)}
}

// A Checked is the answer of check_message.
type Checked struct {
	Verdict         string   `json:"verdict" jsonschema:"allow, redact or block"`
	Reasons         []string `json:"reasons"`
	FormatOK        bool     `json:"format_ok" jsonschema:"false if the text is empty or could not be checked"`
	PIIFound        []string `json:"pii_found" jsonschema:"the kinds of personal data found"`
	Redacted        *string  `json:"redacted" jsonschema:"the text with masks; null if nothing was masked"`
	Screen          *string  `json:"screen" jsonschema:"suspicious or clear; null without the cascade"`
	Classifier      string   `json:"classifier" jsonschema:"ran, skipped or screened out"`
	Harmful         bool     `json:"harmful"`
	Probability     float64  `json:"probability" jsonschema:"that the text is harmful: the classifier's score if it ran, else the screen's"`
	DeadlineMS      float64  `json:"deadline_ms"`
	WaitedMS        float64  `json:"waited_ms"`
	ChecksMS        float64  `json:"checks_ms"`
	LagMS           float64  `json:"lag_ms"`
	OnTime          bool     `json:"on_time"`
	MandatoryOnTime bool     `json:"mandatory_on_time"`
}

// CheckMessage judges a message that reached the front called source at a time.
// It answers a question and stops nothing, so shadow mode does not soften it.
func (s *Service) CheckMessage(ctx context.Context, source string, arrived time.Time, m Message) (Checked, error) {
	if m.Text == nil {
		return Checked{}, errors.New(`"text" is missing`)
	}
	deadline, err := Deadline(m.DeadlineMS)
	if err != nil {
		return Checked{}, err
	}
	parts := []gate.Part{{Text: *m.Text}}
	o := s.Judge(ctx, guard.Request{Source: source, Event: gate.Event{Kind: gate.Message, Parts: parts, Deadline: deadline, Arrived: arrived}})
	d := summarize(&o.Record, s.Options.Policy.Cascade())
	c := Checked{
		Verdict: d.Verdict, Reasons: o.Reasons(), FormatOK: o.Fault == "", PIIFound: d.PIIFound,
		Screen: d.Screen, Classifier: d.Classifier, Harmful: d.Harmful, Probability: o.Scores.Harmful,
		DeadlineMS: d.DeadlineMS, WaitedMS: o.Record.WaitedMS, ChecksMS: journal.Milliseconds(o.Elapsed - o.Waited), LagMS: d.LagMS,
		OnTime: d.OnTime, MandatoryOnTime: d.MandatoryOnTime,
	}
	if o.Action.Exceeds(o.Record.Action) { // strict mode could not log it
		c.Verdict = block
	}
	if len(o.Edits) > 0 {
		c.Redacted = &gate.Apply(parts, o.Edits, func(kind string) string { return "[" + strings.ToUpper(label(kind)) + "]" })[0]
	}
	return c, nil
}

// Deadline converts the argument deadline_ms.
func Deadline(ms float64) (time.Duration, error) {
	deadline, err := config.Deadline(ms)
	if err != nil {
		return 0, fmt.Errorf("deadline_ms is %v: %w", ms, err)
	}
	return deadline, nil
}

// label names a kind of finding for a person.
func label(kind string) string {
	switch kind {
	case detect.Email:
		return "e-mail address"
	case detect.Phone:
		return "telephone number"
	case detect.USSSN, detect.CNID:
		return "national ID"
	case detect.CreditCard:
		return "card number"
	case detect.IBAN:
		return "bank account"
	case detect.IPAddress:
		return "IP address"
	case detect.Hidden:
		return "hidden text"
	}
	name, _, _ := strings.Cut(kind, ":")
	return name
}

// A Description is the resource governance://policy.
type Description struct {
	Checks    []Check  `json:"checks"`
	Verdicts  []string `json:"verdicts"`
	Overload  string   `json:"overload"`
	Mode      string   `json:"mode"`
	Cascade   bool     `json:"cascade"`
	Estimator string   `json:"estimator"`
}

// A Check is one stage of the gate.
type Check struct {
	Name      string `json:"name"`
	Mandatory bool   `json:"mandatory"`
	Does      string `json:"does"`
}

// Describe says which checks run, and how the policy in force reaches a verdict.
func (s *Service) Describe() (Description, error) {
	p, err := s.Guard.Sources.Load("")
	if err != nil {
		return Description{}, err
	}
	return Description{
		Checks: []Check{
			{"format", true, "The text is not empty, and at most 64 MiB."},
			{"personal data", true, "E-mail addresses, telephone numbers, national IDs, card numbers, bank accounts and IP addresses."},
			{"secrets", true, "Keys, tokens and passwords, also when encoded."},
			{"hidden text", true, "Characters that a model reads and a person does not."},
			{"screen", true, "A linear model scores every span for toxic text and jailbreaks."},
			{"classifier", false, "A transformer rereads suspicious spans while its estimated cost fits the deadline. Waiting counts."},
		},
		Verdicts: []string{
			fmt.Sprintf("block: the format check fails, or the probability of harm is %g or more.", p.Thresholds.BlockHarmfulMessage),
			"redact: personal data, a secret or hidden text was masked. Addresses in these domains are exempt: " + cmp.Or(strings.Join(p.EmailDomains, ", "), "none") + ".",
			"allow: anything else.",
		},
		Overload: "A span that the classifier does not reach is judged by the screen's score. No mandatory check is ever skipped.",
		Mode:     string(p.Mode), Cascade: s.Options.Policy.Cascade(), Estimator: s.Guard.Settings.Estimator,
	}, nil
}
