package harness

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// domain ends every host of the tests. Nothing resolves it: each transport dials one fixed address.
const domain = ".example.com"

var certificate = sync.OnceValues(func() (chain, key []byte) {
	chain, key, err := cert.GenerateSelfSignedCertKey("*"+domain, nil, nil)
	if err != nil {
		panic(err)
	}
	return chain, key
})

// CreateTLSSecret stores a certificate for the namespace's host that the harness trusts.
func (n *Namespace) CreateTLSSecret(name string) {
	n.t.Helper()
	chain, key := certificate()
	Must(n.t, n.Client.Create(n.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key},
	}))
}

// Ingress sends every request to the ingress controller, whatever its host.
var Ingress = sync.OnceValue(func() http.RoundTripper {
	chain, _ := certificate()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	transport := dialing(func(port string) string { return net.JoinHostPort(os.Getenv("INGRESS_ADDRESS"), port) })
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport
})

func dialing(address func(port string) string) *http.Transport {
	return &http.Transport{
		MaxIdleConnsPerHost: 32,
		DialContext: func(ctx context.Context, network, host string) (net.Conn, error) {
			_, port, err := net.SplitHostPort(host)
			if err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, network, address(port))
		},
	}
}

// Direct sends every request to one address, such as PortForward's.
func Direct(address string) http.RoundTripper {
	return dialing(func(string) string { return address })
}

var forwarding = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// PortForward returns a local address that leads to a pod's port until the test ends.
func PortForward(t testing.TB, pod corev1.Pod, port int) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "kubectl", "port-forward", "--address", "127.0.0.1",
		"--namespace", pod.Namespace, pod.Name, fmt.Sprint(":", port))
	printed, err := command.StdoutPipe()
	Must(t, err)
	Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatalf("kubectl port-forward to %s: %v", pod.Name, err)
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	return forwarding.FindString(line)
}

// StatusError is an answer other than 2xx.
type StatusError struct {
	Code int
	Body string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Code, e.Body) }

// Open sends a request through the Ingress and returns the body of a 2xx answer.
func Open(request *http.Request) (io.ReadCloser, error) {
	response, err := Ingress().RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return nil, &StatusError{response.StatusCode, string(body)}
}

// Send is Open with the whole body read.
func Send(request *http.Request) ([]byte, error) {
	body, err := Open(request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
