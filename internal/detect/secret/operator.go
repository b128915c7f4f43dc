package secret

import (
	"strings"

	"picket/internal/detect/ascii"
)

// Operators that are not one character in the text.
const (
	opLiteral = 'q' // a comparison or an argument: only a quoted value counts
	opSpace   = ' ' // a flag or a directive
	opProse   = 'p' // "the password is"
	opElement = '>'
)

// operator reads what joins the name text[start:end] to a value, and returns
// where the value starts. The operator is 0 if there is none.
func operator(text string, start, end int) (from int, op byte) {
	i := end
	if ascii.At(text, i) == '\\' && quotes.Has(ascii.At(text, i+1)) {
		i++
	}
	quoted := quotes.Has(ascii.At(text, i))
	if quoted {
		i++
	}
	if ascii.At(text, i) == ']' {
		i++
	} else if strings.HasPrefix(text[i:], "**") || strings.HasPrefix(text[i:], "[]") {
		i += 2
	}
	if from := pairedValue(text, start, i); from > 0 {
		return from, ':'
	}
	gap := i
	i = ascii.Blanks.Skip(text, i)
	skip := func(n int) int {
		// A formatter moves a long string to the next line.
		if next := ascii.Spaces.Skip(text, i+n); quotes.Has(ascii.At(text, next)) && (quoted || text[i] == '=' && i > gap) {
			return next
		}
		return ascii.Blanks.Skip(text, i+n)
	}
	switch c, c2 := ascii.At(text, i), ascii.At(text, i+1); {
	case c == '=' && i == gap && !quoted && ownLine(text, start) && !ascii.Lowers.Any(text[start:end]) && c2 > ' ':
		return i + 1, '=' // an environment file, where the value may start with any sign
	case c == ':' && c2 == '=' && ascii.Lowers.Any(text[start:end]):
		return skip(2), opLiteral // Go, not make: what is not quoted is an expression
	case c == '=' && c2 == '=', c == '!' && c2 == '=':
		if ascii.At(text, i+2) == '=' {
			i++
		}
		return skip(2), opLiteral
	case c == '=' && c2 == '>', c == ':' && c2 == '=', c == '?' && c2 == '=', c == '<' && c2 == '-':
		return skip(2), '='
	case c == '|' && c2 == '|', c == '?' && c2 == '?':
		return skip(2), opLiteral
	case c == '=':
		if i == gap && ascii.Blanks.Has(c2) && !ascii.Lowers.Any(text[start:end]) && !quotes.Has(ascii.At(text, skip(1))) {
			return 0, 0 // TOKEN= cmd sets nothing
		}
		return skip(1), '='
	case c == ':' && c2 == '-' && strings.HasSuffix(text[:start], "${"):
		return i + 2, '='
	case c == ':' && c2 != ':':
		if strings.HasPrefix(text[i+1:], "** ") {
			i += 2
		}
		if from := pastType(text, skip(1)); from > 0 {
			return from, opLiteral
		}
		return skip(1), ':'
	case c == '>' && i == gap && (quoted && ascii.Contains(ascii.Before(text, start, 8), "name", "key") || ascii.At(text, ascii.Dotted.Back(text, start, start-maxName)-1) == '<' || ascii.At(text, start-1) == ':'):
		return ascii.Spaces.Skip(text, i+1), opElement
	case c == ',' && quoted:
		// set("password", "x") and ["--password", "x"], but not a list of field names.
		open := ascii.Blanks.Back(text, start-1, start-4)
		if ascii.At(text, open-1) == '(' || text[start] == '-' {
			return skip(1), opLiteral
		}
	case c == '(' && i == gap && !quoted:
		if _, last := ascii.LastWord(text[start:end]); len(last) == end-start || ascii.Contains(text[start:end], "set", "with") || ascii.At(text, start+strings.LastIndex(text[start:end], last)-1) == '.' {
			return skip(1), opLiteral
		}
	case c == '|' && strings.HasSuffix(text[:start], "| "):
		return skip(1), opProse // a table's row
	case c == '{' && quoted && strings.HasSuffix(text[:start], `variable "`):
		return terraformDefault(text, i)
	case c == '.' && strings.HasPrefix(text[i:], ".equals("):
		return skip(len(".equals(")), opLiteral
	case strings.HasPrefix(text[i:], "："):
		return skip(len("：")), opProse
	case i > gap && ascii.Alnum.Has(c) || i > gap && quotes.Has(c):
		if ascii.At(text, start-1) == '<' {
			return firstAttribute(text, i)
		}
		if strings.HasPrefix(text[i:], "is ") || strings.HasPrefix(text[i:], "is: ") {
			return skip(3), opProse
		}
		if strings.HasPrefix(text[i:], "for ") {
			if colon := strings.Index(text[i:min(len(text), i+40)], ": "); colon >= 0 && !strings.Contains(text[i:i+colon], "\n") {
				return skip(colon + 1), opProse
			}
		}
		if from := pastType(text, i); from > 0 {
			return from, opLiteral
		}
		if !quoted {
			return i, opSpace
		}
	}
	return 0, 0
}

// firstAttribute returns the start of the value in <password value="x"/>, where i is at the attribute.
func firstAttribute(text string, i int) (from int, op byte) {
	equals := ascii.Letters.Skip(text, i)
	if ascii.At(text, equals) != '=' {
		return 0, 0
	}
	if ascii.HasPrefix(text[i:], "value=") {
		return equals + 1, '='
	}
	return equals + 1, opLiteral
}

// terraformDefault returns the start of the default in the variable block that opens at i.
func terraformDefault(text string, i int) (from int, op byte) {
	block, _, _ := strings.Cut(text[i:min(len(text), i+256)], "}")
	at := strings.Index(block, " default ")
	if at < 0 {
		return 0, 0
	}
	assignment := ascii.Set{ascii.Blanks[0] | 1<<'='}
	return assignment.Skip(text, i+at+len(" default ")), opLiteral
}

// pastType steps over the type in `password: str = "x"` and returns the start of the value, or 0.
func pastType(text string, i int) int {
	if ascii.At(text, i) == '&' {
		i++
	}
	if !ascii.HasPrefix(text[i:], "str") {
		return 0
	}
	i = ascii.Blanks.Skip(text, ascii.Letters.Skip(text, i))
	if ascii.At(text, i) == '"' && text[i-1] == ' ' {
		return i
	}
	if ascii.At(text, i) != '=' {
		return 0
	}
	return ascii.Blanks.Skip(text, i+1)
}

// pairedValue handles a name that is itself a value, as in name="password" value="x"
// and in Kubernetes' name: and value: lines. It returns the start of the value, or 0.
func pairedValue(text string, start, i int) int {
	between := ascii.Set{ascii.Spaces[0] | 1<<',' | 1<<'"' | 1<<'\'', 1 << ('\\' - 64)}
	window := text[:min(len(text), i+64)]
	j := between.Skip(window, i)
	if j == i || !ascii.HasPrefix(text[j:], "value") || !ascii.Contains(ascii.Before(text, start, 12), "name", "key") {
		return 0
	}
	j = between.Skip(window, j+len("value"))
	if c := ascii.At(text, j); c != ':' && c != '=' {
		return 0
	}
	return ascii.Blanks.Skip(text, j+1)
}

// directive reports whether a space is enough to give the name text[start:end]
// a value: after a flag, in netrc, in a Dockerfile and in a few server configurations.
func directive(text string, start, end int) bool {
	name, before := text[start:end], ascii.Before(text, start, 64)
	switch name {
	case "requirepass", "masterauth", "rootpw", "bindpw":
		return true
	case "password":
		if ascii.HasSuffix(before, "with ") && ascii.Contains(before, "user ", "role ") || ascii.HasSuffix(before, "with encrypted ") {
			return quotes.Has(ascii.At(text, end+1))
		}
		before = text[max(0, start-96):start]
		login := strings.LastIndex(before, "login ")
		if login < 0 {
			return false
		}
		user := ascii.Spaces.Find(before, ascii.Spaces.Skip(before, login+len("login ")))
		return ascii.Spaces.All(before[user:]) && (strings.Contains(before[:login], "machine ") || strings.Contains(before[:login], "default"))
	}
	return name[0] == '-' && len(name) > 2 || strings.HasSuffix(before, "ENV ") || strings.HasSuffix(before, "setenv ") || strings.HasSuffix(before, " set ") && strings.ContainsAny(name, "_.")
}
