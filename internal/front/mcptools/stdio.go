package mcptools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"picket/internal/jsondoc"
)

const (
	// maxPending is how many requests may be unanswered before reading pauses.
	maxPending = 256
	// lastAnswers is how long unanswered requests may take once the input has ended.
	lastAnswers = 10 * time.Second
)

// Stdio returns a transport of one message a line. The SDK's own ends the session
// at the first line that it cannot read, and drops its answers when the input ends.
func Stdio(in io.Reader, out io.Writer) mcp.Transport {
	c := newStdio(out)
	go c.pump(jsondoc.NewLines(in))
	return c
}

func newStdio(out io.Writer) *stdio {
	return &stdio{out: out, incoming: make(chan jsonrpc.Message), answered: make(chan struct{}, 1), closed: make(chan struct{}), pending: map[jsonrpc.ID]bool{}}
}

type stdio struct {
	incoming chan jsonrpc.Message
	answered chan struct{}
	closed   chan struct{}
	closing  sync.Once

	mu      sync.Mutex
	out     io.Writer
	pending map[jsonrpc.ID]bool
}

func (c *stdio) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *stdio) SessionID() string                               { return "" }

func (c *stdio) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

func (c *stdio) pump(lines *jsondoc.Lines) {
	defer close(c.incoming)
	for {
		c.await(maxPending-1, nil)
		line, err := lines.Next()
		if err != nil && !errors.Is(err, jsondoc.ErrTooLarge) {
			c.await(0, time.After(lastAnswers))
			return
		}
		if message := c.decode(jsondoc.TrimBOM(line), err); message != nil {
			select {
			case c.incoming <- message:
			case <-c.closed:
				return
			}
		}
	}
}

// decode returns the message on a line, or answers it with an error.
func (c *stdio) decode(line []byte, err error) jsonrpc.Message {
	code := jsonrpc.CodeParseError
	if err == nil {
		err = jsondoc.Walk(line, nil)
	}
	var message jsonrpc.Message
	if err == nil {
		if message, err = jsonrpc.DecodeMessage(line); err != nil {
			code, err = jsonrpc.CodeInvalidRequest, errors.New("the line is not one JSON-RPC 2.0 message")
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		// A failed write shows again with the next answer.
		_, _ = fmt.Fprintf(c.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", idOf(line), code, jsondoc.Quote(err.Error()))
		return nil
	}
	// A subscription is answered only when it ends.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.pending[request.ID] = true
	}
	return message
}

// idOf finds the id of a request that is unreadable further on, so that its sender need not wait.
func idOf(line []byte) []byte {
	dec := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for open, err := dec.ReadToken(); err == nil && open.Kind() == '{' && dec.PeekKind() == '"'; {
		name, _ := dec.ReadToken() // an error shows again at the value
		wanted := name.Kind() == '"' && name.String() == "id"
		var value jsontext.Value
		if value, err = dec.ReadValue(); err == nil && wanted && value.IsValid() && (value.Kind() == '"' || value.Kind() == '0') {
			return value
		}
	}
	return []byte("null")
}

// await returns when at most limit requests are unanswered.
func (c *stdio) await(limit int, giveUp <-chan time.Time) {
	for {
		c.mu.Lock()
		pending := len(c.pending)
		c.mu.Unlock()
		if pending <= limit {
			return
		}
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-giveUp:
			return
		}
	}
}

func (c *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.incoming:
		if ok {
			return message, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (c *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err = c.out.Write(append(line, '\n'))
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(c.pending, response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
