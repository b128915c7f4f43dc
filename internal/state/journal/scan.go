package journal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Scan decodes the whole journal on all cores, in bounded memory. Each core gets
// a visitor of its own from newVisitor, which sees its share of the records that
// f admits, and must not keep them. Scan returns how many lines were unreadable.
func (j *Journal) Scan(f Filter, newVisitor func() func(*Record)) (unreadable int, err error) {
	files, err := j.Files()
	if err != nil {
		return 0, err
	}
	blocks := make(chan []byte)
	var bad atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 16) {
		visit := newVisitor()
		workers.Go(func() {
			var r Record
			for block := range blocks {
				for line := range bytes.Lines(block) {
					if err := r.decode(line); err == nil && f.Admits(&r) {
						visit(&r)
					} else if err != nil && len(bytes.TrimSpace(line)) > 0 {
						bad.Add(1)
					}
				}
			}
		})
	}
	for _, path := range files {
		// No record is newer than its file, give or take the grain of the file system's clock.
		if info, err := os.Stat(path); err == nil && info.ModTime().Add(time.Minute).Before(f.Since) {
			continue
		}
		err = errors.Join(err, sendBlocks(path, blocks))
	}
	close(blocks)
	workers.Wait()
	return int(bad.Load()), err
}

// sendBlocks sends a file as blocks of whole lines.
func sendBlocks(path string, blocks chan<- []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for rest := []byte(nil); ; {
		block := make([]byte, 2*len(rest)+1<<20)
		n, err := io.ReadFull(file, block[copy(block, rest):])
		if block = block[:len(rest)+n]; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			blocks <- block
			return nil
		} else if err != nil {
			return err
		}
		end := bytes.LastIndexByte(block, '\n') + 1
		blocks <- block[:end]
		rest = block[end:]
	}
}
