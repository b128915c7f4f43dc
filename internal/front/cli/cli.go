// Package cli is the command line: one file a command, holding flags and printing.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"picket/internal/config"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	_ "picket/internal/judge/web"
	"picket/internal/policy"
)

// commands are listed in the order of the help text, each under its heading.
var commands = []struct {
	group string
	build func() *cobra.Command
}{
	// Set up
	{"setup", initCommand},
	{"setup", wrapCommand},
	{"setup", doctorCommand},

	// Guard
	{"guard", hookCommand},
	{"guard", proxyCommand},
	{"guard", checkCommand},
	{"guard", mcpCommand},
	{"guard", serveCommand},

	// Day to day
	{"daily", logCommand},
	{"daily", showCommand},
	{"daily", approveCommand},
	{"daily", taskCommand},
	{"daily", trustCommand},

	// Understand and tune
	{"tune", backtestCommand},
	{"tune", uiCommand},
	{"tune", reportCommand},
	{"tune", replayCommand},
	{"tune", simulateCommand},
	{"tune", allowCommand},
	{"tune", policyCommand},
}

// An exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "picket",
		Short:         "A firewall for AI agents' tool calls",
		Version:       config.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("picket {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nhint: see %s --help", err, cmd.CommandPath())
	})
	config.AddFlags(root.PersistentFlags(), config.Files)
	root.AddGroup(
		&cobra.Group{ID: "setup", Title: "Set up:"}, &cobra.Group{ID: "guard", Title: "Guard:"},
		&cobra.Group{ID: "daily", Title: "Day to day:"}, &cobra.Group{ID: "tune", Title: "Understand and tune:"})
	for _, c := range commands {
		cmd := c.build()
		cmd.GroupID = c.group
		root.AddCommand(cmd)
	}
	root.SetArgs(expandShortForm(os.Args[1:]))
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "error:", term.Safe(err.Error()))
	return 2
}

// guarded adapts a command that works with the user's guard.
func guarded(run func(cmd *cobra.Command, g *guard.Guard, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := config.Read(cmd.Flags())
		if err != nil {
			return err
		}
		return run(cmd, guard.Open(settings), args)
	}
}

// workingDir is empty if the folder is gone, which the gate takes as unknown.
func workingDir() string {
	dir, _ := os.Getwd()
	return dir
}

func printJSON(out *term.Printer, v any) error {
	line, err := jsondoc.Marshal(v)
	if err != nil {
		return err
	}
	out.Printf("%s\n", line)
	return out.Err
}

// private runs show with a printer that only a person reads, and a way to ask
// that person. Where the policy waives the terminal, it is standard output and
// every question is answered yes.
func private(p *policy.Policy, show func(out *term.Printer, confirm func(question string) bool) error) error {
	if !p.RequireTerminal {
		return show(term.NewPrinter(os.Stdout), func(string) bool { return true })
	}
	console, err := term.OpenConsole()
	if err != nil {
		return err
	}
	defer console.Close()
	return show(console.Printer, console.Confirm)
}
