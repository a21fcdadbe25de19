package integration

import (
	"context"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

const password = "correct-horse"

func wantNoSecret(t *testing.T, secret string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		if strings.Contains(text, secret) {
			t.Errorf("%s holds a secret", name)
		}
	}
}

func TestTLSAndCredentials(t *testing.T) {
	cert, key := testbed.Certificate(t)
	c := newCluster(t, "--tlsverify", "--tlscert", cert, "--tlskey", key, "--tlscacert", cert, "--user", "ann", "--pass", password)
	tls := []string{"--nats-ca", cert, "--nats-cert", cert, "--nats-key", key}
	login := []string{"--nats", "nats://ann:" + password + "@127.0.0.1:" + c.port}
	texts := map[string]string{}
	for want, args := range map[string][]string{
		"refused the credentials": tls,
		"unknown authority":       login,
		"tls":                     slices.Concat(login, tls[:2]),
	} {
		for _, p := range []*testbed.Process{c.coordinator(args...), testbed.Start(t, c.env, binary(t, "worker"), args...)} {
			p.Expect(1, want)
			texts[want] += p.Output.String()
		}
	}
	for name, text := range contents(t, c.out) {
		texts[name] = string(text)
	}

	collector := testbed.NewCollector(t)
	c.env = append(c.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	worker := c.worker(slices.Concat(tls, []string{"--nats-user=ann", "--nats-password", password, "--exit-when-done"})...)
	run := c.coordinator(slices.Concat(tls, login, []string{"--verbose"})...)
	c.finish(run)
	worker.Expect(0)
	for name, text := range contents(t, c.out) {
		texts[name] = string(text)
	}
	texts["a log"], texts["the trace"] = run.Output.String()+worker.Output.String(), collector.Raw.String()
	wantNoSecret(t, password, texts)
}

func TestWorkerKeepsToItsStore(t *testing.T) {
	c := newCluster(t)
	for allowed, refused := range map[string]string{c.out: input(), input(): c.out} {
		worker := c.worker("--store", allowed)
		run := c.coordinator()
		run.AwaitOutput("refuses the job: " + refused)
		run.Kill()
		worker.Kill()
	}
	c.worker("--store", c.out, "--store", input())
	c.finish(c.coordinator())
}

// A worker with no --store must still act only on jobs that a store holds.
func TestMessagesAloneDirectNoWorker(t *testing.T) {
	c := newCluster(t)
	run := c.coordinator()
	run.AwaitOutput("no workers")
	run.Kill()
	conn := must(queue.Connect(t.Context(), queue.Options{URL: c.url(), Logger: slog.New(slog.DiscardHandler)}))
	defer conn.Close()
	worker := c.worker()

	notes := filepath.Dir(testbed.WriteFile(t, "notes.txt", "mine"))
	for dir, want := range map[string]string{notes: "the job cannot be read", c.out: "holds another job"} {
		j := must(conn.Submit(t.Context(), queue.JobConfig{JobRef: queue.JobRef{ID: "made-up", Store: dir, Version: job.FormatVersion}}))
		worker.AwaitOutput(want)
		j.Close(context.Canceled)
	}

	// Even with a real job's id, a task's id is no path.
	id := regexp.MustCompile(`"ID": ?"(\w+)"`).FindSubmatch(must(store.ReadFile(t.Context(), must(store.Open(c.out)), "work/job.json")))[1]
	j := must(conn.Submit(t.Context(), queue.JobConfig{JobRef: queue.JobRef{ID: string(id), Store: c.out, Version: job.FormatVersion}}))
	defer j.Close(context.Canceled)
	err := j.Run(t.Context(), queue.Batch{
		Tasks: []queue.Task{{Kind: "ingest", ID: "0@../../" + filepath.Base(notes) + "/notes.txt"}},
		Done:  func(context.Context, queue.Task) (bool, error) { return false, nil },
	})
	if queue.ClassOf(err) != queue.Permanent {
		t.Errorf("a path as a task's id gave %v", err)
	}
	if files := contents(t, notes); len(files) != 1 || string(files["notes.txt"]) != "mine" {
		t.Errorf("the user's directory now holds %q", files)
	}
}

func TestWorkerUsage(t *testing.T) {
	t.Parallel()
	testbed.Start(t, nil, binary(t, "worker")).Expect(2, "--nats is required")
	testbed.Start(t, nil, binary(t, "worker"), "--nats=nats://127.0.0.1:1", "--store=ftp://maps").Expect(2, "--store")
}
