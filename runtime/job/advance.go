package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	// reviewInterval is how soon work that a crash cut short is taken up, if no caller asks first.
	reviewInterval = 30 * time.Second
	// inputLease is how far ahead a job's inputs are kept while it has not ended.
	inputLease = time.Hour
	// silence is how long a worker may say nothing and still count as running.
	silence = 3 * heartbeatInterval
)

// Run reviews the open jobs until ctx ends, and then stops this process's workers.
func (s *Service) Run(ctx context.Context) {
	defer s.runner.close()
	select {
	case <-ctx.Done():
	case <-s.hasJobs:
	}
	for ctx.Err() == nil {
		interval := reviewInterval
		if ttl := s.links.Store.TTL(); ttl > 0 {
			interval = min(interval, max(ttl/2, time.Second))
			s.reviewAll(ctx)
		}
		sleep(ctx, interval)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func (s *Service) reviewAll(ctx context.Context) {
	names, err := s.requests.List(ctx, "")
	s.warn(ctx, "the open jobs were not listed", "", err)
	counted := map[string]bool{}
	for _, name := range names {
		if !counted[name.Owner] {
			counted[name.Owner] = true
			s.withTally(name.Owner, func(t *tally) {
				s.warn(ctx, "a tenant's open jobs were not counted", "", s.recount(ctx, t, name.Owner))
			})
		}
		s.review(ctx, name.Owner, name.Name)
	}
}

// review moves a job on, if it can be, and reports whether it is still open.
func (s *Service) review(ctx context.Context, owner, id string) bool {
	r, now, err := s.load(ctx, owner, id)
	switch {
	case errors.Is(err, errUnknown):
		return false
	case err != nil || r == nil || r.Ticket.Server != s.snapshot.Load().Server.Name:
	case now.Phase.ended():
		err = s.cleanUp(ctx, r, now)
	default:
		s.keepInputs(ctx, r)
		now, err = s.advance(ctx, r)
	}
	s.warn(ctx, "a job was not moved on; it will be tried again", id, err)
	return !now.Phase.ended()
}

// UploadArrived starts the job whose id is tag. It is the hook of link.Service.
func (s *Service) UploadArrived(ctx context.Context, t *tenant.Tenant, tag string, file filestore.File) {
	if !s.review(ctx, t.UID, tag) {
		s.warn(ctx, "the upload of a job that has ended stays until it expires", tag, s.links.Store.Remove(ctx, file))
	}
}

func (s *Service) warn(ctx context.Context, message, id string, err error) {
	if err != nil && ctx.Err() == nil {
		s.links.Log.Warn(message, "job", id, "error", err)
	}
}

// advance does what an open job is waiting for, and returns where it stands, in the shape of an outcome.
func (s *Service) advance(ctx context.Context, r *request) (outcome, error) {
	known, err := s.states.Get(ctx, r.Ticket.TenantUID, r.Ticket.JobID)
	switch {
	case errors.Is(err, filestore.ErrNotFound):
		return s.launch(ctx, r)
	case err != nil:
		return outcome{}, err
	}
	phase, reason, err := s.runner.observe(ctx, r.Ticket)
	switch {
	case phase == Succeeded: // then the worker's own outcome is there, and wins
		return s.finish(ctx, r, outcome{Phase: Failed, Reason: "the job ended without a result; start it again"})
	case phase.ended():
		return s.finish(ctx, r, outcome{Phase: phase, Reason: reason, Progress: known.Progress})
	case time.Since(known.Seen) < silence:
		return outcome{Phase: Running, Progress: known.Progress, Reason: known.Message}, nil
	case err != nil:
		reason = fmt.Sprintf("the job's state cannot be read now: %v", err)
	case phase == Running && !known.Seen.IsZero():
		return outcome{Phase: Running, Progress: known.Progress, Reason: "the job's worker has not reported since " + known.Seen.UTC().Format(time.RFC3339)}, nil
	case known.Seen.IsZero() && known.Message != "":
		reason += ". Before that, " + known.Message
	}
	return outcome{Phase: Queued, Reason: reason}, nil
}

// launch submits a job whose upload, if it takes one, has arrived.
func (s *Service) launch(ctx context.Context, r *request) (outcome, error) {
	if upload, takesOne := r.upload(); takesOne {
		_, err := s.find(ctx, upload)
		switch missing := errors.Is(err, filestore.ErrNotFound); {
		case missing && time.Now().Before(r.UploadBy):
			return outcome{Phase: AwaitingUpload, Reason: "the job starts when its file has been sent to the uploadUrl"}, nil
		case missing:
			return s.finish(ctx, r, outcome{Phase: Failed, Reason: "the file did not arrive before its uploadUrl expired; start the job again"})
		case errors.Is(err, filestore.ErrTooLarge), errors.Is(err, filestore.ErrEmpty), errors.Is(err, filestore.ErrOverLimit):
			// The bucket took it, so nobody has been told.
			return s.finish(ctx, r, outcome{Phase: Failed, Reason: "the upload was refused: " + err.Error() + ", by starting the job again"})
		case err != nil:
			return outcome{}, err
		}
	}
	return outcome{Phase: Queued, Reason: s.submit(ctx, r)}, nil
}

// submit hands a job to the runner, and says in words how that went. After a failure, the next review tries again.
func (s *Service) submit(ctx context.Context, r *request) string {
	err := s.runner.submit(ctx, r.Ticket)
	if err == nil {
		err = s.states.Create(ctx, r.Ticket.TenantUID, r.Ticket.JobID, state{}, r.Expires)
	}
	if err == nil || errors.Is(err, filestore.ErrExists) {
		return "the job is starting"
	}
	s.warn(ctx, "a job was not submitted; it will be tried again", r.Ticket.JobID, err)
	return fmt.Sprintf("the job could not be started yet, and will be tried again: %v", err)
}

// finish commits an outcome, and returns the one that holds: the first.
func (s *Service) finish(ctx context.Context, r *request, end outcome) (outcome, error) {
	owner, id := r.Ticket.TenantUID, r.Ticket.JobID
	err := s.outcomes.Create(ctx, owner, id, end, time.Now().Add(s.links.Store.TTL()))
	switch {
	case errors.Is(err, filestore.ErrExists):
		// One that has expired, while its clean-up kept failing, still holds its place.
		first, err := s.outcomes.Get(ctx, owner, id)
		if errors.Is(err, filestore.ErrNotFound) {
			err = cmp.Or(s.cleanUp(ctx, r, end), errUnknown)
		}
		return first, err
	case err != nil:
		return outcome{}, err
	}
	s.ends.WithLabelValues(r.Ticket.Tool, string(end.Phase)).Inc()
	s.links.Log.Info("a job has ended", "job", id, "tenant", r.Ticket.Tenant, "tool", r.Ticket.Tool, "status", end.Phase)
	s.warn(ctx, "a job was not cleaned up; it will be tried again", id, s.cleanUp(ctx, r, end))
	return end, nil
}

// cleanUp leaves only the outcome of a job. The request goes last, so that a review finds what is left undone.
func (s *Service) cleanUp(ctx context.Context, r *request, end outcome) error {
	if end.Phase == Cancelled {
		if err := s.runner.cancel(ctx, r.Ticket); err != nil {
			return err
		}
	}
	if upload, takesOne := r.upload(); takesOne {
		if file, err := s.find(ctx, upload); err == nil {
			if err := s.links.Store.Remove(ctx, file); err != nil {
				return err
			}
		}
	}
	if err := s.states.Delete(ctx, r.Ticket.TenantUID, r.Ticket.JobID); err != nil {
		return err
	}
	if err := s.requests.Delete(ctx, r.Ticket.TenantUID, r.Ticket.JobID); err != nil {
		return err
	}
	s.withTally(r.Ticket.TenantUID, func(t *tally) { delete(t.open, r.Ticket.JobID) })
	return nil
}

// keepInputs keeps a job's files from expiring while it waits or runs.
func (s *Service) keepInputs(ctx context.Context, r *request) {
	for _, in := range r.Inputs {
		if file, err := s.find(ctx, in); err == nil && time.Until(file.Expires) < inputLease/2 {
			_, err = s.links.Store.Keep(ctx, file, time.Now().Add(inputLease))
			s.warn(ctx, "a job's input was not kept longer; it will be tried again", r.Ticket.JobID, err)
		}
	}
}

// find returns an input. The file of a tenant that is not active is missing.
func (s *Service) find(ctx context.Context, in input) (filestore.File, error) {
	var binding tenant.Binding
	if t := s.links.Tenants.Current().ByUID(in.Owner); t != nil {
		binding = tenant.Alone(t)
	}
	return s.links.Store.Find(ctx, binding, in.FileID)
}
