package tool

import (
	"strings"

	"picket/internal/effect/place"
)

// A patched is one file of a patch.
type patched struct {
	change
	deleted bool
	movedTo string
}

// parsePatch reads the "*** Begin Patch" format, or a unified diff. Like the
// tools that apply them, it allows space around a header.
func parsePatch(text string) []patched {
	var (
		files    []patched
		old, now strings.Builder
		adding   bool
		previous string
	)
	endHunk := func() {
		if last := len(files) - 1; last >= 0 && adding {
			files[last].content = []string{now.String()}
		} else if last >= 0 && old.String() != now.String() {
			files[last].edits = append(files[last].edits, place.Replacement{Old: old.String(), New: now.String()})
		}
		old.Reset()
		now.Reset()
		adding = false
	}
	start := func(path string, deleted bool) {
		endHunk()
		files = append(files, patched{change: change{path: strings.TrimSpace(path), field: "patch"}, deleted: deleted})
	}
	unified := !strings.Contains(text, "*** Begin Patch")
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		header, path, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case header == "*** Add File", header == "*** Update File", header == "*** Delete File":
			start(path, header == "*** Delete File")
			adding = header == "*** Add File"
		case header == "*** Move to" && len(files) > 0:
			files[len(files)-1].movedTo = strings.TrimSpace(path)
		case unified && strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			from, to := diffPath(previous, "a/"), diffPath(line, "b/")
			if to == "/dev/null" {
				start(from, true)
			} else {
				start(to, false)
				adding = from == "/dev/null"
			}
		case strings.HasPrefix(line, "@@") && !adding:
			endHunk()
		case unified && strings.HasPrefix(line, "--- "):
		case strings.HasPrefix(line, "+"):
			now.WriteString(line[1:] + "\n")
		case strings.HasPrefix(line, "-"):
			old.WriteString(line[1:] + "\n")
		case strings.HasPrefix(line, " "), line == "":
			context := strings.TrimPrefix(line, " ") + "\n"
			old.WriteString(context)
			now.WriteString(context)
		}
		previous = line
	}
	endHunk()
	return files
}

func diffPath(header, prefix string) string {
	path, _, _ := strings.Cut(header[len("--- "):], "\t")
	return strings.TrimPrefix(path, prefix)
}
