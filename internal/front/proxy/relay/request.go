package relay

import (
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/front/proxy/wire"
	"picket/internal/jsondoc"
)

// A peer is what a client says of itself.
type peer struct {
	name   string
	canAsk bool // it shows forms to a person
}

func describePeer(info, capabilities jsontext.Value) peer {
	name := wire.Text(wire.Get(info, "name"))
	elicitation := wire.Get(capabilities, "elicitation")
	// An empty object means forms, as it did before there were two modes.
	forms := elicitation.Kind() == '{' && (wire.Get(elicitation, "form") != nil || wire.Get(elicitation, "url") == nil)
	return peer{clip(name, 64), forms}
}

// A request is what must be remembered of a client's request, since the response names none of it.
type request struct {
	peer
	id        jsontext.Value
	method    string
	stateless bool
	// subject is the task of a tasks/ request, or the cursor of a list.
	subject string

	// tool is the method, for a request that is no call.
	tool, callID string
	arguments    jsontext.Value
	asTask       bool
	approved     bool

	cancelled, suspect bool // guarded by the table's lock
}

func (r *request) size() int {
	return len(r.arguments) + len(r.tool) + len(r.callID) + len(r.subject) + len(r.method)
}

// carriesContent reports whether the response is something for the model to read.
func (r *request) carriesContent() bool {
	return slices.Contains([]string{"tools/call", "resources/read", "prompts/get", "tasks/result", "tasks/get"}, r.method)
}

// refusal is the response that tells the agent text and nothing else, in the one
// shape that every client delivers.
func (r *request) refusal(text string) []byte {
	if r.method == "tools/call" && !r.asTask || r.method == "tasks/result" {
		return wire.Result(r.id, toolError(text, r.stateless))
	}
	return wire.Failure(r.id, wire.CodeInternal, text)
}

func toolError(text string, stateless bool) []byte {
	result := wire.Object("content", wire.Array(textBlock(text)), "isError", true)
	if stateless {
		return wire.Set(result, jsondoc.Quote("complete"), "resultType")
	}
	return result
}

func textBlock(text string) []byte { return wire.Object("type", "text", "text", text) }

// These bound what a server that never answers can make us keep.
const (
	maxOpen      = 4096
	maxOpenBytes = 2 * jsondoc.MaxSize
	maxCancelled = 64
)

// requests are those that the server has yet to answer.
type requests struct {
	mu    sync.Mutex
	byID  map[string]*request
	bytes int
	// cancelled ones are kept for a while, since a response may still come.
	cancelled []*request
	// suspects counts the requests of which one got a response with no readable id.
	suspects int
}

func (t *requests) add(r *request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := wire.Key(r.id)
	switch old := t.byID[key]; {
	case old != nil && !old.cancelled:
		return errors.New("picket: a request with this id is still open")
	case len(t.byID) >= maxOpen || t.bytes+r.size() > maxOpenBytes:
		return errors.New("picket: the server has left too many requests unanswered (the limits are 4096 and 128 MiB)")
	case t.byID == nil:
		t.byID = map[string]*request{}
	}
	t.remove(key)
	t.byID[key], t.bytes = r, t.bytes+r.size()
	return nil
}

func (t *requests) remove(key string) *request {
	r := t.byID[key]
	if r != nil {
		delete(t.byID, key)
		if t.bytes -= r.size(); r.suspect {
			t.suspects--
		}
	}
	return r
}

// take removes and returns the request with that id, if there is one.
func (t *requests) take(key string) *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.remove(key)
}

func (t *requests) cancel(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byID[key]
	if r == nil || r.cancelled {
		return
	}
	r.cancelled = true
	if t.cancelled = append(t.cancelled, r); len(t.cancelled) > maxCancelled {
		if oldest := wire.Key(t.cancelled[0].id); t.byID[oldest] == t.cancelled[0] {
			t.remove(oldest)
		}
		t.cancelled = slices.Delete(t.cancelled, 0, 1)
	}
}

func (r *request) awaited() bool { return !r.cancelled && r.method != "subscriptions/listen" }

// awaited reports whether a response is still due.
func (t *requests) awaited() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byID {
		if r.awaited() {
			return true
		}
	}
	return false
}

// suspectAll notes that one of the open requests has had its response, unreadably.
func (t *requests) suspectAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byID {
		if r.awaited() && !r.suspect {
			r.suspect = true
			t.suspects++
		}
	}
}

// takeLost takes that request, once all the others have been answered.
func (t *requests) takeLost() *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.suspects != 1 {
		return nil
	}
	for key, r := range t.byID {
		if r.suspect {
			return t.remove(key)
		}
	}
	return nil
}

// A recent is a map that forgets its oldest entries, to stay within a count and
// a size. The zero value is empty, and safe for concurrent use.
type recent[V any] struct {
	mu      sync.Mutex
	entries []entry[V] // the oldest first
	bytes   int
}

type entry[V any] struct {
	key   string
	value V
	size  int
}

func (c *recent[V]) put(key string, value V, size int) {
	const maxEntries = 1024
	c.take(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.bytes = append(c.entries, entry[V]{key, value, size + len(key)}), c.bytes+size+len(key)
	for len(c.entries) > maxEntries || c.bytes > maxOpenBytes {
		c.bytes -= c.entries[0].size
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}

// find returns the first entry that matches, and removes it if told to.
func (c *recent[V]) find(remove bool, match func(key string, value V) bool) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, e := range c.entries {
		if match(e.key, e.value) {
			if remove {
				c.entries, c.bytes = slices.Delete(c.entries, i, i+1), c.bytes-e.size
			}
			return e.value, true
		}
	}
	return value, false
}

func (c *recent[V]) get(key string) (V, bool) {
	return c.find(false, func(k string, _ V) bool { return k == key })
}

func (c *recent[V]) take(key string) (V, bool) {
	return c.find(true, func(k string, _ V) bool { return k == key })
}

func (c *recent[V]) empty() bool {
	_, ok := c.find(false, func(string, V) bool { return true })
	return !ok
}
