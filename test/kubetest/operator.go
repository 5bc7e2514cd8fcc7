package kubetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/controller"
	"evamcp.dev/operator/internal/render"
)

// Settings are those of the operator that StartOperator starts.
var Settings = render.Settings{RuntimeImage: "example.com/runtime:1", OperatorNamespace: "evamcp-system"}

// Operator is the operator, running within the test.
type Operator struct {
	// Stop ends it. So does the end of the test.
	Stop func()

	mu     sync.Mutex
	writes []string
}

var silenceLog = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// StartOperator runs the operator on some namespaces, with no rights but those that the chart gives it there.
func (c *Cluster) StartOperator(t testing.TB, namespaces ...string) *Operator {
	t.Helper()
	return c.StartOperatorWith(t, Settings, namespaces...)
}

// StartOperatorWith is StartOperator with other settings.
func (c *Cluster) StartOperatorWith(t testing.TB, settings render.Settings, namespaces ...string) *Operator {
	t.Helper()
	operator, config := new(Operator), rest.CopyConfig(c.Config)
	config.Impersonate.UserName = "operator-of-" + namespaces[0]
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeRecorder{operator, next} })
	for _, namespace := range namespaces {
		c.grant(t, config.Impersonate.UserName, namespace)
	}
	output := new(lockedBuffer)
	options := controller.Options{Settings: settings, Namespaces: namespaces}
	options.Manager.Metrics.BindAddress = "0"
	options.Manager.Controller.SkipNameValidation = new(true)
	options.Manager.Logger = logr.FromSlogHandler(slog.NewTextHandler(output, nil))
	options.Manager.Controller.Logger = options.Manager.Logger
	ctx, cancel := context.WithCancel(context.Background())
	mgr, err := controller.NewManager(ctx, config, options)
	if err != nil {
		cancel()
		t.Fatal(err)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	operator.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Errorf("the operator: %v", err)
		}
	})
	t.Cleanup(func() {
		if operator.Stop(); t.Failed() {
			t.Logf("the end of the operator's log:\n%s", output.tail())
		}
	})
	return operator
}

func (c *Cluster) grant(t testing.TB, user, namespace string) {
	t.Helper()
	rules, err := chartRules()
	name := metav1.ObjectMeta{Name: user, Namespace: namespace}
	if err := errors.Join(err,
		client.IgnoreAlreadyExists(c.Create(t.Context(), &rbacv1.Role{ObjectMeta: name, Rules: rules})),
		client.IgnoreAlreadyExists(c.Create(t.Context(), &rbacv1.RoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: user},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		})),
	); err != nil {
		t.Fatal(err)
	}
	Eventually(t, func() error {
		if !c.Allowed(t, user, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "pods"}) {
			return errors.New("the operator's role is not in force")
		}
		return nil
	})
}

// Allowed reports whether a user may do something.
func (c *Cluster) Allowed(t testing.TB, user string, action authorizationv1.ResourceAttributes) bool {
	t.Helper()
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &action}}
	if err := c.Create(t.Context(), review); err != nil {
		t.Fatal(err)
	}
	return review.Status.Allowed
}

// chartRules reads the operator's rules from the chart, in the nearest directory above the test's that has it.
func chartRules() ([]rbacv1.PolicyRule, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "charts/evamcp-operator/files/role.yaml")); err == nil {
			var role rbacv1.ClusterRole
			err := yaml.Unmarshal(text, &role)
			return role.Rules, err
		}
	}
	return nil, errors.Join(errors.New("the chart's role.yaml was not found"), err)
}

type writeRecorder struct {
	operator *Operator
	next     http.RoundTripper
}

func (w writeRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		w.operator.mu.Lock()
		w.operator.writes = append(w.operator.writes, request.Method+" "+request.URL.Path)
		w.operator.mu.Unlock()
	}
	return w.next.RoundTrip(request)
}

// Writes returns the method and path of each request so far that was not a read.
func (o *Operator) Writes() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.writes)
}

// AwaitServer waits until a server's Ready condition has a reason, for the spec as it is.
func (c *Cluster) AwaitServer(t testing.TB, namespace, name, reason string) *v1alpha1.McpServer {
	t.Helper()
	return await(t, c, namespace, name, reason, func(s *v1alpha1.McpServer) []metav1.Condition { return s.Status.Conditions })
}

// AwaitTenant waits until a tenant's Ready condition has a reason, for the spec as it is.
func (c *Cluster) AwaitTenant(t testing.TB, namespace, name, reason string) *v1alpha1.McpTenant {
	t.Helper()
	return await(t, c, namespace, name, reason, func(s *v1alpha1.McpTenant) []metav1.Condition { return s.Status.Conditions })
}

func await[T any, P interface {
	*T
	client.Object
}](t testing.TB, c *Cluster, namespace, name, reason string, conditions func(P) []metav1.Condition) (object P) {
	t.Helper()
	Eventually(t, func() error {
		object = new(T)
		if err := c.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(conditions(object), v1alpha1.ConditionReady)
		if ready == nil || ready.Reason != reason || ready.ObservedGeneration != object.GetGeneration() {
			return fmt.Errorf("%s, generation %d, has the condition %v; want the reason %s", name, object.GetGeneration(), ready, reason)
		}
		return nil
	})
	return object
}

type lockedBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

func (b *lockedBuffer) tail() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text[max(0, len(b.text)-3<<10):])
}
