// Package wire reads, edits and carries MCP's JSON-RPC messages as raw bytes, so
// that what is judged is what is forwarded.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
)

// Keys of _meta, from revision 2026-07-28.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// FirstStateless is the first revision without initialize. Revisions sort as text.
const FirstStateless = "2026-07-28"

// Error codes.
const (
	CodeParse          = -32700
	CodeInvalid        = -32600
	CodeNoMethod       = -32601
	CodeParams         = -32602
	CodeInternal       = -32603
	CodeHeaderMismatch = -32020
	CodeCapability     = -32021
	CodeVersion        = -32022
	CodeVisitURL       = -32042
)

// MaxBatch bounds the messages of one frame.
const MaxBatch = 1024

// A Message is a request, a notification or a response. Its fields are slices of Raw.
type Message struct {
	Raw           []byte
	ID            jsontext.Value // nil if absent or null
	Method        string
	Params, Meta  jsondoc.Object
	RawParams     jsontext.Value
	Result, Error jsontext.Value
	// Arrived is when reading began, from which a check's deadline counts.
	Arrived time.Time

	members jsondoc.Object
}

// Parse reads a frame: one message, or a batch. It refuses whatever two peers
// could read differently.
func Parse(frame []byte) (messages []*Message, batch bool, err error) {
	if jsontext.Value(frame).Kind() != '[' {
		m, err := parse(frame)
		return []*Message{m}, false, err
	}
	elements, err := Elements(frame)
	if err != nil {
		return nil, true, err
	}
	if len(elements) == 0 || len(elements) > MaxBatch {
		return nil, true, fmt.Errorf("a batch must hold from 1 to %d messages", MaxBatch)
	}
	for _, element := range elements {
		m, err := parse(element)
		if err != nil {
			return nil, true, err
		}
		messages = append(messages, m)
	}
	return messages, true, nil
}

func parse(raw []byte) (*Message, error) {
	arrived := time.Now()
	top, err := Exact(raw, "id", "method", "params", "result", "error")
	if err != nil {
		return nil, err
	}
	m := &Message{
		Raw: raw, Arrived: arrived, members: top, ID: given(top.Get("id")), Method: top.Text("method"),
		RawParams: top.Get("params"), Result: top.Get("result"), Error: given(top.Get("error")),
	}
	if m.Error != nil {
		m.Result = given(m.Result)
	}
	roles := 0
	for _, present := range []bool{given(top.Get("method")) != nil, m.Result != nil, m.Error != nil} {
		if present {
			roles++
		}
	}
	switch {
	case roles != 1 || m.Method == "" && m.Result == nil && m.Error == nil:
		return nil, errors.New("a message must have exactly one of method, result and error")
	case m.ID != nil && m.ID.Kind() != '"' && m.ID.Kind() != '0', len(m.ID) > 1024:
		return nil, errors.New("an id must be a string or a number, of at most 1024 bytes")
	case m.RawParams.Kind() == '{':
		if m.Params, err = Exact(m.RawParams, "name", "arguments", "_meta"); err == nil {
			m.Meta, err = m.Params.Object("_meta")
		}
	}
	return m, err
}

func given(v jsontext.Value) jsontext.Value {
	if v.Kind() == 'n' {
		return nil
	}
	return v
}

// Exact is [jsondoc.Members], but refuses another spelling of one of names: a
// parser that folds case would read a member that picket did not.
func Exact(doc []byte, names ...string) (jsondoc.Object, error) {
	object, err := jsondoc.Members(doc)
	for _, member := range object {
		for _, name := range names {
			if member.Name != name && strings.EqualFold(member.Name, name) {
				return nil, fmt.Errorf("the key %q is written in another case", name)
			}
		}
	}
	return object, err
}

// With returns the message's bytes with another value for one member.
func (m *Message) With(name string, value []byte) []byte {
	return Splice(m.Raw, m.members, name, value)
}

// IsRequest reports whether m awaits a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Version is the revision that a request names for itself.
func (m *Message) Version() string { return m.Meta.Text(MetaVersion) }

// Stateless reports whether m belongs to a revision without initialize.
func (m *Message) Stateless() bool { return m.Version() >= FirstStateless }

// Code is the code of an error response, or 0.
func (m *Message) Code() int {
	if m.Error == nil {
		return 0
	}
	code, _ := strconv.Atoi(string(Get(m.Error, "code")))
	return code
}

// Key is the same for every spelling of an id or token, and differs for 1 and "1".
func Key(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + Text(id)
	}
	if bytes.ContainsAny(id, ".eE-") {
		if n, err := strconv.ParseFloat(string(id), 64); err == nil && n > -1e21 && n < 1e21 {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return string(id)
}

// Salvage finds the id and the method of a frame that [Parse] refused, as far as
// it can be read, so that whoever waits for it can be told.
func Salvage(frame []byte) (id jsontext.Value, method string) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(frame), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if tok, err := dec.ReadToken(); err != nil || tok.Kind() != '{' {
		return nil, ""
	}
	for dec.PeekKind() == '"' {
		tok, err := dec.ReadToken()
		if err != nil {
			break
		}
		name := strings.ToLower(tok.String())
		value, err := dec.ReadValue()
		switch {
		case err != nil:
			return id, method
		case name == "id" && (value.Kind() == '"' || value.Kind() == '0') && len(value) <= 1024:
			id = value.Clone()
		case name == "method":
			method = Text(value)
		}
	}
	return id, method
}

// Request builds a request, or a notification if id is nil.
func Request(id jsontext.Value, method string, params []byte) []byte {
	return Object("jsonrpc", "2.0", "id", id, "method", method, "params", params)
}

// Result builds a response.
func Result(id jsontext.Value, result []byte) []byte {
	return Object("jsonrpc", "2.0", "id", id, "result", result)
}

// Failure builds an error response.
func Failure(id jsontext.Value, code int, text string) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	return Object("jsonrpc", "2.0", "id", id, "error", Object("code", code, "message", text))
}

// Cancellation builds the notification that withdraws a request.
func Cancellation(id jsontext.Value) []byte {
	return Request(nil, "notifications/cancelled", Object("requestId", id))
}
