package expr

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

var testEnv = Env{
	Args:  &Args{Names: strings.Fields("text n big huge price none absent filter list a-b период")},
	Files: []string{"doc"}, FileFields: []string{"name", "base64"},
	Response: []string{"body", "headers"},
}

const testArgs = `{"text":"O'Нил \"x\"","n":7,"big":9007199254740993,"huge":123456789012345678901234567890,"price":1.50,
	"none":null,"filter":{"z":1,"a":2},"list":[3,"b"],"a-b":1,"период":"май"}`

func testScope(args string) *Scope {
	return &Scope{
		Tenant: &tenant.Tenant{
			Tenant: snapshot.Tenant{ID: "main", Name: "Основной", Values: snapshot.Values{"url": {Text: "https://erp.test/api/\n"}, "host": {Text: "erp.test:8443"}}},
			Server: "erp", ServerValues: snapshot.Values{"client": {Text: "eva"}},
		},
		Args: Raw([]byte(args)),
		Files: Object(File("doc", Field{"name", String("акт.pdf")},
			Field{"base64", Lazy(func() (*Value, error) { return nil, fmt.Errorf("too large") })})),
		Response: Object(
			Field{"body", Raw([]byte(`{"items":[{"id":18446744073709551615,"sum":1.10},{"id":2,"sum":3}]}`))},
			Field{"headers", Headers(http.Header{"X-Total": {"2"}})}),
	}
}

func compileText(t testing.TB, source string) *Text {
	t.Helper()
	c := NewCompiler(testEnv)
	text := c.Text("field", source)
	if err := c.Err(); err != nil {
		t.Fatal(err)
	}
	return text
}

// expect takes a want that starts with "error: " as a fragment of the error.
func expect(t *testing.T, got string, err error, want string) {
	t.Helper()
	fragment, fails := strings.CutPrefix(want, "error: ")
	if fails && (err == nil || !strings.Contains(err.Error(), fragment)) || !fails && (err != nil || got != want) {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}
}

func TestTemplatesGiveTypedValues(t *testing.T) {
	const leftOut = "left out"
	for _, test := range []struct{ source, want string }{
		{`${args.text}`, `"O'Нил \"x\""`},
		{`${ args.n }`, `7`},
		{`${args.none}`, `null`},
		{`${args.price}`, `1.50`},
		{`${args.filter}`, `{"z":1,"a":2}`},
		{`${args.период}`, `"май"`},
		{`${args["a-b"]}`, `1`},
		{`${args.big + 2}`, `9007199254740995`},
		{`${[args.huge, string(args.huge), args.huge == args.huge]}`, `[123456789012345678901234567890,"123456789012345678901234567890",true]`},
		{`${args.huge + 1}`, `error: no such overload`},
		{`${args.big * args.big}`, `error: overflow`},
		{`${args.n * 1.5}`, `error: double()`},
		{`${double(args.n) * 1000000.0}`, `7000000`},
		{`${1.0 / 0.0}`, `error: Inf`},
		{`${args.n > 6.5}`, `true`},
		{`n=${args.n}, ${args.list}`, `"n=7, [3,\"b\"]"`},
		{`$${args.n} $5 ${"}"}${{'a': '{'}.a}${r'\'}${'''it's}'''}`, `"${args.n} $5 }{\\it's}"`},
		{`${tenant.id}/${tenant.name}/${server.name}/${server.values.client}`, `"main/Основной/erp/eva"`},
		{`${odata(args.text)}`, `"'O''Нил \"x\"'"`},
		{`${odata(args.big)} ${odata(args.none)} ${odata(true)}`, `"9007199254740993 null true"`},
		{`${odata(args.list)}`, `error: odata() takes`},
		{`${args.text.upperAscii().split(" ")[1]}`, `"\"X\""`},
		{`${base64.encode(bytes(tenant.id))}`, `"bWFpbg=="`},
		{`${timestamp("2026-01-31T00:00:00Z") + duration("24h")}`, `"2026-02-01T00:00:00Z"`},
		{`${response.body.items.map(i, i.id)}`, `[18446744073709551615,2]`},
		{`${response.body.items.filter(i, i.sum < 2)}`, `[{"id":18446744073709551615,"sum":1.10}]`},
		{`${args.filter.map(k, k)}`, `["z","a"]`},
		{`${{"b": args.filter, "a": args.list + [1], ?"c": args.?absent}}`, `{"a":[3,"b",1],"b":{"z":1,"a":2}}`},
		{`${args.filter == {"a": 2, "z": 1} && {"a": 2, "z": 1} == args.filter && "b" in args.list}`, `true`},
		{`${response.headers["x-TOTAL"]}`, `"2"`},
		{`${files.doc.name + "!"}`, `"акт.pdf!"`},
		{`${files.doc.base64}`, `error: too large`},
		{`${files.doc.base64 + ""}`, `error: too large`},
		{`${files.doc}`, `error: files.doc is a file`},

		{`${args.absent}`, leftOut},
		{`${args.filter.absent}`, leftOut},
		{`${args.none.inner}`, leftOut},
		{`${"Region eq " + odata(args.absent)}`, leftOut},
		{`${response.body.?next}`, leftOut},
		{`${args.?absent.orValue(args.n)}`, `7`},
		{`${has(args.absent) ? args.absent : "no"}`, `"no"`},
		{`${has(args.absent) ? args.absent : response.body.absent}`, `error: response.body has no field "absent"`},
		{`a${args.absent}`, `error: field ${args.absent}: the argument "absent" is needed here`},
		{`a${args.none}`, `error: null`},
		{`${response.body.total}`, `error: response.body has no field "total"; it has items`},
		{`${response.body.items.total}`, `error: response.body.items is a list`},
		{`${tenant.values.key}`, `error: tenant "main" has no value "key"; the administrator must add it`},
		{`${tenant.values.key + ""}`, `error: tenant "main" has no value "key"`},
		{`${tenant.values.client}`, `error: no value "client"`},
		{`${server.values.key}`, `error: the server has no value "key"`},
		{`${tenant.values.?key.orValue("none")}`, `"none"`},
	} {
		t.Run(test.source, func(t *testing.T) {
			got := []byte(leftOut)
			value, err := compileText(t, test.source).Value(testScope(testArgs))
			if value != nil && err == nil {
				got, err = value.JSON()
			}
			expect(t, string(got), err, test.want)
		})
	}
}

func TestJSONTemplatesLeaveOutWhatIsAbsent(t *testing.T) {
	for _, test := range []struct{ source, want string }{
		{`{"a":"${args.absent}","b":["${args.absent}","${args.n}","${args.absent}",1],"c":"${args.absent}"}`, `{"b":[7,1]}`},
		{`{"a":{"b":"${args.absent}"},"n":12345678901234567890123,"$${k}":"$${v}"}`, `{"a":{},"n":12345678901234567890123,"${k}":"${v}"}`},
		{`{"q":"say ${args.text}","null":"${args.none}"}`, `{"q":"say O'Нил \"x\"","null":null}`},
		{`{"a":"\u0024{args.n}"}`, `{"a":7}`},
		{`"${args.absent}"`, ``},
		{`{"a":["x${args.absent}"]}`, `error: json.a[0] ${args.absent}`},
	} {
		t.Run(test.source, func(t *testing.T) {
			c := NewCompiler(testEnv)
			got, _, err := c.JSON("json", []byte(test.source)).Append(nil, testScope(testArgs))
			expect(t, "", c.Err(), "")
			expect(t, string(got), err, test.want)
		})
	}
}

func TestMistakesAreFoundBeforeAnyCall(t *testing.T) {
	for _, test := range []struct {
		env          Env
		source, want string
	}{
		{testEnv, `${args.txet}`, `args has no field "txet"; it has text,`},
		{testEnv, `${size(args["txet"])}`, `args has no field "txet"`},
		{testEnv, `${args.?txet.orValue(1)}`, `args has no field "txet"`},
		{testEnv, `${arg.text}`, `undeclared reference to 'arg'`},
		{testEnv, `${HOME}`, `write $${`},
		{testEnv, `${name%% *}`, `write $${`},
		{testEnv, `${args.text.shout()}`, `undeclared reference to 'shout'`},
		{testEnv, `${args.text`, `no closing brace`},
		{testEnv, `${}`, `Syntax error`},
		{testEnv, `${args.период + ""}`, `args["имя"]`},
		{testEnv, `${tenant.uid}`, `tenant has no field "uid"`},
		{testEnv, `${tenant}`, `name one field`},
		{testEnv, `${tenant.values[args.text]}`, `cannot be computed`},
		{testEnv, `${[tenant.values].map(v, v.key)}`, `cannot be computed`},
		{testEnv, `${server.values.client.x}`, `it has no fields`},
		{testEnv, `${server.values.clinet}`, `the server has no value "clinet"`},
		{testEnv, `${files.doc.path}`, `files.doc has no field "path"`},
		{testEnv, `${files.scan}`, `files has no field "scan"`},
		{testEnv, `${response.stdout}`, `response has no field "stdout"`},
		{testEnv, `${[1].map(args, args)}`, `hides`},
		{Env{}, `${args.text}`, `args is not available in this field, which can use tenant, server`},
		{Env{NoTenant: true}, `${tenant.id}`, `spec.tenants`},
	} {
		t.Run(test.source, func(t *testing.T) {
			c := NewCompiler(test.env)
			c.DeclareServerValues([]string{"client"})
			c.At("tools").Index(2).At("query").Key("q").Text("", test.source)
			expect(t, "", c.Err(), "error: "+test.want)
			expect(t, "", c.Err(), "error: tools[2].query[q]: ")
		})
	}
}

func TestUsesNamesEachValueAndWhetherItIsOptional(t *testing.T) {
	got := compileText(t, `${tenant.values.b} ${has(tenant.values.a) ? tenant.values.a : args.n} ${tenant.values.?b.orValue("")}`+
		`${"c.d" in server.values ? server.values["c.d"] : files.doc.name} ${server.values[?"e"].orValue(args.text)}`).Uses()
	want := Uses{
		Args: []string{"n", "text"}, Files: []string{"doc"},
		TenantValues: []snapshot.ValueUse{{Name: "a", Optional: true}, {Name: "b"}},
		ServerValues: []snapshot.ValueUse{{Name: "c.d", Optional: true}, {Name: "e", Optional: true}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func listOf(n int) string { return `{"list":[` + strings.Repeat(`{"id":1},`, n-1) + `{"id":1}]}` }

func TestTheCostLimitEndsARunawayExpression(t *testing.T) {
	_, err := compileText(t, `${"0123456789".split("").map(a, "0123456789".split("").map(b, args.text + args.text))}`).
		Value(scopeWithText(strings.Repeat("x", 1<<20)))
	expect(t, "", err, "error: cost limit")
}

func TestALongListIsWithinTheCostLimit(t *testing.T) {
	got, err := compileText(t, `${size(args.list.filter(i, i.id > 0).map(i, {"n": i.id}))}`).Render(testScope(listOf(20_000)))
	expect(t, got, err, "20000")
}

// A plain reference takes a shortcut past CEL, which must not show.
func FuzzPlainReferencesAgreeWithCEL(f *testing.F) {
	for _, seed := range []string{`{"a":"x\n\u0416"}`, `{"a":{"b":[1.0]}}`, `{"a":123456789012345678901234567890}`, `{}`, `null`, `[1]`, `"a"`} {
		f.Add(seed)
	}
	plain, evaluated := compileText(f, `${args.filter.a}`), compileText(f, `${[args.filter.a][0]}`)
	f.Fuzz(func(t *testing.T, filter string) {
		if _, err := Parse([]byte(filter)); err != nil {
			return
		}
		var results [2]any
		for i, template := range []*Text{plain, evaluated} {
			value, err := template.Value(testScope(`{"filter":` + filter + `}`))
			if err != nil {
				return
			}
			if results[i] = "left out"; value != nil {
				data, _ := value.JSON()
				_ = json.Unmarshal(data, &results[i])
			}
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Errorf("plain gives %v, and CEL %v", results[0], results[1])
		}
	})
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{`a${args.n}b`, `$${x}`, `${"}"`, `${'''`, `$$${`, `${{}}`, `${r"\"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		c := NewCompiler(testEnv)
		if template := c.Text("", source); c.Err() == nil {
			_, _ = template.Render(testScope(testArgs))
		}
		if got, _ := compileText(t, strings.ReplaceAll(source, "${", "$${")).Constant(); got != source {
			t.Errorf("the escaped form of %q gives %q", source, got)
		}
	})
}

func BenchmarkMap(b *testing.B) {
	template := compileText(b, `${args.list.all(i, i.id > 0) ? args.list.filter(i, [1].exists(j, j == i.id)).map(i, {"n": i.id}) : []}`)
	for _, n := range []int{1000, 10_000, 100_000} {
		args := listOf(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := template.Value(testScope(args)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
