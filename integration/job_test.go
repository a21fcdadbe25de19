package integration

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// input is a directory of two files: 60 stations in a square of 100 km, over 12 days.
var input = sync.OnceValue(func() string {
	dir, rng := filepath.Join(scratch, "in"), rand.New(rand.NewPCG(1, 2))
	if err := os.Mkdir(dir, 0o777); err != nil {
		panic(err)
	}
	for _, name := range []string{"a.csv", "b.csv"} {
		file := must(os.Create(filepath.Join(dir, name)))
		fmt.Fprintln(file, "time,x,y,value")
		for range 30 {
			x, y := 1e5*rng.Float64(), 1e5*rng.Float64()
			for day := range 12 {
				value := math.Sin(x/2e4+float64(day)/3) + math.Cos(y/3e4-float64(day)/5) + 0.1*rng.NormFloat64()
				fmt.Fprintf(file, "%s,%.0f,%.0f,%.3f\n", time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), x, y, value)
			}
		}
		file.Close()
	}
	return dir
})

// These make a small map of several tiles.
const cell, tile = "2km", "40km"

// fitArgs is the command of the whole job, fit included.
func fitArgs(out string) []string {
	return []string{"run", "--in", input(), "--out", out, "--cell", cell, "--tile", tile}
}

// runArgs is the same job with its model given, which is quicker.
func runArgs(t *testing.T, out string) []string {
	return append(fitArgs(out), "--model", filepath.Join(cleanRun(t), job.ModelFile))
}

var clean struct {
	sync.Mutex
	done bool
}

// cleanRun returns the directory of a local run of the job with no faults.
func cleanRun(t *testing.T) string {
	t.Helper()
	clean.Lock()
	defer clean.Unlock()
	out := filepath.Join(scratch, "clean")
	if !clean.done {
		testbed.Start(t, nil, binary(t, "coordinator"), fitArgs(out)...).Expect(0)
		clean.done = true
	}
	return out
}

// contents returns every file of a store.
func contents(t *testing.T, location string) map[string][]byte {
	s, files := must(store.Open(location)), map[string][]byte{}
	for _, e := range must(s.List(t.Context(), ".")) {
		files[e.Name] = must(store.ReadFile(t.Context(), s, e.Name))
	}
	return files
}

func manifest(t *testing.T, location string) *job.Manifest {
	return must(job.ParseManifest(must(store.ReadFile(t.Context(), must(store.Open(location)), job.ManifestFile))))
}

// wantClean checks that a store has the files of the clean run and no others,
// with the same bytes in its predictions and model, and the same count of rows.
func wantClean(t *testing.T, location string) {
	t.Helper()
	wantSame(t, location, cleanRun(t))
}

func wantSame(t *testing.T, location, reference string) {
	t.Helper()
	got, want := contents(t, location), contents(t, reference)
	if names, wanted := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(names, wanted) {
		t.Fatalf("the run left %q, want %q", names, wanted)
	}
	for name := range want {
		if (isPrediction(name) || name == job.ModelFile) && !bytes.Equal(got[name], want[name]) {
			t.Errorf("%s differs from that of a clean run", name)
		}
	}
	m, w := manifest(t, location), manifest(t, reference)
	if m.Output.Rows != w.Output.Rows || m.Readings.Used != w.Readings.Used || w.Output.Rows == 0 || len(w.Tiles) < 4 {
		t.Errorf("%d rows from %d readings, want %d from %d, in several tiles", m.Output.Rows, m.Readings.Used, w.Output.Rows, w.Readings.Used)
	}
}

func isPrediction(name string) bool { return strings.HasPrefix(name, job.PredictionsDir+"/") }

// wantUnfinished checks that a run has no manifest, and no partial predictions.
func wantUnfinished(t *testing.T, dir string) {
	t.Helper()
	if exists(filepath.Join(dir, job.ManifestFile)) {
		t.Error("an unfinished run has a manifest")
	}
	wantWholePredictions(t, dir, cleanRun(t))
}

// wantWholePredictions looks at the directory itself, as a user's reader would.
func wantWholePredictions(t *testing.T, dir, reference string) {
	t.Helper()
	for _, path := range must(filepath.Glob(filepath.Join(dir, job.PredictionsDir, "*"))) {
		got, err := os.ReadFile(path)
		want, _ := os.ReadFile(filepath.Join(reference, must(filepath.Rel(dir, path))))
		if err == nil && (len(want) == 0 || !bytes.Equal(got, want)) {
			t.Errorf("a reader would meet the partial file %s", path)
		}
	}
}

// stage returns the manifest's record of one stage.
func stage(t *testing.T, location, name string) job.Stage {
	stages := manifest(t, location).Stages
	return stages[slices.IndexFunc(stages, func(s job.Stage) bool { return s.Name == name })]
}
