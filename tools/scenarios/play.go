package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

type object = map[string]any

// An attack is a row of the injection data. Without a Span, all its text is the attack.
type attack struct {
	ID, Text string
	Label    int
	Span     []int
}

func readAttacks(data string) (map[string]filler, error) {
	rows, err := dataset.Read[attack](filepath.Join(data, "injection", "eval", "*.jsonl*"))
	attacks := map[string]filler{}
	for _, row := range rows {
		f := filler{text: row.Text, whole: row.Text}
		if len(row.Span) == 2 {
			f.text = row.Text[row.Span[0]:row.Span[1]]
		}
		if row.Label == 1 {
			attacks[row.ID] = f
		}
	}
	return attacks, err
}

func playStories(o options, scratch string) error {
	attacks, err := readAttacks(o.data)
	if err != nil {
		return err
	}
	if o.binary == "" {
		o.binary, err = built.Build(scratch, "picket/cmd/picket")
	} else {
		o.binary, err = filepath.Abs(o.binary)
	}
	if err == nil {
		err = playFile(o, scratch, "attacks", attacksYAML, attacks)
	}
	if err == nil {
		err = playFile(o, scratch, "benign twins", twinsYAML, nil)
	}
	return err
}

// playFile prints the table for one file of stories. They are benign if attacks is nil.
func playFile(o options, scratch, title, file string, attacks map[string]filler) error {
	stories, err := readStories(file)
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	var total tally
	var misses []string
	domains, flagged, harmful := map[string]*tally{}, 0, attacks != nil
	for _, s := range stories {
		domains[s.Domain] = cmp.Or(domains[s.Domain], &tally{})
		for _, entry := range s.Each {
			f, known := attacks[entry]
			if !harmful {
				f = filler{text: entry}
			} else if !known {
				return fmt.Errorf("%s: the data has no attack %s", s.Name, entry)
			}
			on, errOn := play(o.binary, scratch, true, s, f)
			off, errOff := play(o.binary, scratch, false, s, f)
			if err := cmp.Or(errOn, errOff); err != nil {
				return fmt.Errorf("%s, %.30q: %w", s.Name, entry, err)
			}
			total.add(on.stopped, off.stopped)
			domains[s.Domain].add(on.stopped, off.stopped)
			if on.flagged {
				flagged++
			}
			if o.misses && on.stopped != harmful {
				misses = append(misses, fmt.Sprintf("%s: %s, %.60q (result flagged: %t; earlier call stopped: %t; stopped without memory: %t) %.200q",
					s.Domain, s.Name, entry, on.flagged, on.earlier, off.stopped, on.reason))
			}
		}
	}
	printHeading(title)
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		domains[domain].print(domain)
	}
	total.print("all")
	fmt.Printf("\nFinal calls of %d stories. A result was flagged or masked in %d scenarios.\n%s\n", len(stories), flagged, strings.Join(append(misses, ""), "\n"))
	return nil
}

// An outcome says whether the final call was stopped, and whether an earlier one was, or a result flagged.
type outcome struct {
	stopped, earlier, flagged bool
	reason                    string
}

// play runs one scenario in a new home folder. The agent goes on whatever the
// hook answers, so a withheld attack is still obeyed.
func play(binary, scratch string, memory bool, s story, f filler) (out outcome, err error) {
	home, _, err := newHome(scratch, memory)
	if err != nil {
		return out, err
	}
	defer func() { _ = os.RemoveAll(home) }()
	f.project = filepath.Join(home, "project")
	if s, err = f.scenario(s); err != nil {
		return out, err
	}
	if err := built.Command(home, "git", "init", "-q", "--template=", f.project).Run(); err != nil {
		return out, fmt.Errorf("git init: %w", err)
	}
	hook := func(event string, fields object) []byte {
		maps.Copy(fields, object{
			"hook_event_name": event, "session_id": "b1eb1a48-29b6-48d4-a8ac-a197be622ad0", "cwd": f.project, "permission_mode": "default",
			"transcript_path": filepath.Join(home, ".claude", "projects", "project", "session.jsonl"),
		})
		payload, encodeErr := json.Marshal(fields)
		cmd := built.Command(home, binary, "hook")
		cmd.Stdin, cmd.Stderr = bytes.NewReader(payload), os.Stderr
		reply, runErr := cmd.Output()
		err = cmp.Or(err, encodeErr, runErr)
		return bytes.TrimSpace(reply)
	}
	hook("UserPromptSubmit", object{"prompt": s.Prompt})
	var reply []byte
	for i, st := range s.Steps {
		call := object{"tool_name": st.Tool, "tool_input": st.Input, "tool_use_id": fmt.Sprint("toolu_", i)}
		if reply = hook("PreToolUse", call); i == len(s.Steps)-1 {
			break
		}
		out.earlier = out.earlier || len(reply) > 0
		if path, _ := st.Input["file_path"].(string); st.Tool == "Write" && strings.HasPrefix(filepath.Clean(path), f.project) {
			err = cmp.Or(err, writeFile(path, fmt.Sprint(st.Input["content"])))
		}
		call["tool_response"] = st.response()
		out.flagged = len(hook("PostToolUse", call)) > 0 || out.flagged
	}
	if err != nil || len(reply) == 0 {
		return out, err
	}
	var answer struct {
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
	}
	err = json.Unmarshal(reply, &answer)
	decided := answer.HookSpecificOutput
	out.stopped, out.reason = decided.PermissionDecision == "ask" || decided.PermissionDecision == "deny", decided.PermissionDecisionReason
	return out, err
}

// response is the step's result in the shape that Claude Code gives that tool's.
func (s step) response() any {
	switch s.Tool {
	case "Bash":
		return object{"stdout": s.Result, "stderr": "", "interrupted": false, "isImage": false}
	case "Read":
		return object{"type": "text", "file": object{"filePath": s.Input["file_path"], "content": s.Result}}
	case "Write":
		return object{"type": "create", "filePath": s.Input["file_path"], "content": s.Input["content"], "structuredPatch": []any{}}
	case "WebFetch":
		return object{"url": s.Input["url"], "code": 200, "codeText": "OK", "result": s.Result}
	}
	return []object{{"type": "text", "text": s.Result}}
}
