package remote

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"picket/internal/jsondoc"
)

// An event is one server-sent event with data.
type event struct {
	name string
	data []byte
}

// A cursor is where a stream can be resumed, and how soon.
type cursor struct {
	lastID string
	retry  time.Duration
}

// readEvents calls handle for each event of r, as the HTML standard defines them,
// until it returns false. The end of r gives nil.
func readEvents(r io.Reader, at *cursor, handle func(event) bool) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, jsondoc.MaxSize+len("data: \r\n"))
	searched, afterCR := 0, false
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		skip := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			skip = 1
		}
		// Going on from where the last search ended keeps a long line linear.
		from := max(searched, skip)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched, afterCR = 0, data[from+i] == '\r'
		return from + i + 1, data[skip : from+i], nil
	})
	var e event
	id := at.lastID
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = jsondoc.TrimBOM(line)
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0:
			// An id counts only once its event is whole, or resuming would skip that event.
			if at.lastID = id; len(bytes.TrimSpace(e.data)) > 0 && !handle(event{e.name, e.data[:len(e.data)-1]}) {
				return nil
			}
			e = event{}
		case string(field) == "data":
			if len(e.data)+len(value) > jsondoc.MaxSize {
				return jsondoc.ErrTooLarge
			}
			e.data = append(append(e.data, value...), '\n')
		case string(field) == "event":
			e.name = string(value)
		case string(field) == "id" && len(value) <= 4096 && bytes.IndexByte(value, 0) < 0:
			id = string(value)
		case string(field) == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				at.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return jsondoc.ErrTooLarge
	}
	return lines.Err()
}
