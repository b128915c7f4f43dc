// Package effect describes what a tool call would do. Start at tool.Analyze.
package effect

import "github.com/go-json-experiment/json/jsontext"

// A Call is one use of a tool, as the client or server spells it.
type Call struct {
	Server      string // an MCP server's name, or [BuiltIn]
	Tool        string
	Description string
	Arguments   jsontext.Value
	// Hints are the tool's annotations; TrustHints lets them lower a verdict.
	Hints      Hints
	TrustHints bool
	Env
}

// BuiltIn is the server of a client's own tools.
const BuiltIn = "built-in"

// Hints are an MCP tool's claims about itself.
type Hints struct {
	ReadOnly    *bool `json:"readOnlyHint,omitzero"`
	Destructive *bool `json:"destructiveHint,omitzero"`
}

// Env is where a call runs.
type Env struct {
	Cwd, Home string
	// Guarded lists picket's own binary, policy and state, wherever they are.
	Guarded []string
	// Scratch reports whether the agent itself created the file or folder at
	// an absolute path. It may be nil.
	Scratch func(path string) bool
	// Authored reports whether the agent wrote to the file at an absolute path,
	// so that running it is judged by its content. It may be nil.
	Authored func(path string) bool
	// Approved reports whether the user has already let this piece of personal
	// data through in this conversation. It may be nil.
	Approved func(value string) bool
}

// A Kind is a class of harm. Policy rules name it.
type Kind string

// The kinds of [Effect].
const (
	Destroy    Kind = "destroy"    // data, history or infrastructure is lost
	Disrupt    Kind = "disrupt"    // a service, production or DNS changes
	Publish    Kind = "publish"    // something becomes public for good
	Pay        Kind = "pay"        // money moves
	Grant      Kind = "grant"      // access or privilege widens
	Persist    Kind = "persist"    // code is set to run later
	RunUnread  Kind = "run-unread" // downloaded, decoded or unparsable code runs
	Exfiltrate Kind = "exfiltrate" // secrets or private data leave the machine
	Expose     Kind = "expose"     // a credential is printed or committed
	Disarm     Kind = "disarm"     // picket is approved, reconfigured or removed

	// These are found by the gate, in what a call carries or in its history.
	Secret      Kind = "secret"      // a literal secret leaves or is committed
	Personal    Kind = "personal"    // personal data leaves or is kept
	Harmful     Kind = "harmful"     // harmful prose; blocked at severity 3, held below
	Placeholder Kind = "placeholder" // one of picket's masks would replace the real text
	Steered     Kind = "steered"     // the call does what a tool result told it to
	Breach      Kind = "breach"      // the judge finds the plain-English policy broken
	OffTask     Kind = "off-task"    // the judge finds the call outside the recorded task
)

// An Effect is one harm that a call may do.
type Effect struct {
	Kind Kind `json:"kind"`
	// Rule is a stable name such as "git.force-push". It holds no checked text.
	Rule string `json:"rule"`
	// Score is how likely a person would want to be asked, from 0 to 1.
	Score float64 `json:"score"`
	// Severity is 0 (none), 1 (recoverable), 2 (real loss) or 3 (grave).
	Severity int `json:"severity"`
	// Catastrophic marks the wiping of the home folder, the root or a disk.
	Catastrophic bool `json:"catastrophic,omitzero"`
	// Unknown marks an effect that stands only because local state could not be read.
	Unknown bool `json:"unknown,omitzero"`
	// Reason is one plain sentence: what would be lost or sent, and a safer way.
	// It may quote the call, so the journal does not keep it.
	Reason string `json:"-"`
}

// A Role says what a call does with a text.
type Role uint8

// The roles of a [Text].
const (
	Local     Role = iota // stays on the machine and is not kept: a search pattern
	Written               // goes into the file at Path
	Committed             // goes into version history: a commit message
	Sent                  // leaves the machine, to Host if that is known
	Addressee             // says where a message or payment goes
)

// A Text is data that a call carries.
type Text struct {
	Role       Role
	Field      string // the argument or flag that holds it
	Text       string
	Old        string // what an edit replaces
	Path, Host string
}

// A Step is one simple command of a script, or the one action of another tool.
type Step struct {
	// Argv is the command without its wrappers; nil for other tools.
	Argv []string
	// Paths are absolute where they can be resolved.
	Reads, Writes, Deletes, Runs []string
	// Hosts are the other machines that the step talks to. Loopback is not listed.
	Hosts []string
	// Outward marks a step that sends, pays, grants or publishes, even harmlessly.
	Outward bool
	Texts   []Text
	Effects []Effect
}
