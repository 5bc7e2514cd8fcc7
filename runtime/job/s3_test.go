//go:build interop

package job_test

import (
	"testing"

	"evamcp.dev/operator/runtime/filestore/filestoretest"
	"evamcp.dev/operator/runtime/snapshot"
)

func TestJobsInS3(t *testing.T) {
	t.Parallel()
	service := filestoretest.StartS3(t)
	for name, presign := range map[string]bool{"through the runtime": false, "F4 with presign": true} {
		t.Run(name, func(t *testing.T) {
			runSuite(t, func(t *testing.T, s *snapshot.Snapshot) {
				s.Program.Files.S3, s.Server.Storage = service.Bucket(t), service.Access
				s.Program.Files.S3.Presign = presign
			})
		})
	}
}
