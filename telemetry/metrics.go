package telemetry

import (
	"context"
	"errors"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

type meters struct {
	tasks, retries, rows metric.Int64Counter
	duration             metric.Float64Histogram
	reserved             metric.Int64UpDownCounter
}

// instruments is nil unless metrics are exported.
var instruments atomic.Pointer[meters]

func newMeters(meter metric.Meter) *meters {
	var m meters
	var errs [6]error
	m.tasks, errs[0] = meter.Int64Counter("tilekrige.tasks", metric.WithUnit("{task}"),
		metric.WithDescription("Tasks run, by kind and outcome."))
	m.retries, errs[1] = meter.Int64Counter("tilekrige.task.retries", metric.WithUnit("{task}"),
		metric.WithDescription("Tasks given out again, by kind and reason."))
	m.rows, errs[2] = meter.Int64Counter("tilekrige.rows", metric.WithUnit("{row}"),
		metric.WithDescription("Rows handled, by what was done with them."))
	m.duration, errs[3] = meter.Float64Histogram("tilekrige.task.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a task ran, by kind and outcome."),
		metric.WithExplicitBucketBoundaries(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000))
	m.reserved, errs[4] = meter.Int64UpDownCounter("tilekrige.memory.reserved", metric.WithUnit("By"),
		metric.WithDescription("Sum of the running tasks' memory estimates."))
	_, errs[5] = meter.Int64ObservableGauge("tilekrige.memory.used", metric.WithUnit("By"),
		metric.WithDescription("Memory that the process holds from the operating system."),
		metric.WithInt64Callback(observeMemory))
	if err := errors.Join(errs[:]...); err != nil {
		otel.Handle(err)
		return nil
	}
	return &m
}

func observeMemory(_ context.Context, o metric.Int64Observer) error {
	s := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(s)
	o.Observe(int64(s[0].Value.Uint64() - s[1].Value.Uint64()))
	return nil
}

// StartTask counts a task's memory estimate as reserved until end records its
// outcome and duration.
func StartTask(ctx context.Context, kind string, memory int64) (end func(outcome string)) {
	m, began := instruments.Load(), time.Now()
	if m == nil {
		return func(string) {}
	}
	m.reserved.Add(ctx, memory)
	return func(outcome string) {
		attrs := metric.WithAttributes(attribute.String("kind", kind), attribute.String("outcome", outcome))
		m.reserved.Add(ctx, -memory)
		m.tasks.Add(ctx, 1, attrs)
		m.duration.Record(ctx, time.Since(began).Seconds(), attrs)
	}
}

// CountRetry records that a task is given out again.
func CountRetry(ctx context.Context, kind, reason string) {
	if m := instruments.Load(); m != nil {
		m.retries.Add(ctx, 1, metric.WithAttributes(attribute.String("kind", kind), attribute.String("reason", reason)))
	}
}

// CountRows records n rows in a state such as "read", "skipped" or "written".
func CountRows(ctx context.Context, state string, n int64) {
	if m := instruments.Load(); m != nil {
		m.rows.Add(ctx, n, metric.WithAttributes(attribute.String("state", state)))
	}
}
