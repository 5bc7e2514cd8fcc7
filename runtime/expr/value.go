package expr

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types/ref"

	"evamcp.dev/operator/runtime/wire"
)

// Kind is the JSON type of a Value, as a message would name it.
type Kind string

// The kinds of value.
const (
	KindNull   Kind = "null"
	KindBool   Kind = "a boolean"
	KindNumber Kind = "a number"
	KindString Kind = "text"
	KindList   Kind = "a list"
	KindObject Kind = "an object"
	KindFile   Kind = "a file"
)

// Value is a JSON value or a file. It is decoded only as far as it is looked into.
type Value struct {
	kind Kind
	// raw is the JSON, if the value came as JSON.
	raw []byte
	// text is a string that did not come as JSON, or the name of a file under files.
	text string
	// fields are an object's or a file's. Those of raw JSON are nil until they are needed.
	fields     []Field
	ignoreCase bool
	// load, if set, gives the real value.
	load      func() (*Value, error)
	converted ref.Val
}

// Field is a member of an object.
type Field struct {
	Name  string
	Value *Value
}

// Raw returns a value for JSON that has been checked. It keeps data, and does not copy it.
func Raw(data []byte) *Value {
	v := &Value{kind: KindNumber, raw: bytes.TrimSpace(data)}
	switch v.raw[0] {
	case '"':
		v.kind = KindString
	case '{':
		v.kind = KindObject
	case '[':
		v.kind = KindList
	case 't', 'f':
		v.kind = KindBool
	case 'n':
		v.kind = KindNull
	}
	return v
}

// Parse is Raw for JSON that has not been checked. It splits an object in the same pass.
func Parse(data []byte) (*Value, error) {
	if members, err := wire.ParseObject(data); err == nil {
		v := Members(members)
		v.raw = bytes.TrimSpace(data)
		return v, nil
	}
	if err := wire.Check(data); err != nil {
		return nil, err
	}
	return Raw(data), nil
}

// String returns a value for text.
func String(text string) *Value { return &Value{kind: KindString, text: text} }

// Int returns a value for an integer.
func Int(n int64) *Value { return Raw(strconv.AppendInt(nil, n, 10)) }

// Object returns an object.
func Object(fields ...Field) *Value { return &Value{kind: KindObject, fields: fields} }

// Members returns an object for members that have been parsed already.
func Members(members wire.Object) *Value {
	fields := make([]Field, len(members))
	for i, member := range members {
		fields[i] = Field{string(member.Key), Raw(member.Value)}
	}
	return Object(fields...)
}

// Headers returns an object of texts whose names may be written in any case.
func Headers(header http.Header) *Value {
	v := &Value{kind: KindObject, ignoreCase: true}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		v.fields = append(v.fields, Field{strings.ToLower(name), String(strings.Join(header[name], ", "))})
	}
	return v
}

// File returns the member of files that has name.
func File(name string, fields ...Field) Field {
	return Field{name, &Value{kind: KindFile, text: name, fields: fields}}
}

// Lazy returns the value of a Field that is computed only if an expression names it.
func Lazy(load func() (*Value, error)) *Value { return &Value{load: load} }

func (v *Value) loaded() (*Value, error) {
	if v.load != nil {
		loaded, err := v.load()
		if err != nil {
			return nil, err
		}
		*v = *loaded
	}
	return v, nil
}

// Kind returns the value's type.
func (v *Value) Kind() Kind { return v.kind }

// File returns the name under files of a value of KindFile.
func (v *Value) File() string { return v.text }

// Field returns a member of an object or a file, or nil.
func (v *Value) Field(name string) (*Value, error) {
	if err := v.split(); err != nil {
		return nil, err
	}
	if v.ignoreCase {
		name = strings.ToLower(name)
	}
	for _, field := range v.fields {
		if field.Name == name {
			return field.Value.loaded()
		}
	}
	return nil, nil
}

func (v *Value) split() error {
	if v.kind != KindObject || v.raw == nil || v.fields != nil {
		return nil
	}
	members, err := wire.ParseObject(v.raw)
	if err == nil {
		v.fields = Members(members).fields
	}
	return err
}

func (v *Value) names() []string {
	names := make([]string, len(v.fields))
	for i, field := range v.fields {
		names[i] = field.Name
	}
	return names
}

// Items returns the items of a list, or any other value alone.
func (v *Value) Items() ([]*Value, error) {
	if v.kind != KindList {
		return []*Value{v}, nil
	}
	raws, err := wire.ParseArray(v.raw)
	items := make([]*Value, 0, len(raws))
	for i := 0; err == nil && i < len(raws); i++ {
		items = append(items, Raw(raws[i]))
	}
	return items, err
}

// Text returns a string's text, and the JSON of any other value.
func (v *Value) Text() (string, error) {
	if v.kind != KindString {
		data, err := v.JSON()
		return string(data), err
	}
	if text, ok := wire.Text(v.raw); ok {
		return text, nil
	}
	return v.text, nil
}

// JSON returns the value as JSON. Do not modify it.
func (v *Value) JSON() ([]byte, error) {
	if v.raw != nil {
		return v.raw, nil
	}
	return v.AppendJSON(nil)
}

// AppendJSON appends the value as JSON.
func (v *Value) AppendJSON(dst []byte) ([]byte, error) {
	switch {
	case v.raw != nil:
		return append(dst, v.raw...), nil
	case v.kind == KindString:
		return wire.AppendText(dst, v.text), nil
	case v.kind == KindFile:
		return dst, fmt.Errorf("files.%s is a file, and cannot be written here; use one of its fields: %s", v.text, strings.Join(v.names(), ", "))
	}
	dst = append(dst, '{')
	for _, field := range v.fields {
		value, err := field.Value.loaded()
		if err == nil {
			dst, err = value.AppendJSON(appendKey(dst, field.Name))
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

// separate appends a comma, unless a list or an object has just been opened.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendKey(dst []byte, key string) []byte {
	return append(wire.AppendText(separate(dst), key), ':')
}
