package inline

import (
	"slices"
	"strings"
)

const (
	hole = "\x00" // an unknown part of a string

	// These bound the work that one expression can cause.
	maxDepth   = 100
	maxText    = 16 << 10
	maxSources = 16
	// maxEvaluated bounds the bytes that are read a second time.
	maxEvaluated = 1 << 20
)

// A value is what is known of an expression.
type value struct {
	text     string  // as a string, with holes; "" for the empty string only if known is set
	known    bool    // text is meaningful
	name     string  // as a dotted name, such as "os.path.join"
	key      string  // the keyword or key that it was given under
	items    []value // as a list or a map
	sources  []int   // the reads that it was made from, as indexes of actions
	foreign  bool    // it was decoded or downloaded
	veiled   bool    // its sources only configure it, as a key does a client
	mapping  bool    // it is the whole environment, whose keys are no secret
	variable string  // the name that it was read from
	opened   int     // as a file or connection: one more than the index of its action
}

func str(text string) value { return value{text: text, known: true} }

func (v value) string() string {
	if !v.known {
		return hole
	}
	return v.text
}

// target spells v for an [Action].
func (v value) target() string {
	if !v.known || strings.HasPrefix(v.text, hole) {
		return ""
	}
	return strings.ReplaceAll(v.text, hole, "$x")
}

// from returns v marked as made from others.
func (v value) from(others ...value) value {
	v.sources = slices.Clip(v.sources)
	for _, other := range others {
		v.foreign = v.foreign || other.foreign
		if other.sources != nil {
			v.veiled = other.veiled && (v.veiled || v.sources == nil)
		}
		for _, source := range other.sources {
			if len(v.sources) < maxSources && !slices.Contains(v.sources, source) {
				v.sources = append(v.sources, source)
			}
		}
	}
	return v
}

func join(separator string, parts ...value) value {
	var text strings.Builder
	for i, part := range parts {
		if i > 0 {
			text.WriteString(separator)
		}
		if text.WriteString(part.string()); text.Len() > maxText {
			return str(text.String()[:maxText] + hole).from(parts...)
		}
	}
	return str(text.String()).from(parts...)
}

// format fills the places of a pattern such as "rm %s" or "rm {}".
func format(pattern value, args ...value) value {
	if len(args) == 1 && args[0].items != nil {
		args = args[0].items
	}
	text := pattern.string()
	for _, arg := range args[:min(len(args), 8)] {
		place := "%s"
		if !strings.Contains(text, place) {
			place = "{}"
		}
		text = strings.Replace(text, place, arg.string(), 1)
	}
	return join("", str(text)).from(pattern).from(args...)
}

func joinPath(parts ...value) value {
	for i := len(parts) - 1; i > 0; i-- {
		// An entry of a listed folder already holds that folder's path.
		if text := parts[i].string(); strings.HasPrefix(text, parts[0].string()+"/") && strings.HasSuffix(text, "*") {
			return parts[i]
		}
	}
	return join("/", parts...)
}
