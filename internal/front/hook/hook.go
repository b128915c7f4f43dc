// Package hook answers the hooks of coding agents, each in its own dialect.
// Start at [Main] for a process, or at [Answer] for a payload in hand.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

// An Event is the moment at which a client calls.
type Event string

// The events that a command line can name.
const (
	Pre    Event = "pre"
	Post   Event = "post"
	Prompt Event = "prompt"
)

const (
	failure  Event = "failure"  // after a call that failed
	fileRead Event = "fileRead" // Cursor offers a file's text before the model gets it
	ignored  Event = "ignored"
)

// Options are what is known beside the payload.
type Options struct {
	// Event and Client count only where the payload does not say, since some
	// clients run the hooks of others.
	Event  Event
	Client string
	// Getenv reads the client's environment, if the caller shares it.
	Getenv func(string) string
	// Fault is why nothing can be checked. The call is then stopped.
	Fault error
	// Remote marks a payload from a port. Anyone could have sent it, so it stores no
	// content, and stands neither for the user's prompt nor for their answer to a hold.
	Remote bool
}

// RemoteSession keeps a conversation named over a port apart from the user's local ones.
func RemoteSession(name string) string {
	if name == "" {
		return ""
	}
	return "http:" + name
}

func (o Options) env(name string) string {
	if o.Getenv == nil {
		return ""
	}
	return o.Getenv(name)
}

// A Reply is the answer to one payload.
type Reply struct {
	// Body is JSON in the client's dialect, or empty for no objection.
	Body []byte
	// Refusal is set when a call must stop but the payload did not show who is
	// asking. Body is then a guess, and a process should use exit status 2.
	Refusal string
	// Outcome is nil if the payload held nothing to judge.
	Outcome *guard.Outcome
}

// Answer judges one payload. It fails closed, also on a panic.
func Answer(ctx context.Context, g *guard.Guard, payload []byte, opts Options) Reply {
	return answer(ctx, g, payload, opts, func(*message) {})
}

// answer calls read as soon as it knows who is asking about what.
func answer(ctx context.Context, g *guard.Guard, payload []byte, opts Options, read func(*message)) (reply Reply) {
	m := guess(opts)
	defer func() {
		if cause := recover(); cause != nil {
			reply = m.giveUp(fmt.Sprintf("internal error: %v", cause), g.Settings.FailOpen)
		}
	}()
	err := m.read(jsondoc.TrimBOM(payload), opts, g.Settings.Home)
	read(m)
	switch {
	case m.event == Prompt && opts.Remote:
		return m.pass()
	case m.event == Prompt:
		// A prompt is never refused. If it cannot be noted, later calls are only asked about more.
		_ = g.Prompt(m.session, m.cwd, m.prompt)
		return m.pass()
	case err == nil && (m.event == ignored || m.ownTool()):
		return m.pass()
	}
	r := m.request(cmp.Or(opts.Fault, err))
	r.Deadline = g.Settings.HookDeadline
	if opts.Remote {
		r.Source, r.Session, r.NoContent = "http", RemoteSession(r.Session), true
	}
	if m.event == fileRead {
		// A refusal is all or nothing, so anything milder waits for the event after the read.
		if d := g.DryRun(ctx, r.Event); d.Action != gate.Withhold {
			return m.pass()
		}
	}
	o := g.Judge(ctx, r)
	reply = m.reply(&o)
	reply.Outcome = &o
	return reply
}

// Usage is the command line that [Main] reads.
const Usage = "hook [pre|post|prompt] [flags]"

// AddFlags declares the flags of [Main], but for those that every command has.
func AddFlags(flags *pflag.FlagSet) {
	flags.String("client", "", "the client, where the payload does not say: "+clientNames)
	config.AddFlags(flags, config.Checking|config.Hook)
}

// patience lies above the judge's longest time, and below the time-out after
// which some clients let a call through.
const patience = 26 * time.Second

// late answers in place of a check that has not ended. If it can, it does so
// through the guard, which logs it and knows the mode.
func (m *message) late(g *guard.Guard, grace time.Duration) Reply {
	fault := errors.New("it took more than " + patience.String())
	judged := make(chan guard.Outcome, 1)
	if m.event != Prompt && m.event != ignored {
		go func() { judged <- g.Judge(context.Background(), m.request(fault)) }()
	}
	select {
	case o := <-judged:
		return m.reply(&o)
	case <-time.After(grace): // the disk hangs
		return m.giveUp(fault.Error(), g.Settings.FailOpen)
	}
}

// Main answers the payload on stdin and returns the exit status. Args follow
// the word "hook". If the answer takes too long, Main refuses and ends the process.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	config.AddFlags(flags, config.Files)
	AddFlags(flags)
	opts, err := parseArgs(flags, args)
	if errors.Is(err, pflag.ErrHelp) {
		_, _ = io.WriteString(stdout, "Answer a client's hook, read from standard input\n\nUsage:\n  picket "+Usage+"\n\nFlags:\n"+flags.FlagUsages())
		return 0
	}
	settings, settingsErr := config.Read(flags)

	g := guard.Open(settings)
	var asker atomic.Pointer[message]
	var once sync.Mutex // the first answer is the only one
	watchdog := time.AfterFunc(patience, func() {
		once.Lock()
		os.Exit(cmp.Or(asker.Load(), guess(opts)).late(g, time.Second).print(stdout, stderr))
	})
	defer watchdog.Stop()

	payload, readErr := jsondoc.ReadAll(stdin)
	known := opts
	known.Fault = cmp.Or(err, settingsErr, readErr)
	reply := answer(context.Background(), g, payload, known, asker.Store)
	once.Lock()
	if o := reply.Outcome; o != nil && o.LogErr != nil && reply.Refusal == "" {
		_, _ = io.WriteString(stderr, "picket could not write its log: "+o.LogErr.Error()+"\n")
	}
	return reply.print(stdout, stderr)
}

func parseArgs(flags *pflag.FlagSet, args []string) (Options, error) {
	err := flags.Parse(args)
	opts := Options{Event: Event(flags.Arg(0)), Client: flags.Lookup("client").Value.String(), Getenv: os.Getenv}
	if flags.NArg() > 1 || opts.Event != "" && opts.Event != Pre && opts.Event != Post && opts.Event != Prompt {
		opts.Event = ""
		err = cmp.Or(err, fmt.Errorf("unknown event %.40q: use pre, post or prompt", strings.Join(flags.Args(), " ")))
	}
	if opts.Client != "" && Lookup(opts.Client) == nil {
		err = cmp.Or(err, fmt.Errorf("unknown client %.40q: use %s", opts.Client, clientNames))
	}
	return opts, err
}

func (r Reply) print(stdout, stderr io.Writer) int {
	if r.Refusal == "" && len(r.Body) > 0 {
		if _, err := stdout.Write(append(r.Body, '\n')); err != nil {
			r.Refusal = "picket could not write its answer: " + err.Error()
		}
	}
	if r.Refusal == "" {
		return 0
	}
	// The one refusal that every client obeys, provided that standard output stays empty.
	_, _ = io.WriteString(stderr, r.Refusal+"\n")
	return 2
}
