package compile

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

func convertUpstream(spec *v1alpha1.Upstream) snapshot.Upstream {
	upstream := snapshot.Upstream{
		Name:           spec.Name,
		SharedByTenant: spec.Sharing == v1alpha1.SharingTenant,
		Timeout:        durationOr(spec.Timeout, 5*time.Minute),
		IdleTimeout:    durationOr(spec.IdleTimeout, 15*time.Minute),
		MaxProcesses:   cmp.Or(int(spec.MaxProcesses), 64),
		ToolPrefix:     spec.ToolPrefix,
		Tools:          snapshot.ToolFilter{Allow: spec.AllowTools, Deny: spec.DenyTools},
		Descriptions:   spec.Descriptions,
		BusinessFields: spec.BusinessFields,
	}
	if len(spec.Arguments) > 0 {
		upstream.Arguments = make(map[string]snapshot.JSONTemplate, len(spec.Arguments))
	}
	for name, value := range spec.Arguments {
		if upstream.Arguments[name] = value.Raw; len(value.Raw) == 0 {
			upstream.Arguments[name] = []byte("null")
		}
	}
	if files := spec.Files; files != nil {
		upstream.FileInputs, upstream.FileOutputs = files.Inputs, files.Outputs
	}
	switch {
	case spec.Stdio != nil:
		upstream.Stdio = &snapshot.Stdio{Command: spec.Stdio.Command, Env: convertEnv(spec.Stdio.Env)}
	case spec.Remote != nil:
		upstream.Remote = new(convertEndpoint(spec.Remote.URL, &spec.Remote.Credentials))
	case spec.Container != nil:
		upstream.Container = &snapshot.Container{
			Port: int(spec.Container.Port), Path: cmp.Or(spec.Container.Path, "/mcp"),
			Headers: spec.Container.Headers, TrustNetworkPolicy: spec.Container.TrustNetworkPolicy,
		}
	}
	return upstream
}

func durationOr(duration *metav1.Duration, fallback time.Duration) time.Duration {
	if duration == nil {
		return fallback
	}
	return duration.Duration
}
