package queue

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/goleak"

	"github.com/tilekrige/tilekrige/integration/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testVersion = 7
	// Under longLease nothing is repaired by a timer before a test gives up,
	// so passing shows that the messages alone did it.
	longLease  = time.Hour
	shortLease = 600 * time.Millisecond
)

// A rig is a server, and the record of finished tasks that stands for a store.
type rig struct {
	t      *testing.T
	ctx    context.Context
	opts   server.Options
	server *server.Server
	log    testbed.Log
	done   sync.Map
}

func newRig(t *testing.T, opts ...func(*server.Options)) *rig {
	t.Parallel()
	port, _ := strconv.Atoi(testbed.Port(t))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	r := &rig{t: t, ctx: ctx, opts: server.Options{Host: "127.0.0.1", Port: port, JetStream: true, NoSigs: true, NoLog: true}}
	for _, change := range opts {
		change(&r.opts)
	}
	r.startServer()
	t.Cleanup(func() {
		cancel()
		r.server.Shutdown()
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) startServer() {
	opts := r.opts.Clone()
	opts.StoreDir = r.t.TempDir()
	var err error
	r.server, err = server.NewServer(opts)
	r.check(err)
	r.server.Start()
	if !r.server.ReadyForConnections(testbed.Patience) {
		r.t.Fatal("the server does not start")
	}
}

func (r *rig) options() Options {
	return Options{
		URL:    "nats://127.0.0.1:" + strconv.Itoa(r.opts.Port),
		Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
}

func (r *rig) connect() *Conn {
	c, err := Connect(r.ctx, r.options())
	r.check(err)
	r.t.Cleanup(c.Close)
	return c
}

func (r *rig) submit(cfg JobConfig) *Job {
	cfg.ID, cfg.Version = "job", testVersion
	j, err := r.connect().Submit(r.ctx, cfg)
	r.check(err)
	r.t.Cleanup(func() { j.Close(nil) })
	return j
}

// background runs f, and returns a function that waits for its result.
func (r *rig) background(f func() error) (wait func() error) {
	result := make(chan error, 1)
	go func() { result <- f() }()
	wait = sync.OnceValue(func() error { return <-result })
	r.t.Cleanup(func() { _ = wait() })
	return wait
}

// work starts a worker. Tasks that handle does not fail are recorded as done.
func (r *rig) work(ctx context.Context, c *Conn, cfg WorkConfig, handle Handler) (wait func() error) {
	if cfg.Version == 0 {
		cfg.Version = testVersion
	}
	accept := cfg.Open
	cfg.Open = func(ctx context.Context, ref JobRef) (Handler, error) {
		if accept != nil {
			if _, err := accept(ctx, ref); err != nil {
				return nil, err
			}
		}
		return func(ctx context.Context, task Task) error {
			err := handle(ctx, task)
			if err == nil {
				r.done.Store(task.String(), true)
			}
			return err
		}, nil
	}
	return r.background(func() error { return c.Work(ctx, cfg) })
}

func succeed(context.Context, Task) error { return nil }

// hang returns a handler that says when it starts and then never finishes.
func hang(started chan<- Task) Handler {
	return func(ctx context.Context, task Task) error {
		started <- task
		<-ctx.Done()
		return ctx.Err()
	}
}

func (r *rig) batch(kind string, n int) Batch {
	b := Batch{Done: func(_ context.Context, task Task) (bool, error) {
		_, ok := r.done.Load(task.String())
		return ok, nil
	}}
	for i := range n {
		b.Tasks = append(b.Tasks, Task{Kind: kind, ID: strconv.Itoa(i)})
	}
	return b
}

func (r *rig) start(j *Job, b Batch) (wait func() error) {
	return r.background(func() error { return j.Run(r.ctx, b) })
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	testbed.Await(r.t, text, func() bool { return strings.Contains(r.log.String(), text) })
}

func wantTaskError(t *testing.T, err error, class Class, text string) {
	t.Helper()
	if _, ok := errors.AsType[*TaskError](err); !ok || ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v of class %s, want a task error %q of class %s", err, ClassOf(err), text, class)
	}
}
