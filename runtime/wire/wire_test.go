package wire_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"evamcp.dev/operator/runtime/wire"
)

func TestParseKeepsRawBytes(t *testing.T) {
	const params = `{ "name":"отчёт", "arguments": {"n": 123456789012345678901234567890, "f": 1.50}, "x-new": [1,{"a":null}] }`
	message, err := wire.Parse([]byte(` {"id": 9007199254740993, "params": ` + params + `, "method":"tools\/call", "jsonrpc":"2.0"} `))
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		string(message.ID): "9007199254740993", message.Method: "tools/call", string(message.Params): params,
		message.Fields.Text("name"):             "отчёт",
		string(message.Fields.Get("arguments")): `{"n": 123456789012345678901234567890, "f": 1.50}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	request := func(params string) string { return `{"jsonrpc":"2.0","id":1,"method":"m","params":` + params + `}` }
	var many strings.Builder
	for i := range 40 {
		fmt.Fprintf(&many, `"k%d":0,`, i)
	}
	for name, test := range map[string]struct{ data, want string }{
		"a repeated key":                   {`{"jsonrpc":"2.0","id":1,"method":"a","method":"b"}`, "given twice"},
		"a key repeated by an escape":      {request(`{"name":"a","n\u0061me":"b"}`), "given twice"},
		"a repeat among many keys":         {request(`{` + many.String() + `"K7":1}`), "given twice"},
		"too many fields":                  {request(`{` + strings.Repeat(`"":0,`, wire.MaxFields) + `"":0}`), "1000 entries"},
		"a case variant":                   {`{"jsonrpc":"2.0","id":1,"Method":"a"}`, `must be spelled "method"`},
		"a variant by Unicode folding":     {request(`{"argumentſ":{}}`), `must be spelled "arguments"`},
		"nesting past the limit":           {request(`{"a":` + strings.Repeat("[", 127) + strings.Repeat("]", 127) + `}`), "128 levels"},
		"nesting that would fill a stack":  {strings.Repeat("[", 8<<20), "128 levels"},
		"a raw line break in a string":     {request("{\"a\":\"x\ny\"}"), "syntax error"},
		"bytes that are not UTF-8":         {request("{\"a\":\"\xff\"}"), "not UTF-8"},
		"a second message":                 {request(`{}`) + request(`{}`), "syntax error"},
		"a cut message":                    {`{"jsonrpc":"2.0","params":{"a":1`, "ends too early"},
		"an object as id":                  {`{"jsonrpc":"2.0","id":{},"method":"m"}`, "string or a number"},
		"a null id in a request":           {`{"jsonrpc":"2.0","id":null,"method":"m"}`, "string or a number"},
		"params by position":               {request(`[1]`), "must be an object"},
		"another version":                  {`{"jsonrpc":"1.0","id":1,"method":"m"}`, `"2.0"`},
		"a request that is a response too": {`{"jsonrpc":"2.0","id":1,"method":"m","result":{}}`, "cannot have"},
		"a response with nothing":          {`{"jsonrpc":"2.0","id":1}`, `needs a "method"`},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := wire.Parse([]byte(test.data)); err == nil || !strings.Contains(err.Message, test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
	if _, err := wire.Parse([]byte(request(`{"a":` + strings.Repeat("[", 126) + strings.Repeat("]", 126) + `}`))); err != nil {
		t.Errorf("nesting at the limit is refused: %v", err)
	}
}

var samples = []string{
	`{"jsonrpc":"2.0","id":"а\"б","method":"tools/call","params":{"name":"x","arguments":{"a":[1,-2.5e3,true,null,"\u00e9\n"]}}}`,
	`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Отчёт \\"}],"_meta":{}}}`,
	`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"x","data":[[],{}]}}`,
	`[{"a":0},"b",0.1]`,
}

// agreesWithStandardLibrary holds for any input.
func agreesWithStandardLibrary(t *testing.T, data []byte) {
	t.Helper()
	err := wire.Check(data)
	if err != nil && strings.Contains(err.Error(), "nested") || bytes.Count(data, []byte(",")) >= wire.MaxFields {
		return
	}
	if valid := json.Valid(data) && utf8.Valid(data); valid != (err == nil) {
		t.Fatalf("%q: valid is %v, but Check says %v", data, valid, err)
	}
	if _, refusal := wire.Parse(data); (refusal != nil && refusal.Code == wire.CodeParse) != (err != nil) {
		t.Fatalf("%q: Check says %v, but Parse says %v", data, err, refusal)
	}
	wire.LeadingID(data)
	object, err := wire.ParseObject(data)
	if err != nil {
		return
	}
	var want, got map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(data, &want), json.Unmarshal(object.AppendTo(nil), &got)); err != nil || len(got) != len(want) {
		t.Fatalf("%q: written back as %q: %v", data, object.AppendTo(nil), err)
	}
	for key, value := range want {
		if !bytes.Equal(object.Get(key), value) || !bytes.Equal(got[key], value) {
			t.Fatalf("%q: %q is %q, want %q", data, key, object.Get(key), value)
		}
	}
}

func TestMutatedMessagesAgreeWithStandardLibrary(t *testing.T) {
	const alphabet = "{}[]\",:\\ \n0-e.utn\xd0"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		data := []byte(samples[random.IntN(len(samples))])
		for range random.IntN(3) {
			at, replacement := random.IntN(len(data)), alphabet[random.IntN(len(alphabet)):][:random.IntN(2)]
			data = []byte(string(data[:at]) + replacement + string(data[at+random.IntN(2):]))
		}
		agreesWithStandardLibrary(t, data)
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(agreesWithStandardLibrary)
}

func TestRelayedErrorKeepsUnknownFields(t *testing.T) {
	const raw = `{"code":-32042,"message":"нет","data":{"n":18446744073709551617},"x":1}`
	if got := string(wire.AppendError(nil, []byte("7"), wire.Relayed([]byte(raw)))); got != `{"jsonrpc":"2.0","id":7,"error":`+raw+`}` {
		t.Errorf("got %s", got)
	}
}

func TestReadAllStopsAtTheLimit(t *testing.T) {
	for _, test := range []struct {
		length, stated int64
		want           error
	}{
		{0, 0, nil}, {5000, -1, nil}, {5000, 10, nil}, {wire.MaxMessage, wire.MaxMessage, nil},
		{wire.MaxMessage + 1, -1, wire.ErrTooLarge}, {1, wire.MaxMessage + 1, wire.ErrTooLarge},
	} {
		var buffer wire.Buffer
		err := buffer.ReadAll(iotest.HalfReader(bytes.NewReader(make([]byte, test.length))), test.stated)
		if !errors.Is(err, test.want) || err == nil && int64(len(buffer.Bytes)) != test.length {
			t.Errorf("%+v: read %d bytes: %v", test, len(buffer.Bytes), err)
		}
	}
}

func TestReadLineSkipsALineAboveTheLimit(t *testing.T) {
	in := bufio.NewReader(strings.NewReader("one\r\n" + `{"id":5,"a":"` + strings.Repeat("x", wire.MaxMessage) + "\"}\nlast"))
	var line wire.Buffer
	if err := line.ReadLine(in); err != nil || string(line.Bytes) != "one" {
		t.Fatalf("got %q, %v", line.Bytes, err)
	}
	if err := line.ReadLine(in); !errors.Is(err, wire.ErrTooLarge) || string(wire.LeadingID(line.Bytes)) != "5" {
		t.Fatalf("got id %s, %v", wire.LeadingID(line.Bytes), err)
	}
	if err := line.ReadLine(in); err != nil || string(line.Bytes) != "last" {
		t.Fatalf("got %q, %v", line.Bytes, err)
	}
	if err := line.ReadLine(in); !errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want the end", err)
	}
}
