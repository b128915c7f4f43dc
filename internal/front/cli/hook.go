package cli

import (
	"os"

	"github.com/spf13/cobra"

	"picket/internal/front/hook"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       hook.Usage,
		Short:     "Answer a client's hook",
		ValidArgs: []string{string(hook.Pre), string(hook.Post), string(hook.Prompt)},
		// Even a bad flag must be answered in the client's dialect.
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			return exitStatus(hook.Main(args, os.Stdin, os.Stdout, os.Stderr))
		},
	}
	hook.AddFlags(cmd.Flags())
	return cmd
}
