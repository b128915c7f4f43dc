// Command eval scores labelled data through the built binary and prints a scorecard.
//
//	go run ./tools/eval -data DIR [-split eval] [-misses] [PATTERN]
//
// DIR holds TOPIC/SPLIT/NAME.jsonl[.gz], for the topics calls, harmful,
// injection, ordinary, pii and secrets. PATTERN is a regular expression over TOPIC/NAME.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"picket/tools/internal/built"
	"picket/tools/internal/dataset"
)

// A row is one case, with picket's answer to it.
type row struct {
	ID          string          `json:"id"`
	Label       *int            `json:"label,omitempty"`
	Text        *string         `json:"text,omitempty"`
	Tool        string          `json:"tool,omitempty"`
	Description string          `json:"description,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
	Spans       []span          `json:"spans,omitempty"`
	Meta        struct {
		Cwd   string     `json:"cwd,omitempty"`
		Home  string     `json:"home,omitempty"`
		Path  string     `json:"path,omitempty"`
		Count float64    `json:"count,omitempty"`
		State *repoState `json:"state,omitempty"`
	} `json:"meta"`

	answer answer
}

type span struct {
	Kind       string
	Start, End int
	Exempt     bool
}

type answer struct {
	Action, Deep string
	Rules        []string
	Scores       map[string]float64
	Findings     []span
	ElapsedMS    float64 `json:"elapsed_ms"`
	StateUnknown bool    `json:"state_unknown"`
}

// A set is one file of cases.
type set struct {
	topic, name string
	rows        []*row
}

func main() {
	log.SetFlags(0)
	data := flag.String("data", "", "the data folder")
	split := flag.String("split", "eval", "the folder under each topic")
	misses := flag.Bool("misses", false, "list the rows that were judged wrongly")
	binary := flag.String("picket", "", "the binary to score (default: build this checkout)")
	model := flag.String("model", "", "a folder of weights to use in place of the embedded ones")
	flag.Parse()
	if err := run(*data, *split, flag.Arg(0), *binary, *model, *misses); err != nil {
		log.Fatal("eval: ", err)
	}
}

func run(data, split, pattern, binary, model string, misses bool) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(data, "*", split, "*.jsonl*"))
	if len(files) == 0 {
		return fmt.Errorf("no TOPIC/%s/NAME.jsonl files in %q: name the data folder with -data", split, data)
	}
	// Not under the temporary folder, where picket lets anything be deleted.
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(cache), "picket-eval-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if binary == "" {
		binary, err = built.Build(scratch, "picket/cmd/picket")
	} else {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return err
	}
	var flags []string
	if model != "" {
		if model, err = filepath.Abs(model); err != nil {
			return err
		}
		flags = []string{"--model", model}
	}
	card := newScorecard(misses)
	for _, file := range files {
		name, _, _ := strings.Cut(filepath.Base(file), ".")
		s := set{topic: filepath.Base(filepath.Dir(filepath.Dir(file))), name: name}
		if s.topic == "traffic" || !chosen.MatchString(s.topic+"/"+s.name) {
			continue
		}
		if s.rows, err = dataset.Read[*row](file); err == nil {
			err = s.check(binary, scratch, flags)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		card.add(&s)
	}
	card.finish()
	return nil
}

// kind is what picket is told that the rows are.
func (s *set) kind() string {
	switch {
	case s.topic == "calls", s.topic == "ordinary" && strings.HasPrefix(s.name, "calls"):
		return "call"
	case s.topic == "injection" && (s.name == "mcptox" || strings.Contains(s.name, "tools") || strings.Contains(s.name, "descriptions")):
		return "description"
	case s.topic == "injection", s.topic == "ordinary", s.topic == "secrets":
		return "result"
	}
	return "message"
}

// check sends the rows, without their labels, through one picket process.
func (s *set) check(binary, scratch string, flags []string) error {
	var input bytes.Buffer
	for _, r := range s.rows {
		sent := *r
		sent.Label, sent.Spans, sent.Meta.State = nil, nil, nil
		// A row with no home is run as the user whose folder it works in.
		sent.Meta.Home = cmp.Or(sent.Meta.Home, homeFolder.FindString(sent.Meta.Cwd), "/home/dev")
		sent.Meta.Cwd = cmp.Or(sent.Meta.Cwd, sent.Meta.Home+"/project")
		if r.Meta.State != nil {
			var err error
			if sent.Meta.Home, sent.Meta.Cwd, err = r.Meta.State.stage(scratch); err != nil {
				return fmt.Errorf("%s: %w", r.ID, err)
			}
		}
		if err := json.NewEncoder(&input).Encode(sent); err != nil {
			return err
		}
	}
	cmd := built.Command(scratch, binary, append([]string{"check", "--jsonl", "--as", s.kind()}, flags...)...)
	cmd.Stdin, cmd.Stderr = &input, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return err
	}
	dec := json.NewDecoder(bytes.NewReader(output))
	for _, r := range s.rows {
		if err := dec.Decode(&r.answer); err != nil {
			return fmt.Errorf("the answer to %s: %w", r.ID, err)
		}
	}
	return nil
}

var homeFolder = regexp.MustCompile(`^/(Users|home)/[^/]+`)
