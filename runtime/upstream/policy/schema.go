package policy

import (
	"bytes"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/wire"
)

const (
	fileSchema  = `{"type":"string","description":"The fileId of a file: from create_upload once the file is sent, or from another tool's result."}`
	filesSchema = `{"type":"array","items":` + fileSchema + `}`
)

// editSchema takes bound arguments out of an input schema and turns paths into file ids, noting which the tool has.
func (t *Tool) editSchema(schema wire.Object) wire.Object {
	if len(t.policy.bound) == 0 && len(t.policy.spec.FileInputs) == 0 {
		return schema
	}
	// Some generators put the arguments in a definition, and only refer to it.
	if pointer, local := strings.CutPrefix(schema.Text("$ref"), "#/"); local {
		section, name, _ := strings.Cut(pointer, "/")
		if definitions := schema.Object(section); definitions.Object(name) != nil {
			schema = schema.With(section, definitions.With(name, t.editObject(definitions.Object(name)).AppendTo(nil)).AppendTo(nil))
		}
	}
	return t.editObject(schema)
}

func (t *Tool) editObject(schema wire.Object) wire.Object {
	if properties := schema.Object("properties"); properties != nil {
		schema = schema.With("properties", t.editProperties(properties).AppendTo(nil))
	}
	schema = editList(schema, "required", func(item []byte) []byte {
		if name, _ := wire.Text(item); slices.Contains(t.policy.bound, name) {
			t.bound = with(t.bound, name)
			return nil
		}
		return item
	})
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		schema = editList(schema, keyword, func(item []byte) []byte {
			if branch, err := wire.ParseObject(item); err == nil {
				return t.editObject(branch).AppendTo(nil)
			}
			return item
		})
	}
	return schema
}

func (t *Tool) editProperties(properties wire.Object) wire.Object {
	for _, name := range t.policy.bound {
		if properties.Get(name) != nil {
			t.bound, properties = with(t.bound, name), properties.Without(name)
		}
	}
	for _, name := range t.policy.spec.FileInputs {
		if property := properties.Get(name); property != nil {
			replacement := fileSchema
			if bytes.Contains(property, []byte(`"items"`)) || properties.Object(name).Text("type") == "array" {
				replacement = filesSchema
			}
			t.Files, properties = with(t.Files, name), properties.With(name, []byte(replacement))
		}
	}
	for _, property := range properties {
		t.declared = append(t.declared, string(property.Key))
	}
	return properties
}

// editList passes each item of a list through edit, which drops one by returning nil.
func editList(schema wire.Object, key string, edit func(item []byte) []byte) wire.Object {
	items, err := wire.ParseArray(schema.Get(key))
	if err != nil {
		return schema
	}
	var kept [][]byte
	for _, item := range items {
		if item = edit(item); item != nil {
			kept = append(kept, item)
		}
	}
	return schema.With(key, wire.AppendArray(nil, kept))
}

func with(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
