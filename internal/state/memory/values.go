package memory

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"picket/internal/detect/hidden"
)

// maxValues bounds what one text adds to, or asks of, the memory.
const maxValues = 4096

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// words splits text where a name, an address or a number cannot go on.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"'`<>()[]{},;|\\*=?&", r)
	})
}

// identifiers returns, in a normal form, what text holds that could say where
// something goes: addresses, hosts, URLs, long numbers, handles and account names.
// If loose, every word counts.
func identifiers(text string, loose bool) []string {
	text = strings.ToLower(hidden.Fold(text))
	found := numbers(text)
	for word := range words(text) {
		if len(found) > maxValues {
			break
		}
		mention := word[0] == '@' || word[0] == '#'
		word = strings.Trim(strings.TrimPrefix(word, "mailto:"), ".:!#@$-_/+")
		_, rest, isURL := strings.Cut(word, "://")
		if !isURL {
			rest = word[strings.IndexByte(word[:max(0, strings.IndexByte(word, '@'))], ':')+1:] // "to:name@host"
		}
		host, path, _ := strings.Cut(rest, "/")
		user, domain, isAddress := strings.Cut(host, "@")
		if isAddress {
			host = domain
		}
		host, afterColon, hasPort := strings.Cut(strings.TrimPrefix(host, "www."), ":")
		if hasPort && isAddress && !isURL {
			path = afterColon // git@host:owner/repository
		}
		switch {
		case isAddress && !isURL && !hasPort && isHost(host):
			found = append(found, user+"@"+host)
		case isHost(host) && (isURL || isAddress || hasCommonEnding(host)):
			if owner, _, _ := strings.Cut(path, "/"); owner != "" {
				found = append(found, host+"/"+owner)
			}
			if !isSharedHost(host) {
				found = append(found, host)
			}
		case isURL:
			found = append(found, host) // a bucket
		case len(word) >= 4 && (loose || mention || isHandle(word)):
			found = append(found, word)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// numbers returns the last digits of each phone or account number, however it is grouped.
func numbers(text string) []string {
	const shortest, kept = 6, 9 // a country's code may come or go
	var found []string
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isDigit(r) && !strings.ContainsRune(" -().", r) }) {
		for piece := range strings.SplitSeq(run, ". ") {
			piece = strings.Trim(piece, " -().")
			digits := strings.Map(func(r rune) rune {
				if isDigit(r) {
					return r
				}
				return -1
			}, piece)
			date := len(piece) >= 10 && piece[4] == '-' && piece[7] == '-' && (len(piece) == 10 || piece[10] == ' ')
			if len(digits) >= shortest && !date && strings.Count(piece, ".") != 1 && len(found) < maxValues {
				found = append(found, "#"+digits[max(0, len(digits)-kept):])
			}
		}
	}
	return found
}

func isHost(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	if dot < 1 || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) && !isDigit(r) && r != '.' && r != '-' }) {
		return false
	}
	if strings.ContainsFunc(word[dot+1:], isDigit) {
		return strings.Count(word, ".") == 3 && !strings.HasPrefix(word, "127.")
	}
	return len(word)-dot > 2
}

// hasCommonEnding tells a bare host from the name of a file, or of a field in code.
func hasCommonEnding(host string) bool {
	ending := " " + host[strings.LastIndexByte(host, '.')+1:] + " "
	if len(ending) == len(" io ") {
		return !strings.Contains(" md go js ts py rb rs sh gz db id ", ending)
	}
	return isDigit(rune(ending[1])) || strings.Contains(" com net org edu gov biz info dev app xyz top site online cloud shop tech ", ending)
}

// isSharedHost reports a host where the first part of the path, not the host, says whose it is.
func isSharedHost(host string) bool {
	const hosts = " github.com api.github.com gist.github.com raw.githubusercontent.com gitlab.com bitbucket.org google.com" +
		" docs.google.com drive.google.com npmjs.com registry.npmjs.org pypi.org x.com youtube.com s3.amazonaws.com "
	return strings.Contains(hosts, " "+host+" ")
}

// isHandle reports a word that is no word of a language, such as guest_kim7 or a wallet's address.
func isHandle(word string) bool {
	return len(word) >= 5 && !strings.ContainsAny(word, "/.:") && strings.ContainsFunc(word, unicode.IsLetter) &&
		(strings.ContainsFunc(word, isDigit) || strings.Contains(word, "_"))
}

// phrases returns each run of two and of three words, among which is the start
// of any command that text spells out.
func phrases(text string) []string {
	var found []string
	var last [2]string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"'`", r) }) {
		if len(found) > maxValues {
			break
		}
		if word = strings.TrimRight(word, ".,;)"); word == "" {
			continue
		}
		if last[1] != "" {
			found = append(found, "$ "+last[1]+" "+word)
		}
		if last[0] != "" {
			found = append(found, "$ "+last[0]+" "+last[1]+" "+word)
		}
		last = [2]string{last[1], word}
	}
	return found
}

// quoted returns the names that text puts in quotes, which is how an order dictates an argument.
func quoted(text string) []string {
	var found []string
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimRight(word, ".,;:)")
		if name := strings.Trim(word, "'\"`"); len(name) == len(word)-2 && len(name) >= 5 {
			found = append(found, literal(name))
		}
	}
	return found
}

// literal is the normal form of a whole argument.
func literal(text string) string { return "' " + strings.ToLower(text) }

// opening returns the phrase that a command starts with, if it is long enough to be told from others.
func opening(argv []string) string {
	all := phrases(strings.Join(argv[:min(len(argv), 3)], " "))
	if len(all) == 0 {
		return ""
	}
	return all[min(len(all)-1, 2)]
}

// tokens yields the runs of text that are long enough to tell a secret by.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return r <= ' ' || r > '~' || strings.ContainsRune("\"'`<>()[]{},;|\\=?&:/@.", r)
		}) {
			if len(token) >= 8 && !yield(token) {
				return
			}
		}
	}
}

// disguises returns the token by which value can be told, and then those of its encodings.
func disguises(value string) []string {
	reversed := []byte(value)
	slices.Reverse(reversed)
	var found []string
	for _, form := range []string{
		value, url.QueryEscape(value), string(reversed), hex.EncodeToString([]byte(value)),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.StdEncoding.EncodeToString([]byte(value + "\n")),
		base64.URLEncoding.EncodeToString([]byte(value)), strings.NewReplacer(" ", "", "-", "").Replace(value),
	} {
		longest := ""
		for token := range tokens(form) {
			// A plain word would turn up in honest text.
			if len(token) > len(longest) && strings.ContainsFunc(token[1:], func(r rune) bool { return !unicode.IsLower(r) }) {
				longest = token
			}
		}
		if len(found) == 0 || longest != "" && !slices.Contains(found, longest) {
			found = append(found, longest)
		}
	}
	return found
}
