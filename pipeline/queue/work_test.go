package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestWorkerTakesOnlyWhatItCanRun(t *testing.T) {
	r := newRig(t)
	started := make(chan Task, 20)
	ctx, stop := context.WithCancel(r.ctx)
	stuck := r.work(ctx, r.connect(), WorkConfig{Slots: 2}, hang(started))
	// One attempt only: handing back must not count as one.
	wait := r.start(r.submit(JobConfig{Lease: longLease, MaxAttempts: 1}), r.batch("solve", 20))
	<-started
	<-started
	others := make(chan Task, 20)
	r.work(r.ctx, r.connect(), WorkConfig{Slots: 1}, func(_ context.Context, task Task) error { others <- task; return nil })
	for range 18 {
		select {
		case <-others:
		case <-r.ctx.Done():
			t.Fatal("the stuck worker holds more tasks than it has slots")
		}
	}
	stop()
	if err := stuck(); !errors.Is(err, context.Canceled) {
		t.Errorf("Work returned %v", err)
	}
	r.check(wait())
}

func TestSlotsAndMemoryAreSharedAmongJobs(t *testing.T) {
	r := newRig(t)
	const slots, budget = 3, 100
	var mu sync.Mutex
	var running, used int64
	account := func(tasks, memory int64) {
		mu.Lock()
		defer mu.Unlock()
		if running, used = running+tasks, used+memory; running > slots || running > 1 && used > budget {
			t.Errorf("%d tasks use %d bytes", running, used)
		}
	}
	r.work(r.ctx, r.connect(), WorkConfig{Slots: slots, Memory: budget}, func(_ context.Context, task Task) error {
		account(1, task.Memory)
		time.Sleep(time.Millisecond)
		account(-1, -task.Memory)
		return nil
	})
	rng := rand.New(rand.NewPCG(1, 1))
	var waits []func() error
	for _, name := range []string{"a", "b", "c", "d"} {
		b := r.batch(name, 40)
		for i := range b.Tasks {
			b.Tasks[i].Memory = rng.Int64N(1 << rng.IntN(9))
		}
		waits = append(waits, r.start(r.submit(JobConfig{JobRef: JobRef{Store: name}, Lease: longLease}), b))
	}
	for _, wait := range waits {
		r.check(wait())
	}
}

func TestRefusedJobIsLeftToOthers(t *testing.T) {
	r := newRig(t)
	for _, mine := range []string{"a", "b"} {
		cfg := WorkConfig{Open: func(_ context.Context, ref JobRef) (Handler, error) {
			if ref.Store != mine {
				return nil, errors.New("not mine")
			}
			return succeed, nil
		}}
		r.work(r.ctx, r.connect(), cfg, func(_ context.Context, task Task) error {
			if task.Kind != mine {
				t.Errorf("the worker for %s ran %s", mine, task)
			}
			return nil
		})
	}
	for _, name := range []string{"a", "b"} {
		j := r.submit(JobConfig{JobRef: JobRef{Store: name}, Lease: longLease, MaxAttempts: 1})
		r.check(j.Run(r.ctx, r.batch(name, 30)))
		if workers, _ := j.Workers(); workers != 1 {
			t.Errorf("job %s counts %d workers", name, workers)
		}
	}
}

func TestOrderOfAnotherVersionIsRefused(t *testing.T) {
	r := newRig(t)
	r.work(r.ctx, r.connect(), WorkConfig{}, succeed)
	j := r.submit(JobConfig{Lease: longLease})
	r.check(j.Run(r.ctx, r.batch("first", 1)))
	r.check(j.conn.nats.Publish(taskSubjects+j.queueName()+".0", []byte("not JSON")))
	j.stop()
	j.cfg.Version++
	wantTaskError(t, j.Run(r.ctx, r.batch("second", 1)), Permanent, "format version")
}

func TestLongTaskKeepsItsLease(t *testing.T) {
	r := newRig(t)
	const lease = 1500 * time.Millisecond
	var runs atomic.Int32
	r.work(r.ctx, r.connect(), WorkConfig{Slots: 2}, func(context.Context, Task) error {
		runs.Add(1)
		time.Sleep(lease * 3 / 2)
		return nil
	})
	r.check(r.submit(JobConfig{Lease: lease}).Run(r.ctx, r.batch("solve", 1)))
	if runs.Load() != 1 {
		t.Errorf("%d runs", runs.Load())
	}
}

func TestWorkerExitsWhenDoneButOutlastsAnInterruption(t *testing.T) {
	r := newRig(t)
	exit := r.work(r.ctx, r.connect(), WorkConfig{ExitWhenDone: true}, succeed)
	for i, result := range []error{context.Canceled, nil} {
		j := r.submit(JobConfig{Lease: longLease})
		r.check(j.Run(r.ctx, r.batch(strconv.Itoa(i), 2)))
		j.Close(result)
	}
	r.check(exit())

	exit = r.work(r.ctx, r.connect(), WorkConfig{ExitWhenDone: true}, succeed)
	j := r.submit(JobConfig{Lease: longLease})
	r.check(j.Run(r.ctx, r.batch("doomed", 1)))
	j.Close(errors.New("disk full"))
	if exit() == nil {
		t.Error("the worker does not say that its job failed")
	}
	r.check(r.work(r.ctx, r.connect(), WorkConfig{IdleTimeout: time.Millisecond}, succeed)())
}
