package observe

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"evamcp.dev/operator/runtime/wire"
)

// Only trace context is passed on. Baggage is the caller's, and not for a tenant's backend.
var traceContext propagation.TraceContext

// InjectHeader continues the trace of ctx, if it has one, into an outgoing request.
func InjectHeader(ctx context.Context, header http.Header) {
	if trace.SpanContextFromContext(ctx).IsValid() {
		traceContext.Inject(ctx, propagation.HeaderCarrier(header))
	}
}

// InjectMeta continues the trace of ctx into the _meta of an outgoing MCP request.
// It reports false, and returns meta itself, when there is no trace.
func InjectMeta(ctx context.Context, meta wire.Object) (wire.Object, bool) {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return meta, false
	}
	carrier := propagation.MapCarrier{}
	traceContext.Inject(ctx, carrier)
	for key, value := range carrier {
		meta = meta.With(key, wire.AppendText(nil, value))
	}
	return meta, true
}
