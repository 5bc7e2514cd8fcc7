//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/test/e2e/harness"
)

const suspend = `{"spec":{"suspended":true}}`

// reportsProblem returns a check that a pod has refused its mounted snapshot.
func reportsProblem(t *testing.T, pod corev1.Pod) func() error {
	admin := &http.Client{Transport: harness.Direct(harness.PortForward(t, pod, layout.AdminPort))}
	return func() error {
		response, err := admin.Get("http://pod:80" + layout.StatusPath)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var told snapshot.Report
		if err := json.NewDecoder(response.Body).Decode(&told); err != nil || !strings.Contains(told.Problem, "damaged") {
			return errors.Join(fmt.Errorf("it reports %+v", told), err)
		}
		return nil
	}
}

func TestServersOutliveTheOperatorAndACorruptSnapshot(t *testing.T) {
	n, server := deployReports(t)
	load := lightLoad(t, server)
	defer load.stop()
	startOperator := harness.StopOperator(t)

	n.Kubectl("delete", "pod", server.Pods()[0].Name, "--wait=false")
	defer keepsPods(t, server)()
	each := replicasOf(t, server)
	harness.Must(t, each.answer(server, asBranch, http.StatusOK)())

	n.Patch("mcptenant/branch", suspend)
	n.Patch("secret/reports-snapshot", fmt.Sprintf(`{"stringData":{%q:"not a snapshot"}}`, layout.SnapshotKey))
	for _, pod := range server.Pods() {
		n.Kubectl("annotate", "pod", pod.Name, "e2e/refresh=now")
		harness.Eventually(t, "the pod to meet the corrupt snapshot", reportsProblem(t, pod))
	}
	harness.Must(t, each.answer(server, asMain, http.StatusOK)())

	startOperator()
	harness.Eventually(t, "the suspension that was made meanwhile", each.answer(server, asBranch, http.StatusForbidden))
	n.WaitReady(server.Name)
}

func TestLostAnnotationIsWrittenAgain(t *testing.T) {
	t.Parallel()
	n, server := deployReports(t)
	each := replicasOf(t, server)
	before := n.WaitReady(server.Name).Status.SnapshotHash

	// An admission policy stands for whatever makes the operator's writes to pods fail.
	policy := harness.Manifests(t, "test/e2e/testdata/frozen-pods.yaml", "NAMESPACE", n.Name)
	harness.ApplyToCluster(t, policy)
	thaw := func() {
		n.Kubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", n.Name, "--ignore-not-found")
	}
	defer thaw()
	harness.Eventually(t, "the policy", func() error {
		if _, err := n.TryKubectl("annotate", "pod", server.Pods()[0].Name, "e2e/probe=1", "--dry-run=server"); err == nil {
			return errors.New("pods can still be annotated")
		}
		return nil
	})

	n.Patch("mcptenant/branch", suspend)
	hash := n.WaitStatus(server.Name, "to have a new snapshot", func(status v1alpha1.McpServerStatus) bool {
		return status.SnapshotHash != before
	}).Status.SnapshotHash
	thaw()

	harness.Eventually(t, "the suspension", each.answer(server, asBranch, http.StatusForbidden))
	wantEqual(t, "the snapshot in service", n.WaitReady(server.Name).Status.SnapshotHash, hash)
}

func waitWarning(t *testing.T, n *harness.Namespace, reason string) {
	t.Helper()
	harness.Eventually(t, "the warning "+reason, func() error {
		if warnings := n.Kubectl("events", "--for", "mcpserver/reports", "--types", "Warning"); !strings.Contains(warnings, reason) {
			return fmt.Errorf("the warnings are %q", warnings)
		}
		return nil
	})
}

func TestDeletedSecretsAreMadeAgain(t *testing.T) {
	t.Parallel()
	n, server := deployReports(t)
	defer keepsPods(t, server)()
	each := replicasOf(t, server)
	deleteAndAwait := func(name string) {
		n.Kubectl("delete", "secret", name, "--wait=false")
		harness.Eventually(t, "the Secret "+name, func() error { return n.Get(name, new(corev1.Secret)) })
		n.WaitReady(server.Name)
	}
	inSession := harness.Chat{Header: http.Header{"Mcp-Session-Id": {server.Connect(harness.Chat{Tenant: "main", NoStream: true}).ID()}}}

	t.Log("the snapshot and the keys are each restored from the other, and nobody notices")
	load := lightLoad(t, server)
	deleteAndAwait("reports-snapshot")
	deleteAndAwait("reports-keys")
	waitWarning(t, n, "KeysRestored")
	load.stop()

	t.Log("a new token replaces the old one")
	deleteAndAwait("reports-token")
	waitWarning(t, n, "TokenGenerated")
	harness.Eventually(t, "the old token's end", each.answer(server, asMain, http.StatusUnauthorized))
	server.Token = n.Token(server.Name)
	harness.Must(t, each.answer(server, inSession, http.StatusOK)())

	t.Log("revoking the keys ends the session")
	n.Kubectl("annotate", "mcpserver", server.Name, v1alpha1.RevokeKeysAnnotation+"=now")
	harness.Eventually(t, "the session's end", each.answer(server, inSession, http.StatusNotFound))
	harness.Must(t, getReport(server.Connect(asMain), "main", "new"))
}

// setTokens replaces a server's valid tokens.
func setTokens(n *harness.Namespace, server *harness.Server, tokens ...string) {
	n.Patch("secret/"+server.Name+"-token", fmt.Sprintf(`{"stringData":{"token":%q}}`, strings.Join(tokens, "\n")))
}

func TestRevocationGoesThroughWhileTheSpecCannotBeServed(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(*testing.T, *harness.Namespace){
		v1alpha1.ReasonInvalidSpec: func(_ *testing.T, n *harness.Namespace) {
			n.Patch("mcpserver/reports", `{"spec":{"tools":[{"name":"broken","description":"Ошибка.","result":"${nobody.knows}"}]}}`)
		},
		v1alpha1.ReasonSnapshotTooLarge: func(t *testing.T, n *harness.Namespace) {
			for _, name := range []string{"bulky-a", "bulky-b"} {
				addBulkyTenant(t, n, name)
			}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			n, server := deployReports(t)
			defer keepsPods(t, server)()
			each := replicasOf(t, server)
			spoil(t, n)
			n.WaitReason(server.Name, reason)

			n.Patch("mcptenant/branch", suspend)
			harness.Eventually(t, "the suspension", each.answer(server, asBranch, http.StatusForbidden))
			replacement := rand.Text()
			setTokens(n, server, replacement)
			harness.Eventually(t, "the withdrawal of the token", each.answer(server, asMain, http.StatusUnauthorized))

			server.Token = replacement
			harness.Must(t, getReport(server.Connect(asMain), "main", "the last good tools"))
			n.WaitReason(server.Name, reason)
		})
	}
}

// addBulkyTenant adds a tenant whose values fill well over half of a snapshot, however it is packed.
func addBulkyTenant(t *testing.T, n *harness.Namespace, name string) {
	noise := make([]byte, 600<<10)
	_, _ = rand.Read(noise)
	harness.Must(t, n.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		StringData: map[string]string{"erpUrl": backendService, "erpToken": base64.StdEncoding.EncodeToString(noise)},
	}))
	n.Apply(fmt.Sprintf(`{"apiVersion":"evamcp.dev/v1alpha1","kind":"McpTenant","metadata":{"name":%q},
		"spec":{"valuesFrom":[{"secretRef":{"name":%[1]q}}]}}`, name))
}

// keepOpening opens sessions again and again, each used on both replicas, which must therefore agree on keys and tokens.
func keepOpening(load *steadyLoad, server *harness.Server, each replicas, token string) {
	load.repeat(100*time.Millisecond, func(id string) error {
		session, err := server.TryConnect(harness.Chat{Tenant: "main", Token: token, Via: &alternating{replicas: each}})
		if err != nil {
			return err
		}
		return errors.Join(getReport(session, "main", id), session.Close())
	})
}

func TestRotationOfTokenAndKeysFailsNoCall(t *testing.T) {
	t.Parallel()
	n, server := deployReports(t)
	defer keepsPods(t, server)()
	each := replicasOf(t, server)
	old, next := harness.Chat{Tenant: "main", Token: server.Token}, harness.Chat{Tenant: "main", Token: rand.Text()}

	oldLoad := lightLoad(t, server)
	setTokens(n, server, old.Token, next.Token)
	harness.Eventually(t, "the new token", each.answer(server, next, http.StatusOK))
	load := newLoad(t)
	load.keepCalling(server, next, 25*time.Millisecond)
	keepOpening(load, server, each, next.Token)
	oldLoad.stop()
	setTokens(n, server, next.Token)
	harness.Eventually(t, "the old token's end", each.answer(server, old, http.StatusUnauthorized))

	for _, rotation := range []string{"first", "second"} {
		count := n.WaitReady(server.Name).Status.Keys.Count
		n.Kubectl("annotate", "--overwrite", "mcpserver", server.Name, v1alpha1.RotateKeysAnnotation+"="+rotation)
		rotated := n.WaitStatus(server.Name, "to rotate its keys", func(status v1alpha1.McpServerStatus) bool {
			return status.Keys.Rotation == rotation
		})
		wantEqual(t, "the number of keys", rotated.Status.Keys.Count, count+1)
	}
	n.WaitReady(server.Name)
	load.stop()
}
