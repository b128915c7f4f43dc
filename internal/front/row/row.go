// Package row is the JSON form of an event and of a decision, as "picket check"
// and the HTTP API read and write them.
package row

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/journal"
)

// An Input is an event. Fields that are not listed here are never read.
type Input struct {
	ID          jsontext.Value `json:"id"`
	Text        *string        `json:"text"`
	Tool        string         `json:"tool"`
	Arguments   jsontext.Value `json:"arguments"`
	Description *string        `json:"description"`
	Meta        struct {
		Cwd  string `json:"cwd"`
		Home string `json:"home"`
		Path string `json:"path"`
	} `json:"meta"`
}

// ParseKind reads the name of a kind of event.
func ParseKind(name string) (gate.Kind, error) {
	switch kind := gate.Kind(strings.ToLower(name)); kind {
	case gate.Message, gate.Call, gate.Result, gate.Description:
		return kind, nil
	}
	return "", fmt.Errorf("unknown kind %.40q\nhint: use message, call, result or description", name)
}

// Event returns in as an event of a kind. A call with only a text is a shell command.
func (in *Input) Event(kind gate.Kind) (gate.Event, error) {
	e := gate.Event{Kind: kind, Tool: in.Tool, Arguments: in.Arguments, Path: in.Meta.Path}
	e.Cwd, e.Home = in.Meta.Cwd, in.Meta.Home
	text := in.Text
	if in.Description != nil {
		if e.About = *in.Description; text == nil && kind == gate.Description {
			text = in.Description
		}
	}
	switch {
	case kind == gate.Call && in.Tool != "" && (text == nil || in.Arguments != nil):
	case text == nil && kind == gate.Call:
		return e, errors.New(`a call needs "tool" and "arguments", or a shell command as "text"`)
	case text == nil:
		return e, errors.New(`"text" is missing`)
	case kind == gate.Call:
		e.Tool, e.Arguments = "Bash", fmt.Appendf(nil, `{"command":%s}`, jsondoc.Quote(*text))
	default:
		e.Parts = []gate.Part{{Text: *text}}
	}
	return e, nil
}

// An Output is a decision.
type Output struct {
	ID        jsontext.Value `json:"id,omitzero"`
	Action    gate.Action    `json:"action"`
	Severity  int            `json:"severity"`
	Reasons   []string       `json:"reasons"`
	Rules     []string       `json:"rules"`
	Deep      gate.Depth     `json:"deep"`
	ElapsedMS float64        `json:"elapsed_ms"`
	Scores    policy.Scores  `json:"scores"`
	Findings  []gate.Finding `json:"findings"`
	// StateUnknown marks a hold that stands only because local state could not be read.
	StateUnknown bool   `json:"state_unknown,omitzero"`
	Error        string `json:"error,omitempty"`
}

// NewOutput returns d as the answer to the row called id.
func NewOutput(id jsontext.Value, d *gate.Decision) Output {
	out := Output{
		ID: id, Action: d.Action, Severity: int(math.Round(d.Severity)), Rules: d.Rules(), Deep: d.Deep,
		ElapsedMS: journal.Milliseconds(d.Elapsed), Scores: d.Scores, Findings: d.Findings, StateUnknown: d.Action == gate.Hold,
	}
	for _, cause := range d.Causes {
		out.Reasons = append(out.Reasons, guard.Mask(cause.Reason))
		out.StateUnknown = out.StateUnknown && cause.Unknown
	}
	return out
}
