// Package mcptools offers the gateway as an MCP server. Start at [New].
package mcptools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/front/plan"
	"picket/internal/jsondoc"
)

// recent wraps a list, since structured content must be an object.
type recent struct {
	Result []gateway.Decision `json:"result"`
}

// New returns the MCP server of s.
func New(s *gateway.Service) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "picket", Version: config.Version}, &mcp.ServerOptions{
		Instructions: "picket checks text on this machine. Call check_message before sending or acting on text that may hold personal data, secrets or harm.",
		// The lists never change, so no client needs to hold a stream open.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
	})
	tool(server, "check_message", "Check a text for personal data, secrets, hidden text, toxic content and jailbreaks. "+
		"Returns allow, redact (with the masked text) or block, the reasons, and the timing.", s.NewMessage(),
		func(ctx context.Context, arrived time.Time, m gateway.Message) (gateway.Checked, error) {
			return s.CheckMessage(ctx, "mcp", arrived, m)
		})
	tool(server, "governance_status", "Counts of verdicts, lag, and the share of checks on time since this server started, hook decisions included.", struct{}{},
		func(context.Context, time.Time, struct{}) (gateway.Status, error) { return s.Status(), nil })
	tool(server, "recent_decisions", "The latest decisions, the newest last. They hold no checked text.", gateway.Count{Limit: 20},
		func(_ context.Context, _ time.Time, c gateway.Count) (recent, error) {
			decisions, err := s.Recent(c)
			return recent{decisions}, err
		})
	tool(server, "decision_matrix", "Say whether a workflow can check everything, needs adaptive checking, more capacity or a better detector. "+
		"Breaking loads are simulated with costs measured on this machine.", plan.NewWorkflow(),
		func(_ context.Context, _ time.Time, w plan.Workflow) (plan.Matrix, error) { return s.Planner.Decide(w) })
	tool(server, "simulate_load", "Compare checking everything with the deadline-aware policies at a load, on a simulated clock with costs measured on this machine.", plan.NewLoad(),
		func(_ context.Context, _ time.Time, l plan.Load) (plan.Simulation, error) {
			return s.Planner.Simulate(l)
		})

	resource(server, "status", "What governance_status returns.", func() (any, error) { return s.Status(), nil })
	resource(server, "policy", "The checks, which of them are mandatory, and how a verdict is reached.", func() (any, error) { return s.Describe() })
	return server
}

// tool adds a read-only tool. The SDK's typed tools are not used: they decode a
// text three times, let the last of two equal keys win, and quote values in errors.
func tool[In, Out any](server *mcp.Server, name, description string, defaults In, run func(context.Context, time.Time, In) (Out, error)) {
	call := func(ctx context.Context, arguments []byte) ([]byte, error) {
		in, arrived := defaults, time.Now()
		if len(arguments) > 0 && string(arguments) != "null" {
			if err := jsondoc.UnmarshalKnown(arguments, &in); err != nil {
				return nil, fmt.Errorf("arguments: %w", err)
			}
		}
		out, err := run(ctx, arrived, in)
		if err != nil {
			return nil, err
		}
		return jsondoc.Marshal(out)
	}
	server.AddTool(&mcp.Tool{
		Name: name, Description: description, InputSchema: InputSchema(defaults), OutputSchema: Schema[Out](),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		out, err := call(ctx, request.Params.Arguments)
		if err != nil {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}, nil
		}
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(out), Content: []mcp.Content{&mcp.TextContent{Text: string(out)}}}, nil
	})
}

// Schema describes the JSON form of T.
func Schema[T any]() *jsonschema.Schema {
	anyJSON := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[jsontext.Value](): {}}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: anyJSON})
	if err != nil {
		panic(err) // T is one of our own types
	}
	return schema
}

// InputSchema is the [Schema] of arguments, with their defaults.
func InputSchema[T any](defaults T) *jsonschema.Schema {
	schema := Schema[T]()
	encoded, _ := jsondoc.Marshal(defaults) // plain numbers and strings
	values, _ := jsondoc.Members(encoded)
	for name, property := range schema.Properties {
		if len(property.Types) > 0 { // a pointer only tells "missing" from "empty"
			property.Type, property.Types = property.Types[1], nil
		} else {
			property.Default = json.RawMessage(values.Get(name))
		}
	}
	return schema
}

func resource(server *mcp.Server, name, description string, read func() (any, error)) {
	const mimeType = "application/json"
	uri := "governance://" + name
	server.AddResource(&mcp.Resource{URI: uri, Name: name, Description: description, MIMEType: mimeType},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			value, err := read()
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", uri, err)
			}
			text, err := jsondoc.Marshal(value)
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: mimeType, Text: string(text)}}}, err
		})
}
