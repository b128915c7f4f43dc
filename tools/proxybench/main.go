// Command proxybench measures what the built proxy adds to a direct connection:
// the time of a small call, the time of 10 MB results, and memory (on Linux).
//
//	go run ./tools/proxybench [-calls N] [-picket BINARY]
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"picket/tools/internal/built"
)

const size = 10_000_000

func main() {
	calls := flag.Int("calls", 100_000, "small calls to make")
	picket := flag.String("picket", "", "the `binary` to measure (default: build it)")
	large := flag.String("serve", "", "be the server, with this `file` as its large result")
	flag.Parse()
	log.SetFlags(0)
	var err error
	switch {
	case *large != "":
		err = serve(*large)
	case flag.NArg() > 0 || *calls < 10:
		err = errors.New("usage: proxybench [-calls N] [-picket BINARY]")
	default:
		err = measure(*picket, *calls)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve(large string) error {
	text, err := os.ReadFile(large)
	if err != nil {
		return err
	}
	var rows []byte
	for n := 0; len(rows) < size; n++ {
		rows = fmt.Appendf(rows, `,{"id":%d,"sku":"A-%d","status":"shipped","note":"%d parcels left the depot in week %d"}`, n, n*7919%100003, n%9, n%52)
	}
	for requests := json.NewDecoder(os.Stdin); ; {
		var r struct {
			ID     int
			Method string
			Params struct{ Name string }
		}
		if requests.Decode(&r) != nil {
			return nil
		}
		switch {
		case r.Method == "tools/list":
			fmt.Printf(`{"jsonrpc":"2.0","id":%d,"result":{"tools":[{"name":"get_order","description":"Gives an order's status.","inputSchema":{"type":"object"}}]}}`+"\n", r.ID)
		case r.Params.Name == "large":
			fmt.Printf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":%s}]}}`+"\n", r.ID, text)
		case r.Params.Name == "rows":
			fmt.Printf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[],"structuredContent":{"orders":[%s]}}}`+"\n", r.ID, rows[1:])
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"order %[1]d: shipped, 3 items, 2 parcels"}]}}`+"\n", r.ID)
		}
	}
}

// goSource is 10 MB of the standard library, as a JSON string.
func goSource() ([]byte, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	var text []byte
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case len(text) >= size:
			return fs.SkipAll
		case entry.Name() == "cmd" || entry.Name() == "testdata":
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			var data []byte
			data, err = os.ReadFile(path)
			text = append(text, data...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(string(text[:min(len(text), size)]))
}

// A peer is a server, or a proxy before one.
type peer struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	id    int
	last  []byte
	times []time.Duration
}

func start(home string, argv ...string) (*peer, error) {
	p := &peer{cmd: built.Command(home, argv[0], argv[1:]...)}
	p.cmd.Stderr = os.Stderr
	out, err := p.cmd.StdoutPipe()
	if err == nil {
		p.in, err = p.cmd.StdinPipe()
	}
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReaderSize(out, 32<<20)
	return p, p.cmd.Start()
}

func (p *peer) ask(method, tool string) (err error) {
	p.id++
	began := time.Now()
	if _, err = fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"name":%q,"arguments":{"order":"A-%[1]d"}}}`+"\n", p.id, method, tool); err == nil {
		p.last, err = p.out.ReadSlice('\n')
	}
	p.times = append(p.times, time.Since(began))
	return err
}

// quantile is in milliseconds.
func (p *peer) quantile(q float64) float64 {
	slices.Sort(p.times)
	return p.times[int(q*float64(len(p.times)))].Seconds() * 1000
}

// cpu is the processor time so far, in milliseconds. Other work on the machine distorts it less than the clock.
func (p *peer) cpu() (ms float64) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		var ns float64
		_, _ = fmt.Sscan(string(stat), &ns) // 0 where there is no such file
		ms += ns / 1e6
	}
	return ms
}

// ownMemory leaves out the mapped binary, which all picket processes share.
func (p *peer) ownMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kb float64
	if _, err := fmt.Sscan(rest, &kb); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%.1f MB", kb*1024/1e6)
}

func measure(picket string, calls int) error {
	home, err := os.MkdirTemp("", "proxybench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	if picket == "" {
		if picket, err = built.Build(home, "picket/cmd/picket"); err != nil {
			return err
		}
	}
	self, err1 := os.Executable()
	picket, err2 := filepath.Abs(picket)
	text, err3 := goSource()
	large := filepath.Join(home, "large.json")
	if err := errors.Join(err1, err2, err3, os.WriteFile(large, text, 0o600)); err != nil {
		return err
	}
	direct, err1 := start(home, self, "-serve", large)
	proxied, err2 := start(home, picket, "proxy", "--", self, "-serve", large)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	// Taking turns gives both the same machine.
	changed, spent := 0, 0.0
	both := func(n int, method, tool string) error {
		for range n {
			if err := errors.Join(direct.ask(method, tool), proxied.ask(method, tool)); err != nil {
				return err
			}
			if !bytes.Equal(direct.last, proxied.last) {
				changed++
			}
		}
		return nil
	}
	report := func(what, target string) {
		d, p := direct.quantile(0.5), proxied.quantile(0.5)
		fmt.Printf("%-15s direct %.3f ms, proxied %.3f ms, added %.3f ms (target %s); proxied p99 %.3f ms; proxy's CPU %.3f ms each; %d changed\n",
			what, d, p, p-d, target, proxied.quantile(0.99), (proxied.cpu()-spent)/float64(len(proxied.times)), changed)
		direct.times, proxied.times, changed, spent = nil, nil, 0, proxied.cpu()
	}
	if err := both(1, "tools/list", ""); err != nil {
		return err
	}
	memory := "idle " + proxied.ownMemory() + " (target 20)"
	for tenth := 1; tenth <= 10; tenth++ {
		if err := both(calls/10, "tools/call", "get_order"); err != nil {
			return err
		}
		if tenth == 1 || tenth%5 == 0 {
			memory += fmt.Sprintf(", after %d calls %s", tenth*(calls/10), proxied.ownMemory())
		}
	}
	report("small call:", "0.25")
	if err := both(5, "tools/call", "large"); err != nil {
		return err
	}
	report("10 MB of code:", "300")
	if err := both(5, "tools/call", "rows"); err != nil {
		return err
	}
	report("10 MB of rows:", "300")
	time.Sleep(3 * time.Second)
	fmt.Printf("%-15s %s; 3 s after the large results %s\n", "own memory:", memory, proxied.ownMemory())
	return errors.Join(direct.in.Close(), proxied.in.Close(), direct.cmd.Wait(), proxied.cmd.Wait())
}
