package main

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/nyaruka/phonenumbers"

	"picket/internal/detect"
	"picket/internal/detect/scan"
)

// covers reports whether picket finds a span of the wanted kind that holds all of value in text.
func covers(text, value string, want func(detect.Finding) bool) bool {
	start := strings.Index(text, value)
	return slices.ContainsFunc(scan.Text("", text).Findings, func(f detect.Finding) bool {
		return want(f) && f.Start <= start && f.End >= start+len(value)
	})
}

func isPhone(f detect.Finding) bool { return f.Kind == detect.Phone }

func TestPhonesOfEveryRegion(t *testing.T) {
	forms := []struct {
		name, lead string
		format     phonenumbers.PhoneNumberFormat
		least      float64
	}{
		{"international", "see ", phonenumbers.INTERNATIONAL, 0.98},
		{"E.164", "see ", phonenumbers.E164, 0.9},
		{"national with a label", "Phone: ", phonenumbers.NATIONAL, 0.9},
		{"national", "see ", phonenumbers.NATIONAL, 0.4},
	}
	for _, form := range forms {
		var missed []string
		all := 0
		for region := range phonenumbers.GetSupportedRegions() {
			for _, kind := range []phonenumbers.PhoneNumberType{phonenumbers.FIXED_LINE, phonenumbers.MOBILE} {
				number := phonenumbers.GetExampleNumberForType(region, kind)
				if number == nil {
					continue
				}
				all++
				if written := phonenumbers.Format(number, form.format); !covers(form.lead+written+", thanks", written, isPhone) {
					missed = append(missed, written)
				}
			}
		}
		t.Logf("%s: %d of %d", form.name, all-len(missed), all)
		if float64(all-len(missed)) < form.least*float64(all) {
			t.Errorf("%s: missed %q", form.name, missed)
		}
	}
}

func TestPlansAcceptEveryValidNumber(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 20000 {
		written := []byte("+")
		for range 10 + r.IntN(4) {
			written = append(written, byte('0'+r.IntN(10)))
		}
		number, err := phonenumbers.Parse(string(written), "ZZ")
		if err != nil || !phonenumbers.IsValidNumber(number) || phonenumbers.Format(number, phonenumbers.E164) != string(written) {
			continue
		}
		if valid++; !covers("see "+string(written), string(written), isPhone) {
			t.Errorf("%s is valid, but was not found", written)
		}
	}
	if valid < 500 {
		t.Errorf("only %d numbers were valid", valid)
	}
}

// generate returns a random text that re matches, with letters and digits wherever it can.
func generate(r *rand.Rand, re *syntax.Regexp) string {
	var out strings.Builder
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpCharClass:
		var plain []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= min(re.Rune[i+1], 'z'); c++ {
				if c >= 'a' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' {
					plain = append(plain, c)
				}
			}
		}
		if len(plain) == 0 {
			return string(re.Rune[len(re.Rune)-1])
		}
		return string(plain[r.IntN(len(plain))])
	case syntax.OpAlternate:
		return generate(r, re.Sub[r.IntN(len(re.Sub))])
	case syntax.OpStar, syntax.OpQuest:
		times = 0
	case syntax.OpPlus:
		times = 12
	case syntax.OpRepeat:
		times = re.Min
	}
	for range times {
		for _, sub := range re.Sub {
			out.WriteString(generate(r, sub))
		}
	}
	return out.String()
}

// notByFormat lists the rules of gitleaks whose samples picket does not find, and why.
var notByFormat = map[string]string{
	"authress-service-client-access-key": "no distinct prefix",
	"clickhouse-cloud-api-secret-key":    "no distinct prefix",
	"facebook-access-token":              "no distinct prefix",
	"sourcegraph-access-token":           "the old form is any 40 hex digits",
	"vault-service-token":                "the old form starts with only s.",
	"square-access-token":                "short forms occur in any base64",
	"gitlab-session-cookie":              "found in a Cookie header only",
	"slack-webhook-url":                  "found with its scheme only",
	"slack-legacy-workspace-token":       "the shortest form is under 16 characters",

	// The rule matches more than real tokens, and so its samples are not real.
	"clojars-api-token":         "letter case",
	"grafana-api-key":           "letter case",
	"private-key":               "letter case",
	"slack-config-access-token": "letter case",
	"jwt":                       "no JSON header",
	"jwt-base64":                "no JSON header",
	"curl-auth-header":          "Basic without a user",
	"curl-auth-user":            "user and password quoted apart",
}

// TestGitleaksRules writes samples of each of gitleaks' rules. A rule that needs
// a vendor's name beside the value gets it in the way that an environment file has it.
func TestGitleaksRules(t *testing.T) {
	leaks, err := newGitleaks()
	if err != nil {
		t.Fatal(err)
	}
	const samples = 20
	covered, all := 0, 0
	for id, rule := range leaks.Config.Rules {
		if rule.Regex == nil || rule.Path != nil || strings.HasSuffix(id, "-id") || strings.Contains(id, "-pub") {
			continue // about file names, or values that are not secret
		}
		re, err := syntax.Parse(rule.Regex.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		r := rand.New(rand.NewPCG(1, 2))
		found, tried, example := 0, 0, ""
		for range samples {
			text := generate(r, re)
			match := rule.Regex.FindStringSubmatch(text)
			if match == nil {
				continue
			}
			if strings.Contains(rule.Regex.String(), "{0,50}?") {
				text = strings.ToUpper(strings.ReplaceAll(id, "-", "_")) + "=" + slices.MaxFunc(match[1:], func(a, b string) int { return len(a) - len(b) })
			}
			if tried++; slices.ContainsFunc(scan.Text("", text).Findings, detect.Finding.Secret) {
				found++
			} else {
				example = text
			}
		}
		all++
		ok := tried > 0 && found*10 >= tried*9
		if ok {
			covered++
		}
		if _, excused := notByFormat[id]; ok == excused {
			t.Errorf("%s: found %d of %d, excused %v; missed %.90q", id, found, tried, excused, example)
		}
	}
	t.Logf("%d of %d rules", covered, all)
}
