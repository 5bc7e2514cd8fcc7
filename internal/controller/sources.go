package controller

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
	parallelReads = 16
)

type sourceKey struct {
	kind string
	client.ObjectKey
}

// sources holds the contents of the Secrets and ConfigMaps that some server reads, and of no others.
// The cache has the metadata of them all, which says when to read one again.
type sources struct {
	cache, live client.Reader

	mu      sync.Mutex
	entries map[sourceKey]*sourceEntry
}

type sourceEntry struct {
	readers  []string // names of servers
	contents contents
}

type contents struct {
	// version is the object's version in the cache just before it was read.
	version string
	data    map[string]string
	err     error
}

func newSources(cache, live client.Reader) *sources {
	return &sources{cache: cache, live: live, entries: map[sourceKey]*sourceEntry{}}
}

func (s *sources) readersOf(kind string) handler.MapFunc {
	return func(_ context.Context, object client.Object) []reconcile.Request {
		s.mu.Lock()
		defer s.mu.Unlock()
		var requests []reconcile.Request
		if entry := s.entries[sourceKey{kind, client.ObjectKeyFromObject(object)}]; entry != nil {
			for _, name := range entry.readers {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
			}
		}
		return requests
	}
}

// subscribe has a server follow an object, and returns what was last read of it.
func (s *sources) subscribe(server string, key sourceKey) contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entries[key]
	if entry == nil {
		entry = new(sourceEntry)
		s.entries[key] = entry
	}
	if !slices.Contains(entry.readers, server) {
		entry.readers = append(entry.readers, server)
	}
	return entry.contents
}

// release ends a server's interest in the objects that it read before and does not read now.
func (s *sources) release(server client.ObjectKey, before, now map[sourceKey]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range before {
		if entry := s.entries[key]; entry != nil && !now[key] {
			entry.readers = slices.DeleteFunc(entry.readers, func(name string) bool { return name == server.Name })
			if len(entry.readers) == 0 {
				delete(s.entries, key)
			}
		}
	}
}

func (s *sources) fetch(ctx context.Context, key sourceKey, version string) (contents, error) {
	read := contents{version: version}
	var err error
	if key.kind == secretKind {
		var secret corev1.Secret
		err = s.live.Get(ctx, key.ObjectKey, &secret)
		read.data, read.err = compile.SecretData(&secret)
	} else {
		var configMap corev1.ConfigMap
		err = s.live.Get(ctx, key.ObjectKey, &configMap)
		read.data = compile.ConfigMapData(&configMap)
	}
	if apierrors.IsNotFound(err) {
		read.err = compile.ErrNotFound
	} else if err != nil {
		return read, fmt.Errorf("read %s %s: %w", key.kind, key.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[key].contents = read
	return read, nil
}

// metadata reads an object's metadata from the cache. It is nil if there is no such object.
func metadata(ctx context.Context, cache client.Reader, key sourceKey) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: key.kind}}
	if err := cache.Get(ctx, key.ObjectKey, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// lookup is the compile.Lookup of one pass. It never waits for the API server: it notes what is not at
// hand, so that fetchWanted can read thousands of objects in parallel.
type lookup struct {
	sources  *sources
	server   client.ObjectKey
	metadata func(sourceKey) (*metav1.PartialObjectMetadata, error)

	reads map[sourceKey]bool
	// fetched is the pass's own, since another server's slower read may put older contents in sources.
	fetched map[sourceKey]*contents
	wanted  map[sourceKey]string
	err     error
}

func (s *sources) lookup(ctx context.Context, server client.ObjectKey) *lookup {
	return &lookup{
		sources: s, server: server, reads: map[sourceKey]bool{}, fetched: map[sourceKey]*contents{}, wanted: map[sourceKey]string{},
		metadata: func(key sourceKey) (*metav1.PartialObjectMetadata, error) { return metadata(ctx, s.cache, key) },
	}
}

func (l *lookup) Secret(name string) (map[string]string, error) { return l.read(secretKind, name) }
func (l *lookup) ConfigMap(name string) (map[string]string, error) {
	return l.read(configMapKind, name)
}

func (l *lookup) generated(secret string) bool {
	_, _, object := l.follow(secretKind, secret)
	return object != nil && render.IsGenerated(object)
}

// follow subscribes before it looks, so that no change falls in between.
func (l *lookup) follow(kind, name string) (sourceKey, contents, *metav1.PartialObjectMetadata) {
	key := sourceKey{kind, client.ObjectKey{Namespace: l.server.Namespace, Name: name}}
	l.reads[key] = true
	known := l.sources.subscribe(l.server.Name, key)
	object, err := l.metadata(key)
	if err != nil {
		l.err = err
	}
	return key, known, object
}

func (l *lookup) read(kind, name string) (map[string]string, error) {
	key, known, object := l.follow(kind, name)
	switch {
	case object == nil:
		return nil, compile.ErrNotFound
	case l.fetched[key] != nil:
		known = *l.fetched[key]
	case object.ResourceVersion != known.version:
		l.wanted[key] = object.ResourceVersion
		return nil, compile.ErrNotFound
	}
	return known.data, known.err
}

// fetchWanted reads what was asked for in vain. If there was any, the answers so far are to be thrown away.
func (l *lookup) fetchWanted(ctx context.Context) (fetched bool, err error) {
	if l.err != nil || len(l.wanted) == 0 {
		return false, l.err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for key, version := range l.wanted {
		read := new(contents)
		l.fetched[key] = read
		group.Go(func() (err error) {
			*read, err = l.sources.fetch(ctx, key, version)
			return err
		})
	}
	clear(l.wanted)
	return true, group.Wait()
}
