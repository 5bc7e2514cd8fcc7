// Package app wires the runtime together, for a pod and for evamcp serve alike.
package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"evamcp.dev/operator/runtime/gateway"
	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/peer"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
)

// Options say where a runtime is running.
type Options struct {
	// FilesDir holds the file store, unless that is S3. WorkDir holds child processes' directories.
	FilesDir, WorkDir string
	// InPod is false under evamcp serve, where children inherit next to no environment and jobs are child processes.
	InPod bool
	// Hidden are paths, besides the two directories, that child processes must not read.
	Hidden []string
	// HiddenVariables are what a pod's child processes must not inherit.
	HiddenVariables []string
	// NoSandbox has the effect of sandbox.mode: Disabled.
	NoSandbox bool
	// MemoryLimit is in bytes, and 0 if unknown.
	MemoryLimit int64
	// Self is this replica's address for the others, and Replicas finds theirs. A lone runtime has neither.
	Self     string
	Replicas peer.Lookup

	Log   *slog.Logger
	Audit io.Writer
}

// App is one runtime. Load a snapshot, then serve, then Close.
type App struct {
	options  Options
	log      *slog.Logger
	ring     *seal.Ring
	tenants  *tenant.Registry
	recorder *observe.Recorder
	gateway  *gateway.Gateway
	peers    *peer.Set

	files     files
	jobs      jobs
	upstreams upstreams

	// life ends at Close, which waits for background.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	stopTraces func(context.Context) error

	loading sync.Mutex
	current atomic.Pointer[generation]
	problem atomic.Pointer[string]
}

// generation is what is built from one snapshot.
type generation struct {
	snapshot *snapshot.Snapshot
	hash     string
	tools    source.Source
	relay    source.Relay
	// filesErr is why the file store could not be set up.
	filesErr error
	// api holds the handlers under layout.APIPath, by path prefix.
	api map[string]http.Handler
}

// New returns a runtime that has no snapshot yet.
func New(options Options) (*App, error) {
	a := &App{
		options: options, log: cmp.Or(options.Log, slog.Default()),
		ring: new(seal.Ring), tenants: new(tenant.Registry), recorder: observe.NewRecorder(cmp.Or(options.Audit, io.Discard)),
	}
	a.gateway = gateway.New(a.ring, a.recorder, a.log, options.Self)
	a.peers = peer.NewSet(options.Self, options.Replicas, a.ring, a.log)
	a.gauge("evamcp_tenants", "Active tenants.", func() int { return len(a.tenants.Current().All()) })
	a.gauge("evamcp_open_streams", "Streams that chats hold open.", a.gateway.Streams)

	var err error
	if a.stopTraces, err = a.recorder.ExportTraces(context.Background()); err != nil {
		return nil, err
	}
	a.life, a.end = context.WithCancel(context.Background())
	a.startFiles()
	a.startJobs()
	a.startUpstreams()
	return a, nil
}

func (a *App) gauge(name, help string, value func() int) {
	a.recorder.Metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help},
		func() float64 { return float64(value()) }))
}

// Load puts a snapshot in service, and reports it under hash. If its tools cannot be built,
// the last good ones stay, and its tenants, tokens and keys take effect all the same.
func (a *App) Load(s *snapshot.Snapshot, hash string) error {
	a.loading.Lock()
	defer a.loading.Unlock()
	if err := a.ring.Set(s.Keys); err != nil {
		return a.noteProblem(err)
	}
	directory := a.tenants.Update(s)
	old, next := a.current.Load(), &generation{snapshot: s, hash: hash, api: map[string]http.Handler{}}
	err := a.build(old, next)
	if err != nil {
		if old == nil {
			return a.noteProblem(err)
		}
		kept := *s
		kept.Program = old.snapshot.Program
		next = &generation{snapshot: &kept, hash: hash, api: map[string]http.Handler{}}
		if a.build(old, next) != nil {
			next.tools, next.relay, next.api = old.tools, old.relay, old.api
		}
	}
	a.gateway.Update(gateway.Config{
		Server: &next.snapshot.Server, Program: &next.snapshot.Program, Tenants: directory, Tools: next.tools, Relay: next.relay,
	})
	a.current.Store(next)
	return a.noteProblem(err)
}

// build fills in next. The old generation is nil at first.
func (a *App) build(old, next *generation) error {
	for _, step := range []func(old, next *generation) error{a.loadFiles, a.loadJobs, a.loadTools, a.loadUpstreams} {
		if err := step(old, next); err != nil {
			return err
		}
	}
	return nil
}

// noteProblem keeps why the newest snapshot is not in service, or with nil that it is, and returns err.
func (a *App) noteProblem(err error) error {
	var problem string
	if err != nil {
		problem = err.Error()
	}
	a.problem.Store(&problem)
	return err
}

func (a *App) apiHandler(path string) http.Handler {
	for prefix, handler := range a.current.Load().api {
		if strings.HasPrefix(path, prefix) {
			return handler
		}
	}
	return nil
}

// Close ends background work and child processes, and writes out what is still waiting.
func (a *App) Close() error {
	const patience = 5 * time.Second
	a.end()
	a.background.Wait()
	a.peers.Close()
	a.recorder.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return errors.Join(a.jobs.sandbox.Close(), a.stopTraces(ctx))
}
