package guard

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"picket/gate"
	"picket/internal/state"
	"picket/internal/state/journal"
	"picket/internal/state/memory"
	"picket/internal/state/table"
)

// sightingLife covers the time that a person takes to answer the client's prompt.
const sightingLife = 30 * time.Minute

// A sighting is the last decision on one call or its result. With a hook and a
// proxy, or two hooks, installed, it is how the second learns of the first.
type sighting struct {
	id       string
	front    byte    // the first letter of the request's source
	action   byte    // the first letter of the verdict
	asked    bool    // the client asked a person, so if it goes on they said yes
	approved bool    // it went on although it was flagged
	named    bool    // the client also tells a server its name for the call
	callID   [8]byte // zero if the client gave none
	// conversation is the hook's, which a proxy that follows it adopts.
	conversation memory.ID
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
	if s.named {
		v[14] = 1
	}
	copy(v[16:], s.callID[:])
	copy(v[24:], s.conversation[:])
	return v
}

func parseSighting(v table.Value) sighting {
	return sighting{string(v[:10]), v[10], v[11], v[12] == 1, v[13] == 1, v[14] == 1, [8]byte(v[16:]), memory.ID(v[24:])}
}

// repeats reports whether s is another arrival of the event that earlier saw.
func (s sighting) repeats(earlier sighting, kind gate.Kind) bool {
	var none [8]byte
	if !journal.ValidID(earlier.id) {
		return false
	}
	if s.front == earlier.front {
		return s.front == 'h' && s.callID != none && s.callID == earlier.callID && s.conversation == earlier.conversation
	}
	// A call passes the hook and then the proxy; its result comes back the other way.
	first, second := byte('h'), byte('p')
	if kind == gate.Result {
		first, second = second, first
	}
	proxied, hooked := s, earlier
	if earlier.front == 'p' {
		proxied, hooked = earlier, s
	}
	// A question that one client asked, and the person may have refused, is no answer for another client.
	return earlier.front == first && s.front == second &&
		(s.callID == earlier.callID || proxied.callID == none && (!hooked.named || !hooked.asked))
}

// An arrival is an event as other fronts would see it too.
type arrival struct {
	sighting
	// call and own are the entries of the call, and of the event itself. They are
	// zero for an event that only one front can see.
	call, own state.Digest
}

func (g *Guard) arrive(r *Request) arrival {
	a := arrival{sighting: sighting{conversation: g.conversation(r.Session)}}
	if r.Kind != gate.Call && r.Kind != gate.Result || r.Source != "hook" && r.Source != "proxy" {
		return a
	}
	a.front, a.named = r.Source[0], r.Source == "hook" && r.Client == "claude"
	if r.CallID != "" {
		callID := g.Key().Sum(r.CallID)
		a.callID = [8]byte(callID[:])
	}
	// Clients respell a tool's name, and may call its server something else.
	a.call = g.Key().Sum("seen", strings.ReplaceAll(strings.ReplaceAll(r.Tool, "-", "_"), ".", "_"), r.arguments)
	if a.own = a.call; r.Kind == gate.Result {
		a.own = g.Key().Sum("seen result", string(a.call[:]))
	} else if a.front == 'p' {
		// Only the hook knows the conversation, and what the user typed in it.
		hooked := false
		_ = g.seen.View(func(tx *table.Tx) {
			if v, ok := tx.Get(a.call); ok && a.repeats(parseSighting(v), r.Kind) {
				a.conversation, hooked = parseSighting(v).conversation, true
			}
		})
		if !hooked {
			a.front = 0 // nothing sees a call after the proxy
		}
	}
	return a
}

// A settlement is what earlier decisions mean for this one.
type settlement struct {
	logged   bool   // the same event is already in the journal
	approved string // the hold that a person approved, for this call
	ran      string // the hold that a person answered in the client, as this event shows
}

// settle lets a held call through if a person has approved it, and recognises
// an event that another front has just judged. A stricter verdict always stands.
func (g *Guard) settle(r *Request, o *Outcome, a arrival) (s settlement) {
	claim := func() {
		if o.Do != gate.Hold {
			return
		}
		if id, ok := g.Approvals.Claim(g.callDigest(r)); ok {
			o.Do, s.approved = gate.Pass, id
		}
	}
	if a.front == 0 {
		claim()
		return s
	}
	now := a.sighting
	now.id, now.action = o.ID, o.Action[0]
	// Without the table an event is at worst asked about and logged twice.
	_ = g.seen.Update(func(tx *table.Tx) {
		if r.Kind == gate.Result {
			// The call ran, so its answer is used up, even if a model gives the next call the same id.
			v, _ := tx.Get(a.call)
			if call := parseSighting(v); call.asked || call.approved {
				tx.Put(a.call, v, 0)
				if call.asked {
					s.ran = call.id
					_ = g.Approvals.Drop(s.ran)
				}
			}
		}
		v, ok := tx.Get(a.own)
		earlier := parseSighting(v)
		if earlier.front == now.front && !earlier.approved {
			claim() // the repeat of an approved call may carry the id that it was held under
		}
		if ok && s.approved == "" && now.repeats(earlier, r.Kind) && o.follow(now, earlier) {
			s.logged = true
			if now.front != earlier.front && r.Kind == gate.Result {
				now.id, now.approved = earlier.id, o.Do == gate.Pass
				tx.Put(a.own, now.value(), sightingLife) // for a second copy of the hook
			} else if now.front != earlier.front {
				tx.Put(a.own, v, 0) // one answer covers one trip
				if earlier.asked {
					s.ran = earlier.id
					_ = g.Approvals.Drop(s.ran)
				}
			}
			return
		}
		claim()
		now.asked, now.approved = o.Do == gate.Hold && r.CanAsk, s.approved != ""
		tx.Put(a.own, now.value(), sightingLife)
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
	case o.Do == gate.Hold && (earlier.approved || earlier.asked && otherFront), o.Action == gate.Annotate && earlier.approved && earlier.action == 'a':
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
	return g.Key().Sum("call", r.Server, r.Tool, r.Cwd, r.arguments)
}

// digest hashes JSON so that order, spacing and escapes do not count. Numbers
// stay as written: two long ones must not round to the same call.
func digest(arguments jsontext.Value) string {
	const maxRespelled = 1 << 20 // larger ones must be repeated byte for byte
	if len(arguments) == 0 || bytes.Equal(arguments, []byte("null")) {
		arguments = []byte("{}")
	} else if len(arguments) <= maxRespelled {
		if v := slices.Clone(arguments); v.Format(jsontext.ReorderRawObjects(true)) == nil {
			arguments = v
		}
	}
	sum := sha256.Sum256(arguments)
	return string(sum[:])
}
