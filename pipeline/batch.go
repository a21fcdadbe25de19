package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/telemetry"
)

// An order asks for one task of a brief.
type order struct {
	index int
	cost  problem.Cost
	about string // names the task for people, if its number does not
}

// orders asks for n tasks, with the given costs.
func orders(n int, cost func(index int) problem.Cost) []order {
	all := make([]order, n)
	for i := range all {
		all[i] = order{index: i, cost: cost(i)}
	}
	return all
}

// A batch is tasks that may run together, from any number of briefs.
type batch struct {
	name    string
	entries []*entry
}

// An entry is a task of a batch.
type entry struct {
	order
	task queue.Task
	stem string
	// collect reads the task's receipt into its place.
	collect func(context.Context) (files []store.Info, seconds float64, err error)
	asked   bool
	seconds float64
}

// enlist stores a brief and adds some of its tasks to b. When b has run, the slice that it returns holds their
// receipts, by task number.
func enlist[B any, R any, P brief[B, R]](ctx context.Context, s *session, b *batch, brief P, wanted []order) ([]receipt[R], error) {
	stored, err := publish(ctx, s.store, &envelope[B]{brief.kind(), brief})
	if err != nil {
		return nil, err
	}
	receipts := make([]receipt[R], brief.tasks())
	for _, o := range wanted {
		e := &entry{order: o, stem: taskStem(brief.kind(), string(stored), o.index)}
		e.task = queue.Task{Kind: brief.kind(), ID: taskID(o.index, string(stored)), Memory: int64(o.cost.Bytes)}
		e.collect = func(ctx context.Context) ([]store.Info, float64, error) {
			r, err := readSealed[receipt[R]](ctx, s.store, receiptName(e.stem))
			if err != nil {
				return nil, 0, err
			}
			receipts[o.index] = *r
			return r.Files, r.Seconds, nil
		}
		b.entries = append(b.entries, e)
	}
	return receipts, nil
}

// results returns what the tasks returned.
func results[R any](receipts []receipt[R]) []R {
	all := make([]R, len(receipts))
	for i, r := range receipts {
		all[i] = r.Result
	}
	return all
}

// done reports whether the store has a task's results. Those from before this batch are read in full to check them.
func (s *session) done(ctx context.Context, e *entry) (bool, error) {
	inherited := !e.asked
	e.asked = true
	files, seconds, err := e.collect(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for i := 0; inherited && err == nil && i < len(files); i++ {
		err = store.Verify(ctx, s.store, files[i])
	}
	if isDamage(err) {
		s.Log.Warn("doing a task again", "task", e.task.String(), "cause", err)
		return false, s.store.Remove(ctx, receiptName(e.stem))
	}
	e.seconds = seconds
	return err == nil, err
}

// run returns when the store has the results of every task of b. It gives out the longest first.
func (s *session) run(ctx context.Context, b *batch) (err error) {
	if len(b.entries) == 0 {
		return nil
	}
	ctx, end := telemetry.Start(ctx, b.name, attribute.Int("tilekrige.tasks", len(b.entries)))
	defer func() { end(err) }()
	slices.SortStableFunc(b.entries, func(x, y *entry) int { return cmp.Compare(y.cost.Seconds, x.cost.Seconds) })
	tasks, entries, seconds := make([]queue.Task, len(b.entries)), map[string]*entry{}, 0.0
	for i, e := range b.entries {
		tasks[i], entries[e.task.ID] = e.task, e
		seconds += e.cost.Seconds
	}
	began, record := time.Now(), job.Stage{Name: b.name, Tasks: len(tasks)}
	meter := s.Progress.Begin(b.name, len(tasks), seconds)
	err = s.queue.Run(ctx, queue.Batch{
		Tasks: tasks,
		Done:  func(ctx context.Context, t queue.Task) (bool, error) { return s.done(ctx, entries[t.ID]) },
		Observe: func(event queue.Event) {
			switch e := entries[event.Task.ID]; event.Type {
			case queue.Skipped:
				record.Reused++
				meter.Skip(e.cost.Seconds)
			case queue.Retrying:
				record.Retries++
			case queue.Finished:
				record.TaskSeconds += e.seconds
				meter.Advance(e.cost.Seconds)
			}
		},
	})
	meter.End(err == nil)
	record.Seconds = time.Since(began).Seconds()
	s.stages = job.AddStage(s.stages, record)
	if failure, ok := errors.AsType[*queue.TaskError](err); ok {
		return explain(failure, entries[failure.Task.ID].about)
	}
	return err
}

// explain says what a task that failed was about. A fault in the input needs no more than its own message.
func explain(failure *queue.TaskError, about string) error {
	var err error = failure
	if queue.ClassOf(failure) == queue.BadInput {
		err = failure.Err
	}
	if about == "" {
		return err
	}
	return fmt.Errorf("%s: %w", about, err)
}

// runStage runs some tasks of one brief as a batch of their own.
func runStage[B any, R any, P brief[B, R]](ctx context.Context, s *session, brief P, wanted []order) ([]receipt[R], error) {
	b := &batch{name: brief.kind()}
	receipts, err := enlist(ctx, s, b, brief, wanted)
	if err != nil {
		return nil, err
	}
	return receipts, s.run(ctx, b)
}
