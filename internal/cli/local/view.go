package local

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/manifest"
	"evamcp.dev/operator/runtime/snapshot"
)

// view is one reading of the files, with the last good version in place of each part that is wrong.
type view struct {
	stamps stamps
	names  []string
	// parsed is each file as it is, and usable the resources that are taken from it.
	parsed map[string]manifest.Contents
	usable map[string][]*manifest.Resource

	set      *manifest.Set
	server   *manifest.Resource
	program  *snapshot.Program
	problems manifest.Problems
}

func (p *Project) read(now stamps) (view, error) {
	next, err := p.parse(now)
	if err != nil {
		return view{}, err
	}
	if p.current.server == nil {
		return next, p.start(&next)
	}
	p.resume(&next)
	return next, nil
}

// parse reads the files that changed. A pipe is read once.
func (p *Project) parse(now stamps) (view, error) {
	names, err := p.options.Paths.List()
	if started := p.current.server != nil; err != nil && (!started || !errors.Is(err, fs.ErrNotExist)) {
		return view{}, err
	}
	next := view{stamps: now, parsed: map[string]manifest.Contents{}, usable: map[string][]*manifest.Resource{}}
	var changed []string
	var files []manifest.File
	for _, name := range names {
		pipe, isPipe := p.pipes[name]
		switch stamp := now[name]; {
		case isPipe:
			next.parsed[name] = pipe
		case sameStamp(stamp, p.current.stamps[name]):
			next.parsed[name] = p.current.parsed[name]
		case p.awaited[name]:
			continue
		default:
			file, err := manifest.ReadFile(name, p.options.Stdin)
			if errno, ok := errors.AsType[syscall.Errno](err); ok && errno.Temporary() {
				return view{}, err // out of file descriptors, say; the next look tries again
			} else if err != nil {
				next.parsed[name] = manifest.Contents{Problems: manifest.Problems{{Severity: manifest.Error, File: name, Line: 1, Message: err.Error()}}}
				break
			}
			changed, files = append(changed, name), append(files, file)
		}
		next.names = append(next.names, name)
	}
	for i, contents := range manifest.Parse(files...) {
		if next.parsed[changed[i]] = contents; now[changed[i]] == nil && p.current.server == nil {
			p.pipes[changed[i]] = contents
		}
	}
	return next, nil
}

func (v *view) join(namespace string, pick func(name string) manifest.Contents) *manifest.Set {
	files := make([]manifest.Contents, len(v.names))
	for i, name := range v.names {
		files[i] = pick(name)
	}
	return manifest.NewSet(files, namespace)
}

func (v *view) asWritten(name string) manifest.Contents { return v.parsed[name] }
func (v *view) asUsable(name string) manifest.Contents {
	return manifest.Contents{Resources: v.usable[name]}
}

// start has no last good version to fall back on, so any mistake stops it.
func (p *Project) start(next *view) (err error) {
	next.set = next.join(p.options.Namespace, next.asWritten)
	next.server, err = next.set.Server(p.options.Server)
	next.problems = concerning(next.server, next.set.Problems)
	if err == nil && next.server.Object != nil {
		var mistakes manifest.Problems
		next.program, mistakes = next.set.Compile(next.server)
		next.problems = append(next.problems, mistakes...)
	}
	if next.problems.Count(manifest.Error) > 0 || err == nil && next.program == nil {
		return &MistakesError{next.problems.Sorted()}
	}
	for name, contents := range next.parsed {
		next.usable[name] = contents.Resources
	}
	return err
}

// concerning leaves out the mistakes of other servers.
func concerning(server *manifest.Resource, problems manifest.Problems) manifest.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(problem manifest.Problem) bool {
		kind, name, _ := strings.Cut(problem.Resource, "/")
		return server != nil && kind == manifest.KindServer && name != server.Name
	})
}

// resume follows whatever parses, and keeps the rest as it is in service.
func (p *Project) resume(next *view) {
	old := &p.current
	namespace := old.set.NamespaceOf(old.server)
	fullName := namespace + "/" + old.server.Name
	lastGood := old.byKey()
	for name, contents := range next.parsed {
		next.usable[name] = old.usable[name]
		if readable(contents) {
			next.usable[name] = admitted(contents.Resources, lastGood)
		}
	}
	written := next.join(old.set.Namespace, next.asWritten)
	next.problems = concerning(old.server, written.Problems)
	next.set = next.join(old.set.Namespace, next.asUsable)
	if next.server, _ = next.set.Server(fullName); next.server == nil {
		next.keepFileOf(old)
		next.set, next.server = next.join(old.set.Namespace, next.asUsable), old.server
	}
	next.program = old.program
	if latest, _ := written.Server(fullName); latest != nil && latest.Object != nil {
		program, mistakes := written.Compile(latest)
		if next.problems = append(next.problems, mistakes...); program != nil && latest == next.server {
			next.program = program
		}
	}
}

// keepFileOf takes a file that has lost the very server to be half written.
func (v *view) keepFileOf(old *view) {
	for name, resources := range old.usable {
		if slices.Contains(resources, old.server) {
			if v.usable[name] = resources; !slices.Contains(v.names, name) {
				v.names = append(v.names, name)
			}
		}
	}
	v.problems = append(v.problems, old.server.Problem(manifest.Error, "",
		"it is gone from the files, so this file stays in service as it was; put it back, or restart evamcp serve"))
}

// readable reports whether it is certain which resources a file holds.
func readable(contents manifest.Contents) bool {
	return contents.Whole() && !slices.ContainsFunc(contents.Resources, func(r *manifest.Resource) bool { return r.Name == "" })
}

// admitted does as the API server, which keeps the stored version of what it refuses, but lets revocation through.
func admitted(resources []*manifest.Resource, lastGood map[manifest.Key]*manifest.Resource) (usable []*manifest.Resource) {
	for _, resource := range resources {
		switch old := lastGood[resource.Key]; {
		case len(resource.Refusals) == 0, onlyToolsAreWrong(resource):
			usable = append(usable, resource)
		case old != nil && resource.Suspends:
			usable = append(usable, suspended(old))
		case old != nil:
			usable = append(usable, old)
		}
	}
	return usable
}

// onlyToolsAreWrong tells a server whose tenants and tokens can be trusted. A misspelt selector would admit every tenant.
func onlyToolsAreWrong(resource *manifest.Resource) bool {
	return resource.Object != nil && !slices.ContainsFunc(resource.Refusals, func(refusal manifest.Problem) bool {
		list, _, _ := strings.Cut(refusal.Field, "[")
		return resource.Kind != manifest.KindServer || list != "spec.tools" && list != "spec.httpBackends" && list != "spec.upstreams"
	})
}

func suspended(resource *manifest.Resource) *manifest.Resource {
	copied := *resource
	if tenant, ok := resource.Object.(*v1alpha1.McpTenant); ok {
		tenant = tenant.DeepCopy()
		tenant.Spec.Suspended, copied.Object = true, tenant
	}
	return &copied
}

func (v *view) byKey() map[manifest.Key]*manifest.Resource {
	all := map[manifest.Key]*manifest.Resource{}
	for _, name := range v.names {
		for _, resource := range v.usable[name] {
			all[resource.Key] = resource
		}
	}
	return all
}

func (v *view) lacksPartOf(old view) bool {
	kept := v.byKey()
	return slices.ContainsFunc(slices.Collect(maps.Keys(old.byKey())), func(key manifest.Key) bool { return kept[key] == nil })
}
