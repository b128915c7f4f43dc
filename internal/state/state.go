// Package state holds what the stores under it share. All picket processes of a
// user work on one folder, which only that user can read.
package state

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"picket/internal/jsondoc"
)

// Plain is an open flag that means nothing for a plain file, but spares the four
// system calls with which Go would set it and take it back.
const Plain = syscall.O_NONBLOCK

// A Lock excludes other goroutines and other processes. A process that dies releases it.
type Lock struct {
	Path string
	mu   sync.Mutex
}

// lockPatience is far above any honest wait, and below every client's hook time-out.
const lockPatience = 2 * time.Second

// Do runs work under the lock.
func (l *Lock) Do(work func() error) error {
	giveUp := time.Now().Add(lockPatience)
	l.mu.Lock()
	defer l.mu.Unlock()
	file := flock.New(l.Path, flock.SetFlag(os.O_CREATE|os.O_RDONLY|Plain))
	var locked bool
	err := InFolder(l.Path, func() (err error) {
		locked, err = file.TryLock()
		return err
	})
	if err == nil && !locked {
		ctx, cancel := context.WithDeadline(context.Background(), giveUp)
		defer cancel()
		_, err = file.TryLockContext(ctx, 200*time.Microsecond)
	}
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("another process has held it for " + lockPatience.String())
		}
		return fmt.Errorf("lock %s: %w", l.Path, err)
	}
	return errors.Join(work(), file.Unlock())
}

// InFolder runs create, and again after making path's folder if that was missing.
func InFolder(path string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = create()
		}
	}
	return err
}

// WriteFile replaces path in one step, so that no reader and no crash sees half of it.
func WriteFile(path string, data []byte) error {
	var temp *os.File
	err := InFolder(path, func() (err error) {
		temp, err = os.CreateTemp(filepath.Dir(path), ".new-*")
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }() // already gone after a rename
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

type envelope[T any] struct {
	Version int `json:"v"`
	Value   T   `json:"value"`
}

// Save writes value to path as JSON, marked with the version of its format.
func Save[T any](path string, version int, value T) error {
	data, err := jsondoc.Marshal(envelope[T]{version, value})
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}

// Load reads what [Save] wrote, refusing any other version.
func Load[T any](path string, version int) (T, error) {
	var file envelope[T]
	data, err := os.ReadFile(path)
	if err != nil {
		return file.Value, err
	}
	if err := jsondoc.Unmarshal(data, &file); err != nil {
		return file.Value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if file.Version != version {
		return file.Value, fmt.Errorf("%s has format %d, and this picket reads %d", path, file.Version, version)
	}
	return file.Value, nil
}

// A Key makes digests that only this user's processes can compute.
type Key []byte

const keySize = 32

// LoadKey returns the key of dir, making a new one if it is missing or damaged.
// Where it cannot be kept, the key is good for this process alone.
func LoadKey(dir string) (key Key, kept bool) {
	path := filepath.Join(dir, "key")
	if key, _ = os.ReadFile(path); len(key) == keySize {
		return key, true
	}
	key = make(Key, keySize)
	_, _ = rand.Read(key) // documented never to fail
	lock := Lock{Path: path + ".lock"}
	err := lock.Do(func() error {
		stored, err := os.ReadFile(path)
		if len(stored) == keySize { // another process was first
			key = stored
			return nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return WriteFile(path, key)
	})
	return key, err == nil
}

// A Digest is a keyed hash.
type Digest [16]byte

// Sum digests a sequence of values.
func (k Key) Sum(values ...string) Digest {
	mac := hmac.New(sha256.New, k)
	for _, value := range values {
		mac.Write(binary.AppendUvarint(nil, uint64(len(value))))
		mac.Write([]byte(value))
	}
	return Digest(mac.Sum(nil))
}

// Sweep removes the files of dir that are older than age. One that cannot be
// removed waits for the next sweep.
func Sweep(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
