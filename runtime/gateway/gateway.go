// Package gateway is the one pipeline that every message crosses, whatever its transport and revision:
// authenticate, bind tenants, limit, audit, route.
package gateway

import (
	"context"
	"log/slog"
	"sync/atomic"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// Config is what the gateway serves at one time.
type Config struct {
	Server  *snapshot.Server
	Program *snapshot.Program
	Tenants *tenant.Directory
	// Tools are the built-in and declared tools.
	Tools source.Source
	// Relay is nil on a server without upstreams.
	Relay source.Relay
}

// state is a Config with what is derived from it.
type state struct {
	Config
	guard      guard
	catalog    *source.Tool // nil on a server without tenants
	revisions  []wire.Revision
	serverInfo []byte
	linkBase   string
}

// Gateway serves the newest Config. Call Update before anything else.
type Gateway struct {
	ring     *seal.Ring
	recorder *observe.Recorder
	log      *slog.Logger
	self     string

	state     atomic.Pointer[state]
	calls     callTable
	questions questionTable
	streams   streamTable
	ended     recentSet

	draining context.Context
	drain    context.CancelFunc
}

// New returns a gateway for the replica whose address is self.
func New(ring *seal.Ring, recorder *observe.Recorder, log *slog.Logger, self string) *Gateway {
	g := &Gateway{ring: ring, recorder: recorder, log: log, self: self}
	g.draining, g.drain = context.WithCancel(context.Background())
	return g
}

// Update swaps the configuration, and tells open streams what that means for them. Calls must not overlap.
func (g *Gateway) Update(config Config) {
	next := &state{
		Config:     config,
		guard:      newGuard(config.Server),
		catalog:    newCatalog(config.Tenants),
		revisions:  offeredRevisions(config.Program),
		serverInfo: serverInfo(config.Server.Name),
		linkBase:   config.Server.Origin + config.Server.Path,
	}
	if old := g.state.Swap(next); old != nil {
		g.streams.update(old, next)
	}
}

// Path is the prefix of the server's routes.
func (g *Gateway) Path() string { return g.state.Load().Server.Path }

// Relays reports whether the server has upstreams, and so may keep something for a chat in its home replica.
func (g *Gateway) Relays() bool { return g.state.Load().Relay != nil }

// Drain asks streams to end as soon as nothing waits on them. Calls go on.
func (g *Gateway) Drain() { g.drain() }

// Draining ends when Drain is called.
func (g *Gateway) Draining() context.Context { return g.draining }

// refuse records a request that was turned away.
func (g *Gateway) refuse(reason string, refusal *wire.Error) *wire.Error {
	g.recorder.Record(observe.Event{Kind: observe.Refusal, Outcome: observe.Refused, Reason: reason})
	return refusal
}

// Refuse records a request that a transport turned away, and returns the refusal.
func (g *Gateway) Refuse(refusal *wire.Error) *wire.Error { return g.refuse("request", refusal) }
