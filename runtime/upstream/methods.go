package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// Methods that are not relayed as they are.
const (
	methodSetLevel    = "logging/setLevel"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
)

var emptyResult = []byte("{}")

// Handle implements source.Relay.
func (r *Relay) Handle(ctx context.Context, request *source.Request, result *source.Result) error {
	method, params := request.Message.Method, request.Message.Fields
	for kind := promptList; kind < listKinds; kind++ {
		if method == kind.method() {
			return r.list(ctx, request.Caller, kind, result)
		}
	}
	switch method {
	case methodSetLevel:
		result.Raw(emptyResult)
		return r.setLogLevel(ctx, request.Caller, params.Text("level"))
	case methodUnsubscribe:
		result.Raw(emptyResult)
		for _, u := range r.upstreams() {
			u.unsubscribe(ctx, request.Chat, params.Text("uri"))
		}
		return nil
	}
	candidates, err := r.route(ctx, request.Caller, method, params)
	if len(candidates) == 0 {
		return cmp.Or(err, error(wire.Errorf(wire.CodeMethodNotFound, "no upstream of this server has the method %.200q", method)))
	}
	return offerTo(candidates, func(u *upstream) error {
		if method != methodSubscribe {
			return u.send(ctx, errand{caller: request.Caller, client: request.Client, method: method, params: params}, result)
		}
		err := u.subscribe(ctx, request.Caller, params.Text("uri"))
		if err == nil {
			result.Raw(emptyResult)
		}
		return u.blame(err)
	})
}

// offerTo tries upstreams in order, for as long as they answer with an error. It returns the most telling one.
func offerTo(candidates []*upstream, try func(*upstream) error) (failure error) {
	for _, u := range candidates {
		err := try(u)
		if !errors.As(err, new(*wire.Error)) {
			return err
		}
		if earlier, failed := errors.AsType[*wire.Error](failure); !failed || earlier.Code == wire.CodeMethodNotFound {
			failure = err
		}
	}
	return failure
}

// route returns the upstreams that a request may be for. If there is none, the error is that of one which could not be asked.
func (r *Relay) route(ctx context.Context, caller *source.Caller, method string, params wire.Object) ([]*upstream, error) {
	subject, _, _ := strings.Cut(method, "/")
	if method == "completion/complete" {
		params, subject = params.Object("ref"), "resources"
		if params.Text("type") == "ref/prompt" {
			subject = "prompts"
		}
	}
	if subject != "prompts" && subject != "resources" {
		// Every chat's tasks would be in a shared upstream's list.
		return slices.DeleteFunc(slices.Clone(r.upstreams()), func(u *upstream) bool { return method == "tasks/list" && u.plan().SharedByTenant }), nil
	}
	candidates, err := r.having(ctx, caller, subject)
	if len(candidates) < 2 {
		return candidates, err
	}
	kinds, wanted := []listKind{promptList}, params.Text("name")
	if subject == "resources" {
		kinds, wanted = []listKind{resourceList, templateList}, params.Text("uri")
	}
	for _, kind := range kinds {
		if i := slices.Index(each(candidates, func(u *upstream) bool { return u.lists(ctx, caller, kind, wanted) }), true); i >= 0 {
			return candidates[i : i+1], nil
		}
	}
	return candidates, nil // a resource that a tool links to need not be in any list
}

// having returns the upstreams that declare a capability, and the error of the first that could not say.
func (r *Relay) having(ctx context.Context, caller *source.Caller, capability string) (found []*upstream, failure error) {
	type answer struct {
		has bool
		err error
	}
	upstreams := r.upstreams()
	for i, a := range each(upstreams, func(u *upstream) answer {
		known, err := u.cached(ctx, caller, toolList, forList)
		return answer{known.hello.Has(capability), u.blame(err)}
	}) {
		if failure = cmp.Or(failure, a.err); a.has {
			found = append(found, upstreams[i])
		}
	}
	return found, failure
}

// lists reports whether a list of the upstream has the wanted name or URI, or a template for it.
func (u *upstream) lists(ctx context.Context, caller *source.Caller, kind listKind, wanted string) bool {
	entries, _ := u.entries(ctx, caller, kind) // one that cannot list may still be tried
	return slices.ContainsFunc(entries, func(entry []byte) bool {
		identity := kind.identity(entry)
		if identity == wanted || kind != templateList {
			return identity == wanted
		}
		template, err := uritemplate.New(identity)
		return err == nil && template.Regexp().MatchString(wanted)
	})
}

// list joins the upstreams' lists into one page. It fails only if every upstream that has the list does.
func (r *Relay) list(ctx context.Context, caller *source.Caller, kind listKind, result *source.Result) error {
	type answer struct {
		entries [][]byte
		err     error
	}
	candidates, _ := r.having(ctx, caller, kind.capability())
	var joined [][]byte
	var failures []error
	seen := map[string]bool{}
	for _, a := range each(candidates, func(u *upstream) answer {
		entries, err := u.entries(ctx, caller, kind)
		return answer{entries, u.blame(err)}
	}) {
		if a.err != nil {
			failures = append(failures, a.err)
			r.Log.Warn("an upstream's list is left out", "tenant", caller.Primary.ID, "error", a.err.Error())
		}
		for _, entry := range a.entries {
			if identity := kind.identity(entry); !seen[identity] {
				seen[identity], joined = true, append(joined, entry)
			}
		}
	}
	if len(failures) > 0 && len(failures) == len(candidates) {
		return failures[0]
	}
	result.JSON = wire.Object{}.With(kind.key(), wire.AppendArray(nil, joined)).AppendTo(result.JSON)
	return nil
}

// Notify implements source.Relay. Only a chat's own instance hears from it.
func (r *Relay) Notify(caller *source.Caller, message *wire.Message) {
	// Without an id, tools/call would be a notification too, and go around the policy.
	if caller.Chat == "" || !strings.HasPrefix(message.Method, "notifications/") {
		return
	}
	for _, u := range r.upstreams() {
		if inst := u.ownInstance(caller.Chat); inst != nil && !inst.conn.Stateless() {
			inst.conn.Notify(message.Method, message.Params)
		}
	}
}

// Home implements source.Relay.
func (r *Relay) Home(caller *source.Caller, message *wire.Message) string {
	if caller.Revision.Stateless() {
		token, ours := parkedToken(message.Fields)
		if !ours {
			return ""
		}
		_, home := r.openParked(token)
		return home
	}
	if caller.Home == "" || caller.Chat == "" {
		return ""
	}
	if method := message.Method; method == methodSetLevel || method == methodSubscribe || method == methodUnsubscribe {
		return caller.Home
	}
	for _, u := range r.upstreams() {
		if (message.Method != "tools/call" || u.plan().mayServe(message.Fields.Text("name"))) && u.pins(message.Method) {
			return caller.Home
		}
	}
	return ""
}

// pins reports whether a request needs something that only the chat's home replica has.
func (u *upstream) pins(method string) bool {
	switch p := u.plan(); {
	case !p.SharedByTenant:
		return true
	case strings.HasSuffix(method, "/list"):
		return false
	case p.Container != nil:
		return true
	case p.Stdio != nil:
		return false // what a shared process logs is not passed on, so the chat's level is not needed
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.probe.listing.hello.Has("logging")
}
