// Package guard is the gate with a memory. It is what the live fronts call: it
// loads the policy, checks an event, spends approvals, words the answer and logs it.
package guard

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/model"
	"picket/internal/notice"
	"picket/internal/policy"
	"picket/internal/schedule"
	"picket/internal/state"
	"picket/internal/state/approval"
	"picket/internal/state/content"
	"picket/internal/state/journal"
	"picket/internal/state/memory"
	"picket/internal/state/table"
	"picket/internal/state/task"
)

// A Guard is safe for concurrent use. Set its fields before the first check.
type Guard struct {
	// Dir is the state folder. With no home it is a path that cannot be created.
	Dir string

	Settings  config.Settings
	Sources   *policy.Sources
	Journal   *journal.Journal
	Approvals approval.Store
	Content   content.Store
	Tasks     task.Store
	Key       func() state.Key
	Signer    notice.Signer
	// Runner schedules the encoder; nil runs it on the caller's goroutine.
	Runner schedule.Runner
	// Model loads the weights on first use.
	Model func() (*model.Model, error)

	seen   *table.Table
	memory memory.Store
	// guarded lists picket's own files.
	guarded []string
}

// Open returns the guard for s. It reads nothing yet, so it cannot fail: a
// broken policy or model stops each event, with the reason.
func Open(s config.Settings) *Guard {
	// With no home there is nowhere to keep state. No path below a device can be created.
	dir := cmp.Or(s.StateDir, filepath.Join(os.DevNull, "no-home"))
	key := sync.OnceValues(func() (state.Key, bool) { return state.LoadKey(dir) })
	g := &Guard{
		Dir: dir, Settings: s, Sources: s.Sources(),
		Journal: journal.Open(dir), Approvals: approval.Open(dir), Content: content.Open(dir),
		Key:  func() state.Key { k, _ := key(); return k },
		seen: table.New(filepath.Join(dir, "seen"), 4096),
		Model: sync.OnceValues(func() (*model.Model, error) {
			if s.Model == "" {
				return model.Default(), nil
			}
			return model.Load(s.Model)
		}),
	}
	g.Tasks, g.memory = task.Open(dir, g.Key), memory.Open(dir, g.Key)
	g.Signer = func() []byte {
		if k, kept := key(); kept {
			return k
		}
		return nil // the next process must still know a mask that is written back
	}
	g.Sources.Trusted = g.trustsProject
	binary, _ := os.Executable()
	g.guarded = slices.DeleteFunc([]string{s.Policy, s.StateDir, s.Model, policy.SystemFile(), binary}, func(p string) bool { return p == "" })
	return g
}

// A Request is an event and how it reached picket.
type Request struct {
	gate.Event
	// Document, if set, is JSON whose strings are the event's Parts.
	Document Document

	Source  string // the front: hook, proxy, mcp or http
	Client  string
	Session string // the conversation, or the closest thing to it
	CallID  string // the client's name for the call, if it gives one

	// CanAsk says that the front has the client ask a person about a hold, and
	// that the client then runs the call without asking picket again.
	CanAsk bool
	// CannotReplace says that the model will see a result whatever the verdict.
	CannotReplace bool
	// CannotMask says, of a call, that a secret in its result could not be masked.
	CannotMask bool
	// NoContent forbids keeping the event's content.
	NoContent bool

	// arguments is the digest of the call's arguments.
	arguments string
}

// An Outcome is a decision and what the front must do about it.
type Outcome struct {
	gate.Decision
	ID string
	// Do is what to do now. It is milder than the verdict's Action in shadow
	// mode, after an approval, and where a result cannot be replaced.
	Do gate.Action
	// Notice is the tagged text for the agent, unless Do is a pass.
	Notice string
	// Document is the request's, or else Texts are its parts, with the edits made. One
	// is set when Do is redact or withhold. If Whole is set, or the edited form
	// cannot be delivered, the front sends the Notice alone.
	Texts    []string
	Document []byte
	// Record is the journal's entry. LogErr is why it could not be written.
	Record journal.Record
	LogErr error

	links []memory.Link
	// unheld is why a hold could not be put on the waiting list.
	unheld error
}

// DryRun checks e as [Guard.Judge] would, but reads and leaves no state, and asks no judge.
func (g *Guard) DryRun(ctx context.Context, e gate.Event, advisers ...gate.Adviser) gate.Decision {
	defer lean(&Request{Event: e})()
	checker := g.gate(&e)
	checker.Advisers = advisers
	return checker.Check(ctx, e)
}

// gate completes e from the settings, and returns the gate for its directory.
func (g *Guard) gate(e *gate.Event) gate.Gate {
	e.Home, e.Guarded = cmp.Or(e.Home, g.Settings.Home), g.guarded
	e.Deadline = cmp.Or(e.Deadline, g.Settings.Deadline)
	e.Normalize()
	p, err := g.Sources.Load(e.Cwd)
	if err != nil {
		p, e.Fault = policy.Default(), errors.New("the policy is broken: "+err.Error())
		p.Digest, p.StoreContent = "broken", false // it may have said so
	}
	m, err := g.Model()
	e.Fault = cmp.Or(e.Fault, err)
	return gate.Gate{Policy: p, Model: m, Runner: g.Runner}
}

// Judge checks r, and records the decision unless it has just been made elsewhere.
func (g *Guard) Judge(ctx context.Context, r Request) Outcome {
	defer lean(&r)()
	checker := g.gate(&r.Event)
	checker.Signer = g.Signer
	p := checker.Policy
	r.split()
	r.arguments = digest(r.Arguments)
	arrival := g.arrive(&r)
	m := g.recollect(&r, &checker, arrival.conversation)
	if r.CannotMask {
		checker.Advisers = append(checker.Advisers, gate.HoldCredentialReads)
	}
	consulted := consultation{g: g, session: r.Session}
	checker.Advisers = append(checker.Advisers, consulted.advise)
	o := Outcome{Decision: checker.Check(ctx, r.Event), ID: journal.NewID()}
	o.Do = o.Action
	if p.Mode == policy.Shadow || o.Fault != "" && g.Settings.FailOpen {
		o.Do = gate.Pass
	}
	if r.CannotReplace && o.Do.Exceeds(gate.Annotate) {
		o.Do = gate.Annotate
	}
	earlier := g.settle(&r, &o, arrival)
	o.Record = record(&r, &o, p, earlier.approved)
	o.Record.Judge = consulted.usage
	if m != nil {
		o.links, o.LogErr = m.recalled.Links, m.learn(ctx, &r, &o, cmp.Or(earlier.approved, earlier.ran))
	}
	if !earlier.logged {
		o.LogErr = errors.Join(g.keep(&r, &o, p), o.LogErr)
	}
	if o.LogErr != nil && p.Mode == policy.Strict {
		o.unlogged()
	}
	g.word(&r, &o)
	return o
}

// unlogged stops an event that strict mode could not record.
func (o *Outcome) unlogged() {
	if o.Do, o.Whole = gate.Block, true; o.Kind == gate.Result || o.Kind == gate.Description {
		o.Do = gate.Withhold
	}
	o.Action = o.Do
	o.Causes = slices.Insert(o.Causes, 0, policy.Cause{
		Action: o.Do, Rule: "strict.unlogged", Reason: "It could not be logged, and the mode is strict: " + o.LogErr.Error() + ".",
	})
}

// nameEdge bounds what a sender's names can add to each line of the log.
const nameEdge = 2000

func record(r *Request, o *Outcome, p *policy.Policy, approved string) journal.Record {
	rec := journal.Record{
		ID: o.ID, Time: time.Now().UTC().Truncate(time.Millisecond),
		Source: r.Source, Client: r.Client, Session: r.Session, Cwd: r.Cwd,
		Facts: o.Facts, Action: o.Action, Rules: o.Rules(), Mode: p.Mode, Policy: p.Digest, Approved: approved,
		Deep: string(o.Deep), DeadlineMS: journal.Milliseconds(o.Deadline), WaitedMS: journal.Milliseconds(o.Waited),
		MandatoryMS: journal.Milliseconds(o.Mandatory), ElapsedMS: journal.Milliseconds(o.Elapsed),
	}
	if o.Do != o.Action {
		rec.Applied = o.Do
	}
	for _, name := range [...]*string{&rec.Session, &rec.Cwd, &rec.Server, &rec.Tool, &rec.Fault} {
		*name = shorten(*name, nameEdge)
	}
	return rec
}

// keep writes all that outlives the decision.
func (g *Guard) keep(r *Request, o *Outcome, p *policy.Policy) error {
	var stored error
	if o.Action != gate.Pass && p.StoreContent && !r.NoContent && r.Kind != gate.Message {
		stored = g.Content.Put(o.ID, excerpt(r, o))
	}
	if o.Do == gate.Hold {
		o.unheld = g.Approvals.Hold(approval.Held{ID: o.ID, Time: o.Record.Time, Call: g.callDigest(r)})
	}
	return errors.Join(g.Log(o.Record, p), o.unheld, stored)
}

// Log appends rec to the journal, under p's retention.
func (g *Guard) Log(rec journal.Record, p *policy.Policy) error {
	return g.Journal.Append(rec, journal.Retention{
		MaxSize: int64(p.RotateMB * (1 << 20)),
		Keep:    time.Duration(p.KeepDays * float64(24*time.Hour)),
		Rotated: func() { g.Content.Sweep(); g.Approvals.Sweep(); g.Tasks.Sweep() },
	})
}
