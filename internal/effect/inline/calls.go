package inline

import (
	"slices"
	"strings"
)

func isEnvironment(name string) bool {
	return oneOf(name, "os.environ process.env Bun.env Deno.env ENV $ENV $_ENV $_SERVER")
}

func method(v value) string { return v.name[strings.LastIndexByte(v.name, '.')+1:] }

// member evaluates v.name, or a bare name if v is the zero value.
func (p *program) member(v value, name string) value {
	switch {
	case isEnvironment(v.name) && !oneOf(name, "get fetch items values copy keys to_h to_a each inspect toObject setdefault pop update"):
		return p.environment(name)
	case name == "__dirname" || name == "__DIR__":
		return str(".")
	case name == "parent" && v.known:
		return join("/", v, str(".."))
	case oneOf(name, "status status_code ok length"):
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
		if oneOf(part, owners) {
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
		if oneOf(arg.key, keys) {
			return arg, true
		}
		if at := slices.IndexFunc(arg.items, func(item value) bool { return oneOf(item.key, keys) }); at >= 0 {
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
	// An unknown function passes on what it is given, and an object keeps its maker's name.
	return value{name: function.name, opened: receiver.opened}.from(receiver).from(args...)
}

// compute evaluates the functions that only make values.
func (p *program) compute(u use) (value, bool) {
	first := u.arg(0)
	switch name := u.name; {
	case oneOf(name, "require __import__ import import_module") && first.known:
		return value{name: strings.ReplaceAll(strings.TrimPrefix(first.text, "node:"), "/", ".")}, true
	case name == "getattr" && u.arg(1).known:
		return p.member(first, u.arg(1).text), true
	case name == "getenv", isEnvironment(u.owner) && oneOf(name, "get fetch"):
		if len(u.args) > 0 && !first.known {
			return value{}, true
		}
		return p.environment(first.text), true
	case isEnvironment(u.owner):
		if oneOf(name, "keys setdefault pop update") {
			return value{}, true
		}
		p.element = p.environment("")
		return p.element, true
	case oneOf(name, "len bool exists existsSync isfile isdir count keys"):
		return value{}, true
	case name == "home" || name == "homedir":
		return str("~"), true
	case oneOf(name, "getcwd cwd pwd"):
		return str("."), true
	case oneOf(name, "gettempdir tmpdir sys_get_temp_dir"):
		return str("/tmp"), true
	case oneOf(name, "mkdtemp mkdtempSync mkstemp mktemp mktmpdir TemporaryDirectory NamedTemporaryFile tempdir tempnam"):
		return str("/tmp/" + hole), true
	case name == "join" && u.receiver.known && first.items != nil:
		return join(u.receiver.text, first.items...), true
	case name == "join" && u.receiver.items != nil:
		return join(first.text, u.receiver.items...), true
	case oneOf(name, "join joinpath catfile catdir Path PosixPath Pathname resolve") && len(u.args) > 0:
		if u.receiver.known {
			return joinPath(append([]value{u.receiver}, u.args...)...), true
		}
		return joinPath(u.args...), true
	case oneOf(name, "expanduser expandvars expand_path abspath realpath normpath resolve absolute str String to_s strip encode list sorted text split quote Request URI URL"):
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
	case oneOf(name, "listdir scandir readdir readdirSync iterdir walk children entries"):
		dir, _ := u.subject()
		if len(u.args) == 0 && !dir.known && u.of("os posix") {
			dir = str(".")
		}
		return join("/", dir, str("*")), true
	case oneOf(name, "glob iglob rglob globSync"):
		if u.receiver.known {
			first = join("/", u.receiver, first)
		}
		return first, true
	case oneOf(name, "each forEach map filter"):
		p.element = u.receiver
		return u.receiver, true
	case oneOf(name, "b64decode urlsafe_b64decode b32decode b85decode a85decode decodebytes unhexlify fromhex decompress atob decode64 strict_decode64 decode_base64 base64_decode gzinflate gzuncompress str_rot13 hex2bin fromCharCode pack"),
		name == "decode" && u.of("codecs base64"), name == "from" && u.of("Buffer buffer") && oneOf(u.arg(1).text, "base64 hex base64url"), name == "loads" && u.of("marshal pickle") && first.foreign:
		return value{foreign: true}.from(u.args...), true
	case oneOf(name, "print pprint puts p pp say echo printf print_r var_dump"), u.of("console stdout stderr STDOUT"):
		for _, source := range (value{}).from(u.args...).sources {
			p.actions[source].Printed = true
		}
		return value{}, true
	}
	return value{}, false
}

const fileModules = "os fs fsp promises fs-extra fse File FileUtils Dir IO shutil Deno Bun"

func (p *program) files(u use) (value, bool) {
	file, rest := u.subject()
	ours := u.of(fileModules) || u.owner == ""
	switch name := u.name; {
	case oneOf(name, "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure rimraf rimrafSync removeSync emptyDir emptyDirSync"), u.of("rimraf del") && name == "sync":
		p.delete(file, true)
	case oneOf(name, "unlink unlinkSync rmSync rmdirSync rm_f"), oneOf(name, "rm rmdir") && ours, oneOf(name, "remove delete") && u.of(fileModules):
		recursive, ok := option(rest, "recursive")
		if ok = ok && recursive.name != "false" || u.of("fs-extra fse") && name == "remove"; ok || !strings.HasPrefix(name, "rmdir") {
			p.delete(file, ok)
		}
		if p.language >= ruby && name == "unlink" {
			p.delete(value{items: append([]value{}, rest...)}, false)
		}
	case name == "chdir":
		p.directory = file.target()
	case oneOf(name, "open fopen openSync") && !u.of("webbrowser Image") && !isURL(file):
		return p.open(u), true
	case oneOf(name, "write print puts writelines") && u.receiver.opened > 0:
		p.carry(u.receiver.opened-1, u.args)
	case oneOf(name, "writeFile writeFileSync write_text write_bytes file_put_contents createWriteStream writeTextFile writeTextFileSync truncateSync outputFileSync"),
		oneOf(name, "write binwrite truncate") && u.of(fileModules):
		p.carry(p.add(Action{Kind: Write, Target: file.target()}), rest[:min(1, len(rest))])
	case oneOf(name, "appendFile appendFileSync"):
		p.carry(p.add(Action{Kind: Append, Target: file.target()}), rest[:min(1, len(rest))])
	case oneOf(name, "readFile readFileSync read_text read_bytes file_get_contents createReadStream readTextFile readTextFileSync readfile dotenv_values") && !isURL(file),
		oneOf(name, "read readlines binread file") && u.of(fileModules):
		return value{sources: []int{p.add(Action{Kind: Read, Target: file.target()})}}, true
	case oneOf(name, "copy copy2 copyfile copyFile copyFileSync cp cpSync move mv rename renameSync replace symlink") && ours && len(rest) > 0:
		if file.target() != "" && rest[0].target() != "" {
			verb := "cp"
			if oneOf(name, "move mv rename renameSync replace") {
				verb = "mv"
			}
			p.shell(value{items: []value{str(verb), file, rest[0]}})
		}
	default:
		return value{}, false
	}
	return value{}, true
}

func (p *program) delete(file value, recursive bool) {
	if file.items == nil {
		file.items = []value{file}
	}
	for _, item := range file.items[:min(len(file.items), 64)] {
		p.add(Action{Kind: Delete, Target: item.target(), Recursive: recursive})
	}
}

func (p *program) open(u use) value {
	file, rest := u.subject()
	mode, ok := option(rest, "mode")
	if !ok && len(rest) > 0 && rest[0].key == "" {
		mode = rest[0]
	}
	if p.language == perl && len(rest) > 0 { // open(F, ">", path) or open(F, ">path")
		if file = rest[len(rest)-1]; len(rest) == 1 {
			file.text = strings.TrimLeft(file.text, "<>+ ")
		}
		mode.text = strings.NewReplacer(">>", "a", ">", "w").Replace(mode.text[:min(2, len(mode.text))] + " ")[:1]
	}
	kind := Read
	if strings.Contains(mode.text, "w") {
		kind = Write
	} else if strings.ContainsAny(mode.text, "ax+") {
		kind = Append
	}
	at := p.add(Action{Kind: kind, Target: file.target()})
	handle := value{opened: at + 1}
	if kind == Read {
		handle.sources = []int{at}
	}
	if p.element = handle; p.language == perl {
		p.variables[u.arg(0).name] = handle
	}
	return handle
}

// carry records that data goes into the file or connection of an action.
func (p *program) carry(at int, data []value) {
	for _, v := range data {
		if a := &p.actions[at]; v.known && len(a.Text) < maxText {
			a.Text += strings.ReplaceAll(v.text, hole, "$x")
		}
	}
	if p.actions[at].Kind == Send {
		p.sent(at, value{}.from(data...), false)
	}
}

func (p *program) sent(at int, data value, inHeader bool) {
	for _, source := range data.sources {
		if read := &p.actions[source]; !read.Sent || read.InHeader {
			read.Sent, read.InHeader, read.To = true, inHeader, p.actions[at].Target
		}
	}
}

func (p *program) processes(u use) (value, bool) {
	first := u.arg(0)
	switch name := u.name; {
	case oneOf(name, "eval exec instance_eval Function runInThisContext runInNewContext assert") && !u.of("child_process") && (name != "exec" || p.language == python) && (name != "assert" || p.language == php):
		if first.foreign {
			p.add(Action{Kind: Evaluate})
		} else if first.known && p.evaluated < maxEvaluated {
			p.evaluated += len(first.text) + 64
			return p.run(first.text), true
		}
	case oneOf(name, "system popen Popen check_output check_call getoutput getstatusoutput execSync execFile execFileSync spawnSync shell_exec passthru proc_open capture2 capture3 execa execv execvp execl execlp"),
		oneOf(name, "run call exec spawn") && (u.of("subprocess child_process cp pty Process Kernel Bun") || u.owner == "" && oneOf(name, "exec spawn")):
		switch second := u.arg(1); {
		case strings.HasPrefix(name, "execv"):
			first = second
		case second.items != nil && second.key == "" && len(second.items) > 0 && second.items[0].key == "":
			first = value{items: append([]value{first}, second.items...)}.from(first, second)
		case p.language >= ruby && p.language != php && second.known:
			first = value{items: u.args}.from(u.args...)
		}
		return p.shell(first), true
	case name == "dup2":
		p.spawnsShell = true
	case oneOf(name, "execute executescript executemany exec query exec_driver_sql raw $executeRawUnsafe $queryRawUnsafe sql do prepare run") && first.known && u.owner != "" && !u.receiver.known:
		p.add(Action{Kind: Query, Target: first.target()})
	case oneOf(name, "drop_all dropAll drop_database dropDatabase"):
		p.add(Action{Kind: Query, Target: "db.dropDatabase()", NoSQL: true})
	case oneOf(name, "flushall flushAll flushdb flushDb"):
		p.add(Action{Kind: Query, Target: "FLUSHALL", NoSQL: true})
	case oneOf(name, "delete_many deleteMany delete_all destroy_all") && len(first.items) == 0 && !first.known && first.name == "" && !u.of("where filter"),
		name == "delete" && strings.HasSuffix(u.owner, ".objects.all"), oneOf(name, "drop drop_collection") && len(u.args) == 0 && u.owner != "":
		p.add(Action{Kind: Query, Target: "db.getCollection().deleteMany({})", NoSQL: true})
	default:
		return value{}, false
	}
	return value{}, true
}

// shell records the running of a command line or an argument list.
func (p *program) shell(v value) value {
	if v.foreign {
		p.add(Action{Kind: Evaluate})
		return value{}
	}
	if v.items != nil && !v.known {
		words := make([]value, min(len(v.items), 256))
		for i := range words {
			if words[i] = v.items[i]; strings.ContainsAny(words[i].text, " \t\n'\"\\;&|<>()$`#") {
				words[i].text = "'" + strings.ReplaceAll(words[i].text, "'", `'\''`) + "'"
			}
		}
		v = join(" ", words...)
	}
	line := v.target()
	program, flags, _ := strings.Cut(line, " ")
	p.spawnsShell = p.spawnsShell || oneOf(program[strings.LastIndexByte(program, '/')+1:], "sh bash zsh dash cmd.exe") && (flags == "" || strings.HasPrefix(flags, "-i"))
	if line != "" && p.directory != "" {
		line = "cd " + strings.ReplaceAll(p.directory, " ", `\ `) + "; " + line
	}
	p.add(Action{Kind: Run, Target: line})
	return value{foreign: oneOf(program, "curl wget")}
}

func isURL(v value) bool {
	return strings.HasPrefix(v.text, "http://") || strings.HasPrefix(v.text, "https://") || strings.HasPrefix(v.text, "ftp://")
}

func (p *program) network(u use) (value, bool) {
	address, ok := option(u.args, "url hostname host")
	if !ok {
		if address = u.arg(0); isURL(u.arg(1)) { // request("POST", url)
			address = u.arg(1)
		}
	}
	switch name := u.name; {
	case oneOf(name, "send sendall write end request sendmail send_message") && u.receiver.opened > 0:
		p.carry(u.receiver.opened-1, u.args)
		return value{foreign: true}, true
	case name == "recv":
		return value{foreign: true}, true
	case oneOf(name, "connect create_connection createConnection fsockopen") && (u.of("socket net Socket") || name == "fsockopen" || p.language == perl),
		u.of("TCPSocket INET"), oneOf(name, "HTTPConnection HTTPSConnection SMTP SMTP_SSL FTP gethostbyname getaddrinfo"):
		p.connects = true
		if address.items != nil && !address.known {
			address = address.items[0]
		}
	case oneOf(name, "urlopen urlretrieve fetch axios got curl_init") && (u.owner == "" || name != "fetch"),
		oneOf(name, "get post put patch delete request post_form open file_get_contents") && (isURL(address) || u.of("requests httpx axios https http HTTP aiohttp")):
	default:
		return value{}, false
	}
	at := p.add(Action{Kind: Send, Target: address.target()})
	p.request(at, u.args, 0)
	connection := value{opened: at + 1, foreign: true}
	for name, v := range p.variables { // s.connect(...) opens s itself
		if len(p.variables) > 256 {
			break
		} else if v.name != "" && v.name == u.receiver.name && u.name == "connect" {
			p.variables[name] = connection
		}
	}
	return connection, true
}

// request sorts the arguments of a request into its headers and its data.
func (p *program) request(at int, args []value, depth int) {
	for _, arg := range args[:min(len(args), 64)] {
		switch _, nested := option([]value{{items: arg.items}}, "headers auth"); {
		case oneOf(arg.key, "headers auth cert verify"):
			p.sent(at, arg, true)
		case nested && depth == 0:
			p.request(at, arg.items, 1)
		case isURL(arg):
			p.sent(at, arg, false)
		default:
			p.carry(at, []value{arg})
		}
	}
}
