package inline

import (
	"cmp"
	"slices"
	"strings"

	"picket/internal/effect/spell"
)

func isEnvironment(name string) bool {
	return spell.In(name, "os.environ process.env Bun.env Deno.env ENV $ENV $_ENV $_SERVER")
}

// few are the lengths of a secret's start that give nothing away.
const few = "2 3 4 5 6 7 8 10"

// readsEnvironment reports whether v is the value of one variable.
func (p *program) readsEnvironment(v value) bool {
	return len(v.sources) == 1 && p.actions[v.sources[0]].Kind == ReadEnv && p.actions[v.sources[0]].Target != ""
}

func method(v value) string { return v.name[strings.LastIndexByte(v.name, '.')+1:] }

// member evaluates v.name, or a bare name if v is the zero value.
func (p *program) member(v value, name string) value {
	switch {
	case isEnvironment(v.name) && !spell.In(name, "get fetch items values copy keys to_h to_a each inspect toObject setdefault pop update"):
		return p.environment(name)
	case name == "__dirname" || name == "__DIR__":
		return str(".")
	case name == "parent" && v.known:
		return join("/", v, str(".."))
	case spell.In(name, "status status_code ok length"):
		return value{}
	case v.name != "" && len(v.name) < 200:
		name = v.name + "." + name
	case v.known || v.sources != nil || v.foreign || v.opened > 0 || v.items != nil:
		name = "." + name
	}
	return value{name: name}.from(v)
}

func (p *program) environment(name string) value {
	switch name {
	case "HOME", "USERPROFILE":
		return str("~")
	case "TMPDIR", "TEMP", "TMP":
		return str("/tmp")
	case "PWD":
		return str(".")
	}
	return value{sources: []int{p.add(Action{Kind: ReadEnv, Target: name})}}
}

// A use is one call: function's last name, what stands before it, and its arguments.
type use struct {
	name, owner string
	receiver    value
	args        []value
}

func (u use) arg(i int) value {
	if i < len(u.args) {
		return u.args[i]
	}
	return value{}
}

func (u use) of(owners string) bool {
	for part := range strings.SplitSeq(u.owner, ".") {
		if spell.In(part, owners) {
			return true
		}
	}
	return false
}

// subject is the path that a file operation is about: a path object's own, or the first argument.
func (u use) subject() (path value, rest []value) {
	if u.receiver.known || len(u.args) == 0 {
		return u.receiver, u.args
	}
	return u.args[0], u.args[1:]
}

// option finds a keyword argument, or a key in a map of options.
func option(args []value, keys string) (value, bool) {
	for _, arg := range args {
		if spell.In(strings.ToLower(arg.key), keys) {
			return arg, true
		}
		if at := slices.IndexFunc(arg.items, func(item value) bool { return spell.In(strings.ToLower(item.key), keys) }); at >= 0 {
			return arg.items[at], true
		}
	}
	return value{}, false
}

func (p *program) call(function, receiver value, args []value) value {
	name := method(function)
	u := use{name: name, owner: strings.TrimSuffix(strings.TrimSuffix(function.name, name), "."), receiver: receiver, args: args}
	if function.name == "."+name {
		u.owner = "value"
	}
	for _, handle := range [...]func(use) (value, bool){p.compute, p.files, p.processes, p.network} {
		if v, ok := handle(u); ok {
			return v
		}
	}
	if earlier, own := p.passed[function.name]; own {
		p.passed[function.name] = alternatives(earlier, args)
	}
	// An unknown function passes on what it is given, and an object keeps its maker's name.
	given := value{}.from(args...)
	given.veiled = given.veiled || !spell.In(name, "dumps dump stringify dict repr format sprintf pformat inspect load loads parse b64encode btoa from entries values join json_encode")
	return value{name: function.name, opened: receiver.opened}.from(receiver, given)
}

// alternatives merges the arguments of two calls, as a list for each parameter.
func alternatives(earlier, args []value) []value {
	args = slices.Clone(args)
	for i, old := range earlier[:min(len(earlier), len(args))] {
		if old.items == nil {
			old.items = []value{old}
		}
		if len(old.items) < 16 {
			args[i].items = append(slices.Clip(old.items), args[i])
		}
	}
	return args
}

// compute evaluates the functions that only make values.
func (p *program) compute(u use) (value, bool) {
	first := u.arg(0)
	switch name := u.name; {
	case spell.In(name, "require __import__ import import_module") && first.known:
		return value{name: strings.ReplaceAll(strings.TrimPrefix(first.text, "node:"), "/", ".")}, true
	case name == "getattr" && u.arg(1).known:
		return p.member(first, u.arg(1).text), true
	case name == "getenv", isEnvironment(u.owner) && spell.In(name, "get fetch"):
		if len(u.args) > 0 && !first.known {
			return value{}, true
		}
		return p.environment(first.text), true
	case isEnvironment(u.owner):
		if spell.In(name, "keys setdefault pop update") {
			return value{}, true
		}
		p.element = p.environment("")
		return p.element, true
	case spell.In(name, "list sorted set") && first.mapping:
		return value{}, true
	case spell.In(name, "endswith endsWith") && first.known && strings.HasSuffix(u.receiver.text, "*"):
		// From here on the name stands for the files that pass the test, unless those are skipped.
		if rest := p.lexer.rest; !p.negated && !strings.Contains(rest[:min(len(rest), 40)], "continue") {
			p.variables[u.receiver.variable] = join("", u.receiver, first)
		}
		return value{}, true
	case spell.In(name, "slice substring substr") && first.name == "0" && spell.In(u.arg(1).name, few) && p.readsEnvironment(u.receiver):
		return value{}, true
	case name == "dirname":
		return join("/", first, str("..")), true
	case name == "client" && u.of("boto3") && first.known:
		return value{name: "boto3." + first.text}, true
	case name == "sprintf":
		return format(first, u.args[min(1, len(u.args)):]...), true
	case spell.In(name, "len bool exists existsSync isfile isdir count keys"):
		return value{}, true
	case name == "home" || name == "homedir":
		return str("~"), true
	case spell.In(name, "getcwd cwd pwd"):
		return str("."), true
	case spell.In(name, "gettempdir tmpdir sys_get_temp_dir"):
		return str("/tmp"), true
	case spell.In(name, "mkdtemp mkdtempSync mkstemp mktemp mktmpdir TemporaryDirectory NamedTemporaryFile tempdir tempnam"):
		return str("/tmp/" + hole), true
	case name == "join" && u.receiver.known && first.items != nil:
		return join(u.receiver.text, first.items...), true
	case name == "join" && u.receiver.items != nil:
		return join(first.text, u.receiver.items...), true
	case len(u.args) > 0 && (spell.In(name, "join joinpath catfile catdir Path PosixPath Pathname resolve") || u.owner == "Pathname"):
		if u.receiver.known {
			return joinPath(append([]value{u.receiver}, u.args...)...), true
		}
		return joinPath(u.args...), true
	case spell.In(name, "expanduser expandvars expand_path abspath realpath normpath resolve absolute str String to_s strip encode list sorted text split quote Request URI URL"):
		v, _ := u.subject()
		if u.receiver.sources != nil || u.receiver.foreign {
			v = u.receiver
		}
		v.key, v.name = "", ""
		if name == "Request" {
			v.items = u.args
		}
		return v.from(u.args...), true
	case name == "format" && u.receiver.known:
		return format(u.receiver, u.args...), true
	case spell.In(name, "listdir scandir readdir readdirSync iterdir walk children entries"):
		dir, _ := u.subject()
		if len(u.args) == 0 && !dir.known && u.of("os posix") {
			dir = str(".")
		}
		return join("/", dir, str("*")), true
	case spell.In(name, "glob iglob rglob globSync"):
		if u.receiver.known {
			first = join("/", u.receiver, first)
		}
		return first, true
	case spell.In(name, "each forEach map array_map filter then"):
		if p.element = u.receiver; len(u.args) == 2 {
			p.element = u.args[1]
		}
		all := p.element
		// The callback may be a function's name.
		if callback := cmp.Or(first.name, first.text); callback != "" && !spell.In(callback[strings.LastIndexByte(callback, '.')+1:], "each forEach map array_map filter then") {
			p.call(value{name: callback}, value{}, []value{all})
		}
		return all, true
	case spell.In(name, "b64decode urlsafe_b64decode b32decode b85decode a85decode decodebytes unhexlify fromhex decompress atob decode64 strict_decode64 decode_base64 base64_decode gzinflate gzuncompress str_rot13 hex2bin fromCharCode chr pack"),
		name == "decode" && u.of("codecs base64"), name == "from" && u.of("Buffer buffer") && spell.In(u.arg(1).text, "base64 hex base64url"), name == "loads" && u.of("marshal pickle") && first.foreign:
		return value{foreign: true}.from(u.args...), true
	case spell.In(name, "print pprint puts p pp say echo printf print_r var_dump"), u.of("console stdout stderr STDOUT"):
		for _, arg := range u.args {
			for _, source := range arg.sources {
				p.actions[source].Printed = p.actions[source].Printed || !arg.veiled
			}
		}
		return value{}, true
	}
	return value{}, false
}
