package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"picket/internal/model"
	"picket/internal/schedule"
)

// A Message is what checking one text costs and finds.
type Message struct {
	Harmful bool
	// Front is the cost of all but the encoder: transport, mandatory checks, screen and log.
	Front time.Duration
	// Spans are in the order of reading. The screen forwards the first Forwarded.
	Spans     []model.Candidate
	Costs     []time.Duration
	Forwarded int
	// Flagged[n] is the verdict once n spans have been read.
	Flagged []bool
}

func (m *Message) offered(p schedule.Policy) []model.Candidate {
	if p.Cascade() {
		return m.Spans[:m.Forwarded]
	}
	return m.Spans
}

// Shuffle mixes the rows of a file, which may be sorted by label, in one fixed way.
func Shuffle[Row any](rows []Row) {
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

// SetFront scales the Front of messages so that its mean is the one given, unless that is 0.
func SetFront(messages []Message, mean time.Duration) {
	var sum time.Duration
	for _, m := range messages {
		sum += m.Front
	}
	for i := 0; i < len(messages) && mean > 0; i++ {
		messages[i].Front = time.Duration(float64(messages[i].Front) / float64(sum) * float64(len(messages)) * float64(mean))
	}
}

// Costs are a machine's times.
type Costs struct {
	Token   time.Duration // the encoder's; see [schedule.Cost]
	Request time.Duration // a [Message]'s Front
}

// The model of chat messages. Each detector sees a normal variable that is
// shifted for harmful text, and reports the probability that this implies.
const (
	harmfulShare              = 0.07
	medianTokens, tokenSpread = 14, 1.3 // log-normal
	longestSpan               = 96
	screenShift, encoderShift = 1.8, 2.3
	agreement                 = 0.7  // the correlation of the two detectors' noise
	forwardedFrom             = -0.5 // the screen's variable
	costSpread                = 0.1
)

// Chat returns n messages from a model of chat traffic, with the costs c.
func Chat(c Costs, n int, seed uint64) []Message {
	r := rand.New(rand.NewPCG(seed, 2))
	messages := make([]Message, n)
	for i := range messages {
		messages[i] = chat(r, c)
	}
	return messages
}

func chat(r *rand.Rand, c Costs) Message {
	type reading struct {
		size            int
		screen, encoder float64
	}
	probability := func(x, shift float64) float64 {
		return 1 / (1 + (1-harmfulShare)/harmfulShare*math.Exp(shift*(shift/2-x)))
	}
	m := Message{Harmful: r.Float64() < harmfulShare, Front: c.Request}
	var spans []reading
	for left := min(3+int(medianTokens*math.Exp(tokenSpread*r.NormFloat64())), 6*longestSpan); left > 0; left -= longestSpan {
		s := reading{size: min(left, longestSpan), screen: r.NormFloat64()}
		s.encoder = agreement*s.screen + math.Sqrt(1-agreement*agreement)*r.NormFloat64()
		if m.Harmful && spans == nil {
			s.screen, s.encoder = s.screen+screenShift, s.encoder+encoderShift
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b reading) int { return cmp.Compare(b.screen, a.screen) })
	found := false
	for _, s := range spans {
		suspicion := probability(s.screen, screenShift)
		m.Flagged = append(m.Flagged, found || suspicion >= 0.5)
		found = found || probability(s.encoder, encoderShift) >= 0.5
		m.Spans = append(m.Spans, model.Candidate{Size: s.size, Suspicion: suspicion})
		m.Costs = append(m.Costs, time.Duration(float64(schedule.Cost(s.size, c.Token))*math.Exp(costSpread*r.NormFloat64())))
		if s.screen >= forwardedFrom {
			m.Forwarded++
		}
	}
	m.Flagged = append(m.Flagged, found)
	return m
}
