package tool

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/wire"
)

func FuzzDecodeAgreesWithTheValidatorsOwnDecoder(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null},[],{}],"\u0416\n":"x\"y","c":-1.5e3,"":""}`, `true`, `[[[]],false]`, `"\ud83d\ude00"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if wire.Check(data) != nil {
			return
		}
		got, err := new(decoder).decode(data)
		if want, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data)); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}

// What accept returns must pass a full validation, although it skips the text of some strings.
func FuzzAcceptedArgumentsAreValid(f *testing.F) {
	a := compileArguments(expr.NewCompiler(expr.Env{}), []byte(`{"properties":{"text":{"type":"string"},"code":{"maxLength":1},
		"n":{"type":"integer","default":1},"rows":{"items":{"properties":{"n":{"type":"integer","default":2}}}}}}`), nil)
	for _, seed := range []string{`{"text":"a","code":"b"}`, `{"code":"bc"}`, `{"n":1.0,"rows":[{},{"n":2e1}]}`, `{"n":"1"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		args, err := a.accept(data)
		if err != nil {
			return
		}
		schema, _ := a.validator()
		whole, err := jsonschema.UnmarshalJSON(bytes.NewReader(args.AppendTo(nil)))
		if err != nil || schema.Validate(whole) != nil || args.Get("n") == nil {
			t.Errorf("accepted as %s", args.AppendTo(nil))
		}
	})
}
