package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/upstream/workdir"
	"evamcp.dev/operator/runtime/wire"
)

// instanceKey says whom an instance serves: one chat, or every chat of an account with one allowed list and era.
type instanceKey struct {
	chat      string
	account   *account
	allowed   string
	stateless bool
}

// instance is one process or remote session.
type instance struct {
	upstream *upstream
	plan     *plan
	key      instanceKey
	account  *account
	tenant   *tenant.Tenant
	binding  tenant.Binding
	allowed  string
	log      *slog.Logger
	logRate  *rate.Limiter

	life context.Context
	stop context.CancelCauseFunc
	// ready is closed when either conn or startErr is set, and ended when endErr is.
	ready, ended     chan struct{}
	conn             *client.Conn
	startErr, endErr error
	process          atomic.Pointer[sandbox.Process]
	files            *workdir.Dir
	mask             func(string) string
	reseal           func(caller *source.Caller, link string, upload bool) string

	// settings is held while the server is told of a log level or a subscription.
	settings sync.Mutex
	level    string

	// These are guarded by upstream.mu.
	calls    int
	lastUsed time.Time
	retired  bool
	suspect  bool // a ping is out, to learn whether it hangs
	watches  map[string]*watch
	// tools is nil until the instance's tools have changed, and so may differ from the account's.
	tools   *cache
	changes int
}

// lister is the caller for whom an account's lists are fetched: it is allowed that tenant alone.
func lister(t *tenant.Tenant) *source.Caller {
	return &source.Caller{Binding: tenant.Alone(t), Revision: wire.Revision20251125}
}

func allowedIDs(binding tenant.Binding) string {
	if len(binding.Allowed) == 1 {
		return binding.Primary.ID
	}
	return binding.IDs()
}

// keyFor returns the key of a caller's instance. The caller holds u.mu.
func (u *upstream) keyFor(a *account, caller *source.Caller) instanceKey {
	if !u.plan().SharedByTenant && caller.Chat != "" {
		return instanceKey{chat: caller.Chat}
	}
	// Only a server that speaks both eras needs an instance for each.
	both := !a.legacyOnly && !a.lists[toolList].hello.Revision.Stateless()
	return instanceKey{account: a, allowed: allowedIDs(caller.Binding), stateless: both && caller.Revision.Stateless()}
}

// fillsCache reports whether the instance is the one that its account's lists come from.
func (inst *instance) fillsCache() bool {
	return inst.key == instanceKey{account: inst.account, allowed: inst.tenant.ID}
}

// running returns a caller's instance if it has started, or nil. The caller holds u.mu.
func (u *upstream) running(a *account, caller *source.Caller) *instance {
	if inst := u.instances[u.keyFor(a, caller)]; inst != nil && inst.account == a && closed(inst.ready) && inst.conn != nil {
		return inst
	}
	return nil
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// errLegacyOnly is how an instance fails to start when its server does not speak the stateless revision.
var errLegacyOnly = errors.New("it does not speak the stateless revision")

// acquire returns a caller's instance, started if need be. Call release when the request is over.
func (u *upstream) acquire(ctx context.Context, caller *source.Caller) (*instance, error) {
	for {
		inst, err := u.claim(caller)
		if err != nil {
			return nil, err
		}
		if !closed(inst.ready) {
			select {
			case <-inst.ready:
			case <-ctx.Done():
				inst.release(false)
				return nil, context.Cause(ctx)
			}
		}
		if inst.startErr == nil {
			return inst, nil
		}
		if inst.release(false); !errors.Is(inst.startErr, errLegacyOnly) {
			return nil, inst.startErr
		}
	}
}

// solitary returns the caller to acquire for. Under sharing: Chat, a request outside any chat is a chat of its own.
func (u *upstream) solitary(caller *source.Caller) (_ *source.Caller, alone bool) {
	if caller.Chat != "" || u.plan().SharedByTenant {
		return caller, false
	}
	own := *caller
	own.Chat = rand.Text()
	return &own, true
}

func (u *upstream) claim(caller *source.Caller) (*instance, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	a, err := u.account(caller.Primary)
	if err != nil {
		return nil, err
	}
	key := u.keyFor(a, caller)
	inst := u.instances[key]
	if inst != nil && !inst.serves(a, caller) {
		inst.retire()
		inst = nil
	}
	if inst == nil {
		if inst, err = u.start(key, a, caller); err != nil {
			return nil, err
		}
	}
	inst.calls++
	return inst, nil
}

func (inst *instance) serves(a *account, caller *source.Caller) bool {
	alive := !closed(inst.ready) || inst.conn != nil && !closed(inst.conn.Done())
	return alive && inst.account == a && (inst.key.chat == "" || inst.allowed == allowedIDs(caller.Binding))
}

func (u *upstream) start(key instanceKey, a *account, caller *source.Caller) (*instance, error) {
	wait, err := a.backOff()
	if err != nil {
		return nil, err
	}
	inst := &instance{
		upstream: u, plan: u.plan(), key: key, account: a, tenant: a.tenant, binding: caller.Binding, allowed: allowedIDs(caller.Binding),
		log: u.relay.Log.With("tenant", a.tenant.ID, "upstream", u.name), logRate: rate.NewLimiter(logLinesPerSecond, logBurst),
		watches: map[string]*watch{}, ready: make(chan struct{}), ended: make(chan struct{}), mask: a.tenant.Mask, lastUsed: time.Now(),
	}
	inst.life, inst.stop = a.tenant.Within(u.life)
	options := inst.options(caller)
	if !u.relay.spawn(func() { inst.run(wait, options) }) {
		inst.stop(errShutdown)
		return nil, errShutdown
	}
	u.instances[key] = inst
	return inst, nil
}

// release ends what acquire began. A reply shows that the upstream works for the tenant.
func (inst *instance) release(replied bool) {
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	inst.calls, inst.lastUsed = inst.calls-1, time.Now()
	if replied && inst.account.failures > 0 {
		inst.account.succeed()
	}
	if inst.retired && inst.calls == 0 {
		inst.stop(errUnwanted)
	}
}

// retire keeps new calls from the instance, and stops it when it has none. The caller holds upstream.mu.
func (inst *instance) retire() {
	if u := inst.upstream; u.instances[inst.key] == inst {
		delete(u.instances, inst.key)
	}
	if inst.retired = true; inst.calls == 0 {
		inst.stop(errUnwanted)
	}
}

// Idle implements pool.Process. One that is on its way out is the idlest of all.
func (inst *instance) Idle() (since time.Time, idle bool) {
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	if inst.life.Err() != nil || inst.calls == 0 && !inst.plan.SharedByTenant && inst.key.chat == "" {
		return time.Time{}, true
	}
	return inst.lastUsed, inst.calls == 0
}

// StopIfIdle implements pool.Process.
func (inst *instance) StopIfIdle() bool {
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	if inst.calls > 0 && inst.life.Err() == nil {
		return false
	}
	inst.retire()
	return true
}

// Stop implements pool.Process.
func (inst *instance) Stop(cause error) {
	inst.log.Warn("an upstream's process is being stopped", "reason", cause.Error())
	inst.upstream.mu.Lock()
	defer inst.upstream.mu.Unlock()
	inst.stop(cause)
	inst.retire()
}

// Memory implements pool.Process.
func (inst *instance) Memory() int64 {
	if process := inst.process.Load(); process != nil && inst.life.Err() == nil {
		return process.Memory()
	}
	return 0
}
