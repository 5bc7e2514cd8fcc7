package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tool is a declared tool. With none of http, command and job, result is all of it.
//
// +kubebuilder:validation:XValidation:rule="(has(self.http) ? 1 : 0) + (has(self.command) ? 1 : 0) + (has(self.job) ? 1 : 0) <= 1",message="set at most one of http, command and job"
type Tool struct {
	// Name is the name by which the model calls the tool.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	// +kubebuilder:validation:XValidation:rule="!(self in ['list_eva_tenants', 'download_url', 'upload_url'])",message="this name is reserved by EVA; choose another"
	Name string `json:"name"`
	// Description says what the tool does. The model picks tools by it, and EVA scans it for prompt injection.
	// +kubebuilder:validation:MinLength=1
	Description string `json:"description"`
	// Annotations are MCP's hints about the tool's behaviour.
	// +optional
	Annotations *ToolAnnotations `json:"annotations,omitempty"`
	// InputSchema is the JSON Schema of the arguments. Its defaults apply, and undeclared arguments are
	// refused unless it sets additionalProperties. It may ask for no tenant, credential or file contents.
	// Without it, the tool takes no arguments.
	// +optional
	// +kubebuilder:validation:Type=object
	InputSchema *apiextensionsv1.JSON `json:"inputSchema,omitempty"`
	// FileInputs adds required string arguments that each hold a fileId, and the built-in tool
	// create_upload. Expressions read each as ${files.NAME}.
	// +optional
	// +listType=set
	// +kubebuilder:validation:items:MinLength=1
	FileInputs []string `json:"fileInputs,omitempty"`
	// Timeout ends a call that takes longer. The default is 60s; for a job it is 24h, counted from the start of running.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a time above zero in ms, s, m or h, such as 90s or 1h30m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// AcrossTenants runs the tool for each allowed tenant, the primary first, and returns
	// {"results": [{"tenant", "name", "result" or "error"}]}.
	// +optional
	AcrossTenants bool `json:"acrossTenants,omitempty"`
	// HTTP makes the tool a request to a backend.
	// +optional
	HTTP *HTTPCall `json:"http,omitempty"`
	// Command makes the tool a program that runs in the sandbox, within the call. The default result is
	// {"output", "files"}; in result, response has stdout, exitCode and files.
	// +optional
	Command *Command `json:"command,omitempty"`
	// Job makes the tool start a program in a pod of its own and return a jobId. It adds the built-in
	// tools get_job_status and cancel_job.
	// +optional
	Job *Job `json:"job,omitempty"`
	// Result is what the tool returns: any JSON, whose strings may hold ${...} expressions. An object is
	// returned as it is, a string as plain text, and anything else as {"result": ...}. For an http tool
	// the default is ${response.body}.
	// +optional
	Result *apiextensionsv1.JSON `json:"result,omitempty"`
}

// ToolAnnotations are MCP's hints about a tool's behaviour.
type ToolAnnotations struct {
	// Title is a name for people to read.
	// +optional
	Title string `json:"title,omitempty"`
	// ReadOnlyHint is true if the tool changes nothing.
	// +optional
	ReadOnlyHint *bool `json:"readOnlyHint,omitempty"`
	// DestructiveHint is true if the tool may delete or overwrite.
	// +optional
	DestructiveHint *bool `json:"destructiveHint,omitempty"`
	// IdempotentHint is true if repeating a call has no further effect.
	// +optional
	IdempotentHint *bool `json:"idempotentHint,omitempty"`
	// OpenWorldHint is true if the tool reaches an open set of outside things, as a web search does.
	// +optional
	OpenWorldHint *bool `json:"openWorldHint,omitempty"`
}

// HTTPBackend is a REST API.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.basicAuth) && has(self.oauth2))",message="set basicAuth or oauth2, not both"
type HTTPBackend struct {
	// Name is the name by which tools choose the backend.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// BaseURL is the address that each tool's path follows. It may name tenant and server values, but not args.
	// +kubebuilder:validation:MinLength=1
	BaseURL     string `json:"baseUrl"`
	Credentials `json:",inline"`
}

// Credentials say how to be trusted by an HTTP server, and how to trust it.
type Credentials struct {
	// Headers are sent with each request. They may name tenant and server values.
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
	// CABundle is the PEM of a private CA to trust. It may name tenant and server values.
	// +optional
	CABundle string `json:"caBundle,omitempty"`
	// BasicAuth sends a user name and password.
	// +optional
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`
	// OAuth2 gets a token by the client credentials grant, and caches it for each tenant.
	// +optional
	OAuth2 *OAuth2 `json:"oauth2,omitempty"`
}

// BasicAuth is a user name and password.
type BasicAuth struct {
	// Username may name tenant and server values.
	Username string `json:"username"`
	// Password may name tenant and server values.
	Password string `json:"password"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	// TokenURL is the address of the token endpoint. It may name tenant and server values.
	// +kubebuilder:validation:MinLength=1
	TokenURL string `json:"tokenUrl"`
	// ClientID may name tenant and server values.
	ClientID string `json:"clientId"`
	// ClientSecret may name tenant and server values.
	ClientSecret string `json:"clientSecret"`
	// Scopes are the scopes to ask for.
	// +optional
	// +listType=atomic
	Scopes []string `json:"scopes,omitempty"`
}

// HTTPCall is one request to a backend. Its texts may hold ${...} expressions, whose values are
// escaped for the place where they land.
//
// +kubebuilder:validation:XValidation:rule="(has(self.form) ? 1 : 0) + (has(self.multipart) ? 1 : 0) + (has(self.body) ? 1 : 0) <= 1",message="set at most one of json, form, multipart and body"
type HTTPCall struct {
	// Backend is the name of an entry of httpBackends.
	// +kubebuilder:validation:MinLength=1
	Backend string `json:"backend"`
	// Method is the HTTP method.
	// +optional
	// +kubebuilder:default=GET
	// +kubebuilder:validation:Enum=GET;HEAD;POST;PUT;PATCH;DELETE;OPTIONS
	Method string `json:"method,omitempty"`
	// Path follows the backend's baseUrl. A segment that comes out empty, "." or ".." fails the call.
	// +optional
	Path string `json:"path,omitempty"`
	// Query holds the query parameters. One that is a whole expression naming an optional argument is
	// left out when that argument is not given.
	// +optional
	Query map[string]string `json:"query,omitempty"`
	// Headers are sent with this request, in addition to the backend's.
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
	// JSON is a JSON body. A string that is one whole expression keeps the type of its value.
	// +optional
	JSON *apiextensionsv1.JSON `json:"json,omitempty"`
	// Form is a URL-encoded body.
	// +optional
	Form map[string]string `json:"form,omitempty"`
	// Multipart is a multipart/form-data body. A part that is ${files.NAME} streams that file.
	// +optional
	Multipart map[string]string `json:"multipart,omitempty"`
	// Body is a body of any other type, which a Content-Type in headers names.
	// +optional
	Body string `json:"body,omitempty"`
	// SaveAs streams the reply to the file store, and returns
	// {"downloadUrl", "fileId", "fileName", "mimeType", "size", "expiresAt"}.
	// +optional
	SaveAs *SaveAs `json:"saveAs,omitempty"`
}

// SaveAs stores a reply, or the file that it holds or points to.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.base64) && has(self.url))",message="set base64 or url, not both"
type SaveAs struct {
	// Name is the file's name. The default comes from Content-Disposition.
	// +optional
	Name string `json:"name,omitempty"`
	// Base64 is the file within a JSON reply, such as ${response.body.data}.
	// +optional
	Base64 string `json:"base64,omitempty"`
	// URL is the address of the file, such as ${response.body.link}. Credentials go to the backend's origin only.
	// +optional
	URL string `json:"url,omitempty"`
}

// Command is a program to run in a fresh working directory. Each file that it leaves in out/ becomes a download.
type Command struct {
	// Run is the program and its arguments; no shell is involved. A value from a Secret may not go here,
	// where other processes can read it. An argument from the model that would start with "-" is refused
	// unless it is a number, an enum member or comes after "--".
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Run []string `json:"run"`
	// Env is added to the program's environment.
	// +optional
	// +listType=map
	// +listMapKey=name
	Env []EnvVar `json:"env,omitempty"`
	// Stdin is written to the program's standard input.
	// +optional
	Stdin string `json:"stdin,omitempty"`
}

// EnvVar is one variable of a child process.
type EnvVar struct {
	// Name is the name of the variable.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_.-]*$`
	Name string `json:"name"`
	// Value may hold ${...} expressions.
	// +optional
	Value string `json:"value,omitempty"`
}

// Job is a program that outlives the call that starts it.
type Job struct {
	Command `json:",inline"`
	// Upload makes the tool take fileName and return an uploadUrl. The job starts when the upload ends,
	// and reads the file as ${files.upload}.
	// +optional
	Upload bool `json:"upload,omitempty"`
	// ProgressPattern is a regular expression, matched on each line of stdout and stderr, whose first
	// group is the progress from 0 to 100.
	// +optional
	// +kubebuilder:default=`PROGRESS (\d+)`
	ProgressPattern string `json:"progressPattern,omitempty"`
	// Retries is how many times a failed job is run again.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Retries *int32 `json:"retries,omitempty"`
	// Image is the image that the job runs in. The default is spec.image.
	// +optional
	Image string `json:"image,omitempty"`
	// Pod adjusts the job's pod, as spec.pod does the server's.
	// +optional
	Pod JobPod `json:"pod,omitzero"`
}
