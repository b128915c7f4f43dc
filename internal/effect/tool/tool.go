// Package tool works out what any tool call would do.
package tool

import (
	"context"

	"picket/internal/effect"
)

// Analyze returns the steps of call. The context bounds only looks at local
// state. It fails if the arguments are malformed.
func Analyze(ctx context.Context, call effect.Call) ([]effect.Step, error) { return nil, nil }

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

// Identify tells what call's tool is for, in any client's spelling, and which
// file it reads or writes, if it is just one.
func Identify(call effect.Call) (op Op, path string) { return Other, "" }
