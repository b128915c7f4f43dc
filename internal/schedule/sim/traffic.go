package sim

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// MaxMessages bounds one run, and the length of a trace.
const MaxMessages = 200_000

// Traffic is a pattern of arrivals, or a trace of real ones.
type Traffic struct {
	Name, Note string
	seed       uint64
	gap        func(r *rand.Rand) float64
	// pace is the relative rate in equal shares of the messages.
	pace  []float64
	trace []float64
}

// Pattern returns the traffic with a name.
func Pattern(name string, seed uint64) (Traffic, error) {
	t := Traffic{Name: strings.ToLower(name), seed: seed, gap: (*rand.Rand).ExpFloat64, pace: []float64{1}}
	switch t.Name {
	case "steady", "random", "poisson":
	case "even":
		t.gap = func(*rand.Rand) float64 { return 1 }
	case "bursty":
		// Two exponentials that each make half the mean; this mix has a CV of 2.
		short := (1 + math.Sqrt(3.0/5)) / 2
		t.gap = func(r *rand.Rand) float64 {
			if r.Float64() < short {
				return r.ExpFloat64() / (2 * short)
			}
			return r.ExpFloat64() / (2 * (1 - short))
		}
	case "rush_hour": // a third of the time at each of half, twice and half the rate
		t.pace = []float64{0.5, 2, 2, 2, 2, 0.5}
	case "real_chatbot":
		// The rate in each tenth of the trace. Within one, its gaps have a CV of about 1.
		t.pace = []float64{0.86, 0.91, 0.93, 1.12, 1.34, 1.40, 1.20, 1.01, 0.88, 0.74}
		t.Note = "real_chatbot is a model fitted to an hour of Microsoft Azure's 2023 conversation trace (CC BY 4.0): random arrivals at a rate that swells and ebbs. It is not a replay."
	default:
		return t, fmt.Errorf("unknown traffic %.40q: use steady (or random, poisson), even, bursty, rush_hour or real_chatbot", name)
	}
	return t, nil
}

// Replay returns the traffic that arrives at these times, in any unit and order.
func Replay(times []float64) (Traffic, error) {
	if len(times) > MaxMessages {
		return Traffic{}, fmt.Errorf("the trace has more than the limit of %d arrivals", MaxMessages)
	}
	trace := slices.Sorted(slices.Values(times))
	if len(trace) < 2 || trace[0] == trace[len(trace)-1] {
		return Traffic{}, errors.New("a trace needs arrivals at two different times, at least")
	}
	return Traffic{Name: "trace", trace: normalize(trace)}, nil
}

// normalize makes times start at 0 with a mean gap of 1.
func normalize(times []float64) []float64 {
	if n := len(times); n > 1 {
		first, length := times[0], times[n-1]-times[0]
		for i, t := range times {
			times[i] = (t - first) / length * float64(n-1)
		}
	}
	return times
}

// Len is the number of arrivals in a trace, or 0 for a pattern.
func (t *Traffic) Len() int { return len(t.trace) }

// Times returns n arrival times, in mean gaps. A trace starts again at its end.
func (t *Traffic) Times(n int) []float64 {
	times := make([]float64, n)
	if length := len(t.trace); length > 0 {
		for i := range times {
			times[i] = t.trace[i%length] + float64(i-i%length)
		}
		return times
	}
	r := rand.New(rand.NewPCG(t.seed, 1))
	for i := 1; i < n; i++ {
		times[i] = times[i-1] + t.gap(r)/t.pace[i*len(t.pace)/n]
	}
	return normalize(times)
}

// Study returns the arrivals on which a breaking load is found: a whole trace, or enough of a pattern.
func (t *Traffic) Study() []float64 {
	if t.Len() > 0 {
		return t.trace
	}
	return t.Times(studied)
}
