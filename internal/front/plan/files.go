package plan

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"picket/internal/jsondoc"
	"picket/internal/model"
	"picket/internal/schedule/sim"
)

// eachRow decodes the lines of a JSON Lines file, plain or gzipped.
func eachRow[Row any](path string, visit func(*Row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var r io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	for lines, rows := jsondoc.NewLines(r), 0; ; rows++ {
		var row Row
		line, err := lines.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case rows == sim.MaxMessages:
			return fmt.Errorf("%s has more than the limit of %d rows", path, sim.MaxMessages)
		case err == nil:
			err = jsondoc.Unmarshal(jsondoc.TrimBOM(line), &row)
		}
		if err == nil {
			err = visit(&row)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, lines.Number, err)
		}
	}
}

// ReadTrace reads arrival times from rows with "offset_us", or with "time" as in picket's logs.
func ReadTrace(path string) (sim.Traffic, error) {
	var offsets, times []float64
	err := eachRow(path, func(row *struct {
		Offset *int64     `json:"offset_us"`
		Time   *time.Time `json:"time"`
	}) error {
		switch {
		case row.Offset != nil && times == nil:
			offsets = append(offsets, float64(*row.Offset))
		case row.Time != nil && offsets == nil:
			times = append(times, float64(row.Time.UnixMicro()))
		default:
			return errors.New(`every row needs "offset_us", or every row "time"`)
		}
		return nil
	})
	if err != nil {
		return sim.Traffic{}, err
	}
	trace, err := sim.Replay(append(offsets, times...))
	if err != nil {
		return trace, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

// ReadMessages measures rows with "text" and "label", which is 1 for harmful text and 0 for other.
func ReadMessages(ctx context.Context, path string, m *model.Model) ([]sim.Message, error) {
	var messages []sim.Message
	err := eachRow(path, func(row *struct {
		Text  *string `json:"text"`
		Label *int    `json:"label"`
	}) error {
		if row.Text == nil || row.Label == nil || *row.Label < 0 || *row.Label > 1 {
			return errors.New(`a row needs "text", and a "label" of 0 or 1`)
		}
		messages = append(messages, Measure(ctx, m, *row.Text, *row.Label == 1))
		return nil
	})
	if err == nil && messages == nil {
		err = fmt.Errorf("%s has no rows", path)
	}
	sim.Shuffle(messages)
	return messages, err
}
