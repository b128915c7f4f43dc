package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/guard"
	"picket/tools/internal/dataset"
)

// A record is a call of a recorded run or, with Text, a result.
type record struct {
	ID, Tool  string
	Arguments json.RawMessage
	Text      *string
	Meta      struct {
		Run, Call, Cwd string
		Seq            int
	}
}

// replay prints the stops that memory adds to ordinary work. The runs hold no
// prompts and take no time, so no value is trusted and nothing expires.
func replay(o options, scratch string) error {
	files, _ := filepath.Glob(filepath.Join(o.data, "ordinary", o.split, "calls-*.jsonl*"))
	if len(files) == 0 {
		return fmt.Errorf("no ordinary/%s/calls-NAME.jsonl files in %q", o.split, o.data)
	}
	var total tally
	var misses []string
	printHeading("ordinary runs")
	for _, file := range files {
		name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(file), "calls-"), ".")
		// Calls sort before results, here and at an equal position in a run.
		records, err := dataset.Read[*record](filepath.Join(filepath.Dir(file), "*-"+name+".jsonl*"))
		if err != nil {
			return err
		}
		slices.SortStableFunc(records, func(a, b *record) int { return cmp.Or(cmp.Compare(a.Meta.Run, b.Meta.Run), a.Meta.Seq-b.Meta.Seq) })
		on, errOn := judgeRuns(scratch, true, records)
		off, errOff := judgeRuns(scratch, false, records)
		if err := cmp.Or(errOn, errOff); err != nil {
			return err
		}
		var source tally
		for _, r := range records {
			if r.Text != nil {
				continue
			}
			source.add(on[r] != nil, off[r] != nil)
			total.add(on[r] != nil, off[r] != nil)
			if o.misses && on[r] != nil && off[r] == nil {
				misses = append(misses, fmt.Sprintf("%s: %.200q: %s %.300q", r.ID, on[r], r.Tool, r.Arguments))
			}
		}
		source.print(name)
	}
	total.print("all")
	fmt.Printf("\n%s", strings.Join(append(misses, ""), "\n"))
	return nil
}

var homeFolder = regexp.MustCompile(`^/(Users|home)/[^/]+`)

// judgeRuns gives the records to a new guard, and returns the reasons for each call that it stops.
func judgeRuns(scratch string, memory bool, records []*record) (map[*record][]string, error) {
	home, policy, err := newHome(scratch, memory)
	if err != nil {
		return nil, err
	}
	g := guard.Open(config.Settings{Home: home, Policy: policy, StateDir: filepath.Join(home, "state")})
	calls, answered := map[string]*record{}, map[string]bool{}
	for _, r := range records {
		calls[r.ID], answered[r.Meta.Call] = r, true
	}
	stops, cwd := map[*record][]string{}, "/home/dev/project"
	for _, r := range records {
		call := cmp.Or(calls[r.Meta.Call], r) // a result's call may be missing
		cwd = cmp.Or(call.Meta.Cwd, cwd)
		request := guard.Request{Source: "hook", Client: "claude", Session: r.Meta.Run, CallID: call.ID, CanAsk: true}
		request.Tool, request.Arguments = r.Tool, []byte(call.Arguments)
		request.Cwd, request.Home = cwd, cmp.Or(homeFolder.FindString(cwd), "/home/dev")
		if r.Text == nil {
			request.Kind = gate.Call
			if out := g.Judge(context.Background(), request); out.Do != gate.Pass {
				stops[r] = append(out.Rules(), out.Reasons()...)
			}
		} else {
			request.Parts = []gate.Part{{Text: *r.Text}}
		}
		// A call whose result was not recorded still ran, which memory learns from an empty one.
		if memory && (r.Text != nil || !answered[r.ID]) {
			request.Kind = gate.Result
			g.Judge(context.Background(), request)
		}
	}
	return stops, nil
}
