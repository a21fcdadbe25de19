package station

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/internal/oracle"
	"github.com/tilekrige/tilekrige/solver/model"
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

// With noise at its floor of 1e-8, the floor on the site scale is no longer negligible, and shows in the standard deviations.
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

func TestShortcutsStayWithinTolerance(t *testing.T) {
	for name, n := range map[string]network{
		"long outages": {40, 24, 0.01, 20, 14, 60, 24, 1},
		"patchy":       {60, 16, 0.2, 2, 14, 50, 16, 1},
	} {
		for variant, change := range map[string]func(*problem.Problem){
			"plain": func(*problem.Problem) {},
			"smooth": func(p *problem.Problem) {
				p.Model.Scales[0].Order, p.Model.Processes[0].SiteSD, p.Model.Processes[1].SiteSD = 3, 0, 0
			},
			"forecast": func(p *problem.Problem) {
				for range 5 {
					p.Targets.Steps = append(p.Targets.Steps, int32(len(p.Steps)))
					p.Steps = append(p.Steps, problem.Step{Time: p.Steps[len(p.Steps)-1].Time + p.Steps[1].Time})
				}
			},
		} {
			p := n.problem(t, 1)
			change(p)
			got := collect(t, p, byMaps)
			p.Tolerance = 0
			exact := collect(t, p, byMaps)
			mean, sd := exact.GapInSDs(got)
			t.Logf("%s, %s: %.2g %.2g", name, variant, mean, sd)
			if !(mean < 0.01 && sd < 0.01) || sd == 0 {
				t.Errorf("%s, %s: means are off by %g sd and sds by %g", name, variant, mean, sd)
			}

			all := p.Targets
			p.Targets.Steps = nil
			var picked oracle.Posterior
			picked.Mean = make([][]float64, 1)
			for i := 0; i < all.Len(); i += 211 {
				p.Targets.Pairs = append(p.Targets.Pairs, oracle.Target(all, i))
				picked.Mean[0], picked.Variance = append(picked.Mean[0], got.Mean[0][i]), append(picked.Variance, got.Variance[i])
			}
			if mean, sd := oracle.Solve(p).GapInSDs(picked); !(mean < 0.01 && sd < 0.01) {
				t.Errorf("%s, %s: means are off the oracle's by %g sd and sds by %g", name, variant, mean, sd)
			}
		}
	}
}

// Two processes on 250 sites make records so large that the smoother must filter again from checkpoints.
func TestCheckpointsChangeNothing(t *testing.T) {
	for _, first := range []int32{0, 7} {
		p := network{250, 30, 0.8, 4, 10, 2, 30, 1}.problem(t, 2)
		p.Tolerance, p.Targets.Steps = 0, p.Targets.Steps[first:]
		if segment, _ := segmentLength(23, 250, 500, 1, false); segment > 11 {
			t.Fatalf("segments of %g steps need no checkpoints", segment)
		}
		if mean, sd := oracle.Solve(p).GapInSDs(collect(t, p, bySmoothing)); !(mean < 1e-6 && sd < 1e-6) {
			t.Errorf("from step %d: means are off by %g sd and sds by %g", first, mean, sd)
		}
	}
}

func TestSettledFilterStaysWithinTolerance(t *testing.T) {
	for _, days := range []partition.Duration{0, 5, 60, partition.Forever} {
		for name, way := range map[string]route{"smoothing": bySmoothing, "maps": byMaps} {
			p := network{30, 2500, 2e-5, 200, 10, 3, 2500, 1}.problem(t, 3)
			p.Model.Processes[1].TimeScale = days * 86400
			got := collect(t, p, way)
			p.Tolerance = 0
			mean, sd := collect(t, p, way).GapInSDs(got)
			t.Logf("time scale %v, %s: %.2g %.2g", days*86400, name, mean, sd)
			if !(mean < 0.01 && sd < 0.01) || (days == 60 && mean == 0) {
				t.Errorf("time scale %v, %s: means are off by %g sd and sds by %g", days*86400, name, mean, sd)
			}
		}
	}
}

// Many sites in few cells, with no site scale and no noise, make every matrix as near singular as a model can.
func TestSingularSiteCovariance(t *testing.T) {
	for _, side := range []int{3, 30} {
		p := network{150, 4, 0.1, 2, 12, side, 4, 1}.problem(t, 4)
		m := p.Model
		m.Layout, m.NoiseSD, m.Scales[1].Order, m.Scales[1].Range = partition.Gridded, 0, 3, 10000e3
		for j := range m.Processes {
			m.Processes[j].SiteSD, m.Processes[j].SD[0] = 0, 0
		}
		for i, site := range p.Sites {
			p.Sites[i] = partition.Point{X: 900e3 + site.X/10, Y: 900e3 + site.Y/10}
		}
		for i := range p.Noise {
			p.Noise[i] = m.NoiseVariance()
		}
		oracle.Redraw(p, rand.New(rand.NewPCG(1, 1)))
		want := oracle.Solve(p)
		for name, way := range routes {
			if mean, sd := want.GapInSDs(collect(t, p, way)); !(mean < 0.02 && sd < 0.01) {
				t.Errorf("%d places a side, %s: means are off by %g sd and sds by %g", side, name, mean, sd)
			}
		}
	}
}

func TestFarSitesLeaveTheVariancesWithinTolerance(t *testing.T) {
	for seed := range uint64(8) {
		p := network{130, 8, 0.05 * float64(seed%4), 2, 24, 24, 8, 0.25}.problem(t, seed)
		switch seed {
		case 5:
			p.Model.Processes[1].TimeScale, p.Model.Processes[1].SiteSD = partition.Forever, 6
		case 6:
			p.Model.Processes[0].Kernel = model.Matern32
		case 7: // At one step only far sites are read, so that none can be spared.
			for i, r := range p.Readings {
				if site := p.Sites[r.Place]; r.Step == 3 && math.Hypot(site.X-1000e3, site.Y-1000e3) < 1000e3 {
					p.Noise[i] = 1e6
				}
			}
		}
		got := collect(t, p, byMaps)
		p.Tolerance = 0
		mean, sd := collect(t, p, byMaps).GapInSDs(got)
		t.Logf("seed %d: %.2g %.2g", seed, mean, sd)
		if !(mean < 1e-8 && sd < 0.01) {
			t.Errorf("seed %d: means are off by %g sd and sds by %g", seed, mean, sd)
		}
	}
}

func TestMeansAloneCrossCheckpoints(t *testing.T) {
	p := network{70, 1300, 0.1, 2, 10, 2, 1300, 1}.problem(t, 2)
	p.Model.Processes[0].Kernel, p.Tolerance, p.Targets.Steps = model.Matern32, 0, p.Targets.Steps[100:]
	if segment, _ := segmentLength(1200, 70, 210, 1, true); segment >= 1200 {
		t.Fatal("the steps need no checkpoints")
	}
	want := collect(t, p, bySmoothing)
	p.NoSD = true
	if mean, _ := want.Gap(collect(t, p, byMaps)); !(mean < 1e-8) {
		t.Errorf("means are off by %g", mean)
	}
}
