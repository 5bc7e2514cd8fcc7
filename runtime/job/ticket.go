package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/seal"
	"evamcp.dev/operator/runtime/snapshot"
)

// Path is where a runtime answers its workers.
const Path = layout.APIPath + "jobs/"

// A McpJob's signature is public, so it must not open what a worker's token does.
const (
	signaturePurpose seal.Purpose = "job signature"
	workerPurpose    seal.Purpose = "job worker"
)

// Ticket names a job. It is all that a runtime tells the operator, and has the fields of a McpJob's spec.
type Ticket struct {
	Server    string `json:"server"`
	Tenant    string `json:"tenant,omitempty"`
	TenantUID string `json:"tenantUID"`
	Tool      string `json:"tool"`
	JobID     string `json:"jobID"`
}

// Name is the name of the job's Kubernetes objects. It leaves room for the suffix of a pod's.
func (t Ticket) Name() string {
	const serverLength = 28
	return strings.TrimRight(t.Server[:min(len(t.Server), serverLength)], "-") + "-" + t.JobID
}

// Sign returns the proof that a holder of the server's keys asked for this job.
func (t Ticket) Sign(ring *seal.Ring) string { return t.seal(ring, signaturePurpose) }

// SignedBy reports whether Sign made signature for this very ticket.
func (t Ticket) SignedBy(ring *seal.Ring, signature string) bool {
	signed, valid := openTicket(ring, signaturePurpose, signature)
	return valid && signed == t
}

func (t Ticket) seal(ring *seal.Ring, purpose seal.Purpose) string {
	contents, _ := json.Marshal(t) // texts always encode
	return ring.Seal(purpose, contents)
}

func openTicket(ring *seal.Ring, purpose seal.Purpose, token string) (t Ticket, valid bool) {
	contents, err := ring.Open(purpose, token)
	valid = err == nil && json.Unmarshal(contents, &t) == nil
	return t, valid
}

const assignmentVersion = 1

// Assignment is all that a worker starts with. The program and the values come from the
// server's spec by way of whoever starts the worker; the runtime adds only arguments and files.
type Assignment struct {
	Version int `json:"version"`
	// URL and Token reach the runtime, for this job alone.
	URL   string `json:"url"`
	Token string `json:"token"`

	Tool snapshot.Tool `json:"tool"`
	// Tenant and ServerValues hold only the values that the tool names.
	Tenant       snapshot.Tenant `json:"tenant"`
	Server       string          `json:"server"`
	ServerValues snapshot.Values `json:"serverValues,omitempty"`
	MaxFileSize  int64           `json:"maxFileSize"`
	// SecretVariables are the pod's own variables that came from Secrets, to be masked like the values.
	SecretVariables []string `json:"secretVariables,omitempty"`

	// Sandbox is nil in a pod, which holds one tenant and needs none.
	Sandbox  *sandbox.Options `json:"sandbox,omitempty"`
	Confined bool             `json:"confined,omitempty"`
}

// NewAssignment returns the assignment for a job of an active tenant. Origin is where the worker reaches the runtime.
func NewAssignment(s *snapshot.Snapshot, ring *seal.Ring, ticket Ticket, t snapshot.Tenant, origin string) (*Assignment, error) {
	i := slices.IndexFunc(s.Program.Tools, func(tool snapshot.Tool) bool { return tool.Name == ticket.Tool && tool.Job != nil })
	if i < 0 || s.Program.Files == nil {
		return nil, NoSuchTool(ticket.Tool)
	}
	_, uses, err := command.CompileChecked(&s.Program.Tools[i])
	return &Assignment{
		Version: assignmentVersion, URL: origin + Path, Token: ticket.seal(ring, workerPurpose), Tool: s.Program.Tools[i],
		Tenant: snapshot.Tenant{ID: t.ID, UID: t.UID, Name: t.Name, Values: only(t.Values, uses.TenantValues)},
		Server: s.Server.Name, ServerValues: only(s.Server.Values, uses.ServerValues), MaxFileSize: s.Program.Files.MaxSize,
	}, err
}

// NoSuchTool is the failure of a job whose tool was removed before it started.
func NoSuchTool(name string) error {
	return fmt.Errorf("the server no longer has the job tool %q; use another tool", name)
}

func only(values snapshot.Values, uses []snapshot.ValueUse) snapshot.Values {
	used := snapshot.Values{}
	for _, use := range uses {
		if value, ok := values[use.Name]; ok {
			used[use.Name] = value
		}
	}
	return used
}
