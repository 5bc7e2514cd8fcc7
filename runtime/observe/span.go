package observe

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"evamcp.dev/operator/runtime/wire"
)

// ExportTraces sends spans by OTLP over HTTP, if the standard OTEL_EXPORTER_OTLP variables name an endpoint.
// Call it before any span starts, and stop to send what is left.
func (r *Recorder) ExportTraces(ctx context.Context) (stop func(context.Context) error, err error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" && os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return func(context.Context) error { return nil }, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("set up the trace exporter; check the OTEL_EXPORTER_OTLP variables: %w", err)
	}
	// The provider's own resource comes from the environment, and would lose to ours.
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "evamcp")), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	r.tracer = provider.Tracer("evamcp.dev/operator")
	return provider.Shutdown, nil
}

// Span is the trace of one request. The zero value is none.
type Span struct {
	own     trace.Span
	context trace.SpanContext
}

// StartSpan continues the trace that a request names in its _meta or its headers.
// Without an exporter it starts no span, and the caller's trace still reaches backends and upstreams.
func (r *Recorder) StartSpan(ctx context.Context, header http.Header, message *wire.Message) (context.Context, Span) {
	if meta := message.Fields.Settings("_meta"); meta.Get("traceparent") != nil {
		ctx = traceContext.Extract(ctx, propagation.MapCarrier{"traceparent": meta.Text("traceparent"), "tracestate": meta.Text("tracestate")})
	} else if header["Traceparent"] != nil {
		ctx = traceContext.Extract(ctx, propagation.HeaderCarrier(header))
	}
	var span Span
	if r.tracer != nil {
		ctx, span.own = r.tracer.Start(ctx, "request", trace.WithSpanKind(trace.SpanKindServer))
	}
	span.context = trace.SpanContextFromContext(ctx)
	return ctx, span
}

// End ends the span with what the event says, and puts the trace's id in the event.
func (s Span) End(event *Event) {
	if s.context.IsValid() {
		event.Trace = s.context.TraceID().String()
	}
	if s.own == nil {
		return
	}
	method, name := event.Name, event.Name
	if event.Kind == Call {
		method, name = "tools/call", strings.TrimSpace("tools/call "+event.Name)
		s.own.SetAttributes(attribute.String("gen_ai.tool.name", event.Name))
	}
	if name != "" {
		s.own.SetName(name)
	}
	s.own.SetAttributes(attribute.String("mcp.method.name", method),
		attribute.String("evamcp.tenant", event.Tenant), attribute.String("evamcp.outcome", string(event.Outcome)))
	if event.Outcome == Failed || event.Outcome == Refused {
		s.own.SetStatus(codes.Error, event.Reason)
	}
	s.own.End()
}
