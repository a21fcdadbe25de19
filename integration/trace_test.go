package integration

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

func TestOneTraceAcrossThreeProcesses(t *testing.T) {
	c := newCluster(t)
	collector, file := testbed.NewCollector(t), filepath.Join(t.TempDir(), "trace.jsonl")
	c.env = append(c.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "TILEKRIGE_TRACE_FILE="+file, "TILEKRIGE_EXIT_WHEN_DONE=true")
	// The gate makes sure that each worker has a share.
	first, gate := c.gatedWorker("solve", "started", 1)
	run := c.coordinator()
	gate.await(run)
	second := c.worker()
	second.AwaitOutput("task done")
	gate.open()
	c.finish(run)
	first.Expect(0)
	second.Expect(0)

	spans, byID, processes, roots := collector.Spans(), map[string]testbed.Span{}, map[string]bool{}, 0
	for _, s := range spans {
		byID[s.ID], processes[s.Instance] = s, true
	}
	for _, s := range spans {
		parent, connected := byID[s.Parent]
		switch {
		case s.Parent == "":
			roots++
		case !connected || s.Trace != parent.Trace:
			t.Errorf("span %+v has no parent in its trace", s)
		case strings.HasSuffix(s.Name, " task") && (s.Service != "tilekrige-worker" || parent.Service != "tilekrige-coordinator"):
			t.Errorf("span %+v is below %+v", s, parent)
		}
	}
	if roots != 1 || len(processes) != 3 {
		t.Errorf("%d spans have %d roots and come from %d processes, want 1 and 3", len(spans), roots, len(processes))
	}
	if lines := strings.Count(string(must(os.ReadFile(file))), "\n"); lines != len(spans) {
		t.Errorf("the trace file has %d spans, and the collector %d", lines, len(spans))
	}
	if missing := collector.Missing("tilekrige.tasks", "tilekrige.rows", "tilekrige.memory.used"); len(missing) > 0 {
		t.Errorf("no metrics %v", missing)
	}
}

func TestDeadCollectorDoesNotFailTheRun(t *testing.T) {
	t.Parallel()
	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	for _, address := range []string{mute.Addr().String(), "127.0.0.1:" + testbed.Port(t)} {
		// With a timeout of a day, a run that waited for the collector would not end.
		env, out := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address, "OTEL_EXPORTER_OTLP_TIMEOUT=86400000"}, t.TempDir()
		testbed.Start(t, env, binary(t, "coordinator"), runArgs(t, out)...).Expect(0, "telemetry is being lost")
		wantClean(t, out)
	}
}
