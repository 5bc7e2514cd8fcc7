package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"evamcp.dev/operator/internal/cli/eva"
)

const tokenVariable = "EVAMCP_TOKEN"

// targetFlags say how check and call reach a server.
type targetFlags struct {
	token, tokenFile, tokenHeader, caFile string
	headers                               []string
	transport                             choice
	timeout                               time.Duration
}

func (f *targetFlags) register(cmd *cobra.Command, timeout time.Duration) {
	f.transport = choice{value: "auto", allowed: []string{"auto", "http", "sse"}}
	flags := cmd.Flags()
	flags.StringVar(&f.token, "token", "", "the server's token (default $"+tokenVariable+")")
	flags.StringVar(&f.tokenFile, "token-file", "", "a `file` whose first line is the token")
	flags.StringVar(&f.tokenHeader, "token-header", "Authorization", "the `header` that carries the token")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a further header, as `'Name: value'`")
	flags.Var(&f.transport, "transport", "auto is sse for an address that ends in /sse, and otherwise http")
	flags.DurationVar(&f.timeout, "timeout", timeout, "how long to wait for each answer")
	addCAFlag(cmd, &f.caFile)
	f.transport.complete(cmd, "transport")
	cmd.MarkFlagsMutuallyExclusive("token", "token-file")
}

func addCAFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "ca-file", "", "a PEM `file` of further certificate authorities to trust")
}

// target takes the server from the command line, and returns the words that remain.
func (f *targetFlags) target(cmd *cobra.Command, args []string) (eva.Target, []string, error) {
	client, err := newHTTPClient(f.caFile)
	if err != nil {
		return eva.Target{}, nil, err
	}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
		return eva.Target{Transport: eva.Stdio, Command: args[dash:], HTTP: client}, args[:dash], nil
	}
	if len(args) == 0 {
		return eva.Target{}, nil, usagef("name a server: its URL, or -- and the command that starts it")
	}
	address, err := eva.ParseLink(args[0])
	if err != nil {
		return eva.Target{}, nil, usagef("%q is not an http or https address; write it like http://127.0.0.1:8080/mcp, or put -- before a command", args[0])
	}
	target := eva.Target{Transport: eva.StreamableHTTP, URL: args[0], HTTP: client}
	if f.transport.value == "sse" || f.transport.value == "auto" && strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/sse") {
		target.Transport = eva.SSE
	}
	target.Header, err = f.header()
	return target, args[1:], err
}

func (f *targetFlags) header() (http.Header, error) {
	token := cmp.Or(f.token, os.Getenv(tokenVariable))
	if f.tokenFile != "" {
		text, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return nil, unreachable(err)
		}
		if token = firstToken(text); token == "" {
			return nil, usagef("%s is empty; it should hold the token", f.tokenFile)
		}
	}
	lines := slices.Clone(f.headers)
	if token != "" {
		name, value := eva.TokenHeader(f.tokenHeader, strings.TrimSpace(token))
		lines = append(lines, name+":"+value)
	}
	header := http.Header{}
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, usagef("a header or the token cannot be sent; write a header as 'Name: value', each on one line")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

// firstToken reads the form of a token Secret, in which each line is a valid token.
func firstToken(text []byte) string {
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), "\n")
	return strings.TrimSpace(line)
}

func newHTTPClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, WriteBufferSize: 64 << 10, ReadBufferSize: 64 << 10}
	if caFile != "" {
		bundle, readErr := os.ReadFile(caFile)
		roots, poolErr := x509.SystemCertPool()
		if err := errors.Join(readErr, poolErr); err != nil {
			return nil, unreachable(err)
		}
		if !roots.AppendCertsFromPEM(bundle) {
			return nil, usagef("%s holds no PEM certificate", caFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return &http.Client{Transport: transport}, nil
}

// connectionFailure adds the next step and the exit code to an error of a session.
func connectionFailure(err error) error {
	if advice := eva.Advice(err); advice != "" {
		err = fmt.Errorf("%w\nTo fix it, %s", err, advice)
	}
	if eva.Refused(err) && !errors.As(err, new(*eva.ExitError)) {
		return err
	}
	return unreachable(err)
}
