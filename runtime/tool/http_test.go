package tool_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/wire"
)

// describeRequest answers with the request as text.
func describeRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s", r.Method, r.RequestURI)
	if note := r.Header["X-Note"]; note != nil {
		fmt.Fprintf(w, " note=%s", note)
	}
	if len(body) > 0 {
		fmt.Fprintf(w, " %s %+q", r.Header.Get("Content-Type"), body)
	}
}

func TestRequestsCarryArgumentsAsText(t *testing.T) {
	chat := serveREST(t, `
tools:
  - name: get
    description: Gets.
    inputSchema: &schema {properties: {a: {}, b: {}}}
    http: {backend: erp, path: "/reports/${args.a}", query: {b: "${args.b}"}}
  - name: odata
    description: Filters.
    inputSchema: *schema
    http: {backend: erp, path: "Catalog_Я?$format=json", query: {$filter: "Name eq ${odata(args.a)}"}}
  - name: header
    description: Notes.
    inputSchema: *schema
    http: {backend: erp, method: DELETE, headers: {x-note: "${args.a}"}}
  - name: json
    description: Posts.
    inputSchema: *schema
    http: {backend: erp, method: POST, path: /orders, json: {id: "${args.a}", comment: "${args.b}"}}
  - name: form
    description: Posts.
    inputSchema: *schema
    http: {backend: erp, method: PUT, form: {a: "${args.a}", b: "${args.b}"}}
  - name: xml
    description: Posts.
    inputSchema: *schema
    http: {backend: erp, method: POST, headers: {Content-Type: "text/xml; charset=windows-1251"}, body: "<a>${args.a}</a>"}
`, describeRequest).Connect("main")
	expectOutcomes(t, chat, []outcome{
		{"a path and a query", "get", `{"a":"1/2 Я?","b":"x y&z=+"}`, `GET /main/reports/1%2F2%20%D0%AF%3F?b=x%20y%26z%3D%2B`},
		{"an absent parameter is left out", "get", `{"a":9007199254740993}`, `GET /main/reports/9007199254740993`},
		{"so is null", "get", `{"a":1,"b":null}`, `GET /main/reports/1`},
		{"a list repeats it", "get", `{"a":1,"b":["x",2,false]}`, `GET /main/reports/1?b=x&b=2&b=false`},
		{"an argument is not a template", "get", `{"a":"${tenant.id}"}`, `GET /main/reports/%24%7Btenant.id%7D`},
		{"a dot segment", "get", `{"a":".."}`, `error: a path segment comes out as ".."`},
		{"an absent segment", "get", `{}`, `error: the argument "a" is needed here`},
		{"OData", "odata", `{"a":"O'Нил"}`, `GET /main/Catalog_%D0%AF?$format=json&$filter=Name%20eq%20%27O%27%27%D0%9D%D0%B8%D0%BB%27`},
		{"a header", "header", `{"a":"Я"}`, `DELETE /main/ note=[Я]`},
		{"an absent header", "header", `{}`, `DELETE /main/`},
		{"a header with a line break", "header", `{"a":"x\r\nX-Api-Key: y"}`, `error: line break`},
		{"JSON keeps types", "json", `{"a":9007199254740993}`, `POST /main/orders application/json "{\"id\":9007199254740993}"`},
		{"a form", "form", `{"a":"x&b=1"}`, `PUT /main/ application/x-www-form-urlencoded "a=x%26b%3D1"`},
		{"XML in its charset", "xml", `{"a":"<Я"}`, `POST /main/ text/xml; charset=windows-1251 "<a>&lt;\xdf</a>"`},
		{"text that the charset lacks", "xml", `{"a":"😀"}`, `error: cannot be written in the charset`},
	})
}

func TestRepliesBecomeResultsOrErrorsThatSayWhatToDo(t *testing.T) {
	replies := map[string]struct {
		status            int
		contentType, body string
	}{
		"json":     {200, "application/json", "\ufeff{\n \"id\": 9007199254740993\r\n}\n"},
		"list":     {200, "application/vnd.api+json", `[1.10]`},
		"unnamed":  {200, "text/html", `{"a":1}`},
		"text":     {200, "text/plain", `[note] 007`},
		"1251":     {200, "application/json; charset=Windows-1251", "{\"a\":\"\xce\xf2\xf7\xb8\xf2\"}"},
		"empty":    {204, "", ""},
		"binary":   {200, "application/pdf", "%PDF\xff"},
		"charset":  {200, "text/plain; charset=nonesuch", "a"},
		"broken":   {200, "application/json", `{"a":`},
		"deep":     {200, "application/json", strings.Repeat("[", 200) + strings.Repeat("]", 200)},
		"404":      {404, "text/plain; charset=windows-1251", "\xcd\xe5\xf2"},
		"401":      {401, "application/json", `{"error":"bad key key\/main"}`},
		"429":      {429, "", ""},
		"500":      {500, "", strings.Repeat("x", 1996) + "key/main" + strings.Repeat("y", 1<<20)},
		"too-long": {200, "text/plain", strings.Repeat("x", wire.MaxMessage+1)},
	}
	chat := serveREST(t, `
tools:
  - name: get
    description: Gets.
    inputSchema: &schema {properties: {kind: {type: string}}}
    http: &get {backend: erp, path: "${args.kind}"}
  - name: shape
    description: Shapes.
    inputSchema: *schema
    http: *get
    result: {id: "${response.body.id}", status: "${response.status}", type: "${response.headers['Content-Type']}"}
`, func(w http.ResponseWriter, r *http.Request) {
		kind := strings.TrimPrefix(r.URL.Path, "/main/")
		switch kind {
		case "429":
			w.Header().Set("Retry-After", "30")
		case "cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "part")
			return
		case "zipped":
			w.Header().Set("Content-Encoding", "gzip")
			zipper := gzip.NewWriter(w)
			fmt.Fprint(zipper, replies["too-long"].body)
			_ = zipper.Close()
			return
		}
		w.Header().Set("Content-Type", replies[kind].contentType)
		w.WriteHeader(replies[kind].status)
		fmt.Fprint(w, replies[kind].body)
	}).Connect("main")
	var outcomes []outcome
	for kind, want := range map[string]string{
		"json":     "{\n \"id\": 9007199254740993\r\n}",
		"list":     `{"result":[1.10]}`,
		"unnamed":  `{"a":1}`,
		"text":     `[note] 007`,
		"1251":     `{"a":"Отчёт"}`,
		"empty":    `{"result":null}`,
		"binary":   `error: must use saveAs`,
		"charset":  `error: charset "nonesuch" is unknown`,
		"broken":   `error: labelled as JSON, but`,
		"deep":     `error: limit of 128 levels`,
		"cut":      `error: unexpected EOF`,
		"404":      `error: the backend "erp" answered 404 Not Found: Нет`,
		"401":      `error: the administrator must check): {"error":"bad key [secret]"}`,
		"429":      `error: Retry-After is 30`,
		"500":      `error: xxx[sec …`,
		"too-long": `error: limit of 16 MiB`,
		"zipped":   `error: limit of 16 MiB`,
	} {
		outcomes = append(outcomes, outcome{kind, "get", `{"kind":"` + kind + `"}`, want})
	}
	expectOutcomes(t, chat, append(outcomes,
		outcome{"a result of the tool's own", "shape", `{"kind":"json"}`, `{"id":9007199254740993,"status":200,"type":"application/json"}`},
		outcome{"a field that the reply lacks", "shape", `{"kind":"unnamed"}`, `error: response.body has no field "id"; it has a`},
	))
}

const whoAmI = `
tools:
  - {name: who, description: Asks., http: {backend: erp}}
  - {name: order, description: Orders., http: {backend: erp, method: POST}}
  - {name: ping, description: Answers., result: pong}
`

func tellCaller(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get(wire.HeaderTenant))
}

func TestS10_ACallReachesThePrimaryTenantsBackendWithItsOwnCredential(t *testing.T) {
	server := serveREST(t, whoAmI, tellCaller)
	expectOutcomes(t, server.Connect("main", "demo"), []outcome{{"main", "who", "", "/main/ key/main"}})
	expectOutcomes(t, server.Connect("demo", "main"), []outcome{{"demo", "who", "", "/demo/ key/demo"}})
}

func TestAMissingValueFailsOnlyItsToolsUntilItIsAdded(t *testing.T) {
	backend, program := restBackend(t, tellCaller), restProgram(t, whoAmI)
	server := apptest.Start(t, apptest.Snapshot(program, apptest.Tenant("main", "url", backend)))
	chat := server.Connect("main")
	chat.Fail("who", "", `tenant "main" has no value "secretToken"`, "spec.values")
	chat.Call("ping", "")
	server.Load(apptest.Snapshot(program, restTenant("main", backend)))
	expectOutcomes(t, chat, []outcome{{"after it is added", "who", "", "/main/ key/main"}})
}

func TestTheModelIsWarnedOnlyIfTheWorkMayHaveBeenDone(t *testing.T) {
	const warning = "may have been carried out"
	var arrived atomic.Int32
	backend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer backend.Close()
	chat := apptest.Start(t, apptest.Snapshot(restProgram(t, whoAmI), restTenant("main", backend.URL))).Connect("main")
	if chat.Fail("order", "", "gave no answer", warning); arrived.Load() != 1 {
		t.Errorf("the order arrived %d times", arrived.Load())
	}
	backend.Close()
	if text := chat.Fail("order", "", "connection refused"); strings.Contains(text, warning) || strings.Contains(text, "127.0.0.1") {
		t.Errorf("a backend that is down gives: %s", text)
	}
}

func TestOnlyAReadOnlyToolIsSentAgainOnAKeptConnectionThatCloses(t *testing.T) {
	var drop atomic.Bool
	chat := serveREST(t, whoAmI+`  - {name: read, description: Asks., annotations: {readOnlyHint: true}, http: {backend: erp}}`,
		func(http.ResponseWriter, *http.Request) {
			if drop.Swap(false) {
				panic(http.ErrAbortHandler)
			}
		}).Connect("main")
	chat.Call("who", "")
	drop.Store(true)
	chat.Call("read", "")
	drop.Store(true)
	chat.Fail("who", "", "closed before the answer")
}

func TestATimeoutEndsTheRequest(t *testing.T) {
	chat := serveREST(t, `
tools:
  - {name: silent, description: Waits., timeout: 50ms, http: {backend: erp}}
  - {name: stalled, description: Waits., timeout: 50ms, http: {backend: erp, path: start}}
  - {name: export, description: Waits., timeout: 50ms, http: {backend: erp, path: start, saveAs: {}}}
`, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "start") {
			fmt.Fprint(w, "start")
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}).Connect("main")
	for _, tool := range []string{"silent", "stalled", "export"} {
		chat.Fail(tool, "", "timeout of 50ms")
	}
}
