package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/policy"
	"picket/internal/state/journal"
	"picket/internal/state/pin"
)

func trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust [SERVER]",
		Short: "Review and pin a server's changed tools; with no SERVER, list those that have some",
		Args:  cobra.MaximumNArgs(1),
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) error {
			out, pins := term.NewPrinter(os.Stdout), pin.Open(g.Dir)
			if len(args) == 0 {
				return listUnreviewed(out, pins)
			}
			server, err := pins.Load(args[0])
			if err != nil {
				return fmt.Errorf("%w\nhint: start the server again, and then review all its tools", err)
			}
			review := server.Review()
			if server.Fresh() {
				return fmt.Errorf("no server named %q has listed tools through picket\nhint: picket trust lists the servers that have changes", args[0])
			} else if review.Changes == nil {
				out.Printf("The tools of %s match their pins.\n", term.Line(review.Server))
				return out.Err
			}
			p, err := g.Sources.Load(workingDir())
			if err != nil {
				return err
			}
			return private(p, func(console *term.Printer, confirm func(string) bool) error {
				printReview(console, review)
				if !confirm("Trust these tools exactly as shown?") {
					out.Printf("Not trusted.\n")
					return exitStatus(1)
				}
				if err := pins.Trust(review.Server, review.Digest); err != nil {
					return err
				}
				out.Printf("Pinned. A client sees a description that was withheld once it lists the tools again.\n")
				return g.LogAct(journal.Record{Source: "cli", Facts: policy.Facts{Kind: journal.Trust, Server: review.Server}}, p)
			})
		}),
	}
}

func listUnreviewed(out *term.Printer, pins pin.Store) error {
	reviews, err := pins.Unreviewed()
	if len(reviews) == 0 && err == nil {
		out.Printf("No server has changes to review.\n")
	}
	for _, r := range reviews {
		// Names are the server's text, and an agent may be reading this.
		out.Printf("%s: %d to review\n", term.Line(r.Server), len(r.Changes))
	}
	return err
}

func printReview(out *term.Printer, r pin.Review) {
	colors := map[string]term.Color{"-": term.Red, "+": term.Green, " ": term.Dim}
	for _, c := range r.Changes {
		out.Printf("%s %s\n", out.Paint(term.Bold, term.Line(c.Name)), term.Line(c.Summary()))
		diff := c.Diff()
		if diff == nil {
			out.Printf("  (its text was not kept)\n")
		}
		for _, line := range diff {
			out.Printf("  %s\n", out.Paint(colors[line.Op], line.Op+" "+term.Line(line.Text)))
		}
		out.Printf("\n")
	}
}
