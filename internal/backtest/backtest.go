// Package backtest judges the calls and results in the transcripts that Claude
// Code, Codex and Gemini CLI keep. It writes nothing. Start at [Run].
package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"picket/internal/effect/repo"
	"picket/internal/front/hook"
	"picket/internal/guard"
	"picket/internal/jsondoc"
)

// Folders lists where the clients keep their transcripts.
func Folders(home string) []string {
	codex := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	return []string{
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects"),
		filepath.Join(codex, "sessions"), filepath.Join(codex, "archived_sessions"),
		filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini", "tmp"),
	}
}

// Options say what to read.
type Options struct {
	// Paths are transcripts, or folders to search for them.
	Paths []string
	Since time.Time
	// Progress, if set, is called several times a second with the bytes read and in all.
	Progress func(done, total int64)
}

type run struct {
	Options
	g     *guard.Guard
	seed  maphash.Seed
	bytes atomic.Int64

	mu      sync.Mutex
	summary *Summary
	seen    map[uint64]bool
}

// Run judges every event once, on all cores. A file that cannot be read is named in the summary.
func Run(ctx context.Context, g *guard.Guard, opts Options) (*Summary, error) {
	// Either fault would otherwise show as every call being blocked.
	_, policyErr := g.Sources.Load("")
	if _, err := g.Model(); cmp.Or(policyErr, err) != nil {
		return nil, cmp.Or(policyErr, err)
	}
	r := &run{Options: opts, g: g, seed: maphash.MakeSeed(), summary: newSummary(), seen: map[uint64]bool{}}
	paths, size, err := r.find()
	if err != nil {
		return nil, err
	}
	files, events := make(chan string, len(paths)), make(chan event, 16)
	for _, path := range paths {
		files <- path
	}
	close(files)
	var readers, judges sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for file := range files {
				r.read(file, events)
			}
		})
		judges.Go(func() {
			for e := range events {
				r.judge(repo.Past(ctx), e)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		readers.Wait()
		close(events)
		judges.Wait()
		close(done)
	}()
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-done:
			r.summary.finish(len(paths))
			return r.summary, nil
		case <-tick:
			if r.Progress != nil {
				r.Progress(min(r.bytes.Load(), size), size)
			}
		}
	}
}

// find lists the transcripts, and their size together.
func (r *run) find() (files []string, size int64, err error) {
	listed := map[string]bool{}
	for _, root := range r.Paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, 0, err
		}
		if root = filepath.Clean(root); info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is entered
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // the visitor notes each error
			name := strings.ToLower(filepath.Base(path))
			chat := strings.HasPrefix(name, "session-") && strings.HasSuffix(name, ".json")
			if err == nil && (entry.IsDir() || listed[path] || path != root && !chat && !strings.HasSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl")) {
				return nil
			}
			if listed[path] = true; err == nil {
				info, err = os.Stat(path)
			}
			switch {
			case err != nil:
				r.summary.skip(path, err)
			case strings.HasSuffix(name, ".zst"):
				r.summary.skip(path, errors.New("it is compressed; unpack it with zstd -d"))
			case path == root || info.Mode().IsRegular():
				files, size = append(files, path), size+info.Size()
			}
			return nil
		})
	}
	if files == nil {
		return nil, 0, fmt.Errorf("found no transcript to read in %s", strings.Join(append(slices.Clone(r.Paths), r.summary.Skipped...), ", "))
	}
	return files, size, nil
}

// Write counts the bytes that have been read.
func (r *run) Write(p []byte) (int, error) {
	r.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (r *run) read(path string, events chan<- event) {
	t := newTranscript(path, func(e event) {
		if !e.Time.Before(r.Since) && r.fresh(&e) {
			events <- e
		}
	})
	file, err := os.Open(path)
	if err == nil {
		err = errors.Join(t.read(io.TeeReader(file, r)), file.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.summary.skip(path, err)
	}
	r.summary.Unreadable += t.unreadable
	for kind, n := range t.unknown {
		r.summary.Unknown += n
		r.summary.UnknownKinds[kind] += n
	}
}

// fresh reports whether e is new. A resumed or forked conversation repeats its history.
func (r *run) fresh(e *event) bool {
	key := maphash.Comparable(r.seed, [...]string{e.Event, e.ID, e.Cwd, e.Tool, string(e.Arguments)})
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated := r.seen[key] && e.ID != ""
	r.seen[key] = true
	return !repeated
}

func (r *run) judge(ctx context.Context, e event) {
	data, _ := jsondoc.Marshal(&e.payload) // its values are valid, and the hook would refuse an empty payload
	request, ok := hook.Read(data, e.Client)
	if !ok {
		return
	}
	d := r.g.Rehearse(ctx, &request)
	finding, secrets := describe(e.Place, &request, &d)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.add(e.Place, &d, finding)
	for value, s := range secrets {
		r.summary.leak(value, s)
	}
}
