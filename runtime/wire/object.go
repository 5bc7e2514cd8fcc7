package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"
)

// Member is one member of a JSON object: its unquoted key and its raw value.
type Member struct{ Key, Value []byte }

// Object is the members of a JSON object, in order. It points into the bytes it was parsed from.
type Object []Member

// ParseObject splits a JSON object into its members. It refuses a repeated key.
func ParseObject(data []byte) (Object, error) { return parseObject(data, 0) }

func parseObject(data []byte, most int) (Object, error) {
	s := scanner{most: most}
	var object Object
	err := s.scan(data, func() (err error) {
		if s.tokens.Delim != '{' {
			return errors.New("the JSON is not an object")
		}
		object, err = s.members(make(Object, 0, 4), 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return object, object.checkRepeats(bytes.Equal, func(key []byte) []byte { return key })
}

// ParseArray splits a JSON array into its raw items.
func ParseArray(data []byte) ([][]byte, error) { return ParseShortArray(data, 0) }

// ParseShortArray is ParseArray, but stops with an error past most items.
func ParseShortArray(data []byte, most int) ([][]byte, error) {
	s := scanner{most: most}
	var items [][]byte
	err := s.scan(data, func() error {
		if s.tokens.Delim != '[' {
			return errors.New("the JSON is not an array")
		}
		return s.list(0, ']', func() error {
			item, err := s.raw(1)
			items = append(items, item)
			return cmp.Or(err, s.checkCount(len(items)))
		})
	})
	return items, err
}

// checkRepeats compares pairs in a small object, and canonical keys in a large one.
func (o Object) checkRepeats(same func(a, b []byte) bool, canonical func([]byte) []byte) error {
	const small = 16
	var seen map[string]bool
	if len(o) > small {
		seen = make(map[string]bool, len(o))
	}
	for i, member := range o {
		var repeated bool
		if seen == nil {
			repeated = slices.ContainsFunc(o[:i], func(other Member) bool { return same(other.Key, member.Key) })
		} else {
			key := string(canonical(member.Key))
			repeated, seen[key] = seen[key], true
		}
		if repeated {
			return fmt.Errorf("the key %.64q is given twice; send it once", member.Key)
		}
	}
	return nil
}

// Get returns the raw value of key, or nil.
func (o Object) Get(key string) []byte {
	if i := o.index(key); i >= 0 {
		return o[i].Value
	}
	return nil
}

func (o Object) index(key string) int {
	return slices.IndexFunc(o, func(member Member) bool { return string(member.Key) == key })
}

// Text returns the value of key if it is a string, and otherwise "".
func (o Object) Text(key string) string {
	text, _ := Text(o.Get(key))
	return text
}

// Object returns the members of the value of key, or nil if it is not a well-formed object.
func (o Object) Object(key string) Object { return o.object(key, 0) }

// Settings is Object for a part of the protocol such as _meta, which is ignored if it has more than MaxFields.
func (o Object) Settings(key string) Object { return o.object(key, MaxFields) }

func (o Object) object(key string, most int) Object {
	value := o.Get(key)
	if value == nil {
		return nil
	}
	object, err := parseObject(value, most)
	if err != nil {
		return nil
	}
	return object
}

// With returns a copy in which key has the raw value.
func (o Object) With(key string, value []byte) Object {
	changed := append(make(Object, 0, len(o)+1), o...)
	if i := o.index(key); i >= 0 {
		changed[i].Value = value
		return changed
	}
	return append(changed, Member{Key: []byte(key), Value: value})
}

// Without returns a copy that lacks keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(member Member) bool { return slices.Contains(keys, string(member.Key)) })
}

// AppendTo appends the object as JSON.
func (o Object) AppendTo(dst []byte) []byte {
	dst = append(dst, '{')
	for i, member := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(AppendText(dst, string(member.Key)), ':')
		dst = append(dst, member.Value...)
	}
	return append(dst, '}')
}

// Text decodes a raw value that a parser of this package returned, if it is a string.
func Text(raw []byte) (string, bool) {
	if !json.RawValue(raw).String() {
		return "", false
	}
	return string(unquote(raw)), true
}

// AppendText appends text as a JSON string.
func AppendText(dst []byte, text string) []byte { return json.AppendEscape(dst, text, 0) }

// OneLine turns the line breaks of valid JSON, which can only be white space, into spaces, in place.
func OneLine(data []byte) []byte {
	for _, lineBreak := range []byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return data
}
