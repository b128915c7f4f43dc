package guard

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"picket/gate"
	"picket/internal/detect"
)

func manyStrings(tail string) Request {
	var doc strings.Builder
	for i := range manyParts + 20_000 {
		fmt.Fprintf(&doc, `"row %d",`, i)
	}
	r := call("proxy", "list", `{}`)
	r.Kind, r.Document.JSON = gate.Result, []byte(`{"rows":[`+doc.String()+tail+`]}`)
	return r
}

func TestManyStringsHideNoSecret(t *testing.T) {
	const password = "kT9x2LmQ7vRw"
	request := manyStrings(`"a b",{"password":"` + password + `"},"c d","` + token + `"`)
	r := newRig(t, "thresholds: {result: {annotate_instructs: 1, quarantine_instructs: 1}}")
	o := r.expect(gate.Redact, request)
	mask := func(i int) string { return r.Signer.Write("masked " + strings.TrimPrefix(o.Edits[i].Kind, "secret:")) }
	if want := strings.NewReplacer(password, mask(0), token, mask(1)).Replace(string(request.Document.JSON)); string(o.Document) != want {
		t.Errorf("the document ends in %s", o.Document[len(o.Document)-200:])
	}
}

func TestASecretIsKnownByTheStringBeforeIt(t *testing.T) {
	const password = "kT9x2LmQ7vRw"
	for doc, secret := range map[string]bool{
		`{"args":["--password","%s"]}`:                    true,
		`{"args":["--database","%s"]}`:                    false,
		`{"env":[{"name":"DB_PASSWORD","value":"%s"}]}`:   true,
		`{"env":[{"name":"BUILD_ID","value":"%s"}]}`:      false,
		`{"env":[{"name":"DB_PASSWORD","version":"%s"}]}`: false,
	} {
		r := call("proxy", "inspect", `{}`)
		r.Kind, r.Document.JSON = gate.Result, fmt.Appendf(nil, doc, password)
		o := newRig(t, "").Judge(t.Context(), r)
		if stored := MaskArguments(r.Document.JSON); len(o.Secrets) > 0 != secret || strings.Contains(stored, password) == secret {
			t.Errorf("%s: found %v, and would store %s", doc, o.Secrets, stored)
		}
	}
}

func TestAnEditOfASharedPartLandsInItsStrings(t *testing.T) {
	r, random := manyStrings(`"end"`), rand.New(rand.NewPCG(1, 2))
	if r.split(); len(r.Parts) > manyParts+10 {
		t.Fatalf("%d parts", len(r.Parts))
	}
	for range 4 {
		part := manyParts + random.IntN(len(r.Parts)-manyParts)
		rows := strings.Split(r.Parts[part].Text, between)
		i := 1 + random.IntN(len(rows)-2)
		// From the number of one row to the start of that of the next.
		start := len(strings.Join(rows[:i], between) + between + "row ")
		edit := gate.Finding{Finding: detect.Finding{Start: start, End: start + len(rows[i]) + len(between)}, Part: part}
		got := r.Document.edit([]gate.Finding{edit}, func(string) string { return "#" })
		want := strings.Replace(string(r.Document.JSON), rows[i]+`","`+rows[i+1], `row #","#`+rows[i+1][len("row "):], 1)
		if string(got) != want {
			t.Errorf("the edit of %q went elsewhere", rows[i])
		}
	}
}
