package job_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/link"
)

func TestJobsInADirectory(t *testing.T) {
	t.Parallel()
	runSuite(t, nil)
}

// runSuite is what must hold in every kind of file store.
func runSuite(t *testing.T, in store) {
	for name, test := range map[string]func(*fixture){
		"F7 a job takes a file and hands one back":        takesAndReturnsAFile,
		"a job shows progress and has all its files":      showsProgress,
		"S10 a job is visible to its tenant alone":        isVisibleToItsTenant,
		"a job reads another allowed tenant's file":       readsFileInputs,
		"bad uploads start nothing, and a good one does":  survivesBadUploads,
		"uploads at once make one job with one result":    commitsOnce,
		"cancelling ends the program":                     isCancelled,
		"a job that a restart interrupts is run again":    survivesARestart,
		"a result above maxSize fails the job, with none": refusesALargeResult,
	} {
		t.Run(name, func(t *testing.T) { test(start(t, in)) })
	}
}

func takesAndReturnsAFile(f *fixture) {
	receipt := f.startCopy(`..\..\-скан "1".png`)
	method, encoding := http.MethodPost, "multipart"
	if s3 := f.snapshot.Program.Files.S3; s3 != nil && s3.Presign {
		method, encoding = http.MethodPut, "raw"
	}
	want := link.Upload{URL: receipt.URL, Method: method, Encoding: encoding, FieldName: "file", FileName: `_скан "1".png`}
	if *receipt.Upload != want || receipt.Status != job.AwaitingUpload || f.status(receipt.JobID).Status != job.AwaitingUpload {
		f.Fatalf("got %+v with %+v", receipt, receipt.Upload)
	}
	contents := strings.Repeat("строка\n", 50_000)
	f.send(receipt.Upload, contents)
	// Nobody asks for the status: the upload alone starts it.
	apptest.Eventually(f.T, "the job has ended", func() bool { return strings.Contains(f.server.Logs(), "a job has ended") })
	f.wantResult(receipt.JobID, contents)
	if status := f.status(receipt.JobID); status.Progress != 100 || len(status.Files) != 1 || status.Files[0].FileName != want.FileName {
		f.Errorf("got %+v", status)
	}
}

func showsProgress(f *fixture) {
	id := f.run("run", `printf 'PROGRESS 10\r' >&2; hold >&2; mkdir out/d; echo 1 > out/a.txt; : > out/d/b.txt; ln -s /etc/passwd out/c`)
	f.held(id, 0)
	f.release()
	f.wantResult(id, "1\n")
	if files := f.status(id).Files; len(files) != 2 || files[1].FileName != "d_b.txt" {
		f.Errorf("got %+v", files)
	}
}

func isVisibleToItsTenant(f *fixture) {
	id := f.run("run", `hold; echo "$KEY" > out/key`)
	stranger := f.as("demo")
	unknown := stranger.Fail("get_job_status", named("../"+id), "no such job")
	stranger.Fail("get_job_status", named(id), unknown)
	stranger.Fail("cancel_job", named(id), unknown)
	f.release()
	f.as("demo", "main").wantResult(id, "key-of-main\n")
}

func readsFileInputs(f *fixture) {
	upload := decode[link.Upload](f, f.Call("create_upload", `{"fileName":"a.txt"}`))
	f.send(&upload, "напечатано\n")
	arguments := fmt.Sprintf(`{"document":%q}`, upload.FileID)
	f.as("demo").Fail("read", arguments, "no such file")
	both := f.as("demo", "main")
	both.wantResult(decode[job.Receipt](f, both.Call("read", arguments)).JobID, "напечатано\n")
}

func survivesBadUploads(f *fixture) {
	receipt := f.startCopy("a")
	for contents, words := range map[string]string{"": "empty", strings.Repeat("x", 1<<20+1): "maxSize"} {
		if f.send(receipt.Upload, contents) == http.StatusOK && receipt.Encoding == "raw" {
			f.await(receipt.JobID, job.Failed, words) // a bucket takes anything, so the job has to say it
			receipt = f.startCopy("a")
		}
		f.await(receipt.JobID, job.AwaitingUpload, "")
	}
	f.send(receipt.Upload, "first")
	f.wantResult(receipt.JobID, "first")
	f.send(receipt.Upload, "second")
	f.wantResult(receipt.JobID, "first")
}

func commitsOnce(f *fixture) {
	receipt, replica := f.startCopy("a"), f.another()
	var senders sync.WaitGroup
	for i := range 4 {
		senders.Go(func() {
			f.send(receipt.Upload, strings.Repeat(fmt.Sprint(i), 100_000))
			replica.status(receipt.JobID)
		})
	}
	senders.Wait()
	result := f.result(receipt.JobID)
	if result != strings.Repeat(result[:1], 100_000) || result != replica.result(receipt.JobID) {
		f.Errorf("the result is mixed: %.20s…", result)
	}
	f.server.Stop()
	replica.server.Stop()
	if ends := strings.Count(f.server.Logs()+replica.server.Logs(), "a job has ended"); ends != 1 {
		f.Errorf("the job ended %d times", ends)
	}
}

func isCancelled(f *fixture) {
	id, waiting := f.run("run", "hold"), f.startCopy("a")
	pid := f.held(id, 0)
	for _, id := range []string{id, id, waiting.JobID} {
		if status := decode[job.Status](f, f.Call("cancel_job", named(id))); status.Status != job.Cancelled {
			f.Errorf("got %+v", status)
		}
	}
	f.awaitGone(pid)
	f.send(waiting.Upload, "late")
	f.await(waiting.JobID, job.Cancelled, "")

	done := f.run("run", "echo готово")
	f.wantResult(done, "готово\n")
	f.Call("cancel_job", named(done))
	f.wantResult(done, "готово\n")
}

func survivesARestart(f *fixture) {
	id := f.run("run", "hold; echo целиком > out/a")
	pid := f.held(id, 0)
	f.server.Stop()
	f.awaitGone(pid)
	f.release()
	f.another().wantResult(id, "целиком\n")
}

func refusesALargeResult(f *fixture) {
	id := f.run("retry", "echo > out/a; head -c 2000000 /dev/zero > out/b")
	if status := f.await(id, job.Failed, "files.maxSize"); status.Files != nil || status.DownloadURL != "" {
		f.Errorf("got %+v", status)
	}
}
