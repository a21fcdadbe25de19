package station

import (
	"context"
	"math"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// recordBudget is how many numbers of records the smoother keeps rather than filter twice.
const recordBudget = 4 << 20

// smoothed is the distribution of the state at a step given all readings. With P the filter's covariance, its
// covariance is P - P adjoint P.
type smoothed struct {
	mean, filtered dense.Matrix
	// adjoint has no rows when it is zero, or when no variances are wanted.
	adjoint dense.Matrix
}

// segmentLength returns how many steps' records are held at once. Earlier ones are made again from checkpoints.
func segmentLength(steps, record float64) float64 {
	return math.Ceil(min(steps, max(2, math.Sqrt(steps/2), recordBudget/max(1, record))))
}

// smooth runs the Bryson-Frazier smoother, and calls visit at each wanted step, latest first.
func (f *filter) smooth(ctx context.Context, wanted []bool, visit func(t int, s smoothed) error) error {
	first, end := 0, len(wanted)
	for !wanted[first] {
		first++
	}
	for !wanted[end-1] && f.series.start[end-1] == f.series.start[end] {
		end--
	}
	length := int(segmentLength(float64(end-first), recordLength(float64(f.sites), float64(f.size()), float64(f.series.Values.Cols))))
	records := make([]*record, max(2, length))
	for i := range records {
		records[i] = f.newRecord()
	}
	at := func(t int) *record { return records[(t+len(records))%len(records)] }

	// Segments are counted from the end, so that the last, which is filtered only once, is a whole one.
	checkpoints := map[int]belief{}
	for t := range end {
		before := at(t - 1).belief
		if t > 0 && t >= first && t < end-length && (t == first || (end-t)%length == 0) {
			checkpoints[t] = belief{f.mem.clone(before.mean), f.mem.clone(before.covariance)}
		}
		if err := f.step(ctx, t, before, at(t)); err != nil {
			return err
		}
	}
	back := f.newAdjoint()
	for to := end; to > first; to -= length {
		from := max(first, to-length)
		for t, before := from, checkpoints[from]; t < to && to < end; t++ {
			if err := f.step(ctx, t, before, at(t)); err != nil {
				return err
			}
			before = at(t).belief
		}
		for t := to - 1; t >= from; t-- {
			if err := ctx.Err(); err != nil {
				return err
			}
			if wanted[t] {
				if err := visit(t, back.smoothed(at(t))); err != nil {
					return err
				}
			}
			if t > first {
				back.absorb(at(t))
				back.retreat(t)
			}
		}
	}
	return nil
}

// adjoint sums up what the readings after a step say of its state: the gradient and the negated Hessian of their log
// likelihood at the filter's mean.
type adjoint struct {
	*filter
	gradient, spareGradient dense.Matrix
	hessian, spareHessian   dense.Matrix
	// informed is whether the Hessian is kept and has had any reading.
	informed bool
}

func (f *filter) newAdjoint() *adjoint {
	columns, n := f.series.Values.Cols, f.size()
	a := &adjoint{filter: f, gradient: f.mem.zeros(columns, n), spareGradient: f.mem.matrix(columns, n)}
	if !f.series.NoSD {
		a.hessian, a.spareHessian = f.mem.zeros(n, n), f.mem.matrix(n, n)
	}
	return a
}

// smoothed is valid until the adjoint next changes.
func (a *adjoint) smoothed(r *record) smoothed {
	s := smoothed{mean: a.spareGradient, filtered: r.covariance}
	s.mean.CopyFrom(r.mean)
	dense.Gemm(dense.N, dense.N, 1, a.gradient, r.covariance, 1, s.mean)
	if a.informed {
		s.adjoint = a.hessian
	}
	return s
}

// absorb takes in the readings of a step, and spoils its record.
func (a *adjoint) absorb(r *record) {
	d := &r.design
	if len(d.sites) == 0 {
		return
	}
	dense.Gemm(dense.N, dense.T, -1, a.gradient, r.gain, 1, r.surprise)
	dense.Trsm(dense.Right, dense.N, r.root, r.surprise)
	d.scatterCols(1, r.surprise, a.gradient)
	if a.series.NoSD {
		return
	}

	// With K = L^-T G and M = K B, the Hessian B becomes B - M'H - H'(M - Z H), where Z = (L L')^-1 + M K'.
	defer a.mem.release(a.mem.top)
	k, z, m := r.gain, r.root, a.mem.matrix(len(d.sites), a.size())
	if a.informed {
		dense.Trsm(dense.Left, dense.T, r.root, k)
		dense.Gemm(dense.N, dense.N, 1, k, a.hessian, 0, m)
		dense.Potri(z)
		dense.GemmLower(dense.N, dense.T, 1, m, k, 1, z)
		d.scatterRows(-1, m, a.hessian)
		a.spareHessian.TransposeFrom(a.hessian)
		a.hessian, a.spareHessian = a.spareHessian, a.hessian
	} else {
		m.Zero()
		dense.Potri(z)
	}
	z.Symmetrize()
	d.scatterCols(-1, z, m)
	d.scatterRows(-1, m, a.hessian)
	a.hessian.Symmetrize()
	a.informed = true
}

// retreat moves from step t to the step before.
func (a *adjoint) retreat(t int) {
	a.moveTo(t)
	a.backward.apply(a.spareGradient, a.gradient, a.sites)
	a.gradient, a.spareGradient = a.spareGradient, a.gradient
	if a.informed {
		a.backward.sandwich(a.spareHessian, a.hessian, a.sites)
		a.hessian, a.spareHessian = a.spareHessian, a.hessian
	}
}
