package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	readyGauge    = serverGauge("server_ready", "1 if the McpServer is Ready and 0 if not, with the condition's reason.", "reason")
	tenantsGauge  = serverGauge("server_tenants", "Active tenants of the McpServer.")
	troubledGauge = serverGauge("tenants_with_problems", "Tenants that the McpServer selects and cannot fully serve.")
	snapshotGauge = serverGauge("snapshot_bytes", "Compressed size of the snapshot that the McpServer needs. A Secret holds 1 MiB.")

	keysRegenerated = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "evamcp_operator_keys_regenerated_total",
		Help: "Times that a key ring was lost and made anew, which ends every session and link of its server.",
	})
)

func serverGauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.With(metrics.Registry).NewGaugeVec(
		prometheus.GaugeOpts{Name: "evamcp_operator_" + name, Help: help}, append([]string{"namespace", "server"}, labels...))
}

func serverLabels(key client.ObjectKey) prometheus.Labels {
	return prometheus.Labels{"namespace": key.Namespace, "server": key.Name}
}

// recordStatus keeps one series of readyGauge for a server: that of its present reason.
func (p *pass) recordStatus(ready metav1.Condition) {
	key, value := p.state.key, 0.0
	if ready.Status == metav1.ConditionTrue {
		value = 1
	}
	readyGauge.WithLabelValues(key.Namespace, key.Name, ready.Reason).Set(value)
	if p.state.reason != ready.Reason {
		readyGauge.DeleteLabelValues(key.Namespace, key.Name, p.state.reason)
		p.state.reason = ready.Reason
	}
	tenantsGauge.With(serverLabels(key)).Set(float64(p.status.Tenants))
}

func forgetMetrics(key client.ObjectKey) {
	for _, gauge := range []*prometheus.GaugeVec{readyGauge, tenantsGauge, troubledGauge, snapshotGauge} {
		gauge.DeletePartialMatch(serverLabels(key))
	}
}
