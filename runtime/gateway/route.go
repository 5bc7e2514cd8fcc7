package gateway

import (
	"context"
	"slices"

	"evamcp.dev/operator/runtime/observe"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// errNoTenant refuses work in a source check (rule S3).
var errNoTenant = &tenant.RefusedError{Rule: "tenant", Message: "this connection names no tenant, so it can only list tools and call " +
	wire.CatalogTool + "; connect with " + wire.HeaderTenant + " (over stdio, " + wire.EnvTenant + ")"}

var emptyLists = map[string]string{
	"prompts/list":             `{"prompts":[]}`,
	"resources/list":           `{"resources":[]}`,
	"resources/templates/list": `{"resourceTemplates":[]}`,
}

// auditedMethods may stand in an audit line. Any other name is the client's own text.
var auditedMethods = []string{
	"prompts/list", "prompts/get", "resources/list", "resources/templates/list", "resources/read",
	"resources/subscribe", "resources/unsubscribe", "completion/complete", "logging/setLevel",
}

func (c *call) route(ctx context.Context) error {
	method := c.Message.Method
	if !existsIn(c.Revision, method) {
		return wire.Errorf(wire.CodeMethodNotFound, "MCP revision %s has no method %q", c.Revision, method)
	}
	switch method {
	case "tools/call":
		return c.callTool(c.observe(ctx, observe.Call))
	case "tools/list":
		c.listTools(ctx)
	case "initialize":
		c.initialize(ctx)
	case "server/discover":
		c.discover(ctx)
	case "ping":
		c.result.Raw(emptyObject)
	case "subscriptions/listen":
		return c.listen(ctx)
	default:
		return c.relay(ctx)
	}
	return nil
}

func (c *call) callTool(ctx context.Context) error {
	tool, err := c.findTool(ctx, c.Message.Fields.Text("name"))
	if err != nil {
		return err
	}
	c.event.Name = tool.Name
	switch {
	case c.Primary == nil:
		return tool.Call(ctx, &c.Request, &c.result)
	case tool.Builtin:
		err = c.Primary.Begin()
	default:
		err = c.Primary.Admit(tool.Name)
	}
	if err != nil {
		return err
	}
	defer c.Primary.End()
	return tool.Call(ctx, &c.Request, &c.result)
}

func (c *call) findTool(ctx context.Context, name string) (tool *source.Tool, err error) {
	tool = c.state.ownTool(c.Caller, name)
	if c.Primary == nil && tool != c.state.catalog {
		return nil, errNoTenant
	}
	if tool == nil && c.state.Relay != nil {
		tool, err = c.state.Relay.Tool(ctx, c.Caller, name)
	}
	if tool == nil && err == nil {
		c.event.Reason = "unknownTool"
		err = wire.Errorf(wire.CodeInvalidParams, "there is no tool %.200q; choose one from tools/list", name)
	}
	return tool, err
}

// ownTool returns the catalog, or a built-in or declared tool, which win over an upstream's (rule S15).
func (s *state) ownTool(caller *source.Caller, name string) *source.Tool {
	if name == wire.CatalogTool {
		return s.catalog
	}
	tool, _ := s.Tools.Tool(context.Background(), caller, name)
	return tool
}

func (c *call) listTools(ctx context.Context) {
	c.result.JSON = append(c.result.JSON, `{"tools":[`...)
	start := len(c.result.JSON)
	add := func(tool *source.Tool) {
		if !tool.Builtin && c.Primary != nil && !c.Primary.Tools.Permits(tool.Name) {
			return
		}
		if len(c.result.JSON) > start {
			c.result.JSON = append(c.result.JSON, ',')
		}
		c.result.JSON = append(c.result.JSON, tool.Definition...)
	}
	if c.state.catalog != nil {
		add(c.state.catalog)
	}
	for _, tool := range c.state.Tools.Tools(ctx, c.Caller) {
		add(tool)
	}
	if c.state.Relay != nil {
		for _, tool := range c.state.Relay.Tools(ctx, c.Caller) {
			if c.state.ownTool(c.Caller, tool.Name) == nil {
				add(tool)
			}
		}
	}
	c.result.JSON = append(c.result.JSON, "]}"...)
}

// relay hands the rest of the protocol to the upstreams.
func (c *call) relay(ctx context.Context) error {
	method := c.Message.Method
	empty, isList := emptyLists[method]
	switch {
	case isList && (c.state.Relay == nil || c.Primary == nil):
		c.result.Raw([]byte(empty))
		return nil
	case c.state.Relay == nil:
		return wire.Errorf(wire.CodeMethodNotFound, "this server has no method %.200q; it offers tools", method)
	}
	ctx = c.observe(ctx, observe.Request)
	if slices.Contains(auditedMethods, method) {
		c.event.Name = method
	}
	if c.Primary == nil {
		return errNoTenant
	}
	if !isList {
		if err := c.Primary.Begin(); err != nil {
			return err
		}
		defer c.Primary.End()
	}
	return c.state.Relay.Handle(ctx, &c.Request, &c.result)
}
