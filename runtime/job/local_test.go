package job_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/snapshot"
)

func TestS16_JobToolsBringTheBuiltInsAndNameEVAsTools(t *testing.T) {
	f := start(t, nil)
	descriptions := map[string]string{}
	for tool, err := range f.Tools(t.Context(), nil) {
		f.check(err)
		descriptions[tool.Name] = tool.Description
	}
	for name, words := range map[string]string{"copy": "upload_url", "run": "get_job_status", "get_job_status": "download_url", "cancel_job": "Stops"} {
		if !strings.Contains(descriptions[name], words) {
			t.Errorf("%s is described as %q", name, descriptions[name])
		}
	}
}

func TestABadArgumentIsRefusedBeforeTheUpload(t *testing.T) {
	f := start(t, nil)
	f.Fail("copy", `{"fileName":"a","option":"--force"}`, "read it as a flag")
	f.Fail("copy", `{}`, "fileName")
}

func TestACutUploadStartsNothing(t *testing.T) {
	f := start(t, nil)
	receipt := f.startCopy("a")
	half := io.MultiReader(strings.NewReader(strings.Repeat("x", 100_000)), iotest.ErrReader(io.ErrClosedPipe))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, receipt.URL, half)
	f.check(err)
	if response, err := http.DefaultClient.Do(request); err == nil {
		t.Fatal(response.Status, response.Body.Close())
	}
	apptest.Eventually(t, "the runtime has seen the cut", func() bool { return strings.Contains(f.server.Logs(), `"event":"upload"`) })
	f.await(receipt.JobID, job.AwaitingUpload, "")
	f.send(receipt.Upload, "whole")
	f.wantResult(receipt.JobID, "whole")
}

func TestAcrossTenantsStartsAJobForEach(t *testing.T) {
	f := start(t, nil, func(s *snapshot.Snapshot) { s.Program.Tools[0].AcrossTenants = true }).as("main", "demo")
	rows := decode[struct {
		Results []struct{ Result job.Receipt }
	}](f, f.Call("run", `{"script":"echo $KEY > out/a"}`)).Results
	f.as("main").wantResult(rows[0].Result.JobID, "key-of-main\n")
	f.as("demo").wantResult(rows[1].Result.JobID, "key-of-demo\n")
}

func TestFailuresSayWhy(t *testing.T) {
	for name, test := range map[string]struct{ tool, script, want string }{
		"the end of stderr, masked": {"run", `echo "bad $KEY" >&2; exit 2`, "exited with code 2: bad [secret]"},
		"after the last retry":      {"retry", "exit 2", "exited with code 2"},
		"the timeout":               {"hurry", "hold", "timeout of 100ms"},
		"a kill":                    {"run", "kill -9 $$", "out of memory"},
		"the sandbox":               {"run", "cat /proc/$PPID/environ", "Permission denied"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, nil)
			id := f.run(test.tool, test.script)
			if status := f.await(id, job.Failed, test.want); status.Error == "" || status.DownloadURL != "" {
				t.Errorf("got %+v", status)
			}
		})
	}
}

func TestAJobsProgramCannotReadTheFileStore(t *testing.T) {
	f := start(t, nil)
	f.await(f.run("run", "ls "+f.server.Options.FilesDir+" || ls "+f.server.Options.WorkDir), job.Failed, "Permission denied")
}

func TestAFailedAttemptIsRetried(t *testing.T) {
	f := start(t, nil)
	id := f.run("retry", `[ -e "$GATE" ] && echo second > out/a && exit; echo first > out/b; trap "exit 5" USR1; hold`)
	pid := f.held(id, 0)
	f.check(syscall.Kill(pid, syscall.SIGUSR1))
	f.awaitGone(pid)
	f.release()
	f.wantResult(id, "second\n")
	if files := f.status(id).Files; len(files) != 1 {
		t.Errorf("the failed attempt's file is among %+v", files)
	}
}

func TestAKilledWorkerIsReplacedOnlySoOften(t *testing.T) {
	f := start(t, nil)
	id, pid := f.run("run", "hold"), 0
	for range job.MaxInterruptions + 1 {
		pid = f.held(id, pid)
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		f.check(err)
		var worker int
		_, err = fmt.Sscan(strings.Fields(string(stat))[3], &worker)
		f.check(err)
		f.check(syscall.Kill(worker, syscall.SIGKILL))
		f.awaitGone(pid)
	}
	f.await(id, job.Failed, "worker was lost")
}

func TestS9_SuspensionEndsATenantsJobs(t *testing.T) {
	f := start(t, nil)
	demo := f.as("demo")
	kept, revoked := f.run("run", "hold; echo kept > out/a"), demo.run("run", "hold")
	pid := demo.held(revoked, 0)
	withTenants := func(tenants ...snapshot.Tenant) {
		next := *f.snapshot
		next.Tenants = tenants
		f.server.Load(&next)
	}
	suspended, main := f.snapshot.Tenants[0], f.snapshot.Tenants[1]
	withTenants(main)
	f.awaitGone(pid)

	heir := suspended
	heir.UID = "another"
	withTenants(heir, main)
	f.as("demo").Fail("get_job_status", named(revoked), "no such job")
	withTenants(suspended, main)
	f.as("demo").await(revoked, job.Cancelled, "suspended")
	f.release()
	f.wantResult(kept, "kept\n")
}

func TestConcurrentJobsHoldsForEachTenantAcrossProcesses(t *testing.T) {
	f := start(t, nil, func(s *snapshot.Snapshot) { s.Server.Limits.ConcurrentJobs = 1 })
	other, demo := f.another(), f.as("demo")
	first := f.run("run", "hold")
	pid := f.held(first, 0)
	second, third := other.run("run", "hold"), other.run("run", "echo third")
	demo.wantResult(demo.run("run", "echo free"), "free\n")
	other.await(second, job.Queued, "limits.concurrentJobs")
	if other.held(first, 0) != pid {
		t.Error("the other process took over a running job")
	}

	other.Call("cancel_job", named(first))
	f.awaitGone(pid)
	other.held(second, 0)
	other.await(third, job.Queued, "limits.concurrentJobs")
	f.release()
	f.wantResult(third, "third\n")
}

func TestNothingStaysOfJobsAndOfUploadsThatNeverCame(t *testing.T) {
	f := start(t, nil, func(s *snapshot.Snapshot) { s.Program.Files.TTL = 2 * time.Second })
	abandoned := f.startCopy("a").JobID
	f.run("run", "echo > out/a")
	f.await(abandoned, job.Failed, "did not arrive")
	apptest.Eventually(t, "the store is empty", func() bool {
		empty := true
		_ = filepath.WalkDir(f.server.Options.FilesDir, func(_ string, entry fs.DirEntry, err error) error {
			empty = empty && err == nil && entry.IsDir()
			return nil
		})
		return empty
	})
	f.Fail("get_job_status", named(abandoned), "no such job")
}

func TestOnlyAWorkersTokenOpensTheWorkersPaths(t *testing.T) {
	f := start(t, nil)
	if reply := apptest.Do(t, http.MethodPost, f.server.Origin+job.Path+"begin", apptest.Header("main"), "{}"); reply.Status != http.StatusUnauthorized {
		t.Errorf("got %+v", reply)
	}
}

// The samples are the records of version 1: a job that was running when its process died, and one that had failed.
func TestStoredJobsOfVersion1AreRead(t *testing.T) {
	f := start(t, nil)
	f.check(os.CopyFS(f.server.Options.FilesDir, os.DirFS("testdata/store")))
	f.wantResult("aaaaaaaaaaaaaaaafaeaec1f204f", "из образца\n")
	f.await("bbbbbbbbbbbbbbbb4f3ff83cb7f2", job.Failed, "exited with code 2")
}
