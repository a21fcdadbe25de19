package holdout

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/problem"
)

const day = 86400 * partition.Second

// network returns readings at stations in a square of 100 km, or with moving set at new places every day.
func network(stations, days int, moving bool) (*problem.Readings, *partition.Census) {
	r, rng := new(problem.Readings), rand.New(rand.NewPCG(1, 2))
	for i := range stations * days {
		x, y := 1e5*rng.Float64(), 1e5*rng.Float64()
		if i >= stations && !moving {
			x, y = r.X[i%stations], r.Y[i%stations]
		}
		r.X, r.Y, r.Time, r.Value = append(r.X, x), append(r.Y, y), append(r.Time, int64(i/stations)*day), append(r.Value, rng.NormFloat64())
	}
	c := partition.NewCensus(partition.Plane)
	c.Add(r.X, r.Y, r.Time)
	return r, c
}

func divide(t *testing.T, r Request, c *partition.Census, labels ...string) *Folds {
	t.Helper()
	f, err := r.Divide(c, labels, 1)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFoldsHoldOutWholeStationsOrBlocksOnce(t *testing.T) {
	for _, c := range []struct {
		request Request
		moving  bool
		folds   int
	}{{Request{}, false, 5}, {Request{Folds: 100}, false, 40}, {Request{}, true, 5}, {Request{Scheme: Blocks, Block: 5e4, Folds: 9}, false, 4}} {
		rows, census := network(40, 10, c.moving)
		f := divide(t, c.request, census)
		if f.Len() != c.folds {
			t.Fatalf("%+v: %d folds, want %d", c.request, f.Len(), c.folds)
		}
		unit := func(i int32) [2]float64 {
			if f.Scheme == Stations {
				return [2]float64{rows.X[i], rows.Y[i]}
			}
			return [2]float64{math.Floor((rows.X[i] - f.Corner.X) / f.Block), math.Floor((rows.Y[i] - f.Corner.Y) / f.Block)}
		}
		total := 0
		for fold := range f.Len() {
			held, trained := (&Side{f, fold, true}).Rows(rows, nil), (&Side{f, fold, false}).Rows(rows, nil)
			if total += len(held); len(held)+len(trained) != rows.Len() || len(held) == 0 || (f.Scheme == Stations && len(held) != rows.Len()/c.folds) {
				t.Errorf("%+v: fold %d holds out %d and trains on %d", c.request, fold, len(held), len(trained))
			}
			for _, i := range held {
				if slices.ContainsFunc(trained, func(j int32) bool { return unit(i) == unit(j) }) {
					t.Fatalf("%+v: fold %d trains on part of what it holds out", c.request, fold)
				}
			}
		}
		if total != rows.Len() {
			t.Errorf("%+v: %d rows are held out, of %d", c.request, total, rows.Len())
		}
	}
}

func TestFutureTrainsOnThePastAlone(t *testing.T) {
	rows, census := network(3, 50, false)
	for request, spans := range map[Request][][2]int{
		{Scheme: Future, Folds: 2}:                      {{40, 45}, {45, 50}},
		{Scheme: Future, Folds: 9, Horizon: 20 * 86400}: {{10, 30}, {30, 50}},
	} {
		f := divide(t, request, census)
		if f.Len() != len(spans) {
			t.Fatalf("%+v: %d folds", request, f.Len())
		}
		for fold, days := range spans {
			held, trained := (&Side{f, fold, true}).Rows(rows, nil), (&Side{f, fold, false}).Rows(rows, nil)
			if len(trained) != 3*days[0] || int(held[0]) != len(trained) || len(held) != 3*(days[1]-days[0]) {
				t.Errorf("%+v: fold %d trains on %d rows and holds out %d from %d", request, fold, len(trained), len(held), held[0])
			}
		}
	}
}

func TestColumn(t *testing.T) {
	rows, census := network(2, 2, false)
	f := divide(t, Request{Column: "k"}, census, "a", "b")
	if got := (&Side{f, 1, true}).Rows(rows, []string{"b", "a", "a", "b"}); !slices.Equal(got, []int32{0, 3}) || f.Name(1) != "b" {
		t.Errorf("fold %s holds out %v", f.Name(1), got)
	}
}

func TestRequestsThatAreRefused(t *testing.T) {
	_, tracks := network(40, 3, true)
	for r, want := range map[Request]string{
		{Scheme: Stations}:               "--holdout blocks",
		{Scheme: Blocks, Block: 1e6}:     "one block",
		{Scheme: Future, Horizon: 1e9}:   "shorter --horizon",
		{Column: "k"}:                    "different values",
		{Column: "k", Folds: 3}:          "do not apply",
		{Folds: 1}:                       "from 2",
		{Block: 5}:                       "needs --holdout blocks",
		{Scheme: Stations, Horizon: 100}: "needs --holdout future",
	} {
		err := r.Validate()
		if err == nil {
			_, err = r.Divide(tracks, []string{"one"}, 1)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", r, err, want)
		}
	}
}

func TestScoresMatchTheirDefinitions(t *testing.T) {
	for _, c := range []struct{ reading, interval, coverage float64 }{{1.5, 7.839856, 1}, {7, 7.839856 + 40*(7-4.919928), 0}} {
		var s Sums
		s.Add(c.reading, 1, 2)
		const dx = 1e-3
		crps := 0.0
		for x := -20 + dx/2; x < 20; x += dx {
			gap := distuv.Normal{Mu: 1, Sigma: 2}.CDF(x)
			if x > c.reading {
				gap--
			}
			crps += gap * gap * dx
		}
		got := s.Scores()
		if math.Abs(got.CRPS-crps) > 1e-5 || math.Abs(got.IntervalScore-c.interval) > 1e-4 || got.Coverage != c.coverage || got.Bias != 1-c.reading {
			t.Errorf("got %+v, want a CRPS of %v and %+v", got, crps, c)
		}
	}
	var points Sums
	points.Add(0, 3, 0)
	points.Add(0, -4, 0)
	if got, want := points.Scores().PointScores, (PointScores{math.Sqrt(12.5), 3.5, -0.5, 3.5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInverseDistanceMatchesASearchOfEveryReading(t *testing.T) {
	rows, census := network(60, 3, false)
	targets := &problem.Readings{X: []float64{5e4, 0, 7e4, rows.X[7]}, Y: []float64{5e4, 0, 1e4, rows.Y[7]}, Time: []int64{0, 0.9 * day, 9 * day, 0}}
	got := InverseDistance(partition.Plane, census.Times(), 5, rows, targets)
	for i, step := range []int{0, 1, 2, 0} {
		var near [][2]float64
		for k := 60 * step; k < 60*(step+1); k++ {
			near = append(near, [2]float64{math.Hypot(rows.X[k]-targets.X[i], rows.Y[k]-targets.Y[i]) + 1e-9, rows.Value[k]})
		}
		slices.SortFunc(near, func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
		var sum, total float64
		for _, n := range near[:neighbours] {
			sum, total = sum+n[1]/n[0]/n[0], total+1/n[0]/n[0]
		}
		if want := sum/total - 5; math.Abs(float64(got[i])-want) > 1e-5 {
			t.Errorf("target %d: got %v, want %v", i, got[i], want)
		}
	}
	if got := InverseDistance(partition.Plane, census.Times(), 5, new(problem.Readings), targets); slices.Max(got) != 0 || slices.Min(got) != 0 {
		t.Errorf("with no readings: %v", got)
	}
}
