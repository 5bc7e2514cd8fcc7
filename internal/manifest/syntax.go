package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// syntaxHints give the usual cause of the parser's messages.
var syntaxHints = [][2]string{
	{"cannot start any token", "indent with spaces, not tabs, remove any ``` line, and quote a value that starts with @ or %"},
	{"tab character", "indent with spaces, not tabs"},
	{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`},
	{"did not find expected ','", "check commas and brackets; inside [ ] or { }, quote a value that holds ${…}"},
	{"did not find expected", "check the indentation and the quotes from this line on"},
	{"could not find expected ':'", "a field needs a colon and a space after its name"},
	{"unexpected end of stream", "a quote is not closed"},
	{"unknown escape character", "inside double quotes, write a backslash twice, or use single quotes"},
	{"invalid map key", "quote a value that starts with {, and render templates before reading them"},
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	lineInError = lazyPattern(`^line (\d+): `)
	// falseSpace is a character from a web page or a second file, in the indentation or after a field's name.
	falseSpace = lazyPattern(`(?m)^[ -]*(?:[\w./-]+:?)?([\x{A0}\x{2000}-\x{200B}\x{202F}\x{FEFF}])`)
	// unseenDocument follows a marker at which YAML ends a document and kubectl does not.
	unseenDocument = lazyPattern(`(\r---|\n\.\.\.)\s(?:\s|#[^\r\n]*[\r\n])*[^\s#]`)
)

func (p *passage) lineAt(offset int) int { return countLines(p.text[:min(offset, len(p.text))]) + 1 }

func (p *passage) syntaxProblem(err error) Problem {
	if kubeyaml.IsJSONBuffer(p.text) && bytes.Contains(p.text, []byte(`":`)) {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(p.text, new(json.RawMessage))); ok {
			return p.problem(Error, p.lineAt(max(0, int(syntax.Offset)-1)), "not valid JSON: "+syntax.Error())
		}
	}
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := lineInError().FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	if strings.HasPrefix(message, "invalid map key") || strings.HasPrefix(message, "unsupported map key") {
		line, message = p.lineOfCollectionKey(), "invalid map key" // the rest quotes the file, which may be a Secret
	}
	for _, hint := range syntaxHints {
		if strings.Contains(message, hint[0]) {
			message += "; " + hint[1]
			break
		}
	}
	return p.problem(Error, line, "not valid YAML: "+message)
}

// lineOfCollectionKey finds a {{ placeholder }}, for which the parser names no line.
func (p *passage) lineOfCollectionKey() (line int) {
	walkMappings(p.tree(), func(mapping *yaml.Node) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Kind != yaml.ScalarNode {
				line = cmp.Or(line, pair[0].Line)
			}
		}
	})
	return max(line, 1)
}

// unseenDocuments finds objects that kubectl would leave out without a word.
func (p *passage) unseenDocuments() Problems {
	if !bytes.Contains(p.text, []byte("\r---")) && !bytes.Contains(p.text, []byte("\n...")) {
		return nil
	}
	switch match := unseenDocument().FindSubmatchIndex(p.text); {
	case match == nil:
		return nil
	case p.text[match[2]] == '\r':
		return Problems{p.problem(Error, p.lineAt(match[2]), "lines end in CR alone, so kubectl reads only the first document; save the file with LF or CRLF")}
	default:
		return Problems{p.problem(Error, p.lineAt(match[3]), "kubectl reads nothing after ... until the next --- line; write --- here")}
	}
}

// falseSpaces explains errors whose cause cannot be seen.
func (p *passage) falseSpaces() Problems {
	match := falseSpace().FindSubmatchIndex(p.text)
	if match == nil {
		return nil
	}
	character := strconv.QuoteToASCII(string(p.text[match[2]:match[3]]))
	return Problems{p.problem(Warning, p.lineAt(match[2]), "this line holds the invisible character "+character+", which YAML takes for text; delete it, or type a plain space")}
}
