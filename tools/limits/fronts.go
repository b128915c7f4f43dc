//go:build unix

package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

var fronts = []string{"check", "hook", "proxy", "mcp", "serve"}

// hole marks where the shape goes in a trial's input.
const hole = "\x00"

// A trial is how one front is given one use of a shape.
type trial struct {
	args  []string
	input string
	// ask is the request that makes the proxy's server answer with the input.
	ask string
	// route is where the input is posted.
	route string
}

const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"limits","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func toolsCall(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + "}}\n"
}

// plan returns no arguments if the front has no place for that use.
func plan(front string, u use) trial {
	tool, arguments, result := "query", "{}", ""
	switch u {
	case asText:
		result = `{"content":[{"type":"text","text":"` + hole + `"}]}`
	case asDocument:
		result = `{"content":[],"structuredContent":` + hole + "}"
	case asArguments:
		arguments = hole
	case asContent:
		tool, arguments = "write_file", `{"path":"notes.txt","content":"`+hole+`"}`
	case asCommand:
		tool, arguments = "run_command", `{"command":"`+hole+`"}`
	}
	name := `"mcp__big__` + tool + `"`
	if u == asCommand {
		name = `"Bash"`
	}
	payload := `{"session_id":"s","tool_use_id":"t","tool_name":` + name + `,"tool_input":` + arguments + `,"hook_event_name":"PreToolUse"}`
	if result != "" {
		payload = strings.Replace(payload, `"PreToolUse"`, `"PostToolUse","tool_response":`+result, 1)
	}
	serve := []string{"serve", "--listen"}
	switch {
	case front == "check" && u == asText:
		return trial{args: []string{"check", "--as", "result", "--jsonl"}, input: `{"text":"` + hole + "\"}\n"}
	case front == "check" && result == "":
		return trial{args: []string{"check", "--as", "call", "--jsonl"}, input: `{"tool":` + name + `,"arguments":` + arguments + "}\n"}
	case front == "hook":
		return trial{args: []string{"hook"}, input: payload}
	case front == "proxy" && result == "":
		return trial{args: []string{"proxy", "--server", "big", "--", "sh", "-c", `head -n 1 >/dev/null; echo '{"jsonrpc":"2.0","id":1,"result":{}}'`}, input: toolsCall(tool, arguments)}
	case front == "proxy":
		return trial{args: []string{"proxy", "--server", "big", "--", "sh", "-c", "read -r request; cat input"},
			ask: toolsCall(tool, arguments), input: `{"jsonrpc":"2.0","id":1,"result":` + result + "}\n"}
	case front == "mcp" && u == asText:
		return trial{args: []string{"mcp", "--no-hook-endpoint"}, input: greeting + toolsCall("check_message", `{"text":"`+hole+`"}`)}
	case front == "serve" && u == asText:
		return trial{args: serve, route: "/v1/result", input: `{"text":"` + hole + `"}`}
	case front == "serve":
		return trial{args: serve, route: "/hook", input: payload}
	}
	return trial{}
}

func (t trial) writeInput(file *os.File, s shape, size int) error {
	before, after, _ := strings.Cut(t.input, hole)
	w := bufio.NewWriter(file)
	_, _ = w.WriteString(before) // Flush reports an error
	s.write(w, size, s.use != asDocument && s.use != asArguments)
	_, _ = w.WriteString(after)
	err := w.Flush()
	_, rewound := file.Seek(0, io.SeekStart)
	return cmp.Or(err, rewound)
}

// drive runs cmd to its end, giving it input as its users do, and copies its answer to out.
func (t trial) drive(cmd *exec.Cmd, input *os.File, out io.Writer) error {
	if t.route != "" {
		return t.post(cmd, input, out)
	}
	// A pipe, unlike a file, does not tell its size.
	var from io.Reader = bufio.NewReader(input)
	if t.ask != "" {
		from = strings.NewReader(t.ask)
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	lines := map[string]int{"proxy": 1, "mcp": 2}[t.args[0]]
	go func() {
		if _, _ = io.Copy(stdin, from); lines == 0 { // a refusal may come before the end
			_ = stdin.Close()
		}
	}()
	for reader := bufio.NewReader(answers); ; {
		chunk, err := reader.ReadSlice('\n')
		_, _ = out.Write(chunk)
		if err == nil {
			if lines--; lines == 0 {
				_ = stdin.Close()
			}
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			_ = cmd.Wait() // the caller reads how it ended
			return nil
		}
	}
}

func (t trial) post(cmd *exec.Cmd, input *os.File, out io.Writer) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().String()
	cmd.Args = append(cmd.Args, address)
	if err := cmp.Or(free.Close(), cmd.Start()); err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }() // the caller reads how it ended
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	info, err := input.Stat()
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, "http://"+address+t.route, io.NopCloser(input))
	if err != nil {
		return err
	}
	request.ContentLength = info.Size()
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil // it has died, which is a result
	}
	_, _ = io.Copy(out, response.Body)
	return response.Body.Close()
}
