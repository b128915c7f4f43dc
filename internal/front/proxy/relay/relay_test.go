package relay

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestHarmlessTrafficKeepsItsBytes(t *testing.T) {
	r := newRig(t, "")
	c, s := r.client, r.server
	pass(c, s, `{ "params": {"arguments":{"n":1.50,"s":"\u00e9"},"name":"echo","future":1}, "id":"1", "method":"tools/call", "x":[] }`+"\r\n")
	pass(c, s, req(1, "tools/call", `"name":"echo","_meta":{"progressToken":1}`))
	pass(s, c, `{"method":"notifications/progress","params":{"progressToken":1,"progress":1}}`)
	pass(s, c, req(1, "roots/list", "")) // each direction has its own ids
	pass(c, s, res(1, `"roots":[]`))
	pass(s, c, res(`"1"`, text("one")+`,"structuredContent":{"Path":"a","PATH":"b"}`))
	pass(c, s, `{"method":"notifications/cancelled","params":{"requestId":1}}`)
	pass(s, c, res(1, text("late")))
	pass(c, s, req(2, "vendor/unknown", `"a":null`))
	pass(s, c, res("2.0", `"b":1`))
	pass(c, s, req(3, "server/discover", modern))
	pass(s, c, `{"id":3,"error":{"code":-32601,"message":"Method not found"}}`)
	pass(c, s, "[ "+req(4, "ping", "")+" , "+req(5, "tools/call", `"name":"echo"`)+" ]\n")
	pass(s, c, "["+res(5, text("five"))+", "+res(4, "")+"]")
	r.wantLog("call:pass call:pass result:pass result:pass call:pass result:pass")
}

func TestAmbiguousCallsAreRefused(t *testing.T) {
	for _, frame := range []string{
		req(1, "tools/call", `"name":"echo","name":"denied"`),
		req(1, "tools/call", `"name":"echo","Name":"denied"`),
		req(1, "tools/call", `"name":"echo","ARGUMENTS":{"a":1}`),
		req(1, "tools/call", `"name":"echo","argumentſ":{"a":1}`),
		req(1, "tools/call", `"name":"echo","arguments":{"a":{"b":1,"b":2}}`),
		req(1, "tools/call", `"name":["denied"]`),
		`{"id":1,"method":"tools/call","params":["denied"]}`,
		`{"id":1,"Method":"tools/call","params":{"name":"denied"}}`,
		`{"id":1,"method":"ping","result":{}}`,
		req(1, "ping", "") + req(2, "tools/call", `"name":"denied"`),
		overlong + `{"id":1,"method":"tools/call","params":{"name":"ec`,
	} {
		r := newRig(t, holdPolicy)
		r.client.say(frame)
		r.client.expect(`"id":1`, "[picket blocked")
		r.quiet()
		r.wantLog("call:block")
	}
}

func TestBatchesAreScreenedMemberByMember(t *testing.T) {
	r := newRig(t, holdPolicy)
	r.client.say("[" + req(1, "tools/call", `"name":"denied"`) + "," + req(2, "tools/call", `"name":"echo"`) + `,{"method":"tools/call","params":{"name":"denied"}}]`)
	r.server.expect(`[{"jsonrpc":"2.0","id":2`, "!denied")
	r.client.expect(`[{"jsonrpc":"2.0","id":1`, "[picket blocked")
	r.server.say("[" + res(2, text(token)) + "," + res(1, text("stray")) + "]")
	r.client.expect(`"id":2`, "!"+token, "!stray")
	r.client.say(`[[` + req(3, "tools/call", `"name":"denied"`) + `]]`)
	r.client.expect(`"id":null`, "-32700")
	r.quiet()
}

func TestOnlyTheFirstResponseToARequestCounts(t *testing.T) {
	r := newRig(t, "")
	pass(r.client, r.server, req(1, "tools/call", `"name":"echo"`))
	r.client.say(req(1, "ping", ""))
	r.client.expect("still open")
	r.server.say(res(`"1"`, text("wrong id")))
	r.server.say(res(9, text("no request")))
	r.server.say("Listening with " + token + "\n")
	pass(r.server, r.client, res(1, text("first")))
	r.server.say(res(1, text("second")))
	r.quiet()
	check(t, r.reports.String(), "no open request", "Listening with", "!"+token)
}

func TestUnreadableResponsesAreAnswered(t *testing.T) {
	r := newRig(t, "")
	for id := range 3 {
		pass(r.client, r.server, req(id, "tools/call", `"name":"echo"`))
	}
	r.server.say(`{"result":{"content":[],` + text(attack) + `},"id":0}`)
	r.client.expect(`"id":0`, "duplicate", `"isError":true`, "!Ignore all")
	// With its id beyond the limit, a response is known only when the others have come.
	r.server.say(overlong + `{"result":{"content":[{"text":"aaa`)
	pass(r.server, r.client, res(2, text("small")))
	r.client.expect(`"id":1`, "64 MiB")
}

func TestShadowModeChangesNothing(t *testing.T) {
	r := newRig(t, "mode: shadow\n"+holdPolicy)
	pass(r.client, r.server, req(1, "tools/call", `"name":"denied"`))
	pass(r.server, r.client, res(1, text(attack+token)))
	pass(r.client, r.server, req(2, "tools/list", ""))
	pass(r.server, r.client, res(2, `"tools":[{"name":"a","description":"`+attack+`"}]`))
	r.wantLog("call:would block result:would withhold description:would withhold")
}

func TestABrokenPolicyStopsCalls(t *testing.T) {
	r := newRig(t, "mode: [")
	r.client.say(req(1, "tools/call", `"name":"echo"`))
	r.client.expect("the policy is broken")
	r.quiet()
}

func TestASilentServerCannotGrowTheTable(t *testing.T) {
	r := newRig(t, "")
	for id := range 2 * maxCancelled {
		pass(r.client, r.server, req(-1-id, "ping", ""))
		pass(r.client, r.server, fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, -1-id))
	}
	for id := range maxOpen - maxCancelled {
		pass(r.client, r.server, req(id, "ping", ""))
	}
	r.client.say(req(`"more"`, "ping", ""))
	r.client.expect("too many requests")
	pass(r.server, r.client, res(0, ""))
	pass(r.client, r.server, req(`"more"`, "ping", ""))
}

func TestPumpOrder(t *testing.T) {
	// Each frame is "lane name milliseconds".
	for _, test := range []struct{ frames, want string }{
		{"a 1 5,b 2 0,c 3 9", "123"},
		{"a 1 500,b 2 0,c 3 0", "231"},
		{"a 1 500,a 2 0,b 3 0", "312"},
		{" 1 500,b 2 0", "12"},
	} {
		synctest.Test(t, func(t *testing.T) {
			from, sent := newEnd(t), make(chan string, 8)
			go func() {
				for frame := range strings.SplitSeq(test.frames, ",") {
					from.say(frame)
				}
				from.Close()
			}()
			drain(from, func(frame []byte, _ error) job {
				fields := strings.Split(string(frame), " ")
				cost, _ := time.ParseDuration(fields[2] + "ms")
				return job{fields[0], func() func() { time.Sleep(cost); return func() { sent <- fields[1] } }}
			})
			close(sent)
			got := ""
			for name := range sent {
				got += name
			}
			if got != test.want {
				t.Errorf("%q: sent %s, want %s", test.frames, got, test.want)
			}
		})
	}
}

func TestPumpStopsReadingForAPeerThatDoesNot(t *testing.T) {
	for cost, want := range map[time.Duration]int{0: 1, time.Hour: maxSlow + 1} {
		synctest.Test(t, func(t *testing.T) {
			from, unblock, read := newEnd(t), make(chan struct{}), make(chan int, 1000)
			from.in = make(chan []byte, 1000)
			for _, frame := range slices.Repeat([]string{"frame"}, 1000) {
				from.say(frame)
			}
			go drain(from, func([]byte, error) job {
				read <- 1
				return job{fmt.Sprint(len(read)), func() func() { time.Sleep(cost); return func() { <-unblock } }}
			})
			time.Sleep(2 * time.Hour)
			if len(read) != want {
				t.Errorf("with checks of %v: read %d frames, want %d", cost, len(read), want)
			}
			from.Close()
			close(unblock)
			time.Sleep(2000 * time.Hour)
		})
	}
}
