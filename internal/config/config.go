// Package config reads the settings that come from flags and variables. Each
// has one flag and one PICKET_ variable; the flag wins.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"picket/internal/policy"
)

// Version is set when a release is built.
var Version = "0.1.0-dev"

// Settings are a process's settings.
type Settings struct {
	Home     string
	Policy   string // the user's policy file
	StateDir string
	Model    string // a folder of trained weights; empty for the embedded ones

	Deadline     time.Duration // 0: the default for the kind of event
	HookDeadline time.Duration
	FailOpen     bool

	Cascade        bool
	Estimator      string
	Workers, Port  int
	AuditLog       string
	NoHookEndpoint bool

	Listen, TokenFile, Schedule string
	Hosts                       []string

	policyNamed bool
	overrides   []policy.Layer
}

// A Group is a set of flags that commands take together.
type Group uint8

// The groups of flags.
const (
	Files    Group = 1 << iota // every command
	Checking                   // commands that judge events
	Hook
	Gateway // commands that run a scheduler
	Endpoint
	Server
)

type setting struct {
	flag  string
	group Group
	// legacy is the variable of the tools that picket replaces.
	legacy string
	// value names the flag's argument; a switch has none.
	value, usage string
	// Either set stores the value, or it overrides this key of the policy.
	set func(s *Settings, value string) error
	key string
}

var table = []setting{
	{"policy", Files, "AGENT_CHAPERONE_POLICY", "FILE", "the policy (default ~/.config/picket/policy.yaml)",
		func(s *Settings, v string) (err error) { s.policyNamed = true; s.Policy, err = s.path(v); return err }, ""},
	{"state-dir", Files, "", "DIR", "where the log and approvals are kept (default ~/.local/state/picket)",
		func(s *Settings, v string) (err error) { s.StateDir, err = s.path(v); return err }, ""},
	{"model", Checking, "", "DIR", "use the weights in this folder",
		func(s *Settings, v string) (err error) { s.Model, err = s.path(v); return err }, ""},
	{"mode", Checking, "", "MODE", "shadow, enforce or strict, in place of the policy's", nil, "mode"},
	{"unattended", Checking, "", "", "turn holds into denials", nil, "unattended"},
	{"allow-email-domains", Checking, "GSL_ALLOW_EMAIL_DOMAINS", "LIST", "domains whose addresses are exempt, with commas",
		nil, "personal_data.allow_email_domains"},
	{"deadline-ms", Checking, "", "N", "time for each check (default 100 for a message, else 200)",
		func(s *Settings, v string) (err error) { s.Deadline, err = deadline(v); return err }, ""},
	{"no-store-content", Checking, "AGENT_CHAPERONE_STORE_CONTENT", "", "keep no content, not even of flagged decisions",
		func(s *Settings, v string) error {
			on, err := onOff(v)
			if on {
				s.overrides = append(s.overrides, override("--no-store-content", "log.store_content", "false"))
			}
			return err
		}, ""},
	{"hook-deadline-ms", Hook, "GSL_HOOK_DEADLINE_MS", "N", "time for a hook's check (default 200)",
		func(s *Settings, v string) (err error) { s.HookDeadline, err = deadline(v); return err }, ""},
	{"fail-open", Hook, "GSL_FAIL_OPEN", "", "let a call run when it cannot be checked",
		func(s *Settings, v string) (err error) { s.FailOpen, err = onOff(v); return err }, ""},
	{"cascade", Gateway, "GSL_CASCADE", "on|off", "let the screen spare the encoder (default on)",
		func(s *Settings, v string) (err error) { s.Cascade, err = onOff(v); return err }, ""},
	{"estimator", Gateway, "GSL_ESTIMATOR", "p90|mean", "how the encoder's cost is estimated (default p90)",
		func(s *Settings, v string) error {
			if s.Estimator = strings.ToLower(v); s.Estimator != "p90" && s.Estimator != "mean" {
				return errors.New("use p90 or mean")
			}
			return nil
		}, ""},
	{"workers", Gateway, "GSL_GATEWAY_WORKERS", "N", "encoder threads (default 1)",
		func(s *Settings, v string) (err error) { s.Workers, err = whole(v, 1, 1024); return err }, ""},
	{"audit-log", Gateway, "GSL_AUDIT_LOG", "PATH", "also append each decision, as recent_decisions gives it, to this file",
		func(s *Settings, v string) (err error) { s.AuditLog, err = s.path(v); return err }, ""},
	{"port", Endpoint, "GSL_GATEWAY_PORT", "N", "the loopback endpoint's port (default 8737)",
		func(s *Settings, v string) (err error) { s.Port, err = whole(v, 0, 65535); return err }, ""},
	{"no-hook-endpoint", Endpoint, "", "", "open no port",
		func(s *Settings, v string) (err error) { s.NoHookEndpoint, err = onOff(v); return err }, ""},
	{"listen", Server, "", "ADDR", "the address to listen on (default 127.0.0.1:8737)",
		func(s *Settings, v string) error { s.Listen = v; return nil }, ""},
	{"token-file", Server, "", "FILE", "require the bearer token in this file",
		func(s *Settings, v string) (err error) { s.TokenFile, err = s.path(v); return err }, ""},
	{"allow-host", Server, "", "LIST", "the host names by which clients reach the service, with commas",
		func(s *Settings, v string) error {
			s.Hosts = strings.Fields(strings.ReplaceAll(v, ",", " "))
			return nil
		}, ""},
	{"schedule", Server, "", "NAME", "one of the policies that picket simulate compares (default deadline_aware)",
		func(s *Settings, v string) error { s.Schedule = v; return nil }, ""},
}

// AddFlags declares the flags of groups.
func AddFlags(flags *pflag.FlagSet, groups Group) {
	for _, s := range table {
		switch {
		case s.group&groups == 0:
		case s.value == "":
			flags.Bool(s.flag, false, s.usage)
		default:
			flags.Var(&text{name: s.value}, s.flag, s.usage)
		}
	}
}

// text is a string flag whose help names its argument.
type text struct{ name, value string }

func (t *text) String() string     { return t.value }
func (t *text) Set(v string) error { t.value = v; return nil }
func (t *text) Type() string       { return t.name }

// Read gathers the settings from parsed flags and the environment. After an
// error it still returns those that it could read.
func Read(flags *pflag.FlagSet) (Settings, error) {
	s := Settings{Cascade: true, Estimator: "p90", Workers: 1, Port: 8737}
	// Only the home folder counts: some clients strip the other variables, and
	// the hook and the proxy must meet in one place.
	if s.Home = home(); s.Home != "" {
		s.Policy = filepath.Join(s.Home, ".config", "picket", "policy.yaml")
		s.StateDir = filepath.Join(s.Home, ".local", "state", "picket")
	}
	var first error
	for _, entry := range table {
		source, value := entry.lookup(flags)
		if value == "" {
			continue
		}
		if entry.set == nil {
			if on, err := onOff(value); entry.value == "" && err == nil {
				value = strconv.FormatBool(on)
			}
			s.overrides = append(s.overrides, override(source, entry.key, value))
		} else if err := entry.set(&s, value); err != nil {
			first = cmp.Or(first, fmt.Errorf("%s is %.40q: %w", source, value, err))
		}
	}
	return s, first
}

// home falls back on the user's account, as a shell does, so that a client
// that drops the variable does not drop the user's policy with it.
func home() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

func (s setting) lookup(flags *pflag.FlagSet) (source, value string) {
	if f := flags.Lookup(s.flag); f != nil && f.Changed {
		return "--" + s.flag, f.Value.String()
	}
	variable := "PICKET_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
	if value = strings.TrimSpace(os.Getenv(variable)); value != "" || s.legacy == "" {
		return variable, value
	}
	value = strings.TrimSpace(os.Getenv(s.legacy))
	if on, err := onOff(value); err == nil && s.flag == "no-store-content" {
		value = strconv.FormatBool(!on) // the old variable says it the other way round
	}
	return s.legacy, value
}

// Sources returns where the policy comes from.
func (s Settings) Sources() *policy.Sources {
	return &policy.Sources{System: policy.SystemFile(), User: s.Policy, UserNamed: s.policyNamed, Overrides: s.overrides}
}

func override(source, key, value string) policy.Layer {
	return policy.Layer{Name: source, Rank: policy.Personal, Key: key, Data: []byte(value)}
}

// path expands ~ itself, since a client's config file has no shell to do it.
func (s *Settings) path(v string) (string, error) {
	if rest, ok := strings.CutPrefix(v, "~/"); ok && s.Home != "" {
		v = filepath.Join(s.Home, rest)
	}
	return filepath.Abs(v)
}

func onOff(v string) (bool, error) {
	switch strings.ToLower(v) {
	case "1", "true", "on", "yes":
		return true, nil
	case "0", "false", "off", "no":
		return false, nil
	}
	return false, errors.New("use on or off")
}

func whole(v string, low, high int) (int, error) {
	n, err := strconv.Atoi(v)
	if err != nil || n < low || n > high {
		return low, fmt.Errorf("use a whole number from %d to %d", low, high)
	}
	return n, nil
}

func deadline(v string) (time.Duration, error) {
	ms, _ := strconv.ParseFloat(v, 64) // 0 if it is no number
	return Deadline(ms)
}

// Deadline converts a deadline given in milliseconds.
func Deadline(ms float64) (time.Duration, error) {
	if !(ms > 0 && ms <= 3_600_000) {
		return 0, errors.New("a deadline is a number of milliseconds above 0, and at most an hour")
	}
	return max(1, time.Duration(ms*float64(time.Millisecond))), nil
}
