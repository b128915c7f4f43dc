//go:build unix

package main

import (
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"picket/internal/state/approval"
)

// faultToken is built from pieces, so that no scanner takes it for a leak.
const faultToken = "ghp" + "_" + "u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ"

func TestAKillLosesNoAnsweredDecision(t *testing.T) {
	r, random := newFaultRig(t), rand.New(rand.NewPCG(1, 2))
	var answered []string
	for range 12 {
		// Each held call writes every store, so the kill lands in one write or another.
		proxy, stdin, lines := r.start("proxy", "--", "cat")
		for i := range 100 {
			_, err := io.WriteString(stdin, toolCall(strconv.Itoa(i), "deploy", `{"n":`+strconv.Itoa(i)+`}`))
			r.must(err)
		}
		for left := random.IntN(10); lines.Scan(); left-- {
			if answered = append(answered, r.expect(lines.Text(), heldID)); left == 0 {
				time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
				r.must(proxy.Process.Kill())
			}
		}
	}
	log := r.verified()
	for _, id := range answered {
		if _, err := approval.Open(r.state("")).Get(id); err != nil || !strings.Contains(log, `"id":"`+id) {
			t.Errorf("decision %s was answered, and is lost (%v)", id, err)
		}
	}
}

func TestStateThatCannotBeWritten(t *testing.T) {
	for name, spoil := range map[string]func(*faultRig){
		"a disk that is full from the start": func(r *faultRig) { r.before = "ulimit -f 0" },
		"a disk that fills":                  func(r *faultRig) { r.pre("0", "ls"); r.before = "ulimit -f 0" },
		"a file in place of the folder":      func(r *faultRig) { r.must(os.WriteFile(filepath.Join(r.home, ".local"), nil, 0o600)) },
		"a read-only home": func(r *faultRig) {
			if os.Geteuid() == 0 {
				r.Skip("root may write anywhere")
			}
			r.must(os.Chmod(r.home, 0o500))
			r.Cleanup(func() { r.must(os.Chmod(r.home, 0o700)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFaultRig(t)
			spoil(r)
			r.expect(r.pre("1", "ls"), `^picket could not write its log: [^{]*$`)
			r.expect(r.pre("2", "deploy"), `"deny".*cannot be approved, because picket cannot write its state`)
			mask := r.expect(r.post("3", "GH="+faultToken), `GH=(\[picket masked [^]]*])`)
			r.expect(r.pre("4", "echo 'GH="+mask+"' > notes.txt"), `"deny".*placeholders`)
			r.before += "\nexport PICKET_MODE=strict"
			r.expect(r.pre("5", "ls"), `"deny".*could not be logged, and the mode is strict`)
		})
	}
}

func TestLoggingGoesOnAfterAFullDiskToreALine(t *testing.T) {
	r := newFaultRig(t)
	r.pre("first", "ls")
	r.before = "ulimit -f 1"
	for i := 0; !strings.Contains(r.pre(strconv.Itoa(i), "ls"), "log.jsonl"); i++ {
		if i > 10 {
			t.Fatal("the limit was never reached")
		}
	}
	r.before = ""
	id := r.expect(r.pre("last", "deploy"), heldID)
	r.expect(r.verified(), `\n\{"v":1,"id":"`+id)
}

func TestAMissingHome(t *testing.T) {
	r := newFaultRig(t)
	r.before = `export HOME="$HOME/not/yet"`
	r.expect(r.pre("1", "ls"), `^$`)
	r.expect(r.pre("2", "git push --force origin main"), heldID)
	out, _ := r.run("", "log")
	r.expect(out, "hold")
}

func TestAPolicyThatIsGoneIsNotAnEmptyOne(t *testing.T) {
	r := newFaultRig(t)
	r.must(os.Remove(r.policy()))
	r.expect(r.pre("1", "ls"), `^$`)
	r.must(os.Symlink("dotfiles/policy.yaml", r.policy()))
	r.expect(r.pre("2", "ls"), `"deny".*policy.yaml: cannot read the policy`)
}

func TestDamagedState(t *testing.T) {
	for name, damage := range map[string]func(whole []byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(whole []byte) []byte { return whole[:len(whole)/2] },
		"noise": func(whole []byte) []byte {
			noise := make([]byte, len(whole))
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // documented never to fail
			return noise
		},
	} {
		for _, files := range []string{"key", "approvals content log", "seen memory"} {
			t.Run(files+" "+name, func(t *testing.T) {
				t.Parallel()
				r := newFaultRig(t)
				r.approve(r.expect(r.pre("1", "deploy old"), heldID))
				r.post("2", "GH="+faultToken)
				for file := range strings.FieldsSeq(files) {
					r.damage(file, damage)
				}
				if files != "seen memory" { // a damaged approval is none
					r.expect(r.pre("3", "deploy old"), heldID)
				}
				r.approve(r.expect(r.pre("4", "deploy"), heldID))
				r.expect(r.pre("5", "deploy"), `^$`)
				r.expect(r.pre("6", "deploy"), heldID)
				r.expect(r.post("7", "GH="+faultToken), `^\{.*GH=\[picket masked`)
			})
		}
	}
}

// damage rewrites every file of the state whose path starts with prefix.
func (r *faultRig) damage(prefix string, damage func([]byte) []byte) {
	count := 0
	r.must(filepath.WalkDir(r.state(""), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(path, r.state(prefix)) {
			return err
		}
		count++
		whole, err := os.ReadFile(path)
		r.must(err)
		return os.WriteFile(path, damage(whole), 0o600)
	}))
	if count == 0 {
		r.Fatalf("no file is called %s", prefix)
	}
}

func TestAClockThatJumpsExpiresNoRecord(t *testing.T) {
	r := newFaultRig(t)
	// To picket, moving the files' times is moving the clock the other way.
	jump := func(days int) {
		files, _ := filepath.Glob(r.state("log*.jsonl"))
		for _, file := range files {
			info, err := os.Stat(file)
			r.must(err)
			r.must(os.Chtimes(file, time.Time{}, info.ModTime().AddDate(0, 0, -days)))
		}
	}
	for i, days := range []int{1, 1, 4000, -4000, -4000, 4000} {
		r.pre(strconv.Itoa(i), "ls")
		jump(days)
	}
	if records := strings.Count(r.verified(), "\n"); records != 6 {
		t.Errorf("%d records are left of 6", records)
	}
}

func TestFiftyHooksAtOnce(t *testing.T) {
	r := newFaultRig(t) // they also race to make the folder and the key
	answers := r.together(50, func(i int) string { return codexHook(strconv.Itoa(i), "PreToolUse", "deploy "+strconv.Itoa(i), "") })
	log := r.verified()
	for _, answer := range answers {
		r.expect(log, `"id":"`+r.expect(answer, heldID))
	}
	for _, i := range []int{0, 49} {
		r.approve(r.expect(answers[i], heldID))
		r.expect(r.pre("again", "deploy "+strconv.Itoa(i)), `^$`)
	}
}

func TestFiftyProcessesRaceForOneApproval(t *testing.T) {
	r := newFaultRig(t)
	r.approve(r.expect(r.pre("held", "deploy"), heldID))
	passed := 0
	for _, answer := range r.together(50, func(i int) string { return codexHook(strconv.Itoa(i), "PreToolUse", "deploy", "") }) {
		if answer == "" {
			passed++
		}
	}
	if logged := strings.Count(r.verified(), `"applied":"pass"`); passed != 1 || logged != 1 {
		t.Errorf("%d calls passed and %d were logged as such, want 1", passed, logged)
	}
}

func TestALockThatIsNeverReleased(t *testing.T) {
	t.Parallel()
	r := newFaultRig(t)
	r.pre("1", "ls")
	lock := flock.New(r.state("log.lock"))
	r.must(lock.Lock())
	defer func() { r.must(lock.Unlock()) }()
	r.expect(r.pre("2", "deploy"), `(?s)log.lock: another process has held it.*"deny"`)
}

func TestAnUpstreamThatHangs(t *testing.T) {
	r := newFaultRig(t)
	proxy, stdin, lines := r.start("proxy", "--", "sleep", "600")
	_, err := io.WriteString(stdin, toolCall("1", "list", `{}`)+toolCall("2", "deploy", `{}`))
	r.must(err)
	lines.Scan()
	r.expect(lines.Text(), `"id":2,.*`+heldID)
	r.must(proxy.Process.Signal(syscall.SIGTERM))
	if lines.Scan() {
		t.Errorf("after the signal came %s", lines.Text())
	}
}

func TestAnUpstreamThatFloods(t *testing.T) {
	r := newFaultRig(t)
	const answer = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`
	out, _ := r.run(toolCall("1", "list", `{}`), "proxy", "--", "sh", "-c", `read -r call; yes 'no JSON' | head -n 5000; yes '`+answer+`' | head -n 5000`)
	if answers, lines := strings.Count(out, answer), strings.Count(out, "\n"); answers != 1 || lines > 200 {
		t.Errorf("the client got %d answers, and its log %d lines", answers, lines-answers)
	}
}

func TestAnUpstreamThatDies(t *testing.T) {
	r := newFaultRig(t)
	half := `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"GH=` + faultToken
	out, status := r.run(toolCall("1", "list", `{}`), "proxy", "--", "sh", "-c", `read -r call; printf %s '`+half+`'; exit 3`)
	if r.expect(out, `"id":1,.*could not be checked`); status != 3 || strings.Contains(out, faultToken) {
		t.Errorf("status %d, output %s", status, out)
	}
}
