package job

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

// WorkerCommand is the first argument with which the runtime's program is a job's worker.
const WorkerCommand = "worker"

// A worker's exit codes besides zero, which says that the job has succeeded.
const (
	// ExitRetry asks for another attempt.
	ExitRetry = 1
	// ExitFinal says that another attempt is of no use.
	ExitFinal = 3
)

// leaveTimeout bounds the goodbye of a worker that is being stopped.
const leaveTimeout = time.Second

var errInterrupted = errors.New("the job's worker was stopped from outside")

// RunWorker runs one attempt at a job, and returns the exit code. In a pod, args name the file that holds the Assignment
// and the file that takes the reason for a failure. With none it uses stdin and stdout, and stops when stdin closes.
func RunWorker(args []string) int {
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	ctx, interrupt := context.WithCancel(signalled)
	defer interrupt()

	code := ExitFinal
	assignment, err := readAssignment(args, interrupt)
	if err == nil {
		code, err = work(ctx, assignment)
	}
	if err != nil {
		fmt.Println(err)
		if len(args) > 1 {
			_ = os.WriteFile(args[1], []byte(err.Error()), 0o600) // it is in the log as well
		}
	}
	return code
}

func readAssignment(args []string, interrupt func()) (*Assignment, error) {
	var assignment Assignment
	var err error
	if len(args) == 0 {
		err = json.NewDecoder(os.Stdin).Decode(&assignment)
		go func() {
			_ = discard(os.Stdin)
			interrupt()
		}()
	} else if data, readErr := os.ReadFile(args[0]); readErr != nil {
		err = readErr
	} else {
		err = json.Unmarshal(data, &assignment)
	}
	if err == nil && (assignment.Version != assignmentVersion || assignment.Tool.Job == nil) {
		err = fmt.Errorf("it has format version %d, and this release reads %d; run the runtime of the operator's release", assignment.Version, assignmentVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("the job's assignment cannot be read: %w", err)
	}
	return &assignment, nil
}

// work runs an attempt, tells the runtime how it went, and returns the exit code and the reason for it.
func work(ctx context.Context, assignment *Assignment) (int, error) {
	a := newAttempt(assignment)
	fileIDs, err := a.run(ctx)
	if ctx.Err() != nil {
		goodbye, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		_ = a.client.tell(goodbye, leaveStep, report{Attempt: a.id}, discard) // otherwise its silence tells
		return ExitRetry, errInterrupted
	}
	if !dismissed(err) {
		err = a.conclude(ctx, fileIDs, err)
	}
	switch refused, _ := errors.AsType[*refusal](err); {
	case !dismissed(err):
		return ExitRetry, err
	case refused.Ended == Succeeded:
		return 0, nil
	default:
		return ExitFinal, refused
	}
}

// conclude reports an attempt's result. It returns the runtime's verdict, or the failure if there is to be another attempt.
func (a *attempt) conclude(ctx context.Context, fileIDs []string, failure error) error {
	step, told := succeedStep, report{Attempt: a.id, FileIDs: fileIDs}
	if failure != nil {
		step, told.Message, told.Progress = failStep, a.mask(failure.Error()), a.meter.read().Progress
		// Only the program's own failure may go differently next time.
		_, exited := errors.AsType[*sandbox.ExitError](failure)
		told.Final = !exited
	}
	if err := persist(ctx, func() error { return a.client.tell(ctx, step, told, discard) }); err != nil {
		return err
	}
	return errors.New(told.Message)
}

// dismissed reports whether the runtime has said that it wants nothing more of this worker.
func dismissed(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.Ended != "" || refused.status == http.StatusUnauthorized)
}

func newAttempt(assignment *Assignment) *attempt {
	a := &attempt{Assignment: assignment, id: rand.Text(), client: newClient(assignment), log: io.Discard}
	a.tenant = tenant.Detached(assignment.Tenant, assignment.Server, assignment.ServerValues)
	secrets := a.tenant.Secrets()
	for _, name := range assignment.SecretVariables {
		secrets = append(secrets, os.Getenv(name))
	}
	a.mask = snapshot.NewMasker(secrets...).Replace
	if assignment.Sandbox != nil {
		a.box = sandbox.New(*assignment.Sandbox)
	} else {
		a.box, a.log = sandbox.New(sandbox.Options{WorkDir: layout.WorkDir, Env: sandbox.PodEnv()}), os.Stderr
	}
	return a
}
