package pipeline

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// A brief is what all the tasks of one stage are told. It is a *B, and R is the small result that each returns.
type brief[B, R any] interface {
	*B
	// kind names the stage.
	kind() string
	// tasks returns how many tasks there may be. They are numbered from zero.
	tasks() int
	// do carries out one of them.
	do(ctx context.Context, t *task) (R, error)
}

// A task is one numbered unit of a stage, with the files that it has written so far.
type task struct {
	*workspace
	index int
	stem  string // of its files' names
	files []store.Info
}

// taskID names a task on the queue.
func taskID(index int, briefDigest string) string { return strconv.Itoa(index) + "@" + briefDigest }

func taskStem(kind, briefDigest string, index int) string {
	return fmt.Sprintf("%s/%s-%s-%d", workDir, kind, briefDigest, index)
}

func receiptName(stem string) string { return stem + ".receipt" }

// A receipt proves that a task is done.
type receipt[R any] struct {
	Files   []store.Info
	Seconds float64
	Result  R
}

// write commits one of the task's files, and lists it in the receipt.
func (t *task) write(ctx context.Context, name string, fill func(io.Writer) error) (store.Info, error) {
	info, err := store.Write(ctx, t.store, name, fill)
	t.files = append(t.files, info)
	return info, err
}

// A handler carries out the task with the given id.
type handler func(ctx context.Context, w *workspace, id string) error

// register adds the handler of the stage whose briefs are like example.
func register[B any, R any, P brief[B, R]](handlers map[string]handler, example P) {
	kind := example.kind()
	handlers[kind] = func(ctx context.Context, w *workspace, id string) error {
		number, briefDigest, _ := strings.Cut(id, "@")
		index, err := strconv.Atoi(number)
		if err != nil || !taskName.MatchString(id) {
			return queue.Mark(queue.Permanent, fmt.Errorf("%q is not the id of a task", id))
		}
		b, err := document[envelope[B]](briefDigest).load(ctx, w)
		if err != nil {
			return err
		}
		if b.Kind != kind || index >= P(b.Brief).tasks() {
			return queue.Mark(queue.Permanent, fmt.Errorf("the job has no %s task %s", kind, id))
		}
		t, began := &task{workspace: w, index: index, stem: taskStem(kind, briefDigest, index)}, time.Now()
		result, err := P(b.Brief).do(ctx, t)
		if err != nil {
			return err
		}
		return writeSealed(ctx, w.store, receiptName(t.stem), &receipt[R]{t.files, time.Since(began).Seconds(), result})
	}
}

// An envelope is a brief as it is stored.
type envelope[B any] struct {
	Kind  string
	Brief *B
}
