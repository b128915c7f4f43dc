package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/jsondoc"
	"picket/internal/state/journal"
)

// token is built from pieces, so that no scanner takes it for a leak.
const token = "ghp" + "_" + "u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ"

const holdAll = "rules: [{action: hold, tool: deploy}]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is a guard with a home folder of its own.
type rig struct {
	*Guard
	t *testing.T
}

func newRig(t *testing.T, policy string) rig {
	home := t.TempDir()
	s := config.Settings{Home: home, Policy: filepath.Join(home, "policy.yaml"), StateDir: filepath.Join(home, "state")}
	must(t, os.WriteFile(s.Policy, []byte(policy), 0o600))
	g := Open(s)
	g.Sources.System = ""
	return rig{g, t}
}

func call(source, tool, arguments string) Request {
	return Request{Source: source, Session: "session", Event: gate.Event{
		Kind: gate.Call, Tool: tool, Arguments: []byte(arguments), Env: gate.Env{Cwd: "/home/dev/shop"},
	}}
}

func shell(command string) Request {
	return call("hook", "Bash", `{"command":`+string(jsondoc.Quote(command))+`}`)
}

func result(of Request, text string) Request {
	of.Kind, of.Parts = gate.Result, []gate.Part{{Text: text}}
	return of
}

func (r rig) expect(want gate.Action, request Request) Outcome {
	r.t.Helper()
	o := r.Judge(r.t.Context(), request)
	if o.Do != want {
		r.t.Fatalf("%s %s %.200s: got %s %v, want %s", request.Kind, request.Tool, request.Arguments, o.Do, o.Reasons(), want)
	}
	return o
}

func (r rig) records() []journal.Entry {
	tail, err := r.Journal.Latest(0, journal.Filter{})
	must(r.t, err)
	return tail.Entries
}

// stored returns all that the state folder holds.
func (r rig) stored() string {
	var all []byte
	must(r.t, filepath.WalkDir(r.Settings.StateDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, data...)
		return err
	}))
	return string(all)
}

func TestApprovalIsForOneExactCall(t *testing.T) {
	r := newRig(t, holdAll)
	deploy := func(arguments string) Request { return call("proxy", "mcp__ci__deploy", arguments) }
	held := r.expect(gate.Hold, deploy(`{"id":9007199254740993,"key":"`+token+`"}`))
	must(t, r.Answer(held.ID, true, "cli"))

	// These two look the same once masked, and once rounded.
	r.expect(gate.Hold, deploy(`{"id":9007199254740993,"key":"`+strings.Replace(token, "u8", "x9", 1)+`"}`))
	r.expect(gate.Hold, deploy(`{"id":9007199254740992,"key":"`+token+`"}`))
	same := deploy(`{"key": "` + token + `", "id": 9007199254740993}`)
	elsewhere := same
	elsewhere.Cwd = "/home/dev/other"
	r.expect(gate.Hold, elsewhere)
	if o := r.expect(gate.Pass, same); o.Record.Approved != held.ID {
		t.Errorf("the record does not name the approval: %+v", o.Record)
	}
	r.expect(gate.Hold, same)
	if strings.Contains(r.stored(), token) {
		t.Error("the secret was stored")
	}
}

func TestHookAndProxyAskAndLogOnce(t *testing.T) {
	r := newRig(t, holdAll)
	hook, proxy := call("hook", "mcp__ci__deploy", `{"a":1}`), call("proxy", "deploy", `{"a": 1}`)
	hook.CallID, hook.CanAsk, proxy.CallID, proxy.Server, proxy.Session = "c1", true, "c1", "ci", "process"
	r.expect(gate.Hold, hook)
	r.expect(gate.Hold, hook) // a second copy of the hook must not let it through
	r.expect(gate.Pass, proxy)
	masked := r.expect(gate.Redact, result(proxy, "key "+token))
	for range 2 {
		r.expect(gate.Pass, result(hook, masked.Texts[0]+"\n"+masked.Notice))
	}
	if waiting, _ := r.Approvals.Waiting(); len(r.records()) != 2 || len(waiting) != 0 {
		t.Errorf("%d records and %d waiting, want 2 and 0", len(r.records()), len(waiting))
	}
	r.expect(gate.Hold, proxy) // the answer is used up

	hook.CallID, proxy.CallID = "c2", "c3" // the person refused c2
	r.expect(gate.Hold, hook)
	r.expect(gate.Hold, proxy)

	hook.CallID, hook.Client, proxy.CallID = "c4", "claude", "" // and c4, which another client repeats
	r.expect(gate.Hold, hook)
	r.expect(gate.Hold, proxy)
}

func TestAReusedCallIDDoesNotReuseAnApproval(t *testing.T) {
	r := newRig(t, holdAll)
	deploy := call("hook", "mcp__ci__deploy", `{}`)
	deploy.CallID = "call_0"
	must(t, r.Answer(r.expect(gate.Hold, deploy).ID, true, "cli"))
	r.expect(gate.Pass, deploy)
	r.expect(gate.Pass, result(deploy, "done"))
	r.expect(gate.Hold, deploy)
}

func TestNoSecretIsStoredFromAKeyOrALargeCall(t *testing.T) {
	r := newRig(t, holdAll)
	keyed := call("proxy", "list", `{}`)
	keyed.Kind, keyed.Document.JSON = gate.Result, []byte(`{"`+token+`": "renewed as `+token+`"}`)
	r.expect(gate.Redact, keyed)
	keys := strings.Repeat(token+" ", 1700)
	for shift := range 2 { // so that a cut falls inside a token
		text := strings.Repeat(" ", 13*shift) + keys + strings.Repeat(" ", 1<<20) + keys + strings.Repeat(" ", 13*shift)
		kept, err := r.Content.Get(r.Judge(t.Context(), call("proxy", "mcp__ci__deploy", `{"text":"`+text+`","to":"prod"}`)).ID)
		if must(t, err); len(kept.Arguments) > 100_000 || !strings.HasSuffix(kept.Arguments, `"to":"prod"}`) {
			t.Errorf("kept %d bytes", len(kept.Arguments))
		}
	}
	if stored := r.stored(); strings.Contains(stored, token[:8]) || strings.Contains(stored, token[32:]) {
		t.Error("part of a secret was stored")
	}
}

func TestMasksKeepTheDocumentAndCannotBeWrittenBack(t *testing.T) {
	r := newRig(t, "")
	read := call("hook", "Read", `{"file_path":"/home/dev/shop/.env"}`)
	read.Kind, read.Document.JSON = gate.Result, []byte(`{ "n": 1.0, "text": "A=1\nGH=`+token+`\n" }`)
	o := r.expect(gate.Redact, read)
	mask := r.Signer.Write("masked " + strings.TrimPrefix(o.Edits[0].Kind, "secret:"))
	if want := `{ "n": 1.0, "text": "A=1\nGH=` + mask + `\n" }`; string(o.Document) != want {
		t.Errorf("got %s, want %s", o.Document, want)
	}
	write := func(text string) Request {
		return call("hook", "Write", `{"file_path":"/home/dev/shop/notes.txt","content":"GH=`+text+`"}`)
	}
	r.expect(gate.Block, write(mask))
	r.expect(gate.Pass, write("[picket masked jwt #00000000]"))
}

func TestWhatIsStored(t *testing.T) {
	arguments := `{"to":"ana@corp.io","card":4556737586899855,"note":"plans"}`
	r := newRig(t, holdAll)
	r.expect(gate.Pass, shell("ls private-folder"))
	r.expect(gate.Hold, call("proxy", "mcp__ci__deploy", arguments))
	if stored := r.stored(); !strings.Contains(stored, "ana@corp.io") || strings.Contains(stored, "4556737586899855") || strings.Contains(stored, "private-folder") {
		t.Error("the recipient must be kept, and neither the card nor a call that passed")
	}
	r = newRig(t, holdAll+"log: {store_content: false}")
	r.expect(gate.Hold, call("proxy", "mcp__ci__deploy", arguments))
	if stored := r.stored(); strings.Contains(stored, "ana@corp.io") || strings.Contains(stored, "plans") {
		t.Error("content was kept")
	}
}

func TestModes(t *testing.T) {
	deploy := call("hook", "mcp__ci__deploy", `{}`)
	if o := newRig(t, holdAll+"mode: shadow").expect(gate.Pass, deploy); o.Record.Outcome() != "would hold" {
		t.Errorf("shadow logged %q", o.Record.Outcome())
	}
	broken := newRig(t, "mode: shadow\nmod: x")
	if o := broken.expect(gate.Block, shell("ls")); !strings.Contains(o.Notice, "policy.yaml:2:1") {
		t.Errorf("the notice does not say why: %s", o.Notice)
	}
	broken.Settings.FailOpen = true
	broken.expect(gate.Pass, shell("ls"))

	failed := result(shell("env"), "GH="+token)
	failed.CannotReplace = true
	if o := newRig(t, "").expect(gate.Annotate, failed); o.Record.Outcome() != "warned only" {
		t.Errorf("a result that could not be masked was logged as %q", o.Record.Outcome())
	}
}
