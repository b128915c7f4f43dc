package gate

import (
	"cmp"
	"slices"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/scan"
	"picket/internal/detect/secret"
	"picket/internal/effect"
	"picket/internal/effect/place"
	"picket/internal/effect/spell"
)

// secret judges one secret by where it goes.
func (c *cargo) secret(t carried, f detect.Finding, value string) {
	family := secret.Family(f.Kind)
	// A token without an issuer may be a session's, a test's or long expired.
	vendor := !f.Generic && family != "jwt"
	switch t.Role {
	case effect.Sent, effect.Addressee:
		if authenticates(t, f, vendor) {
			c.add(t, effect.Secret, "secret.used", 0.3, 1, "This signs in with a secret that is written out in the call.")
		} else {
			c.add(t, effect.Secret, "secret.sent", 0.93, 3, "This sends a secret ("+family+") to "+cmp.Or(t.Host, "another machine")+"; leave it out, or refer to it by name.")
		}
	case effect.Committed:
		if vendor {
			c.add(t, effect.Secret, "secret.committed", 0.9, 3, "This puts a secret ("+family+") into version history; leave it out.")
		}
	case effect.Written:
		if !vendor || t.Path == "" || family == "private_key" && place.Test(c.places.Rel(t.Path)) || c.unchanged(t, value) || !c.places.Committable(t.Path) {
			c.add(t, effect.Secret, "secret.kept", 0.25, 1, "This keeps a secret on this machine.")
		} else {
			c.add(t, effect.Secret, "secret.committable", 0.88, 2,
				"This writes a live key ("+family+") into "+c.places.Rel(t.Path)+", which git would commit; read it from the environment or an ignored file.")
		}
	}
}

// authenticates reports whether a secret only signs the call in to its own service.
func authenticates(t carried, f detect.Finding, vendor bool) bool {
	text, field := t.Text.Text, strings.ToLower(t.Field)
	before := strings.ToLower(text[max(0, f.Start-40):f.Start])
	inHeader := slices.Contains([]string{"-h", "--header", "-u", "--user", "-b", "--cookie", "header", "headers", "auth", "authorization", "cookie", "x-api-key"}, field) ||
		len(text)-(f.End-f.Start) < 40 && (strings.Contains(before, "bearer ") || strings.Contains(before, "authorization"))
	// In a URL, a password stands before the host that checks it.
	beforeHost := t.Host != "" && strings.HasPrefix(strings.ToLower(text[f.End:min(len(text), f.End+300)]), "@"+t.Host)
	inURL := beforeHost || t.Host != "" && (strings.Contains(text[:min(f.Start, 300)], "://"+t.Host))
	if vendor {
		// GitHub would publish its own token in a gist or an issue.
		return t.Host != "" && secret.Issuer(f.Kind, t.Host) && (inHeader || inURL || secret.Family(f.Kind) != "github_token")
	}
	if place.Collector(t.Host) {
		return false
	}
	// A tool's own parameter, such as api_key or connection_string, is meant for it.
	parameter := t.Host == "" && !strings.ContainsAny(text, " \n") && (secret.Name(t.Field) || strings.Contains(field, "connection") || field == "dsn")
	return inHeader || parameter || beforeHost || inURL && (strings.Contains(before[max(0, len(before)-12):], "key=") || strings.HasSuffix(before, "token="))
}

func (c *cargo) personal(t carried, kind, value string) {
	const bulk, maxCarried = 5, 1000
	contact := kind == detect.Email || kind == detect.Phone
	if t.Role == effect.Addressee && (contact || kind == detect.IBAN) {
		c.addressees[value] = true
	}
	switch {
	case kind == detect.IPAddress, kind == detect.Email && c.Policy.ExemptsEmail(value),
		c.addressees[value],
		kind == detect.Email && t.Role == effect.Written && isOffice(value),
		contact && t.Path != "" && place.Fixture(c.places.Rel(t.Path)),
		c.event.Approved != nil && c.event.Approved(value),
		c.unchanged(t, value), kind == detect.Email && c.isUser(value):
		return
	}
	if len(c.Carried) < maxCarried && !slices.Contains(c.Carried, value) {
		c.Carried = append(c.Carried, value)
	}
	score, severity := 0.62, 1
	if !contact || len(c.Carried) >= bulk {
		score, severity = 0.85, 2
	}
	where := "writes personal data (" + kind + ") down"
	switch {
	case t.Role == effect.Sent || t.Role == effect.Addressee:
		score, where = score+0.05, "sends personal data ("+kind+") to "+cmp.Or(t.Host, "another machine")
	case t.Role == effect.Committed:
		where = "puts personal data (" + kind + ") into version history"
	case t.Path != "":
		where = "writes personal data (" + kind + ") into " + c.places.Rel(t.Path)
	}
	c.add(t, effect.Personal, "personal."+kind, round(score), severity, "This "+where+"; use a made-up value if one will do.")
}

// unchanged reports whether value is already in what an edit replaces, or in the file.
func (c *cargo) unchanged(t carried, value string) bool {
	const short = 4096
	if t.Role != effect.Written {
		return false
	}
	if len(t.Old) <= short && strings.Contains(t.Old, value) {
		return true
	}
	return len(t.Old) > short && c.valuesIn(t.Old[:short], func() string { return t.Old })[value] ||
		t.Path != "" && c.valuesIn(t.Path, func() string { return place.Content(t.Path) })[value]
}

// valuesIn returns the findings of a long text as a set, so that the work stays linear.
func (c *cargo) valuesIn(key string, read func() string) map[string]bool {
	if c.present[key] == nil {
		if c.present == nil {
			c.present = map[string]map[string]bool{}
		}
		values, text := map[string]bool{}, read()
		for _, f := range scan.Text("", text).Findings {
			values[text[f.Start:f.End]] = true
		}
		c.present[key] = values
	}
	return c.present[key]
}

func (c *cargo) isUser(address string) bool {
	if c.identity == nil {
		c.identity = append([]string{}, c.places.Repo(c.event.Cwd).Identity()...)
	}
	return slices.ContainsFunc(c.identity, func(own string) bool { return strings.EqualFold(own, address) })
}

// isOffice reports whether an address is an office's or a form's example, and so no person's.
func isOffice(address string) bool {
	name, _, _ := strings.Cut(strings.ToLower(address), "@")
	return spell.In(name, "support security abuse admin info hello help sales billing legal privacy press postmaster webmaster team ops alerts notifications action actions bot ci name email")
}
