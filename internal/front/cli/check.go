package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"picket/gate"
	"picket/internal/config"
	"picket/internal/front/row"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

func checkCommand() *cobra.Command {
	var as string
	var asJSON, stream bool
	var in row.Input
	cmd := &cobra.Command{
		Use:   "check [TEXT]",
		Short: "Check one text or command, or a stream of rows; nothing is logged",
		Long:  "Check TEXT, or standard input. Exit status: 0 pass, 1 flagged, 2 error.",
		Example: `  picket check --as call 'git push --force origin main'
  picket check --as call --tool mcp__db__query '{"sql":"DROP TABLE users"}'
  picket check --as result < page.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, args []string) error {
			kind, err := row.ParseKind(as)
			if err != nil {
				return err
			}
			in.Meta.Cwd = workingDir()
			if _, err := g.Sources.Load(in.Meta.Cwd); err != nil {
				return err
			}
			if _, err := g.Model(); err != nil {
				return err
			}
			if !stream {
				return checkOne(cmd.Context(), g, kind, in, args, asJSON)
			}
			if len(args) > 0 {
				return errors.New("--jsonl reads rows from standard input and takes no TEXT")
			}
			return checkRows(cmd.Context(), g, kind, in.Meta.Cwd)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&as, "as", "message", "what the text is: message, call, result or description")
	flags.BoolVar(&asJSON, "json", false, "print the decision as JSON")
	flags.BoolVar(&stream, "jsonl", false, "read JSON Lines, and print one decision for each row")
	flags.StringVar(&in.Tool, "tool", "", "the tool's name; a call's TEXT is then its arguments in JSON")
	flags.StringVar(&in.Meta.Path, "path", "", "the file that a result came from")
	config.AddFlags(flags, config.Checking)
	return cmd
}

func checkOne(ctx context.Context, g *guard.Guard, kind gate.Kind, in row.Input, args []string, asJSON bool) error {
	text := strings.Join(args, "")
	if len(args) == 0 {
		data, err := jsondoc.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		if kind == gate.Call {
			data = jsondoc.TrimBOM(data)
		}
		text = string(data)
	}
	if in.Text = &text; kind == gate.Call && in.Tool != "" {
		in.Text, in.Arguments = nil, []byte(text)
	}
	event, err := in.Event(kind)
	if err != nil {
		return err
	}
	d := g.DryRun(ctx, event, g.Consult())
	out := term.NewPrinter(os.Stdout)
	if asJSON {
		err = printJSON(out, row.NewOutput(nil, &d))
	} else {
		printDecision(out, &d, event.Parts)
	}
	if err := cmp.Or(err, out.Err); err != nil || d.Action == gate.Pass {
		return err
	}
	return exitStatus(1)
}

func printDecision(out *term.Printer, d *gate.Decision, parts []gate.Part) {
	out.Printf("%s  %s\n", out.Paint(term.ColorOf(d.Action), strings.ToUpper(string(d.Action))),
		out.Paint(term.Dim, fmt.Sprintf("%s  encoder %s  %.2f ms", scoreList(d.Scores), d.Deep, d.Elapsed.Seconds()*1000)))
	for _, cause := range d.Causes {
		out.Printf("  %s %s\n", term.Line(guard.Mask(cause.Reason)), out.Paint(term.Dim, "("+cause.Rule+")"))
	}
	const maxShown = 20
	for i, f := range d.Findings {
		if i == maxShown {
			out.Printf("  and %d more findings; --json lists all\n", len(d.Findings)-i)
			break
		}
		note := ""
		if f.Exempt {
			note = "exempt"
		} else if !f.Secret() && !f.Personal() {
			note = term.Line(clip(guard.Mask(parts[f.Part].Text[f.Start:f.End]), 100))
		}
		out.Printf("  %s\n", strings.TrimSpace(fmt.Sprintf("%s  bytes %d-%d  %s", out.Paint(term.Cyan, f.Kind), f.Start, f.End, note)))
	}
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

func checkRows(ctx context.Context, g *guard.Guard, kind gate.Kind, dir string) error {
	buffer := bufio.NewWriterSize(os.Stdout, 64<<10)
	out, lines := term.NewPrinter(buffer), jsondoc.NewLines(os.Stdin)
	var status error
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return cmp.Or(buffer.Flush(), status)
		} else if err != nil && !errors.Is(err, jsondoc.ErrTooLarge) {
			return errors.Join(err, buffer.Flush())
		}
		var in row.Input
		event := gate.Event{Kind: kind}
		if err == nil {
			err = jsondoc.Unmarshal(jsondoc.TrimBOM(line), &in)
		}
		if in.Meta.Cwd = cmp.Or(in.Meta.Cwd, dir); err == nil {
			event, err = in.Event(kind)
		}
		event.Fault = err
		d := g.DryRun(ctx, event, g.Consult())
		answer := row.NewOutput(in.ID, &d)
		if err != nil {
			answer.Error, status = fmt.Sprintf("line %d: %v", lines.Number, err), exitStatus(2)
			fmt.Fprintln(os.Stderr, "error:", term.Line(answer.Error))
		}
		if err := printJSON(out, &answer); err != nil {
			return err
		}
		if lines.Idle() { // the caller may be waiting for this answer
			if err := buffer.Flush(); err != nil {
				return err
			}
		}
	}
}
