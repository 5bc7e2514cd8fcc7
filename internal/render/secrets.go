package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

// Keys within the Secrets that the operator generates.
const (
	KeysKey     = "keys.json"
	LastGoodKey = "spec.json.gz"
	caBundleKey = "ca.crt"
)

// SnapshotLimit leaves room in the Secret for the new tokens and keys of a snapshot that can no longer grow.
const SnapshotLimit = corev1.MaxSecretSize - 8<<10

// GeneratesToken reports whether the server needs a TokenSecret.
func GeneratesToken(server *v1alpha1.McpServer) bool {
	return server.Spec.Auth.Mode != v1alpha1.AuthNone && server.Spec.Auth.TokenSecretRef == nil
}

// TokenSecret holds the tokens of a server that names no Secret of its own.
func TokenSecret(server *v1alpha1.McpServer, tokens []byte) *corev1.Secret {
	return secret(Meta(server, server.TokenSecret().Name, ComponentServer), v1alpha1.TokenKey, tokens)
}

// KeysSecret holds the key ring. That of a server with files is kept when the server is deleted, as
// the files are, so that their links work again when it is back.
func KeysSecret(server *v1alpha1.McpServer, keys []byte, hasFiles bool) *corev1.Secret {
	if hasFiles {
		return secret(keptMeta(server, KeysName(server)), KeysKey, keys)
	}
	return secret(Meta(server, KeysName(server), ComponentServer), KeysKey, keys)
}

// SnapshotSecret holds the encoded snapshot.
func SnapshotSecret(server *v1alpha1.McpServer, packed []byte) *corev1.Secret {
	return secret(Meta(server, SnapshotName(server), ComponentServer), layout.SnapshotKey, packed)
}

// LastGoodSecret holds the encoded spec that stays in service while a later one cannot be served.
func LastGoodSecret(server *v1alpha1.McpServer, packed []byte) *corev1.Secret {
	return secret(Meta(server, LastGoodName(server), ComponentServer), LastGoodKey, packed)
}

// caBundle is a Secret only so that the operator needs no right to write ConfigMaps.
func (in Input) caBundle() []client.Object {
	if in.Defaults.CABundle == "" {
		return nil
	}
	return []client.Object{secret(Meta(in.Server, CABundleName(in.Server), ComponentServer), caBundleKey, []byte(in.Defaults.CABundle))}
}

func secret(meta metav1.ObjectMeta, key string, contents []byte) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: meta,
		Type:       corev1.SecretTypeOpaque,
		Data:       map[string][]byte{key: contents},
	}
}
