package main

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"picket/internal/model"
	"picket/internal/model/screen"
)

var (
	epochs = 4
	rate   = 0.15
	// dropout hides tokens, so that an attack is known by many of its words and not by one.
	dropout = 0.25
	// sumShare weighs a second loss, on the sum of all tokens. The heaviest run alone
	// would never teach the tokens outside it.
	sumShare = 0.3
	// damping slows the weights of rare tokens, which would learn single examples by heart.
	damping = 1.0
)

// An example is a set of spans of which the highest should score label.
type example struct {
	spans         []screen.Span
	label, weight float64
}

// fit returns the weights of all heads. The same documents give the same bytes.
func fit(in io.Reader) ([]byte, error) {
	var examples [model.Heads][]example
	seen := map[uint64]bool{}
	err := eachDocument(in, func(d *document) error {
		bags := make([]example, len(d.Marks))
		d.eachSpan(func(span *screen.Span, _ model.Place, mark int) {
			weight := d.Rest
			if mark >= 0 {
				weight = d.Weight
			}
			if weight == 0 {
				return
			}
			kept := screen.Span{Shape: span.Shape, Tokens: slices.Clone(span.Tokens)}
			if mark >= 0 && d.Marks[mark].Label > 0 {
				bags[mark] = example{append(bags[mark].spans, kept), d.Marks[mark].Label, weight}
			} else if key := fingerprint(d.Head, span); !seen[key] {
				seen[key] = true
				examples[d.Head] = append(examples[d.Head], example{[]screen.Span{kept}, 0, weight})
			}
		})
		examples[d.Head] = append(examples[d.Head], slices.DeleteFunc(bags, func(e example) bool { return e.spans == nil })...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var weights []byte
	for _, set := range examples {
		l := learner{random: rand.New(rand.NewPCG(1, 2))}
		for range epochs {
			for _, i := range l.random.Perm(len(set)) {
				l.learn(set[i])
			}
		}
		for _, w := range l.weights {
			weights = append(weights, byte(int8(max(-127, min(127, math.Round(w*screen.Unit))))))
		}
	}
	return weights, nil
}

func fingerprint(head model.Head, span *screen.Span) uint64 {
	key := uint64(head)<<8 | uint64(span.Shape)
	for _, t := range span.Tokens {
		key = (key ^ uint64(t.Alone)) * 0x100000001b3
	}
	return key
}

// A learner runs logistic regression by AdaGrad.
type learner struct {
	weights, squares [screen.Slots]float64
	sumBias          float64
	random           *rand.Rand
	kept             []screen.Token
}

func (l *learner) learn(e example) {
	span, top := e.spans[0], math.Inf(-1)
	if len(e.spans) > 1 {
		for _, s := range e.spans {
			// The noise lets every telling span of a set have its turn.
			if _, best, _ := l.heaviest(s.Tokens); best+2*l.random.NormFloat64() > top {
				span, top = s, best
			}
		}
	}
	l.kept = l.kept[:0]
	for _, t := range span.Tokens {
		if l.random.Float64() >= dropout {
			l.kept = append(l.kept, t)
		}
	}
	run, best, sum := l.heaviest(l.kept)
	bias := l.weights[span.Shape] * screen.ShapeScale
	runError := e.weight * (sigmoid(best+bias) - e.label)
	sumError := e.weight * (sigmoid(sum+bias+l.sumBias) - e.label) * sumShare
	l.step(uint32(span.Shape), runError+sumError)
	l.sumBias -= 0.01 * sumError
	for i, t := range l.kept {
		gradient := sumError
		if run[0] <= i && i < run[1] {
			gradient += runError
		}
		l.step(t.Alone, gradient)
		if t.Pair != 0 {
			l.step(t.Pair, gradient)
		}
	}
}

// heaviest is [screen.Weights.Score] before rounding, with the bounds of the run and the sum of all tokens.
func (l *learner) heaviest(tokens []screen.Token) (bounds [2]int, best, sum float64) {
	start, run := 0, 0.0
	for i, t := range tokens {
		w := l.weights[t.Alone] + l.weights[t.Pair]
		sum += w
		if run += w; run <= 0 {
			start, run = i+1, 0
		} else if run > best {
			bounds, best = [2]int{start, i + 1}, run
		}
	}
	return bounds, best, sum
}

func (l *learner) step(slot uint32, gradient float64) {
	l.squares[slot] += gradient * gradient
	l.weights[slot] -= rate * gradient / math.Sqrt(damping+l.squares[slot])
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
