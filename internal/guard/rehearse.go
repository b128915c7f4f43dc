package guard

import (
	"context"

	"picket/gate"
)

// Rehearse is [Guard.DryRun] for a request. It leaves in r the parts that the findings point into.
func (g *Guard) Rehearse(ctx context.Context, r *Request) gate.Decision {
	r.split()
	return g.DryRun(ctx, r.Event)
}

// MaskArguments is [Mask] for a call's JSON. It returns "" if that is malformed.
func MaskArguments(arguments []byte) string { return maskJSON(arguments, private, maxCall) }
