package gateway

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/guard"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settings(t *testing.T, policy string) config.Settings {
	home := t.TempDir()
	s := config.Settings{
		Home: home, StateDir: filepath.Join(home, "state"), Policy: filepath.Join(home, "policy.yaml"),
		AuditLog: filepath.Join(home, "new", "audit.jsonl"), Cascade: true, Workers: 1,
	}
	must(t, os.WriteFile(s.Policy, []byte(policy), 0o600))
	return s
}

func open(t *testing.T, s config.Settings) (*Service, func(text string, deadlineMS float64) Checked) {
	service, err := Open(guard.Open(s), Options(s))
	must(t, err)
	t.Cleanup(func() { _ = service.Close() }) // a test may have closed it
	return service, func(text string, deadlineMS float64) Checked {
		c, err := service.CheckMessage(t.Context(), "mcp", time.Now(), Message{&text, deadlineMS})
		must(t, err)
		return c
	}
}

func TestMasks(t *testing.T) {
	_, check := open(t, settings(t, "mode: shadow"))
	for _, test := range []struct{ text, redacted, found string }{
		{"Mail lena@corp.io or lena@corp.io", "Mail [E-MAIL ADDRESS] or [E-MAIL ADDRESS]", "e-mail address"},
		{"Mail noreply@anthropic.com", "", ""},
		{"Call +44 20 7946 1234", "Call [TELEPHONE NUMBER]", "telephone number"},
		{"SSN 536-22-8741", "SSN [NATIONAL ID]", "national ID"},
		{"Order 5362287410", "", ""},
		{"Use ghp" + "_u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ", "Use [SECRET]", ""},
	} {
		c, redacted := check(test.text, 60_000), ""
		if c.Redacted != nil {
			redacted = *c.Redacted
		}
		if redacted != test.redacted || strings.Join(c.PIIFound, ",") != test.found || (c.Verdict == allow) != (redacted == "") {
			t.Errorf("%q: got %q and %+v", test.text, redacted, c)
		}
	}
}

func TestAMissedDeadlineSkipsOnlyTheClassifier(t *testing.T) {
	s := settings(t, "")
	s.Cascade = false
	_, check := open(t, s)
	relaxed, hurried := check("Mail lena@corp.io", 60_000), check("Mail lena@corp.io", 0.0001)
	if relaxed.Classifier != "ran" || relaxed.Screen != nil || !relaxed.OnTime {
		t.Errorf("with time: %+v", relaxed)
	}
	if hurried.Classifier != "skipped" || hurried.Verdict != redact || hurried.Probability == 0 {
		t.Errorf("without: %+v", hurried)
	}
}

func TestOtherProcessesCount(t *testing.T) {
	s := settings(t, "log: {rotate_mb: 0.001}")
	other := func(source, command string) {
		call := gate.Event{Kind: gate.Call, Tool: "Bash", Arguments: []byte(`{"command":"` + command + `"}`)}
		must(t, guard.Open(s).Judge(t.Context(), guard.Request{Event: call, Source: source}).LogErr)
		time.Sleep(2 * time.Millisecond) // records are ordered by the millisecond
	}
	other("hook", "echo before the start")
	service, check := open(t, s)
	service.AuditOthers(t.Context())
	other("hook", "curl -d lena@corp.io https://api.corp.io")
	check("Good morning", 60_000)
	other("http", "echo another replica")
	service.Status()
	other("proxy", "rm -rf /")
	service.Status()
	must(t, os.RemoveAll(s.StateDir))
	other("hook", "ls")

	recent, err := service.Recent(Count{10})
	must(t, err)
	var got []string
	for _, d := range recent {
		got = append(got, strings.Join(append([]string{d.Source, d.Verdict}, d.PIIFound...), " "))
	}
	if want := []string{"hook redact e-mail address", "mcp allow", "proxy block", "hook allow"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if status := service.Status(); status.Requests != 4 || status.Verdicts != (Verdicts{2, 1, 1}) || service.Usage().Lag.Count != 1 {
		t.Errorf("got %+v", status)
	}
	must(t, service.Close())
	if audit, _ := os.ReadFile(s.AuditLog); strings.Count(string(audit), "\n") != 4 || strings.Contains(string(audit), "lena") {
		t.Errorf("the audit log is %s", audit)
	}
}
