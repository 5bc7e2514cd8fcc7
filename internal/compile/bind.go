package compile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tool"
)

// Input is everything that a snapshot is made of. Bind modifies none of it.
type Input struct {
	Server *v1alpha1.McpServer
	// Program may come from an earlier spec than Server's. Nil is a program without tools.
	Program *snapshot.Program
	// Tenants are the McpTenants of the server's namespace, in any order. Bind selects among them.
	Tenants []v1alpha1.McpTenant
	Lookup  Lookup
	// GeneratedToken holds the valid tokens, one to a line, of a server that names no Secret for them.
	GeneratedToken string
	Keys           seal.Keys
	// ListenOrigin is set for a server that runs outside a cluster. It takes the place of the public host and path.
	ListenOrigin string
}

// Findings are what is wrong around a snapshot. None of it keeps the snapshot from being served.
type Findings struct {
	Server []Finding
	// Tenants has an entry for each selected McpTenant, by metadata.name.
	Tenants map[string]TenantFinding
	// Hidden are the declared tools whose names a built-in tool has taken (rule S15).
	Hidden []snapshot.HiddenTool
}

// Finding is a problem of the whole server.
type Finding struct {
	// Reason is a reason of a McpServer's conditions.
	Reason string
	// Field is a path in the McpServer.
	Field   string
	Message string
}

// TenantFinding is how one tenant does on the server.
type TenantFinding struct {
	// Reason is Active, Suspended, DuplicateID or ValuesMissing.
	Reason        string
	MissingValues []string
	// Message is empty unless something is wrong.
	Message string
}

type binder struct {
	Input
	reader   reader
	findings Findings
}

// Bind joins a program with the server's settings, tenants and values. It always gives a snapshot,
// so that a withdrawn token or tenant takes effect whatever else is wrong.
func Bind(input Input) (*snapshot.Snapshot, Findings) {
	input.Program = cmp.Or(input.Program, &snapshot.Program{})
	b := binder{Input: input, reader: reader{input.Lookup, map[object]contents{}}}
	spec := &input.Server.Spec
	s := &snapshot.Snapshot{Program: *input.Program, Keys: input.Keys, Server: snapshot.Server{
		Name: input.Server.Name, Namespace: input.Server.Namespace, UID: string(input.Server.UID),
		Auth: b.auth(), AllowedOrigins: spec.AllowedOrigins,
		Origin: Origin(input.Server), Path: spec.Address().Path,
		Values: b.serverValues(), Limits: convertLimits(spec.Limits), Storage: b.storageAccess(),
	}}
	if input.ListenOrigin != "" {
		s.Server.Origin, s.Server.Path = cmp.Or(publicOrigin(spec), input.ListenOrigin), ""
	}
	if spec.Tenants != nil {
		s.Server.DefaultTenant, s.Tenants = spec.Tenants.Default, b.tenants()
	}
	if volume := spec.EffectiveFiles().Volume; volume != nil && s.Program.Files != nil && len(b.findings.Tenants) > 1 {
		s.Server.Limits.StorageBytes = cmp.Or(s.Server.Limits.StorageBytes, volume.Size.Value()/2)
	}
	b.findings.Hidden = tool.Hidden(input.Program)
	return s, b.findings
}

func (b *binder) report(reason, field, format string, args ...any) {
	b.findings.Server = append(b.findings.Server, Finding{reason, field, fmt.Sprintf(format, args...)})
}

// Origin is the scheme, host and port at which a server in a cluster is reached (rule S13).
func Origin(server *v1alpha1.McpServer) string {
	spec := &server.Spec
	switch host := spec.Address().Host; {
	case spec.PublicBaseURL != "":
		return publicOrigin(spec)
	case spec.Ingress != nil && spec.Ingress.TLSSecretName != "":
		return "https://" + host
	case host != "":
		return "http://" + host
	}
	return server.ServiceOrigin()
}

func publicOrigin(spec *v1alpha1.McpServerSpec) string {
	return strings.TrimRight(spec.PublicBaseURL, "/")
}

func (b *binder) auth() snapshot.Auth {
	spec := b.Server.Spec.Auth
	if spec.Mode == v1alpha1.AuthNone {
		return snapshot.Auth{Disabled: true}
	}
	auth := snapshot.Auth{Header: cmp.Or(spec.Header, "Authorization")}
	ref, lines, field := b.Server.TokenSecret(), b.GeneratedToken, "spec.auth"
	from := object{name: ref.Name, secret: true}
	if spec.TokenSecretRef != nil {
		field += ".tokenSecretRef"
		value, err := b.reader.key(from, ref.Key)
		if err != nil {
			b.report(v1alpha1.ReasonReferenceMissing, field, "every request is refused, because %v", err)
			return auth
		}
		lines = value.Text
	}
	for line := range strings.Lines(lines) {
		if token := strings.TrimSpace(line); token != "" {
			auth.TokenDigests = append(auth.TokenDigests, snapshot.TokenDigest(token))
		}
	}
	if len(auth.TokenDigests) == 0 {
		b.report(v1alpha1.ReasonReferenceMissing, field, "every request is refused, because the key %q of %s is empty; put a token in it", ref.Key, from)
	}
	return auth
}

func (b *binder) serverValues() snapshot.Values {
	declared := b.Server.Spec.Values
	values, lacks := b.reader.values(sources{lists: [][]v1alpha1.Value{declared}}, b.Program.ServerValues)
	for _, lack := range lacks {
		field := "spec.values"
		if i := slices.IndexFunc(declared, func(value v1alpha1.Value) bool { return value.Name == lack.name }); i >= 0 {
			field = fmt.Sprintf("spec.values[%d].valueFrom", i)
		}
		b.report(v1alpha1.ReasonReferenceMissing, field, "%s", lack)
	}
	return values
}

func (b *binder) storageAccess() snapshot.StorageAccess {
	files := b.Server.Spec.Files
	if files == nil || files.S3 == nil || files.S3.CredentialsSecretName == "" {
		return snapshot.StorageAccess{}
	}
	var texts [3]string
	for i, key := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		value, err := b.reader.key(object{name: files.S3.CredentialsSecretName, secret: true}, key)
		if optional := key == "AWS_SESSION_TOKEN" && errors.Is(err, errNoKey); err != nil && !optional {
			b.report(v1alpha1.ReasonReferenceMissing, "spec.files.s3.credentialsSecretName", "files do not work, because %v", err)
			return snapshot.StorageAccess{}
		}
		texts[i] = strings.TrimSpace(value.Text)
	}
	return snapshot.StorageAccess{AccessKeyID: texts[0], SecretAccessKey: texts[1], SessionToken: texts[2]}
}

func convertLimits(spec v1alpha1.Limits) snapshot.Limits {
	limits := snapshot.Limits{
		CallsPerSecond: int(spec.CallsPerSecond), ConcurrentCalls: int(spec.ConcurrentCalls), ConcurrentJobs: int(spec.ConcurrentJobs),
	}
	if spec.Storage != nil {
		limits.StorageBytes = spec.Storage.Value()
	}
	return limits
}
