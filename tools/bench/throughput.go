package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"picket/gate"
	"picket/tools/internal/dataset"
)

// throughput times the mandatory checks and the screen, through the public API.
func throughput(data string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	fmt.Println("| text | MB | MB/s, each document | MB/s, as one document |\n|---|--:|--:|--:|")
	var source []string
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(goroot)), "src", "[g-n]*", "*", "*.go"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		source = append(source, string(text))
	}
	if len(source) > 0 {
		printRate("Go source", source)
	}
	for _, corpus := range [][2]string{
		{"English prose", "injection/train/carrier_wikipedia*"},
		{"multilingual prose", "injection/train/carrier_multilingual*"},
		{"JSON", "injection/train/carrier_*_json*"},
		{"tool results", "ordinary/eval/results-*"},
	} {
		rows, err := dataset.Read[row](filepath.Join(data, corpus[1]))
		if err != nil {
			return err
		}
		texts := make([]string, len(rows))
		for i, r := range rows {
			texts[i] = r.Text
		}
		printRate(corpus[0], texts)
	}
	return nil
}

func printRate(name string, texts []string) {
	var all []byte
	for _, text := range texts {
		all = append(append(all, text...), '\n')
	}
	megabytes := float64(len(all)) / 1e6
	rate := func(texts ...string) float64 {
		best := time.Hour
		for range 5 {
			start := time.Now()
			for _, text := range texts {
				// No span fits this deadline, so the encoder stays out of it.
				gate.Check(context.Background(), gate.Event{Kind: gate.Result, Parts: []gate.Part{{Text: text}}, Deadline: time.Nanosecond})
			}
			best = min(best, time.Since(start))
		}
		return megabytes / best.Seconds()
	}
	fmt.Printf("| %s | %.1f | %.0f | %.0f |\n", name, megabytes, rate(texts...), rate(string(all)))
}
