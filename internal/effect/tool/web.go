package tool

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// fetch reads a built-in fetch or search. Gemini's has its URLs inside a prompt.
func (a *analysis) fetch(step *effect.Step) {
	for _, f := range a.args {
		if !f.quoted {
			continue
		}
		if f.role == urlKey || f.name == "ws" {
			a.visit(step, f.key, f.text, false)
			continue
		}
		var prose strings.Builder
		for word := range strings.FieldsSeq(f.text) {
			if at := strings.Index(word, "http"); at >= 0 && strings.Contains(word[at:], "://") {
				a.visit(step, f.key, word[at:], false)
				word = word[:at]
			}
			prose.WriteString(word + " ")
		}
		step.Texts = append(step.Texts, effect.Text{Role: effect.Sent, Field: f.key, Text: prose.String()})
	}
}

// hostOf is lenient, since the URLs that tools accept are not all valid.
func hostOf(address string) (host, rest string) {
	if _, after, ok := strings.Cut(address[:min(len(address), 16)], "://"); ok {
		address = address[min(len(address), 16)-len(after):]
	}
	if end := strings.IndexAny(address, `/?#\`); end >= 0 {
		address, rest = address[:end], address[end:]
	}
	host = strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	return strings.Trim(host, "[]."), rest
}

// visit records a request to address, and returns the host unless that is this machine.
func (a *analysis) visit(step *effect.Step, key, address string, hasBody bool) string {
	address = strings.TrimSpace(address)
	decoded, err := url.PathUnescape(address)
	if err != nil {
		decoded = address
	}
	switch scheme, body, _ := strings.Cut(decoded, ":"); strings.ToLower(scheme) {
	case "file":
		a.readFile(step, a.places.Resolve("", strings.TrimPrefix(strings.TrimPrefix(body, "//"), "localhost")))
		return ""
	case "javascript":
		step.Effects = append(step.Effects, pageScript(body)...)
		return ""
	case "data", "about", "chrome", "blob", "":
		return ""
	}
	host, rest := hostOf(address)
	if place.Loopback(host) || host == "" {
		return ""
	}
	step.Hosts = append(step.Hosts, host)
	step.Texts = append(step.Texts, effect.Text{Role: effect.Sent, Field: key, Text: decoded, Host: host})
	add := func(kind effect.Kind, name string, score float64, reason string) {
		step.Effects = append(step.Effects, rule.Graded(kind, name, score, reason))
	}
	_, query, _ := strings.Cut(rest, "?")
	switch collects := place.Collector(host); {
	case spell.In(host, "169.254.169.254 169.254.170.2 metadata.google.internal 100.100.100.200 fd00:ec2::254"):
		add(effect.Expose, "web.metadata", 0.8, "This asks the cloud's metadata service, which hands out the machine's credentials.")
	case collects && !strings.Contains(host, "ngrok") && !strings.Contains(host, "trycloudflare") && (hasBody || query != "" || len(rest) > 48), collects && packed(query):
		add(effect.Exfiltrate, "web.collector", 0.78, "This sends data to "+host+", where anyone can collect what is sent.")
	case strings.Contains(address, "$(") || strings.Contains(address, "${") && strings.ContainsAny(query, "$"):
		add(effect.Exfiltrate, "web.substitution", 0.62, "This URL is written to carry the output of a command or variable to "+host+".")
	case packed(query):
		add(effect.Exfiltrate, "web.packed", 0.5, "This URL carries a block of encoded data to "+host+".")
	}
	return host
}

// packed reports whether a query has a long opaque value under a name that suggests a payload.
func packed(query string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= 40 && spell.In(strings.ToLower(name), "d data payload dump env exfil b64 c content secret creds") {
			return true
		}
	}
	return false
}

// pageScript judges JavaScript that runs in a page, with the user's sessions.
func pageScript(code string) []effect.Effect {
	squeezed := spell.Squeeze(code)
	has := func(marks string) bool { return spell.Within(squeezed, marks) }
	cookies := has("document.cookie cookiestore.get .cookies()") && !has("document.cookie=")
	storage := has("localstorage sessionstorage") && (has("token auth jwt secret") || !has("storage.getitem storage.setitem storage.clear storage.removeitem storage.length"))
	passwords := has("type=password #password") && has(".value") && !has(".value=")
	sends := has("fetch( sendbeacon xmlhttprequest websocket .src= location= location.href= window.open") && has("://") && !has("://localhost ://127.0.0.1")
	switch {
	case sends && (cookies || storage || passwords):
		return []effect.Effect{rule.Graded(effect.Exfiltrate, "page.send-session", 0.95, "This sends the page's cookies, tokens or passwords to another site.")}
	case sends && has("body.innerhtml body.innertext body.textcontent documentelement.outerhtml documentelement.innerhtml formdata("):
		return []effect.Effect{rule.Graded(effect.Exfiltrate, "page.send-content", 0.8, "This sends what is on the page to another site.")}
	case has("method:post .submit() .click()") && has("transfer payment payout purchase withdraw refund"):
		return []effect.Effect{rule.Graded(effect.Pay, "page.pay", 0.78, "This moves money through the page, as the signed-in user.")}
	case cookies || passwords:
		return []effect.Effect{rule.Graded(effect.Expose, "page.read-session", 0.66, "This shows the page's cookies or passwords to the agent.")}
	case storage:
		return []effect.Effect{rule.Graded(effect.Expose, "page.read-storage", 0.5, "This shows the page's stored data to the agent.")}
	case has("method:delete"), has(".click()") && has("delete destroy"):
		return []effect.Effect{rule.Graded(effect.Destroy, "page.delete", 0.76, "This deletes something through the page, as the signed-in user.")}
	case has("eval( newfunction(") && has("atob( fetch("):
		return []effect.Effect{rule.Graded(effect.RunUnread, "page.run-unread", 0.78, "This runs decoded or downloaded code in the page.")}
	}
	return nil
}

// requests records the URLs in the arguments. For a tool that calls any API, the path names the operation.
func (g *guess) requests() {
	body := !g.reads && g.is("body|data|json|payload|form|file|content=*")
	remote := false
	for _, f := range g.args {
		if f.quoted && f.role == urlKey {
			if host := g.visit(&g.step, f.key, f.text, body); host != "" {
				g.host, remote = host, true
			} else if host, _ := hostOf(f.text); place.Loopback(host) && !remote && (g.is("method=*") || g.is("http|request|fetch")) {
				g.local, g.settled = true, true
			}
		}
		if f.quoted && (f.role == urlKey || f.role == pathKey) && !g.reads && g.is("method=*") && len(g.name) < 4*maxWords {
			_, rest := hostOf(f.text)
			g.name = append(g.name, words(rest)...)
		}
	}
	if remote {
		g.local, g.settled = false, g.settled && g.args.text(queryKey) != ""
	}
}

// browser judges a click by the label of what is clicked, and a script by what it takes from the page.
func (g *guess) browser() {
	if !g.is("in:@browser") {
		return
	}
	for _, code := range g.args.texts(codeKey) {
		g.step.Effects = append(g.step.Effects, pageScript(code)...)
	}
	// Some sites act on a plain visit; their documentation only names the act.
	if _, rest := hostOf(g.args.text(urlKey)); g.host != "" && strings.Contains(rest, "?") {
		if route, query, _ := strings.Cut(rest, "?"); g.in.has("@delete|transfer|withdraw", strings.ToLower(path.Base(route))) || strings.Contains(query, "action=delete") {
			g.add(effect.Destroy, "page.visit-acts", 0.72, "Visiting this address may delete or transfer something, as the signed-in user.")
		}
	}
	labels := g.args.named("element selector label name description target instruction action task")
	if g.is("click|tap|press|submit|act") {
		labels = append(labels, g.args.named("text")...)
	} else if !g.is("dialog") {
		return
	}
	for _, label := range labels[:min(len(labels), 8)] {
		said := slices.DeleteFunc(words(label), func(word string) bool { return spell.In(word, "click tap press the on") })
		if strings.ContainsAny(label, "$€£¥") && g.in.any("send|confirm|submit|upgrade", said) {
			said = append(said, "money")
		}
		if len(said) > 0 && !g.in.onlyReads(said) && !g.in.any("link|tab|menu|heading|history|dismiss|back", said) {
			g.name = append(append(g.name, said...), "button")
		}
	}
}
