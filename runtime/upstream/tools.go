package upstream

import (
	"context"
	"slices"
	"strings"
	"sync"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/policy"
	"evamcp.dev/operator/runtime/wire"
)

// toolSet is a tool list under one policy.
type toolSet struct {
	policy *policy.Policy
	tools  []*source.Tool
	byName map[string]*source.Tool
	hidden []snapshot.HiddenTool
}

func (u *upstream) serve(l *list) *toolSet {
	current := u.plan().policy
	if set := l.served.Load(); set != nil && set.policy == current {
		return set
	}
	tools, hidden := current.Apply(l.entries)
	set := &toolSet{policy: current, hidden: hidden, byName: make(map[string]*source.Tool, len(tools))}
	for _, tool := range tools {
		served := &source.Tool{Name: tool.Name, Definition: tool.Definition, Call: u.handler(tool)}
		set.tools, set.byName[tool.Name] = append(set.tools, served), served
	}
	l.served.Store(set)
	return set
}

func (u *upstream) handler(tool *policy.Tool) source.Handler {
	return func(ctx context.Context, request *source.Request, result *source.Result) error {
		if request.Header != nil && request.Revision.Stateless() {
			if err := tool.CheckHeaders(request.Header, request.Message.Params); err != nil {
				return err
			}
		}
		params, err := tool.Params(request.Message.Fields, request.Primary)
		if err != nil {
			return err
		}
		return u.send(ctx, errand{caller: request.Caller, client: request.Client, method: request.Message.Method, params: params, tool: tool}, result)
	}
}

// toolListing returns what a caller's handshake and tools come from. Its list is nil if the upstream is not there.
func (u *upstream) toolListing(ctx context.Context, caller *source.Caller) listing {
	if caller.Primary == nil {
		return u.probed(ctx)
	}
	found, _ := u.cached(ctx, caller, toolList, forList) // the report and the log have the cause
	return found
}

// each asks the upstreams side by side, so that the slowest sets the wait, and returns their answers in order.
func each[T any](upstreams []*upstream, ask func(*upstream) T) []T {
	answers := make([]T, len(upstreams))
	if len(upstreams) == 0 {
		return answers
	}
	var others sync.WaitGroup
	for i, u := range upstreams[1:] {
		others.Go(func() { answers[i+1] = ask(u) })
	}
	answers[0] = ask(upstreams[0])
	others.Wait()
	return answers
}

// Tools implements source.Source. Of two tools with one name, the earlier upstream's is served (rule S15).
func (r *Relay) Tools(ctx context.Context, caller *source.Caller) []*source.Tool {
	sets := each(r.upstreams(), func(u *upstream) *toolSet {
		if found := u.toolListing(ctx, caller); found.list != nil {
			return u.serve(found.list)
		}
		return new(toolSet)
	})
	if len(sets) == 1 {
		return sets[0].tools
	}
	var tools []*source.Tool
	for i, set := range sets {
		for _, tool := range set.tools {
			if !slices.ContainsFunc(sets[:i], func(earlier *toolSet) bool { return earlier.byName[tool.Name] != nil }) {
				tools = append(tools, tool)
			}
		}
	}
	return tools
}

// Tool implements source.Source. An upstream that is known to fail is waited for only if no other has the tool.
func (r *Relay) Tool(ctx context.Context, caller *source.Caller, name string) (*source.Tool, error) {
	tool, err := r.findTool(ctx, caller, name, forCall)
	if tool == nil && err != nil {
		return r.findTool(ctx, caller, name, forSure)
	}
	return tool, nil
}

func (r *Relay) findTool(ctx context.Context, caller *source.Caller, name string, wait patience) (_ *source.Tool, failure error) {
	for _, u := range r.upstreams() {
		if !u.plan().mayServe(name) {
			continue
		}
		found, err := u.cached(ctx, caller, toolList, wait)
		if err != nil {
			if failure == nil {
				failure = u.blame(err)
			}
			continue
		}
		if tool := u.serve(found.list).byName[name]; tool != nil {
			return tool, nil
		}
	}
	return nil, failure
}

func (p *plan) mayServe(name string) bool {
	own, prefixed := strings.CutPrefix(name, p.ToolPrefix)
	return prefixed && p.Tools.Permits(own)
}

// Offer implements source.Relay.
func (r *Relay) Offer(ctx context.Context, caller *source.Caller) (offer source.Offer) {
	upstreams := r.upstreams()
	for i, found := range each(upstreams, func(u *upstream) listing { return u.toolListing(ctx, caller) }) {
		if found.hello.Instructions != "" {
			offer.Instructions = strings.TrimSpace(offer.Instructions + "\n\n" + found.hello.Instructions)
		}
		for _, capability := range upstreams[i].capabilities(found) {
			// The gateway announces tools, and tasks would show one chat to another.
			if name := string(capability.Key); name != "tools" && (name != "tasks" || !upstreams[i].plan().SharedByTenant) {
				offer.Capabilities = offer.Capabilities.With(name, merge(offer.Capabilities.Get(name), capability.Value))
			}
		}
	}
	return offer
}

// capabilities falls back on another tenant's, because a handshake cannot be corrected when the upstream comes back.
func (u *upstream) capabilities(found listing) wire.Object {
	if found.list != nil {
		return found.hello.Capabilities
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.probe.listing.hello.Capabilities
}

// merge returns a capability that has the features of both.
func merge(earlier, later []byte) []byte {
	if earlier == nil {
		return later
	}
	merged, _ := wire.ParseObject(earlier)
	features, _ := wire.ParseObject(later)
	for _, feature := range features {
		if name := string(feature.Key); merged.Get(name) == nil || string(feature.Value) == "true" {
			merged = merged.With(name, feature.Value)
		}
	}
	return merged.AppendTo(nil)
}
