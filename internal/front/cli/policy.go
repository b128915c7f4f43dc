package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"picket/internal/config"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/policy"
	"picket/internal/state/journal"
)

func policyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "policy [FILE]",
		Short: "Check the policy, and print each setting with its origin",
		Long:  "Print the policy that applies in this folder. With FILE, that file stands in for your own.",
		Args:  cobra.MaximumNArgs(1),
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) error {
			if len(args) == 1 {
				g.Sources.User, g.Sources.UserNamed = args[0], true
			}
			p, err := g.Sources.Load(workingDir())
			if err != nil {
				return err
			}
			out := term.NewPrinter(os.Stdout)
			if asJSON {
				return printJSON(out, map[string]any{"digest": p.Digest, "settings": p.Values(), "ignored": p.Ignored})
			}
			return printPolicy(out, p)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	config.AddFlags(cmd.Flags(), config.Checking)
	cmd.AddCommand(&cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a policy file", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := jsondoc.Marshal(policy.Schema())
			if err != nil {
				return err
			}
			indented, err := jsontext.AppendFormat(nil, schema, jsontext.WithIndent("  "))
			if err == nil {
				_, err = os.Stdout.Write(append(indented, '\n'))
			}
			return err
		},
	}, &cobra.Command{
		Use: "trust", Short: "Let this project's " + policy.ProjectFile + ", as it is now, loosen your policy", Args: cobra.NoArgs,
		RunE: guarded(trustProject),
	})
	return cmd
}

func printPolicy(out *term.Printer, p *policy.Policy) error {
	for _, v := range p.Values() {
		if v.Key == "rules" {
			for _, r := range p.Rules {
				out.Printf("rule: %s  %s\n", term.Line(r.String()), out.Paint(term.Dim, "# "+term.Line(r.Origin)))
			}
			continue
		}
		value, err := jsondoc.Marshal(v.Value)
		if err != nil {
			return err
		}
		color := term.Cyan
		if v.Origin == "default" {
			color = term.Dim
		}
		out.Printf("%-58s %s\n", term.Line(v.Key+": "+string(value)), out.Paint(color, "# "+term.Line(v.Origin)))
	}
	for _, ignored := range p.Ignored {
		out.Printf("%s %s may not loosen the policy\n", out.Paint(term.Yellow, "ignored:"), term.Line(ignored))
	}
	return out.Err
}

func trustProject(_ *cobra.Command, g *guard.Guard, _ []string) error {
	layers, err := g.Sources.Layers(workingDir())
	if err != nil {
		return err
	}
	if len(layers) == 0 || filepath.Base(layers[len(layers)-1].Name) != policy.ProjectFile {
		return errors.New("there is no " + policy.ProjectFile + " in this folder or above it")
	}
	project := layers[len(layers)-1]
	p, err := policy.Build(layers...)
	if err != nil {
		return err
	}
	return private(p, func(out *term.Printer, confirm func(string) bool) error {
		out.Printf("%s (digest %.12s)\n\n%s\n", out.Paint(term.Bold, term.Line(project.Name)), project.Digest(), term.Safe(string(project.Data)))
		if !confirm("Let this file loosen your policy here, until it changes?") {
			return exitStatus(1)
		}
		if err := g.TrustProject(project); err != nil {
			return err
		}
		out.Printf("Trusted.\n")
		return g.LogAct(journal.Record{Source: "cli", Cwd: filepath.Dir(project.Name), Facts: policy.Facts{Kind: journal.Trust, Tool: policy.ProjectFile}}, p)
	})
}
