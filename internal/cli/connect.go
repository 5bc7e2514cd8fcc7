package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
)

// connector is one run of the connect command.
type connector struct {
	clusterFlags
	via, caFile string
	showToken   bool
	timeout     time.Duration
}

// source is what an administrator types into EVA, and whether it works.
type source struct {
	Name        string `json:"name"`
	Namespace   string `json:"namespace"`
	URL         string `json:"url"`
	SSEURL      string `json:"sseUrl"`
	Transport   string `json:"transport"`
	HeaderName  string `json:"headerName,omitempty"`
	HeaderValue string `json:"headerValue,omitempty"`
	TokenSecret string `json:"tokenSecret,omitempty"`
	// NotReady is the operator's reason why the server is not Ready.
	NotReady string       `json:"notReady,omitempty"`
	Answers  bool         `json:"answers"`
	Tools    int          `json:"tools"`
	Tenants  []eva.Tenant `json:"tenants,omitempty"`
}

func newConnectCommand() *cobra.Command {
	c := new(connector)
	cmd := &cobra.Command{
		Use:   "connect NAME",
		Short: "Print what to type into EVA for a McpServer in a cluster",
		Long: `Read a McpServer from the cluster, print what to type into EVA (address, transport and header),
and check that the address answers as it will answer EVA's check of the source.`,
		Example: `  evamcp connect erp -n mcp
  evamcp connect erp -n mcp --show-token

  # A server that is not published, through kubectl port-forward service/erp 8080:80
  evamcp connect erp -n mcp --via http://127.0.0.1:8080`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE:              c.run,
	}
	c.register(cmd)
	addCAFlag(cmd, &c.caFile)
	flags := cmd.Flags()
	flags.BoolVar(&c.showToken, "show-token", false, "print the token itself")
	flags.StringVar(&c.via, "via", "", "check through this `origin` in place of the public one")
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "how long to wait for the cluster and the server")
	return cmd
}

func (c *connector) completeName(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), c.timeout)
	defer cancel()
	if cluster, err := c.open(); err == nil && len(args) == 0 {
		names, _ = cluster.serverNames(ctx) // completion has nowhere to show an error
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c *connector) run(cmd *cobra.Command, args []string) error {
	if _, err := eva.ParseLink(c.via); c.via != "" && err != nil {
		return usagef("--via %w", err)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), c.timeout)
	defer cancel()
	cluster, err := c.open()
	if err != nil {
		return err
	}
	server, err := cluster.server(ctx, args[0])
	if err != nil {
		return err
	}
	s := sourceOf(server)
	if s.URL == "" {
		return fmt.Errorf("McpServer %s has no address yet: %s", s.Name, s.NotReady)
	}
	header, err := c.authorize(ctx, cluster, server, &s)
	if err == nil {
		err = c.probe(ctx, server, header, &s)
	}
	return errors.Join(c.print(cmd, s), err)
}

func sourceOf(server *v1alpha1.McpServer) source {
	s := source{
		Name: server.Name, Namespace: server.Namespace, Transport: string(eva.StreamableHTTP),
		URL: server.Status.URL, SSEURL: strings.TrimSuffix(server.Status.URL, layout.MCPPath) + layout.SSEPath,
	}
	switch ready := meta.FindStatusCondition(server.Status.Conditions, v1alpha1.ConditionReady); {
	case ready == nil || server.Status.ObservedGeneration < server.Generation:
		s.NotReady = "the operator has not seen its latest spec; check that the operator is running and watches this namespace"
	case ready.Status != metav1.ConditionTrue:
		s.NotReady = ready.Reason + ": " + ready.Message
	}
	return s
}

func (c *connector) authorize(ctx context.Context, cluster cluster, server *v1alpha1.McpServer, s *source) (http.Header, error) {
	header := http.Header{}
	if server.Spec.Auth.Mode == v1alpha1.AuthNone {
		return header, nil
	}
	s.TokenSecret = server.TokenSecret().Name
	s.HeaderName, s.HeaderValue = eva.TokenHeader(server.Spec.Auth.Header, snapshot.Masked)
	token, err := cluster.token(ctx, server.TokenSecret())
	if err != nil {
		return nil, err
	}
	header.Set(eva.TokenHeader(s.HeaderName, token))
	if c.showToken {
		s.HeaderValue = header.Get(s.HeaderName)
	}
	return header, nil
}

// probe is EVA's check of a source.
func (c *connector) probe(ctx context.Context, server *v1alpha1.McpServer, header http.Header, s *source) (err error) {
	target := eva.Target{Transport: eva.StreamableHTTP, URL: s.URL, Header: header}
	if c.via != "" {
		target.URL = eva.OriginOf(c.via) + server.Spec.Address().Path + layout.MCPPath
	}
	if target.HTTP, err = newHTTPClient(c.caFile); err != nil {
		return err
	}
	session, err := target.Connect(ctx, eva.Chat{})
	if err != nil {
		return unreachable(fmt.Errorf("%s does not answer: %w\n%s", target.URL, err, probeAdvice(server, err)))
	}
	defer session.Close()
	tools, err := session.Tools(ctx)
	if s.Tools = len(tools); err == nil && server.Spec.Tenants != nil {
		s.Tools-- // EVA hides the catalog
		s.Tenants, err = session.Catalog(ctx)
	}
	if s.Answers = err == nil; err != nil {
		return fmt.Errorf("EVA's check of the source would fail: %w", err)
	}
	return nil
}

func probeAdvice(server *v1alpha1.McpServer, err error) string {
	forward := fmt.Sprintf("run kubectl -n %s port-forward service/%s 8080:80, and add --via http://127.0.0.1:8080", server.Namespace, server.Name)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "To fix it, " + eva.Advice(err)
	case server.Spec.Address().Host == "":
		return "It has no ingress or httpRoute, so only an EVA inside the cluster can reach it. To check it from here, " + forward
	}
	return "Check the host's DNS record and the ingress controller. To check the server alone, " + forward
}

func (c *connector) print(cmd *cobra.Command, s source) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, s)
	}
	header := "none"
	if s.HeaderName != "" {
		header = s.HeaderName + ": " + s.HeaderValue
	}
	text := "Add this source in EVA:\n\n" + table([][2]string{
		{"Address", s.URL}, {"Transport", s.Transport + " (for SSE, use " + s.SSEURL + ")"}, {"Header", header},
	}) + "\n"
	if s.TokenSecret != "" && !c.showToken {
		text += "The token is in the Secret " + s.TokenSecret + "; add --show-token to print it.\n"
	}
	if s.NotReady != "" {
		text += "The server is not Ready: " + s.NotReady + "\n"
	}
	if s.Answers {
		text += fmt.Sprintf("%s answers, with %s and %s.\n", cmp.Or(c.via, "The address"), count(s.Tools, "tool"), count(len(s.Tenants), "tenant"))
	}
	return printText(cmd, text)
}
