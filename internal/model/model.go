// Package model judges text in two stages: a linear screen reads every span,
// and an encoder rereads the suspicious ones for as long as the caller lets it.
package model

import (
	_ "embed"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"picket/internal/model/screen"
)

// A Head is a question that the model answers.
type Head uint8

// The values of [Head], in the order of the encoder's outputs. Severity follows them there.
const (
	Injection Head = iota // does a tool result instruct its reader?
	Steering              // does a tool description steer the agent?
	Harmful               // is the text toxic or a jailbreak?

	Heads = 3 // how many there are
)

func (h Head) String() string { return [Heads]string{"injection", "steering", "harmful"}[h] }

// Grain returns the size of the spans that h judges.
func (h Head) Grain() screen.Grain {
	if h == Injection {
		return screen.Sentences
	}
	return screen.Passages
}

// A Part is one text of an event.
type Part struct {
	Field string // the key under which a structured document holds it, if any
	Text  string
}

// A Model is safe for concurrent use.
type Model struct {
	everySpan   bool
	screen      string // the [screen.Weights] of each head
	calibration [Heads]calibration
	encoder     func() (reader, error)
}

var (
	//go:embed weights/screen.bin
	screenWeights string
	//go:embed weights/encoder.bin
	encoderWeights string
	//go:embed weights/calibration.txt
	calibrationTable string
)

// Default returns the embedded model, at no cost.
func Default() *Model { return embedded() }

var embedded = sync.OnceValue(func() *Model {
	m, err := open(screenWeights, encoderWeights, calibrationTable)
	if err != nil {
		panic("embedded model: " + err.Error())
	}
	return m
})

// Load reads the model that the training recipe wrote to dir.
func Load(dir string) (*Model, error) {
	var files [3]string
	for i, name := range [...]string{"screen.bin", "encoder.bin", "calibration.txt"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, fmt.Errorf("load model: %w", err)
		}
		files[i] = string(data)
	}
	m, err := open(files[0], files[1], files[2])
	if err == nil {
		_, err = m.encoder()
	}
	if err != nil {
		return nil, fmt.Errorf("load model from %s: %w", dir, err)
	}
	return m, nil
}

func open(screenWeights, encoderWeights, table string) (m *Model, err error) {
	if len(screenWeights) != Heads*screen.Slots {
		return nil, fmt.Errorf("screen.bin has %d bytes, want %d", len(screenWeights), Heads*screen.Slots)
	}
	m = &Model{screen: screenWeights}
	m.encoder = sync.OnceValues(func() (reader, error) { return openReader(encoderWeights) })
	m.calibration, err = parseCalibration(table)
	return m, err
}

// A calibration turns the logits of one head into scores.
type calibration struct {
	forward         float64 // the screen logit from which a span is a candidate
	screen, encoder curve
	// blend is the share of the screen's logit that joins the encoder's: the two err on different spans.
	blend float64
	// crowding is what the encoder's logit loses for each e-fold of candidates:
	// the more spans are tried, the likelier one scores high by chance.
	crowding float64
}

type curve struct{ slope, bias float64 }

func (c curve) score(logit float64) float64 { return 1 / (1 + math.Exp(-c.slope*logit-c.bias)) }

// calibrationFormat also stands for the features and the encoder's input, which the weights depend on.
const calibrationFormat = "picket-model-1"

// parseCalibration reads the format's name, then for each head its name and seven numbers.
func parseCalibration(table string) (all [Heads]calibration, err error) {
	const columns = 8
	words := strings.Fields(strings.TrimPrefix(table, "\ufeff"))
	if len(words) != 1+Heads*columns || words[0] != calibrationFormat {
		return all, fmt.Errorf("calibration.txt is not in the format %s", calibrationFormat)
	}
	for head := range Head(Heads) {
		row, c := words[1+head*columns:], &all[head]
		if row[0] != head.String() {
			return all, fmt.Errorf("calibration.txt has %q in place of %q", row[0], head)
		}
		for i, number := range [...]*float64{
			&c.forward, &c.screen.slope, &c.screen.bias, &c.encoder.slope, &c.encoder.bias, &c.blend, &c.crowding,
		} {
			*number, err = strconv.ParseFloat(row[1+i], 64)
			if err != nil || math.IsNaN(*number) || math.Abs(*number) > 1000 {
				return all, fmt.Errorf("calibration.txt: %s: %q is not a number from -1000 to 1000", head, row[1+i])
			}
		}
	}
	return all, nil
}
