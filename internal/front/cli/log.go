package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/policy"
	"picket/internal/state/journal"
)

func logCommand() *cobra.Command {
	var follow, asJSON, verify bool
	var limit int
	var filter func() (journal.Filter, error)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List recent decisions",
		Args:  cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
			out := term.NewPrinter(os.Stdout)
			if verify {
				return verifyLog(out, g.Journal, asJSON)
			}
			wanted, err := filter()
			if err != nil {
				return err
			}
			show := func(e journal.Entry) error {
				if asJSON {
					out.Printf("%s\n", e.Line)
				} else {
					printRecord(out, &e.Record)
				}
				return out.Err
			}
			latest, err := g.Journal.Latest(limit, wanted)
			if err != nil {
				return err
			}
			for _, e := range latest.Entries {
				if err := show(e); err != nil {
					return err
				}
			}
			printUnreadable(latest.Unreadable)
			if !follow {
				if len(latest.Entries) == 0 && !asJSON {
					out.Printf("No decisions to show.\n")
				}
				return out.Err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			return g.Journal.Follow(ctx, latest.Seq, func(line []byte) error {
				if r, err := journal.Parse(line); err == nil && wanted.Admits(&r) {
					return show(journal.Entry{Record: r, Line: line})
				}
				return nil
			})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing new decisions")
	flags.BoolVar(&asJSON, "json", false, "print the records as they are stored")
	flags.BoolVar(&verify, "verify", false, "follow the hash chain; exit 1 if it is broken")
	flags.IntVarP(&limit, "limit", "n", 20, "how many to list; 0 lists all")
	filter = filterFlags(cmd)
	return cmd
}

// filterFlags declares the flags that choose records, and returns their reader.
func filterFlags(cmd *cobra.Command) func() (journal.Filter, error) {
	var since, until, server, tool string
	var actions []string
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "from this time: 90m, 7d, 2027-01-31 or RFC 3339")
	flags.StringVar(&until, "until", "", "before this time")
	flags.StringSliceVar(&actions, "action", nil, "only these verdicts: pass, annotate, redact, hold, withhold, block")
	flags.StringVar(&server, "server", "", "only this server")
	flags.StringVar(&tool, "tool", "", "only this tool")
	return func() (journal.Filter, error) { return journal.NewFilter(since, until, actions, server, tool) }
}

func verifyLog(out *term.Printer, j *journal.Journal, asJSON bool) error {
	proof, broken := j.Verify()
	switch {
	case asJSON:
		answer := struct {
			journal.Proof
			Broken string `json:"broken,omitempty"`
		}{Proof: proof}
		if broken != nil {
			answer.Broken = broken.Error()
		}
		if err := printJSON(out, answer); err != nil {
			return err
		}
	case broken != nil:
		out.Printf("%s %s\n", out.Paint(term.Red, "broken:"), term.Line(broken.Error()))
	default:
		out.Printf("%s %d records; the last is number %d, with hash %s\n", out.Paint(term.Green, "intact:"), proof.Records, proof.Seq, cmp.Or(proof.Hash, "none"))
	}
	if proof.Torn > 0 && !asJSON {
		out.Printf("%d unfinished or damaged lines stand outside the chain\n", proof.Torn)
	}
	if broken != nil {
		return exitStatus(1)
	}
	return out.Err
}

func printRecord(out *term.Printer, r *journal.Record) {
	detail := scoreList(r.Scores)
	if len(r.Rules) > 0 {
		detail = strings.Join(r.Rules, ", ") + "  " + detail
	}
	if !r.Decision() {
		detail = r.Approved
	}
	out.Printf("%s  %s  %-8s %s %-18s %s\n", r.Time.Local().Format("01-02 15:04:05"), term.Line(r.ID), term.Line(string(r.Kind)),
		out.Paint(term.ColorOf(r.Action), fmt.Sprintf("%-9s", term.Line(r.Outcome()))), term.Line(r.Subject()), out.Paint(term.Dim, term.Line(detail)))
}

// scoreList names the scores that are worth a look.
func scoreList(s policy.Scores) string {
	named := slices.DeleteFunc(s.Named(), func(n policy.NamedScore) bool { return n.Score < 0.05 })
	words := make([]string, len(named))
	for i, n := range named {
		words[i] = fmt.Sprintf("%s %.2f", n.Name, n.Score)
	}
	return cmp.Or(strings.Join(words, ", "), "all scores low")
}
