package journal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"
)

// Backward yields every line, the newest first. It ends after an error.
func (j *Journal) Backward() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		files, err := j.Files()
		if err != nil {
			yield(nil, err)
			return
		}
		for _, path := range slices.Backward(files) {
			for line, err := range backward(path) {
				if !yield(line, err) || err != nil {
					return
				}
			}
		}
	}
}

func backward(path string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = file.Close() }()
		end, err := file.Seek(0, io.SeekEnd)
		var rest []byte // the end of a line whose start is not yet read
		for err == nil && end > 0 {
			size := min(end, max(32<<10, int64(len(rest))))
			end -= size
			block := append(make([]byte, size, int(size)+len(rest)), rest...)
			if _, err = file.ReadAt(block[:size], end); err != nil {
				break
			}
			for len(block) > 0 {
				at := bytes.LastIndexByte(block, '\n')
				if at < 0 && end > 0 {
					break
				}
				if line := bytes.TrimSpace(block[at+1:]); len(line) > 0 && !yield(line, nil) {
					return
				}
				block = block[:max(at, 0)]
			}
			rest = block
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Find returns the record called id.
func (j *Journal) Find(id string) (Record, error) {
	mark := []byte(`"id":"` + id + `"`)
	for line, err := range j.Backward() {
		if err != nil {
			return Record{}, err
		}
		if bytes.Contains(line[:min(len(line), 64)], mark) {
			return Parse(line)
		}
	}
	return Record{}, fmt.Errorf("no decision has the id %.20q", id)
}

// Follow calls visit with each line after record seq, as it is written, until ctx ends.
func (j *Journal) Follow(ctx context.Context, seq uint64, visit func(line []byte) error) error {
	for {
		var fresh [][]byte
		newest := seq
		for line, err := range j.Backward() {
			if errors.Is(err, fs.ErrNotExist) { // rotated under us: read again
				fresh, newest = nil, seq
				break
			} else if err != nil {
				return err
			}
			if l, _, whole := unseal(line); whole && l.Seq <= seq {
				break
			} else if whole {
				fresh, newest = append(fresh, line), max(newest, l.Seq)
			}
		}
		seq = newest
		for _, line := range slices.Backward(fresh) {
			if err := visit(line); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// A Proof is what [Journal.Verify] found.
type Proof struct {
	Records int    `json:"records"`
	Torn    int    `json:"torn"` // unfinished writes, which the chain steps over
	Seq     uint64 `json:"last_seq"`
	Hash    string `json:"last_hash"`
}

// Verify follows the chain, and names the first altered or missing record.
func (j *Journal) Verify() (Proof, error) {
	var proof Proof
	start, err := j.start()
	if err != nil {
		return proof, err
	}
	files, err := j.Files()
	if err != nil {
		return proof, err
	}
	previous := start
	for _, path := range files {
		number := 0
		err := eachLine(path, func(line []byte) error {
			number++
			l, body, whole := unseal(line)
			switch {
			case len(bytes.TrimSpace(line)) == 0, whole && proof.Records == 0 && l.Seq <= start.Seq:
			case !whole:
				proof.Torn++
			case l.Seq > previous.Seq+1:
				return fmt.Errorf("%s:%d: record %d is missing", path, number, previous.Seq+1)
			case l.Seq <= previous.Seq || l.Hash != previous.hash(body):
				return fmt.Errorf("%s:%d: record %d was altered", path, number, previous.Seq+1)
			default:
				proof.Records++
				previous, proof.Seq, proof.Hash = l, l.Seq, l.Hash
			}
			return nil
		})
		if err != nil {
			return proof, err
		}
	}
	return proof, nil
}

func eachLine(path string, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 1<<30)
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}
