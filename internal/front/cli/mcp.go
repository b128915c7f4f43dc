package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/front/httpapi"
	"picket/internal/front/mcptools"
	"picket/internal/guard"
	"picket/internal/schedule"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer check_message and the other MCP tools on standard input and output",
		Args:  cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) error {
			return runGateway(cmd.Context(), g, gateway.Options(g.Settings), func(ctx context.Context, service *gateway.Service) error {
				ctx, stop := context.WithCancel(ctx)
				ended := make(chan error, 1)
				if listener := listenLoopback(g.Settings); listener != nil {
					service.AuditOthers(ctx) // holding the port makes this the only process that does
					go func() { ended <- httpapi.Endpoint(service).Serve(ctx, listener) }()
				} else {
					close(ended)
				}
				err := mcptools.New(service).Run(ctx, mcptools.Stdio(os.Stdin, os.Stdout))
				if ctx.Err() != nil {
					err = nil
				}
				stop()
				return errors.Join(err, <-ended)
			})
		}),
	}
	config.AddFlags(cmd.Flags(), config.Checking|config.Gateway|config.Endpoint)
	return cmd
}

// listenLoopback returns nil if there is to be no endpoint. Each client starts
// a server of its own, so a taken port is the usual case and no error.
func listenLoopback(s config.Settings) *net.TCPListener {
	if s.NoHookEndpoint {
		return nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: s.Port})
	if err != nil {
		fmt.Fprintln(os.Stderr, "picket goes on without its loopback endpoint:", err)
		return nil
	}
	fmt.Fprintf(os.Stderr, "picket listens on http://%s\n", listener.Addr())
	return listener
}

// runGateway runs serve with a context that ends when the process is told to stop.
func runGateway(ctx context.Context, g *guard.Guard, options schedule.Options, serve func(context.Context, *gateway.Service) error) error {
	service, err := gateway.Open(g, options)
	if err != nil {
		return err
	}
	// With threads to spare, the system interrupts the encoder for a mandatory
	// check at once; Go's own scheduler would let it run for 10 ms.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + options.Workers)
	// Under overload, garbage and idle stacks would double the memory in use. A huge event may still exceed this.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(112 << 20)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	return errors.Join(serve(ctx, service), service.Close())
}
