package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/tenant"
)

const (
	retryPause = time.Second
	// workerPatience is how long a worker has to stop its program and say goodbye.
	workerPatience = 4 * time.Second
)

// UseChildProcesses has each job's worker run as a child of this process, or of another that shares the sandbox's WorkDir.
func (s *Service) UseChildProcesses(box *sandbox.Sandbox, noSandbox bool) {
	l := &localRunner{service: s, box: box, noSandbox: noSandbox, locks: newLocks(box.Options().WorkDir), mine: map[string]*localJob{}}
	l.life, l.end = context.WithCancel(context.Background())
	l.origin = sync.OnceValues(l.listen)
	s.runner = l
}

// localRunner runs each job whose lock it can take. A lock that is free belongs to a new job, or to one whose process has died.
type localRunner struct {
	service   *Service
	box       *sandbox.Sandbox
	noSandbox bool
	locks     *locks
	origin    func() (string, error)

	life     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
	listener *http.Server

	mu   sync.Mutex
	mine map[string]*localJob
}

type localJob struct {
	stop    context.CancelFunc
	waiting bool
}

// listen gives the workers a port of their own, since the server's address may be another machine's proxy.
func (l *localRunner) listen() (string, error) {
	listener, err := new(net.ListenConfig).Listen(l.life, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	l.listener = &http.Server{Handler: l.service, ReadHeaderTimeout: heartbeatInterval}
	go func() { _ = l.listener.Serve(listener) }() // it returns at close
	return "http://" + listener.Addr().String(), nil
}

func (l *localRunner) submit(_ context.Context, ticket Ticket) error {
	t := l.service.links.Tenants.Current().ByUID(ticket.TenantUID)
	l.mu.Lock()
	defer l.mu.Unlock()
	if t == nil || l.mine[ticket.JobID] != nil || l.life.Err() != nil {
		return nil
	}
	release, err := l.locks.takeJob(ticket.JobID)
	if release == nil {
		return err
	}
	ctx, cancel := t.Within(l.life)
	l.mine[ticket.JobID] = &localJob{stop: func() { cancel(nil) }}
	place := l.locks.join(t.UID)
	l.running.Go(func() {
		defer cancel(nil)
		l.conclude(ctx, t, ticket, l.run(ctx, ticket, place))
		release()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.mine, ticket.JobID)
	})
	return nil
}

func (l *localRunner) observe(ctx context.Context, ticket Ticket) (Phase, string, error) {
	err := l.submit(ctx, ticket)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch job := l.mine[ticket.JobID]; {
	case job == nil:
		return Queued, "the job is waiting in another evamcp process", err
	case job.waiting:
		return Queued, WaitingForSlot, nil
	}
	return Queued, "the job is starting", nil
}

// cancel stops a job of this process. Another's worker hears of the outcome at its next report.
func (l *localRunner) cancel(_ context.Context, ticket Ticket) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if job := l.mine[ticket.JobID]; job != nil {
		job.stop()
	}
	return nil
}

func (l *localRunner) close() {
	l.mu.Lock()
	l.end()
	l.mu.Unlock()
	l.running.Wait()
	if l.listener != nil {
		_ = l.listener.Close() // its workers are gone
	}
}

func (l *localRunner) setWaiting(id string, waiting bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mine[id].waiting = waiting
}

// run waits for a slot, and then starts workers until one says that the job is over.
func (l *localRunner) run(ctx context.Context, ticket Ticket, place place) error {
	l.setWaiting(ticket.JobID, l.limit(ticket) > 0)
	release, err := l.locks.takeSlot(ctx, place, func() int { return l.limit(ticket) })
	if err != nil {
		return err
	}
	defer release()
	l.setWaiting(ticket.JobID, false)
	for attempts := 1; ; attempts++ {
		assignment, err := l.assign(ticket)
		if err != nil {
			return err
		}
		again, err := l.runWorker(ctx, assignment)
		if !again || attempts > assignment.Tool.Job.Retries+MaxInterruptions {
			return err
		}
		if sleep(ctx, retryPause); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

func (l *localRunner) limit(ticket Ticket) int {
	if t := l.service.links.Tenants.Current().ByUID(ticket.TenantUID); t != nil {
		return t.Limits.ConcurrentJobs
	}
	return 0
}

func (l *localRunner) assign(ticket Ticket) (*Assignment, error) {
	origin, err := l.origin()
	if err != nil {
		return nil, err
	}
	current, t := l.service.snapshot.Load(), l.service.links.Tenants.Current().ByUID(ticket.TenantUID)
	if t == nil {
		return nil, &tenant.RevokedError{ID: ticket.Tenant}
	}
	assignment, err := NewAssignment(current, l.service.links.Ring, ticket, t.Tenant, origin)
	if err == nil {
		assignment.Confined = !l.noSandbox && !current.Program.SandboxDisabled
	}
	return assignment, err
}

// runWorker runs one attempt, and reports whether another is wanted.
func (l *localRunner) runWorker(ctx context.Context, assignment *Assignment) (again bool, err error) {
	program, err := os.Executable()
	if err != nil {
		return false, err
	}
	dir, err := l.box.NewDir()
	if err != nil {
		return false, err
	}
	defer dir.Discard()
	options := l.box.Options()
	options.WorkDir, options.Closed = dir.Path("."), append([]string{options.WorkDir}, options.Closed...)
	assignment.Sandbox = &options
	worker, err := l.box.Start(sandbox.Spec{Args: []string{program, WorkerCommand}, Dir: dir, Unconfined: true, WatchesStdin: true})
	if err != nil {
		return false, err
	}
	defer worker.Stop(workerPatience)
	defer context.AfterFunc(ctx, func() { worker.Stop(workerPatience) })()

	_ = json.NewEncoder(worker.Stdin).Encode(assignment) // a worker that did not get it fails
	reason, _ := io.ReadAll(worker.Stdout)
	exit, failed := errors.AsType[*sandbox.ExitError](worker.Wait())
	if !failed {
		return false, nil
	}
	return exit.Code != ExitFinal, errors.New(cmp.Or(strings.TrimSpace(string(reason)), fmt.Sprintf("the job's worker was lost: %v", exit)))
}

// conclude gives a job the outcome that its worker could not. One that this process's end interrupts stays open for the next.
func (l *localRunner) conclude(ctx context.Context, t *tenant.Tenant, ticket Ticket, failure error) {
	end := outcome{Phase: Failed}
	switch _, revoked := errors.AsType[*tenant.RevokedError](failure); {
	case revoked || t.Life().Err() != nil:
		end = outcome{Phase: Cancelled, Reason: Revoked}
	case failure == nil || ctx.Err() != nil:
		return
	default:
		end.Reason = failure.Error()
	}
	r, known, err := l.service.load(l.life, ticket.TenantUID, ticket.JobID)
	if err == nil && !known.Phase.ended() {
		_, err = l.service.finish(l.life, r, end)
	}
	l.service.warn(l.life, "a job's end was not recorded", ticket.JobID, err)
}
