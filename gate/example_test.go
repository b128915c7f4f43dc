package gate_test

import (
	"context"
	"fmt"

	"picket/gate"
)

func ExampleCheck() {
	d := gate.Check(context.Background(), gate.Event{
		Kind:      gate.Call,
		Tool:      "Bash",
		Arguments: []byte(`{"command": "rm -rf ~"}`),
		Env:       gate.Env{Cwd: "/home/dev/shop", Home: "/home/dev"},
	})
	fmt.Println(d.Action)
	// Output: block
}

func ExampleApply() {
	g, err := gate.New([]byte("personal_data: {allow_email_domains: [corp.io]}"))
	if err != nil {
		panic(err)
	}
	parts := []gate.Part{{Text: "Ask ana@corp.io about bo@client.net"}}
	d := g.Check(context.Background(), gate.Event{Kind: gate.Message, Parts: parts})
	fmt.Println(d.Action, gate.Apply(parts, d.Edits, func(kind string) string { return "<" + kind + ">" })[0])
	// Output: redact Ask ana@corp.io about <email>
}
