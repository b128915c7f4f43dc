package shell

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
)

// PowerShell and cmd are read by one small scanner that evaluates as it goes.
// It knows statements, pipes, quoting, variables and nested blocks; of control
// flow it only knows that every block may run.

type dialect uint8

const (
	eitherDialect dialect = iota
	powershellDialect
	cmdDialect
)

// isWindowsCommand reports whether a command given to a POSIX shell belongs to PowerShell or cmd.
func isWindowsCommand(name string, args []string) bool {
	if verb, noun, ok := strings.Cut(name, "-"); ok && noun != "" {
		return among("remove get set invoke clear format stop restart new add copy move out register disable start compress send", verb) && !strings.ContainsAny(noun, ".-_")
	}
	if among("iex iwr irm gci robocopy xcopy", name) {
		return true
	}
	return among("del erase rd rmdir format", name) && slices.ContainsFunc(args, func(arg string) bool {
		return len(arg) == 2 && (arg[0] == '/' || arg[1] == ':') || isWindowsPath(arg) || strings.EqualFold(arg, "/s/q") || strings.EqualFold(arg, "-recurse")
	}) || name == "rm" && slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "-recurse") })
}

// looksLikeWindows is asked about code that does not parse as a POSIX script.
func looksLikeWindows(code string) bool {
	words := strings.FieldsFunc(code[:min(len(code), 512)], func(r rune) bool { return strings.ContainsRune(" \t\r\n(){}|;", r) })
	for i, word := range words[:min(len(words), 8)] {
		if name := strings.ToLower(word); isWindowsCommand(name, words[i+1:]) || i == 0 && (among("cmd powershell pwsh", programName(name)) || strings.Contains(name, "]::")) {
			return !strings.Contains(code, "<<")
		}
	}
	return false
}

// joinWindows rebuilds the command line that a Windows shell is handed.
func joinWindows(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := slices.Clone(args)
	for i, word := range words {
		if i > 0 && strings.Contains(word, " ") && !strings.Contains(word, `"`) {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

type scanner struct {
	*analyzer
	rest    string
	dialect dialect
}

func (a *analyzer) windows(code, stdin string, d dialect) string {
	if !a.spend(len(code)) {
		return unknown
	}
	s := scanner{a, code, d}
	return s.block(stdin, 0)
}

// block runs statements up to the closing character, or to the end if that is 0.
func (s *scanner) block(stdin string, closing byte) string {
	if !s.enter() {
		s.rest = ""
		return unknown
	}
	defer s.leave()
	var out strings.Builder
	input := stdin
	for s.rest != "" && s.spend(16) {
		words := s.words(input, closing)
		piped := strings.HasPrefix(s.rest, "|") && !strings.HasPrefix(s.rest, "||")
		if piped {
			input = s.capture(func() string { return s.statement(words, input) })
		} else if len(words) > 0 {
			s.collect(&out, s.statement(words, input))
			input = stdin
		}
		if s.rest == "" {
			break
		}
		end := s.rest[0]
		if s.rest = s.rest[1:]; end == closing {
			return out.String()
		}
		if end == '|' && !piped {
			s.rest = s.rest[1:]
		}
	}
	return out.String()
}

// A token is a word; it is bare if it was spelled out, and so may name a command.
type token struct {
	text string
	bare bool
}

// words reads one command, and stops before its terminator.
func (s *scanner) words(stdin string, closing byte) []token {
	var words []token
	for s.spend(16) {
		if s.rest = strings.TrimLeft(s.rest, " \t\r,"); s.rest == "" {
			break
		}
		switch c := s.rest[0]; {
		case c == '&' && len(words) == 0 && s.dialect != cmdDialect && !strings.HasPrefix(s.rest, "&&"):
			s.rest = s.rest[1:]
			words = append(words, token{"call", true})
		case c == '#' && s.dialect != cmdDialect:
			s.rest = s.rest[strings.IndexByte(s.rest+"\n", '\n'):]
		case c == '\n' || c == '|' || c == '&' || c == ';' && s.dialect != cmdDialect || c == closing && c != 0:
			return words
		case c == '>' || len(s.rest) > 1 && s.rest[1] == '>' && strings.IndexByte("12*", c) >= 0:
			rest := strings.TrimLeft(s.rest[1:], ">")
			operator := s.rest[:len(s.rest)-len(rest)]
			if s.rest = rest; strings.HasPrefix(rest, "&") {
				s.rest = strings.TrimLeft(rest[1:], "12")
			} else {
				words = append(words, token{"\x00" + operator, true})
			}
		case len(words) == 0 && s.assignment(stdin, closing):
			return nil
		case c == '(' && len(words) > 2 && strings.EqualFold(words[0].text, "for") && strings.EqualFold(words[len(words)-1].text, "in"):
			var set string
			set, s.rest, _ = strings.Cut(s.rest[1:], ")")
			s.set("%"+strings.TrimLeft(words[len(words)-2].text, "%"), strings.Trim(s.capture(func() string { return s.windows("echo "+set, "", cmdDialect) }), "\n"))
			words = append(words, token{})
		default:
			words = append(words, s.token(stdin, closing, words))
		}
	}
	return words
}

// assignment reads $name = value, if that comes next.
func (s *scanner) assignment(stdin string, closing byte) bool {
	if s.rest[0] != '$' {
		return false
	}
	name := variableName(s.rest[1:])
	after := strings.TrimLeft(s.rest[1+len(name):], " \t")
	value, ok := strings.CutPrefix(after, "=")
	if !ok {
		value, ok = strings.CutPrefix(after, "in ") // within foreach
	}
	if !ok || name == "" || !s.enter() {
		return false
	}
	defer s.leave()
	s.rest = value
	out := s.capture(func() string { return s.statement(s.words(stdin, closing), stdin) })
	for strings.HasPrefix(s.rest, "|") {
		s.rest = s.rest[1:]
		out = s.capture(func() string { return s.statement(s.words(out, closing), out) })
	}
	s.define(name, strings.TrimSuffix(out, "\n"))
	return true
}

func (s *scanner) define(name, value string) {
	name = strings.ToUpper(name)
	bare, exported := strings.CutPrefix(name, "ENV:")
	if bare == "" || bare[0] == '.' {
		return
	}
	if s.set(bare, value); exported {
		s.setting(bare, value)
	}
}

func variableName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && r != ':' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if end < 0 {
		return text
	}
	return text[:end]
}

func (s *scanner) value(name string) string {
	name = strings.TrimPrefix(strings.ToUpper(name), "ENV:")
	if _, set := s.lookup(name); !set {
		if among("TRUE FALSE NULL", name) {
			return "$" + strings.ToLower(name)
		}
		if folder := s.places.Resolve("/", "%"+name+"%"); !strings.Contains(folder, "%") && name != "PWD" && name != "CD" {
			return folder
		}
		switch name {
		case "PROFILE":
			return s.get("HOME") + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"
		case "CD":
			return s.cwd()
		}
	}
	value := strings.Join(s.variable(name), "\n")
	if !s.spend(len(value)) {
		return unknown
	}
	return value
}

// token reads one word, running whatever is nested in it.
func (s *scanner) token(stdin string, closing byte, before []token) token {
	var text strings.Builder
	bare, inQuotes := true, false
	powershell := s.dialect != cmdDialect
	for first := true; s.rest != ""; first = false {
		c := s.rest[0]
		if !inQuotes && !first && (strings.IndexByte(" \t\r\n|&>,", c) >= 0 || c == ';' && powershell || c == closing && c != 0) {
			break
		}
		s.rest = s.rest[1:]
		switch {
		case c == '"':
			inQuotes, bare = !inQuotes, bare && (!first || !powershell)
		case s.rest != "" && (c == '`' && powershell || c == '^' && s.dialect != powershellDialect && !inQuotes):
			if next := strings.TrimPrefix(s.rest, "\r"); strings.HasPrefix(next, "\n") {
				s.rest = " " + next[1:]
				continue
			}
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		case c == '@' && powershell && !inQuotes && (strings.HasPrefix(s.rest, "'\n") || strings.HasPrefix(s.rest, "\"\n") || strings.HasPrefix(s.rest, "'\r\n") || strings.HasPrefix(s.rest, "\"\r\n")):
			var body string
			body, s.rest, _ = strings.Cut(s.rest[1:], "\n"+s.rest[:1]+"@")
			text.WriteString(strings.TrimLeft(body, "\r\n"))
			bare = false
		case c == '\'' && powershell && !inQuotes:
			var quoted string
			quoted, s.rest, _ = strings.Cut(s.rest, "'")
			text.WriteString(quoted)
			bare = bare && !first
		case c == '%' && s.dialect != powershellDialect && s.percentVariable(&text):
		case c == '$' && powershell && strings.HasPrefix(s.rest, "{"):
			var name string
			name, s.rest, _ = strings.Cut(s.rest[1:], "}")
			text.WriteString(s.value(name))
			bare = bare && !first
		case c == '$' && powershell && variableName(s.rest) != "":
			name := variableName(s.rest)
			if s.rest = s.rest[len(name):]; !inQuotes && strings.HasPrefix(s.rest, ".") && !strings.Contains(name, ":") {
				if member := variableName(s.rest[1:]); !strings.HasPrefix(s.rest[1+len(member):], "(") {
					s.rest = s.rest[1+len(member):] // such as .FullName
				}
			}
			text.WriteString(s.value(name))
			bare = bare && !first
		case (c == '$' || c == '@' && !inQuotes) && powershell && strings.HasPrefix(s.rest, "("):
			s.rest = s.rest[1:]
			text.WriteString(s.nested(stdin, ')'))
			bare = false
		case c == '(' && !inQuotes && (first || powershell):
			result := s.method(text.String(), s.nested(stdin, ')'))
			text.Reset()
			text.WriteString(result)
			bare = false
		case c == '{' && powershell && !inQuotes:
			text.WriteString(s.scriptBlock(stdin, before))
			bare = false
		default:
			text.WriteByte(c)
		}
	}
	return token{text.String(), bare}
}

func (s *scanner) percentVariable(text *strings.Builder) bool {
	name := variableName(s.rest)
	if rest, closed := strings.CutPrefix(s.rest[len(name):], "%"); closed && name != "" {
		s.rest = rest
		text.WriteString(s.value(name))
		return true
	}
	if _, set := s.lookup("%" + name); set && name != "" { // a variable of cmd's for
		s.rest = s.rest[len(name):]
		text.WriteString(s.get("%" + name))
		return true
	}
	return name == "" && strings.HasPrefix(s.rest, "%")
}

func (s *scanner) nested(stdin string, closing byte) string {
	return strings.TrimSuffix(s.capture(func() string { return s.block(stdin, closing) }), "\n")
}

func (s *scanner) scriptBlock(stdin string, before []token) string {
	if len(before) > 0 && among("foreach-object foreach % where-object where ?", strings.ToLower(before[0].text)) && stdin != "" {
		s.set("_", strings.TrimSuffix(stdin, "\n"))
	}
	return s.nested("", '}')
}

// method judges a call such as [IO.Directory]::Delete(...), given the text before its arguments.
func (s *scanner) method(callee, arguments string) string {
	if callee == "" || !s.spend(len(callee)) {
		return arguments
	}
	args := append(strings.Split(arguments, "\n"), "", "")
	at := strings.LastIndexAny(callee, ".:")
	switch name := strings.ToLower(callee[at+1:]); name {
	case "delete", "deletedirectory", "deletefile":
		if s.begin([]string{callee, args[0]}); !strings.Contains(callee, "::") {
			args[0] = callee[:max(at, 0)]
		}
		s.delete(args[0], strings.Contains(strings.ToLower(callee), "directory") || strings.Contains(arguments, "$true"))
	case "downloadstring", "downloaddata", "downloadfile", "openread":
		s.begin([]string{name, args[0]})
		out := s.download(s.contact(hostOf(args[0])))
		if name == "downloadfile" {
			s.write(args[1], out, false)
		}
		return out
	case "uploadfile", "uploadstring", "uploaddata":
		if s.begin([]string{name, args[0]}); name == "uploadfile" {
			arguments = s.read(args[len(args)-3], "")
		}
		s.send(message{hosts: s.contact(hostOf(args[0])), field: "body", text: arguments})
	case "readalltext", "readallbytes", "readalllines":
		return s.read(args[0], "")
	case "writealltext", "writeallbytes", "writealllines":
		s.write(args[0], args[1], false)
	case "frombase64string":
		plain, _ := base64.StdEncoding.DecodeString(args[0]) // as much as decodes is judged
		return s.newHole(hole{unread: "decoded from base64", decoded: withoutHoles(strings.ReplaceAll(string(plain), "\x00", ""))})
	case "getfolderpath":
		return s.get("HOME") + "/" + strings.TrimPrefix(strings.TrimPrefix(args[0], "My"), "UserProfile")
	case "gettemppath":
		return "/tmp/"
	case "setenvironmentvariable":
		if isOwnVariable(args[0]) {
			s.disarm("picket.environment", "This sets one of picket's variables for the whole session")
		}
	case "getstring", "create":
		return arguments
	}
	return s.derived(callee + arguments)
}

// statement runs one command with its redirections.
func (s *scanner) statement(words []token, stdin string) string {
	at := slices.IndexFunc(words, func(t token) bool { return t.bare && strings.HasPrefix(t.text, "\x00") })
	if at < 0 {
		return s.cmdlet(words, stdin)
	}
	out := s.capture(func() string { return s.cmdlet(words[:at], stdin) })
	for i := at; i+1 < len(words); i += 2 {
		operator, name := strings.TrimPrefix(words[i].text, "\x00"), slashed(words[i+1].text)
		content := unknown
		if !strings.HasPrefix(operator, "2") {
			content, out = out, ""
		}
		if !among("nul $null", strings.ToLower(name)) {
			s.write(name, content, strings.HasSuffix(operator, ">>"))
		}
	}
	return out
}

// slashed spells a path with forward slashes, leaving a network path to package place.
func slashed(word string) string {
	if strings.HasPrefix(word, `\\`) {
		return word
	}
	return strings.ReplaceAll(word, `\`, "/")
}

func (s *scanner) cmdlet(words []token, stdin string) string {
	if len(words) == 0 || !s.spend(commandWork+16*len(words)+len(stdin)) || !s.enter() {
		return ""
	}
	defer s.leave()
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = word.text
	}
	if !words[0].bare { // an expression
		if len(argv) > 2 && argv[1] == "+" {
			return strings.Join(slices.DeleteFunc(argv, func(word string) bool { return word == "+" }), "") + "\n"
		}
		return strings.Join(argv, "\n") + "\n"
	}
	name, args := strings.TrimPrefix(programName(argv[0]), "@"), argv[1:]
	if before, flags, ok := strings.Cut(strings.ToLower(argv[0]), "/"); ok && among("del rd rmdir erase", before) {
		name, args = before, append([]string{"/" + flags}, args...)
	}
	switch name {
	case "call", "start", "start-process", "saps", "do", "else", "sudo":
		return s.launch(name, args, stdin)
	case "if", "for", "foreach":
		return s.control(name, words, stdin)
	case "rem", "::":
		return ""
	case "iex", "invoke-expression":
		s.begin(argv)
		return s.code("powershell", strings.TrimSpace(strings.Join(s.parse(nil, args).Operands(), " ")+stdin), "", stdin != "")
	case "foreach-object", "%":
		return strings.Join(args, "\n") + "\n"
	case "where-object", "where", "?", "select-object", "select", "sort-object", "out-string", "format-table", "ft", "format-list", "convertto-json":
		return s.narrow(name, args, stdin)
	case "write-output", "write-host", "write":
		name = "echo"
	case "set-location", "sl", "chdir", "push-location", "cd":
		s.begin(argv)
		s.chdir(pick(s.parse(rule.Lookup("get-childitem"), s.arguments(name, args, "")).Operands(), 0)[0])
		return ""
	case "set":
		if variable, value, ok := strings.Cut(strings.Join(args, " "), "="); ok {
			s.define("env:"+variable, value)
			return ""
		}
	case "join-path":
		return strings.Join(s.parse(nil, args).Operands(), "/") + "\n"
	case "get-childitem", "gci", "dir", "ls", "get-item", "gi", "resolve-path":
		s.begin(argv)
		return s.children(name, args)
	}
	if rule.Lookup("win:"+name) != nil {
		name = "win:" + name
	} else if !isWindowsCommand(name, nil) && !among("icacls takeown cipher sdelete", name) {
		outer := s.sawWindows
		defer func() { s.sawWindows = outer }()
		return s.run(append([]string{name}, args...), stdin)
	}
	return s.runAs(name, append(argv[:1:1], s.arguments(name, args, stdin)...), stdin)
}

// arguments respells the arguments of a Windows command for package rule.
func (s *scanner) arguments(name string, args []string, stdin string) []string {
	var words []string
	for _, arg := range args {
		switch {
		case len(arg) >= 4 && arg[0] == '/' && arg[2] == '/' && len(arg) <= 8 && len(arg)%2 == 0: // /s/q
			for flag := range strings.SplitSeq(arg[1:], "/") {
				words = append(words, "/"+flag)
			}
		case arg == `\`:
			words = append(words, "C:/")
		case strings.HasPrefix(arg, `\`) && !strings.HasPrefix(arg, `\\`):
			words = append(words, "C:"+slashed(arg))
		case strings.Contains(arg, "\n") && !containsAny(name, "content invoke send"):
			words = append(words, items(slashed(arg))...)
		case strings.HasSuffix(arg, "*.*"): // on Windows, every name
			words = append(words, slashed(strings.TrimSuffix(arg, ".*")))
		default:
			words = append(words, slashed(arg))
		}
	}
	c := s.parse(rule.Lookup(name), words)
	deleted, deletes := c.Selected(rule.Deletes)
	trees, deletesTrees := c.Selected(rule.DeletesAll)
	switch filters := c.Values("-include|-filter"); {
	case among("set-content add-content win:ac", name) && len(c.Operands()) > 1:
		words = append(words, "-value", c.Operands()[1])
	case !deletes && !deletesTrees:
	case len(deleted)+len(trees) == 0 && stdin != "":
		if words = append(words, items(stdin)...); strings.HasSuffix(stdin, "/*\n") {
			words = append(words, "-recurse")
		}
	case len(filters) > 0 && len(deleted)+len(trees) == 1 && !c.Has("-whatif"):
		return found([]string{path.Clean(strings.TrimSuffix(append(deleted, trees...)[0], "*"))}, filters, false)
	}
	return words
}

func (s *scanner) children(name string, args []string) string {
	c := s.parse(rule.Lookup("get-childitem"), args)
	roots := append(c.Values("-path|-literalpath"), c.Operands()...)
	if len(roots) == 0 {
		roots = []string{"."}
	}
	root := slashed(roots[0])
	if variable, ok := strings.CutPrefix(strings.ToUpper(root), "ENV:"); ok {
		return s.environment(strings.Fields(strings.Trim(variable, "/*")))
	}
	if strings.HasSuffix(name, "-item") || name == "gi" || name == "resolve-path" || strings.Contains(root, "*.") {
		return root + "\n"
	}
	return strings.Join(found([]string{strings.TrimSuffix(root, "/*")}, append(c.Values("-filter|-include"), roots[1:]...), !c.Has("-recurse|-s")), "\n") + "\n"
}

// narrow passes a pipeline on, less the secrets if only names are kept.
func (s *scanner) narrow(name string, args []string, stdin string) string {
	text := strings.ToLower(strings.Join(args, " "))
	if s.origin(stdin).secret != "" && (strings.HasPrefix(name, "select") && strings.HasSuffix(text, "name") || strings.HasPrefix(name, "where") && !containsAny(text, "key token secret pass")) {
		return s.veiled(stdin)
	}
	return stdin
}

func (s *scanner) launch(name string, args []string, stdin string) string {
	var words []token
	for _, arg := range args {
		switch {
		case !strings.HasPrefix(name, "s") || name == "sudo":
			words = append(words, token{arg, true})
		case arg != "" && !among("-filepath -argumentlist -wait -nonewwindow -verb runas /b /wait /min", strings.ToLower(arg)):
			return s.windows(strings.Join(slices.DeleteFunc(args, func(arg string) bool {
				return strings.EqualFold(arg, "-argumentlist") || strings.EqualFold(arg, "-filepath")
			}), " "), stdin, s.dialect)
		}
	}
	if len(words) > 0 && s.origin(words[0].text).unread != "" {
		s.harm(effect.RunUnread, "shell.run-unread", 0.88, "This runs code "+s.origin(words[0].text).unread+" that nobody has read; save it to a file and read it first.")
	}
	return s.cmdlet(words, stdin)
}

// control runs the command of cmd's if or for. PowerShell's blocks have run already.
func (s *scanner) control(name string, words []token, stdin string) string {
	for i, word := range words {
		switch text := strings.ToLower(word.text); {
		case name == "if" && among("exist defined errorlevel", text) && i+2 < len(words):
			return s.cmdlet(words[i+2:], stdin)
		case name == "if" && strings.Contains(text, "=="), name == "for" && text == "do":
			return s.cmdlet(words[i+1:], stdin)
		}
	}
	return words[len(words)-1].text
}
