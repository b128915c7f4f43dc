// Package tool works out what any tool call would do. Start at [Analyze].
//
// A client's own tools are known by name. Any other tool is judged by the words
// of its name, description and arguments, under the rules in intents.rules.
package tool

import (
	"context"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
)

// An Op is what a client's built-in tool is for.
type Op uint8

// The values of [Op].
const (
	Other Op = iota
	Shell
	Read  // reads or searches files
	Write // writes, edits or patches files
	Fetch
)

// An analysis is the work on one call.
type analysis struct {
	effect.Call
	ctx    context.Context
	places *place.Map
	args   arguments
	ran    int // commands analysed so far
}

func begin(ctx context.Context, call effect.Call) (*analysis, error) {
	if rest, ok := strings.CutPrefix(call.Tool, "mcp__"); ok && (call.Server == "" || call.Server == effect.BuiltIn) {
		if server, name, ok := strings.Cut(rest, "__"); ok {
			call.Server, call.Tool = server, name
		}
	}
	args, err := parse(call.Arguments, builtInOf(call) == patcher)
	return &analysis{Call: call, ctx: ctx, places: place.New(ctx, call.Env), args: args}, err
}

// Analyze returns the steps of call. The context bounds only looks at local
// state. It fails if the arguments are malformed.
func Analyze(ctx context.Context, call effect.Call) ([]effect.Step, error) {
	a, err := begin(ctx, call)
	if err != nil {
		return nil, err
	}
	if kind := builtInOf(a.Call); kind != notBuiltIn {
		return a.builtIn(kind)
	}
	return a.unknown(), nil
}

// Identify tells what call's tool is for, in any client's spelling, and which
// file it reads or writes, if it is just one.
func Identify(call effect.Call) (op Op, path string) {
	kind := builtInOf(call)
	if op = kind.op(); op != Read && op != Write {
		return op, ""
	}
	a, err := begin(context.Background(), call)
	if err != nil {
		return op, ""
	}
	if slices.Equal(a.args.texts(commandKey), []string{"view"}) {
		op = Read
	}
	paths := a.args.texts(pathKey)
	if kind == patcher {
		for _, file := range parsePatch(strings.Join(a.patches(), "\n")) {
			paths = append(paths, file.path)
		}
	}
	if paths = slices.Compact(paths); len(paths) != 1 {
		return op, ""
	}
	return op, a.places.Resolve("", paths[0])
}

// ReadsCredential reports whether call would show the content of a credential
// file. A client that cannot mask a result has to stop such a call instead.
func ReadsCredential(call effect.Call) bool {
	if op := builtInOf(call).op(); op == Shell || op == Fetch { // these are held for it in every client
		return false
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel() // git has no say in this
	steps, _ := Analyze(ctx, call)
	return slices.ContainsFunc(steps, func(step effect.Step) bool {
		return slices.ContainsFunc(step.Effects, func(e effect.Effect) bool { return e.Rule == readCredential })
	})
}
