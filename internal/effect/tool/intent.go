package tool

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

//go:embed intents.rules
var intentsFile string

// loadIntents is called only for a tool that is not built in.
var loadIntents = sync.OnceValue(func() *intents {
	parsed, err := parseIntents(intentsFile)
	if err != nil {
		panic(err) // a test parses the embedded file
	}
	return parsed
})

// intents are the word lists and rules of intents.rules, whose head gives the format.
type intents struct {
	lists map[string]string
	rules []intent
}

type intent struct {
	effect effect.Effect
	when   []string
}

func parseIntents(text string) (*intents, error) {
	in := &intents{lists: make(map[string]string, 64), rules: make([]intent, 0, 96)}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.TrimSpace(line) == "when" { // it would match every tool
			return nil, fmt.Errorf("intents.rules:%d: when needs a pattern", number)
		}
		if err := in.parseLine(strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("intents.rules:%d: %w", number, err)
		}
	}
	return in, nil
}

func (in *intents) parseLine(line string) error {
	switch first, rest, _ := strings.Cut(line, " "); {
	case line == "" || line[0] == '#':
	case first[0] == '@':
		in.lists[first] += " " + rest
	case first == "when":
		if len(in.rules) == 0 {
			return errors.New("no rule above this line")
		}
		last := &in.rules[len(in.rules)-1]
		last.when = append(last.when, rest)
	default:
		e, err := rule.ParseHarm(line)
		in.rules = append(in.rules, intent{effect: e})
		return err
	}
	return nil
}

// has reports whether word is among choices, such as "deploy|@mutate".
func (in *intents) has(choices, word string) bool {
	for choice := range strings.SplitSeq(choices, "|") {
		if choice == word || choice != "" && choice[0] == '@' && spell.In(word, in.lists[choice]) {
			return true
		}
	}
	return false
}

func (in *intents) any(choices string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return in.has(choices, word) })
}

func (in *intents) judge(r *reading) []effect.Effect {
	var effects []effect.Effect
	for i := range in.rules {
		if slices.ContainsFunc(in.rules[i].when, func(terms string) bool { return in.matches(terms, r) }) {
			effects = append(effects, in.rules[i].effect)
		}
	}
	return effects
}

func (in *intents) matches(terms string, r *reading) bool {
	// A tool that only reads matches only the lines that say so.
	terms, aboutReading := strings.CutPrefix(terms, "reads ")
	if aboutReading != r.reads {
		return false
	}
	for term := range strings.FieldsSeq(terms) {
		term, negated := strings.CutPrefix(term, "!")
		if in.holds(term, r) == negated {
			return false
		}
	}
	return true
}

func (in *intents) holds(term string, r *reading) bool {
	if keys, choices, ok := strings.Cut(term, "="); ok {
		for key := range strings.SplitSeq(keys, "|") {
			if values, given := r.options[key]; given && (choices == "*" || in.any(choices, values)) {
				return true
			}
		}
		return false
	}
	scope, choices, scoped := strings.Cut(term, ":")
	switch {
	case !scoped:
		return in.any(term, r.name)
	case scope == "in":
		return in.any(choices, r.name) || in.any(choices, r.server)
	case scope == "on":
		return in.any(choices, r.name) || in.any(choices, r.values)
	case scope == "value":
		return in.any(choices, r.values)
	case scope == "text":
		return slices.ContainsFunc(strings.Split(choices, "|"), func(piece string) bool { return strings.Contains(r.text, piece) })
	case scope == "about":
		return in.any(choices, r.about)
	}
	least, _ := strconv.ParseFloat(choices, 64) // a test checks the terms
	return scope == "amount" && r.amount >= least || scope == "count" && float64(r.many) >= least
}
