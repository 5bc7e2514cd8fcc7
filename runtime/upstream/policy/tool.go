package policy

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/tenant"
	"evamcp.dev/operator/runtime/wire"
)

// Tool is an upstream's tool as it is served.
type Tool struct {
	// Name has the prefix.
	Name       string
	Definition []byte
	// Files are the arguments that take a fileId.
	Files []string

	policy     *Policy
	quotedName []byte
	bound      []string
	// declared are the arguments that the served schema names.
	declared []string
	// A tool with x-mcp-header annotations has them as the caller sees them, and as the upstream does.
	callerHeaders []mcp.ParamHeaderBinding
	mirrored      *mcp.Tool
}

// Params turns a caller's params into the upstream's. It reads the arguments only if the policy is about any.
func (t *Tool) Params(params wire.Object, primary *tenant.Tenant) (wire.Object, error) {
	if t.policy.spec.ToolPrefix != "" {
		params = params.With("name", t.quotedName)
	}
	if len(t.policy.bound) == 0 && len(t.policy.spec.FileInputs) == 0 {
		return params, nil
	}
	arguments, err := Arguments(params)
	if err != nil {
		return nil, err
	}
	arguments = slices.DeleteFunc(arguments, func(member wire.Member) bool { return t.reserves(string(member.Key)) })
	scope := &expr.Scope{Tenant: primary}
	for _, name := range t.bound {
		value, present, err := t.policy.arguments[name].Append(nil, scope)
		if err != nil {
			return nil, err
		}
		if present {
			arguments = arguments.With(name, value)
		}
	}
	return params.With("arguments", arguments.AppendTo(nil)), nil
}

// reserves reports whether a caller's argument must not reach the upstream: a bound one or a path, in
// any spelling that a lenient decoder accepts, and even if this tool's schema does not admit to having it.
func (t *Tool) reserves(key string) bool {
	alike := func(name string) bool { return strings.EqualFold(separators.Replace(name), separators.Replace(key)) }
	if slices.Contains(t.declared, key) {
		return false
	}
	return slices.ContainsFunc(t.policy.bound, alike) || slices.ContainsFunc(t.policy.spec.FileInputs, alike)
}

var separators = strings.NewReplacer("_", "", "-", "")

// Arguments returns the members of a call's arguments.
func Arguments(params wire.Object) (wire.Object, error) {
	raw := params.Get("arguments")
	if raw == nil || string(raw) == "null" {
		return nil, nil
	}
	arguments, err := wire.ParseObject(raw)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid: %w", err)
	}
	return arguments, nil
}

func (t *Tool) readHeaders(original, served []byte) error {
	if !bytes.Contains(original, []byte(`"x-mcp-header"`)) {
		return nil
	}
	t.mirrored = &mcp.Tool{Name: t.Name, RawInputSchema: original}
	t.callerHeaders = mcp.ExtractParamHeaderBindings(&mcp.Tool{RawInputSchema: served})
	return mcp.ValidateParamHeaderAnnotations(t.mirrored)
}

// CheckHeaders refuses a stateless call whose Mcp-Param headers, by which a proxy may have routed it, differ from its raw params.
func (t *Tool) CheckHeaders(header http.Header, params []byte) error {
	err := mcp.ValidateParamHeadersWithBindings(func(name string) (string, bool) {
		values := header.Values(name)
		return strings.Join(values, ", "), len(values) > 0
	}, t.callerHeaders, params)
	if err != nil {
		return wire.Errorf(wire.CodeHeaderMismatch, "%.500s", err.Error())
	}
	return nil
}

// Headers returns the Mcp-Param headers that a stateless upstream expects with params.
func (t *Tool) Headers(params wire.Object) http.Header {
	if t.mirrored == nil {
		return nil
	}
	header := http.Header{}
	for name, value := range mcp.GenerateParamHeaders(t.mirrored, params.AppendTo(nil)) {
		header.Set(name, value)
	}
	return header
}
