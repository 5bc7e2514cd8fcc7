package app

import "evamcp.dev/operator/runtime/snapshot"

// upstreams is the relay, which outlives snapshots.
type upstreams struct{}

// loadUpstreams sets next.relay if the program has upstreams.
func (a *App) loadUpstreams(_, _ *generation) error { return nil }

func (u *upstreams) report() []snapshot.UpstreamReport { return nil }
