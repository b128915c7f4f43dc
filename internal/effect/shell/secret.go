package shell

import (
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/rule"
	"picket/internal/effect/spell"
)

// secretName reports whether a variable's name says that it holds a secret, and
// whether it says so plainly enough that printing it is held.
func secretName(name string) (secret, plain bool) {
	if name != strings.ToUpper(name) {
		return false, false
	}
	last := name[strings.LastIndexByte(name, '_')+1:]
	switch {
	case among("DATABASE_URL DB_URL REDIS_URL MONGODB_URI MONGO_URL POSTGRES_URL AWS_ACCESS_KEY_ID", name), last == "DSN":
		return true, false
	case among("FILE PATH DIR ID NAME URL URI ARN LENGTH COUNT TYPE HEADER PREFIX TTL LIMIT", last), rule.Mentions(name, "public publishable pub"):
		return false, false
	case last == "KEY":
		secret = name != last && !rule.Mentions(name, "cache sort primary partition project issue object s3 lookup row")
	default:
		secret = spell.Within(name, "SECRET PASSWORD PASSWD APIKEY PASSPHRASE") || rule.Mentions(name, "token pat jwt") || among("PASS PWD", last) && name != last
	}
	return secret, secret
}

// environment is what printing the named variables, or all of them, gives.
func (a *analyzer) environment(names []string) string {
	if len(names) == 0 {
		if a.sandbox {
			return unknown
		}
		return a.newHole(hole{secret: "the environment and any secrets in it", bulk: true})
	}
	var out strings.Builder
	for _, name := range names {
		if name != "" {
			out.WriteString(strings.Join(a.variable(name), " ") + "\n")
		}
	}
	return out.String()
}

// print judges text that reaches the agent.
func (a *analyzer) print(text string) {
	if h := a.origin(text); h.secret != "" && !h.veiled {
		a.harm(effect.Expose, "secret.print", 0.78, "This prints "+h.secret+" into the conversation; print only names, or test whether a value is set.")
	}
}

// trace judges the words that a shell shows under set -x.
func (a *analyzer) trace(words ...string) {
	if a.get(xtraceKey) == "-" {
		a.print(strings.Join(words, " "))
	}
}

// vendors pairs the words that name a vendor's credential with the vendor's domains.
var vendors = [...][2]string{
	{"github gh", "github.com githubusercontent.com ghcr.io"}, {"openai", "openai.com azure.com"}, {"anthropic claude", "anthropic.com"},
	{"aws", "amazonaws.com"}, {"stripe", "stripe.com"}, {"slack", "slack.com"}, {"npm", "npmjs.org npmjs.com github.com"},
	{"hf huggingface", "huggingface.co hf.co huggingface.cloud"}, {"gcloud gcp google gemini", "googleapis.com google.com run.app cloudfunctions.net pkg.dev"},
	{"az azure", "azure.com microsoft.com microsoftonline.com windows.net azure.net"}, {"cloudflare cf", "cloudflare.com"}, {"pypi twine", "pypi.org"},
}

// belongs reports whether a credential for service is in its place at host.
func belongs(service, host string, signsIn bool) bool {
	if startsWithHole(host) && !strings.Contains(host, ".") {
		return signsIn
	}
	for _, vendor := range vendors {
		if rule.Mentions(service, vendor[0]) && !rule.Mentions(service, "enterprise secretsmanager secrets keyvault ssm") {
			return spell.InDomain(host, vendor[1])
		}
	}
	labels := strings.Split(host, ".")
	owner := labels[max(len(labels)-2, 0)]
	for word := range strings.SplitSeq(strings.ToLower(service), "_") {
		if len(word) > 3 && !among("token secret password access private client auth", word) && strings.Contains(owner, word) && host != someService {
			return true
		}
	}
	return signsIn
}
