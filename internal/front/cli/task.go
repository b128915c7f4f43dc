package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/guard"
)

func taskCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "task [TEXT]",
		Short: "Say what the agent should be doing in this folder, for the judge",
		Long:  "Record the task for this folder and those below it, for 12 hours. With no TEXT, print it; with \"\", clear it.",
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) error {
			dir, out := workingDir(), term.NewPrinter(os.Stdout)
			p, err := g.Sources.Load(dir)
			if err == nil && len(args) > 0 {
				err = g.Tasks.Set(dir, guard.Mask(strings.Join(args, " ")))
			}
			if err != nil {
				return err
			}
			if task := g.Tasks.Get(dir, ""); task == "" {
				out.Printf("No task is recorded here.\n")
			} else if out.Printf("Task: %s\n", term.Safe(task)); p.Judge.Backend == "" {
				out.Printf("It is not enforced: the policy names no judge.\n")
			}
			return out.Err
		}),
	}
}
