//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/e2e/harness"
)

// It runs alone so that the times it reports mean something.
func TestChangesReachEveryReplicaWithNoRestart(t *testing.T) {
	n, server := deployReports(t)
	defer keepsPods(t, server)()
	each := replicasOf(t, server)
	load := lightLoad(t, server)
	defer load.stop()

	tenant := &v1alpha1.McpTenant{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
	patch := func(object client.Object, change string) func() error {
		return func() error {
			return n.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(change)))
		}
	}
	newTenantGets := func(status int) func() error { return each.answer(server, harness.Chat{Tenant: "new"}, status) }
	branches := []*harness.Session{
		server.Connect(harness.Chat{Tenant: "branch", Via: each[0]}), server.Connect(harness.Chat{Tenant: "branch", Via: each[1]}),
	}
	usesNewCredential := func() (err error) {
		for _, session := range branches {
			got, failed := harness.TryCall[report](session, "get_report", harness.Args{"period": "2026"})
			if got.Credential != "branch-2" {
				err = errors.Join(fmt.Errorf("the backend saw %+v", got), failed)
			}
		}
		return err
	}

	for _, step := range []struct {
		name           string
		change, served func() error
	}{
		{"adding a tenant", func() error { return n.Client.Create(t.Context(), tenant) }, newTenantGets(http.StatusOK)},
		{"suspending it", patch(tenant, `{"spec":{"suspended":true}}`), newTenantGets(http.StatusForbidden)},
		{"resuming it", patch(tenant, `{"spec":{"suspended":false}}`), newTenantGets(http.StatusOK)},
		{"deleting it", func() error { return n.Client.Delete(t.Context(), tenant) }, newTenantGets(http.StatusForbidden)},
		{
			"changing a Secret",
			patch(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "erp-branch"}}, `{"stringData":{"erpToken":"token-of-branch-2"}}`),
			usesNewCredential,
		},
	} {
		if step.served() == nil {
			t.Fatalf("%s would change nothing", step.name)
		}
		harness.Must(t, step.change())
		t.Logf("%s took %v to reach both replicas", step.name, harness.Eventually(t, step.name, step.served).Round(10*time.Millisecond))
	}
}
