package secret

import (
	"strings"
	"sync"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

// A format is a vendor's token: a prefix, then min to max bytes of an alphabet.
type format struct {
	kind     string
	prefixes string // separated by spaces
	alphabet *ascii.Set
	min, max int
	hosts    string // the vendor's own domains, separated by spaces
}

const (
	is   = detect.SecretPrefix
	long = 1 << 30
)

var (
	alnum      = &ascii.Alnum
	hex        = &ascii.Hex
	word       = &ascii.Word
	slug       = &ascii.Slug
	dotted     = &ascii.Dotted
	upper      = &ascii.Set{ascii.DigitBits, ascii.UpperBits}
	dashed     = &ascii.Set{ascii.DigitBits | 1<<'-', ascii.UpperBits}
	padded     = &ascii.Set{ascii.DigitBits | 1<<'+' | 1<<'/' | 1<<'-' | 1<<'=', ascii.LetterBits | ascii.Underscore}
	tokenBytes = &ascii.Token
)

// formats lists longer prefixes before the shorter ones that they extend. A kind's first row names its hosts.
var formats = [...]format{
	{is + "aws_key", "AKIA ASIA ABIA ACCA", upper, 16, 16, "amazonaws.com"},
	{is + "aws_key", "A3T", upper, 17, 17, ""},
	{is + "aws_bedrock_key", "ABSK bedrock-api-key-", padded, 28, long, "amazonaws.com"},
	{is + "github_token", "ghp_ gho_ ghu_ ghs_ ghr_", alnum, 30, 255, "github.com githubusercontent.com ghcr.io"},
	{is + "github_token", "github_pat_", word, 40, 255, ""},
	{is + "gitlab_token", "glpat- gldt- glrt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941", dotted, 20, 400, "gitlab.com"},
	{is + "slack_token", "xoxe.xoxb- xoxe.xoxp- xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xoxc- xapp-", slug, 16, 400, "slack.com"},
	{is + "anthropic_key", "sk-ant-", slug, 24, 400, "anthropic.com claude.ai"},
	{is + "openrouter_key", "sk-or-v1-", alnum, 32, 100, "openrouter.ai"},
	{is + "openai_key", "sk-proj- sk-svcacct- sk-admin-", slug, 20, 400, "openai.com"},
	{is + "openai_key", "sk-", alnum, 24, 100, ""},
	{is + "groq_key", "gsk_", alnum, 40, 64, "groq.com"},
	{is + "xai_key", "xai-", alnum, 60, 100, "x.ai"},
	{is + "perplexity_key", "pplx-", alnum, 40, 64, "perplexity.ai"},
	{is + "huggingface_token", "hf_ api_org_", alnum, 30, 40, "huggingface.co hf.co"},
	{is + "replicate_token", "r8_", alnum, 37, 40, "replicate.com"},
	{is + "langsmith_key", "lsv2_pt_ lsv2_sk_", word, 32, 64, "langchain.com"},
	{is + "pinecone_key", "pcsk_", word, 50, 100, "pinecone.io"},
	{is + "tavily_key", "tvly-", slug, 28, 80, "tavily.com"},
	{is + "nvidia_key", "nvapi-", slug, 60, 80, "nvidia.com"},
	{is + "google_key", "AIza", slug, 35, 35, "googleapis.com google.com"},
	{is + "google_oauth", "GOCSPX- ya29.", dotted, 24, long, "googleapis.com google.com"},
	{is + "stripe_key", "sk_live_ rk_live_ sk_test_ rk_test_ sk_prod_ rk_prod_ whsec_", alnum, 10, 250, "stripe.com"},
	{is + "npm_token", "npm_", alnum, 36, 36, "npmjs.org npmjs.com"},
	{is + "pypi_token", "pypi-AgE", slug, 50, long, "pypi.org"},
	{is + "rubygems_token", "rubygems_", hex, 48, 48, "rubygems.org"},
	{is + "clojars_token", "CLOJARS_", alnum, 60, 60, "clojars.org"},
	{is + "docker_token", "dckr_pat_ dckr_oat_", slug, 24, 64, "docker.com docker.io"},
	{is + "sendgrid_key", "SG.", dotted, 66, 66, "sendgrid.com"},
	{is + "brevo_key", "xkeysib-", slug, 81, 81, "brevo.com"},
	{is + "mailgun_key", "key-", hex, 32, 32, "mailgun.net"},
	{is + "twilio_key", "SK", hex, 32, 32, "twilio.com"},
	{is + "shopify_token", "shpat_ shpca_ shppa_ shpss_", hex, 32, 32, "myshopify.com shopify.com"},
	{is + "square_token", "sq0atp- sq0csp-", slug, 22, 60, "squareup.com"},
	{is + "square_token", "EAAA", slug, 60, 60, ""},
	{is + "digitalocean_token", "dop_v1_ doo_v1_ dor_v1_", hex, 64, 64, "digitalocean.com"},
	{is + "databricks_token", "dapi", hex, 32, 32, "databricks.com azuredatabricks.net"},
	{is + "doppler_token", "dp.pt. dp.st. dp.sa. dp.ct.", dotted, 40, 100, "doppler.com"},
	{is + "vault_token", "hvs. hvb. hvr.", slug, 24, long, ""},
	{is + "age_key", "AGE-SECRET-KEY-1", upper, 58, 58, ""},
	{is + "onepassword_token", "ops_eyJ", padded, 100, long, "1password.com"},
	{is + "onepassword_key", "A3-", dashed, 36, 37, "1password.com"},
	{is + "atlassian_token", "ATATT3 ATCTT3", padded, 100, 400, "atlassian.net atlassian.com bitbucket.org"},
	{is + "linear_key", "lin_api_", alnum, 40, 40, "linear.app"},
	{is + "notion_token", "ntn_ secret_", alnum, 43, 46, "notion.com"},
	{is + "figma_token", "figd_", slug, 40, 60, "figma.com"},
	{is + "postman_key", "PMAK-", slug, 59, 59, "getpostman.com postman.com"},
	{is + "pulumi_token", "pul-", hex, 40, 40, "pulumi.com"},
	{is + "supabase_key", "sbp_ sb_secret_", slug, 30, 64, "supabase.com supabase.co"},
	{is + "netlify_token", "nfp_", alnum, 36, 40, "netlify.com"},
	{is + "heroku_key", "HRKU-", slug, 36, 64, "heroku.com"},
	{is + "flyio_token", "fo1_ fm1a_ fm1r_ fm2_", padded, 43, long, "fly.io machines.dev"},
	{is + "tailscale_key", "tskey-", slug, 24, 100, "tailscale.com"},
	{is + "planetscale_token", "pscale_tkn_ pscale_oauth_ pscale_pw_", dotted, 32, 64, "planetscale.com psdb.cloud"},
	{is + "grafana_token", "glsa_ glc_ eyJrIjoi", padded, 32, 410, "grafana.com grafana.net"},
	{is + "sentry_token", "sntrys_ sntryu_", padded, 60, 600, "sentry.io"},
	{is + "newrelic_key", "NRAK- NRII- NRAA-", slug, 27, 32, "newrelic.com"},
	{is + "dynatrace_token", "dt0c01.", dotted, 89, 89, "dynatrace.com"},
	{is + "sonar_token", "squ_ sqp_ sqa_", hex, 40, 40, "sonarcloud.io"},
	{is + "sourcegraph_token", "sgp_", word, 40, 57, "sourcegraph.com"},
	{is + "circleci_token", "CCIPAT_ CCIPRJ_", word, 40, 80, "circleci.com"},
	{is + "artifactory_token", "AKCp cmVmd", alnum, 59, 69, "jfrog.io"},
	{is + "alibaba_key", "LTAI", alnum, 12, 20, "aliyuncs.com"},
	{is + "tencent_key", "AKID", alnum, 32, 32, "tencentcloudapi.com"},
	{is + "cloudflare_key", "v1.0-", slug, 171, 171, "cloudflare.com"},
	{is + "openshift_token", "sha256~", slug, 43, 43, ""},
	{is + "facebook_token", "EAAM EAAC EAAG", alnum, 100, 400, "facebook.com"},
	{is + "adobe_secret", "p8e-", slug, 32, 32, "adobe.io"},
	{is + "duffel_token", "duffel_test_ duffel_live_", padded, 43, 43, "duffel.com"},
	{is + "easypost_token", "EZAK EZTK", alnum, 54, 54, "easypost.com"},
	{is + "flutterwave_key", "FLWSECK_TEST- FLWSECK-", slug, 12, 40, "flutterwave.com"},
	{is + "frameio_token", "fio-u-", padded, 64, 64, "frame.io"},
	{is + "harness_key", "pat. sat.", dotted, 68, 68, "harness.io"},
	{is + "infracost_token", "ico-", alnum, 32, 32, "infracost.io"},
	{is + "intra42_secret", "s-s4t2ud- s-s4t2af-", hex, 64, 64, "42.fr"},
	{is + "octopus_key", "API-", upper, 26, 32, "octopus.app"},
	{is + "prefect_token", "pnu_ pnb_", alnum, 36, 36, "prefect.cloud"},
	{is + "readme_token", "rdme_", alnum, 70, 70, "readme.com"},
	{is + "scalingo_token", "tk-us-", slug, 48, 48, "scalingo.com"},
	{is + "settlemint_token", "sm_aat_ sm_pat_ sm_sat_", alnum, 16, 16, "settlemint.com"},
	{is + "shippo_token", "shippo_live_ shippo_test_", hex, 40, 40, "goshippo.com"},
	{is + "yandex_key", "AQVN", slug, 35, 38, "yandex.net"},
}

type prefix struct {
	text   string
	format *format
	next   uint8 // the next entry with the same first byte, or 0
}

// A prefixIndex finds the formats that can start with two given bytes. It is
// one block, because many small allocations would show in a hook's start-up.
type prefixIndex struct {
	second  [128]ascii.Set
	head    [128]uint8
	entries [2 * len(formats)]prefix
}

var prefixes = sync.OnceValue(func() *prefixIndex {
	index := new(prefixIndex)
	var tail [128]uint8
	n := uint8(0)
	for i := range formats {
		for p := range strings.SplitSeq(formats[i].prefixes, " ") {
			n++
			index.entries[n] = prefix{text: p, format: &formats[i]}
			index.second[p[0]][p[1]>>6] |= 1 << (p[1] & 63)
			if tail[p[0]] == 0 {
				index.head[p[0]] = n
			} else {
				index.entries[tail[p[0]]].next = n
			}
			tail[p[0]] = n
		}
	}
	return index
})

// Token reads the vendor's token that starts with text[start:end], a run of letters and
// digits. If there is none, the finding has no Kind and its End says how far it read.
func Token(text string, start, end int) (f detect.Finding) {
	first := text[start]
	if end-start >= 14 || first == 'e' || first == 'A' || ascii.At(text, end) == '~' {
		if f = shaped(text, start, end); f.Kind != "" {
			return f
		}
	}
	index := prefixes()
	if !index.second[first].Has(ascii.At(text, start+1)) {
		return f
	}
	for n := index.head[first]; n != 0; n = index.entries[n].next {
		if p := &index.entries[n]; p.text[1] == text[start+1] && strings.HasPrefix(text[start:], p.text) {
			if f = p.match(text, start); f.Kind != "" {
				break
			}
		}
	}
	return f
}

// match reads the token at start. A refusal has no Kind, and says in End how far it read.
func (p *prefix) match(text string, start int) detect.Finding {
	from := start + len(p.text)
	end := p.format.alphabet.Skip(text[:min(len(text), from+p.format.max+2)], from)
	for end > from && text[end-1] == '.' {
		end--
	}
	body := text[from:end]
	if len(body) < p.format.min || len(body) > p.format.max || ascii.Alnum.Has(ascii.At(text, end)) || blankedOut(body) {
		return detect.Finding{End: end}
	}
	// Names such as hf_hub_download or "sk-learn" share the short prefixes.
	if technical(body) && wordy(body) && (len(p.text) < 5 && p.format.alphabet != upper && p.format.alphabet != dashed || !ascii.Digits.Any(body) && strings.ContainsAny(body, "-_.")) {
		return detect.Finding{End: end}
	}
	// A four-letter prefix turns up by chance after a slash in base64.
	if before := ascii.At(text, start-1); (before == '+' || before == '/') && ascii.Alnum.All(p.text) &&
		(ascii.At(text, end) == '+' || start-ascii.Alnum.Back(text, start-1, start-32) > 24) {
		return detect.Finding{End: end}
	}
	return detect.Finding{Kind: p.format.kind, Start: start, End: end, Exempt: example(body)}
}

// shaped finds the tokens that are known by more than a prefix. text[start:end] is a run of letters and digits.
func shaped(text string, start, end int) detect.Finding {
	piece, rest := text[start:end], text[end:]
	switch {
	case len(piece) > 8 && piece[0] == 'e' && (piece[:3] == "eyJ" || piece[:4] == "ewog") && ascii.At(text, start-1) != '-' && ascii.At(text, start-1) != '_':
		return jwt(text, start)
	case len(piece) >= 2 && ascii.At(text, start-1) == ':' && piece[:2] == "AA" && slug.Skip(text[:min(len(text), start+40)], start)-start == 35:
		if id := ascii.Digits.Back(text, start-1, start-13); start-1-id >= 8 {
			return detect.Finding{Kind: is + "telegram_token", Start: id, End: slug.Skip(text, start)}
		}
	case rest == "" || rest[0] == ' ':
	case rest[0] == '~' && len(piece) >= 2 && piece[len(piece)-1] == 'Q' && ascii.Digit(piece[len(piece)-2]) && end >= 5:
		if stop := tokenBytes.Skip(text[:min(len(text), end+40)], end); stop-end >= 32 && stop-end <= 35 {
			return detect.Finding{Kind: is + "azure_secret", Start: end - 5, End: stop}
		}
	case len(piece) == 14 && strings.HasPrefix(rest, ".atlasv1."):
		if stop := slug.Skip(text, end+9); stop-end >= 69 {
			return detect.Finding{Kind: is + "terraform_token", Start: start, End: stop}
		}
	case len(piece) == 17 && piece[:3] == "pat" && rest[0] == '.' && hex.Skip(text, end+1) == end+65:
		return detect.Finding{Kind: is + "airtable_token", Start: start, End: end + 65}
	case len(piece) == 29 && strings.HasPrefix(rest, "_mmk") && start >= 7 && text[start-1] == '_':
		return detect.Finding{Kind: is + "maxmind_key", Start: start - 7, End: end + len("_mmk")}
	case len(piece) == 32 && strings.HasPrefix(rest, "-us") && ascii.Digit(ascii.At(rest, 3)) && hex.All(piece):
		return detect.Finding{Kind: is + "mailchimp_key", Start: start, End: ascii.Digits.Skip(text, end+3)}
	}
	return detect.Finding{}
}

// jwt reads a signed (three parts) or encrypted (five parts) web token.
func jwt(text string, start int) detect.Finding {
	end, parts := slug.Skip(text, start), 1
	for parts < 5 && ascii.At(text, end) == '.' && (slug.Has(ascii.At(text, end+1)) || parts == 1 && ascii.At(text, end+1) == '.') {
		end, parts = slug.Skip(text, end+1), parts+1
	}
	if parts < 3 || end-start < 40 {
		return detect.Finding{}
	}
	// The signature of the sample on jwt.io, which most documentation copies.
	sample := strings.Contains(text[start:end], ".SflKxwRJSMeKKF2QT4")
	return detect.Finding{Kind: is + "jwt", Start: start, End: end, Exempt: sample || example(text[start:end])}
}
