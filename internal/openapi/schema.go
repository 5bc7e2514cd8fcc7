package openapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"evamcp.dev/operator/runtime/toolrule"
)

const (
	// maxSteps ends the conversion of one tool's schemas, whose references can fan out without bound.
	maxSteps = 5000
	// maxNesting bounds lists and choices, which do not count as levels.
	maxNesting = 20
	maxEnum    = 200
)

func errForbidden(kind toolrule.Kind) error {
	return fmt.Errorf("it asks for %s, which may not be an argument (rule %s)", kind, kind.Rule())
}

// converter writes JSON Schema 2020-12 with no references, which is what models read best.
type converter struct {
	*Document
	detail detail
	// levels is how many nested objects are described, and cut is whether there were more.
	levels int
	cut    bool
	steps  int
	inside [][]*node
	// leaveOut hears of each optional property that cannot be offered.
	leaveOut func(place string, reason error)
}

// convert fails if no value that a model may give can meet the schema.
func (c *converter) convert(source *node, place string, level int) (*node, error) {
	s, err := c.flatten(source)
	if err != nil {
		return nil, err
	}
	if s.isBinary() || s.isBase64() {
		return nil, errForbidden(toolrule.FileContent)
	}
	out := c.outline(s)
	if c.steps++; c.steps > maxSteps || len(c.inside) > maxNesting || c.isInside(s) {
		out.inline = isBrief(out)
		return out, nil
	}
	c.inside = append(c.inside, s.parts)
	defer func() { c.inside = c.inside[:len(c.inside)-1] }()
	if items := s.get("items"); items.is(objectKind) {
		converted, err := c.convert(items, place+"[]", level)
		if err != nil {
			return nil, err
		}
		out.set("items", converted)
	}
	if err := c.addProperties(out, s, place, level); err != nil {
		return nil, err
	}
	if err := c.addChoices(out, s, place, level); err != nil {
		return nil, err
	}
	out.inline = isBrief(out)
	return out, nil
}

// isBrief is true of a schema that reads well on one line.
func isBrief(out *node) bool {
	return out.size() <= 3 && !slices.ContainsFunc(out.keys, func(key string) bool {
		return key == "description" || out.get(key).size() > 0 && !out.get(key).inline
	})
}

// isInside reports whether a schema is being described already. Sharing a base by allOf is not that.
func (c *converter) isInside(s schema) bool {
	own := slices.IndexFunc(s.parts, func(part *node) bool { return part.get("$ref") == nil })
	return own >= 0 && slices.ContainsFunc(c.inside, func(parts []*node) bool { return slices.Contains(parts, s.parts[own]) })
}

// outline is the part of a schema that holds no other schema.
func (c *converter) outline(s schema) *node {
	out, types := object(), s.types()
	if (s.flag("nullable") || s.flag("x-nullable")) && len(types) > 0 && !s.isType("null") {
		types = append(types, "null")
	}
	if len(types) == 1 {
		out.setText("type", types[0])
	} else {
		out.setFilled("type", texts(types...))
	}
	out.setText("description", c.describe(s))
	if format := s.text("format"); s.isType("string") && format != "password" && format != "int64" {
		out.setText("format", format)
	}
	out.setFilled("enum", enum(s, slices.Contains(types, "null")))
	// The API checks a pattern that Go cannot read, such as one that looks ahead.
	if _, err := regexp.Compile(s.text("pattern")); err == nil {
		out.setText("pattern", s.text("pattern"))
	}
	addBound(out, s, "minimum", "exclusiveMinimum")
	addBound(out, s, "maximum", "exclusiveMaximum")
	for _, key := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
		if count, err := strconv.ParseUint(s.text(key), 10, 31); err == nil && (count > 0 || key[:3] == "max") {
			out.set(key, number(s.get(key)))
		}
	}
	return out
}

func addBound(out *node, s schema, inclusive, exclusive string) {
	if s.flag(exclusive) { // the form before 3.1
		out.set(exclusive, number(s.get(inclusive)))
	} else {
		out.set(inclusive, number(s.get(inclusive))).set(exclusive, number(s.get(exclusive)))
	}
}

func number(value *node) *node {
	if _, err := strconv.ParseFloat(value.text(), 64); err != nil || !value.is(numberKind) {
		return nil
	}
	return value
}

// describe tells of a default in words. As a keyword the runtime would send it,
// and an update would then overwrite fields that the model never named.
func (c *converter) describe(s schema) string {
	if c.detail.argumentText == 0 {
		return ""
	}
	description := shorten(plain(s.text("description")), c.detail.argumentText)
	if value := s.text("default"); value != "" {
		return sentences(description, "Default: "+shorten(oneLine(value), c.detail.argumentText)+".")
	}
	return description
}

func enum(s schema, nullable bool) *node {
	values := s.list("enum")
	if s.get("const") != nil {
		values = []*node{s.get("const")}
	}
	if len(values) == 0 || len(values) > maxEnum || slices.ContainsFunc(values, func(value *node) bool { return value.kind >= listKind }) {
		return nil
	}
	out, types := list().oneLine(), slices.DeleteFunc(s.types(), func(name string) bool { return name == "null" })
	for _, value := range values {
		// Authors often quote what they should not, and the other way round.
		switch only := func(name string) bool { return slices.Equal(types, []string{name}) }; {
		case value.is(nullKind):
			nullable = true
		case only("array"):
			return nil
		case only("string"):
			out.items = append(out.items, text(value.scalar))
		case (only("integer") || only("number")) && isJSONNumber(value.scalar):
			out.items = append(out.items, &node{kind: numberKind, scalar: value.scalar})
		default:
			out.items = append(out.items, value)
		}
	}
	if nullable {
		out.items = append(out.items, &node{})
	}
	return out
}

func (c *converter) addProperties(out *node, s schema, place string, level int) error {
	others := s.get("additionalProperties")
	if level >= c.levels {
		c.cut = c.cut || s.get("properties").size() > 0
		return nil
	}
	properties, required := object(), texts()
	for name, source := range s.get("properties").all() {
		if c.steps > maxSteps {
			return nil
		}
		converted, err := c.property(name, source, place+"."+name, level+1)
		switch {
		case err != nil && s.requires(name):
			return fmt.Errorf("its field %.100q is required, but %w", name, err)
		case err != nil:
			c.leaveOut(place+"."+name, err)
			others = boolean(false) // or the model could give it all the same
		case converted != nil && s.requires(name):
			required.items = append(required.items, text(name))
		}
		properties.set(name, converted)
	}
	out.setFilled("properties", properties).setFilled("required", required)
	if others.is(objectKind) && others.size() > 0 {
		converted, err := c.convert(others, place+".*", level+1)
		out.set("additionalProperties", converted)
		return err
	}
	// A choice's own fields, and those that a pattern admits, would be refused too.
	if others.text() == "false" && len(choices(s.node)) == 0 && !c.inChoice() && s.get("patternProperties") == nil {
		out.set("additionalProperties", others)
	}
	return nil
}

// inChoice reports whether the schema in hand is a choice of an object that has fields of its own.
func (c *converter) inChoice() bool {
	return len(c.inside) > 1 && slices.ContainsFunc(c.inside[len(c.inside)-2], func(part *node) bool {
		return len(choices(part)) > 0 && part.get("properties") != nil
	})
}

// property returns nil for one that only replies hold.
func (c *converter) property(name string, source *node, place string, level int) (*node, error) {
	s, err := c.flatten(source)
	if err != nil || s.flag("readOnly") {
		return nil, err
	}
	if kind := forbidden(name, s); kind != "" {
		return nil, errForbidden(kind)
	}
	return c.convert(source, place, level)
}

// forbidden says what a property asks for that a model must not give. A switch carries nothing.
func forbidden(name string, s schema) toolrule.Kind {
	if slices.Equal(s.types(), []string{"boolean"}) && !s.flag("nullable") {
		return ""
	}
	return toolrule.Classify(name)
}

// addChoices writes oneOf as anyOf: once schemas are cut short, a right value may fit several.
func (c *converter) addChoices(out *node, s schema, place string, level int) error {
	converted := list()
	var firstErr error
	for _, choice := range choices(s.node) {
		one, err := c.convert(choice, place, level)
		switch {
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
		case one.size() == 0 || c.steps > maxSteps:
			return nil
		default:
			converted.items = append(converted.items, one)
		}
	}
	if converted.size() == 0 {
		return firstErr
	}
	if firstErr != nil {
		c.leaveOut("a form of "+place, firstErr)
	}
	if s.flag("nullable") {
		converted.items = append(converted.items, object().setText("type", "null").oneLine())
	}
	out.set("anyOf", converted)
	return nil
}
