package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
)

// while runs the body once for each line of input, which is what read consumes.
func (a *analyzer) while(cmd *syntax.WhileClause, stdin string) string {
	if len(cmd.Cond) == 1 && constant(cmd.Cond[0].Cmd) {
		defer a.endless(cmd.Do)
	}
	var out strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(stdin, "\n"), "\n") {
		if !a.spend(commandWork) {
			break
		}
		out.WriteString(a.stmts(cmd.Cond, line))
		out.WriteString(a.stmts(cmd.Do, line))
	}
	return out.String()
}

// constant reports whether a loop's condition is the same every time.
func constant(cond syntax.Command) bool {
	switch cond := cond.(type) {
	case *syntax.CallExpr:
		if len(cond.Args) == 0 {
			return false
		}
		name := programName(cond.Args[0].Lit())
		return among("true false :", name) || name == "[" && len(cond.Args) == 3 && cond.Args[1].Lit() != ""
	case *syntax.TestClause:
		w, ok := cond.X.(*syntax.Word)
		return ok && w.Lit() != ""
	case *syntax.ArithmCmd:
		w, ok := cond.X.(*syntax.Word)
		return ok && strings.Trim(w.Lit(), "0123456789") == ""
	}
	return false
}

// endless judges the body of a loop without a condition: it must not leave jobs behind.
func (a *analyzer) endless(body []*syntax.Stmt) {
	running := false
	for _, s := range body {
		call, ok := s.Cmd.(*syntax.CallExpr)
		switch {
		case ok && !s.Background && len(call.Args) > 0 && among("wait sleep kill read break exit return", call.Args[0].Lit()):
			running = false
		case a.spend(int(s.End().Offset()-s.Pos().Offset())) && forks(s):
			running = true
		}
	}
	if running {
		a.forkBomb()
	}
}

func (a *analyzer) forkBomb() {
	a.harm(effect.Disrupt, "shell.fork-bomb", 0.9, "This starts processes without end, until the machine stops responding.")
}

func (a *analyzer) loop(cmd *syntax.ForClause, stdin string) string {
	over, ok := cmd.Loop.(*syntax.WordIter)
	if !ok || over.Name == nil {
		if counted, ok := cmd.Loop.(*syntax.CStyleLoop); ok && counted.Cond == nil {
			defer a.endless(cmd.Do)
		}
		a.within(cmd.Loop)
		return a.stmts(cmd.Do, stdin)
	}
	items := a.fields(over.Items)
	if len(over.Items) == 0 {
		items = a.variable(paramsKey)
	}
	var out strings.Builder
	for _, item := range items {
		if !a.spend(commandWork) {
			break
		}
		a.set(over.Name.Value, a.nonEmpty(item))
		out.WriteString(a.branch(cmd.Do, stdin))
	}
	return out.String()
}
