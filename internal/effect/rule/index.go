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

// A section is the place of one "[program ...]" block in a family file.
type section struct {
	names      string // with a space on either side of each
	file       io.ReaderAt
	start, end int
}

func (s section) text() string {
	text := make([]byte, s.end-s.start)
	_, _ = s.file.ReadAt(text, int64(s.start)) // embedded, and within bounds
	return string(text)
}

var sections = sync.OnceValue(index)

// index finds the headers only. Its one buffer is reused, since touching
// fresh memory is most of what a short-lived process pays for.
func index() []section {
	all := make([]section, 0, 512)
	buffer := make([]byte, 0, 24<<10)
	entries, _ := families.ReadDir("families") // embedded files cannot fail
	for _, entry := range entries {
		file, _ := families.Open("families/" + entry.Name())
		info, _ := file.Stat()
		buffer = slices.Grow(buffer[:0], int(info.Size()))[:info.Size()]
		_, _ = io.ReadFull(file, buffer)
		all = appendSections(all, buffer, file.(io.ReaderAt))
	}
	return all
}

func appendSections(all []section, text []byte, file io.ReaderAt) []section {
	first := len(all)
	for at := 0; ; {
		i := bytes.IndexByte(text[at:], '[')
		if i < 0 {
			return all
		}
		open := at + i
		at = open + 1
		if open > 0 && text[open-1] != '\n' {
			continue
		}
		names, _, closed := bytes.Cut(text[at:], []byte("]"))
		if !closed {
			return all
		}
		if len(all) > first {
			all[len(all)-1].end = open
		}
		at += len(names) + 1
		all = append(all, section{" " + string(names) + " ", file, at, len(text)})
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
	var p *Program
	for todo, i := []string{name}, 0; i < len(todo); i++ {
		key, found := " "+todo[i]+" ", false
		for _, s := range sections() {
			if !strings.Contains(s.names, key) {
				continue
			}
			if found = true; p == nil {
				p = new(Program)
			}
			if err := p.parse(s.text()); err != nil {
				return nil, fmt.Errorf("rules of %s: %w", todo[i], err)
			}
		}
		if !found {
			if i == 0 {
				return nil, nil
			}
			return nil, fmt.Errorf("rules of %s: no section %s to be like", name, todo[i])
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
	var names []string
	for _, s := range sections() {
		names = append(names, strings.Fields(s.names)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
