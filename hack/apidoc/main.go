// Command apidoc finishes what controller-gen wrote: it trims and narrows the CRDs in place, and writes the
// field reference from them. Run it from the root of the repository.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// definition is a CRD without the status that the full type would add to the file.
type definition struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	if err := run("config/crd/bases", "docs/reference.md"); err != nil {
		log.Fatal(err)
	}
}

func run(crdDir, referencePath string) error {
	paths, err := filepath.Glob(filepath.Join(crdDir, "*.yaml"))
	if err != nil {
		return err
	}
	var definitions []definition
	for _, path := range paths {
		trimmed, err := trimFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		definitions = append(definitions, trimmed)
	}
	// The kinds that users write come before McpJob, which the runtime writes.
	slices.SortStableFunc(definitions, func(a, b definition) int { return len(b.Spec.Names.Kind) - len(a.Spec.Names.Kind) })
	var page bytes.Buffer
	writeReference(&page, definitions)
	return os.WriteFile(referencePath, page.Bytes(), 0o600)
}

func trimFile(path string) (definition, error) {
	var crd definition
	text, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return crd, err
	}
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return crd, err
	}
	for _, version := range crd.Spec.Versions {
		trim(version.Schema.OpenAPIV3Schema, false)
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return crd, err
	}
	return crd, os.WriteFile(path, append([]byte("---\n"), text...), 0o600)
}

// trim drops the descriptions within Kubernetes' own types, which would take a CRD past the
// 262,144 bytes that client-side apply can store, and puts each other description on one line.
func trim(node *schema, inBorrowed bool) {
	node.Description = strings.Join(strings.Fields(node.Description), " ")
	if inBorrowed {
		node.Description = ""
	}
	inBorrowed = inBorrowed || borrowed(node)
	narrow(node)
	for name, property := range node.Properties {
		trim(&property, inBorrowed)
		node.Properties[name] = property
	}
	if inner := element(node); inner != nil {
		trim(inner, inBorrowed)
	}
}

// narrow refuses what the Go types cannot decode, since one such object fails the operator's list in every
// namespace. The API server holds a number to no width, and the pattern for a quantity admits any exponent.
func narrow(node *schema) {
	if node.Format == "int32" {
		node.Minimum, node.Maximum = cmp.Or(node.Minimum, new(float64(math.MinInt32))), cmp.Or(node.Maximum, new(float64(math.MaxInt32)))
	}
	if number, _, found := strings.Cut(node.Pattern, "([eE]"); found && node.XIntOrString {
		node.Pattern = number + `([eE](\+|-)?[0-9]{1,2}))?$`
	}
}

// borrowed reports whether a field's type is Kubernetes' own.
func borrowed(node *schema) bool {
	return strings.Contains(node.Description, "as in a Pod") || strings.Contains(node.Description, "as in a NetworkPolicy")
}

// element is the schema of a list's items or a map's values.
func element(node *schema) *schema {
	switch {
	case node.Items != nil:
		return node.Items.Schema
	case node.AdditionalProperties != nil:
		return node.AdditionalProperties.Schema
	}
	return nil
}
