// Command picket is a firewall for AI agents' tool calls.
package main

import (
	"os"

	"picket/internal/front/cli"
	"picket/internal/front/hook"
)

func main() {
	// A hook runs around every tool call, and has no use for the tree of commands.
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		os.Exit(hook.Main(os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(cli.Main())
}
