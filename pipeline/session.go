package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/progress"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
	"github.com/tilekrige/tilekrige/telemetry"
)

// The commands that run jobs.
const (
	commandRun      = "run"
	commandFit      = "fit"
	commandPlan     = "plan"
	commandValidate = "validate"
)

const (
	// DefaultMaxRows is the most rows that a map may have unless [Options.MaxRows] says otherwise.
	DefaultMaxRows = 1e10
	// maxRepairs is how often one coordinator goes back to make damaged work files again.
	maxRepairs = 3
)

// Options say how a job is carried out. Its result depends on none of them, except that less than 3 GiB of Memory
// can make the tiles smaller. The zero value runs it quietly in this process.
type Options struct {
	// NATS names the server whose workers do the tasks. With no URL, this process does them.
	NATS queue.Options
	// Retries sets leases and attempts. Its JobRef is ignored.
	Retries queue.JobConfig
	// Slots is how many tasks this process runs at once. The default is GOMAXPROCS.
	Slots int
	// Memory is the bytes that a process may use, and TaskMemory its share for tasks. The defaults are 4 and 3 GiB.
	Memory, TaskMemory int64
	// Overwrite allows the job to replace another in its store.
	Overwrite bool
	// MaxRows refuses larger maps.
	MaxRows float64
	// Build is the version to put in the manifest.
	Build    string
	Log      *slog.Logger
	Progress *progress.Display
	// OpenStore stands in for [store.Open].
	OpenStore func(location string) (store.Store, error)
}

func (o Options) withDefaults() Options {
	o.Memory, o.MaxRows = cmp.Or(o.Memory, 4<<30), cmp.Or(o.MaxRows, DefaultMaxRows)
	o.Slots, o.TaskMemory = cmp.Or(o.Slots, runtime.GOMAXPROCS(0)), cmp.Or(o.TaskMemory, o.Memory/4*3)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.NATS.Logger, o.Progress = cmp.Or(o.NATS.Logger, o.Log), cmp.Or(o.Progress, progress.Lines(o.Log))
	if o.OpenStore == nil {
		o.OpenStore = store.Open
	}
	return o
}

// A session is one coordinator's hold on one job.
type session struct {
	Options
	spec        *job.Spec
	fingerprint string
	layout      *readings.Layout // of the readings
	store       store.Store
	queue       *queue.Job
	stages      []job.Stage
	// finished is the manifest, if the store holds this very job, complete.
	finished *job.Manifest
	// tentative is set while a job begun here has not passed every check of its input.
	tentative bool
}

// conduct carries out a job. stages may be called again after damage is found, and is not called if the job turns out
// to be finished already.
func conduct(ctx context.Context, command string, r Request, o Options, stages func(context.Context, *session) error) (s *session, err error) {
	ctx, end := telemetry.Start(ctx, command)
	defer func() { end(err) }()
	s = &session{Options: o.withDefaults()}
	resumable := r.Out != ""
	if !resumable {
		if o.NATS.URL != "" {
			return nil, badInput("--nats needs a place for work files that the workers can reach too: give --work")
		}
		if r.Out, err = os.MkdirTemp("", "tilekrige-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(r.Out)
	}
	if err := s.prepare(ctx, command, r); err != nil {
		return nil, err
	}
	// The first look is before the lock, which would leave its mark on a directory that is not ours.
	if _, err := s.examine(ctx); err != nil {
		return nil, err
	}
	held, release, err := s.store.Lock(ctx)
	if errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("%w: wait for it to end, or stop it", err)
	} else if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	id, err := s.claim(held)
	if err != nil {
		return nil, err
	}
	if s.finished == nil {
		err = s.serve(held, id, stages)
	}
	if err == nil || (queue.ClassOf(err) == queue.BadInput && s.tentative) {
		// Bad input leaves no job behind, so that the corrected command is not refused as another run.
		err = errors.Join(err, s.removeWork(held))
	} else if resumable && ctx.Err() != nil {
		s.Log.Info("the work so far is kept; repeat the command to resume it")
	}
	return s, err
}

// prepare finds the job's files and settles how the readings are written. It changes nothing.
func (s *session) prepare(ctx context.Context, command string, r Request) (err error) {
	if s.store, err = s.OpenStore(r.Out); err != nil {
		return userFault(err)
	}
	if s.spec, err = r.spec(ctx, command, s.store.Location(), s.Log); err != nil {
		return err
	}
	text, err := json.Marshal(s.spec)
	if err != nil {
		return userFault(err)
	}
	s.fingerprint = digest(text)
	s.layout, err = inspect(ctx, s.spec, s.spec.Inputs.Readings, s.spec.Settings.Read)
	return err
}

// serve puts the job on the queue for as long as its stages take.
func (s *session) serve(ctx context.Context, id string, stages func(context.Context, *session) error) (err error) {
	conn, err := queue.Connect(ctx, s.NATS)
	if err != nil {
		return err
	}
	defer conn.Close()
	if s.NATS.URL == "" {
		config := workConfig(nil, s.OpenStore, s.Slots)
		config.Slots, config.Memory = s.Slots, s.TaskMemory
		var stop context.CancelCauseFunc
		var working sync.WaitGroup
		ctx, stop = context.WithCancelCause(ctx)
		working.Go(func() { stop(conn.Work(ctx, config)) })
		defer working.Wait()
		defer stop(nil)
	}
	config := s.Retries
	config.JobRef = queue.JobRef{ID: id, Store: s.store.Location(), Version: job.FormatVersion}
	if s.queue, err = conn.Submit(ctx, config); err != nil {
		return err
	}
	defer func() { s.queue.Close(err) }()
	for repairs := 0; ; repairs++ {
		if err = stages(ctx, s); queue.ClassOf(err) != queue.Corrupt || repairs == maxRepairs {
			return err
		}
		s.Log.Warn("a work file is damaged or gone; checking the others and making it again", "cause", err)
		if err := s.writeJob(ctx, id); err != nil {
			return err
		}
	}
}
