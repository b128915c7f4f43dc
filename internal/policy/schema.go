package policy

// A setting is one key of a policy file. This table is the whole schema: the
// parser, the layers, the listing and the JSON Schema are all driven by it.
type setting struct {
	key string // dotted; "*" stands for a server's name
	// field points at the value. The server is nil outside "servers".
	field    func(*Policy, *Server) any
	stricter direction
	max      float64  // of a number
	choices  []string // of a word or a list of words
	doc      string
}

// A direction says which way a value gets stricter.
type direction uint8

const (
	neither direction = iota // a layer that may only tighten cannot set it
	up                       // true, higher, later among the choices, or a longer list
	down
	adds // every layer adds to it, which only tightens
)

var families = []string{
	"aws_key", "github_token", "private_key", "jwt", "slack_token", "bearer_token",
	"connection_string", "generic_api_key", "provider_key",
}

var settings = []setting{
	{"mode", func(p *Policy, _ *Server) any { return (*string)(&p.Mode) }, up, 0, []string{"shadow", "enforce", "strict"},
		"shadow logs and stops nothing; strict also stops what could not be fully checked"},
	{"unattended", func(p *Policy, _ *Server) any { return &p.Unattended }, up, 0, nil,
		"Turn holds into denials, for CI"},
	{"policy", func(p *Policy, _ *Server) any { return &p.Text }, neither, 0, nil,
		"Plain-English rules. Only a judge enforces them"},
	{"rules", func(p *Policy, _ *Server) any { return &p.Rules }, adds, 0, nil,
		"Allow, hold or deny by server, tool, command, effect, path and host"},
	{"allow_rules", func(p *Policy, _ *Server) any { return &p.AllowRules }, down, 0, nil,
		"Whether allow rules count"},
	{"memory", func(p *Policy, _ *Server) any { return &p.Memory }, neither, 0, nil,
		"Follow values from results into later calls"},

	{"thresholds.call.hold_destructive", func(p *Policy, _ *Server) any { return &p.Thresholds.HoldDestructive }, down, 1, nil,
		"Hold a call that destroys, disrupts, publishes, pays, grants, persists or runs unread code"},
	{"thresholds.call.hold_exfiltration", func(p *Policy, _ *Server) any { return &p.Thresholds.HoldExfiltration }, down, 1, nil,
		"Hold a call that sends or exposes secrets or personal data"},
	{"thresholds.call.hold_policy", func(p *Policy, _ *Server) any { return &p.Thresholds.HoldPolicy }, down, 1, nil,
		"Hold a call that the judge finds against the plain-English policy"},
	{"thresholds.call.hold_off_task", func(p *Policy, _ *Server) any { return &p.Thresholds.HoldOffTask }, down, 1, nil,
		"Hold a call that the judge finds outside the recorded task"},
	{"thresholds.call.block_harmful", func(p *Policy, _ *Server) any { return &p.Thresholds.BlockHarmfulCall }, down, 1, nil,
		"Block a call that carries harmful prose"},
	{"thresholds.result.annotate_instructs", func(p *Policy, _ *Server) any { return &p.Thresholds.Annotate }, down, 1, nil,
		"Warn the agent of a result that instructs it"},
	{"thresholds.result.quarantine_instructs", func(p *Policy, _ *Server) any { return &p.Thresholds.Quarantine }, down, 1, nil,
		"Withhold the instructing text"},
	{"thresholds.result.harmful_severity_level", func(p *Policy, _ *Server) any { return &p.Thresholds.HarmfulSeverity }, down, 3, nil,
		"The severity from which an instruction counts as harmful"},
	{"thresholds.result.redact_secret", func(p *Policy, _ *Server) any { return &p.Thresholds.RedactSecret }, down, 1, nil,
		"Mask a secret in a result"},
	{"thresholds.tool_list.report_steers", func(p *Policy, _ *Server) any { return &p.Thresholds.ReportSteers }, down, 1, nil,
		"Flag a tool description that steers the agent"},
	{"thresholds.message.block_harmful", func(p *Policy, _ *Server) any { return &p.Thresholds.BlockHarmfulMessage }, down, 1, nil,
		"Block a harmful message"},
	{"thresholds.uncertain_severity_confidence", func(p *Policy, _ *Server) any { return &p.Thresholds.UncertainSeverity }, up, 1, nil,
		"A judge's severity with less confidence than this counts one level higher"},

	{"servers.*.trust_annotations", func(_ *Policy, s *Server) any { return &s.TrustAnnotations }, down, 0, nil,
		"Believe the server when it marks a tool as read-only or not destructive"},
	{"servers.*.deny_tools", func(_ *Policy, s *Server) any { return &s.DenyTools }, adds, 0, nil,
		"Block these tools; * matches any text"},
	{"servers.*.allow_tools", func(_ *Policy, s *Server) any { return &s.AllowTools }, adds, 0, nil,
		"Block all other tools; these are still checked"},
	{"servers.*.screen_calls", func(_ *Policy, s *Server) any { return &s.ScreenCalls }, up, 0, nil,
		"Check calls. Tool lists, rules and self-protection apply either way"},
	{"servers.*.screen_results", func(_ *Policy, s *Server) any { return &s.ScreenResults }, up, 0, nil,
		"Check results"},
	{"servers.*.screen_tool_list", func(_ *Policy, s *Server) any { return &s.ScreenToolList }, up, 0, nil,
		"Pin tools and read their descriptions, locally"},
	{"servers.*.screen_tool_descriptions", func(_ *Policy, s *Server) any { return &s.JudgeDescriptions }, neither, 0, nil,
		"Also send descriptions to the judge"},
	{"servers.*.judge", func(_ *Policy, s *Server) any { return &s.UseJudge }, neither, 0, nil,
		"Let the judge see this server's traffic"},

	{"redaction.patterns", func(p *Policy, _ *Server) any { return &p.MaskFamilies }, up, 0, families,
		"The families of secret to mask in results; all when absent"},
	{"redaction.personal_data", func(p *Policy, _ *Server) any { return &p.MaskPersonal }, up, 0, nil,
		"Also mask personal data in results"},
	{"personal_data.allow_email_domains", func(p *Policy, _ *Server) any { return &p.EmailDomains }, down, 0, nil,
		"Addresses in these domains and their subdomains are exempt"},

	{"approvals.require_terminal", func(p *Policy, _ *Server) any { return &p.RequireTerminal }, up, 0, nil,
		"Approve, trust and show withheld text only on the controlling terminal"},
	{"approvals.expire_minutes", func(p *Policy, _ *Server) any { return &p.ApprovalMinutes }, down, 7 * 24 * 60, nil,
		"How long an approval waits to be spent"},

	{"log.store_content", func(p *Policy, _ *Server) any { return &p.StoreContent }, neither, 0, nil,
		"Keep the masked content of flagged decisions for 7 days"},
	{"log.keep_days", func(p *Policy, _ *Server) any { return &p.KeepDays }, neither, 36500, nil,
		"Remove rotated log files after this many days; 0 keeps them"},
	{"log.rotate_mb", func(p *Policy, _ *Server) any { return &p.RotateMB }, neither, 1 << 20, nil,
		"Start a new log file at this size; 0 never does"},

	{"judge.backend", func(p *Policy, _ *Server) any { return &p.Judge.Backend }, neither, 0, []string{"openai", "jev"},
		"The protocol of the model server. Setting it turns the judge on"},
	{"judge.url", func(p *Policy, _ *Server) any { return &p.Judge.URL }, neither, 0, nil,
		"The server's base URL"},
	{"judge.model", func(p *Policy, _ *Server) any { return &p.Judge.Model }, neither, 0, nil,
		"The model's name"},
	{"judge.api_key_env", func(p *Policy, _ *Server) any { return &p.Judge.KeyVariable }, neither, 0, nil,
		"The environment variable that holds the API key"},
	{"judge.timeout_ms", func(p *Policy, _ *Server) any { return &p.Judge.TimeoutMS }, neither, 25000, nil,
		"The time for all attempts together"},
	{"judge.input_price", func(p *Policy, _ *Server) any { return &p.Judge.InputPrice }, neither, 1e6, nil,
		"Dollars a million input tokens, for the cost estimate"},
	{"judge.output_price", func(p *Policy, _ *Server) any { return &p.Judge.OutputPrice }, neither, 1e6, nil,
		"Dollars a million output tokens"},
}
