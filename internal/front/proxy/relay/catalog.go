package relay

import (
	"errors"
	"fmt"
	"sync"

	"picket/gate"
	"picket/internal/front/proxy/wire"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/journal"
	"picket/internal/state/pin"
)

// A tool is what the checks want to know of a tool when it is called.
type tool struct {
	digest          string
	about           string
	hints           gate.Hints
	outputSchema    []byte
	changed, steers bool
}

func newTool(definition []byte, seen pin.Tool, pins *pin.Server) tool {
	top, _ := jsondoc.Members(definition) // a pin may hold no text
	t := tool{digest: seen.Digest, about: top.Text("description"), outputSchema: top.Get("outputSchema").Clone()}
	if jsondoc.Unmarshal(top.Get("annotations"), &t.hints) != nil {
		t.hints = gate.Hints{}
	}
	t.changed, t.steers = pins.Changed(seen.Name, seen.Digest), seen.Steers && !pins.Cleared(seen.Name, seen.Digest)
	return t
}

// A catalog holds the tools that the server has listed to this process.
type catalog struct {
	mu     sync.Mutex
	tools  map[string]tool
	bytes  int
	loaded bool // the pins have been read, for tools that were not listed
	pinned bool // there were any
}

func (c *catalog) put(name string, t tool) {
	size := len(name) + len(t.about) + len(t.outputSchema)
	if old, ok := c.tools[name]; ok {
		c.bytes -= len(name) + len(old.about) + len(old.outputSchema)
	}
	if c.tools == nil || len(c.tools) >= 2*pin.MaxTools || c.bytes+size > maxOpenBytes {
		c.tools, c.bytes, c.loaded = map[string]tool{}, 0, false // the pins still know the current ones
	}
	c.tools[name], c.bytes = t, c.bytes+size
}

// masked hides the secrets in the strings of a definition.
func masked(definition string) string {
	strs, err := jsondoc.Strings([]byte(definition))
	if err != nil {
		return ""
	}
	texts := make([]string, len(strs))
	for i, s := range strs {
		texts[i] = guard.Mask(s.Text)
	}
	return string(jsondoc.Replace([]byte(definition), strs, texts))
}

func (s *Screen) pins() pin.Store { return pin.Open(s.Guard.Dir) }

// tool returns what is known of a tool. A client may call from a list that it
// cached in an earlier run, so the pins stand in for a list that was not asked for.
func (s *Screen) tool(name string) tool {
	c := &s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	t, listed := c.tools[name]
	if listed && !t.changed && !t.steers {
		return t
	}
	if !listed && c.loaded {
		return tool{changed: c.pinned}
	}
	pins, _ := s.pins().Load(s.Server) // after damage, every tool counts as changed
	if listed {                        // picket trust may have run since
		t.changed = t.changed && pins.Changed(name, t.digest)
		t.steers = t.steers && !pins.Cleared(name, t.digest)
		c.put(name, t)
		return t
	}
	for _, seen := range pins.Seen {
		if _, ok := c.tools[seen.Name]; !ok {
			c.put(seen.Name, newTool([]byte(seen.Text), seen, pins))
		}
	}
	c.loaded, c.pinned = true, !pins.Fresh()
	if t, listed = c.tools[name]; !listed {
		t.changed = c.pinned
	}
	return t
}

// A listing is the pages of one tools/list so far.
type listing struct {
	names map[string]bool
	next  string // the cursor of the page to come
	first bool   // the server had no pins when it began
}

// tools pins and screens one page, and returns each entry as the client gets it.
func (l *link) tools(r *request, items [][]byte, next string) ([][]byte, error) {
	if len(items) > pin.MaxTools {
		return nil, pin.ErrTooMany
	}
	p, err := l.Guard.Sources.Load(l.Cwd)
	if err != nil {
		p = policy.Default()
		p.StoreContent = false // each description is then withheld, with the reason
	}
	if !p.Screens(gate.Description, l.Server) {
		l.catalog.mu.Lock()
		defer l.catalog.mu.Unlock()
		for _, item := range items {
			l.catalog.put(wire.Text(wire.Get(item, "name")), newTool(item, pin.Tool{}, &pin.Server{}))
		}
		return items, nil
	}
	pins, _ := l.pins().Load(l.Server) // Observe reports damage
	l.mu.Lock()
	list := l.listing
	l.mu.Unlock()
	if r.subject == "" {
		list = listing{names: map[string]bool{}, first: pins.Fresh()}
	} else if r.subject != list.next {
		list = listing{first: pins.Fresh()} // it cannot show what was removed
	}

	page, shown := make([]pin.Tool, len(items)), make([][]byte, len(items))
	onPage := map[string]string{}
	for i, item := range items {
		if page[i], err = pin.NewTool(item); err != nil {
			return nil, err
		}
		if digest, ok := onPage[page[i].Name]; ok && digest != page[i].Digest {
			return nil, errors.New("two different tools have the same name")
		}
		onPage[page[i].Name] = page[i].Digest
	}
	neighbours := sync.OnceValue(func() pin.Neighbours { return l.pins().Neighbours(l.Server, onPage) })
	for i, item := range items {
		t := &page[i]
		if old, ok := pins.Seen[t.Name]; ok && old.Digest == t.Digest {
			t.Shadows, t.Mentions = old.Shadows, old.Mentions
		} else {
			t.Shadows, t.Mentions = neighbours().Overlap(*t)
		}
		if pins.Cleared(t.Name, t.Digest) {
			shown[i] = []byte(masked(string(item))) // as the person saw it
		} else {
			d := l.describe(r, t.Name, item, t.Mentions != "" || !list.first && pins.Changed(t.Name, t.Digest))
			shown[i], t.Steers = d.item(item), d.steers
		}
		if t.Text = masked(t.Text); !p.StoreContent {
			t.Text = ""
		}
		if list.names != nil && len(list.names) <= pin.MaxTools {
			list.names[t.Name] = true
		}
	}
	list.next = next
	l.mu.Lock()
	l.listing = list
	l.mu.Unlock()
	sighting := pin.Sighting{Tools: page, First: list.first}
	if next == "" {
		sighting.All = list.names
	}
	pins, news, err := l.pins().Observe(l.Server, sighting)
	if errors.Is(err, pin.ErrTooMany) {
		return nil, err
	} else if err != nil {
		l.reportf("cannot keep the pins: %v", err)
	}
	l.announce(r, news, p)

	l.catalog.mu.Lock()
	defer l.catalog.mu.Unlock()
	for i, item := range items {
		l.catalog.put(page[i].Name, newTool(item, page[i], pins))
	}
	return shown, nil
}

// announce reports changes that have just been noticed, on standard error and in the log.
func (s *Screen) announce(r *request, news []pin.Change, p *policy.Policy) {
	for _, c := range news {
		s.reportf("tool %q %s; review it with: picket trust %s", loggable(c.Name), c.Summary(), s.Server)
		rec := journal.Record{
			Source: "proxy", Client: r.name, Session: s.Session, Cwd: s.Cwd, Mode: p.Mode, Policy: p.Digest,
			Facts: policy.Facts{Kind: gate.Description, Server: s.Server, Tool: loggable(c.Name), Changed: c.Kind != pin.Noted},
		}
		if c.Kind != pin.Noted {
			rec.Rules = append(rec.Rules, fmt.Sprint("tool.", c.Kind))
		}
		if c.Now.Shadows != "" || c.Now.Mentions != "" {
			rec.Rules = append(rec.Rules, "tool.shadows")
		}
		if rec.Rules != nil { // a description that steers has its own record
			_ = s.Guard.LogAct(rec, p) // the next call reports a log that cannot be written
		}
	}
}
