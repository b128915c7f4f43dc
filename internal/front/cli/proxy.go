package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"picket/internal/config"
	"picket/internal/effect"
	"picket/internal/front/proxy"
	"picket/internal/guard"
)

func proxyCommand() *cobra.Command {
	var o proxy.Options
	var address string
	var headers, headerVariables []string
	var login bool
	cmd := &cobra.Command{
		Use:   "proxy [flags] (-- CMD... | --url URL)",
		Short: "Screen an MCP server; short form: picket -- CMD...",
		RunE: guarded(func(_ *cobra.Command, g *guard.Guard, args []string) (err error) {
			switch {
			case (address == "") == (len(args) == 0):
				return errors.New("name either a command or a --url\nhint: picket proxy -- npx -y SERVER")
			case address == "" && (login || headers != nil || headerVariables != nil || o.ClientID != "" || o.OAuthPort != 0):
				return errors.New("headers and sign-in are for a server with a --url")
			case o.Server == effect.BuiltIn:
				return fmt.Errorf("%q is the name of a client's own tools; choose another --server", o.Server)
			case address == "":
				o.Command, o.Server = args, cmp.Or(o.Server, proxy.CommandName(args))
			default:
				if o.URL, err = serverURL(address); err != nil {
					return err
				}
				if o.Header, err = serverHeaders(headers, headerVariables); err != nil {
					return err
				}
				o.Server, o.ClientSecret = cmp.Or(o.Server, proxy.URLName(o.URL)), os.Getenv("PICKET_OAUTH_CLIENT_SECRET")
			}
			if login {
				if err = proxy.Login(g, o); err == nil {
					fmt.Println("The server accepts picket.")
				}
				return err
			}
			status, err := proxy.Run(g, workingDir(), o)
			return cmp.Or(err, error(exitStatus(status)))
		}),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the flags after the command are its own
	flags.StringVar(&o.Server, "server", "", "the server's `NAME` in the policy, the pins and the log")
	flags.StringVar(&address, "url", "", "screen the remote server at this `URL`")
	flags.StringArrayVar(&headers, "header", nil, "send the header `'NAME: TEXT'`; ${VARIABLE} is filled in")
	flags.StringArrayVar(&headerVariables, "header-env", nil, "send a header whose value is in the environment, as `NAME=VARIABLE`")
	flags.StringVar(&o.ClientID, "oauth-client-id", "", "sign in with this client `ID`, and any secret in PICKET_OAUTH_CLIENT_SECRET")
	flags.IntVar(&o.OAuthPort, "oauth-port", 0, "take the sign-in's redirect on port `N` (default any)")
	flags.BoolVar(&login, "login", false, "only sign in to the remote server")
	flags.StringVar(&o.Listen, "listen", "", "serve over HTTP on this loopback `ADDR` in place of stdio")
	config.AddFlags(flags, config.Checking)
	return cmd
}

// expandShortForm turns "[flags] -- CMD..." and "[flags] --url URL" into the proxy command.
func expandShortForm(args []string) []string {
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") {
		return args
	}
	flags := proxyCommand().Flags()
	config.AddFlags(flags, config.Files)
	flags.Usage = func() {}
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) ||
		err == nil && flags.ArgsLenAtDash() != 0 && !flags.Changed("url") || err != nil && !slices.Contains(args, "--") {
		return args
	}
	return append([]string{"proxy"}, args...)
}

func serverURL(address string) (*url.URL, error) {
	address, err := fillVariables(address)
	if err != nil {
		return nil, fmt.Errorf("--url: %w", err)
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("--url must be an address that starts with https:// or http://")
	}
	return u, nil
}

// serverHeaders never quotes a value in an error, since most are secrets.
func serverHeaders(headers, variables []string) (http.Header, error) {
	for _, pair := range variables {
		name, variable, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New("write --header-env as NAME=VARIABLE")
		}
		headers = append(headers, name+": ${"+variable+"}")
	}
	all := http.Header{}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); !ok || !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("write --header as 'NAME: TEXT'")
		}
		value, err := fillVariables(value)
		if value = strings.TrimSpace(value); err == nil && !httpguts.ValidHeaderFieldValue(value) {
			err = errors.New("its value holds a line break or a control character")
		}
		if err != nil {
			return nil, fmt.Errorf("the header %s: %w", name, err)
		}
		all.Add(name, value)
	}
	return all, nil
}

// fillVariables expands ${NAME} and ${NAME:-default}. A bare $ is text, since keys may hold one.
func fillVariables(text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + text, nil
		}
		name, fallback, optional := strings.Cut(reference, ":-")
		value := cmp.Or(os.Getenv(name), fallback)
		if value == "" && !optional {
			return "", fmt.Errorf("the variable %s is not set\nhint: most clients pass a server only the variables that its entry lists", name)
		}
		out.WriteString(before + value)
		text = after
	}
}
