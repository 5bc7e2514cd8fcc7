// Package render turns a McpServer into Kubernetes objects. It is pure: it reads nothing and writes nothing.
package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

// Input is all that a server's objects depend on.
type Input struct {
	Settings
	Server  *v1alpha1.McpServer
	Program *snapshot.Program

	// Claim is the server's own claim, if the cluster has one. It stays mounted when the last file
	// tool goes, so that no pod restarts, and it is never asked to shrink.
	Claim *corev1.PersistentVolumeClaim
	// ContainersRunning is true while some pod runs a container upstream, whose port must stay closed.
	ContainersRunning bool
}

// Objects returns every object of a server but the three that hold generated contents: TokenSecret,
// KeysSecret and SnapshotSecret. Each comes after those that it relies on, so apply them in order.
func Objects(in Input) []client.Object {
	return slices.Concat(
		in.access(), in.caBundle(), in.services(), in.networkPolicy(), in.claim(),
		[]client.Object{in.deployment()}, in.budget(), in.route(),
	)
}
