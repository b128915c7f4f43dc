package gate

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/detect"
	"picket/internal/effect"
	"picket/internal/model"
	"picket/internal/policy"
)

type (
	// A Kind is what an [Event] is.
	Kind = policy.Kind
	// An Action is what happens to an [Event].
	Action = policy.Action
	// A Part is one text of an [Event], with the key that holds it, if any.
	Part = model.Part
	// Env is where a call runs: Cwd and Home are absolute folders.
	Env = effect.Env
	// Hints are an MCP tool's claims about itself.
	Hints = effect.Hints
)

// The kinds of [Event].
const (
	Message     = policy.Message
	Call        = policy.Call
	Result      = policy.Result
	Description = policy.Description
)

// The values of [Action].
const (
	Pass     = policy.Pass
	Annotate = policy.Annotate
	Redact   = policy.Redact
	Hold     = policy.Hold
	Withhold = policy.Withhold
	Block    = policy.Block
)

// BuiltIn is the server of a client's own tools.
const BuiltIn = effect.BuiltIn

// An Event is a message, a call, a result or a tool description.
type Event struct {
	Kind Kind
	// Parts are the texts of a message, a result or a description.
	Parts []Part

	// These describe a call, or the call that gave a result. With no Server, a
	// Tool named mcp__SERVER__TOOL is split, and any other is [BuiltIn].
	Server, Tool string
	Arguments    jsontext.Value
	About        string // the tool's description
	Hints        Hints
	Env

	// Path is the file that a result came from, where the call does not say.
	Path string
	// Instructive marks text that holds prompts by right, such as an MCP prompt.
	Instructive bool
	// Unread marks content beside Parts that cannot be read, such as an image.
	Unread bool
	// Changed marks a tool that differs from its pin; Steers, one whose description was flagged.
	Changed, Steers bool
	// Fault is why the event could not be decoded. Such an event is stopped.
	Fault error

	// Deadline bounds the encoder, counted from Arrived. Zero means 100 ms for a
	// message and 200 ms otherwise; a zero Arrived means now.
	Deadline time.Duration
	Arrived  time.Time
}

// Depth says how much of the suspicious text the encoder read.
type Depth string

// The values of [Depth].
const (
	Ran         Depth = "ran"
	Partial     Depth = "partial"
	Skipped     Depth = "skipped"
	ScreenedOut Depth = "screened out"
)

// A Finding is a span of Parts[Part].Text, in bytes.
type Finding struct {
	detect.Finding
	Part int `json:"-"`
	// Score is how surely a secret or an injection is one.
	Score float64 `json:"-"`
}

// A Decision is the verdict on an [Event] and all that led to it.
type Decision struct {
	policy.Verdict
	policy.Facts
	// Findings are ordered by part, then by start. A call has none.
	Findings []Finding
	// Edits are the findings to mask or withhold. They do not overlap.
	Edits []Finding
	// Whole is set when the action is [Withhold] and no edit is enough.
	Whole bool
	// Echo marks the result of an edit or a write, which is not screened.
	Echo bool
	// Steps are what a call does.
	Steps []effect.Step
	// Carried are the pieces of personal data that count against a call, for [Env]'s Approved.
	Carried []string
	// Hits are the spans of a result that read like an instruction, even faintly.
	Hits []model.Hit

	Deep     Depth
	Deadline time.Duration
	// Waited is time in queues. Mandatory and Elapsed count from the event's
	// arrival to the end of the screen, and to the verdict.
	Waited, Mandatory, Elapsed time.Duration
}

// Reasons gives one sentence for each cause of the verdict.
func (d *Decision) Reasons() []string {
	reasons := make([]string, len(d.Causes))
	for i, c := range d.Causes {
		reasons[i] = c.Reason
	}
	return reasons
}
