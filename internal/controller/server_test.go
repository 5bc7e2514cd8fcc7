package controller_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/test/kubetest"
)

const (
	ingress   = "ingress: {host: mcp.example.com}"
	jobTool   = "tools: [{name: work, description: d, job: {run: [work]}}]"
	container = "upstreams: [{name: scans, container: {image: scans, port: 1}}]"
)

func TestAServerServesItsTenantsAndSaysSo(t *testing.T) {
	w := serving(t, twoTenants, whoami, "ingress: {host: mcp.example.com, tlsSecretName: tls}")
	w.as("main").gets(said("main"))
	w.as("demo").gets(said("demo"))

	server := w.await(v1alpha1.ReasonServing, "s-token")
	status := server.Status
	if status.URL != "https://mcp.example.com/mcp" || status.Tenants != 2 || status.Tools != 1 || status.ReadyReplicas != 1 || len(status.Conditions) != 1 {
		t.Errorf("status: %+v", status)
	}
	if server.Generation != 1 || len(server.Finalizers)+len(server.Annotations) > 0 {
		t.Errorf("the operator wrote more than the status: %+v", server.ObjectMeta)
	}
	w.awaitEvent(corev1.EventTypeNormal, v1alpha1.ReasonServing)
}

func TestResourcesMayArriveInAnyOrder(t *testing.T) {
	w := newWorld(t)
	w.server(twoTenants, valueTool, "auth: {tokenSecretRef: {name: access}}")
	w.await(v1alpha1.ReasonReferenceMissing, `Secret "access" does not exist`)
	w.secret("access", "token", "first\n")
	w.await(v1alpha1.ReasonDefaultTenantMissing, `"main"`)
	w.tenant("main", "values: [{name: v, valueFrom: {secretKeyRef: {name: late, key: k}}}]")
	w.await(v1alpha1.ReasonServing)
	if missing := w.awaitTenant("main", v1alpha1.ReasonValuesMissing, `Secret "late"`).Status.Servers[0].MissingValues; !slices.Equal(missing, []string{"v"}) {
		t.Errorf("missing values: %v", missing)
	}
	w.secret("late", "k", "here")
	w.awaitTenant("main", v1alpha1.ReasonActive)
	chat{world: w, tenant: "main", token: "first"}.gets(said("here"))
}

func TestChangesReachTrafficWithNoRestart(t *testing.T) {
	w := serving(t, twoTenants, valueTool, "replicas: 2")
	pods := w.pods()
	w.secret("values", "v", "один")
	w.tenant("new", "valuesFrom: [{secretRef: {name: values}}, {configMapRef: {name: values, optional: true}}]")
	w.as("new").gets(said("один"))
	w.secret("values", "v", "два")
	w.as("new").gets(said("два"))
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {v: три}}")
	w.as("new").gets(said("три"))
	w.server(twoTenants, whoami, "replicas: 2")
	w.as("new").gets(said("new"))
	w.tenant("new", "suspended: true")
	w.as("new").gets("HTTP 403")
	w.remove("demo", &v1alpha1.McpTenant{})
	w.as("demo").gets("HTTP 403")
	if !slices.Equal(pods, w.pods()) {
		t.Errorf("the pods were %v and are %v", pods, w.pods())
	}
}

func TestAMissedAnnotationIsSentAgain(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	pod := w.pods()[0]
	w.node.Hold(pod, true)
	w.tenant("demo", "suspended: true")
	w.await(v1alpha1.ReasonProgressing, "new snapshot")
	first := ""
	w.until("the pod is annotated twice", func() bool {
		value := get(w, pod, &corev1.Pod{}).Annotations["evamcp.dev/snapshot"]
		if first == "" {
			first = value
		}
		return value != first
	})
	w.node.Hold(pod, false)
	w.as("demo").gets("HTTP 403")
	w.await(v1alpha1.ReasonServing)
}

func TestDriftIsRepaired(t *testing.T) {
	w := serving(t, twoTenants, whoami, ingress, "networkPolicy: {}")
	w.patch("s", &appsv1.Deployment{}, `{"spec": {"replicas": 3}}`)
	w.patch("s", &networkingv1.NetworkPolicy{}, `{"spec": {"ingress": [{}]}}`)
	w.patch("s", &corev1.Service{}, `{"metadata": {"labels": null}}`)
	w.remove("s", &networkingv1.Ingress{})
	w.until("everything is as rendered", func() bool {
		return *get(w, "s", &appsv1.Deployment{}).Spec.Replicas == 1 && len(get(w, "s", &networkingv1.NetworkPolicy{}).Spec.Ingress) == 3 &&
			len(get(w, "s", &corev1.Service{}).Labels) > 0 && w.exists("s", &networkingv1.Ingress{})
	})
}

func TestWhatIsNoLongerWantedIsPrunedButForTheClaim(t *testing.T) {
	w := serving(t, jobTool, ingress, "networkPolicy: {}", "replicas: 2", "files: {volume: {accessMode: ReadWriteMany}}")
	optional := []client.Object{&networkingv1.Ingress{}, &networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}}
	for _, object := range optional {
		get(w, "s", object)
	}
	w.server("auth: {mode: None}")
	for _, object := range optional {
		w.awaitGone("s", object)
	}
	w.awaitGone("s-token", &corev1.Secret{})
	w.await(v1alpha1.ReasonServing)
	if claim := get(w, "s-files", &corev1.PersistentVolumeClaim{}); claim.DeletionTimestamp != nil {
		t.Error("the claim is being deleted")
	}
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	tests := []struct {
		name, kind, fields string
		object             client.Object
	}{
		{"s", "Service", "spec: {ports: [{port: 5432}]}", &corev1.Service{}},
		{"s", "ServiceAccount", "automountServiceAccountToken: true", &corev1.ServiceAccount{}},
		{"s-token", "Secret", "stringData: {token: theirs}", &corev1.Secret{}},
		{"s-keys", "Secret", "stringData: {a: b}", &corev1.Secret{}},
		{"s-snapshot", "Secret", "stringData: {a: b}", &corev1.Secret{}},
	}
	for _, test := range tests {
		t.Run(test.kind+" "+test.name, func(t *testing.T) {
			w := withoutPods(t)
			w.apply("{apiVersion: v1, kind: %s, metadata: {name: %s}, %s}", test.kind, test.name, test.fields)
			version := get(w, test.name, test.object).GetResourceVersion()
			w.server(ingress)
			w.await(v1alpha1.ReasonObjectConflict, test.kind+" "+test.name)
			if get(w, test.name, test.object).GetResourceVersion() != version {
				t.Error("the object was written")
			}
			if test.kind == "Service" && w.exists("s", &networkingv1.Ingress{}) {
				t.Error("an Ingress publishes someone else's Service")
			}
			w.remove(test.name, test.object)
			w.annotate("example.com/poke", "1")
			w.await(v1alpha1.ReasonProgressing)
		})
	}
}

func TestSomeoneElsesObjectIsNotPruned(t *testing.T) {
	w := newWorld(t)
	w.apply("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: s}, spec: {podSelector: {}}}")
	w.secret("s-token", "token", "theirs")
	w.server("auth: {tokenSecretRef: {name: s-token}}")
	w.await(v1alpha1.ReasonServing)
	if !w.exists("s", &networkingv1.NetworkPolicy{}) || w.token() != "theirs" {
		t.Error("an object that is not the server's was deleted")
	}
}

func (w *world) versions() map[string]string {
	versions := map[string]string{}
	for _, list := range []client.ObjectList{
		&v1alpha1.McpServerList{}, &v1alpha1.McpTenantList{}, &appsv1.DeploymentList{}, &corev1.PodList{}, &corev1.SecretList{},
		&corev1.ServiceList{}, &corev1.ServiceAccountList{}, &corev1.PersistentVolumeClaimList{}, &networkingv1.IngressList{},
		&networkingv1.NetworkPolicyList{}, &policyv1.PodDisruptionBudgetList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{},
	} {
		w.must(cluster.List(w.t.Context(), list, client.InNamespace(w.namespace)))
		items, err := meta.ExtractList(list)
		w.must(err)
		for _, item := range items {
			object, _ := item.(client.Object)
			kind, err := cluster.GroupVersionKindFor(object)
			w.must(err)
			versions[kind.Kind+" "+object.GetName()] = object.GetResourceVersion()
		}
	}
	return versions
}

func TestAResyncWritesNothing(t *testing.T) {
	w := serving(t, twoTenants, jobTool, ingress, "networkPolicy: {}", "replicas: 2", "files: {volume: {accessMode: ReadWriteMany}}")
	w.awaitTenant("main", v1alpha1.ReasonActive)
	w.awaitTenant("demo", v1alpha1.ReasonActive)
	// repaired proves that a whole pass has run: the Ingress is the last object that a pass applies.
	repaired := func() {
		w.patch("s", &networkingv1.Ingress{}, `{"spec": {"rules": [{"host": "other.example.com"}]}}`)
		w.until("the Ingress is repaired", func() bool { return get(w, "s", &networkingv1.Ingress{}).Spec.Rules[0].Host == "mcp.example.com" })
	}
	// The API server stores a new claim once more, with the same contents, when it is first applied again.
	w.whileStopped(func() {})
	repaired()
	before := w.versions()
	w.whileStopped(func() {})
	repaired()
	repaired()
	sent := len(w.operator.Writes())
	repaired()

	after := w.versions()
	before["Ingress s"] = after["Ingress s"]
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("a restart changed objects: %s", diff)
	}
	for _, write := range w.operator.Writes()[sent:] {
		if !strings.HasSuffix(write, "/ingresses/s") {
			t.Errorf("a pass sent %s", write)
		}
	}
}

func TestAnAutoscalerWorksThroughTheScaleSubresource(t *testing.T) {
	w := serving(t, twoTenants, whoami)
	pod := get(w, w.pods()[0], &corev1.Pod{})
	scaleTo := func(replicas int32) {
		scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
		scale.Name, scale.Namespace = "s", w.namespace
		w.must(cluster.SubResource("scale").Update(t.Context(), get(w, "s", &v1alpha1.McpServer{}), client.WithSubResourceBody(scale)))
	}
	scaleTo(3)
	var scale autoscalingv1.Scale
	w.must(cluster.SubResource("scale").Get(t.Context(), w.await(v1alpha1.ReasonServing), &scale))
	selector, err := labels.Parse(scale.Status.Selector)
	w.must(err)
	if scale.Status.Replicas != 3 || selector.Empty() || !selector.Matches(labels.Set(pod.Labels)) || !slices.Contains(w.pods(), pod.Name) {
		t.Errorf("scale: %+v; pods: %v", scale.Status, w.pods())
	}
	scaleTo(0)
	w.await(v1alpha1.ReasonScaledToZero)
}

func TestPodsMayDoNothingButKeepTheirJobs(t *testing.T) {
	w := serving(t, twoTenants, fileTool)
	may := func(verb, group, resource string) bool {
		return cluster.Allowed(t, "system:serviceaccount:"+w.namespace+":s",
			authorizationv1.ResourceAttributes{Namespace: w.namespace, Verb: verb, Group: group, Resource: resource})
	}
	if may("create", "evamcp.dev", "mcpjobs") {
		t.Error("a server without job tools may create jobs")
	}
	pods := w.pods()
	w.server(twoTenants, jobTool)
	w.await(v1alpha1.ReasonServing)
	w.until("the pods may create jobs", func() bool { return may("create", "evamcp.dev", "mcpjobs") })
	if may("get", "", "secrets") || may("create", "batch", "jobs") || may("get", "evamcp.dev", "mcptenants") {
		t.Error("the pods may do more than they need")
	}
	if !slices.Equal(pods, w.pods()) {
		t.Error("the first job tool restarted the pods")
	}
}

func TestFilesOutliveTheirToolsAndTheirServer(t *testing.T) {
	w := serving(t, twoTenants, fileTool, "files: {volume: {size: 20Gi}}")
	pods, keys := w.pods(), get(w, "s-keys", &corev1.Secret{})
	w.server(twoTenants, whoami)
	if w.await(v1alpha1.ReasonServing); !slices.Equal(pods, w.pods()) {
		t.Error("removing the last file tool restarted the pods")
	}
	w.remove("s", &v1alpha1.McpServer{})
	w.server(twoTenants, fileTool)
	w.await(v1alpha1.ReasonServing)
	claim, keysNow := get(w, "s-files", &corev1.PersistentVolumeClaim{}), get(w, "s-keys", &corev1.Secret{})
	if len(claim.OwnerReferences)+len(keysNow.OwnerReferences) > 0 {
		t.Error("the claim or the key ring would be deleted with the server")
	}
	if size := claim.Spec.Resources.Requests.Storage().String(); size != "20Gi" || !cmp.Equal(keys.Data, keysNow.Data) {
		t.Errorf("the new server did not take back the claim (%s) and the keys", size)
	}
}

func TestARefusedObjectIsReportedAndRevocationGoesOn(t *testing.T) {
	w := serving(t, twoTenants, whoami, "files: {volume: {storageClassName: slow}}")
	w.server(twoTenants, whoami, "files: {volume: {storageClassName: fast}}")
	w.await(v1alpha1.ReasonApplyFailed, "PersistentVolumeClaim s-files", "immutable")
	w.tenant("demo", "suspended: true")
	w.as("demo").gets("HTTP 403")
}

func TestAContainersPortStaysClosedWhileAnyPodHasIt(t *testing.T) {
	w := withoutPods(t)
	w.server(container)
	w.must(cluster.Create(t.Context(), kubetest.NewPod(get(w, "s", &appsv1.Deployment{}), "old")))
	w.await(v1alpha1.ReasonProgressing, "pod old")
	w.server()
	if w.await(v1alpha1.ReasonProgressing); !w.exists("s", &networkingv1.NetworkPolicy{}) {
		t.Error("the policy went before the pod")
	}
	w.remove("old", &corev1.Pod{})
	w.awaitGone("s", &networkingv1.NetworkPolicy{})
}

func TestOtherNamespacesAreNotTouched(t *testing.T) {
	w := newWorld(t)
	other := &world{t: t, namespace: cluster.Namespace(t)}
	other.server()
	w.server()
	w.await(v1alpha1.ReasonServing)
	if status := get(other, "s", &v1alpha1.McpServer{}).Status; status.ObservedGeneration != -1 {
		t.Errorf("status: %+v", status)
	}
}

func TestMetricsFollowAServerAndEndWithIt(t *testing.T) {
	w := serving(t, twoTenants, valueTool)
	gauges := func() map[string]float64 {
		families, err := metrics.Registry.Gather()
		w.must(err)
		values := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				if pairs := metric.GetLabel(); len(pairs) > 0 && pairs[0].GetValue() == w.namespace {
					values[strings.TrimPrefix(family.GetName(), "evamcp_operator_")] += metric.GetGauge().GetValue()
				}
			}
		}
		return values
	}
	if got := gauges(); got["server_ready"] != 1 || got["server_tenants"] != 2 || got["tenants_with_problems"] != 2 || got["snapshot_bytes"] == 0 {
		t.Errorf("gauges: %v", got)
	}
	w.server(twoTenants, broken)
	w.until("the server is not counted as ready", func() bool { return gauges()["server_ready"] == 0 })
	w.remove("s", &v1alpha1.McpServer{})
	w.until("the server has no series", func() bool { return len(gauges()) == 0 })
}
