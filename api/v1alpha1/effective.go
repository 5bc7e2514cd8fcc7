package v1alpha1

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TokenKey is the key of the token in the Secret that the operator generates.
const TokenKey = "token"

// EffectiveID is the id that EVA sends for this tenant.
func (t *McpTenant) EffectiveID() string { return cmp.Or(t.Spec.ID, t.Name) }

// EffectiveName is the name that EVA shows for this tenant.
func (t *McpTenant) EffectiveName() string { return cmp.Or(t.Spec.DisplayName, t.EffectiveID()) }

// TokenSecret is where the server's tokens are: in the Secret that it names, or the generated one.
func (s *McpServer) TokenSecret() TokenSecretRef {
	if named := s.Spec.Auth.TokenSecretRef; named != nil {
		return TokenSecretRef{Name: named.Name, Key: cmp.Or(named.Key, TokenKey)}
	}
	return TokenSecretRef{Name: s.Name + "-token", Key: TokenKey}
}

// ServiceOrigin is the server's address within the cluster.
func (s *McpServer) ServiceOrigin() string { return "http://" + s.Name + "." + s.Namespace + ".svc" }

// Address is the public host and path, which has no trailing slash. It is zero for a server that is not published.
func (s *McpServerSpec) Address() Address {
	var address Address
	switch {
	case s.Ingress != nil:
		address = s.Ingress.Address
	case s.HTTPRoute != nil:
		address = s.HTTPRoute.Address
	}
	address.Path = strings.TrimRight(address.Path, "/")
	return address
}

// EffectiveFiles is spec.files with every default filled in, since a tool can turn files on without it.
// Exactly one of Volume and S3 is set.
func (s *McpServerSpec) EffectiveFiles() Files {
	files := *cmp.Or(s.Files, &Files{}).DeepCopy()
	files.MaxSize = cmp.Or(files.MaxSize, new(resource.MustParse("2Gi")))
	files.TTL = cmp.Or(files.TTL, &metav1.Duration{Duration: 24 * time.Hour})
	if files.S3 == nil {
		files.Volume = cmp.Or(files.Volume, &Volume{})
		files.Volume.Size = cmp.Or(files.Volume.Size, new(resource.MustParse("10Gi")))
		files.Volume.AccessMode = cmp.Or(files.Volume.AccessMode, corev1.ReadWriteOnce)
	}
	return files
}

// EffectiveTimeout is the tool's timeout, whose default depends on its kind.
func (t *Tool) EffectiveTimeout() time.Duration {
	switch {
	case t.Timeout != nil:
		return t.Timeout.Duration
	case t.Job != nil:
		return 24 * time.Hour
	default:
		return time.Minute
	}
}
