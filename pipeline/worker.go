package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"

	"github.com/tilekrige/tilekrige/arrowio/readings"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// A workspace is one job as a worker sees it.
type workspace struct {
	store store.Store
	open  readings.Opener // of the job's inputs
	// threads is how many a task that can use several may start.
	threads int
	shelf   shelf
}

// storedJob is the job file: the only thing that names files outside the store.
type storedJob struct {
	Version int
	// ID lasts from the job's start to its end, through any resumptions.
	ID          string
	Fingerprint string
	Spec        *job.Spec
}

func handlers() map[string]handler {
	all := map[string]handler{}
	register(all, new(ingestBrief))
	register(all, new(tallyBrief))
	register(all, new(foldBrief))
	register(all, new(sampleBrief))
	register(all, new(fitBrief))
	register(all, new(routeBrief))
	register(all, new(checkBrief))
	register(all, new(solveBrief))
	register(all, new(previewBrief))
	register(all, new(mergeBrief))
	register(all, new(scoreBrief))
	return all
}

// WorkConfig returns the configuration of a worker, with its Version and Open filled in. If any roots are given, the
// worker refuses jobs whose store or inputs lie outside all of them.
func WorkConfig(roots []string) queue.WorkConfig {
	return workConfig(roots, store.Open, runtime.GOMAXPROCS(0))
}

func workConfig(roots []string, openStore func(string) (store.Store, error), threads int) queue.WorkConfig {
	handlers := handlers()
	open := func(ctx context.Context, ref queue.JobRef) (queue.Handler, error) {
		w, err := openWorkspace(ctx, ref, roots, openStore)
		if err != nil {
			return nil, err
		}
		w.threads = threads
		return func(ctx context.Context, t queue.Task) error {
			handle, ok := handlers[t.Kind]
			if !ok {
				return queue.Mark(queue.Permanent, fmt.Errorf("there is no stage %q", t.Kind))
			}
			return handle(ctx, w, t.ID)
		}, nil
	}
	return queue.WorkConfig{Version: job.FormatVersion, Open: open}
}

func openWorkspace(ctx context.Context, ref queue.JobRef, roots []string, openStore func(string) (store.Store, error)) (*workspace, error) {
	allow := func(location string) error {
		if len(roots) > 0 && !slices.ContainsFunc(roots, func(root string) bool { return store.Within(root, location) }) {
			return fmt.Errorf("%s is outside the places that this worker may use", location)
		}
		return nil
	}
	if err := allow(ref.Store); err != nil {
		return nil, err
	}
	st, err := openStore(ref.Store)
	if err != nil {
		return nil, err
	}
	stored, err := readSealed[storedJob](ctx, st, jobFile)
	if err != nil {
		return nil, fmt.Errorf("the job cannot be read; every process must see the same store: %w", err)
	}
	if stored.ID != ref.ID || stored.Version != job.FormatVersion || stored.Spec == nil {
		return nil, errors.New(ref.Store + " holds another job")
	}
	for _, in := range stored.Spec.Inputs.All() {
		if err := allow(in.Location); err != nil {
			return nil, err
		}
	}
	fenced := store.Fenced(st, func(ctx context.Context) error { return stillOpen(ctx, st, ref.ID) })
	return &workspace{store: fenced, open: opener(ctx, stored.Spec.Inputs)}, nil
}

// stillOpen fails once the job has finished or been replaced. The job file can list thousands of inputs, so only its
// head is read, which is where the id is.
func stillOpen(ctx context.Context, st store.Store, id string) error {
	f, err := st.Open(ctx, jobFile)
	if err != nil {
		return reading(jobFile, err)
	}
	defer f.Close()
	head := make([]byte, min(f.Size(), 128))
	if _, err := io.ReadFull(store.Reader(f), head); err != nil {
		return err
	}
	if !bytes.Contains(head, []byte(strconv.Quote(id))) {
		return reading(jobFile, store.ErrCorrupt)
	}
	return nil
}
