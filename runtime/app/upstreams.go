package app

import (
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/upstream"
)

// upstreams is the relay, which outlives snapshots.
type upstreams struct{ relay *upstream.Relay }

func (a *App) startUpstreams() {
	relay := upstream.New(upstream.Options{
		Tenants: a.tenants, Ring: a.ring, Chats: a.gateway, Links: a.files.links, Sandbox: a.jobs.sandbox, Log: a.log,
		NoSandbox: a.options.NoSandbox, MemoryLimit: a.options.MemoryLimit, Self: a.options.Self,
	})
	a.upstreams.relay, a.files.links.Resolve = relay, relay.Resolve
	a.gauge("evamcp_upstream_processes", "Processes of stdio upstreams.", relay.Processes)
	a.background.Go(func() { relay.Run(a.life) })
}

// loadUpstreams sets next.relay if the program has upstreams.
func (a *App) loadUpstreams(_, next *generation) error {
	if len(next.snapshot.Program.Upstreams) > 0 {
		next.relay = a.upstreams.relay
	}
	return a.upstreams.relay.Update(&next.snapshot.Program, next.tools)
}

// Upstreams says how each upstream is doing.
func (a *App) Upstreams() []snapshot.UpstreamReport { return a.upstreams.relay.Report() }
