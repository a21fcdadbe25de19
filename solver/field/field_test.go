package field

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/internal/oracle"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
	"github.com/tilekrige/tilekrige/solver/station"
)

func solve(t *testing.T, p *problem.Problem) (oracle.Posterior, Stats) {
	t.Helper()
	var stats Stats
	got, err := oracle.Collect(t.Context(), p, func(ctx context.Context, p *problem.Problem, sink problem.Sink) (err error) {
		stats, err = Solve(ctx, p, sink)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return got, stats
}

// eachProblem runs check on random problems of every space and layout.
func eachProblem(t *testing.T, seeds uint64, o oracle.Options, check func(*testing.T, *problem.Problem)) {
	t.Helper()
	o.ExponentialOnly = true
	for _, o.Space = range []partition.Space{partition.Plane, partition.Sphere} {
		for _, o.Layout = range []partition.Layout{partition.Stations, partition.Gridded, partition.Tracks} {
			for seed := range seeds {
				o.Gains, o.Pairs = seed%2 == 1, seed%3 == 1
				t.Run(fmt.Sprint(o.Space, "/", o.Layout, "/", seed), func(t *testing.T) { check(t, oracle.Random(seed, o)) })
			}
		}
	}
}

func TestMeansMatchOracleAndStationSolver(t *testing.T) {
	for name, tiny := range map[string]bool{"noisy": false, "noise near zero": true} {
		t.Run(name, func(t *testing.T) {
			eachProblem(t, 6, oracle.Options{TinyNoise: tiny}, func(t *testing.T, p *problem.Problem) {
				p.Tolerance, p.NoSD = 0, true
				got, stats := solve(t, p)
				if gap, _ := oracle.Solve(p).Gap(got); !(gap < 1e-6) {
					t.Errorf("means are %g from the oracle's after %d sweeps", gap, stats.Sweeps)
				}
				other, err := oracle.Collect(t.Context(), p, station.Solve)
				if gap, _ := other.Gap(got); err != nil || !(gap < 1e-6) {
					t.Errorf("means are %g from the station solver's, error %v", gap, err)
				}
			})
		})
	}
}

func TestOneStepIsExact(t *testing.T) {
	eachProblem(t, 3, oracle.Options{Steps: 1}, func(t *testing.T, p *problem.Problem) {
		got, stats := solve(t, p)
		if mean, variance := oracle.Solve(p).Gap(got); !(mean < 1e-8 && variance < 1e-8) || stats.Draws != 0 {
			t.Errorf("means are off by %g and variances by %g, with %d draws", mean, variance, stats.Draws)
		}
	})
}

func TestDefaultsAreCloseAndKnowTheirError(t *testing.T) {
	for name, tiny := range map[string]bool{"noisy": false, "noise near zero": true} {
		t.Run(name, func(t *testing.T) {
			var actual, claimed, problems float64
			eachProblem(t, 4, oracle.Options{TinyNoise: tiny, Steps: 6, Places: 40}, func(t *testing.T, p *problem.Problem) {
				p.Tolerance = 0.01
				got, stats := solve(t, p)
				want := oracle.Solve(p)
				if mean, _ := want.GapInSDs(got); !(mean < 0.01) {
					t.Errorf("a mean is off by %.3g sd", mean)
				}
				sum := 0.0
				for i, v := range want.Variance {
					sum += math.Pow(math.Sqrt(got.Variance[i]/v)-1, 2) / float64(len(want.Variance))
				}
				if !(math.Sqrt(sum) < 0.05) {
					t.Errorf("sds are off by %.3g RMS after %d draws", math.Sqrt(sum), stats.Draws)
				}
				actual, claimed, problems = actual+sum, claimed+stats.SDError*stats.SDError, problems+1
			})
			if ratio := math.Sqrt(actual / claimed); !(ratio > 0.5 && ratio < 1.5) {
				t.Errorf("the sds' error is %.2f times that reported, over %v problems", ratio, problems)
			}
		})
	}
}

func TestNoReadingsGiveThePrior(t *testing.T) {
	eachProblem(t, 2, oracle.Options{}, func(t *testing.T, p *problem.Problem) {
		p.Sites, p.Readings, p.Noise, p.Values, p.Tolerance = nil, nil, nil, dense.New(0, 1), 0.01
		for i := range p.Targets.Site {
			p.Targets.Site[i] = -1
		}
		got, _ := solve(t, p)
		if mean, sd := oracle.Solve(p).GapInSDs(got); mean != 0 || !(sd < 1e-8) {
			t.Errorf("means are off by %g sd and sds by %g", mean, sd)
		}
	})
}

func TestUnreachedToleranceIsAnError(t *testing.T) {
	p := oracle.Random(1, oracle.Options{ExponentialOnly: true, Steps: 4})
	p.Model.Processes[0].TimeScale = partition.Between(p.Steps[0].Time, p.Steps[3].Time)
	p.Values.Set(0, 0, math.NaN())
	_, err := Solve(t.Context(), p, func(int, []int32, [][]float64, []float64) { t.Error("a result was given") })
	if !errors.Is(err, ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	p := oracle.Random(1, oracle.Options{ExponentialOnly: true})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, p, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, got %v", err)
	}
	p.Model.Processes[0].Kernel, p.Model.Processes[0].TimeScale = model.Matern32, 100
	if _, err := Solve(t.Context(), p, nil); err == nil {
		t.Error("a kernel with a vector state was taken")
	}
}
