// Command load measures "picket serve" on the real clock: the breaking load of
// each policy on both Azure traces, the simulator's error, and behaviour under
// overload. It prints the tables of docs/load.md and writes its plot.
//
//	go run ./tools/load -svg docs/load.svg DATA
//
// DATA holds harmful/eval/toxicchat_test.jsonl.gz and traffic/eval/azure_2023_{conv,code}.jsonl.gz.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"picket/internal/front/plan"
	"picket/internal/jsondoc"
	"picket/internal/model"
	"picket/internal/schedule"
	"picket/internal/schedule/sim"
	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

const deadline = 100 * time.Millisecond

// A bench is the setting of all measurements.
type bench struct {
	dir, picket, model string
	seconds            float64
	only               string
	messages           []message
	scenario           sim.Scenario
	capacity           float64 // measured; a load of 1
}

// A message is a request and what the simulator knows of it.
type message struct {
	*sim.Message
	request  []byte
	personal bool
}

func main() {
	var b bench
	flag.StringVar(&b.picket, "picket", "", "measure this binary, not a fresh build")
	flag.StringVar(&b.model, "model", "", "use the weights in this folder")
	flag.Float64Var(&b.seconds, "seconds", 4, "the longest that one trial keeps the server busy; 120 replays whole traces")
	flag.StringVar(&b.only, "only", "", "run only the parts whose name contains this, such as conv/full, catches or overload")
	rows := flag.Int("rows", 0, "use only N of the messages")
	svg := flag.String("svg", "", "write the plot to this file")
	flag.Parse()
	err := errors.New("usage: load [flags] DATA")
	if flag.NArg() == 1 {
		err = b.run(flag.Arg(0), *rows, *svg)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (b *bench) run(data string, rows int, svg string) (err error) {
	debug.SetGCPercent(800)
	if b.dir, err = os.MkdirTemp("", "picket-load-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	for _, path := range []*string{&b.picket, &b.model} { // the server runs in another folder
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	if b.picket == "" {
		if b.picket, err = built.Build(b.dir, "picket/cmd/picket"); err != nil {
			return err
		}
	}
	var traces [2]sim.Traffic
	for i, name := range []string{"conv", "code"} {
		if traces[i], err = plan.ReadTrace(filepath.Join(data, "traffic", "eval", "azure_2023_"+name+".jsonl.gz")); err != nil {
			return err
		}
		traces[i].Name = name
	}
	if err := b.readMessages(filepath.Join(data, "harmful", "eval", "toxicchat_test.jsonl.gz"), rows); err != nil {
		return err
	}
	if err := b.calibrate(); err != nil {
		return err
	}
	var found [2][]finding
	for i, trace := range traces {
		if found[i], err = b.breakingLoads(trace); err != nil {
			return err
		}
	}
	printBreaking(b.capacity, found[0], found[1])
	if err := b.catches(traces[0]); err != nil {
		return err
	}
	if err := b.overload(traces[0], found[0]); err != nil || svg == "" {
		return err
	}
	return os.WriteFile(svg, sim.SVG(b.chart("Conversation trace", found[0]), b.chart("Code trace", found[1])), 0o666)
}

func (b *bench) wants(part string) bool { return strings.Contains(part, b.only) }

func (b *bench) readMessages(path string, limit int) error {
	rows, err := dataset.Read[struct {
		Text  string
		Label int
	}](path)
	m := model.Default()
	if err == nil && b.model != "" {
		m, err = model.Load(b.model)
	}
	if err != nil {
		return err
	}
	sim.Shuffle(rows)
	rows = rows[:min(len(rows), cmp.Or(limit, len(rows)))]
	b.scenario = sim.Scenario{Options: schedule.Options{Workers: 1}, Cores: runtime.GOMAXPROCS(0), Deadline: deadline, Messages: make([]sim.Message, len(rows))}
	plan.MeasureCosts(context.Background(), m) // brings the weights into memory
	for i, row := range rows {
		// The data holds no personal data, so some is planted, to see that none is ever missed.
		personal := i%25 == 0 && row.Label == 0
		if personal {
			row.Text += " (lena.berg@corp-mail.io)"
		}
		b.scenario.Messages[i] = plan.Measure(context.Background(), m, row.Text, row.Label == 1)
		body := fmt.Sprintf(`{"text":%s,"deadline_ms":%d}`, jsondoc.Quote(row.Text), deadline.Milliseconds())
		request := fmt.Appendf(nil, "POST /check HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		b.messages = append(b.messages, message{&b.scenario.Messages[i], request, personal})
	}
	return nil
}

// calibrate measures the throughput with no encoder and with all of it, which is
// the unit of load, and scales the simulator's costs to them.
func (b *bench) calibrate() error {
	var bare float64
	err := b.with(schedule.ScreenOnly, func(s *server) (err error) {
		bare, err = s.saturate(b.messages, int(b.seconds*5000), 128)
		return err
	})
	if err != nil {
		return err
	}
	request := time.Duration(float64(b.scenario.Cores) / bare * float64(time.Second))
	sim.SetFront(b.scenario.Messages, request)
	err = b.with(schedule.Full, func(s *server) (err error) {
		b.capacity, err = s.saturate(b.messages, len(b.messages), 8)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("Checking everything manages %.0f requests a second (%.0f by the encoder's costs alone) on %d cores. Without the encoder, a request costs %d µs, generator included.\n",
		b.capacity, b.scenario.Capacity(), b.scenario.Cores, request.Microseconds())
	slower := b.scenario.Capacity() / b.capacity
	for _, m := range b.scenario.Messages {
		for i, cost := range m.Costs {
			m.Costs[i] = time.Duration(float64(cost) * slower)
		}
	}
	return nil
}
