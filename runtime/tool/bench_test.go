package tool_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/tool"
	"evamcp.dev/operator/runtime/wire"
)

// BenchmarkCall measures the tools alone, without the gateway around them.
func BenchmarkCall(b *testing.B) {
	program := restProgram(b, `
tools:
  - {name: result, description: Echoes., inputSchema: &schema {properties: {text: {type: string}}, required: [text]}, result: "${args.text}"}
  - {name: http, description: Echoes., inputSchema: *schema, http: {backend: erp, method: POST, json: {text: "${args.text}"}}, result: "${response.body.text}"}
`)
	backend := restBackend(b, func(w http.ResponseWriter, r *http.Request) {
		body := wire.NewBuffer()
		defer body.Release()
		_ = body.ReadAll(r.Body, r.ContentLength)
		_, _ = w.Write(body.Bytes)
	})
	tools, err := tool.New(&program, tool.Services{})
	if err != nil {
		b.Fatal(err)
	}
	caller := &source.Caller{Binding: tenant.Alone(new(tenant.Registry).Update(apptest.Snapshot(program, restTenant("main", backend))).ByID("main"))}
	const mixed = "Отчёт \"за\" период, line 1\n"
	for _, called := range tools.Tools(b.Context(), caller) {
		for _, text := range []string{strings.Repeat("x", 64), strings.Repeat("x", 256<<10), strings.Repeat(mixed, 256<<10/len(mixed))} {
			args := wire.Object{}.With("text", wire.AppendText(nil, text)).AppendTo(nil)
			request := &source.Request{Caller: caller, Message: &wire.Message{Fields: wire.Object{}.With("arguments", args)}}
			b.Run(fmt.Sprintf("%s/%d/%.1s", called.Name, len(text), text), func(b *testing.B) {
				var result source.Result
				for b.Loop() {
					result.JSON = result.JSON[:0]
					if err := called.Call(b.Context(), request, &result); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkNew500Tools(b *testing.B) {
	var spec strings.Builder
	_, _ = io.WriteString(&spec, "tools:\n")
	for i := range 500 {
		fmt.Fprintf(&spec, `- {name: t%d, description: A., http: {backend: erp, path: "/r/${args.id}", query: {q: "${args.q}"}},
   inputSchema: {properties: {id: {type: integer}, q: {type: string}}, required: [id]}}`+"\n", i)
	}
	program := restProgram(b, spec.String())
	for b.Loop() {
		if _, err := tool.New(&program, tool.Services{}); err != nil {
			b.Fatal(err)
		}
	}
}
