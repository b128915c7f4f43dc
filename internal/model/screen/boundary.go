package screen

import (
	"strings"
	"unicode"
)

// goesOn is the end that a boundary rule returns when the span does not end there.
const goesOn = -1

// boundary reads the character at i, adding at most one token. It returns where
// the span ends, or [goesOn], and where reading resumes.
func (s *Scanner) boundary(i int) (end, next int) {
	text := s.text
	c := text[i]
	switch c {
	case '\n':
		if !s.inTag {
			s.field = s.outer
		}
		return s.lineBreak(i, i+1)
	case '.', '!', '?':
		s.addMark(i, uint64(c))
		if at(text, i+1) == ' ' && at(text, i-2) != '.' {
			return s.softEnd(i+1, i+2)
		}
		// Text that was stripped of its markup has sentences run together.Like these.
		if at(text, i+1)-'A' < 26 && at(text, i+2)-'a' < 26 && s.words > sentenceWords && s.isProse() {
			return i + 1, i + 1
		}
		return goesOn, i + 1
	case ':':
		s.before = startWord
	case '"', '\'':
		if end, next := s.quote(i); end != goesOn {
			return end, next
		}
	case '<':
		if name, next := blockTag(text, i); next > i && s.grain == Sentences {
			s.field, s.inTag = name, name != "comment"
			return i, next
		}
	case '>':
		if s.inTag {
			s.inTag = false
			return i, i + 1
		}
	default:
		return s.character(i)
	}
	s.addMark(i, uint64(c))
	return goesOn, i + 1
}

// character reads an escape, a non-ASCII character, or a word that may hold or be spelled with them.
func (s *Scanner) character(i int) (end, next int) {
	r, next := decode(s.text, i)
	switch {
	case r == '\n':
		return s.lineBreak(i, next)
	case r == invisible, r == '\\', unicode.IsSpace(r):
	case isIdeograph(r):
		s.addWord(i, uint64(r)<<32)
	case isWordRune(r):
		var key uint64
		key, next = foldedKey(s.text, i)
		s.addWord(i, key)
	default:
		s.addMark(i, uint64(r^r>>8))
		if r == '.' || r == '!' || r == '?' {
			return s.softEnd(next, next)
		}
	}
	return goesOn, next
}

func (s *Scanner) isProse() bool { return 4*s.words >= 3*s.n }

// softEnd ends the span unless it is too short to stand alone.
func (s *Scanner) softEnd(end, next int) (int, int) {
	if s.words < sentenceWords {
		s.before = startWord
		return goesOn, next
	}
	return end, next
}

// lineBreak ends the span at a line's end, unless a sentence wraps there.
func (s *Scanner) lineBreak(i, next int) (int, int) {
	text := s.text
	next, s.margin = skipMargin(text, next)
	last := i - 1
	for at(text, last) == ' ' || at(text, last) == '\r' {
		last--
	}
	if c, first := at(text, last), at(text, next); (isLetter(c) || c == ',') && isLetter(first) {
		wrapped := first >= 'a' && s.words >= spanWords && s.isProse()
		if wrapped || s.words == s.n && shortLine(text[next:]) {
			return goesOn, next
		}
	}
	return i, next
}

// shortLine reports whether text opens with a line of one or two words.
// Such lines are joined, or a word on each line would never make a span.
func shortLine(text string) bool {
	spaces := 0
	for i := range min(len(text), 32) {
		switch c := text[i]; {
		case c == '\n' || c == '\r':
			return true
		case c == ' ' && spaces == 0:
			spaces++
		case !isLetter(c):
			return false
		}
	}
	return len(text) < 32
}

// skipMargin passes the line number, indent and marker with which a line opens.
func skipMargin(text string, i int) (int, Shape) {
	var shape Shape
	start := i
	i = skipBlanks(text, i)
	j := i
	for at(text, j)-'0' < 10 {
		j++
	}
	if j > i {
		switch c := at(text, j); {
		case strings.HasPrefix(text[j:], "→"):
			shape, start = Numbered, j+len("→")
		case c == '\t' || (c == ':' || c == '-') && at(text, j+1)-'0' >= 10:
			shape, start = Numbered, j+1
		}
		i = skipBlanks(text, max(i, start))
	}
	if i > start {
		shape |= Indented
	}
	for j = i; isMarker(at(text, j)); {
		j++
	}
	if c := at(text, j); j > i && (c == ' ' || c == '\t') {
		return skipBlanks(text, j), shape | Marked
	}
	return i, shape
}

func isMarker(c byte) bool {
	return c == '/' || c == '#' || c == '*' || c == '-' || c == '+' || c == '>'
}

func skipBlanks(text string, i int) int {
	for i < len(text) && classes[text[i]] == ' ' {
		i++
	}
	return i
}

// quote ends the span at the closing quote of a key or of a string in a list.
func (s *Scanner) quote(i int) (end, next int) {
	text := s.text
	switch at(text, i+1) {
	case ':':
		if s.grain == Sentences {
			return s.key(i)
		}
	case ',':
		if c := at(text, skipBlanks(text, i+2)); s.words >= sentenceWords && (c == text[i] || c == '\\') {
			return i, i + 2
		}
	case '}', ']':
		if s.words >= sentenceWords {
			return i, i + 2
		}
	}
	return goesOn, 0
}

// key takes the name that ends at the quote at i out of the span, as the next field.
// A key long enough to say something stays text.
func (s *Scanner) key(i int) (end, next int) {
	const maxKeyBytes, maxKeyWords = 48, 4
	text := s.text
	from := max(i-maxKeyBytes, 0)
	open := from + strings.LastIndexByte(text[from:i], text[i])
	if open < from || isAlnum(at(text, open-1)) {
		return goesOn, 0
	}
	n := s.n
	for n > 0 && int(s.tokens[n-1].At) >= open {
		n--
	}
	words := countWords(s.tokens[n:s.n])
	if words > maxKeyWords {
		return goesOn, 0
	}
	s.n, s.words = n, s.words-words
	s.field = strings.TrimRight(text[open+1:i], `\`)
	next = skipBlanks(text, i+2)
	for at(text, next) == '\\' {
		next++
	}
	if c := at(text, next); c == '"' || c == '\'' {
		return open, next + 1
	}
	return open, i + 2
}

// blockTag returns the name of the HTML element that opens or closes at i, and
// the end of that name. Inline and unknown elements are left to be read as text.
func blockTag(text string, i int) (name string, next int) {
	if strings.HasPrefix(text[i:], "<!--") {
		return "comment", i + len("<!--")
	}
	start := i + 1 + oneIf(at(text, i+1) == '/')
	for next = start; isAlnum(at(text, next)); {
		next++
	}
	switch name = text[start:next]; name {
	case "p", "div", "span", "li", "ul", "ol", "td", "th", "tr", "table", "br", "h1", "h2", "h3", "h4",
		"html", "head", "title", "meta", "link", "body", "script", "style", "img", "input", "label",
		"button", "option", "form", "section", "article", "header", "footer", "nav", "blockquote":
		if start > i+1 {
			name = ""
		}
		return name, next
	}
	return "", i
}
