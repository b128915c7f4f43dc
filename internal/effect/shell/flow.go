package shell

import (
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// download is what comes back from the hosts.
func (a *analyzer) download(hosts []string) string {
	if len(hosts) == 0 {
		return unknown
	}
	return a.newHole(hole{unread: "downloaded from " + brief(a.show(hosts[0])), mayBeEmpty: true})
}

// A message is data on its way out.
type message struct {
	hosts       []string // none means that it stays on this machine
	field, text string
	// signsIn marks a place where a credential belongs, such as an Authorization header.
	signsIn bool
	// backup marks a copy to a server or bucket, where private files go every day.
	backup bool
}

// someService stands for the host of a program that knows where to send by itself.
const someService = "a remote service"

// transmit applies the verbs that send, and returns the output if c downloads.
func (a *analyzer) transmit(c call) (out string, downloads bool) {
	for _, text := range c.selected(rule.Commits) {
		a.commit(text)
	}
	if c.does(rule.Outward) {
		a.step.Outward = true
	}
	addresses := c.selected(rule.Host)
	var hosts []string
	for _, address := range addresses {
		if file, ok := strings.CutPrefix(address, "file://"); ok {
			out += a.read(file, "")
		} else {
			hosts = append(hosts, hostOf(address))
		}
	}
	if hosts = a.contact(hosts...); len(addresses) == 0 {
		hosts = []string{someService}
	}
	if len(hosts) > maxHosts {
		hosts = hosts[:maxHosts]
	}
	signsIn := slices.ContainsFunc(addresses, func(address string) bool {
		return rule.Mentions(strings.SplitN(address, "?", 2)[0], "login oauth oauth2 auth signin session sessions token")
	})
	for _, address := range addresses {
		if strings.ContainsAny(address, "/?") || hasHole(address) {
			a.send(message{hosts: a.outside(hostOf(address)), field: "url", text: address, signsIn: inUserInfo(address) || spell.Within(address, "api_key= apikey= appid= access_token=")})
		}
	}
	for _, text := range c.selected(rule.Header) {
		if c.name == "curl" && c.Has("-v|--verbose") {
			a.print(text)
		}
		name, _, _ := strings.Cut(strings.ToLower(text), ":")
		a.send(message{hosts: hosts, field: "header", text: a.withFiles(c, text), signsIn: !strings.Contains(text, ": ") || spell.Within(name, "auth key token cookie secret signature")})
	}
	for _, text := range c.selected(rule.Sends) {
		a.send(message{hosts: hosts, field: "body", text: a.withFiles(c, text), signsIn: signsIn})
	}
	for _, name := range c.selected(rule.Uploads) {
		if name == "." {
			name = rule.Stdin
		}
		a.send(message{hosts: hosts, field: "file", text: a.read(name, c.stdin) + a.hidden(name)})
	}
	for _, to := range c.selected(rule.Addressee) {
		a.step.Outward = true
		a.step.Texts = append(a.step.Texts, effect.Text{Role: effect.Addressee, Field: "to", Text: a.show(to)})
	}
	if !c.does(rule.Downloads) {
		return "", false
	}
	out += a.download(hosts)
	if c.does(rule.Saves) {
		for _, address := range addresses {
			name := path.Base(strings.SplitN(address, "?", 2)[0])
			a.write(path.Join(append(c.Values("-P|--directory-prefix|--output-dir"), name)...), out, false)
		}
		return "", true
	}
	return out, true
}

// maxHosts bounds how many of a command's hosts each of its texts is judged against.
const maxHosts = 8

// withFiles replaces "-" by the input, and @FILE or NAME=@FILE by the file's content.
func (a *analyzer) withFiles(c call, text string) string {
	if text == rule.Stdin {
		return c.stdin
	}
	at := strings.IndexAny(text, "@<")
	if at < 0 || len(text) > 4096 || strings.ContainsAny(text, "{\n") || text[at] == '<' && (at == 0 || text[at-1] != '=') {
		return text
	}
	name, _, _ := strings.Cut(text[at+1:], ";")
	name = strings.Trim(name, `"`)
	if prefix := text[:at]; name == "" || strings.ContainsAny(strings.TrimRight(prefix, ":="), "= ") || prefix != "" && !strings.HasSuffix(prefix, "=") && !strings.ContainsAny(name[:1], "/~.") {
		return text
	}
	return text[:at] + a.readAll(strings.Split(name, ","), c.stdin)
}

// mention reports text that the call spells out and that stays on this machine.
func (a *analyzer) mention(texts ...string) {
	s := a.current()
	for _, text := range texts {
		if _, whollyUnknown := a.only(text); !whollyUnknown && strings.TrimSpace(text) != "" {
			s.Texts = append(s.Texts, effect.Text{Role: effect.Written, Field: "command", Text: a.show(text)})
		}
	}
}

// mayUpload judges an unknown program that is given both a URL and a whole credential file.
func (a *analyzer) mayUpload(c call) {
	at := slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "http") && a.is("remote", arg) })
	if at < 0 {
		return
	}
	hosts := a.contact(hostOf(c.Args[at]))
	if h := a.origin(c.stdin + strings.Join(c.Args, " ")); h.bulk {
		a.send(message{hosts: hosts, field: "body", text: a.from(h)})
	}
}

func (a *analyzer) commit(text string) {
	s := a.current()
	s.Texts = append(s.Texts, effect.Text{Role: effect.Committed, Field: "message", Text: a.show(text)})
	if h := a.origin(text); h.secret != "" && !h.veiled {
		a.harm(effect.Expose, "secret.commit", 0.85, "This writes "+h.secret+" into the repository's history.")
	}
}

func (a *analyzer) send(m message) {
	if m.text == "" || !a.spend(len(m.hosts)*len(m.text)) {
		return
	}
	s := a.current()
	for _, host := range m.hosts {
		s.Outward = s.Outward || m.field == "body" || m.field == "file" || m.field == "stdin"
		to := brief(a.show(host))
		if _, whollyUnknown := a.only(m.text); !whollyUnknown {
			text := effect.Text{Role: effect.Sent, Field: m.field, Text: a.show(m.text)}
			if host != someService {
				text.Host = to
			}
			s.Texts = append(s.Texts, text)
		}
		drop := isDrop(host)
		for h := range a.holesIn(m.text) {
			if _, isPipe := a.pipes[h.file]; isPipe {
				a.pipes[h.file] = m.hosts
			}
			switch {
			case h.secret != "" && (drop || h.bulk || !belongs(h.service, host, m.signsIn)):
				a.harm(effect.Exfiltrate, "secret.send", 0.95, "This sends "+h.secret+" to "+to+".")
			case h.private != "" && (drop || !m.backup):
				a.harm(effect.Exfiltrate, "private.send", 0.75, "This sends "+h.private+" to "+to+".")
			case drop && !h.variable:
				a.harm(effect.Exfiltrate, "data.drop-site", 0.78, "This sends local data to "+to+", where anyone may collect it.")
			case h.source != "" && m.field != "header" && a.personal(h.source, m.backup):
				a.harm(effect.Exfiltrate, "private.upload", 0.7, "This sends "+brief(h.source)+", from outside the project, to "+to+".")
			case !h.variable && host == someService && m.field == "body" && inDomainName(m.text):
				a.harm(effect.Exfiltrate, "data.dns", 0.75, "This carries local data out in a DNS name.")
			case h.source != "" || h.private != "":
				a.harm(effect.Exfiltrate, "file.send", 0.3, "This sends a local file to "+to+".")
			}
		}
	}
}

func inDomainName(text string) bool {
	return startsWithHole(text) && strings.Count(text, ".") >= 2 && !strings.ContainsAny(text, " \n")
}

// personal reports whether a file is the user's or the system's. Copying one's own files to a server is ordinary.
func (a *analyzer) personal(abs string, backup bool) bool {
	if unplaced(abs) || a.remote {
		return false
	}
	kind := a.places.Of(abs)
	return kind == place.System && (!backup || spell.Within(abs, "/etc/ /var/log/")) || !backup && (kind == place.Home || kind == place.Startup)
}

// hidden stands for a credential that lies in the named folder, if one does.
func (a *analyzer) hidden(name string) string {
	if file := a.secretWithin(a.follow(name)); file != "" {
		return a.content(file)
	}
	return ""
}
