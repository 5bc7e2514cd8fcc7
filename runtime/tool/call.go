package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/wire"
)

// input is what the runs of one request share, whichever tenant each is for.
type input struct {
	tool    *compiled
	request *source.Request
	// args are valid, and have their defaults.
	args wire.Object
	// files are the tool's fileInputs, by argument.
	files map[string]filestore.File
}

// call is one run of a tool, for scope.Tenant.
type call struct {
	input
	scope expr.Scope
	// reply holds what the action has read, and room the result. Values point into both.
	reply, room *wire.Buffer
}

func (t *compiled) handle(ctx context.Context, request *source.Request, result *source.Result) (err error) {
	in := input{tool: t, request: request}
	if in.args, err = t.arguments.accept(request.Arguments()); err != nil {
		return err
	}
	if t.action != nil && !t.untimed && t.spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, t.spec.Timeout, t.timedOut)
		defer cancel()
	}
	if in.files, err = t.findFiles(ctx, request.Binding, in.args); err != nil {
		return err
	}
	if t.spec.AcrossTenants {
		in.across(ctx, result)
		return nil
	}
	return in.run(ctx, expr.Scope{Tenant: request.Primary}, func(value *expr.Value) error { return write(result, value) })
}

// run runs the tool for the scope's tenant, and hands its result to deliver, which must not keep it.
func (in input) run(ctx context.Context, scope expr.Scope, deliver func(*expr.Value) error) (err error) {
	c := &call{input: in, scope: scope, reply: wire.NewBuffer(), room: wire.NewBuffer()}
	defer c.reply.Release()
	defer c.room.Release()
	c.scope.Args, c.scope.Files = expr.Members(in.args), c.filesValue(ctx)

	var value *expr.Value
	if in.tool.action != nil {
		if value, err = in.tool.action(ctx, c); err != nil {
			return explainEnd(ctx, err)
		}
	}
	if in.tool.result != nil {
		value, err = in.tool.result.Value(&c.scope, &c.room.Bytes)
	}
	if err == nil {
		if value == nil {
			value = null()
		}
		err = deliver(value)
	}
	if err != nil && in.tool.action != nil {
		return fmt.Errorf("the work was done, but its result cannot be returned: %w", err)
	}
	return err
}

// explainEnd names why the context ended, if it has and err does not say so.
func explainEnd(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		return cause
	}
	return err
}

func null() *expr.Value { return expr.Raw([]byte("null")) }

// marshal returns one of our own results as a value.
func marshal[Result any](result Result) (*expr.Value, error) {
	data, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	return expr.Raw(data), nil
}

// write returns an object as it is and a string as plain text. Anything else needs a wrapper,
// because structuredContent must be an object in the older revisions.
func write(result *source.Result, value *expr.Value) error {
	if kind := value.Kind(); kind != expr.KindObject && kind != expr.KindString {
		value = expr.Object(expr.Field{Name: "result", Value: value})
	}
	data, err := value.JSON()
	switch {
	case err != nil:
		return err
	case len(data) > wire.MaxMessage:
		return wire.ErrTooLarge
	case value.Kind() == expr.KindString:
		result.QuotedText(data)
	default:
		result.Object(data)
	}
	return nil
}
