package guard

import (
	"context"
	"errors"

	"picket/gate"
	"picket/internal/effect/place"
	"picket/internal/policy"
	"picket/internal/state/memory"
)

// A recollection is memory's part in one decision.
type recollection struct {
	memory.Conversation
	recalled memory.Recall
}

// recollect connects r to its conversation's memory. It returns nil if there is none.
func (g *Guard) recollect(r *Request, checker *gate.Gate, conversation memory.ID) *recollection {
	if !checker.Policy.Memory || conversation == (memory.ID{}) {
		return nil
	}
	m := &recollection{Conversation: g.memory.Of(conversation)}
	if r.Kind == gate.Call {
		r.Scratch, r.Authored, r.Approved = m.Scratch, m.Authored, m.Approved
		checker.Advisers = append(checker.Advisers, func(_ context.Context, _ *policy.Policy, e *gate.Event, d *gate.Decision) {
			m.recalled = m.Recall(d, e.Cwd)
		})
	}
	return m
}

// learn notes what the decided event means for later calls.
func (m *recollection) learn(ctx context.Context, r *Request, o *Outcome, approved string) (err error) {
	if approved != "" {
		err = m.Approve(approved)
	}
	switch {
	case o.Fault != "":
	case r.Kind == gate.Result:
		err = errors.Join(err, m.Result(o.ID, &r.Event, &o.Decision, o.Flagged()))
	case r.Kind == gate.Call && o.Do != gate.Block:
		if o.Do == gate.Hold {
			err = errors.Join(err, m.Ask(o.ID, append(o.Carried, m.recalled.Values...)))
		}
		if o.Do == gate.Pass || r.CanAsk {
			err = errors.Join(err, m.Call(o.ID, o.Steps, m.recalled, place.New(ctx, r.Env).Secret))
		}
	}
	return err
}

func (g *Guard) conversation(session string) memory.ID {
	if session == "" {
		return memory.ID{}
	}
	digest := g.Key().Sum("conversation", session)
	return memory.ID(digest[:])
}

// Prompt notes what the user typed: its values are trusted, and with a judge it is the task.
func (g *Guard) Prompt(session, cwd, text string) error {
	p, err := g.Sources.Load(cwd)
	if err != nil || session == "" {
		return err
	}
	if p.Memory {
		err = g.memory.Of(g.conversation(session)).Prompt(text)
	}
	if p.Judge.Backend != "" {
		err = errors.Join(err, g.Tasks.Prompt(session, maskField("", text, identifying)))
	}
	return err
}
