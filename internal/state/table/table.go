// Package table is a fixed-size file of small expiring entries under keyed
// digests. It never grows and needs no clean-up: a new entry takes the place of
// the one that expires first. Damage can only make it forget.
package table

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"

	"picket/internal/state"
)

// The layout of format 1: buckets of entries, each a digest, an expiry in Unix
// milliseconds (little-endian) and a value. The file's name carries the version.
const (
	keySize    = len(state.Digest{})
	entrySize  = keySize + 8 + len(Value{})
	bucketSize = 8 * entrySize
)

// A Value is what an entry holds.
type Value [40]byte

// A Table is safe for concurrent use, by many processes.
type Table struct {
	path    string
	buckets uint64
	lock    state.Lock
}

// New returns the table at path, with room for about size entries.
func New(path string, size int) *Table {
	return &Table{path: path + ".v1", buckets: uint64(size / 8), lock: state.Lock{Path: path + ".lock"}}
}

// Update runs work with the table to itself.
func (t *Table) Update(work func(*Tx)) error {
	return t.lock.Do(func() error { return t.open(os.O_RDWR|os.O_CREATE, work) })
}

// View runs work, which only reads, beside any writers. It fails if the table was never written.
func (t *Table) View(work func(*Tx)) error { return t.open(os.O_RDONLY, work) }

func (t *Table) open(flag int, work func(*Tx)) error {
	file, err := os.OpenFile(t.path, flag|state.Plain, 0o600)
	if err != nil {
		return err
	}
	tx := Tx{file: file, buckets: t.buckets, now: time.Now().UnixMilli()}
	work(&tx)
	return errors.Join(tx.err, file.Close())
}

// A Tx is an open table. [Table.Update] returns its first error.
type Tx struct {
	file    *os.File
	buckets uint64
	now     int64
	err     error
	bucket  [bucketSize]byte
}

// find returns the entry of key, or else the one to replace, and its offset.
func (tx *Tx) find(key state.Digest) (entry []byte, offset int64) {
	start := int64(binary.LittleEndian.Uint64(key[:])%tx.buckets) * int64(bucketSize)
	n, err := tx.file.ReadAt(tx.bucket[:], start)
	clear(tx.bucket[n:])
	if tx.err == nil && !errors.Is(err, io.EOF) {
		tx.err = err
	}
	best := 0
	for at := 0; at < bucketSize; at += entrySize {
		if state.Digest(tx.bucket[at:]) == key {
			best = at
			break
		}
		if tx.expiry(tx.bucket[at:]) < tx.expiry(tx.bucket[best:]) {
			best = at
		}
	}
	return tx.bucket[best : best+entrySize], start + int64(best)
}

// MaxLife bounds an entry's life, so that damage or a clock that jumped cannot pin one for ever.
const MaxLife = 31 * 24 * time.Hour

func (tx *Tx) expiry(entry []byte) int64 {
	if at := int64(binary.LittleEndian.Uint64(entry[keySize:])); at <= tx.now+MaxLife.Milliseconds() {
		return at
	}
	return 0
}

// Get returns the value under key, if it has not expired.
func (tx *Tx) Get(key state.Digest) (Value, bool) {
	entry, _ := tx.find(key)
	if state.Digest(entry) != key || tx.expiry(entry) <= tx.now {
		return Value{}, false
	}
	return Value(entry[keySize+8:]), true
}

// Put keeps value under key for life, at most [MaxLife]. A life of 0 removes it.
func (tx *Tx) Put(key state.Digest, value Value, life time.Duration) {
	entry, offset := tx.find(key)
	copy(entry, key[:])
	var expiry int64 // a clock that is set back must not revive what was removed
	if life > 0 {
		expiry = tx.now + life.Milliseconds()
	}
	binary.LittleEndian.PutUint64(entry[keySize:], uint64(expiry))
	copy(entry[keySize+8:], value[:])
	if _, err := tx.file.WriteAt(entry, offset); tx.err == nil {
		tx.err = err
	}
}
