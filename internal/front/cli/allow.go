package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"picket/gate"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/policy"
	"picket/internal/state"
)

func allowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "allow ID",
		Short: "Turn a false alarm into the narrowest allow rule",
		Args:  cobra.ExactArgs(1),
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, args []string) error {
			r, err := g.Journal.Find(strings.ToLower(args[0]))
			if err != nil {
				return err
			}
			p, err := g.Sources.Load(r.Cwd)
			if err != nil {
				return err
			}
			steps := g.Steps(cmd.Context(), &r)
			rules, err := p.Narrowest(r.Facts, steps, gate.Env{Cwd: r.Cwd, Home: g.Settings.Home})
			if err != nil {
				return fmt.Errorf("decision %s: %w", r.ID, err)
			}
			return private(p, func(out *term.Printer, confirm func(string) bool) error {
				out.Printf("To add to the rules of %s:\n\n", term.Line(g.Settings.Policy))
				for _, rule := range rules {
					out.Printf("  - %s\n", term.Line(rule.String()))
				}
				if steps == nil {
					out.Printf("\nThe call's text is not kept, so this names no command, path or host.\n")
				}
				if !confirm("\nWrite it?") {
					return exitStatus(1)
				}
				if err := addRules(g.Settings.Policy, rules); err != nil {
					return err
				}
				out.Printf("Written.\n")
				return out.Err
			})
		}),
	}
}

func addRules(path string, rules []policy.Rule) error {
	// A policy is often a link into a repository of dotfiles.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, rule := range rules {
		if data, err = policy.AddRule(path, data, rule); err != nil {
			return err
		}
	}
	return state.WriteFile(path, data)
}
