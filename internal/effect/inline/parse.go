package inline

import (
	"cmp"
	"slices"
	"strings"

	"picket/internal/effect/spell"
)

type program struct {
	language
	lexer     lexer
	token     token
	depth     int
	variables map[string]value
	element   value // what the next callback's parameter stands for
	directory string
	negated   bool // the current operand follows a "not"
	// passed holds the arguments that each of the program's own functions is called with.
	passed        map[string][]value
	actions       []Action
	built, budget int // bytes of the strings worked out, and the limit past which the program counts as unread
	evaluated     int // bytes of strings that were run as code

	connects, spawnsShell bool
	inMemory              bool // its database lasts only as long as it runs
}

func (p *program) add(a Action) int {
	if a.Kind <= Read && a.Target != "" && p.directory != "" && !strings.ContainsAny(a.Target[:1], "/~") {
		a.Target = p.directory + "/" + a.Target
	}
	p.actions = append(p.actions, a)
	return len(p.actions) - 1
}

// run reads code, which may be a string within the program, and returns its last value.
func (p *program) run(code string) value {
	outer, token := p.lexer, p.token
	p.lexer = lexer{language: p.language, rest: code}
	p.advance()
	all := p.list("", false)
	p.lexer, p.token = outer, token
	if len(all.items) == 0 {
		return value{}
	}
	return all.items[len(all.items)-1]
}

func (p *program) advance() token {
	t := p.token
	p.token = p.lexer.next()
	return t
}

func (p *program) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.advance()
	return true
}

// list reads items up to closer. Blocks, arguments, arrays and maps are all lists.
func (p *program) list(closer string, arguments bool) value {
	var all value
	for p.token.kind != eof && !p.accept(closer) {
		if p.token.kind == mark && !spell.In(p.token.text, "( [ { | % !") {
			p.advance()
			continue
		}
		start := place{p.lexer, p.token, len(p.actions)}
		item := p.item(arguments)
		if closer != "" && p.language == python && p.token.is("for") && p.evaluated < maxEvaluated {
			return value{items: []value{p.comprehension(start, closer)}}.from(item)
		}
		if closer == "" {
			all.items = all.items[:0]
		}
		all.items = append(all.items, item)
		all = all.from(item)
	}
	return all
}

// A place is a point that reading can return to.
type place struct {
	lexer   lexer
	token   token
	actions int
}

// comprehension rereads the item at start once the loop after it has bound its names.
func (p *program) comprehension(start place, closer string) value {
	for i := start.actions; i < len(p.actions); i++ {
		if p.actions[i].Target == "" && p.actions[i].Kind != ReadEnv {
			p.actions[i].Kind = 0
		}
	}
	loop := p.list(closer, false)
	end := place{lexer: p.lexer, token: p.token}
	p.evaluated += len(start.lexer.rest) - len(end.lexer.rest)
	p.lexer, p.token = start.lexer, start.token
	item := p.item(false)
	p.lexer, p.token = end.lexer, end.token
	return item.from(loop)
}

// loop binds the names of a Python or Ruby "for".
func (p *program) loop() value {
	var names []string
	for p.token.kind != eof && !p.token.is(";") && !p.accept("in") {
		if t := p.advance(); t.kind == word {
			names = append(names, t.text)
		}
	}
	all := p.expression()
	if all.mapping {
		all = value{}
	}
	for _, name := range names {
		p.variables[name] = all
	}
	if dir, ok := strings.CutSuffix(all.text, "/*"); ok && len(names) == 3 { // os.walk
		p.variables[names[0]] = str(dir)
	}
	return all
}

// define binds a function's parameters to what an earlier reading saw it called with.
func (p *program) define() {
	if p.token.kind != word {
		return
	}
	name := p.advance().text
	if _, seen := p.passed[name]; !seen {
		p.passed[name] = nil
	}
	if !p.accept("(") {
		return
	}
	for i, parameter := range p.list(")", true).items {
		if passed := p.passed[name]; i < len(passed) && parameter.variable != "" {
			p.variables[parameter.variable] = passed[i]
		}
	}
}

func (p *program) item(argument bool) value {
	for p.language != python && p.token.kind == word && spell.In(p.token.text, "const let var my our") {
		p.advance()
	}
	first := p.token
	switch {
	case p.accept("def"), p.accept("function"):
		p.define()
		return value{}
	case p.language == python && p.accept("from"):
		p.imports(p.expression().name + ".")
		return value{}
	case p.language == python && first.is("import"):
		p.imports("")
		return value{}
	case (p.language == python || p.language == ruby) && p.accept("for"):
		return p.loop()
	case p.language == ruby && p.accept("|"):
		p.variables[p.advance().text] = p.element
		p.accept("|")
		return value{}
	}
	v := p.expression()
	switch {
	case p.accept("as"): // "with open(f) as x", "foreach ($all as $x)"
		p.variables[p.advance().text] = v
	case first.kind == word && (p.token.is("in") || p.token.is("of")):
		p.advance()
		p.variables[first.text] = p.expression()
	case p.language == node && p.accept("=>"):
		if first.kind != word && len(v.items) > 0 {
			first.text = v.items[0].name
		}
		p.variables[first.text] = p.element
		return value{}
	case p.token.is("=") && argument, (p.token.is(":") || p.token.is("=>")) && first.kind != mark:
		p.advance()
		if p.language == python && !argument && first.kind == word && spell.In(p.token.text, "str Path list") { // a type
			if p.expression(); p.accept("=") {
				p.variables[first.text] = p.expression()
			}
			return value{}
		}
		if p.token.is(";") || p.token.kind == word && p.language == python && !argument && first.kind == word {
			return v // the colon opens a block
		}
		v = p.expression().from(v)
		v.key = first.text
	case p.token.is("=") || p.token.is(":=") || p.token.is("+="):
		grows := p.advance().text == "+="
		assigned := p.expression()
		if grows {
			assigned = join("", v, assigned)
		}
		if first.kind == word {
			p.variables[first.text] = assigned
		}
		for _, part := range v.items { // const {rmSync} = require("fs")
			if first.is("{") {
				p.variables[part.name] = p.member(assigned, cmp.Or(part.key, part.name))
			}
		}
		return assigned
	}
	return v
}

// imports binds the names of a Python import.
func (p *program) imports(module string) {
	for p.accept("import") || p.accept(",") {
		name := p.advance().text
		for p.accept("->") {
			p.advance()
		}
		bound := name
		if p.accept("as") {
			bound = p.advance().text
		}
		p.variables[bound] = value{name: module + name}
	}
}

func (p *program) expression() value {
	if p.depth++; p.depth > maxDepth {
		p.depth--
		if len(p.actions) == 0 || p.actions[len(p.actions)-1].Kind != Evaluate {
			p.add(Action{Kind: Evaluate})
		}
		p.advance()
		return value{}
	}
	defer func() { p.depth-- }()
	v := p.operand()
	for {
		if p.built += len(v.text); p.built > p.budget && p.token.kind != eof {
			p.add(Action{Kind: Evaluate})
			p.lexer.rest, p.token = "", token{}
		}
		switch {
		case p.accept("+"):
			if next := p.operand(); v.items != nil && next.items != nil && len(v.items) < 256 {
				v = value{items: slices.Concat(v.items, next.items)}.from(v, next)
			} else {
				v = join("", v, next)
			}
		case p.accept("/"):
			v = joinPath(v, p.operand())
		case p.accept("%"):
			v = format(v, p.operand())
		case p.language == python && (p.accept("in") || p.accept("is")), p.accept("=="), p.accept("!="): // a test shows nothing of either side
			p.accept("=")
			p.operand()
			v = value{}
		case p.language == python && v.known && p.accept("if"):
			p.expression()
		case p.language != python && p.accept("?"):
			v = p.operand()
			p.accept(":")
			v = v.from(p.operand())
		case p.accept("||"), p.language == python && p.accept("or"):
			v = v.from(p.operand())
		default:
			return v
		}
	}
}

func (p *program) operand() value {
	for p.token.kind == word && spell.In(p.token.text, "await new return") {
		p.advance()
	}
	if p.token.is("!") || p.token.is("not") {
		for p.accept("!") || p.accept("not") {
			p.negated = true
		}
		p.operand()
		p.negated = false
		return value{}
	}
	if p.token.kind == mark && spell.In(p.token.text, ") ] } ; ,") {
		return value{}
	}
	var v value
	switch t := p.advance(); {
	case t.kind == literal:
		v, p.inMemory = str(t.text), p.inMemory || strings.HasSuffix(t.text, ":memory:") || t.text == "sqlite://"
	case t.kind == template:
		v = p.interpolate(t.text)
	case t.kind == command:
		v = p.shell(p.interpolate(t.text))
	case t.is("("):
		if v = p.list(")", false); len(v.items) == 1 && !p.token.is("=>") {
			v = v.items[0]
		}
	case t.is("["):
		v = p.list("]", false)
	case t.is("{"):
		v = p.list("}", false)
	case t.is("%") && p.accept("ENV"):
		v = p.member(value{}, "ENV")
	case t.kind == word:
		var bound bool
		if v, bound = p.variables[t.text]; !bound {
			v = p.member(value{}, t.text)
		}
		v.key, v.variable = "", t.text
	}
	return p.postfix(v)
}

func (p *program) postfix(v value) value {
	var receiver value
	for {
		switch {
		case p.token.is("->"):
			if p.advance(); p.token.kind != word {
				return v
			}
			receiver, v = v, p.member(v, p.advance().text)
			if p.language == ruby && !p.token.is("(") && !p.startsArgument() && !isEnvironment(v.name) && !p.token.is("->") || spell.In(method(v), "home read body") && p.language == ruby && p.token.is("->") {
				v = p.call(v, receiver, nil)
			}
		case p.accept("("):
			p.element = receiver
			v = p.call(v, receiver, p.list(")", true).items)
		case p.accept("["), p.language == perl && isEnvironment(v.name) && p.accept("{"):
			closer := "]"
			if p.language == perl && isEnvironment(v.name) {
				closer = "}"
			}
			prefix := p.token.is(":")
			index := p.list(closer, false)
			if receiver = v; len(index.items) == 1 && index.items[0].known {
				v = p.member(v, index.items[0].text)
			} else if len(index.items) == 1 && closer == "}" {
				v = p.member(v, index.items[0].name)
			} else {
				// Text that is sliced or reversed is no longer what it reads as.
				v = value{foreign: v.known && len(index.items) > 0 && index.items[0].name == "1"}.from(v)
				v.veiled = v.veiled || prefix && len(index.items) == 1 && spell.In(index.items[0].name, few) && p.readsEnvironment(v)
			}
		case p.language >= ruby && v.name != "" && p.startsArgument() && (strings.Contains(v.name, ".") || spell.In(v.name, bareCalls)):
			args := []value{p.item(true)}
			for p.accept(",") {
				args = append(args, p.item(true))
			}
			return p.call(v, receiver, args)
		case p.language == python && v.known && (p.token.kind == literal || p.token.kind == template):
			v = join("", v, p.interpolate(p.advance().text))
		case isEnvironment(v.name): // it is used whole
			all := p.environment("")
			all.mapping = true
			return all
		default:
			return v
		}
	}
}

// bareCalls are written without parentheses in Ruby, Perl or PHP.
const bareCalls = "system exec spawn unlink rmtree remove_tree rm_rf rm_r rm glob open eval print puts p pp say echo printf decode_base64 get chdir truncate rename"

func (p *program) startsArgument() bool {
	return p.token.kind >= literal || p.token.kind == word && !spell.In(p.token.text, "if unless do end or and while for foreach then as")
}

// interpolate evaluates the expressions in a string.
func (p *program) interpolate(text string) value {
	opener := [...]string{python: "{", node: "${", ruby: "#{", perl: "$", php: "$"}[p.language]
	var parts []value
	for {
		before, rest, found := strings.Cut(text, opener)
		if parts = append(parts, str(before)); !found {
			return join("", parts...)
		}
		code := ""
		if opener == "$" {
			n := 0
			for n < len(rest) && spell.NameByte(rest[n]) {
				n++
			}
			if strings.HasPrefix(rest, "ENV{") {
				n = strings.IndexByte(rest[:min(len(rest), 80)], '}') + 1
			}
			code, text = "$"+rest[:n], rest[n:]
		} else if p.language == python && strings.HasPrefix(rest, "{") {
			parts, text = append(parts, str("{")), rest[1:]
			continue
		} else {
			code, text, _ = strings.Cut(rest, "}")
		}
		parts = append(parts, p.run(code))
	}
}
