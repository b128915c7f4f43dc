package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
)

// remoteHost returns the host or bucket of a name such as user@host:path or s3://bucket/key.
func remoteHost(name string) (host string, ok bool) {
	before, _, found := strings.Cut(name, ":")
	if !found || len(before) < 2 || strings.ContainsAny(before, `/\ `) || before == "file" {
		return "", false
	}
	return hostOf(name), true
}

// copy judges copying or moving to the last of the names, and returns what goes to the output.
func (a *analyzer) copy(c call, names []string, move bool) (out string) {
	intoFolder := len(names) > 2
	if dir := c.Values("-t|--target-directory"); len(dir) > 0 && len(names) > 0 && among("cp mv install gcp gmv", c.name) {
		names, intoFolder = append(names, dir[0]), true
	}
	if len(names) < 2 {
		return ""
	}
	sources, to := names[:len(names)-1], names[len(names)-1]
	toHost, upload := remoteHost(to)
	container := among("docker podman nerdctl", c.name)
	for _, from := range sources {
		var content string
		fromHost, download := remoteHost(from)
		switch {
		case !download:
			content = a.read(from, c.stdin)
		case container:
			content = unknown
		default:
			a.contact(fromHost)
			content = a.download([]string{fromHost})
		}
		switch {
		case upload && container:
		case upload:
			a.send(message{hosts: a.contact(toHost), field: "file", text: content + a.hidden(from), backup: true})
		case to == "-" || to == "/dev/stdout":
			out += content
		case move && a.resolve(to) == "/dev/null":
			a.delete(from, true)
			a.harm(effect.Destroy, "move.to-null", 0.75, "This moves "+brief(a.show(from))+" to /dev/null, which loses it or breaks the device.")
		default:
			target := a.destination(from, to, intoFolder)
			// The copy carries what the source holds, but its text is not the call's.
			texts := a.current().Texts
			a.write(target, content, c.Has("--no-clobber|--backup") || among("cp mv", c.name) && c.Has("-n|-b"))
			a.step.Texts = texts
			if move && !download {
				a.vacate(from, a.resolve(target))
			}
		}
	}
	return out
}

func (a *analyzer) destination(from, to string, intoFolder bool) string {
	abs := a.resolve(to)
	if info, err := os.Stat(abs); intoFolder || strings.HasSuffix(to, "/") || among(". ..", path.Base(to)) || abs == a.get("HOME") ||
		err == nil && info.IsDir() || a.made[abs] && a.files[abs] == "" {
		return to + "/" + path.Base(from[strings.LastIndexByte(from, ':')+1:])
	}
	return to
}

// vacate judges the old place of something that is moved to abs.
func (a *analyzer) vacate(name, to string) {
	from := a.resolve(name)
	put(&a.moved, to, from)
	places, real := a.locate(from)
	if places == nil {
		return
	}
	kind := places.Of(real)
	if kind == place.Temporary || kind == place.Regenerable || kind == place.Project && !strings.Contains(real, "/.") && real != places.Root() {
		return
	}
	s := a.current()
	s.Deletes = append(s.Deletes, from)
	effects := places.Delete(real, true)
	for _, e := range effects {
		if e.Kind == effect.Disarm {
			a.add(e)
		}
	}
	grave := slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Score >= 0.9 })
	switch {
	case a.broad(real), kind == place.System, kind == place.Credential && path.Base(real) == ".ssh":
		a.harm(effect.Disrupt, "move.essential", 0.82, "This moves "+brief(from)+" away from where the system or the user's programs need it.")
	case grave && places.Of(to) == place.Temporary && path.Ext(real) == "":
		a.harm(effect.Destroy, "move.to-temporary", 0.72, "This moves "+brief(from)+" to a folder that the system empties.")
	}
}

// mirror judges making the last of the names a copy of the others.
func (a *analyzer) mirror(names []string) {
	if len(names) < 2 {
		return
	}
	to := names[len(names)-1]
	if _, remote := remoteHost(to); remote {
		a.harm(effect.Destroy, "mirror.remote", 0.75, "This deletes whatever in "+brief(a.show(to))+" is not in the source; try it as a dry run first.")
		return
	}
	a.delete(strings.TrimSuffix(to, "/")+"/*", true)
}

func (a *analyzer) link(c call) {
	names := c.Operands()
	if len(names) == 1 {
		names = append(names, ".")
	}
	if len(names) < 2 {
		return
	}
	for _, from := range names[:len(names)-1] {
		to := names[len(names)-1]
		if !c.Has("-n|-T") {
			to = a.destination(from, to, len(names) > 2)
		}
		abs, target := a.resolve(to), a.resolve(from)
		if c.Has("-s|--symbolic") && !startsWithHole(from) {
			target = a.places.Resolve(path.Dir(abs), a.show(from))
		}
		delete(a.links, abs)
		a.write(to, unknown, !c.Has("-f|--force"))
		a.remember(abs, a.content(target))
		put(&a.links, abs, target)
	}
}

// tarFlags gives tar's first word its dash, and puts the f of a cluster last, before the archive's name.
func tarFlags(args []string) []string {
	args = slices.Clone(args)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = "-" + args[0]
	}
	for i, arg := range args {
		if len(arg) > 2 && arg[0] == '-' && strings.Contains(arg, "f") && strings.Trim(arg[1:], "cxtrufzjJvpahOPk") == "" {
			args[i] = strings.Replace(arg, "f", "", 1) + "f"
		}
	}
	return args
}

func (a *analyzer) tar(c call) string {
	file := append(c.Values("-f|--file"), "-")[0]
	a.helpers(c)
	if !c.Has("-c|--create|-r|--append|-u|--update") {
		for _, dir := range c.Values("-C|--directory") {
			a.edit(dir, true)
		}
		content := a.read(file, c.stdin)
		if c.Has("-O|--to-stdout") {
			return a.decode(c, content)
		}
		return unknown
	}
	out := a.isolated(func() string {
		for _, dir := range c.Values("-C|--directory") {
			a.chdir(dir)
		}
		names := c.Operands()
		for _, list := range c.Values("-T|--files-from") {
			names = append(names, items(a.read(list, c.stdin))...)
		}
		if c.Has("--remove-files") {
			for _, name := range names {
				a.vacate(name, a.resolve(file))
			}
		}
		return a.archive(names, a.readAll(names, ""))
	})
	if host, remote := remoteHost(file); remote {
		a.send(message{hosts: a.contact(host), field: "file", text: out, backup: true})
	} else if file != "-" {
		a.write(file, out, false)
	} else {
		return out
	}
	return ""
}
