// Package httpapi offers the gateway over HTTP. Start at [Endpoint] or [API].
// No route approves a call or returns stored content.
package httpapi

import (
	"cmp"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"picket/gate"
	"picket/internal/front/gateway"
	"picket/internal/front/hook"
	"picket/internal/front/mcptools"
	"picket/internal/front/row"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

const (
	source     = "http"
	healthPath = "/healthz"
	hookPath   = "/hook"
)

// A Server is an [http.Handler] with the limits and the life cycle of [Server.Serve].
type Server struct {
	service *gateway.Service
	access  Access
	mux     *http.ServeMux
	door    *door
}

// Endpoint returns the loopback endpoint of "picket mcp": POST /check and GET /status.
func Endpoint(service *gateway.Service) *Server {
	s := &Server{service: service, mux: http.NewServeMux(), door: newDoor()}
	s.post("/check", s.check)
	s.mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, service.Status()) })
	return s
}

// API returns the server of "picket serve".
func API(service *gateway.Service, access Access) *Server {
	s := Endpoint(service)
	s.access = access
	for _, kind := range kinds {
		s.post("/v1/"+string(kind), func(w http.ResponseWriter, r *request) error { return s.judge(w, r, kind) })
	}
	s.post(hookPath, func(w http.ResponseWriter, r *request) error { s.hook(w, r, nil); return nil })

	server := mcptools.New(service)
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		// With no sessions, any replica can answer. Host and size have been checked on the way in.
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
	})
	s.post("/mcp", func(w http.ResponseWriter, r *request) error {
		err := jsondoc.Walk(r.body, nil)
		if err == nil {
			tools.ServeHTTP(w, r.rewound())
		}
		return err
	})

	s.mux.HandleFunc("GET "+healthPath, s.health)
	s.mux.HandleFunc("GET /metrics", s.metrics)
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, openAPI(service)) })
	return s
}

var kinds = []gate.Kind{gate.Message, gate.Call, gate.Result, gate.Description}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if why := s.access.check(r); why != nil {
		s.door.count(why)
		refuse(w, why)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// post routes path to handle, with the body read. An error from handle is the caller's fault.
func (s *Server) post(path string, handle func(http.ResponseWriter, *request) error) {
	s.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, arrived: time.Now()}
		leave, why := s.door.admit(r)
		defer leave()
		if why == nil {
			why = malformed(handle(w, r))
		}
		if why == nil {
			return
		}
		if s.door.count(why); path == hookPath {
			// A client may run a call whose hook gave an error status, so it is refused in its own dialect.
			r.body = nil
			s.hook(w, r, why)
		} else {
			refuse(w, why)
		}
	})
}

func (s *Server) check(w http.ResponseWriter, r *request) error {
	message := s.service.NewMessage()
	if err := jsondoc.Unmarshal(r.body, &message); err != nil {
		return err
	}
	checked, err := s.service.CheckMessage(r.Context(), source, r.arrived, message)
	if err == nil {
		reply(w, http.StatusOK, &checked)
	}
	return err
}

// An event is the body of POST /v1/KIND.
type event struct {
	row.Input
	Server     string   `json:"server"`
	Session    string   `json:"session" jsonschema:"names the conversation, for the checks that look back"`
	DeadlineMS *float64 `json:"deadline_ms"`
}

// A decision is the answer to an [event].
type decision struct {
	row.Output
	DecisionID string      `json:"decision_id"`
	Do         gate.Action `json:"do" jsonschema:"what to do now; milder than action in shadow mode and after an approval"`
	Notice     string      `json:"notice,omitempty" jsonschema:"what to tell the agent"`
	Text       *string     `json:"text,omitzero" jsonschema:"what the agent gets in place of the text, if do is redact or withhold"`
}

func (s *Server) judge(w http.ResponseWriter, r *request, kind gate.Kind) error {
	var in event
	judged := guard.Request{Source: source}
	err := jsondoc.Unmarshal(r.body, &in)
	if err == nil {
		judged.Event, err = in.Event(kind)
	}
	if err == nil && in.DeadlineMS != nil {
		judged.Deadline, err = gateway.Deadline(*in.DeadlineMS)
	}
	if err != nil {
		return err
	}
	judged.Server, judged.Session, judged.Arrived = in.Server, hook.RemoteSession(in.Session), r.arrived
	o := s.service.Judge(r.Context(), judged)
	out := decision{Output: row.NewOutput(in.ID, &o.Decision), DecisionID: o.ID, Do: o.Do, Notice: o.Notice}
	if len(o.Texts) > 0 {
		out.Text = &o.Texts[0]
	} else if o.Do == gate.Withhold {
		out.Text = &o.Notice
	}
	reply(w, http.StatusOK, &out)
	return nil
}

func (s *Server) hook(w http.ResponseWriter, r *request, fault error) {
	query := r.URL.Query()
	options := hook.Options{Client: query.Get("client"), Fault: fault, Remote: true}
	if hook.Event(query.Get("event")) == hook.Post {
		options.Event = hook.Post
	}
	answer := hook.Answer(r.Context(), s.service.Guard, r.body, options)
	if answer.Outcome != nil {
		s.service.Count(answer.Outcome)
	}
	send(w, http.StatusOK, []byte(cmp.Or(string(answer.Body), "{}")))
}

// health fails while the policy is broken, since every event is then stopped.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	if _, err := s.service.Guard.Sources.Load(""); err != nil {
		// The route takes no token, so it does not quote the file.
		refuse(w, &refusal{http.StatusServiceUnavailable, "", "the policy is broken; picket policy shows where"})
		return
	}
	send(w, http.StatusOK, []byte(`{"status":"ok"}`))
}

func reply(w http.ResponseWriter, status int, value any) {
	body, err := jsondoc.Marshal(value)
	if err != nil {
		status, body = http.StatusInternalServerError, []byte(`{"error":"the answer could not be encoded"}`)
	}
	send(w, status, body)
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // the client has gone
}

// A refusal is why a request was not checked.
type refusal struct {
	status  int
	cause   string // a label for the metrics
	message string
}

func (r *refusal) Error() string { return r.message }

func malformed(err error) *refusal {
	if err == nil {
		return nil
	}
	return &refusal{http.StatusBadRequest, "malformed", err.Error()}
}

// A problem is the body of every refusal.
type problem struct {
	Error string `json:"error"`
}

func refuse(w http.ResponseWriter, why *refusal) {
	switch why.status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	reply(w, why.status, problem{why.message})
}
