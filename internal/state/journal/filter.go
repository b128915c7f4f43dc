package journal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"picket/internal/policy"
)

// A Filter chooses records. The zero value admits all.
type Filter struct {
	Since, Until time.Time
	Actions      []policy.Action
	Server, Tool string
}

// NewFilter reads a filter as a person types it. Empty values admit all.
func NewFilter(since, until string, actions []string, server, tool string) (f Filter, err error) {
	f.Server, f.Tool = server, tool
	for _, name := range actions {
		action := policy.Action(strings.ToLower(strings.TrimSpace(name)))
		if action != policy.Pass && !action.Exceeds(policy.Pass) {
			return f, fmt.Errorf("unknown action %.20q\nhint: use pass, annotate, redact, hold, withhold or block", name)
		}
		f.Actions = append(f.Actions, action)
	}
	if f.Since, err = parseTime(since); err == nil {
		f.Until, err = parseTime(until)
	}
	return f, err
}

func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time\nhint: write 90m, 7d, 2027-01-31 or 2027-01-31T09:00:00Z", text)
}

// Admits reports whether f chooses r.
func (f *Filter) Admits(r *Record) bool {
	return !r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until)) &&
		(f.Actions == nil || slices.Contains(f.Actions, r.Action)) &&
		(f.Server == "" || strings.EqualFold(f.Server, r.Server)) &&
		(f.Tool == "" || strings.EqualFold(f.Tool, r.Tool))
}

// An Entry is a record and the line that stores it.
type Entry struct {
	Record
	Line []byte
}

// A Tail is the end of the journal.
type Tail struct {
	Entries    []Entry // the oldest first
	Seq        uint64  // of the newest record, chosen or not
	Unreadable int
}

// Latest returns the last limit records that f admits, or all if limit is 0.
func (j *Journal) Latest(limit int, f Filter) (Tail, error) {
	var tail Tail
	for line, err := range j.Backward() {
		if err != nil {
			return tail, err
		}
		r, err := Parse(line)
		if err != nil {
			tail.Unreadable++
			continue
		}
		if tail.Seq = max(tail.Seq, r.Seq); f.Admits(&r) {
			if tail.Entries = append(tail.Entries, Entry{r, slices.Clone(line)}); len(tail.Entries) == limit {
				break
			}
		}
	}
	slices.Reverse(tail.Entries)
	return tail, nil
}
