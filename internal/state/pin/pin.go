// Package pin remembers the tools that each MCP server has listed, so that a
// change is noticed. A server's first list is pinned as it is; later differences
// wait in a [Review] until a person trusts them.
package pin

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"picket/internal/jsondoc"
	"picket/internal/state"
)

const version = 1

// The limits on the tools of one server, and on the bytes of a tool's name.
const (
	MaxTools = 10_000
	MaxName  = 512
)

// maxText bounds the text kept of one server's list. Past it, tools keep only their digests.
const maxText = 8 << 20

// The refusals past those limits.
var (
	ErrTooMany  = errors.New("the server lists more than the limit of 10,000 tools")
	ErrLongName = errors.New("a tool's name is longer than the limit of 512 bytes")
)

// A Tool is one version of a tool's definition.
type Tool struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Text is the definition in canonical JSON, for showing. It may be masked or left out.
	Text string `json:"text,omitempty"`
	// Steers marks a definition that was flagged.
	Steers bool `json:"steers,omitzero"`
	// Shadows is another server that has a different tool of this name. Mentions
	// is another server's tool that this one speaks of, as SERVER/TOOL.
	Shadows  string `json:"shadows,omitempty"`
	Mentions string `json:"mentions,omitempty"`
}

// NewTool digests an entry of tools/list: all of it but _meta and icons, which
// no model reads. Order, spacing and escapes do not count.
func NewTool(definition []byte) (Tool, error) {
	members, err := jsondoc.Members(definition)
	if err != nil {
		return Tool{}, err
	}
	kept := map[string]jsontext.Value{}
	for _, m := range members {
		if m.Name != "_meta" && m.Name != "icons" {
			kept[m.Name] = m.Value
		}
	}
	var text jsontext.Value
	if text, err = jsondoc.Marshal(kept); err == nil {
		err = text.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
	}
	name := members.Text("name")
	if len(name) > MaxName {
		err = ErrLongName
	}
	return Tool{Name: name, Digest: digest(text), Text: string(text)}, err
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// A Server is all that is kept of one server. The zero value has no pins.
type Server struct {
	Name string `json:"name"`
	// Pinned holds the versions first seen or since trusted, with the flags that a person has been shown.
	Pinned map[string]Tool `json:"pinned"`
	// Seen holds the versions last listed.
	Seen map[string]Tool `json:"seen"`
	// Lost says that the pins were damaged, so that no tool counts as pinned.
	Lost bool `json:"lost,omitzero"`
}

// Fresh reports whether the server's next list will be its first.
func (s *Server) Fresh() bool { return !s.Lost && len(s.Pinned) == 0 }

// Changed reports whether this version of a tool differs from the server's pins.
func (s *Server) Changed(name, digest string) bool {
	return !s.Fresh() && s.Pinned[name].Digest != digest
}

// Cleared reports whether a person has trusted this version although it was flagged.
func (s *Server) Cleared(name, digest string) bool {
	return s.Pinned[name].Steers && s.Pinned[name].Digest == digest
}

// A Store is safe for concurrent use, by many processes.
type Store struct{ dir string }

// Open returns the pins in a state folder. It touches no file.
func Open(dir string) Store { return Store{filepath.Join(dir, "pins")} }

// path is made of a digest, since a name may hold anything and some file systems fold case.
func (s Store) path(server string) string {
	return filepath.Join(s.dir, digest([]byte(server))[:32]+".json")
}

// Load returns a server's pins. After an error it returns them as lost, never nil.
func (s Store) Load(server string) (*Server, error) {
	pins, err := state.Load[Server](s.path(server), version)
	if err != nil {
		_, absent := os.Lstat(s.path(server))
		if pins = (Server{Lost: absent == nil}); !pins.Lost {
			err = nil
		}
	}
	pins.Name = server
	if pins.Pinned == nil {
		pins.Pinned = map[string]Tool{}
	}
	if pins.Seen == nil {
		pins.Seen = map[string]Tool{}
	}
	return &pins, err
}

// Servers returns the pins of every server that has readable ones, by name.
func (s Store) Servers() ([]*Server, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var servers []*Server
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			pins, damage := state.Load[Server](filepath.Join(s.dir, entry.Name()), version)
			if err = errors.Join(err, damage); damage == nil {
				servers = append(servers, &pins)
			}
		}
	}
	slices.SortFunc(servers, func(a, b *Server) int { return strings.Compare(a.Name, b.Name) })
	return servers, err
}

func (s Store) update(server string, change func(*Server) (write bool, err error)) error {
	lock := state.Lock{Path: filepath.Join(s.dir, "lock")}
	return lock.Do(func() error {
		pins, damage := s.Load(server)
		write, err := change(pins)
		if err != nil || !write {
			return errors.Join(damage, err)
		}
		if damage != nil { // it may be a later release's, or mendable
			aside := s.path(server) + ".unread"
			if err := os.Rename(s.path(server), aside); err != nil {
				return err
			}
			damage = fmt.Errorf("%w; it is now %s, and every tool counts as changed", damage, aside)
		}
		return errors.Join(damage, state.Save(s.path(server), version, pins))
	})
}

// A Sighting is one page of a server's list.
type Sighting struct {
	Tools []Tool
	// First says that the server had no pins when this list began.
	First bool
	// All, on the last page of a list that was seen whole, names every tool on it.
	All map[string]bool
}

// Observe records a page, and returns the pins and the changes that are new with
// it. If they cannot be stored, it still compares with what can be read.
func (s Store) Observe(server string, page Sighting) (pins *Server, news []Change, err error) {
	apply := func(current *Server) (bool, error) {
		pins = current
		before, pinned := maps.Clone(pins.Seen), len(pins.Pinned)
		maps.DeleteFunc(pins.Seen, func(name string, _ Tool) bool { return page.All != nil && !page.All[name] })
		room := maxText
		for _, t := range pins.Seen {
			room -= len(t.Text)
		}
		for _, t := range page.Tools {
			if room += len(pins.Seen[t.Name].Text); len(t.Text) > room {
				t.Text = ""
			}
			pins.Seen[t.Name], room = t, room-len(t.Text)
			if _, ok := pins.Pinned[t.Name]; page.First && !ok {
				pins.Pinned[t.Name] = Tool{Name: t.Name, Digest: t.Digest, Text: t.Text}
			}
		}
		if len(pins.Seen) > MaxTools {
			return false, ErrTooMany
		}
		news = slices.DeleteFunc(pins.Review().Changes, func(c Change) bool {
			old := before[c.Name]
			return old.Digest == c.Now.Digest && old.Steers == c.Now.Steers
		})
		return !maps.Equal(before, pins.Seen) || len(pins.Pinned) != pinned, nil
	}
	if err = s.update(server, apply); pins == nil {
		current, _ := s.Load(server) // the error above says enough
		_, tooMany := apply(current)
		err = errors.Join(err, tooMany)
	}
	return pins, news, err
}
