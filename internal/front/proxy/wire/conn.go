package wire

import (
	"bytes"
	"io"
	"sync"

	"picket/internal/jsondoc"
)

// A Conn carries frames to and from one peer.
type Conn interface {
	// Next returns the peer's next frame, or [io.EOF]. For a frame past the
	// limit it returns the beginning with [jsondoc.ErrTooLarge], and can go on.
	Next() ([]byte, error)
	// Send is safe for concurrent use. It blocks while the peer does not read.
	Send(frame []byte) error
}

// A Server is a connection that picket opened, and must end.
type Server interface {
	Conn
	// Finish says that nothing more will be sent.
	Finish()
	// Close ends the server's side within seconds, after which Next gives [io.EOF].
	// It may be called more than once.
	Close()
}

// A Stream is a [Conn] with one frame a line.
type Stream struct {
	lines *jsondoc.Lines
	mu    sync.Mutex
	w     io.Writer
}

// NewStream returns the stream that reads r and writes w.
func NewStream(r io.Reader, w io.Writer) *Stream { return &Stream{lines: jsondoc.NewLines(r), w: w} }

// Next implements [Conn]. The frame keeps its line end.
func (s *Stream) Next() ([]byte, error) {
	frame, err := s.lines.Next()
	return jsondoc.TrimBOM(frame), err
}

// Send implements [Conn].
func (s *Stream) Send(frame []byte) error {
	if body, line := bytes.TrimRight(frame, "\r\n"), OneLine(frame); !bytes.HasSuffix(frame, []byte("\n")) || !bytes.Equal(body, line) {
		frame = append(line[:len(line):len(line)], '\n')
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(frame)
	return err
}

// OneLine returns frame without line ends. In JSON they are only spacing, but a
// reader that splits at a lone CR would find a message that nobody judged.
func OneLine(frame []byte) []byte {
	frame = bytes.TrimRight(frame, "\r\n")
	for _, end := range []byte("\r\n") {
		if bytes.IndexByte(frame, end) >= 0 {
			frame = bytes.ReplaceAll(frame, []byte{end}, []byte(" "))
		}
	}
	return frame
}
