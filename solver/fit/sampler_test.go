package fit

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// layout gives the place and time of each of so many rows.
type layout struct {
	name string
	rows int
	at   func(i int) partition.Event
}

func gridLayout(side, days int) layout {
	return layout{fmt.Sprintf("grid of %d by %d days", side*side, days), side * side * days, func(i int) partition.Event {
		return partition.Event{Point: partition.Point{X: 30 * float64(i%side), Y: 30 * float64(i/side%side)}, Time: int64(i/side/side) * day * partition.Second}
	}}
}

func randomPlace(key int) partition.Point {
	hash := partition.Mix(uint64(key))
	return partition.Point{X: 1e5 * partition.Uniform(hash), Y: 1e5 * partition.Uniform(partition.Mix(hash))}
}

func stationLayout(count, days int) layout {
	return layout{fmt.Sprintf("%d stations by %d days", count, days), count * days, func(i int) partition.Event {
		return partition.Event{Point: randomPlace(i % count), Time: int64(i/count) * day * partition.Second}
	}}
}

// sample returns the census and the rows that a sampler keeps after being stored. The values are waves and noise.
func (l layout) sample(t testing.TB) (*partition.Census, *problem.Readings) {
	c := partition.NewCensus(partition.Plane)
	for i := range l.rows {
		e := l.at(i)
		c.Add([]float64{e.X}, []float64{e.Y}, []int64{e.Time})
	}
	var s Sampler
	if text, err := json.Marshal(NewSampler(c, 1)); err != nil || json.Unmarshal(text, &s) != nil || s.All() {
		t.Fatalf("%s: %v", text, err)
	}
	r, random := new(problem.Readings), newRandom(1)
	for i := range l.rows {
		if e := l.at(i); s.Keep(e) {
			v := 0.3 * random.NormFloat64()
			for k, size := 0.0, 50.0; size < 5e4; k, size = k+1, 1.5*size {
				v += math.Pow(size, 0.3) * math.Sin((e.X*math.Cos(2.4*k)+e.Y*math.Sin(2.4*k))/size+math.Cos(k)*float64(e.Time)/(3*day*partition.Second)) / 5
			}
			r.X, r.Y, r.Time, r.Value = append(r.X, e.X), append(r.Y, e.Y), append(r.Time, e.Time), append(r.Value, v)
		}
	}
	return c, r
}

func TestSampleIsBoundedAndSeesEveryScale(t *testing.T) {
	t.Parallel()
	clustered := layout{"one dense town", 1_500_000, func(i int) partition.Event {
		p := randomPlace(i)
		if i%4 > 0 {
			p.X, p.Y = p.X/100, p.Y/100
		}
		return partition.Event{Point: p, Time: int64(i) * partition.Second}
	}}
	for _, l := range []layout{gridLayout(1500, 1), gridLayout(200, 60), stationLayout(40, 40_000), stationLayout(3000, 600), clustered} {
		c, r := l.sample(t)
		if r.Len() < sampleRows/2 || r.Len() > wholeRows {
			t.Errorf("%s: %d rows are kept", l.name, r.Len())
		}
		whole, kept := c.Extent(), censusOf(partition.Plane, r)
		near(t, l.name+": the area", partition.Plane.Area(kept.Extent()), partition.Plane.Area(whole), 0.05)
		if 2*(kept.MaxTime-kept.MinTime) < c.MaxTime-c.MinTime || (c.Layout() == partition.Stations && kept.Layout() != partition.Stations) {
			t.Errorf("%s: the sample has no long histories", l.name)
		}
		if grid, ok := c.Grid(); ok {
			have, touching := map[partition.Event]bool{}, 0
			for i := range r.Len() {
				e := r.Event(i)
				have[e] = true
				if e.X -= grid.DX; have[e] {
					touching++
				}
			}
			if touching < r.Len()/8 {
				t.Errorf("%s: only %d of %d cells have their neighbour", l.name, touching, r.Len())
			}
		}
	}
}

// BenchmarkFit times the fit alone, for 1 million readings and for 100 million.
func BenchmarkFit(b *testing.B) {
	for _, l := range []layout{gridLayout(250, 16), gridLayout(2500, 16), stationLayout(1000, 1000), stationLayout(10_000, 10_000)} {
		b.Run(l.name, func(b *testing.B) {
			c, r := l.sample(b)
			for b.Loop() {
				if _, err := Fit(b.Context(), c, r, Options{Seed: 1}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(r.Len()), "rows")
		})
	}
}
