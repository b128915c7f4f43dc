package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"picket/internal/schedule"
	"picket/internal/schedule/sim"
)

// A finding is where one policy breaks on one trace. Rates are in requests a second.
type finding struct {
	scenario                   sim.Scenario // with the part of the trace that was replayed
	measured, predicted, whole float64      // whole: predicted for all of the trace
	trials                     []sim.Point
}

// breakingLoads returns a finding for each of [schedule.Policies].
func (b *bench) breakingLoads(trace sim.Traffic) ([]finding, error) {
	found := make([]finding, len(schedule.Policies))
	for i, policy := range schedule.Policies {
		f, s := &found[i], &found[i].scenario
		*s = b.scenario
		s.Traffic = trace
		f.whole = s.Breaking(policy, sim.KeptShare) * s.Capacity()

		var err error
		if s.Traffic, err = sim.Replay(trace.Times(b.arrivals(s, policy, max(f.whole, 1)))); err != nil {
			return nil, err
		}
		f.predicted = s.Breaking(policy, sim.KeptShare) * s.Capacity()
		name := trace.Name + "/" + string(policy)
		if !b.wants(name) {
			continue
		}
		err = b.with(policy, func(server *server) error {
			f.measured = search(max(f.predicted, 1), func(rate float64) bool {
				r := server.replay(b.messages, s.Traffic.Study(), rate, true)
				fmt.Fprintf(os.Stderr, "%s at %.0f/s: holds %t, %d of %d on time, %d of %d catches kept, %.1f s\n",
					name, rate, r.holds(), r.OnTime, r.Messages, r.Kept, r.Unloaded, r.took.Seconds())
				if err = cmp.Or(err, r.privacy()); !r.aborted {
					f.trials = append(f.trials, sim.Point{Load: rate / b.capacity, Caught: r.CaughtShare()})
				}
				return r.holds()
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// arrivals returns how many fill a trial at about this rate: the trace's beginning, or whole passes of it.
func (b *bench) arrivals(s *sim.Scenario, policy schedule.Policy, rate float64) int {
	n := s.Traffic.Len()
	passes := b.seconds / s.Run(policy, rate, n).Busy.Seconds()
	if passes >= 1 {
		return n * min(int(passes), 4)
	}
	if policy == schedule.DeadlineAware { // the default is worth longer trials
		passes = min(3*passes, 1)
	}
	return int(float64(n) * passes)
}

func (r *run) privacy() error {
	if r.missed > 0 {
		return fmt.Errorf("%d of %d answers missed the personal data in their message", r.missed, r.planted)
	}
	return nil
}

// search returns the highest rate that it saw hold, within 4% of one that did not; or 0.
// The guess only saves trials: the steps away from it grow until the answer is between two.
func search(guess float64, holds func(rate float64) bool) float64 {
	const maxTrials = 12
	low, high, rate, step := 0.0, math.Inf(1), guess, 1.08
	for range maxTrials {
		if holds(rate) {
			low = rate
		} else {
			high = rate
		}
		switch {
		case high <= low*1.04:
			return low
		case low == 0:
			rate /= step
		case math.IsInf(high, 1):
			rate *= step
		default:
			rate = math.Sqrt(low * high)
		}
		step *= step
	}
	return low
}

func printBreaking(capacity float64, conv, code []finding) {
	fmt.Println("\n| Trace | Policy | Arrivals replayed | Holds to | Requests a second | Simulated | Error | One whole pass, simulated |\n|---|---|---:|---:|---:|---:|---:|---:|")
	for t, found := range [][]finding{conv, code} {
		for i, f := range found {
			if f.trials != nil || f.measured > 0 {
				fmt.Printf("| %s | %s | %d | %.3g× | %.0f | %.0f | %+.0f%% | %.3g× |\n", []string{"conversation", "code"}[t], schedule.Policies[i].Title(),
					f.scenario.Traffic.Len(), f.measured/capacity, f.measured, f.predicted, 100*(f.predicted/f.measured-1), f.whole/capacity)
			}
		}
	}
}

// catches shows what the encoder adds below the breaking load. Each run sends every message once.
func (b *bench) catches(trace sim.Traffic) error {
	if !b.wants("catches") {
		return nil
	}
	window, err := sim.Replay(trace.Times(len(b.messages)))
	if err != nil {
		return err
	}
	fmt.Println("\n| Policy | Load | On time | Harmful caught on time | Of those, only by the encoder | False alarms | Encoder skipped |\n|---|---:|---:|---:|---:|---:|---:|")
	measure := func(policy schedule.Policy, loads ...float64) error {
		return b.with(policy, func(s *server) error {
			for _, load := range loads {
				r := s.replay(b.messages, window.Study(), load*b.capacity, false)
				fmt.Printf("| %s | %g× | %.1f%% | %d of %d | %d | %d | %.0f%% |\n", policy.Title(), load, percent(r.OnTime, r.Messages),
					r.Caught, r.Harmful, r.ByEncoder, r.FalseAlarms, percent(r.Skipped, r.Messages))
				err = cmp.Or(err, r.privacy())
			}
			return err
		})
	}
	return cmp.Or(measure(schedule.DeadlineAware, 1, 3, 6, 10), measure(schedule.ScreenOnly, 3))
}

func percent(part, all int) float64 { return 100 * float64(part) / float64(max(all, 1)) }

// overload offers the default policy 5,000 requests a second, and ten times its breaking load.
func (b *bench) overload(trace sim.Traffic, found []finding) error {
	if !b.wants("overload") {
		return nil
	}
	f := found[slices.Index(schedule.Policies, schedule.DeadlineAware)]
	fmt.Println("\n| Offered a second | Requests | On time | Answered | Refused | Not sent | Personal data missed | Peak memory |\n|---:|---:|---:|---:|---:|---:|---:|---:|")
	for _, rate := range []float64{5000, 10 * cmp.Or(f.measured, f.predicted)} {
		// Whole passes keep the mean rate at the one offered.
		times := trace.Times(trace.Len() * int(math.Ceil(rate*min(b.seconds, 30)/float64(trace.Len()))))
		err := b.with(schedule.DeadlineAware, func(s *server) error {
			r := s.replay(b.messages, times, rate, false)
			fmt.Printf("| %.0f | %d | %.1f%% | %d | %d | %d | %d of %d | %s |\n", rate, r.Messages, percent(r.OnTime, r.Messages),
				r.answered, r.refused, r.unsent, r.missed, r.planted, s.peakMemory())
			return r.privacy()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// chart draws each policy's simulated line, on the arrivals that it was measured with, and its trials as dots.
func (b *bench) chart(title string, found []finding) sim.Chart {
	chart := sim.Chart{Title: title + ": harmful messages caught on time (lines simulated, dots measured)"}
	var breaking []float64
	for _, f := range found {
		breaking = append(breaking, cmp.Or(f.measured, f.predicted)/b.capacity)
	}
	for i, f := range found {
		line := f.scenario.Line(schedule.Policies[i], sim.Loads(breaking), b.capacity)
		chart.Series = append(chart.Series, sim.Series{Policy: schedule.Policies[i], Breaking: breaking[i], Line: line, Measured: f.trials})
	}
	return chart
}
