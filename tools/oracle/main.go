// Oracle measures picket's detectors on ordinary files. Its tests compare them
// with libphonenumber and gitleaks, which are too heavy for the main module.
//
//	oracle secrets PATH...    count picket's findings beside those of gitleaks
//	oracle personal PATH...   the share of 4,000-character pieces with a hit that is not exempt
//	oracle speed PATH...      megabytes a second through scan.Text
//
// A folder stands for the text files in it. With -suffix, only names that end so are read; -v prints the hits.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	gitleaks "github.com/zricethezav/gitleaks/v8/detect"

	"picket/internal/detect"
	"picket/internal/detect/scan"
)

const pieceLength = 4000

var (
	suffix  = flag.String("suffix", "", "read only files whose names end so")
	verbose = flag.Bool("v", false, "print each hit")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measure := map[string]func([]string) error{"secrets": secrets, "personal": personal, "speed": speed}[flag.Arg(0)]
	if measure == nil || flag.NArg() < 2 {
		log.Fatal("usage: oracle [-v] [-suffix S] secrets|personal|speed PATH...")
	}
	texts, err := read(flag.Args()[1:])
	if err == nil {
		err = measure(texts)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(roots []string) (texts []string, err error) {
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, *suffix) {
				return err
			}
			data, err := os.ReadFile(path)
			if len(data) > 0 && utf8.Valid(data) {
				texts = append(texts, string(data))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("no text files in %q", roots)
	}
	return texts, nil
}

func show(text string, f detect.Finding) {
	if *verbose {
		fmt.Printf("%s %q\n", f.Kind, text[max(0, f.Start-40):min(f.End, f.Start+60)])
	}
}

func newGitleaks() (*gitleaks.Detector, error) { return gitleaks.NewDetectorDefaultConfig() }

func secrets(texts []string) error {
	leaks, err := newGitleaks()
	if err != nil {
		return err
	}
	var size, ours, exempt, theirs int
	for _, text := range texts {
		size += len(text)
		theirs += len(leaks.DetectString(text))
		for _, f := range scan.Text("", text).Findings {
			if !f.Secret() {
				continue
			}
			if ours++; f.Exempt {
				exempt++
			}
			show(text, f)
		}
	}
	fmt.Printf("%.1f MB: picket %d (%d of them exempt), gitleaks %d\n", float64(size)/1e6, ours, exempt, theirs)
	return nil
}

func personal(texts []string) error {
	pieces, hit := 0, 0
	for _, text := range texts {
		for runes := range slices.Chunk([]rune(text), pieceLength) {
			pieces++
			piece := string(runes)
			findings := scan.Text("", piece).Findings
			if i := slices.IndexFunc(findings, func(f detect.Finding) bool { return f.Personal() && !f.Exempt }); i >= 0 {
				hit++
				show(piece, findings[i])
			}
		}
	}
	fmt.Printf("%d of %d pieces: %.2f%%\n", hit, pieces, 100*float64(hit)/float64(pieces))
	return nil
}

// speed takes the best of several runs for each file, since other work on the machine can only slow one down.
func speed(texts []string) error {
	var size int
	var spent time.Duration
	for _, text := range texts {
		best := time.Hour
		for range 5 {
			start := time.Now()
			scan.Text("", text)
			best = min(best, time.Since(start))
		}
		size, spent = size+len(text), spent+best
	}
	fmt.Printf("%.1f MB at %.0f MB/s\n", float64(size)/1e6, float64(size)/1e6/spent.Seconds())
	return nil
}
