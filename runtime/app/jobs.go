package app

import (
	"os"
	"slices"

	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/sandbox"
)

// jobs is the sandbox and the job service, which outlive snapshots.
type jobs struct {
	sandbox *sandbox.Sandbox
	service *job.Service
}

// storageVariables are where the file store finds ambient credentials.
var storageVariables = []string{
	"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
}

func (a *App) startJobs() {
	env := sandbox.LocalEnv()
	if a.options.InPod {
		env = sandbox.PodEnv(slices.Concat(a.options.HiddenVariables, storageVariables)...)
	}
	a.jobs.sandbox = sandbox.New(sandbox.Options{WorkDir: a.options.WorkDir, Closed: []string{a.options.FilesDir}, Hidden: a.options.Hidden, Env: env})

	a.jobs.service = job.NewService(a.files.links)
	if a.options.InPod {
		a.jobs.service.UseCluster(job.InCluster())
	} else {
		a.jobs.service.UseChildProcesses(a.jobs.sandbox, a.options.NoSandbox)
	}
	a.files.links.OnUpload = a.jobs.service.UploadArrived
	a.background.Go(func() { a.jobs.service.Run(a.life) })
}

// SetHidden replaces Options.Hidden for the child processes that start from now on.
func (a *App) SetHidden(paths []string) { a.jobs.sandbox.SetHidden(paths) }

func (a *App) loadJobs(_, next *generation) error {
	a.jobs.service.Configure(next.snapshot)
	next.api[job.Path] = a.jobs.service
	return nil
}

// RunHelper does not return if the process was started as a job's worker. Every main calls it first.
func RunHelper() {
	if len(os.Args) > 1 && os.Args[1] == job.WorkerCommand {
		os.Exit(job.RunWorker(os.Args[2:]))
	}
}
