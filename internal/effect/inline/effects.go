package inline

import (
	"strconv"
	"strings"

	"picket/internal/effect/spell"
)

const fileModules = "os fs fsp promises fs-extra fse File FileUtils Dir IO shutil Deno Bun"

func (p *program) files(u use) (value, bool) {
	file, rest := u.subject()
	ours := u.of(fileModules) || u.owner == ""
	switch name := u.name; {
	case spell.In(name, "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure rimraf rimrafSync removeSync emptyDir emptyDirSync"), u.of("rimraf del") && name == "sync":
		p.delete(file, true)
	case spell.In(name, "unlink unlinkSync rmSync rmdirSync rm_f"), spell.In(name, "rm rmdir") && ours, spell.In(name, "remove delete") && u.of(fileModules):
		recursive, ok := option(rest, "recursive")
		if ok = ok && recursive.name != "false" || u.of("fs-extra fse") && name == "remove"; ok || !strings.HasPrefix(name, "rmdir") {
			p.delete(file, ok)
		}
		if p.language >= ruby && name == "unlink" {
			p.delete(value{items: append([]value{}, rest...)}, false)
		}
	case spell.In(name, "truncate truncateSync") && u.of(fileModules) && file.target() != "":
		p.shell(value{items: []value{str("truncate"), str("-s0"), file}})
	case spell.In(name, "chmod chmodSync") && len(rest) > 0 && file.target() != "" && strings.HasPrefix(rest[0].name, "0"):
		p.shell(value{items: []value{str("chmod"), str(strings.TrimLeft(rest[0].name, "0o")), file}})
	case name == "dotenv_values" && len(u.args) == 0:
		return value{sources: []int{p.add(Action{Kind: Read, Target: ".env"})}}, true
	case name == "chdir":
		p.directory = file.target()
	case spell.In(name, "open fopen openSync") && !u.of("webbrowser Image TCPSocket") && !isURL(file):
		return p.open(u), true
	case spell.In(name, "write print puts writelines") && u.receiver.opened > 0:
		p.carry(u.receiver.opened-1, u.args)
	case spell.In(name, "writeFile writeFileSync write_text write_bytes file_put_contents createWriteStream writeTextFile writeTextFileSync outputFileSync"),
		spell.In(name, "write binwrite") && u.of(fileModules):
		p.carry(p.add(Action{Kind: Write, Target: file.target()}), rest[:min(1, len(rest))])
	case spell.In(name, "appendFile appendFileSync"):
		p.carry(p.add(Action{Kind: Append, Target: file.target()}), rest[:min(1, len(rest))])
	case spell.In(name, "readFile readFileSync read_text read_bytes file_get_contents createReadStream readTextFile readTextFileSync readfile dotenv_values") && !isURL(file),
		spell.In(name, "read readlines binread file") && u.of(fileModules):
		return value{sources: []int{p.add(Action{Kind: Read, Target: file.target()})}}, true
	case spell.In(name, "copy copy2 copyfile copyFile copyFileSync cp cpSync move mv rename renameSync replace symlink") && ours && len(rest) > 0:
		if file.target() != "" && rest[0].target() != "" {
			verb := "cp"
			if spell.In(name, "move mv rename renameSync replace") {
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
	force, _ := option(u.args, "force")
	switch name := u.name; {
	case spell.In(name, "eval exec instance_eval Function runInThisContext runInNewContext assert") && !u.of("child_process") && (name != "exec" || p.language == python) && (name != "assert" || p.language == php):
		if first.foreign {
			p.add(Action{Kind: Evaluate})
		} else if first.known && p.evaluated < maxEvaluated {
			p.evaluated += len(first.text) + 64
			return p.run(first.text), true
		}
	case spell.In(name, "system popen Popen check_output check_call getoutput getstatusoutput execSync execFile execFileSync spawnSync shell_exec passthru proc_open capture2 capture3 execa execv execvp execl execlp"),
		spell.In(name, "run call exec spawn") && (u.of("subprocess child_process cp pty Process Kernel Bun") || u.owner == "" && spell.In(name, "exec spawn")):
		switch second := u.arg(1); {
		case strings.HasPrefix(name, "execv"):
			first = second
		case second.items != nil && second.key == "" && len(second.items) > 0 && second.items[0].key == "":
			first = value{items: append([]value{first}, second.items...)}.from(first, second)
		case p.language >= ruby && p.language != php && second.known:
			first = value{items: u.args}.from(u.args...)
		}
		return p.shell(first), true
	case strings.HasPrefix(u.owner, "boto3.") && strings.Count(u.owner, ".") == 1 && strings.Contains(name, "_"): // the command line has the same operations
		p.shell(value{items: []value{str("aws"), str(u.owner[len("boto3."):]), str(strings.ReplaceAll(name, "_", "-"))}})
	case name == "dup2":
		p.spawnsShell = true
	case spell.In(name, "execute executescript executemany exec query exec_driver_sql raw $executeRawUnsafe $queryRawUnsafe sql do prepare run") && first.known && u.owner != "" && !u.receiver.known:
		p.add(Action{Kind: Query, Target: first.target()})
	case spell.In(name, "drop_all dropAll drop_database dropDatabase"), name == "sync" && force.name == "true": // Sequelize drops every table first
		p.add(Action{Kind: Query, Target: "db.dropDatabase()", NoSQL: true})
	case spell.In(name, "delete_index delete_collection deleteCollection delete_table delete_bucket delete_database delete_dataset delete_repo") && first.known && u.owner != "":
		p.add(Action{Kind: Query, Target: "db.getCollection(" + strconv.Quote(first.target()) + ").drop()", NoSQL: true})
	case spell.In(name, "flushall flushAll flushdb flushDb"):
		p.add(Action{Kind: Query, Target: "FLUSHALL", NoSQL: true})
	case spell.In(name, "delete_many deleteMany delete_all destroy_all") && len(first.items) == 0 && !first.known && first.name == "" && !u.of("where filter"),
		name == "truncate" && p.language == php && len(u.args) == 0 && u.owner != "",
		name == "delete" && strings.HasSuffix(u.owner, ".objects.all"), spell.In(name, "drop drop_collection") && len(u.args) == 0 && u.owner != "":
		p.add(Action{Kind: Query, Target: "db.getCollection().deleteMany({})", NoSQL: true})
	default:
		return value{}, false
	}
	return value{}, true
}

// shell records the running of a command line or an argument list.
func (p *program) shell(v value) value {
	if v.foreign || len(v.text) == maxText+len(hole) { // join cut it short
		p.add(Action{Kind: Evaluate})
		return value{}
	}
	if v.items != nil && !v.known {
		words := make([]value, min(len(v.items), 256))
		for i := range words {
			if words[i] = v.items[i]; strings.ContainsAny(words[i].text, " \t\n'\"\\;&|<>()$`#") {
				words[i].text = spell.Quote(words[i].text)
			}
		}
		v = join(" ", words...)
	}
	line := v.target()
	program, flags, _ := strings.Cut(line, " ")
	p.spawnsShell = p.spawnsShell || spell.In(program[strings.LastIndexByte(program, '/')+1:], "sh bash zsh dash cmd.exe") && (flags == "" || strings.HasPrefix(flags, "-i"))
	if line != "" && p.directory != "" {
		line = "cd " + strings.ReplaceAll(p.directory, " ", `\ `) + "; " + line
	}
	p.add(Action{Kind: Run, Target: line})
	return value{foreign: spell.In(program, "curl wget")}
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
	case spell.In(name, "send sendall write end request sendmail send_message") && u.receiver.opened > 0:
		p.carry(u.receiver.opened-1, u.args)
		return value{foreign: true}, true
	case name == "recv":
		return value{foreign: true}, true
	case spell.In(name, "connect create_connection createConnection fsockopen") && (u.of("socket net Socket") || name == "fsockopen" || p.language == perl),
		u.of("TCPSocket INET"), spell.In(name, "HTTPConnection HTTPSConnection SMTP SMTP_SSL FTP gethostbyname getaddrinfo"):
		p.connects = true
		if address.items != nil && !address.known {
			address = address.items[0]
		}
	case spell.In(name, "urlopen urlretrieve fetch axios got curl_init") && (u.owner == "" || name != "fetch"),
		spell.In(name, "get post put patch delete request post_form open file_get_contents") && (isURL(address) || u.of("requests httpx axios https http HTTP aiohttp")):
	default:
		return value{}, false
	}
	if method, _ := option(u.args, "method"); (u.name == "delete" || method.text == "DELETE") && isURL(address) {
		p.shell(value{items: []value{str("curl"), str("-XDELETE"), str(address.text)}})
	}
	at := p.add(Action{Kind: Send, Target: address.target()})
	p.request(at, u.args, 0)
	connection := value{opened: at + 1, foreign: true}
	if u.name == "connect" { // it opens the socket itself
		p.variables[u.receiver.variable] = connection
	}
	return connection, true
}

// request sorts the arguments of a request into its headers and its data.
func (p *program) request(at int, args []value, depth int) {
	for _, arg := range args[:min(len(args), 64)] {
		switch _, nested := option([]value{{items: arg.items}}, "headers auth"); {
		case spell.In(strings.ToLower(arg.key), "headers auth cert verify"):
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
