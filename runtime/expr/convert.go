package expr

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"evamcp.dev/operator/runtime/wire"
)

// activation shows a Scope to CEL.
type activation struct{ scope *Scope }

func (a activation) ResolveName(name string) (any, bool) {
	if value := a.scope.variable(strings.TrimPrefix(name, ".")); value != nil {
		return value.toCEL(), true
	}
	return nil, false
}

func (activation) Parent() interpreter.Activation { return nil }

// adapter converts the members of CEL's lists and maps when they are read.
type adapter struct{}

func (adapter) NativeToValue(native any) ref.Val {
	if value, ok := native.(*Value); ok {
		return value.toCEL()
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

func (v *Value) toCEL() ref.Val {
	if v.converted == nil {
		converted, err := v.convert()
		if err != nil {
			return types.WrapErr(err)
		}
		v.converted = converted
	}
	return v.converted
}

func (v *Value) convert() (ref.Val, error) {
	if _, err := v.loaded(); err != nil {
		return nil, err
	}
	switch v.kind {
	case KindNull:
		return types.NullValue, nil
	case KindBool:
		return types.Bool(v.raw[0] == 't'), nil
	case KindNumber:
		return v.number(), nil
	case KindString:
		text, err := v.Text()
		return types.String(text), err
	case KindList:
		items, err := v.Items()
		return list{types.NewDynamicList(adapter{}, items), v}, err
	}
	err := v.split()
	members := make(map[string]any, len(v.fields))
	for _, field := range v.fields {
		members[field.Name] = field.Value
	}
	return object{types.NewStringInterfaceMap(adapter{}, members), v}, err
}

func (v *Value) number() ref.Val {
	if n, err := strconv.ParseInt(string(v.raw), 10, 64); err == nil {
		return types.Int(n)
	}
	if n, err := strconv.ParseUint(string(v.raw), 10, 64); err == nil {
		return types.Uint(n)
	}
	if n, err := strconv.ParseFloat(string(v.raw), 64); err == nil && bytes.ContainsAny(v.raw, ".eE") {
		return types.Double(n)
	}
	return longNumber(v.raw)
}

// list and object remember their origin, so that one which passes through CEL keeps its JSON.
type list struct {
	traits.Lister
	origin *Value
}

func (l list) IsZeroValue() bool { return l.Size() == types.IntZero }

type object struct {
	traits.Mapper
	origin *Value
}

func (o object) IsZeroValue() bool { return o.Size() == types.IntZero }

func (o object) key(key ref.Val) ref.Val {
	if name, ok := key.(types.String); ok && o.origin.ignoreCase {
		return types.String(strings.ToLower(string(name)))
	}
	return key
}

func (o object) Find(key ref.Val) (ref.Val, bool) { return o.Mapper.Find(o.key(key)) }
func (o object) Get(key ref.Val) ref.Val          { return o.Mapper.Get(o.key(key)) }
func (o object) Contains(key ref.Val) ref.Val     { return o.Mapper.Contains(o.key(key)) }

func (o object) Iterator() traits.Iterator {
	return types.NewStringList(adapter{}, o.origin.names()).Iterator()
}

// longNumber is a number that CEL's types would round. It can be passed on, compared and turned into text.
type longNumber string

var longNumberType = types.NewOpaqueType("number beyond 64 bits")

func (n longNumber) Type() ref.Type              { return longNumberType }
func (n longNumber) Value() any                  { return json.Number(n) }
func (n longNumber) Equal(other ref.Val) ref.Val { return types.Bool(other == ref.Val(n)) }

func (n longNumber) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("the number does not fit in 64 bits")
}

func (n longNumber) ConvertToType(to ref.Type) ref.Val {
	return types.String(n).ConvertToType(to)
}

func fromCEL(value ref.Val) (*Value, error) {
	switch v := value.(type) {
	case object:
		return v.origin, nil
	case types.String:
		return String(string(v)), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, errNone
		}
		return fromCEL(v.GetValue())
	}
	data, err := appendCEL(nil, value)
	if err != nil {
		return nil, err
	}
	return Raw(data), nil
}

func appendCEL(dst []byte, value ref.Val) ([]byte, error) {
	if len(dst) > wire.MaxMessage {
		return nil, wire.ErrTooLarge
	}
	switch v := value.(type) {
	case object:
		return v.origin.AppendJSON(dst)
	case list:
		return v.origin.AppendJSON(dst)
	case types.String:
		return wire.AppendText(dst, string(v)), nil
	case types.Bytes:
		return wire.AppendText(dst, base64.StdEncoding.EncodeToString(v)), nil
	case types.Null:
		return append(dst, "null"...), nil
	case types.Bool, types.Int, types.Uint, types.Double, longNumber:
		data, err := json.Marshal(v.Value())
		return append(dst, data...), err
	case types.Timestamp, types.Duration:
		return appendCEL(dst, v.ConvertToType(types.StringType))
	case *types.Optional:
		if !v.HasValue() {
			return appendCEL(dst, types.NullValue)
		}
		return appendCEL(dst, v.GetValue())
	case traits.Mapper:
		return appendMap(dst, v)
	case traits.Lister:
		return appendList(dst, v)
	case *types.Err:
		return nil, v
	}
	return nil, fmt.Errorf("a value of type %s cannot be written as JSON", value.Type().TypeName())
}

func appendList(dst []byte, items traits.Lister) (_ []byte, err error) {
	dst = append(dst, '[')
	for i := items.Iterator(); i.HasNext() == types.True; {
		if dst, err = appendCEL(separate(dst), i.Next()); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

// appendMap sorts the keys, because CEL's maps have no order.
func appendMap(dst []byte, entries traits.Mapper) (_ []byte, err error) {
	values := map[string]ref.Val{}
	for i := entries.Iterator(); i.HasNext() == types.True; {
		key := i.Next()
		values[fmt.Sprint(key.Value())] = entries.Get(key)
	}
	dst = append(dst, '{')
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if dst, err = appendCEL(appendKey(dst, key), values[key]); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

// odata writes a literal of OData's URL conventions, in which a quote inside a string is doubled.
func odata(value ref.Val) ref.Val {
	switch v := value.(type) {
	case types.String:
		return "'" + types.String(strings.ReplaceAll(string(v), "'", "''")) + "'"
	case types.Timestamp:
		return v.ConvertToType(types.StringType)
	case types.Null, types.Bool, types.Int, types.Uint, types.Double, longNumber:
		data, err := appendCEL(nil, v)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.String(data)
	}
	return types.NewErr("odata() takes text, a number, a boolean, a timestamp or null, not %s", value.Type().TypeName())
}
