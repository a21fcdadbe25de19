package station

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/internal/oracle"
	"github.com/tilekrige/tilekrige/solver/problem"
)

var routes = map[string]route{"carrying": byCarrying, "smoothing": bySmoothing, "maps": byMaps}

func collect(t testing.TB, p *problem.Problem, way route) oracle.Posterior {
	t.Helper()
	got, err := oracle.Collect(t.Context(), p, func(ctx context.Context, p *problem.Problem, sink problem.Sink) error {
		return solve(ctx, p, newOutput(p, sink), way)
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// matchOracle checks every route, with and without variances.
func matchOracle(t *testing.T, p *problem.Problem, meanLimit float64) {
	t.Helper()
	want := oracle.Solve(p)
	for name, way := range routes {
		for _, p.NoSD = range []bool{false, true} {
			if p.NoSD && way == byCarrying {
				continue
			}
			if mean, variance := want.Gap(collect(t, p, way)); !(mean < meanLimit && variance < 1e-8) {
				t.Errorf("%s, NoSD %v: means are off by %g and variances by %g", name, p.NoSD, mean, variance)
			}
		}
	}
}

func TestMatchesDenseKriging(t *testing.T) {
	seed := uint64(0)
	for _, space := range []partition.Space{partition.Plane, partition.Sphere} {
		for _, layout := range []partition.Layout{partition.Stations, partition.Gridded, partition.Tracks} {
			for i := range 8 {
				seed++
				t.Run(fmt.Sprint(space, layout, seed), func(t *testing.T) {
					matchOracle(t, oracle.Random(seed, oracle.Options{Space: space, Layout: layout, Gains: true, Pairs: i%2 == 0}), 1e-8)
				})
			}
		}
	}
}

func TestManyPlacesShareNodes(t *testing.T) {
	for seed := range uint64(4) {
		p := oracle.Random(seed, oracle.Options{Sites: 60, Steps: 4, Places: keptPlaces + 900, Pairs: seed%2 == 0})
		matchOracle(t, p, 1e-8)
	}
}

// With noise at its floor of 1e-8, the floor on the site scale is a hundredth of it, and shows in the means.
func TestNearlyExactReadings(t *testing.T) {
	for seed := range uint64(12) {
		layout := []partition.Layout{partition.Stations, partition.Gridded}[seed%2]
		p := oracle.Random(seed, oracle.Options{Layout: layout, TinyNoise: true, Gains: true})
		want := oracle.Solve(p)
		for name, way := range routes {
			if mean, sd := want.GapInSDs(collect(t, p, way)); !(mean < 0.01 && sd < 0.01) {
				t.Errorf("seed %d, %s: means are off by %g sd and sds by %g", seed, name, mean, sd)
			}
		}
	}
}

func TestNoReadingsGiveThePrior(t *testing.T) {
	p := oracle.Random(1, oracle.Options{Steps: 5})
	p.Readings, p.Noise, p.Values = nil, nil, dense.New(0, 2)
	matchOracle(t, p, 1e-8)
	p.Sites = nil
	for i := range p.Targets.Site {
		p.Targets.Site[i] = -1
	}
	matchOracle(t, p, 1e-8)
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := oracle.Collect(ctx, oracle.Random(1, oracle.Options{}), Solve); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
