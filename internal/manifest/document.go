package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// document is one object of a file, in the form that kubectl would send.
type document struct {
	unstructured.Unstructured
	origin Origin
}

// parse returns the objects of a passage: none if it is empty, and the items of a List.
func (p *passage) parse() ([]document, Problems) {
	var problems Problems
	data := p.text
	if !p.isJSON {
		var err error
		if data, err = yaml.YAMLToJSONStrict(p.text); err != nil {
			// Strict reading also refuses a key that overrides a merged one, which is no mistake.
			if data, err = yaml.YAMLToJSON(p.text); err != nil {
				return nil, Problems{p.syntaxProblem(err)}
			}
			problems = p.repeatedKeys()
		}
	}
	var value any
	if err := kubejson.Unmarshal(data, &value); err != nil {
		return nil, Problems{p.syntaxProblem(err)}
	}
	if value == nil || problems.Count(Error) > 0 {
		return nil, problems
	}
	documents, more := flatten(Origin{passage: p}, value)
	return documents, append(problems, more...)
}

func flatten(origin Origin, value any) ([]document, Problems) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, Problems{origin.Problem(Error, "", "this is not a Kubernetes object; put each object in a document of its own, with apiVersion and kind, between --- lines")}
	}
	doc := document{unstructured.Unstructured{Object: object}, origin}
	if doc.GetKind() == "" || doc.GetAPIVersion() == "" {
		return nil, Problems{origin.Problem(Error, "", "apiVersion or kind is not set; every object needs both")}
	}
	if !doc.IsList() {
		doc.origin.resource = doc.GetKind() + "/" + cmp.Or(doc.GetName(), "?")
		return []document{doc}, nil
	}
	var documents []document
	var problems Problems
	items, _ := object["items"].([]any)
	for i, item := range items {
		inheritKind(item, &doc)
		inner, more := flatten(Origin{passage: origin.passage, prefix: fmt.Sprintf("%sitems[%d].", origin.prefix, i)}, item)
		documents, problems = append(documents, inner...), append(problems, more...)
	}
	return documents, problems
}

// inheritKind fills in what the API server leaves out of the items of a typed list, such as a SecretList.
func inheritKind(item any, list *document) {
	if object, ok := item.(map[string]any); ok && object["kind"] == nil && object["apiVersion"] == nil {
		object["kind"], object["apiVersion"] = strings.TrimSuffix(list.GetKind(), "List"), list.GetAPIVersion()
	}
}

// syntaxHints give the usual cause of the parser's messages.
var syntaxHints = [][2]string{
	{"cannot start any token", "indent with spaces, not tabs, and quote a value that starts with @, % or `"},
	{"tab character", "indent with spaces, not tabs"},
	{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`},
	{"did not find expected ','", "check commas and brackets; inside [ ] or { }, quote a value that holds ${…}"},
	{"did not find expected", "check the indentation and the quotes from this line on"},
	{"could not find expected ':'", "a field needs a colon and a space after its name"},
	{"unexpected end of stream", "a quote is not closed"},
	{"unknown escape character", "inside double quotes, write a backslash twice, or use single quotes"},
	{"invalid map key", "quote a value that starts with {, and render templates before reading them"},
}

func (p *passage) syntaxProblem(err error) Problem {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := regexp.MustCompile(`^line (\d+): `).FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	if strings.HasPrefix(message, "invalid map key") {
		message = "invalid map key" // the rest quotes the file, which may be a Secret
	}
	for _, hint := range syntaxHints {
		if strings.Contains(message, hint[0]) {
			message += "; " + hint[1]
			break
		}
	}
	return p.problem(Error, line, "not valid YAML: "+message)
}
