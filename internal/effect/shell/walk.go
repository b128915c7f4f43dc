package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect/spell"
)

// Each function here takes standard input and returns standard output.

func (a *analyzer) stmts(list []*syntax.Stmt, stdin string) string {
	var out strings.Builder
	for i, s := range list {
		before := a.cwd()
		a.collect(&out, a.stmt(s, stdin))
		if _, bare := s.Cmd.(*syntax.CallExpr); bare && i+1 < len(list) {
			a.doubtChdir(before)
		}
	}
	return out.String()
}

// collect gathers output, or shows it at once so that an effect lands on its own step.
func (a *analyzer) collect(out *strings.Builder, text string) {
	if !a.captured {
		a.print(text)
	} else if a.spend(len(text)) {
		out.WriteString(text)
	}
}

func (a *analyzer) capture(f func() string) string {
	outer := a.captured
	a.captured = true
	defer func() { a.captured = outer }()
	return f()
}

func (a *analyzer) subshell(list []*syntax.Stmt, stdin string) string {
	return a.isolated(func() string { return a.stmts(list, stdin) })
}

func (a *analyzer) stmt(s *syntax.Stmt, stdin string) string {
	if s == nil || !a.enter() {
		return ""
	}
	defer a.leave()
	run := func() string {
		if len(s.Redirs) > 0 {
			return a.redirected(s, stdin)
		}
		return a.command(s.Cmd, stdin)
	}
	if s.Background {
		defer func(outer bool) { a.background = outer }(a.background)
		a.background = true
		return a.isolated(run)
	}
	if call, simple := s.Cmd.(*syntax.CallExpr); !simple || a.otherwise || len(call.Args) == 0 {
		return run()
	}
	outer := a.ambiguous
	a.ambiguous = false
	out := run()
	if a.ambiguous {
		a.otherwise = true
		out += a.isolated(run)
		a.otherwise = false
	}
	a.ambiguous = outer
	return out
}

func (a *analyzer) command(cmd syntax.Command, stdin string) string {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.simple(cmd, stdin)
	case *syntax.Block:
		return a.stmts(cmd.Stmts, stdin)
	case *syntax.Subshell:
		return a.subshell(cmd.Stmts, stdin)
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return a.pipeline(cmd, stdin)
		}
		return a.chain(cmd, stdin)
	case *syntax.IfClause:
		var out strings.Builder
		for ; cmd != nil; cmd = cmd.Else {
			out.WriteString(a.stmts(cmd.Cond, stdin))
			out.WriteString(a.knowing(cmd.Cond, true, func() string { return a.branch(cmd.Then, stdin) }))
		}
		return out.String()
	case *syntax.CaseClause:
		var out strings.Builder
		a.word(cmd.Word)
		for _, item := range cmd.Items {
			a.fields(item.Patterns)
			out.WriteString(a.branch(item.Stmts, stdin))
		}
		return out.String()
	case *syntax.WhileClause:
		return a.while(cmd, stdin)
	case *syntax.ForClause:
		return a.loop(cmd, stdin)
	case *syntax.FuncDecl:
		if cmd.Name == nil {
			return a.stmt(cmd.Body, stdin)
		}
		if put(&a.functions, cmd.Name.Value, cmd.Body); among("command_not_found_handle command_not_found_handler chpwd precmd preexec", cmd.Name.Value) {
			return a.isolated(func() string { return a.invoke([]string{cmd.Name.Value}, "") }) // the shell calls these itself
		}
	case *syntax.DeclClause:
		return a.declare(cmd)
	case *syntax.CoprocClause:
		a.coprocess(cmd)
	case *syntax.TimeClause:
		return a.stmt(cmd.Stmt, stdin)
	case *syntax.TestClause:
		a.noteChecks(cmd)
		a.within(cmd)
	default:
		a.within(cmd)
	}
	return ""
}

// within interprets the statements and words under a node that has no meaning of its own here.
func (a *analyzer) within(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			a.print(a.stmt(n, ""))
		case *syntax.Word:
			a.word(n)
		default:
			return true
		}
		return false
	})
}

// noteChecks takes a test of a variable as a guard against its being empty.
func (a *analyzer) noteChecks(test syntax.Node) {
	syntax.Walk(test, func(n syntax.Node) bool {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil {
			a.assure(p.Param.Value)
		}
		_, nested := n.(*syntax.Stmt)
		return !nested
	})
}

func (a *analyzer) branch(list []*syntax.Stmt, stdin string) string {
	defer a.perhaps(len(a.trail))
	return a.stmts(list, stdin)
}

// knowing runs f, which is reached only if cond came out as given. That may
// show that a file is missing, as in "[ -f .env ] || cp .env.example .env".
func (a *analyzer) knowing(cond []*syntax.Stmt, outcome bool, f func() string) string {
	if len(cond) != 1 {
		return f()
	}
	var words []string
	if call, ok := cond[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) <= 5 {
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
	}
	if len(words) < 3 || !among("[ test", words[0]) {
		return f()
	}
	exists := outcome != cond[0].Negated
	if words = words[1:]; words[0] == "!" {
		exists, words = !exists, words[1:]
	}
	if len(words) >= 2 && !exists && among("-f -e -s", words[0]) && words[1] != "" && (len(words) == 2 || len(words) == 3 && words[2] == "]") {
		defer func(outer string) { a.missing = outer }(a.missing)
		a.missing = a.follow(words[1])
	}
	return f()
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// flatten lists the operands of a run of pipes, or of && and ||, so that a long one costs no depth.
func flatten(cmd *syntax.BinaryCmd) (list []*syntax.Stmt, ops []syntax.BinCmdOperator) {
	for {
		list, ops = append(list, cmd.Y), append(ops, cmd.Op)
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(cmd) || len(cmd.X.Redirs) > 0 {
			list, ops = append(list, cmd.X), append(ops, syntax.AndStmt)
			slices.Reverse(list)
			slices.Reverse(ops)
			return list, ops
		}
		cmd = left
	}
}

func (a *analyzer) pipeline(cmd *syntax.BinaryCmd, stdin string) string {
	list, _ := flatten(cmd)
	last := len(list) - 1
	for _, s := range list[:last] {
		stdin = a.capture(func() string { return a.isolated(func() string { return a.stmt(s, stdin) }) })
	}
	return a.isolated(func() string { return a.stmt(list[last], stdin) })
}

func (a *analyzer) chain(cmd *syntax.BinaryCmd, stdin string) string {
	list, ops := flatten(cmd)
	var out strings.Builder
	a.collect(&out, a.stmt(list[0], stdin))
	defer a.perhaps(len(a.trail))
	for i, s := range list[1:] {
		mark := len(a.trail)
		if i == 0 {
			a.collect(&out, a.knowing(list[:1], ops[1] == syntax.AndStmt, func() string { return a.stmt(s, stdin) }))
		} else {
			a.collect(&out, a.stmt(s, stdin))
		}
		if ops[i+1] == syntax.OrStmt {
			a.perhaps(mark)
		}
	}
	return out.String()
}

func (a *analyzer) simple(call *syntax.CallExpr, stdin string) string {
	if len(call.Args) == 0 {
		for _, assign := range call.Assigns {
			a.assign(assign)
		}
		return ""
	}
	if name := call.Args[0].Lit(); name == "[" || name == "test" {
		a.noteChecks(call)
	}
	argv := a.fieldsFrom(call.Args, stdin)
	if len(call.Assigns) == 0 {
		return a.invoke(argv, stdin)
	}
	run := func() string {
		for _, assign := range call.Assigns {
			if name := a.assign(assign); name != "" {
				a.setting(name, a.get(name))
			}
		}
		return a.invoke(argv, stdin)
	}
	if len(argv) == 0 || among("read cd eval source . mapfile readarray", argv[0]) {
		return run() // what these set must last
	}
	return a.isolated(run)
}

// invoke runs argv as the shell would: a function or alias comes before a program.
func (a *analyzer) invoke(argv []string, stdin string) string {
	if len(argv) == 0 {
		return ""
	}
	name := argv[0]
	body, isFunction := a.functions[name]
	text, isAlias := a.aliases[name]
	if !isFunction && !isAlias {
		return a.run(argv, stdin)
	}
	if slices.Contains(a.running, name) {
		if isFunction && a.background {
			a.forkBomb()
		}
		return a.run(argv, stdin)
	}
	a.running = append(a.running, name)
	defer func() { a.running = a.running[:len(a.running)-1] }()
	if isAlias {
		// Scripts do not expand aliases unless told to, so both may happen.
		return a.run(argv, stdin) + a.source(text+" "+spell.Quote(argv[1:]...), stdin)
	}
	outer := a.locals
	a.locals = []change{{paramsKey, a.vars[paramsKey]}}
	a.set(paramsKey, argv[1:]...)
	out := a.stmt(body, stdin)
	for _, local := range slices.Backward(a.locals) {
		a.store(local.name, local.old)
	}
	a.locals = outer
	if among(wellKnown, name) { // the definition may have been in a branch not taken
		out += a.run(argv, stdin)
	}
	return out
}

func forks(body *syntax.Stmt) bool {
	for node := range syntax.Preorder(body) {
		if s, ok := node.(*syntax.Stmt); ok && s.Background {
			return true
		}
	}
	return false
}
