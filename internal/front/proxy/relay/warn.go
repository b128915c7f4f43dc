package relay

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

// Each function here puts a warning into one kind of document, where a model
// will read it and the client will still accept the whole. Nil means that there
// is no such place.

// prefix puts text before the string that is doc's member name.
func prefix(doc []byte, name, text string) []byte {
	if old := wire.Text(wire.Get(doc, name)); old != "" {
		text += "\n" + old
	}
	return wire.Set(doc, jsondoc.Quote(text), name)
}

// add returns array with element: first if it is a warning, and last if it only explains.
func add(array jsontext.Value, element []byte, first bool) []byte {
	switch {
	case wire.IsEmpty(array):
		return wire.Array(element)
	case array.Kind() != '[':
		return nil
	case first:
		return wire.Prepend(array, element)
	}
	return wire.Append(array, element)
}

func warnError(doc []byte, w warning) []byte { return prefix(doc, "message", w.text) }

func warnAsk(method string, params []byte, w warning) []byte {
	switch {
	case !w.urgent:
		return params
	case method == "sampling/createMessage":
		return prefix(params, "systemPrompt", w.text)
	case method == "elicitation/create":
		return prefix(params, "message", w.text)
	}
	return params
}

// warnResult handles the result of method, which call started.
func (s *Screen) warnResult(method string, call *request, doc []byte, w warning) []byte {
	top, err := wire.Exact(doc, "content", "structuredContent", "contents", "messages", "result", "error", "inputRequests")
	if err != nil {
		return nil
	}
	inputs, _ := top.Object("inputRequests")
	const maxInputs = 64 // each edit copies the document
	if len(inputs) > maxInputs {
		return nil
	}
	for _, input := range inputs {
		if params := wire.Get(input.Value, "params"); params != nil {
			if params = warnAsk(wire.Text(wire.Get(input.Value, "method")), params, w); params == nil {
				return nil
			}
			doc = wire.Set(doc, params, "inputRequests", input.Name, "params")
		}
	}
	if len(inputs) > 0 {
		top, _ = jsondoc.Members(doc) // the edits have moved them
	}
	kind := top.Text("resultType")
	interim := method != "tasks/result" && (call.stateless && (kind == "input_required" || kind == "task") || call.asTask && method == "tools/call") &&
		!holds(top, "content", "structuredContent", "contents", "messages")
	var member string
	var inner []byte
	switch {
	case holds(top, "result") && (interim || method == "tasks/get"):
		member, inner = "result", s.warnResult("tasks/result", call, top.Get("result"), w)
	case holds(top, "error") && (interim || method == "tasks/get"):
		member, inner = "error", warnError(top.Get("error"), w)
	case interim && top.Get("task") != nil:
		member, inner = "task", prefix(top.Get("task"), "statusMessage", w.text)
	case interim && kind == "input_required":
		return doc
	case method == "tools/call" && !interim, method == "tasks/result":
		return s.warnTool(call, doc, top, w)
	case method == "resources/read":
		note := wire.Object("uri", wire.Get(call.arguments, "uri"), "mimeType", "text/plain", "text", w.text)
		member, inner = "contents", add(top.Get("contents"), note, w.urgent)
	case method == "prompts/get":
		member, inner = "messages", add(top.Get("messages"), wire.Object("role", "user", "content", textBlock(w.text)), true)
	default:
		return prefix(doc, "statusMessage", w.text)
	}
	if inner == nil {
		return nil
	}
	return wire.Splice(doc, top, member, inner)
}

// warnTool handles a tool's result. Some clients show the model only its text,
// some only its structured part, and some refuse a part that breaks the tool's schema.
func (s *Screen) warnTool(call *request, doc []byte, top jsondoc.Object, w warning) []byte {
	structured, original := top.Get("structuredContent"), top.Get("content")
	content, plain := []byte(original), structured == nil || structured.Kind() == 'n'
	if !plain && wire.IsEmpty(original) {
		// With our block there, a client would no longer fall back on the structured part.
		content = wire.Array(textBlock(string(structured)))
	}
	if content = add(content, textBlock(w.text), w.urgent); content == nil {
		return nil
	} else if plain {
		return wire.Splice(doc, top, "content", content)
	}
	fits := validator(s.tool(call.tool).outputSchema)
	if !w.urgent && fits(structured) {
		return wire.Splice(doc, top, "content", content)
	}
	if w.urgent {
		for _, with := range []func(jsontext.Value, string) []byte{withMember, withPrefix} {
			if warned := with(structured, w.text); warned != nil && fits(warned) {
				return wire.Set(wire.Splice(doc, top, "structuredContent", warned), content, "content")
			}
		}
	}
	// Only an error may lack the structured part, and every client shows an error's text.
	if !wire.IsEmpty(original) {
		content = wire.Append(content, textBlock(string(structured)))
	}
	content = wire.Append(content, textBlock(s.Guard.Signer.Write("marked this result as an error only because its edits do not fit the tool's output schema; the call did run.")))
	return wire.Set(wire.Set(wire.Splice(doc, top, "structuredContent", nil), []byte("true"), "isError"), content, "content")
}

func withMember(structured jsontext.Value, text string) []byte {
	if structured.Kind() != '{' {
		return nil
	}
	edited := jsontext.Value(wire.Prepend(structured, append([]byte(`"picket_warning":`), jsondoc.Quote(text)...)))
	if jsondoc.Walk(edited, nil) != nil {
		return nil // the server has taken the name
	}
	return edited
}

// withPrefix puts text before the longest string, which is the likeliest to be free prose.
func withPrefix(structured jsontext.Value, text string) []byte {
	var longest jsondoc.String
	err := jsondoc.Walk(structured, func(s jsondoc.String) {
		if !s.Name && len(s.Text) > len(longest.Text) && strings.ContainsFunc(s.Text, func(r rune) bool { return r == ' ' || r > '~' }) {
			longest = s
		}
	})
	if err != nil || longest.Text == "" {
		return nil
	}
	return jsondoc.Replace(structured, []jsondoc.String{longest}, []string{text + "\n" + longest.Text})
}
