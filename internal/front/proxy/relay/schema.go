package relay

import (
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// validator returns a test of whether a client will accept an edited document
// under schema. Where that cannot be told, the answer is no.
func validator(schema []byte) func(doc []byte) bool {
	if schema == nil {
		return func([]byte) bool { return true }
	}
	resolved := resolve(schema)
	return func(doc []byte) bool {
		var value any
		return resolved != nil && json.Unmarshal(doc, &value) == nil && resolved.Validate(value) == nil
	}
}

func resolve(text []byte) *jsonschema.Resolved {
	f := flattener{budget: 5000}
	if json.Unmarshal(text, &f.root) != nil {
		return nil
	}
	flat, err := json.Marshal(f.flatten(f.root))
	var schema jsonschema.Schema
	if err != nil || f.budget < 0 || json.Unmarshal(flat, &schema) != nil {
		return nil
	}
	resolved, _ := schema.Resolve(nil) // nil after an error
	return resolved
}

// A flattener copies a schema with its references written out. The schema is the
// server's, and the library would follow a loop of references until the stack ends.
type flattener struct {
	root   any
	budget int // the nodes still to be copied; below 0 the copy is of no use
}

func (f *flattener) flatten(node any) any {
	if f.budget--; f.budget < 0 {
		return nil
	}
	switch node := node.(type) {
	case []any:
		out := make([]any, len(node))
		for i, element := range node {
			out[i] = f.flatten(element)
		}
		return out
	case map[string]any:
		out := map[string]any{}
		var also []any
		for key, value := range node {
			text, isText := value.(string)
			switch {
			case key == "$defs" || key == "definitions" && node["type"] != nil || key == "$id" && isText:
			case isText && (key == "$ref" || key == "$dynamicRef"):
				also = append(also, f.flatten(f.lookup(text)))
			case isText && key == "format":
				// The library ignores formats and clients do not. No format admits a notice.
				also = append(also, map[string]any{"not": map[string]any{"type": "string", "pattern": `\[picket `}})
			default:
				out[key] = f.flatten(value)
			}
		}
		if own, _ := out["allOf"].([]any); also != nil {
			out["allOf"] = append(own, also...)
		}
		return out
	}
	return node
}

func (f *flattener) lookup(ref string) any {
	path := strings.Split(ref, "/")
	node := f.root
	for _, name := range path[1:] {
		object, _ := node.(map[string]any)
		node = object[name]
	}
	if path[0] != "#" || node == nil {
		f.budget = -1
	}
	return node
}
