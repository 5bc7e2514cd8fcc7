package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// McpJob is one run of a job tool. The server's pods create it, and the operator runs it as a batch Job
// that it builds from the McpServer. It holds no argument, file or value. Deleting it cancels the job.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mcpj,categories=evamcp
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.server`
// +kubebuilder:selectablefield:JSONPath=`.spec.tenant`
// +kubebuilder:printcolumn:name=Server,type=string,JSONPath=`.spec.server`
// +kubebuilder:printcolumn:name=Tenant,type=string,JSONPath=`.spec.tenant`
// +kubebuilder:printcolumn:name=Tool,type=string,JSONPath=`.spec.tool`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.message`
type McpJob struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the job. Only cancelled can be changed.
	Spec McpJobSpec `json:"spec"`
	// Status is what the operator last saw.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status McpJobStatus `json:"status,omitzero"`
}

// McpJobList is a list of McpJobs.
//
// +kubebuilder:object:root=true
type McpJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []McpJob `json:"items"`
}

// McpJobSpec names a job.
//
// +kubebuilder:validation:XValidation:rule="self.server == oldSelf.server && self.tenant == oldSelf.tenant && self.tenantUID == oldSelf.tenantUID && self.tool == oldSelf.tool && self.jobID == oldSelf.jobID && self.signature == oldSelf.signature && self.submittedAt == oldSelf.submittedAt",message="only cancelled can be changed"
// +kubebuilder:validation:XValidation:rule="self.cancelled || !oldSelf.cancelled",message="a cancelled job cannot be resumed; start a new one"
type McpJobSpec struct {
	// Server is the name of a McpServer in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Server string `json:"server"`
	// Tenant is the id of the tenant that the job runs as. It is empty on a server without tenants.
	// +optional
	// +kubebuilder:default=""
	// +kubebuilder:validation:MaxLength=253
	Tenant string `json:"tenant,omitempty"`
	// TenantUID is the UID of that McpTenant, so that a new one with the same id does not inherit the job.
	// +kubebuilder:validation:MaxLength=63
	TenantUID string `json:"tenantUID"`
	// Tool is the name of a job tool of the server.
	// +kubebuilder:validation:MaxLength=128
	Tool string `json:"tool"`
	// JobID is the jobId that the model knows.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]{28}$`
	JobID string `json:"jobID"`
	// Signature is made with the server's key ring, and covers the fields above. Without a valid one, the job fails unrun.
	// +kubebuilder:validation:MaxLength=2048
	Signature string `json:"signature"`
	// SubmittedAt orders the jobs that wait for limits.concurrentJobs. It is in UTC, with microseconds.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]{6}Z$`
	SubmittedAt metav1.MicroTime `json:"submittedAt"`
	// Cancelled ends the job and its pod. cancel_job sets it.
	// +optional
	// +kubebuilder:default=false
	Cancelled bool `json:"cancelled,omitempty"`
}

// JobPhase is where a job stands.
// +kubebuilder:validation:Enum=Queued;Pending;Running;Succeeded;Failed;Cancelled
type JobPhase string

// The phases of a job.
const (
	JobQueued    JobPhase = "Queued"
	JobPending   JobPhase = "Pending"
	JobRunning   JobPhase = "Running"
	JobSucceeded JobPhase = "Succeeded"
	JobFailed    JobPhase = "Failed"
	JobCancelled JobPhase = "Cancelled"
)

// Ended reports whether the phase is final.
func (p JobPhase) Ended() bool { return p == JobSucceeded || p == JobFailed || p == JobCancelled }

// Waiting reports whether the job has not been given a slot yet.
func (p JobPhase) Waiting() bool { return p == "" || p == JobQueued }

// McpJobStatus is what the operator last saw of a job.
type McpJobStatus struct {
	// ObservedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Queued until the job has a slot, Pending while it has no running pod, and then Running.
	// Succeeded, Failed and Cancelled are final.
	// +optional
	Phase JobPhase `json:"phase,omitempty"`
	// Message says why the job is in this phase. The model is shown it too.
	// +optional
	Message string `json:"message,omitempty"`
	// FinishedAt is when the phase became final. An hour later, or after files.ttl if that is shorter,
	// the McpJob is deleted with its pods. The result stays for files.ttl.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}
