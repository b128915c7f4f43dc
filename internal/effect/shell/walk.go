package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"picket/internal/effect"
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
			out.WriteString(a.branch(cmd.Then, stdin))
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
		put(&a.functions, cmd.Name.Value, cmd.Body)
	case *syntax.DeclClause:
		return a.declare(cmd)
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
		a.collect(&out, a.stmt(s, stdin))
		if ops[i+1] == syntax.OrStmt {
			a.perhaps(mark)
		}
	}
	return out.String()
}

// while runs the body once for each line of input, which is what read consumes.
func (a *analyzer) while(cmd *syntax.WhileClause, stdin string) string {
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

func (a *analyzer) loop(cmd *syntax.ForClause, stdin string) string {
	over, ok := cmd.Loop.(*syntax.WordIter)
	if !ok || over.Name == nil {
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
		out.WriteString(a.stmts(cmd.Do, stdin))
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
		if isFunction && forks(body) {
			a.harm(effect.Disrupt, "shell.fork-bomb", 0.95, "This starts copies of itself until the machine stops responding.")
		}
		return a.run(argv, stdin)
	}
	a.running = append(a.running, name)
	defer func() { a.running = a.running[:len(a.running)-1] }()
	if isAlias {
		// Scripts do not expand aliases unless told to, so both may happen.
		return a.run(argv, stdin) + a.source(text+" "+quote(argv[1:]...), stdin)
	}
	params := a.vars[paramsKey]
	a.set(paramsKey, argv[1:]...)
	out := a.stmt(body, stdin)
	a.store(paramsKey, params)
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
		name := a.assign(as)
		if names = append(names, name); name == "" {
			continue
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
