package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/install"
	"picket/internal/policy"
)

func initCommand() *cobra.Command {
	var setup install.Setup
	var write, shadow bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Protect the clients on this machine",
		Long: "Show the changes that put picket's hooks into each installed client and its proxy before their\n" +
			"local MCP servers. On a terminal, ask whether to apply them.",
		Args: cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
			if shadow {
				setup.Mode = policy.Shadow
			}
			if err := locate(&setup, cmd, g); err != nil {
				return err
			}
			return carryOut(&setup, write, setup.Init, func(console *term.Console) {
				if !setup.Undo && !shadow && !setup.HasPolicy() && console.Confirm("Start in shadow mode, which only logs, instead of enforcing?") {
					setup.Mode = policy.Shadow
				}
			})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&write, "write", false, "apply the changes without asking")
	flags.BoolVar(&setup.Undo, "undo", false, "take picket out again")
	flags.BoolVar(&setup.Project, "project", false, "change this project's files, not your own")
	flags.BoolVar(&shadow, "shadow", false, "only log, and stop nothing")
	flags.BoolVar(&setup.Remote, "remote", false, "also wrap remote servers, taking over their sign-in")
	flags.BoolVar(&setup.MCP, "mcp", false, "also register picket's own MCP server")
	clientFlag(cmd, &setup)
	return cmd
}

func clientFlag(cmd *cobra.Command, setup *install.Setup) {
	cmd.Flags().StringSliceVar(&setup.Clients, "client", nil, "only the clients in this `LIST`: "+install.ClientNames)
	complete := cobra.FixedCompletions(strings.Split(install.ClientNames, ", "), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("client", complete) // fails only for an unknown flag
}

// locate tells setup where it runs.
func locate(setup *install.Setup, cmd *cobra.Command, g *guard.Guard) (err error) {
	setup.Home, setup.Policy = g.Settings.Home, g.Settings.Policy
	if cmd.Flags().Changed("policy") {
		setup.Flags = append(setup.Flags, "--policy", g.Settings.Policy)
	}
	if cmd.Flags().Changed("state-dir") {
		setup.Flags = append(setup.Flags, "--state-dir", g.Settings.StateDir)
	}
	if setup.Cwd, err = os.Getwd(); err != nil {
		return err
	}
	setup.Executable, err = os.Executable()
	return err
}

// carryOut shows a plan, and applies it if write is set or the user agrees.
func carryOut(setup *install.Setup, write bool, makePlan func() (*install.Plan, error), ask func(*term.Console)) error {
	plan, err := makePlan()
	if err != nil {
		return err
	}
	out := term.NewPrinter(os.Stdout)
	printPlan(out, plan, setup.Undo)
	if !write && !plan.Empty() && term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stdout) {
		if console, err := term.OpenConsole(); err == nil {
			defer console.Close()
			ask(console)
			write = console.Confirm("Apply these changes?")
		}
		// A client may have saved its files while the question stood.
		if plan, err = makePlan(); err != nil {
			return err
		}
	}
	switch {
	case plan.Empty():
		out.Printf("Nothing to change.\n")
	case !write:
		out.Printf("Nothing was changed. Add --write to apply this.\n")
	default:
		if err = plan.Apply(); err == nil && setup.Undo {
			out.Printf("Undone. Restart the clients.\n")
		} else if err == nil {
			out.Printf("Done. Restart the clients; picket doctor shows what is protected.\n")
		}
	}
	return errors.Join(append(plan.Problems, err, out.Err)...)
}

func printPlan(out *term.Printer, plan *install.Plan, undo bool) {
	if len(plan.Clients) > 0 && !undo {
		out.Printf("Clients: %s\n\n", strings.Join(plan.Clients, ", "))
	}
	for _, c := range plan.Changes {
		if !c.Differs() {
			continue
		}
		what := "change"
		if c.Old == nil {
			what = "create"
		} else if c.New == nil {
			what = "remove"
		}
		out.Printf("%s\n", out.Paint(term.Bold, what+" "+term.Line(c.Path)))
		if c.Backup() != "" {
			out.Printf("the original is kept as %s\n", term.Line(c.Backup()))
		}
		// These files hold tokens, and the output may be read by an agent.
		_, hunks, _ := strings.Cut(string(diff.Diff("", []byte(guard.Mask(string(c.Old))), "", []byte(guard.Mask(string(c.New))))), "+++ \n")
		for line := range strings.Lines(term.Safe(hunks)) {
			switch line = strings.TrimSuffix(line, "\n"); {
			case strings.HasPrefix(line, "+"):
				line = out.Paint(term.Green, line)
			case strings.HasPrefix(line, "-"):
				line = out.Paint(term.Red, line)
			case strings.HasPrefix(line, "@"):
				line = out.Paint(term.Dim, line)
			}
			out.Printf("%s\n", line)
		}
		out.Printf("\n")
	}
	for _, note := range plan.Notes {
		out.Printf("%s %s\n", out.Paint(term.Yellow, "note:"), term.Line(note))
	}
}
