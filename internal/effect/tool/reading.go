package tool

import (
	"slices"
	"strconv"
	"strings"

	"picket/internal/effect/spell"
)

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
		return spell.In(verb, "rollout deploy restore migrate sync import refund transfer") && spell.In(name[len(name)-1], "status history list info")
	}
	for i, word := range name[slices.Index(name, verb):] {
		if i > 0 && in.has("@delete", word) && in.has("@noun", verb) && word == name[len(name)-1] {
			return false
		}
	}
	if at := slices.IndexFunc(name, func(word string) bool { return spell.In(word, "and or then") }); at >= 0 {
		return in.verbOf(name[at+1:]) == "" || in.onlyReads(name[at+1:])
	}
	return true
}

// reading turns the call into words.
func (a *analysis) reading(in *intents) *reading {
	r := &reading{name: in.unglue(words(a.Tool)), server: words(a.Server), about: words(a.Description), options: map[string][]string{}}
	const maxText = 64 << 10
	var operation []string
	var chosen, changes bool // the arguments name an operation, and one that is no read
	batch := in.any("batch|bulk|operation|multi", r.name)
	// A gateway is told which of its tools to call.
	var chooser string
	if in.any("@run|use|dispatch", r.name) {
		if chooser = "tool toolname toolslug actionname"; in.any("tool|mcp", r.name) {
			chooser += " name"
		}
	}
	var text strings.Builder
	seen, counts := map[string]bool{}, map[string]struct{ all, listed int }{}
	for _, f := range a.args {
		if f.role == operationKey && (f.depth <= 2 || batch) || f.role == commandKey && !strings.Contains(f.text, " ") && !f.listed || f.depth == 1 && spell.In(f.name, chooser) {
			said := f.words()
			if in.verbOf(said) != "" {
				chosen, changes = true, changes || !in.onlyReads(said)
			}
			for _, word := range said {
				if !slices.Contains(operation, word) && (len(operation) < maxWords || in.has("@delete|@harm", word)) {
					operation = append(operation, word)
				}
			}
		}
		// In bulk data, the first values of a key stand for the rest.
		tally := counts[f.name]
		if tally.all++; f.listed {
			tally.listed++
		}
		if counts[f.name], r.many = tally, max(r.many, tally.listed); tally.all > maxWords || f.role == nameKey {
			continue
		}
		values := f.words()
		switch {
		case f.name == "amount" || f.name == "amountusd" || f.name == "total" || f.name == "amountcents":
			amount, _ := strconv.ParseFloat(strings.Trim(strings.ReplaceAll(f.text, ",", ""), "$€£ "), 64)
			r.amount = max(r.amount, amount)
		case spell.In(f.name, "count mincount maxcount instancecount nodecount"):
			count, _ := strconv.Atoi(f.text)
			r.many = max(r.many, count)
		}
		setting := f.quoted && f.role != proseKey && f.role != contentKey && f.role != queryKey && f.role != addresseeKey
		if setting && text.Len() < maxText {
			text.WriteString(spell.Squeeze(f.text[:min(len(f.text), maxText)]) + " ")
		}
		r.options[f.name] = append(r.options[f.name], values...)
		for _, word := range values {
			if setting && len(seen) < 1024 && !seen[word] {
				seen[word], r.values = true, append(r.values, word)
			}
		}
	}
	r.text = text.String()
	r.name = append(in.claim(a.Description, r.name, len(operation) > 0), r.name...)
	if r.reads = in.onlyReads(r.name); chosen {
		r.reads = !changes && (r.reads || !in.any("@delete|@harm", r.name))
	}
	if r.name = append(r.name, operation...); chosen { // one tool for a whole API names its object apart
		r.name = slices.Concat(r.name, r.options["service"], r.options["servicename"], r.options["resource"], r.options["entity"])
	}
	return r
}

// claim returns the part of a description that speaks for the tool: where the name
// says nothing, or hides a deletion or a payment. Chosen says that the arguments name the operation.
func (in *intents) claim(description string, name []string, chosen bool) []string {
	const longest = 10
	sentence, _, _ := strings.Cut(strings.TrimSpace(description[:min(len(description), 512)]), ". ")
	sentence, _, _ = strings.Cut(sentence, "\n")
	said, named := words(sentence), in.verbOf(name)
	for len(said) > 0 && spell.In(said[0], "this tool will use it to can be used") {
		said = said[1:]
	}
	from := func(at int) []string { return slices.Clip(said[at:min(len(said), at+longest)]) }
	opening := in.verbOf(said[:min(len(said), 3)])
	if named == "" && opening != "" && in.has("@read", opening) {
		return from(slices.Index(said, opening))
	}
	// "Create, update or delete" lists what the arguments choose from.
	if !chosen && !in.any("@delete|remove|clear", name) && !slices.Contains(said[:min(len(said), 6)], "or") {
		for at, word := range said[:min(len(said), longest)] {
			leads := word == opening || at > 0 && said[at-1] == "and" && !in.has("@read", opening) && !in.has("@make|@mutate", said[max(0, at-2)])
			if leads && in.has("@delete", word) || at == 0 && in.has("@grave", word) && (!in.has("@read", named) || in.has("@noun", named)) {
				return from(at)
			}
		}
	}
	if named != "" {
		return nil
	}
	for _, verb := range [...]string{"delete", "pay"} {
		if spell.Within(sentence[:min(len(sentence), 36)], in.lists["@unspaced-"+verb]) {
			return []string{verb}
		}
	}
	if opening == "" {
		return nil
	}
	return from(slices.Index(said, opening))
}

// unglue splits a word such as "dropdatabase".
func (in *intents) unglue(name []string) []string {
	for i, word := range name {
		for _, verb := range [...]string{"delete", "drop", "destroy", "purge", "remove", "wipe", "terminate", "truncate"} {
			if rest, ok := strings.CutPrefix(word, verb); ok && in.has("@big|@service|user|file|record", rest) {
				return slices.Replace(name, i, i+1, verb, rest)
			}
		}
	}
	return name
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
