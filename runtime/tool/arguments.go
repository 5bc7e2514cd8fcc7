package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	fastjson "github.com/segmentio/encoding/json"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"evamcp.dev/operator/runtime/wire"
)

// accept validates the raw arguments of a call, and returns them with their defaults.
func (a *arguments) accept(raw []byte) (wire.Object, error) {
	schema, err := a.validator()
	if err != nil {
		return nil, fmt.Errorf("the tool's inputSchema is broken: %w", err)
	}
	args, err := a.validate(schema, raw)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid: %w; correct them and call again", err)
	}
	return args, nil
}

func (a *arguments) validate(schema *jsonschema.Schema, raw []byte) (args wire.Object, err error) {
	if raw != nil && string(raw) != "null" {
		if args, err = wire.ParseObject(raw); err != nil {
			return nil, err
		}
	}
	shape, known := a.shapeOf(args)
	if !known {
		return a.completeAndValidate(schema, args)
	}
	if defaults, passed := a.passed.Load(shape); passed {
		return append(args, defaults.(wire.Object)...), nil
	}
	completed, err := a.completeAndValidate(schema, args)
	if err == nil {
		a.passed.Store(shape, slices.Clone(completed[len(args):]))
	}
	return completed, err
}

// shapeOf returns which arguments are given, if they are all opaque text: the validator then sees nothing else of them.
func (a *arguments) shapeOf(args wire.Object) (shape uint8, known bool) {
	for _, arg := range args {
		i := slices.Index(a.opaque, string(arg.Key))
		if i < 0 || i >= 8 || arg.Value[0] != '"' {
			return 0, false
		}
		shape |= 1 << i
	}
	return shape, true
}

func (a *arguments) completeAndValidate(schema *jsonschema.Schema, args wire.Object) (_ wire.Object, err error) {
	values := make(map[string]any, min(len(args), maxValues))
	var d decoder
	for _, arg := range args {
		name := string(arg.Key)
		switch {
		case !a.Open && !slices.Contains(a.Names, name):
			return nil, fmt.Errorf("there is no argument %.100q (the tool takes %.1000q)", name, a.Names)
		case arg.Value[0] == '"' && slices.Contains(a.opaque, name):
			values[name] = ""
		default:
			if values[name], err = d.decode(arg.Value); err != nil {
				return nil, fmt.Errorf("%.100s: %w", name, err)
			}
		}
	}
	for name, value := range changes(values, reach(nil, schema, conjuncts), nil) {
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		values[name], args = value, args.With(name, encoded)
	}
	if err := schema.Validate(values); err != nil {
		return nil, errors.New(describe(err))
	}
	return args, nil
}

// maxValues bounds the validator's memory, which is hundreds of bytes for a value that may take two to send.
const maxValues = 100_000

// decoder counts the values in the arguments of one call.
type decoder struct{ values int }

// decode reads checked JSON into the types that the validator takes. It refuses a repeated key,
// of which the validator would see one value and a backend perhaps the other.
func (d *decoder) decode(raw []byte) (any, error) {
	tokens := fastjson.NewTokenizer(raw)
	tokens.Next()
	return d.value(tokens)
}

func (d *decoder) value(tokens *fastjson.Tokenizer) (any, error) {
	switch d.values++; {
	case d.values > maxValues:
		return nil, fmt.Errorf("the arguments are above the limit of %d values; send fewer at a time, or move them as a file", maxValues)
	case tokens.Delim == '{':
		return d.object(tokens)
	case tokens.Delim == '[':
		items := []any{}
		for nextItem(tokens) {
			item, err := d.value(tokens)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	case tokens.Value.String():
		return string(tokens.String()), nil
	case tokens.Value.Number():
		return json.Number(tokens.Value), checkNumber(tokens.Value)
	case tokens.Value.Null():
		return nil, nil
	}
	return tokens.Value.True(), nil
}

func (d *decoder) object(tokens *fastjson.Tokenizer) (_ any, err error) {
	members := map[string]any{}
	for nextItem(tokens) {
		key := string(tokens.String())
		if _, repeated := members[key]; repeated {
			return nil, fmt.Errorf("the key %.64q is given twice", key)
		}
		nextItem(tokens)
		if members[key], err = d.value(tokens); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// nextItem moves past a comma or colon, and reports false at the end of a list or an object.
func nextItem(tokens *fastjson.Tokenizer) bool {
	more := tokens.Next()
	if tokens.Delim == ',' || tokens.Delim == ':' {
		more = tokens.Next()
	}
	return more && tokens.Delim != '}' && tokens.Delim != ']'
}

// checkNumber refuses what the validator's exact arithmetic would take long over, such as 1e999999.
func checkNumber(number []byte) error {
	const mostDigits, mostExponentDigits = 400, 3
	var exponent []byte
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		exponent = bytes.TrimLeft(number[i+1:], "+-0")
	}
	if len(number) > mostDigits || len(exponent) > mostExponentDigits {
		return fmt.Errorf("a number is beyond the limit of %d digits, and %d in the exponent", mostDigits, mostExponentDigits)
	}
	return nil
}

// complete fills in a schema's defaults, and writes an integer given as 5.0 as 5. It modifies nothing that it is given.
// filling are the schemas whose defaults are being completed, which a recursive schema must not enter again.
func complete(value any, schema *jsonschema.Schema, filling []*jsonschema.Schema) (_ any, changed bool) {
	switch v := value.(type) {
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") && slices.ContainsFunc(reach(nil, schema, alternatives), wantsInteger) {
			if exact, ok := new(big.Rat).SetString(string(v)); ok && exact.IsInt() {
				return json.Number(exact.Num().String()), true
			}
		}
	case map[string]any:
		if found := changes(v, reach(nil, schema, conjuncts), filling); found != nil {
			v = maps.Clone(v)
			maps.Copy(v, found)
			return v, true
		}
	case []any:
		return completeItems(v, schema, filling)
	}
	return value, false
}

func completeItems(items []any, schema *jsonschema.Schema, filling []*jsonschema.Schema) (_ any, changed bool) {
	for _, part := range reach(nil, schema, conjuncts) {
		for i := len(part.PrefixItems); i < len(items) && itemSchema(part) != nil; i++ {
			if item, differs := complete(items[i], itemSchema(part), filling); differs {
				if !changed {
					items, changed = slices.Clone(items), true
				}
				items[i] = item
			}
		}
	}
	return items, changed
}

// changes returns the members of an object that complete adds or alters, or nil.
func changes(object map[string]any, schemas, filling []*jsonschema.Schema) (found map[string]any) {
	for _, schema := range schemas {
		for name, property := range schema.Properties {
			value, given := object[name]
			var changed bool
			if given {
				value, changed = complete(value, property, filling)
			} else if value = defaultOf(property); value != nil && !slices.Contains(filling, property) {
				value, _ = complete(value, property, append(slices.Clip(filling), property))
				changed = true
			}
			if changed && found == nil {
				found = map[string]any{}
			}
			if changed {
				found[name] = value
			}
		}
	}
	return found
}

// defaultOf returns nil for no default, which is also what default: null means in generated schemas.
func defaultOf(schema *jsonschema.Schema) any {
	for _, part := range reach(nil, schema, conjuncts) {
		if part.Default != nil {
			return *part.Default
		}
	}
	return nil
}

func wantsInteger(schema *jsonschema.Schema) bool {
	return schema.Types != nil && slices.Contains(schema.Types.ToStrings(), "integer")
}

// describe lists the innermost causes of a validation error, each with its place.
func describe(err error) string {
	const most = 10
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	printer := message.NewPrinter(language.English)
	var lines []string
	for queue := []*jsonschema.ValidationError{invalid}; len(queue) > 0 && len(lines) < most; {
		cause := queue[0]
		if queue = append(queue[1:], cause.Causes...); len(cause.Causes) == 0 {
			line := fmt.Sprintf("%.200s: %s", strings.Join(cause.InstanceLocation, "."), shorten(cause.ErrorKind.LocalizedString(printer), 600))
			lines = append(lines, strings.TrimPrefix(line, ": "))
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "; ")
}

// shorten cuts the middle out of a long text, whose start and end tend to say the most.
func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size*3/4], "") + " … " + strings.ToValidUTF8(text[len(text)-size/4:], "")
}
