package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/runtime/snapshot"
)

const (
	pollEvery = 100 * time.Millisecond
	// A change is taken once the files have been still for stillFor. One that takes something
	// away waits for removalStillFor more, since that is how a half-written file looks.
	stillFor        = 50 * time.Millisecond
	removalStillFor = time.Second
)

// Options say what to serve.
type Options struct {
	Paths manifest.Paths
	Stdin io.Reader
	// Server is a name for manifest.Set.Server, and Namespace one for manifest.NewSet.
	Server, Namespace string
	// DataDir is empty for the default.
	DataDir string
	// Origin is where the runtime listens.
	Origin string
	Log    *slog.Logger
}

// Update is the state of the files, ready to serve.
type Update struct {
	Snapshot *snapshot.Snapshot
	// Problems are all that is wrong in the files now. After an error, the last good version of that part stays.
	Problems manifest.Problems
	// Hidden are the paths that child processes must not read.
	Hidden []string
	// TokenFile holds a valid token, if there is one. TokenSecret is the Secret that it came from, if any.
	TokenFile, TokenSecret string
}

// Project follows the files of one server.
type Project struct {
	options Options
	store   *Store
	current view
	// tokens is the state of the store's token file when it was last read.
	tokens stamps
	// awaited are the files that the log has said to be open for writing.
	awaited map[string]bool
	// pipes holds what can be read only once.
	pipes map[string]manifest.Contents
}

// MistakesError is why a server cannot start.
type MistakesError struct{ manifest.Problems }

func (e *MistakesError) Error() string { return e.String() }

// Open reads the files for the first time.
func Open(ctx context.Context, options Options) (*Project, Update, error) {
	p := &Project{options: options, awaited: map[string]bool{}, pipes: map[string]manifest.Contents{}}
	update, err := p.load(ctx)
	return p, update, err
}

// Store returns the server's part of the data directory.
func (p *Project) Store() *Store { return p.store }

// Follow calls apply after each change of the files, until ctx ends.
func (p *Project) Follow(ctx context.Context, apply func(Update)) {
	var lastFailure string
	for pause := pollEvery; Wait(ctx, pause) == nil; {
		began := time.Now()
		tokens := stampsOf([]string{p.store.TokenFile()})
		unchanged := p.look().equal(p.current.stamps) && (tokens.equal(p.tokens) || beingWritten(p.store.TokenFile()))
		// However many files there are, looking takes a small share of a core.
		if pause = min(max(pollEvery, 20*time.Since(began)), time.Second); unchanged || Wait(ctx, stillFor) != nil {
			continue
		}
		switch update, err := p.load(ctx); {
		case err == nil:
			lastFailure = ""
			apply(update)
		case ctx.Err() == nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			p.options.Log.Error("the files could not be reloaded", "error", err)
		}
	}
}

// Wait pauses, unless ctx ends first.
func Wait(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// look returns the state of the files. One that is being written counts as it was before.
func (p *Project) look() stamps {
	names, _ := p.options.Paths.List() // read reports what cannot be listed
	found := stampsOf(names)
	maps.DeleteFunc(p.awaited, func(name string, _ bool) bool { return found[name] == nil })
	for name, stamp := range found {
		old := p.current.stamps[name]
		if sameStamp(stamp, old) || !beingWritten(name) {
			delete(p.awaited, name)
			continue
		}
		if !p.awaited[name] {
			p.awaited[name] = true
			p.options.Log.Info("waiting for a program to finish writing a file", "file", name)
		}
		if delete(found, name); old != nil {
			found[name] = old
		}
	}
	return found
}

var errUnsettled = errors.New("the files are still changing")

func (p *Project) load(ctx context.Context) (Update, error) {
	for {
		update, err := p.tryLoad(ctx)
		if !errors.Is(err, errUnsettled) {
			return update, err
		}
		if err := Wait(ctx, stillFor); err != nil {
			return Update{}, err
		}
	}
}

func (p *Project) tryLoad(ctx context.Context) (Update, error) {
	before := p.look()
	if p.current.server == nil && len(p.awaited) > 0 {
		return Update{}, errUnsettled
	}
	next, err := p.read(before)
	if err == nil {
		err = p.awaitRemoval(ctx, &next)
	}
	if err != nil {
		if !p.look().equal(before) {
			return Update{}, errUnsettled
		}
		return Update{}, err
	}
	unlock, err := p.store.lock()
	if err != nil {
		return Update{}, err
	}
	defer unlock()
	// Checked under the lock, so that no process writes an older state of the files over a newer one.
	if !p.look().equal(before) {
		return Update{}, errUnsettled
	}
	return p.bind(next)
}

func (p *Project) awaitRemoval(ctx context.Context, next *view) (err error) {
	server := next.set.Spec(next.server)
	if p.store == nil {
		file := next.server.File()
		if next.stamps[file] == nil {
			file = "." // a pipe's name says nothing of the project
		}
		if p.store, err = openStore(p.options.DataDir, server.Namespace, server.Name, file); err != nil {
			return err
		}
	}
	known, _ := p.store.ledger() // bind reports a damaged one
	if next.stamps.shrankFrom(p.current.stamps) || next.lacksPartOf(p.current) || known.loses(next.set.Tenants(server.Namespace)) {
		return Wait(ctx, removalStillFor)
	}
	return nil
}

// bind needs the store's lock.
func (p *Project) bind(next view) (Update, error) {
	server := next.set.Spec(next.server)
	input := compile.Input{Server: server, Program: next.program, Tenants: next.set.Tenants(server.Namespace), ListenOrigin: p.options.Origin}
	var keysErr, tokensErr error
	input.Keys, keysErr = p.store.keys()
	input.GeneratedToken, tokensErr = p.store.tokens()
	p.tokens = stampsOf([]string{p.store.TokenFile()})
	if err := errors.Join(keysErr, tokensErr, p.store.enrol(server, input.Tenants)); err != nil {
		if p.current.server == nil {
			return Update{}, err
		}
		p.options.Log.Error("the data directory cannot be used, so changes last only until serve stops", "error", err)
	}
	bound, findings := next.set.Bind(next.server, input)
	for i := range findings {
		findings[i].Severity = manifest.Warning // as in a cluster, the rest is served
	}
	p.current = next
	update := Update{Snapshot: bound, Problems: slices.Concat(next.problems, findings, containersToStart(next.server, server)).Sorted(), Hidden: p.hidden()}
	p.locateToken(&update, next.set, server)
	return update, nil
}

func containersToStart(resource *manifest.Resource, server *v1alpha1.McpServer) (problems manifest.Problems) {
	for i, upstream := range server.Spec.Upstreams {
		if container := upstream.Container; container != nil {
			problems = append(problems, resource.Problem(manifest.Warning, fmt.Sprintf("spec.upstreams[%d].container", i),
				fmt.Sprintf("serve starts no container; run this server yourself, on 127.0.0.1:%d", container.Port)))
		}
	}
	return problems
}

// locateToken gives a token from a Secret a file too, so that a printed command can name it without showing it.
func (p *Project) locateToken(update *Update, set *manifest.Set, server *v1alpha1.McpServer) {
	switch ref := server.TokenSecret(); {
	case len(update.Snapshot.Server.Auth.TokenDigests) == 0:
	case server.Spec.Auth.TokenSecretRef == nil:
		update.TokenFile = p.store.TokenFile()
	default:
		secret, _ := set.Lookup(server.Namespace).Secret(ref.Name) // it is there, since there are digests
		update.TokenSecret = ref.Name
		if path := filepath.Join(p.store.Dir, "token-from-secret"); replaceFile(path, []byte(secret[ref.Key])) == nil {
			update.TokenFile = path
		}
	}
}
