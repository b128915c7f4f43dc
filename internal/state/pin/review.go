package pin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Kind is how a tool differs from its pin.
type Kind string

// The kinds of [Change].
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Edited  Kind = "changed"
	Noted   Kind = "noted" // the same as its pin, but flagged or overlapping another server's
)

// A Change is one tool that a person should look at. Was or Now is zero for a tool that was not there.
type Change struct {
	Name     string
	Kind     Kind
	Was, Now Tool
}

// Summary says what is the matter, to follow the tool's name.
func (c Change) Summary() string {
	var facts []string
	switch c.Kind {
	case Added, Removed:
		facts = append(facts, "was "+string(c.Kind))
	case Edited:
		facts = append(facts, "has changed")
	}
	if c.Now.Steers {
		facts = append(facts, "tries to steer the agent")
	}
	if c.Now.Shadows != "" {
		facts = append(facts, "has the name of a tool of "+c.Now.Shadows)
	}
	if c.Now.Mentions != "" {
		facts = append(facts, "speaks of another server's tool, "+c.Now.Mentions)
	}
	return strings.Join(facts, ", and ")
}

// A Review is what awaits a person for one server.
type Review struct {
	Server  string
	Changes []Change // by name
	// Digest identifies exactly these changes, for [Store.Trust].
	Digest string
}

// Review compares what was last listed with the pins.
func (s *Server) Review() Review {
	r := Review{Server: s.Name}
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.Pinned)), maps.Keys(s.Seen))
	slices.Sort(names)
	var shown []byte
	for _, name := range slices.Compact(names) {
		c := Change{Name: name, Was: s.Pinned[name], Now: s.Seen[name]}
		switch {
		case c.Was.Digest == "":
			c.Kind = Added
		case c.Now.Digest == "":
			c.Kind = Removed
		case c.Was.Digest != c.Now.Digest:
			c.Kind = Edited
		case c.Now.Steers && !c.Was.Steers, c.Now.Shadows != c.Was.Shadows, c.Now.Mentions != c.Was.Mentions:
			c.Kind = Noted
		}
		if c.Kind != "" && c.Summary() != "" {
			r.Changes = append(r.Changes, c)
			shown = fmt.Appendf(shown, "%q %q %q %q\n", name, c.Was.Digest, c.Now.Digest, c.Summary())
		}
	}
	r.Digest = digest(shown)
	return r
}

// Unreviewed returns the review of each server that has changes. Servers whose
// pins cannot be read are left out, and named in the error.
func (s Store) Unreviewed() ([]Review, error) {
	servers, err := s.Servers()
	var reviews []Review
	for _, server := range servers {
		if r := server.Review(); r.Changes != nil {
			reviews = append(reviews, r)
		}
	}
	return reviews, err
}

// ErrStale means that a server's tools changed again after they were shown.
var ErrStale = errors.New("the server's tools have changed again since they were shown")

// Trust pins the changes of the [Review] with that digest, or none of them. The
// caller must have made sure that a person agreed.
func (s Store) Trust(server, digest string) error {
	return s.update(server, func(pins *Server) (bool, error) {
		r := pins.Review()
		if r.Digest != digest {
			return false, ErrStale
		}
		for _, c := range r.Changes {
			if pins.Pinned[c.Name] = c.Now; c.Kind == Removed {
				delete(pins.Pinned, c.Name)
			}
		}
		// With no pins left, the next list would pass for the server's first.
		pins.Lost = len(pins.Pinned) == 0
		return r.Changes != nil, nil
	})
}

// Neighbours are the tools of other servers, by name.
type Neighbours map[string]neighbour

type neighbour struct {
	server, digest string
	own            bool // the server in question has a tool of this name too
}

// Neighbours gathers the tools around server, which lists own: digests by name.
// A server that shares most definitions with it is another copy or version of
// the same program, and no neighbour.
func (s Store) Neighbours(server string, own map[string]string) Neighbours {
	servers, _ := s.Servers() // one that cannot be read is reported when it runs
	var self Server
	if i := slices.IndexFunc(servers, func(other *Server) bool { return other.Name == server }); i >= 0 {
		self = *servers[i]
	}
	all := Neighbours{}
	for _, other := range servers {
		twins := 0
		for name, t := range other.Seen {
			if own[name] == t.Digest {
				twins++
			}
		}
		if other.Name == server || 2*twins > max(len(own), len(other.Seen)) {
			continue
		}
		for name, t := range other.Seen {
			all[name] = neighbour{other.Name, t.Digest, own[name] != "" || self.Seen[name].Digest != ""}
		}
	}
	return all
}

// Overlap returns the values for t's Shadows and Mentions.
func (n Neighbours) Overlap(t Tool) (shadows, mentions string) {
	if other, ok := n[t.Name]; ok && other.digest != t.Digest {
		shadows = other.server
	}
	for _, line := range lines(t.Text) {
		_, prose, _ := strings.Cut(line, ": ")
		for word := range strings.FieldsFuncSeq(prose, func(r rune) bool {
			return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
		}) {
			// A name such as "search" is also just a word.
			distinct := strings.ContainsAny(word[1:], "_-ABCDEFGHIJKLMNOPQRSTUVWXYZ")
			if other, ok := n[word]; ok && distinct && !other.own {
				return shadows, other.server + "/" + word
			}
		}
	}
	return shadows, ""
}
