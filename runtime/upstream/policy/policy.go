// Package policy decides which of an upstream's tools are served, how they look, and what their calls carry.
package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/toolrule"
	"evamcp.dev/operator/runtime/wire"
)

// Notes that name EVA's own tools, which move the bytes (rule S16).
const (
	inputsNote  = "To pass a file, call create_upload, send the file with upload_url, and give its fileId here."
	outputsNote = "A file written to a relative path comes back with a downloadUrl. Fetch it next with download_url."
)

// Policy is the part of an upstream's spec that is about its tools. It is safe for concurrent use.
type Policy struct {
	spec      *snapshot.Upstream
	arguments map[string]*expr.JSON
	bound     []string // the keys of arguments, sorted
}

// Compile compiles the policy of the upstream that c is at. Problems go to c.
func Compile(c expr.Compiler, spec *snapshot.Upstream) *Policy {
	p := &Policy{spec: spec, arguments: map[string]*expr.JSON{}, bound: slices.Sorted(maps.Keys(spec.Arguments))}
	for _, name := range p.bound {
		p.arguments[name] = c.At("arguments").Key(name).JSON("", spec.Arguments[name])
		if slices.Contains(spec.FileInputs, name) || slices.Contains(spec.BusinessFields, name) {
			c.At("arguments").Key(name).Problemf("", "a bound argument is not the model's to give; take it out of here, or out of files.inputs and businessFields")
		}
	}
	return p
}

// Apply returns the tools to serve for the entries of a tools/list, and those that a rule hides.
// A tool that the spec leaves out is in neither.
func (p *Policy) Apply(entries [][]byte) (tools []*Tool, hidden []snapshot.HiddenTool) {
	seen := make(map[string]bool, len(entries))
	for i, entry := range entries {
		definition, err := wire.ParseObject(entry)
		name := definition.Text("name")
		if err != nil || name == "" {
			hidden = append(hidden, snapshot.HiddenTool{Name: fmt.Sprintf("#%d", i+1), Reason: "its entry is not an object with one name"})
			continue
		}
		if seen[name] || !p.spec.Tools.Permits(name) {
			continue
		}
		seen[name] = true
		if tool, reason := p.serve(name, definition); tool != nil {
			tools = append(tools, tool)
		} else {
			hidden = append(hidden, snapshot.HiddenTool{Name: name, Reason: reason})
		}
	}
	return tools, hidden
}

func (p *Policy) serve(name string, definition wire.Object) (tool *Tool, hiddenBecause string) {
	tool = &Tool{Name: p.spec.ToolPrefix + name, policy: p, quotedName: wire.AppendText(nil, name)}
	// The catalog is hidden before the prefix is added, and no reserved name may come of adding it (rule S15).
	if name == toolrule.Catalog {
		return nil, toolrule.Reserved(name)
	}
	if reason := toolrule.Reserved(tool.Name); reason != "" {
		return nil, reason + "; set a toolPrefix to serve it"
	}
	original := definition.Get("inputSchema")
	schema, err := wire.ParseObject(original)
	if err != nil {
		return nil, "its inputSchema is not a JSON object with different keys"
	}
	served := tool.editSchema(schema).AppendTo(nil)
	if violations := toolrule.Check(served, slices.Concat(p.spec.BusinessFields, tool.Files)...); len(violations) > 0 {
		return nil, violations[0].String() + "; bind it in arguments, or list it in businessFields if the model is meant to give it"
	}
	if err := tool.readHeaders(original, served); err != nil {
		return nil, err.Error()
	}
	tool.Definition = p.describe(tool, name, definition.With("inputSchema", served)).AppendTo(nil)
	return tool, ""
}

func (p *Policy) describe(tool *Tool, name string, definition wire.Object) wire.Object {
	definition = definition.With("name", wire.AppendText(nil, tool.Name))
	own := definition.Text("description")
	description := cmp.Or(p.spec.Descriptions[name], own)
	if len(tool.Files) > 0 {
		description += "\n\n" + inputsNote
	}
	if p.spec.FileOutputs && string(definition.Object("annotations").Get("readOnlyHint")) != "true" {
		description += "\n\n" + outputsNote
	}
	if description != own {
		definition = definition.With("description", wire.AppendText(nil, strings.TrimSpace(description)))
	}
	// Downloads are added to results, and the older revisions refuse a schema of anything but an object.
	if p.spec.FileOutputs || definition.Object("outputSchema").Text("type") != "object" {
		definition = definition.Without("outputSchema")
	}
	return definition
}
