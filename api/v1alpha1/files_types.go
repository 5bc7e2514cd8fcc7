package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Files configures the file store.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.volume) && has(self.s3))",message="set volume or s3, not both"
type Files struct {
	// MaxSize is the size of the largest file. A larger upload or reply is refused.
	// +optional
	// +kubebuilder:default="2Gi"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^(0*[1-9][0-9]{0,17}([.][0-9]+)?|0?[.]0*[1-9][0-9]*)([KMGTP]i|[kMGTP])?$')",message="must be a size above zero, such as 500Mi or 5Gi"
	MaxSize *resource.Quantity `json:"maxSize,omitempty"`
	// TTL is how long a file and its links last.
	// +optional
	// +kubebuilder:default="24h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a time above zero in ms, s, m or h, such as 90s or 1h30m"
	TTL *metav1.Duration `json:"ttl,omitempty"`
	// Volume keeps the files in a PersistentVolumeClaim, and is the default. The claim and the key ring
	// are kept when the server is deleted, and a new server of the same name takes both back.
	// +optional
	Volume *Volume `json:"volume,omitempty"`
	// S3 keeps the files in a bucket, which lets replicas spread over nodes.
	// +optional
	S3 *S3 `json:"s3,omitempty"`
}

// Volume is a PersistentVolumeClaim that holds the files.
type Volume struct {
	// Size is the size to claim. It can grow if the storage class allows that, and cannot shrink.
	// With claimName, give that claim's size: it sets the default of limits.storage.
	// +optional
	// +kubebuilder:default="10Gi"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^(0*[1-9][0-9]{0,17}([.][0-9]+)?|0?[.]0*[1-9][0-9]*)([KMGTP]i|[kMGTP])?$')",message="must be a size above zero, such as 500Mi or 5Gi"
	Size *resource.Quantity `json:"size,omitempty"`
	// StorageClassName is the class of the claim. The default is the cluster's. A claim's class cannot change.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
	// AccessMode is ReadWriteOnce, which keeps all replicas on the volume's node, or ReadWriteMany,
	// which lets them spread. A claim's mode cannot change.
	// +optional
	// +kubebuilder:default=ReadWriteOnce
	// +kubebuilder:validation:Enum=ReadWriteOnce;ReadWriteMany
	AccessMode corev1.PersistentVolumeAccessMode `json:"accessMode,omitempty"`
	// ClaimName names an existing claim to use, in place of the NAME-files that the operator creates.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ClaimName string `json:"claimName,omitempty"`
}

// S3 is a bucket that holds the files.
type S3 struct {
	// Endpoint is the address of the S3 service, such as https://s3.example.com.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+/?$') && isURL(self)",message="must be a scheme and a host with no path, such as https://s3.example.com; the bucket goes in bucket"
	Endpoint string `json:"endpoint"`
	// PublicEndpoint is the address at which EVA reaches the service, for pre-signed links. The default is endpoint.
	// +optional
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/?#@ ]+/?$') && isURL(self)",message="must be a scheme and a host with no path, such as https://s3.example.com"
	PublicEndpoint string `json:"publicEndpoint,omitempty"`
	// Region is the region of the bucket.
	// +optional
	Region string `json:"region,omitempty"`
	// Bucket is the name of an existing bucket.
	// +kubebuilder:validation:MinLength=1
	Bucket string `json:"bucket"`
	// CredentialsSecretName names a Secret with the keys AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and,
	// optionally, AWS_SESSION_TOKEN. Without it, the pod's ambient credentials are used.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	CredentialsSecretName string `json:"credentialsSecretName,omitempty"`
	// CABundle is the PEM of a private CA to trust. It may name server values.
	// +optional
	CABundle string `json:"caBundle,omitempty"`
	// Presign makes links go straight to the bucket; uploads are then PUT and raw. Such links last
	// 15 minutes, because they cannot be revoked.
	// +optional
	Presign bool `json:"presign,omitempty"`
}
