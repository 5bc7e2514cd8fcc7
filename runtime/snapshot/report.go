package snapshot

import "evamcp.dev/operator/runtime/seal"

// ReportPurpose seals the bearer token, of any contents, that unlocks the whole of a Report.
// Without one a pod tells only Hash and Problem, which hold nothing of any tenant.
const ReportPurpose seal.Purpose = "report"

// Report is what a pod tells the operator on layout.StatusPath.
type Report struct {
	// Hash is the Hash of the snapshot in service.
	Hash string `json:"hash"`
	// Problem says why the mounted snapshot is not in service, or not all of it.
	Problem string `json:"problem,omitempty"`
	// Upstreams has one entry for each upstream of the program, in order.
	Upstreams []UpstreamReport `json:"upstreams,omitempty"`
	Files     FilesReport      `json:"files,omitzero"`
}

// FilesReport is the state of a file store in S3. It is zero when all is well.
type FilesReport struct {
	// Pending is true until the bucket has first answered or failed.
	Pending bool   `json:"pending,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// UpstreamState is how an upstream is doing.
type UpstreamState string

// The states of an upstream.
const (
	UpstreamPending UpstreamState = "Pending"
	UpstreamReady   UpstreamState = "Ready" // it has answered a handshake for some tenant
	UpstreamFailed  UpstreamState = "Failed"
)

// UpstreamReport is the state of one upstream. Its texts are masked.
type UpstreamReport struct {
	Name    string        `json:"name"`
	State   UpstreamState `json:"state"`
	Tools   int           `json:"tools"`
	Message string        `json:"message,omitempty"`
	Hidden  []HiddenTool  `json:"hidden,omitempty"`
	// TenantProblems says, by tenant id, why the upstream does not work for that tenant.
	TenantProblems map[string]string `json:"tenantProblems,omitempty"`
}

// HiddenTool is an upstream's tool that is not served (rules S14 to S16).
type HiddenTool struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
