package relay

import (
	"context"
	"testing"

	"picket/internal/config"
	"picket/internal/guard"
)

// BenchmarkSmallCall is a call and its result without the pipes; tools/proxybench has them.
func BenchmarkSmallCall(b *testing.B) {
	dir := b.TempDir()
	s := &Screen{Guard: guard.Open(config.Settings{Home: dir, Policy: dir + "/none", StateDir: dir}), Server: "s", Session: "bench", Cwd: dir}
	client, server := newEnd(nil), newEnd(nil)
	go s.Run(context.Background(), client, server)
	defer client.Close()
	call, result := req(1, "tools/call", `"name":"get_order","arguments":{"order":"A-1"}`), res(1, text("order 1: shipped, 3 items, 2 parcels"))
	b.ReportAllocs()
	for b.Loop() {
		client.say(call)
		<-server.out
		server.say(result)
		<-client.out
	}
}
