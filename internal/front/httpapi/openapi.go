package httpapi

import (
	"github.com/google/jsonschema-go/jsonschema"

	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/front/mcptools"
)

type object = map[string]any

// openAPI describes the routes of [API]. Its schemas come from the types that the routes use.
func openAPI(service *gateway.Service) object {
	content := func(schema any) object { return object{"application/json": object{"schema": schema}} }
	named := func(name string) object { return object{"$ref": "#/components/schemas/" + name} }
	operation := func(id, summary string, in, out any) object {
		op := object{"operationId": id, "summary": summary, "responses": object{
			"200":     object{"description": "OK", "content": content(out)},
			"default": object{"description": "Not checked: 400, 401, 403, 413 or 503", "content": content(named("Problem"))},
		}}
		if in != nil {
			op["requestBody"] = object{"required": true, "content": content(in)}
		}
		return op
	}
	anyObject := object{"type": "object"}
	health := operation("health", "Whether the service can check events", nil, anyObject)
	health["security"] = []object{}
	metrics := operation("metrics", "Prometheus metrics", nil, nil)
	metrics["responses"].(object)["200"] = object{"description": "OK", "content": object{"text/plain": object{"schema": object{"type": "string"}}}}
	hook := operation("hook", "Answer a client's HTTP hook in its own dialect", anyObject, anyObject)
	hook["parameters"] = []object{
		{"name": "client", "in": "query", "description": "The client, where the payload does not say", "schema": object{"type": "string"}},
		{"name": "event", "in": "query", "description": "The event, where the payload cannot be read", "schema": object{"enum": []string{"pre", "post"}}},
	}
	paths := object{
		"/check":        object{"post": operation("check", "Check a message, as check_message does", named("Message"), named("Checked"))},
		"/status":       object{"get": operation("status", "What governance_status returns", nil, named("Status"))},
		hookPath:        object{"post": hook},
		"/mcp":          object{"post": operation("mcp", "The MCP tools over Streamable HTTP", anyObject, anyObject)},
		healthPath:      object{"get": health},
		"/metrics":      object{"get": metrics},
		"/openapi.json": object{"get": operation("openapi", "This description", nil, anyObject)},
	}
	for _, kind := range kinds {
		paths["/v1/"+string(kind)] = object{"post": operation(string(kind), "Check a "+string(kind), named("Event"), named("Decision"))}
	}
	message, events := mcptools.InputSchema(service.NewMessage()), mcptools.Schema[event]()
	meta := events.Properties["meta"]
	events.Required, meta.Required = nil, nil // which are needed depends on the kind
	for _, lenient := range []*jsonschema.Schema{message, events, meta} {
		lenient.AdditionalProperties = nil
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "picket", "version": config.Version}, "paths": paths,
		"security": []object{{}, {"token": []string{}}},
		"components": object{
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"schemas": object{
				"Message": message, "Checked": mcptools.Schema[gateway.Checked](), "Status": mcptools.Schema[gateway.Status](),
				"Event": events, "Decision": mcptools.Schema[decision](), "Problem": mcptools.Schema[problem](),
			},
		},
	}
}
