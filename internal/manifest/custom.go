package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"evamcp.dev/operator/config/crd"
)

// rules are what the API server builds from one CRD.
type rules struct {
	structure *schema.Structural
	schema    validation.SchemaValidator
	cel       *cel.Validator
}

var definitions = sync.OnceValues(crd.Definitions)

var rulesOf = map[string]func() (*rules, error){
	KindServer: sync.OnceValues(func() (*rules, error) { return loadRules(KindServer) }),
	KindTenant: sync.OnceValues(func() (*rules, error) { return loadRules(KindTenant) }),
}

func loadRules(kind string) (*rules, error) {
	all, err := definitions()
	if err != nil {
		return nil, err
	}
	definition := all[slices.IndexFunc(all, func(d *apiextensionsv1.CustomResourceDefinition) bool { return d.Spec.Names.Kind == kind })]
	var root apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &root, nil); err != nil {
		return nil, err
	}
	delete(root.Properties, "status") // the API server takes none from a file
	structure, err := schema.NewStructural(&root)
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&root)
	return &rules{structure, validator, cel.NewValidator(structure, true, celconfig.PerCallLimit)}, err
}

// admitCustom takes the API server's steps for a new custom resource, under strict field validation.
func admitCustom(d *document, typed metav1.Object) (metav1.Object, field.ErrorList) {
	r, err := rulesOf[d.GetKind()]()
	if err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}
	delete(d.Object, "status")
	errs := checkMetadata(d)
	for _, path := range pruning.PruneWithOptions(d.Object, r.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs = append(errs, unknownField(r.structure, path))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(d.Object, r.structure)
	defaulting.Default(d.Object, r.structure)
	errs = append(errs, validation.ValidateCustomResource(nil, d.Object, r.schema)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, r.structure, d.Object)...)
	errs = append(errs, r.checkCEL(d.Object, errs)...)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, typed); err != nil {
		if len(errs) == 0 {
			errs = append(errs, invalid("spec", fmt.Sprintf("the operator cannot read a value: %v", err)))
		}
		return nil, errs
	}
	return typed, errs
}

// checkStoredSize knows etcd's default limit.
func checkStoredSize(d *document) field.ErrorList {
	const limit = 1536 << 10
	if stored, _ := json.Marshal(d.Object); len(stored) > limit { // it was read from JSON
		return field.ErrorList{invalid("spec", fmt.Sprintf("takes %d KiB, and Kubernetes stores at most %d; split the tools among several McpServers", len(stored)>>10, limit>>10))}
	}
	return nil
}

// checkCEL goes on where the API server would stop at the schema's errors, so that all are told at once.
func (r *rules) checkCEL(object map[string]any, earlier field.ErrorList) field.ErrorList {
	errs, _ := r.cel.Validate(context.Background(), nil, r.structure, object, nil, celconfig.RuntimeCELCostBudget)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		couldNotRun := strings.Contains(err.Detail, " evaluating rule: ") || strings.Contains(err.Detail, "call arguments did not match")
		return couldNotRun && len(earlier) > 0
	})
}

// checkMetadata also drops what a cluster sets, so that kubectl get's output reads like the file that was applied.
func checkMetadata(d *document) field.ErrorList {
	if written, ok := d.Object["metadata"].(map[string]any); ok {
		delete(written, "managedFields")
		if errs := checkMetadataTypes(written); len(errs) > 0 {
			d.Object["metadata"] = map[string]any{"name": d.GetName(), "namespace": d.GetNamespace()}
			return errs
		}
	}
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(d.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		delete(d.Object, "metadata")
		return field.ErrorList{invalid("metadata", err.Error())}
	}
	if !found || meta.Name == "" {
		return field.ErrorList{field.Required(field.NewPath("metadata", "name"), "")}
	}
	errs := metavalidation.ValidateObjectMeta(meta, meta.Namespace != "", metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	for _, path := range unknown {
		errs = append(errs, unknownAmong(path, "name", "namespace", "labels", "annotations", "finalizers"))
	}
	return errs
}

func checkMetadataTypes(metadata map[string]any) field.ErrorList {
	errs := requireText(field.NewPath("metadata"), map[string]any{"name": metadata["name"], "namespace": metadata["namespace"]})
	for _, name := range []string{"labels", "annotations"} {
		entries, _ := metadata[name].(map[string]any)
		errs = append(errs, requireText(field.NewPath("metadata", name), entries)...)
	}
	return errs
}

func requireText(path *field.Path, entries map[string]any) field.ErrorList {
	var errs field.ErrorList
	for key, value := range entries {
		switch value.(type) {
		case string, nil:
		case map[string]any, []any:
			errs = append(errs, invalid(path.Child(key).String(), "must be text; put it in quotes, or start a block of lines with |"))
		default:
			errs = append(errs, invalid(path.Child(key).String(), mustBeText))
		}
	}
	return errs
}

func invalid(path, detail string) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: detail}
}
