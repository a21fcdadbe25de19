// Package direct is textbook kriging, for tiles of up to a few thousand readings. With L L' the readings' covariance
// and c a target's covariance with them,
//
//	mean = c' (L L')^-1 y,    variance = prior - |L^-1 c|^2.
//
// It uses the model's stationary covariance, of which the other solvers' lattices are the finite-difference form, and
// takes every time as it is, without bins.
//
// Reference: Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), algorithm 2.1.
package direct

import (
	"context"
	"fmt"
	"slices"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/covariance"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// chunk is how many targets are solved together.
const chunk = 128

// Solve gives sink the posterior of p's targets.
func Solve(ctx context.Context, p *problem.Problem, sink problem.Sink) error {
	c := covariance.New(p.Model, p.Fine.Centre())
	prior, n := p.Model.Variance(), len(p.Readings)
	readings := readingEvents(p, c)
	factor := dense.New(n, n)
	c.Lower(factor, readings)
	for i, noise := range p.Noise {
		factor.Row(i)[i] += max(noise, covariance.Slack*prior)
	}
	if err := dense.Potrf(factor); err != nil {
		return fmt.Errorf("factoring the covariance of %d readings: %w", n, err)
	}
	weights := dense.New(p.Values.Cols, n)
	weights.TransposeFrom(p.Values)
	dense.Trsm(dense.Right, dense.T, factor, weights)
	dense.Trsm(dense.Right, dense.N, factor, weights)

	places := c.LocateAll(p.Targets.Places)
	var (
		targets  covariance.Events
		index    []int32
		cross    dense.Matrix
		variance []float64
		mean     = make([][]float64, p.Values.Cols)
	)
	for from := 0; from < p.Targets.Len(); from += chunk {
		if err := ctx.Err(); err != nil {
			return err
		}
		targets.Places, targets.Times, index, variance = targets.Places[:0], targets.Times[:0], index[:0], variance[:0]
		for k := from; k < min(from+chunk, p.Targets.Len()); k++ {
			number, pair := nth(p.Targets, k)
			targets.Places, targets.Times = append(targets.Places, places[pair.Place]), append(targets.Times, p.Steps[pair.Step].Time)
			index = append(index, int32(number))
		}
		cross.Resize(len(index), n)
		c.Cross(cross, targets, readings)
		for column := range mean {
			mean[column] = mean[column][:0]
			for i := range index {
				mean[column] = append(mean[column], dense.Dot(cross.Row(i), weights.Row(column)))
			}
		}
		if !p.NoSD {
			dense.Trsm(dense.Right, dense.T, factor, cross)
			for i := range index {
				variance = append(variance, max(0, prior-dense.Dot(cross.Row(i), cross.Row(i))))
			}
		}
		sink(0, index, mean, variance)
	}
	return nil
}

// nth returns the number and the pair of the k-th target, in an order that keeps a map's places together.
func nth(t problem.Targets, k int) (int, problem.Pair) {
	if t.Steps == nil {
		return k, t.Pairs[k]
	}
	place, step := k/len(t.Steps), k%len(t.Steps)
	return step*len(t.Places) + place, problem.Pair{Place: int32(place), Step: t.Steps[step]}
}

func readingEvents(p *problem.Problem, c *covariance.Covariance) covariance.Events {
	sites := c.LocateAll(p.Sites)
	var events covariance.Events
	pooled := false
	for _, r := range p.Readings {
		events.Places, events.Times = append(events.Places, sites[r.Place]), append(events.Times, p.Steps[r.Step].Time)
		pooled = pooled || p.Steps[r.Step].Gains != nil
	}
	for j := 0; pooled && j < len(p.Model.Processes); j++ {
		gains := make([]float64, len(p.Readings))
		for i, r := range p.Readings {
			gains[i] = p.Steps[r.Step].Gain(j)
		}
		events.Gains = append(events.Gains, gains)
	}
	return events
}

// Suits reports whether the stationary covariance is close to the lattices' over a box. On a grid it is not, between
// the grid's points.
func Suits(m *model.Model, box partition.Box) bool {
	return m.Layout != partition.Gridded && !slices.ContainsFunc(m.Scales, func(s model.Scale) bool { return !s.Flat(m.Space, box) })
}

// Cost estimates what Solve takes.
func Cost(size problem.Size) problem.Cost {
	n := size.Readings
	entry := 1.5e-9 + 2.5e-9*float64(len(size.Model.Scales)) + 1.5e-9*float64(len(size.Model.Processes))
	flops := n * n * n / 3
	if !size.NoSD {
		flops += n * n * size.Targets
	}
	return problem.Cost{
		Seconds: 3e-4 + flops/90e9 + entry*n*(n/2+size.Targets) + 2e-9*n*n,
		Bytes:   1<<20 + 8*n*(1.3*n+2*chunk+60) + 64*size.TargetPlaces,
	}
}
