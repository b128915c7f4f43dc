package cli

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "report", Short: "Sum up the decisions of a period", Args: cobra.NoArgs}
	asJSON, filter := cmd.Flags().Bool("json", false, "print it as JSON"), filterFlags(cmd)
	cmd.RunE = guarded(func(_ *cobra.Command, g *guard.Guard, _ []string) error {
		wanted, err := filter()
		if err != nil {
			return err
		}
		p, err := g.Sources.Load(workingDir())
		if err != nil {
			return err
		}
		r, err := report.New(g.Journal, wanted, p)
		if err != nil {
			return err
		}
		out := term.NewPrinter(os.Stdout)
		if *asJSON {
			return printJSON(out, r)
		}
		printReport(out, r)
		return out.Err
	})
	return cmd
}

func printReport(out *term.Printer, r *report.Report) {
	printUnreadable(r.Unreadable)
	if r.Decisions == 0 {
		out.Printf("No decisions to show.\n")
		return
	}
	out.Printf("%s from %s to %s\n", out.Paint(term.Bold, fmt.Sprintf("%d decisions", r.Decisions)),
		r.From.Local().Format(time.DateTime), r.To.Local().Format(time.DateTime))
	out.Printf("latency: p50 %.2f ms, p90 %.2f, p99 %.2f, max %.1f; %.2f%% on time\n",
		r.LatencyMS["p50"], r.LatencyMS["p90"], r.LatencyMS["p99"], r.LatencyMS["max"], 100*r.OnTimeShare)
	if j := r.Judge; j.Asked > 0 {
		out.Printf("judge: asked %d times (%d cached, %d failed), %d tokens, about $%.4f\n", j.Asked, j.Cached, j.Failed, j.Tokens, j.Dollars)
	}
	printTally(out, "Actions", r.Actions)
	printTally(out, "Servers", r.Servers)
	printTally(out, "Tools", r.Tools)
	printTally(out, "Flagged, by tool", r.FlaggedTools)
	printTally(out, "Flagged, by rule", r.Rules)
	printTally(out, "Enforcing would stop", r.WouldStop)
	out.Printf("\n%s %s\n", out.Paint(term.Bold, "Scores"), out.Paint(term.Dim, "from 0 to 1, on a log scale; | is the threshold"))
	for _, h := range r.Histograms {
		if r.Kinds[string(h.Kind)] > 0 {
			out.Printf("  %-22s %s  %s\n", string(h.Kind)+" "+h.Score, sparkline(out, h), out.Paint(term.Dim, fmt.Sprintf("%s: %v", h.Setting, h.Threshold)))
		}
	}
}

func sparkline(out *term.Printer, h report.Histogram) string {
	bars, top := []rune("▁▂▃▄▅▆▇█"), math.Log(float64(slices.Max(h.Counts[:])+1))
	cells := make([]string, report.Bins)
	for i, n := range h.Counts {
		if cells[i] = out.Paint(term.Dim, "·"); n > 0 {
			cells[i] = string(bars[int(math.Log(float64(n))/top*float64(len(bars)))])
		}
	}
	return strings.Join(slices.Insert(cells, int(math.Round(h.Threshold*report.Bins)), out.Paint(term.Yellow, "|")), "")
}

func printTally(out *term.Printer, title string, t report.Tally) {
	const maxRows = 10
	if len(t) > 0 {
		out.Printf("\n%s\n", out.Paint(term.Bold, title))
	}
	for i, name := range t.Ranked() {
		if i == maxRows {
			out.Printf("  %8s  and %d more\n", "", len(t)-i)
			break
		}
		out.Printf("  %8d  %s\n", t[name], term.Line(name))
	}
}

func printUnreadable(lines int) {
	if lines > 0 {
		fmt.Fprintf(os.Stderr, "skipped %d unreadable lines; picket log --verify checks the log\n", lines)
	}
}
