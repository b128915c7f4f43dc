package httpapi

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"picket/internal/config"
	"picket/internal/front/gateway"
)

// An exposition is Prometheus's text format. Every label value is one of our own words.
type exposition struct{ strings.Builder }

// family writes a metric. Each sample is what follows its name on a line.
func (e *exposition) family(name, kind, help string, samples ...string) {
	fmt.Fprintf(&e.Builder, "# HELP picket_%[1]s %[2]s\n# TYPE picket_%[1]s %[3]s\n", name, help, kind)
	for _, sample := range samples {
		e.WriteString("picket_" + name + sample + "\n")
	}
}

func (e *exposition) single(name, kind, help string, value any) {
	e.family(name, kind, help, fmt.Sprint(" ", value))
}

func (e *exposition) histogram(name, help string, h gateway.Histogram) {
	var samples []string
	count := 0
	for i, bound := range gateway.Bounds {
		count += h.Buckets[i]
		samples = append(samples, fmt.Sprintf(`_bucket{le="%g"} %d`, bound, count))
	}
	e.family(name, "histogram", help, append(samples,
		fmt.Sprint(`_bucket{le="+Inf"} `, h.Count), fmt.Sprint("_sum ", h.Seconds), fmt.Sprint("_count ", h.Count))...)
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	usage := s.service.Usage()
	var decisions, refusals []string
	for c, n := range usage.Decisions {
		decisions = append(decisions, fmt.Sprintf(`{kind=%q,action=%q,deep=%q} %d`, c.Kind, c.Action, c.Deep, n))
	}
	slices.Sort(decisions)
	s.door.mu.Lock()
	refused := maps.Clone(s.door.refused)
	s.door.mu.Unlock()
	for _, cause := range []string{"host", "malformed", "origin", "overload", "size", "token"} {
		refusals = append(refusals, fmt.Sprintf(`{cause=%q} %d`, cause, refused[cause]))
	}
	waiting, estimate := s.service.Pool.Stats()

	var e exposition
	e.family("decisions_total", "counter", "Decisions made by this process.", decisions...)
	e.family("refusals_total", "counter", "Requests turned away without a check.", refusals...)
	e.single("late_total", "counter", "Verdicts reached after their deadline.", usage.Late)
	e.single("mandatory_late_total", "counter", "Mandatory checks finished after their deadline.", usage.MandatoryLate)
	e.single("unlogged_total", "counter", "Decisions that could not be logged.", s.service.Unlogged.Load())
	e.histogram("lag_seconds", "Time from arrival to the verdict.", usage.Lag)
	e.histogram("mandatory_seconds", "Time from arrival to the end of the mandatory checks and the screen.", usage.Mandatory)
	e.single("queue_length", "gauge", "Events waiting for the encoder.", waiting)
	e.single("encoder_estimate_seconds", "gauge", "Estimated cost of a span of ordinary length.", estimate.Seconds())
	e.family("build_info", "gauge", "The running version.", fmt.Sprintf(`{version=%q} 1`, config.Version))
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write([]byte(e.String())) // the scraper has gone
}
