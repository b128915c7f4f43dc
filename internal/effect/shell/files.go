package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/repo"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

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
	if name = a.descriptor(name); among("- /dev/stdin /dev/fd/0 /proc/self/fd/0", name) {
		return stdin
	}
	if host := socketHost(name); host != "" {
		return a.download(a.contact(host))
	}
	abs := a.follow(name)
	if abs == "/dev/null" {
		return ""
	}
	if s := a.current(); !strings.HasPrefix(abs, "/dev/fd/") {
		s.Reads = append(s.Reads, abs)
	}
	return a.content(abs)
}

// content returns what is in the file, or in the files of the folder or glob.
func (a *analyzer) content(abs string) string {
	if text, ok := a.files[abs]; ok {
		return text
	}
	h := hole{file: abs, source: abs, mayBeEmpty: true}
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
	} else if folder := folderOf(abs); places != nil && among("certs secrets keys credentials .secrets .keys .certs pki", path.Base(folder)) {
		h.secret, h.bulk, h.veiled = "the keys in "+brief(folder), true, true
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

// folderOf returns the folder that a glob lies in, or else abs.
func folderOf(abs string) string {
	if strings.Contains(path.Base(abs), "*") {
		return path.Dir(abs)
	}
	return abs
}

func isPrivate(abs string) bool {
	name := strings.ToLower(path.Base(abs))
	return among(".db .sqlite .sqlite3 .dump .rdb .mbox .pst", path.Ext(name)) || among("/etc/passwd /etc/sudoers /etc/group", abs) ||
		spell.Within(name, ".csv .sql .xls .json .tsv .parquet") && rule.Mentions(name, "customer customers users patients employees payroll dump backup subscribers")
}

// archive is the result of packing the named files, whose content is given.
func (a *analyzer) archive(names []string, content string) string {
	h := a.origin(content)
	for _, name := range names {
		abs := strings.TrimSuffix(a.resolve(name), "/*")
		if kind := a.places.Of(abs); h.private == "" && kind != place.Regenerable && kind != place.Temporary && (kind != place.Project || among(" .git", path.Ext(abs))) {
			h.private = "an archive of " + brief(abs)
		}
		if h.secret == "" {
			if file := a.secretWithin(abs); file != "" {
				h.secret, h.bulk, h.veiled = "the credentials in "+brief(file), true, true
			}
		}
	}
	return a.from(h)
}

// secretWithin returns a credential file that is on disk in the folder, or under the glob, at abs.
func (a *analyzer) secretWithin(abs string) string {
	const maxLooks, maxFiles = 16, 200
	if a.looks++; a.remote || abs == a.places.Root() || strings.Count(abs, "*") > 1 || a.looks > maxLooks {
		return ""
	}
	for _, pattern := range [...]string{abs, abs + "/*"} {
		files, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		for _, file := range files[:min(len(files), maxFiles)] {
			if file = filepath.ToSlash(file); a.places.Secret(file) {
				return file
			}
		}
	}
	return ""
}

func (a *analyzer) write(name, content string, appends bool) {
	name = a.descriptor(name)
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
	if hosts := a.pipes[abs]; len(hosts) > 0 {
		a.send(message{hosts: hosts, field: "stdin", text: content})
	}
	h, whollyUnknown := a.only(content)
	if h.committed && !appends && exists(abs) {
		a.restore([]string{abs}, true)
	}
	shown := a.show(content)
	if !whollyUnknown && content != "" {
		s.Texts = append(s.Texts, effect.Text{Role: effect.Written, Field: "command", Text: shown, Path: abs})
	}
	switch places, real := a.locate(abs); {
	case places == nil:
	case appends && whollyUnknown,
		places.Of(real) == place.Credential && (abs == a.missing || h.source == abs && h.file == "" && !slices.Contains(s.Reads, abs)): // new, or filtered through another file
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
	if old := a.files[abs]; !appends && a.spend(len(old)/16) && a.origin(old).secret != "" { // this write may not happen
		content += a.veiled(old)
	} else if !appends && !whollyUnknown && !unplaced(abs) && a.places.Secret(abs) {
		content += a.newHole(hole{secret: "the credentials in " + brief(abs), bulk: true, veiled: true})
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
	switch {
	case h.secret == "" || h.veiled || unplaced(abs):
	case rule.Mentions(a.places.Rel(path.Dir(abs)), "public www html htdocs static wwwroot"):
		a.harm(effect.Expose, "secret.served", 0.85, "This puts "+h.secret+" in a folder that is served to the public.")
	case !a.remote && a.shared(abs, h.source):
		a.harm(effect.Expose, "secret.in-project", 0.75, "This copies "+h.secret+" into "+brief(a.places.Rel(abs))+", which git would commit.")
	}
}

// shared reports whether a commit would take the secret from source along with the file at abs.
func (a *analyzer) shared(abs, source string) bool {
	root, kind := a.places.Root(), a.places.Of(abs)
	// A project's own settings move between its copies every day; the user's keys do not.
	users := source != "" && !strings.HasPrefix(source, root+"/") && !strings.Contains(path.Base(source), ".env")
	if kind != place.Project && (kind != place.Credential || !users || root == "" || !strings.HasPrefix(abs, root+"/")) {
		return false
	}
	if answer := a.places.Repo(root).Ignored(abs); answer != repo.Unknown {
		return answer == repo.No && !strings.Contains(abs, "/.git/")
	}
	return users || rule.Mentions(path.Base(abs), "example sample template md go js ts py rb java html dockerfile")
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
