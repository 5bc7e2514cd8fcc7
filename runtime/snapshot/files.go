package snapshot

import "time"

// Files configures the file store.
type Files struct {
	MaxSize int64         `json:"maxSize"`
	TTL     time.Duration `json:"ttl"`
	// S3 is nil when files are kept in a directory.
	S3 *S3 `json:"s3,omitempty"`
}

// S3 is a bucket that holds the files.
type S3 struct {
	Endpoint       string `json:"endpoint"`
	PublicEndpoint string `json:"publicEndpoint,omitempty"`
	Region         string `json:"region,omitempty"`
	Bucket         string `json:"bucket"`
	// CABundle is PEM, and may name server values.
	CABundle Template `json:"caBundle,omitempty"`
	Presign  bool     `json:"presign,omitempty"`
	// AmbientCredentials is true when the spec names no Secret.
	AmbientCredentials bool `json:"ambientCredentials,omitempty"`
}

// StorageAccess is the contents of the Secret that files.s3.credentialsSecretName names.
type StorageAccess struct {
	AccessKeyID     string `json:"accessKeyId,omitempty"`
	SecretAccessKey string `json:"secretAccessKey,omitempty"`
	SessionToken    string `json:"sessionToken,omitempty"`
}
