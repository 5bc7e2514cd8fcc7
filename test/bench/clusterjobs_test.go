//go:build bench && cluster

package bench

import (
	"fmt"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/test/e2e/harness"
)

func BenchmarkClusterJobStart(b *testing.B) {
	n := harness.NewNamespace(b)
	n.Apply(harness.Manifests(b, "examples/documents/*.yaml", "registry.example.com/ocr:5", harness.OCR.Load(b),
		"\n  tools:\n", "\n  tools:\n    - {name: wait, description: Waits., job: {upload: true, run: [sleep, \"1000\"]}}\n"))
	session := n.Server("documents").Connect(harness.Chat{Tenant: "main"})
	seconds := alternate(7, func() float64 {
		upload := harness.Call[harness.Upload](session, "wait", harness.Args{"fileName": "input"})
		named := harness.Args{"jobId": upload.JobID}
		defer harness.Call[job.Status](session, "cancel_job", named)
		harness.Must(b, upload.Send(b.Context(), strings.NewReader("input")))
		return harness.Eventually(b, "the job to run", func() error {
			if status := harness.Call[job.Status](session, "get_job_status", named); status.Status != job.Running {
				return fmt.Errorf("it is %+v", status)
			}
			return nil
		}).Seconds()
	})[0]
	record(row{Path: "From the end of an upload to `running`, image present", Measured: fmt.Sprintf("%.1f s", seconds), Target: "3 s", Met: seconds < 3})
}
