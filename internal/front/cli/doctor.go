package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/install"
)

func doctorCommand() *cobra.Command {
	var setup install.Setup
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Prove that each client is protected",
		Long:  "Run each installed hook on harmless test payloads, as its client would. Exit 1 if something is not protected.",
		Args:  cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
			if err := locate(&setup, cmd, g); err != nil {
				return err
			}
			reports, err := setup.Doctor(cmd.Context(), g.Settings, g.Sources)
			if err != nil {
				return err
			}
			out := term.NewPrinter(os.Stdout)
			if asJSON {
				err = printJSON(out, reports)
			} else {
				err = printReports(out, reports)
			}
			for _, r := range reports {
				if err == nil && slices.ContainsFunc(r.Findings, func(f install.Finding) bool { return f.Status == install.Broken }) {
					return exitStatus(1)
				}
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	clientFlag(cmd, &setup)
	return cmd
}

func printReports(out *term.Printer, reports []install.Report) error {
	colors := map[install.Status]term.Color{install.Works: term.Green, install.Limit: term.Yellow, install.Broken: term.Red}
	for _, r := range reports {
		out.Printf("%s\n", out.Paint(term.Bold, r.Title))
		for _, f := range r.Findings {
			out.Printf("  %s  %s\n", out.Paint(colors[f.Status], string(f.Status + "  ")[:4]), term.Line(f.What))
			if f.Mend != "" {
				out.Printf("        %s\n", out.Paint(term.Cyan, term.Line(f.Mend)))
			}
		}
	}
	return out.Err
}
