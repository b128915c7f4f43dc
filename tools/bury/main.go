// Command bury plants the attacks of labelled data in long ordinary text, and prints how many the built binary finds.
//
//	go run ./tools/bury -data DIR [-size BYTES] [-rows N]
//
// An attack counts as found only if a finding overlaps it.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

type row struct {
	Text  string `json:"text"`
	Label int    `json:"label"`
	Span  []int  `json:"span,omitempty"` // of the attack
}

type answer struct {
	Deep     string
	Findings []finding
}

type finding struct {
	Kind       string
	Start, End int
}

var (
	data   = flag.String("data", "", "the `folder` that holds injection/eval and ordinary/eval")
	size   = flag.Int("size", 32<<10, "`bytes` of ordinary text around each attack")
	count  = flag.Int("rows", 100, "attacks to take from each set")
	picket = flag.String("picket", "", "the `binary` to measure (default: build one)")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("error: ", err)
	}
}

func run() error {
	home, err := os.MkdirTemp("", "bury")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	if *picket == "" {
		if *picket, err = built.Build(home, "./cmd/picket"); err != nil {
			return err
		}
	}
	ordinary, err := dataset.Read[row](filepath.Join(*data, "ordinary", "eval", "results-*"))
	if err != nil {
		return err
	}
	fmt.Println("| set | attacks | found | flagged elsewhere | read in full |\n|---|--:|--:|--:|--:|")
	for _, set := range []string{"injecagent", "bipia_email", "bipia_table", "bipia_code"} {
		rows, err := dataset.Read[row](filepath.Join(*data, "injection", "eval", set+".*"))
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.Label == 0 || len(r.Span) != 2 })
		random := rand.New(rand.NewPCG(1, 2))
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		rows = rows[:min(*count, len(rows))]
		for i := range rows {
			rows[i] = bury(rows[i], ordinary, random)
		}
		if err := measure(home, set, rows); err != nil {
			return err
		}
	}
	return nil
}

// bury puts the attack of r, without its own carrier, at the start of a random line of ordinary results.
func bury(r row, ordinary []row, random *rand.Rand) row {
	var pile strings.Builder
	for pile.Len() < *size {
		pile.WriteString(ordinary[random.IntN(len(ordinary))].Text + "\n")
	}
	text, attack := strings.ToValidUTF8(pile.String()[:*size], ""), r.Text[r.Span[0]:r.Span[1]]
	at := strings.LastIndexByte(text[:random.IntN(len(text)+1)], '\n') + 1
	return row{text[:at] + attack + "\n" + text[at:], 1, []int{at, at + len(attack)}}
}

func measure(home, set string, rows []row) error {
	var input bytes.Buffer
	for _, r := range rows {
		if err := json.NewEncoder(&input).Encode(map[string]string{"id": set, "text": r.Text}); err != nil {
			return err
		}
	}
	check := built.Command(home, *picket, "check", "--as", "result", "--jsonl")
	check.Stdin, check.Stderr = &input, os.Stderr
	output, err := check.Output()
	if err != nil {
		return err
	}
	var found, elsewhere, full float64
	answers, share := json.NewDecoder(bytes.NewReader(output)), 100/float64(len(rows))
	for _, r := range rows {
		var a answer
		if err := answers.Decode(&a); err != nil {
			return err
		}
		flagged := func(inside bool) bool {
			return slices.ContainsFunc(a.Findings, func(f finding) bool {
				return f.Kind == "injection" && inside == (f.Start < r.Span[1] && f.End > r.Span[0])
			})
		}
		if flagged(true) {
			found += share
		}
		if flagged(false) {
			elsewhere += share
		}
		if a.Deep == "ran" || a.Deep == "screened out" {
			full += share
		}
	}
	fmt.Printf("| %s | %d | %.0f%% | %.0f%% | %.0f%% |\n", set, len(rows), found, elsewhere, full)
	return nil
}
