// Package tool runs a server's declared tools, and the built-in ones that they need.
package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/toolrule"
	"evamcp.dev/operator/runtime/wire"
)

// New returns a program's built-in and declared tools. They hold connections and
// access tokens, and no tenant's settings, so keep them while the program is the same.
func New(program *snapshot.Program, services Services) (*source.Fixed, error) {
	c := expr.NewCompiler(expr.Env{}).At("spec")
	b := newBuilder(c, program, services)
	var tools []*source.Tool
	for _, t := range b.builtins() {
		tools = append(tools, t.listed(true))
	}
	builtins := tools
	for _, t := range b.declared() {
		if !slices.ContainsFunc(builtins, func(builtin *source.Tool) bool { return builtin.Name == t.spec.Name }) {
			tools = append(tools, t.listed(false))
		}
	}
	return source.NewFixed(tools...), c.Err()
}

// Check reports to c, which is at the spec, every mistake in a program's backends and tools.
func Check(c expr.Compiler, program *snapshot.Program) {
	checked := map[string]error{}
	for i, t := range newBuilder(c, program, Services{}).declared() {
		c := c.At("tools").Index(i)
		if reason := toolrule.Reserved(t.spec.Name); reason != "" {
			c.Problemf("name", "%s; choose another name", reason)
		}
		if strings.TrimSpace(t.spec.Description) == "" {
			c.Problemf("description", "say what the tool does: the model picks tools by their descriptions")
		}
		for _, violation := range toolrule.Check(t.spec.InputSchema) {
			c.At("inputSchema").Problemf(violation.Path, "%s; %s", violation, remedies[violation.Kind])
		}
		schema := string(t.arguments.schema)
		if _, done := checked[schema]; !done {
			checked[schema] = t.arguments.check()
		}
		if err := checked[schema]; err != nil {
			c.Problemf("inputSchema", "%v", err)
		}
	}
}

var remedies = map[toolrule.Kind]string{
	toolrule.Tenant:      "remove it and use ${tenant.id}, or rename it if it means something else",
	toolrule.Credential:  "remove it and use ${tenant.values.NAME}, or rename it if it means something else",
	toolrule.FileContent: "remove it and list it in fileInputs",
}

// Hidden returns the declared tools that lose their names to built-in ones (rule S15).
func Hidden(program *snapshot.Program) []snapshot.HiddenTool {
	var hidden []snapshot.HiddenTool
	b := builder{spec: expr.NewCompiler(expr.Env{}), program: program}
	for _, builtin := range b.builtins() {
		if slices.ContainsFunc(program.Tools, func(t snapshot.Tool) bool { return t.Name == builtin.spec.Name }) {
			hidden = append(hidden, snapshot.HiddenTool{Name: builtin.spec.Name, Reason: "a built-in tool has this name; rename the declared one"})
		}
	}
	return hidden
}

// builder compiles the tools of one program. It only keeps services, which are absent in a Check.
type builder struct {
	spec     expr.Compiler
	program  *snapshot.Program
	services Services
	backends map[string]*backend.Endpoint
}

func newBuilder(c expr.Compiler, program *snapshot.Program, services Services) *builder {
	b := &builder{spec: c, program: program, services: services, backends: map[string]*backend.Endpoint{}}
	for i := range program.Backends {
		b.backends[program.Backends[i].Name] = backend.Compile(c.At("httpBackends").Index(i), &program.Backends[i].Endpoint, "baseUrl")
	}
	return b
}

// action is the work of a tool for one tenant. It returns the default result,
// and sets the scope's Response if the tool has a result of its own.
type action func(ctx context.Context, c *call) (*expr.Value, error)

// compiled is a tool that is ready to be called.
type compiled struct {
	spec      *snapshot.Tool
	services  Services
	arguments *arguments
	kind
	// result is nil if the action's own result is the tool's.
	result *expr.JSON
	// timedOut is the cause with which the tool's timeout ends a call.
	timedOut error
	// repeatable is true if the tool's annotations say that running it twice does no harm.
	repeatable bool
}

// kind is what a kind of tool adds to what they all share.
type kind struct {
	// action is nil for a tool whose result is all of it.
	action action
	// response lists the fields of response in the tool's result.
	response []string
	// note follows the description, and tells the model what to do next (rule S16).
	note string
	// untimed is true if the spec's timeout is not for the call itself.
	untimed bool
}

func (b *builder) declared() []*compiled {
	tools := make([]*compiled, len(b.program.Tools))
	for i := range tools {
		tools[i] = b.compile(b.spec.At("tools").Index(i), &b.program.Tools[i])
	}
	return tools
}

func (b *builder) compile(c expr.Compiler, spec *snapshot.Tool) *compiled {
	t := &compiled{spec: spec, services: b.services, arguments: compileArguments(c, spec.InputSchema, addedArguments(c, spec))}
	c.Env.Args, c.Env.Files, c.Env.FileFields = &t.arguments.Args, spec.FileInputs, fileFields
	t.kind = b.kindOf(c, t)
	t.timedOut = fmt.Errorf("the tool did not finish within its timeout of %v", spec.Timeout)
	hints, _ := wire.ParseObject(spec.Annotations)
	t.repeatable = string(hints.Get("readOnlyHint")) == "true" || string(hints.Get("idempotentHint")) == "true"
	if spec.Result != nil {
		c.Env.Response = t.response
		t.result = c.JSON("result", spec.Result)
	} else if t.action == nil {
		c.Problemf("", "set one of result, http, command and job")
	}
	if spec.AcrossTenants && c.Env.NoTenant {
		c.Problemf("acrossTenants", "the server has no tenants; set spec.tenants, or remove this field")
	}
	return t
}

// builtin returns a tool of our own, whose arguments are required strings.
func (b *builder) builtin(spec snapshot.Tool, run action, required ...argument) *compiled {
	return &compiled{
		spec: &spec, services: b.services, arguments: compileArguments(b.spec, spec.InputSchema, required),
		kind: kind{action: run, untimed: true},
	}
}

func (t *compiled) listed(builtin bool) *source.Tool {
	description := t.spec.Description
	if len(t.spec.FileInputs) > 0 {
		description += "\n\n" + fileInputsNote
	}
	if t.note != "" {
		description += "\n\n" + t.note
	}
	definition := wire.Object{}.
		With("name", wire.AppendText(nil, t.spec.Name)).
		With("description", wire.AppendText(nil, description)).
		With("inputSchema", t.arguments.schema)
	if t.spec.Annotations != nil {
		definition = definition.With("annotations", t.spec.Annotations)
	}
	return &source.Tool{Name: t.spec.Name, Definition: definition.AppendTo(nil), Builtin: builtin, Call: t.handle}
}
