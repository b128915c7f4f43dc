package schedule

import (
	"slices"
	"time"
)

const (
	// window is how many runs an estimate rests on.
	window = 200
	// fixedTokens is the part of a run's cost that does not grow with the span, in tokens.
	fixedTokens = 6
	// staleAfter is how long an estimate may keep the encoder idle. Only a run
	// can lower it, so without this one stall would turn the encoder off for good.
	staleAfter = time.Second
)

// An estimator predicts the encoder's time for a span from its length and the last runs.
type estimator struct {
	mean     bool
	rates    [window]time.Duration // the cost of a token in each run
	runs     int
	tokens   int // over all runs
	latest   time.Duration
	rate     time.Duration
	bestRate time.Duration
}

func weight(size int) time.Duration { return time.Duration(size + fixedTokens) }

// Cost is the encoder's time for a span of size tokens.
func Cost(size int, perToken time.Duration) time.Duration { return weight(size) * perToken }

func (e *estimator) observe(now time.Duration, size int, took time.Duration) {
	e.rates[e.runs%window] = took / weight(size)
	e.runs, e.tokens, e.latest = e.runs+1, e.tokens+size, now
	const refreshEvery = 20
	if e.runs > refreshEvery && e.runs%refreshEvery != 0 {
		return
	}
	all := e.rates
	recent := all[:min(e.runs, window)]
	slices.Sort(recent)
	e.rate, e.bestRate = recent[(len(recent)-1)*9/10], recent[0]
	if e.mean {
		var sum time.Duration
		for _, rate := range recent {
			sum += rate
		}
		e.rate = sum / time.Duration(len(recent))
	}
}

// perToken is the cost of a token. That of a span is this times its [weight].
func (e *estimator) perToken(now time.Duration) time.Duration {
	switch {
	case e.runs == 0:
		return firstGuess
	case now-e.latest > staleAfter:
		return min(e.bestRate, firstGuess)
	}
	return e.rate
}

// typical is the estimate for a span of the mean length so far, or 0 before any run.
func (e *estimator) typical() time.Duration {
	return e.rate * weight(e.tokens/max(e.runs, 1))
}
