package manifest

import (
	"cmp"
	"fmt"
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
		if unseen := p.unseenDocuments(); unseen != nil {
			return nil, unseen
		}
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
