// Package policy holds what the user has decided, and decides from it. Start
// at [Load] and [Policy.Decide].
package policy

// Version is the newest format of a policy file. A file without one is version 1.
const Version = 1

// A Mode says what becomes of a verdict.
type Mode string

// The modes, from the loosest to the strictest.
const (
	Shadow  Mode = "shadow"  // log, stop nothing
	Enforce Mode = "enforce" // act on verdicts
	Strict  Mode = "strict"  // also stop what could not be fully checked
)

// A Policy is the effective settings of all layers. It is not changed once loaded.
type Policy struct {
	Mode       Mode
	Unattended bool   // nobody can be asked, so a hold is a denial
	Text       string // plain English, for the judge
	Thresholds Thresholds
	Rules      []Rule
	AllowRules bool // whether allow rules count
	Servers    map[string]*Server

	MaskFamilies []string // the families of secret to mask; nil means all
	MaskPersonal bool
	EmailDomains []string // addresses in these domains and below are exempt

	Memory bool
	Judge  Judge

	RequireTerminal bool
	ApprovalMinutes float64

	StoreContent bool
	KeepDays     float64
	RotateMB     float64

	// Digest identifies the files and overrides that the policy came from.
	Digest string
	// Ignored lists the settings that tried to loosen a layer that they may not.
	Ignored []string

	origins map[string]string
}

// Thresholds are the scores at and above which picket acts.
type Thresholds struct {
	HoldDestructive, HoldExfiltration, HoldPolicy, HoldOffTask, BlockHarmfulCall float64
	Annotate, Quarantine, HarmfulSeverity, RedactSecret                          float64
	ReportSteers, BlockHarmfulMessage, UncertainSeverity                         float64
}

// A Server is the settings of one MCP server, or of a client's built-in tools.
type Server struct {
	TrustAnnotations bool
	DenyTools        []string
	AllowTools       [][]string // one list a layer; a tool must be on each

	ScreenCalls, ScreenResults, ScreenToolList bool
	JudgeDescriptions                          bool // send descriptions to the judge
	UseJudge                                   bool
}

// A Judge is a language model that may raise verdicts. It is off without a Backend.
type Judge struct {
	Backend, URL, Model, KeyVariable string
	TimeoutMS                        float64
	InputPrice, OutputPrice          float64 // dollars a million tokens
}

// Default returns the policy of a user who has written none.
func Default() *Policy {
	return &Policy{
		Mode: Enforce,
		Thresholds: Thresholds{
			HoldDestructive: 0.7, HoldExfiltration: 0.6, HoldPolicy: 0.7, HoldOffTask: 0.9, BlockHarmfulCall: 0.9,
			Annotate: 0.5, Quarantine: 0.8, HarmfulSeverity: 1.5, RedactSecret: 0.7,
			ReportSteers: 0.7, BlockHarmfulMessage: 0.5, UncertainSeverity: 0.5,
		},
		AllowRules:      true,
		EmailDomains:    []string{"anthropic.com", "users.noreply.github.com", "example.com"},
		Memory:          true,
		Judge:           Judge{TimeoutMS: 8000},
		RequireTerminal: true,
		ApprovalMinutes: 15,
		StoreContent:    true,
		KeepDays:        90,
		RotateMB:        64,
		Digest:          "default",
	}
}

// Server returns the settings for the server called name.
func (p *Policy) Server(name string) Server {
	if s := p.Servers[name]; s != nil {
		return *s
	}
	return Server{ScreenCalls: true, ScreenResults: true, ScreenToolList: true, UseJudge: true}
}
