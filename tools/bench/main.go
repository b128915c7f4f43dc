// Command bench prints picket's speed, as ratios to an empty Go program that is
// timed in turn with it, and in megabytes a second on one core.
//
//	go run ./tools/bench -data DIR [-peer 'COMMAND ARG...'] [hook|throughput|journal]
//
// DIR is the data folder of tools/eval. A peer is another Claude Code hook.
// The journal part writes about 500 MB to the temporary folder, so it runs only when named.
package main

import (
	"flag"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	data := flag.String("data", "", "the data folder")
	runs := flag.Int("runs", 1000, "processes to time for each line")
	peer := flag.String("peer", "", "another hook's command line, to time beside ours")
	peak := flag.Bool("peak", false, "only run the arguments, and print their peak memory in kilobytes")
	flag.Parse()
	if err := run(*data, *runs, strings.Fields(*peer), *peak); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(data string, runs int, peer []string, peak bool) error {
	if peak {
		return printPeak(flag.Args())
	}
	scratch, err := os.MkdirTemp("", "picket-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if flag.Arg(0) == "journal" {
		return history(data, scratch, runs, 1_000_000)
	}
	if flag.Arg(0) != "throughput" {
		if err := hooks(data, scratch, runs, peer); err != nil {
			return err
		}
	}
	if flag.Arg(0) == "hook" {
		return nil
	}
	return throughput(data)
}
