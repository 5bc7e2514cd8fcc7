package tool_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
)

const getByName = `
tools:
  - name: get
    description: Gets.
    inputSchema: {properties: {name: {type: string}}}
    http: {backend: erp, path: "/reports/${args.name}"}
`

func TestT2_AnArgumentStaysInItsPathOnABackendThatDecodesSlashes(t *testing.T) {
	chat := serveREST(t, getByName, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, path.Clean(strings.ReplaceAll(r.URL.Path, `\`, "/")))
	}).Connect("main")
	const refused = "error: would name another address"
	expectOutcomes(t, chat, []outcome{
		{"up to another tenant", "get", `{"name":"../../demo/reports/1"}`, refused},
		{"with backslashes", "get", `{"name":"1\\..\\..\\..\\demo"}`, refused},
		{"the whole collection", "get", `{"name":"/"}`, refused},
		{"the whole collection by a dot", "get", `{"name":"./"}`, refused},
		{"slashes and dots within a name", "get", `{"name":"2026/01..03/.a"}`, "/main/reports/2026/01..03/.a"},
	})
}

func TestAKeyWithinASecretAddressIsMaskedWhenTheBackendEchoesThePath(t *testing.T) {
	backend := restBackend(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot GET "+r.RequestURI, http.StatusNotFound)
	})
	program := restProgram(t, getByName)
	program.Backends[0].URL = "${tenant.values.secretUrl}"
	owner := apptest.Tenant("main", "secretUrl", backend+"/rest/1/k3yInThePath/?v=2&key=k3y%2BInTheQuery\n", "secretToken", "key/main")
	apptest.Start(t, apptest.Snapshot(program, owner)).Connect("main").
		Fail("get", `{"name":"7"}`, "Cannot GET /rest/1/[secret]/reports/7?v=2&key=[secret]")
}

func TestAFormIsSentInItsDeclaredCharset(t *testing.T) {
	chat := serveREST(t, `
tools:
  - name: form
    description: Posts.
    inputSchema: &schema {properties: {a: {}}}
    http:
      backend: erp
      method: POST
      headers: &headers {Content-Type: "application/x-www-form-urlencoded; charset=windows-1251"}
      form: {имя: "${args.a}"}
  - name: body
    description: Posts.
    inputSchema: *schema
    http: {backend: erp, method: POST, headers: *headers, body: "a=${args.a}&b=%DF"}
`, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s", r.Header.Get("Content-Type"), body)
	}).Connect("main")
	const declared = "application/x-www-form-urlencoded; charset=windows-1251 "
	expectOutcomes(t, chat, []outcome{
		{"a form", "form", `{"a":"Я&%D0"}`, declared + "%E8%EC%FF=%DF%26%25D0"},
		{"a body keeps the author's own escapes", "body", `{"a":"Я я"}`, declared + "a=%DF%20%FF&b=%DF"},
		{"text that the charset lacks", "form", `{"a":"😀"}`, "error: cannot be written in the charset"},
	})
}

func TestTooManyValuesInArgumentsAreRefusedBeforeValidation(t *testing.T) {
	chat := serveREST(t, `
tools:
  - name: count
    description: Counts.
    inputSchema: {properties: {a: &list {items: {type: integer}}, b: *list}}
    result: ${string(size(args.a))}
`, describeRequest).Connect("main")
	list := func(items int) string { return "[" + strings.Repeat("1,", items-1) + "1]" }
	expectOutcomes(t, chat, []outcome{
		{"at the limit", "count", `{"a":` + list(99_999) + `}`, "99999"},
		{"past it", "count", `{"a":` + list(100_000) + `}`, "error: limit of 100000 values"},
		{"past it in all", "count", `{"a":` + list(60_000) + `,"b":` + list(60_000) + `}`, "error: limit of 100000 values"},
	})
}
