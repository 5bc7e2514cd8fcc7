package policy

import (
	"fmt"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

func testPolicy() *Policy {
	return Compile(expr.NewCompiler(expr.Env{}), &snapshot.Upstream{
		Arguments: map[string]snapshot.JSONTemplate{"tenant_id": []byte("7")}, FileInputs: []string{"path"},
	})
}

func TestBoundArgumentLeavesEveryShapeOfSchemaAndIsFilledIn(t *testing.T) {
	const object = `{"properties":{"tenant_id":{},"q":{}},"required":["tenant_id"]}`
	for schema, arguments := range map[string]string{
		object:                       `{"tenant_id":7}`,
		`{"allOf":[` + object + `]}`: `{"tenant_id":7}`,
		`{"$ref":"#/$defs/A","$defs":{"A":` + object + `}}`: `{"tenant_id":7}`,
		`{"properties":{"q":{}}}`:                           `{}`,
	} {
		tools, hidden := testPolicy().Apply([][]byte{[]byte(`{"name":"t","inputSchema":` + schema + `}`)})
		if len(tools) != 1 || strings.Contains(string(tools[0].Definition), "tenant_id") {
			t.Fatalf("%s: got %v, hidden %v", schema, tools, hidden)
		}
		params, err := tools[0].Params(wire.Object{}.With("arguments", []byte(`{"tenant_id":1}`)), new(tenant.Tenant))
		if err != nil || string(params.Get("arguments")) != arguments {
			t.Errorf("%s: got %s, %v; want %s", schema, params.Get("arguments"), err, arguments)
		}
	}
}

func TestUnsoundToolIsHiddenAndTheOthersAreServed(t *testing.T) {
	for entry, reason := range map[string]string{
		`7`:                       "not an object with one name",
		`{"name":"a","name":"b"}`: "not an object with one name",
		`{"name":"a"}`:            "inputSchema",
		`{"name":"a","inputSchema":{"properties":{"f":{"properties":{"tenant_id":{}}}}}}`:      "asks for a tenant",
		`{"name":"a","inputSchema":{"properties":{"f":{"contentEncoding":"base64"}}}}`:         "a file's contents",
		`{"name":"a","inputSchema":{"properties":{"f":{"type":"object","x-mcp-header":"F"}}}}`: "x-mcp-header",
	} {
		tools, hidden := testPolicy().Apply([][]byte{[]byte(entry), []byte(`{"name":"good","inputSchema":{}}`)})
		if len(tools) != 1 || tools[0].Name != "good" || !strings.Contains(fmt.Sprint(hidden), reason) {
			t.Errorf("%s: %d tools are served, and hidden is %v; want %q", entry, len(tools), hidden, reason)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add([]byte(`{"name":"t","inputSchema":{"$ref":"#/a/b","a":{"b":{"oneOf":[{"properties":{"path":{"items":1}}}]}},"required":["tenant_id"]}}`))
	f.Fuzz(func(t *testing.T, entry []byte) {
		tools, _ := testPolicy().Apply([][]byte{entry})
		for _, tool := range tools {
			definition, err := wire.ParseObject(tool.Definition)
			if err != nil || definition.Object("inputSchema").Object("properties").Get("tenant_id") != nil {
				t.Errorf("%s is served as %s (%v)", entry, tool.Definition, err)
			}
		}
	})
}
