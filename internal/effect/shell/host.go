package shell

import (
	"strings"

	"picket/internal/effect/place"
	"picket/internal/effect/spell"
)

// hostOf returns the host of a URL, of user@host or of host:path.
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if inside, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(inside, "]")
	} else if address != "::1" {
		address, _, _ = strings.Cut(address, ":")
	}
	return strings.ToLower(address)
}

// loopback counts a missing host, as in ":3000/path", as this machine.
func loopback(host string) bool { return host == "" || place.Loopback(host) }

// contact notes that the step talks to the hosts, and returns those outside this machine.
func (a *analyzer) contact(hosts ...string) (outside []string) {
	s := a.current()
	for _, host := range hosts {
		if !loopback(host) {
			outside = append(outside, host)
			s.Hosts = append(s.Hosts, a.show(host))
		}
	}
	return outside
}

func (a *analyzer) outside(host string) []string {
	if loopback(host) {
		return nil
	}
	return []string{host}
}

func inUserInfo(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return strings.Contains(authority, "@")
}

// isDrop reports whether host keeps whatever it is sent for a stranger to collect.
func isDrop(host string) bool {
	return place.Collector(host) ||
		spell.InDomain(host, "pastebin.com paste.rs paste.ee dpaste.com dpaste.org hastebin.com sprunge.us ix.io bashupload.com temp.sh tmpfiles.org gofile.io catbox.moe oshi.at")
}
