package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/front/plan"
	"picket/internal/front/term"
	"picket/internal/guard"
	"picket/internal/schedule"
	"picket/internal/schedule/sim"
)

// A simulation is the flags of "picket simulate".
type simulation struct {
	load                 plan.Load
	workflow             plan.Workflow
	matrix, asJSON       bool
	trace, messages, svg string
	token, request       time.Duration
	cores                int
}

func simulateCommand() *cobra.Command {
	s := simulation{load: plan.NewLoad(), workflow: plan.NewWorkflow()}
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Find the load at which each way of checking falls behind on this machine",
		Example: `  picket simulate --load 3 --traffic real_chatbot --svg load.svg
  picket simulate --trace ~/.local/state/picket/log.jsonl
  picket simulate --matrix --load 2 --peak-factor 3`,
		Args: cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
			planner, err := s.planner(cmd.Context(), g)
			if err != nil {
				return err
			}
			s.load.DeadlineMS = cmp.Or(g.Settings.Deadline.Seconds()*1000, s.load.DeadlineMS)
			out := term.NewPrinter(os.Stdout)
			if !s.matrix {
				return s.simulate(out, planner)
			}
			s.workflow.DeadlineMS, s.workflow.Traffic = s.load.DeadlineMS, s.load.Traffic
			if cmd.Flags().Changed("load") {
				s.workflow.Load = s.load.Load
			}
			return s.decide(out, planner)
		}),
	}
	flags := cmd.Flags()
	flags.Float64Var(&s.load.Load, "load", s.load.Load, "the arrival rate over the capacity of checking everything; 0.8 with --matrix")
	flags.StringVar(&s.load.Traffic, "traffic", s.load.Traffic, "steady, even, bursty, rush_hour or real_chatbot")
	flags.Float64Var(&s.load.Seconds, "seconds", s.load.Seconds, "how much time to simulate")
	flags.Int64Var(&s.load.Seed, "seed", 0, "chooses the random arrivals and messages")
	flags.StringVar(&s.trace, "trace", "", "replay all arrival times in this JSON Lines `FILE`, such as picket's log")
	flags.StringVar(&s.messages, "messages", "", "measure and send the labelled texts in this JSON Lines `FILE`")
	flags.DurationVar(&s.token, "token-cost", 0, "the encoder's time for a token, in place of the measured one")
	flags.DurationVar(&s.request, "request-cost", 0, "the time for all else in a request, in place of the measured one")
	flags.IntVar(&s.cores, "cores", 0, "how many cores to plan for (default this machine's)")
	flags.StringVar(&s.svg, "svg", "", "write the chart to this `FILE`")
	flags.BoolVar(&s.asJSON, "json", false, "print what the MCP tool returns")
	flags.BoolVar(&s.matrix, "matrix", false, "answer as decision_matrix: which way of checking does this load need?")
	flags.Float64Var(&s.workflow.PeakFactor, "peak-factor", s.workflow.PeakFactor, "with --matrix: the busiest period's rate over the mean")
	flags.Float64Var(&s.workflow.Recall, "recall", s.workflow.Recall, "with --matrix: the share of harmful messages that the detector finds")
	flags.Float64Var(&s.workflow.Target, "target", s.workflow.Target, "with --matrix: the share that must be caught on time")
	flags.Float64Var(&s.workflow.CostShare, "cost-share", s.workflow.CostShare, "with --matrix: the detector's share of the cost")
	config.AddFlags(flags, config.Checking|config.Gateway)
	for _, idle := range []string{"mode", "unattended", "allow-email-domains", "no-store-content", "audit-log"} {
		flags.Lookup(idle).Hidden = true
	}
	for _, pair := range [][]string{{"trace", "traffic"}, {"trace", "seconds"}, {"messages", "token-cost"}, {"matrix", "svg"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	return cmd
}

func (s *simulation) planner(ctx context.Context, g *guard.Guard) (*plan.Planner, error) {
	if s.token < 0 || s.request < 0 || s.cores < 0 || max(s.token, s.request) > time.Second {
		return nil, errors.New("a cost runs from 0 to 1s, and --cores cannot be negative")
	}
	m, err := g.Model()
	if err != nil {
		return nil, err
	}
	p := plan.New(m, gateway.Options(g.Settings))
	p.Cores = cmp.Or(s.cores, p.Cores)
	measured := p.Costs
	p.Costs = func() sim.Costs {
		c := measured()
		return sim.Costs{Token: cmp.Or(s.token, c.Token), Request: cmp.Or(s.request, c.Request)}
	}
	if s.trace != "" {
		trace, err := plan.ReadTrace(s.trace)
		if err != nil {
			return nil, err
		}
		p.Trace = &trace
	}
	if s.messages != "" {
		p.Messages, err = plan.ReadMessages(ctx, s.messages, m)
		sim.SetFront(p.Messages, s.request)
	}
	return p, err
}

func (s *simulation) simulate(out *term.Printer, planner *plan.Planner) error {
	result, err := planner.Simulate(s.load)
	if err != nil {
		return err
	}
	var chart sim.Chart
	if s.svg != "" || !s.asJSON {
		chart = result.Chart()
	}
	if s.svg != "" {
		if err := os.WriteFile(s.svg, sim.SVG(chart), 0o666); err != nil {
			return err
		}
	}
	if s.asJSON {
		return printJSON(out, result)
	}
	out.Printf("%d messages at load %v, deadline %v ms. Checking everything manages %v a second.\n\n",
		result.Messages, result.Load, result.DeadlineMS, result.CapacityPerS)
	out.Printf("%s\n", out.Paint(term.Bold, "policy                   on time  caught in time  by encoder  skipped  final lag  holds to  a second"))
	for _, policy := range schedule.Policies {
		o := result.Policies[policy]
		out.Printf("%-24s %6.1f%% %7d of %-4d %11d %7.0f%% %7.0f ms %8vx %9.0f\n", policy.Title(), 100*o.PIIChecksOnTime, o.Caught, o.Arrived,
			o.ByClassifier, 100*o.Skipped, o.FinalLagMS, o.HoldsTo, o.HoldsTo*result.CapacityPerS)
	}
	out.Printf("\n%s\n%s\n", chart.Text(), out.Paint(term.Dim, result.Note))
	return out.Err
}

func (s *simulation) decide(out *term.Printer, planner *plan.Planner) error {
	m, err := planner.Decide(s.workflow)
	if err != nil {
		return err
	}
	if s.asJSON {
		return printJSON(out, m)
	}
	out.Printf("%s at load %v. %s\n\n", out.Paint(term.Bold, m.Regime), m.Load, m.Advice)
	out.Printf("everything holds to      %v\nfixed sampling holds to  %v (h = %v, M = %v)\ndeadline-aware holds to  %v\n", m.Full, m.FixedSampling, m.H, m.M, m.DeadlineAware)
	return out.Err
}
