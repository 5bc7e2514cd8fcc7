package job

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	apiVersion = "evamcp.dev/v1alpha1"
	apiTimeout = 10 * time.Second
)

// Cluster says how to reach the Kubernetes API.
type Cluster struct {
	URL string
	// CredentialsDir holds token and ca.crt, as for a service account.
	CredentialsDir string
}

// InCluster is the API as a pod sees it.
func InCluster() Cluster {
	return Cluster{
		URL:            "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")),
		CredentialsDir: "/var/run/secrets/kubernetes.io/serviceaccount",
	}
}

// UseCluster has each job run as a McpJob.
func (s *Service) UseCluster(cluster Cluster) {
	s.runner = &clusterRunner{Cluster: cluster, service: s}
}

// clusterRunner needs three calls of the API, which are not worth the weight of client-go in every pod.
type clusterRunner struct {
	Cluster
	service *Service

	mu        sync.Mutex
	authority []byte
	transport *http.Transport
}

// mcpJob is as much of a McpJob as a runtime writes and reads.
type mcpJob struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Metadata   objectMeta `json:"metadata"`
	Spec       struct {
		Ticket
		Signature   string `json:"signature"`
		SubmittedAt string `json:"submittedAt"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase"`
		Message string `json:"message"`
	} `json:"status,omitzero"`
}

type objectMeta struct {
	Name            string            `json:"name"`
	Labels          map[string]string `json:"labels"`
	OwnerReferences []ownerReference  `json:"ownerReferences"`
}

type ownerReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
}

// apiError is a Status of the API that reports a failure.
type apiError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Kubernetes answered %d: %s", e.Code, e.Message)
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && failure.Code == code
}

func (c *clusterRunner) submit(ctx context.Context, ticket Ticket) error {
	const microTime = "2006-01-02T15:04:05.000000Z"
	server := c.service.snapshot.Load().Server
	object := mcpJob{APIVersion: apiVersion, Kind: "McpJob", Metadata: objectMeta{
		Name: ticket.Name(), Labels: map[string]string{"app.kubernetes.io/instance": server.Name},
		OwnerReferences: []ownerReference{{apiVersion, "McpServer", server.Name, server.UID}},
	}}
	object.Spec.Ticket, object.Spec.Signature, object.Spec.SubmittedAt = ticket, ticket.Sign(c.service.links.Ring), time.Now().UTC().Format(microTime)
	body, _ := json.Marshal(object) // texts always encode
	if _, err := c.call(ctx, http.MethodPost, "", "application/json", body); !hasCode(err, http.StatusConflict) {
		return err
	}
	return nil
}

func (c *clusterRunner) observe(ctx context.Context, ticket Ticket) (Phase, string, error) {
	object, err := c.call(ctx, http.MethodGet, "/"+ticket.Name(), "", nil)
	switch phase := Phase(strings.ToLower(object.Status.Phase)); {
	case hasCode(err, http.StatusNotFound):
		return Cancelled, "the job was deleted from the cluster; start it again", nil
	case err != nil:
		return "", "", err
	case phase == Running:
		return Running, "the job's pod is running, and has not reached the server yet", nil
	case phase.ended():
		return phase, object.Status.Message, nil
	}
	return Queued, cmp.Or(object.Status.Message, "the job is waiting for the operator to take it up"), nil
}

func (c *clusterRunner) cancel(ctx context.Context, ticket Ticket) error {
	_, err := c.call(ctx, http.MethodPatch, "/"+ticket.Name(), "application/merge-patch+json", []byte(`{"spec":{"cancelled":true}}`))
	if hasCode(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (c *clusterRunner) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.transport != nil {
		c.transport.CloseIdleConnections()
	}
}

func (c *clusterRunner) call(ctx context.Context, method, path, contentType string, body []byte) (object mcpJob, err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	transport, token, err := c.credentials()
	if err != nil {
		return object, fmt.Errorf("the pod has no credentials for Kubernetes: %w", err)
	}
	address := c.URL + "/apis/" + apiVersion + "/namespaces/" + c.service.snapshot.Load().Server.Namespace + "/mcpjobs" + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return object, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return object, fmt.Errorf("the Kubernetes API cannot be reached: %w", err)
	}
	defer response.Body.Close()
	reply := json.NewDecoder(io.LimitReader(response.Body, 1<<20))
	if response.StatusCode < http.StatusMultipleChoices {
		err = reply.Decode(&object)
		return object, err
	}
	// A 404 that is no Status, as for a missing CRD, says nothing of this job.
	failure := new(apiError)
	if reply.Decode(failure) != nil {
		return object, fmt.Errorf("the Kubernetes API answered %s; check that the McpJob CRD is installed", response.Status)
	}
	return object, failure
}

// credentials reads the files each time, because the kubelet replaces them.
func (c *clusterRunner) credentials() (*http.Transport, string, error) {
	token, tokenErr := os.ReadFile(filepath.Join(c.CredentialsDir, "token"))
	authority, authorityErr := os.ReadFile(filepath.Join(c.CredentialsDir, "ca.crt"))
	if err := errors.Join(tokenErr, authorityErr); err != nil {
		return nil, "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.transport == nil || !bytes.Equal(authority, c.authority) {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority)
		c.authority, c.transport = authority, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, IdleConnTimeout: time.Minute}
	}
	return c.transport, strings.TrimSpace(string(token)), nil
}
