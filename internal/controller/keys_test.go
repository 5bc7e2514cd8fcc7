package controller_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/seal"
)

func (w *world) keysStatus() v1alpha1.KeysStatus {
	return *get(w, "s", &v1alpha1.McpServer{}).Status.Keys
}

func TestANewKeySealsOnlyOnceEveryPodHasIt(t *testing.T) {
	w := serving(t, twoTenants, whoami, "replicas: 2")
	quick, slow := w.pods()[0], w.pods()[1]
	before, _ := w.as("main").open(quick)
	old := w.snapshot().Keys[0]
	anyPodServesAnySession := func() {
		t.Helper()
		for _, pair := range [][2]string{{quick, slow}, {slow, quick}} {
			opened, _ := w.as("main").open(pair[0])
			w.must(mentions(opened.whoami(pair[1]), []string{said("main")}))
			w.must(mentions(before.whoami(pair[1]), []string{said("main")}))
		}
	}

	w.node.Hold(slow, true)
	w.annotate(v1alpha1.RotateKeysAnnotation, "2027")
	w.await(v1alpha1.ReasonProgressing, "staged")
	w.whileStopped(func() {})
	w.tenant("marker", "")
	w.until("the quick pod has a later snapshot", func() bool {
		return mentions(w.as("marker").whoami(quick), []string{said("marker")}) == nil
	})
	if keys := w.snapshot().Keys; len(keys) != 2 || !cmp.Equal(keys[0], old) {
		t.Fatalf("the ring has %d keys, and the new one seals before every pod has it", len(keys))
	}
	anyPodServesAnySession()

	w.node.Hold(slow, false)
	w.until("the rotation is complete", func() bool {
		anyPodServesAnySession()
		return w.keysStatus().Rotation == "2027"
	})
	w.await(v1alpha1.ReasonServing)
	anyPodServesAnySession()
	if keys := w.snapshot().Keys; len(keys) != 2 || !cmp.Equal(keys[1], old) {
		t.Errorf("the ring has %d keys, and the old one is not the second", len(keys))
	}
}

func TestAnOldKeyIsKeptWhileItsLinksMayLive(t *testing.T) {
	w := serving(t, twoTenants, fileTool, "files: {ttl: 2400h}")
	daysAgo := func(days int) seal.Key { return seal.NewKey(time.Now().AddDate(0, 0, -days)) }
	// The second stopped sealing 90 days ago, within the 100 that a link lasts, and the third 200 days ago.
	ring := seal.Keys{daysAgo(90), daysAgo(200), daysAgo(300)}
	encoded, err := ring.Encode()
	w.must(err)
	w.secret("s-keys", "keys.json", string(encoded))
	w.until("only the third key is dropped", func() bool { return cmp.Equal(w.snapshot().Keys, ring[:2]) })
}

func TestRevokingTheKeysEndsEverySession(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	before, _ := w.as("main").open(w.pods()[0])
	w.annotate(v1alpha1.RevokeKeysAnnotation, "leak")
	before.gets("HTTP 404")
	after, _ := w.as("main").open(w.pods()[0])
	w.whileStopped(func() { w.tenant("marker", "") })
	w.as("marker").gets(said("marker"))
	after.gets(said("main"))
}

func TestALostKeyRingComesBackFromTheSnapshot(t *testing.T) {
	for name, lose := range map[string]func(*world){
		"deleted": func(w *world) { w.remove("s-keys", &corev1.Secret{}) },
		"damaged": func(w *world) { w.secret("s-keys", "keys.json", "{") },
	} {
		t.Run(name, func(t *testing.T) {
			w := serving(t, twoTenants, whoami)
			keys := get(w, "s-keys", &corev1.Secret{}).Data
			w.whileStopped(func() { lose(w) })
			w.awaitEvent(corev1.EventTypeWarning, "KeysRestored")
			if !cmp.Equal(keys, get(w, "s-keys", &corev1.Secret{}).Data) {
				t.Error("the keys have changed")
			}
		})
	}
}

func TestAKeyRingWithNoCopyIsReplacedOnlyIfDeletedAndLoudly(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	w.whileStopped(func() {
		w.remove("s-snapshot", &corev1.Secret{})
		w.secret("s-keys", "keys.json", "{")
	})
	w.await(v1alpha1.ReasonKeysDamaged, "s-keys", "backup")
	w.remove("s-keys", &corev1.Secret{})
	w.awaitEvent(corev1.EventTypeWarning, "KeysRegenerated")
	w.await(v1alpha1.ReasonServing)
	w.as("main").gets(said("main"))
}

func TestRestoringTheKeysSwallowsNoRevocation(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	before, _ := w.as("main").open(w.pods()[0])
	w.whileStopped(func() {
		w.remove("s-keys", &corev1.Secret{})
		w.annotate(v1alpha1.RevokeKeysAnnotation, "leak")
	})
	before.gets("HTTP 404")
}
