package cli

import (
	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/install"
)

func wrapCommand() *cobra.Command {
	var setup install.Setup
	var write bool
	cmd := &cobra.Command{
		Use:   "wrap CONFIG",
		Short: "Put the proxy before every MCP server in one file",
		Args:  cobra.ExactArgs(1),
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, args []string) error {
			if err := locate(&setup, cmd, g); err != nil {
				return err
			}
			return carryOut(&setup, write, func() (*install.Plan, error) { return setup.Wrap(args[0]) }, func(*term.Console) {})
		}),
	}
	cmd.Flags().BoolVar(&write, "write", false, "apply the change without asking")
	cmd.Flags().BoolVar(&setup.Undo, "undo", false, "take the proxy out again")
	cmd.Flags().BoolVar(&setup.Undo, "unwrap", false, "the same as --undo")
	return cmd
}
