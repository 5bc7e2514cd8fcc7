package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/wire"
)

// exitWait is how long a process gets to exit once its pipes are closed, before it is sent a signal.
const exitWait = time.Second

// What an instance says its client can do when it speaks for several chats, or for none. A server may list
// a tool only if the client can answer it. Roots are left out of a shared one, which would keep one chat's for all.
const (
	sharedCapabilities = `{"sampling":{},"elicitation":{"form":{},"url":{}}}`
	listerCapabilities = `{"sampling":{},"elicitation":{"form":{},"url":{}},"roots":{}}`
)

func (inst *instance) options(caller *source.Caller) client.Options {
	options := client.Options{
		Revision: wire.Revision20251125, Capabilities: []byte(sharedCapabilities),
		Listener: &untied{inst, caller.Capabilities}, Noise: func(line []byte) { inst.logLine("stdout", inst.mask(string(line))) },
		Timeout: inst.plan.Timeout, AnswerTimeout: inst.plan.IdleTimeout,
	}
	switch {
	case inst.key.stateless:
		options.Revision = caller.Revision
	case inst.key.chat != "":
		options.Capabilities = caller.Capabilities
		if caller.Revision.Known() && !caller.Revision.Stateless() {
			options.Revision = caller.Revision
		}
	case !inst.plan.SharedByTenant:
		options.Capabilities = []byte(listerCapabilities)
	}
	return options
}

// run is the whole life of an instance.
func (inst *instance) run(wait time.Duration, options client.Options) {
	var cleanUp cleanUp
	defer cleanUp.run()
	defer inst.stop(errUnwanted)

	conn, err := inst.open(wait, options, &cleanUp)
	if inst.started(conn, err); err != nil {
		return
	}
	var exited <-chan struct{}
	if process := inst.process.Load(); process != nil {
		exited = process.Done()
	}
	select {
	case <-conn.Done():
	case <-exited:
		sleep(inst.life, conn.Done(), exitWait) // replies that it wrote before it left are still to be read
		conn.End(client.ErrEnded)
	case <-inst.life.Done():
		conn.End(context.Cause(inst.life))
	}
	inst.finished(conn.Err())
}

// cleanUp undoes the steps of a start, the last one first.
type cleanUp []func()

func (c *cleanUp) add(undo func()) { *c = append(*c, undo) }

func (c *cleanUp) run() {
	for _, undo := range slices.Backward(*c) {
		undo()
	}
}

// sleep waits for a time, unless wake is closed or ctx ends first.
func sleep(ctx context.Context, wake <-chan struct{}, wait time.Duration) {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-wake:
		case <-ctx.Done():
		}
	}
}

func (inst *instance) open(wait time.Duration, options client.Options, cleanUp *cleanUp) (conn *client.Conn, err error) {
	sleep(inst.life, nil, wait)
	if options.StartTimeout = inst.plan.startTimeout(); inst.key.stateless {
		// An older server may ignore the question, so it gets only a little longer than it took for its lists.
		inst.upstream.mu.Lock()
		options.StartTimeout = min(options.StartTimeout, 2*inst.account.lists[toolList].took+3*time.Second)
		inst.upstream.mu.Unlock()
	}
	if inst.plan.Stdio != nil {
		conn, err = inst.openProcess(options, cleanUp)
	} else {
		conn, err = inst.openSession(options, cleanUp)
	}
	if err == nil {
		return conn, nil
	}
	if errors.As(err, new(*tenant.RefusedError)) {
		return nil, err
	}
	if inst.plan.Stdio == nil {
		return nil, errors.New(inst.mask("connecting to it failed: " + err.Error()))
	}
	return nil, errors.New(inst.mask("it could not start: " + inst.describeStart(err)))
}

// describeStart may quote stderr: the process has heard nothing of any chat yet.
func (inst *instance) describeStart(err error) string {
	process := inst.process.Load()
	if process == nil {
		return err.Error()
	}
	if errors.Is(err, client.ErrEnded) {
		if sleep(inst.life, process.Done(), exitWait); closed(process.Done()) && process.Wait() != nil {
			return process.Wait().Error()
		}
		err = errors.New("the program ended with no handshake; it must serve MCP on stdin and stdout")
	}
	if stderr := process.Stderr(); stderr != "" {
		return fmt.Sprintf("%v; the end of its stderr: %s", err, stderr)
	}
	return err.Error()
}

// started publishes the outcome of the start.
func (inst *instance) started(conn *client.Conn, err error) {
	u, a := inst.upstream, inst.account
	u.mu.Lock()
	defer u.mu.Unlock()
	defer close(inst.ready)
	if inst.conn, inst.startErr = conn, err; err == nil {
		if inst.fillsCache() && a.lists[toolList].fill == nil {
			a.lists[toolList].expire() // a new process may have other tools than the last
		}
		return
	}
	switch {
	case inst.life.Err() != nil:
		inst.startErr = context.Cause(inst.life)
	case errors.As(err, new(*tenant.RefusedError)):
	case inst.key.stateless:
		a.legacyOnly, inst.startErr = true, errLegacyOnly
	default:
		if a.problem == nil || a.problem.Error() != err.Error() {
			inst.log.Warn("an upstream could not start", "error", err.Error())
		}
		a.fail(inst.plan, err)
	}
	inst.retire()
}

// finished publishes why the connection has ended.
func (inst *instance) finished(cause error) {
	wanted := inst.life.Err() == nil
	inst.endErr = cause
	shareable := errors.New(inst.mask(cause.Error()))
	if process := inst.process.Load(); process != nil && wanted && errors.Is(cause, client.ErrEnded) {
		sleep(inst.life, process.Done(), exitWait)
		if exit := exitOf(process); exit != nil {
			// Its stderr may hold what it heard from a chat, so only that chat sees it.
			shareable = fmt.Errorf("%w with %s; the server's log has its stderr", cause, exitStatus(exit))
			if inst.endErr = shareable; inst.key.chat != "" {
				inst.endErr = fmt.Errorf("%w: %w", cause, exit)
			}
		}
	}
	if wanted {
		inst.log.Warn("an upstream's connection has ended", "error", shareable.Error())
	}
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	if wanted && !errors.Is(cause, client.ErrSessionLost) {
		inst.account.fail(inst.plan, shareable)
	}
	inst.retire()
	close(inst.ended)
}

func exitOf(process *sandbox.Process) *sandbox.ExitError {
	if !closed(process.Done()) {
		return nil
	}
	exit, _ := errors.AsType[*sandbox.ExitError](process.Wait())
	return exit
}

func exitStatus(exit *sandbox.ExitError) string {
	if exit.Code < 0 {
		return "a signal, as when memory runs out"
	}
	return fmt.Sprintf("code %d", exit.Code)
}

// hangWait is how long an instance whose call has timed out gets to show that it is alive.
const hangWait = 2 * time.Second

// explain turns the failure of a request into what its caller is told, and keeps a hung instance from costing another.
func (inst *instance) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		inst.watchForHang()
		return context.Cause(ctx)
	case final(err):
		return err
	case closed(inst.conn.Done()):
		<-inst.ended
		err = inst.endErr
	case errors.As(err, new(*client.TimeoutError)):
		if inst.retireIfHung(hangWait) {
			err = fmt.Errorf("%w; it answers nothing, so the next call will reach it anew", err)
		}
	}
	return errors.New(inst.mask(err.Error()))
}

// watchForHang follows a call that its client gave up on: if clients are less patient than the timeout, none ever reaches it.
func (inst *instance) watchForHang() {
	u := inst.upstream
	u.mu.Lock()
	defer u.mu.Unlock()
	if !inst.suspect && !inst.retired {
		inst.suspect = u.relay.spawn(func() { inst.retireIfHung(inst.plan.Timeout) })
	}
}

func (inst *instance) retireIfHung(wait time.Duration) (hung bool) {
	ctx, cancel := context.WithTimeout(inst.life, wait)
	defer cancel()
	hung = !inst.conn.Responsive(ctx)
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	if inst.suspect = false; hung {
		inst.retire()
	}
	return hung
}
