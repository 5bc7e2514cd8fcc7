package tool

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// tenantsAtOnce bounds the runs in flight for one acrossTenants call.
const tenantsAtOnce = 16

// across runs the tool for each allowed tenant. One tenant's failure is that row's error alone.
func (in input) across(ctx context.Context, result *source.Result) {
	tenants := in.request.Allowed
	rows := make([][]byte, len(tenants))
	var next, size atomic.Int64
	var workers sync.WaitGroup
	for range min(tenantsAtOnce, len(tenants)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(tenants); i = int(next.Add(1)) - 1 {
				rows[i] = in.row(ctx, tenants[i], &size)
			}
		})
	}
	workers.Wait()
	result.Object(append(append([]byte(`{"results":[`), bytes.Join(rows, []byte(","))...), "]}"...))
}

// row counts its result in size, which all rows share.
func (in input) row(ctx context.Context, t *tenant.Tenant, size *atomic.Int64) []byte {
	row := wire.AppendText([]byte(`{"tenant":`), t.ID)
	row = wire.AppendText(append(row, `,"name":`...), t.Name)
	var whole []byte
	err := in.runAs(ctx, t, func(value *expr.Value) (err error) {
		whole, err = value.AppendJSON(append(row, `,"result":`...))
		if err == nil && size.Add(int64(len(whole))) > wire.MaxMessage {
			size.Add(-int64(len(whole)))
			return wire.ErrTooLarge
		}
		return err
	})
	if err != nil {
		whole = wire.AppendText(append(row, `,"error":`...), t.Mask(err.Error()))
	}
	return append(whole, '}')
}

// runAs applies to another tenant what the gateway applies to the primary: its tool lists, limits and revocation.
func (in input) runAs(ctx context.Context, t *tenant.Tenant, deliver func(*expr.Value) error) (err error) {
	// The gateway's own recovery does not reach this goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool panicked", "tool", in.tool.spec.Name, "cause", cause, "stack", string(debug.Stack()))
			err = errors.New("the server failed; its log has the cause")
		}
	}()
	if t != in.request.Primary {
		if err := t.Admit(in.tool.spec.Name); err != nil {
			return err
		}
		defer t.End()
		var cancel context.CancelCauseFunc
		ctx, cancel = t.Within(ctx)
		defer cancel(nil)
	}
	if ctx.Err() == nil && t.Life().Err() == nil {
		err = in.run(ctx, expr.Scope{Tenant: t}, deliver)
	} else {
		err = context.Cause(ctx)
	}
	if revoked := context.Cause(t.Life()); revoked != nil {
		return revoked
	}
	return err
}
