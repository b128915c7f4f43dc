package listen

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"picket/internal/front/proxy/wire"
)

type piped struct {
	*wire.Stream
	close func()
}

func (p piped) Finish() {}
func (p piped) Close()  { p.close() }

// serve puts a front before an SDK server on pipes, with a relay that only copies.
func serve(t *testing.T, server *mcp.Server) (url string, running *atomic.Int32) {
	running = new(atomic.Int32)
	front := &Front{
		Dial: func() (wire.Server, error) {
			stdin, input := io.Pipe()
			output, stdout := io.Pipe()
			_, err := server.Connect(context.Background(), &mcp.IOTransport{Reader: stdin, Writer: stdout}, nil)
			return piped{wire.NewStream(output, input), func() { _, _ = input.Close(), output.Close() }}, err
		},
		Relay: func(_ context.Context, client wire.Conn, server wire.Server) {
			running.Add(1)
			defer running.Add(-1)
			copyFrames := func(from, to wire.Conn) {
				for frame, err := from.Next(); err == nil; frame, err = from.Next() {
					_ = to.Send(frame)
				}
				server.Close()
			}
			go copyFrames(client, server)
			copyFrames(server, client)
		},
	}
	listener, err := Loopback("0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- front.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil || running.Load() != 0 {
			t.Errorf("after the end: %v, with %d servers running", err, running.Load())
		}
	})
	return "http://" + listener.Addr().String() + "/mcp", running
}

// Clients that use the same ids and tokens at the same time each get their own answers.
func TestClientsDoNotMix(t *testing.T) {
	const clients = 3
	for version, servers := range map[string]int32{"2025-11-25": clients, "2026-07-28": 1} {
		t.Run(version, func(t *testing.T) {
			var arrived sync.WaitGroup
			arrived.Add(clients)
			server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
			server.AddTool(&mcp.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				arrived.Done()
				arrived.Wait()
				text := string(req.Params.Arguments)
				err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: text})
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
			})
			url, running := serve(t, server)
			var all sync.WaitGroup
			changed := make(chan bool, 8*clients)
			for n := range clients {
				progress := make(chan string, clients)
				client := mcp.NewClient(&mcp.Implementation{Name: "c"}, &mcp.ClientOptions{
					ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
						progress <- fmt.Sprint(req.Params.ProgressToken, req.Params.Message)
					},
					ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
				})
				session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url}, &mcp.ClientSessionOptions{ProtocolVersion: version})
				if err != nil {
					t.Fatal(err)
				}
				defer func() { _ = session.Close() }()
				all.Go(func() {
					want := fmt.Sprintf(`{"n":%d}`, n)
					result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]int{"n": n}, Meta: mcp.Meta{"progressToken": "p"}})
					if err != nil || result.Content[0].(*mcp.TextContent).Text != want || <-progress != "p"+want {
						t.Errorf("client %d got %+v, %v", n, result, err)
					}
				})
			}
			all.Wait()
			if running.Load() != servers {
				t.Errorf("%d servers run, want %d", running.Load(), servers)
			}
			server.RemoveTools("echo")
			for range servers { // the SDK keeps one subscription for each connection
				<-changed
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	url, running := serve(t, mcp.NewServer(&mcp.Implementation{Name: "s"}, nil))
	const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	const stateless = `{"id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
	for _, test := range []struct {
		header, value, body string
		want                int
	}{
		{"Origin", "https://page.example", greeting, 403},
		{"Origin", "http://localhost:3000", greeting, 403},
		{"Origin", "null", greeting, 403},
		{"Host", "rebound.example", greeting, 403},
		{"Content-Type", "text/plain", greeting, 415},
		{wire.HeaderSession, "guessed", `{"id":1,"method":"ping"}`, 404},
		{wire.HeaderMethod, "ping", stateless, 400},
		{"X", "", `{"id":1,"method":"ping"}`, 400},
		{"X", "", `{"id":1,"method":"ping","method":"tools/call"}`, 400},
		{"X", "", greeting, 200},
	} {
		req, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(test.body))
		req.Header.Set("Content-Type", "application/json")
		if req.Header.Set(test.header, test.value); test.header == "Host" {
			req.Host = test.value
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if _ = resp.Body.Close(); resp.StatusCode != test.want || (running.Load() > 0) != (test.want == 200) {
			t.Errorf("%s: %s: status %d with %d servers, want %d", test.header, test.value, resp.StatusCode, running.Load(), test.want)
		}
	}
}
