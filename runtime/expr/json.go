package expr

import (
	"bytes"

	"evamcp.dev/operator/runtime/wire"
)

// JSON is a compiled JSON template: any JSON value whose strings are text templates.
// It is safe for concurrent use.
type JSON struct {
	// key is the quoted name and colon of a member.
	key []byte
	// One of constant, text and brackets is set.
	constant []byte
	text     *Text
	brackets string
	children []*JSON
}

// JSON compiles the template in a field below the compiler's own.
func (c Compiler) JSON(field string, source []byte) *JSON {
	c = c.At(field)
	if err := wire.Check(source); err != nil {
		c.Problemf("", "%v", err)
		return new(JSON)
	}
	return c.jsonNode(Raw(source))
}

func (c Compiler) jsonNode(v *Value) *JSON {
	j := new(JSON)
	var err error
	switch {
	case !bytes.Contains(v.raw, []byte("${")) && !bytes.Contains(v.raw, []byte(`\u00`)):
		j.constant = v.raw
	case v.kind == KindString:
		source, _ := wire.Text(v.raw)
		j.text = c.Text("", source)
	case v.kind == KindList:
		var items []*Value
		items, err = v.Items()
		j.brackets = "[]"
		for i, item := range items {
			j.children = append(j.children, c.Index(i).jsonNode(item))
		}
	default:
		j.brackets, err = "{}", v.split()
		for _, field := range v.fields {
			j.children = append(j.children, c.At(field.Name).jsonMember(field))
		}
	}
	if err != nil {
		c.Problemf("", "%v", err)
	}
	return j
}

func (c Compiler) jsonMember(field Field) *JSON {
	name, _, computed := cutLiteral(field.Name)
	if computed {
		c.Problemf("", "a key cannot hold an expression; build the whole object in one, as in ${{args.name: args.value}}")
	}
	member := c.jsonNode(field.Value)
	member.key = append(wire.AppendText(nil, name), ':')
	return member
}

// Append appends the template's JSON. A member or item that is one expression and names an absent
// argument is left out; if that is the whole template, present is false and nothing is appended.
func (j *JSON) Append(dst []byte, scope *Scope) (_ []byte, present bool, err error) {
	switch {
	case j.constant != nil:
		return append(dst, j.constant...), true, nil
	case j.text != nil:
		value, err := j.text.Value(scope)
		if err != nil || value == nil {
			return dst, false, err
		}
		dst, err = value.AppendJSON(dst)
		return dst, err == nil, err
	}
	dst = append(dst, j.brackets[0])
	for _, child := range j.children {
		mark := len(dst)
		if dst, present, err = child.Append(append(separate(dst), child.key...), scope); err != nil {
			return dst, false, err
		}
		if !present {
			dst = dst[:mark]
		}
	}
	return append(dst, j.brackets[1]), true, nil
}

// Value evaluates the template, or returns nil if it is left out. It writes JSON that it must build
// to room, whose old contents are lost; the value is valid while room and the scope's values are.
func (j *JSON) Value(scope *Scope, room *[]byte) (*Value, error) {
	if j.text != nil {
		return j.text.Value(scope)
	}
	var err error
	if *room, _, err = j.Append((*room)[:0], scope); err != nil {
		return nil, err
	}
	return Raw(*room), nil
}
