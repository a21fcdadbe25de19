package integration

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/pipeline"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/queue"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

var errInjected = errors.New("injected fault")

// A fault fails one operation, counting from 1 over all the stores it opens.
type fault struct {
	nth   int64
	count atomic.Int64
	hit   atomic.Value // the operation that failed
}

func (f *fault) strike(op, name string) error {
	if f.count.Add(1) != f.nth {
		return nil
	}
	f.hit.Store(op + " " + name)
	return fmt.Errorf("%s %s: %w", op, name, errInjected)
}

func (f *fault) open(location string) (store.Store, error) {
	s, err := store.Open(location)
	return faultyStore{s, f}, err
}

type faultyStore struct {
	store.Store
	*fault
}

func (s faultyStore) Create(ctx context.Context, name string) (store.Writer, error) {
	if err := s.strike("create", name); err != nil {
		return nil, err
	}
	w, err := s.Store.Create(ctx, name)
	return &faultyWriter{Writer: w, fault: s.fault, name: name}, err
}

func (s faultyStore) Open(ctx context.Context, name string) (store.File, error) {
	if err := s.strike("open", name); err != nil {
		return nil, err
	}
	f, err := s.Store.Open(ctx, name)
	return faultyFile{f, s.fault, name}, err
}

func (s faultyStore) List(ctx context.Context, dir string) ([]store.Entry, error) {
	if err := s.strike("list", dir); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, dir)
}

func (s faultyStore) Remove(ctx context.Context, name string) error {
	if err := s.strike("remove", name); err != nil {
		return err
	}
	return s.Store.Remove(ctx, name)
}

func (s faultyStore) RemoveAll(ctx context.Context, dir string) error {
	if err := s.strike("remove", dir); err != nil {
		return err
	}
	return s.Store.RemoveAll(ctx, dir)
}

func (s faultyStore) Lock(ctx context.Context) (context.Context, func() error, error) {
	if err := s.strike("lock", "."); err != nil {
		return nil, nil, err
	}
	return s.Store.Lock(ctx)
}

// A faultyWriter can fail its 1st, 2nd, 4th, 8th... write. Unlike a real one it
// forgets the failure, so a caller that drops an error commits a bad file.
type faultyWriter struct {
	store.Writer
	*fault
	name   string
	writes int
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	if w.writes++; w.writes&(w.writes-1) == 0 {
		if err := w.strike("write", w.name); err != nil {
			return 0, err
		}
	}
	return w.Writer.Write(p)
}

func (w *faultyWriter) Commit() (store.Info, error) {
	if err := w.strike("commit", w.name); err != nil {
		w.Abort()
		return store.Info{}, err
	}
	return w.Writer.Commit()
}

type faultyFile struct {
	store.File
	*fault
	name string
}

func (f faultyFile) ReadAt(p []byte, off int64) (int, error) {
	if err := f.strike("read", f.name); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, off)
}

// coarseModel costs next to nothing to solve, which suits hundreds of runs.
const coarseModel = `{
	"format_version": 1, "coordinates": "metres", "trend": {"mean": 0}, "noise_sd": 0.1,
	"scales": [{"name": "regional", "range": "80km", "lattice": {"x0": 0, "y0": 0, "dx": 20000, "dy": 20000}}],
	"processes": [{"name": "weather", "time_scale": "3d", "site_sd": 0.05, "scale_sd": [1]}]
}`

func TestEachFileOperationFailsInTurn(t *testing.T) {
	t.Parallel()
	request := pipeline.Request{In: []string{input()}, Model: testbed.WriteFile(t, "coarse.json", coarseModel), Out: t.TempDir()}
	check(t, errors.Join(request.Cell.UnmarshalText([]byte("20km")), request.Tile.UnmarshalText([]byte("60km"))))
	counter := new(fault)
	must(pipeline.Run(t.Context(), request, pipeline.Options{OpenStore: counter.open, Slots: 1}))
	t.Logf("a run has %d operations", counter.count.Load())
	// The runs mostly wait for the disk to sync, so several go at once.
	var runs errgroup.Group
	runs.SetLimit(8)
	for n := range counter.count.Load() {
		runs.Go(func() error {
			t.Run(fmt.Sprint(n+1), func(t *testing.T) { failOnce(t, request, &fault{nth: n + 1}) })
			return nil
		})
	}
	check(t, runs.Wait())
}

// failOnce repeats a finished request elsewhere, with a fault and then without.
func failOnce(t *testing.T, r pipeline.Request, f *fault) {
	reference := r.Out
	r.Out = t.TempDir()
	_, err := pipeline.Run(t.Context(), r, pipeline.Options{OpenStore: f.open, Slots: 1, Retries: queue.JobConfig{MaxAttempts: 1}})
	op, _ := f.hit.Load().(string)
	t.Logf("failing %s gives: %v", op, err)
	// Only the removal of work files, which begins with a listing, follows the manifest.
	tidying := strings.HasPrefix(op, "remove work") || strings.HasPrefix(op, "list")
	switch {
	case op == "":
		t.Error("the fault did not strike")
	case err == nil: // it was tried again
		wantSame(t, r.Out, reference)
	case !strings.Contains(err.Error(), errInjected.Error()) || queue.ClassOf(err) == queue.BadInput:
		t.Error("the error hides its cause or blames the user")
	case exists(filepath.Join(r.Out, job.ManifestFile)) && !tidying:
		t.Error("a failed run has a manifest")
	}
	wantWholePredictions(t, r.Out, reference)
	_, err = pipeline.Run(t.Context(), r, pipeline.Options{Slots: 1})
	check(t, err)
	wantSame(t, r.Out, reference)
}
