package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect/rule"
)

func (a *analyzer) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		if p.NestedParam != nil {
			return a.substitute(p.NestedParam, "")
		}
		return []string{unknown}
	}
	name := p.Param.Value
	if p.Excl && syntax.ValidName(a.get(name)) {
		name = a.get(name)
	}
	values := a.elements(name, p.Index)
	if p.Length {
		return []string{"0"}
	}
	if p.Exp == nil && p.Slice == nil && p.Repl == nil {
		return values
	}
	value := strings.Join(values, " ")
	switch {
	case p.Exp != nil:
		return a.operate(name, value, p.Exp)
	case p.Slice != nil && len(values) > 1:
		return values[min(max(a.number(p.Slice.Offset, 1)-1, 0), len(values)):]
	case p.Slice != nil:
		from, n := a.number(p.Slice.Offset, 0), a.number(p.Slice.Length, len(value))
		if hasHole(value) || from < 0 || n < 0 {
			return []string{a.veiled(value)}
		}
		value = value[min(from, len(value)):]
		return []string{value[:min(n, len(value))]}
	}
	old, with, n := a.word(p.Repl.Orig), a.word(p.Repl.With), 1
	if p.Repl.All {
		n = -1
	}
	if strings.ContainsAny(old, "*?[") {
		return []string{a.veiled(value)}
	}
	if old == "" {
		return values
	}
	return []string{a.replace(value, old, with, n)}
}

func (a *analyzer) replace(text, old, with string, n int) string {
	if !a.spend(len(text) + strings.Count(text, old)*len(with)) {
		return unknown
	}
	return strings.Replace(text, old, with, n)
}

func (a *analyzer) elements(name string, index syntax.ArithmExpr) []string {
	if name == "*" {
		name = paramsKey
	}
	at, err := strconv.Atoi(name)
	if params, known := a.lookup(paramsKey); err == nil && at > 0 && known {
		return pick(params, at-1)
	}
	values := a.variable(name)
	if index == nil && name != paramsKey {
		return pick(values, 0)
	}
	if at = a.number(index, -1); at >= 0 && len(values) > 1 {
		return pick(values, at)
	}
	return values
}

func pick(values []string, i int) []string {
	if i < len(values) {
		return values[i : i+1]
	}
	return []string{""}
}

func (a *analyzer) number(x syntax.ArithmExpr, fallback int) int {
	if w, ok := x.(*syntax.Word); ok {
		if n, err := strconv.Atoi(a.word(w)); err == nil {
			return n
		}
	} else if x != nil {
		a.within(x)
	}
	return fallback
}

// operate applies the operator of ${name:-word} and its kin.
func (a *analyzer) operate(name, value string, exp *syntax.Expansion) []string {
	word := a.word(exp.Word)
	h, isUnknown := a.only(value)
	switch exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value == "" || isUnknown && h.secret == "" && h.unread == "" && word != "" {
			value = word
		}
		if exp.Op == syntax.AssignUnset || exp.Op == syntax.AssignUnsetOrNull {
			a.set(name, value)
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if value != "" || exp.Op == syntax.AlternateUnset {
			value = word
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		a.assure(name)
		if value = a.nonEmpty(value); value == "" { // the shell stops here
			value = a.nonEmpty(unknown)
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		value = a.trim(value, word, exp.Op)
	case syntax.LowerAll, syntax.LowerFirst:
		value = strings.ToLower(value)
	case syntax.UpperAll:
		value = strings.ToUpper(value)
	}
	return []string{value}
}

func (a *analyzer) trim(value, pattern string, op syntax.ParExpOperator) string {
	if hasHole(value) || len(value)*len(pattern) > 1<<14 || !a.spend(len(value)*len(value)/8) {
		return value
	}
	pattern = strings.ReplaceAll(pattern, "?", "*")
	for i := range len(value) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemSmallSuffix {
			i = len(value) - i
		}
		cut, kept := value[:i], value[i:]
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			cut, kept = kept, cut
		}
		if rule.Glob(pattern, cut) {
			return kept
		}
	}
	return value
}
