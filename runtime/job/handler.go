package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/tenant"
)

const maxReportBytes = 256 << 10

var (
	errBadToken = &refusal{status: http.StatusUnauthorized, Message: "the job's token is not valid, as happens when the server's keys are revoked; start the job again"}
	errBadStep  = &refusal{status: http.StatusNotFound, Message: "this is no request of a job's worker; run the worker of the server's own release"}
	// A replica may not have heard of a new tenant yet, so the worker tries again. Revoking a job is its runner's work.
	errNoTenant = &refusal{status: http.StatusServiceUnavailable, Message: "the job's tenant is not active"}
)

// exchange is one request of a worker.
type exchange struct {
	*Service
	w      http.ResponseWriter
	r      *http.Request
	tenant *tenant.Tenant
	job    *request
}

// ServeHTTP answers a worker. The path may still have the server's prefix.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Service: s, w: w, r: r}
	err := x.admit()
	if err == nil {
		err = x.route()
	}
	if err == nil {
		return
	}
	refused, ours := errors.AsType[*refusal](err)
	if !ours {
		refused = &refusal{status: http.StatusServiceUnavailable, Message: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(refused) // a worker that missed it asks again
}

func (x *exchange) admit() error {
	ticket, valid := openTicket(x.links.Ring, workerPurpose, strings.TrimPrefix(x.r.Header.Get("Authorization"), "Bearer "))
	if !valid {
		x.links.Recorder.Record(observe.Event{Kind: observe.Refusal, Outcome: observe.Refused, Reason: "token"})
		return errBadToken
	}
	if x.tenant = x.links.Tenants.Current().ByUID(ticket.TenantUID); x.tenant == nil {
		return errNoTenant
	}
	r, end, err := x.load(x.r.Context(), ticket.TenantUID, ticket.JobID)
	if errors.Is(err, errUnknown) {
		end, err = outcome{Phase: Failed, Reason: "the job's record is gone"}, nil
	}
	if x.job = r; err != nil || end.Phase.ended() {
		return ended(end, err)
	}
	return nil
}

// ended tells the worker of an outcome.
func ended(end outcome, err error) error {
	if err != nil {
		return err
	}
	return &refusal{status: http.StatusGone, Ended: end.Phase, Message: end.Reason}
}

func (x *exchange) route() error {
	_, rest, _ := strings.Cut(x.r.URL.Path, Path)
	step, argument, _ := strings.Cut(rest, "/")
	switch x.r.Method + step {
	case http.MethodGet + inputStep:
		return x.sendInput(argument)
	case http.MethodPut + outputStep:
		return x.receiveOutput(argument)
	case http.MethodPost + beginStep:
		return x.update(x.begin)
	case http.MethodPost + progressStep:
		return x.update(progress)
	case http.MethodPost + succeedStep:
		return x.update(x.succeed)
	case http.MethodPost + failStep:
		return x.update(x.fail)
	case http.MethodPost + leaveStep:
		return x.update(leave)
	}
	return errBadStep
}

// change applies a report to a job's state, and returns the reply, which is nil unless the worker is to be briefed.
type change func(ctx context.Context, known *state, told report) (*briefing, error)

func (x *exchange) update(apply change) error {
	var told report
	if json.NewDecoder(http.MaxBytesReader(x.w, x.r.Body, maxReportBytes)).Decode(&told) != nil {
		return &refusal{status: http.StatusBadRequest, Message: "the worker's report is damaged or too long"}
	}
	ctx, ticket := x.r.Context(), x.job.Ticket
	known, err := x.states.Get(ctx, ticket.TenantUID, ticket.JobID)
	if err != nil && !errors.Is(err, filestore.ErrNotFound) {
		return err
	}
	reply, err := apply(ctx, &known, told)
	if err == nil {
		err = x.states.Put(ctx, ticket.TenantUID, ticket.JobID, known, x.job.Expires)
	}
	if err == nil && reply != nil {
		_ = json.NewEncoder(x.w).Encode(reply) // a worker that missed it asks again
	}
	return err
}

func (x *exchange) begin(ctx context.Context, known *state, told report) (*briefing, error) {
	known.Started = withAttempt(known.Started, told.Attempt)
	if interruptions := len(known.Started) - len(known.Failed) - 1; interruptions > MaxInterruptions {
		return nil, ended(x.finish(ctx, x.job, outcome{Phase: Failed, Reason: fmt.Sprintf(
			"the job was interrupted %d times, by restarts or the loss of its worker; start it again", interruptions)}))
	}
	brief := &briefing{Args: x.job.Args}
	for _, in := range x.job.Inputs {
		file, err := x.findInput(ctx, in)
		if err != nil {
			return nil, err
		}
		brief.Inputs = append(brief.Inputs, command.NewInput(in.Key, file))
	}
	known.Seen, known.Progress, known.Message = time.Now(), 0, ""
	return brief, nil
}

// findInput fails the job if the file is gone.
func (x *exchange) findInput(ctx context.Context, in input) (filestore.File, error) {
	file, err := x.find(ctx, in)
	if errors.Is(err, filestore.ErrNotFound) {
		err = ended(x.finish(ctx, x.job, outcome{Phase: Failed, Reason: fmt.Sprintf("the input %q is gone; send it again, and start a new job", in.Key)}))
	}
	return file, err
}

func withAttempt(attempts []string, id string) []string {
	if slices.Contains(attempts, id) {
		return attempts
	}
	return append(attempts, id)
}

func progress(_ context.Context, known *state, told report) (*briefing, error) {
	known.Seen, known.Progress, known.Message = time.Now(), told.Progress, told.Message
	return nil, nil
}

func leave(_ context.Context, known *state, _ report) (*briefing, error) {
	known.Seen, known.Progress, known.Message = time.Time{}, 0, "an attempt was interrupted"
	return nil, nil
}

func (x *exchange) fail(ctx context.Context, known *state, told report) (*briefing, error) {
	known.Failed = withAttempt(known.Failed, told.Attempt)
	if told.Final || len(known.Failed) > x.job.Retries {
		return nil, ended(x.finish(ctx, x.job, outcome{Phase: Failed, Reason: told.Message, Progress: told.Progress}))
	}
	known.Seen, known.Progress = time.Time{}, 0
	known.Message = fmt.Sprintf("attempt %d of %d failed: %s", len(known.Failed), x.job.Retries+1, told.Message)
	return nil, nil
}

// succeed makes the results last as long as the outcome that names them.
func (x *exchange) succeed(ctx context.Context, _ *state, told report) (*briefing, error) {
	for _, id := range told.FileIDs {
		file, err := x.links.Store.Find(ctx, tenant.Alone(x.tenant), id)
		if errors.Is(err, filestore.ErrNotFound) {
			return nil, ended(x.finish(ctx, x.job, outcome{Phase: Failed, Reason: "a result expired before the last one was stored; raise files.ttl"}))
		}
		if err == nil {
			_, err = x.links.Store.Keep(ctx, file, time.Now().Add(x.links.Store.TTL()))
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ended(x.finish(ctx, x.job, outcome{Phase: Succeeded, Progress: 100, FileIDs: told.FileIDs}))
}

func (x *exchange) sendInput(index string) error {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(x.job.Inputs) {
		return errBadStep
	}
	file, err := x.findInput(x.r.Context(), x.job.Inputs[i])
	if err == nil {
		x.links.Send(x.w, x.r, x.tenant, file)
	}
	return err
}

func (x *exchange) receiveOutput(id string) error {
	if filestore.Owner(tenant.Alone(x.tenant), id) == nil {
		return errBadStep
	}
	x.links.Receive(x.w, x.r, x.tenant, filestore.Draft{ID: id, Name: x.r.URL.Query().Get("name")})
	return nil
}
