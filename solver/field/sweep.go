package field

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/sparse"
)

// maxSweeps is far more than any well-posed tile needs.
const maxSweeps = 500

// slowLink is the correlation from step to step above which a process's constant part is solved apart.
const slowLink = 0.93

// sweeper solves H x = b.
type sweeper struct {
	*assembler
	// pivots only precondition, so single precision will do, and halves the memory that a sweep reads.
	pivots []*sparse.Rounded
	// steady is the factor of Z'HZ, where Z repeats one state at every step. It is nil without a slow process.
	steady *sparse.Factor
}

func newSweeper(ctx context.Context, s *system) (*sweeper, error) {
	w := &sweeper{assembler: newAssembler(s)}
	slow := false
	for t := range s.Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pivot, err := w.factorStep(t, func(phi float64) float64 { return 1 - phi })
		if err != nil {
			return nil, err
		}
		w.pivots, slow = append(w.pivots, pivot.Round()), slow || slices.Max(s.phi[t]) > slowLink
	}
	if !slow {
		return w, nil
	}
	w.setPrior(func(j int) float64 {
		sum := 0.0
		for t := range s.Steps {
			sum += w.steadyWeight(t, j)
		}
		return sum
	})
	for t := range s.Steps {
		w.addData(t)
	}
	var err error
	if w.steady, err = w.analysis.Factor(w.values, nil); err != nil {
		return nil, fmt.Errorf("factoring the steady part: %w", err)
	}
	return w, nil
}

// steadyWeight returns the sum of block row t of the prior precision, as a multiple of Q.
func (w *sweeper) steadyWeight(t, j int) float64 {
	return 1/(1+w.phi[t][j]) - w.phi[t+1][j]/(1+w.phi[t+1][j])
}

// work holds the vectors of one solve. All of a vector's columns move together, as one long vector.
type work struct {
	solution, residual, direction, scratch dense.Matrix // over all steps
	one, other                             dense.Matrix // one step
	readings                               dense.Matrix
}

// size gives k's vectors so many columns.
func (w *sweeper) size(k *work, columns int) {
	k.one.Resize(w.nodes, columns)
	k.other.Resize(w.nodes, columns)
	for _, v := range []*dense.Matrix{&k.solution, &k.residual, &k.direction, &k.scratch} {
		v.Resize(len(w.Steps)*w.nodes, columns)
	}
}

// addLink adds B_t x to dst, process by process. B_t is symmetric.
func (w *sweeper) addLink(t int, x dense.Matrix, beta float64, dst dense.Matrix) {
	for j, phi := range w.phi[t] {
		from, to := w.starts[j], w.starts[j+1]
		rows := sparse.Matrix{Rows: to - from, Cols: w.nodes, Start: w.prior.Start[from : to+1], Index: w.prior.Index, Value: w.prior.Value}
		rows.MulDense(phi/w.fresh[t][j], x, beta, dst.View(from, 0, to-from, dst.Cols))
	}
}

// applyData adds alpha D_t x to dst.
func (w *sweeper) applyData(t int, alpha float64, x, dst dense.Matrix, k *work) {
	seen := &w.seen[t]
	k.readings.Resize(seen.byReading.Rows, x.Cols)
	seen.byReading.MulDense(1, x, 0, k.readings)
	seen.byNode.MulDense(alpha, k.readings, 1, dst)
}

// sweep sets z to the sweep's approximation of H^-1 r.
func (w *sweeper) sweep(r, z dense.Matrix, k *work) {
	last := len(w.Steps) - 1
	for t := last; t >= 0; t-- {
		u := w.at(z, t)
		copy(u.Data, w.at(r, t).Data)
		if t < last {
			w.addLink(t+1, w.at(z, t+1), 1, u)
		}
		w.pivots[t].Solve(u)
	}
	for t := 1; t <= last; t++ {
		w.addLink(t, w.at(z, t-1), 0, k.one)
		w.pivots[t].Solve(k.one)
		dense.Axpy(1, k.one.Data, w.at(z, t).Data)
	}
}

// deflate corrects z so that r - H z sums to zero over the steps.
func (w *sweeper) deflate(r, z dense.Matrix, k *work) {
	if w.steady == nil {
		return
	}
	clear(k.one.Data)
	clear(k.other.Data)
	for t := range w.Steps {
		zt := w.at(z, t)
		dense.Axpy(1, w.at(r, t).Data, k.one.Data)
		w.applyData(t, -1, zt, k.one, k)
		for j := range w.Model.Processes {
			dense.Axpy(w.steadyWeight(t, j), w.part(zt, j), w.part(k.other, j))
		}
	}
	w.prior.MulDense(-1, k.other, 1, k.one)
	w.steady.Solve(k.one)
	for t := range w.Steps {
		dense.Axpy(1, k.one.Data, w.at(z, t).Data)
	}
}

// multiply sets y to H x. It takes differences in time before anything else, which keeps near-static processes accurate.
func (w *sweeper) multiply(x, y dense.Matrix, k *work) {
	now, next := k.one, k.other
	copy(now.Data, w.at(x, 0).Data)
	for t := range w.Steps {
		if t+1 < len(w.Steps) {
			copy(next.Data, w.at(x, t+1).Data)
			for j, phi := range w.phi[t+1] {
				innovation := w.part(next, j)
				dense.Axpy(-phi, w.part(w.at(x, t), j), innovation)
				dense.Scale(1/w.fresh[t+1][j], innovation)
				dense.Axpy(-phi, innovation, w.part(now, j))
			}
		}
		w.prior.MulDense(1, now, 0, w.at(y, t))
		w.applyData(t, 1, w.at(x, t), w.at(y, t), k)
		now, next = next, now
	}
}

// solve sets k.solution to H^-1 k.residual by conjugate gradients, until the error e has an e'He below enough. It
// returns the number of sweeps.
func (w *sweeper) solve(ctx context.Context, k *work, enough float64) (int, error) {
	x, r, p, q := k.solution, k.residual, k.direction, k.scratch
	clear(x.Data)
	if w.steady != nil {
		w.deflate(r, x, k)
		w.multiply(x, q, k)
		dense.Axpy(-1, q.Data, r.Data)
	}
	// A sweep lowers e'He by alpha r'z. A short step means a poor direction and not a small error, so it counts in full.
	var gains []float64
	before := 0.0
	for range maxSweeps {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		w.sweep(r, q, k)
		w.deflate(r, q, k)
		size := dense.Dot(r.Data, q.Data)
		if math.Abs(size) <= 1e-6*enough {
			return len(gains) + 1, nil
		}
		if len(gains) > 0 {
			dense.Axpy(size/before, p.Data, q.Data)
		}
		p, q, before = q, p, size
		w.multiply(p, q, k)
		alpha := size / dense.Dot(p.Data, q.Data)
		if !(alpha > 0) {
			break
		}
		dense.Axpy(alpha, p.Data, x.Data)
		if gains = append(gains, max(1, alpha)*size); remaining(gains) <= enough {
			return len(gains), nil
		}
		dense.Axpy(-alpha, q.Data, r.Data)
	}
	return 0, fmt.Errorf("%w after %d", ErrNotConverged, len(gains))
}

// remaining estimates e'He as the sum of the gains still to come, were they to keep falling at their recent pace. The
// first gain holds the readings themselves and says nothing of that pace.
func remaining(gains []float64) float64 {
	n := len(gains)
	if n < 3 {
		return gains[n-1]
	}
	ratio := gains[n-1] / gains[n-2]
	if n > 3 {
		ratio = max(ratio, math.Sqrt(gains[n-1]/gains[n-3]))
	}
	ratio = min(1.5*ratio, 0.95)
	return gains[n-1] * ratio / (1 - ratio)
}
