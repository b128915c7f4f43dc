// Package gate checks an AI agent's messages, tool calls, tool results and tool
// descriptions. Start at [Check]. It keeps no state and uses no network.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"picket/internal/effect"
	"picket/internal/model"
	"picket/internal/notice"
	"picket/internal/policy"
	"picket/internal/schedule"
)

// A Gate checks events. The zero value uses the default policy and the
// embedded model. It is safe for concurrent use.
type Gate struct {
	Policy *policy.Policy
	Model  *model.Model
	Runner schedule.Runner
	// Signer recognises picket's own masks and notices.
	Signer notice.Signer
	// Advisers run in order, after the models and before the verdict.
	Advisers []Adviser
}

// An Adviser adds to d.Facts from what the gate does not have, such as memory or a judge.
type Adviser func(ctx context.Context, p *policy.Policy, e *Event, d *Decision)

// New returns a gate that follows the text of a policy file.
func New(policyFile []byte) (*Gate, error) {
	p, err := policy.Build(policy.Layer{Name: "policy", Rank: policy.Personal, Data: policyFile})
	if err != nil {
		return nil, err
	}
	return &Gate{Policy: p}, nil
}

// Check judges e under the default policy.
func Check(ctx context.Context, e Event) Decision { return Gate{}.Check(ctx, e) }

// Check judges e. The mandatory checks and the screen always read every byte;
// the deadline and ctx cut only the encoder and looks at local state. An event
// that cannot be checked is stopped.
func (g Gate) Check(ctx context.Context, e Event) Decision {
	if g.Policy == nil {
		g.Policy = policy.Default()
	}
	if g.Model == nil {
		g.Model = model.Default()
	}
	if g.Runner == nil {
		g.Runner = schedule.Inline{}
	}
	e.Normalize()
	c := check{Gate: g, ctx: ctx, event: &e}
	d := &c.Decision
	d.Facts = policy.Facts{Kind: e.Kind, Server: e.Server, Tool: e.Tool, Unread: e.Unread, Changed: e.Changed, Steers: e.Steers}
	d.Deep, d.Deadline, d.Waited = ScreenedOut, e.Deadline, time.Since(e.Arrived)
	if err := c.run(); err != nil {
		d.Fault, d.Findings = err.Error(), nil
	}
	d.Verdict = g.Policy.Decide(&d.Facts)
	c.plan()
	d.Elapsed = time.Since(e.Arrived)
	d.Mandatory = cmp.Or(d.Mandatory, d.Elapsed)
	return *d
}

// Normalize fills in the defaults that [Event] documents.
func (e *Event) Normalize() {
	if e.Arrived.IsZero() {
		e.Arrived = time.Now()
	}
	if e.Kind == Message {
		e.Deadline = cmp.Or(e.Deadline, 100*time.Millisecond)
		return
	}
	e.Deadline = cmp.Or(e.Deadline, 200*time.Millisecond)
	if rest, ok := strings.CutPrefix(e.Tool, "mcp__"); ok && e.Server == "" {
		if server, tool, ok := strings.Cut(rest, "__"); ok {
			e.Server, e.Tool = server, tool
		}
	}
	e.Server = cmp.Or(e.Server, BuiltIn)
}

// A check is the work on one event.
type check struct {
	Gate
	Decision
	ctx   context.Context
	event *Event
}

func (c *check) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	switch e := c.event; {
	case e.Fault != nil:
		return e.Fault
	case e.Kind == Call:
		err = c.call()
	case e.Kind == Message, e.Kind == Result, e.Kind == Description:
		err = c.text()
	default:
		return fmt.Errorf("unknown kind of event %q", e.Kind)
	}
	if err != nil {
		return err
	}
	for _, advise := range c.Advisers {
		advise(c.ctx, c.Policy, c.event, &c.Decision)
	}
	return nil
}

func (c *check) due() time.Time { return c.event.Arrived.Add(c.event.Deadline) }

// toolCall is the event as package effect sees it.
func (e *Event) toolCall(p *policy.Policy) effect.Call {
	arguments := e.Arguments
	if len(arguments) == 0 || arguments.Kind() == 'n' {
		arguments = []byte("{}")
	}
	return effect.Call{
		Server: e.Server, Tool: e.Tool, Description: e.About, Arguments: arguments, Env: e.Env,
		Hints: e.Hints, TrustHints: p.Server(e.Server).TrustAnnotations,
	}
}

// read runs the screen over parts, then the encoder for as long as the deadline allows.
func (c *check) read(head model.Head, parts []Part) model.Outcome {
	reading := c.Model.Screen(head, parts)
	if c.Kind == Call {
		// A call is blocked only at a high score, which a faint suspicion seldom reaches.
		reading.Clear(c.Policy.Thresholds.BlockHarmfulCall / 30)
	}
	c.Mandatory = time.Since(c.event.Arrived)
	wanted := len(reading.Candidates())
	if wanted > 0 {
		c.Waited += c.Runner.Run(c.ctx, c.due(), reading)
	}
	out := reading.Outcome()
	switch {
	case wanted == 0:
	case out.Deepened == wanted:
		c.Deep = Ran
	case out.Deepened == 0:
		c.Deep, c.Unchecked = Skipped, true
	default:
		c.Deep, c.Unchecked = Partial, !reading.Settled()
	}
	out.Score, out.Severity = round(out.Score), round(out.Severity)
	return out
}

// round keeps records short while leaving scores enough digits to be ranked.
func round(score float64) float64 { return math.Round(score*1e6) / 1e6 }
