package tool_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestResultsHaveTheShapeThatEveryRevisionReads(t *testing.T) {
	chat := serveREST(t, `
tools:
  - name: echo
    description: Echoes.
    inputSchema: {properties: {value: {}}}
    result: ${args.value}
`, nil).Connect("main")
	for _, test := range []struct{ name, args, text, structured string }{
		{"an object is returned as it is", `{"value":{"b":1,"a":"Я"}}`, `{"b":1,"a":"Я"}`, `{"a":"Я","b":1}`},
		{"a string is plain text alone", `{"value":"Отчёт \"за\"\nпериод"}`, "Отчёт \"за\"\nпериод", `null`},
		{"a list is wrapped", `{"value":[1]}`, `{"result":[1]}`, `{"result":[1]}`},
		{"a number is wrapped", `{"value":5}`, `{"result":5}`, `{"result":5}`},
		{"nothing is null", ``, `{"result":null}`, `{"result":null}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			params := &mcp.CallToolParams{Name: "echo"}
			if test.args != "" {
				params.Arguments = json.RawMessage(test.args)
			}
			result, err := chat.CallTool(t.Context(), params)
			if err != nil {
				t.Fatal(err)
			}
			structured, _ := json.Marshal(result.StructuredContent)
			if text := result.Content[0].(*mcp.TextContent).Text; text != test.text || string(structured) != test.structured {
				t.Errorf("got %s and %s", text, structured)
			}
		})
	}
}

func TestArgumentsAreValidatedAndCompleted(t *testing.T) {
	chat := serveREST(t, `
tools:
  - name: strict
    description: Echoes.
    inputSchema:
      type: object
      properties:
        period: {type: string}
        code: {type: string, pattern: "^[А-Я]+$", maxLength: 3}
        language: {type: string, enum: [rus, eng], default: rus}
        order: {type: integer, minimum: 1}
        note: {type: string, default: null}
        rows: {type: array, items: {$ref: "#/$defs/row"}}
      required: [period]
      $defs:
        row: {type: object, properties: {count: {type: integer, default: 1}, sum: {type: number}}}
    result: ${args}
  - {name: none, description: Echoes., result: "${args}"}
  - name: open
    description: Echoes.
    inputSchema: {additionalProperties: {type: integer}}
    result: ${args}
  - name: either
    description: Echoes.
    inputSchema:
      properties: {kind: {type: string}}
      oneOf: [{properties: {kind: {const: a}, id: {type: integer}}, required: [id]}, {properties: {kind: {const: b}}}]
    result: {id: "${args.id}"}
  - name: draft7
    description: Echoes.
    inputSchema: {$schema: "http://json-schema.org/draft-07/schema#", properties: {day: {type: string, format: date}}}
    result: ${args}
  - name: tree
    description: Echoes.
    inputSchema:
      properties: {root: {$ref: "#/$defs/node"}}
      $defs:
        node: {type: object, default: {}, properties: {left: {$ref: "#/$defs/node"}, size: {default: 0}}}
    result: ${args}
`, nil).Connect("main")
	expectOutcomes(t, chat, []outcome{
		{"defaults apply", "strict", `{"period":"май"}`, `{"period":"май","language":"rus"}`},
		{"and again to other text", "strict", `{"period":"июнь"}`, `{"period":"июнь","language":"rus"}`},
		{"but another type is checked anew", "strict", `{"period":1}`, `error: period: got number`},
		{"and so is another set of arguments", "strict", `{"note":""}`, `error: missing property 'period'`},
		{"nested defaults apply, and numbers stay as written", "strict", `{"period":"","language":"eng","rows":[{"sum":1.10},{"count":2}]}`,
			`{"period":"","language":"eng","rows":[{"count":1,"sum":1.10},{"count":2}]}`},
		{"a large integer stays exact", "strict", `{"period":"","order":9007199254740993}`, `{"period":"","order":9007199254740993,"language":"rus"}`},
		{"an integer written as a float is an integer", "strict", `{"period":"","language":"rus","order":1.5e3}`, `{"period":"","language":"rus","order":1500}`},
		{"text is checked in characters", "strict", `{"period":"","code":"\u0410БВ","language":"rus"}`, `{"period":"","code":"\u0410БВ","language":"rus"}`},
		{"a missing argument", "strict", `{}`, `error: missing property 'period'`},
		{"every mistake at once", "strict", `{"period":5,"order":1.5}`, `error: order: got number, want integer; period: got number, want string`},
		{"a pattern", "strict", `{"period":"","code":"abc"}`, `error: code: 'abc' does not match`},
		{"an enum", "strict", `{"period":"","language":"de"}`, `error: must be one of 'rus', 'eng'`},
		{"a nested mistake", "strict", `{"period":"","rows":[{},{"count":"2"}]}`, `error: rows.1.count: got string`},
		{"an undeclared argument", "strict", `{"period":"","tenant_id":"demo"}`, `error: no argument "tenant_id" (the tool takes ["code"`},
		{"a repeated key", "strict", `{"period":"","period":5}`, `error: given twice`},
		{"a repeated nested key", "strict", `{"period":"","rows":[{"count":"x","count":1}]}`, `error: given twice`},
		{"a huge number", "strict", `{"period":"","order":1e99999999}`, `error: beyond the limit`},
		{"not an object", "strict", `[1]`, `error: not an object`},
		{"no schema takes nothing", "none", `{"a":1}`, `error: no argument "a"`},
		{"null is no arguments", "none", `null`, `{}`},
		{"additionalProperties admits others", "open", `{"a":1}`, `{"a":1}`},
		{"and checks them", "open", `{"a":"1"}`, `error: a: got string`},
		{"an alternative declares arguments", "either", `{"kind":"a","id":1}`, `{"id":1}`},
		{"and sees their text", "either", `{"kind":"c","id":1}`, `error: kind: value must be`},
		{"and admits no other", "either", `{"kind":"b","x":1}`, `error: no argument "x"`},
		{"an older draft has its own rules", "draft7", `{"day":"май"}`, `error: not valid date`},
		{"a recursive default ends", "tree", `{}`, `{"root":{"left":{"size":0},"size":0}}`},
	})
	if text := chat.Fail("strict", `{"period":"","code":"`+strings.Repeat("x", 1<<20)+`"}`, "does not match"); len(text) > 2000 {
		t.Errorf("the error repeats %d bytes of the argument", len(text))
	}
}

func TestAToolIsListedAsItIsEnforced(t *testing.T) {
	listed, err := serveREST(t, `
tools:
  - name: attach
    description: Прикрепляет.
    annotations: {readOnlyHint: true}
    fileInputs: [document]
    inputSchema: {properties: {order: {type: integer}}, required: [order]}
    result: {}
`, nil).Connect().ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	attach := listed.Tools[len(listed.Tools)-1]
	schema := attach.InputSchema.(map[string]any)
	if schema["type"] != "object" || schema["additionalProperties"] != false || !reflect.DeepEqual(schema["required"], []any{"order", "document"}) ||
		!attach.Annotations.ReadOnlyHint || !strings.HasPrefix(attach.Description, "Прикрепляет.") {
		t.Errorf("listed as %+v", attach)
	}
}
