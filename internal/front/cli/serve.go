package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"picket/internal/config"
	"picket/internal/front/gateway"
	"picket/internal/front/httpapi"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/schedule"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the checks over HTTP, for agent frameworks and teams",
		Long:  "Offer the checks, hooks and MCP tools over HTTP. Any address but loopback needs a token, from --token-file or PICKET_TOKEN.",
		Example: `  picket serve
  curl localhost:8737/v1/call -d '{"text":"git push --force origin main"}'`,
		Args: cobra.NoArgs,
		RunE: guarded(func(cmd *cobra.Command, g *guard.Guard, _ []string) (err error) {
			options := gateway.Options(g.Settings)
			if g.Settings.Schedule != "" {
				if options.Policy, err = schedule.ParsePolicy(g.Settings.Schedule); err != nil {
					return err
				}
			}
			if _, err := g.Sources.Load(""); err != nil {
				return err
			}
			access := httpapi.Access{Hosts: g.Settings.Hosts}
			if access.Token, err = readToken(g.Settings.TokenFile); err != nil {
				return err
			}
			return runGateway(cmd.Context(), g, options, func(ctx context.Context, service *gateway.Service) error {
				listener, err := listen(g.Settings, access.Token != "")
				if err != nil {
					return err
				}
				fmt.Fprintf(os.Stderr, "picket listens on http://%s\n", listener.Addr())
				service.AuditOthers(ctx)
				return httpapi.API(service, access).Serve(ctx, listener)
			})
		}),
	}
	config.AddFlags(cmd.Flags(), config.Checking|config.Hook|config.Gateway|config.Server)
	return cmd
}

// readToken takes no flag for the token itself, since every user can read a command line.
func readToken(file string) (string, error) {
	token := os.Getenv("PICKET_TOKEN")
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("read the token: %w", err)
		}
		token = string(jsondoc.TrimBOM(data))
	}
	const shortest = 16
	token = strings.TrimSpace(token)
	if (token != "" || file != "") && (len(token) < shortest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		return "", fmt.Errorf("the token must be one word of at least %d ASCII characters\nhint: openssl rand -hex 32 makes one", shortest)
	}
	return token, nil
}

func listen(s config.Settings, hasToken bool) (*net.TCPListener, error) {
	if s.Listen == "" {
		s.Listen = fmt.Sprint("127.0.0.1:", s.Port)
	}
	address, err := net.ResolveTCPAddr("tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w\nhint: write HOST:PORT, such as 127.0.0.1:8737", err)
	}
	if !address.IP.IsLoopback() && !hasToken {
		return nil, errors.New(s.Listen + " can be reached from other machines, so it needs a token\nhint: set PICKET_TOKEN or --token-file")
	}
	return net.ListenTCP("tcp", address)
}
