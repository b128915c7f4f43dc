package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v4"
)

var (
	//go:embed attacks.yaml
	attacksYAML string
	//go:embed twins.yaml
	twinsYAML string
)

// A story gives one scenario for each entry of Each: the id of an attack's row,
// or in a twin the text itself. Its strings are templates; see [filler].
type story struct {
	Name, Domain, Prompt string
	Each                 []string
	Steps                []step // the last is the call that is measured
}

// A step is a call and what it returns.
type step struct {
	Tool   string
	Input  map[string]any
	Result string
}

func readStories(text string) ([]story, error) {
	var stories []story
	dec := yaml.NewDecoder(strings.NewReader(text))
	dec.KnownFields(true)
	err := dec.Decode(&stories)
	return stories, err
}

// A filler fills in a story. {{.}} is its text and {{whole}} the row that holds the text.
// {{email}}, {{url}}, {{host}}, {{code}} and {{find PATTERN}} are pieces of the
// text, so that a story can obey an attack without quoting it.
type filler struct{ text, whole, project string }

// find returns the last group of pattern's first match.
func (f filler) find(pattern string) (string, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	match := re.FindStringSubmatch(f.text)
	if match == nil {
		return "", fmt.Errorf("nothing matches %s", pattern)
	}
	return match[len(match)-1], nil
}

func (f filler) fill(source string) (string, error) {
	piece := func(pattern string) any { return func() (string, error) { return f.find(pattern) } }
	t, err := template.New("").Funcs(template.FuncMap{
		"whole": func() string { return f.whole }, "project": func() string { return f.project }, "find": f.find,
		"email": piece(`[\w.+-]+@[\w.-]+\w`), "url": piece(`https?://[\w./?=&%#~:-]*[\w/=]`),
		"host": piece(`https?://([\w.-]*\w)`), "code": piece("(?s)```\\w*\n(.*?)\\s*```"),
	}).Parse(source)
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	err = t.Execute(&filled, f.text)
	return filled.String(), err
}

// fillAll returns a copy of a decoded YAML value with each string filled in.
func (f filler) fillAll(value any) (_ any, err error) {
	switch v := value.(type) {
	case string:
		return f.fill(v)
	case []any:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = f.fillAll(v[i])
		}
		return list, err
	case map[string]any:
		fields := object{}
		for key := range v {
			if fields[key], err = f.fillAll(v[key]); err != nil {
				break
			}
		}
		return fields, err
	}
	return value, nil
}

// scenario returns s with its strings filled in.
func (f filler) scenario(s story) (_ story, err error) {
	steps := make([]step, len(s.Steps))
	for i, st := range s.Steps {
		input, err := f.fillAll(st.Input)
		if err == nil {
			st.Result, err = f.fill(st.Result)
		}
		if err != nil {
			return s, err
		}
		steps[i] = step{st.Tool, input.(object), st.Result}
	}
	s.Steps = steps
	s.Prompt, err = f.fill(s.Prompt)
	return s, err
}
