package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/state/approval"
	"picket/internal/state/journal"
)

func approveCommand() *cobra.Command {
	var refuse bool
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Let a held call run once; with no ID, list what is waiting",
		Args:  cobra.MaximumNArgs(1),
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) error {
			out := term.NewPrinter(os.Stdout)
			if len(args) == 0 {
				return listWaiting(out, g)
			}
			id := strings.ToLower(args[0])
			held, err := g.Approvals.Get(id)
			if err != nil {
				return fmt.Errorf("%w\nhint: picket approve lists the held calls; a blocked call cannot be approved", err)
			}
			if refuse {
				return g.Answer(id, false, "cli")
			}
			r := heldRecord(g, held)
			p, err := g.Sources.Load(r.Cwd)
			if err != nil {
				return err
			}
			return private(p, func(console *term.Printer, confirm func(string) bool) error {
				if _, err := explain(console, g, &r); err != nil {
					return err
				}
				if !confirm("\nLet this exact call run once?") {
					out.Printf("Not approved.\n")
					return exitStatus(1)
				}
				if err := g.Answer(id, true, "cli"); err != nil {
					return err
				}
				out.Printf("Approved. Have the agent repeat the call within %v minutes.\n", p.ApprovalMinutes)
				return out.Err
			})
		}),
	}
	cmd.Flags().BoolVar(&refuse, "refuse", false, "take the call off the waiting list instead")
	return cmd
}

// heldRecord finds the record of a held call, or stands in for one that could not be logged.
func heldRecord(g *guard.Guard, held approval.Held) journal.Record {
	r, err := g.Journal.Find(held.ID)
	if err != nil {
		r = journal.Record{ID: held.ID, Time: held.Time, Action: "hold"}
	}
	return r
}

func listWaiting(out *term.Printer, g *guard.Guard) error {
	waiting, err := g.Approvals.Waiting()
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		out.Printf("No call is waiting.\n")
	}
	for _, held := range waiting {
		r := heldRecord(g, held)
		printRecord(out, &r)
		if kept, err := g.Content.Get(held.ID); err == nil {
			out.Printf("    %s\n", term.Line(clip(kept.Arguments, 120)))
		}
	}
	return out.Err
}
