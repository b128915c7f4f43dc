package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
)

func TestStringsKnowTheirKeys(t *testing.T) {
	strs, err := Strings([]byte(`{"a":["x",{"b":"y"},"z"],"c":"\u0077\ud83d"}`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range strs {
		if !s.Name {
			got = append(got, s.Key+"="+s.Text)
		}
	}
	if want := []string{"a=x", "b=y", "a=z", "c=w\ufffd"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for doc, want := range map[string]string{
		`{"a":1,"\u0061":2}`:     "duplicate",
		`{"a":{"b":1,"b":2}}`:    "duplicate",
		`{} {}`:                  "more data",
		`{"a":`:                  "unexpected EOF",
		``:                       "empty",
		strings.Repeat("[", 257): "deeper",
	} {
		if err := Walk([]byte(doc), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", doc, err, want)
		}
	}
	for _, doc := range []string{`{"name":1,"Name":2}`, `{"params":1,"paramſ":2}`} {
		if _, err := Members([]byte(doc)); err == nil {
			t.Errorf("%s was accepted", doc)
		}
	}
}

func TestLinesGoOnAfterAnOverlongOne(t *testing.T) {
	lines := NewLines(io.MultiReader(strings.NewReader("a\r\n\n"), bytes.NewReader(make([]byte, MaxSize+1<<20)), strings.NewReader("\nb")))
	for _, want := range []struct {
		line string
		err  error
	}{{"a\r\n", nil}, {"", ErrTooLarge}, {"b", nil}, {"", io.EOF}} {
		if line, err := lines.Next(); !errors.Is(err, want.err) || err == nil && string(line) != want.line {
			t.Fatalf("got %.10q, %v; want %q, %v", line, err, want.line, want.err)
		}
	}
}

// FuzzReplace checks that what we accept is JSON to another parser too, that no
// edit changes no byte, and that edits land where they should.
func FuzzReplace(f *testing.F) {
	f.Add([]byte(` {"a" : ["x\n", 1e3, {"b":"\ud800"}]} `), `"new"`)
	f.Fuzz(func(t *testing.T, doc []byte, text string) {
		strs, err := Strings(doc)
		if err != nil {
			return
		}
		texts := make([]string, len(strs))
		for i, s := range strs {
			texts[i] = s.Text
		}
		if !json.Valid(doc) || !bytes.Equal(Replace(doc, strs, texts), doc) {
			t.Fatal("the document is invalid, or was changed")
		}
		for i, s := range strs {
			if !s.Name {
				texts[i] = strings.ToValidUTF8(text, "")
			}
		}
		again, err := Strings(Replace(doc, strs, texts))
		if err != nil || len(again) != len(strs) {
			t.Fatalf("the edit broke the document: %v", err)
		}
		for i, s := range again {
			if s.Text != texts[i] {
				t.Fatalf("string %d is %q, want %q", i, s.Text, texts[i])
			}
		}
	})
}
