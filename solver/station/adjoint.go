package station

import "github.com/tilekrige/tilekrige/solver/dense"

// adjoint sums up what the readings after a step say of its state: the gradient and the negated Hessian of their log
// likelihood at the filter's mean.
type adjoint struct {
	*filter
	gradient, hessian dense.Matrix
	// informed is whether the Hessian is kept and has had any reading.
	informed bool
	// still is whether the Hessian is held still, and shown whether it has been handed out since it last changed.
	still, shown bool
	watch        *settler
}

func (f *filter) newAdjoint() *adjoint {
	a := &adjoint{filter: f, gradient: f.mem.zeros(f.series.Values.Cols, f.size()), watch: f.newSettler()}
	if !f.series.NoSD {
		a.hessian = f.mem.zeros(f.size(), f.size())
	}
	return a
}

// smoothed overwrites the record's mean. The result is valid until the adjoint next changes.
func (a *adjoint) smoothed(r *record) smoothed {
	s := smoothed{mean: r.mean, filtered: r.covariance, repeat: a.still && a.shown}
	dense.Gemm(dense.N, dense.N, 1, a.gradient, r.covariance, 1, s.mean)
	if a.informed {
		s.adjoint = a.hessian
	}
	a.shown = true
	return s
}

// retreat moves from step t to the step before.
func (a *adjoint) retreat(t int) {
	a.moveTo(t)
	a.backward.apply(a.gradient, a.sites, a.spare)
	if a.informed && !a.still {
		a.backward.sandwich(a.hessian, a.sites, a.mem)
	}
	a.shown = a.shown && a.still
}

// absorb takes in a step's readings, and overwrites their surprise.
func (a *adjoint) absorb(r *record) {
	if len(r.design.sites) == 0 {
		return
	}
	dense.Gemm(dense.N, dense.T, -1, a.gradient, r.gain, 1, r.surprise)
	dense.Trsm(dense.Right, dense.N, r.root, r.surprise)
	r.design.scatterCols(1, r.surprise, a.gradient)
	if !a.series.NoSD && !a.still {
		a.absorbHessian(r)
	}
}

// absorbHessian takes a step's readings into the Hessian B. With K = L^-T G, M = K B and Z = (L L')^-1 + M K', it becomes
// B - H'Y - Y'H, where Y = M - Z H/2.
func (a *adjoint) absorbHessian(r *record) {
	defer a.mem.release(a.mem.top)
	d := &r.design
	z, y := a.mem.clone(r.root), a.mem.matrix(len(d.sites), a.size())
	k := a.mem.clone(r.gain)
	dense.Potri(z)
	if a.informed {
		dense.Trsm(dense.Left, dense.T, r.root, k)
		dense.Gemm(dense.N, dense.N, 1, k, a.hessian, 0, y)
		dense.GemmLower(dense.N, dense.T, 1, y, k, 1, z)
	} else {
		y.Zero()
	}
	z.Symmetrize()
	d.scatterCols(-0.5, z, y)
	d.scatterRows(-1, y, a.hessian)
	turned := dense.Over(y.Cols, y.Rows, k.Data)
	turned.TransposeFrom(y)
	d.scatterCols(-1, turned, a.hessian)
	a.informed = true
}
