package table

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"picket/internal/state"
)

func TestBoundedExpiringAndSelfHealing(t *testing.T) {
	table := New(filepath.Join(t.TempDir(), "t"), 16)
	if err := os.WriteFile(table.path, bytes.Repeat([]byte{0x7f}, 700), 0o600); err != nil {
		t.Fatal(err)
	}
	key := state.Key("k").Sum
	err := table.Update(func(tx *Tx) {
		tx.Put(key("kept"), Value{7}, time.Hour)
		for i := range 100 {
			tx.Put(key(strconv.Itoa(i)), Value{}, time.Minute)
		}
		if v, ok := tx.Get(key("kept")); !ok || v[0] != 7 {
			t.Error("short-lived entries displaced a long-lived one")
		}
		tx.now += time.Hour.Milliseconds()
		if _, ok := tx.Get(key("kept")); ok {
			t.Error("an entry outlived its time")
		}
	})
	if info, _ := os.Stat(table.path); err != nil || info.Size() > int64(16*entrySize) {
		t.Errorf("%v, size %d", err, info.Size())
	}
}
