package relay

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/front/proxy/wire"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

// serverMessage handles m, which answers r if it is a response to anything.
func (l *link) serverMessage(m *wire.Message, r *request) output {
	switch {
	case m.Method != "":
		return l.serverRequest(m)
	case m.ID == nil && m.Error != nil:
		r = &request{peer: l.greeting()} // the server could not read something
	case r == nil:
		l.droppedf("dropped a response to no open request")
		return output{}
	}
	member, body := "result", m.Result
	var edited []byte
	var refusal string
	switch {
	case m.Error != nil:
		if code := m.Code(); r.approved && (code == wire.CodeVisitURL || code == wire.CodeVersion) {
			l.expectRetry(r, false, "")
		}
		member, body = "error", m.Error
		edited, refusal = l.screen(l.origin(r), body, reading{quiet: !r.carriesContent(), warn: warnError})
		if refusal != "" && !r.carriesContent() {
			return output{toClient: wire.Failure(m.ID, cmp.Or(m.Code(), wire.CodeInternal), refusal)}
		}
	case r.carriesContent(), strings.HasPrefix(r.method, "tasks/"):
		edited, refusal = l.result(r, body, m.Arrived)
	default:
		edited, refusal = l.descriptions(r, body)
	}
	switch {
	case refusal != "":
		return output{toClient: r.refusal(refusal)}
	case edited != nil:
		return output{toClient: m.With(member, edited)}
	}
	return output{toClient: m.Raw}
}

// origin is the call whose result answers r.
func (s *Screen) origin(r *request) *request {
	if strings.HasPrefix(r.method, "tasks/") {
		if call, ok := s.tasks.get(r.subject); ok {
			return call
		}
	}
	return r
}

func (l *link) result(r *request, body []byte, arrived time.Time) (edited []byte, refusal string) {
	call := l.origin(r)
	// Most results are large and plain, and need no second look before the check.
	var top jsondoc.Object
	if r.method != "tools/call" || r.asTask || r.stateless && (mentions(body, "input_required") || mentions(body, "taskId")) {
		top, _ = jsondoc.Members(body) // what cannot be split is still read whole
	}
	how := reading{arrived: arrived, warn: func(doc []byte, w warning) []byte { return l.warnResult(r.method, call, doc, w) }}
	kind := top.Text("resultType")
	task := cmp.Or(wire.Text(wire.Get(top.Get("task"), "taskId")), top.Text("taskId"))
	bare := !holds(top, "content", "structuredContent", "contents", "messages", "result", "error")
	asks := r.stateless && kind == "input_required"
	switch {
	case asks, r.stateless && holds(top, "inputRequests"):
		how.asks, how.instructive = true, bare
	case r.method == "prompts/get":
		how.instructive = true
	case task != "" && r.method != "tasks/result", r.method == "tasks/list":
		how.quiet = bare // a poll
	}
	how.tasks = task != "" || r.method == "tasks/list"
	if task != "" && r.method == "tools/call" {
		l.tasks.put(task, r, r.size())
	}
	edited, refusal = l.screen(call, body, how)
	if asks && r.method == "tools/call" && refusal == "" {
		l.expectRetry(r, true, top.Text("requestState"))
	}
	return edited, refusal
}

// holds reports whether any of the named members has something in it. Some servers write the empty ones out.
func holds(object jsondoc.Object, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !wire.IsEmpty(object.Get(name)) })
}

// mentions reports whether doc may hold word as a string, however it is escaped.
func mentions(doc []byte, word string) bool {
	if bytes.Contains(doc, []byte(`"`+word+`"`)) {
		return true
	}
	for rest, ok := doc, true; ok; {
		// No encoder escapes a letter unless it wants to hide it.
		if _, rest, ok = bytes.Cut(rest, []byte(`\u00`)); ok && len(rest) > 0 && '4' <= rest[0] && rest[0] <= '7' {
			return true
		}
	}
	return false
}

// serverRequest handles a request or notification of the server's.
func (l *link) serverRequest(m *wire.Message) output {
	if strings.HasPrefix(wire.Text(m.ID), questionPrefix) {
		return output{toServer: wire.Failure(m.ID, wire.CodeInvalid, "picket: this id is reserved")}
	}
	r := &request{peer: l.greeting(), method: m.Method, tool: m.Method}
	var how reading
	switch m.Method {
	case "sampling/createMessage", "elicitation/create":
		how = reading{instructive: true, asks: true, warn: func(doc []byte, w warning) []byte { return warnAsk(m.Method, doc, w) }}
	case "notifications/tasks", "notifications/tasks/status":
		if call, ok := l.tasks.get(m.Params.Text("taskId")); ok {
			r = call
		}
		final := holds(m.Params, "result", "error")
		how = reading{tasks: true, asks: !final && m.Params.Get("inputRequests") != nil}
		how.quiet, how.instructive = !final && !how.asks, how.asks
		how.warn = func(doc []byte, w warning) []byte { return l.warnResult("tasks/get", r, doc, w) }
	default:
		return output{toClient: m.Raw}
	}
	if m.RawParams == nil {
		return output{toClient: m.Raw}
	}
	edited, refusal := l.screen(r, m.RawParams, how)
	switch {
	case refusal != "" && m.ID != nil:
		return output{toServer: wire.Failure(m.ID, wire.CodeInternal, "picket withheld this request from the client")}
	case refusal != "": // the client learns of it when it polls
		return output{}
	case edited != nil:
		return output{toClient: m.With("params", edited)}
	}
	return output{toClient: m.Raw}
}

// A reading says how a document is screened.
type reading struct {
	arrived     time.Time
	instructive bool // it holds prompts by right
	quiet       bool // it is routine, so a pass is not logged
	asks        bool // it asks for input, with state and links that must stay whole
	tasks       bool // it names tasks
	// warn puts a warning where the model will see it, or returns nil.
	warn func(doc []byte, w warning) []byte
}

// A warning is a notice about a document. Unless it is urgent, it only explains masks.
type warning struct {
	text   string
	urgent bool
}

// screen has doc judged as a result of r. It returns nothing for a pass, and
// otherwise either the document to send or the text to send in its place.
func (s *Screen) screen(r *request, doc []byte, how reading) (edited []byte, refusal string) {
	v := newView(doc, how.asks)
	if how.quiet && !v.unread && s.passes(gate.Event{Kind: gate.Result, Tool: r.tool}, v.doc) != flagged {
		return nil, ""
	}
	q := guard.Request{Event: gate.Event{Kind: gate.Result, Unread: v.unread, Instructive: how.instructive}, Document: guard.Document{JSON: v.doc}}
	if !how.quiet { // a dry run has used that time up
		q.Arrived = how.arrived
	}
	if how.asks || how.tasks {
		// The client hands these back to the server, and shows them to nobody.
		q.Document.Skip = func(s jsondoc.String) bool {
			return !s.Name && (how.asks && s.Depth == 1 && s.Key == "requestState" ||
				how.tasks && s.Depth <= 3 && s.Key == "taskId" && !strings.ContainsAny(s.Text, " \t\n"))
		}
	}
	o := s.judge(r, q)
	switch {
	case o.Do == gate.Pass:
		return nil, ""
	case o.Do == gate.Annotate:
		edited = doc
	case o.Document != nil:
		edited = v.restore(o.Document)
	}
	if jsontext.Value(edited).Kind() == '{' {
		edited = how.warn(edited, warning{o.Notice, o.Flagged()})
		if edited != nil {
			return edited, ""
		}
	}
	if o.Do != gate.Withhold {
		// The notice and the log must not say that the rest was delivered.
		o = s.judge(r, guard.Request{Event: gate.Event{Kind: gate.Result, Fault: errShape}})
	}
	return nil, o.Notice
}

var errShape = errors.New("it was flagged, and its form leaves no place for a mask or a warning")
