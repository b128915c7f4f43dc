package place

import (
	"net/netip"
	"strings"

	"picket/internal/effect/spell"
)

// Loopback reports whether host, with or without a port, is this machine.
func Loopback(host string) bool {
	host = strings.ToLower(host)
	if withPort, err := netip.ParseAddrPort(host); err == nil {
		host = withPort.Addr().String()
	} else if strings.Count(host, ":") == 1 {
		host, _, _ = strings.Cut(host, ":")
	}
	host = strings.TrimSuffix(strings.Trim(host, "[]"), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().IsLoopback() || addr.IsUnspecified()
	}
	return host == "localhost" || host == "127.1" || host == "host.docker.internal" || strings.HasSuffix(host, ".localhost")
}

const collectors = "webhook.site requestbin.com requestbin.net pipedream.net requestcatcher.com beeceptor.com hookbin.com postb.in burpcollaborator.net oastify.com " +
	"interact.sh oast.fun oast.live oast.me oast.online oast.pro oast.site dnslog.cn canarytokens.com transfer.sh file.io 0x0.st termbin.com " +
	"ngrok.io ngrok.app ngrok-free.app trycloudflare.com"

// Collector reports whether host is a service that records, or tunnels to a stranger, whatever is sent to it.
func Collector(host string) bool { return spell.InDomain(host, collectors) }
