package eva

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Arguments are a call's arguments by name.
type Arguments map[string]json.RawMessage

// SetText sets an argument to a string.
func (a Arguments) SetText(name, text string) {
	a[name], _ = json.Marshal(text) // a string always encodes
}

// Parameter is one argument that a tool declares.
type Parameter struct {
	Name     string
	Required bool
	// Types are the JSON types that it may have, without null. It is empty if the schema does not say.
	Types []string
}

type schema struct {
	Type       json.RawMessage            `json:"type"`
	AnyOf      []json.RawMessage          `json:"anyOf"`
	OneOf      []json.RawMessage          `json:"oneOf"`
	Properties map[string]json.RawMessage `json:"properties"`
	Required   []string                   `json:"required"`
}

// readSchema takes what it understands; the server judges the arguments.
func readSchema(text json.RawMessage) (s schema) {
	_ = json.Unmarshal(text, &s)
	return s
}

// Parameters returns what the tool declares, the required ones first.
func (t Tool) Parameters() []Parameter {
	input := readSchema(t.InputSchema)
	var required, optional []Parameter
	for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
		parameter := Parameter{name, slices.Contains(input.Required, name), readSchema(input.Properties[name]).types()}
		if parameter.Required {
			required = append(required, parameter)
		} else {
			optional = append(optional, parameter)
		}
	}
	return append(required, optional...)
}

// Parameter returns the one with this name.
func (t Tool) Parameter(name string) (Parameter, bool) {
	for _, parameter := range t.Parameters() {
		if parameter.Name == name {
			return parameter, true
		}
	}
	return Parameter{}, false
}

func (s schema) types() []string {
	types := s.ownTypes()
	for _, option := range slices.Concat(s.AnyOf, s.OneOf) {
		types = append(types, readSchema(option).ownTypes()...)
	}
	return slices.DeleteFunc(types, func(name string) bool { return name == "null" })
}

func (s schema) ownTypes() []string {
	var one string
	var several []string
	if json.Unmarshal(s.Type, &one) == nil {
		return []string{one}
	}
	_ = json.Unmarshal(s.Type, &several) // no type is any type
	return several
}

// ParseArguments reads words such as period=2024 and filter:={"a":1}. After = a value has the type
// that the tool declares, so that 007 stays text where text is wanted; after := it is JSON.
func (t Tool) ParseArguments(words []string) (Arguments, error) {
	arguments := Arguments{}
	for _, word := range words {
		name, value, found := strings.Cut(word, "=")
		name, isJSON := strings.CutSuffix(name, ":")
		if !found || name == "" {
			return nil, fmt.Errorf("%q is not an argument; write name=value, or name:=JSON", word)
		}
		if _, repeated := arguments[name]; repeated {
			return nil, fmt.Errorf("argument %s is given twice; for a list, write %[1]s='[1, 2]'", name)
		}
		var parameter Parameter
		if !isJSON {
			parameter, _ = t.Parameter(name)
		}
		switch valid := json.Valid([]byte(value)); {
		case slices.Contains(parameter.Types, "string"), !isJSON && !valid && len(parameter.Types) == 0:
			arguments.SetText(name, value)
		case valid:
			arguments[name] = json.RawMessage(value)
		default:
			return nil, fmt.Errorf("argument %s must be %s, and %q is not", name, cmp.Or(strings.Join(parameter.Types, " or "), "JSON"), value)
		}
	}
	return arguments, nil
}

// NameUpload gives a tool that asks for a file's name that of the local file, unless the user chose one.
func (t Tool) NameUpload(arguments Arguments, path string) {
	for _, name := range []string{"fileName", "file_name", "filename"} {
		if _, declared := t.Parameter(name); declared && arguments[name] == nil {
			arguments.SetText(name, filepath.Base(path))
		}
	}
}
