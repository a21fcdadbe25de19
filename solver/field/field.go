// Package field kriges grids, swaths and tracks, where nearly every node of the lattice has a reading near it.
//
// The state x_t stacks the nodes of every scale of every process, and their site scales. Each follows
// x_t = phi_t x_(t-1) + e_t, so the posterior precision H is block tridiagonal in time:
//
//	H_tt = P_t + R_(t+1) + D_t,    H_t,t-1 = -B_t,
//	P_t = Q / (1 - phi_t^2),    B_t = phi_t P_t,    R_t = phi_t B_t,    D_t = A_t' A_t / noise.
//
// Eliminating it exactly is the Kalman smoother, whose pivots are dense. A sweep eliminates it with the sparse pivots
// S_t = P_t + (1 - phi) R_(t+1) + D_t instead, and conjugate gradients turn sweeps into the exact mean. What a sweep
// finds hardest, the part of a slow process that never changes, is solved apart (deflation).
//
// A target's variance is exact given the other steps, from the selected inverse of H_tt. The rest, the variance of its
// mean given the other steps, is averaged over draws from the posterior.
//
// Reference: Sidén, Lindgren, Bolin and Villani, "Efficient covariance approximations for large sparse precision
// matrices", JCGS 27 (2018).
package field

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// ErrNotConverged means that the sweeps did not reach the tolerance. No result is given then.
var ErrNotConverged = errors.New("the sweeps did not converge")

// Stats says what a solve took and reached.
type Stats struct {
	// Sweeps is how many the mean took. It is zero when no step depends on another.
	Sweeps int `json:"sweeps,omitempty"`
	// Draws is how many the standard deviations were averaged over. It is zero when they are exact.
	Draws int `json:"draws,omitempty"`
	// SDError is the estimated relative error of the standard deviations, as a root mean square over the targets.
	SDError float64 `json:"sd_error,omitempty"`
}

// Supports reports whether the solver can take m: every process must be first order in time.
func Supports(m *model.Model) bool {
	for _, p := range m.Processes {
		if p.Temporal().Dim() != 1 {
			return false
		}
	}
	return true
}

// Solve gives sink the posterior of p's targets.
func Solve(ctx context.Context, p *problem.Problem, sink problem.Sink) (Stats, error) {
	if !Supports(p.Model) {
		return Stats{}, errors.New("the field solver needs exponential kernels in time")
	}
	if p.Targets.Len() == 0 {
		return Stats{}, nil
	}
	s := newSystem(p)
	if !slices.ContainsFunc(s.phi, func(phi []float64) bool { return slices.Max(phi) > 1e-9 }) {
		return Stats{}, solveApart(ctx, s, sink)
	}
	sweeps, err := newSweeper(ctx, s)
	if err != nil {
		return Stats{}, err
	}
	var stats Stats
	work := new(work)
	sweeps.size(work, p.Values.Cols)
	for t := range p.Steps {
		s.information(t, s.at(work.residual, t))
	}
	if stats.Sweeps, err = sweeps.solve(ctx, work, meanEnergy(p.Tolerance, len(p.Readings))/(s.scales[0]*s.scales[0])); err != nil {
		return stats, err
	}
	var variance []float64
	if !p.NoSD {
		if variance, err = sweeps.variances(ctx, &stats); err != nil {
			return stats, err
		}
	}
	for t := range p.Steps {
		s.deliver(t, s.at(work.solution, t), variance, sink)
	}
	return stats, nil
}

// solveApart solves steps that do not depend on each other, each directly and exactly.
func solveApart(ctx context.Context, s *system, sink problem.Sink) error {
	a := newAssembler(s)
	mean, variance := dense.New(s.nodes, s.Values.Cols), make([]float64, s.Targets.Len())
	for t, targets := range s.targets {
		if len(targets.places) == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		block, err := a.factorBlock(t)
		if err != nil {
			return err
		}
		s.information(t, mean)
		block.Solve(mean)
		if !s.NoSD {
			a.exactPart(t, block, variance)
		}
		s.deliver(t, mean, variance, sink)
	}
	return nil
}

// information sets dst to step t's part of the right-hand side, A_t' values / noise, with each column divided by its scale.
func (s *system) information(t int, dst dense.Matrix) {
	seen := &s.seen[t]
	weighted := dense.New(seen.byReading.Rows, dst.Cols)
	for i, inverseSD := range seen.inverseSD {
		row := weighted.Row(i)
		for c, v := range s.Values.Row(seen.first + i) {
			row[c] = v * inverseSD / s.scales[c]
		}
	}
	seen.byNode.MulDense(1, weighted, 0, dst)
}

// meanEnergy returns the e'He below which an error e moves no mean by more than the tolerance. Its root bounds every
// error in standard deviations, but the error is spread over the readings, so a tile with many can take more.
func meanEnergy(tolerance float64, readings int) float64 {
	if tolerance == 0 {
		return 1e-16
	}
	return tolerance * tolerance * max(0.25, float64(readings)/20, float64(readings-5000)/6)
}

// columnScales returns each column's root mean square, so that one stopping rule serves them all.
func columnScales(values dense.Matrix) []float64 {
	scales := make([]float64, values.Cols)
	for i := range values.Rows {
		for c, v := range values.Row(i) {
			scales[c] += v * v
		}
	}
	for c, sum := range scales {
		if scales[c] = 1; sum > 0 {
			scales[c] = math.Sqrt(sum / float64(values.Rows))
		}
	}
	return scales
}

// deliver reads step t's targets off its mean, and adds to their variances what the state leaves out.
func (s *system) deliver(t int, mean dense.Matrix, variance []float64, sink problem.Sink) {
	targets := s.targets[t]
	if len(targets.places) == 0 {
		return
	}
	means, row := make([][]float64, mean.Cols), make([]float64, mean.Cols)
	for c := range means {
		means[c] = make([]float64, len(targets.places))
	}
	var variances []float64
	if !s.NoSD {
		variances = make([]float64, len(targets.places))
	}
	for k, place := range targets.places {
		s.evaluate(s.targetRow[place], mean, row)
		for c, v := range row {
			means[c][k] = v * s.scales[c]
		}
		if variances != nil {
			variances[k] = variance[targets.offset+int(targets.index[k])] + s.unheld[place]
		}
	}
	sink(targets.offset, targets.index, means, variances)
}
