package schedule

import (
	"fmt"
	"slices"
	"strings"
)

// A Policy says which spans the encoder reads. Whatever it leaves unread is judged by the screen.
type Policy string

// The values of [Policy]. DeadlineAware is the default, DeadlineRule is the same
// without the cascade, and the others are there to be compared with.
const (
	Full          Policy = "full"           // every span, in order of arrival, however late
	FixedSampling Policy = "fixed_sampling" // the same, for a fixed share of the events
	DeadlineRule  Policy = "deadline_rule"  // any span that fits its deadline
	DeadlineAware Policy = "deadline_aware" // suspicious spans that fit, the most doubtful first
	ScreenOnly    Policy = "screen_only"    // none
)

// Policies lists every [Policy].
var Policies = []Policy{Full, FixedSampling, DeadlineRule, DeadlineAware, ScreenOnly}

// ParsePolicy reads a policy's name.
func ParsePolicy(name string) (Policy, error) {
	if p := Policy(strings.ToLower(name)); slices.Contains(Policies, p) {
		return p, nil
	}
	return "", fmt.Errorf("unknown schedule %.40q\nhint: use one of %v", name, Policies)
}

// Cascade reports whether the screen chooses the spans that p is offered.
func (p Policy) Cascade() bool { return p == DeadlineAware || p == ScreenOnly }

func (p Policy) timed() bool { return p == DeadlineRule || p == DeadlineAware }

// Title names p for a person.
func (p Policy) Title() string {
	return [...]string{"everything", "fixed sampling", "deadline rule", "screen + deadline rule", "screen alone"}[slices.Index(Policies, p)]
}

// Options configure a [Queue] or a [Pool].
type Options struct {
	Policy  Policy
	Workers int
	// Mean estimates a cost by the mean of recent runs, not by their 90th percentile.
	Mean bool
}
