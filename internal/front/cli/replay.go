package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/report"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay", Short: "Decide the logged events again, under --policy FILE", Args: cobra.NoArgs,
		Example: "  picket replay --policy draft.yaml --since 7d\n  picket replay --budget 2",
	}
	asJSON, filter := cmd.Flags().Bool("json", false, "print it as JSON"), filterFlags(cmd)
	budget := cmd.Flags().Float64("budget", 0, "suggest thresholds that stop at most `N` of every 1,000 calls")
	cmd.RunE = guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
		wanted, err := filter()
		if err != nil {
			return err
		}
		if !(*budget >= 0) {
			return errors.New("--budget must be 0 or more")
		}
		var answer struct {
			*report.Replay
			Suggestion *report.Suggestion `json:"suggestion,omitempty"`
		}
		if answer.Replay, err = report.Decide(cmd.Context(), g, wanted, g.Sources); err != nil {
			return err
		}
		if cmd.Flags().Changed("budget") {
			answer.Suggestion = new(answer.Suggest(*budget))
		}
		out := term.NewPrinter(os.Stdout)
		if *asJSON {
			return printJSON(out, answer)
		}
		if printReplay(out, answer.Replay); answer.Suggestion != nil {
			printSuggestion(out, answer.Suggestion, *budget)
		}
		return out.Err
	})
	return cmd
}

func printReplay(out *term.Printer, r *report.Replay) {
	const maxRows = 20
	printUnreadable(r.Unreadable)
	out.Printf("%d of %d decisions change; %d of %d calls are stopped.\n", r.Changed, r.Decisions, r.Stops, r.Calls)
	if r.Untried > 0 {
		out.Printf("The text of %d calls is not kept, so new rules on commands, paths and hosts were not tried on them.\n", r.Untried)
	}
	if printTally(out, "Changes", r.Moves); r.Changed > 0 {
		out.Printf("\n%s\n", out.Paint(term.Bold, "The latest"))
	}
	for _, c := range r.Latest[max(0, len(r.Latest)-maxRows):] {
		out.Printf("  %s  %s  %s -> %s  %s  %s\n", c.Time.Local().Format("01-02 15:04"), term.Line(c.ID), term.Line(string(c.Was)),
			out.Paint(term.ColorOf(c.Now), string(c.Now)), term.Line(c.Tool), out.Paint(term.Dim, term.Line(strings.Join(c.Rules, ", "))))
	}
}

func printSuggestion(out *term.Printer, s *report.Suggestion, budget float64) {
	if s.PerThousand > budget {
		out.Printf("\nNo thresholds keep to that budget: rules and certain findings stop the rest.")
	}
	if len(s.LetsThrough) == 0 {
		out.Printf("\nThe present thresholds stop %.1f of 1,000 calls.\n", s.PerThousand)
		return
	}
	out.Printf("\nThese thresholds stop %.1f of 1,000 calls:\n\n  thresholds:\n    call: {hold_destructive: %v, hold_exfiltration: %v}\n",
		s.PerThousand, s.HoldDestructive, s.HoldExfiltration)
	printTally(out, "They would let through", s.LetsThrough)
}
