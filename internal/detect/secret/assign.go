package secret

import (
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

// maxName bounds a name, so that one endless word is not read again and again.
const maxName = 80

var (
	quotes = &ascii.Set{1<<'"' | 1<<'\'', 1 << ('`' - 64)}
	// valueEnds end an unquoted value: white space, control characters and quotes.
	valueEnds = &ascii.Set{1<<33 - 1 | 1<<'"' | 1<<'\'', 1 << ('`' - 64)}
)

// Named looks for a secret that the name around i introduces: in an assignment,
// a key and value, an element, a flag, a header or a sentence.
func Named(text string, i, floor int) (f detect.Finding, next int) {
	end := slug.Skip(text, i)
	if ascii.At(text, end) == '.' && ascii.Letter(ascii.At(text, end+1)) && !strings.HasPrefix(text[end:], ".equals(") {
		return f, end
	}
	start := dotted.Back(text, i, max(floor, i-maxName))
	if ascii.Escaped(text, start) {
		start++
	}
	if start >= end || end-start > maxName {
		return f, end
	}
	name := text[start:end]
	switch {
	case strings.HasPrefix(name, "PuTTY-User-Key-File"):
		return puttyKey(text, start)
	case len(name) == len("bearer") && ascii.HasPrefix(name, "bearer") && ascii.At(text, end) == ' ':
		return authorization(text, start, end)
	}
	from, op := operator(text, start, end)
	if op == 0 {
		return f, end
	}
	if ascii.HasSuffix(name, "cookie") {
		return cookie(text, from, end)
	}
	p := classify(name)
	if p == maybeKey && (ascii.HasSuffix(text[:start], "api ") || ascii.HasSuffix(text[:start], "secret ") || ascii.HasSuffix(text[:start], "access ")) {
		p = credential
	}
	if before := ascii.At(text, start-1); p == maybeKey && (before == '?' || before == '&') {
		p = someKey
	}
	if p == nothing || name == "PASS" && op == ':' && from > end+1 { // a test's verdict
		return f, end
	}
	if name == "auth" && ascii.At(text, from) == '(' {
		// The pair of a user and a password, as Python's HTTP clients take it.
		if comma := strings.IndexByte(text[from:min(len(text), from+maxName)], ','); comma >= 0 && quotes.Has(text[from+1]) {
			return assigned(text, start, end, ascii.Blanks.Skip(text, from+comma+1), opLiteral, password)
		}
	}
	if ascii.HasSuffix(name, "authorization") {
		open, _ := openQuote(text, from)
		if f, next = authorization(text, open, end); next > end {
			return f, next
		}
	}
	f, next = assigned(text, start, end, from, op, p)
	if f.Kind != "" && f.End-f.Start == 40 && ascii.Contains(name, "secret") && ascii.Contains(name, "aws", "access") {
		f.Kind, f.Generic = kindAWSSecret, false
	}
	return f, next
}

// Field judges a whole text that a structured document holds under the key name.
func Field(name, text string) detect.Finding {
	if len(name) > maxName || len(text) < 4 {
		return detect.Finding{}
	}
	p := classify(name)
	if p == nothing {
		return detect.Finding{}
	}
	start := ascii.Spaces.Skip(text, 0)
	if ascii.HasSuffix(name, "authorization") {
		if f, _ := authorization(text, start, 0); f.Kind != "" {
			return f
		}
	}
	end := ascii.Spaces.Back(text, len(text), start)
	if strings.Contains(text[start:end], "\n") {
		return detect.Finding{}
	}
	return judge(text, start, end, p, inQuotes)
}

// openQuote steps over the quote at i, with any prefix such as b" or \", and
// returns the start of the content and the closing quote, empty if i opens none.
func openQuote(text string, i int) (from int, closing string) {
	j := i
	switch c := ascii.At(text, j); c {
	case 'b', 'r', 'u', 'f', 'L', 'N', '@':
		j++
	case '\\':
		if quotes.Has(ascii.At(text, j+1)) {
			return j + 2, text[j : j+2]
		}
	case '[':
		if strings.HasPrefix(text[j:], `[]byte("`) {
			j += len(`[]byte(`)
		}
	}
	if !quotes.Has(ascii.At(text, j)) {
		return i, ""
	}
	if strings.HasPrefix(text[j:], `"""`) {
		return j + 3, `"`
	}
	return j + 1, text[j : j+1]
}

// closeQuote returns the offset of the quote that closes a value, or of the end of the line.
func closeQuote(text string, i int, closing string) (end int, closed bool) {
	for ; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == closing[0] && strings.HasPrefix(text[i:], closing) {
			return i, true
		}
		if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
			i++
		}
	}
	return i, false
}

// assigned reads the value at from, which op gives to the name text[start:end].
func assigned(text string, start, end, from int, op byte, p promise) (f detect.Finding, next int) {
	var stop int
	if open, closing := openQuote(text, from); closing != "" {
		var closed bool
		// In print("password: " + x + "!") the quote closes a string instead of opening one.
		if c := ascii.At(text, open); ascii.Blanks.Has(c) || (c == ',' || c == ')' || c == ';' || c == '+') && insideString(text, from, closing) {
			return f, end
		}
		if stop, closed = closeQuote(text, open, closing); closed && (op != opSpace || directive(text, start, end) || !ascii.Lowers.Any(text[start:end]) || closing != "`" && random(text[open:stop], 8)) {
			f = judge(text, open, stop, p, inQuotes)
		}
		if op == opLiteral && f.Kind != "" && wordy(text[open:stop]) && !ascii.Digits.Any(sample(text[open:stop])) {
			f.Exempt = true // more often a label or a mode than a password
		}
	} else if op != opLiteral {
		how := inCode
		switch {
		case op == opElement:
			how = inConfig
		case op == opSpace:
			if directive(text, start, end) {
				how = inConfig
			} else if p <= someKey || !strings.ContainsAny(text[start:end], "_.") && ascii.Lowers.Skip(text, from) == ascii.Alnum.Skip(text[:min(len(text), from+24)], from) {
				return f, end
			} else {
				p = maybeKey
			}
		case op == ':' && (ascii.At(text, from) == '|' || ascii.At(text, from) == '>'):
			if line := ascii.Spaces.Find(text[:min(len(text), from+3)], from); ascii.At(text, line) == '\n' || ascii.At(text, line) == '\r' {
				from = ascii.Spaces.Skip(text, line)
			}
		}
		if p == maybeKey && padded.Skip(text[:min(len(text), from+20)], from) < from+20 {
			return f, end // the commonest case in code, settled early
		}
		// Only a value that is accepted is read to its end: a refused one may hold
		// another assignment, and reading it all for each would be quadratic.
		stop = bareEnd(text[:min(len(text), from+sampleSize)], start, from, op)
		if how == inCode && op != opSpace && literalOnly(text, start, end, from, stop, op) {
			how = inConfig
		}
		if f = judge(text, from, stop, p, how); f.Kind != "" {
			f.End = bareEnd(text, start, from, op)
		}
	}
	return f, max(f.End, end)
}

// insideString reports whether an odd number of quotes precedes i on its line.
func insideString(text string, i int, quote string) bool {
	return strings.Count(ascii.Before(text, i, sampleSize), quote)%2 == 1
}

// bareEnd returns the end of the unquoted value at from, whose name starts at start.
func bareEnd(text string, start, from int, op byte) int {
	before := ascii.At(text, start-1)
	// A value that has a line to itself may hold any punctuation.
	alone := op != opElement && op != opProse && ownLine(text, start)
	end := from
	for ; end < len(text); end++ {
		c := text[end]
		if ascii.Alnum.Has(c) {
			continue
		}
		if c == ' ' && op == opElement && ascii.Alnum.Has(ascii.At(text, end+1)) {
			continue
		}
		if valueEnds.Has(c) && (c <= ' ' || !alone || !ascii.Alnum.Has(ascii.At(text, end+1))) || c >= 0x80 && !alone && (op == opProse || c >= 0xe2) ||
			c == '\\' && (ascii.Escaped(text, end+1) && !alone || quotes.Has(ascii.At(text, end+1))) ||
			c == '<' && (op == opElement || ascii.At(text, end+1) == '/') || c == '}' && before == '{' {
			break
		}
		// Minified code puts no space after a variable.
		if !alone && op != opSpace && (c == ',' || c == ')' || c == '}') && end-from < 6 {
			break
		}
		if !alone && (c == '&' || c == ';' || c == ',') {
			if name := word.Skip(text, end+1); before == '?' || before == '&' || before == ';' || ascii.At(text, name) == '=' || ascii.At(text, name) == ' ' && c == ';' || ascii.At(text, end+1) == '&' {
				break
			}
		}
	}
	for end > from {
		c := text[end-1]
		if c != ',' && c != ';' && c != '\\' && (alone || c != '.' && (c != ')' && c != '}' && c != ']' || strings.ContainsAny(sample(text[from:end]), "({["))) {
			break
		}
		end--
	}
	return end
}

// ownLine reports whether only indentation, a line number, a list mark or "export" precedes i on its line.
func ownLine(text string, i int) bool {
	before := strings.TrimSuffix(ascii.Before(text, i, 48), "export ")
	margin := ascii.Set{ascii.DigitBits | ascii.Blanks[0] | 1<<'-' | 1<<'+' | 1<<':' | 1<<'#', 1 << ('|' - 64), ^uint64(0), ^uint64(0)}
	return margin.All(before)
}

// literalOnly reports whether the unquoted text[from:stop] is written as in
// an environment, a connection string or a configuration file, not as in code.
func literalOnly(text string, start, end, from, stop int, op byte) bool {
	value, before := sample(text[from:stop]), ascii.At(text, start-1)
	tight := op == '=' && from == end+1
	if tight && (text[start] == '-' || before == '?' || before == '&' || before == ';' || strings.HasSuffix(text[:start], "literal=")) || before == '{' && ascii.At(text, start-2) == '$' {
		return true
	}
	if strings.ContainsAny(value, "([") && expression(value) || strings.Contains(value, ".") && expression(value) && mentionsSecret(value) {
		return false
	}
	after := ascii.At(text, stop)
	if tight && !ascii.Lowers.Any(text[start:end]) {
		return after != ',' && after != ')'
	}
	lineEnds := after == 0 || after == '\n' || after == '\r' || after == '\\' || strings.HasPrefix(text[stop:], " #")
	if !lineEnds || !ownLine(text, start) || op == opProse {
		return false
	}
	// With spaces around "=", or after ":", a bare word may be a variable or a type.
	if op == ':' {
		// Most names of types are short or have several capitals.
		oneWord := ascii.Lowers.All(value) || len(value) > 7 && ascii.Lowers.All(value[1:])
		return oneWord && classify(value) == nothing || strings.Contains(value, "-") || !ascii.Lowers.Any(text[start:end]) && slug.All(value)
	}
	dots := strings.Count(text[start:end], ".")
	return tight && (dots > 0 || !mentionsSecret(value)) || dots > 1 && !mentionsSecret(value) && slug.All(value) && !strings.HasPrefix(text[start:], "self.") && !strings.HasPrefix(text[start:], "this.")
}

// judge returns the finding for text[start:end], if it keeps the promise p.
func judge(text string, start, end int, p promise, how setting) detect.Finding {
	value := text[start:end]
	if !plausible(p, value, how) {
		return detect.Finding{}
	}
	kind := kindAPIKey
	if p == password {
		kind = kindPassword
	}
	return detect.Finding{Kind: kind, Start: start, End: end, Generic: true, Exempt: madeUp(value)}
}

// Phrase reads the password after words that end at i and need no name to
// introduce one: SQL's IDENTIFIED BY, and the Chinese for password and key.
func Phrase(text string, i int) (f detect.Finding, next int) {
	if ascii.HasSuffix(text[:i], "identified by") && ascii.Contains(text[max(0, i-96):i], "user ", "grant ") {
		return assigned(text, i-2, i, ascii.Blanks.Skip(text, i), '=', password)
	}
	if !strings.HasSuffix(text[:i], "密码") && !strings.HasSuffix(text[:i], "密钥") {
		return f, i
	}
	from := i
	for _, joint := range [...]string{" ", "是", "为", "：", ":", "=", " "} {
		if strings.HasPrefix(text[from:], joint) {
			from += len(joint)
		}
	}
	if from == i {
		return f, i
	}
	return assigned(text, i-len("密码"), i, from, opProse, password)
}
