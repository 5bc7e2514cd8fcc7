package render

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

// AddressAnnotation is the PublicAddress that an Ingress or HTTPRoute serves.
const AddressAnnotation = "evamcp.dev/address"

// nginxAnnotations stop ingress-nginx from refusing files over 1 MB, buffering, and cutting long calls.
var nginxAnnotations = map[string]string{
	"nginx.ingress.kubernetes.io/proxy-body-size":         "0",
	"nginx.ingress.kubernetes.io/proxy-buffering":         "off",
	"nginx.ingress.kubernetes.io/proxy-request-buffering": "off",
	"nginx.ingress.kubernetes.io/proxy-read-timeout":      "3600",
	"nginx.ingress.kubernetes.io/proxy-send-timeout":      "3600",
}

// PublicAddress is the host and path that a server claims, or empty. Only one server can hold each.
func PublicAddress(server *v1alpha1.McpServer) string {
	address := server.Spec.Address()
	return address.Host + address.Path
}

// routedPaths are listed one by one, so that a server with no path leaves the rest of its host to others.
func routedPaths(server *v1alpha1.McpServer) []string {
	prefix := server.Spec.Address().Path
	return []string{prefix + layout.MCPPath, prefix + layout.SSEPath, prefix + strings.TrimSuffix(layout.APIPath, "/")}
}

func (in Input) route() []client.Object {
	meta := Meta(in.Server, in.Server.Name, ComponentServer)
	meta.Annotations = map[string]string{AddressAnnotation: PublicAddress(in.Server)}
	switch {
	case in.Server.Spec.Ingress != nil:
		return []client.Object{ingress(in.Server, meta)}
	case in.Server.Spec.HTTPRoute != nil:
		return []client.Object{httpRoute(in.Server, meta)}
	}
	return nil
}

func ingress(server *v1alpha1.McpServer, meta metav1.ObjectMeta) *networkingv1.Ingress {
	wanted := server.Spec.Ingress
	meta.Annotations = merged(nginxAnnotations, wanted.Annotations, meta.Annotations)
	rule := networkingv1.IngressRule{Host: wanted.Host}
	rule.HTTP = new(networkingv1.HTTPIngressRuleValue)
	for _, path := range routedPaths(server) {
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path: path, PathType: new(networkingv1.PathTypePrefix),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: server.Name, Port: networkingv1.ServiceBackendPort{Number: servicePort},
			}},
		})
	}
	spec := networkingv1.IngressSpec{IngressClassName: unlessZero(wanted.ClassName), Rules: []networkingv1.IngressRule{rule}}
	if wanted.TLSSecretName != "" {
		spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{wanted.Host}, SecretName: wanted.TLSSecretName}}
	}
	return &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress"},
		ObjectMeta: meta,
		Spec:       spec,
	}
}

// httpRoute spells out the API's defaults, so that applying it again changes nothing in its atomic lists.
func httpRoute(server *v1alpha1.McpServer, meta metav1.ObjectMeta) *gatewayv1.HTTPRoute {
	wanted := server.Spec.HTTPRoute
	service := gatewayv1.BackendObjectReference{
		Group: new(gatewayv1.Group("")), Kind: new(gatewayv1.Kind("Service")),
		Name: gatewayv1.ObjectName(server.Name), Port: new(gatewayv1.PortNumber(servicePort)),
	}
	rule := gatewayv1.HTTPRouteRule{
		BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{BackendObjectReference: service, Weight: new(int32(1))}}},
		// Streams and transfers have no end that a Gateway could know.
		Timeouts: &gatewayv1.HTTPRouteTimeouts{Request: new(gatewayv1.Duration("0s"))},
	}
	for _, path := range routedPaths(server) {
		rule.Matches = append(rule.Matches, gatewayv1.HTTPRouteMatch{
			Path: &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: new(path)},
		})
	}
	spec := gatewayv1.HTTPRouteSpec{Hostnames: []gatewayv1.Hostname{gatewayv1.Hostname(wanted.Host)}, Rules: []gatewayv1.HTTPRouteRule{rule}}
	for _, parent := range wanted.ParentRefs {
		spec.ParentRefs = append(spec.ParentRefs, gatewayv1.ParentReference{
			Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: new(gatewayv1.Kind("Gateway")),
			Name:        gatewayv1.ObjectName(parent.Name),
			Namespace:   unlessZero(gatewayv1.Namespace(parent.Namespace)),
			SectionName: unlessZero(gatewayv1.SectionName(parent.SectionName)),
			Port:        unlessZero(parent.Port),
		})
	}
	return &gatewayv1.HTTPRoute{
		TypeMeta:   metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: "HTTPRoute"},
		ObjectMeta: meta,
		Spec:       spec,
	}
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
