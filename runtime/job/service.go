package job

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	// longestWait bounds a job's life besides its running time, so that even a forgotten record expires.
	longestWait = 30 * 24 * time.Hour
	// uploadGrace is for an upload that began just before its link expired.
	uploadGrace = time.Hour
)

// errUnknown is the one answer for a job that never was, has expired or is another tenant's.
var errUnknown = errors.New("there is no such job: its jobId is wrong, or it ended too long ago; start it again")

// runner gets workers running. Any replica may call any method, more than once.
type runner interface {
	submit(ctx context.Context, ticket Ticket) error
	// observe returns where a submitted job stands and why. A final phase means that no worker will run again.
	observe(ctx context.Context, ticket Ticket) (Phase, string, error)
	cancel(ctx context.Context, ticket Ticket) error
	// close returns when the workers that end with this process have.
	close()
}

// Service is a server's jobs, and the handler of Path. Choose its runner, Configure it, and Run it.
type Service struct {
	links  *link.Service
	runner runner
	ends   *prometheus.CounterVec

	requests filestore.Records[request]
	states   filestore.Records[state]
	outcomes filestore.Records[outcome]
	tallies  sync.Map // of *tally, by tenant UID

	snapshot atomic.Pointer[snapshot.Snapshot]
	// hasJobs is closed once a snapshot has had a job tool.
	hasJobs chan struct{}
}

// NewService returns a service that keeps its records and files with links.
func NewService(links *link.Service) *Service {
	s := &Service{
		links: links, hasJobs: make(chan struct{}),
		requests: filestore.NewRecords[request](links.Store, "job-requests"),
		states:   filestore.NewRecords[state](links.Store, "job-states"),
		outcomes: filestore.NewRecords[outcome](links.Store, "job-outcomes"),
		ends:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "evamcp_jobs_total", Help: "Jobs that have ended."}, []string{"tool", "status"}),
	}
	links.Recorder.Metrics.MustRegister(s.ends)
	return s
}

// Configure follows a snapshot. Calls must not overlap.
func (s *Service) Configure(next *snapshot.Snapshot) {
	s.snapshot.Store(next)
	select {
	case <-s.hasJobs:
	default:
		if next.Program.HasJobs() {
			close(s.hasJobs)
		}
	}
}

// Start records a job. It runs at once, or when its upload has arrived.
func (s *Service) Start(ctx context.Context, order Order) (Receipt, error) {
	t, tool := order.Tenant, order.Tool
	r := &request{
		Ticket: Ticket{Server: t.Server, Tenant: t.ID, TenantUID: t.UID, Tool: tool.Name, JobID: filestore.NewID(t.UID)},
		Args:   order.Args, Retries: tool.Job.Retries,
		Expires: time.Now().Add(longestWait).Add(tool.Timeout * time.Duration(tool.Job.Retries+1)),
	}
	for _, key := range tool.FileInputs {
		r.Inputs = append(r.Inputs, input{key, order.Files[key].Owner, order.Files[key].ID})
	}
	receipt := Receipt{JobID: r.Ticket.JobID, Status: AwaitingUpload}
	err := s.admit(ctx, r, func() error {
		if tool.Job.Upload {
			upload, err := s.links.Reserve(ctx, t, order.LinkBase, link.Reservation{Name: order.UploadName, Tag: receipt.JobID})
			if err != nil {
				return err
			}
			r.Inputs = append(r.Inputs, input{command.UploadName, t.UID, upload.FileID})
			r.UploadBy = upload.Expires.Add(min(uploadGrace, s.links.Store.TTL()))
			upload.FileID, receipt.Upload = "", &upload // the file is the job's alone, and ends with it
		}
		return s.requests.Create(ctx, t.UID, receipt.JobID, *r, r.Expires)
	})
	if err != nil {
		return Receipt{}, err
	}
	// The job exists now, so no failure may make the caller start it again.
	s.keepInputs(ctx, r)
	if !tool.Job.Upload {
		receipt.Status, receipt.Message = Queued, s.submit(ctx, r)
	}
	return receipt, nil
}

// Status returns where a job of one of the caller's tenants stands.
func (s *Service) Status(ctx context.Context, caller *source.Caller, id string) (Status, error) {
	return s.answer(ctx, caller, id, s.advance)
}

// Cancel ends a job, unless it has ended already, and returns its status.
func (s *Service) Cancel(ctx context.Context, caller *source.Caller, id string) (Status, error) {
	return s.answer(ctx, caller, id, func(ctx context.Context, r *request) (outcome, error) {
		return s.finish(ctx, r, outcome{Phase: Cancelled, Reason: "the job was cancelled"})
	})
}

// answer returns a job's outcome, or if it has none yet, what act makes of it.
func (s *Service) answer(ctx context.Context, caller *source.Caller, id string, act func(context.Context, *request) (outcome, error)) (Status, error) {
	id = strings.TrimSpace(id)
	t := filestore.Owner(caller.Binding, id)
	if t == nil {
		return Status{}, errUnknown
	}
	r, now, err := s.load(ctx, t.UID, id)
	if err == nil && !now.Phase.ended() {
		now, err = act(ctx, r)
	}
	if err != nil {
		return Status{}, err
	}
	status := Status{JobID: id, Status: now.Phase, Progress: now.Progress, Message: t.Mask(now.Reason)}
	if now.Phase == Failed {
		status.Message, status.Error = "", status.Message
	}
	if status.Files, err = s.offer(ctx, t, caller.LinkBase, now.FileIDs); len(status.Files) > 0 {
		status.DownloadURL = status.Files[0].URL
	}
	return status, err
}

func (s *Service) offer(ctx context.Context, t *tenant.Tenant, base string, ids []string) ([]link.Download, error) {
	downloads := make([]link.Download, len(ids))
	for i, id := range ids {
		file, err := s.links.Store.Find(ctx, tenant.Alone(t), id)
		if err == nil {
			downloads[i], err = s.links.Offer(ctx, base, file)
		}
		if err != nil {
			return nil, err
		}
	}
	return downloads, nil
}

// load returns a job's request, which is nil once it is cleaned up, and its outcome, which is zero until it ends.
func (s *Service) load(ctx context.Context, owner, id string) (*request, outcome, error) {
	// In this order, because the request is deleted after the outcome is created.
	r, requestErr := s.requests.Get(ctx, owner, id)
	end, endErr := s.outcomes.Get(ctx, owner, id)
	switch open := !errors.Is(requestErr, filestore.ErrNotFound); {
	case open && requestErr != nil:
		return nil, end, requestErr
	case open && errors.Is(endErr, filestore.ErrNotFound):
		return &r, end, nil
	case open:
		return &r, end, endErr
	case errors.Is(endErr, filestore.ErrNotFound):
		return nil, end, errUnknown
	}
	return nil, end, endErr
}
