package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Access says who may call. The zero value admits programs that name a loopback host.
type Access struct {
	// Token, if set, must come as a bearer token with all but health checks.
	Token string
	// Hosts are the names by which the service is reached, beside localhost.
	Hosts []string
}

func (a *Access) check(r *http.Request) *refusal {
	if !a.knows((&url.URL{Host: r.Host}).Hostname()) {
		return &refusal{http.StatusForbidden, "host", "the Host header names a foreign host; picket serve --allow-host NAME admits one"}
	}
	if origin, sent := r.Header["Origin"]; sent && !strings.EqualFold(origin[0], "http://"+r.Host) && !strings.EqualFold(origin[0], "https://"+r.Host) {
		return &refusal{http.StatusForbidden, "origin", "requests from other origins are refused"}
	}
	if a.Token == "" || r.URL.Path == healthPath {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(a.Token))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return &refusal{http.StatusUnauthorized, "token", "the bearer token is missing or wrong"}
	}
	return nil
}

// knows guards against DNS rebinding. That needs a name, so with a token any
// address will do: it is how probes and scrapes reach a pod.
func (a *Access) knows(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || a.Token != ""
	}
	return strings.EqualFold(host, "localhost") || slices.ContainsFunc(a.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}
