package secret

import (
	"math/rand/v2"
	"strings"
	"testing"

	"picket/internal/detect/ascii"
)

// draw returns n random characters of an alphabet, the last a letter or digit.
func draw(r *rand.Rand, alphabet *ascii.Set, n int) string {
	var out []byte
	for len(out) < n {
		if c := byte(r.IntN(128)); alphabet.Has(c) && (len(out) < n-1 || ascii.Alnum.Has(c)) {
			out = append(out, c)
		}
	}
	return string(out)
}

func TestEveryFormatFindsItsTokens(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, format := range formats {
		for prefix := range strings.FieldsSeq(format.prefixes) {
			for range 300 {
				token := prefix + draw(r, format.alphabet, min(format.max, format.min+20))
				if f := Token(token, 0, ascii.Alnum.Skip(token, 0)); f.Kind != format.kind || f.End != len(token) || f.Exempt {
					t.Errorf("Token(%q) = %+v, want all of it as %s", token, f, format.kind)
				}
			}
		}
	}
}

func TestGeneratedKeysAreNotTakenForWords(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []*ascii.Set{alnum, hex, slug, upper, &ascii.Base64, {ascii.DigitBits, ascii.LowerBits}} {
		var missed []string
		for range 2000 {
			key := draw(r, alphabet, 32)
			if f := Field("api_key", key); f.End != len(key) || f.Exempt {
				missed = append(missed, key)
			}
		}
		if len(missed) > 2 {
			t.Errorf("missed %d: %q", len(missed), missed[:3])
		}
	}
}

func TestName(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "GITHUB_TOKEN dbPassword PGPASSWORD aws_secret_access_key X-Api-Key STRIPE_KEY SECRET_KEY_BASE DB_PASS_2 password_for_db",
		false: "TOKEN_URL PUBLIC_KEY AWS_ACCESS_KEY_ID PWD OLDPWD SSH_AUTH_SOCK GIT_ASKPASS max_tokens nextPageToken key bypass author PATH",
	} {
		for name := range strings.FieldsSeq(names) {
			if Name(name) != want {
				t.Errorf("Name(%q) = %v", name, !want)
			}
		}
	}
}

func TestFamily(t *testing.T) {
	for rule, want := range map[string]string{
		"secret:aws_secret_key": "aws_key", "github_token": "github_token", "slack_webhook": "slack_token",
		"basic_auth": "bearer_token", "password": "generic_api_key", "openai_key": "provider_key",
	} {
		if got := Family(rule); got != want {
			t.Errorf("Family(%q) = %q, want %q", rule, got, want)
		}
	}
}

func TestIssuer(t *testing.T) {
	for _, tt := range []struct {
		rule, host string
		want       bool
	}{
		{"secret:github_token", "API.GitHub.com.", true},
		{"github_token", "notgithub.com", false},
		{"github_token", "github.com.evil.test", false},
		{"openai_key", "api.github.com", false},
		{"aws_secret_key", "sts.amazonaws.com", true},
		{"aws_key", "a1.execute-api.us-east-1.amazonaws.com", false},
		{"password", "github.com", false},
	} {
		if got := Issuer(tt.rule, tt.host); got != tt.want {
			t.Errorf("Issuer(%q, %q) = %v", tt.rule, tt.host, got)
		}
	}
}
