package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tilekrige/tilekrige/telemetry"
)

// A Batch is a set of tasks that may run in any order. They are given out in
// the order listed, so put the longest first.
type Batch struct {
	Tasks []Task
	// Done asks the store whether a task's results are there. It is called
	// before the task is published, when a worker reports success, and when
	// the broker has lost the task. Its error ends the run.
	Done func(ctx context.Context, task Task) (bool, error)
	// Observe, if not nil, hears of progress. Like Done, it is called on the
	// goroutine that called Run.
	Observe func(Event)
}

// An Event is a step in a task's life.
type Event struct {
	Type   EventType
	Task   Task
	Worker string // empty if unknown
	Err    error  // for Retrying
}

// An EventType says what happened. Each task has exactly one Skipped or
// Finished event, and may have any number of the others before it.
type EventType int

// The types of event.
const (
	Skipped  EventType = iota // already done before Run
	Started                   // a worker began it
	Retrying                  // it failed and will be tried again
	Finished                  // the store has its results
)

// pending is a task that is not yet done.
type pending struct {
	Task
	subject  string    // of its order; empty while it has none in the stream
	ticket   string    // of its latest order
	missed   string    // the ticket whose order the last check did not find
	due      time.Time // when to publish it, while it has no order
	failures int       // attempts used up by earlier orders
	worker   string    // that last started its order
}

// stage is the state of one call of Run.
type stage struct {
	*Job
	Batch
	order   []*pending
	open    map[string]*pending // by name
	wake    *time.Timer         // for the earliest order to publish
	wakeAt  time.Time
	alone   int // checks in a row that found no worker
	stalled int // checks in a row that a connected server has refused
}

// Run returns once the store has the results of every task. It ends early with
// a [*TaskError] if a task fails for good, with [ErrNoWorkers], or with the
// cause of ctx; the tasks not yet started are then withdrawn. Each task's span
// is a child of the one in ctx. Calls must not overlap.
func (j *Job) Run(ctx context.Context, batch Batch) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reports := make(chan report)
	stop, err := listen(j.conn, reportSubjects+j.cfg.key(), func(r report) {
		select {
		case reports <- r:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	s := &stage{Job: j, Batch: batch, open: map[string]*pending{}, wake: time.NewTimer(0)}
	defer s.wake.Stop()
	tick := time.NewTicker(j.cfg.Lease / beats)
	defer tick.Stop()
	for err = s.load(ctx); err == nil && len(s.open) > 0; {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case r := <-reports:
			err = s.receive(ctx, r)
		case <-s.wake.C:
			err = s.publishDue(ctx)
		case <-tick.C:
			err = cmp.Or(s.reconcile(ctx), s.checkWorkers())
		}
	}
	if err != nil {
		j.tidy(func(ctx context.Context, stream jetstream.Stream) error {
			return stream.Purge(ctx, jetstream.WithPurgeSubject(orderSubjects(j.queueName())))
		})
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (s *stage) observe(e Event) {
	if s.Observe != nil {
		s.Observe(e)
	}
}

func (s *stage) load(ctx context.Context) error {
	for _, task := range s.Tasks {
		if s.open[task.String()] != nil {
			panic("queue: task " + task.String() + " is listed twice")
		}
		if done, err := s.Done(ctx, task); err != nil {
			return err
		} else if done {
			s.observe(Event{Type: Skipped, Task: task})
			continue
		}
		p := &pending{Task: task}
		s.order = append(s.order, p)
		s.open[task.String()] = p
	}
	return nil
}

// schedule has a new order published for p after delay.
func (s *stage) schedule(p *pending, delay time.Duration) {
	p.subject, p.ticket, p.worker, p.due = "", "", "", time.Now().Add(delay)
	s.wakeBy(p.due)
}

func (s *stage) wakeBy(t time.Time) {
	if s.wakeAt.IsZero() || t.Before(s.wakeAt) {
		s.wakeAt = t
		s.wake.Reset(time.Until(t))
	}
}

func (s *stage) publishDue(ctx context.Context) error {
	s.wakeAt = time.Time{}
	for _, p := range s.order {
		switch {
		case p.subject != "" || s.open[p.String()] == nil:
		case time.Now().Before(p.due):
			s.wakeBy(p.due)
		case !s.conn.nats.IsConnected():
			return nil // reconcile tries again
		default:
			if err := s.publish(ctx, p); err != nil {
				return s.unlessPassing(err)
			}
		}
	}
	return nil
}

func (s *stage) publish(ctx context.Context, p *pending) error {
	s.generation++
	ticket := s.queueName() + "." + strconv.Itoa(s.generation)
	data, err := json.Marshal(order{
		Protocol: protocol, Version: s.cfg.Version, Ticket: ticket, Task: p.Task, Deliveries: s.cfg.MaxAttempts - p.failures,
	})
	if err == nil && int64(len(data)) > s.conn.nats.MaxPayload()/2 {
		err = nats.ErrMaxPayload
	}
	if err != nil {
		return &TaskError{Task: p.Task, Err: Mark(Permanent, err)}
	}
	msg := &nats.Msg{Subject: taskSubjects + ticket, Data: data, Header: nats.Header{}}
	telemetry.Inject(ctx, msg.Header)
	ctx, cancel := s.conn.request(ctx)
	defer cancel()
	if _, err := s.conn.js.PublishMsg(ctx, msg, jetstream.WithMsgID(ticket), jetstream.WithRetryAttempts(0)); err != nil {
		return err
	}
	p.subject, p.ticket, s.stalled = msg.Subject, ticket, 0
	return nil
}

// unlessPassing returns nil for trouble with the broker that may pass, and an
// error once a server that is connected has refused for ten leases.
func (s *stage) unlessPassing(err error) error {
	if ClassOf(err) == Permanent {
		return err
	}
	if s.stalled++; s.stalled > 10*beats {
		return fmt.Errorf("the NATS server does not take tasks: %w", err)
	}
	s.conn.log.Debug("the NATS server did not answer; trying again", "cause", err)
	return nil
}

func (s *stage) receive(ctx context.Context, r report) error {
	p := s.open[r.Task]
	if p == nil {
		return nil
	}
	if r.Outcome == succeeded { // under any ticket: the store decides
		if done, err := s.settle(ctx, p, r.Worker); done || err != nil {
			return err
		}
		r.Outcome, r.Class, r.Error = failed, Retryable, "its results are not in the store; do all processes share "+s.cfg.Store+"?"
	}
	if r.Ticket != p.ticket {
		return nil
	}
	switch r.Outcome {
	case started:
		if r.Delivery > 1 {
			s.retrying(ctx, p, "lease", errors.New("its worker died or stalled"))
		}
		p.worker = r.Worker
		s.observe(Event{Type: Started, Task: p.Task, Worker: r.Worker})
	case returned:
		telemetry.CountRetry(ctx, p.Kind, "returned")
		s.schedule(p, 0)
	case abandoned:
		if done, err := s.settle(ctx, p, ""); done || err != nil {
			return err
		}
		return &TaskError{p.Task, s.cfg.MaxAttempts, Mark(Permanent, fmt.Errorf(
			"its worker died or stalled; it needs about %d MiB, so give workers more memory or use a smaller --tile", p.Memory>>20+1))}
	case failed:
		p.failures += max(1, r.Delivery)
		p.worker = r.Worker
		err := Mark(r.Class, errors.New(r.Error))
		if r.Class != Retryable || p.failures >= s.cfg.MaxAttempts {
			return &TaskError{p.Task, p.failures, err}
		}
		s.retrying(ctx, p, "error", err)
		// 0.1 s at the default lease, doubling up to a whole lease.
		s.schedule(p, s.cfg.Lease>>max(0, 9-p.failures))
	}
	return nil
}

func (s *stage) retrying(ctx context.Context, p *pending, reason string, err error) {
	telemetry.CountRetry(ctx, p.Kind, reason)
	s.conn.log.Warn("trying a task again", "task", p.String(), "worker", p.worker, "cause", err)
	s.observe(Event{Type: Retrying, Task: p.Task, Worker: p.worker, Err: err})
}

// settle finishes p if the store has its results.
func (s *stage) settle(ctx context.Context, p *pending, worker string) (bool, error) {
	done, err := s.Done(ctx, p.Task)
	if err != nil || !done {
		return false, err
	}
	delete(s.open, p.String())
	s.observe(Event{Type: Finished, Task: p.Task, Worker: worker})
	return true, nil
}

// reconcile repairs lost orders and lost reports. An order counts as lost when
// two checks in a row miss it, which leaves time for a report on its way.
func (s *stage) reconcile(ctx context.Context) error {
	if s.conn.nats.IsClosed() {
		return s.conn.closedError()
	}
	if !s.conn.nats.IsConnected() {
		return nil
	}
	queued, err := s.queued(ctx)
	if err != nil {
		return s.unlessPassing(err)
	}
	waiting := false
	for _, p := range s.open {
		switch {
		case p.subject == "":
			waiting = true
		case queued[p.subject] > 0:
		case p.missed != p.ticket:
			p.missed = p.ticket
		default:
			if done, err := s.settle(ctx, p, p.worker); err != nil {
				return err
			} else if !done {
				telemetry.CountRetry(ctx, p.Kind, "broker")
				s.schedule(p, 0)
			}
		}
	}
	if waiting {
		s.wakeBy(time.Now())
	} else {
		s.stalled = 0
	}
	return nil
}

// checkWorkers says so when nobody serves the job, and at last gives up.
func (s *stage) checkWorkers() error {
	c := s.workers.census()
	if c.workers > 0 || len(s.open) == 0 {
		s.alone = 0
		return nil
	}
	advice := cmp.Or(c.refusal, "start `worker --nats URL` on this server")
	if !s.conn.nats.IsConnected() {
		advice = "the NATS server cannot be reached"
	}
	for _, p := range s.order {
		if p.worker != "" && s.open[p.String()] != nil {
			advice += fmt.Sprintf(" (worker %s vanished while running task %s)", p.worker, p)
			break
		}
	}
	s.alone++
	if waited := time.Duration(s.alone) * s.cfg.Lease / beats; s.cfg.WorkerWait > 0 && waited >= s.cfg.WorkerWait {
		return fmt.Errorf("%w for %v: %s", ErrNoWorkers, s.cfg.WorkerWait, advice)
	}
	if s.alone%(2*beats) == 1 {
		s.conn.log.Warn("no workers: "+advice, "tasks", len(s.open))
	}
	return nil
}
