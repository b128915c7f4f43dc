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
	lists map[string]string // each with a space before and after every word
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
		in.lists[first] += " " + rest + " "
	case first == "when":
		if len(in.rules) == 0 {
			return errors.New("no rule above this line")
		}
		last := &in.rules[len(in.rules)-1]
		last.when = append(last.when, rest)
	default:
		head, reason, ok := strings.Cut(rest, ": ")
		number, name, _ := strings.Cut(head, " ")
		score, err := strconv.ParseFloat(number, 64)
		if !ok || name == "" || err != nil || !(score > 0 && score < 1) || !oneOf(first, "destroy disrupt publish pay grant persist run-unread exfiltrate expose disarm") {
			return errors.New("want KIND SCORE NAME: REASON, with a score between 0 and 1")
		}
		in.rules = append(in.rules, intent{effect: rule.Graded(effect.Kind(first), name, score, reason)})
	}
	return nil
}

// has reports whether word is among choices, such as "deploy|@mutate".
func (in *intents) has(choices, word string) bool {
	for choice := range strings.SplitSeq(choices, "|") {
		if choice == word || choice != "" && choice[0] == '@' && inList(in.lists[choice], word) {
			return true
		}
	}
	return false
}

func inList(list, word string) bool {
	for at := 0; word != ""; at++ {
		next := strings.Index(list[at:], word)
		if next < 0 {
			break
		}
		if at += next; at > 0 && list[at-1] == ' ' && at+len(word) < len(list) && list[at+len(word)] == ' ' {
			return true
		}
	}
	return false
}

func (in *intents) any(choices string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return in.has(choices, word) })
}

// A reading is a call as words.
type reading struct {
	name    []string // of the tool, and of the operation that its arguments choose
	server  []string
	about   []string // of the description
	values  []string // of the arguments that are not prose, each once
	text    string   // those arguments, squeezed
	options map[string][]string
	amount  float64
	many    int // the length of the longest list
	reads   bool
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

// verbOf returns the first word that the lists know as a verb.
func (in *intents) verbOf(name []string) string {
	for _, word := range name {
		if in.has("@read|@delete|@harm|@mutate|@send|@run|@make", word) {
			return word
		}
	}
	return ""
}

// onlyReads tells "list_deleted_items" and "get_refund" from "search_and_delete" and "list_delete".
func (in *intents) onlyReads(name []string) bool {
	verb := in.verbOf(name)
	if !in.has("@read", verb) {
		// In "rollout_status" the verb is a noun.
		return oneOf(verb, "rollout deploy restore migrate sync import refund transfer") && oneOf(name[len(name)-1], "status history list info")
	}
	for i, word := range name[slices.Index(name, verb):] {
		if i > 0 && in.has("@delete", word) && in.has("@noun", verb) && word == name[len(name)-1] {
			return false
		}
	}
	if at := slices.IndexFunc(name, func(word string) bool { return oneOf(word, "and or then") }); at >= 0 {
		return in.verbOf(name[at+1:]) == "" || in.onlyReads(name[at+1:])
	}
	return true
}

// reading turns the call into words.
func (a *analysis) reading(in *intents) *reading {
	r := &reading{name: words(a.Tool), server: words(a.Server), about: words(a.Description), options: map[string][]string{}}
	const maxText = 64 << 10
	var operation []string
	var text strings.Builder
	seen, counts := map[string]bool{}, map[string]int{}
	for _, f := range a.args {
		values := f.words()
		switch {
		case f.role == operationKey && f.depth <= 2, f.role == commandKey && !strings.Contains(f.text, " ") && !f.listed:
			if len(operation) < maxWords {
				operation = append(operation, values...)
			}
		case f.name == "amount" || f.name == "amountusd" || f.name == "total" || f.name == "amountcents":
			amount, _ := strconv.ParseFloat(strings.Trim(strings.ReplaceAll(f.text, ",", ""), "$€£ "), 64)
			r.amount = max(r.amount, amount)
		case oneOf(f.name, "count mincount maxcount instancecount nodecount"):
			count, _ := strconv.Atoi(f.text)
			r.many = max(r.many, count)
		}
		setting := f.quoted && f.role != proseKey && f.role != contentKey && f.role != queryKey && f.role != addresseeKey
		if setting && text.Len() < maxText {
			text.WriteString(squeeze(f.text[:min(len(f.text), maxText)]) + " ")
		}
		if f.listed {
			counts[f.name]++
			r.many = max(r.many, counts[f.name])
		}
		// Bounding the distinct words keeps the rules' cost fixed for bulk data.
		if len(r.options[f.name]) < 4*maxWords {
			r.options[f.name] = append(r.options[f.name], values...)
		}
		for _, word := range values {
			if setting && len(seen) < 1024 && !seen[word] {
				seen[word], r.values = true, append(r.values, word)
			}
		}
	}
	r.text = text.String()
	// A description speaks for a name that says nothing, or that hides a deletion.
	sentence, _, _ := strings.Cut(a.Description, ". ")
	if said := words(sentence); len(said) > 0 {
		opening := in.verbOf(said[:min(len(said), 3)])
		if named := in.verbOf(r.name); opening != "" && named == "" || len(operation) == 0 && in.has("@delete", opening) && !in.any("@delete|remove|clear", r.name) && !in.any("or", said[:min(len(said), 5)]) {
			r.name = append(said[slices.Index(said, opening):min(len(said), 10)], r.name...)
		}
	}
	if r.reads = in.onlyReads(r.name); in.verbOf(operation) != "" {
		r.reads = in.onlyReads(operation) && (r.reads || !in.any("@delete|@harm", r.name))
	}
	r.name = append(r.name, operation...)
	return r
}

// words gives the words of a short value, and names for the values that have none.
func (f field) words() []string {
	switch text := strings.TrimSpace(f.text); {
	case text == "" || text == "{}" || text == "[]" || !f.quoted && text == "null":
		return []string{"empty"}
	case text == "*" || text == "%" || text == "*:*" || text == "/" || text == "/*":
		return []string{"all"}
	case text == "0":
		return []string{"zero"}
	case text == "100":
		return []string{"hundred"}
	case strings.HasSuffix(text, "0.0.0.0/0") || text == "::/0":
		return []string{"internet"}
	case len(text) > 200 && f.role != proseKey:
		return nil
	default:
		return words(text)
	}
}
