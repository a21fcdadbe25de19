package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const day = 86400

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 99)) }

// scatter returns places in a square of 100 km.
func scatter(random *rand.Rand, count int) []partition.Point {
	places := make([]partition.Point, count)
	for i := range places {
		places[i] = partition.Point{X: 1e5 * random.Float64(), Y: 1e5 * random.Float64()}
	}
	return places
}

// stationModel has one scale and one process, with a static offset at each site.
func stationModel() *model.Model {
	return &model.Model{
		Space: partition.Plane, Layout: partition.Stations, Sites: model.Lattice{DX: 1, DY: 1}, NoiseSD: 0.5, Trend: model.Trend{Mean: 10},
		Scales: []model.Scale{{Range: 40e3, Order: 2}},
		Processes: []model.Process{
			{TimeScale: 3 * day, SD: []float64{2}},
			{TimeScale: partition.Forever, SiteSD: 0.7, SD: []float64{0}},
		},
	}
}

// simulate draws daily readings of m at the places, and drops a tenth of them.
func simulate(t testing.TB, random *rand.Rand, m *model.Model, places []partition.Point, days int) *problem.Readings {
	n := len(places)
	values := make([]float64, n*days)
	for _, p := range m.Processes {
		alone := *m
		alone.Processes = []model.Process{p}
		c, events, root := covariance.New(&alone, places[0]), covariance.Events{Times: make([]int64, n)}, dense.New(n, n)
		for _, place := range places {
			events.Places = append(events.Places, c.Locate(place))
		}
		c.Lower(root, events)
		if err := dense.Potrf(root); err != nil {
			t.Fatal(err)
		}
		state, phi := make([]float64, n), 0.0
		for d := range days {
			for i := range n {
				state[i] = phi*state[i] + math.Sqrt(1-phi*phi)*random.NormFloat64()
				values[d*n+i] += dense.Dot(root.Row(i)[:i+1], state[:i+1])
			}
			phi = p.Temporal().Correlation(day)
		}
	}
	r := new(problem.Readings)
	for i, v := range values {
		if random.IntN(10) > 0 {
			r.X, r.Y, r.Time = append(r.X, places[i%n].X), append(r.Y, places[i%n].Y), append(r.Time, int64(i/n)*day*partition.Second)
			r.Value = append(r.Value, m.Trend.Mean+v+m.NoiseSD*random.NormFloat64())
		}
	}
	return r
}

func stations(t testing.TB, seed uint64, count, days int) *problem.Readings {
	random := newRandom(seed)
	return simulate(t, random, stationModel(), scatter(random, count), days)
}

func censusOf(space partition.Space, r *problem.Readings) *partition.Census {
	c := partition.NewCensus(space)
	c.Add(r.X, r.Y, r.Time)
	return c
}

func mustFit(t testing.TB, space partition.Space, r *problem.Readings, o Options) *Result {
	t.Helper()
	result, err := Fit(t.Context(), censusOf(space, r), r, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// largest returns the process and the scale of m's largest standard deviation.
func largest(m *model.Model) (process model.Process, scale model.Scale) {
	most := 0.0
	for _, p := range m.Processes {
		for k, sd := range p.SD {
			if sd > most {
				most, process, scale = sd, p, m.Scales[k]
			}
		}
	}
	return process, scale
}

func near(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %.6g, want %.6g within %g%%", what, got, want, 100*share)
	}
}
