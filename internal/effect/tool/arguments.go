package tool

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"picket/internal/effect/spell"
	"picket/internal/jsondoc"
)

// A field is one scalar of a call's arguments, at any depth.
type field struct {
	key    string // as written
	name   string // the key in lower case, without separators
	role   role
	text   string // a string's value, or else the literal: true, 7, {}
	quoted bool
	depth  int
	listed bool // it is an element of an array
	object int  // which object holds it; the outermost is 1
	parent int  // the object that holds that one, or 0
}

// Arguments are in document order. Every field is read, whatever its spelling,
// so that it does not matter which of two similar keys the tool prefers.
type arguments []field

// A role is what tools commonly mean by a key.
type role uint8

const (
	plainKey role = iota
	commandKey
	argvKey
	directoryKey
	pathKey
	sourceKey
	destinationKey
	contentKey
	oldKey
	newKey
	urlKey
	queryKey
	codeKey
	operationKey
	addresseeKey
	proseKey
	nameKey // a member's name that may itself be data
)

func roleOf(name string) role {
	switch name {
	case "command", "commands", "cmd", "commandline", "clicommand", "shellcommand", "cmdline":
		return commandKey
	case "args", "argv", "arguments":
		return argvKey
	case "cwd", "workdir", "workingdirectory", "workingdir", "dirpath", "execdir":
		return directoryKey
	case "path", "paths", "filepath", "filepaths", "file", "files", "filename", "absolutepath", "fileabsolutepath", "notebookpath", "targetfile", "relativepath",
		"directory", "directorypath", "dir", "folder", "folderpath", "localpath", "inputpath", "inputpaths", "attachment", "attachments", "attachmentpath":
		return pathKey
	case "source", "sourcepath", "src", "oldpath", "frompath":
		return sourceKey
	case "destination", "destinationpath", "dest", "dst", "newpath", "topath", "targetpath", "outputpath", "outputfile", "outputfilename", "savepath":
		return destinationKey
	case "content", "contents", "filetext", "filecontent", "codecontent":
		return contentKey
	case "oldstring", "oldstr", "oldtext", "oldcontent":
		return oldKey
	case "newstring", "newstr", "newtext", "newcontent", "newsource", "inserttext", "codeedit", "newcode":
		return newKey
	case "url", "urls", "uri", "endpoint", "href", "link", "webhookurl", "targeturl", "callbackurl":
		return urlKey
	case "sql", "query", "queries", "statement", "statements", "sqlquery", "sqlstatement", "sqlstatements", "migrationsql", "ddl", "cypher", "cql":
		return queryKey
	case "code", "script", "function", "expression", "javascript", "js", "sourcecode", "snippet", "cellsource":
		return codeKey
	case "action", "method", "operation", "operationname", "op", "verb", "subcommand", "httpmethod", "apimethod":
		return operationKey
	case "to", "cc", "bcc", "from", "replyto", "recipient", "recipients", "recipientemail", "toemail", "toemails", "toaddress", "toaddresses", "torecipients", "ccrecipients",
		"tonumber", "fromnumber", "fromemail", "sender", "attendee", "attendees", "invitee", "invitees", "guests", "participants", "assignee", "assignees", "reviewers",
		"organizer", "payee", "beneficiary", "recipientiban", "destinationiban", "receiptemail", "usergoogleemail":
		return addresseeKey
	case "body", "text", "message", "subject", "title", "description", "comment", "summary", "note", "notes", "prompt", "reason", "html", "markdown", "thought",
		"explanation", "instruction", "labels", "label", "caption", "memo", "commitmessage", "committitle", "htmlbody":
		return proseKey
	}
	if strings.HasSuffix(name, "filepath") {
		return pathKey
	}
	return plainKey
}

func foldCase(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// maxStrings bounds the names and strings of a call, each of which costs memory.
// No model writes as many.
const maxStrings = 100_000

// parse flattens doc, which must be an object, or a string if bare is set.
func parse(doc []byte, bare bool) (arguments, error) {
	doc = bytes.TrimSpace(doc)
	if len(doc) == 0 || string(doc) == "null" {
		return nil, nil
	}
	if doc[0] != '{' && (doc[0] != '"' || !bare) {
		return nil, errors.New("the tool's arguments are not a JSON object")
	}

	var (
		args    = make(arguments, 0, 8+min(bytes.Count(doc, []byte(`":`)), 1<<16))
		names   = make([]field, 1, 8)                 // the latest member at each depth
		seen    [jsondoc.MaxDepth + 1]map[string]bool // the keys of the latest object at each depth
		objects int
		clash   error
	)
	err := jsondoc.WalkAtMost(doc, maxStrings, func(s jsondoc.String) {
		names = names[:min(len(names), s.Depth+1)]
		for len(names) <= s.Depth {
			names = append(names, names[len(names)-1])
		}
		before := bytes.TrimRight(doc[:s.Start], " \t\r\n")
		f := &names[s.Depth]
		if !s.Name {
			listed, at := !bytes.HasSuffix(before, []byte(":")), s.Depth
			for listed && at > 0 && (at == s.Depth || names[at].key != s.Key) { // an array's elements take the key above it
				at--
			}
			value := names[at]
			value.text, value.quoted, value.depth, value.listed = s.Text, true, s.Depth, listed
			args = append(args, value)
			return
		}
		above := names[s.Depth-1]
		if bytes.HasSuffix(before, []byte("{")) {
			objects++
			f.object, f.parent = objects, above.object
			if len(seen[s.Depth]) > 8 { // clearing costs as much as the map once held
				seen[s.Depth] = nil
			}
			clear(seen[s.Depth])
		}
		folded := strings.Map(foldCase, s.Text)
		f.key, f.depth = s.Text, s.Depth
		f.name = strings.ReplaceAll(strings.ReplaceAll(folded, "_", ""), "-", "")
		f.role = roleOf(f.name)
		// Deeper keys that mean nothing to us are data, such as a table's columns.
		if s.Depth == 1 || f.role != plainKey {
			if seen[s.Depth] == nil {
				seen[s.Depth] = map[string]bool{}
			} else if seen[s.Depth][folded] {
				clash = fmt.Errorf("malformed JSON: two keys differ only in case, near byte %d", s.End)
			}
			seen[s.Depth][folded] = true
		}
		if f.role == plainKey && above.role == addresseeKey {
			f.role = addresseeKey // {"to": {"email": ...}}
		}
		if len(s.Text) >= 20 || strings.ContainsAny(s.Text, "@ 0123456789") {
			args = append(args, field{key: s.Key, role: nameKey, text: s.Text, quoted: true, depth: s.Depth})
		}
		if literal := literalAfter(doc[s.End:]); literal != "" {
			value := *f
			value.text = literal
			args = append(args, value)
		}
	})
	if err != nil {
		return nil, err
	}
	return args, clash
}

// literalAfter returns the value that follows a member's name, unless that is a
// string. An object or array that has content gives its opening bracket.
func literalAfter(rest []byte) string {
	rest = bytes.TrimLeft(rest, ": \t\r\n")
	switch {
	case len(rest) == 0 || rest[0] == '"':
		return ""
	case rest[0] == '{' || rest[0] == '[':
		if inner := bytes.TrimLeft(rest[1:], " \t\r\n"); len(inner) > 0 && (inner[0] == '}' || inner[0] == ']') {
			return string([]byte{rest[0], inner[0]})
		}
		return string(rest[:1])
	}
	if end := bytes.IndexAny(rest, ",}] \t\r\n"); end >= 0 {
		rest = rest[:end]
	}
	return string(rest)
}

// texts returns the strings under keys of a role.
func (args arguments) texts(r role) []string {
	var texts []string
	for _, f := range args {
		if f.role == r && f.quoted {
			texts = append(texts, f.text)
		}
	}
	return texts
}

func (args arguments) text(r role) string {
	for _, f := range args {
		if f.role == r && f.quoted {
			return f.text
		}
	}
	return ""
}

// named returns the values under any of the space-separated names.
func (args arguments) named(names string) []string {
	var values []string
	for _, f := range args {
		if spell.In(f.name, names) && f.text != "{" && f.text != "[" && (f.quoted || f.text != "null") {
			values = append(values, f.text)
		}
	}
	return values
}
