package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
)

func TestEachTaskRunsOnceAndDoneOnesAreSkipped(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int32
	for range 3 {
		r.work(r.ctx, r.connect(), WorkConfig{Slots: 2}, func(context.Context, Task) error { runs.Add(1); return nil })
	}
	j := r.submit(JobConfig{Lease: longLease})
	for _, kind := range []string{"solve", "merge"} {
		r.done.Store(kind+" 3", true)
		events := map[EventType]int{}
		b := r.batch(kind, 200)
		b.Observe = func(e Event) { events[e.Type]++ }
		r.check(j.Run(r.ctx, b))
		if events[Skipped] != 1 || events[Started] != 199 || events[Finished] != 199 || events[Retrying] != 0 {
			t.Errorf("%s: events %v", kind, events)
		}
	}
	if runs.Load() != 398 {
		t.Errorf("%d runs, want 398", runs.Load())
	}
}

func TestFailures(t *testing.T) {
	boom := errors.New("boom at nats://user:hunter2@host")
	for name, c := range map[string]struct {
		fail  func() error
		runs  int32
		class Class
		text  string
	}{
		"retryable": {func() error { return boom }, 3, Retryable, "task solve 0 failed 3 times: boom at nats://***@host"},
		"permanent": {func() error { return Mark(Permanent, boom) }, 1, Permanent, "task solve 0 failed: boom"},
		"bad input": {func() error { return fmt.Errorf("a.csv: %w", Mark(BadInput, boom)) }, 1, BadInput, "a.csv: boom"},
		"corrupt":   {func() error { return Mark(Corrupt, boom) }, 1, Corrupt, "boom"},
		"panic":     {func() error { panic("index") }, 1, Permanent, "task solve 0 failed: internal error: index"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var runs atomic.Int32
			r.work(r.ctx, r.connect(), WorkConfig{}, func(_ context.Context, task Task) error {
				if task.Kind != "solve" {
					return nil
				}
				runs.Add(1)
				return c.fail()
			})
			j := r.submit(JobConfig{MaxAttempts: 3})
			wantTaskError(t, j.Run(r.ctx, r.batch("solve", 1)), c.class, c.text)
			if runs.Load() != c.runs {
				t.Errorf("%d runs, want %d", runs.Load(), c.runs)
			}
			r.check(j.Run(r.ctx, r.batch("next", 2)))
		})
	}
}

func TestPassingFailureIsRetried(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int32
	r.work(r.ctx, r.connect(), WorkConfig{}, func(context.Context, Task) error {
		if runs.Add(1) < 3 {
			return errors.New("not yet")
		}
		return nil
	})
	r.check(r.submit(JobConfig{MaxAttempts: 3}).Run(r.ctx, r.batch("solve", 1)))
}

func TestSuccessCountsOnlyIfTheStoreAgrees(t *testing.T) {
	r := newRig(t)
	r.work(r.ctx, r.connect(), WorkConfig{}, succeed)
	b := r.batch("solve", 1)
	b.Done = func(context.Context, Task) (bool, error) { return false, nil }
	wantTaskError(t, r.submit(JobConfig{MaxAttempts: 2}).Run(r.ctx, b), Retryable, "not in the store")
}

func TestTaskThatKillsItsWorkersEndsTheRun(t *testing.T) {
	r := newRig(t)
	wait := r.start(r.submit(JobConfig{Lease: shortLease, MaxAttempts: 3}), r.batch("solve", 1))
	for range 3 {
		c, started := r.connect(), make(chan Task, 8)
		r.work(r.ctx, c, WorkConfig{Slots: 1}, hang(started))
		select {
		case <-started:
		case <-r.ctx.Done():
			t.Fatal("the task was not delivered again")
		}
		c.nats.Close()
	}
	r.work(r.ctx, r.connect(), WorkConfig{}, succeed)
	wantTaskError(t, wait(), Permanent, "task solve 0 failed 3 times: its worker died")
}

func TestWipedBrokerCostsOnlyTime(t *testing.T) {
	r := newRig(t)
	reached, resume := make(chan Task, 64), make(chan struct{})
	r.work(r.ctx, r.connect(), WorkConfig{Slots: 2}, func(_ context.Context, task Task) error {
		reached <- task
		<-resume
		return nil
	})
	wait := r.start(r.submit(JobConfig{Lease: shortLease}), r.batch("solve", 10))
	<-reached
	r.server.Shutdown()
	close(resume)
	r.startServer()
	r.check(wait())
	r.awaitLog("lost the queue")
}

func TestDuplicateOrdersFinishOnce(t *testing.T) {
	r := newRig(t)
	tap := r.connect()
	_, err := tap.nats.Subscribe(taskSubjects+">", func(m *nats.Msg) {
		if m.Reply != "" {
			_ = tap.nats.Publish(m.Subject, m.Data)
		}
	})
	r.check(err)
	tap.flush()
	r.work(r.ctx, r.connect(), WorkConfig{Slots: 3}, succeed)
	b, finished := r.batch("solve", 50), 0
	b.Observe = func(e Event) {
		if e.Type == Finished {
			finished++
		}
	}
	r.check(r.submit(JobConfig{Lease: longLease}).Run(r.ctx, b))
	if finished != 50 {
		t.Errorf("%d tasks finished, want 50", finished)
	}
}

func TestNoWorkers(t *testing.T) {
	r := newRig(t)
	j := r.submit(JobConfig{Lease: shortLease, WorkerWait: shortLease})
	if err := j.Run(r.ctx, r.batch("solve", 1)); !errors.Is(err, ErrNoWorkers) {
		t.Errorf("got %v", err)
	}
	r.awaitLog("no workers: start `worker")

	r.work(r.ctx, r.connect(), WorkConfig{Version: testVersion + 1}, succeed)
	r.awaitLog("refusing a job")
	if err := j.Run(r.ctx, r.batch("solve", 1)); !errors.Is(err, ErrNoWorkers) || !strings.Contains(err.Error(), "format version 1.7 and this worker has 1.8") {
		t.Errorf("got %v", err)
	}
}

func TestResumedJobDropsTheOldQueue(t *testing.T) {
	r := newRig(t)
	killed := r.submit(JobConfig{Lease: longLease})
	r.check((&stage{Job: killed}).publish(r.ctx, &pending{Task: Task{Kind: "old", ID: "0"}}))
	killed.conn.nats.Close()

	j := r.submit(JobConfig{Lease: longLease})
	r.work(r.ctx, r.connect(), WorkConfig{}, succeed)
	r.check(j.Run(r.ctx, r.batch("solve", 3)))
	j.Close(nil)
	stream, err := j.conn.js.Stream(r.ctx, streamName)
	r.check(err)
	if state := stream.CachedInfo().State; state.Msgs != 0 || state.Consumers != 0 {
		t.Errorf("left %d orders and %d consumers", state.Msgs, state.Consumers)
	}
	if _, ran := r.done.Load("old 0"); ran {
		t.Error("ran a task of the killed coordinator")
	}
}
