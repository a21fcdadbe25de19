// Package telemetry sets up OpenTelemetry and defines tilekrige's spans and
// metrics.
//
// Nothing is recorded or sent unless an OTEL_* variable or a trace file asks
// for it. Export runs in the background and drops what it cannot deliver, so a
// dead collector neither fails a run nor delays its exit by more than a second.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// flushTimeout is the longest that a process waits for a collector at exit.
const flushTimeout = time.Second

// Config describes the process. Everything else comes from OTEL_* variables.
type Config struct {
	Service string // unless OTEL_SERVICE_NAME is set
	Version string
	// TraceFile, if set, has each span appended to it as a line of JSON.
	// Processes on one machine may share it.
	TraceFile string
	// Logger hears of the first failure to export. The default is slog's.
	Logger *slog.Logger
}

// Setup installs the process's tracer and meter. Call flush before exiting.
// It fails only if the trace file cannot be opened.
func Setup(ctx context.Context, cfg Config) (flush func(), err error) {
	var once sync.Once
	warn := func(err error) {
		once.Do(func() {
			cmp.Or(cfg.Logger, slog.Default()).Warn("telemetry is being lost; the run is not affected", "cause", Redact(err.Error()))
		})
	}
	traces, metrics := protocol("TRACES"), protocol("METRICS")
	if cfg.TraceFile == "" && traces == "" && metrics == "" {
		return func() {}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(logr.Discard()) // it would print malformed headers, which are secrets

	res, err := describe(ctx, cfg)
	if err != nil {
		warn(err)
	}
	var stops []func(context.Context) error
	options := []sdktrace.TracerProviderOption{sdktrace.WithResource(res)}
	if cfg.TraceFile != "" {
		file, err := os.OpenFile(cfg.TraceFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return nil, fmt.Errorf("trace file: %w", err)
		}
		exporter, err := stdouttrace.New(stdouttrace.WithWriter(file))
		if err != nil {
			file.Close()
			return nil, fmt.Errorf("trace file: %w", err)
		}
		// Unbatched, so that a killed process leaves the spans it had ended.
		options = append(options, sdktrace.WithSyncer(exporter))
		stops = append(stops, func(context.Context) error { return file.Close() })
	}
	if traces != "" {
		if exporter, err := spanExporter(ctx, traces); err != nil {
			warn(err)
		} else {
			options = append(options, sdktrace.WithBatcher(exporter))
		}
	}
	tracer := sdktrace.NewTracerProvider(options...)
	otel.SetTracerProvider(tracer)
	stops = append(stops, tracer.Shutdown)

	if metrics != "" {
		if exporter, err := metricExporter(ctx, metrics); err != nil {
			warn(err)
		} else {
			meter := sdkmetric.NewMeterProvider(sdkmetric.WithResource(res), sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
			otel.SetMeterProvider(meter)
			instruments.Store(newMeters(meter.Meter(scope)))
			stops = append(stops, meter.Shutdown)
		}
	}
	return func() { stopAll(ctx, stops, warn) }, nil
}

func stopAll(ctx context.Context, stops []func(context.Context) error, warn func(error)) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	var wg sync.WaitGroup
	for _, stop := range stops {
		wg.Go(func() {
			if err := stop(ctx); err != nil {
				warn(err)
			}
		})
	}
	wg.Wait()
}

// describe leaves out the command line, which may hold a password.
func describe(ctx context.Context, cfg Config) (*resource.Resource, error) {
	return resource.New(ctx,
		resource.WithAttributes(
			attribute.String("service.name", cfg.Service),
			attribute.String("service.version", cfg.Version),
			attribute.String("service.instance.id", Process()),
		),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	)
}

// Process names this process among those of a cluster, as host/pid.
func Process() string {
	host, _ := os.Hostname() // the pid alone still helps
	return fmt.Sprintf("%s/%d", host, os.Getpid())
}

// protocol returns the OTLP protocol for a signal, or "" if it is not to be
// sent. Unlike the SDK, it assumes no collector on localhost unless told to.
func protocol(signal string) string {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter := os.Getenv("OTEL_" + signal + "_EXPORTER")
	wanted := strings.Contains(exporter, "otlp") || exporter == "" && setting("ENDPOINT") != ""
	if !wanted || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return ""
	}
	return cmp.Or(setting("PROTOCOL"), "http/protobuf")
}

func spanExporter(ctx context.Context, protocol string) (sdktrace.SpanExporter, error) {
	if protocol == "grpc" {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

func metricExporter(ctx context.Context, protocol string) (sdkmetric.Exporter, error) {
	if protocol == "grpc" {
		return otlpmetricgrpc.New(ctx)
	}
	return otlpmetrichttp.New(ctx)
}
