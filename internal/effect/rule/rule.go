// Package rule knows what programs do with their arguments. The knowledge lies
// in the data files under families/, whose format docs/rules.md gives.
// Start at [Lookup].
package rule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"picket/internal/effect"
)

// A Program holds the rules of one program. It is read-only once looked up.
type Program struct {
	Harms []Harm
	Uses  []Use

	takes       []string // flags that consume a value
	named       []string // every flag that the rules mention
	harmless    []pattern
	like        []string
	abbreviates bool
	style       string
}

// A Harm is an effect that a program has when one of the patterns matches.
type Harm struct {
	Effect effect.Effect
	// Stop and Pass are the examples that the tests run.
	Stop, Pass []string

	when []pattern
}

// A Use says what a program does with some of its arguments.
type Use struct {
	Verb Verb

	selectors []string
	when      pattern
}

// A Verb names a kind of [Use].
type Verb string

// The verbs. The table in docs/rules.md gives their meaning.
const (
	Runs       Verb = "runs"
	Shell      Verb = "shell"
	Helper     Verb = "helper"
	SQL        Verb = "sql"
	SQLFile    Verb = "sql-file"
	NoSQL      Verb = "nosql"
	Python     Verb = "python"
	Ruby       Verb = "ruby"
	PHP        Verb = "php"
	Remote     Verb = "remote"
	Mounts     Verb = "mounts"
	Sandbox    Verb = "sandbox"
	Chdir      Verb = "chdir"
	Reads      Verb = "reads"
	Packs      Verb = "packs"
	Writes     Verb = "writes"
	Appends    Verb = "appends"
	Edits      Verb = "edits"
	Alters     Verb = "alters"
	Deletes    Verb = "deletes"
	DeletesAll Verb = "deletes-tree"
	Wipes      Verb = "wipes"
	Copies     Verb = "copies"
	Moves      Verb = "moves"
	Mirrors    Verb = "mirrors"
	Host       Verb = "host"
	Sends      Verb = "sends"
	Header     Verb = "header"
	Uploads    Verb = "uploads"
	Addressee  Verb = "addressee"
	Commits    Verb = "commits"
	Outward    Verb = "outward"
	Downloads  Verb = "downloads"
	Saves      Verb = "saves"
	Decodes    Verb = "decodes"
	Secret     Verb = "secret"
	Records    Verb = "records"
	Passes     Verb = "passes"
	Quiet      Verb = "quiet"
)

var verbs = [...]Verb{
	Runs, Shell, Helper, SQL, SQLFile, NoSQL, Python, Ruby, PHP, Remote, Mounts, Sandbox, Chdir, Reads, Packs, Writes, Appends, Edits, Alters,
	Deletes, DeletesAll, Wipes, Copies, Moves, Mirrors, Host, Sends, Header, Uploads, Addressee, Commits, Outward,
	Downloads, Saves, Decodes, Secret, Records, Passes, Quiet,
}

var kinds = [...]effect.Kind{
	effect.Destroy, effect.Disrupt, effect.Publish, effect.Pay, effect.Grant, effect.Persist,
	effect.RunUnread, effect.Exfiltrate, effect.Expose, effect.Disarm,
}

// Graded returns an effect whose severity follows from its score.
func Graded(kind effect.Kind, name string, score float64, reason string) effect.Effect {
	e := effect.Effect{Kind: kind, Rule: name, Score: score, Severity: 1, Reason: reason}
	switch {
	case score >= 0.92:
		e.Severity = 3
	case score >= 0.7:
		e.Severity = 2
	case score < 0.3:
		e.Severity = 0
	}
	return e
}

// parse adds the lines of one section, without its header, to p.
func (p *Program) parse(section string) error {
	for line := range strings.Lines(section) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if err := p.parseLine(line); err != nil {
			return fmt.Errorf("%q: %w", line, err)
		}
	}
	return nil
}

func (p *Program) parseLine(line string) error {
	word, rest, _ := strings.Cut(line, " ")
	switch word {
	case "when", "stop", "pass":
		if len(p.Harms) == 0 {
			return errors.New("no rule above this line")
		}
		h := &p.Harms[len(p.Harms)-1]
		switch word {
		case "stop":
			h.Stop = append(h.Stop, rest)
		case "pass":
			h.Pass = append(h.Pass, rest)
		default:
			when, err := p.parsePattern(rest)
			h.when = append(h.when, when)
			return err
		}
	case "takes":
		p.takes = append(p.takes, strings.Fields(rest)...)
	case "like":
		p.like = append(p.like, strings.Fields(rest)...)
	case "abbreviates":
		p.abbreviates, p.named = true, append(p.named, strings.Fields(rest)...)
	case "style":
		if rest != "words" && rest != "windows" {
			return errors.New("the style is words or windows")
		}
		p.style = rest
	case "harmless":
		when, err := p.parsePattern(rest)
		p.harmless = append(p.harmless, when)
		return err
	default:
		if slices.Contains(kinds[:], effect.Kind(word)) {
			e, err := ParseHarm(line)
			p.Harms = append(p.Harms, Harm{Effect: e})
			return err
		}
		if slices.Contains(verbs[:], Verb(word)) {
			return p.parseUse(Verb(word), rest)
		}
		return fmt.Errorf("unknown word %q", word)
	}
	return nil
}

// ParseHarm reads a rule's first line: KIND SCORE NAME: REASON.
func ParseHarm(line string) (effect.Effect, error) {
	word, rest, _ := strings.Cut(line, " ")
	kind := effect.Kind(word)
	head, reason, ok := strings.Cut(rest, ": ")
	number, name, _ := strings.Cut(head, " ")
	score, err := strconv.ParseFloat(number, 64)
	if !ok || name == "" || err != nil || !(score > 0 && score <= 1) || !slices.Contains(kinds[:], kind) {
		return effect.Effect{}, errors.New("want KIND SCORE NAME: REASON, with a score above 0 and up to 1")
	}
	e := Graded(kind, name, score, reason)
	e.Catastrophic = score == 1 && kind == effect.Destroy
	return e, nil
}

func (p *Program) parseUse(verb Verb, rest string) error {
	picks, condition, conditional := strings.Cut(" "+rest, " when ")
	use := Use{Verb: verb, selectors: strings.Fields(picks)}
	for _, s := range use.selectors {
		if _, _, ok := span(s, 0); ok || s == "stdin" || s[0] == '\'' || strings.HasSuffix(s, "=") {
			continue
		}
		if s[0] != '-' {
			return fmt.Errorf("unknown selector %q", s)
		}
		if conditional {
			p.named = slices.AppendSeq(p.named, strings.SplitSeq(s, "|"))
		} else {
			p.takes = slices.AppendSeq(p.takes, strings.SplitSeq(s, "|"))
		}
	}
	if verb == Runs && len(use.selectors) != 1 {
		return errors.New("runs takes one selector")
	}
	var err error
	use.when, err = p.parsePattern(condition)
	p.Uses = append(p.Uses, use)
	return err
}
