package solver_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/simulate"
)

const (
	km  = 1000
	day = 86400
)

var (
	noTiles = partition.Length(math.Inf(1))
	uncut   = solver.Request{Tile: noTiles, Window: partition.Forever, Memory: 8 << 30}
)

// scene is readings drawn from a model, and targets whose Value is the true field.
type scene struct {
	model             *model.Model
	readings, targets *problem.Readings
}

func add(r *problem.Readings, p partition.Point, days float64) {
	r.X, r.Y, r.Time = append(r.X, p.X), append(r.Y, p.Y), append(r.Time, int64(days*day*partition.Second))
}

func census(space partition.Space, r *problem.Readings) *partition.Census {
	c := partition.NewCensus(space)
	c.Add(r.X, r.Y, r.Time)
	return c
}

// draw fills in the values. Readings and targets are each in order of time.
func (s scene) draw(t testing.TB, seed uint64) scene {
	t.Helper()
	c := census(s.model.Space, s.readings)
	if err := s.model.Complete(c); err != nil {
		t.Fatal(err)
	}
	c.Merge(census(s.model.Space, s.targets))
	field, err := simulate.New(s.model, s.model.Space.Domain(c.Extent()), seed)
	if err != nil {
		t.Fatal(err)
	}
	var done [2]int
	sets := [2]*problem.Readings{s.readings, s.targets}
	s.readings.Value, s.targets.Value = make([]float64, s.readings.Len()), make([]float64, s.targets.Len())
	for _, time := range c.Times() {
		for k, set := range sets {
			var places []partition.Point
			for i := done[k]; i < set.Len() && set.Time[i] == time; i++ {
				places = append(places, set.Event(i).Point)
			}
			field.Sample(time, places, set.Value[done[k]:][:len(places)])
			done[k] += len(places)
		}
	}
	random := rand.New(rand.NewPCG(seed, 1))
	for i := range s.readings.Value {
		s.readings.Value[i] += s.model.NoiseSD * random.NormFloat64()
	}
	return s
}

func (s scene) krige(t testing.TB, r solver.Request) *solver.Result {
	t.Helper()
	result, err := solver.Krige(t.Context(), s.model, s.readings, s.targets, r)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// gap returns the root mean squares of got's differences from want in the mean and in the sd, both in want's sds.
func gap(want, got *solver.Result) (mean, sd float64) {
	for i, unit := range want.SD {
		mean += math.Pow(float64((got.Anomaly[i]-want.Anomaly[i])/unit), 2)
		sd += math.Pow(float64(got.SD[i]/unit-1), 2)
	}
	return math.Sqrt(mean / float64(len(want.SD))), math.Sqrt(sd / float64(len(want.SD)))
}

func twoScales(space partition.Space, short, long partition.Length, noise float64, processes ...model.Process) *model.Model {
	return &model.Model{
		Space: space, NoiseSD: noise, Processes: processes,
		Scales: []model.Scale{{Name: "short", Range: short, Order: 2}, {Name: "long", Range: long, Order: 2}},
	}
}

func inBox(b partition.Box, random *rand.Rand) partition.Point {
	return partition.Point{X: b.MinX + b.Width()*random.Float64(), Y: b.MinY + b.Height()*random.Float64()}
}

// network is stations, half of them in five tight clusters, that each miss a tenth of the days.
func network(m *model.Model, box partition.Box, stations, days, places int, seed uint64) scene {
	random := rand.New(rand.NewPCG(seed, 2))
	s := scene{m, new(problem.Readings), new(problem.Readings)}
	points := make([]partition.Point, stations+places)
	for i := range points {
		if points[i] = inBox(box, random); i >= 5 && i < stations/2 {
			centre := points[i%5]
			points[i] = partition.Point{X: centre.X + (points[i].X-centre.X)/12, Y: centre.Y + (points[i].Y-centre.Y)/12}
		}
	}
	for d := range days {
		for i, p := range points {
			if i >= stations {
				add(s.targets, p, float64(d))
			} else if random.Float64() < 0.9 {
				add(s.readings, p, float64(d))
			}
		}
	}
	return s
}

// clouded is a grid of kilometre cells, about half under round clouds. The targets are those cells.
func clouded(m *model.Model, side int, days []float64, cloud float64, seed uint64) scene {
	random := rand.New(rand.NewPCG(seed, 3))
	s := scene{m, new(problem.Readings), new(problem.Readings)}
	for _, d := range days {
		hidden := make([]bool, side*side)
		for range int(0.88 * float64(side*side) / (cloud * cloud)) {
			x, y := float64(side)*random.Float64(), float64(side)*random.Float64()
			for j := max(0, int(y-cloud)); j < min(side, int(y+cloud)); j++ {
				for i := max(0, int(x-cloud)); i < min(side, int(x+cloud)); i++ {
					hidden[j*side+i] = hidden[j*side+i] || math.Hypot(float64(i)-x, float64(j)-y) < cloud/2
				}
			}
		}
		for cell, under := range hidden {
			set := s.readings
			if under {
				set = s.targets
			}
			add(set, partition.Point{X: float64(cell%side) * km, Y: float64(cell/side) * km}, d)
		}
	}
	return s
}

// passes is straight tracks across a square, one after another in time, with targets anywhere on whole days.
func passes(m *model.Model, side float64, days, tracks, each, places int, seed uint64) scene {
	random := rand.New(rand.NewPCG(seed, 4))
	s := scene{m, new(problem.Readings), new(problem.Readings)}
	box := partition.Box{MaxX: side, MaxY: side}
	for track := range tracks {
		from, to := inBox(box, random), inBox(box, random)
		for i := range each {
			u := float64(i) / float64(each)
			add(s.readings, partition.Point{X: from.X + u*(to.X-from.X), Y: from.Y + u*(to.Y-from.Y)}, (float64(track)+math.Floor(2*u)/2)*float64(days)/float64(tracks))
		}
	}
	for d := range days {
		for range places {
			add(s.targets, inBox(box, random), float64(d))
		}
	}
	return s
}

func stationModel(space partition.Space, size partition.Length) *model.Model {
	return twoScales(space, size/6, size, 0.2,
		model.Process{TimeScale: 2 * day, SiteSD: 0.1, SD: []float64{0.6, 1}},
		model.Process{TimeScale: 60 * day, SiteSD: 0.3, SD: []float64{0.4, 0}})
}

// gridModel has step-to-step correlations of 0.5 and 0.9.
func gridModel(long partition.Length) *model.Model {
	return twoScales(partition.Plane, 8*km, long, 0.1,
		model.Process{TimeScale: day / math.Ln2, SD: []float64{1, 0}},
		model.Process{TimeScale: 9.49 * day, SD: []float64{0, 2}})
}

func trackModel() *model.Model {
	m := twoScales(partition.Plane, 80*km, 300*km, 0.3, model.Process{TimeScale: 3 * day, SD: []float64{0.6, 1}})
	m.Layout = partition.Tracks
	return m
}

func upTo(days int) []float64 {
	out := make([]float64, days)
	for d := range out {
		out[d] = float64(d)
	}
	return out
}
