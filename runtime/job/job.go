// Package job runs programs that outlive the call that starts them (rule F7).
//
// The file store holds all that is known of a job, so any replica can answer for it: a request and an
// outcome, each created once, and between them a state that the worker keeps up. A runner only sees to it
// that a worker is running: Kubernetes in a pod, a child process under evamcp serve.
package job

import (
	"encoding/json"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

// MaxInterruptions is how often a job is run again, besides its retries, because its worker was stopped from outside.
const MaxInterruptions = 5

// Phase is a job's status.
type Phase string

// The phases. The last three are final.
const (
	AwaitingUpload Phase = "awaiting_upload"
	Queued         Phase = "queued"
	Running        Phase = "running"
	Succeeded      Phase = "succeeded"
	Failed         Phase = "failed"
	Cancelled      Phase = "cancelled"
)

func (p Phase) ended() bool { return p == Succeeded || p == Failed || p == Cancelled }

// Order asks for a job.
type Order struct {
	Tenant *tenant.Tenant
	Tool   *snapshot.Tool
	// Args are valid, and have their defaults.
	Args json.RawMessage
	// Files are the tool's fileInputs, by name.
	Files      map[string]filestore.File
	UploadName string
	LinkBase   string
}

// Receipt is what a job tool returns.
type Receipt struct {
	JobID   string `json:"jobId"`
	Status  Phase  `json:"status"`
	Message string `json:"message,omitempty"`
	*link.Upload
}

// Status is what get_job_status returns.
type Status struct {
	JobID    string `json:"jobId"`
	Status   Phase  `json:"status"`
	Progress int    `json:"progress"`
	Message  string `json:"message,omitempty"`
	// DownloadURL is that of the first of Files.
	DownloadURL string          `json:"downloadUrl,omitempty"`
	Files       []link.Download `json:"files,omitempty"`
	Error       string          `json:"error,omitempty"`
}

// request is the record of a job that has not ended.
type request struct {
	Ticket  Ticket          `json:"ticket"`
	Args    json.RawMessage `json:"args"`
	Inputs  []input         `json:"inputs,omitempty"`
	Retries int             `json:"retries,omitempty"`
	// UploadBy is set if the last input is the job's own upload, and is when we stop waiting for it.
	UploadBy time.Time `json:"uploadBy,omitzero"`
	Expires  time.Time `json:"expires"`
}

// input is a file that a job reads. It may belong to another of the caller's tenants (rule S10).
type input struct {
	Key    string `json:"key"`
	Owner  string `json:"owner"`
	FileID string `json:"fileId"`
}

func (r *request) upload() (input, bool) {
	if r.UploadBy.IsZero() {
		return input{}, false
	}
	return r.Inputs[len(r.Inputs)-1], true
}

// state is the record of a job's attempts. That it exists says that the runner has been given the job.
type state struct {
	// Started and Failed hold the ids of attempts, so that a report which arrives twice counts once.
	Started []string `json:"started,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	// Seen is when a worker last said that it runs. It is zero between attempts.
	Seen     time.Time `json:"seen,omitzero"`
	Progress int       `json:"progress,omitempty"`
	Message  string    `json:"message,omitempty"`
}

// outcome is the record of a job that has ended.
type outcome struct {
	Phase    Phase    `json:"phase"`
	Progress int      `json:"progress,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	FileIDs  []string `json:"fileIds,omitempty"`
}

// What both the operator and evamcp serve say of a job.
const (
	WaitingForSlot = "the job is waiting for another job of its tenant to end (limits.concurrentJobs)"
	Revoked        = "the job was stopped because its tenant was suspended or deleted"
)
