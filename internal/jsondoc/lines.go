package jsondoc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Lines reads one document a line, holding at most [MaxSize] in memory.
type Lines struct {
	r        *bufio.Reader
	skipping bool
	// Number is the line last read, from 1.
	Number int
}

// NewLines returns a reader of r's lines.
func NewLines(r io.Reader) *Lines { return &Lines{r: bufio.NewReaderSize(r, 64<<10)} }

// Next returns the next line that is not blank, with its line end, in memory of
// its own. An overlong line gives [ErrTooLarge] at once, with its beginning, and
// reading can go on after it. The end of the input gives [io.EOF].
func (l *Lines) Next() ([]byte, error) {
	var chunks [][]byte // joined once, so that a long line is copied only twice
	for size := 0; ; {
		chunk, err := l.r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if l.skipping && (more || err == nil) {
			l.skipping = more
			continue
		} else if l.skipping {
			return nil, err
		}
		if size += len(chunk); size > MaxSize+len("\r\n") {
			l.Number++
			l.skipping = more
			return chunks[0], ErrTooLarge
		}
		if more {
			chunks = append(chunks, bytes.Clone(chunk))
			continue
		}
		l.Number++
		if line := bytes.Join(append(chunks, chunk), nil); len(bytes.TrimSpace(line)) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
		chunks, size = nil, 0
	}
}

// Idle reports whether Next may have to wait for input.
func (l *Lines) Idle() bool {
	buffered, _ := l.r.Peek(l.r.Buffered())
	return !bytes.Contains(bytes.TrimLeft(buffered, " \t\r\n"), []byte("\n"))
}

// TrimBOM drops the mark that Windows programs put at the start of UTF-8 text.
func TrimBOM(doc []byte) []byte { return bytes.TrimPrefix(doc, []byte("\ufeff")) }
