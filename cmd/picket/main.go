// Command picket is a firewall for AI agents' tool calls.
package main

import (
	"os"

	"picket/internal/front/cli"
)

func main() { os.Exit(cli.Main()) }
