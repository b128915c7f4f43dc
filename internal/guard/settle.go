package guard

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/state"
	"picket/internal/state/journal"
	"picket/internal/state/table"
)

// sightingLife covers the time that a person takes to answer the client's prompt.
const sightingLife = 30 * time.Minute

// A sighting is the last decision on one call or its result. With a hook and a
// proxy, or two hooks, installed, it is how the second learns of the first.
type sighting struct {
	id       string
	front    byte // the first letter of the request's source
	action   byte // the first letter of the verdict
	asked    bool // the client asked a person, so if it goes on they said yes
	approved bool
	callID   [8]byte // zero if the client gave none
	session  [8]byte
}

func (s sighting) value() (v table.Value) {
	copy(v[:10], s.id)
	v[10], v[11] = s.front, s.action
	if s.asked {
		v[12] = 1
	}
	if s.approved {
		v[13] = 1
	}
	copy(v[16:], s.callID[:])
	copy(v[24:], s.session[:])
	return v
}

func parseSighting(v table.Value) sighting {
	return sighting{string(v[:10]), v[10], v[11], v[12] == 1, v[13] == 1, [8]byte(v[16:]), [8]byte(v[24:])}
}

// repeats reports whether s is another arrival of the event that earlier saw.
func (s sighting) repeats(earlier sighting, kind gate.Kind) bool {
	var none [8]byte
	if !journal.ValidID(earlier.id) {
		return false
	}
	if s.front == earlier.front {
		return s.front == 'h' && s.callID != none && s.callID == earlier.callID && s.session == earlier.session
	}
	// A call passes the hook and then the proxy; its result comes back the other way.
	first, second := byte('h'), byte('p')
	if kind == gate.Result {
		first, second = second, first
	}
	proxied := s.callID
	if earlier.front == 'p' {
		proxied = earlier.callID
	}
	return earlier.front == first && s.front == second && (proxied == none || s.callID == earlier.callID)
}

// A settlement is what earlier decisions mean for this one.
type settlement struct {
	logged   bool   // the same event is already in the journal
	approved string // the hold that a person approved
}

// settle lets a held call through if a person has approved it, and recognises
// an event that another front has just judged. A stricter verdict always stands.
func (g *Guard) settle(r *Request, o *Outcome) (s settlement) {
	claim := func() {
		if o.Do != gate.Hold {
			return
		}
		if id, ok := g.Approvals.Claim(g.callDigest(r)); ok {
			o.Do, s.approved = gate.Pass, id
		}
	}
	if r.Kind != gate.Call && r.Kind != gate.Result || r.Source != "hook" && r.Source != "proxy" {
		claim()
		return s
	}
	key, arguments := g.Key(), canonical(r.Arguments)
	now := sighting{id: o.ID, front: r.Source[0], action: o.Action[0]}
	if r.CallID != "" {
		callID, session := key.Sum(r.CallID), key.Sum(r.Session)
		now.callID, now.session = [8]byte(callID[:]), [8]byte(session[:])
	}
	// The server is left out, since the client and the proxy may name it differently.
	slot := func(kind gate.Kind) state.Digest { return key.Sum("seen", string(kind), r.Tool, arguments) }
	// Without the table an event is at worst asked about and logged twice.
	_ = g.seen.Update(func(tx *table.Tx) {
		if r.Kind == gate.Result {
			if v, ok := tx.Get(slot(gate.Call)); ok && parseSighting(v).asked {
				// The call ran, so nothing is waiting any more.
				_ = g.Approvals.Drop(parseSighting(v).id)
				tx.Put(slot(gate.Call), v, 0)
			}
		}
		at := slot(r.Kind)
		v, ok := tx.Get(at)
		if earlier := parseSighting(v); ok && now.repeats(earlier, r.Kind) && o.follow(now, earlier) {
			s.logged = true
			if now.front != earlier.front {
				tx.Put(at, v, 0) // one answer covers one trip
				if earlier.asked {
					_ = g.Approvals.Drop(earlier.id)
				}
			}
			return
		}
		claim()
		now.asked, now.approved = o.Do == gate.Hold && r.CanAsk, s.approved != ""
		tx.Put(at, now.value(), sightingLife)
	})
	if !s.logged {
		claim() // does nothing if it ran above
	}
	return s
}

// follow makes o agree with the earlier decision on the same event, if that covers it.
func (o *Outcome) follow(now, earlier sighting) bool {
	otherFront := now.front != earlier.front
	switch {
	case o.Action == gate.Pass:
	case o.Do == gate.Hold && (earlier.approved || earlier.asked && otherFront):
		o.Do = gate.Pass
	case otherFront && o.Action == gate.Annotate && strings.IndexByte("arw", earlier.action) >= 0:
		o.Do = gate.Pass // the warning is already in the result
	case now.action != earlier.action, otherFront && o.Do != gate.Pass:
		return false
	}
	o.ID = earlier.id
	return true
}

// callDigest is what an approval is bound to.
func (g *Guard) callDigest(r *Request) state.Digest {
	return g.Key().Sum("call", r.Server, r.Tool, r.Cwd, canonical(r.Arguments))
}

// canonical respells JSON so that order, spacing and escapes do not count.
// Numbers stay as written: two long ones must not round to the same call.
func canonical(arguments jsontext.Value) string {
	v := slices.Clone(arguments)
	if len(v) == 0 || bytes.Equal(v, []byte("null")) {
		return "{}"
	}
	if v.Format(jsontext.ReorderRawObjects(true)) != nil {
		return string(arguments)
	}
	return string(v)
}
