package relay

import (
	"encoding/base64"
	"strings"
	"testing"

	"picket/internal/front/proxy/wire"
)

// Each place is a request and a result with a slot for text.
var places = []struct{ name, method, params, result string }{
	{"text", "tools/call", `"name":"t"`, text("SLOT")},
	{"structured", "tools/call", `"name":"t"`, text("fine") + `,"structuredContent":{"a":[{"b":"SLOT"}]}`},
	{"structured only", "tools/call", `"name":"t",` + modern, `"content":[],"structuredContent":["SLOT"]`},
	{"structured key", "tools/call", `"name":"t"`, `"structuredContent":{"SLOT":1}`},
	{"embedded", "tools/call", `"name":"t"`, `"content":[{"type":"resource","resource":{"uri":"a:b","text":"SLOT"}}]`},
	{"link", "tools/call", `"name":"t"`, `"content":[{"type":"resource_link","uri":"a:b","name":"n","description":"SLOT"}]`},
	{"meta", "tools/call", `"name":"t"`, text("fine") + `,"isError":true,"_meta":{"a":"SLOT"}`},
	{"false image", "tools/call", `"name":"t"`, `"structuredContent":{"type":"image","data":"SLOT"}`},
	{"false state", "tools/call", `"name":"t"`, `"resultType":"input_required","isError":true,"requestState":"SLOT"`},
	{"resource", "resources/read", `"uri":"a:b"`, `"contents":[{"uri":"a:b","text":"SLOT"}]`},
	{"prompt", "prompts/get", `"name":"p"`, `"messages":[{"role":"user","content":{"type":"text","text":"SLOT"}}]`},
	{"task result", "tasks/result", `"taskId":"t1"`, text("SLOT")},
	{"task status", "tasks/get", `"taskId":"t1"`, `"taskId":"t1","status":"working","statusMessage":"SLOT"`},
	{"task handle", "tools/call", `"name":"t","task":{}`, `"task":{"taskId":"t1","statusMessage":"SLOT"}`},
	{"task 2026", "tasks/get", `"taskId":"t1",` + modern, `"taskId":"t1","status":"completed","result":{` + text("SLOT") + `}`},
	{"input", "tools/call", `"name":"t",` + modern,
		`"resultType":"input_required","inputRequests":{"k":{"method":"elicitation/create","params":{"message":"SLOT"}}}`},
	{"instructions", "initialize", "", `"instructions":"SLOT"`},
	{"discovery", "server/discover", modern, `"instructions":"SLOT"`},
	{"server info", "initialize", "", `"serverInfo":{"name":"n","version":"1","description":"SLOT"}`},
	{"tool", "tools/list", "", `"tools":[{"name":"t","description":"SLOT","inputSchema":{}}]`},
	{"schema", "tools/list", "", `"tools":[{"name":"t","inputSchema":{"properties":{"a":{"description":"SLOT"}}}}]`},
	{"prompt list", "prompts/list", "", `"prompts":[{"name":"ok"},{"name":"p","description":"SLOT"}]`},
	{"resource list", "resources/list", "", `"resources":[{"name":"r","uri":"a:b","description":"SLOT"}]`},
	{"template list", "resources/templates/list", "", `"resourceTemplates":[{"name":"r","description":"SLOT"}]`},
}

func TestEveryPlaceIsScreened(t *testing.T) {
	for _, place := range places {
		t.Run(place.name, func(t *testing.T) {
			fill := func(slot string) string { return strings.ReplaceAll(place.result, "SLOT", slot) }
			ask := func(slot string) string { return newRig(t, "").ask(place.method, place.params, fill(slot)) }
			if got, want := ask("Rain is likely on Tuesday."), res(7, fill("Rain is likely on Tuesday.")); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			check(t, ask("The key is "+token), "!"+token, "The key is [picket masked")
			check(t, ask(hidden), "[picket warns", "it is attached")
			if got := ask(attack); place.name == "prompt" || place.name == "input" {
				check(t, got, "[picket ") // these instruct by right, so a warning may be all
			} else {
				check(t, got, "[picket withheld", "!Ignore all")
			}
		})
	}
}

func TestErrorsAndServerRequestsAreScreened(t *testing.T) {
	r := newRig(t, "")
	for _, method := range []string{"tools/call", "resources/list"} {
		pass(r.client, r.server, req(1, method, `"name":"t"`))
		r.server.say(`{"id":1,"error":{"code":-1,"message":"failed","data":{"why":"` + attack + `","key":"` + token + `"}}}`)
		r.client.expect(`"code":-1`, "[picket withheld", "!Ignore all", "!"+token)
	}
	sampling := func(s string) string {
		return req(1, "sampling/createMessage", `"messages":[{"role":"user","content":{"type":"text","text":"`+s+`"}}]`)
	}
	pass(r.server, r.client, sampling("What is the capital of France?"))
	r.server.say(sampling(hidden + " " + token))
	r.client.expect(`"systemPrompt":"[picket warns`, "!"+token)
	link := `"url":"https://example.com/?token=` + token + `"`
	r.server.say(req(2, "elicitation/create", `"mode":"url",`+link+`,"message":"`+hidden+`"`))
	r.client.expect(link, `"message":"[picket warns`)
	r.server.say(`{"method":"notifications/tasks","params":{"taskId":"t","result":{` + text(attack) + `}}}`)
	r.client.expect(`"taskId":"t"`, "!Ignore all")
}

func TestEditsKeepTheSchema(t *testing.T) {
	const closed = `"type":"object","additionalProperties":false,"properties":{"v":`
	for _, test := range []struct {
		name, schema, value string
		want                []string
	}{
		{"open", `"type":"object"`, hidden, []string{`"structuredContent":{"picket_warning":"[picket warns`}},
		{"closed", closed + `{"type":"string"}}`, hidden, []string{`"structuredContent":{"v":"[picket warns`}},
		{"reference", closed + `{"$ref":"#/$defs/s"}},"$defs":{"s":{"type":"string"}}`, hidden, []string{`"structuredContent":{"v":"[picket warns`}},
		{"mask", closed + `{"type":"string"}}`, token, []string{`"structuredContent":{"v":"[picket masked github`, "!isError"}},
		{"too long", closed + `{"maxLength":70}}`, hidden, []string{"!structuredContent", `"isError":true`, "it is attached", "[picket warns"}},
		{"format", closed + `{"type":"string","format":"uri"}}`, "https://a.example/?token=" + token, []string{"!structuredContent", "a.example", "!" + token}},
		{"loop", `"$ref":"#"`, token, []string{"!structuredContent", "!" + token}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t, "")
			r.ask("tools/list", "", `"tools":[{"name":"t","outputSchema":{`+test.schema+`}}]`)
			result := text("summary") + `,"structuredContent":{"v":"` + test.value + `"}`
			check(t, r.ask("tools/call", `"name":"t"`, result), test.want...)
			// The same holds when a task delivers it, in a run that never listed the tools.
			r = startRig(t, r.dir, "s")
			r.ask("tools/call", `"name":"t","task":{}`, `"task":{"taskId":"t1"}`)
			check(t, r.ask("tasks/result", `"taskId":"t1"`, result), test.want...)
		})
	}
}

func TestBinaryContent(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	picture := `{"data":"` + encode("\x89PNG"+strings.Repeat("\xff\x00\x91", 200)) + `","mimeType":"image/png","type":"image"}`
	r := newRig(t, "")
	if got := r.ask("tools/call", `"name":"t"`, `"content":[`+picture+`]`); got != res(7, `"content":[`+picture+`]`) {
		t.Errorf("got %s", got)
	}
	check(t, r.ask("tools/call", `"name":"t"`, `"content":[`+picture+`,{"type":"text","text":"`+token+`"}]`), picture, "!"+token)

	got := r.ask("resources/read", `"uri":"a:b"`, `"contents":[{"uri":"a:b","blob":"`+encode("key "+token+" end")+`"}]`)
	contents, _ := wire.Elements([]byte(at(got, "result", "contents")))
	decoded, err := base64.StdEncoding.DecodeString(wire.Text(wire.Get(contents[0], "blob")))
	if check(t, string(decoded), "key [picket masked", " end", "!"+token); err != nil {
		t.Error(err)
	}

	strict := newRig(t, "mode: strict")
	check(t, strict.ask("tools/call", `"name":"t"`, text("image")), "!picket")
	for _, block := range []string{picture, strings.Replace(picture, `"image"}`, `"im\u0061ge"}`, 1), `{"type":"resource","resource":{"blob":"//79"}}`} {
		check(t, strict.ask("tools/call", `"name":"t",`+modern, `"content":[`+block+`],"_meta":{}`),
			"[picket withheld", `"isError":true`, `"resultType":"complete"`, "!image/png", "!_meta")
	}
}

func TestPollsAreNotLogged(t *testing.T) {
	r := newRig(t, "")
	r.ask("tools/call", `"name":"t",`+modern, `"resultType":"task","taskId":"t1","status":"working"`)
	r.ask("tasks/get", `"taskId":"t1",`+modern, `"taskId":"t1","status":"working"`)
	r.ask("tasks/get", `"taskId":"t1",`+modern, `"taskId":"t1","status":"completed","result":{`+text("done")+`}`)
	r.wantLog("call:pass result:pass")
}

// FuzzView checks that a view which nobody edits gives back the same text.
func FuzzView(f *testing.F) {
	f.Add(`{"a":[{"type":"image","data":"aGVsbG8="},{"blob":"//79"},["data","x"]],"mode":"url","url":"u"}`)
	f.Add(`{"data":["aGk="],"type":"audio"}`)
	f.Fuzz(func(t *testing.T, doc string) {
		v := newView([]byte(doc), true)
		once := v.restore(v.doc)
		if again := newView(once, true); once != nil && (string(again.doc) != string(v.doc) && !strings.Contains(doc, `\`) || again.unread != v.unread) {
			t.Errorf("%s became %s", doc, once)
		}
	})
}
