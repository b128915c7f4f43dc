package rule

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

//go:embed families/*.rules
var families embed.FS

// An index finds the "[program ...]" sections of the family files. It is a few
// flat arrays, since touching fresh memory is most of what a short-lived process pays for.
type index struct {
	names    []byte // of all sections, with a space on either side of each name
	sections []section
	files    []io.ReaderAt
}

type section struct{ namesEnd, file, start, end int32 }

var sections = sync.OnceValue(newIndex)

func newIndex() *index {
	x := &index{names: make([]byte, 0, 8<<10), sections: make([]section, 0, 512)}
	text := make([]byte, 0, 12<<10)
	entries, _ := families.ReadDir("families") // embedded files cannot fail
	for _, entry := range entries {
		file, _ := families.Open("families/" + entry.Name())
		info, _ := file.Stat()
		text = slices.Grow(text[:0], int(info.Size()))[:info.Size()]
		_, _ = io.ReadFull(file, text)
		x.add(text)
		x.files = append(x.files, file.(io.ReaderAt))
	}
	return x
}

// add notes the headers of the next file.
func (x *index) add(text []byte) {
	first := len(x.sections)
	for at := 0; ; {
		i := bytes.IndexByte(text[at:], '[')
		if i < 0 {
			return
		}
		open := at + i
		if at = open + 1; open > 0 && text[open-1] != '\n' {
			continue
		}
		names, _, _ := bytes.Cut(text[at:], []byte("]"))
		if len(x.sections) > first {
			x.sections[len(x.sections)-1].end = int32(open)
		}
		at = min(at+len(names)+1, len(text))
		x.names = append(append(append(x.names, ' '), names...), ' ')
		x.sections = append(x.sections, section{int32(len(x.names)), int32(len(x.files)), int32(at), int32(len(text))})
	}
}

// find returns the text of each section that names the program.
func (x *index) find(name string) (texts []string) {
	key := []byte(" " + name + " ")
	for at := 0; ; {
		i := bytes.Index(x.names[at:], key)
		if i < 0 {
			return texts
		}
		n, _ := slices.BinarySearchFunc(x.sections, at+i+1, func(s section, at int) int { return int(s.namesEnd) - at })
		s := x.sections[n]
		text := make([]byte, s.end-s.start)
		_, _ = x.files[s.file].ReadAt(text, int64(s.start)) // embedded, and within bounds
		texts, at = append(texts, string(text)), int(s.namesEnd)
	}
}

var loaded sync.Map // of *Program; only names that have rules, so it is bounded

// Lookup returns the rules of the program with the given lower-case name, or
// nil if it has none. It parses only that program's sections, once.
func Lookup(name string) *Program {
	if p, ok := loaded.Load(name); ok {
		return p.(*Program)
	}
	p, err := load(name)
	if err != nil {
		panic(err) // the files are embedded, and a test loads them all
	}
	if p != nil {
		loaded.Store(strings.Clone(name), p)
	}
	return p
}

func load(name string) (*Program, error) {
	if name == "" || strings.Contains(name, " ") {
		return nil, nil
	}
	p := new(Program)
	for todo, i := []string{name}, 0; i < len(todo); i++ {
		texts := sections().find(todo[i])
		if texts == nil && i == 0 {
			return nil, nil
		} else if texts == nil {
			return nil, fmt.Errorf("rules of %s: no section %s to be like", name, todo[i])
		}
		for _, text := range texts {
			if err := p.parse(text); err != nil {
				return nil, fmt.Errorf("rules of %s: %w", todo[i], err)
			}
		}
		for _, other := range p.like {
			if !slices.Contains(todo, other) {
				todo = append(todo, other)
			}
		}
	}
	return p, nil
}

// Names lists every program that has rules, sorted. A name that starts with a
// colon is a set of rules that programs share.
func Names() []string {
	names := strings.Fields(string(sections().names))
	slices.Sort(names)
	return slices.Compact(names)
}
