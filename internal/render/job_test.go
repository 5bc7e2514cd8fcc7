package render_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
)

func TestAJobIsBuiltFromItsTool(t *testing.T) {
	in := withSpec(t, `image: "ocr:5", pod: {imagePullSecrets: [{name: registry}], nodeSelector: {only: servers}},
		tools: [{name: t, description: d, timeout: 1h, job: {run: [p], retries: 2,
			pod: {runtimeClassName: nvidia, resources: {limits: {nvidia.com/gpu: 1}}}}}]`)
	owner := &v1alpha1.McpJob{ObjectMeta: metav1.ObjectMeta{Name: "s-id", Namespace: "team", UID: "1"}, Spec: v1alpha1.McpJobSpec{TenantUID: "2"}}
	got, err := yaml.Marshal(in.Job(in.Server, &in.Server.Spec.Tools[0], owner))
	must(t, err)
	wantGolden(t, "testdata/job.golden.yaml", string(got))
}
