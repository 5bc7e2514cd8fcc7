package manifest

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"evamcp.dev/operator/internal/spelling"
)

// unknownField names the likely fix: a field that is spelt alike, or this one at another indentation.
func unknownField(root *schema.Structural, path string) *field.Error {
	var outer *schema.Structural
	node, name := root, path
	for {
		step, rest, found := strings.Cut(name, ".")
		step, _, _ = strings.Cut(step, "[")
		inner, known := node.Properties[step]
		if !found || !known {
			break
		}
		outer, node, name = node, element(&inner), rest
	}
	names := slices.Sorted(maps.Keys(node.Properties))
	if spelling.Closest(name, names) == "" {
		if owners := ownersOf(node, name); len(owners) > 0 {
			return invalid(path, "unknown field; indent it under "+strings.Join(owners, " or "))
		}
		if has(outer, name) {
			return invalid(path, "unknown field; it belongs one level further out, so indent it less")
		}
	}
	return unknownAmong(path, names...)
}

func unknownAmong(path string, names ...string) *field.Error {
	hint := spelling.Hint(path[strings.LastIndex(path, ".")+1:], names)
	if hint == "" {
		hint = "; the fields here are " + strings.Join(names, ", ")
	}
	return invalid(path, "unknown field"+hint)
}

func element(node *schema.Structural) *schema.Structural {
	if node.Items != nil {
		return node.Items
	}
	return node
}

func has(node *schema.Structural, name string) (found bool) {
	if node != nil {
		_, found = node.Properties[name]
	}
	return found
}

func ownersOf(node *schema.Structural, name string) []string {
	var owners []string
	for key, inner := range node.Properties {
		if has(element(&inner), name) {
			owners = append(owners, key)
		}
	}
	slices.Sort(owners)
	return owners
}
