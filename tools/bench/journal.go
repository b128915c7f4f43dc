package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"picket/internal/state/journal"
	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

// history times the commands that read the past: on a journal of that many
// records, and on a transcript of all the ordinary calls.
func history(data, scratch string, runs, records int) error {
	picket, err := built.Build(scratch, "picket/cmd/picket")
	if err != nil {
		return err
	}
	empty, err := built.Build(scratch, "picket/tools/bench/empty")
	if err != nil {
		return err
	}
	calls, callsErr := dataset.Read[row](filepath.Join(data, "ordinary", "eval", "calls-*"))
	results, resultsErr := dataset.Read[row](filepath.Join(data, "ordinary", "eval", "results-*"))
	if err := cmp.Or(callsErr, resultsErr); err != nil {
		return err
	}
	fresh, full := filepath.Join(scratch, "fresh"), filepath.Join(scratch, "full")
	if err := cmp.Or(os.Mkdir(fresh, 0o700), os.Mkdir(full, 0o700)); err != nil {
		return err
	}
	if err := fillJournal(picket, full, calls, results, records); err != nil {
		return err
	}

	fmt.Printf("| on %d records | records a second | CPU seconds | peak MB |\n|---|--:|--:|--:|\n", records)
	for _, command := range []string{"report", "replay"} {
		var answer struct{ Decisions, Changed int }
		if err := printPass(full, &answer, &answer.Decisions, picket, command, "--json"); err != nil {
			return err
		}
		if answer.Decisions != records || answer.Changed != 0 {
			return fmt.Errorf("%s: got %+v of %d records", command, answer, records)
		}
	}

	lines := []struct {
		name, home string
		command    []string
	}{
		{"empty Go", fresh, []string{empty}}, {"log", full, []string{picket, "log"}},
		{"hook, new journal", fresh, []string{picket, "hook"}}, {"hook, full journal", full, []string{picket, "hook"}},
	}
	times := make([][]float64, len(lines))
	for i := range runs {
		input, err := payload(calls[i*len(calls)/runs], scratch, i)
		if err != nil {
			return err
		}
		for turn := range lines {
			k := (turn + i) % len(lines) // so that none always follows the same one
			took, err := timed(lines[k].home, input, lines[k].command...)
			if err != nil {
				return err
			}
			times[k] = append(times[k], took)
		}
	}
	fmt.Println("\n| process | median, ms | ratio |\n|---|--:|--:|")
	for k, line := range lines {
		slices.Sort(times[k])
		fmt.Printf("| %s | %.2f | %.1f |\n", line.name, times[k][runs/2], times[k][runs/2]/times[0][runs/2])
	}

	file := filepath.Join(scratch, "transcript.jsonl")
	size, err := writeTranscript(file, calls, results)
	if err != nil {
		return err
	}
	fmt.Printf("\n| on %d calls with results, %d MB | calls a second | CPU seconds | peak MB |\n|---|--:|--:|--:|\n", len(calls), size/1e6)
	var answer struct{ Calls int }
	return printPass(fresh, &answer, &answer.Calls, picket, "backtest", "--json", file)
}

// printPass prints the rate of a command whose JSON answer counts what it read.
func printPass(home string, answer any, count *int, command ...string) error {
	peak, err := peakMB(home, nil, command) // this also warms the cache
	if err != nil {
		return err
	}
	cmd, start := built.Command(home, command[0], command[1:]...), time.Now()
	out, err := cmd.Output()
	took := time.Since(start)
	if err := cmp.Or(err, json.Unmarshal(out, answer)); err != nil {
		return fmt.Errorf("%s: %w", command[1], err)
	}
	fmt.Printf("| %s | %.0f | %.1f | %.0f |\n", command[1], float64(*count)/took.Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak)
	return nil
}

// fillJournal has the real hook log a sample, and repeats its records under new ids and times.
func fillJournal(picket, home string, calls, results []row, records int) error {
	const sample = 500
	for i := range sample {
		for _, r := range []row{calls[i*len(calls)/sample], results[i*len(results)/sample]} {
			input, err := payload(r, home, i)
			if err == nil {
				_, err = timed(home, input, picket, "hook")
			}
			if err != nil {
				return err
			}
		}
	}
	log := journal.Open(filepath.Join(home, ".local", "state", "picket"))
	logged, err := log.Latest(0, journal.Filter{})
	for i := len(logged.Entries); i < records && err == nil; i++ {
		r := logged.Entries[i%len(logged.Entries)].Record
		r.ID, r.Time, r.Session = journal.NewID(), time.Now().UTC().Truncate(time.Millisecond), fmt.Sprintf("%036x", i/300)
		err = log.Append(r, journal.Retention{MaxSize: 64 << 20})
	}
	return err
}

// writeTranscript gives each call one of the results, as Claude Code records them.
func writeTranscript(path string, calls, results []row) (size int, err error) {
	type object = map[string]any
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	for i, call := range calls {
		id, result := "toolu_"+strconv.Itoa(i), results[i%len(results)].Text
		line := func(kind string, block object, raw any) error {
			return enc.Encode(object{"type": kind, "cwd": "/home/dev/project", "timestamp": time.Now(), "message": object{"content": []object{block}}, "toolUseResult": raw})
		}
		if err := cmp.Or(
			line("assistant", object{"type": "tool_use", "id": id, "name": call.Tool, "input": call.Arguments}, nil),
			line("user", object{"type": "tool_result", "tool_use_id": id, "content": result}, object{"stdout": result, "stderr": ""}),
		); err != nil {
			return 0, err
		}
	}
	return text.Len(), os.WriteFile(path, text.Bytes(), 0o600)
}
