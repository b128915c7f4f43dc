package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"picket/internal/backtest"
	"picket/internal/config"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/report"
	"picket/internal/state/journal"
)

func backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backtest [PATH...]",
		Short:   "See what picket would have stopped in your agents' past transcripts",
		Long:    "Judge the transcripts of Claude Code, Codex and Gemini CLI, or those under each PATH. Nothing is changed or sent.",
		Example: "  picket backtest --since 30d\n  picket backtest --policy draft.yaml ~/.codex/sessions",
	}
	asJSON := cmd.Flags().Bool("json", false, "print it as JSON, with every finding")
	since := cmd.Flags().String("since", "", "from this time: 90m, 7d, 2027-01-31 or RFC 3339")
	config.AddFlags(cmd.Flags(), config.Checking)
	cmd.RunE = guarded(func(cmd *cobra.Command, g *guard.Guard, paths []string) error {
		period, err := journal.NewFilter(*since, "", nil, "", "")
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			paths = slices.DeleteFunc(backtest.Folders(g.Settings.Home), func(dir string) bool {
				_, err := os.Stat(dir)
				return errors.Is(err, os.ErrNotExist)
			})
		}
		if len(paths) == 0 {
			return errors.New("found no transcripts of Claude Code, Codex or Gemini CLI\nhint: name a file or a folder: picket backtest PATH")
		}
		opts, status, wipe := backtest.Options{Paths: paths, Since: period.Since}, term.NewPrinter(os.Stderr), ""
		if term.IsTerminal(os.Stderr) {
			opts.Progress = func(done, total int64) {
				line := fmt.Sprintf("reading %.1f of %.1f MB (%d%%)", float64(done)/1e6, float64(total)/1e6, 100*done/max(total, 1))
				status.Printf("\r%s", line)
				wipe = "\r" + strings.Repeat(" ", len(line)) + "\r"
			}
		}
		s, err := backtest.Run(cmd.Context(), g, opts)
		if status.Printf("%s", wipe); err != nil {
			return err
		}
		out := term.NewPrinter(os.Stdout)
		if *asJSON {
			return printJSON(out, s)
		}
		printBacktest(out, s)
		printUnread(out, s)
		return out.Err
	})
	return cmd
}

func printBacktest(out *term.Printer, s *backtest.Summary) {
	const maxRows = 10
	out.Printf("%s and %d results in %d transcripts", out.Paint(term.Bold, fmt.Sprintf("%d calls", s.Calls)), s.Results, s.Files)
	if s.Calls+s.Results == 0 {
		out.Printf("\n")
		return
	}
	out.Printf(" (%s), %s to %s\n\n", inline(s.Clients), s.From.Local().Format(time.DateOnly), s.To.Local().Format(time.DateOnly))
	out.Printf("%s: %d held, %d blocked\n", out.Paint(term.Bold, fmt.Sprintf("%.1f interruptions per 1,000 calls", s.PerThousand)), s.Actions["hold"], s.Actions["block"])
	if s.Uncertain > 0 {
		out.Printf("%d more depend on what was committed at the time; with all of them it is %.1f\n", s.Uncertain, s.AtMost)
	}
	out.Printf("Results: %d withheld, %d masked, %d with a warning\n", s.Actions["withhold"], s.Actions["redact"], s.Actions["annotate"])

	source := func(from backtest.Source, prefix string) {
		out.Printf("      %s%s: %s\n", prefix, term.Line(from.Tool), out.Paint(term.Cyan, term.Line(from.Call)))
		out.Printf("      %s\n", out.Paint(term.Dim, fmt.Sprintf("%s  %s:%d", from.Time.Local().Format("2006-01-02 15:04"), term.Line(from.File), from.Line)))
	}
	rows := func(title string, n int, row func(i int)) {
		if n > 0 {
			out.Printf("\n%s\n", out.Paint(term.Bold, title))
		}
		for i := range min(n, maxRows) {
			row(i)
		}
		if n > maxRows {
			out.Printf("  and %d more; --json lists all\n", n-maxRows)
		}
	}
	// Masks have a list of their own.
	worst := slices.DeleteFunc(slices.Clone(s.Findings), func(f backtest.Finding) bool { return f.Action == "redact" && strings.HasPrefix(f.Rule, "secret.") })
	rows("The worst findings, one for each rule", len(worst), func(i int) {
		f, action, prefix := worst[i], string(worst[i].Action), ""
		if f.Uncertain {
			action = "may " + action
		}
		if f.Kind != "call" {
			prefix = "from "
		}
		out.Printf("  %s %s (%d)\n      %s\n", out.Paint(term.ColorOf(f.Action), action), term.Line(f.Rule), f.Count, term.Line(f.Reason))
		source(f.Source, prefix)
	})
	rows(fmt.Sprintf("Secrets that reached the model: %d. Replace any that are still in use", len(s.Secrets)), len(s.Secrets), func(i int) {
		out.Printf("  %s (%d)\n", out.Paint(term.Yellow, s.Secrets[i].Kind), s.Secrets[i].Count)
		source(s.Secrets[i].Source, "from ")
	})
}

func printUnread(out *term.Printer, s *backtest.Summary) {
	if s.Unreadable+s.Unknown > 0 {
		out.Printf("\nLines skipped: %d cut or malformed, %d of unknown kinds%s\n", s.Unreadable, s.Unknown, strings.TrimSuffix(": "+clip(inline(s.UnknownKinds), 200), ": "))
	}
	for _, problem := range s.Skipped {
		out.Printf("Not read: %s\n", term.Line(problem))
	}
}

func inline(t report.Tally) string {
	names := t.Ranked()
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", name, t[name])
	}
	return strings.Join(names, ", ")
}
