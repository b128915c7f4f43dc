package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"picket/gate"
	"picket/internal/jsondoc"
	"picket/internal/state"
	"picket/internal/state/journal"
)

const (
	maxRecent = 1000
	// catchUpEvery bounds how many of its own records the service must step
	// over in the journal when it is asked for its status.
	catchUpEvery = 50_000
)

type totals struct {
	requests, late, mandatoryLate, skipped, screenedOut int
	verdicts                                            Verdicts
	lag                                                 float64
}

// A history counts the service's own decisions as they are made, and learns
// those of hooks and proxies, which are other processes, from the journal.
type history struct {
	journal     *journal.Journal
	audit       *os.File // nil if there is none
	auditOthers atomic.Bool
	failed      func(error)

	reading sync.Mutex
	seq     uint64 // the journal has been read up to here

	mu     sync.Mutex
	totals totals
	recent []Decision
	usage  Usage
}

func openHistory(j *journal.Journal, auditPath string, failed func(error)) (*history, error) {
	h := &history{journal: j, failed: failed}
	tail, _ := j.Latest(1, journal.Filter{}) // a journal that cannot be read is reported by the first write
	h.seq = tail.Seq
	if auditPath == "" {
		return h, nil
	}
	err := state.InFolder(auditPath, func() (err error) {
		h.audit, err = os.OpenFile(auditPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("audit log: %w", err)
	}
	return h, nil
}

func (h *history) close() error {
	if h.audit == nil {
		return nil
	}
	h.catchUp()
	return h.audit.Close()
}

// AuditOthers adds the decisions of hooks and proxies to the audit log, each
// within a second, until ctx ends. Of several services, only one should.
func (s *Service) AuditOthers(ctx context.Context) {
	if s.history.audit == nil {
		return
	}
	s.history.auditOthers.Store(true)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				s.history.catchUp()
			}
		}
	}()
}

func (h *history) addOwn(r *journal.Record, cascade bool) {
	d := summarize(r, cascade)
	h.write(&d)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(d)
	if h.usage.add(r); h.usage.Lag.Count%catchUpEvery == 0 {
		go h.catchUp()
	}
}

func (h *history) write(d *Decision) {
	if h.audit == nil {
		return
	}
	line, err := jsondoc.Marshal(d)
	if err == nil {
		_, err = h.audit.Write(append(line, '\n'))
	}
	if err != nil {
		h.failed(err)
	}
}

func (h *history) add(d Decision) {
	t := &h.totals
	t.requests++
	t.lag += d.LagMS
	t.late += one(!d.OnTime)
	t.mandatoryLate += one(!d.MandatoryOnTime)
	t.skipped += one(d.Classifier == string(gate.Skipped))
	t.screenedOut += one(d.Classifier == string(gate.ScreenedOut))
	t.verdicts.Allow += one(d.Verdict == allow)
	t.verdicts.Redact += one(d.Verdict == redact)
	t.verdicts.Block += one(d.Verdict == block)

	at := len(h.recent)
	for at > 0 && h.recent[at-1].Time.After(d.Time) {
		at--
	}
	h.recent = slices.Insert(h.recent, at, d)
	h.recent = h.recent[max(len(h.recent)-maxRecent, 0):]
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// catchUp adds what hooks and proxies have logged since the last call.
func (h *history) catchUp() {
	h.reading.Lock()
	defer h.reading.Unlock()
	var fresh []Decision
	var newest uint64
	for line, err := range h.journal.Backward() {
		if err != nil && (newest == 0 || !errors.Is(err, fs.ErrNotExist)) {
			return // rotated under us, or unreadable: the next call tries again
		}
		seq, whole := journal.Seq(line)
		if !whole {
			continue
		}
		if newest == 0 {
			if newest = seq; seq < h.seq { // the log was removed and has begun again
				h.seq = 0
			}
		}
		if seq <= h.seq {
			break
		}
		if head := line[:min(len(line), 96)]; !bytes.Contains(head, []byte(`"source":"hook"`)) && !bytes.Contains(head, []byte(`"source":"proxy"`)) {
			continue
		}
		if r, err := journal.Parse(line); err == nil && r.Deep != "" { // a person's act has no depth
			fresh = append(fresh, summarize(&r, true))
		}
	}
	h.seq = newest
	for _, d := range slices.Backward(fresh) {
		if h.auditOthers.Load() {
			h.write(&d)
		}
		h.mu.Lock()
		h.add(d)
		h.mu.Unlock()
	}
}

func (h *history) snapshot() (totals, []Decision) {
	h.catchUp()
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.totals, append([]Decision{}, h.recent...)
}
