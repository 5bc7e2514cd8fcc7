package job

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"
)

// Records are outside limits.storage, so these two bound what a tenant's open jobs take of the store.
const (
	maxArgumentsKiB = 256
	maxOpenJobs     = 1000
)

// recountPause is how long a count that refuses jobs is believed.
const recountPause = time.Second

// tally is one tenant's open jobs, kept in memory so that starting one need not list the rest.
// Each review corrects it for what other processes have started and ended.
type tally struct {
	mu       sync.Mutex
	open     map[string]bool
	starting map[string]bool // those of open whose request may not be stored yet
	counted  time.Time
}

// withTally runs change with a tenant's tally locked.
func (s *Service) withTally(owner string, change func(*tally)) {
	shared, _ := s.tallies.LoadOrStore(owner, &tally{open: map[string]bool{}, starting: map[string]bool{}})
	t := shared.(*tally)
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t)
}

// admit gives a new job a place among its tenant's, and keeps it if record succeeds.
func (s *Service) admit(ctx context.Context, r *request, record func() error) (err error) {
	if len(r.Args) > maxArgumentsKiB<<10 {
		return fmt.Errorf("the arguments take %d bytes, and a job's limit is %d KiB; shorten them, or send long content as a file", len(r.Args), maxArgumentsKiB)
	}
	owner, id := r.Ticket.TenantUID, r.Ticket.JobID
	s.withTally(owner, func(t *tally) { err = s.takePlace(ctx, t, owner, id) })
	if err != nil {
		return err
	}
	err = record()
	s.withTally(owner, func(t *tally) {
		delete(t.starting, id)
		if err != nil {
			delete(t.open, id)
		}
	})
	return err
}

func (s *Service) takePlace(ctx context.Context, t *tally, owner, id string) error {
	if t.counted.IsZero() || len(t.open) >= maxOpenJobs && time.Since(t.counted) >= recountPause {
		if err := s.recount(ctx, t, owner); err != nil {
			return err
		}
	}
	if len(t.open) >= maxOpenJobs {
		return fmt.Errorf("the tenant has reached the limit of %d jobs that have not ended; try again when some have, or stop some with cancel_job", maxOpenJobs)
	}
	t.open[id], t.starting[id] = true, true
	return nil
}

func (s *Service) recount(ctx context.Context, t *tally, owner string) error {
	names, err := s.requests.List(ctx, owner)
	if err != nil {
		return err
	}
	t.open, t.counted = maps.Clone(t.starting), time.Now()
	for _, name := range names {
		t.open[name.Name] = true
	}
	return nil
}
