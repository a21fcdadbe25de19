package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/internal/oracle"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/spde"
)

const day = 86400

func newField(t testing.TB, m *model.Model, box partition.Box, seed uint64) *Field {
	t.Helper()
	f, err := New(m, box, seed)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// errorsInSDs draws the problem's readings and targets from its model, and returns the errors of kriging.
func errorsInSDs(t *testing.T, p *problem.Problem) []float64 {
	f, r := newField(t, p.Model, p.Fine, p.Seed), rand.New(rand.NewPCG(p.Seed, 99))
	var truth []float64
	atSites, atPlaces := make([]float64, len(p.Sites)), make([]float64, len(p.Targets.Places))
	for step, s := range p.Steps {
		f.Sample(s.Time, p.Sites, atSites)
		for i, reading := range p.Readings {
			if int(reading.Step) == step {
				p.Values.Set(i, 0, atSites[reading.Place]+math.Sqrt(p.Noise[i])*r.NormFloat64())
			}
		}
		if slices.Contains(p.Targets.Steps, int32(step)) {
			f.Sample(s.Time, p.Targets.Places, atPlaces)
			truth = append(truth, atPlaces...)
		}
	}
	want := oracle.Solve(p)
	for i := range truth {
		truth[i] = (truth[i] - want.Mean[0][i]) / math.Sqrt(want.Variance[i])
	}
	return truth
}

func TestKrigingCoversTheDraws(t *testing.T) {
	var covered, count float64
	for seed := range uint64(180) {
		o := oracle.Options{
			Space:  []partition.Space{partition.Plane, partition.Sphere}[seed%2],
			Layout: []partition.Layout{partition.Stations, partition.Gridded, partition.Stations}[seed%3],
			Sites:  30, Steps: 6, Places: 40, Columns: 1,
		}
		for _, z := range errorsInSDs(t, oracle.Random(seed, o)) {
			if count++; math.Abs(z) < 1.96 {
				covered++
			}
		}
	}
	if share := covered / count; share < 0.94 || share > 0.96 {
		t.Errorf("95%% intervals cover %.3f", share)
	}
}

// gridModel has one process on a grid of unit cells, with a scale for each range.
func gridModel(ranges ...float64) *model.Model {
	m := &model.Model{Space: partition.Plane, Layout: partition.Gridded, Sites: model.Lattice{DX: 1, DY: 1}, Processes: []model.Process{{TimeScale: day}}}
	for _, r := range ranges {
		step := max(1, math.Round(r/12))
		m.Scales = append(m.Scales, model.Scale{Range: partition.Length(r), Order: 2, Lattice: model.Lattice{DX: step, DY: step}})
		m.Processes[0].SD = append(m.Processes[0].SD, 1)
	}
	return m
}

func sampleGrid(f *Field, time int64, g partition.Grid, dst []float64) {
	row := make([]partition.Point, g.NX)
	for j := range g.NY {
		for i := range row {
			row[i] = g.At(i, j)
		}
		f.Sample(time, row, dst[j*g.NX:][:g.NX])
	}
}

func meanProduct(a, b []float64) float64 {
	sum := 0.0
	for i, v := range b {
		sum += a[i] * v
	}
	return sum / float64(len(b))
}

func TestPatchesKeepTheCovarianceAndShowNoSeam(t *testing.T) {
	m, g := gridModel(6), partition.Grid{X0: -300, Y0: 7, DX: 1, DY: 1, NX: 800, NY: 790}
	f := newField(t, m, g.Box(), 1)
	if bands := len(f.scales[0].bands); bands != 3 {
		t.Fatalf("%d bands", bands)
	}
	first, second := make([]float64, g.NX*g.NY), make([]float64, g.NX*g.NY)
	sampleGrid(f, 0, g, first)
	sampleGrid(f, day*partition.Second, g, second)
	lags := spde.Stationary(m.Scales[0], 1, 1, 7, 7)
	for lag := range 7 {
		for _, stride := range []int{1, g.NX} {
			if got, want := meanProduct(first, first[lag*stride:]), lags.At(lag, 0)/lags.At(0, 0); math.Abs(got-want) > 0.025 {
				t.Errorf("lag %d, stride %d: covariance %.3f, want %.3f", lag, stride, got, want)
			}
		}
	}
	if got := meanProduct(first, second); math.Abs(got-math.Exp(-1)) > 0.025 {
		t.Errorf("covariance %.3f after one time scale", got)
	}
	for j := range g.NY - 1 {
		south, north := first[j*g.NX:][:g.NX], first[(j+1)*g.NX:][:g.NX]
		jump := meanProduct(south, south) + meanProduct(north, north) - 2*meanProduct(south, north)
		if want := 2 - 2*lags.At(1, 0)/lags.At(0, 0); math.Abs(jump/want-1) > 0.3 {
			t.Errorf("rows %d and %d differ by %.3f in mean square, want %.3f", j, j+1, jump, want)
		}
	}
}

func TestWholeSphereIsAlikeEverywhere(t *testing.T) {
	for _, cell := range []float64{2, 0.36} {
		_, perY := partition.Sphere.Metres(0)
		m := &model.Model{
			Space: partition.Sphere, Layout: partition.Stations, Sites: model.Lattice{DX: 1e-4, DY: 1e-4},
			Scales:    []model.Scale{{Range: partition.Length(8 * cell * perY), Order: 2, Lattice: model.Lattice{DX: cell, DY: cell}}},
			Processes: []model.Process{{SD: []float64{1}}},
		}
		f := newField(t, m, partition.Box{MinX: -180, MinY: -90, MaxX: 180, MaxY: 90}, 1)
		// Each pair is two cells apart: across the dateline or at a pole. The Matérn correlation there is 0.732.
		var places []partition.Point
		for y := -50.0; y < 50; y += 4 * cell {
			half := cell / math.Cos(y*partition.Radians)
			places = append(places, partition.Point{X: 180 - half, Y: y}, partition.Point{X: half - 180, Y: y})
		}
		places = append(places, partition.Point{X: 20, Y: 90 - cell}, partition.Point{X: -160, Y: 90 - cell}, partition.Point{Y: -90}, partition.Point{X: 77, Y: 2*cell - 90})
		values := make([]float64, len(places))
		var variance, jump, count float64
		for time := int64(0); count < 1000; time++ {
			f.Sample(time, places, values)
			variance += meanProduct(values, values) * float64(len(values)/2)
			for pair := range slices.Chunk(values, 2) {
				jump, count = jump+(pair[0]-pair[1])*(pair[0]-pair[1]), count+1
			}
		}
		if variance, jump = variance/count, jump/count; math.Abs(variance-1) > 0.15 || math.Abs(jump-2*(1-0.732)) > 0.1 {
			t.Errorf("cells of %g degrees: variance %.3f, mean square difference %.3f", cell, variance, jump)
		}
	}
}

func TestOrderOfPlacesDoesNotMatter(t *testing.T) {
	for _, layout := range []partition.Layout{partition.Stations, partition.Gridded, partition.Tracks} {
		p := oracle.Random(3, oracle.Options{Layout: layout, Steps: 4, Places: 50})
		p.Model.Processes[0].SiteSD = 1
		whole, single := newField(t, p.Model, p.Fine, 5), newField(t, p.Model, p.Fine, 5)
		want, got := make([]float64, 50), make([]float64, 50)
		for _, step := range p.Steps {
			whole.Sample(step.Time, p.Targets.Places, want)
			for i := range slices.Backward(got) {
				single.Sample(step.Time, p.Targets.Places[i:i+1], got[i:])
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: %v, want %v", layout, got, want)
			}
		}
	}
}

func TestRefusesWhatCannotFit(t *testing.T) {
	long := gridModel(8)
	long.Scales[0].Range = 2000
	for side, m := range map[float64]*model.Model{1e6: gridModel(8), 4000: long} {
		if _, err := New(m, partition.Box{MaxX: side, MaxY: side}, 1); err == nil || !strings.Contains(err.Error(), "larger cells") {
			t.Errorf("side %g: %v", side, err)
		}
	}
}

func benchmarkGrid(b *testing.B, side, steps int) {
	m, g := gridModel(8, 100), partition.Grid{DX: 1, DY: 1, NX: side, NY: side}
	m.Processes = append(m.Processes, model.Process{TimeScale: 30 * day, SiteSD: 0.3, SD: []float64{1, 1}})
	values := make([]float64, side*side)
	for b.Loop() {
		f := newField(b, m, g.Box(), 1)
		for t := range steps {
			sampleGrid(f, int64(t)*day*partition.Second, g, values)
		}
	}
}

func BenchmarkGrid1000(b *testing.B) { benchmarkGrid(b, 1000, 16) }
func BenchmarkGrid4000(b *testing.B) { benchmarkGrid(b, 4000, 8) }
