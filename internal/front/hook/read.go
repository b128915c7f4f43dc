package hook

import "picket/internal/guard"

// Read returns the call or result that [Answer] would judge for a payload of client, if any.
func Read(payload []byte, client string) (r guard.Request, ok bool) {
	opts := Options{Client: client}
	m := guess(opts)
	err := m.read(payload, opts, "")
	return m.request(err), m.event != Prompt && m.event != ignored && !m.ownTool()
}
