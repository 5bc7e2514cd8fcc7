//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/test/servetest"
)

// documents is examples/documents under evamcp serve, and a chat of its tenant main.
type documents struct {
	t      *testing.T
	server *servetest.Server
	chat   *apptest.Chat
}

func serveDocuments(t *testing.T, moreTools string) *documents {
	t.Parallel()
	d := &documents{t: t}
	d.server = servetest.Start(t, d.example("server.yaml")+moreTools+"\n---\n"+d.example("tenants.yaml"))
	d.connect()
	return d
}

func (d *documents) example(name string) string {
	contents, err := os.ReadFile("../../examples/documents/" + name)
	if err != nil {
		d.t.Fatal(err)
	}
	return string(contents)
}

func (d *documents) connect() {
	header := apptest.Header("main")
	header.Set("Authorization", "Bearer "+d.server.Token)
	d.chat = apptest.Dial(d.t, apptest.Streamable(d.server.URL, header), "", nil)
}

func callDocuments[Result any](d *documents, tool, format string, args ...any) (result Result) {
	d.t.Helper()
	if err := json.Unmarshal([]byte(d.chat.Call(tool, fmt.Sprintf(format, args...))), &result); err != nil {
		d.t.Fatal(err)
	}
	return result
}

func (d *documents) await(id string, phase job.Phase) (status job.Status) {
	d.t.Helper()
	apptest.Eventually(d.t, "the job is "+string(phase), func() bool {
		if status = callDocuments[job.Status](d, "get_job_status", `{"jobId":%q}`, id); status.Status == job.Failed && phase != job.Failed {
			d.t.Fatal(status.Error)
		}
		return status.Status == phase
	})
	return status
}

func (d *documents) process(tool, name, contents string) string {
	receipt := callDocuments[job.Receipt](d, tool, `{"fileName":%q}`, name)
	apptest.Do(d.t, http.MethodPut, receipt.URL, nil, contents)
	return receipt.JobID
}

func (d *documents) result(id string) string {
	return apptest.Do(d.t, http.MethodGet, d.await(id, job.Succeeded).DownloadURL, nil, "").Body
}

func TestF7_TesseractReadsARussianScanUnderServe(t *testing.T) {
	d := serveDocuments(t, "")
	if text := d.result(d.process("recognize_text", "скан 1.png", d.example("scan.png"))); !strings.Contains(text, "Договор поставки подписан") {
		t.Errorf("Tesseract read %q", text)
	}
	if status := d.await(d.process("recognize_text", "битый.png", "\x89PNG\r\n\x1a\nnot an image"), job.Failed); !strings.Contains(status.Error, "png") {
		t.Errorf("a damaged scan gave %q", status.Error)
	}
}

func TestPdfinfoReadsWhatAJobMade(t *testing.T) {
	d := serveDocuments(t, `
    - {name: to_pdf, description: d, job: {upload: true, run: [tesseract, "${files.upload.path}", out/scan, pdf]}}`)
	made := d.await(d.process("to_pdf", "scan.png", d.example("scan.png")), job.Succeeded).Files[0]
	result := callDocuments[struct{ Output string }](d, "count_pages", `{"document":%q}`, made.FileID)
	if !strings.Contains(strings.Join(strings.Fields(result.Output), " "), "Pages: 1") {
		t.Errorf("pdfinfo said %q", result.Output)
	}
}

func TestAJobIsRunAgainAfterServeWasKilled(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	d := serveDocuments(t, `
    - name: copy
      description: d
      job: {upload: true, run: [sh, -c, 'echo part > out/a; until [ -e "$1" ]; do sleep 0.05; done; cp "$0" out/a', "${files.upload.path}", `+gate+`]}`)
	id := d.process("copy", "a", "целиком")
	d.await(id, job.Running)
	d.server.Kill()
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	d.server.Restart()
	d.connect()
	if got := d.result(id); got != "целиком" {
		t.Errorf("the result is %q", got)
	}
}
