package scan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"picket/internal/detect"
)

// samples returns the text of every row of the tables.
func samples() (texts []string) {
	unmark := strings.NewReplacer("‹", "", "›", "")
	for _, rows := range [][]row{personalRows, secretRows} {
		for _, r := range rows {
			texts = append(texts, unmark.Replace(r.text))
		}
	}
	for _, r := range hiddenRows {
		texts = append(texts, unmark.Replace(r.text))
	}
	return texts
}

// checkContract checks what [Result] promises about any text.
func checkContract(t *testing.T, field, text string) {
	result := Text(field, text)
	start, end, hidden := 0, 0, 0
	for _, f := range result.Findings {
		if f.Start < start || f.End <= f.Start || f.End > len(text) || f.Kind == "" {
			t.Fatalf("%+q: finding %+v is out of order or bounds", text, f)
		}
		if start = f.Start; f.Kind == detect.Hidden {
			hidden++
			continue
		}
		if f.Start < end {
			t.Fatalf("%+q: finding %+v overlaps the one before", text, f)
		}
		end = f.End
	}
	if hidden != len(result.Concealed) {
		t.Fatalf("%+q: %d hidden findings for %d concealed spans", text, hidden, len(result.Concealed))
	}
}

func FuzzText(f *testing.F) {
	for _, text := range samples() {
		f.Add("", text)
	}
	f.Add("authorization", "Basic ")
	f.Fuzz(checkContract)
}

// splice joins random pieces of the samples, which reaches cut-off and nested forms faster than changing bytes does.
func splice(r *rand.Rand, texts []string) string {
	var out strings.Builder
	for range 1 + r.IntN(5) {
		text := texts[r.IntN(len(texts))]
		from := r.IntN(len(text)) * r.IntN(2)
		out.WriteString(text[from : from+1+r.IntN(len(text)-from)])
	}
	return out.String()
}

func TestContractOnSplicedText(t *testing.T) {
	r, texts := rand.New(rand.NewPCG(1, 2)), samples()
	for range 50000 {
		checkContract(t, [...]string{"", "password", "phone"}[r.IntN(3)], splice(r, texts))
	}
}

func TestNothingHidesAToken(t *testing.T) {
	r, texts := rand.New(rand.NewPCG(3, 4)), samples()
	for range 20000 {
		before := splice(r, texts) + " "
		text, covered := before+githubToken+" "+splice(r, texts), false
		for _, f := range Text("", text).Findings {
			covered = covered || f.Secret() && !f.Exempt && f.Start <= len(before) && f.End >= len(before)+len(githubToken)
		}
		if !covered {
			t.Fatalf("%+q: the token is not covered", text)
		}
	}
}

func TestGeneratedPasswordsAreCoveredWhole(t *testing.T) {
	const alphabet, tries = letter + digit + "!#$%&()*+,-./:;<=>?@[]^_{|}~", 3000
	r := rand.New(rand.NewPCG(5, 6))
	for _, form := range [][2]string{{"DB_PASSWORD=", "\n"}, {`{"password": "`, `"}`}, {"SECRET_KEY = '", "'"}} {
		var missed []string
		for range tries {
			value := make([]byte, 16+r.IntN(17))
			for i := range value {
				value[i] = alphabet[r.IntN(len(alphabet))]
			}
			found := Text("", form[0]+string(value)+form[1]).Findings
			if !slices.ContainsFunc(found, func(f detect.Finding) bool {
				return f.Secret() && !f.Exempt && f.Start == len(form[0]) && f.End >= f.Start+len(strings.TrimRight(string(value), ",;"))
			}) {
				missed = append(missed, string(value))
			}
		}
		// A few come out looking like a template or an expression.
		if len(missed) > tries/100 {
			t.Errorf("after %q, missed %d of %d: %q", form[0], len(missed), tries, missed[:10])
		}
	}
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	const text = "password = getPassword(userAuthenticationToken) // 2024-01-15 10:20:30, 1735689600, a@b, <a href=\"https://corp.io/x\">, 100%ab 你好"
	if n := testing.AllocsPerRun(10, func() { Text("api_key", text) }); n != 0 {
		t.Errorf("%v allocations, want 0", n)
	}
}

// BenchmarkHostile repeats each unit to two sizes. The speeds of a pair are equal if the scan is linear.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{"1", "1 ", "1234 ", "1.", "+1 ", "@", "a@", "a@b.io ", "key=", "token=", `<a b="`, "pass=", `pass="`, "pass ", "://", "a://a:", "<a ", "<a hidden>", "<!--", `"<!--`,
		"%41", "%25", "eyJhbGciOi.", "eyJhbGciOi/", "sk-", "ya29.", "QUFB", "\u200b", "a\u200b", "\u202e", "\ufe0f\u200b", "１", "\xff", " -p", " -u ", "abc:", "AT12 ", "Bearer ", "cookie:a=", "密码：",
		keyLines[0], keyLines[4], "PuTTY-User-Key-File ", githubToken + " ", githubToken + "/", b64(b64(b64("ann@corp.io, hello"))) + " "} {
		for _, size := range []int{1 << 16, 1 << 19} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(unit[:min(len(unit), 12)], func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text("", text)
				}
			})
		}
	}
}

func TestACrowdOfHiddenSpansLosesNoText(t *testing.T) {
	const last = "the words that come last"
	text := strings.Repeat("<!-- a --> ", 20_000) + b64(last) + " " + githubToken
	checkContract(t, "", text)
	r := Text("", text)
	if n := len(r.Concealed); n > 5000 || !strings.Contains(r.Concealed[n-1].Text, last) || !r.Findings[len(r.Findings)-1].Secret() {
		t.Errorf("%d spans, of which the last is %+v", n, r.Concealed[n-1])
	}
}

func TestPastTheLimitOfFindingsAllIsMasked(t *testing.T) {
	text := strings.Repeat("a@b.io ", MaxFindings+1)
	if r := Text("", text); !r.Crowded || len(r.Findings) != 1 || !r.Findings[0].Secret() || r.Findings[0].End != len(text) {
		t.Errorf("crowded %v, with %d findings", r.Crowded, len(r.Findings))
	}
}
