package openapi

import (
	"iter"
	"slices"
	"strconv"

	"evamcp.dev/operator/runtime/wire"
)

type kind int

const (
	nullKind kind = iota
	boolKind
	numberKind
	textKind
	listKind
	objectKind
)

// node is a JSON value that keeps the order of its fields and the digits of its numbers.
// A nil node is an absent one, and can be asked anything.
type node struct {
	kind   kind
	scalar string
	items  []*node
	keys   []string
	fields map[string]*node
	// file is where an object was read, which its $ref is relative to.
	file string
	// comment goes above the node in YAML, and inline puts it on one line.
	comment string
	inline  bool
}

func text(value string) *node   { return &node{kind: textKind, scalar: value} }
func boolean(value bool) *node  { return &node{kind: boolKind, scalar: strconv.FormatBool(value)} }
func list(items ...*node) *node { return &node{kind: listKind, items: items} }
func object() *node             { return &node{kind: objectKind, fields: map[string]*node{}} }

func texts(values ...string) *node {
	made := list()
	for _, value := range values {
		made.items = append(made.items, text(value))
	}
	return made.oneLine()
}

func (n *node) oneLine() *node {
	n.inline = true
	return n
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil {
			break
		}
		n = n.fields[key]
	}
	return n
}

// text returns any scalar as it was written.
func (n *node) text(path ...string) string {
	if n = n.get(path...); n == nil || n.kind == nullKind {
		return ""
	}
	return n.scalar
}

func (n *node) flag(key string) bool { return n.text(key) == "true" }

func (n *node) list(path ...string) []*node {
	if n = n.get(path...); n == nil {
		return nil
	}
	return n.items
}

// texts reads a list of scalars, or one scalar.
func (n *node) texts(key string) (values []string) {
	for _, item := range append(slices.Clip(n.list(key)), n.get(key)) {
		if value := item.text(); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (n *node) all() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n != nil && i < len(n.keys) && yield(n.keys[i], n.fields[n.keys[i]]); {
			i++
		}
	}
}

func (n *node) size() int {
	if n == nil {
		return 0
	}
	return len(n.keys) + len(n.items)
}

// set does nothing with a nil value.
func (n *node) set(key string, value *node) *node {
	if value == nil {
		return n
	}
	if n.fields[key] == nil {
		n.keys = append(n.keys, key)
	}
	n.fields[key] = value
	return n
}

// setText does nothing with an empty value.
func (n *node) setText(key, value string) *node {
	if value == "" {
		return n
	}
	return n.set(key, text(value))
}

// setFilled does nothing with an empty list or object.
func (n *node) setFilled(key string, value *node) *node {
	if value.size() == 0 {
		return n
	}
	return n.set(key, value)
}

// child returns the object under key, and adds it if need be.
func (n *node) child(key string) *node {
	if n.fields[key] == nil {
		n.set(key, object())
	}
	return n.fields[key]
}

// with returns a new object that has the fields of n and then those of other.
func (n *node) with(other *node) *node {
	merged := object()
	for _, source := range []*node{n, other} {
		for key, value := range source.all() {
			merged.set(key, value)
		}
	}
	return merged
}

func (n *node) appendJSON(out []byte) []byte {
	switch n.kind {
	case nullKind:
		return append(out, "null"...)
	case textKind:
		return wire.AppendText(out, n.scalar)
	case listKind:
		out = append(out, '[')
		for i, item := range n.items {
			out = item.appendJSON(separate(out, i))
		}
		return append(out, ']')
	case objectKind:
		out = append(out, '{')
		for i, key := range n.keys {
			out = n.fields[key].appendJSON(append(wire.AppendText(separate(out, i), key), ':'))
		}
		return append(out, '}')
	}
	return append(out, n.scalar...)
}

func separate(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}
