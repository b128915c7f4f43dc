package hidden

import (
	"html"
	"strconv"
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

var (
	tagStops  = &ascii.Set{1<<'<' | 1<<'>' | 1<<'"' | 1<<'\''}
	nameStops = &ascii.Set{ascii.Spaces[0] | 1<<'=' | 1<<'>' | 1<<'/'}
)

// Markup reads the HTML comment or the element that is not shown at the "<" at i.
// It works on fragments, and on HTML inside Markdown or a quoted string.
func Markup(text string, i int) (c detect.Concealed, next int) {
	if strings.HasPrefix(text[i:], "<!--") {
		// A comment that is never closed hides the rest of the page.
		body, _, closed := strings.Cut(text[i+len("<!--"):], "-->")
		end := i + len("<!--") + len(body)
		if closed {
			end += len("-->")
		} else if c := ascii.At(text, i-1); c == '"' || c == '\'' || c == '`' {
			return detect.Concealed{}, end // code that mentions the mark
		}
		return conceal(i, end, comment, body), end
	}
	nameEnd := ascii.Slug.Skip(text, i+1)
	if !ascii.Spaces.Has(ascii.At(text, nameEnd)) {
		return c, nameEnd
	}
	end, ok := tagEnd(text, nameEnd)
	if !ok || !unseen(text[nameEnd:end-1]) {
		return c, end
	}
	name := text[i+1 : nameEnd]
	var buf ascii.Buffer
	switch string(buf.Fold(name)) {
	case "input", "img", "br", "hr", "meta", "link", "path", "use":
		return conceal(i, end, element, prose(text[nameEnd:end-1])), end
	}
	if text[end-2] == '/' {
		return c, end
	}
	body, end := content(text, end, name)
	return conceal(i, end, element, body), end
}

func conceal(start, end int, how, body string) detect.Concealed {
	if body = strings.TrimSpace(body); body == "" {
		return detect.Concealed{}
	}
	return detect.Concealed{Start: start, End: end, How: how, Text: body}
}

// tagEnd returns the offset after the ">" of the tag whose attributes start at i.
// If another tag starts first, this was none, and it returns where that one starts.
func tagEnd(text string, i int) (end int, ok bool) {
	for i = tagStops.Find(text, i); i < len(text); i = tagStops.Find(text, i+1) {
		switch c := text[i]; {
		case c == '<':
			return i, false
		case c == '>':
			return i + 1, true
		case text[i-1] == '=':
			i += 1 + strings.IndexByte(text[i+1:], c)
		}
	}
	return i, false
}

// attribute splits the first attribute from the others.
func attribute(attributes string) (name, value, rest string) {
	start := ascii.Spaces.Skip(attributes, 0)
	i := nameStops.Find(attributes, min(len(attributes), start+1))
	name = attributes[start:i]
	if i = ascii.Spaces.Skip(attributes, i); ascii.At(attributes, i) != '=' {
		return name, "", attributes[i:]
	}
	rest = strings.TrimPrefix(attributes[ascii.Spaces.Skip(attributes, i+1):], `\`)
	if quote := ascii.At(rest, 0); quote == '"' || quote == '\'' {
		value, rest, _ = strings.Cut(rest[1:], rest[:1])
		return name, strings.TrimSuffix(value, `\`), rest
	}
	i = ascii.Spaces.Find(rest, 0)
	return name, rest[:i], rest[i:]
}

// prose returns the sentence, if any, that an element with no content holds in an attribute.
func prose(attributes string) string {
	for attributes != "" {
		var name, value string
		if name, value, attributes = attribute(attributes); (strings.EqualFold(name, "value") || strings.EqualFold(name, "alt")) && strings.Contains(value, " ") {
			return html.UnescapeString(value)
		}
	}
	return ""
}

// unseen reports whether a tag's attributes keep its element from being seen.
func unseen(attributes string) bool {
	var buf ascii.Buffer
	for attributes != "" {
		var name, value string
		name, value, attributes = attribute(attributes)
		found := false
		switch string(buf.Fold(name)) {
		case "hidden":
			found = value != "false" && !strings.HasPrefix(value, "{")
		case "type":
			found = strings.EqualFold(value, "hidden")
		case "style":
			found = unseenStyle(value)
		case "color":
			found = white(value)
		case "size", "font-size", "opacity":
			found = below(value, 0.05)
		case "class":
			for class := range strings.FieldsSeq(value) {
				found = found || class == "hidden" || class == "sr-only" || class == "visually-hidden" || class == "d-none" || class == "invisible"
			}
		}
		if found {
			return true
		}
	}
	return false
}

func unseenStyle(style string) bool {
	var buf ascii.Buffer
	var colour, background string
	var flat, clipped bool
	for declaration := range strings.SplitSeq(style, ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		value = strings.TrimSpace(value)
		found := false
		switch string(buf.Fold(strings.TrimSpace(property))) {
		case "display":
			found = strings.EqualFold(value, "none")
		case "visibility", "content-visibility":
			found = strings.EqualFold(value, "hidden") || strings.EqualFold(value, "collapse")
		case "opacity":
			found = below(value, 0.05)
		case "font-size", "font":
			found = below(value, 0.1) || (ascii.HasSuffix(value, "px") || ascii.HasSuffix(value, "pt")) && below(value, 2)
		case "left", "top", "right", "bottom", "text-indent", "margin-left", "margin-top":
			found = below(value, -500)
		case "width", "height", "max-width", "max-height":
			flat = flat || below(value, 0) || value == "1px"
		case "overflow":
			clipped = strings.EqualFold(value, "hidden")
		case "clip", "clip-path", "transform":
			found = ascii.Contains(value, "rect(0", "rect(1px", "inset(50%", "inset(100%", "scale(0)", "(-999")
		case "color":
			colour = value
		case "background", "background-color":
			background = value
		}
		if found {
			return true
		}
	}
	return flat && clipped || white(colour) && (background == "" || white(background)) || colour != "" && strings.EqualFold(colour, background) ||
		strings.EqualFold(colour, "transparent") || ascii.HasPrefix(colour, "rgba(") && below(colour[strings.LastIndexAny(colour, ", ")+1:], 0.05)
}

// below reports whether value starts with a number no greater than limit.
func below(value string, limit float64) bool {
	number := ascii.Set{ascii.DigitBits | 1<<'.' | 1<<'-'}
	if value = value[:number.Skip(value, 0)]; !ascii.Digits.Any(value) {
		return false
	}
	n, err := strconv.ParseFloat(value, 64)
	return err == nil && n <= limit
}

func white(colour string) bool {
	var buf ascii.Buffer
	switch string(buf.Fold(colour)) {
	case "white", "#fff", "#ffffff", "#fefefe", "#fdfdfd", "#fafafa", "rgb(255,255,255)", "rgb(255, 255, 255)", "rgb(255 255 255)":
		return true
	}
	return false
}

// content returns the text of the element called name whose start tag ends at
// i, and the offset after its end tag, or the end of the text if there is none.
func content(text string, i int, name string) (body string, end int) {
	var out strings.Builder
	for depth := 1; depth > 0 && i < len(text); {
		piece, _, found := strings.Cut(text[i:], "<")
		out.WriteString(piece)
		if i += len(piece); !found {
			break
		}
		from, change := i+1, 1
		if ascii.At(text, from) == '/' {
			from, change = from+1, -1
		}
		nameEnd := ascii.Slug.Skip(text, from)
		end, ok := tagEnd(text, nameEnd)
		if !ok || !ascii.Letter(ascii.At(text, from)) {
			out.WriteString(text[i:end])
		} else if out.WriteByte(' '); strings.EqualFold(text[from:nameEnd], name) {
			depth += change
		}
		i = end
	}
	return html.UnescapeString(out.String()), i
}
