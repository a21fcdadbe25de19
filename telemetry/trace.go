package telemetry

import (
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/tilekrige/tilekrige"

// Start begins a span below the one in ctx. Call end once, with the outcome.
func Start(ctx context.Context, name string, attrs ...attribute.KeyValue) (_ context.Context, end func(error)) {
	ctx, span := otel.Tracer(scope).Start(ctx, name, trace.WithAttributes(attrs...))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, Redact(err.Error()))
		}
		span.End()
	}
}

// Inject writes the W3C trace context of ctx into a message's headers. The
// keys are lower case, as NATS headers are case-sensitive.
func Inject(ctx context.Context, headers map[string][]string) {
	propagation.TraceContext{}.Inject(ctx, carrier(headers))
}

// Extract returns ctx below the span that [Inject] wrote into headers.
func Extract(ctx context.Context, headers map[string][]string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, carrier(headers))
}

// carrier is propagation.HeaderCarrier without HTTP's rewriting of keys.
type carrier map[string][]string

func (c carrier) Get(key string) string {
	if values := c[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (c carrier) Set(key, value string) { c[key] = []string{value} }

func (c carrier) Keys() []string { return slices.Collect(maps.Keys(c)) }
