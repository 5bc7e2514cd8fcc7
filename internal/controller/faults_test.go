package controller_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"evamcp.dev/operator/api/v1alpha1"
)

// checkRevocation suspends demo and replaces the token, and expects main to get an answer still.
func (w *world) checkRevocation(answer string) {
	w.t.Helper()
	w.tenant("demo", "suspended: true")
	w.as("demo").gets("HTTP 403")
	withdrawn := w.as("main")
	w.secret("s-token", "token", "replacement")
	withdrawn.gets("HTTP 401")
	w.as("main").gets(answer)
}

func TestS9_RevocationGoesThroughWhileTheSpecIsInvalid(t *testing.T) {
	for name, lose := range map[string][]string{
		"after a restart":                        nil,
		"with the snapshot deleted":              {"s-snapshot"},
		"with the stored spec deleted":           {"s-last-good"},
		"with the key ring's Secret deleted too": {"s-last-good", "s-keys"},
	} {
		t.Run(name, func(t *testing.T) {
			w := serving(t, twoTenants, whoami)
			pods := w.pods()
			w.server(twoTenants, broken, "image: example.com/other")
			server := w.await(v1alpha1.ReasonInvalidSpec, "spec.tools[0].result", "last good")
			if !meta.IsStatusConditionTrue(server.Status.Conditions, v1alpha1.ConditionStalled) {
				t.Errorf("conditions: %v", server.Status.Conditions)
			}
			w.awaitEvent(corev1.EventTypeWarning, v1alpha1.ReasonInvalidSpec)
			w.whileStopped(func() {
				for _, name := range lose {
					w.remove(name, &corev1.Secret{})
				}
			})
			w.checkRevocation(said("main"))
			if !slices.Equal(pods, w.pods()) {
				t.Error("an invalid spec restarted the pods")
			}
			w.server(twoTenants, whoami)
			w.await(v1alpha1.ReasonServing)
		})
	}
}

func TestTheLastGoodSpecKeepsWhatItsToolsNeed(t *testing.T) {
	w := serving(t, twoTenants, `values: [{name: old, value: kept}], tools: [{name: whoami, description: d, result: "${server.values.old}"}]`)
	w.server("tenants: {default: main, selector: {matchExpressions: [{key: a, operator: Is}]}}", "values: [{name: new, value: x}]", "replicas: 2")
	w.await(v1alpha1.ReasonInvalidSpec, "spec.tenants.selector")
	w.remove("s", &appsv1.Deployment{})
	w.until("the Deployment is back, and scaled", func() bool { return len(w.pods()) == 2 && w.exists("s", &appsv1.Deployment{}) })
	w.checkRevocation(said("kept"))
}

func TestAServerThatWasNeverValidGetsNoPods(t *testing.T) {
	w := withoutPods(t)
	w.server(twoTenants, broken)
	if w.await(v1alpha1.ReasonInvalidSpec, "no pod is started"); w.exists("s", &appsv1.Deployment{}) {
		t.Error("there is a Deployment")
	}
}

// bulky stores a value that takes about 600 KB however it is compressed, and returns the spec of a tenant that has it.
func (w *world) bulky(name string, seed byte) string {
	noise := make([]byte, 600_000)
	_, err := rand.NewChaCha8([32]byte{seed}).Read(noise)
	w.must(err)
	w.secret(name, "v", base64.StdEncoding.EncodeToString(noise))
	return fmt.Sprintf("valuesFrom: [{secretRef: {name: %s}}]", name)
}

func TestS9_RevocationGoesThroughWhileTheSnapshotIsTooLarge(t *testing.T) {
	tests := map[string]func(w *world){
		"for a new tenant": func(w *world) {
			w.tenant("second", w.bulky("second", 2))
			w.awaitTenant("second", v1alpha1.ReasonNotServed)
		},
		"for a value that grew": func(w *world) { w.tenant("main", w.bulky("second", 2)) },
	}
	for name, grow := range tests {
		t.Run(name, func(t *testing.T) {
			w := serving(t, twoTenants, valueTool)
			w.tenant("main", "values: [{name: v, value: small}]")
			w.tenant("first", w.bulky("first", 1))
			w.awaitTenant("first", v1alpha1.ReasonActive)
			w.as("main").gets(said("small"))
			grow(w)
			w.await(v1alpha1.ReasonSnapshotTooLarge, "KiB", "split the tenants")
			w.whileStopped(func() {})
			w.checkRevocation(said("small"))
			w.remove("first", &v1alpha1.McpTenant{})
			w.await(v1alpha1.ReasonServing)
		})
	}
}

func TestToolsThatNeedTooMuchLeaveTheLastGoodOnesInService(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	w.tenant("first", w.bulky("first", 1))
	w.tenant("second", w.bulky("second", 2))
	w.server(twoTenants, valueTool)
	w.await(v1alpha1.ReasonSnapshotTooLarge)
	w.tenant("late", "")
	w.as("late").gets(said("late"))
}

func TestADamagedOrDeletedSnapshotIsWrittenAgain(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	pod, main := w.pods()[0], w.as("main")
	w.remove("s-snapshot", &corev1.Secret{})
	w.snapshot()
	w.whileStopped(func() {
		w.secret("s-snapshot", "snapshot.json.gz", "rubbish")
		w.patch(pod, &corev1.Pod{}, `{"metadata": {"annotations": {"example.com/poke": "1"}}}`)
		main.gets(said("main"))
	})
	w.snapshot()
	w.checkRevocation(said("main"))
	w.await(v1alpha1.ReasonServing)
}

func TestADeletedTokenIsWithdrawnAndReplaced(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	old := w.as("main")
	w.remove("s-token", &corev1.Secret{})
	old.gets("HTTP 401")
	w.as("main").gets(said("main"))
	w.awaitEvent(corev1.EventTypeWarning, "TokenGenerated")
}

func TestTwoTokensAreValidDuringARotation(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	old, next := w.as("main"), chat{world: w, tenant: "main", token: "next"}
	w.secret("s-token", "token", old.token+"\r\nnext\r\n")
	next.gets(said("main"))
	old.gets(said("main"))
	// Naming the generated Secret is the same as not naming it.
	w.server(twoTenants, whoami, "auth: {tokenSecretRef: {name: s-token}}")
	w.await(v1alpha1.ReasonServing)
	w.secret("s-token", "token", "next")
	old.gets("HTTP 401")
	next.gets(said("main"))
}

func TestGeneratedSecretsCannotBeNamed(t *testing.T) {
	w := serving(t, twoTenants, valueTool)
	w.tenant("demo", "values: [{name: v, valueFrom: {secretKeyRef: {name: s-keys, key: keys.json}}}]")
	w.awaitTenant("demo", v1alpha1.ReasonValuesMissing, "generated by the operator")
	w.namedServer("other", "pod: {volumes: [{name: v, secret: {secretName: s-snapshot}}]}")
	other := cluster.AwaitServer(t, w.namespace, "other", v1alpha1.ReasonInvalidSpec)
	w.must(mentions(readyMessage(other.Status.Conditions), []string{"spec.pod.volumes[0].secret.secretName"}))
}
