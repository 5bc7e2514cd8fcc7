//go:build interop

package link

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/filestore/filestoretest"
)

func TestLinksToS3(t *testing.T) {
	s3 := filestoretest.StartS3(t)
	inBucket := func(t *testing.T, presign bool) *harness {
		bucket := s3.Bucket(t)
		bucket.Presign = presign
		return start(t, bucket, s3.Access)
	}
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(inBucket(t, false)) })
		t.Run(name+" with presign", func(t *testing.T) { test(inBucket(t, true)) })
	}
	t.Run("F4 pre-signed links are PUT and raw, go to the bucket and last 15 minutes", func(t *testing.T) {
		h := inBucket(t, true)
		upload, download := h.reserve("a"), h.save("b", noise(1))
		if upload.Method != http.MethodPut || upload.Encoding != "raw" || time.Until(download.ExpiresAt) > 15*time.Minute {
			t.Errorf("got %+v and %+v", upload, download)
		}
		for _, link := range []string{upload.URL, download.URL} {
			if !strings.HasPrefix(link, s3.Endpoint) || !strings.Contains(link, "X-Amz-Expires=900&") {
				t.Errorf("the link is %s", link)
			}
		}
		h.want(h.do(http.MethodPut, download.URL, noise(2)), http.StatusForbidden, "")
	})
}
