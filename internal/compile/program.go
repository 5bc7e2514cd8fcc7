// Package compile turns resources into a snapshot, in two pure steps:
// Program checks a server's tools, and Bind adds its tenants and values.
package compile

import (
	"cmp"
	"encoding/json"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/backend"
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/filestore"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tool"
	"evamcp.dev/operator/runtime/upstream"
)

// Program checks and converts a spec that has passed the CRD's own rules. It returns a program, or every error.
// The checks are the runtime's own compile steps, so what passes here also loads there.
func Program(server *v1alpha1.McpServer) (*snapshot.Program, field.ErrorList) {
	spec := &server.Spec
	c := expr.NewCompiler(expr.Env{NoTenant: spec.Tenants == nil}).At("spec")
	c.DeclareServerValues(convertAll(spec.Values, func(value *v1alpha1.Value) string { return value.Name }))
	program := &snapshot.Program{
		Instructions:    spec.Instructions,
		Backends:        convertAll(spec.HTTPBackends, convertBackend),
		Tools:           convertAll(spec.Tools, convertTool),
		Upstreams:       convertAll(spec.Upstreams, convertUpstream),
		SandboxDisabled: spec.Sandbox.Mode == v1alpha1.SandboxDisabled,
	}
	if spec.Files != nil || usesFiles(program) {
		program.Files = convertFiles(c.At("files"), spec.EffectiveFiles())
	}
	if _, err := selector(spec); err != nil {
		c.Problemf("tenants.selector", "%v", err)
	}
	tool.Check(c, program)
	checkRunValues(c, spec, program)
	upstream.Check(c, program)
	program.TenantValues, program.ServerValues = c.Uses().TenantValues, c.Uses().ServerValues

	var errs field.ErrorList
	for _, problem := range c.Problems() {
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: problem.Field, BadValue: field.OmitValueType{}, Detail: problem.Message})
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return program, nil
}

func convertAll[From, To any](items []From, convert func(*From) To) []To {
	var converted []To
	for i := range items {
		converted = append(converted, convert(&items[i]))
	}
	return converted
}

func convertBackend(spec *v1alpha1.HTTPBackend) snapshot.Backend {
	return snapshot.Backend{Name: spec.Name, Endpoint: convertEndpoint(spec.BaseURL, &spec.Credentials)}
}

func convertEndpoint(url string, spec *v1alpha1.Credentials) snapshot.Endpoint {
	return snapshot.Endpoint{
		URL: url, Headers: spec.Headers, CABundle: spec.CABundle,
		BasicAuth: (*snapshot.BasicAuth)(spec.BasicAuth), OAuth2: (*snapshot.OAuth2)(spec.OAuth2),
	}
}

func convertTool(spec *v1alpha1.Tool) snapshot.Tool {
	converted := snapshot.Tool{
		Name: spec.Name, Description: spec.Description,
		InputSchema: rawJSON(spec.InputSchema), FileInputs: spec.FileInputs,
		Timeout: spec.EffectiveTimeout(), AcrossTenants: spec.AcrossTenants,
		Command: convertCommand(spec.Command), Job: convertJob(spec.Job), Result: rawJSON(spec.Result),
	}
	if spec.Annotations != nil {
		converted.Annotations, _ = json.Marshal(spec.Annotations) // texts and booleans cannot fail
	}
	if call := spec.HTTP; call != nil {
		converted.HTTP = &snapshot.HTTPCall{
			Backend: call.Backend, Method: cmp.Or(call.Method, http.MethodGet), Path: call.Path, Query: call.Query, Headers: call.Headers,
			JSON: rawJSON(call.JSON), Form: call.Form, Multipart: call.Multipart, Body: call.Body, SaveAs: (*snapshot.SaveAs)(call.SaveAs),
		}
	}
	return converted
}

func rawJSON(value *apiextensionsv1.JSON) json.RawMessage {
	if value == nil || len(value.Raw) == 0 {
		return nil
	}
	return value.Raw
}

func usesFiles(program *snapshot.Program) bool {
	for _, t := range program.Tools {
		if len(t.FileInputs) > 0 || t.Command != nil || t.Job != nil || (t.HTTP != nil && t.HTTP.SaveAs != nil) {
			return true
		}
	}
	for _, u := range program.Upstreams {
		if len(u.FileInputs) > 0 || u.FileOutputs {
			return true
		}
	}
	return false
}

func convertFiles(c expr.Compiler, spec v1alpha1.Files) *snapshot.Files {
	files := &snapshot.Files{MaxSize: spec.MaxSize.Value(), TTL: spec.TTL.Duration}
	if s3 := spec.S3; s3 != nil {
		files.S3 = &snapshot.S3{
			Endpoint: s3.Endpoint, PublicEndpoint: s3.PublicEndpoint, Region: s3.Region, Bucket: s3.Bucket,
			CABundle: s3.CABundle, Presign: s3.Presign, AmbientCredentials: s3.CredentialsSecretName == "",
		}
		for _, problem := range filestore.CheckS3(files.S3) {
			c.At("s3").Problemf(problem.Field, "%v", problem.Err)
		}
		backend.CompileCABundle(c.With(expr.Env{NoTenant: true}).At("s3"), s3.CABundle)
	}
	return files
}
