package partition

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

func encoded(t *testing.T, c *Census) []byte {
	t.Helper()
	data, err := c.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCensusIgnoresOrderAndSplitting(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	const sites, steps = 50_000, 3
	var x, y []float64
	var times []int64
	for range sites {
		p := anywhere(random)
		for step := range int64(steps) {
			x, y, times = append(x, Sphere.Near(p.X, 0)), append(y, p.Y), append(times, step)
		}
	}
	whole, merged := NewCensus(Sphere), NewCensus(Sphere)
	whole.Add(x, y, times)
	random.Shuffle(len(x), func(i, j int) {
		x[i], x[j], y[i], y[j], times[i], times[j] = x[j], x[i], y[j], y[i], times[j], times[i]
	})
	for _, part := range [][2]int{{0, 0}, {0, 100}, {100, len(x)}} {
		c, decoded := NewCensus(Sphere), new(Census)
		c.Add(x[part[0]:part[1]], y[part[0]:part[1]], times[part[0]:part[1]])
		if err := decoded.UnmarshalBinary(encoded(t, c)); err != nil {
			t.Fatal(err)
		}
		merged.Merge(decoded)
	}
	if !bytes.Equal(encoded(t, whole), encoded(t, merged)) {
		t.Error("the merged census differs from the whole")
	}
	_, gotSites := merged.Sites()
	_, gotEvents := merged.Events()
	if math.Abs(gotSites/sites-1) > 0.02 || math.Abs(gotEvents/(sites*steps)-1) > 0.02 || merged.Layout() != Stations {
		t.Errorf("%v sites and %v events, laid out as %s", gotSites, gotEvents, merged.Layout())
	}
}

func TestExtentCrossesTheDateline(t *testing.T) {
	for _, c := range []struct {
		x           []float64
		west, width float64
	}{
		{[]float64{170, -175, 179}, 170, 15},
		{[]float64{170, 185}, 170, 15},
		{[]float64{355, 3}, 355, 8},
		{[]float64{-5, 3}, -5, 8},
	} {
		census := NewCensus(Sphere)
		census.Add(c.x, make([]float64, len(c.x)), nil)
		if b := census.Extent(); b.MinX != c.west || b.Width() != c.width {
			t.Errorf("longitudes %v have the extent %v", c.x, b)
		}
	}
}

func TestGridsAreRecognised(t *testing.T) {
	for name, want := range map[string]Grid{
		"fine":     {X0: -120.3, Y0: 45.1, DX: 0.0003, DY: 0.0003, NX: 300, NY: 90},
		"dateline": {X0: 175, Y0: -5, DX: 0.1, DY: 0.25, NX: 100, NY: 40},
		"global":   {X0: -179.4, Y0: -90, DX: 1.2, DY: 2, NX: 300, NY: 91},
	} {
		random, c := rand.New(rand.NewPCG(2, 2)), NewCensus(Sphere)
		for j := want.NY - 1; j >= 0; j-- {
			for i := range want.NX {
				if (j > 5 && j < 15) || (name != "global" && i%7 == 3) || random.Float64() < 0.6 {
					continue
				}
				p := want.At(i, j)
				c.Add([]float64{float64(float32(Sphere.Near(p.X, 0)))}, []float64{float64(float32(p.Y))}, nil)
			}
		}
		got, ok := c.Grid()
		far, wantFar := got.At(got.NX-1, got.NY-1), want.At(want.NX-1, want.NY-1)
		off := max(math.Abs(got.X0-want.X0), math.Abs(got.Y0-want.Y0), math.Abs(far.X-wantFar.X), math.Abs(far.Y-wantFar.Y))
		if !ok || got.NX != want.NX || got.NY != want.NY || off > 0.05*want.DX {
			t.Errorf("%s: got %+v, %v", name, got, ok)
		}
	}
}

func TestRoundedScatterIsNoGrid(t *testing.T) {
	random, c := rand.New(rand.NewPCG(2, 3)), NewCensus(Sphere)
	for range 300 {
		c.Add([]float64{math.Round(200*random.Float64()) / 10}, []float64{math.Round(150*random.Float64()) / 10}, nil)
	}
	if c.Layout() != Tracks {
		t.Errorf("the layout is %s", c.Layout())
	}
}
