package job_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/runtime/app"
	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	m.Run()
}

// A script runs with $GATE, a file that the test makes, and can call hold, which reports its process id and waits for that file.
const spec = `
tenants: {default: main}
files: {maxSize: 1Mi}
tools:
  - name: run
    description: d
    inputSchema: &script {properties: {script: {type: string}}}
    job: &job
      run: [sh, -c, 'hold() { echo "PROGRESS 40 $$"; until [ -e "$GATE" ]; do sleep 0.02; done; }; eval "$SCRIPT"']
      env:
        - {name: SCRIPT, value: "${args.script}"}
        - {name: GATE, value: "${tenant.values.gate}"}
        - {name: KEY, value: "${tenant.values.secretKey}"}
  - {name: retry, description: d, inputSchema: *script, job: {<<: *job, retries: 1}}
  - {name: hurry, description: d, inputSchema: *script, timeout: 100ms, job: {<<: *job, retries: 1}}
  - name: copy
    description: d
    inputSchema: {properties: {option: {type: string}}}
    job: {upload: true, run: [cp, "${args.option}", "${files.upload.path}", out/]}
  - {name: annotate, description: d, inputSchema: {properties: {note: {type: string}}}, job: {upload: true, run: ["true"]}}
  - {name: read, description: d, fileInputs: [document], job: {run: [cat, "${files.document.path}"]}}
`

// store points a snapshot at a file store. Nil leaves the directory.
type store func(t *testing.T, s *snapshot.Snapshot)

// fixture is a runtime with the tenants main and demo, and a chat of main.
type fixture struct {
	*testing.T
	*apptest.Chat
	server   *apptest.Server
	snapshot *snapshot.Snapshot
	gate     string
}

func start(t *testing.T, in store, changes ...func(*snapshot.Snapshot)) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, gate: filepath.Join(t.TempDir(), "gate")}
	server := new(v1alpha1.McpServer)
	f.check(yaml.Unmarshal([]byte(spec), &server.Spec))
	program, errs := compile.Program(server)
	f.check(errs.ToAggregate())
	tenant := func(id string) snapshot.Tenant { return apptest.Tenant(id, "gate", f.gate, "secretKey", "key-of-"+id) }
	f.snapshot = apptest.Snapshot(*program, tenant("main"), tenant("demo"))
	if in != nil {
		in(t, f.snapshot)
	}
	for _, change := range changes {
		change(f.snapshot)
	}
	f.server = apptest.Start(t, f.snapshot)
	f.Chat = f.server.Connect("main")
	return f
}

// another starts a runtime on the same directories.
func (f *fixture) another() *fixture {
	next := *f
	next.server = apptest.Start(f.T, f.snapshot, func(o *app.Options) { o.FilesDir, o.WorkDir = f.server.Options.FilesDir, f.server.Options.WorkDir })
	return next.as("main")
}

func (f *fixture) as(tenants ...string) *fixture {
	next := *f
	next.Chat = f.server.Connect(tenants...)
	return &next
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func decode[Result any](f *fixture, text string) (result Result) {
	f.Helper()
	f.check(json.Unmarshal([]byte(text), &result))
	return result
}

func (f *fixture) run(tool, script string) string {
	f.Helper()
	return decode[job.Receipt](f, f.Call(tool, fmt.Sprintf(`{"script":%q}`, script))).JobID
}

func (f *fixture) startCopy(name string) job.Receipt {
	f.Helper()
	return decode[job.Receipt](f, f.Call("copy", fmt.Sprintf(`{"fileName":%q}`, name)))
}

// send uploads as EVA does, and returns the HTTP status.
func (f *fixture) send(upload *link.Upload, contents string) int {
	f.Helper()
	if upload.Encoding == "raw" {
		return apptest.Do(f.T, upload.Method, upload.URL, nil, contents).Status
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile(upload.FieldName, upload.FileName)
	f.check(err)
	_, err = fmt.Fprint(part, contents)
	f.check(errors.Join(err, form.Close()))
	return apptest.Do(f.T, upload.Method, upload.URL, http.Header{"Content-Type": {form.FormDataContentType()}}, body.String()).Status
}

func named(id string) string { return fmt.Sprintf(`{"jobId":%q}`, id) }

func (f *fixture) status(id string) job.Status {
	f.Helper()
	return decode[job.Status](f, f.Call("get_job_status", named(id)))
}

func (f *fixture) awaitThat(id string, wanted func(job.Status) bool) job.Status {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(25 * time.Millisecond) {
		status := f.status(id)
		if wanted(status) {
			return status
		}
		if over := status.Status == job.Succeeded || status.Status == job.Failed || status.Status == job.Cancelled; over || time.Now().After(deadline) {
			f.Fatalf("the job is %+v", status)
		}
	}
}

func (f *fixture) await(id string, phase job.Phase, words string) job.Status {
	f.Helper()
	return f.awaitThat(id, func(s job.Status) bool { return s.Status == phase && strings.Contains(s.Message+s.Error, words) })
}

// held waits until a script calls hold, in a process other than besides, and returns its id.
func (f *fixture) held(id string, besides int) (pid int) {
	f.Helper()
	f.awaitThat(id, func(s job.Status) bool {
		pid, _ = strconv.Atoi(s.Message)
		return s.Status == job.Running && s.Progress == 40 && pid != 0 && pid != besides
	})
	return pid
}

func (f *fixture) release() { f.check(os.WriteFile(f.gate, nil, 0o600)) }

func (f *fixture) awaitGone(pid int) {
	f.Helper()
	apptest.Eventually(f.T, "the program has ended", func() bool { return syscall.Kill(pid, 0) != nil })
}

func (f *fixture) result(id string) string {
	f.Helper()
	return apptest.Do(f.T, http.MethodGet, f.await(id, job.Succeeded, "").DownloadURL, nil, "").Body
}

func (f *fixture) wantResult(id, want string) {
	f.Helper()
	if got := f.result(id); got != want {
		f.Errorf("the result is %.200q, want %.200q", got, want)
	}
}
