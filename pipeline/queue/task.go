// Package queue carries tasks from coordinators to workers over NATS JetStream.
//
// The store is the truth and the queue only carries the work. A task may run
// more than once, so it must write its results atomically; a coordinator asks
// the store whether a task is done, and publishes again whatever the broker
// has lost.
//
// A coordinator [Conn.Submit]s a job and [Job.Run]s each stage's tasks. It
// announces the job every few seconds. Each worker in [Conn.Work] answers that
// it serves or refuses the job, and pulls the tasks of those it serves.
//
// One message is one try. A worker always removes it and reports how the try
// ended, and the coordinator decides whether to publish another. So JetStream
// redelivers only when a lease runs out, and a message's delivery count is the
// number of workers that died or stalled holding it.
package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// A Task is one unit of a job's work.
type Task struct {
	Kind string `json:"kind"` // the stage, such as "solve"
	ID   string `json:"id"`   // unique within its kind
	// Payload is for a few small fields. Anything else belongs in the store.
	Payload json.RawMessage `json:"payload,omitempty"`
	// Memory estimates the task's peak, in bytes.
	Memory int64 `json:"memory,omitempty"`
}

// String names the task for people.
func (t Task) String() string { return t.Kind + " " + t.ID }

// A JobRef tells a worker where to find a job.
type JobRef struct {
	ID    string `json:"id"`    // the same each time the job is resumed
	Store string `json:"store"` // location of the store that holds it
	// Version is that of the job's files and payloads. A worker of another
	// version refuses the job.
	Version int `json:"version"`
}

// A Handler carries out one task. Calls may be concurrent. It should return
// soon after ctx ends. Its errors are retried unless they are [Mark]ed.
type Handler func(ctx context.Context, task Task) error

// A Class says what a failure calls for.
type Class string

// Every class but Retryable ends [Job.Run] at once.
const (
	Retryable Class = "retryable" // may pass on another try
	Permanent Class = "permanent" // would fail the same way again
	BadInput  Class = "bad-input" // permanent, and for the user to put right
	Corrupt   Class = "corrupt"   // an earlier task's result is damaged or gone
)

// Mark gives err a class, which travels with it to the coordinator. It returns
// nil if err is nil.
func Mark(class Class, err error) error {
	if err == nil {
		return nil
	}
	return &markedError{class, err}
}

// ClassOf returns the class of a marked error or of a [TaskError], and
// Retryable for any other.
func ClassOf(err error) Class {
	if marked, ok := errors.AsType[*markedError](err); ok {
		return marked.class
	}
	return Retryable
}

type markedError struct {
	class Class
	error
}

func (e *markedError) Unwrap() error { return e.error }

// A TaskError is the failure that ended [Job.Run].
type TaskError struct {
	Task     Task
	Attempts int
	// Err has the text and class of the last attempt's error.
	Err error
}

func (e *TaskError) Error() string {
	switch {
	case ClassOf(e.Err) == BadInput:
		return e.Err.Error() // it names the user's file, which says more than the task
	case e.Attempts > 1:
		return fmt.Sprintf("task %s failed %d times: %v", e.Task, e.Attempts, e.Err)
	}
	return fmt.Sprintf("task %s failed: %v", e.Task, e.Err)
}

func (e *TaskError) Unwrap() error { return e.Err }
