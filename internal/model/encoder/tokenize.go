package encoder

import (
	"unicode"
	"unicode/utf8"

	unorm "golang.org/x/text/unicode/norm"
)

const (
	maxWordRunes = 100 // a longer word is unknown, as in BERT
	maxWordBytes = maxWordRunes * utf8.UTFMax
)

// Tokenize appends the first limit ids of text under BERT's uncased WordPiece, and reads no further.
// It drops invalid UTF-8. It never yields CLS or SEP, even for text that spells them.
func (e *Encoder) Tokenize(dst []int32, text string, limit int) []int32 {
	t := tokenizer{vocabulary: &e.vocabulary, ids: dst}
	for len(text) > 0 && len(t.ids)-len(dst) < limit {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			t.extend(r)
		case 'A' <= r && r <= 'Z':
			t.extend(r - 'A' + 'a')
		case r == ' ', r == '\n', r == '\t', r == '\r':
			t.endWord()
		case ' ' < r && r <= '~':
			t.alone(r)
		case r < 0xa0, r == utf8.RuneError: // the other control characters vanish
		default:
			t.fold(r, text[:size])
		}
		text = text[size:]
	}
	t.endWord()
	return t.ids[:len(dst)+min(len(t.ids)-len(dst), max(limit, 0))]
}

type tokenizer struct {
	*vocabulary
	ids         []int32
	word        [maxWordBytes]byte
	size, runes int
}

// fold takes a character beyond ASCII: it loses its accents and its case.
func (t *tokenizer) fold(r rune, encoded string) {
	switch {
	case unicode.Is(unicode.Cf, r), unicode.Is(unicode.Co, r):
	case unicode.IsSpace(r):
		t.endWord()
	case 0xac00 <= r && r <= 0xd7a3: // Hangul syllables decompose by arithmetic, not by table
		r -= 0xac00
		t.extend(0x1100 + r/(21*28))
		t.extend(0x1161 + r/28%21)
		if r%28 != 0 {
			t.extend(0x11a7 + r%28)
		}
	default:
		parts := unorm.NFD.PropertiesString(encoded).Decomposition()
		if parts == nil {
			t.plain(r)
		}
		for _, part := range string(parts) {
			t.plain(part)
		}
	}
}

func (t *tokenizer) plain(r rune) {
	switch {
	case isIdeograph(r):
		t.alone(r)
	case unicode.Is(unicode.Mn, r):
	case unicode.IsPunct(r), r < utf8.RuneSelf && unicode.IsSymbol(r):
		t.alone(r)
	default:
		t.extend(unicode.ToLower(r))
	}
}

// isIdeograph has the ranges of the tokenizers library, with which the model is trained.
func isIdeograph(r rune) bool {
	return 0x4e00 <= r && r <= 0x9fff || 0x3400 <= r && r <= 0x4dbf || 0xf900 <= r && r <= 0xfaff ||
		0x20000 <= r && r <= 0x2a6df || 0x2a700 <= r && r <= 0x2b81f || 0x2b920 <= r && r <= 0x2ceaf || 0x2f800 <= r && r <= 0x2fa1f
}

func (t *tokenizer) extend(r rune) {
	if t.runes++; t.runes <= maxWordRunes {
		t.size += utf8.EncodeRune(t.word[t.size:], r)
	}
}

func (t *tokenizer) alone(r rune) {
	t.endWord()
	t.extend(r)
	t.endWord()
}

// endWord splits the pending word into pieces, longest first. If any part has none, the whole word is unknown.
func (t *tokenizer) endWord() {
	word, known, before := t.word[:t.size], t.runes <= maxWordRunes, len(t.ids)
	t.size, t.runes = 0, 0
	for prefix := ""; known && len(word) > 0; prefix = "##" {
		id, size := t.longestPiece(prefix, word)
		t.ids, word, known = append(t.ids, id), word[size:], size > 0
	}
	if !known {
		t.ids = append(t.ids[:before], t.unknown)
	}
}

// A vocabulary is a hash table in the weight file. Open does not read it, so lookups trust none of it.
type vocabulary struct {
	slots, offsets []uint32
	text           []byte
	longest        int // bytes in a piece, less its prefix
	unknown        int32
}

// longestPiece finds the longest start of word that is a piece after prefix. Its size is 0 if there is none.
func (v *vocabulary) longestPiece(prefix string, word []byte) (id int32, size int) {
	const (
		basis, prime = 2166136261, 16777619 // FNV-1a
		inverse      = 0x359c449b           // of prime, modulo 2**32: it takes the last byte out of a hash
	)
	hash := uint32(basis)
	for i := range len(prefix) {
		hash = (hash ^ uint32(prefix[i])) * prime
	}
	size = min(len(word), v.longest)
	for _, b := range word[:size] {
		hash = (hash ^ uint32(b)) * prime
	}
	for ; size > 0; size-- {
		if size == len(word) || utf8.RuneStart(word[size]) {
			if id, ok := v.find(hash, prefix, word[:size]); ok {
				return id, size
			}
		}
		hash = hash*inverse ^ uint32(word[size-1])
	}
	return 0, 0
}

func (v *vocabulary) find(hash uint32, prefix string, rest []byte) (int32, bool) {
	for probe := range uint32(len(v.slots)) {
		id := v.slots[(hash+probe)&uint32(len(v.slots)-1)] - 1
		if id >= uint32(len(v.offsets)-1) {
			break
		}
		start, end := int64(v.offsets[id]), int64(v.offsets[id+1])
		if end-start == int64(len(prefix)+len(rest)) && end <= int64(len(v.text)) {
			if piece := v.text[start:end]; string(piece[len(prefix):]) == string(rest) && string(piece[:len(prefix)]) == prefix {
				return int32(id), true
			}
		}
	}
	return 0, false
}
