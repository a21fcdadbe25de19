package queue

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tilekrige/tilekrige/telemetry"
)

// stopGrace is how long Work waits for cancelled handlers before it returns
// without them. Their tasks have been handed back by then.
const stopGrace = 2 * time.Second

// WorkConfig describes a worker to [Conn.Work].
type WorkConfig struct {
	// Version is the only [JobRef.Version] that the worker serves.
	Version int
	// Open returns the handler of a job's tasks. An error refuses the job: the
	// coordinator is told why, and Open is asked again a few seconds later.
	// It is called anew for each coordinator, and ctx ends when the worker
	// has finished with the job.
	Open func(ctx context.Context, job JobRef) (Handler, error)
	// Slots is how many tasks may run at once. The default is GOMAXPROCS.
	Slots int
	// Memory bounds the sum of the running tasks' estimates, in bytes. A task
	// that needs more than all of it runs alone. Zero means no bound.
	Memory int64
	// ExitWhenDone makes Work return once a job that it served has ended and
	// it serves no other, with an error if any of them failed.
	ExitWhenDone bool
	// IdleTimeout makes Work return after so long with no job to serve. Zero
	// means never.
	IdleTimeout time.Duration
}

type worker struct {
	WorkConfig
	conn     *Conn
	name     string
	capacity *capacity
	jobs     map[string]*engagement // by job key; only Work's goroutine uses it
	served   map[string]bool        // keys of the jobs it has served that have not ended
	busy     sync.WaitGroup         // every goroutine but Work's
	ended    bool                   // some job that it served has ended
	failure  error                  // set if one of those failed
}

// An engagement is a worker's part in one coordinator's run of a job.
type engagement struct {
	announcement
	heard   time.Time
	refusal string

	handler      Handler // nil if refused
	ctx          context.Context
	cancel       context.CancelFunc
	stopFetching context.CancelFunc
	running      atomic.Int64
}

// workersStarted tells apart the workers of one process.
var workersStarted atomic.Int64

// Work runs the tasks of every job on the server that cfg.Open accepts. When
// ctx ends it hands its tasks back and returns the cause.
func (c *Conn) Work(ctx context.Context, cfg WorkConfig) error {
	cfg.Slots = cmp.Or(cfg.Slots, runtime.GOMAXPROCS(0))
	w := &worker{WorkConfig: cfg, conn: c, name: telemetry.Process(), jobs: map[string]*engagement{}, served: map[string]bool{}}
	if n := workersStarted.Add(1); n > 1 {
		w.name += fmt.Sprintf("#%d", n)
	}
	w.capacity = newCapacity(cfg.Slots, cfg.Memory)
	defer w.leave()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	announcements := make(chan announcement)
	stop, err := listen(c, announceSubject, func(a announcement) {
		select {
		case announcements <- a:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	defer stop()
	_ = c.nats.Publish(helloSubject, nil) // it only hastens the next announcement

	tick := time.NewTicker(MinLease)
	defer tick.Stop()
	for idle := time.Duration(0); ; { // counted in ticks, which leaves out a suspension
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case a := <-announcements:
			w.hear(ctx, a)
		case <-tick.C:
			idle += MinLease
			w.forgetSilent()
		}
		switch {
		case c.nats.IsClosed():
			return c.closedError()
		case w.employed():
			idle = 0
		case cfg.ExitWhenDone && w.ended:
			return w.failure
		case cfg.IdleTimeout > 0 && idle >= cfg.IdleTimeout:
			c.log.Info("leaving: there has been no job", "for", cfg.IdleTimeout)
			return nil
		}
	}
}

func (w *worker) employed() bool {
	for _, e := range w.jobs {
		if e.handler != nil {
			return true
		}
	}
	return false
}

func (w *worker) hear(ctx context.Context, a announcement) {
	key := a.Job.key()
	e := w.jobs[key]
	if a.State != jobRunning {
		if a.State != jobInterrupted && w.served[key] {
			delete(w.served, key)
			w.ended = true
			if a.State == jobFailed {
				w.failure = fmt.Errorf("the job in %s failed: see its coordinator's log", a.Job.Store)
			}
		}
		if e != nil && (e.Run == a.Run || a.State == jobComplete) {
			w.drop(key)
		}
		return
	}
	if e == nil || e.Run != a.Run {
		w.drop(key)
		e = &engagement{stopFetching: func() {}}
		e.ctx, e.cancel = context.WithCancel(ctx)
		w.jobs[key] = e
	}
	fetching := e.Consumer
	e.announcement, e.heard = a, time.Now()
	if e.handler == nil {
		fetching = ""
		if !w.open(e) {
			send(w.conn, answerSubjects+key, answer{Worker: w.name, Refusal: e.refusal})
			return
		}
		w.served[key] = true
	}
	send(w.conn, answerSubjects+key, answer{Worker: w.name, Slots: w.Slots})
	if fetching != a.Consumer {
		e.stopFetching()
		var fetchCtx context.Context
		fetchCtx, e.stopFetching = context.WithCancel(e.ctx)
		w.busy.Go(func() { w.fetch(fetchCtx, e, a) })
	}
}

// open reports whether the worker will serve the job.
func (w *worker) open(e *engagement) bool {
	var handler Handler
	err := w.checkVersion(e.Protocol, e.Job.Version)
	if err == nil && e.Lease < MinLease {
		err = fmt.Errorf("its lease is below %v", MinLease)
	}
	if err == nil {
		handler, err = w.Open(e.ctx, e.Job)
	}
	store := telemetry.Redact(e.Job.Store)
	if err == nil {
		e.handler = handler
		w.conn.log.Debug("serving a job", "store", store)
	} else if refusal := describe(err); refusal != e.refusal {
		e.refusal = refusal
		w.conn.log.Warn("refusing a job", "store", store, "cause", refusal)
	}
	return err == nil
}

func (w *worker) checkVersion(messages, files int) error {
	if messages == protocol && files == w.Version {
		return nil
	}
	return fmt.Errorf("it has format version %d.%d and this worker has %d.%d; run the same release everywhere",
		messages, files, protocol, w.Version)
}

// forgetSilent drops the jobs whose coordinators seem dead. It lets their
// running tasks finish, since a resumed run can use the results.
func (w *worker) forgetSilent() {
	for key, e := range w.jobs {
		if time.Since(e.heard) < 2*e.Lease {
			continue
		}
		e.stopFetching()
		e.Consumer = ""
		if e.running.Load() == 0 {
			w.drop(key)
		}
	}
}

func (w *worker) drop(key string) {
	if e := w.jobs[key]; e != nil {
		e.cancel()
		delete(w.jobs, key)
	}
}

func (w *worker) leave() {
	for key := range w.jobs {
		w.drop(key)
		send(w.conn, answerSubjects+key, answer{Worker: w.name})
	}
	idle := make(chan struct{})
	go func() {
		w.busy.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(stopGrace):
	}
	w.conn.flush()
}
