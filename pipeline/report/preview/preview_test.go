package preview

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

const hour = 3600 * partition.Second

func TestValuesRoundToHalfAStep(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ level, scale float64 }{{0, 1}, {1e6, 1}, {0, 1e-9}, {-3, 0}} {
		numbers := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}
		for range 1000 {
			numbers = append(numbers, c.level+c.scale*rng.Float64())
		}
		v := encode(numbers)
		for i, want := range numbers {
			if got := v.At(i); math.IsNaN(got) != (i < 3) || (i >= 3 && math.Abs(got-want) > 0.501*c.scale/(levels-1)) {
				t.Fatalf("%v: %g comes back as %g", c, want, got)
			}
		}
	}
}

// truth tells every cell and time apart from its neighbours by much more than the rounding.
func truth(p partition.Point, time int64) float64 {
	return 2 + math.Sin(p.X*1.3+p.Y*2.1+float64(time/hour)*0.7)
}

func hours(n int) []int64 {
	times := make([]int64, n)
	for k := range times {
		times[k] = int64(k) * hour
	}
	return times
}

// table returns the truth at each place at each time.
func table(places []partition.Point, times []int64) *Rows {
	rows := new(Rows)
	for _, time := range times {
		for _, p := range places {
			rows.X, rows.Y, rows.Time, rows.Wide = append(rows.X, p.X), append(rows.Y, p.Y), append(rows.Time, time), append(rows.Wide, truth(p, time))
		}
	}
	return rows
}

func censusOf(space partition.Space, rows *Rows) *partition.Census {
	c := partition.NewCensus(space)
	c.Add(rows.X, rows.Y, rows.Time)
	return c
}

func scatter(n int, width, height float64) []partition.Point {
	rng, places := rand.New(rand.NewPCG(3, 4)), make([]partition.Point, n)
	for i := range places {
		places[i] = partition.Point{X: width * rng.Float64(), Y: height * rng.Float64()}
	}
	return places
}

// add passes a recorder's sketch to an album, by way of its stored form.
func add(t testing.TB, a *Album, r *Recorder) {
	packed, err := r.Pack()
	if err != nil {
		t.Fatal(err)
	}
	sketch, err := Unpack(packed)
	if err != nil {
		t.Fatal(err)
	}
	a.Add(sketch)
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-3 {
		t.Fatalf("%s is %g, want %g", what, got, want)
	}
}

func TestMapsAreThinnedInPlace(t *testing.T) {
	for name, c := range map[string]struct{ nx, ny, steps int }{
		"many steps in a block": {31, 20, 130}, "many blocks in a step": {1301, 703, 2}, "a long series": {7, 6, 3100},
	} {
		t.Run(name, func(t *testing.T) {
			m := &raster.Map{Space: partition.Plane, Grid: partition.Grid{DX: 1, DY: 1, NX: c.nx, NY: c.ny}, Times: hours(c.steps)}
			for i := range max(c.nx, c.ny) {
				m.X, m.Y = append(m.X, float64(i)), append(m.Y, float64(i))
			}
			m.Mask = make(raster.Mask, c.ny)
			for j := 1; j < c.ny; j++ {
				m.Mask[j] = []raster.Span{{From: j % 3, To: c.nx / 2}, {From: c.nx/2 + 1 + j%2, To: c.nx}}
			}
			stations := censusOf(partition.Plane, table(scatter(30, float64(c.nx), float64(c.ny)), hours(2)))
			plan := NewPlan(Subject{Readings: stations, Layout: partition.Stations, Map: m, Timed: true, SD: true, Seconds: 10})
			album, layout := plan.Predictions(), raster.NewLayout(m)
			for file := range layout.Files() {
				r := plan.Recorder()
				for _, block := range layout.File(file) {
					rows := &Rows{Time: layout.RowTimes(block, nil)}
					xs, ys := layout.Coordinates(block, nil, nil)
					for i, x := range xs {
						v := float32(truth(partition.Point{X: x, Y: ys[i]}, rows.Time[i]))
						rows.Narrow, rows.SD, rows.SDObs = append(rows.Narrow, v), append(rows.SD, v/2), append(rows.SDObs, v/3)
					}
					r.AddBlock(m, block, rows)
				}
				add(t, album, r)
			}
			layer := album.Layer()
			for _, strips := range [][]Strip{layer.Strips, album.wholeFrames(*layer.Grid)} {
				g, cells := *layer.Grid, 0
				for _, s := range strips {
					for k := range s.Value.Len() {
						p := g.At(k%g.NX, s.First+k/g.NX)
						want := math.NaN()
						for _, span := range m.Mask[int(p.Y)] {
							if int(p.X) >= span.From && int(p.X) < span.To {
								want = truth(p, plan.Frames[s.Frame].Time)
							}
						}
						wantNear(t, "a mean", s.Value.At(k), want)
						wantNear(t, "an sd", s.SD.At(k), want/2)
						cells++
					}
				}
				if cells != len(plan.Frames)*g.NX*g.NY || len(plan.Frames) != min(c.steps, maxFrames) {
					t.Errorf("%d cells in %d frames of %v", cells, len(plan.Frames), g)
				}
			}
			if len(plan.Places) != placeCount || !plan.Places[placeCount-1].Remote {
				t.Fatalf("the places are %v", plan.Places)
			}
			for k, s := range layer.Series {
				if n := len(s.Times); n > maxSeries || n < min(c.steps, maxSeries/2) {
					t.Errorf("a series of %d steps has %d", c.steps, n)
				}
				for i, ms := range s.Times {
					wantNear(t, "a series", 3*s.SDObs.At(i), truth(plan.Places[k].Point, 1000*ms))
				}
			}
		})
	}
}

func TestGriddedReadingsKeepTheirCells(t *testing.T) {
	grid := partition.Grid{X0: 170, Y0: 10, DX: 0.5, DY: 0.5, NX: 41, NY: 30}
	var places []partition.Point
	for k := range grid.NX * grid.NY {
		if p := grid.At(k%grid.NX, k/grid.NX); k%7 != 0 {
			places = append(places, partition.Point{X: partition.Sphere.Near(p.X, 0), Y: p.Y})
		}
	}
	rows := table(places, hours(3))
	part := partition.Grid{X0: 175, Y0: 12, DX: 0.1, DY: 0.1, NX: 101, NY: 51}
	plan := NewPlan(Subject{
		Readings: censusOf(partition.Sphere, rows), Layout: partition.Gridded, Timed: true,
		Map: &raster.Map{Space: partition.Sphere, Grid: part, Times: hours(3)},
	})
	album, r := plan.Readings(), plan.Recorder()
	r.AddReadings(rows)
	add(t, album, r)
	layer := album.Layer()
	if g := layer.Grid; g.NX != 21 || g.NY != 11 || len(layer.Strips) != 3 {
		t.Fatalf("%d frames of %v", len(layer.Strips), g)
	}
	for _, s := range layer.Strips {
		for k := range s.Value.Len() {
			p, want := layer.Grid.At(k%21, k/21), math.NaN()
			if (10+k%21+(4+k/21)*grid.NX)%7 != 0 {
				want = truth(partition.Point{X: partition.Sphere.Near(p.X, 0), Y: p.Y}, int64(s.Frame)*hour)
			}
			wantNear(t, "a reading", s.Value.At(k), want)
		}
	}
}

// The plan takes the rows to be spread evenly over their times. Here nearly all are at one, and in many small chunks.
func TestPointsStayWithinTheBudget(t *testing.T) {
	sparse, dense := table(scatter(20, 1e5, 1e5), hours(1000)), table(scatter(600_000, 1e5, 1e5), hours(1))
	census := censusOf(partition.Plane, sparse)
	census.Add(dense.X, dense.Y, dense.Time)
	plan := NewPlan(Subject{Readings: census, Layout: partition.Stations, Targets: census, Timed: true})
	album := plan.Readings()
	for i := 0; i < len(dense.X); i += 200 {
		r := plan.Recorder()
		r.AddReadings(&Rows{X: dense.X[i : i+200], Y: dense.Y[i : i+200], Wide: dense.X[i : i+200]})
		add(t, album, r)
	}
	layer, points := album.Layer(), 0
	for _, c := range layer.Clouds {
		for i := range c.Value.Len() {
			points++
			wantNear(t, "a point's value", c.Value.At(i), c.X.At(i))
		}
	}
	if points > maxReadings*11/10 || points < maxReadings/2 || len(layer.Clouds) > maxParts || math.Abs(layer.Share*600_000/float64(points)-1) > 0.01 {
		t.Errorf("%d points in %d clouds, said to be a share of %g", points, len(layer.Clouds), layer.Share)
	}
}

func TestEveryPlanFitsTheBudget(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	stations := censusOf(partition.Plane, table(scatter(10, 1, 1), hours(2)))
	for range 300 {
		size := func(most float64) int { return int(math.Pow(most, rng.Float64())) }
		m := &raster.Map{Space: partition.Plane, Grid: partition.Grid{DX: 1, DY: 1, NX: size(raster.MaxSide), NY: size(raster.MaxSide)}, Times: hours(size(1e4))}
		plan := NewPlan(Subject{Readings: stations, Layout: partition.Stations, Map: m, SD: true, Seconds: 5 * rng.Float64()})
		if bytes := 2 * valueBytes * plan.Map.cells() * len(plan.Frames); bytes > mostBytes || len(plan.Frames) < min(len(m.Times), 10) {
			t.Fatalf("%v at %d times gives %d frames of %v", m.Grid, len(m.Times), len(plan.Frames), plan.Map.Grid())
		}
		for f, frame := range plan.Frames {
			if plan.frameAt(frame.Time) != f || m.Times[frame.Step] != frame.Time || (f > 0 && frame.From <= plan.Frames[f-1].To) {
				t.Fatalf("frame %d of %d times is %v", f, len(m.Times), frame)
			}
		}
	}
}
