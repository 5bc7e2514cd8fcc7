package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

func serverOf(t testing.TB, spec string) *v1alpha1.McpServer {
	t.Helper()
	server := new(v1alpha1.McpServer)
	server.Name, server.Namespace = "erp", "team"
	if err := yaml.UnmarshalStrict([]byte(spec), &server.Spec); err != nil {
		t.Fatal(err)
	}
	return server
}

func programOf(t testing.TB, server *v1alpha1.McpServer) *snapshot.Program {
	t.Helper()
	program, errs := Program(server)
	if len(errs) > 0 {
		t.Fatal(errs.ToAggregate())
	}
	return program
}

// expectErrors takes, for each error in order, its field and a fragment of its text.
func expectErrors(t *testing.T, spec string, want ...string) {
	t.Helper()
	program, errs := Program(serverOf(t, spec))
	if program != nil || len(errs) != len(want) {
		t.Fatalf("got %d errors, want %d: %v", len(errs), len(want), errs)
	}
	for i, err := range errs {
		if field, fragment, _ := strings.Cut(want[i], ": "); err.Field != field || !strings.Contains(err.Detail, fragment) {
			t.Errorf("got %s: %s\nwant %s", err.Field, err.Detail, want[i])
		}
	}
}

func TestEveryMistakeIsReportedAtOnceWithItsField(t *testing.T) {
	expectErrors(t, `
tenants: {default: main, selector: {matchExpressions: [{key: a, operator: Like}]}}
files: {s3: {endpoint: "https://s3.test", bucket: files, caBundle: "${tenant.values.ca}"}}
httpBackends:
  - {name: erp, baseUrl: "${args.url}", headers: {"X Key": a, X-Client: "${server.values.client}"}}
  - {name: crm, baseUrl: crm.test, caBundle: /etc/ca.pem, oauth2: {tokenUrl: "https://a.test", clientId: a, clientSecret: "${secret}"}}
tools:
  - {name: a, description: A., http: {backend: epr, path: "/${args.period}", query: {q: "${response.body}"}}}
  - {name: b, description: B., http: {backend: erp, json: {a: ["${1 +}"]}, form: {a: b}}}
  - {name: c, description: C., http: {backend: erp, saveAs: {name: "${response.body.name}"}}}
  - {name: d, description: " "}
`,
		"spec.files.s3.caBundle: tenant is not available",
		"spec.tenants.selector: Like",
		"spec.httpBackends[0].baseUrl: args is not available",
		"spec.httpBackends[0].headers[X Key]: a header's name",
		`spec.httpBackends[0].headers[X-Client]: no value "client"; add it to spec.values`,
		"spec.httpBackends[1].baseUrl: not an http or https URL",
		"spec.httpBackends[1].caBundle: holds no certificate",
		"spec.httpBackends[1].oauth2.clientSecret: undeclared reference to 'secret'",
		`spec.tools[0].http.path: args has no field "period"`,
		"spec.tools[0].http.query[q]: response is not available",
		`spec.tools[0].http.backend: no backend "epr"`,
		"spec.tools[1].http.json.a[0]: Syntax error",
		"spec.tools[1].http: at most one of json, form",
		"spec.tools[1].http.method: a GET request has no body",
		`spec.tools[2].http.saveAs.name: response has no field "body"`,
		"spec.tools[3]: set one of result",
		"spec.tools[3].description: say what the tool does",
	)
}

func TestS14_ADeclaredToolThatBreaksR1OrF1IsRefused(t *testing.T) {
	expectErrors(t, `
tools:
  - name: a
    description: A.
    result: ok
    inputSchema:
      properties: {apiKey: {}, max_tokens: {}, pageToken: {}, scan: {contentEncoding: base64}, tenant_id: {}}
`,
		"spec.tools[0].inputSchema.properties.apiKey: a credential (rule R1)",
		"spec.tools[0].inputSchema.properties.scan: list it in fileInputs",
		"spec.tools[0].inputSchema.properties.tenant_id: ${tenant.id}",
	)
}

func TestS16_NoDeclaredToolTakesEVAsNames(t *testing.T) {
	expectErrors(t, `tools: [{name: download_url, description: A., result: ok}]`, "spec.tools[0].name: EVA's own")
}

func TestS12_AServerWithoutTenantsCannotNameThem(t *testing.T) {
	expectErrors(t, `tools: [{name: a, description: A., acrossTenants: true, result: "${tenant.id}"}]`,
		"spec.tools[0].result: spec.tenants", "spec.tools[0].acrossTenants: spec.tenants")
}

func TestASchemaThatCannotWorkIsRefused(t *testing.T) {
	valid := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(valid, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		`{type: array}`:                                         "inputSchema.type: are an object",
		`{properties: {a: {type: text}}}`:                       "inputSchema: properties.a.type",
		`{properties: [a]}`:                                     "inputSchema: properties: got array",
		`{required: a}`:                                         "inputSchema: required: got string",
		`{properties: {a: {pattern: "(?=a)"}}}`:                 "inputSchema: not valid regex",
		`{properties: {a: {}}, required: [b]}`:                  `inputSchema: "b" is required`,
		`{properties: {a: {type: string, default: 7}}}`:         "inputSchema: default at #/properties/a",
		`{properties: {a: {$ref: "#/$defs/none"}}}`:             "inputSchema: not found",
		`{properties: {a: {$ref: "file://` + valid + `"}}}`:     "inputSchema: only to its own parts",
		`{properties: {a: {$ref: "https://example.invalid/"}}}`: "inputSchema: only to its own parts",
		`{properties: {document: {}}}`:                          "inputSchema.properties.document: adds this argument itself",
	} {
		t.Run(want, func(t *testing.T) {
			expectErrors(t, `tools: [{name: a, description: A., result: ok, fileInputs: [document], inputSchema: `+schema+`}]`, "spec.tools[0]."+want)
		})
	}
}

func TestFilesAreOnOnlyWhenSomethingUsesThem(t *testing.T) {
	const backend = "httpBackends: [{name: b, baseUrl: 'https://b.test'}]\n"
	defaults := &snapshot.Files{MaxSize: 2 << 30, TTL: 24 * time.Hour}
	for spec, want := range map[string]*snapshot.Files{
		backend + `tools: [{name: a, description: A., http: {backend: b}}]`:             nil,
		backend + `tools: [{name: a, description: A., http: {backend: b, saveAs: {}}}]`: defaults,
		`tools: [{name: a, description: A., result: ok, fileInputs: [document]}]`:       defaults,
		`upstreams: [{name: a, stdio: {command: [a]}, files: {outputs: true}}]`:         defaults,
		`files: {maxSize: 1Ki, ttl: 1h}`:                                                {MaxSize: 1024, TTL: time.Hour},
	} {
		if got := programOf(t, serverOf(t, spec)).Files; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v", spec, got)
		}
	}
}

func manyTools(n int) string {
	var spec strings.Builder
	spec.WriteString("tenants: {default: t0}\nhttpBackends: [{name: b, baseUrl: '${tenant.values.url}', headers: {X-Key: '${tenant.values.key}'}}]\ntools:\n")
	for i := range n {
		fmt.Fprintf(&spec, `- {name: t%d, description: A., http: {backend: b, path: "/r/${args.id}", query: {q: "${odata(args.q%[1]d)}"}},
   inputSchema: {properties: {id: {type: integer}, q%[1]d: {type: string}}, required: [id]}}`+"\n", i)
	}
	return spec.String()
}

func BenchmarkProgram(b *testing.B) {
	for _, n := range []int{50, 500} {
		server := serverOf(b, manyTools(n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				programOf(b, server)
			}
		})
	}
}

func TestUnusableS3SettingsAreSpecErrors(t *testing.T) {
	expectErrors(t, `files: {s3: {endpoint: "https://-s3.test", publicEndpoint: "https://s3.test/files", bucket: "s3://files", caBundle: /etc/ca.pem}}`,
		"spec.files.s3.bucket: give only the bucket's name",
		"spec.files.s3.endpoint: -s3.test",
		"spec.files.s3.publicEndpoint: no path",
		"spec.files.s3.caBundle: holds no certificate",
	)
}
