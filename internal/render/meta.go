package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
)

// Labels of every object that the operator makes.
const (
	NameLabel      = "app.kubernetes.io/name"
	InstanceLabel  = "app.kubernetes.io/instance"
	ComponentLabel = "app.kubernetes.io/component"
	ManagedByLabel = "app.kubernetes.io/managed-by"

	// Manager is the operator's name: in ManagedByLabel, in its own pods' NameLabel, and as a field manager.
	Manager = "evamcp-operator"
	appName = "evamcp"
)

// Component tells a server's kinds of pod and object apart.
type Component string

// The components. Only pods of ComponentServer are behind the Service.
const (
	ComponentServer Component = "server"
	ComponentPeers  Component = "peers"
	ComponentJob    Component = "job"
)

// KeysName is the name of the Secret that holds a server's key ring.
func KeysName(server *v1alpha1.McpServer) string { return server.Name + "-keys" }

// SnapshotName is the name of the Secret that a server's pods mount.
func SnapshotName(server *v1alpha1.McpServer) string { return server.Name + "-snapshot" }

// LastGoodName is the name of the Secret that holds the last spec that could be served.
func LastGoodName(server *v1alpha1.McpServer) string { return server.Name + "-last-good" }

// ClaimName is the name of the claim that the operator makes for a server's files.
func ClaimName(server *v1alpha1.McpServer) string { return server.Name + "-files" }

// CABundleName is the name of the Secret that holds Defaults.CABundle for a server's pods.
func CABundleName(server *v1alpha1.McpServer) string { return server.Name + "-ca-bundle" }

func peersName(server *v1alpha1.McpServer) string { return server.Name + "-peers" }

// Selector matches the pods of one component of a server.
func Selector(server *v1alpha1.McpServer, component Component) map[string]string {
	return map[string]string{NameLabel: appName, InstanceLabel: server.Name, ComponentLabel: string(component)}
}

// Labels are the labels of one component's objects.
func Labels(server *v1alpha1.McpServer, component Component) map[string]string {
	return merged(Selector(server, component), map[string]string{ManagedByLabel: Manager})
}

// Meta is the metadata of an object that is deleted with its server.
func Meta(server *v1alpha1.McpServer, name string, component Component) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: server.Namespace, Labels: Labels(server, component),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(server, v1alpha1.GroupVersion.WithKind("McpServer"))},
	}
}

// keptMeta is the metadata of an object that outlives its server. Argo CD can take an object with
// an instance label and no owner for a leftover of the Application of that name, so it is told not to.
func keptMeta(server *v1alpha1.McpServer, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: server.Namespace, Labels: Labels(server, ComponentServer),
		Annotations: map[string]string{
			"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
			"argocd.argoproj.io/sync-options":    "Prune=false,Delete=false",
		},
	}
}

// IsGenerated reports whether the operator made an object.
func IsGenerated(object metav1.Object) bool { return object.GetLabels()[ManagedByLabel] == Manager }

func serverSelector(server *v1alpha1.McpServer) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: Selector(server, ComponentServer)}
}

// merged returns the entries of all the maps. A later one wins.
func merged(all ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, entries := range all {
		maps.Copy(result, entries)
	}
	return result
}

// Digest is a short name for a value's contents.
func Digest[T any](value T) string {
	// Kubernetes' objects always encode.
	text, _ := json.Marshal(value)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}
