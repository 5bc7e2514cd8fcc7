package v1alpha1_test

import (
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
)

func jobAt(submittedAt string) string {
	return resource("McpJob", "j", "server: s, tenantUID: u, tool: t, signature: x, jobID: abcdefghijklmnop0123456789ab, submittedAt: '"+submittedAt+"'")
}

// One object that cannot be decoded fails the operator's whole list, and so stops it in every namespace.
func TestWhateverIsAcceptedCanBeDecoded(t *testing.T) {
	memory := func(quantity string) string { return "{limits: {memory: '" + quantity + "'}}" }
	tests := []struct {
		name, manifest string
		accepted       bool
	}{
		{"a quantity with an exponent", server("pod: {resources: " + memory("129e6") + "}"), true},
		{"a quantity with a unit", server("pod: {resources: " + memory("1.5Ei") + "}"), true},
		{"a fraction in an exponent", server("pod: {resources: " + memory("1e1.5") + "}"), false},
		{"an exponent that overflows", tool("job: {run: [x], pod: {resources: " + memory("1e99999999999999999999") + "}}"), false},
		{"a volume's size", server("pod: {volumes: [{name: v, emptyDir: {sizeLimit: '1e.5'}}]}"), false},
		{"a limit beyond 32 bits", tenant("limits: {callsPerSecond: 3000000000}"), false},
		{"a pod's number beyond 32 bits", server("pod: {volumes: [{name: v, secret: {defaultMode: 3000000000}}]}"), false},
		{"replicas beyond 32 bits", server("replicas: 3000000000"), false},
		{"a number below 32 bits", server("pod: {volumes: [{name: v, secret: {defaultMode: -3000000000}}]}"), false},
		{"a number beyond 64 bits", server("pod: {securityContext: {runAsUser: 10000000000000000000}}"), false},
		{"a time in microseconds", jobAt("2027-01-04T10:00:00.000000Z"), true},
		{"a time in seconds", jobAt("2027-01-04T10:00:00Z"), false},
		{"a time in lower case", jobAt("2027-01-04t10:00:00.000000z"), false},
		{"a day that does not exist", jobAt("2027-02-30T10:00:00.000000Z"), false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			namespace := cluster.Namespace(t)
			if err := cluster.TryApply(t, namespace, test.manifest); (err == nil) != test.accepted {
				t.Errorf("accepted: want %t, got %v", test.accepted, err)
			}
			list := func(into client.ObjectList) error {
				return cluster.List(t.Context(), into, client.InNamespace(namespace))
			}
			if err := errors.Join(list(&v1alpha1.McpServerList{}), list(&v1alpha1.McpTenantList{}), list(&v1alpha1.McpJobList{})); err != nil {
				t.Error(err)
			}
		})
	}
}
