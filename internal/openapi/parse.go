package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parser reads one file.
type parser struct {
	file string
	// repeated is the first key that an object has twice.
	repeated string
	// anchored holds what aliases share, and nil for what is still being read.
	anchored map[*yaml.Node]*node
	merged   int
}

// maxMerged bounds the fields that YAML's << may copy.
const maxMerged = 1_000_000

func (p *parser) parse(data []byte) (*node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	// The YAML parser refuses some JSON, such as an escaped emoji.
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		return p.fromJSON(decoder)
	}
	p.anchored = map[*yaml.Node]*node{}
	var root *node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %s", withLine(strings.TrimPrefix(err.Error(), "yaml: "), data))
		}
		next, err := p.fromYAML(document.Content[0])
		switch {
		case err != nil:
			return nil, err
		case next.is(nullKind):
		case root != nil:
			return nil, fmt.Errorf("a second YAML document starts at line %d; keep one in the file", document.Line)
		default:
			root = next
		}
	}
}

// withLine quotes the line that a message is about, which shows a tab or a no-break space for what it is.
func withLine(message string, data []byte) string {
	number := 1
	if _, err := fmt.Sscanf(message, "line %d:", &number); err != nil {
		message = "line 1: " + message
	}
	lines := strings.Split(string(data), "\n")
	if number < 1 || number > len(lines) {
		return message
	}
	return fmt.Sprintf("%s, near %.80q", message, strings.Join(lines[max(number-2, 0):number], "\n"))
}

func (p *parser) object() *node {
	made := object()
	made.file = p.file
	return made
}

func (p *parser) add(to *node, key string, value *node) {
	if to.get(key) != nil && p.repeated == "" {
		p.repeated = key
	}
	to.set(key, value)
}

func (p *parser) fromJSON(decoder *json.Decoder) (*node, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		return text(token), nil
	case bool:
		return boolean(token), nil
	case json.Number:
		return &node{kind: numberKind, scalar: token.String()}, nil
	case json.Delim:
		made := list()
		for decoder.More() {
			item, err := p.fromJSON(decoder)
			if err != nil {
				return nil, err
			}
			made.items = append(made.items, item)
		}
		if _, err = decoder.Token(); token == '[' {
			return made, err
		}
		fields := p.object()
		for i := 0; i+1 < len(made.items); i += 2 {
			p.add(fields, made.items[i].scalar, made.items[i+1])
		}
		return fields, err
	}
	return &node{}, err
}

func (p *parser) fromYAML(source *yaml.Node) (made *node, err error) {
	if source.Anchor != "" {
		defer func() { p.anchored[source] = made }()
	}
	switch source.Kind {
	case yaml.AliasNode:
		if p.anchored[source.Alias] == nil {
			return nil, fmt.Errorf("line %d: the anchor %q contains itself; use $ref for a recursive schema", source.Line, source.Value)
		}
		return p.anchored[source.Alias], nil
	case yaml.MappingNode:
		return p.fromMapping(source)
	case yaml.SequenceNode:
		made = list(make([]*node, len(source.Content))...)
		for i := 0; i < len(source.Content) && err == nil; i++ {
			made.items[i], err = p.fromYAML(source.Content[i])
		}
		return made, err
	}
	switch tag := source.ShortTag(); {
	case tag == "!!null":
		return &node{}, nil
	case tag == "!!bool":
		return boolean(strings.EqualFold(source.Value, "true")), nil
	case (tag == "!!int" || tag == "!!float") && isJSONNumber(source.Value): // 007 is more likely a code
		return &node{kind: numberKind, scalar: source.Value}, nil
	}
	return text(source.Value), nil
}

func isJSONNumber(value string) bool {
	return json.Valid([]byte(value)) && strings.ContainsAny(value[:1], "-0123456789")
}

func (p *parser) fromMapping(source *yaml.Node) (*node, error) {
	made := p.object()
	var inherited []*node
	for i := 0; i < len(source.Content); i += 2 {
		key, keyErr := p.fromYAML(source.Content[i])
		value, err := p.fromYAML(source.Content[i+1])
		switch {
		case keyErr != nil || err != nil:
			return nil, errors.Join(keyErr, err)
		case source.Content[i].ShortTag() == "!!merge":
			inherited = append(append(inherited, value), value.items...)
		default:
			p.add(made, key.scalar, value)
		}
	}
	for _, parent := range inherited {
		if p.merged += parent.size(); p.merged > maxMerged {
			return nil, fmt.Errorf("line %d: << copies more than %d fields; use $ref in its place", source.Line, maxMerged)
		}
		for key, value := range parent.all() {
			if made.get(key) == nil {
				made.set(key, value)
			}
		}
	}
	return made, nil
}
