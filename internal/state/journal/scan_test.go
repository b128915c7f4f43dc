package journal

import (
	"os"
	"testing"
	"time"
)

func TestScanOfAPeriodReadsEveryFileThatReachesIntoIt(t *testing.T) {
	j, lastWeek := Open(t.TempDir()), time.Now().AddDate(0, 0, -7)
	if err := j.Append(Record{Time: lastWeek}, Retention{}); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(j.Path(), lastWeek, lastWeek); err != nil {
		t.Fatal(err)
	}
	if err := j.Append(Record{Time: time.Now()}, Retention{}); err != nil {
		t.Fatal(err)
	}
	for days, want := range map[int]int{1: 1, 8: 2} {
		f, seen := Filter{Since: time.Now().AddDate(0, 0, -days)}, make(chan bool, 2)
		if _, err := j.Scan(f, func() func(*Record) { return func(*Record) { seen <- true } }); err != nil || len(seen) != want {
			t.Errorf("Scan of %d days: got %d records and error %v, want %d", days, len(seen), err, want)
		}
	}
}
