package openapi

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"evamcp.dev/operator/internal/manifest"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// load imports a document, and fails unless validate accepts the result.
func load(t *testing.T, document string) *Result {
	t.Helper()
	result, err := tryLoad(document)
	if err != nil {
		t.Fatal(err)
	}
	wantValid(t, result)
	return result
}

var besideFiles = fstest.MapFS{
	"parts/order.yaml": {Data: []byte("properties: {sum: {$ref: 'money.json#/Money'}}")},
	"parts/money.json": {Data: []byte(`{"Money": {"type": "number"}}`)},
}

func tryLoad(document string) (*Result, error) {
	parsed, err := Parse([]byte(document), besideFiles)
	if err != nil {
		return nil, err
	}
	return parsed.Import(Options{})
}

func wantValid(t *testing.T, result *Result) {
	t.Helper()
	written, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if servers, problems := manifest.NewSet(manifest.Parse(manifest.File{Name: "out.yaml", Data: written}), "").Judge(); len(servers) != 1 || len(problems) > 0 {
		t.Fatalf("validate says %v of:\n%.5000s", problems, written)
	}
}

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/erp.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSampleGivesTheGoldenFileHoweverItWasSaved(t *testing.T) {
	const golden = "testdata/erp.golden.yaml"
	clean := sample(t)
	tree, _ := new(parser).parse([]byte(clean))
	for name, document := range map[string]string{
		"clean":            clean,
		"from Windows":     "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"between markers":  "# comment\n---\n" + clean + "---\n",
		"as JSON":          string(tree.appendJSON(nil)),
		"as JSON with BOM": "\uFEFF" + string(tree.appendJSON(nil)),
	} {
		got, _ := load(t, document).YAML()
		if *update {
			if err := os.WriteFile(golden, got, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); string(got) != string(want) {
			t.Errorf("%s: %s", name, cmp.Diff(string(want), string(got)))
		}
	}
}

// v3 and v2 describe an API that has POST /x, with the fields given, and a second operation that always imports.
func v3(operation string, rest ...string) string {
	return "openapi: 3.1.0\npaths: {/x: {post: {" + operation + "}}, /ok: {get: {}}}\n" + strings.Join(rest, "\n")
}

func v2(operation string, rest ...string) string {
	return strings.Replace(v3(operation, rest...), "openapi: 3.1.0", "swagger: '2.0'", 1)
}

func body(mediaType, schema string) string {
	return "requestBody: {required: true, content: {'" + mediaType + "': {schema: " + schema + "}}}"
}

func field(schema string) string { return body(jsonType, "{properties: {a: "+schema+"}}") }

func scheme(definition string) string {
	return "security: [{s: [read]}]\ncomponents: {securitySchemes: {s: " + definition + "}}"
}

func TestTranslation(t *testing.T) {
	for name, test := range map[string]struct{ document, want string }{
		"a key in a header":             {v3("", scheme("{type: apiKey, in: header, name: X-Api-Key}")), `"headers":{"X-Api-Key":"${tenant.values.apiKey}"}`},
		"a key in the query":            {v3("", scheme("{type: apiKey, in: query, name: key}")), `"query":{"key":"${tenant.values.key}"}`},
		"a key in a cookie":             {v3("", scheme("{type: apiKey, in: cookie, name: sid}")), `"Cookie":"sid=${tenant.values.sid}"`},
		"client credentials":            {v3("", scheme("{type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}")), `"clientSecret":"${tenant.values.apiClientSecret}","scopes":["read"]`},
		"a relative token address":      {v3("", "servers: [{url: 'https://a.example/v1'}]", scheme("{type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}")), `"value":"https://a.example/token"`},
		"Swagger's basic scheme":        {v2("", "securityDefinitions: {s: {type: basic}}"), `"basicAuth":{"username":"${tenant.values.apiUsername}"`},
		"Swagger's address":             {v2("", "host: a.example:81\nbasePath: /v1\nschemes: [http]"), `"value":"http://a.example:81/v1"`},
		"an operation's own server":     {v3("servers: [{url: 'https://b.example'}]"), `{"name":"apiUrl_2","value":"https://b.example"}`},
		"a scheme that cannot be used":  {v3("security: [{s: []}]", "components: {securitySchemes: {s: {type: mutualTLS}}}"), `backends cannot use the type \"mutualtls\"`},
		"R1 a credential parameter":     {v3("parameters: [{name: access_token, in: query}]"), `"stringData":{"accessToken":"change-me"}`},
		"R1 a numeric tenant in a body": {v3(body(jsonType, "{properties: {tenant_id: {type: integer}}}")), `"tenant_id":"${int(tenant.values.tenantId)}"`},
		"R1 a nested tenant":            {v3(field("{properties: {tenantId: {}, b: {}}}")), `"a":{"type":"object","properties":{"b":{}},"additionalProperties":false}`},
		"R1 a nested required secret":   {v3(field("{properties: {password: {}}, required: [password]}")), `"part":"a","reason":"its field \"password\" is required, but it asks for a credential`},
		"a page token is an argument":   {v3("parameters: [{name: pageToken, in: query, schema: {type: string, format: byte}}]"), `"pageToken":{"type":"string"}`},
		"F1 base64 in JSON":             {v3(body(jsonType, "{properties: {fileData: {format: byte}}, required: [fileData]}")), `"fileData":"${files.file.base64}"`},
		"F1 a raw upload":               {v3(body("image/png", "{}")), `"headers":{"Content-Type":"image/png"},"body":"${files.file}"`},
		"F1 an upload in 3.1":           {v3(body(multipartType, "{properties: {f: {type: string, contentMediaType: application/octet-stream}}}")), `"multipart":{"f":"${files.f}"}`},
		"F1 an upload in Swagger":       {v2("parameters: [{name: f, in: formData, type: file}]"), `"multipart":{"f":"${files.f}"}`},
		"F2 a file reply in Swagger":    {v2("responses: {200: {schema: {type: file}}}"), `"saveAs":{}`},
		"JSON is preferred to a file":   {v3("responses: {200: {content: {application/pdf: {}, application/json: {}}}}"), `"method":"POST","path":"/x"}`},
		"an event stream":               {v3("responses: {200: {content: {text/event-stream: {}}}}"), `its reply is a stream of events`},
		"an XML body":                   {v3(body("application/xml", "{properties: {a: {}}}")), `its body is application/xml`},
		"a text body":                   {v3(body("text/plain", "{type: string}")), `"body":"${args.body}"`},
		"a list as the body":            {v2("parameters: [{name: b, in: body, required: true, schema: {items: {type: string}}}]"), `"json":"${args.body}"`},
		"a patch keeps its type":        {v3(body("application/merge-patch+json", "{type: object}")), `"Content-Type":"application/merge-patch+json"`},
		"Swagger's lists are joined":    {v2("parameters: [{name: in, in: query, type: array, items: {type: string}, collectionFormat: pipes}]"), `${args[\"in\"].join(\"|\")}`},
		"one name in two places":        {v3("parameters: [{name: a, in: query}], " + field("{}")), `"query":{"a":"${args.a}"},"json":{"a":"${args.a_2}"}`},
		"a single choice is a constant": {v3("parameters: [{name: v, in: query, required: true, schema: {enum: ['${x}']}}]"), `"query":{"v":"$${x}"}`},
		"a default is never sent":       {v3(field("{type: integer, default: 5}")), `"a":{"type":"integer","description":"Default: 5."}`},
		"large integers stay exact":     {v3(field("{maximum: 9007199254740993, exclusiveMaximum: true}")), `"exclusiveMaximum":9007199254740993`},
		"a pattern Go cannot read":      {v3(field("{type: string, pattern: '(?=a)'}")), `"a":{"type":"string"}`},
		"this or null":                  {v3(field("{anyOf: [{type: string}, {type: 'null'}]}")), `"a":{"type":["string","null"]}`},
		"oneOf":                         {v3(field("{oneOf: [{type: string}, {type: integer}]}")), `"a":{"anyOf":[{"type":"string"},{"type":"integer"}]}`},
		"allOf":                         {v3(field("{allOf: [{properties: {b: {type: string}}}, {properties: {b: {maxLength: 1}}, required: [b]}]}")), `{"b":{"type":"string","maxLength":1}},"required":["b"]`},
		"anchors and merges":            {"x: &base {type: string, maxLength: 1}\n" + v3(field("{<<: *base, maxLength: 2}")), `"a":{"type":"string","maxLength":2}`},
		"files beside the document":     {v3(field("{$ref: parts/order.yaml}")), `"sum":{"type":"number"}`},
		"a file outside its folder":     {v3(field("{$ref: ../secret.yaml}")), `only files in or below the document's folder are read`},
		"an address is never fetched":   {v3(field("{$ref: 'https://example.com/a.json'}")), `only files in or below the document's folder are read`},
		"a reference to nothing":        {v3(field("{$ref: '#/none'}")), `the $ref \"#/none\" names nothing`},
		"a reference to itself":         {v3("parameters: [{$ref: '#/loop'}]", "loop: {$ref: '#/loop'}"), `leads back to itself`},
		"what the compiler refuses":     {v3("parameters: [{name: Заголовок, in: header}]"), `would be refused: a header's name`},
		"a place that does not exist":   {v3("parameters: [{name: a, in: Query}, {name: b, in: url}]"), `"part":"b","reason":"it is in \"url\"`},
		"FastAPI's names":               {v3("operationId: add_item_x_post"), `"name":"add_item"`},
		"a title typed on a Mac":        {v3("", "info: {title: Уче\u0308т}"), `"name":"uchet"`},
		"a reserved name":               {v3("operationId: uploadUrl"), `"name":"upload_url_2"`},
		"a repeated key":                {v3("summary: a, summary: b"), `has the key \"summary\" twice`},
		"text stays text":               {v3(`summary: "a\n---\nkind: ${b}", parameters: [{name: "c\n---", in: cookie}]`), `"description":"a --- kind: ${b}"`},
	} {
		t.Run(name, func(t *testing.T) {
			if got, _ := json.Marshal(load(t, test.document)); !strings.Contains(string(got), test.want) {
				t.Errorf("want %s in %s", test.want, got)
			}
		})
	}
}

func TestSchemasThatFanOutStaySmall(t *testing.T) {
	const levels = 40
	for name, shape := range map[string]string{
		"objects": "{properties: {a: NEXT, b: NEXT, c: NEXT, d: NEXT, e: NEXT, f: NEXT, g: NEXT, h: {$ref: '#/s0'}}}",
		"choices": "{anyOf: [NEXT, NEXT, NEXT, {items: NEXT}]}",
		"merges":  "{allOf: [NEXT, NEXT, NEXT], properties: {a: NEXT}}",
	} {
		schemas := []string{fmt.Sprintf("s%d: {type: string}", levels)}
		for i := range levels {
			schemas = append(schemas, fmt.Sprintf("s%d: %s", i, strings.ReplaceAll(shape, "NEXT", fmt.Sprintf("{$ref: '#/s%d'}", i+1))))
		}
		if result := load(t, v3(field("{$ref: '#/s0'}"), schemas...)); result.Tools != 2 || len(result.Resources[0]) > 16<<10 {
			t.Errorf("%s: %d tools in %d bytes", name, result.Tools, len(result.Resources[0]))
		}
	}
}

func TestTooMuchIsReportedWithHowToChoose(t *testing.T) {
	document := func(operations int) string {
		var paths strings.Builder
		for i := range operations {
			fmt.Fprintf(&paths, "  /p%d: {get: {tags: [t%d], summary: %s}}\n", i, i%2, strings.Repeat("word ", 100))
		}
		return "openapi: 3.0.0\npaths:\n" + paths.String()
	}
	warnings := strings.Join(load(t, document(600)).Warnings, "\n")
	_, err := tryLoad(document(5000))
	for text, wants := range map[string][]string{
		warnings:        {"too much for a model", "--server-side", "--tag", "t0 (300), t1 (300)"},
		fmt.Sprint(err): {"5000 operations", "800 KiB", "--tag", "t0 (2500)"},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("want %q in: %s", want, text)
			}
		}
	}
}

func TestBadDocumentNamesTheCause(t *testing.T) {
	for document, want := range map[string]string{
		"":                           "not an API description",
		"<html></html>":              "not an API description",
		"openapi: 3.0.0":             "no operations",
		"openapi: \xcf\xf0":          "not UTF-8",
		"a: 1\nb: [\n":               "line 2",
		"a:\n\tb: 1":                 `near "a:\n\tb: 1"`,
		"a: &a [*a]":                 "contains itself",
		v3("") + "---\nopenapi: 3.0": "second YAML document",
	} {
		if _, err := tryLoad(document); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", document, err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(sample(f))
	for _, unusable := range []string{":/", "localhost:8080", "wss://erp.example.com", "https://"} {
		f.Add(`{"openapi":"3.1","servers":[{"url":"` + unusable + `"}],"paths":{"/":{"get":{}}}}`)
	}
	f.Add(v2("parameters: [{name: f, in: formData, type: file}]", "securityDefinitions: {s: {type: apiKey, name: k}}"))
	f.Add(`{"openapi":"3.1","paths":{"/{a}":{"get":{"parameters":[{"name":"a","in":"path","schema":{"enum":[1,"\ud83d\ude00"]}}]}}}}`)
	f.Fuzz(func(t *testing.T, document string) {
		if result, err := tryLoad(document); err == nil {
			wantValid(t, result)
		}
	})
}
