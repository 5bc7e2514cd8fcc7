package filestore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/snapshot"
)

const (
	// s3Attempts is low because a caller is waiting: the library's ten take half a minute.
	s3Attempts         = 3
	credentialsTimeout = 5 * time.Second
)

// bucketSettings are all that a bucket depends on. While they stay equal, its connections are kept.
type bucketSettings struct {
	snapshot.S3
	access   snapshot.StorageAccess
	prefix   string
	spoolDir string
	partSize int64
}

// bucket keeps each object in S3.
type bucket struct {
	bucketSettings
	core        minio.Core
	credentials *credentials.Credentials
	transport   *http.Transport
	// problem is what the last probe found, and nil before the first.
	problem atomic.Pointer[string]
}

// SettingError is a field of files.s3 that cannot be used.
type SettingError struct {
	Field string
	Err   error
}

func (e SettingError) Error() string { return fmt.Sprintf("files.s3.%s: %v", e.Field, e.Err) }

// CheckS3 returns what is wrong with a bucket's name and addresses. It connects to nothing.
func CheckS3(settings *snapshot.S3) (problems []SettingError) {
	if err := s3utils.CheckValidBucketName(settings.Bucket); err != nil {
		problems = append(problems, SettingError{"bucket", fmt.Errorf("%w; give only the bucket's name, such as mcp-files", err)})
	}
	checkAddress := func(field, address string) {
		if _, err := new(bucket).client(address, settings.Region); err != nil {
			problems = append(problems, SettingError{field, err})
		}
	}
	checkAddress("endpoint", settings.Endpoint)
	if settings.PublicEndpoint != "" {
		checkAddress("publicEndpoint", settings.PublicEndpoint)
	}
	return problems
}

func newBucket(settings bucketSettings) (*bucket, error) {
	if problems := CheckS3(&settings.S3); len(problems) > 0 {
		return nil, problems[0]
	}
	b := &bucket{bucketSettings: settings}
	var err error
	if b.credentials, err = settings.findCredentials(); err != nil {
		return nil, err
	}
	if b.transport, err = settings.newTransport(); err != nil {
		return nil, err
	}
	if b.core.Client, err = b.client(settings.Endpoint, settings.Region); err != nil {
		return nil, err
	}
	return b, nil
}

func (s bucketSettings) findCredentials() (*credentials.Credentials, error) {
	if s.AmbientCredentials {
		return credentials.NewChainCredentials([]credentials.Provider{
			&credentials.EnvAWS{}, &credentials.FileAWSCredentials{},
			&credentials.IAM{Client: &http.Client{Timeout: credentialsTimeout}},
		}), nil
	}
	// A key that was saved with echo ends in a line break.
	id, secret := strings.TrimSpace(s.access.AccessKeyID), strings.TrimSpace(s.access.SecretAccessKey)
	if id == "" || secret == "" {
		return nil, errors.New("the Secret that files.s3.credentialsSecretName names is missing or incomplete; give it the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return credentials.NewStaticV4(id, secret, strings.TrimSpace(s.access.SessionToken)), nil
}

func (s bucketSettings) newTransport() (*http.Transport, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	if transport.TLSClientConfig.RootCAs, err = backend.Roots(s.CABundle); err != nil {
		return nil, fmt.Errorf("files.s3.caBundle: %w", err)
	}
	return transport, nil
}

// client puts the bucket in the path, but for the few clouds that are known to want it in the host.
func (b *bucket) client(endpoint, region string) (*minio.Client, error) {
	address, err := url.Parse(endpoint)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || strings.Trim(address.Path, "/") != "" || address.User != nil {
		return nil, errors.New("give an http(s) address with no path, such as https://s3.example.com")
	}
	return minio.New(address.Host, &minio.Options{
		Creds: b.credentials, Secure: address.Scheme == "https", Transport: b.transport, Region: region, MaxRetries: s3Attempts,
	})
}

// signer returns the client for links. A signature covers the host, so the public one needs a client
// of its own, which is told the region because the pod may not be able to reach that host to ask.
func (b *bucket) signer(ctx context.Context) (*minio.Client, error) {
	if b.PublicEndpoint == "" {
		return b.core.Client, nil
	}
	region, err := b.core.GetBucketLocation(ctx, b.Bucket)
	if err != nil {
		return nil, err
	}
	return b.client(b.PublicEndpoint, region)
}
