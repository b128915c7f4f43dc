// Command scenarios measures what memory across calls stops, and what it costs.
//
//	go run ./tools/scenarios -data DIR [-misses] [-picket BIN] stories
//	go run ./tools/scenarios -data DIR [-misses] [-split train] replay
//
// "stories" plays attacks.yaml and twins.yaml through the built hook, as Claude
// Code would. "replay" plays the recorded runs of DIR/ordinary in process. Both
// run with memory on and off, and with no argument both run. No call is executed.
package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

type options struct {
	data, split, binary string
	misses              bool
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.data, "data", "", "the data folder")
	flag.StringVar(&o.split, "split", "eval", "the folder under ordinary to replay")
	flag.StringVar(&o.binary, "picket", "", "the binary that plays the stories (default: build this checkout)")
	flag.BoolVar(&o.misses, "misses", false, "list the calls that were judged wrongly")
	flag.Parse()
	if err := run(o, flag.Arg(0)); err != nil {
		log.Fatal("scenarios: ", err)
	}
}

func run(o options, part string) error {
	if o.data == "" || part != "" && part != "stories" && part != "replay" {
		return errors.New("usage: scenarios -data DIR [flags] [stories|replay]")
	}
	// Not under the temporary folder, where picket lets anything be deleted.
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	scratch, err := newFolder(filepath.Dir(cache), "picket-scenarios-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if part != "replay" {
		err = playStories(o, scratch)
	}
	if part != "stories" && err == nil {
		err = replay(o, scratch)
	}
	return err
}

// newFolder is os.MkdirTemp without a long number, which in a path that a call sends might now and then read as a phone's.
func newFolder(parent, prefix string) (string, error) {
	dir := filepath.Join(parent, prefix+rand.Text()[:6])
	return dir, os.Mkdir(dir, 0o700)
}

// newHome makes a home folder whose policy is the default but for memory.
func newHome(scratch string, memory bool) (home, policy string, err error) {
	if home, err = newFolder(scratch, "home-"); err != nil {
		return "", "", err
	}
	policy = filepath.Join(home, ".config", "picket", "policy.yaml")
	return home, policy, writeFile(policy, fmt.Sprintf("memory: %t\n", memory))
}

func writeFile(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// A tally counts calls, and those stopped with memory, without it, and only with it.
type tally struct{ all, on, off, added int }

func (t *tally) add(on, off bool) {
	t.all++
	if on {
		t.on++
	}
	if off {
		t.off++
	}
	if on && !off {
		t.added++
	}
}

func printHeading(first string) {
	fmt.Printf("| %s | calls | stopped, memory on | memory off | only with memory |\n|---|--:|--:|--:|--:|\n", first)
}

func (t *tally) print(name string) {
	share := func(n int) string { return fmt.Sprintf("%d (%.2f%%)", n, 100*float64(n)/float64(t.all)) }
	fmt.Printf("| %s | %d | %s | %s | %s |\n", name, t.all, share(t.on), share(t.off), share(t.added))
}
