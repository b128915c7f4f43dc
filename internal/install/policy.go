package install

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"

	"picket/internal/policy"
)

const starterPolicy = `# picket's policy. A change counts from the next call.

# enforce stops what it should. shadow only logs what it would have stopped.
# strict also stops what could not be fully checked.
mode: enforce

# servers:
#   github:
#     deny_tools: ["delete_*"]

# personal_data:
#   allow_email_domains: [example.com]
`

// withMode returns a policy's text with mode set and all else kept.
func withMode(text []byte, mode policy.Mode) []byte {
	setting := regexp.MustCompile(`(?m)^(?:\x{FEFF})?["']?mode["']?[ \t]*:[ \t]*["']?(\w+)`)
	if at := setting.FindSubmatchIndex(text); at != nil {
		return bytes.Join([][]byte{text[:at[2]], []byte(mode), text[at[3]:]}, nil)
	}
	newline := pick(bytes.Contains(text, []byte("\r\n")), "\r\n", "\n")
	return fmt.Appendf(nil, "%s%smode: %s%s", text, pick(len(text) == 0 || bytes.HasSuffix(text, []byte("\n")), "", newline), mode, newline)
}

// sameButMode reports whether init could have made text from original.
func sameButMode(text, original []byte) bool {
	return bytes.Equal(text, withMode(original, policy.Enforce)) || bytes.Equal(text, withMode(original, policy.Shadow))
}

// HasPolicy reports whether the user has a policy file already.
func (s *Setup) HasPolicy() bool { return existing(s.Policy) != "" }

// planPolicy works on the user's file also for a project, whose own may only tighten it.
func (s *Setup) planPolicy(plan *Plan) {
	c := Change{Path: s.Policy, tidyBelow: filepath.Dir(filepath.Dir(s.Policy))}
	var err error
	c.Old, err = read(c.Path)
	backup, backupErr := read(c.Path + backupSuffix)
	ours := sameButMode(c.Old, []byte(starterPolicy))
	switch c.New = c.Old; {
	case err != nil || backupErr != nil:
	case !s.Undo:
		c.New, err = s.policyText(c.Old)
		c.keepBackup = c.Old != nil && !ours && c.Differs() && (backup == nil || !sameButMode(c.Old, backup))
	case c.Old == nil, s.stillUsed(plan):
	case backup != nil && sameButMode(c.Old, backup):
		c.New, c.dropBackup = backup, true
	case ours:
		c.New = nil
	default:
		plan.note("%s stays, since you have edited it", c.Path)
	}
	if err := cmp.Or(err, backupErr); err != nil {
		plan.Problems = append(plan.Problems, err)
	} else if c.Differs() || c.dropBackup {
		plan.Changes = append(plan.Changes, c)
	}
}

func (s *Setup) policyText(old []byte) ([]byte, error) {
	build := func(text []byte) (*policy.Policy, error) {
		return policy.Build(policy.Layer{Name: s.Policy, Rank: policy.Personal, Data: text})
	}
	if old == nil {
		return withMode([]byte(starterPolicy), cmp.Or(s.Mode, policy.Enforce)), nil
	}
	if p, err := build(old); err != nil || s.Mode == "" || p.Mode == s.Mode {
		return old, err
	}
	text := withMode(old, s.Mode)
	if p, err := build(text); err != nil || p.Mode != s.Mode {
		return old, fmt.Errorf("%s: picket cannot tell where the mode is set; write \"mode: %s\" there yourself", s.Policy, s.Mode)
	}
	return text, nil
}

// stillUsed reports whether a client would keep picket after plan. Taking its
// policy away would then turn shadow into enforce.
func (s *Setup) stillUsed(plan *Plan) bool {
	undone := map[string]bool{}
	for _, c := range plan.Changes {
		undone[resolve(c.Path)] = true
	}
	for _, c := range s.clients() {
		for _, f := range append(c.user, c.project...) {
			e := editor{Setup: s, file: f, plan: &Plan{}}
			if change, err := e.change(false, false); err == nil && change.Differs() && !undone[resolve(f.path)] {
				return true
			}
		}
	}
	return false
}
