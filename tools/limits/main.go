//go:build unix

// Command limits gives each hostile shape of input to each front of the real
// binary at two sizes, and prints how CPU time and memory grow.
//
//	go run ./tools/limits [-mb 6] [PATTERN]
//
// PATTERN is a regular expression over SHAPE/FRONT. The exit status is 1 if a
// process crashed or reached a cap.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"picket/tools/internal/built"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	picket := flag.String("picket", "", "the binary (default: build one)")
	megabytes := flag.Float64("mb", 6, "the larger size; the smaller is a tenth of it")
	capMB := flag.Int("cap-mb", 2048, "each process's cap on memory")
	capSeconds := flag.Int("cap-s", 60, "each process's cap on CPU time")
	flag.Parse()
	wanted, err := regexp.Compile(flag.Arg(0))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "limits")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if *picket == "" {
		*picket, err = built.Build(dir, "picket/cmd/picket")
	} else {
		*picket, err = filepath.Abs(*picket)
	}
	if err != nil {
		return err
	}
	r := rig{*picket, filepath.Join(dir, "home"), fmt.Sprintf(`ulimit -d %d; ulimit -t %d; exec "$0" "$@"`, *capMB<<10, *capSeconds)}
	size := int(*megabytes * 1e6)
	fmt.Printf("%-26s %8s %8s %8s %8s %7s  %s\n", "shape/front", "tenth ms", "CPU ms", "tenfold", "peak MB", "x input", "answer")
	var failed error
	for _, s := range shapes() {
		for _, front := range fronts {
			t, name := plan(front, s.use), s.name+"/"+front
			if t.args == nil || !wanted.MatchString(name) {
				continue
			}
			var costs [3]cost
			for i, size := range [...]int{0, size / 10, size} {
				if costs[i], err = r.measure(t, s, size); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				if costs[i].died {
					failed = errors.New("a process crashed or reached a cap")
				}
			}
			// Memory is counted above that of the same run on an empty shape.
			empty, small, large := costs[0], costs[1], costs[2]
			fmt.Printf("%-26s %8d %8d %8.1f %8.0f %7.1f  %s\n", name, small.cpu.Milliseconds(), large.cpu.Milliseconds(),
				float64(large.cpu)/float64(small.cpu), large.peak/1e6, (large.peak-empty.peak)/float64(size), large.answer)
		}
	}
	return failed
}

type rig struct{ picket, home, caps string }

type cost struct {
	cpu    time.Duration
	peak   float64 // bytes
	answer string
	died   bool
}

// measure runs one trial in a new home folder.
func (r rig) measure(t trial, s shape, size int) (cost, error) {
	if err := cmp.Or(os.RemoveAll(r.home), os.Mkdir(r.home, 0o700)); err != nil {
		return cost{}, err
	}
	input, err := os.Create(filepath.Join(r.home, "input"))
	if err != nil {
		return cost{}, err
	}
	defer func() { _ = input.Close() }()
	if err := t.writeInput(input, s, size); err != nil {
		return cost{}, err
	}
	var stdout, stderr beginning
	cmd := built.Command(r.home, "sh", append([]string{"-c", r.caps, r.picket}, t.args...)...)
	cmd.Stderr = &stderr
	if err := t.drive(cmd, input, &stdout); err != nil {
		return cost{}, err
	}
	end := cmd.ProcessState
	c := cost{cpu: end.UserTime() + end.SystemTime(), peak: float64(end.SysUsage().(*syscall.Rusage).Maxrss)}
	if runtime.GOOS != "darwin" {
		c.peak *= 1024
	}
	log, _ := os.ReadFile(filepath.Join(r.home, ".local/state/picket/log.jsonl")) // check keeps none
	c.answer = verdict(string(log) + string(stdout))
	if c.died = !end.Exited() || strings.Contains(string(stderr), "\ngoroutine ") || strings.Contains(string(stderr), "fatal error"); c.died {
		c.answer = fmt.Sprintf("DIED: %v %.60q", end, stderr)
	}
	return c, nil
}

var (
	faultPattern  = regexp.MustCompile(`(?:"fault":"|could not be checked: |"error":"|"message":")([^"]{1,70})`)
	actionPattern = regexp.MustCompile(`"action":"(\w+)"`)
)

// verdict finds the refusal or the strictest action in a log and an answer.
func verdict(text string) string {
	if fault := faultPattern.FindStringSubmatch(text); fault != nil {
		return "refused: " + fault[1]
	}
	answer := "none"
	for _, action := range actionPattern.FindAllStringSubmatch(text, -1) {
		if answer == "none" || answer == "pass" {
			answer = action[1]
		}
	}
	return answer
}

// A beginning keeps the first bytes that are written to it.
type beginning []byte

func (b *beginning) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 4096-len(*b))]...)
	return len(p), nil
}
