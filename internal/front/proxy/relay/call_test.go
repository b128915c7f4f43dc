package relay

import (
	"regexp"
	"testing"
	"testing/synctest"
	"time"
)

const (
	risky = `"name":"risky","arguments":{"n":1}`
	yes   = `"action":"accept","content":{"allow":true}`
)

func (r *rig) approve(notice string) {
	r.t.Helper()
	id := regexp.MustCompile(`picket approve (\w+)`).FindStringSubmatch(notice)
	if id == nil {
		r.t.Fatalf("no way to approve in %s", notice)
	}
	if err := r.screen.Guard.Answer(id[1], true, "cli"); err != nil {
		r.t.Fatal(err)
	}
}

func TestAnApprovalIsForOneExactCall(t *testing.T) {
	r := newRig(t, holdPolicy)
	r.greet(`"elicitation":{"url":{}}`) // it shows no forms
	r.client.say(req(1, "tools/call", risky))
	r.approve(r.client.expect(`"isError":true`, "!resultType"))
	r.client.say(req(2, "tools/call", `"name":"risky","arguments":{"n":2}`))
	r.client.expect("picket approve")
	r.ask("tools/call", risky, text("done"))
	r.client.say(req(3, "tools/call", risky))
	r.client.expect("picket approve")
	r.quiet()
}

func TestAHoldIsAskedInTheSession(t *testing.T) {
	for _, test := range []struct {
		name, answer string
		after        time.Duration
		want, log    string
	}{
		{"yes", `"result":{` + yes + `}`, 0, "", "call:hold approval:by user call:approved"},
		{"no", `"result":{"action":"decline"}`, time.Minute, "the user refused", "call:hold refusal:by user"},
		{"left unticked", `"result":{"action":"accept","content":{"allow":false}}`, time.Minute, "the user refused", "call:hold refusal:by user"},
		{"headless decline", `"result":{"action":"decline"}`, 0, "picket approve", "call:hold"},
		{"automatic accept", `"result":{"action":"accept","content":{}}`, 0, "picket approve", "call:hold"},
		{"dismissed", `"result":{"action":"cancel"}`, time.Minute, "picket approve", "call:hold"},
		{"unsupported", `"error":{"code":-32601,"message":"no"}`, 0, "picket approve", "call:hold"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, holdPolicy)
				r.greet(`"elicitation":{}`)
				call := req(1, "tools/call", `"name":"risky","arguments":{"note":"\u001b[2J","key":"`+token+`"}`)
				r.client.say(call)
				question := r.client.expect("elicitation/create", "s/risky", "!"+token)
				r.ask("ping", "", "") // others go on meanwhile
				time.Sleep(test.after)
				answer := `{"id":` + at(question, "id") + `,` + test.answer + `}`
				r.client.say(answer)
				if test.want != "" {
					r.client.expect(`"id":1`, test.want)
				} else if got := r.server.hear(); got != call {
					t.Errorf("the server got %s", got)
				}
				r.client.say(`{"id":` + at(question, "id") + `,"result":{` + yes + `}}`) // a question has one answer
				r.quiet()
				r.wantLog(test.log)
			})
		})
	}
}

func TestACancelledHoldNeverRuns(t *testing.T) {
	r := newRig(t, holdPolicy)
	r.greet(`"elicitation":{"form":{}}`)
	r.client.say(req(1, "tools/call", risky))
	id := at(r.client.hear(), "id")
	r.server.say(req(id, "ping", "")) // its answer would pass for the person's
	r.server.expect("reserved")
	r.client.say(`{"method":"notifications/cancelled","params":{"requestId":1}}`)
	r.client.expect("notifications/cancelled", id)
	r.client.say(res(id, yes))
	r.quiet()
	if waiting, _ := r.screen.Guard.Approvals.Waiting(); len(waiting) > 0 {
		t.Errorf("still waiting: %v", waiting)
	}
}

func TestAHoldIsAskedInARetry(t *testing.T) {
	r := newRig(t, holdPolicy)
	hold := func() string {
		r.client.say(req(1, "tools/call", risky+","+modern))
		return `,"inputResponses":{"picket":{` + yes + `}},"requestState":` + at(r.client.expect("input_required"), "result", "requestState")
	}
	for _, forged := range []string{
		risky + `,"inputResponses":{"picket":{` + yes + `}},"requestState":"picket-hold-GUESS"`,
		`"name":"risky","arguments":{"n":2}` + hold(),
	} {
		r.client.say(req(2, "tools/call", forged+","+modern))
		r.client.expect("picket approve", `"resultType":"complete"`)
	}
	answered := req(3, "tools/call", risky+","+modern+hold())
	r.client.say(answered)
	if got, want := r.server.hear(), req(3, "tools/call", risky+","+modern); got != want {
		t.Errorf("the server got %s, want %s", got, want)
	}

	// The server has a question of its own, with state that looks like a secret.
	pass(r.server, r.client, res(3, `"resultType":"input_required","content":null,"requestState":"`+token+`"`))
	r.client.say(req(4, "tools/call", risky+`,"requestState":"another",`+modern))
	r.client.expect("picket-hold-")
	retry := req(5, "tools/call", `"arguments":{ "n":1 },"name":"risky","requestState":"`+token+`",`+modern)
	pass(r.client, r.server, retry)
	pass(r.server, r.client, res(5, `"resultType":"complete",`+text("done")))

	r.client.say(retry)
	r.client.expect("picket-hold-")
	r.client.say(answered)
	r.client.expect("picket approve")
	r.quiet()
}

func TestAnApprovalSurvivesOnlyErrorsThatAskForARetry(t *testing.T) {
	for code, survives := range map[string]bool{"-32042": true, "-32603": false} {
		r := newRig(t, holdPolicy)
		r.client.say(req(1, "tools/call", risky))
		r.approve(r.client.hear())
		pass(r.client, r.server, req(2, "tools/call", risky))
		pass(r.server, r.client, `{"id":2,"error":{"code":`+code+`,"message":"failed"}}`)
		if survives {
			r.ask("tools/call", risky, text("done"))
		}
		r.client.say(req(3, "tools/call", risky))
		r.client.expect("picket approve")
	}
}
