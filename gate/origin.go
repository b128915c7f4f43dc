package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/tool"
)

// An origin is where a result's text comes from.
type origin uint8

const (
	foreign      origin = iota
	instructions        // a file written to instruct agents
	ownSource           // the project's code
	ownEdit             // the echo of what the agent itself just wrote
)

func (c *check) origin() origin {
	if c.event.Tool == "" && c.event.Path == "" {
		return foreign
	}
	call := c.event.toolCall(c.Policy)
	op, file := tool.Identify(call)
	var files []string
	switch {
	case c.event.Path != "":
		files = []string{c.event.Path}
	case op == tool.Write && call.Server == BuiltIn:
		return ownEdit
	case op == tool.Read && file != "":
		files = []string{file}
	case op == tool.Shell:
		files = filesPrinted(c.source())
	}
	if files == nil {
		return foreign
	}
	ctx, cancel := context.WithDeadline(c.ctx, c.due())
	defer cancel()
	from := foreign
	places := place.New(ctx, call.Env)
	for _, file := range files {
		switch file = places.Resolve(call.Cwd, file); {
		case place.Instructs(file) && (places.Own(file) || places.Of(file) == place.Home || call.Cwd == ""):
			from = instructions
		case !isCode(file) || !places.Own(file):
			return foreign
		case from == foreign:
			from = ownSource
		}
	}
	return from
}

// source returns the steps of the call that gave a result, or none if that is unreadable.
func (c *check) source() []effect.Step {
	if c.Steps == nil {
		// The call has run, so there is no point in looking at local state.
		ctx, cancel := context.WithCancel(c.ctx)
		cancel()
		c.Steps, _ = tool.Analyze(ctx, c.event.toolCall(c.Policy))
	}
	return c.Steps
}

// filesPrinted lists the files that a command shows, if that is all it does.
func filesPrinted(steps []effect.Step) []string {
	var files []string
	for _, step := range steps {
		if len(step.Argv) == 0 || !slices.Contains([]string{"cat", "head", "tail", "sed", "nl", "grep", "rg", "cd"}, step.Argv[0]) {
			return nil
		}
		files = append(files, step.Reads...)
	}
	return files
}

// isCode tells program text from prose, data and configuration, which may come from anywhere.
func isCode(file string) bool {
	const extensions = " .c .cc .cjs .clj .cpp .cs .dart .ex .exs .go .h .hpp .hs .java .js .jsx .kt .lua .m .mjs .ml" +
		" .php .pl .py .r .rb .rs .scala .svelte .swift .ts .tsx .vue .zig "
	extension := strings.ToLower(path.Ext(file))
	return extension != "" && strings.Contains(extensions, " "+extension+" ")
}
