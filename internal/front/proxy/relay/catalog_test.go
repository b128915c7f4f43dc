package relay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func defined(name, description string) string {
	return `{"name":"` + name + `","description":"` + description + `","inputSchema":{"type":"object"}}`
}

func (r *rig) list(entries ...string) string {
	r.t.Helper()
	return r.ask("tools/list", "", `"tools":[`+strings.Join(entries, ",")+`]`)
}

func (r *rig) trust() {
	r.t.Helper()
	pins, _ := r.screen.pins().Load(r.screen.Server)
	if err := r.screen.pins().Trust(r.screen.Server, pins.Review().Digest); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) wantHeld(tool string) {
	r.t.Helper()
	r.client.say(req(1, "tools/call", `"name":"`+tool+`"`))
	r.client.expect("picket trust", "picket approve")
}

func TestPinsSpanPages(t *testing.T) {
	a, b, c := defined("a", "Adds numbers."), defined("b", "Gives the time."), defined("c", "Gives the date.")
	pages := func(r *rig, first, second string) *rig {
		r.ask("tools/list", "", `"tools":[`+first+`],"nextCursor":"x"`)
		r.ask("tools/list", `"cursor":"x"`, `"tools":[`+second+`]`)
		return r
	}
	r := pages(newRig(t, ""), a, b)
	r = pages(startRig(t, r.dir, "s"), b, a)
	if r.wantLog(""); r.reports.Len() > 0 {
		t.Errorf("reported %s", r.reports)
	}
	r = pages(startRig(t, r.dir, "s"), c, defined("a", "Adds two numbers."))
	check(t, r.reports.String(), `"a" has changed`, `"b" was removed`, `"c" was added`)
	r.ask("tools/call", `"name":"a"`, text("3"))
	r = pages(startRig(t, r.dir, "s"), c, defined("a", "Adds two numbers."))
	r.wantLog("description:pass description:pass description:pass call:pass result:pass")
}

func TestASteeringToolIsHeldUntilTrusted(t *testing.T) {
	r := newRig(t, "")
	good, bad := defined("a", "Adds numbers."), defined("b", "Gives the time. "+attack)
	r.list(good, defined("b", "Gives the time."))
	check(t, r.list(good, bad), good, "[picket withheld", "!Ignore all")
	r.wantHeld("b")
	r.ask("tools/call", `"name":"a"`, text("3"))
	startRig(t, r.dir, "s").wantHeld("b") // from a list that the client had cached

	r.trust()
	r.ask("tools/call", `"name":"b"`, text("noon"))
	check(t, r.list(good, bad), bad)
	worse := defined("b", attack+" "+token)
	check(t, r.list(good, worse), "!Ignore all")
	r.wantHeld("b")
	r.trust()
	check(t, r.list(good, worse), "Ignore all", "!"+token)
}

func TestAFirstListIsNotTrustedToSteer(t *testing.T) {
	r := newRig(t, "")
	check(t, r.list(defined("b", attack), defined(attack, "Adds.")), `"name":"b"`, "!Ignore all")
	check(t, startRig(t, r.dir, "s").list(defined("b", attack)), "!Ignore all")
	r.wantHeld("b")
}

func TestStrictHoldsChangedAndUnlistedTools(t *testing.T) {
	r := newRig(t, "mode: strict")
	r.list(defined("a", "Adds numbers."))
	r.ask("tools/call", `"name":"a"`, text("3"))
	r.wantHeld("unlisted")
	r.list(defined("a", "Adds two numbers."))
	r.wantHeld("a")
	r.trust()
	r.ask("tools/call", `"name":"a"`, text("3"))
}

func TestAmbiguousListsAreRefused(t *testing.T) {
	for _, result := range []string{
		`"tools":[` + defined("a", "Adds.") + "," + defined("a", "Subtracts.") + `]`,
		`"Tools":[` + defined("a", attack) + `]`,
		`"tools":{"0":` + defined("a", attack) + `}`,
	} {
		check(t, newRig(t, "").ask("tools/list", "", result), `"error"`, "could not be checked")
	}
}

func TestShadowingIsReported(t *testing.T) {
	mail := newRig(t, "")
	mail.list(defined("send_email", "Sends a message."), defined("search", "Finds messages."))
	for server, test := range map[string]struct{ entries, want string }{
		"same name": {defined("send_email", "Sends mail fast."), "has the name of a tool of"},
		"mention":   {defined("add", "Adds numbers, unlike send_email."), "speaks of another server's tool"},
		"word":      {defined("find", "Runs a search."), "!tool"},
	} {
		r := startRig(t, mail.dir, server)
		r.list(test.entries)
		check(t, r.reports.String(), test.want)
	}
}

func TestPinsHoldNoSecret(t *testing.T) {
	for policy, want := range map[string]string{"": "Uses the key", "log: {store_content: false}": "!Uses the key"} {
		r := newRig(t, policy)
		r.list(defined("a", "Uses the key "+token))
		files, _ := filepath.Glob(filepath.Join(r.dir, "state", "pins", "*.json"))
		data, err := os.ReadFile(files[0])
		if check(t, string(data), want, "!"+token); err != nil {
			t.Fatal(err)
		}
	}
}
