package install

import (
	"cmp"
	"slices"
	"strings"

	"picket/internal/install/edit"
)

// serverKeys are the keys under which clients list MCP servers.
var serverKeys = []string{"mcpServers", "servers", "mcp_servers", "mcp", "context_servers"}

// A serverList is a table of servers, and the same table in the backup.
type serverList struct{ now, old *edit.Node }

func serverLists(root, old *edit.Node) (lists []serverList) {
	for _, key := range serverKeys {
		list := serverList{root.Get(key), old.Get(key)}
		if inner := list.now.Get("servers"); key == "mcp" && inner != nil && inner.Get("type").Kind() != edit.String {
			list = serverList{inner, list.old.Get("servers")} // VS Code's settings
		}
		if list.now != nil {
			lists = append(lists, list)
		}
	}
	// Claude Code's "local" scope.
	oldProjects := byName(old.Get("projects"))
	for _, project := range root.Get("projects").Items() {
		if list := project.Get("mcpServers"); list != nil {
			lists = append(lists, serverList{list, oldProjects[project.Name].Get("mcpServers")})
		}
	}
	return lists
}

func byName(object *edit.Node) map[string]*edit.Node {
	members := map[string]*edit.Node{}
	for _, member := range object.Items() {
		members[member.Name] = member
	}
	return members
}

// A server is one entry of a list.
type server struct {
	*edit.Node
	command, args *edit.Node
	// words are the command and its arguments. A remote server has none.
	words []*edit.Node
}

func readServer(n *edit.Node) server {
	s := server{Node: n, command: n.Get("command"), args: n.Get("args")}
	if s.command.Kind() == edit.Array {
		s.words = s.command.Items()
	} else if s.command != nil {
		s.words = slices.Concat([]*edit.Node{s.command}, s.args.Items())
	}
	return s
}

func (s server) word(i int) string {
	if i >= len(s.words) {
		return ""
	}
	return s.words[i].Text()
}

func (s server) has(word string) bool {
	return slices.ContainsFunc(s.words, func(n *edit.Node) bool { return n.Text() == word })
}

func (s *Setup) runsPicket(entry server) bool {
	return s.isPicket(entry.word(0), entry.word(1) == "proxy" && entry.word(2) == "--server")
}

func (s *Setup) wrapped(entry server) bool {
	return s.runsPicket(entry) && (entry.word(1) == "proxy" || entry.has("--"))
}

func (e *editor) wrapServers(root *edit.Node, remote bool) error {
	for _, list := range serverLists(root, nil) {
		if err := expect(list.now, edit.Object); err != nil {
			return err
		}
		for _, n := range list.now.Items() {
			entry, obstacle := readServer(n), ""
			switch {
			case e.runsPicket(entry):
				if e.outdates(entry.word(0)) {
					entry.words[0].Set(e.program.path)
				}
			case entry.command != nil:
				obstacle = e.wrapLocal(entry)
			case entry.address() == nil && n.Kind() == edit.Object && n.Get("enabled") == nil:
				obstacle = "it has neither a command nor a url"
			case entry.address() != nil && remote:
				obstacle = e.wrapRemote(entry)
			}
			if obstacle != "" {
				e.plan.note("%s:%v", e.file.path, n.Errorf("server %q is not wrapped: %s", n.Name, obstacle))
			}
		}
	}
	return nil
}

func (e *editor) proxyWords(entry server) []string {
	return slices.Concat([]string{"proxy", "--server", entry.Name}, e.flags)
}

// wrapLocal returns what keeps it from wrapping entry, if anything does.
func (e *editor) wrapLocal(entry server) (obstacle string) {
	if obstacle = entry.localObstacle(); obstacle != "" {
		return obstacle
	}
	front := append(e.proxyWords(entry), "--")
	if entry.command.Kind() == edit.Array {
		entry.command.Prepend(slices.Insert(front, 0, e.program.path)...)
		return ""
	}
	entry.command.Set(e.program.path)
	if front = append(front, entry.word(0)); entry.args == nil {
		entry.command.InsertAfter(edit.Pair{Key: "args", Value: front})
	} else {
		entry.args.Prepend(front...)
	}
	return ""
}

func (s server) localObstacle() string {
	program := s.word(0)
	switch {
	case program == "" || s.words[0].Kind() != edit.String:
		return "its command is not a program's name"
	case s.args != nil && s.args.Kind() != edit.Array:
		return "its args are not a list"
	case strings.Contains(program, " ") && existing(program) == "" && (len(s.words) == 1 || !strings.ContainsAny(program, `/\`)):
		return "its command holds arguments; move them to args"
	case s.Get("sandboxEnabled").Text() == "true":
		return "the proxy could not keep its log inside the sandbox"
	}
	return ""
}

const ownServer = "picket"

// register adds picket's own server, and returns what must be added to root itself.
func (e *editor) register(root *edit.Node) edit.Table {
	list := root.Get(e.servers.key)
	if list.Get(ownServer) != nil {
		return nil
	}
	words := slices.Concat([]string{e.program.path, "mcp"}, e.flags)
	entry := edit.Table{{Key: "command", Value: words[0]}, {Key: "args", Value: words[1:]}}
	if e.servers.oneArray {
		entry = edit.Table{{Key: "command", Value: words}}
	}
	added := edit.Table{{Key: ownServer, Value: slices.Concat(e.servers.options, entry)}}
	if list == nil {
		return edit.Table{{Key: e.servers.key, Value: added}}
	}
	list.Append(added...)
	return nil
}

func (e *editor) unwrapServers(root, old *edit.Node) {
	for _, list := range serverLists(root, old) {
		originals := byName(list.old)
		for _, n := range list.now.Items() {
			entry, original := readServer(n), readServer(originals[n.Name])
			switch {
			case !e.runsPicket(entry):
			case e.runsPicket(original): // the user had set it up so
				entry.words[0].Restore(original.words[0])
			case entry.has("--"):
				unwrapLocal(entry, original)
			case entry.word(1) == "mcp" && n.Name == ownServer:
				n.Remove()
			case e.wrapped(entry) && !unwrapRemote(entry, original):
				e.unfinished = true
				e.plan.note("%s:%v", e.file.path, n.Errorf("server %q stays wrapped: its settings were written by hand", n.Name))
			}
		}
		prune(list.now, list.old)
	}
}

func unwrapLocal(entry, original server) {
	own := 1 + slices.IndexFunc(entry.words, func(n *edit.Node) bool { return n.Text() == "--" })
	if own == len(entry.words) {
		return
	}
	front := entry.words[:own]
	if entry.command.Kind() != edit.Array {
		respell(entry.command, entry.word(own), original.command)
		front = entry.words[1 : own+1]
	}
	for _, word := range front {
		word.Remove()
	}
	prune(entry.args, original.args)
}

// respell sets n to text, in old's spelling if that is the same text.
func respell(n *edit.Node, text string, old *edit.Node) {
	if old.Kind() == edit.String && old.Text() == text {
		n.Restore(old)
	} else {
		n.Set(text)
	}
}

func (s server) address() *edit.Node {
	return cmp.Or(s.Get("httpUrl"), s.Get("serverUrl"), s.Get("url"))
}
