package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/tenant"
)

// attempt is one run of a job's program, in the worker.
type attempt struct {
	*Assignment
	id     string
	tenant *tenant.Tenant
	mask   func(string) string
	client *client
	box    *sandbox.Sandbox
	meter  meter
	// log takes the program's output, masked.
	log io.Writer
}

// run fetches the inputs, runs the program and stores its results. It returns their ids.
func (a *attempt) run(ctx context.Context) (fileIDs []string, err error) {
	defer func() { _ = a.box.Close() }() // what stays ends with the worker's own directory
	if a.meter.pattern, err = CompileProgress(a.Tool.Job.ProgressPattern); err != nil {
		return nil, err
	}
	brief, err := a.client.begin(ctx, a.id)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	var heartbeat sync.WaitGroup
	heartbeat.Go(func() { a.keepReporting(ctx, end) })
	defer heartbeat.Wait()
	defer end(nil)

	dir, err := a.box.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Discard()
	printed, err := a.newTranscript()
	if err != nil {
		return nil, err
	}
	defer printed.discard()
	if err := a.runProgram(ctx, brief, dir, printed); err != nil {
		return nil, err
	}
	return a.storeResults(ctx, dir, printed)
}

// keepReporting sends progress, and ends the attempt when the job has ended elsewhere. The program runs on while the runtime is away.
func (a *attempt) keepReporting(ctx context.Context, end context.CancelCauseFunc) {
	var last reading
	lastSent := time.Now()
	for sleep(ctx, progressInterval); ctx.Err() == nil; sleep(ctx, progressInterval) {
		now := a.meter.read()
		if now == last && time.Since(lastSent) < heartbeatInterval {
			continue
		}
		// Not cut off with the attempt, so that it cannot arrive after the last report.
		once, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatInterval)
		err := a.client.tell(once, progressStep, report{Attempt: a.id, Progress: now.Progress, Message: now.Message}, discard)
		if cancel(); dismissed(err) {
			end(err)
		}
		last, lastSent = now, time.Now()
	}
}

func (a *attempt) runProgram(ctx context.Context, brief briefing, dir *sandbox.Dir, printed *transcript) error {
	template, _, err := command.CompileChecked(&a.Tool)
	if err != nil {
		return err
	}
	run, err := template.Render(&expr.Scope{Tenant: a.tenant, Args: expr.Raw(brief.Args), Files: command.FilesValue(brief.Inputs, dir.Path)})
	if err != nil {
		return err
	}
	err = command.Prepare(dir, brief.Inputs, func(i int, to *os.Root) error { return a.client.download(ctx, i, brief.Inputs[i], to) })
	if err != nil {
		return fmt.Errorf("the input could not be copied for the program: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.Tool.Timeout, fmt.Errorf(
		"the job did not finish within its timeout of %v; give it a smaller input, or ask the administrator to raise the tool's timeout", a.Tool.Timeout))
	defer cancel()
	stdout := &sandbox.Lines{Mask: a.mask, Each: func(line string) {
		if !a.hear(line) {
			printed.hasText = true
		}
	}}
	defer stdout.Flush()
	return a.box.Run(ctx, sandbox.Spec{
		Args: run.Args, Env: run.Env, Dir: dir, Unconfined: !a.Confined, Mask: a.mask, OnStderr: func(line string) { a.hear(line) },
	}, run.Stdin, io.MultiWriter(stdout, printed))
}

// hear takes a line of the program's output, and reports whether it told of progress.
func (a *attempt) hear(line string) bool {
	fmt.Fprintln(a.log, line)
	return a.meter.note(line)
}

// storeResults uploads what the program left in out/, or if that is nothing, what it printed.
func (a *attempt) storeResults(ctx context.Context, dir *sandbox.Dir, printed *transcript) ([]string, error) {
	outputs, err := command.Outputs(dir)
	if err == nil && len(outputs) == 0 && printed.hasText {
		dir, outputs, err = printed.dir, []command.Output{{Path: transcriptName, Name: transcriptName, Size: printed.size}}, printed.err
	}
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(outputs))
	for i, output := range outputs {
		ids[i] = filestore.NewID(a.tenant.UID)
		contents, err := dir.Open(output.Path)
		if err == nil {
			err = errors.Join(a.client.upload(ctx, ids[i], output, contents), contents.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("the program's file %q was not stored: %w", output.Name, err)
		}
	}
	return ids, nil
}

const transcriptName = "output.txt"

// transcript keeps a program's stdout on disk, in case that is its result. A failure counts only then.
type transcript struct {
	dir         *sandbox.Dir
	file        *os.File
	size, limit int64
	err         error
	// hasText is true once a line was not about progress.
	hasText bool
}

func (a *attempt) newTranscript() (*transcript, error) {
	dir, err := a.box.NewDir()
	if err != nil {
		return nil, err
	}
	t := &transcript{dir: dir, limit: a.MaxFileSize}
	t.file, t.err = dir.Create(transcriptName)
	return t, nil
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.size += int64(len(p)); t.size > t.limit {
		t.err = fmt.Errorf("the program printed more than the limit of %d bytes (files.maxSize)", t.limit)
	}
	if t.err == nil {
		_, t.err = t.file.Write(p)
	}
	return len(p), nil
}

func (t *transcript) discard() {
	_ = t.file.Close() // it is about to be removed
	t.dir.Discard()
}
