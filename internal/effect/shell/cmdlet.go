package shell

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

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
		case strings.Contains(arg, "\n") && !spell.Within(name, "content invoke send"):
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
	if s.origin(stdin).secret != "" && (strings.HasPrefix(name, "select") && strings.HasSuffix(text, "name") || strings.HasPrefix(name, "where") && !spell.Within(text, "key token secret pass")) {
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
