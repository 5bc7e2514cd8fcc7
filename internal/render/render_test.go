package render_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func input(t *testing.T, text string) render.Input {
	t.Helper()
	var file struct {
		Defaults render.Defaults     `json:"defaults"`
		Server   *v1alpha1.McpServer `json:"server"`
	}
	must(t, yaml.UnmarshalStrict([]byte(text), &file))
	program, errs := compile.Program(file.Server)
	must(t, errs.ToAggregate())
	settings := render.Settings{RuntimeImage: "example.com/runtime:1", OperatorNamespace: "evamcp-system", Defaults: file.Defaults}
	return render.Input{Settings: settings, Server: file.Server, Program: program}
}

func withSpec(t *testing.T, spec string) render.Input {
	t.Helper()
	return input(t, "server: {metadata: {name: s, namespace: team}, spec: {"+spec+"}}")
}

func find[T client.Object](in render.Input) (found T) {
	for _, object := range render.Objects(in) {
		if match, is := object.(T); is {
			return match
		}
	}
	return found
}

func wantGolden(t *testing.T, golden, got string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(golden, []byte(got), 0o600))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("run with -update if this is intended:\n%s", diff)
	}
}

func TestGoldenFiles(t *testing.T) {
	for _, name := range []string{"minimal", "programs", "production"} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + name + ".yaml")
			must(t, err)
			in, got := input(t, string(text)), ""
			for _, object := range render.Objects(in) {
				document, err := yaml.Marshal(object)
				must(t, err)
				got += "---\n" + string(document)
			}
			wantGolden(t, "testdata/"+name+".golden.yaml", got)
			if diff := cmp.Diff(input(t, string(text)), in); diff != "" {
				t.Errorf("rendering changed its input:\n%s", diff)
			}
		})
	}
}

func TestOnlyPodSettingsAndTheFirstFileToolRestartPods(t *testing.T) {
	const fileTool = "tools: [{name: t, description: d, fileInputs: [f], result: ok}]"
	tests := []struct {
		name, before, after string
		restarts            bool
	}{
		{"a tool", "", "tools: [{name: t, description: d, timeout: 9h, result: ok}]", false},
		{"an upstream process", "", "upstreams: [{name: u, stdio: {command: [x]}}]", false},
		{"tenants, auth and values", "", "tenants: {default: a}, auth: {mode: None}, values: [{name: v}]", false},
		{"the address and replicas", "", "ingress: {host: a.b, path: /c}, replicas: 5, networkPolicy: {}", false},
		{"the first job tool", fileTool, "tools: [{name: t, description: d, job: {run: [x]}}]", false},
		{"a file store on S3", "", "files: {s3: {endpoint: 'https://s3', bucket: files}}", false},
		{"the first file tool", "", fileTool, true},
		{"the image", "", "image: other", true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			diff := cmp.Diff(find[*appsv1.Deployment](withSpec(t, test.before)).Spec.Template, find[*appsv1.Deployment](withSpec(t, test.after)).Spec.Template)
			if (diff != "") != test.restarts {
				t.Errorf("want a restart: %t; the template's changes: %s", test.restarts, diff)
			}
		})
	}
}

func TestAContainerUpstreamsPortIsClosedWithoutBeingAsked(t *testing.T) {
	in := withSpec(t, "upstreams: [{name: u, container: {image: i, port: 8000, path: /mcp}}]")
	open := map[int32]bool{}
	for _, rule := range find[*networkingv1.NetworkPolicy](in).Spec.Ingress {
		open[rule.Ports[0].Port.IntVal] = len(rule.From) == 0
	}
	if diff := cmp.Diff(map[int32]bool{layout.MCPPort: true, layout.AdminPort: true, layout.PeerPort: false}, open); diff != "" {
		t.Error(diff)
	}
	if mounts := find[*appsv1.Deployment](in).Spec.Template.Spec.InitContainers[0].VolumeMounts; len(mounts) > 0 {
		t.Errorf("the upstream mounts %v", mounts)
	}
}

func TestValidate(t *testing.T) {
	tests := []struct{ name, spec, field string }{
		{"a Secret of the user's is fine", "pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: own-token, key: k}}}]}", ""},
		{"so is a mount beside ours", "pod: {volumes: [{name: v}], volumeMounts: [{name: v, mountPath: /opt/evamcp-models}]}", ""},
		{"the server's own keys, before they exist", "pod: {env: [{name: A, valueFrom: {secretKeyRef: {name: s-keys, key: k}}}]}", "spec.pod.env[0].valueFrom.secretKeyRef.name"},
		{"its token in a projection", "pod: {volumes: [{name: v, projected: {sources: [{secret: {name: s-token}}]}}]}", "spec.pod.volumes[0].projected.sources[0].secret.name"},
		{"another server's Secret in a job", "tools: [{name: t, description: d, job: {run: [x], pod: {volumes: [{name: v, secret: {secretName: generated}}]}}}]", "spec.tools[0].job.pod.volumes[0].secret.secretName"},
		{"or in a container", "upstreams: [{name: u, container: {image: i, port: 1, path: /, envFrom: [{secretRef: {name: generated}}]}}]", "spec.upstreams[0].container.envFrom[0].secretRef.name"},
		{"a second mount of the snapshot", "pod: {volumeMounts: [{name: evamcp-snapshot, mountPath: /data}]}", "spec.pod.volumeMounts[0].name"},
		{"a volume with one of our names", "pod: {volumes: [{name: evamcp-files}]}", "spec.pod.volumes[0].name"},
		{"a mount over ours", "pod: {volumes: [{name: v}], volumeMounts: [{name: v, mountPath: var/lib/evamcp/files/}]}", "spec.pod.volumeMounts[0].mountPath"},
		{"one of our variables", "pod: {env: [{name: EVAMCP_HIDDEN_PATHS}]}", "spec.pod.env[0].name"},
		{"a Cyrillic label", "pod: {labels: {team: сканы}}", "spec.pod.labels"},
		{"a request above its limit", "pod: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}", "spec.pod.resources.requests[cpu]"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var fields []string
			for _, err := range render.Validate(withSpec(t, test.spec).Server, func(name string) bool { return name == "generated" }) {
				fields = append(fields, err.Field)
			}
			if got := strings.Join(fields, " "); got != test.field {
				t.Errorf("got errors at %q, want %q", got, test.field)
			}
		})
	}
}

func TestAnExistingClaimIsNeverAskedForTheImpossible(t *testing.T) {
	existing := find[*corev1.PersistentVolumeClaim](withSpec(t, "files: {volume: {size: 5Gi, storageClassName: nfs, accessMode: ReadWriteMany}}"))
	for spec, size := range map[string]string{
		"":          "5Gi",
		"files: {}": "5Gi",
		"files: {volume: {size: 1Gi, accessMode: ReadWriteMany}}":  "5Gi",
		"files: {volume: {size: 50Gi, accessMode: ReadWriteMany}}": "50Gi",
	} {
		in := withSpec(t, spec)
		in.Claim = existing
		got := find[*corev1.PersistentVolumeClaim](in).Spec
		if got.Resources.Requests.Storage().String() != size || *got.StorageClassName != "nfs" || !slices.Equal(got.AccessModes, existing.Spec.AccessModes) || in.Pinned() {
			t.Errorf("with %q, the claim is %+v", spec, got)
		}
	}
}

func TestParseDefaultsNamesTheMistake(t *testing.T) {
	for text, mention := range map[string]string{"proxy: {http: x}": `"http"`, "caBundle: /etc/ca.pem": "PEM text"} {
		if _, err := render.ParseDefaults([]byte(text)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s: got %v, want a mention of %s", text, err, mention)
		}
	}
}
