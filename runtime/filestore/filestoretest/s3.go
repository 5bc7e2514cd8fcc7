// Package filestoretest starts a real S3 service, SeaweedFS, for tests.
package filestoretest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"evamcp.dev/operator/runtime/snapshot"
)

const (
	// Region is the region that the service is addressed with.
	Region       = "us-east-1"
	startTimeout = 2 * time.Minute
)

// S3 is a running service on the loopback address. It checks signatures.
type S3 struct {
	// Endpoint is an http:// address.
	Endpoint string
	Access   snapshot.StorageAccess
	// Client has every right, for a test to look at what is stored.
	Client *minio.Client
}

// StartS3 runs `weed`, from the PATH, until the test ends. It takes seconds, so share one among subtests.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	dir, ports := t.TempDir(), freePorts(t)
	host := fmt.Sprint("127.0.0.1:", ports["s3.port"])
	s := &S3{Endpoint: "http://" + host, Access: snapshot.StorageAccess{AccessKeyID: "TESTKEY", SecretAccessKey: rand.Text()}}
	config, logPath := filepath.Join(dir, "s3.json"), filepath.Join(dir, "log")
	check(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin","Read","Write","List"]}]}`,
		s.Access.AccessKeyID, s.Access.SecretAccessKey), 0o600))
	args := []string{
		"-logtostderr", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-dir=" + dir, "-s3.config=" + config,
		"-master.telemetry=false", "-s3.port.iceberg=0", "-master.raftHashicorp", "-master.electionTimeout=1s",
		"-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.minFreeSpace=0",
	}
	for flag, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
	}
	log, err := os.Create(logPath)
	check(t, err)
	weed := exec.CommandContext(t.Context(), "weed", args...)
	weed.Dir, weed.Stdout, weed.Stderr = dir, log, log
	if err := weed.Start(); err != nil {
		t.Fatalf("start SeaweedFS: %v; install it, for one from conda-forge, and put weed on the PATH", err)
	}
	t.Cleanup(func() { _, _ = weed.Wait(), log.Close() })
	s.Client, err = minio.New(host, &minio.Options{
		Creds: credentials.NewStaticV4(s.Access.AccessKeyID, s.Access.SecretAccessKey, ""), Region: Region, MaxRetries: 1,
	})
	check(t, err)
	if err := s.waitUntilWritable(t.Context()); err != nil {
		output, _ := os.ReadFile(logPath)
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, output)
	}
	return s
}

func (s *S3) waitUntilWritable(ctx context.Context) (err error) {
	const bucket = "ready"
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		_ = s.Client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}) // the write shows whether it is there
		if _, err = s.Client.PutObject(ctx, bucket, "ready", strings.NewReader("1"), 1, minio.PutObjectOptions{}); err == nil {
			break
		}
	}
	return err
}

// Bucket makes an empty bucket, and returns the settings that use it. Its credentials are Access.
func (s *S3) Bucket(t testing.TB) *snapshot.S3 {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text())
	check(t, s.Client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}))
	return &snapshot.S3{Endpoint: s.Endpoint, Region: Region, Bucket: name}
}

// freePorts returns a port for each flag that needs one.
func freePorts(t testing.TB) map[string]int {
	ports := map[string]int{}
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{service + ".port", service + ".port.grpc"} {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
			check(t, err)
			defer listener.Close()
			ports[flag] = listener.Addr().(*net.TCPAddr).Port
		}
	}
	return ports
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
