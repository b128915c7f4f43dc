package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assign makes one assignment and returns the variable's name.
func (a *analyzer) assign(as *syntax.Assign) string {
	if as.Name == nil {
		name, value, ok := strings.Cut(a.word(as.Value), "=")
		if !ok || !syntax.ValidName(name) {
			return ""
		}
		a.set(name, value)
		return name
	}
	name := as.Name.Value
	if as.Index != nil {
		a.within(as.Index)
	}
	var values []string
	switch {
	case as.Naked:
		return name
	case as.Array != nil:
		for _, element := range as.Array.Elems {
			if element.Value != nil {
				values = append(values, a.fields([]*syntax.Word{element.Value})...)
			}
		}
	default:
		values = []string{a.word(as.Value)}
	}
	old := a.vars[name].values
	switch {
	case as.Index != nil, as.Append && as.Array != nil:
		a.spend(len(old))
		values = slices.Concat(old, values)
	case as.Append && len(old) > 0 && a.spend(len(old[0])):
		values[0] = old[0] + values[0]
	}
	a.set(name, values...)
	a.trace(values...)
	return name
}

func (a *analyzer) declare(cmd *syntax.DeclClause) string {
	variant, flags := cmd.Variant.Value, ""
	var names []string
	for _, as := range slices.Concat(cmd.Assigns, cmd.Args) {
		if as.Name == nil && as.Value != nil && strings.HasPrefix(as.Value.Lit(), "-") {
			flags += as.Value.Lit()
			continue
		}
		if as.Name != nil && a.locals != nil && among("local declare typeset", variant) && !strings.Contains(flags, "g") {
			a.locals = append(a.locals, change{as.Name.Value, a.vars[as.Name.Value]})
		}
		name := a.assign(as)
		if names = append(names, name); name == "" {
			continue
		}
		if variant == "readonly" || strings.Contains(flags, "r") {
			a.set(readonlyKey+name, "on")
		}
		if strings.Contains(flags, "n") && variant != "export" && syntax.ValidName(a.get(name)) {
			a.set(name, a.variable(a.get(name))...)
		}
		if variant == "export" || strings.Contains(flags, "x") {
			a.setting(name, strings.Join(a.variable(name), " "))
			if isOwnVariable(name) {
				a.unusedSetup = name
			}
		}
	}
	if strings.ContainsAny(flags, "fF") || variant == "local" || len(names) > 0 && !strings.Contains(flags, "p") {
		return ""
	}
	a.begin([]string{variant})
	return a.environment(names)
}
