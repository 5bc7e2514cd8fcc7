package snapshot

import (
	"encoding/json"
	"time"
)

// Template is text that may hold ${…} expressions.
type Template = string

// JSONTemplate is any JSON value whose strings are Templates.
type JSONTemplate = json.RawMessage

// Tool is a declared tool. At most one of HTTP, Command and Job is set; with none, Result is all of it.
type Tool struct {
	Name          string          `json:"name"`
	Description   string          `json:"description"`
	Annotations   json.RawMessage `json:"annotations,omitempty"`
	InputSchema   json.RawMessage `json:"inputSchema,omitempty"`
	FileInputs    []string        `json:"fileInputs,omitempty"`
	Timeout       time.Duration   `json:"timeout"`
	AcrossTenants bool            `json:"acrossTenants,omitempty"`
	HTTP          *HTTPCall       `json:"http,omitempty"`
	Command       *Command        `json:"command,omitempty"`
	Job           *Job            `json:"job,omitempty"`
	Result        JSONTemplate    `json:"result,omitempty"`
}

// Backend is a REST API.
type Backend struct {
	Name string `json:"name"`
	Endpoint
}

// Endpoint is an HTTP address and the credentials for it.
type Endpoint struct {
	URL       Template            `json:"url"`
	Headers   map[string]Template `json:"headers,omitempty"`
	CABundle  Template            `json:"caBundle,omitempty"`
	BasicAuth *BasicAuth          `json:"basicAuth,omitempty"`
	OAuth2    *OAuth2             `json:"oauth2,omitempty"`
}

// BasicAuth is a user name and password.
type BasicAuth struct {
	Username Template `json:"username"`
	Password Template `json:"password"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	TokenURL     Template   `json:"tokenUrl"`
	ClientID     Template   `json:"clientId"`
	ClientSecret Template   `json:"clientSecret"`
	Scopes       []Template `json:"scopes,omitempty"`
}

// HTTPCall is one request to a backend. At most one of JSON, Form, Multipart and Body is set.
type HTTPCall struct {
	Backend   string              `json:"backend"`
	Method    string              `json:"method"`
	Path      Template            `json:"path,omitempty"`
	Query     map[string]Template `json:"query,omitempty"`
	Headers   map[string]Template `json:"headers,omitempty"`
	JSON      JSONTemplate        `json:"json,omitempty"`
	Form      map[string]Template `json:"form,omitempty"`
	Multipart map[string]Template `json:"multipart,omitempty"`
	Body      Template            `json:"body,omitempty"`
	SaveAs    *SaveAs             `json:"saveAs,omitempty"`
}

// SaveAs stores a reply, or the file that it holds or points to.
type SaveAs struct {
	Name   Template `json:"name,omitempty"`
	Base64 Template `json:"base64,omitempty"`
	URL    Template `json:"url,omitempty"`
}
