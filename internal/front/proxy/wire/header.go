package wire

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
)

// The headers of MCP over HTTP.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
)

// A Mirror knows the headers in which a stateless request repeats parts of its
// body. The zero value is ready, and safe for concurrent use.
type Mirror struct {
	mu    sync.Mutex
	tools map[string][]binding
	bytes int
}

// A binding is an argument that a tool's schema marks with x-mcp-header.
type binding struct {
	header string
	path   []string
}

// Learn reads the schemas in a result of tools/list.
func (h *Mirror) Learn(result []byte) {
	const maxBytes = 16 << 20
	tools, _ := Elements(Get(result, "tools")) // the relay reports a bad list
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tools == nil || h.bytes > maxBytes {
		h.tools, h.bytes = map[string][]binding{}, 0
	}
	for _, tool := range tools {
		name := Text(Get(tool, "name"))
		found := bindings(Get(tool, "inputSchema"), nil)
		if _, known := h.tools[name]; !known {
			h.bytes += len(tool)
		}
		h.tools[name] = found
	}
}

func bindings(schema []byte, path []string) (found []binding) {
	const maxDepth = 16
	if len(path) > maxDepth {
		return nil
	}
	properties, _ := jsondoc.Members(Get(schema, "properties")) // none, if it is no object
	for _, p := range properties {
		inner := append(path[:len(path):len(path)], p.Name)
		if name := Text(Get(p.Value, "x-mcp-header")); name != "" {
			found = append(found, binding{"Mcp-Param-" + name, inner})
		}
		found = append(found, bindings(p.Value, inner)...)
	}
	return found
}

// Headers returns the plain value of each header that m may have. It is nil for one that must be absent.
func (h *Mirror) Headers(m *Message) map[string]*string {
	headers := map[string]*string{HeaderMethod: &m.Method}
	if version := m.Version(); version != "" {
		headers[HeaderVersion] = &version
	}
	switch m.Method {
	case "tools/call", "prompts/get":
		headers[HeaderName] = primitive(m.Params.Get("name"))
	case "resources/read":
		headers[HeaderName] = primitive(m.Params.Get("uri"))
	case "tasks/get", "tasks/update", "tasks/cancel":
		headers[HeaderName] = primitive(m.Params.Get("taskId"))
	}
	if m.Method == "tools/call" {
		h.mu.Lock()
		marked := h.tools[m.Params.Text("name")]
		h.mu.Unlock()
		for _, b := range marked {
			headers[b.header] = primitive(Get(m.Params.Get("arguments"), b.path...))
		}
	}
	return headers
}

func primitive(value jsontext.Value) *string {
	switch value.Kind() {
	case '"':
		return new(Text(value))
	case 't', 'f':
		return new(string(value))
	case '0':
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return new(strconv.FormatInt(int64(n), 10))
		}
	}
	return nil
}

const encodedStart, encodedEnd = "=?base64?", "?="

func isEncoded(value string) bool {
	return len(value) >= len(encodedStart+encodedEnd) && strings.HasPrefix(value, encodedStart) && strings.HasSuffix(value, encodedEnd)
}

// EncodeHeader spells any text so that it stays one header's value.
func EncodeHeader(text string) string {
	if isEncoded(text) || strings.TrimSpace(text) != text || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
	}
	return text
}

// DecodeHeader undoes [EncodeHeader].
func DecodeHeader(value string) (string, error) {
	if !isEncoded(value) {
		return value, nil
	}
	text, err := base64.StdEncoding.DecodeString(value[len(encodedStart) : len(value)-len(encodedEnd)])
	return string(text), err
}
