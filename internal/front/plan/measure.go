package plan

import (
	"context"
	"slices"
	"strings"
	"time"

	"picket/gate"
	"picket/internal/model"
	"picket/internal/policy"
	"picket/internal/schedule"
	"picket/internal/schedule/sim"
)

// overhead is what a request is assumed to cost beside its checks: the log, and
// HTTP at both ends. tools/load measures it.
const overhead = 100 * time.Microsecond

type runner func(schedule.Work)

func (r runner) Run(_ context.Context, _ time.Time, work schedule.Work) time.Duration {
	r(work)
	return 0
}

// Measure checks text twice with m, with the screen alone and then in full, and times each part.
func Measure(ctx context.Context, m *model.Model, text string, harmful bool) sim.Message {
	p := policy.Default()
	event := gate.Event{Kind: gate.Message, Parts: []gate.Part{{Text: text}}}
	out := sim.Message{Harmful: harmful}
	screened := gate.Gate{Policy: p, Model: m, Runner: runner(func(work schedule.Work) { out.Forwarded = len(work.Candidates()) })}.Check(ctx, event)
	out.Front, out.Flagged = screened.Elapsed+overhead, []bool{screened.Scores.Harmful >= p.Thresholds.BlockHarmfulMessage}

	gate.Gate{Policy: p, Model: m.WithoutCascade(), Runner: runner(func(work schedule.Work) {
		for i, candidate := range work.Candidates() {
			if work.Settled() {
				break
			}
			start := time.Now()
			work.Deepen(i)
			out.Spans, out.Costs = append(out.Spans, candidate), append(out.Costs, time.Since(start))
			out.Flagged = append(out.Flagged, work.(*model.Reading).Outcome().Score >= p.Thresholds.BlockHarmfulMessage)
		}
	})}.Check(ctx, event)
	out.Forwarded = min(out.Forwarded, len(out.Spans))
	return out
}

// MeasureCosts times m on this machine, in about a tenth of a second.
func MeasureCosts(ctx context.Context, m *model.Model) sim.Costs {
	const sentence = "Could you explain how the tides work, and why they differ between two harbours? "
	var tokens, fronts []time.Duration
	for i := range 24 {
		measured := Measure(ctx, m, strings.Repeat(sentence, 1+i%4), false)
		fronts = append(fronts, measured.Front)
		for i, span := range measured.Spans {
			tokens = append(tokens, measured.Costs[i]/schedule.Cost(span.Size, 1))
		}
	}
	// The median leaves out cold starts and other programs' turns.
	median := func(all []time.Duration) time.Duration { return max(slices.Sorted(slices.Values(all))[len(all)/2], 1) }
	return sim.Costs{Token: median(tokens), Request: median(fronts)}
}
