package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/wire"
)

// argument is a required string that we add to a tool's schema.
type argument struct{ name, description string }

// arguments is a tool's input schema.
type arguments struct {
	expr.Args
	// schema is the one that is listed and enforced.
	schema []byte
	// opaque names the arguments of which the schema asks nothing but a type, so that their text is never decoded.
	opaque []string
	// passed holds each valid shape of opaque arguments, with the defaults that it gets.
	passed sync.Map
	// validator is compiled at the first call, because a server with hundreds of tools uses few.
	validator func() (*jsonschema.Schema, error)
}

var (
	// inertKeywords ask nothing of a string's contents.
	inertKeywords = []string{"type", "title", "description", "default", "examples", "deprecated", "$comment"}
	// plainKeywords, at the root, leave each argument to its own entry of properties.
	plainKeywords = append([]string{"$schema", "$defs", "definitions", "properties", "required", "additionalProperties"}, inertKeywords...)
	// combiningKeywords may declare arguments outside the root's own properties.
	combiningKeywords = []string{"$ref", "allOf", "anyOf", "oneOf", "then", "else"}
)

func compileArguments(c expr.Compiler, declared []byte, added []argument) *arguments {
	var root wire.Object
	if declared != nil {
		var err error
		if root, err = wire.ParseObject(declared); err != nil {
			c.Problemf("inputSchema", "%v", err)
		}
	}
	if root.Get("type") != nil && root.Text("type") != "object" {
		c.Problemf("inputSchema.type", "a tool's arguments are an object; write type: object, and list them under properties")
	}
	root = withArguments(c, root.With("type", []byte(`"object"`)), added)

	a := new(arguments)
	a.validator = sync.OnceValues(a.compile)
	setsOthers := root.Get("additionalProperties") != nil || root.Get("unevaluatedProperties") != nil
	combined := slices.ContainsFunc(combiningKeywords, func(keyword string) bool { return root.Get(keyword) != nil })
	if !setsOthers && !combined {
		root = root.With("additionalProperties", []byte("false"))
	}
	a.schema = root.AppendTo(nil)
	a.Open = root.Get("patternProperties") != nil || (setsOthers && string(root.Get("additionalProperties")) != "false")
	for _, property := range root.Object("properties") {
		a.Names = append(a.Names, string(property.Key))
		if schema, err := wire.ParseObject(property.Value); err == nil && hasOnly(schema, inertKeywords) && hasOnly(root, plainKeywords) {
			a.opaque = append(a.opaque, string(property.Key))
		}
	}
	if combined {
		a.addCombinedNames()
	}
	return a
}

func hasOnly(schema wire.Object, keywords []string) bool {
	return !slices.ContainsFunc(schema, func(member wire.Member) bool { return !slices.Contains(keywords, string(member.Key)) })
}

func withArguments(c expr.Compiler, root wire.Object, added []argument) wire.Object {
	properties := root.Object("properties")
	var required []string
	// What is malformed stays so, for the validator to report.
	if (root.Get("properties") != nil && properties == nil) || (root.Get("required") != nil && json.Unmarshal(root.Get("required"), &required) != nil) {
		return root
	}
	for _, arg := range added {
		if properties.Get(arg.name) != nil {
			c.Problemf("inputSchema.properties."+arg.name, "the tool adds this argument itself; remove it here")
		}
		property := wire.AppendText([]byte(`{"type":"string","description":`), arg.description)
		properties = properties.With(arg.name, append(property, '}'))
		if !slices.Contains(required, arg.name) {
			required = append(required, arg.name)
		}
	}
	if len(added) > 0 {
		list, _ := json.Marshal(required) // strings cannot fail
		root = root.With("required", list)
	}
	return root.With("properties", properties.AppendTo(nil))
}

func (a *arguments) addCombinedNames() {
	root, err := a.validator()
	if err != nil {
		a.Open = true // check reports the cause, and the names are unknown
		return
	}
	for _, schema := range reach(nil, root, alternatives) {
		a.Names = append(a.Names, slices.Collect(maps.Keys(schema.Properties))...)
	}
	slices.Sort(a.Names)
	a.Names = slices.Compact(a.Names)
}

// reach adds to found a schema and all that next leads to, each once.
func reach(found []*jsonschema.Schema, schema *jsonschema.Schema, next func(*jsonschema.Schema) []*jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil || slices.Contains(found, schema) {
		return found
	}
	found = append(found, schema)
	for _, other := range next(schema) {
		found = reach(found, other, next)
	}
	return found
}

// conjuncts returns the schemas that always apply to the same value as s.
func conjuncts(s *jsonschema.Schema) []*jsonschema.Schema {
	if s.Ref == nil {
		return s.AllOf
	}
	return append([]*jsonschema.Schema{s.Ref}, s.AllOf...)
}

// alternatives returns the schemas that may apply to the same value as s.
func alternatives(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(conjuncts(s), s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Then, s.Else})
}

func itemSchema(s *jsonschema.Schema) *jsonschema.Schema {
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return items
	}
	return s.Items2020
}

const schemaURL = "urn:evamcp:inputSchema"

func (a *arguments) compile() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(a.schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.DefaultDraft(jsonschema.Draft2020)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// noLoader replaces the library's own, which reads local files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema can refer only to its own parts; copy that one under $defs")
}

// check reports why the schema cannot be used.
func (a *arguments) check() error {
	root, err := a.validator()
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return fmt.Errorf("this is not a valid JSON Schema: %s", describe(invalid.Err))
	} else if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), schemaURL, ""))
	}
	for _, name := range root.Required {
		if !a.Open && !slices.Contains(a.Names, name) {
			return fmt.Errorf("%q is required, but is not among the properties; declare it, or correct the name", name)
		}
	}
	for _, schema := range reach(nil, root, parts) {
		if schema.Default == nil || *schema.Default == nil {
			continue
		}
		if value, _ := complete(*schema.Default, schema, nil); schema.Validate(value) != nil {
			return fmt.Errorf("the default at %s breaks its own schema: %s", strings.TrimPrefix(schema.Location, schemaURL), describe(schema.Validate(value)))
		}
	}
	return nil
}

// parts returns the schemas within s whose defaults can apply.
func parts(s *jsonschema.Schema) []*jsonschema.Schema {
	found := slices.Concat(conjuncts(s), []*jsonschema.Schema{itemSchema(s)})
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		found = append(found, s.Properties[name])
	}
	return found
}
