package solver_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

func TestTilesMatchTheUntiledSolve(t *testing.T) {
	square := partition.Box{MaxX: 1000 * km, MaxY: 1000 * km}
	for name, c := range map[string]struct {
		scene    scene
		request  solver.Request
		mean, sd float64
	}{
		"stations":      {network(stationModel(partition.Plane, 1000*km), square, 600, 4, 400, 1), solver.Request{Solver: solver.Station, Tile: 260 * km}, 0.03, 0.02},
		"one grid":      {clouded(gridModel(100*km), 150, upTo(1), 30, 1), solver.Request{Tile: 50 * km}, 0.05, 0.02},
		"map of tracks": {passes(trackModel(), 600*km, 4, 60, 40, 1600, 1), solver.Request{Solver: solver.Direct, Tile: 200 * km}, 0.05, 0.02},
		// Both sides' sds carry the error of their draws.
		"grids": {clouded(gridModel(100*km), 80, upTo(4), 20, 1), solver.Request{Tile: 40 * km}, 0.05, 0.06},
	} {
		t.Run(name, func(t *testing.T) {
			s, whole := c.scene.draw(t, 1), uncut
			whole.Solver = c.request.Solver
			if mean, sd := gap(s.krige(t, whole), s.krige(t, c.request)); !(mean < c.mean && sd < c.sd) {
				t.Errorf("tiles move the means by %.3f sd and the sds by %.3f", mean, sd)
			}
		})
	}
}

func TestWindowsKeepTheSlowProcess(t *testing.T) {
	yearly := twoScales(partition.Plane, 6*km, 100*km, 0.2,
		model.Process{TimeScale: day / 2, SD: []float64{0.7, 3}},
		model.Process{TimeScale: partition.Forever, SD: []float64{1.5, 0}})
	var weeks []float64
	for step := range 21 {
		weeks = append(weeks, float64(step/7*365+step%7))
	}
	for name, c := range map[string]struct {
		scene  scene
		window partition.Duration
		mean   float64
	}{
		"grid":     {clouded(yearly, 24, weeks, 10, 1), 365 * day, 0.1},
		"stations": {network(stationModel(partition.Plane, 500*km), partition.Box{MaxX: 500 * km, MaxY: 500 * km}, 30, 400, 10, 1), 50 * day, 0.03},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.scene.draw(t, 1)
			if mean, _ := gap(s.krige(t, uncut), s.krige(t, solver.Request{Tile: noTiles, Window: c.window})); !(mean < c.mean) {
				t.Errorf("windows move the means by %.3f sd", mean)
			}
		})
	}
}

// A slow process needs readings from long before and after its targets, however few of the readings those are.
func TestTargetsAtOneTimeUseAllTimes(t *testing.T) {
	for name, c := range map[string]struct {
		layout          partition.Layout
		sites, readings int
	}{"places that never repeat": {partition.Tracks, 900, 900}, "wells with two visits": {partition.Stations, 300, 600}} {
		t.Run(name, func(t *testing.T) {
			m := twoScales(partition.Plane, 60*km, 300*km, 0.2,
				model.Process{TimeScale: day / 4, SiteSD: 0.2, SD: []float64{0.4, 0}},
				model.Process{TimeScale: partition.Forever, SD: []float64{2, 2}})
			m.Layout = c.layout
			random, box := rand.New(rand.NewPCG(1, 6)), partition.Box{MaxX: 300 * km, MaxY: 300 * km}
			s := scene{m, new(problem.Readings), new(problem.Readings)}
			for i := range c.readings {
				place := inBox(box, rand.New(rand.NewPCG(uint64(i%c.sites), 7)))
				add(s.readings, place, math.Floor(200*random.Float64()))
			}
			s.readings = s.readings.Canonical()
			for range 300 {
				add(s.targets, inBox(box, random), 100)
			}
			exact := uncut
			exact.Solver = solver.Direct
			if mean, sd := gap(s.draw(t, 1).krige(t, exact), s.krige(t, solver.Request{})); !(mean < 0.15 && sd < 0.05) {
				t.Errorf("means are off by %.3f sd and sds by %.3f", mean, sd)
			}
		})
	}
}

func TestASurveyOnAGridIsUncertainBetweenItsPoints(t *testing.T) {
	var sds []*solver.Result
	for _, layout := range []partition.Layout{partition.Tracks, partition.Gridded} {
		m := &model.Model{
			Space: partition.Plane, Layout: layout, NoiseSD: 0.02,
			Scales: []model.Scale{{Range: 4 * km, Order: 2}}, Processes: []model.Process{{SD: []float64{1}}},
		}
		s := clouded(m, 15, upTo(1), 1000, 1)
		s.readings.Value = make([]float64, s.readings.Len())
		add(s.targets, partition.Point{X: 7.5 * km, Y: 7.5 * km}, 0)
		sds = append(sds, s.krige(t, solver.Request{}))
	}
	if _, sd := gap(sds[0], sds[1]); !(sd < 0.15) {
		t.Errorf("the sd is %v on the grid's lattice, and %v by the formula", sds[1].SD, sds[0].SD)
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	square := partition.Box{MaxX: 600 * km, MaxY: 600 * km}
	for name, c := range map[string]struct {
		scene  func(seed uint64) scene
		kinds  []solver.Kind
		fields uint64
	}{
		"stations": {func(seed uint64) scene {
			return network(stationModel(partition.Plane, 600*km), square, 40, 5, 150, seed)
		}, []solver.Kind{solver.Station, solver.Direct}, 200},
		"clouds": {func(seed uint64) scene { return clouded(gridModel(50*km), 48, upTo(3), 12, seed) }, []solver.Kind{solver.Field}, 10},
		"tracks": {func(seed uint64) scene { return passes(trackModel(), 300*km, 1, 10, 12, 100, seed) }, []solver.Kind{solver.Direct}, 300},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			covered, total := make([]float64, len(c.kinds)), 0.0
			for seed := range c.fields {
				s := c.scene(seed).draw(t, seed)
				total += float64(s.targets.Len())
				for k, kind := range c.kinds {
					got := s.krige(t, solver.Request{Solver: kind, Seed: seed})
					for i, truth := range s.targets.Value {
						if math.Abs(truth-float64(got.Anomaly[i])) < 1.96*float64(got.SD[i]) {
							covered[k]++
						}
					}
				}
			}
			for k, kind := range c.kinds {
				share := covered[k] / total
				if t.Logf("%s: %.4f", kind, share); share < 0.94 || share > 0.96 {
					t.Errorf("the %s solver's 95%% intervals cover %.4f", kind, share)
				}
			}
		})
	}
}

// turned returns the scene moved east, with longitudes written from low to low + 360.
func turned(s scene, degrees, low float64) scene {
	move := func(r *problem.Readings) *problem.Readings {
		moved := *r
		moved.X = slices.Clone(r.X)
		for i, x := range r.X {
			moved.X[i] = partition.Sphere.Near(x+degrees, low+180)
		}
		return &moved
	}
	m := *s.model
	m.Sites, m.Scales = model.Lattice{}, slices.Clone(m.Scales)
	for k := range m.Scales {
		m.Scales[k].Lattice = model.Lattice{}
	}
	return scene{&m, move(s.readings), move(s.targets)}
}

func TestTheSphereHasNoEdge(t *testing.T) {
	for name, c := range map[string]struct {
		box  partition.Box
		size partition.Length
	}{
		"dateline":   {partition.Box{MinX: -8, MinY: 40, MaxX: 8, MaxY: 52}, 1500 * km},
		"north pole": {partition.Box{MinX: -180, MinY: 76, MaxX: 180, MaxY: 90}, 3000 * km},
		"globe":      {partition.Box{MinX: -180, MinY: -90, MaxX: 180, MaxY: 90}, 20000 * km},
	} {
		t.Run(name, func(t *testing.T) {
			s := network(stationModel(partition.Sphere, c.size), c.box, 200, 2, 200, 1)
			s.model.Scales[1].Range = min(c.size, 6000*km)
			s.targets.Y[0] = c.box.MaxY
			s.draw(t, 1)
			for _, kind := range []solver.Kind{solver.Station, solver.Direct} {
				whole := uncut
				whole.Solver = kind
				want := s.krige(t, whole)
				for _, low := range []float64{-180, 0} {
					if mean, sd := gap(want, turned(s, 180, low).krige(t, solver.Request{Solver: kind, Tile: c.size / 2})); !(mean < 0.05 && sd < 0.02) {
						t.Errorf("%s solver, longitudes from %v: means move by %.3f sd and sds by %.3f", kind, low, mean, sd)
					}
				}
			}
		})
	}
}

func TestFormulaScalesMatchTheDirectSolver(t *testing.T) {
	for _, space := range []partition.Space{partition.Plane, partition.Sphere} {
		box := map[partition.Space]partition.Box{partition.Plane: {MaxX: 500 * km, MaxY: 500 * km}, partition.Sphere: {MinY: 50, MaxX: 7, MaxY: 55}}[space]
		s := network(stationModel(space, 500*km), box, 40, 6, 900, 1).draw(t, 1)
		s.targets.Append(s.readings)
		s.model.Scales[0].Anisotropy = model.Anisotropy{Ratio: 2, Angle: 30}
		s.model.Scales[0].Formula, s.model.Scales[1].Formula = true, true
		want, got := s.krige(t, solver.Request{Solver: solver.Direct, Tile: noTiles}), s.krige(t, solver.Request{Solver: solver.Station, Tile: noTiles})
		if mean, sd := gap(want, got); !(mean < 1e-3 && sd < 5e-3) {
			t.Errorf("%s: means differ by %.2g sd and sds by %.2g", space, mean, sd)
		}
	}
}

func TestOrderAndCopiesOfRowsDoNotMatter(t *testing.T) {
	s := clouded(gridModel(40*km), 24, upTo(3), 8, 1).draw(t, 1)
	want := s.krige(t, solver.Request{})
	var rows []int32
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(s.readings.Len() + 20) {
		rows = append(rows, int32(i%s.readings.Len()))
	}
	s.readings = s.readings.Select(rows)
	if got := s.krige(t, solver.Request{}); !slices.Equal(got.Anomaly, want.Anomaly) || !slices.Equal(got.SD, want.SD) {
		t.Error("shuffled rows give other bytes")
	}
}

func TestForecastsFadeToThePrior(t *testing.T) {
	s := network(stationModel(partition.Plane, 300*km), partition.Box{MaxX: 300 * km, MaxY: 300 * km}, 20, 200, 1, 1).draw(t, 1)
	for _, days := range []float64{201, 260, 5000} {
		s.targets = new(problem.Readings)
		add(s.targets, s.readings.Event(0).Point, days)
		if mean, sd := gap(s.krige(t, uncut), s.krige(t, solver.Request{})); !(mean < 0.05 && sd < 0.02) {
			t.Errorf("day %v: the mean is off by %.3f sd and the sd by %.3f", days, mean, sd)
		}
	}
	got := s.krige(t, solver.Request{})
	if prior := math.Sqrt(s.model.Variance()); got.Anomaly[0] != 0 || math.Abs(float64(got.SD[0])/prior-1) > 0.02 {
		t.Errorf("far ahead the result is %v ± %v, and the prior 0 ± %v", got.Anomaly[0], got.SD[0], prior)
	}
}

// With its coefficient's posterior in the model, a covariate must give what a dense solve gives when the covariate's
// prior is part of the covariance. The field is a site scale alone, so that the dense covariance is plain to write.
func TestCovariatesMatchUniversalKriging(t *testing.T) {
	const siteSD, noiseSD, priorSD = 0.8, 0.3, 2.0
	random := rand.New(rand.NewPCG(1, 5))
	m := &model.Model{Space: partition.Plane, NoiseSD: noiseSD, Processes: []model.Process{{TimeScale: 3 * day, SiteSD: siteSD}}}
	s := network(m, partition.Box{MaxX: km, MaxY: km}, 6, 4, 2, 1).draw(t, 1)
	add(s.targets, s.readings.Event(0).Point, 3)
	s.targets.Value = nil
	for _, set := range []*problem.Readings{s.readings, s.targets} {
		set.Covariates = []model.Column{{Name: "height"}}
		for range set.Len() {
			set.Covariates[0].Numbers = append(set.Covariates[0].Numbers, random.NormFloat64())
		}
	}
	field := func(a, b partition.Event) float64 {
		if a.Point != b.Point {
			return 0
		}
		return siteSD * siteSD * math.Exp(-math.Abs(float64(partition.Between(a.Time, b.Time)))/(3*day))
	}
	n := s.readings.Len()
	x, y, k := mat.NewVecDense(n, s.readings.Covariates[0].Numbers), mat.NewVecDense(n, s.readings.Value), mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, _ float64) float64 { return field(s.readings.Event(i), s.readings.Event(j)) }, k)
	for i := range n {
		k.Set(i, i, k.At(i, i)+noiseSD*noiseSD)
	}
	var inverse, joint mat.Dense
	if err := inverse.Inverse(k); err != nil {
		t.Fatal(err)
	}
	variance := 1 / (1/(priorSD*priorSD) + mat.Inner(x, &inverse, x))
	m.Trend = model.Trend{Terms: []model.Term{{Column: "height", Coefficient: variance * mat.Inner(x, &inverse, y)}}, Covariance: [][]float64{{variance}}}
	k.RankOne(k, priorSD*priorSD, x, x)
	if err := joint.Inverse(k); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []solver.Kind{solver.Station, solver.Direct} {
		got := s.krige(t, solver.Request{Solver: kind, Tile: noTiles})
		for i, height := range s.targets.Covariates[0].Numbers {
			c := mat.NewVecDense(n, nil)
			for j := range n {
				c.SetVec(j, field(s.targets.Event(i), s.readings.Event(j))+priorSD*priorSD*height*x.AtVec(j))
			}
			mean, sd := mat.Inner(c, &joint, y), math.Sqrt(siteSD*siteSD+priorSD*priorSD*height*height-mat.Inner(c, &joint, c))
			if math.Abs(float64(got.Anomaly[i])-mean) > 1e-5 || math.Abs(float64(got.SD[i])-sd) > 1e-5 {
				t.Errorf("%s solver, target %d: %v ± %v, want %v ± %v", kind, i, got.Anomaly[i], got.SD[i], mean, sd)
			}
		}
	}
}

func BenchmarkCloudedGrid(b *testing.B) {
	s := clouded(gridModel(100*km), 130, upTo(16), 30, 1).draw(b, 1)
	s.targets.Append(s.readings)
	for name, noSD := range map[string]bool{"sd": false, "means": true} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.krige(b, solver.Request{NoSD: noSD, Tile: noTiles})
			}
			b.ReportMetric(float64(b.N*s.targets.Len())/b.Elapsed().Seconds(), "cell-steps/s")
		})
	}
}
