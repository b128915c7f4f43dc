package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"picket/internal/jsondoc"
	"picket/internal/state"
)

// A Journal is the log in one state folder. It is safe for concurrent use, by many processes.
type Journal struct {
	dir  string
	lock state.Lock

	mu   sync.Mutex
	next *batch // still takes records; nil if no caller waits for the lock
}

// A batch is the records that gathered while one caller waited for the lock. They
// share its write, so that a record costs less the more of them there are.
type batch struct {
	objects [][]byte
	written sync.WaitGroup
	err     error
}

// Open returns the journal in dir. It touches no file.
func Open(dir string) *Journal {
	return &Journal{dir: dir, lock: state.Lock{Path: filepath.Join(dir, "log.lock")}}
}

// Path is the file that receives new records.
func (j *Journal) Path() string { return filepath.Join(j.dir, "log.jsonl") }

// anchor is the file that holds the link of the last expired record.
func (j *Journal) anchor() string { return filepath.Join(j.dir, "log.start") }

// Retention says when files are rotated and removed. A new file also starts each day.
type Retention struct {
	MaxSize int64         // 0: any size
	Keep    time.Duration // 0: for ever
	// Rotated, if set, is called after a rotation, for other daily clean-up.
	Rotated func()
}

// Append adds r. Once it returns, the record outlives the death of any process.
func (j *Journal) Append(r Record, keep Retention) error {
	r.Version, r.Seq = Version, 0
	object, err := jsondoc.Marshal(&r)
	if err != nil {
		return err
	}
	j.mu.Lock()
	if b := j.next; b != nil {
		b.objects = append(b.objects, object)
		j.mu.Unlock()
		b.written.Wait()
		return b.err
	}
	b := &batch{objects: [][]byte{object}, err: errors.New("the write was interrupted")}
	b.written.Add(1)
	defer b.written.Done()
	j.next = b
	j.mu.Unlock()

	defer j.close(b)
	b.err = j.lock.Do(func() error {
		j.close(b)
		return j.append(b.objects, keep)
	})
	return b.err
}

// close lets no more records join b.
func (j *Journal) close(b *batch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.next == b {
		j.next = nil
	}
}

func (j *Journal) append(objects [][]byte, keep Retention) (err error) {
	file, err := os.OpenFile(j.Path(), os.O_RDWR|os.O_CREATE|os.O_APPEND|state.Plain, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	const longestSeal = 96
	tail := make([]byte, min(info.Size(), longestSeal))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return errors.Join(err, file.Close())
	}
	previous, _, whole := unseal(tail)
	if !whole { // the file is new, or its last write was torn
		if previous, err = j.lastLink(); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	full := keep.MaxSize > 0 && info.Size() >= keep.MaxSize
	if whole && (full || info.ModTime().UTC().YearDay() != time.Now().UTC().YearDay()) {
		if err := file.Close(); err != nil {
			return err
		}
		if j.rotate(previous.Seq, info.ModTime(), keep) {
			return j.append(objects, keep)
		}
		// Windows cannot rename a file that a reader has open. A long file loses nothing.
		if file, err = os.OpenFile(j.Path(), os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return err
		}
	}
	var lines []byte
	if len(tail) > 0 && tail[len(tail)-1] != '\n' {
		lines = []byte("\n")
	}
	for _, object := range objects {
		lines, previous = previous.seal(lines, object)
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// lastLink finds the newest whole record in any file.
func (j *Journal) lastLink() (link, error) {
	for line, err := range j.Backward() {
		if l, _, ok := unseal(line); ok || err != nil {
			return l, err
		}
	}
	start, _ := j.start() // a damaged anchor must not stop logging; Verify reports it
	return start, nil
}

func (j *Journal) start() (link, error) {
	start, err := state.Load[link](j.anchor(), Version)
	if errors.Is(err, fs.ErrNotExist) {
		return link{}, nil
	}
	return start, err
}

// rotate closes the current file under the number of its last record, and
// removes expired ones. Those that cannot be removed wait for the next rotation.
func (j *Journal) rotate(last uint64, written time.Time, keep Retention) bool {
	name := filepath.Join(j.dir, fmt.Sprintf("log-%012d.jsonl", last))
	if _, err := os.Lstat(name); err == nil || os.Rename(j.Path(), name) != nil {
		return false
	}
	if keep.Rotated != nil {
		keep.Rotated()
	}
	files, _ := j.Files()
	for _, path := range files {
		info, err := os.Stat(path)
		// Two readings of the clock must agree on a file's age, so that one jump expires nothing.
		if err != nil || path == name || keep.Keep == 0 || min(time.Since(info.ModTime()), written.Sub(info.ModTime())) < keep.Keep {
			break
		}
		for line := range backward(path) {
			if l, _, ok := unseal(line); ok {
				err = state.Save(j.anchor(), Version, l)
				break
			}
		}
		if err != nil || os.Remove(path) != nil {
			break
		}
	}
	return true
}

// Files lists the journal's files, the oldest first.
func (j *Journal) Files() ([]string, error) {
	entries, err := os.ReadDir(j.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []string
	for _, entry := range entries { // by name, and "-" sorts before "."
		if name := entry.Name(); name == "log.jsonl" || strings.HasPrefix(name, "log-") && strings.HasSuffix(name, ".jsonl") {
			files = append(files, filepath.Join(j.dir, name))
		}
	}
	return files, err
}
