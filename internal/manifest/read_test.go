package manifest_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/manifest"
)

const (
	tenantHead = "apiVersion: evamcp.dev/v1alpha1\nkind: McpTenant\n"
	serverHead = "apiVersion: evamcp.dev/v1alpha1\nkind: McpServer\nmetadata: {name: s}\n"
	secretHead = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	mainYAML   = tenantHead + "metadata:\n  name: main\nspec:\n  displayName: Основной\n"
	demoYAML   = tenantHead + "metadata:\n  name: demo\nspec:\n  displayName: Демо\n"
	mainJSON   = `{"apiVersion": "evamcp.dev/v1alpha1", "kind": "McpTenant", "metadata": {"name": "main"}, "spec": {"displayName": "Основной"}}`
	demoJSON   = `{"apiVersion": "evamcp.dev\/v1alpha1", "kind": "McpTenant", "metadata": {"name": "demo"}, "spec": {"displayName": "\u0414емо"}}`
	clean      = mainYAML + "---\n" + demoYAML
)

func parse(text string) (manifest.Contents, manifest.Problems) {
	contents := manifest.Parse(manifest.File{Name: "f.yaml", Data: []byte(text)})[0]
	problems := slices.Clone(contents.Problems)
	for _, resource := range contents.Resources {
		problems = append(problems, resource.Refusals...)
	}
	return contents, problems.Sorted()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func indent(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func TestFilesAsPeopleSaveThemReadLikeACleanOne(t *testing.T) {
	for name, text := range map[string]string{
		"clean":                        clean,
		"CRLF":                         strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte order mark":            "\ufeff---\n" + clean,
		"UTF-16, as PowerShell writes": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"no last line break":           strings.TrimSpace(clean),
		"a last line of 4096 bytes":    strings.TrimSuffix(clean, "  displayName: Демо\n") + fmt.Sprintf("%-4092s", "  displayName: Демо"),
		"comments and empty documents": "# top\n---\n---\n# none\n--- # next\n" + clean + "---\n\n---\nnull\n---",
		"end markers":                  mainYAML + "...\n# next\n---\n" + demoYAML + "...\n",
		"JSON values in a row":         mainJSON + "\n" + demoJSON + "\n",
		"JSON between separators":      mainJSON + "\n---\n" + demoJSON,
		"JSON indented with tabs":      strings.ReplaceAll(mainJSON+demoJSON, ", ", ",\n\t"),
		"a JSON List":                  `{"apiVersion": "v1", "kind": "List", "items": [` + mainJSON + "," + demoJSON + "]}",
		"a YAML List":                  "apiVersion: v1\nkind: List\nitems:\n" + indent(mainYAML) + indent(demoYAML),
		"a typed list without kinds": "apiVersion: evamcp.dev/v1alpha1\nkind: McpTenantList\nitems:\n" +
			strings.ReplaceAll(indent(mainYAML)+indent(demoYAML), strings.ReplaceAll(tenantHead, "\n", "\n  "), ""),
		"anchors and merges": "apiVersion: v1\nkind: List\nitems:\n- &t " + mainJSON + "\n- <<: *t\n  metadata: {name: demo}\n  spec: {displayName: Демо}\n",
		"other kinds":        "apiVersion: apps/v1\nkind: Deployment\n---\n" + clean + "---\napiVersion: kagent.dev/v1alpha1\nkind: McpServer\n---\napiVersion: evamcp.dev/v1alpha1\nkind: McpJob\n",
		"kubectl get's output": tenantHead + `metadata:
  name: main
  namespace: team
  uid: 0b9d6f5e-3c1e-4d0a-9d3a-0c6f7a1b2c3d
  resourceVersion: "812"
  generation: 3
  creationTimestamp: "2026-05-01T10:00:00Z"
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {f:spec: {}}}]
spec: {displayName: Основной}
status: {observedGeneration: 3, fromALaterRelease: true}
---
` + demoYAML,
	} {
		t.Run(name, func(t *testing.T) {
			contents, problems := parse(text)
			var got []string
			for _, resource := range contents.Resources {
				if tenant, ok := resource.Object.(*v1alpha1.McpTenant); ok {
					got = append(got, tenant.Name+"="+tenant.Spec.DisplayName)
				}
			}
			if want := []string{"main=Основной", "demo=Демо"}; !slices.Equal(got, want) || len(problems) > 0 {
				t.Errorf("got %q, want %q\n%s", got, want, problems)
			}
		})
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const tool = "spec:\n  tools:\n    - name: t\n      description: d\n      result: 1\n"
	for _, c := range []struct {
		name, text string
		want       []string
	}{
		{"windows-1251", must(charmap.Windows1251.NewEncoder().String(clean)), []string{"6: error: the file is not UTF-8"}},
		{"a tab in a later document", mainYAML + "---\nmetadata:\n\tname: x\n", []string{"9: error: not valid YAML: found character that cannot start any token; indent with spaces"}},
		{"text after the separator", mainYAML + "--- x\n", []string{"7: error: only a comment may follow ---"}},
		{"a forgotten separator", mainYAML + demoYAML, []string{"7: error: a second object starts in the same document"}},
		{"a repeated field", mainYAML + "  displayName: x\n", []string{`7: warning: "displayName" is written twice`}},
		{"broken JSON after good", mainJSON + "\n" + `{"kind": `, []string{"2: error: not valid JSON: unexpected end"}},
		{"a comment in JSON", "{\n  \"kind\": \"List\",\n  // note\n  \"items\": []\n}\n", []string{"3: error: not valid JSON: invalid character '/'"}},
		{"lines that end in CR", strings.ReplaceAll(clean, "\n", "\r"), []string{"1: error: lines end in CR alone"}},
		{"an object after an end marker", mainYAML + "...\n# next\n" + demoYAML, []string{"7: error: kubectl reads nothing after ..."}},
		{"a no-break space", mainYAML + "  id:\u00a0a\n  suspended: true\n", []string{`7: warning: this line holds the invisible character "\u00a0"`, "8: error: not valid YAML"}},
		{"a boolean in quotes", mainYAML + "  suspended: 'true'\n", []string{"7: error: McpTenant/main: spec.suspended: must be true or false, without quotes"}},
		{"a word in place of a list", mainYAML + "  denyTools: create\n", []string{"7: error: McpTenant/main: spec.denyTools: must be a list"}},
		{"a bare list", "- a\n", []string{"1: error: this is not a Kubernetes object"}},
		{"no kind", "# c\napiVersion: v1\n", []string{"2: error: apiVersion or kind is not set"}},
		{"a misspelt kind", strings.Replace(mainYAML, "McpTenant", "MCPTenant", 1), []string{`2: error: MCPTenant/main: kind: there is no kind "MCPTenant"; did you mean "McpTenant"?`}},
		{"a wrong version", strings.Replace(mainYAML, "v1alpha1", "v1", 1), []string{`1: error: McpTenant/main: apiVersion: "evamcp.dev/v1" is not served`}},
		{"no name", tenantHead, []string{"1: error: McpTenant/?: metadata.name: is required"}},
		{"a name that is a number", tenantHead + "metadata:\n  name: 007\n", []string{"4: error: McpTenant/?: metadata.name: must be text"}},
		{"a label that is a boolean", tenantHead + "metadata:\n  name: a\n  labels:\n    app.io/on: yes\n", []string{"6: error: McpTenant/a: metadata.labels.app.io/on: must be text"}},
		{"a misspelt field", mainYAML + "  suspend: true\n", []string{`7: error: McpTenant/main: spec.suspend: unknown field; did you mean "suspended"?`}},
		{"a field indented too little", mainYAML + "suspended: true\n", []string{"7: error: McpTenant/main: suspended: unknown field; indent it under spec"}},
		{"a field indented too much", serverHead + tool + "      replicas: 2\n", []string{"9: error: McpServer/s: spec.tools[0].replicas: unknown field; it belongs one level further out"}},
		{"a name in Russian", tenantHead + "metadata:\n  name: склад\n", []string{"4: error: McpTenant/склад: metadata.name: may hold only lower-case Latin letters"}},
		{"a tool's name in Russian", serverHead + strings.Replace(tool, "name: t", "name: отчёт", 1), []string{"6: error: McpServer/s: spec.tools[0].name: may hold only Latin letters"}},
		{"a time with no unit", serverHead + tool + "      timeout: 60\n", []string{"9: error: McpServer/s: spec.tools[0].timeout: must be a time with its unit"}},
		{"a size in MB", serverHead + tool + "  pod: {resources: {limits: {memory: 10MB}}}\n", []string{"9: error: McpServer/s: spec.pod.resources.limits.memory: is not a Kubernetes quantity"}},
		{"a template that was not rendered", mainYAML + "  id: {{ .Values.id }}\n", []string{"7: error: not valid YAML: invalid map key"}},
		{"an id that is a number", mainYAML + "  id: 42\n", []string{"7: error: McpTenant/main: spec.id: must be text"}},
		{"an item of a List", "apiVersion: v1\nkind: List\nitems:\n" + indent(mainYAML) + indent(demoYAML+"  id: а б\n"), []string{"16: error: McpTenant/demo: spec.id: an id travels in HTTP headers"}},
		{"a property that YAML takes for a boolean", serverHead + tool + "      inputSchema:\n        type: object\n        properties:\n          y: {type: number}\n", []string{`12: warning: kubectl reads y as a boolean; write "y"`}},
		{"schema, rule and spelling at once", serverHead + "spec:\n  replica: 2\n  auth: {mode: Off2}\n  publicBaseUrl: nowhere\n  tenants: {}\n", []string{
			`5: error: McpServer/s: spec.replica: unknown field; did you mean "replicas"?`,
			`6: error: McpServer/s: spec.auth.mode: Unsupported value: "Off2"`,
			"7: error: McpServer/s: spec.publicBaseUrl: must be a scheme and a host",
			"8: error: McpServer/s: spec.tenants.default: is required",
		}},
		{"plain text under data", secretHead + "data:\n  token: hunter2!\n", []string{"5: error: Secret/s: data.token: is not base64; put plain text under stringData"}},
		{"a number under stringData", secretHead + "stringData:\n  pin: 1234\n", []string{"5: error: Secret/s: stringData.pin: must be text"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, problems := parse(c.text)
			if !slices.EqualFunc(problems, c.want, func(p manifest.Problem, want string) bool { return strings.HasPrefix(p.String(), "f.yaml:"+want) }) {
				t.Errorf("got:\n%swant:\n%s", problems, strings.Join(c.want, "\n"))
			}
			if strings.Contains(problems.String(), "hunter2") {
				t.Error("a Secret's value is in a message")
			}
		})
	}
}

func TestObjectsGetTheCRDsDefaults(t *testing.T) {
	contents, problems := parse(serverHead + "spec:\n  replicas:\n  tools: [{name: t, description: d, result: 9007199254740993}]\n")
	server, ok := contents.Resources[0].Object.(*v1alpha1.McpServer)
	if !ok || len(problems) > 0 {
		t.Fatal(problems)
	}
	got := []any{*server.Spec.Replicas, server.Spec.Auth.Mode, string(must(json.Marshal(server.Spec.Tools[0].Result)))}
	if diff := cmp.Diff([]any{int32(1), v1alpha1.AuthToken, "9007199254740993"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestStringDataWinsOverData(t *testing.T) {
	contents, problems := parse(secretHead + "data: {a: MQ==, b: Mg==}\nstringData: {b: два}\n")
	secret, ok := contents.Resources[0].Object.(*corev1.Secret)
	if !ok {
		t.Fatal(problems)
	}
	if diff := cmp.Diff(map[string][]byte{"a": []byte("1"), "b": []byte("два")}, secret.Data); diff != "" {
		t.Error(diff)
	}
}

func TestLinesAreRightWhateverComesBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fillers := []string{"---\n", "\n", "# comment\n", "--- # comment\n", "---\n" + mainYAML + "---\n", "---\n" + mainJSON + "\n---\n"}
	for range 200 {
		var before strings.Builder
		for range random.IntN(8) {
			before.WriteString(fillers[random.IntN(len(fillers))])
		}
		text := before.String() + demoYAML + "  wrong: 1\n"
		want := strings.Count(text, "\n")
		if random.IntN(2) == 0 {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if _, problems := parse(text); len(problems) != 1 || problems[0].Line != want {
			t.Fatalf("want one problem on line %d of:\n%s\ngot:\n%s", want, text, problems)
		}
	}
}

func TestFoldersAreListedAsKubectlListsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.yml", "d/a.yaml", "d/c.json", "d/README.md", "d/a.yaml~", "d/.#a.yaml", "d/..data/a.yaml", "d/inner/e.yaml"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for want, paths := range map[string]manifest.Paths{
		"d/a.yaml d/b.yml d/c.json":                {Names: []string{"d", "./d/b.yml"}},
		"d/a.yaml d/b.yml d/c.json d/inner/e.yaml": {Names: []string{"d"}, Recursive: true},
		"d/README.md -":                            {Names: []string{"d/README.md", "-"}},
	} {
		if got := strings.Join(must(paths.List()), " "); got != want {
			t.Errorf("%v: got %s, want %s", paths, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, mainJSON + demoJSON, secretHead + "data: {a: b}", serverHead + "spec: &a {tools: [{<<: {x: 1}}], x: 1, x: 2}", "kind: List\napiVersion: v1\nitems: [1, {}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		contents, _ := parse(text)
		_, problems := manifest.NewSet([]manifest.Contents{contents}, "").Judge()
		for _, problem := range problems {
			if problem.Line < 1 || problem.Message == "" {
				t.Errorf("a problem has no line or message: %+v", problem)
			}
		}
		for _, resource := range contents.Resources {
			if resource.Object == nil && len(resource.Refusals) == 0 {
				t.Errorf("%v was dropped with no reason", resource.Key)
			}
		}
	})
}
