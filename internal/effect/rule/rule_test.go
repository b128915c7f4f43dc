package rule

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// The examples in the family files are run by package shell, which can split them into words.

func TestFamiliesLoad(t *testing.T) {
	for _, name := range Names() {
		if p, err := load(name); p == nil || err != nil || name != strings.ToLower(name) {
			t.Errorf("%s: got %v, %v", name, p, err)
		}
	}
	if Lookup("no-such-program") != nil || Lookup("git gh") != nil {
		t.Error("found rules for a program that has none")
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"destory 0.8 a.b: Text.": `unknown word "destory"`,
		"destroy 8 a.b: Text.":   "want KIND SCORE NAME",
		"when delete":            "no rule above",
		"reads first":            `unknown selector "first"`,
		"harmless ~@produce":     "unknown class @produce",
		"harmless !delete":       "only a flag",
		"runs":                   "one selector",
	} {
		if err := new(Program).parse(line); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), line) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		rules, yes, no string
	}{
		{"when volume rm|prune", "volume prune -f", "image volume rm"},
		{"when volume rm", "--any value volume --other value rm", "ls volume rm"},
		{"when ... delete", "sql instances delete", "sql instances list"},
		{"when down $", "down", "down 1"},
		{"when push -f|--force", "push -uf", "push --follow-tags"},
		{"when push -f\ntakes -o", "push -fox", "push -oforce"},
		{"when --hard\nabbreviates", "--har", "--hardly"},
		{"when --replicas=0", "--replicas 0", "--replicas=10"},
		{"when rm !-n", "rm -- -n", "rm -n"},
		{"when --force", "--force=true", "--force=false"},
		{"when ~@prod", "--env=eu-prod2", "--env=product"},
		{"when ~*drop·all*", "x DROP ALL", "dropall"},
		{"when -destroy\nstyle words", "--destroy", "-d"},
		{"when -recurse\nstyle windows\nabbreviates", "-Rec", "-Recurse:$false"},
		{"when -s\nstyle windows", "/S", "/srv/s"},
		{"when rm", "rm", "rm --dry-run"},
		{"when rm\r\n\r\n# note\r\nharmless -n\r\n", "rm", "rm -n"},
	} {
		p := new(Program)
		if err := p.parse("destroy 0.8 a.b: Text.\n" + c.rules); err != nil {
			t.Fatal(err)
		}
		for line, want := range map[string]int{c.yes: 1, c.no: 0} {
			args := strings.Split(line, " ")
			if strings.Contains(c.rules, "·") {
				args = []string{line}
			}
			if got := len(p.Parse(args, Context{}).Effects()); got != want {
				t.Errorf("%q on %q: got %d effects, want %d", c.rules, line, got, want)
			}
		}
	}
}

// FuzzRules checks that whatever parses can be matched, and that a wrapper's parts add up to its arguments.
func FuzzRules(f *testing.F) {
	f.Add("takes -u\nruns 1 when exec !-l\nreads 2.. -f if= stdin\ndestroy 1 a: b\nwhen ... x $ ~@disk", "exec -u me rm -rf x")
	f.Fuzz(func(t *testing.T, rules, line string) {
		p := new(Program)
		if len(rules) > 200 || p.parse(rules) != nil {
			return
		}
		args := strings.Split(line, " ")
		c := p.Parse(args, Context{})
		c.Effects()
		for _, verb := range verbs {
			c.Selected(verb)
		}
		if own, inner := c.Unwrap(); !slices.Equal(slices.Concat(own.Args, inner), args) {
			t.Errorf("%q became %q and %q", args, own.Args, inner)
		}
	})
}

func FuzzGlob(f *testing.F) {
	f.Add("*a*B", "xaab")
	f.Fuzz(func(t *testing.T, pattern, word string) {
		if strings.ContainsFunc(pattern+word, func(r rune) bool { return r > unicode.MaxASCII }) {
			return
		}
		want := regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(word)
		if got := Glob(pattern, word); got != want {
			t.Errorf("Glob(%q, %q) = %v", pattern, word, got)
		}
	})
}

func BenchmarkFirstUse(b *testing.B) {
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			newIndex()
		}
	})
	for _, name := range []string{"no-such-program", "cat", "git", "npm"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := load(name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
