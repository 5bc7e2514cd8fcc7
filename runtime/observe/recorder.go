// Package observe records what the runtime does: audit lines, metrics and traces.
package observe

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
)

// Kind is what an event is about.
type Kind string

// The kinds of event.
const (
	Call     Kind = "call"    // tools/call
	Request  Kind = "request" // another request that is relayed
	Upload   Kind = "upload"
	Download Kind = "download"
	Refusal  Kind = "refusal" // a request that was turned away before it reached a tool or file
)

// Outcome is how an event ended.
type Outcome string

// The outcomes.
const (
	OK        Outcome = "ok"
	Failed    Outcome = "error"
	Refused   Outcome = "refused"
	Cancelled Outcome = "cancelled"
)

// Event is one call, transfer or refusal. It never holds arguments, tokens, links or file names.
type Event struct {
	Kind    Kind
	Outcome Outcome
	// Tenant is the id of an active tenant, or empty.
	Tenant string
	// Name is a known tool, or the method of a Request.
	Name string
	// Reason is a fixed word for why it was refused or failed, such as "token".
	Reason string
	Chat   string
	// Trace is the id of the event's trace, if it has one.
	Trace string
	Bytes int64
	// Start is when it began. It is zero for what takes no time.
	Start time.Time
}

// Recorder writes each event to the audit log and counts it in the metrics.
type Recorder struct {
	// Metrics is what /metrics serves. Other parts register their own collectors in it.
	Metrics *prometheus.Registry

	audit   *auditLog
	metrics *metrics
	tracer  trace.Tracer // nil without an exporter
}

// NewRecorder returns a recorder that writes audit lines to out.
func NewRecorder(out io.Writer) *Recorder {
	registry := prometheus.NewRegistry()
	return &Recorder{Metrics: registry, audit: newAuditLog(out), metrics: newMetrics(registry)}
}

// Record notes an event that has just ended.
func (r *Recorder) Record(event Event) {
	now := time.Now()
	var took time.Duration
	if !event.Start.IsZero() {
		took = now.Sub(event.Start)
	}
	r.metrics.count(&event, took)
	r.audit.write(&event, now, took)
}

// Flush writes the audit lines that are still waiting.
func (r *Recorder) Flush() { r.audit.flush() }
