// Package schedule decides how much of a text the encoder reads before a deadline.
package schedule

import (
	"context"
	"time"

	"picket/internal/model"
)

// Work is the encoder's share of one event. A [model.Reading] is one.
type Work interface {
	Candidates() []model.Candidate
	Deepen(i int)
	Settled() bool
}

// A Runner deepens as many candidates as fit before the deadline. None is
// still running when Run returns. It reports how long the work stood in a queue.
type Runner interface {
	Run(ctx context.Context, deadline time.Time, work Work) (waited time.Duration)
}

// Inline is the [Runner] of a process with no history of costs: it works on the
// caller's goroutine, times what it has done, and budgets the rest by that.
type Inline struct{}

// firstGuess is the cost of a token before one has been timed, on a slow machine.
const firstGuess = 100 * time.Microsecond

// Run implements [Runner].
func (Inline) Run(ctx context.Context, deadline time.Time, work Work) time.Duration {
	start, tokens, perToken := time.Now(), 0, firstGuess
	for i, c := range work.Candidates() {
		// The margin covers a slow span and the answer still to be written.
		if ctx.Err() != nil || work.Settled() || time.Until(deadline) < 2*perToken*time.Duration(c.Size) {
			break
		}
		work.Deepen(i)
		tokens += max(c.Size, 1)
		perToken = time.Since(start) / time.Duration(tokens)
	}
	return 0
}
