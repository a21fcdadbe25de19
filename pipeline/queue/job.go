package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Defaults and limits of [JobConfig].
const (
	DefaultLease       = 30 * time.Second
	MinLease           = 100 * time.Millisecond
	DefaultMaxAttempts = 5
)

// beats is how many signs of life each side gives within a lease.
const beats = 6

// litterAge is how long the server keeps the orders and the consumer of a
// coordinator that was killed. A live one replaces what expires.
const litterAge = 24 * time.Hour

// JobConfig describes a job to [Conn.Submit].
type JobConfig struct {
	JobRef
	// Lease is how long a worker may be silent before its task goes to
	// another. Tasks may run for any time. The default is [DefaultLease].
	Lease time.Duration
	// MaxAttempts is how often a task may fail or lose its worker before the
	// run ends. The default is [DefaultMaxAttempts].
	MaxAttempts int
	// WorkerWait is how long tasks may wait with no worker before the run ends
	// with [ErrNoWorkers]. Zero means for ever. It is logged in any case.
	WorkerWait time.Duration
}

// A Job is a coordinator's end of the queue.
type Job struct {
	conn    *Conn
	cfg     JobConfig
	run     string
	workers roster
	stop    func()

	generation int // orders published so far

	mu       sync.Mutex
	consumer string
}

// Submit announces a job until it is closed, and drops whatever an earlier
// coordinator of the same job left in the queue. Hold the store's lock, and
// store what workers need to open the job, before calling it.
func (c *Conn) Submit(ctx context.Context, cfg JobConfig) (*Job, error) {
	cfg.Lease = cmp.Or(cfg.Lease, DefaultLease)
	cfg.MaxAttempts = cmp.Or(cfg.MaxAttempts, DefaultMaxAttempts)
	if cfg.Lease < MinLease || cfg.MaxAttempts < 1 {
		return nil, fmt.Errorf("the lease must be at least %v, and attempts at least 1", MinLease)
	}
	j := &Job{conn: c, cfg: cfg, run: rand.Text(), workers: roster{seen: map[string]sighting{}}}
	if err := j.firstQueue(ctx); err != nil {
		return nil, err
	}
	stopAnswers, err := listen(c, answerSubjects+cfg.key(), j.workers.record)
	if err != nil {
		return nil, err
	}
	hellos := make(chan *nats.Msg, 4096)
	sub, err := c.nats.ChanSubscribe(helloSubject, hellos)
	if err != nil {
		stopAnswers()
		return nil, fmt.Errorf("subscribe to %s: %w", helloSubject, err)
	}
	quit := make(chan struct{})
	var beacon sync.WaitGroup
	beacon.Go(func() { j.keepAnnouncing(hellos, quit) })
	j.stop = sync.OnceFunc(func() {
		_ = sub.Unsubscribe() // fails only once the connection is closed
		stopAnswers()
		close(quit)
		beacon.Wait()
	})
	return j, nil
}

// firstQueue outlasts a restart of the server, but not a server that refuses.
func (j *Job) firstQueue(ctx context.Context) error {
	for {
		reconnects := j.conn.nats.Stats().Reconnects
		err := j.newQueue(ctx)
		if err == nil {
			return nil
		}
		if j.conn.nats.IsClosed() {
			return j.conn.closedError()
		}
		if j.conn.nats.IsConnected() && j.conn.nats.Stats().Reconnects == reconnects && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("set up the queue (the NATS server needs JetStream: start it with -js): %w", err)
		}
		if !pause(ctx, reconnectWait) {
			return ctx.Err()
		}
	}
}

// newQueue gives the job an empty queue under a new name, so that a late
// acknowledgement from before cannot remove a new order.
func (j *Job) newQueue(ctx context.Context) error {
	ctx, cancel := j.conn.request(ctx)
	defer cancel()
	stream, err := j.conn.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:      streamName,
		Subjects:  []string{taskSubjects + ">"},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.MemoryStorage,
		MaxAge:    litterAge,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // an operator's own settings stand
		stream, err = j.conn.js.Stream(ctx, streamName)
	}
	if err != nil {
		return err
	}
	names := stream.ConsumerNames(ctx)
	for name := range names.Name() {
		if strings.HasPrefix(name, j.cfg.key()) {
			err = cmp.Or(err, dropQueue(ctx, stream, name))
		}
	}
	if err := cmp.Or(err, names.Err()); err != nil {
		return err
	}
	name := j.cfg.key() + "-" + rand.Text()[:10]
	_, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:           name,
		FilterSubject:     orderSubjects(name),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           j.cfg.Lease,
		MaxDeliver:        -1, // workers count: the server would hide an exhausted order
		MaxAckPending:     -1,
		MaxWaiting:        1 << 16,
		InactiveThreshold: litterAge,
	})
	if err == nil {
		j.mu.Lock()
		j.consumer = name
		j.mu.Unlock()
	}
	return err
}

func orderSubjects(consumer string) string { return taskSubjects + consumer + ".*" }

func dropQueue(ctx context.Context, stream jetstream.Stream, consumer string) error {
	if err := stream.Purge(ctx, jetstream.WithPurgeSubject(orderSubjects(consumer))); err != nil {
		return err
	}
	return stream.DeleteConsumer(ctx, consumer)
}

func (j *Job) queueName() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.consumer
}

// queued returns the subjects of the orders that are waiting or running. If
// the server has lost the queue, it makes a new and empty one.
func (j *Job) queued(ctx context.Context) (map[string]uint64, error) {
	ctx, cancel := j.conn.request(ctx)
	defer cancel()
	name := j.queueName()
	stream, err := j.conn.js.Stream(ctx, streamName)
	if err == nil {
		_, err = stream.Consumer(ctx, name)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
		if err = j.newQueue(ctx); err == nil {
			j.conn.log.Warn("the NATS server lost the queue; publishing the unfinished tasks again")
			j.announce(jobRunning)
		}
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(orderSubjects(name)))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

func (j *Job) keepAnnouncing(hellos <-chan *nats.Msg, quit <-chan struct{}) {
	tick := time.NewTicker(j.cfg.Lease / beats)
	defer tick.Stop()
	for {
		if j.conn.nats.IsConnected() {
			j.announce(jobRunning)
		}
		select {
		case <-quit:
			return
		case <-tick.C:
			j.workers.beat()
		case <-hellos:
			for range len(hellos) { // one announcement serves them all
				<-hellos
			}
		}
	}
}

func (j *Job) announce(state jobState) {
	send(j.conn, announceSubject, announcement{
		Protocol: protocol, Job: j.cfg.JobRef, Run: j.run, Consumer: j.queueName(), Lease: j.cfg.Lease, State: state,
	})
}

// Workers returns how many workers serve the job now, and their slots in all.
func (j *Job) Workers() (workers, slots int) {
	c := j.workers.census()
	return c.workers, c.slots
}

// Close withdraws the job, and has workers stop its tasks. result is nil if the
// job is complete, and matches [context.Canceled] if it was interrupted, in
// which case workers wait for it to be resumed.
func (j *Job) Close(result error) {
	j.stop()
	switch {
	case result == nil:
		j.announce(jobComplete)
	case errors.Is(result, context.Canceled):
		j.announce(jobInterrupted)
	default:
		j.announce(jobFailed)
	}
	j.tidy(func(ctx context.Context, stream jetstream.Stream) error { return dropQueue(ctx, stream, j.queueName()) })
}

// tidy runs op briefly. It may fail, since litter expires.
func (j *Job) tidy(op func(context.Context, jetstream.Stream) error) {
	if !j.conn.nats.IsConnected() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if stream, err := j.conn.js.Stream(ctx, streamName); err == nil {
		_ = op(ctx, stream)
	}
}
