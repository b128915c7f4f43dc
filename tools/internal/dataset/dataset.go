// Package dataset reads the tools' data files.
package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Read returns the rows of all JSON Lines files that pattern matches, plain or gzipped.
func Read[Row any](pattern string) ([]Row, error) {
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	var rows []Row
	for _, file := range files {
		data, err := os.ReadFile(file)
		var r io.Reader = bytes.NewReader(data)
		if err == nil && strings.HasSuffix(file, ".gz") {
			r, err = gzip.NewReader(r)
		}
		for dec := json.NewDecoder(r); err == nil; {
			var row Row
			if err = dec.Decode(&row); err == nil {
				rows = append(rows, row)
			}
		}
		if !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return rows, nil
}
