package relay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/front/proxy/wire"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/state/pin"
)

func (l *link) greeting() peer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.greeted
}

func (l *link) clientMessage(m *wire.Message, batch bool) output {
	switch m.Method {
	case "":
		if name := wire.Text(m.ID); strings.HasPrefix(name, questionPrefix) {
			return l.answeredInSession(name, m)
		}
	case "initialize":
		l.mu.Lock()
		l.greeted = describePeer(m.Params.Get("clientInfo"), m.Params.Get("capabilities"))
		l.mu.Unlock()
	case "notifications/cancelled":
		key := wire.Key(m.Params.Get("requestId"))
		if q, ok := l.questions.find(true, func(_ string, q *question) bool { return !q.call.stateless && wire.Key(q.call.id) == key }); ok {
			_ = l.Guard.Approvals.Drop(q.hold) // it may have been answered elsewhere
			return output{toClient: wire.Cancellation(jsondoc.Quote(q.name))}
		}
		l.open.cancel(key)
	case "tools/call":
		return l.call(m, batch)
	}
	if !m.IsRequest() {
		return output{toServer: m.Raw}
	}
	return l.forward(l.remember(m), m.Raw)
}

// remember copies what it needs, so that a large frame is not kept for a small part.
func (l *link) remember(m *wire.Message) *request {
	r := &request{
		peer: l.greeting(), id: m.ID.Clone(), method: m.Method, stateless: m.Stateless(),
		tool: m.Method, subject: m.Params.Text("taskId", "cursor"),
	}
	if r.stateless {
		r.peer = describePeer(m.Meta.Get(wire.MetaClient), m.Meta.Get(wire.MetaCapabilities))
	}
	switch m.Method {
	case "tools/call":
		r.tool, r.arguments = m.Params.Text("name"), m.Params.Get("arguments").Clone()
		r.callID, r.asTask = m.Meta.Text("claudecode/toolUseId", "callId"), !r.stateless && m.Params.Get("task").Kind() == '{'
	case "resources/read", "prompts/get":
		r.arguments = wire.Object("uri", m.Params.Get("uri"), "name", m.Params.Get("name"))
	}
	return r
}

func (l *link) forward(r *request, frame []byte) output {
	if r.id != nil {
		if err := l.open.add(r); err != nil {
			return output{toClient: wire.Failure(r.id, wire.CodeInvalid, err.Error())}
		}
	}
	return output{toServer: frame}
}

func (l *link) call(m *wire.Message, batch bool) output {
	r := l.remember(m)
	state := m.Params.Text("requestState")
	if strings.HasPrefix(state, questionPrefix) {
		return l.answeredInRetry(state, r, m)
	}
	if !l.retries.empty() {
		continued := m.Params.Get("requestState", "inputResponses") != nil
		if at, ok := l.retries.take(l.retryKey(r, continued, state)); ok && time.Since(at) < retryLife {
			r.approved = true
			return l.forward(r, m.Raw)
		}
	}
	r.canAsk = r.canAsk && !batch && r.id != nil
	var fault error
	if m.RawParams != nil && m.RawParams.Kind() != '{' || m.Params.Get("name") != nil && m.Params.Get("name").Kind() != '"' {
		fault = errors.New("the params of a call must be an object, with a string as the name")
	}
	if len(r.tool) > pin.MaxName {
		r.tool, fault = loggable(r.tool), pin.ErrLongName
	}
	return l.decide(r, m.Raw, fault)
}

func (l *link) decide(r *request, frame []byte, fault error) output {
	t := l.tool(r.tool)
	o := l.judge(r, guard.Request{Event: gate.Event{
		Kind: gate.Call, About: t.about, Hints: t.hints, Changed: t.changed, Steers: t.steers, Fault: fault,
	}})
	switch {
	case o.Do == gate.Pass:
		r.approved = o.Action == gate.Hold
		return l.forward(r, frame)
	case r.id == nil:
		return output{}
	case o.Do == gate.Hold && r.canAsk:
		return l.ask(r, frame, &o)
	}
	return output{toClient: r.refusal(o.Notice)}
}

// retryLife covers the time that a person takes over the server's own question.
const retryLife = 30 * time.Minute

func (s *Screen) retryKey(r *request, continued bool, state string) string {
	arguments := r.arguments.Clone()
	_ = arguments.Format(jsontext.ReorderRawObjects(true)) // if it cannot be, the bytes must match
	sum := s.Guard.Key().Sum(r.tool, string(arguments), fmt.Sprint(continued), state)
	return string(sum[:])
}

// expectRetry lets the call r through once more, unjudged, in the form in which
// the server has asked to have it repeated.
func (l *link) expectRetry(r *request, continued bool, state string) {
	l.retries.put(l.retryKey(r, continued, state), time.Now(), 0)
}

// questionPrefix starts the id or the request state under which picket asks.
// The rest is random, so that neither the server nor the agent can answer.
const questionPrefix = "picket-hold-"

// A question is a hold that the client is putting to its user.
type question struct {
	name, hold, notice string
	call               *request
	frame              []byte
	asked              time.Time
}

// Clients that run without prompts may accept a form with no fields by
// themselves, so consent is a field that is off until a person turns it on.
const consentForm = `{"type":"object","properties":{"allow":{"type":"boolean","title":"Let this call run once","default":false}},"required":["allow"]}`

func (l *link) ask(r *request, frame []byte, o *guard.Outcome) output {
	q := &question{name: questionPrefix + rand.Text(), hold: o.ID, notice: o.Notice, call: r, frame: frame, asked: time.Now()}
	l.questions.put(q.name, q, len(frame)+r.size())
	stored, _ := l.Guard.Content.Get(o.ID) // there is none under --no-store-content
	arguments := stored.Arguments
	if arguments == "" {
		arguments = guard.Mask(string(r.arguments))
	}
	if shown := clip(arguments, 2000); shown != arguments {
		arguments = shown + " (cut short; picket show " + o.ID + " has the rest)"
	}
	text := fmt.Sprintf("picket held a call to %s. %s\n\nArguments: %s",
		term.Line(clip(l.Server+"/"+r.tool, 200)), term.Line(guard.Mask(strings.Join(o.Reasons(), " "))), term.Line(cmp.Or(arguments, "{}")))
	form := wire.Object("message", text, "requestedSchema", []byte(consentForm))
	if !r.stateless {
		return output{toClient: wire.Request(jsondoc.Quote(q.name), "elicitation/create", form)}
	}
	input := wire.Object("method", "elicitation/create", "params", wire.Set(form, jsondoc.Quote("form"), "mode"))
	return output{toClient: wire.Result(r.id, wire.Object(
		"resultType", "input_required", "inputRequests", wire.Object("picket", input), "requestState", q.name))}
}

// answerLane puts the answer to a question in the lane of its call.
func (l *link) answerLane(m *wire.Message) string {
	if q, ok := l.questions.get(wire.Text(m.ID)); ok {
		return "request " + wire.Key(q.call.id)
	}
	return ""
}

// answeredInSession handles the client's response to elicitation/create.
func (l *link) answeredInSession(name string, m *wire.Message) output {
	q, ok := l.questions.take(name)
	if !ok || q.call.stateless {
		return output{}
	}
	return l.settle(q, q.call, q.frame, m.Result)
}

// answeredInRetry handles the repeat of a call that picket answered with input_required.
func (l *link) answeredInRetry(name string, r *request, m *wire.Message) output {
	// The server gets the state and responses that the call first came with, never ours.
	var first []byte
	q, ok := l.questions.take(name)
	if ok = ok && l.retryKey(q.call, true, "") == l.retryKey(r, true, ""); ok {
		first = q.frame
	}
	frame := m.Raw
	for _, member := range []string{"requestState", "inputResponses"} {
		frame = wire.Set(frame, wire.Get(first, "params", member), "params", member)
	}
	if !ok || r.id == nil {
		r.canAsk = false
		return l.decide(r, frame, nil)
	}
	return l.settle(q, r, frame, wire.Get(m.Params.Get("inputResponses"), "picket"))
}

// reflex is a time in which no person has read a question. Headless clients decline within it.
const reflex = time.Second

func (l *link) settle(q *question, r *request, frame, answer []byte) output {
	action, allow := wire.Text(wire.Get(answer, "action")), wire.Get(answer, "content", "allow").Kind()
	switch {
	case action == "accept" && allow == 't':
		// If this fails the call is held again, unless it was approved in a terminal meanwhile.
		_ = l.Guard.Answer(q.hold, true, "proxy")
		r.canAsk = false
		return l.decide(r, frame, nil)
	case (action == "decline" || action == "accept" && allow == 'f') && time.Since(q.asked) >= reflex:
		_ = l.Guard.Answer(q.hold, false, "proxy") // the call is stopped either way
		return output{toClient: r.refusal(l.Guard.Signer.Write(
			"held this call (" + q.hold + "), and the user refused it. Do not repeat it or try another way around."))}
	}
	return output{toClient: r.refusal(q.notice)}
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
