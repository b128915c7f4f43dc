package cli

import (
	"crypto/rand"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"picket/internal/front/term"
	"picket/internal/front/ui"
	"picket/internal/guard"
)

func uiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ui", Short: "Watch, approve and tune in a local page", Args: cobra.NoArgs}
	port := cmd.Flags().Uint16("port", 0, "listen on this loopback port (default: any free one)")
	cmd.RunE = guarded(func(_ *cobra.Command, g *guard.Guard, _ []string) error {
		// The page answers for every folder, so no project's file may waive the terminal.
		p, err := g.Sources.Load("")
		if err != nil {
			return err
		}
		return private(p, func(console *term.Printer, _ func(string) bool) error {
			listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(*port)))
			if err != nil {
				return err
			}
			// No browser is started: other processes can read a command line.
			token := rand.Text()
			console.Printf("Open this link, and keep it from your agent: it can approve calls.\n\n  %s\n\nCtrl-C stops the page.\n",
				console.Paint(term.Cyan, "http://"+listener.Addr().String()+"/#"+token))
			if console.Err != nil {
				return console.Err
			}
			return (&http.Server{Handler: ui.New(g, token), ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
		})
	})
	return cmd
}
