package openapi

import (
	"errors"
	"slices"
	"strings"
)

// maxParts bounds the schemas that one is merged from.
const maxParts = 200

// schema is a schema with its $ref and allOf merged in.
type schema struct {
	*node
	// parts are the nodes that it was merged from, by which a recursive schema is known.
	parts []*node
}

// flatten merges one level. The schema's own keywords win over those that it refers to.
func (d *Document) flatten(source *node) (schema, error) {
	flat := schema{node: object()}
	return flat, d.merge(&flat, source)
}

func (d *Document) merge(into *schema, source *node) error {
	if source == nil || slices.Contains(into.parts, source) {
		return nil
	}
	if into.parts = append(into.parts, source); len(into.parts) > maxParts {
		return errors.New("its schema is merged from too many others")
	}
	parents := slices.Clone(source.list("allOf"))
	if source.get("$ref").is(textKind) {
		target, err := d.target(source)
		if err != nil {
			return err
		}
		parents = append(parents, target)
	}
	only, nullable := soleChoice(source)
	for _, parent := range append(parents, only) {
		if err := d.merge(into, parent); err != nil {
			return err
		}
	}
	for key, value := range source.all() {
		switch {
		case key == "$ref", key == "allOf", only != nil && (key == "anyOf" || key == "oneOf"):
		case key == "properties":
			into.set(key, mergeProperties(into.get(key), value))
		case key == "required":
			into.set(key, list(slices.Concat(into.list(key), value.items)...))
		default:
			into.set(key, value)
		}
	}
	if nullable {
		into.set("nullable", boolean(true))
	}
	return nil
}

func mergeProperties(old, added *node) *node {
	if old == nil {
		return added
	}
	merged := old.with(added)
	for name, property := range added.all() {
		if earlier := old.get(name); earlier != nil {
			merged.set(name, object().set("allOf", list(earlier, property)))
		}
	}
	return merged
}

func choices(source *node) []*node { return slices.Concat(source.list("oneOf"), source.list("anyOf")) }

// soleChoice reads "this or null", which is how generators write an optional value in OpenAPI 3.1.
func soleChoice(source *node) (only *node, nullable bool) {
	all := choices(source)
	others := slices.DeleteFunc(slices.Clone(all), func(choice *node) bool { return choice.text("type") == "null" })
	if len(others) != 1 {
		return nil, false
	}
	return others[0], len(all) > 1
}

var jsonTypes = []string{"string", "integer", "number", "boolean", "array", "object", "null"}

// types returns the declared types that exist, or the one that the other keywords imply.
func (s schema) types() (types []string) {
	for _, name := range s.texts("type") {
		if name = strings.ToLower(name); slices.Contains(jsonTypes, name) && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	switch {
	case types != nil:
	case s.get("properties") != nil:
		return []string{"object"}
	case s.get("items") != nil:
		return []string{"array"}
	}
	return types
}

func (s schema) isType(name string) bool { return slices.Contains(s.types(), name) }

func (s schema) requires(property string) bool {
	return slices.ContainsFunc(s.list("required"), func(name *node) bool { return name.text() == property })
}

func (s schema) isBase64() bool {
	return slices.Contains([]string{"byte", "base64", "base64url", "data-url"}, s.text("format")) ||
		strings.HasPrefix(strings.ToLower(s.text("contentEncoding")), "base64")
}

func (s schema) isBinary() bool {
	contents := s.text("contentMediaType")
	return s.text("format") == "binary" || s.text("type") == "file" || contents != "" && !isJSON(contents) && !s.isBase64()
}

// isRecord is true of an object whose properties are all that it can hold.
func (s schema) isRecord() bool {
	others := s.get("additionalProperties")
	return s.get("properties").size() > 0 && len(choices(s.node)) == 0 && (others == nil || others.text() == "false")
}
