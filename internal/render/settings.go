package render

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Settings are the operator's own, and the same for every server.
type Settings struct {
	RuntimeImage string
	// OperatorNamespace is where the operator's pods are, which every NetworkPolicy admits.
	OperatorNamespace string
	Defaults          Defaults
}

// Defaults are the chart's serverDefaults.
type Defaults struct {
	Proxy Proxy `json:"proxy"`
	// CABundle is PEM, trusted in addition to the image's own authorities.
	CABundle         string                        `json:"caBundle"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets"`
	ImagePullPolicy  corev1.PullPolicy             `json:"imagePullPolicy"`
	Resources        corev1.ResourceRequirements   `json:"resources"`
}

// Proxy is the way out of the cluster.
type Proxy struct {
	HTTPProxy  string `json:"httpProxy"`
	HTTPSProxy string `json:"httpsProxy"`
	NoProxy    string `json:"noProxy"`
}

// ParseDefaults reads Defaults from YAML.
func ParseDefaults(text []byte) (Defaults, error) {
	var defaults Defaults
	if err := yaml.UnmarshalStrict(text, &defaults); err != nil {
		return Defaults{}, fmt.Errorf("serverDefaults: %w", err)
	}
	if defaults.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(defaults.CABundle)) {
		return Defaults{}, errors.New("serverDefaults.caBundle holds no certificate; give the PEM text itself, from -----BEGIN CERTIFICATE-----")
	}
	return defaults, nil
}

// env sets each variable in both cases, since programs disagree on which they read.
func (p Proxy) env() []corev1.EnvVar {
	if p.HTTPProxy == "" && p.HTTPSProxy == "" {
		return nil
	}
	var env []corev1.EnvVar
	set := func(name, value string) {
		if value != "" {
			env = append(env, corev1.EnvVar{Name: name, Value: value}, corev1.EnvVar{Name: strings.ToLower(name), Value: value})
		}
	}
	literal := strings.NewReplacer("$", "$$").Replace // the kubelet expands $(NAME) and $$
	set("HTTP_PROXY", literal(p.HTTPProxy))
	set("HTTPS_PROXY", literal(p.HTTPSProxy))
	const cluster = "localhost,127.0.0.1,.svc,.cluster.local,$(KUBERNETES_SERVICE_HOST),"
	set("NO_PROXY", strings.TrimSuffix(cluster+literal(p.NoProxy), ","))
	return env
}
