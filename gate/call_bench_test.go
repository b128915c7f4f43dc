package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"picket/gate"
	"picket/internal/jsondoc"
)

func BenchmarkLargeCall(b *testing.B) {
	var rows, source strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&rows, `{"sku":"w-%d","price":%d,"itemName":"widget no. %d","note":"in stock since spring"},`, i, i%90, i)
		fmt.Fprintf(&source, "def handler_%d(request):\n    return render(request, \"page.html\", {\"count\": %d})\n", i, i)
	}
	for name, e := range map[string]gate.Event{
		"fields":   {Tool: "mcp__sheet__add_rows", Arguments: []byte(`{"rows":[` + rows.String() + `{}]}`)},
		"document": {Tool: "Bash", Arguments: fmt.Appendf(nil, `{"command":%s}`, jsondoc.Quote("cat > views.py <<'EOF'\n"+source.String()+"EOF"))},
	} {
		b.Run(name, func(b *testing.B) {
			e.Kind, e.Deadline = gate.Call, 1 // no time for the encoder
			b.SetBytes(int64(len(e.Arguments)))
			for b.Loop() {
				if d := gate.Check(b.Context(), e); d.Action != gate.Pass {
					b.Fatal(d.Reasons())
				}
			}
		})
	}
}
