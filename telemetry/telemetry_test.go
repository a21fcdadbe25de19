package telemetry

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

// onlyEnv replaces the user's OTEL_* variables with env.
func onlyEnv(t *testing.T, env ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	testbed.Setenv(t, env)
}

// record traces a run and one failed task, and returns what was logged.
func record(t *testing.T, cfg Config) string {
	var log testbed.Log
	cfg.Service, cfg.Logger = "test", slog.New(slog.NewTextHandler(&log, nil))
	flush, err := Setup(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	ctx, endRun := Start(t.Context(), "run")
	headers := map[string][]string{}
	Inject(ctx, headers)
	if len(headers["traceparent"]) != 1 {
		t.Errorf("headers %v", headers)
	}
	ctx, endTask := Start(Extract(t.Context(), headers), "task")
	StartTask(ctx, "solve", 1<<20)("failed")
	CountRetry(ctx, "solve", "error")
	CountRows(ctx, "read", 10)
	endTask(errors.New("nats://ann:hunter2@host is down"))
	endRun(nil)
	flush()
	return log.String()
}

func TestCollectorGetsOneTraceAndTheMetrics(t *testing.T) {
	c := testbed.NewCollector(t)
	onlyEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_SERVICE_NAME=renamed")
	record(t, Config{})
	spans := c.Spans()
	if len(spans) != 2 || spans[0].Parent != spans[1].ID || spans[0].Trace != spans[1].Trace || spans[0].Service != "renamed" {
		t.Errorf("spans %+v", spans)
	}
	if missing := c.Missing("tilekrige.tasks", "tilekrige.task.duration", "tilekrige.task.retries",
		"tilekrige.rows", "tilekrige.memory.reserved", "tilekrige.memory.used"); len(missing) > 0 {
		t.Errorf("no metrics %v", missing)
	}
	if raw := c.Raw.String(); strings.Contains(raw, "hunter2") || !strings.Contains(raw, "is down") {
		t.Error("the task's error is missing or holds its secret")
	}
}

type grpcCollector struct {
	collectorpb.UnimplementedTraceServiceServer
	testbed.Log
}

func (c *grpcCollector) Export(_ context.Context, r *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	_, err := c.Write([]byte(r.String()))
	return &collectorpb.ExportTraceServiceResponse{}, err
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func TestGRPC(t *testing.T) {
	l, server, c := listen(t), grpc.NewServer(), new(grpcCollector)
	collectorpb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(l) }()
	defer server.Stop()
	onlyEnv(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://"+l.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
	record(t, Config{})
	if !strings.Contains(c.String(), `"task"`) {
		t.Errorf("received %q", c.String())
	}
}

func TestCollectorThatNeverAnswersCostsOneWarning(t *testing.T) {
	onlyEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listen(t).Addr().String(), "OTEL_EXPORTER_OTLP_TIMEOUT=86400000")
	if log := record(t, Config{}); strings.Count(log, "telemetry is being lost") != 1 {
		t.Errorf("logged %q", log)
	}
}

func TestTraceFile(t *testing.T) {
	onlyEnv(t)
	file := filepath.Join(t.TempDir(), "trace.jsonl")
	record(t, Config{TraceFile: file})
	record(t, Config{TraceFile: file})
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	names := ""
	for line := range strings.Lines(string(text)) {
		var span struct{ Name string }
		if err := json.Unmarshal([]byte(line), &span); err != nil {
			t.Fatal(err)
		}
		names += span.Name + " "
	}
	if names != "task run task run " {
		t.Errorf("the file holds %q", names)
	}
	if _, err := Setup(t.Context(), Config{TraceFile: filepath.Join(file, "below")}); err == nil {
		t.Error("accepted a trace file that cannot be written")
	}
}

func TestNothingIsSentUnlessAsked(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for env, want := range map[string]string{
		"":                                     "",
		"OTEL_SERVICE_NAME=a":                  "",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":     "",
		"OTEL_METRICS_EXPORTER=otlp":           "",
		endpoint + "OTEL_SDK_DISABLED=TRUE":    "",
		endpoint + "OTEL_TRACES_EXPORTER=none": "",
		endpoint:                               "http/protobuf",
		"OTEL_TRACES_EXPORTER=otlp":            "http/protobuf",
	} {
		onlyEnv(t, strings.Fields(env)...)
		if got := protocol("TRACES"); got != want {
			t.Errorf("with %q the protocol is %q, want %q", env, got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"dial nats://ann:p@ss/w@host:4222: refused": "dial nats://***@host:4222: refused",
		"tls://token@a and nats://b":                "tls://***@a and nats://b",
		`Get "https://h/k?X-Amz-Signature=abc": no`: `Get "https://h/k?***": no`,
		"s3://maps/in/day=?.csv from ann@host":      "s3://maps/in/day=?.csv from ann@host",
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}
