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

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/model"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// ErrNotConverged means that the sweeps did not reach the tolerance. No result is given then.
var ErrNotConverged = errors.New("the sweeps did not converge")

// Stats says what a solve took and reached.
type Stats struct {
	// Sweeps is how many the mean took.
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
	if s.nodes == 0 {
		s.deliver(dense.New(0, p.Values.Cols), nil, make([]float64, p.Targets.Len()), sink)
		return Stats{}, nil
	}
	sweeps, err := newSweeper(ctx, s)
	if err != nil {
		return Stats{}, err
	}
	var stats Stats
	scales := columnScales(p.Values)
	work := new(work)
	sweeps.size(work, p.Values.Cols)
	for t, seen := range s.seen {
		work.readings.Resize(seen.byReading.Rows, p.Values.Cols)
		for i, inverseSD := range seen.inverseSD {
			for c, v := range p.Values.Row(seen.first + i) {
				work.readings.Set(i, c, v*inverseSD/scales[c])
			}
		}
		seen.byNode.MulDense(1, work.readings, 0, s.at(work.residual, t))
	}
	mean := work.solution
	if stats.Sweeps, err = sweeps.solve(ctx, work, meanEnergy(p.Tolerance, len(p.Readings))/(scales[0]*scales[0])); err != nil {
		return stats, err
	}
	var variance []float64
	if !p.NoSD {
		if variance, err = sweeps.variances(ctx, &stats); err != nil {
			return stats, err
		}
	}
	s.deliver(mean, scales, variance, sink)
	return stats, nil
}

// meanEnergy returns the e'He below which an error e moves no mean by more than the tolerance. Its root bounds every
// error in standard deviations, but the error is spread over the readings, so a tile with many can take more.
func meanEnergy(tolerance float64, readings int) float64 {
	if tolerance == 0 {
		return 1e-16
	}
	return tolerance * tolerance * max(0.25, float64(readings)/20)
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

// deliver reads the targets off the mean, whose columns were divided by scales, and adds what the state leaves out of
// their variances.
func (s *system) deliver(mean dense.Matrix, scales, variance []float64, sink problem.Sink) {
	columns := make([][]float64, mean.Cols)
	row := make([]float64, mean.Cols)
	var variances []float64
	for t, targets := range s.targets {
		state := s.at(mean, t)
		for c := range columns {
			columns[c] = columns[c][:0]
		}
		variances = variances[:0]
		for k, place := range targets.places {
			s.evaluate(s.targetRow[place], state, row)
			for c, v := range row {
				if scales != nil {
					v *= scales[c]
				}
				columns[c] = append(columns[c], v)
			}
			if !s.NoSD {
				variances = append(variances, variance[targets.offset+int(targets.index[k])]+s.unheld[place])
			}
		}
		if len(targets.places) > 0 {
			sink(targets.offset, targets.index, columns, variances)
		}
	}
}
