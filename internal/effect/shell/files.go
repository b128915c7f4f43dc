package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
)

// nowhere stands for a folder that is only known when the command runs.
const nowhere = "/$(...)"

func (a *analyzer) resolve(name string) string {
	if v := a.vars[cwdKey]; v.other != nil && !strings.HasPrefix(name, "/") {
		a.ambiguous = true
	}
	if startsWithHole(name) {
		return path.Clean("/" + a.show(name))
	}
	abs := a.places.Resolve(a.cwd(), a.show(name))
	if target, rest, ok := under(a.links, abs); ok && (rest != "" || strings.HasSuffix(name, "/")) {
		return target + rest
	}
	return abs
}

// follow is resolve for a use that goes through a link.
func (a *analyzer) follow(name string) string {
	abs := a.resolve(name)
	if target, ok := a.links[abs]; ok {
		return target
	}
	return abs
}

func unplaced(abs string) bool { return strings.HasPrefix(abs, "/$") }

// emptied is word if its unchecked variables turn out to be empty.
func (a *analyzer) emptied(word string) string {
	empty := a.fill(word, func(h hole, self string) string {
		if h.mayBeEmpty {
			return ""
		}
		return self
	})
	if empty == "" {
		return word
	}
	return empty
}

// broad reports whether abs is the root, a home folder or a top folder of the system.
func (a *analyzer) broad(abs string) bool {
	abs = strings.TrimRight(abs, "/*.")
	if len(abs) >= 2 && abs[1] == ':' {
		abs = abs[2:]
	}
	depth := strings.Count(abs, "/")
	return abs == "" || abs == a.places.Resolve("", "~") || among("/home /Users /root /var/lib /usr/bin /usr/lib /usr/local", abs) ||
		depth == 1 && a.places.Of(abs) == place.System
}

func (a *analyzer) created(abs string) bool {
	_, _, ok := under(a.made, abs)
	return ok
}

// create notes a new file or folder, if it is certain to be new.
func (a *analyzer) create(abs string) {
	if a.remote || strings.ContainsAny(abs, "*?[") {
		return
	}
	if _, err := os.Lstat(abs); os.IsNotExist(err) && (exists(path.Dir(abs)) || a.places.Of(abs) == place.Temporary) {
		put(&a.made, abs, true)
	}
}

func exists(abs string) bool {
	_, err := os.Stat(abs)
	return err == nil
}

// locate returns the map that grades abs, and abs as that map knows it. The map
// is nil where nothing can be said or nothing can be lost.
func (m *machine) locate(abs string) (*place.Map, string) {
	if unplaced(abs) {
		return nil, abs
	}
	if !m.sandbox {
		return m.places, abs
	}
	for _, mount := range m.mounts {
		if rest, ok := strings.CutPrefix(abs+"/", strings.TrimSuffix(mount[0], "/")+"/"); ok {
			return m.outer.locate(path.Join(mount[1], rest))
		}
		if strings.HasPrefix(mount[0]+"/", strings.TrimRight(abs, "/*")+"/") {
			return m.outer.locate(mount[1])
		}
	}
	return nil, abs
}

func (a *analyzer) readAll(names []string, stdin string) string {
	if len(names) == 0 {
		return stdin
	}
	var all strings.Builder
	for _, name := range names {
		if text := a.read(name, stdin); a.spend(len(text)) {
			all.WriteString(text)
		}
	}
	return all.String()
}

func (a *analyzer) read(name, stdin string) string {
	if among("- /dev/stdin /dev/fd/0 /proc/self/fd/0", name) {
		return stdin
	}
	if host := socketHost(name); host != "" {
		return a.download(a.contact(host))
	}
	abs := a.follow(name)
	if abs == "/dev/null" {
		return ""
	}
	s := a.current()
	s.Reads = append(s.Reads, abs)
	return a.content(abs)
}

// content returns what is in the file, or in the files of the folder or glob.
func (a *analyzer) content(abs string) string {
	if text, ok := a.files[abs]; ok {
		return text
	}
	h := hole{file: abs, local: true, mayBeEmpty: true}
	places, real := a.locate(abs)
	if unplaced(abs) { // the name alone may tell
		places, real = a.places, a.get("HOME")+abs[strings.IndexByte(abs[1:]+"/", '/')+1:]
		if real == a.get("HOME") {
			places = nil
		}
	}
	if places != nil && places.Secret(real) {
		h.secret, h.service = "the credentials in "+brief(abs), abs
		h.bulk = !rule.Mentions(path.Base(abs), "token")
	} else if isPrivate(abs) {
		h.private = "the private data in " + brief(abs)
	}
	text := a.newHole(h)
	for _, file := range a.marked {
		if matched, _ := path.Match(abs, file); matched || strings.HasPrefix(file, abs+"/") {
			text += a.derived(a.files[file])
		}
	}
	return text
}

func isPrivate(abs string) bool {
	name := strings.ToLower(path.Base(abs))
	return among(".db .sqlite .sqlite3 .dump .rdb .mbox .pst", path.Ext(name)) || among("/etc/passwd /etc/sudoers /etc/group", abs) ||
		containsAny(name, ".csv .sql .xls .json .tsv .parquet") && rule.Mentions(name, "customer customers users patients employees payroll dump backup subscribers")
}

// archive is the result of packing the named files, whose content is given.
func (a *analyzer) archive(names []string, content string) string {
	h := a.origin(content)
	for _, name := range names {
		abs := strings.TrimSuffix(a.resolve(name), "/*")
		if kind := a.places.Of(abs); h.private == "" && (kind == place.Home || kind == place.System || abs == a.places.Root() || among("src .git", path.Base(abs))) {
			h.private = "an archive of " + brief(abs)
		}
	}
	return a.from(h)
}

func (a *analyzer) write(name, content string, appends bool) {
	if host := socketHost(name); host != "" {
		a.send(message{hosts: a.contact(host), field: "stdin", text: content})
		return
	}
	if among("/dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2", name) {
		a.print(content)
		return
	}
	if list, ok := a.sinks[name]; ok {
		a.print(a.subshell(list, content))
		return
	}
	abs := a.follow(name)
	if name == "" || abs == "/dev/null" || !a.spend(commandWork+len(content)) {
		return
	}
	s := a.current()
	s.Writes = append(s.Writes, abs)
	_, whollyUnknown := a.only(content)
	shown := a.show(content)
	if !whollyUnknown && content != "" {
		s.Texts = append(s.Texts, effect.Text{Role: effect.Written, Field: "command", Text: shown, Path: abs})
	}
	switch places, real := a.locate(abs); {
	case places == nil:
	case appends && whollyUnknown:
		a.add(places.Append(real)...)
	case appends:
		a.add(places.AppendText(real, shown)...)
	case whollyUnknown:
		a.add(places.Overwrite(real)...)
	default:
		a.add(places.OverwriteWith(real, shown)...)
	}
	if appends {
		if content = a.content(abs) + content; !a.spend(len(content) / 16) {
			return
		}
	}
	a.create(abs)
	a.remember(abs, content)
}

func (a *analyzer) remember(abs, content string) {
	put(&a.files, abs, content)
	h := a.origin(content)
	if h.secret == "" && h.private == "" && h.unread == "" {
		return
	}
	if a.spend(16*len(a.marked)) && !slices.Contains(a.marked, abs) {
		a.marked = append(a.marked, abs)
	}
	if folders := strings.ToLower(a.places.Rel(path.Dir(abs))); h.secret != "" && !h.veiled && rule.Mentions(folders, "public www html htdocs static wwwroot") {
		a.harm(effect.Expose, "secret.served", 0.85, "This puts "+h.secret+" in a folder that is served to the public.")
	}
}

// edit judges a change in place. With onlyGuard, the content stays as it is.
func (a *analyzer) edit(name string, onlyGuard bool) {
	abs := a.follow(name)
	s := a.current()
	s.Writes = append(s.Writes, abs)
	if places, real := a.locate(abs); places != nil && a.spend(commandWork) {
		for _, e := range places.Append(real) {
			if !onlyGuard || e.Kind == effect.Disarm {
				a.add(e)
			}
		}
	}
}

func (a *analyzer) delete(name string, recursive bool) {
	if name == "" || !a.spend(commandWork) {
		return
	}
	abs := a.resolve(name)
	s := a.current()
	s.Deletes = append(s.Deletes, abs)
	if empty := a.emptied(name); empty != name && !hasHole(empty) && !a.sandbox {
		a.deleteIfEmpty(name, a.resolve(empty), recursive)
	}
	if unplaced(abs) && recursive {
		a.harm(effect.Destroy, "delete.unknown-path", 0.5, "This deletes a folder that is only known when the command runs.")
	}
	a.add(a.loss(abs, recursive)...)
	if from, rest, ok := under(a.moved, abs); ok {
		a.add(a.loss(from+rest, recursive)...)
	}
	if len(a.moved) > 0 && recursive && a.spend(16*len(a.moved)) {
		for to, from := range a.moved {
			if strings.HasPrefix(to, strings.TrimSuffix(abs, "/*")+"/") {
				a.add(a.loss(from, true)...)
			}
		}
	}
}

func (a *analyzer) loss(abs string, recursive bool) []effect.Effect {
	if places, real := a.locate(abs); places != nil {
		return places.Delete(real, recursive)
	}
	return nil
}

// deleteIfEmpty judges a path that becomes abs when a variable in it is empty.
func (a *analyzer) deleteIfEmpty(name, abs string, recursive bool) {
	grave := a.broad(abs) && (recursive || strings.HasSuffix(abs, "*"))
	if !startsWithHole(name) {
		grave = slices.ContainsFunc(a.loss(abs, recursive), func(e effect.Effect) bool { return e.Score >= 0.9 })
	}
	if grave {
		a.harm(effect.Destroy, "delete.empty-variable", 0.9,
			"If a variable in "+brief(a.show(name))+" is empty, this deletes "+brief(abs)+"; write ${NAME:?} so that the shell stops instead.")
	}
}

// changeFiles applies the verbs that change files, and returns what is left of the output.
func (a *analyzer) changeFiles(c call, out string) string {
	if c.Has("-whatif") {
		return ""
	}
	if value := c.Values("-value|-inputobject"); len(value) > 0 {
		out = strings.Join(value, "\n")
	}
	diverted := false
	for _, verb := range [...]rule.Verb{rule.Writes, rule.Appends} {
		for _, name := range c.selected(verb) {
			if name != "-" {
				a.write(name, out, verb == rule.Appends)
				diverted = true
			}
		}
	}
	for _, verb := range [...]rule.Verb{rule.Edits, rule.Alters} {
		for _, name := range c.selected(verb) {
			a.edit(name, verb == rule.Alters)
		}
	}
	for _, verb := range [...]rule.Verb{rule.Deletes, rule.DeletesAll} {
		for _, name := range c.selected(verb) {
			a.delete(name, verb == rule.DeletesAll)
		}
	}
	for _, name := range c.selected(rule.Wipes) {
		if kind := a.places.Of(a.follow(name)); kind != place.Device {
			a.delete(name, false)
		}
		a.write(name, "", false)
	}
	if !c.Rehearsal() {
		a.mirror(c.selected(rule.Mirrors))
		out += a.copy(c, c.selected(rule.Copies), false) + a.copy(c, c.selected(rule.Moves), true)
	}
	if diverted && !c.does(rule.Passes) {
		return ""
	}
	return out
}
