package gate

import (
	"context"

	"picket/internal/effect"
	"picket/internal/effect/tool"
	"picket/internal/policy"
)

// HoldCredentialReads is the [Adviser] for a client that cannot mask a result:
// the only way to keep a credential file from its model is not to read it.
func HoldCredentialReads(_ context.Context, p *policy.Policy, e *Event, d *Decision) {
	if e.Kind == Call && tool.ReadsCredential(e.toolCall(p)) {
		d.Add(0, effect.Effect{
			Kind: effect.Expose, Rule: "credential.unmasked", Score: 0.8, Severity: 2,
			Reason: "This reads a credential file, and this client gives no way to mask the secrets in it.",
		})
	}
}
