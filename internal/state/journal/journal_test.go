package journal

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filled(t *testing.T, records int, keep Retention) *Journal {
	j := Open(t.TempDir())
	for range records {
		must(t, j.Append(Record{ID: NewID(), Action: "pass"}, keep))
	}
	return j
}

func edit(t *testing.T, path string, change func(lines []string) []string) {
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Join(change(strings.SplitAfter(string(data), "\n")), "")), 0o600))
}

func TestWritersShareOneChainAcrossRotations(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			j := Open(dir) // its own lock, as in another process
			for range 25 {
				if err := j.Append(Record{ID: NewID()}, Retention{MaxSize: 4000}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	files, _ := Open(dir).Files()
	if proof, err := Open(dir).Verify(); err != nil || proof.Records != 200 || len(files) < 2 {
		t.Errorf("got %+v, %v, in %d files", proof, err, len(files))
	}
}

func TestVerifyNamesTheFirstBadRecord(t *testing.T) {
	for want, change := range map[string]func([]string) []string{
		"record 3 was altered": func(l []string) []string { l[2] = strings.Replace(l[2], "pass", "hold", 1); return l },
		"record 2 is missing":  func(l []string) []string { return slices.Delete(l, 1, 2) },
		"record 1 is missing":  func(l []string) []string { return l[1:] },
		"record 4 is missing":  func(l []string) []string { l[3] = l[3][:40] + "\n"; return l },
	} {
		j := filled(t, 5, Retention{})
		edit(t, j.Path(), change)
		if _, err := j.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A process killed at any byte of its write leaves such a file.
func TestEveryTornWriteIsSteppedOver(t *testing.T) {
	j := filled(t, 3, Retention{})
	data, err := os.ReadFile(j.Path())
	must(t, err)
	for size := bytes.LastIndexByte(data[:len(data)-1], '\n'); size < len(data); size++ {
		must(t, os.WriteFile(j.Path(), data[:size], 0o600))
		id := NewID()
		must(t, j.Append(Record{ID: id}, Retention{}))
		proof, err := j.Verify()
		if _, missing := j.Find(id); err != nil || missing != nil || proof.Records < 3 {
			t.Fatalf("cut at %d: %+v, %v, %v", size, proof, err, missing)
		}
	}
}

func TestExpiryKeepsTheChainProvable(t *testing.T) {
	keep := Retention{MaxSize: 1, Keep: time.Hour}
	j := filled(t, 5, keep)
	files, _ := j.Files()
	old := time.Now().Add(-2 * time.Hour)
	must(t, os.Chtimes(files[0], old, old))
	must(t, j.Append(Record{}, keep))
	if proof, err := j.Verify(); err != nil || proof.Records != 5 || proof.Seq != 6 {
		t.Fatalf("got %+v, %v", proof, err)
	}
	must(t, os.Remove(files[1]))
	if _, err := j.Verify(); err == nil || !strings.Contains(err.Error(), "record 2 is missing") {
		t.Errorf("after removing a file by hand: %v", err)
	}
}

func TestFollowMissesNothingAcrossARotation(t *testing.T) {
	j := filled(t, 2, Retention{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var seen []uint64
	must(t, j.Follow(ctx, 1, func(line []byte) error {
		r, err := Parse(line)
		if seen = append(seen, r.Seq); r.Seq == 2 {
			must(t, j.Append(Record{}, Retention{}))
			must(t, j.Append(Record{}, Retention{MaxSize: 1}))
		} else if r.Seq == 4 {
			stop()
		}
		return err
	}))
	if !slices.Equal(seen, []uint64{2, 3, 4}) {
		t.Errorf("got %v", seen)
	}
}

func FuzzBackwardReadsEveryLine(f *testing.F) {
	f.Add("a\n\nb\r\nc", uint16(40000))
	f.Fuzz(func(t *testing.T, text string, pad uint16) {
		j := Open(t.TempDir())
		text = text + strings.Repeat("x", int(pad)) + text
		must(t, os.WriteFile(j.Path(), []byte(text), 0o600))
		var got, want []string
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				want = append(want, line)
			}
		}
		for line, err := range j.Backward() {
			must(t, err)
			got = append(got, string(line))
			unseal(line)
		}
		if slices.Reverse(got); !slices.Equal(got, want) {
			t.Fatalf("got %d lines, want %d", len(got), len(want))
		}
	})
}

func TestRecordsThatShareAWriteAreThereOnReturn(t *testing.T) {
	const writers, each = 32, 10
	j := Open(t.TempDir())
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range each {
				id := NewID()
				err := j.Append(Record{ID: id}, Retention{})
				if _, missing := j.Find(id); err != nil || missing != nil {
					t.Error(err, missing)
				}
			}
		})
	}
	all.Wait()
	if proof, err := j.Verify(); err != nil || proof.Records != writers*each || proof.Torn > 0 {
		t.Errorf("got %+v, %v", proof, err)
	}
}
