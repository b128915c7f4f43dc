package secret

import (
	"strings"

	"picket/internal/detect/ascii"
)

// A promise is what a name says about its value. The weaker the promise, the
// more the value itself must look like a secret.
type promise uint8

const (
	nothing    promise = iota
	maybeKey           // key, auth, password_old_v2: only a long random value
	someKey            // STRIPE_KEY, ?key=: a random value, hex too
	credential         // token, api_key: anything but words
	password           // password, client_secret: words too
)

// Name reports whether the name of a variable or key says that it holds a
// secret: GITHUB_TOKEN and dbPassword do, TOKEN_URL and PUBLIC_KEY do not.
func Name(name string) bool { return name != "PWD" && classify(name) >= someKey }

func classify(name string) promise {
	var buf ascii.Buffer
	limit := password
	for rest, words := name, 0; words < 3; words++ {
		var last string
		if rest, last = ascii.LastWord(rest); last == "" {
			break
		}
		if p, ok := keyword(name, rest, last); ok {
			return min(p, limit)
		}
		switch string(buf.Fold(last)) {
		case "value", "val", "str", "string", "text", "plain", "plaintext", "raw", "data", "base", "b", "hex", "encoded", "v",
			"prod", "production", "dev", "staging", "stage", "live", "test", "qa", "local", "old", "new", "default", "admin", "root", "db", "for", "confirm", "confirmation":
		case "id", "ids", "name", "names", "file", "files", "filename", "path", "dir", "url", "uri", "endpoint", "host", "type", "kind", "ref", "arn",
			"hash", "digest", "sha", "fingerprint", "checksum", "len", "length", "size", "count", "prefix", "suffix", "pattern", "regex", "format",
			"field", "label", "header", "env", "var", "error", "err", "message", "version", "address", "alias", "sock", "algorithm", "go", "js", "ts", "py":
			return nothing
		default:
			// TOKEN_GITHUB holds a token; tokenAlphabet and keyStream do not.
			if before, link := ascii.LastWord(rest); strings.EqualFold(link, "for") {
				rest = before // password_for_db
			} else if ascii.Lowers.Any(name) {
				return nothing
			} else {
				limit = someKey
			}
		}
	}
	return nothing
}

// keyword judges the word last of name, which follows rest.
func keyword(name, rest, last string) (p promise, ok bool) {
	var buf ascii.Buffer
	qualifier := func(suffix string) []byte {
		glued := last[:len(last)-len(suffix)]
		if glued == "" {
			_, glued = ascii.LastWord(rest)
		}
		return buf.Fold(glued)
	}
	ends := func(suffix string) bool { return ascii.HasSuffix(last, suffix) }
	switch ascii.Fold(last[len(last)-1]) {
	case 'd', 'e', 'w':
		if ends("password") || ends("passwd") || ends("passphrase") || ends("passcode") || ends("pswd") || ends("pword") || ends("pwrd") || ends("pswrd") || ends("passwrd") ||
			ends("pwd") && last != "OLDPWD" || ends("word") && ascii.HasSuffix(rest, "pass") {
			_, before := ascii.LastWord(rest)
			switch string(buf.Fold(before)) {
			case "hashed", "forgot", "show", "hide", "has", "is", "no", "require", "enter", "invalid", "etc":
				return nothing, true
			}
			return password, true
		}
		switch string(buf.Fold(last)) {
		case "pw", "rootpw", "bindpw", "dbpw", "adminpw", "userpw":
			return password, true
		}
		return credential, ends("cred")
	case 's':
		if ends("pass") {
			switch string(qualifier("pass")) {
			case "db", "user", "admin", "root", "ssh", "require", "store", "key", "master", "smtp", "mail", "ftp", "sql", "mysql", "pg", "redis", "proxy", "new", "old", "my":
				return password, true
			case "no", "may", "first", "second", "last", "next", "render", "low", "high", "band", "multi", "single", "must", "should", "all":
				return nothing, true
			}
			return password, len(last) == len("pass") // not bypass, compass or minipass
		}
		return credential, ends("credentials") || ends("creds")
	case 'k':
		return password, ends("psk")
	case 'c':
		return password, last == "MNEMONIC"
	case 't':
		return password, ends("secret")
	case 'l':
		return credential, ends("credential")
	case 'h':
		if ascii.HasSuffix(name, "_auth") || name == "masterauth" {
			return credential, true
		}
		return maybeKey, ends("auth")
	case 'n':
		if !ends("token") {
			return credential, ends("authorization")
		}
		switch string(qualifier("token")) {
		case "page", "next", "continuation", "pagination", "sync", "cancel", "cancellation", "resume", "idempotency", "publickey", "key",
			"bos", "eos", "pad", "unk", "sep", "cls", "mask", "start", "end", "progress":
			return nothing, true
		}
		return credential, true
	case 'y':
		if !ends("key") {
			break
		}
		switch string(qualifier("key")) {
		case "secret", "secretaccess", "api", "access", "private", "priv", "auth", "master", "encryption", "signing", "license", "licence",
			"app", "application", "account", "subscription", "admin", "client", "consumer", "service", "role", "hmac", "jwt", "shared", "deploy":
			return credential, true
		case "public", "pub", "publishable", "site", "primary", "foreign", "sort", "partition", "cache", "idempotency", "object", "resource", "blob", "row", "host",
			"storage", "routing", "project", "gpg", "hot", "mon", "websocket", "socket", "recv":
			return nothing, true
		}
		if !ascii.Lowers.Any(name) && len(rest) > 1 && len(last) == len("key") {
			return someKey, true
		}
		return maybeKey, true
	}
	return nothing, false
}
