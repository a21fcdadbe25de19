package synthetic

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/pipeline/raster"
)

func draw(t *testing.T, r Request) (s *Simulation, rows []Row) {
	t.Helper()
	s, err := New(r)
	if err == nil {
		err = s.Draw(t.Context(), func(row Row) error {
			rows = append(rows, row)
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, rows
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		request        Request
		observed, held float64
	}{
		{Request{Layout: partition.Stations, Places: 100, Steps: 20, Gaps: new(0.25)}, 1500, 400},
		{Request{Layout: partition.Tracks, Places: 800, Steps: 3, Degrees: true, GridRequest: raster.GridRequest{BBox: raster.BBox{170, 0, -170, 20}}}, 2400, 480},
		{Request{Layout: partition.Gridded, Steps: 4, Gaps: new(0.3), Cloud: 4e4, GridRequest: raster.GridRequest{Cell: raster.Cell{Size: 1e4}}}, 28000, 12000},
	} {
		s, rows := draw(t, c.request)
		census, noise := partition.NewCensus(s.Model.Space), 0.0
		for i, row := range rows {
			if !row.Held {
				census.Add([]float64{row.X}, []float64{row.Y}, []int64{row.Time})
			}
			noise += (row.Value - row.Field) * (row.Value - row.Field) / float64(len(rows))
			if !s.space.Contains(s.box, row.Point) || (c.request.Degrees && row.X > 180) || (i > 0 && row.Time < rows[i-1].Time) {
				t.Fatalf("%s: row %d is out of place: %+v", s.Layout, i, row)
			}
		}
		observed := float64(census.Rows)
		if math.Abs(observed/c.observed-1) > 0.05 || float64(len(rows))-observed < 0.9*c.held || census.Layout() != s.Layout {
			t.Errorf("%s: %v of %d rows are observed, as %s", s.Layout, observed, len(rows), census.Layout())
		}
		if sd := math.Sqrt(noise); math.Abs(sd/s.Model.NoiseSD-1) > 0.06 {
			t.Errorf("%s: the noise has a deviation of %v", s.Layout, sd)
		}
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	r := Request{Layout: partition.Stations, Places: 10, Steps: 3}
	_, first := draw(t, r)
	_, again := draw(t, r)
	r.Seed++
	if _, other := draw(t, r); !slices.Equal(first, again) || first[0].Point == other[0].Point {
		t.Error("the rows do not follow the seed")
	}
}

func TestCloudsAreAboutOneUnitAcross(t *testing.T) {
	const length, samples = 2000, 20
	s, cloudy, clouds := newSky(3, 0.5), 0.0, 0.0
	for i := range length * samples {
		if x := float64(i) / samples; s.cloudy(x, 0.37) {
			if cloudy++; !s.cloudy(x+1./samples, 0.37) {
				clouds++
			}
		}
	}
	if across := cloudy / clouds / samples; across < 0.8 || across > 1.25 {
		t.Errorf("a line crosses a cloud in %v units on average", across)
	}
}

func TestRequestsThatAreRefused(t *testing.T) {
	for want, r := range map[string]Request{
		"--layout": {},
		"--places": {Layout: partition.Gridded, Places: 5},
		"--cloud":  {Layout: partition.Tracks, Cloud: 5},
		"--gaps":   {Layout: partition.Stations, Gaps: new(1.0)},
		"1e+12":    {Layout: partition.Gridded, GridRequest: raster.GridRequest{Cell: raster.Cell{Size: 1}}},
	} {
		if _, err := New(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
