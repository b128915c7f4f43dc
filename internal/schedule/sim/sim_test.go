package sim

import (
	"bytes"
	"encoding/xml"
	"math"
	"testing"
	"time"

	"picket/internal/model"
	"picket/internal/schedule"
)

func scenario(t *testing.T, traffic string, messages []Message) *Scenario {
	pattern, err := Pattern(traffic, 1)
	if err != nil {
		t.Fatal(err)
	}
	return &Scenario{Options: schedule.Options{Workers: 1}, Cores: 2, Messages: messages, Traffic: pattern, Deadline: 100 * time.Millisecond}
}

// Queueing theory is the reference: with random arrivals and a constant cost c, the
// server is busy for a share of the time equal to the load, and the mean lag is c(1 + load/(2(1-load))).
func TestAgreesWithTheory(t *testing.T) {
	const cost, load, n = time.Millisecond, 0.7, 20_000
	s := scenario(t, "steady", []Message{{Front: 1, Spans: make([]model.Candidate, 1), Costs: []time.Duration{cost}, Flagged: make([]bool, 2)}})
	rate := load * s.Capacity()
	mean := 0.0 // the integral of the share that is later than each deadline
	for s.Deadline = cost / 4; s.Deadline < 12*cost; s.Deadline += cost / 2 {
		r := s.Run(schedule.Full, rate, n)
		mean += float64(n-r.OnTime) / n / 2
		if busy := r.Busy.Seconds() / (n / rate); math.Abs(busy-load) > 0.01 {
			t.Fatalf("busy %.3f of the time, want %v", busy, load)
		}
	}
	if want := 1 + load/(2*(1-load)); math.Abs(mean/want-1) > 0.05 {
		t.Errorf("the mean lag is %.2f costs, want %.2f", mean, want)
	}
}

func TestPoliciesBreakInOrder(t *testing.T) {
	s := scenario(t, "real_chatbot", Chat(Costs{Token: 40 * time.Microsecond, Request: 150 * time.Microsecond}, 6000, 1))
	breaking := map[schedule.Policy]float64{}
	last := 0.5
	for _, p := range schedule.Policies {
		if breaking[p] = s.Breaking(p, KeptShare); breaking[p] <= last {
			t.Errorf("%s holds to %.2f, not above %.2f", p, breaking[p], last)
		}
		last = breaking[p]
		below, above := s.Run(p, 0.9*last*s.Capacity(), studied), s.Run(p, 1.2*last*s.Capacity(), studied)
		if !below.Holds(KeptShare) || above.Holds(KeptShare) {
			t.Errorf("%s around %.2f: below %+v, above %+v", p, last, below, above)
		}
	}
	aware, screen := s.Run(schedule.DeadlineAware, 3*s.Capacity(), studied), s.Run(schedule.ScreenOnly, 3*s.Capacity(), studied)
	if breaking[schedule.Full] > 1 || breaking[schedule.DeadlineAware] < 3 || aware.Caught <= screen.Caught || screen.ByEncoder != 0 {
		t.Errorf("breaking %v; at 3x: %+v against %+v", breaking, aware, screen)
	}
	if s.Deadline = time.Microsecond; s.Breaking(schedule.Full, KeptShare) != 0 {
		t.Error("an impossible deadline holds")
	}
}

func TestPatterns(t *testing.T) {
	const n = 60_000
	for name, want := range map[string]float64{"even": 0, "Poisson": 1, "bursty": 2, "real_chatbot": 1.07} {
		times := scenario(t, name, nil).Traffic.Times(n)
		variance := 0.0
		for i := 1; i < n; i++ {
			variance += (times[i] - times[i-1] - 1) * (times[i] - times[i-1] - 1) / n
		}
		if cv := math.Sqrt(variance); math.Abs(cv-want) > 0.05 {
			t.Errorf("%s: the gaps' CV is %.2f, want %v", name, cv, want)
		}
	}
	if times := scenario(t, "rush_hour", nil).Traffic.Times(n); math.Abs(times[n/6]/n-1.0/3) > 0.01 || math.Abs(times[5*n/6]/n-2.0/3) > 0.01 {
		t.Error("the middle third of rush_hour does not hold two thirds of the messages")
	}
}

func TestSVGKeepsItsTitleText(t *testing.T) {
	const title = `<script>&"`
	svg := SVG(Chart{Title: title, Series: []Series{{Policy: schedule.Full, Breaking: 1, Line: []Point{{0.5, 0}, {2, 0}}}}})
	var doc struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(svg, &doc); err != nil || doc.Texts[0] != title || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("%!")) {
		t.Errorf("%v in %s", err, svg)
	}
}
