package openapi

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns the resources as a manifest, with comments.
func (r *Result) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, resource := range r.nodes {
		if err := encoder.Encode(resource.yaml()); err != nil {
			return nil, err
		}
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	// A line break in a text is always escaped, so this matches only the start of a tool or a backend.
	return listEntry.ReplaceAll(out.Bytes(), []byte("$1\n$2")), nil
}

var listEntry = regexp.MustCompile(`(\n {6}[^\n]*\n)( {4}(?:#|- name: [^\n]*\n {6}description:))`)

// comment keeps each line of a document's text inside the comment.
func comment(lines ...string) string {
	for i, line := range lines {
		lines[i] = "# " + oneLine(line)
	}
	return strings.Join(lines, "\n")
}

// needsQuotes matches what YAML 1.1, which kubectl reads, may not take for plain text, and control characters.
var needsQuotes = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+.]?\d\S*)$|[\pC\p{Zl}\p{Zp}]`)

func (n *node) yaml() *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.scalar, HeadComment: n.comment}
	switch n.kind {
	case nullKind:
		out.Value = "null"
	case textKind:
		if out.Tag = "!!str"; needsQuotes.MatchString(n.scalar) {
			out.Style = yaml.DoubleQuotedStyle
		}
	case listKind:
		out.Kind = yaml.SequenceNode
		for _, item := range n.items {
			out.Content = append(out.Content, item.yaml())
		}
	case objectKind:
		out.Kind = yaml.MappingNode
		for key, value := range n.all() {
			out.Content = append(out.Content, text(key).yaml(), value.yaml())
		}
	}
	if n.inline {
		out.Style = yaml.FlowStyle
	}
	return out
}
