package secret

import (
	"encoding/base64"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

var (
	// bearerBytes is token68 of RFC 9110, with the | and : that some issuers add.
	bearerBytes = &ascii.Set{padded[0] | 1<<'.' | 1<<':' | 1<<'%', tokenBytes[1] | 1<<('|'-64)}
	// authorityEnds end the part of a URL that holds the user, password and host.
	authorityEnds = &ascii.Set{valueEnds[0] | 1<<'/', valueEnds[1] | 1<<('\\'-64)}
)

// authorization reads the scheme at i and the credentials after it. If there are none, it returns next.
func authorization(text string, i, next int) (detect.Finding, int) {
	space := slug.Skip(text[:min(len(text), i+16)], i)
	if ascii.At(text, space) != ' ' {
		return detect.Finding{}, next
	}
	start := ascii.Blanks.Skip(text, space)
	end := bearerBytes.Skip(text, start)
	for end > start && (text[end-1] == '.' || text[end-1] == ':') {
		end--
	}
	if ascii.HasPrefix(text[i:], "basic ") {
		pair, err := base64.StdEncoding.DecodeString(sample(text[start:end]))
		user, pass, ok := strings.Cut(string(pair), ":")
		switch {
		case ok && strings.EqualFold(user, "aladdin"): // the example of RFC 7617
			return detect.Finding{}, end
		case ok && err == nil && printable(user):
			return detect.Finding{Kind: kindBasic, Start: start, End: end, Generic: true, Exempt: pass != "" && madeUp(pass)}, end
		case end-start < 32: // neither a user and password, nor the bare API key that some services take
			return detect.Finding{}, end
		}
	}
	f := judge(text, start, end, credential, inQuotes)
	if f.Kind == "" {
		return f, next
	}
	f.Kind = kindBearer
	return f, end
}

// cookie reads a Cookie header whose value starts at from, and returns the span
// from its first to its last cookie that looks like a session.
func cookie(text string, from, next int) (f detect.Finding, _ int) {
	i, _ := openQuote(text, from)
	for {
		equals := dotted.Skip(text, i)
		if ascii.At(text, equals) != '=' {
			return f, max(next, f.End)
		}
		end := bearerBytes.Skip(text, equals+1)
		if ascii.Contains(sample(text[i:equals]), "sess", "sid", "token", "auth", "jwt") && random(text[equals+1:end], 16) {
			if f.Kind == "" {
				f = detect.Finding{Kind: kindCookie, Start: equals + 1, Generic: true}
			}
			f.End = end
		}
		if next = end; ascii.At(text, end) != ';' {
			return f, end
		}
		i = ascii.Blanks.Skip(text, end+1)
	}
}

// URL looks for a password or a webhook's key in the URL whose "://" ends at i.
func URL(text string, i int) (f detect.Finding, next int) {
	end := authorityEnds.Find(text, i)
	authority := text[i:end]
	colon := strings.IndexByte(authority, ':')
	if colon >= 0 && ascii.At(text, end) == '/' && !strings.Contains(authority, "@") && !ascii.Digit(ascii.At(authority, colon+1)) {
		// Generated passwords hold slashes, and people paste them in unescaped.
		if at := padded.Skip(text[:min(len(text), end+64)], end); ascii.At(text, at) == '@' && text[at-1] != '/' {
			authority = text[i : at+1]
		}
	}
	at := strings.LastIndexByte(authority, '@')
	switch {
	case at < 0:
		if strings.HasSuffix(authority, ".core.windows.net") || strings.HasSuffix(authority, ".amazonaws.com") || strings.HasSuffix(authority, "storage.googleapis.com") {
			return signature(text, end), end
		}
		return webhook(text, authority, end), end
	case colon < 0 || colon > at:
		// A token may stand in for the user. Sentry's keys there are public.
		if random(authority[:at], 20) && !strings.Contains(authority[at:], "sentry") && !strings.HasSuffix(text[:i], "ssh://") && !placeholder(authority[:at]) {
			f = detect.Finding{Kind: kindConnection, Start: i, End: i + at, Generic: true}
		}
		return f, end
	}
	return login(text, i, i+colon, i+at, kindConnection), end
}

// login judges text[start:end], a user and a password that are parted at split.
func login(text string, start, split, end int, kind string) detect.Finding {
	user, pass := text[start:split], text[split+1:end]
	if len(pass) < 3 || placeholder(pass) || strings.HasSuffix(user, "[") || !ascii.Alnum.Any(pass) || word.All(pass) && !ascii.Lowers.Any(pass) && wordy(pass) && mentionsSecret(pass) {
		return detect.Finding{}
	}
	return detect.Finding{Kind: kind, Start: split + 1, End: end, Generic: true, Exempt: user == pass || madeUp(pass)}
}

// signature reads the path at i of a storage URL for the signature that grants access to it.
func signature(text string, i int) detect.Finding {
	path := text[i:min(len(text), i+4096)]
	if another := strings.Index(path, "://"); another >= 0 {
		path = path[:another]
	}
	path = path[:valueEnds.Find(path, 0)]
	for _, name := range [...]string{"?sig=", "&sig=", "Signature="} {
		if at := strings.Index(path, name); at >= 0 {
			start := i + at + len(name)
			return judge(text, start, bearerBytes.Skip(text, start), someKey, inConfig)
		}
	}
	return detect.Finding{}
}

// webhook reads the path at i of a URL that is itself a credential.
func webhook(text, host string, i int) detect.Finding {
	var kind, path string
	switch {
	case host == "hooks.slack.com":
		kind, path = is+"slack_webhook", "/"
	case host == "discord.com" || host == "discordapp.com":
		kind, path = is+"discord_webhook", "/api/webhooks/"
	case strings.HasSuffix(host, ".webhook.office.com"):
		kind, path = is+"teams_webhook", "/webhookb2/"
	}
	if kind == "" || !strings.HasPrefix(text[i:], path) {
		return detect.Finding{}
	}
	pathBytes := ascii.Set{ascii.Base64[0], ascii.Base64[1] | 1<<('@'-64)}
	start := i + len(path)
	end := pathBytes.Skip(text, start)
	key := text[start+strings.LastIndexByte(text[start:end], '/')+1 : end]
	if len(key) < 16 || blankedOut(key) || placeholder(key) {
		return detect.Finding{}
	}
	return detect.Finding{Kind: kind, Start: start, End: end, Exempt: example(key)}
}

// DSN looks for a password before the "@" at i in the connection strings that
// are not URLs: Go's user:password@tcp(host) and Oracle's user/password@host.
func DSN(text string, i, floor int) detect.Finding {
	start := i
	for floor = max(floor, i-sampleSize); start > floor && !valueEnds.Has(text[start-1]); {
		start--
	}
	split := -1
	if strings.HasPrefix(text[i:], "@tcp(") || strings.HasPrefix(text[i:], "@unix(") {
		split = strings.IndexByte(text[start:i], ':')
	} else if strings.Contains(text[start:i], "jdbc:oracle:") || strings.HasSuffix(text[:start], "sqlplus ") {
		split = strings.IndexByte(text[start:i], '/')
	}
	if split < 0 {
		return detect.Finding{}
	}
	return login(text, slug.Back(text, start+split, start), start+split, i, kindConnection)
}

// Flag looks for a password after the short flag whose dash is at i, such as
// curl's -u or mysql's -p. The same letters mean other things to other programs.
func Flag(text string, i int) (f detect.Finding, next int) {
	flag := text[i:min(len(text), i+2)]
	from := i + len(flag)
	if strings.HasPrefix(text[i:], "--user ") || strings.HasPrefix(text[i:], "--user=") {
		flag, from = "-u", i+len("--user=")
	} else if flag == "--" {
		return f, from
	}
	command := text[max(0, i-160):i]
	if flag != "-u" {
		command = command[strings.LastIndexAny(command, "\n;|&")+1:]
	}
	has := func(program string) bool { return strings.Contains(command, program) }
	glued := ascii.At(text, from) != ' '
	switch {
	case flag == "-u" && has("curl "):
	case flag == "-p" && glued && (has("mysql") || has("mariadb")) && !has("docker run") && !has("find "):
	case flag == "-p" && (strings.HasSuffix(command, "sshpass ") || !glued && (has(" login ") || has("mongo") && !has("docker") && !has("mkdir"))):
	case flag == "-a" && !glued && has("redis-cli"):
	case flag == "-P" && !glued && (has("sqlcmd") || has("mosquitto_")):
	default:
		return f, from
	}
	start, closing := openQuote(text, ascii.Blanks.Skip(text, from))
	end := valueEnds.Find(text, start)
	if closing != "" {
		end, _ = closeQuote(text, start, closing)
	}
	if flag == "-u" {
		if colon := strings.IndexByte(text[start:end], ':'); colon >= 0 && !ascii.Digits.All(text[start:start+colon]) {
			f = login(text, start, start+colon, end, kindBasic)
		}
		return f, end
	}
	return judge(text, start, end, password, inConfig), end
}
