// Package relay stands between one MCP client and one server. It has each call
// and all that a model may read judged, and forwards the rest byte for byte.
// Start at [Screen.Run].
package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"picket/gate"
	"picket/internal/front/proxy/wire"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/state/table"
)

// A Screen is what all connections to one server share. Set its fields before the first Run.
type Screen struct {
	Guard                *guard.Guard
	Server, Session, Cwd string
	// Report tells the user one line. It must be safe for concurrent use.
	Report func(line string)

	catalog            catalog
	described          recent[description]
	tasks              recent[*request] // by task id, the call that started it
	passed             *table.Table     // descriptions that passed, for all processes
	passOnce, unlogged sync.Once
	dropped            atomic.Int64
}

// A link is one client's connection to the server.
type link struct {
	*Screen
	ctx    context.Context
	client wire.Conn
	server wire.Server

	open      requests
	questions recent[*question] // holds put to the person, by a secret name
	retries   recent[time.Time] // calls that the server asked to have repeated, and when

	mu      sync.Mutex
	greeted peer    // what the client said in initialize
	listing listing // the tools/list whose pages are coming
}

// lastAnswers is how long a server may go on answering after the client's input has ended.
const lastAnswers = 30 * time.Second

// Run relays until the server's output ends. When the client's input ends or ctx
// is done, it ends the server.
func (s *Screen) Run(ctx context.Context, client wire.Conn, server wire.Server) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(ctx, server.Close)()
	l := &link{Screen: s, ctx: ctx, client: client, server: server}
	go func() {
		drain(client, l.fromClient)
		server.Finish()
		for end := time.Now().Add(lastAnswers); l.open.awaited() && ctx.Err() == nil && time.Now().Before(end); {
			time.Sleep(10 * time.Millisecond)
		}
		server.Close()
	}()
	drain(server, l.fromServer)
	server.Close()
}

// An output is what one message turns into. Either side may be nil.
type output struct{ toClient, toServer []byte }

func (l *link) send(out output) {
	// A server that cannot be written to is ending, and its output says when.
	if out.toServer != nil {
		_ = l.server.Send(out.toServer)
	}
	if out.toClient != nil && l.client.Send(out.toClient) != nil {
		go l.server.Close()
	}
}

// each makes the job of handling a frame's messages in order. A batch in which
// nothing changes keeps its bytes.
func (l *link) each(frame []byte, messages []*wire.Message, batch bool, handle func(i int) output) func() func() {
	return func() func() {
		if !batch {
			out := handle(0)
			return func() { l.send(out) }
		}
		var toClient, toServer [][]byte
		for i := range messages {
			out := handle(i)
			if out.toClient != nil {
				toClient = append(toClient, out.toClient)
			}
			if out.toServer != nil {
				toServer = append(toServer, out.toServer)
			}
		}
		join := func(parts [][]byte) []byte {
			same := len(parts) == len(messages)
			for i := 0; same && i < len(parts); i++ {
				same = bytes.Equal(parts[i], messages[i].Raw)
			}
			if same {
				return frame
			} else if parts == nil {
				return nil
			}
			return wire.Array(parts...)
		}
		return func() { l.send(output{join(toClient), join(toServer)}) }
	}
}

func (l *link) fromClient(frame []byte, err error) job {
	messages, batch, err := parse(frame, err)
	if err != nil {
		return job{check: l.each(frame, nil, false, func(int) output { return l.unreadableFromClient(frame, err) })}
	}
	j := job{check: l.each(frame, messages, batch, func(i int) output { return l.clientMessage(messages[i], batch) })}
	if m := messages[0]; !batch && (m.Method == "tools/call" || m.Method == "notifications/cancelled") {
		j.lane = requestLane(m)
	} else if !batch && m.Method == "" {
		j.lane = l.answerLane(m)
	}
	return j
}

func (l *link) fromServer(frame []byte, err error) job {
	messages, batch, err := parse(frame, err)
	if err != nil {
		return job{check: l.each(frame, nil, false, func(int) output { return l.unreadableFromServer(frame, err) })}
	}
	// Taking the requests now, in order of arrival, makes the first response the only one.
	asked := make([]*request, len(messages))
	for i, m := range messages {
		if m.Method == "" {
			asked[i] = l.open.take(wire.Key(m.ID))
		}
	}
	j := job{check: l.each(frame, messages, batch, func(i int) output { return l.serverMessage(messages[i], asked[i]) })}
	switch m := messages[0]; {
	case !batch && asked[0] != nil && asked[0].method == "initialize":
	case batch, strings.HasSuffix(m.Method, "/list_changed"), asked[0] != nil && strings.HasSuffix(asked[0].method, "/list"):
		j.lane = "lists"
	case strings.HasPrefix(m.Method, "notifications/tasks"):
		j.lane = "task " + m.Params.Text("taskId")
	case m.IsRequest(), m.Method == "notifications/cancelled":
		j.lane = requestLane(m)
	case m.Method == "":
		j.lane = "response " + wire.Key(m.ID)
	}
	if lost := l.open.takeLost(); lost != nil {
		check := j.check
		j.check = func() func() {
			send, out := check(), l.unreadableResponse(lost, jsondoc.ErrTooLarge, nil)
			return func() { send(); l.send(out) }
		}
	}
	return j
}

func parse(frame []byte, err error) ([]*wire.Message, bool, error) {
	if err != nil {
		return nil, false, err
	}
	return wire.Parse(frame)
}

// requestLane keeps a cancellation behind its request.
func requestLane(m *wire.Message) string {
	if m.IsRequest() {
		return "request " + wire.Key(m.ID)
	}
	return "request " + wire.Key(m.Params.Get("requestId"))
}

func (l *link) unreadableFromClient(frame []byte, cause error) output {
	id, method := wire.Salvage(frame)
	o := l.judge(&request{peer: l.greeting()}, guard.Request{Event: gate.Event{Kind: gate.Call, Fault: cause}})
	switch {
	case o.Do == gate.Pass && !errors.Is(cause, jsondoc.ErrTooLarge):
		if id != nil && method != "" {
			_ = l.open.add(&request{id: id, method: method}) // at worst the response is dropped
		}
		return output{toServer: frame}
	case id != nil && method == "":
		return output{toServer: wire.Failure(id, wire.CodeInternal, l.refusalText(&o, cause))}
	case id != nil:
		return output{toClient: wire.Failure(id, wire.CodeInvalid, l.refusalText(&o, cause))}
	}
	return output{toClient: wire.Failure(nil, wire.CodeParse, l.refusalText(&o, cause))}
}

// refusalText also covers shadow mode, in which a frame past the limit still cannot go on.
func (l *link) refusalText(o *guard.Outcome, cause error) string {
	if o.Notice == "" {
		return l.Guard.Signer.Write("could not relay this message: " + cause.Error() + ".")
	}
	return o.Notice
}

func (l *link) unreadableFromServer(frame []byte, cause error) output {
	id, method := wire.Salvage(frame)
	tooLarge := errors.Is(cause, jsondoc.ErrTooLarge)
	var r *request
	switch {
	case id != nil && method != "":
		return output{toServer: wire.Failure(id, wire.CodeInvalid, "picket: "+cause.Error())}
	case id != nil:
		r = l.open.take(wire.Key(id))
	case method == "" && (tooLarge || bytes.HasPrefix(frame, []byte(`{"result":`)) || bytes.HasPrefix(frame, []byte(`{"jsonrpc":`))):
		// Some servers write the id last, beyond the fault.
		l.open.suspectAll()
		r = l.open.takeLost()
	}
	if r == nil {
		// Servers do print banners. Masking comes first, since half a secret is not recognised.
		l.droppedf("dropped a line that is no MCP message (%v): %.100q", cause, guard.Mask(string(bytes.TrimSpace(frame[:min(len(frame), 8192)]))))
		return output{}
	}
	if tooLarge {
		frame = nil
	}
	return l.unreadableResponse(r, cause, frame)
}

func (l *link) unreadableResponse(r *request, cause error, frame []byte) output {
	o := l.judge(r, guard.Request{Event: gate.Event{Kind: gate.Result, Fault: cause}})
	if o.Do == gate.Pass && frame != nil {
		return output{toClient: frame}
	}
	return output{toClient: r.refusal(l.refusalText(&o, cause))}
}

// judge completes q with what is known of the call r, and has it judged.
func (s *Screen) judge(r *request, q guard.Request) guard.Outcome {
	q.Source, q.Client, q.Session, q.CallID = "proxy", r.name, s.Session, r.callID
	q.Server, q.Tool, q.Arguments, q.Cwd = s.Server, r.tool, r.arguments, s.Cwd
	o := s.Guard.Judge(context.Background(), q)
	if o.LogErr != nil {
		s.unlogged.Do(func() { s.reportf("cannot write the log: %v", o.LogErr) })
	}
	return o
}

func (s *Screen) reportf(format string, args ...any) { s.Report(fmt.Sprintf(format, args...)) }

// droppedf reports only the first of a flood, which would fill the client's log.
func (s *Screen) droppedf(format string, args ...any) {
	const maxReported = 100
	if n := s.dropped.Add(1); n < maxReported {
		s.reportf(format, args...)
	} else if n == maxReported {
		s.reportf(format+"; further ones are not reported", args...)
	}
}
