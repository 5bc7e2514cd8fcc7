package observe

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Past these many label values or series, the rest are counted under overflowLabel.
const (
	maxToolLabels   = 500
	maxTenantLabels = 1000
	maxCallSeries   = 5000
	overflowLabel   = "(other)" // no tool or tenant can have this name
)

type metrics struct {
	calls, refusals, transfers, bytes *prometheus.CounterVec
	durations                         *prometheus.HistogramVec

	mu             sync.RWMutex
	series         map[callKey]callSeries
	tools, tenants map[string]bool
}

type callKey struct {
	tool, tenant string
	outcome      Outcome
}

type callSeries struct {
	count    prometheus.Counter
	duration prometheus.Observer
}

func newMetrics(registry *prometheus.Registry) *metrics {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		calls:     counter("evamcp_calls_total", "Tool calls.", "tool", "tenant", "outcome"),
		refusals:  counter("evamcp_refusals_total", "Requests, calls and transfers that were refused.", "reason"),
		transfers: counter("evamcp_transfers_total", "Uploads and downloads.", "direction", "tenant", "outcome"),
		bytes:     counter("evamcp_transfer_bytes_total", "Bytes uploaded and downloaded.", "direction", "tenant"),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "evamcp_call_duration_seconds", Help: "How long tool calls took.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 60, 300},
		}, []string{"tool"}),
		series: map[callKey]callSeries{}, tools: map[string]bool{}, tenants: map[string]bool{},
	}
}

func (m *metrics) count(event *Event, took time.Duration) {
	if event.Outcome == Refused {
		m.refusals.WithLabelValues(event.Reason).Inc()
	}
	switch event.Kind {
	case Call:
		series := m.callSeries(callKey{event.Name, event.Tenant, event.Outcome})
		series.count.Inc()
		series.duration.Observe(took.Seconds())
	case Upload, Download:
		m.mu.Lock()
		tenant := bounded(m.tenants, event.Tenant, maxTenantLabels)
		m.mu.Unlock()
		m.transfers.WithLabelValues(string(event.Kind), tenant, string(event.Outcome)).Inc()
		m.bytes.WithLabelValues(string(event.Kind), tenant).Add(float64(event.Bytes))
	case Request, Refusal:
	}
}

func (m *metrics) callSeries(key callKey) callSeries {
	m.mu.RLock()
	series, known := m.series[key]
	m.mu.RUnlock()
	if known {
		return series
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	key.tool, key.tenant = bounded(m.tools, key.tool, maxToolLabels), bounded(m.tenants, key.tenant, maxTenantLabels)
	if _, known = m.series[key]; !known && len(m.series) >= maxCallSeries {
		key.tenant = overflowLabel
	}
	if series, known = m.series[key]; !known {
		series = callSeries{m.calls.WithLabelValues(key.tool, key.tenant, string(key.outcome)), m.durations.WithLabelValues(key.tool)}
		m.series[key] = series
	}
	return series
}

func bounded(seen map[string]bool, value string, most int) string {
	if !seen[value] {
		if len(seen) >= most {
			return overflowLabel
		}
		seen[value] = true
	}
	return value
}
