package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"picket/internal/jsondoc"
)

// FuzzParse checks that Go's standard parser, which folds case and takes the last
// of two keys, reads the same call from whatever Parse accepts.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":1}}}`,
		`[{"id":"1","result":{}},{"id":null,"error":{"code":1}}]`,
		`{"id":1,"METHOD":"a"}`, `{"method":"a","params":{"nAme":"b"}}`, `{"method":"a","m\u0065thod":"b"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, frame string) {
		id, _ := Salvage([]byte(frame))
		messages, batch, err := Parse([]byte(frame))
		if err != nil {
			return
		}
		if !batch && Key(id) != Key(messages[0].ID) {
			t.Errorf("salvaged the id %s from %s", id, frame)
		}
		for _, m := range messages {
			var other struct {
				Method string
				Params struct{ Name, Arguments json.RawMessage }
			}
			_ = json.Unmarshal(m.Raw, &other) // params of another type stay empty
			if !bytes.Equal(other.Params.Name, m.Params.Get("name")) || !bytes.Equal(other.Params.Arguments, m.Params.Get("arguments")) ||
				(other.Method == "tools/call") != (m.Method == "tools/call") {
				t.Errorf("%s is read as %+v by another parser", m.Raw, other)
			}
		}
	})
}

func FuzzSet(f *testing.F) {
	f.Add(` { "a" : 1 , "b" : [2] , "c":{} } `, "a", false)
	f.Add(`{"a":1,"b":2}`, "a", true)
	f.Add(`{"a":1, "b":2 }`, "b", true)
	f.Add(`{ }`, "new", false)
	f.Fuzz(func(t *testing.T, doc, name string, remove bool) {
		var want, got map[string]json.RawMessage
		if _, err := jsondoc.Members([]byte(doc)); err != nil || json.Unmarshal([]byte(doc), &want) != nil || strings.ContainsFunc(doc+name, func(r rune) bool { return r > '~' }) {
			return
		}
		value := []byte(`"v"`)
		if want[name] = value; remove {
			value = nil
			delete(want, name)
		}
		edited := Set([]byte(doc), value, name)
		if err := json.Unmarshal(edited, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s (%v)", doc, edited, err)
		}
	})
}

func TestStreamWritesOneLine(t *testing.T) {
	for frame, want := range map[string]string{
		"{}\n": "{}\n", "{}\r\n": "{}\r\n", "{}": "{}\n", "{\n}": "{ }\n",
		"{\"a\":\r{\"method\":\"hidden\"}\r}\n": "{\"a\": {\"method\":\"hidden\"} }\n",
	} {
		var out strings.Builder
		if err := NewStream(nil, &out).Send([]byte(frame)); err != nil || out.String() != want {
			t.Errorf("%q: wrote %q (%v), want %q", frame, out.String(), err, want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	for _, seed := range []string{"plain", " padded", "a\r\nX-Other: 1", "世界", "=?base64?aGk=?=", "=?base64?="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := EncodeHeader(text)
		if back, err := DecodeHeader(strings.TrimSpace(value)); err != nil || back != text || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%q became %q and then %q (%v)", text, value, back, err)
		}
	})
}
