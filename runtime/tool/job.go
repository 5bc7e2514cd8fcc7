package tool

import (
	"context"
	"slices"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/snapshot"
)

// Notes that lead the model through a job (rules F7 and S16).
const (
	followNote    = "call get_job_status with the jobId until the job has ended, and fetch its downloadUrl with download_url."
	jobNote       = "This starts a job and returns at once. Then " + followNote
	uploadJobNote = "This returns a jobId and an uploadUrl. Send the file next with upload_url, which starts the job. Then " + followNote
)

var jobIDArgument = argument{"jobId", "The jobId that the tool which started the job returned."}

// jobTool records a job and returns its id.
type jobTool struct{ template *command.Template }

func compileJob(c expr.Compiler, spec *snapshot.Tool) kind {
	if _, err := job.CompileProgress(spec.Job.ProgressPattern); err != nil {
		c.Problemf("job.progressPattern", "%v", err)
	}
	if spec.Result != nil {
		c.Problemf("result", "a job's result is the files that it leaves in out/, which get_job_status returns; remove this field")
	}
	note := jobNote
	if spec.Job.Upload {
		note = uploadJobNote
		if spec.AcrossTenants {
			c.Problemf("acrossTenants", "one upload cannot start a job for each tenant; take the file through fileInputs, or remove this field")
		}
		if i := slices.IndexFunc(spec.FileInputs, func(name string) bool { return name == command.UploadName || name == fileNameArgument.name }); i >= 0 {
			c.At("fileInputs").Index(i).Problemf("", "job.upload uses this name; choose another")
		}
	}
	return kind{action: jobTool{command.Compile(c.At("job"), spec)}.start, note: note, untimed: true}
}

func (t jobTool) start(ctx context.Context, c *call) (*expr.Value, error) {
	order := job.Order{
		Tenant: c.scope.Tenant, Tool: c.tool.spec, Args: c.args.AppendTo(nil), Files: c.files, LinkBase: c.request.LinkBase,
	}
	inputs := c.commandInputs()
	if c.tool.spec.Job.Upload {
		order.UploadName = filestore.CleanName(c.args.Text(fileNameArgument.name))
		inputs = append(inputs, command.Input{Key: command.UploadName, Name: order.UploadName, MIMEType: "application/octet-stream", Size: 1})
	}
	// The worker renders the command. Trying it here refuses a bad argument before anything is uploaded.
	scope := c.scope
	scope.Files = command.FilesValue(inputs, func(name string) string { return "/" + name })
	if _, err := t.template.Render(&scope); err != nil {
		return nil, err
	}
	receipt, err := c.tool.services.Jobs.Start(ctx, order)
	if err != nil {
		return nil, err
	}
	return marshal(receipt)
}

func (b *builder) getJobStatus() *compiled {
	spec := snapshot.Tool{
		Name: "get_job_status",
		Description: "Returns a job's status (awaiting_upload, queued, running, succeeded, failed or cancelled) and its progress from 0 to 100. " +
			"Until it has ended, call again after a pause. When it has succeeded, fetch its downloadUrl next with download_url; " +
			"files lists every result.",
		Annotations: []byte(`{"readOnlyHint":true,"openWorldHint":false}`),
	}
	return b.builtin(spec, func(ctx context.Context, c *call) (*expr.Value, error) {
		return jobStatus(c.tool.services.Jobs.Status(ctx, c.request.Caller, c.args.Text(jobIDArgument.name)))
	}, jobIDArgument)
}

func (b *builder) cancelJob() *compiled {
	spec := snapshot.Tool{
		Name:        "cancel_job",
		Description: "Stops a job, and returns its status. A job that has already ended stays as it is.",
		Annotations: []byte(`{"destructiveHint":true,"idempotentHint":true,"openWorldHint":false}`),
	}
	return b.builtin(spec, func(ctx context.Context, c *call) (*expr.Value, error) {
		return jobStatus(c.tool.services.Jobs.Cancel(ctx, c.request.Caller, c.args.Text(jobIDArgument.name)))
	}, jobIDArgument)
}

func jobStatus(status job.Status, err error) (*expr.Value, error) {
	if err != nil {
		return nil, err
	}
	return marshal(status)
}
