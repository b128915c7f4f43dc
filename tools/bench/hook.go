package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

type row struct {
	Tool, Text string
	Arguments  json.RawMessage
}

// hooks times whole processes on real calls and results, each with its log write.
func hooks(data, home string, runs int, peer []string) error {
	picket, err := built.Build(home, "picket/cmd/picket")
	if err != nil {
		return err
	}
	empty, err := built.Build(home, "picket/tools/bench/empty")
	if err != nil {
		return err
	}
	fmt.Println("| process | runs | empty Go, ms | median, ms | median ratio | p99 ratio | peak MB |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, line := range []struct {
		name, files string
		command     []string
		runs        int
	}{
		{"hook pre", "calls-*", []string{picket, "hook", "pre"}, runs},
		{"hook post", "results-*", []string{picket, "hook", "post"}, runs},
		{"peer", "calls-*", peer, runs / 10},
	} {
		if len(line.command) == 0 {
			continue
		}
		rows, err := dataset.Read[row](filepath.Join(data, "ordinary", "eval", line.files))
		if err != nil {
			return err
		}
		pick := rand.New(rand.NewPCG(1, 2))
		var ours, yardstick []float64
		var slowest []byte
		for i := range line.runs {
			input, err := payload(rows[pick.IntN(len(rows))], home, i)
			if err != nil {
				return err
			}
			base, err := timed(home, input, empty)
			if err != nil {
				return err
			}
			took, err := timed(home, input, line.command...)
			if err != nil {
				return err
			}
			if i == 0 || took > slices.Max(ours) {
				slowest = input
			}
			ours, yardstick = append(ours, took), append(yardstick, base)
		}
		peak, err := peakMB(home, slowest, line.command)
		if err != nil {
			return err
		}
		slices.Sort(ours)
		slices.Sort(yardstick)
		unit, median := yardstick[len(ours)/2], ours[len(ours)/2]
		fmt.Printf("| %s | %d | %.2f | %.2f | %.1f | %.1f | %.0f |\n", line.name, len(ours), unit, median, median/unit, ours[len(ours)*99/100]/unit, peak)
	}
	fmt.Println()
	return nil
}

// payload is r as Claude Code would send it.
func payload(r row, cwd string, n int) ([]byte, error) {
	event := map[string]any{
		"session_id": "bench-" + strconv.Itoa(n/100), "prompt_id": "p", "tool_use_id": "toolu_" + strconv.Itoa(n), "cwd": cwd,
		"transcript_path": filepath.Join(cwd, "transcript.jsonl"), "permission_mode": "default",
		"hook_event_name": "PreToolUse", "tool_name": r.Tool, "tool_input": r.Arguments,
	}
	if r.Arguments == nil {
		event["hook_event_name"], event["tool_name"] = "PostToolUse", "Bash"
		event["tool_input"] = map[string]any{"command": "./step " + strconv.Itoa(n)}
		event["tool_response"] = map[string]any{"stdout": r.Text, "stderr": "", "interrupted": false}
	}
	return json.Marshal(event)
}

// timed returns the milliseconds from starting a process to its end.
func timed(home string, input []byte, command ...string) (float64, error) {
	cmd := built.Command(home, command[0], command[1:]...)
	cmd.Stdin = bytes.NewReader(input)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%s: %w: %s", command[0], err, out)
	}
	return time.Since(start).Seconds() * 1000, nil
}

// peakMB measures from a fresh copy of this program, since Linux counts the
// memory of the parent into a child's peak.
func peakMB(home string, input []byte, command []string) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := built.Command(home, self, append([]string{"-peak", "--"}, command...)...)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.Output()
	kilobytes, bad := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kilobytes / 1000, cmp.Or(err, bad)
}

func printPeak(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = os.Stdin
	if err := cmd.Run(); err != nil {
		return err
	}
	// By name, so that this compiles where the field does not exist.
	fmt.Println(reflect.ValueOf(cmd.ProcessState.SysUsage()).Elem().FieldByName("Maxrss"))
	return nil
}
