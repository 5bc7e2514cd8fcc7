package compile

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
)

func serverWithTool(t *testing.T, tool string) *v1alpha1.McpServer {
	t.Helper()
	server := new(v1alpha1.McpServer)
	spec := "tenants: {default: main}\nvalues: [{name: key, valueFrom: {secretKeyRef: {name: s, key: k}}}]\n" +
		"tools: [{name: t, description: d, " + tool + "}]"
	if err := yaml.UnmarshalStrict([]byte(spec), &server.Spec); err != nil {
		t.Fatal(err)
	}
	return server
}

func TestMistakesInCommandsAndJobsHaveFieldPaths(t *testing.T) {
	for tool, want := range map[string]string{
		`command: {run: [p, "${args.x}"]}`:                       "command.run[1]",
		`command: {run: [p, "${server.values.key}"]}`:            "comes from a Secret",
		`command: {run: [p], env: [{name: A, value: "${"}]}`:     "command.env[0].value",
		`job: {run: [p, "${files.upload.path}"]}`:                "job.run[1]",
		`job: {run: [p], progressPattern: "("}`:                  "job.progressPattern",
		`job: {run: [p], progressPattern: "done"}`:               "in a group",
		`job: {run: [p]}, result: ok`:                            "tools[0].result",
		`job: {run: [p], upload: true}, acrossTenants: true`:     "tools[0].acrossTenants",
		`job: {run: [p], upload: true}, fileInputs: [a, upload]`: "fileInputs[1]",
	} {
		if _, errs := Program(serverWithTool(t, tool)); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%s: got %v, want %s", tool, errs, want)
		}
	}
}

func TestATenantsSecretInRunIsReportedOnThatTenant(t *testing.T) {
	server := serverWithTool(t, `job: {run: [p, "${tenant.values.a}"], env: [{name: B, value: "${tenant.values.b}"}]}`)
	program, errs := Program(server)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	tenant := func(name, plain string) v1alpha1.McpTenant {
		return v1alpha1.McpTenant{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.McpTenantSpec{
			Values: []v1alpha1.Value{{Name: plain, Value: "1"}}, ValuesFrom: []v1alpha1.ValuesSource{{SecretRef: &v1alpha1.ObjectRef{Name: "s"}}},
		}}
	}
	_, findings := Bind(Input{Server: server, Program: program, Tenants: []v1alpha1.McpTenant{tenant("main", "a"), tenant("other", "b")}, Lookup: everySecret{}})
	if got := findings.Tenants; got["main"].Message != "" || !strings.Contains(got["other"].Message, "may not come from a Secret") {
		t.Errorf("got %+v", got)
	}
}

type everySecret struct{ Lookup }

func (everySecret) Secret(string) (map[string]string, error) {
	return map[string]string{"a": "1", "b": "1"}, nil
}
