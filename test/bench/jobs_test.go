//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/test/servetest"
)

// The job "measure" prints the size of its input, and the peak memory of its worker in KiB.
const programsManifest = `
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata: {name: programs}
spec:
  auth: {mode: None}
  tools:
    - {name: echo, description: Prints a word., command: {run: [echo, word]}}
    - {name: wait, description: Waits., job: {upload: true, run: [sleep, "1000"]}}
    - name: measure
      description: Measures.
      job:
        upload: true
        run: [sh, -c, 'wc -c < "$0"; grep VmHWM /proc/$PPID/status | tr -dc 0-9', "${files.upload.path}"]
`

// programServer is evamcp serve, whose large binary makes it the slower case for a child's start.
type programServer struct {
	*testing.B
	server *servetest.Server
	chat   *apptest.Chat
}

func servePrograms(b *testing.B, flags ...string) programServer {
	server := servetest.StartProgram(b, program(b, "cmd/evamcp"), programsManifest, flags...)
	return programServer{b, server, apptest.Dial(b, apptest.Streamable(server.URL, http.Header{}), "", nil)}
}

func (p programServer) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// upload starts a job, and returns when its file has been sent.
func (p programServer) upload(tool string, size int64) string {
	var receipt job.Receipt
	p.must(json.Unmarshal([]byte(p.chat.Call(tool, `{"fileName":"input"}`)), &receipt))
	request, err := http.NewRequestWithContext(p.Context(), http.MethodPut, receipt.URL, io.LimitReader(anyBytes{}, size))
	p.must(err)
	request.ContentLength = size
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	if p.must(response.Body.Close()); response.StatusCode != http.StatusOK {
		p.Fatal(response.Status)
	}
	return fmt.Sprintf(`{"jobId":%q}`, receipt.JobID)
}

type anyBytes struct{}

func (anyBytes) Read(p []byte) (int, error) { return len(p), nil }

func (p programServer) await(named string, phase job.Phase) (status job.Status) {
	apptest.Eventually(p, "the job is "+string(phase), func() bool {
		p.must(json.Unmarshal([]byte(p.chat.Call("get_job_status", named)), &status))
		return status.Status == phase
	})
	return status
}

func millisecondsOf(work func()) func() float64 {
	return func() float64 {
		start := time.Now()
		work()
		return time.Since(start).Seconds() * 1000
	}
}

func BenchmarkCommand(b *testing.B) {
	p := servePrograms(b)
	took := alternate(300,
		millisecondsOf(func() {
			if text := p.chat.Call("echo", ""); !strings.Contains(text, "word") {
				b.Fatal(text)
			}
		}),
		millisecondsOf(func() {
			_, err := exec.CommandContext(b.Context(), "echo", "word").Output()
			p.must(err)
		}))
	more := took[0] - took[1]
	record(row{
		Path: "A whole call of a `command` tool, in the sandbox", Baseline: fmt.Sprintf("the program run directly: %.1f ms", took[1]),
		Measured: fmt.Sprintf("%+.1f ms", more), Target: "10 ms more", Met: more < 10,
	})
}

func BenchmarkJobStart(b *testing.B) {
	p := servePrograms(b)
	var starts, statuses []float64
	for range 9 {
		named := p.upload("wait", 1<<10)
		starts = append(starts, millisecondsOf(func() { p.await(named, job.Running) })())
		statuses = append(statuses, alternate(50, millisecondsOf(func() { p.chat.Call("get_job_status", named) }))...)
		p.chat.Call("cancel_job", named)
	}
	start := quantile(starts, 0.5)
	record(row{Path: "From the end of an upload to `running`, under `serve`", Measured: fmt.Sprintf("%.0f ms", start), Target: "3 s", Met: start < 3000})
	record(row{Path: "A whole call of `get_job_status`", Measured: fmt.Sprintf("%.2f ms", quantile(statuses, 0.5))})
}

func BenchmarkJobInput(b *testing.B) {
	p := servePrograms(b, "--no-sandbox") // so that the program may read its worker's memory
	workerMiB := func(size int64) float64 {
		var received int64
		var kib float64
		printed := apptest.Do(b, http.MethodGet, p.await(p.upload("measure", size), job.Succeeded).DownloadURL, nil, "").Body
		if _, err := fmt.Sscan(printed, &received, &kib); err != nil || received != size {
			b.Fatalf("the job printed %q", printed)
		}
		return kib / 1024
	}
	small, idle := workerMiB(1), residentMiB(b, p.server.PID())
	worker := workerMiB(1<<30) - small
	runtime := peakMiB(b, p.server.PID()) - idle
	record(row{
		Path: "Memory growth with a job's input of 1 GiB", Measured: fmt.Sprintf("runtime %.1f MiB, worker %.1f MiB", runtime, worker),
		Target: "32 MiB", Met: max(runtime, worker) < 32,
	})
}
