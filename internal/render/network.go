package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

const servicePort = 80

// services are the server's address, and a headless list of its pods. That list holds pods that are
// draining too, since they still have streams and processes, and is where Prometheus finds the admin port.
func (in Input) services() []client.Object {
	port := func(name string, number int32) corev1.ServicePort {
		return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromString(name), Protocol: corev1.ProtocolTCP}
	}
	kind := metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}
	mcp := port(mcpPortName, servicePort)
	mcp.AppProtocol = new("http")
	return []client.Object{
		&corev1.Service{
			TypeMeta:   kind,
			ObjectMeta: Meta(in.Server, in.Server.Name, ComponentServer),
			Spec: corev1.ServiceSpec{
				Type:     corev1.ServiceTypeClusterIP,
				Selector: Selector(in.Server, ComponentServer),
				Ports:    []corev1.ServicePort{mcp},
			},
		},
		&corev1.Service{
			TypeMeta:   kind,
			ObjectMeta: Meta(in.Server, peersName(in.Server), ComponentPeers),
			Spec: corev1.ServiceSpec{
				ClusterIP:                corev1.ClusterIPNone,
				PublishNotReadyAddresses: true,
				Selector:                 Selector(in.Server, ComponentServer),
				Ports:                    []corev1.ServicePort{port(AdminPortName, layout.AdminPort), port(peerPortName, layout.PeerPort)},
			},
		},
	}
}

// networkPolicy opens the runtime's three ports, and so closes those of container upstreams.
func (in Input) networkPolicy() []client.Object {
	wanted := in.Server.Spec.NetworkPolicy
	hasContainer := slices.ContainsFunc(in.Server.Spec.Upstreams, func(upstream v1alpha1.Upstream) bool { return upstream.Container != nil })
	if wanted == nil && !hasContainer && !in.ContainersRunning {
		return nil
	}
	own := func(component Component) networkingv1.NetworkPolicyPeer {
		return networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: Selector(in.Server, component)}}
	}
	var callers []networkingv1.NetworkPolicyPeer // none listed admits everyone
	if wanted != nil {
		callers = append(callers, wanted.DeepCopy().From...)
		callers = append(callers, own(ComponentServer), own(ComponentJob), networkingv1.NetworkPolicyPeer{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: in.OperatorNamespace}},
			PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{NameLabel: Manager}},
		})
	}
	return []client.Object{&networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: Meta(in.Server, in.Server.Name, ComponentServer),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *serverSelector(in.Server),
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{
				admit(layout.MCPPort, callers...),
				admit(layout.PeerPort, own(ComponentServer)),
				admit(layout.AdminPort),
			},
		},
	}}
}

func admit(port int32, from ...networkingv1.NetworkPolicyPeer) networkingv1.NetworkPolicyIngressRule {
	return networkingv1.NetworkPolicyIngressRule{
		Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))}},
		From:  from,
	}
}
