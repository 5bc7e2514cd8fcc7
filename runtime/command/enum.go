package command

import (
	"encoding/json"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/expr"
)

// schemaNode is the part of a JSON Schema that can lead to an enum.
type schemaNode struct {
	Ref                 string `json:"$ref"`
	Enum                []json.RawMessage
	Const               json.RawMessage
	Items               *schemaNode
	AllOf, AnyOf, OneOf []*schemaNode
	Properties          map[string]*schemaNode
	Defs                map[string]*schemaNode `json:"$defs"`
	Definitions         map[string]*schemaNode
}

// enumMembers returns the texts that a schema lists for the arguments that a template uses.
func enumMembers(schema []byte, uses expr.Uses) []string {
	if len(uses.Args) == 0 {
		return nil
	}
	walk := enumWalk{root: new(schemaNode)}
	_ = json.Unmarshal(schema, walk.root) // a part of another shape, such as true, is skipped and lists nothing
	for _, name := range uses.Args {
		walk.visit(walk.root.Properties[name])
	}
	return walk.members
}

type enumWalk struct {
	root    *schemaNode
	seen    []*schemaNode
	members []string
}

func (w *enumWalk) visit(node *schemaNode) {
	if node == nil || slices.Contains(w.seen, node) {
		return
	}
	w.seen = append(w.seen, node)
	for _, raw := range append(node.Enum, node.Const) {
		if member := ""; json.Unmarshal(raw, &member) == nil {
			w.members = append(w.members, member)
		}
	}
	referred := []*schemaNode{
		node.Items, w.root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")], w.root.Definitions[strings.TrimPrefix(node.Ref, "#/definitions/")],
	}
	for _, next := range slices.Concat(referred, node.AllOf, node.AnyOf, node.OneOf) {
		w.visit(next)
	}
	for _, next := range node.Properties {
		w.visit(next)
	}
}
