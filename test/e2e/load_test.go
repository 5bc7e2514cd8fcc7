//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/test/e2e/harness"
)

// steadyLoad repeats calls until it is stopped. Any call that fails, fails the test.
type steadyLoad struct {
	t       *testing.T
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	calls   atomic.Int64
}

func newLoad(t *testing.T) *steadyLoad {
	ctx, cancel := context.WithTimeout(t.Context(), 3*harness.Patience)
	load := &steadyLoad{t: t, ctx: ctx, cancel: cancel}
	t.Cleanup(load.workers.Wait)
	return load
}

// repeat starts a worker that calls at an interval, each time with an id of its own.
func (l *steadyLoad) repeat(interval time.Duration, call func(id string) error) {
	l.workers.Go(func() {
		for ticks := time.Tick(interval); l.ctx.Err() == nil; <-ticks {
			id := fmt.Sprint(l.calls.Add(1))
			if err := call(id); err != nil && l.t.Context().Err() == nil {
				l.t.Errorf("call %s failed at %s: %v", id, time.Now().Format(time.StampMilli), err)
				l.cancel()
			}
		}
	})
}

// keepCalling opens a session that asks for reports at an interval.
func (l *steadyLoad) keepCalling(server *harness.Server, chat harness.Chat, interval time.Duration) {
	session := server.Connect(chat)
	l.repeat(interval, func(id string) error { return getReport(session, chat.Tenant, id) })
}

// await waits until the load has made a number of further calls.
func (l *steadyLoad) await(further int64) {
	l.t.Helper()
	want := l.calls.Load() + further
	harness.Eventually(l.t, "the load", func() error {
		if made := l.calls.Load(); made < want && l.ctx.Err() == nil {
			return fmt.Errorf("it has made %d calls of %d", made, want)
		}
		return nil
	})
}

// stop makes a few last calls, so that late damage shows too, and returns how many were made in all.
func (l *steadyLoad) stop() int64 {
	l.t.Helper()
	l.await(20)
	l.cancel()
	l.workers.Wait()
	return l.calls.Load()
}

// lightLoad keeps one session of the main tenant busy.
func lightLoad(t *testing.T, server *harness.Server) *steadyLoad {
	load := newLoad(t)
	load.keepCalling(server, asMain, 25*time.Millisecond)
	return load
}
