package oracle

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/problem"
)

// Posterior holds a mean for each column of values and target, and a variance for each target.
type Posterior struct {
	Mean     [][]float64
	Variance []float64
}

func newPosterior(columns, targets int) Posterior {
	out := Posterior{Variance: make([]float64, targets)}
	for range columns {
		out.Mean = append(out.Mean, make([]float64, targets))
	}
	return out
}

// Collect runs a solver and gathers what it gives, with no variances under NoSD. It is an error for the solver to give
// a target other than once, a negative variance, or variances when none are wanted.
func Collect(ctx context.Context, p *problem.Problem, solve func(context.Context, *problem.Problem, problem.Sink) error) (Posterior, error) {
	out, given := newPosterior(p.Values.Cols, p.Targets.Len()), make([]int, p.Targets.Len())
	var fault error
	err := solve(ctx, p, func(offset int, index []int32, mean [][]float64, variance []float64) {
		if (variance == nil) != p.NoSD || slices.ContainsFunc(variance, func(v float64) bool { return !(v >= 0) }) {
			fault = fmt.Errorf("with NoSD %v the solver gave the variances %v", p.NoSD, variance)
		}
		for i, at := range index {
			given[offset+int(at)]++
			for c := range mean {
				out.Mean[c][offset+int(at)] = mean[c][i]
			}
		}
		for i, v := range variance {
			out.Variance[offset+int(index[i])] = v
		}
	})
	if err != nil {
		return out, err
	}
	if i := slices.IndexFunc(given, func(times int) bool { return times != 1 }); i >= 0 {
		return out, fmt.Errorf("the solver gave target %d %d times", i, given[i])
	}
	if p.NoSD {
		out.Variance = nil
	}
	return out, fault
}

// Gap returns the greatest differences from got's means and from its variances, if it has any. A NaN gives NaN.
func (want Posterior) Gap(got Posterior) (mean, variance float64) {
	for c := range want.Mean {
		for i, v := range want.Mean[c] {
			mean = max(mean, math.Abs(got.Mean[c][i]-v))
		}
	}
	for i, v := range got.Variance {
		variance = max(variance, math.Abs(v-want.Variance[i]))
	}
	return mean, variance
}

// GapInSDs returns the greatest differences from got's means and from its standard deviations, if it has any, each over
// the wanted standard deviation. A NaN gives NaN.
func (want Posterior) GapInSDs(got Posterior) (mean, sd float64) {
	for c := range want.Mean {
		for i, v := range want.Mean[c] {
			mean = max(mean, math.Abs(got.Mean[c][i]-v)/math.Sqrt(want.Variance[i]))
		}
	}
	for i, v := range got.Variance {
		sd = max(sd, math.Abs(math.Sqrt(v/want.Variance[i])-1))
	}
	return mean, sd
}
