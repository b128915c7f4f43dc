// Package proxy screens an MCP server. It joins a way in (standard streams, or
// package listen) to a way out (package child or remote) through package relay.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"picket/internal/config"
	"picket/internal/front/proxy/child"
	"picket/internal/front/proxy/listen"
	"picket/internal/front/proxy/oauth"
	"picket/internal/front/proxy/relay"
	"picket/internal/front/proxy/remote"
	"picket/internal/front/proxy/wire"
	"picket/internal/front/term"
	"picket/internal/guard"
)

// Options say which server to screen: a Command, or a URL.
type Options struct {
	Server  string // its name in the policy, the pins and the log
	Command []string

	URL                    *url.URL
	Header                 http.Header
	ClientID, ClientSecret string
	OAuthPort              int

	// Listen, if set, is the loopback address to serve in place of the standard streams.
	Listen string
}

// Run screens the server until it or its client ends, and returns the exit status to use.
func Run(g *guard.Guard, cwd string, o Options) (status int, err error) {
	screen := &relay.Screen{Guard: g, Server: o.Server, Session: session(), Cwd: cwd, Report: o.report}
	if _, err := g.Sources.Load(cwd); err != nil {
		o.report("every call is stopped until the policy is mended: " + err.Error())
	}
	if o.URL == nil && o.Listen == "" {
		return runCommand(screen, o.Command)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dial := func() (wire.Server, error) { return child.Start(o.Command) }
	if o.URL != nil {
		server := o.remote(g)
		dial = func() (wire.Server, error) { return server.Dial(), nil }
	}
	if o.Listen == "" {
		server, _ := dial() // a remote server is not reached before the first message
		return 0, runStreams(ctx, screen, server)
	}
	listener, err := listen.Loopback(o.Listen)
	if err != nil {
		return 0, err
	}
	o.report("serving http://" + listener.Addr().String() + "/mcp")
	return 0, (&listen.Front{Dial: dial, Relay: screen.Run}).Serve(ctx, listener)
}

func runCommand(screen *relay.Screen, argv []string) (int, error) {
	signals := make(chan os.Signal, 8)
	for _, s := range child.Signals() {
		if !signal.Ignored(s) { // the server inherits that, as it would without us
			signal.Notify(signals, s)
		}
	}
	server, err := child.Start(argv)
	if err != nil {
		return 0, fmt.Errorf("cannot start the server: %w", err)
	}
	go func() {
		for s := range signals {
			server.Signal(s)
		}
	}()
	_ = runStreams(context.Background(), screen, server) // the server's status says how it went
	return child.Mimic(server.Wait()), nil
}

// runStreams returns when the server's output has ended and been passed on, or nobody is left to take it.
func runStreams(ctx context.Context, screen *relay.Screen, server wire.Server) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	child.OnClientGone(stop)
	go func() {
		screen.Run(ctx, wire.NewStream(os.Stdin, os.Stdout), server)
		stop()
	}()
	<-ctx.Done()
	server.Close()
	if conn, ok := server.(*remote.Conn); ok {
		return conn.Err()
	}
	return nil
}

func (o Options) report(line string) {
	fmt.Fprintf(os.Stderr, "picket: %s: %s\n", term.Line(o.Server), term.Line(line))
}

func (o Options) remote(g *guard.Guard) *remote.Server {
	server := &remote.Server{URL: o.URL, Header: o.Header, Report: func(line string) { o.report(guard.Mask(line)) }}
	if o.Header.Get("Authorization") == "" && o.URL.User == nil {
		server.Auth = &oauth.Client{
			URL: o.URL, StateDir: g.Dir, ID: o.ClientID, Secret: o.ClientSecret, Port: o.OAuthPort,
			Browse: oauth.Browse, Report: o.report,
		}
	}
	return server
}

// Login greets a remote server, so that the person signs in now, with no client
// that gives up waiting.
func Login(g *guard.Guard, o Options) error {
	conn := o.remote(g).Dial()
	defer conn.Close()
	info := wire.Object("name", "picket", "version", config.Version)
	meta := wire.Object(wire.MetaVersion, wire.FirstStateless, wire.MetaCapabilities, wire.Object(), wire.MetaClient, info)
	var failure error
	for _, greeting := range [][]byte{
		wire.Request([]byte("1"), "server/discover", wire.Object("_meta", meta)),
		wire.Request([]byte("2"), "initialize", wire.Object("protocolVersion", "2025-11-25", "capabilities", wire.Object(), "clientInfo", info)),
	} {
		answer, err := []byte(nil), conn.Send(greeting)
		for err == nil && wire.Get(answer, "result") == nil && wire.Get(answer, "error") == nil {
			answer, err = conn.Next()
		}
		if err != nil || wire.Get(answer, "result") != nil {
			return err
		}
		failure = errors.New(guard.Mask(wire.Text(wire.Get(answer, "error", "message"))))
	}
	return failure
}
