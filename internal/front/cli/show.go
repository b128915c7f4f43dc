package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"picket/gate"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/state/content"
	"picket/internal/state/journal"
)

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Explain one decision",
		Args:  cobra.ExactArgs(1),
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) error {
			r, err := g.Journal.Find(strings.ToLower(args[0]))
			if err != nil {
				return err
			}
			out := term.NewPrinter(os.Stdout)
			kept, err := explain(out, g, &r)
			if err != nil || len(kept.Parts) == 0 {
				return errors.Join(err, out.Err)
			}
			p, err := g.Sources.Load(r.Cwd)
			if err != nil {
				return err
			}
			// An agent that runs this command must not get the text that was kept from it.
			err = private(p, func(out *term.Printer, _ func(string) bool) error {
				printParts(out, kept.Parts)
				return out.Err
			})
			if errors.Is(err, term.ErrNoTerminal) {
				out.Printf("\nThe flagged text is shown only on a terminal.\n")
				return out.Err
			}
			return err
		}),
	}
}

// explain prints all about r but the flagged text of a result, and returns its content.
func explain(out *term.Printer, g *guard.Guard, r *journal.Record) (content.Content, error) {
	field := func(name, value string) {
		if value != "" {
			out.Printf("%s %s\n", out.Paint(term.Dim, (name + "          ")[:10]), term.Line(value))
		}
	}
	out.Printf("%s  %s %s\n", out.Paint(term.ColorOf(r.Action), term.Line(strings.ToUpper(r.Outcome()))), term.Line(string(r.Kind)), term.Line(r.ID))
	field("time", r.Time.Local().Format(time.DateTime))
	field("through", strings.TrimSpace(r.Source+" "+r.Client))
	field("tool", r.Subject())
	field("folder", r.Cwd)
	field("scores", scoreList(r.Scores))
	field("encoder", r.Deep)
	field("rules", strings.Join(r.Rules, ", "))
	field("fault", r.Fault)
	field("answers", r.Approved)
	kept, err := g.Content.Get(r.ID)
	if errors.Is(err, fs.ErrNotExist) {
		if r.Action != gate.Pass {
			field("content", "not kept")
		}
		return kept, nil
	}
	for _, reason := range kept.Reasons {
		field("why", reason)
	}
	if r.Judge != nil {
		field("judge", cmp.Or(r.Judge.Error, fmt.Sprintf("%d tokens, about $%.6f", r.Judge.InputTokens+r.Judge.OutputTokens, r.Judge.Dollars)))
	}
	for _, link := range kept.Chain {
		source := "decision " + link.Source
		if from, err := g.Journal.Find(link.Source); err == nil {
			source = fmt.Sprintf("%s %s of %s, at %s", from.Kind, from.ID, from.Subject(), from.Time.Local().Format(time.TimeOnly))
		}
		out.Printf("\n  %s\n   └─ %s\n       └─ call %s of %s\n", term.Line(source), out.Paint(term.Yellow, term.Line(link.Value)), term.Line(r.ID), term.Line(r.Subject()))
	}
	if kept.Arguments != "" {
		arguments := jsontext.Value(kept.Arguments)
		_ = arguments.Indent(jsontext.WithIndent("  ")) // it stays as it is if a mask stands for a number
		out.Printf("\n%s\n", term.Safe(string(arguments)))
	}
	return kept, err
}

func printParts(out *term.Printer, parts []content.Part) {
	for _, part := range parts {
		out.Printf("\n%s\n", out.Paint(term.Dim, strings.TrimSpace("--- "+term.Line(part.Field))))
		for _, piece := range part.Pieces {
			text := term.Safe(piece.Text)
			if piece.Kind != "" {
				text = out.Paint(term.Yellow, text)
			}
			out.Printf("%s", text)
		}
		out.Printf("\n")
	}
}
