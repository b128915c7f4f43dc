package secret

import (
	"strings"

	"picket/internal/detect/ascii"
)

// sampleSize is how much of a value its looks are judged on.
const sampleSize = 128

var capitals = &ascii.Set{0, ascii.UpperBits}

func sample(value string) string { return value[:min(len(value), sampleSize)] }

// wordy reports whether most letters and digits of value form words that one could say.
func wordy(value string) bool {
	value = sample(value)
	mixed := ascii.Lowers.Any(value)
	said, all := 0, 0
	for rest, w := ascii.LastWord(value); w != ""; rest, w = ascii.LastWord(rest) {
		all += len(w)
		// Among small letters, capitals are a word only when signs set them apart.
		shouted := mixed && len(w) > 1 && ascii.Upper(w[1]) && (ascii.Alnum.Has(ascii.At(value, len(rest)-1)) || ascii.Alnum.Has(ascii.At(value, len(rest)+len(w))))
		if !shouted && sayable(w) {
			said += len(w)
		}
	}
	// Chance makes a few words too, but with rare letters and with digits between them.
	for i := range len(value) {
		switch c := value[i]; {
		case ascii.Digit(c):
			if all++; ascii.Letter(ascii.At(value, i+1)) {
				said--
			}
		case c|0x20 == 'j', c|0x20 == 'q' && ascii.At(value, i+1)|0x20 != 'u', c|0x20 == 'z', c|0x20 == 'x' && ascii.At(value, i-1)|0x20 != 'e':
			said -= 2
		}
	}
	return said*5 >= all*3
}

func sayable(word string) bool {
	vowels, cluster := 0, 0
	for i := range len(word) {
		switch word[i] | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			vowels, cluster = vowels+1, 0
		default:
			if cluster++; cluster > 4 {
				return false
			}
		}
	}
	return len(word) >= 3 && vowels*6 >= len(word) && !hex.All(word)
}

// random reports whether value looks like at least n bytes from a generator.
func random(value string, n int) bool {
	value = sample(value)
	if len(value) < n || strings.Contains(value, " ") {
		return false
	}
	if jumbled(value) {
		return true
	}
	if wordy(value) {
		return false
	}
	if ascii.Digits.Any(value) {
		return ascii.Letters.Any(value)
	}
	// With no digit, it must change case more often than a name does.
	humps := 0
	for i := 1; i < len(value); i++ {
		if ascii.Upper(value[i]) && !ascii.Upper(value[i-1]) {
			humps++
		}
	}
	return len(value) >= 20 && padded.All(value) && ascii.Lowers.Any(value) && humps > 3+len(value)/32
}

// blankedOut reports whether value is mostly a filler, as in xxxxxxxx or ********.
func blankedOut(value string) bool {
	value = sample(value)
	filler := 0
	for i := 1; i < len(value); i++ {
		if c := value[i]; c == value[i-1] && strings.IndexByte("xX*0.#_-?", c) >= 0 {
			filler++
		}
	}
	return filler*2 >= len(value)
}

// example reports whether a value says that it is not real.
func example(value string) bool {
	value = sample(value)
	// Four letters in any case would turn up by chance in real keys.
	return ascii.Contains(value, "example", "dummy", "sample", "placeholder", "redacted", "notreal", "not-real", "not-a-real", "not_a_real") ||
		strings.Contains(value, "FAKE") || strings.Contains(value, "fake") || strings.HasPrefix(value, "mock")
}

// madeUp reports whether a value that is known only by its surroundings is
// plainly for tests: it says so, or has only stock words and counting digits.
func madeUp(value string) bool {
	if example(value) {
		return true
	}
	var buf ascii.Buffer
	stock := true
	for rest, w := ascii.LastWord(sample(value)); w != ""; rest, w = ascii.LastWord(rest) {
		switch string(buf.Fold(w)) {
		case "test", "testing", "testpass", "testpassword", "testsecret", "testtoken", "testkey", "wrong", "wrongpassword", "invalid", "expired", "insecure":
			if len(value) < 24 || wordy(value) {
				return true
			}
		case "password", "passwd", "pass", "pwd", "secret", "token", "key", "api", "my", "mypassword", "mypass", "mysecret", "mysecretpassword", "mytoken",
			"some", "new", "old", "newpassword", "bad", "valid", "dev", "demo", "foo", "bar", "baz", "foobar", "abc", "abcd", "abcdef", "def", "xyz",
			"changeme", "changeit", "change", "me", "user", "admin", "root", "guest", "postgres", "mysql", "redis", "hello", "world", "access", "refresh", "client":
		default:
			stock = false
		}
	}
	digits := strings.TrimFunc(sample(value), func(r rune) bool { return r < '0' || r > '9' })
	return stock && slug.All(value) && strings.Contains("01234567890", digits)
}

// jumbled reports whether value mixes letters, digits and signs as only a password generator does.
func jumbled(value string) bool {
	if len(value) < 12 || tokenBytes.All(value) || !capitals.Any(value) || !ascii.Lowers.Any(value) {
		return false
	}
	var seen ascii.Set
	odd, changes, previous := 0, 0, byte(0)
	for i := range len(value) {
		c, class := value[i], byte('!')
		switch {
		case c == ' ' || c == '\\' && ascii.Letter(ascii.At(value, i+1)):
			return false
		case ascii.Lower(c):
			class = 'a'
		case ascii.Upper(c):
			class = 'A'
		case ascii.Digit(c):
			class = '0'
		case !seen.Has(c) && strings.IndexByte("!#%&*;=?@^|~", c) >= 0: // signs that templates and names seldom mix
			seen[c>>6] |= 1 << (c & 63)
			odd++
		}
		if class != previous || class == '!' && c != value[i-1] {
			changes++
		}
		previous = class
	}
	if ascii.Digits.Any(value) {
		odd++
	}
	return changes*2 > len(value) && (odd >= 3 || odd >= 1 && len(value) >= 16 && !wordy(value))
}

// placeholder reports whether value stands for a secret instead of being one:
// a variable, a template, a mask, a path or a prompt to fill something in.
func placeholder(value string) bool {
	if value == "" || blankedOut(value) {
		return true
	}
	value = sample(value)
	if strings.Contains(value, "a-z") && strings.Contains(value, "[") || strings.Contains(value, "WXYZabcd") || version(value) {
		return true // a pattern, an alphabet or a dependency
	}
	if jumbled(value) {
		return false
	}
	first, last := value[0], value[len(value)-1]
	switch first {
	case '$':
		// $NAME is a variable; $uper$ecret1 and $9x!k are passwords.
		if name := strings.TrimRight(strings.TrimPrefix(value[1:], "env:"), ";,"); tokenBytes.All(name) && (!ascii.Digits.Any(name) || !ascii.Lowers.Any(name) || wordy(name) && (mentionsSecret(name) || strings.Contains(name, "_"))) ||
			strings.Contains(value, "->") || strings.ContainsAny(value, "[(") {
			return true
		}
	case '<', '[', '{', '(':
		if strings.ContainsAny(value, ">]})") || word.All(value[1:]) && !ascii.Digits.Any(value) {
			return true
		}
	case '%', '@', '#', '_', '!', '*', '~':
		if last == first && first != '!' && tokenBytes.All(strings.Trim(value, value[:1])) && wordy(value) || first == '%' && len(value) <= 4 {
			return true
		}
	case '/', '.':
		if strings.Contains(value, "/") && tokenBytes.All(value) && (first == '.' || !random(value, 20)) {
			return true
		}
	case '\\', '^':
		if strings.ContainsAny(value, `[(\`) {
			return true
		}
	}
	for i := range len(value) - 1 {
		switch value[i : i+2] {
		case "${", "$(", "{{", "#{", "%(", "%{", "<%", "<?", "{0", "[^":
			// Generated passwords hold these pairs too, but seldom close them.
			if i == 0 && !ascii.Digits.Any(value) || strings.ContainsAny(value[i:], "})>]") {
				return true
			}
		case "{}", "()", "~/", `:\`, ".*", ".+":
			if i <= 1 || i+2 == len(value) {
				return true
			}
		case "%s", "%v", "%q":
			if !ascii.Alnum.Has(ascii.At(value, i+2)) {
				return true
			}
		}
	}
	if strings.Contains(value, "://") || strings.Contains(value, "...") || strings.Contains(value, "…") || strings.Contains(value, "***") ||
		strings.Contains(value, "•") || strings.Contains(value, `\x`) || strings.Contains(value, "picket masked") || strings.HasPrefix(value, "ENC[") || strings.HasPrefix(value, "ENC(") || strings.HasPrefix(value, "arn:") || strings.HasPrefix(value, "urn:") {
		return true
	}
	if open := strings.IndexByte(value, '{'); open >= 0 && last == '}' && dotted.All(value[open+1:len(value)-1]) {
		return true
	}
	var buf ascii.Buffer
	switch string(buf.Fold(value)) {
	case "true", "false", "null", "none", "nothing", "foo", "bar", "files", "compat", "nil", "undefined", "empty", "string", "boolean", "number", "object", "bytes", "text", "required", "optional",
		"password", "passwd", "pass", "pwd", "secret", "token", "hidden", "value", "default", "unknown", "enabled", "disabled", "inherit", "include",
		"omit", "same-origin", "write", "read", "todo", "prompt", "false;", "missing", "unset", "keyword", "varchar", "integer", "float", "options", "option", "requires", "flag", "argument":
		return true
	}
	if !wordy(value) {
		return false
	}
	for rest, w := ascii.LastWord(value); w != ""; rest, w = ascii.LastWord(rest) {
		switch string(buf.Fold(w)) {
		case "your", "yourpassword", "here", "redacted", "masked", "removed", "placeholder", "replace", "insert", "xxx", "xxxx", "xxxxx":
			return true
		}
	}
	return false
}

// version reports whether value starts like ^7.1.2, as it does beside a package called registry-auth-token.
func version(value string) bool {
	value = strings.TrimLeft(value, "^~>=v")
	numbers := ascii.Set{ascii.DigitBits | 1<<'.'}
	end := numbers.Skip(value, 0)
	return strings.Count(value[:end], ".") == 2 && (end == len(value) || value[end] == '-' || value[end] == ' ')
}

// mentionsSecret reports whether value is itself the name of a secret, such as DB_PASSWORD or user.token.
func mentionsSecret(value string) bool {
	return ascii.Contains(sample(value), "pass", "pwd", "secret", "token", "key", "cred", "auth")
}

// A setting is how a value is written, which says how surely it is a literal.
type setting uint8

const (
	inCode   setting = iota // unquoted, where it may be an expression
	inConfig                // unquoted, where it can only be a literal
	inQuotes
)

// plausible reports whether value, written as how, keeps the promise of its name.
func plausible(p promise, value string, how setting) bool {
	if len(value) < 4 || p < password && len(value) < 8 {
		return false
	}
	value = sample(value)
	if how == inCode && expression(value) {
		return false
	}
	switch p {
	case maybeKey:
		return padded.All(value) && ascii.Lowers.Any(value) && capitals.Any(value) && !hex.All(value) && random(value, 20) && !placeholder(value)
	case someKey:
		return random(value, 16) && !placeholder(value)
	case credential:
		chosen := how != inCode && len(value) >= 12 && !strings.ContainsAny(value, " /.")
		if ascii.Digits.Any(value) {
			chosen = chosen && (how == inConfig || ascii.Lowers.Any(value)) && (!technical(value) || !mentionsSecret(value))
		} else {
			chosen = chosen && how == inConfig && slug.All(value) && (!strings.Contains(value, "_") || !mentionsSecret(value))
		}
		return (chosen || random(value, 8)) && printable(value) && !placeholder(value)
	}
	if placeholder(value) {
		return false
	}
	if strings.Contains(value, " ") {
		// A pass phrase, or else a label or message about one.
		return how == inQuotes && strings.Count(value, " ") >= 2 && ascii.Lower(value[0]) && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789 ") == "" &&
			!mentionsSecret(value) && !ascii.Contains(value, "the ", " is ", " not ", " to ", " be ", " of ", " a ", " for ", " in ", " or ", " and ")
	}
	// A word of another language is more likely the translation of a label.
	if !printable(value) && !strings.ContainsAny(value, "0123456789!#$%&*@") || !ascii.Alnum.Any(value) {
		return false
	}
	if ascii.Digits.Any(value) {
		return len(value) >= 6 || how != inCode && !strings.Contains(value, ".")
	}
	if name := strings.TrimRight(value, ":?"); tokenBytes.All(name) && wordy(name) {
		return how != inCode && len(value) >= 5 && len(name) == len(value) && !strings.ContainsAny(value, "/.") && (!mentionsSecret(value) || how == inConfig || ascii.Lowers.All(value)) &&
			(ascii.Lowers.Any(value) || !strings.Contains(value, "_"))
	}
	return len(value) >= 6
}

func printable(value string) bool {
	for i := range len(value) {
		if value[i] < ' ' || value[i] > '~' {
			return false
		}
	}
	return true
}

// technical reports whether the digits in name are those that variables have:
// a size or one last digit, as in key256 and password2, but not in s3cret or secret123.
func technical(name string) bool {
	for i := ascii.Digits.Find(name, 0); i < len(name); i = ascii.Digits.Find(name, i) {
		start := i
		switch i = ascii.Digits.Skip(name, i); name[start:i] {
		case "16", "32", "64", "128", "224", "256", "384", "512", "521", "1024", "2048", "4096":
		default:
			if i-start > 1 || ascii.Lower(ascii.At(name, i)) {
				return false
			}
		}
	}
	return true
}

// expression reports whether an unquoted value reads as code.
func expression(value string) bool {
	if call := dotted.Skip(value, 0); call > 0 && ascii.At(value, call) == '(' && strings.HasSuffix(value, ")") {
		return true
	}
	if jumbled(value) {
		return false
	}
	value = strings.TrimLeft(value, "&*!-+@:$")
	end := word.Skip(value, 0)
	if end == len(value) {
		if ascii.Digits.All(value) || strings.HasPrefix(value, "0x") && len(value) < 20 {
			return len(value) < 6 || value[1] == 'x'
		}
		if !ascii.Digits.Any(value) {
			return !random(value, 20)
		}
		return technical(value) && (mentionsSecret(value) || wordy(value) && strings.Contains(value, "_")) ||
			ascii.Contains(value, "int8", "int16", "int32", "int64", "base64", "sha256", "utf8", "25519", "bytes")
	}
	switch value[end] {
	case '(', '[', '{', '<':
		return end == 0 || !random(value[:end], 6)
	case '.', '?', ':':
		if call := dotted.Skip(value, end); ascii.At(value, call) == '(' {
			return true
		}
		return !ascii.Digit(value[0]) && !ascii.Digit(ascii.At(value, end+1)) && end+1 < len(value) && !random(value[:end], 8) && technical(value[:end])
	case ')', '}', ']', '>', '=', '|':
		return end < 3 || !ascii.Digits.Any(value[:end]) && !random(value[:end], 20)
	case '-':
		return ascii.At(value, end+1) == '>'
	}
	return false
}
