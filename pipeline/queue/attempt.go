package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/attribute"

	"github.com/tilekrige/tilekrige/telemetry"
)

// pullGrace is how long a pull outlasts the wish to stop.
const pullGrace = 500 * time.Millisecond

// fetch pulls a job's orders one at a time, and only when there is room.
func (w *worker) fetch(ctx context.Context, e *engagement, a announcement) {
	// An order that is on its way when ctx ends would be lost until its lease ran out. So a pull waits a moment longer,
	// and what it brings is handed back. An embedded server ends with its workers, and needs no such care.
	pulling := ctx
	if !w.conn.embedded {
		var stop context.CancelFunc
		pulling, stop = context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(pullGrace, stop) })()
	}
	var consumer jetstream.Consumer
	for ctx.Err() == nil && w.capacity.awaitRoom(ctx) == nil {
		var msg jetstream.Msg
		var err error
		pull, cancel := w.conn.request(pulling)
		if consumer == nil {
			consumer, err = w.conn.js.Consumer(pull, streamName, a.Consumer)
		} else {
			msg, err = consumer.Next(jetstream.FetchContext(pull))
		}
		cancel()
		switch {
		case msg != nil:
			w.admit(e, a, msg)
		case err != nil && !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded):
			pause(ctx, reconnectWait) // the coordinator replaces a lost queue
		}
	}
}

// An attempt is an order that this worker holds.
type attempt struct {
	*worker
	order
	job      announcement
	msg      jetstream.Msg
	delivery int
	once     sync.Once
	settled  chan struct{}
}

// admit returns once the order has started or been turned down.
func (w *worker) admit(e *engagement, job announcement, msg jetstream.Msg) {
	t := &attempt{worker: w, job: job, msg: msg, delivery: 1, settled: make(chan struct{})}
	if meta, err := msg.Metadata(); err == nil {
		t.delivery = int(meta.NumDelivered)
	}
	err := json.Unmarshal(msg.Data(), &t.order)
	if err == nil {
		err = w.checkVersion(t.Protocol, t.Version)
	}
	if err != nil {
		w.conn.log.Warn("refusing a task", "subject", msg.Subject(), "cause", err)
		t.settle(failed, Mark(Permanent, err))
		return
	}
	if t.delivery > t.Deliveries {
		t.settle(abandoned, nil)
		return
	}
	w.busy.Go(func() { t.hold(e.ctx) })
	need := t.Task.Memory
	if need > w.capacity.budget {
		w.conn.log.Warn("a task needs more memory than this worker has; running it alone",
			"task", t.Task.String(), "needs_mib", need>>20, "has_mib", w.capacity.budget>>20)
	}
	if t.delivery > 2 {
		// It may be what kills its workers, and must take no others with it.
		need = math.MaxInt64
	}
	release, err := w.capacity.reserve(e.ctx, need)
	if err != nil {
		return // hold hands it back
	}
	e.running.Add(1)
	w.busy.Go(func() {
		defer e.running.Add(-1)
		defer release()
		t.run(e.ctx, e.handler)
	})
}

// hold renews the lease until the attempt is settled. If ctx ends first, it
// hands the order back without waiting for the handler.
func (t *attempt) hold(ctx context.Context) {
	tick := time.NewTicker(t.job.Lease / beats)
	defer tick.Stop()
	for {
		select {
		case <-t.settled:
			return
		case <-ctx.Done():
			t.settle(returned, nil)
		case <-tick.C:
			_ = t.msg.InProgress() // at worst the task runs twice
		}
	}
}

func (t *attempt) run(ctx context.Context, handler Handler) {
	t.report(started, nil)
	ctx, endSpan := telemetry.Start(telemetry.Extract(ctx, t.msg.Headers()), t.Task.Kind+" task",
		attribute.String("tilekrige.task.id", t.Task.ID),
		attribute.Int("tilekrige.task.delivery", t.delivery),
		attribute.Int64("tilekrige.task.memory", t.Task.Memory))
	endMetrics := telemetry.StartTask(ctx, t.Task.Kind, t.Task.Memory)
	began := time.Now()
	err := t.call(ctx, handler)
	result := succeeded
	if err != nil && ctx.Err() != nil {
		result = returned
	} else if err != nil {
		result = failed
	}
	endMetrics(string(result))
	endSpan(err)
	attrs := []slog.Attr{slog.String("task", t.Task.String()), slog.Duration("took", time.Since(began).Round(time.Millisecond))}
	if result == failed {
		attrs = append(attrs, slog.String("cause", describe(err)))
	}
	t.conn.log.LogAttrs(ctx, slog.LevelDebug, "task "+string(result), attrs...)
	t.settle(result, err)
}

// call stops a panic at the task's boundary.
func (t *attempt) call(ctx context.Context, handler Handler) (err error) {
	defer func() {
		if r := recover(); r != nil {
			t.conn.log.Error("a task panicked", "task", t.Task.String(), "stack", string(debug.Stack()))
			err = Mark(Permanent, fmt.Errorf("internal error: %v", r))
		}
	}()
	return handler(ctx, t.Task)
}

// settle reports how the attempt ended and removes its order, once. If either
// message is lost, the lease or the coordinator's check repairs it.
func (t *attempt) settle(result outcome, err error) {
	t.once.Do(func() {
		t.report(result, err)
		_ = t.msg.Ack()
		close(t.settled)
	})
}

func (t *attempt) report(result outcome, err error) {
	r := report{Ticket: t.Ticket, Task: t.Task.String(), Worker: t.name, Delivery: t.delivery, Outcome: result}
	if result == failed {
		r.Class, r.Error = ClassOf(err), describe(err)
	}
	send(t.conn, reportSubjects+t.job.Job.key(), r)
}

// describe returns an error's text, without secrets and short enough to send.
func describe(err error) string {
	text := telemetry.Redact(err.Error())
	return strings.ToValidUTF8(text[:min(len(text), 8<<10)], "")
}
