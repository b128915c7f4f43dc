package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Value is one effective setting and where it was set.
type Value struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Origin string `json:"origin"`
}

// Values lists every effective setting.
func (p *Policy) Values() []Value {
	var values []Value
	add := func(s *setting, name string) {
		server := p.Server(name)
		key := strings.Replace(s.key, "*", name, 1)
		value := s.field(p, &server)
		if list, ok := value.(*[]string); ok && *list == nil && s.choices != nil {
			value = s.choices
		}
		values = append(values, Value{key, value, cmp.Or(p.origins[key], "default")})
	}
	for i := range settings {
		if !strings.HasPrefix(settings[i].key, "servers.") {
			add(&settings[i], "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Servers)) {
		for i := range settings {
			if strings.HasPrefix(settings[i].key, "servers.") {
				add(&settings[i], name)
			}
		}
	}
	return values
}

type object = map[string]any

// Schema returns the JSON Schema of a policy file, for editors.
func Schema() any {
	section := func() object {
		return object{"type": []string{"object", "null"}, "properties": object{}, "additionalProperties": false}
	}
	root := section()
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "picket policy"
	root["properties"].(object)["version"] = object{"const": Version, "description": "The format of this file"}
	for i := range settings {
		names := strings.Split(settings[i].key, ".")
		at := root
		for _, name := range names[:len(names)-1] {
			holder := at["properties"].(object)
			if name == "*" {
				holder, name = at, "additionalProperties"
			}
			if _, made := holder[name].(object); !made {
				holder[name] = section()
			}
			at = holder[name].(object)
		}
		leaf := settings[i].schema()
		leaf["description"] = settings[i].doc
		at["properties"].(object)[names[len(names)-1]] = leaf
	}
	return root
}

func (s *setting) schema() object {
	word := object{"type": "string"}
	if s.choices != nil {
		word["enum"] = s.choices
	}
	words := object{"anyOf": []object{word, {"type": "array", "items": word}}}
	defaults := Default()
	server := defaults.Server("")
	switch field := s.field(defaults, &server).(type) {
	case *bool:
		return object{"type": "boolean", "default": *field}
	case *float64:
		return object{"type": "number", "minimum": 0, "maximum": s.max, "default": *field}
	case *string:
		return word
	case *[]Rule:
		keys := object{"action": object{"enum": ruleActions}, "reason": word}
		for _, condition := range ruleConditions {
			keys[condition] = words
		}
		return object{"type": []string{"array", "null"}, "items": object{
			"type": "object", "properties": keys, "required": []string{"action"}, "minProperties": 2, "additionalProperties": false,
		}}
	}
	return words
}
