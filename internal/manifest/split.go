package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// passage is the text of one YAML or JSON document.
type passage struct {
	file   string
	line   int
	text   []byte
	isJSON bool
	// tree knows the lines of fields. Most passages never need it.
	tree func() *yaml.Node
}

func newPassage(file string, line int, text []byte, isJSON bool) *passage {
	return &passage{file: file, line: line, text: text, isJSON: isJSON, tree: sync.OnceValue(func() *yaml.Node {
		var document yaml.Node
		if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
			return &yaml.Node{Line: 1}
		}
		return document.Content[0]
	})}
}

// problem reports on a line counted from the start of the passage.
func (p *passage) problem(severity Severity, line int, message string) Problem {
	return Problem{Severity: severity, File: p.file, Line: p.line + line - 1, Message: message}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// split cuts a file into documents where kubectl does.
func split(file File) ([]*passage, Problems) {
	whole := passage{file: file.Name, line: 1}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, Problems{whole.problem(Error, firstLineNotText(text), "the file is not UTF-8 text; save it as UTF-8")}
	}
	// The reader can lose a last line that has no line break.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	reader := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	var passages []*passage
	for line := 1; ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return passages, nil
		}
		if err != nil {
			return passages, Problems{whole.problem(Error, firstBadSeparator(text), "only a comment may follow --- on its line")}
		}
		passages = appendPassages(passages, file.Name, line, document)
		line += countLines(document) + 1
	}
}

// appendPassages takes apart JSON values that follow each other with no separator, as jq prints them.
func appendPassages(passages []*passage, file string, line int, text []byte) []*passage {
	for kubeyaml.IsJSONBuffer(text) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(new(json.RawMessage)) != nil {
			break // YAML in flow style, or a mistake that the YAML parser will name
		}
		value := text[:decoder.InputOffset()]
		passages = append(passages, newPassage(file, line, value, true))
		text, line = text[len(value):], line+countLines(value)
	}
	return append(passages, newPassage(file, line, text, false))
}

func firstLineNotText(text []byte) int {
	return firstLine(text, func(line []byte) bool { return !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 })
}

func firstBadSeparator(text []byte) int {
	return firstLine(text, func(line []byte) bool {
		rest, found := bytes.CutPrefix(line, []byte("---"))
		rest = bytes.TrimSpace(rest)
		return found && len(rest) > 0 && rest[0] != '#'
	})
}

func firstLine(text []byte, matches func(line []byte) bool) int {
	number := 1
	for line := range bytes.Lines(text) {
		if matches(line) {
			return number
		}
		number++
	}
	return 1
}
