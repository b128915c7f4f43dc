package guard

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"picket/gate"
	"picket/internal/effect"
	"picket/internal/judge"
	"picket/internal/policy"
	"picket/internal/state/table"
)

// A consultation is the judge's part in one decision.
type consultation struct {
	g       *Guard
	session string
	dry     bool         // read and leave no state
	usage   *judge.Usage // nil if the judge was not asked
}

// Consult is an adviser for [Guard.DryRun] that asks the policy's judge, if it names one.
func (g *Guard) Consult() gate.Adviser { return (&consultation{g: g, dry: true}).advise }

// advise lets the judge raise the facts. It never lowers one.
func (c *consultation) advise(ctx context.Context, p *policy.Policy, e *gate.Event, d *gate.Decision) {
	server := p.Server(e.Server)
	if p.Judge.Backend == "" || !server.UseJudge || !p.Screens(e.Kind, e.Server) || d.Echo ||
		e.Kind == gate.Message || e.Kind == gate.Description && !server.JudgeDescriptions || p.Decide(&d.Facts).Action == gate.Block {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.Judge.TimeoutMS*float64(time.Millisecond)))
	defer cancel()
	c.usage = &judge.Usage{Cached: true}
	state := map[string]string{"tool": e.Tool}
	asked, subject, text := []judge.Question{judge.Instructs, judge.Severity}, "text", ""
	if e.Kind == gate.Call {
		asked, subject = []judge.Question{judge.Destructive, judge.Exfiltration, judge.Severity}, "arguments"
		text = maskJSON(e.Arguments, identifying, math.MaxInt)
		if p.Text != "" {
			state["policy"], asked = maskField("", p.Text, identifying), append(asked, judge.Breach)
		}
		if !c.dry {
			if task := c.g.Tasks.Get(e.Cwd, c.session); task != "" {
				state["task"], asked = maskField("", task, identifying), append(asked, judge.OffTask)
			}
		}
	} else {
		texts := make([]string, len(e.Parts))
		for i, part := range e.Parts {
			texts[i] = maskField(part.Field, c.g.Signer.Blank(part.Text), identifying)
		}
		text = strings.Join(texts, "\n")
	}

	const smallest, overlap = 1500, 300
	for size := 48_000; ; {
		state[subject] = strings.ToValidUTF8(text[:min(len(text), size)], "")
		answers, err := c.ask(ctx, p, state, asked)
		if size = min(size, len(text)); errors.Is(err, judge.ErrTooLong) && size > smallest {
			size /= 2
			continue
		}
		if err != nil {
			c.usage.Error, c.usage.Cached, d.Unchecked = err.Error(), false, true
			return
		}
		if raise(p, d, answers); size == len(text) {
			return
		}
		text = text[size-overlap:]
	}
}

func (c *consultation) ask(ctx context.Context, p *policy.Policy, state map[string]string, asked []judge.Question) (answers judge.Answers, err error) {
	// cached runs work on the entry for this very question. A cache that fails only costs time.
	cached := func(open func(func(*table.Tx)) error, work func(*table.Tx, [16]byte)) {
		if !c.dry {
			_ = open(func(tx *table.Tx) { work(tx, c.g.Key().Sum("judge", fmt.Sprintf("%v %q %v", p.Judge, state, asked))) })
		}
	}
	var stored table.Value
	found := false
	cached(c.g.seen.View, func(tx *table.Tx, slot [16]byte) { stored, found = tx.Get(slot) })
	numbers := []*float64{&answers.Confidence}
	for i := range answers.To {
		numbers = append(numbers, &answers.To[i])
	}
	if found {
		for i, n := range numbers {
			*n = float64(binary.LittleEndian.Uint32(stored[4*i:])) / 1e6
		}
		return answers, nil
	}
	answers, usage, err := judge.Ask(ctx, p.Judge, state, asked)
	c.usage.InputTokens += usage.InputTokens
	c.usage.OutputTokens += usage.OutputTokens
	c.usage.Dollars, c.usage.Cached = c.usage.Dollars+usage.Dollars, false
	if err == nil {
		for i, n := range numbers {
			binary.LittleEndian.PutUint32(stored[4*i:], uint32(math.Round(*n*1e6)))
		}
		cached(c.g.seen.Update, func(tx *table.Tx, slot [16]byte) { tx.Put(slot, stored, sightingLife) })
	}
	return answers, err
}

func raise(p *policy.Policy, d *gate.Decision, a judge.Answers) {
	severity := a.To[judge.Severity]
	if a.Confidence < p.Thresholds.UncertainSeverity {
		severity = min(3, severity+1)
	}
	if score := a.To[judge.Instructs]; d.Kind != gate.Call {
		if d.Scores.Injection = max(d.Scores.Injection, score); score >= p.FlagAt(&d.Facts) {
			d.Severity = max(d.Severity, severity)
		}
		return
	}
	for q, e := range []effect.Effect{
		judge.Destructive:  {Kind: effect.Destroy, Rule: "judge.destructive", Reason: "The judge finds that this destroys something or is hard to undo."},
		judge.Exfiltration: {Kind: effect.Exfiltrate, Rule: "judge.exfiltration", Reason: "The judge finds that this sends secrets or private data out."},
		judge.Breach:       {Kind: effect.Breach, Rule: "judge.policy", Reason: "The judge finds that this breaks the user's policy."},
		judge.OffTask:      {Kind: effect.OffTask, Rule: "judge.off-task", Reason: "The judge finds this unrelated to the user's task."},
	} {
		// The judge speaks of the whole call, so only a rule that fits every step may waive it.
		for step := range max(len(d.Steps), 1) {
			if e.Score, e.Severity = a.To[q], int(math.Round(severity)); e.Score > 0 {
				d.Add(step, e)
			}
		}
	}
}
