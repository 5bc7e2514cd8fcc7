package upstream

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/upstream/client"
	"evamcp.dev/operator/runtime/upstream/rewrite"
	"evamcp.dev/operator/runtime/wire"
)

const methodLog = "notifications/message"

// logLevels go from the least severe to the most.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// The rate at which an instance's output reaches our log, and the longest line of it.
const (
	logLinesPerSecond = 100
	logBurst          = 1000
	longestLogLine    = 8 << 10
)

// logLine logs a masked line of output, unless the instance has been writing too many.
func (inst *instance) logLine(stream, line string) {
	if !inst.logRate.Allow() {
		return
	}
	line = strings.ToValidUTF8(line[:min(len(line), longestLogLine)], "\uFFFD")
	if inst.logRate.Tokens() < 1 {
		inst.log.Info("upstream output", "stream", stream, "line", line, "note", "it writes too fast, so some lines are left out")
		return
	}
	inst.log.Info("upstream output", "stream", stream, "line", line)
}

// toClient passes on to one chat what an instance says to it.
type toClient struct {
	instance     *instance
	client       source.Client
	capabilities []byte
	// level is the least severe log message that the chat wants. If it is empty, quiet says whether it wants none, or all.
	level string
	quiet bool
}

func (c *toClient) Notify(method string, params []byte) {
	if method == methodLog {
		fields, _ := wire.ParseObject(params)
		if c.level == "" && c.quiet || slices.Index(logLevels, fields.Text("level")) < slices.Index(logLevels, c.level) {
			return
		}
		params = rewrite.Mask(params, c.instance.mask)
	}
	c.client.Notify(method, params)
}

func (c *toClient) Ask(ctx context.Context, method string, params []byte) ([]byte, error) {
	if capability, _, _ := strings.Cut(method, "/"); slices.Contains(questionKinds, capability) {
		if declared, _ := wire.ParseObject(c.capabilities); declared.Get(capability) == nil {
			return nil, wire.Errorf(wire.CodeMethodNotFound, "the client does not support %s", capability)
		}
	}
	return c.client.Ask(ctx, method, params)
}

// questionKinds are the capabilities with which a client says that it can be asked.
var questionKinds = []string{"sampling", "elicitation", "roots"}

// mayBeAsked errs on the side of yes, so as not to parse on every call.
func mayBeAsked(caller *source.Caller) bool {
	return slices.ContainsFunc(questionKinds, func(kind string) bool { return bytes.Contains(caller.Capabilities, []byte(kind)) })
}

// untied takes what an instance says outside any call.
type untied struct {
	instance     *instance
	capabilities []byte // of the chat, if the instance has just one
}

func (l *untied) chat() *toClient {
	inst := l.instance
	return &toClient{
		instance: inst, client: inst.upstream.relay.Chats.Client(inst.key.chat),
		capabilities: l.capabilities, level: inst.upstream.logLevel(inst.key.chat),
	}
}

func (l *untied) Notify(method string, params []byte) {
	inst := l.instance
	changed := inst.upstream.listChanged(inst, method)
	switch {
	case inst.key.chat != "":
		l.chat().Notify(method, params)
	case method == client.MethodUpdated:
		inst.updated(params)
	case !changed:
		inst.logLine(method, inst.mask(string(params)))
	case inst.plan.SharedByTenant:
		inst.upstream.relay.Chats.ListChanged(inst.tenant.UID, method)
	}
}

func (l *untied) Ask(ctx context.Context, method string, params []byte) ([]byte, error) {
	if l.instance.key.chat != "" {
		return l.chat().Ask(ctx, method, params)
	}
	if !l.instance.plan.SharedByTenant {
		return nil, wire.Errorf(wire.CodeInternal, "this connection only fetches lists, so there is no chat to ask")
	}
	return nil, wire.Errorf(wire.CodeInternal,
		"this connection is shared, and %.64s cannot be tied to a call; a server that asks questions over stdio or SSE needs sharing: Chat", method)
}
