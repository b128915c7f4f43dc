package edit

import (
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, name, text string) *Doc {
	t.Helper()
	doc, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc
}

func after(t *testing.T, name, text string, change func(root *Node)) string {
	t.Helper()
	doc := parse(t, name, text)
	change(doc.Root)
	out, err := doc.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestAddingFollowsTheLayoutAndRemovingTakesItBack(t *testing.T) {
	for _, test := range []struct{ name, before, want string }{
		{"a.json", `{"a":1,"b":2}`, `{"a":1,"b":2,"new": ["x"]}`},
		{"a.json", `{ "b": 2 }`, `{ "b": 2, "new": ["x"] }`},
		{"a.json", "\ufeff{\r\n\t\"b\": 2 // two\r\n}", "\ufeff{\r\n\t\"b\": 2, // two\r\n\t\"new\": [\"x\"]\r\n}"},
		{"a.json", "{\n  \"b\": 2, /* , */\n}\n// end", "{\n  \"b\": 2,\n  \"new\": [\"x\"], /* , */\n}\n// end"},
		{"a.toml", "b = 2 # two\r\n[t]\r\n", "b = 2 # two\r\nnew = [\"x\"]\r\n[t]\r\n"},
		{"a.toml", "\n  b = '''\n]'''", "\n  b = '''\n]'''\n  new = [\"x\"]"},
		{"a.toml", "[t]\nu . b = [ # ]\n]\n", "[t]\nu . b = [ # ]\n]\nu . new = [\"x\"]\n"},
		{"a.toml", "t = { u.b = 2, z = 1 }", "t = { u.b = 2, u.new = [\"x\"], z = 1 }"},
	} {
		table := func(root *Node) *Node {
			if inner := root.Get("t", "u"); inner != nil {
				return inner
			}
			return root
		}
		got := after(t, test.name, test.before, func(root *Node) { table(root).Get("b").InsertAfter(Pair{"new", []string{"x"}}) })
		if got != test.want {
			t.Errorf("adding to %q:\n got %q\nwant %q", test.before, got, test.want)
		}
		if back := after(t, test.name, got, func(root *Node) { table(root).Get("new").Remove() }); back != test.before && !strings.Contains(got, "/*") {
			t.Errorf("removing from %q: got %q", got, back)
		}
	}
}

func TestErrorsGiveThePositionAndNoValue(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"a.json", "{\n  \"a\": 1\n  \"b\": 2\n}", "a.json:3:3: invalid character"},
		{"a.json", `{"token": "C:\Users\secret"}`, "a.json:1:11: invalid value"},
		{"a.json", "[]", "a.json:1:1: expected an object"},
		{"a.json", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"a.json", strings.Repeat("[", 1<<20), "nested deeper"},
		{"a.toml", "a = 1\nb = secret\n", "a.toml:2:5: "},
		{"a.toml", "[t]\n[t]\n", "a.toml:2:"},
	} {
		if _, err := Parse(test.name, []byte(test.text)); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %q", test.text, err, test.want)
		}
	}
}

// In any document that parses, words put before a list are read back, and go without a trace.
func FuzzPrepend(f *testing.F) {
	f.Add("{\"a\": [ // c\n 1,\n], \"b\": {}}", "w", false)
	f.Add("a = [ [1, 'x'], {b.c = 1979-05-27} ] # c\n[[t]]\n[t.u]\n", "\"\x7f\n", true)
	f.Add("a=[]", "", true)
	f.Fuzz(func(t *testing.T, text, word string, inTOML bool) {
		name, word := map[bool]string{true: "a.toml"}[inTOML], strings.ToValidUTF8(word, "")
		doc, err := Parse(name, []byte(text))
		if err != nil || doc.Root.Get("a").Kind() != Array || doc.Root.Get("a").bare {
			return
		}
		added := after(t, name, text, func(root *Node) { root.Get("a").Prepend(word, "two") })
		if got, want := parse(t, name, added).Root.Get("a").Texts(), append([]string{word, "two"}, doc.Root.Get("a").Texts()...); !slices.Equal(got, want) {
			t.Fatalf("%q holds %q, want %q", added, got, want)
		}
		back := after(t, name, added, func(root *Node) {
			root.Get("a").Items()[0].Remove()
			root.Get("a").Items()[1].Remove()
		})
		if parse(t, name, back); back != text && len(doc.Root.Get("a").Items()) > 0 {
			t.Fatalf("%q came back as %q", text, back)
		}
	})
}
