package mcptools

import (
	"bytes"
	"encoding/json"
	"testing"
)

// Every line is either a message or gets one well-formed error.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":"a\u0000","params":{"a":1,"a":2}}`,
		`[{"id":1}]`, `{"id":{"x":1},"method":3}`, `{"id`, `{"id":"` + "\xff" + `",`, "junk",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var out bytes.Buffer
		c := newStdio(&out)
		var answer struct{ Error *struct{ Code int } }
		if c.decode(line, nil) != nil {
			if out.Len() > 0 {
				t.Fatalf("a message was also answered with %s", &out)
			}
		} else if json.Unmarshal(out.Bytes(), &answer) != nil || answer.Error == nil || bytes.Count(out.Bytes(), []byte("\n")) != 1 {
			t.Fatalf("got %q", &out)
		}
	})
}
