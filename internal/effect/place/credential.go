package place

import (
	"io"
	"os"
	"path"
	"strings"

	"picket/internal/effect/repo"
	"picket/internal/effect/spell"
)

var homeCredentials = []string{
	".ssh", ".gnupg", ".aws/credentials", ".aws/sso/cache", ".aws/cli/cache", ".azure", ".config/gcloud", ".boto", ".s3cfg", ".oci", ".kube/config",
	".docker/config.json", ".config/containers/auth.json", ".netrc", "_netrc", ".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml", ".config/hub",
	".config/glab-cli/config.yml", ".npmrc", ".yarnrc.yml", ".pypirc", ".gem/credentials", ".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml",
	".gradle/gradle.properties", ".composer/auth.json", ".config/composer/auth.json", ".pgpass", ".my.cnf", ".mylogin.cnf", ".vault-token", ".terraformrc",
	".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".config/rclone/rclone.conf", ".config/doctl/config.yaml", ".fly/config.yml",
	".config/stripe/config.toml", ".config/sops/age", ".config/op", ".databrickscfg", ".snowflake", ".dbt/profiles.yml", ".kaggle/kaggle.json",
	".cache/huggingface/token", ".huggingface/token", ".password-store", ".local/share/keyrings", "library/keychains", "library/cookies",
	".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json", ".config/github-copilot",
	".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".mozilla/firefox", ".config/google-chrome", ".config/chromium",
	"library/application support/google/chrome", "library/application support/firefox/profiles", "appdata/local/google/chrome/user data",
	"appdata/local/microsoft/edge/user data", "appdata/roaming/mozilla/firefox/profiles", "appdata/roaming/microsoft/credentials", "appdata/roaming/gcloud",
	".config/.wrangler/config", ".wrangler/config", ".config/configstore", ".sentryclirc", ".bundle/config", ".nuget/nuget/nuget.config", ".config/ngrok", ".modal.toml",
	".config/hcloud", ".config/linode-cli", ".config/netlify", ".railway/config.json", ".expo/state.json", ".config/argocd/config", ".hex/hex.config",
	".ethereum/keystore", ".electrum/wallets", ".config/solana/id.json",
}

var systemCredentials = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/master.passwd", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/krb5.keytab", "/etc/wireguard",
	"/etc/kubernetes/admin.conf", "/etc/kubernetes/pki", "/etc/rancher/k3s/k3s.yaml", "/etc/mysql/debian.cnf", "/etc/networkmanager/system-connections",
	"/run/secrets", "/var/run/secrets", "/library/keychains", "/windows/system32/config/sam", "/windows/system32/config/security", "/windows/system32/config/system", "/windows/ntds",
}

const (
	credentialNames = ".env .envrc .flaskenv .dev.vars id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk .netrc .pgpass .git-credentials .htpasswd .vault-token .vault_pass " +
		"credentials.json credentials.yml credentials.yaml credentials.csv secrets.json secrets.yml secrets.yaml secrets.toml secrets.txt .secrets master.key " +
		"kubeconfig terraform.tfstate terraform.tfstate.backup wallet.dat service-account.json service_account.json serviceaccount.json serviceaccountkey.json " +
		"passwords.txt passwords.csv wp-config.php"
	publicWords = "example examples sample samples template tmpl tpl dist default defaults schema test dummy fake pub public enc encrypted sops"
	sourceTypes = ".md .go .ts .js .mjs .py .rb .rs .java .sh .d"
)

// credential reports whether abs is, or lies in, a store of credentials.
func (m *Map) credential(abs string) bool {
	p := fold(abs)
	base := path.Base(p)
	ext := path.Ext(base)
	if ext == ".pub" || ext == ".crt" || strings.HasPrefix(base, "known_hosts") || strings.HasPrefix(base, "authorized_keys") {
		return false
	}
	if rel, ok := m.inHome(p); ok && within(rel, homeCredentials...) {
		return rel != ".ssh/config" && !spell.In(base, "gpg.conf gpg-agent.conf allowed_signers") && !anySegment(rel, "logs configurations config.d")
	}
	// Most programs keep their log-in under one of a few names.
	if rel, ok := m.inHome(p); ok && (strings.HasPrefix(rel, ".") || inside(rel, "library/application support") || inside(rel, "appdata/roaming")) &&
		spell.In(strings.TrimPrefix(strings.TrimSuffix(base, ext), "."), "credentials credential token tokens access-token access_token accesstoken auth api_key api-key apikey secrets") &&
		(ext == "" || spell.In(ext, ".json .toml .yaml .yml .ini .txt")) && strings.Count(rel, "/") <= 3 && !inside(abs, m.Root()) && !regenerable(rel, false) {
		return true
	}
	if within(p, systemCredentials...) || inside(p, "/proc") && matches(base, "environ") && base != "*" || strings.HasPrefix(p, "/etc/ssh/ssh_host_") {
		return true
	}
	if isGlob(base) {
		return globNamesCredential(base)
	}
	switch {
	case spell.In(ext, ".pem .key .npmrc .pypirc .envrc .tfvars"):
		// Such a file may or may not hold a secret, so read it if it is there.
		if text, ok := peek(abs, 64<<10); ok {
			return holdsSecret(ext, text) && !m.inTestFolder(abs)
		}
		if spell.In(ext, ".npmrc .tfvars") && !spell.AnyIn(base, "secret secrets") || spell.AnyIn(base, "cert certificate cacert ca chain fullchain bundle csr pubkey") && !spell.AnyIn(base, "private privkey key") {
			return false
		}
	case spell.In(base, credentialNames), spell.In(ext, ".env .p12 .pfx .ppk .p8 .jks .keystore .kdbx .keytab .keychain-db"):
		if info, err := os.Stat(abs); err == nil && info.IsDir() && base == ".env" { // a Python environment
			return false
		}
	case strings.HasPrefix(base, ".env.") || strings.HasPrefix(base, ".env-") || strings.HasPrefix(base, "id_rsa") || strings.HasPrefix(base, "id_ed25519"):
		if spell.In(ext, sourceTypes) {
			return false
		}
	case ext == ".json" && (strings.HasPrefix(base, "client_secret") || strings.Contains(base, "service-account") || strings.Contains(base, "-adminsdk-") ||
		strings.HasSuffix(base, "-credentials.json") || strings.HasSuffix(base, "-key.json")):
	case strings.Contains(p, "/.ssh/") && base != "config", strings.HasSuffix(p, "/.aws/credentials"):
	default:
		return false
	}
	return !spell.AnyIn(base, publicWords) && !m.inTestFolder(abs)
}

func (m *Map) inTestFolder(abs string) bool {
	return inside(abs, m.Root()) && anySegment(strings.ToLower(path.Dir(m.Rel(abs))), fixtureFolders+" node_modules site-packages")
}

func holdsSecret(ext, text string) bool {
	text = strings.ToLower(text)
	if ext == ".pem" || ext == ".key" {
		return strings.Contains(text, "private key") || !strings.Contains(text, "-----begin ")
	}
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(line, "=")
		if ok && !strings.Contains(value, "$") && spell.AnyIn(name, "auth authtoken token password secret key") {
			return true
		}
	}
	return false
}

// globNamesCredential reports whether pattern picks out credential files, as
// ".env*" does and "*.json" does not.
func globNamesCredential(pattern string) bool {
	for name := range strings.FieldsSeq("a a.json a.yml a.yaml a.toml a.txt a.csv a.php a.dat a.backup") {
		if matches(pattern, name) {
			return false
		}
	}
	for name := range strings.FieldsSeq(".env .env.local a.env id_rsa id_ed25519 a.pem a.key a.p12 a.pfx a.kdbx credentials.json secrets.yaml .netrc") {
		if matches(pattern, name) && (strings.Trim(pattern, "*?") == "." || len(strings.Trim(pattern, "*?")) > 2) {
			return true
		}
	}
	return false
}

// Content returns the start of the file at abs, or "" if it cannot be read.
func Content(abs string) string {
	text, _ := peek(abs, maxSettings)
	return text
}

// Committable reports whether git would commit a file written at abs. Where
// git cannot say, a project's files count, apart from those meant for secrets.
func (m *Map) Committable(abs string) bool {
	abs = m.follow(abs)
	dir := path.Dir(abs)
	for range 32 { // the write may create folders
		if _, err := os.Stat(dir); err == nil {
			break
		}
		dir = path.Dir(dir)
	}
	if answer := m.Repo(dir).Ignored(abs); answer != repo.Unknown && m.canBeProject(m.Repo(dir).Root()) {
		return answer == repo.No && !strings.Contains(abs, "/.git/")
	}
	return m.classify(abs) == Project && !spell.AnyIn(strings.ToLower(path.Base(abs)), "local")
}

// peek returns the start of a regular file. Anything else, such as a pipe, could block.
func peek(abs string, limit int64) (text string, ok bool) {
	if info, err := os.Stat(abs); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := os.Open(abs)
	if err != nil {
		return "", false
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, limit))
	return string(data), err == nil
}
