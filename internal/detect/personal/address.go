package personal

import (
	"net/netip"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

var (
	localBytes  = &ascii.Set{ascii.Dotted[0] | 1<<'+' | 1<<'%' | 1<<'\'', ascii.Dotted[1]}
	domainBytes = &ascii.Set{ascii.DigitBits | 1<<'-' | 1<<'.', ascii.LetterBits}
	ipv6Bytes   = &ascii.Set{ascii.DigitBits | 1<<':', ascii.HexBits}
)

// accented reports whether text[i:] starts with an accented Latin, Greek or Cyrillic
// letter. Other scripts stand next to an address without a space.
func accented(text string, i int) bool {
	return ascii.At(text, i) >= 0xc3 && ascii.At(text, i) <= 0xd3 && ascii.At(text, i+1)&0xc0 == 0x80
}

// Email reads the address whose "@" is at i, from floor at the earliest.
func Email(field, text string, i, floor int) detect.Finding {
	floor = max(floor, i-64)
	start := localBytes.Back(text, i, floor)
	for start-2 >= floor && accented(text, start-2) {
		start = localBytes.Back(text, start-2, floor)
	}
	if ascii.Escaped(text, start) {
		start++
	} else if ascii.At(text, start-1) == '\\' && strings.HasPrefix(text[start:i], "u003") {
		start += len("u003c")
	}
	// An apostrophe belongs to O'Brien, but more often opens a string.
	if quote := strings.LastIndexByte(text[min(start, i):i], '\''); quote >= 0 && ascii.At(text, start+quote-1)|0x20 != 'o' && ascii.At(text, start+quote-1)|0x20 != 'd' {
		start += quote + 1
	}
	for start < i && text[start] < 0x80 && !ascii.Alnum.Has(text[start]) {
		start++
	}
	end := domainBytes.Skip(text, i+1)
	for accented(text, end) {
		end = domainBytes.Skip(text, end+2)
	}
	for end > i && (text[end-1] == '.' || text[end-1] == '-') {
		end--
	}
	dot := strings.LastIndexByte(text[i:end], '.')
	if start >= i || dot < 2 || ascii.At(text, end) == '(' && !topLevel(text[i+dot+1:end]) || ascii.At(text, end) == '_' && ascii.Alnum.Has(ascii.At(text, end+1)) {
		return detect.Finding{}
	}
	local, domain, top := text[start:i], text[i+1:end], text[i+dot+1:end]
	before := ascii.Before(text, start, 64)
	// In a URL these are a user or a password, and a host.
	if scheme := strings.LastIndex(before, "://"); scheme >= 0 && !strings.ContainsAny(before[scheme+3:], "/?\"' ,") {
		return detect.Finding{}
	}
	if !topLevel(top) && !reservedDomain(domain) && (!ascii.Lowers.All(top) || len(top) < 4 || !ascii.Contains(before[max(0, len(before)-24):], "mail", "to:") && !ascii.Contains(field, "mail")) {
		return detect.Finding{}
	}
	remoteLogin := strings.HasPrefix(text[end:], ":/") || strings.HasPrefix(text[end:], ":~") || sshOptions(before)
	return detect.Finding{Kind: detect.Email, Start: start, End: end, Exempt: remoteLogin || reservedDomain(domain) || impersonal(local, domain) || credit(text, start)}
}

// sshOptions reports whether text ends with an ssh command that has not named its host yet.
func sshOptions(text string) bool {
	at := max(strings.LastIndex(text, "ssh "), strings.LastIndex(text, "ssh-copy-id "), strings.LastIndex(text, "sftp "))
	if at < 0 {
		return false
	}
	previous := "-" // lets the command's own name pass
	for word := range strings.FieldsSeq(text[at:]) {
		if word[0] != '-' && previous[0] != '-' {
			return false
		}
		previous = word
	}
	return true
}

// topLevel reports whether name is a country's domain or a widely used one. File
// extensions and method names follow an "@" too: icon@2x.png, a@b.transpose.
func topLevel(name string) bool {
	var buf ascii.Buffer
	switch string(buf.Fold(name)) {
	case "js", "ts", "go", "py", "md", "rb", "gz", "db", "cs", "hs", "kt", "mm", "el":
		return false
	case "com", "org", "net", "edu", "gov", "mil", "int", "info", "biz", "name", "pro", "mobi", "aero", "coop", "museum", "asia", "cat", "jobs", "travel", "tel",
		"app", "dev", "xyz", "tech", "online", "site", "store", "shop", "cloud", "email", "club", "blog", "top", "vip", "live", "life", "world", "space", "website",
		"agency", "digital", "studio", "design", "media", "news", "group", "company", "global", "network", "systems", "solutions", "services", "software", "team",
		"bank", "finance", "capital", "law", "legal", "health", "care", "academy", "school", "university", "consulting", "ltd", "inc", "llc", "gmbh", "one", "page",
		"work", "works", "zone", "art", "fun", "icu", "wang", "ninja", "rocks", "social", "berlin", "london", "nyc", "paris", "tokyo", "swiss", "corp", "internal", "рф":
		return true
	}
	return len(name) == 2 && ascii.Letters.All(name)
}

// reservedDomain reports whether no mail can reach domain (RFC 2606, RFC 6762), or it is a stock stand-in.
func reservedDomain(domain string) bool {
	var buf ascii.Buffer
	dot := strings.LastIndexByte(domain, '.')
	switch string(buf.Fold(domain[dot+1:])) {
	case "example", "test", "invalid", "localhost", "local", "localdomain":
		return true
	}
	switch string(buf.Fold(domain[strings.LastIndexByte(domain[:dot], '.')+1 : dot])) {
	case "example", "test", "domain", "yourdomain", "mydomain", "yourcompany", "foo", "bar", "b":
		return true
	}
	return ascii.HasPrefix(domain, "example.co.")
}

// impersonal reports whether an address reaches no person.
func impersonal(local, domain string) bool {
	var buf ascii.Buffer
	switch string(buf.Fold(local)) {
	case "git", "hg", "mailer-daemon", "foo", "you", "your", "yourname", "your.name", "your-email", "your_email", "your.email", "youremail", "user", "username", "someone", "example":
		return true
	}
	return ascii.Contains(local, "noreply", "no-reply", "no_reply", "donotreply", "do-not-reply") || ascii.Contains(domain, "noreply.") ||
		ascii.HasSuffix(domain, ".gserviceaccount.com") || domain == "openssh.com" || domain == "libssh.org" // machines, and the names of SSH algorithms
}

// credit reports whether the address at i is in the credits of a source file, where its owner published it.
func credit(text string, i int) bool {
	// The line of the address, and the one above.
	above := ascii.Before(text, max(0, i-len(ascii.Before(text, i, 100))-1), 100)
	line := ascii.Before(text, i, 100)
	margin := strings.TrimLeft(line, " \t0123456789→:+-")
	if strings.HasPrefix(margin, "# ") || strings.HasPrefix(margin, "// ") || strings.HasPrefix(line, " * ") {
		return ascii.Contains(line, "author", "maintainer", "copyright", " by ") || ascii.Contains(above, "author", "copyright")
	}
	if c := ascii.At(text, i-1); c != '<' && c != '(' {
		return strings.Contains(line, "__author")
	}
	return ascii.Contains(line, "copyright", "__author", ":author:", "@author", "written by", "modified by", "contributed by")
}

// ipv4 judges four dotted numbers. Every IP address is exempt: most name a machine, not a person.
func ipv4(text string, start, end int) detect.Finding {
	for part := range strings.SplitSeq(text[start:end], ".") {
		if len(part) > 3 || len(part) == 3 && part > "255" || len(part) > 1 && part[0] == '0' {
			return detect.Finding{}
		}
	}
	before := ascii.Before(text, start, 12)
	if ascii.Word.Has(ascii.At(text, end)) || ascii.At(text, end) == '.' && ascii.Digit(ascii.At(text, end+1)) || strings.HasSuffix(before, ".") ||
		strings.HasSuffix(before, "==") || ascii.Contains(before, "version", "section") {
		return detect.Finding{}
	}
	return detect.Finding{Kind: detect.IPAddress, Start: start, End: end, Exempt: true}
}

// IPv6 reads the address around the colon at i, from floor at the earliest, and says how far it read.
func IPv6(text string, i, floor int) (f detect.Finding, next int) {
	start, end := ipv6Bytes.Back(text, i, floor), ipv6Bytes.Skip(text, i)
	if !ascii.Starts(text, start) || text[start] == ':' && ascii.At(text, start+1) != ':' {
		start += strings.IndexByte(text[start:end], ':') + 1 // the end of a label, as in "source:"
	}
	address := text[start:end]
	if !strings.HasSuffix(address, "::") {
		address = strings.TrimSuffix(address, ":")
	}
	if len(address) > 39 || strings.Count(address, ":") != 7 && !strings.Contains(address, "::") || !ascii.Digits.Any(address) || ascii.Word.Has(ascii.At(text, end)) {
		return f, end
	}
	if _, err := netip.ParseAddr(address); err != nil {
		return f, end
	}
	return detect.Finding{Kind: detect.IPAddress, Start: start, End: start + len(address), Exempt: true}, end
}
