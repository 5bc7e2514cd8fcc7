package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Origin is where an object was written.
type Origin struct {
	passage  *passage
	prefix   string // the object's path inside a List
	resource string
}

// File returns the name of the object's file.
func (o Origin) File() string { return o.passage.file }

// Problem reports on a field, at its line, or at the line of the nearest field around it that is written down.
func (o Origin) Problem(severity Severity, field, message string) Problem {
	root := o.passage.tree()
	problem := o.passage.problem(severity, lineOf(root, root.Line, o.prefix+field), message)
	problem.Resource, problem.Field = o.resource, field
	return problem
}

// lineOf follows a path such as spec.tools[0].http.query[page.size].
func lineOf(node *yaml.Node, line int, path string) int {
	for path = strings.TrimPrefix(path, "."); path != ""; path = strings.TrimPrefix(path, ".") {
		if node.Alias != nil {
			node = node.Alias
		}
		var label *yaml.Node
		if node.Kind == yaml.SequenceNode {
			node, path = item(node, path)
			label = node
		} else {
			label, node, path = entry(node, path)
		}
		if node == nil {
			break
		}
		line = label.Line
	}
	return line
}

func item(list *yaml.Node, path string) (value *yaml.Node, rest string) {
	digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
	if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(list.Content) {
		return list.Content[i], rest
	}
	return nil, ""
}

// entry finds the longest key that starts the path, since a key may itself hold dots.
func entry(mapping *yaml.Node, path string) (key, value *yaml.Node, rest string) {
	for pair := range slices.Chunk(entries(mapping, maxMergeDepth), 2) {
		if after, found := cutKey(path, pair[0].Value); found && (key == nil || len(after) <= len(rest)) {
			key, value, rest = pair[0], pair[1], after
		}
	}
	return key, value, rest
}

func cutKey(path, key string) (rest string, found bool) {
	if rest, found = strings.CutPrefix(path, "["+key+"]"); found {
		return rest, true
	}
	rest, found = strings.CutPrefix(path, key)
	return rest, found && key != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

const maxMergeDepth = 4

// entries returns keys and values in turn, the merged ones before the mapping's own.
func entries(node *yaml.Node, depth int) []*yaml.Node {
	var merged []*yaml.Node
	switch {
	case depth == 0:
	case node.Alias != nil:
		return entries(node.Alias, depth-1)
	case node.Kind == yaml.SequenceNode:
		for _, source := range node.Content {
			merged = append(entries(source, depth), merged...)
		}
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == "<<" {
				merged = append(merged, entries(pair[1], depth)...)
			}
		}
		return append(merged, node.Content...)
	}
	return merged
}

func walkMappings(node *yaml.Node, visit func(mapping *yaml.Node)) {
	if node.Kind == yaml.MappingNode {
		visit(node)
	}
	for _, child := range node.Content {
		walkMappings(child, visit)
	}
}

// repeatedKeys finds what kubectl would drop without a word.
func (p *passage) repeatedKeys() Problems {
	var problems Problems
	walkMappings(p.tree(), func(mapping *yaml.Node) {
		seen := map[string]bool{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			switch key := pair[0]; {
			case !seen[key.Value] || key.Value == "<<":
				seen[key.Value] = true
			case mapping == p.tree() && (key.Value == "apiVersion" || key.Value == "kind"):
				problems = append(problems, p.problem(Error, key.Line, "a second object starts in the same document, and would replace the first; put a --- line between them"))
				return
			default:
				problems = append(problems, p.problem(Warning, key.Line, fmt.Sprintf("%q is written twice, and only this one counts; remove one", key.Value)))
			}
		}
	})
	return problems
}

var booleanWords = []string{"y", "n", "yes", "no", "on", "off"}

// hiddenBooleans finds names and enum members that kubectl's YAML 1.1 turns into true and false.
func (p *passage) hiddenBooleans() Problems {
	var problems Problems
	warn := func(word *yaml.Node) {
		if word.Kind == yaml.ScalarNode && word.Style == 0 && slices.Contains(booleanWords, strings.ToLower(word.Value)) {
			problems = append(problems, p.problem(Warning, word.Line,
				fmt.Sprintf("kubectl reads %s as a boolean; write %[1]q to keep it as text", word.Value)))
		}
	}
	walkMappings(p.tree(), func(mapping *yaml.Node) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			warn(pair[0])
			if pair[0].Value == "enum" {
				for _, member := range pair[1].Content {
					warn(member)
				}
			}
		}
	})
	return problems
}
