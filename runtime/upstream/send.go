package upstream

import (
	"context"
	"errors"
	"fmt"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/upstream/policy"
	"evamcp.dev/operator/runtime/upstream/rewrite"
	"evamcp.dev/operator/runtime/wire"
)

// codeNoResource is how the older revisions say that a resource does not exist.
const codeNoResource = -32002

// errand is a caller's request on its way to an upstream.
type errand struct {
	caller *source.Caller
	client source.Client
	method string
	params wire.Object
	// tool is nil unless the method is tools/call.
	tool *policy.Tool
}

// with runs work on a caller's instance. If the instance had ended before work could reach it, another one gets a turn.
func (u *upstream) with(ctx context.Context, caller *source.Caller, work func(*instance) error) error {
	for first := true; ; first = false {
		inst, err := u.acquire(ctx, caller)
		if err != nil {
			return err
		}
		if err = work(inst); err == nil {
			inst.release(true)
			return nil
		}
		// A chat is told that its session is gone, because it may have relied on what the session held.
		again := first && errors.As(err, new(client.NotSentError)) && closed(inst.conn.Done()) &&
			(inst.key.chat == "" || !errors.Is(err, client.ErrSessionLost))
		err = inst.explain(ctx, err)
		if inst.release(false); !again {
			return err
		}
	}
}

// ownError is a failure whose text is final, such as a mistake of the caller's.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// final reports whether an error goes to the caller as it is: it is our own, or the upstream's answer.
func final(err error) bool { return errors.As(err, new(*wire.Error)) || errors.As(err, new(ownError)) }

// blame names the upstream in an error, which may be nil.
func (u *upstream) blame(err error) error {
	if err == nil || final(err) {
		return err
	}
	return fmt.Errorf("upstream %q: %w", u.name, err)
}

// send relays a request, and writes the upstream's result.
func (u *upstream) send(ctx context.Context, e errand, result *source.Result) error {
	if e.caller.Revision.Stateless() {
		if token, ours := parkedToken(e.params); ours {
			return u.relay.resume(ctx, e, token, result)
		}
	}
	caller, alone := u.solitary(e.caller)
	if alone {
		defer u.endChat(caller.Chat)
	}
	err := u.with(ctx, caller, func(inst *instance) error {
		if caller.Revision.Stateless() && !inst.conn.Stateless() && mayBeAsked(caller) && mayAsk(e.method) {
			return inst.park(ctx, e, result)
		}
		return inst.perform(ctx, e, result)
	})
	return u.blame(err)
}

func (inst *instance) perform(ctx context.Context, e errand, result *source.Result) error {
	collect := e.tool != nil && inst.upstream.plan().FileOutputs && inst.files != nil
	if collect {
		giveBack, err := inst.files.Take(ctx)
		if err != nil {
			return err
		}
		defer giveBack()
	}
	if e.tool != nil && len(e.tool.Files) > 0 && inst.files != nil {
		inputs := inst.files.Inputs(e.caller)
		if inst.key.chat == "" {
			defer inputs.Remove() // a chat's own process keeps them, for its later calls
		}
		arguments, _ := policy.Arguments(e.params) // the policy has just written them
		arguments, err := inputs.Provide(ctx, arguments, e.tool.Files)
		if err != nil {
			return ownError{err}
		}
		e.params = e.params.With("arguments", arguments.AppendTo(nil))
	}
	reply, err := inst.converse(ctx, e)
	if err != nil {
		return err
	}
	defer reply.Release()
	if reply.Error != nil {
		return inst.relayedError(e.caller, reply.Error)
	}
	if collect {
		if reply.Fields, err = inst.files.Collect(ctx, e.caller, reply.Fields); err != nil {
			return ownError{err}
		}
		reply.Result = reply.Fields.AppendTo(nil)
	}
	inst.write(e, reply.Message, result)
	return nil
}

// write passes a result on. Unless a rule needs otherwise, that is one copy of its bytes.
func (inst *instance) write(e errand, reply *wire.Message, result *source.Result) {
	raw := reply.Result
	if e.tool != nil && e.caller.Revision < inst.conn.Hello.Revision {
		if older := rewrite.ForRevision(reply.Fields, e.caller.Revision); older != nil {
			raw = older.AppendTo(nil)
		}
	}
	if inst.reseal != nil && rewrite.HasLinks(raw) {
		raw = rewrite.Links(raw, func(link string, upload bool) string { return inst.reseal(e.caller, link, upload) })
	}
	if result.IsError = string(reply.Fields.Get("isError")) == "true"; result.IsError {
		raw = rewrite.Mask(raw, inst.maskFor(e.caller))
	}
	result.Raw(raw)
}

// maskFor also hides a bound argument's secret that is newer than the instance.
func (inst *instance) maskFor(caller *source.Caller) func(string) string {
	if caller.Primary == inst.tenant {
		return inst.mask
	}
	return func(text string) string { return caller.Primary.Mask(inst.mask(text)) }
}

func (inst *instance) relayedError(caller *source.Caller, raw []byte) *wire.Error {
	relayed := wire.Relayed(rewrite.Mask(raw, inst.maskFor(caller)))
	if relayed.Code == codeNoResource && caller.Revision.Stateless() {
		return &wire.Error{Code: wire.CodeInvalidParams, Message: relayed.Message, Data: relayed.Data}
	}
	return relayed
}

// maxRounds is how often a stateless upstream may come back for input in one call.
const maxRounds = 32

// converse makes a request. For an older caller, it also fetches the input that a stateless upstream comes back for.
func (inst *instance) converse(ctx context.Context, e errand) (client.Reply, error) {
	listener := inst.listenerFor(ctx, e)
	request := client.Request{Method: e.method, Params: e.params, Listener: listener, Chat: e.caller.Chat}
	if !inst.conn.Stateless() {
		return inst.conn.Do(ctx, request)
	}
	if request.Capabilities, request.LogLevel = e.caller.Capabilities, listener.level; e.tool != nil {
		request.Header = e.tool.Headers(e.params)
	}
	for range maxRounds {
		reply, err := inst.conn.Do(ctx, request)
		if err != nil || e.caller.Revision.Stateless() || reply.Fields.Text("resultType") != inputRequired {
			return reply, err
		}
		// The reply is not released: the next request points into it.
		if request.Params, err = inst.answerInputs(ctx, listener, e.params, reply.Fields); err != nil {
			return client.Reply{}, err
		}
	}
	return client.Reply{}, fmt.Errorf("it asked for input %d times in one call", maxRounds)
}

// answerInputs asks the client each question of an input_required result, and returns the params of the retry.
func (inst *instance) answerInputs(ctx context.Context, listener *toClient, params, interim wire.Object) (wire.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, max(inst.plan.IdleTimeout, inst.plan.Timeout))
	defer cancel()
	var answers wire.Object
	for _, input := range interim.Object("inputRequests") {
		question, _ := wire.ParseObject(input.Value)
		answer, err := listener.Ask(ctx, question.Text("method"), question.Get("params"))
		if err != nil {
			// As text: the client's own error must not come back to it as if it were the upstream's.
			return nil, errors.New("it needs an answer from the client, which gave none: " + err.Error())
		}
		answers = answers.With(string(input.Key), answer)
	}
	if answers != nil {
		params = params.With("inputResponses", answers.AppendTo(nil))
	}
	if state := interim.Get("requestState"); state != nil {
		params = params.With("requestState", state)
	}
	return params, nil
}

func (inst *instance) listenerFor(ctx context.Context, e errand) *toClient {
	listener := &toClient{instance: inst, client: e.client, capabilities: e.caller.Capabilities, quiet: e.caller.Revision.Stateless()}
	if listener.quiet {
		listener.level = e.params.Object("_meta").Text(wire.MetaLogLevel)
	} else {
		listener.level = inst.upstream.logLevel(e.caller.Chat)
	}
	if listener.level != "" {
		inst.setLevel(ctx, listener.level)
	} else if !listener.quiet && (inst.key.chat == "" || inst.conn.Stateless()) {
		listener.level = "info" // not the level that another chat has chosen, or a stateless server's silence
	}
	return listener
}

// setLevel tells a server with sessions what to log. A shared one logs all, and each chat's listener chooses.
func (inst *instance) setLevel(ctx context.Context, level string) {
	if inst.conn.Stateless() || !inst.conn.Hello.Has("logging") {
		return
	}
	if inst.key.chat == "" {
		level = logLevels[0]
	}
	inst.settings.Lock()
	defer inst.settings.Unlock()
	if inst.level != level {
		inst.level = level
		ctx, cancel := context.WithTimeout(ctx, hangWait)
		defer cancel()
		_, _ = inst.conn.Fetch(ctx, methodSetLevel, wire.Object{}.With("level", wire.AppendText(nil, level))) // the call matters more than its log
	}
}
