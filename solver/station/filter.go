package station

import (
	"context"
	"fmt"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/problem"
)

// filter is the Kalman filter. States are rows, one for each column of values.
type filter struct {
	*dynamics
	series *series
	mem    *arena
	// now is the distribution of the state, given the readings up to the last step taken.
	now   belief
	spare []float64
	// onStep, unless nil, is called when smooth first brings the filter to each step.
	onStep func(t int)
}

type belief struct{ mean, covariance dense.Matrix }

// update is how a step's readings change the covariance P.
type update struct {
	// root is L, with L L' = H P H' + noise.
	root dense.Matrix
	// gain is G = L^-1 H P, so that the covariance falls by G' G.
	gain dense.Matrix
}

// innovation is what was read at a step.
type innovation struct {
	design design
	// surprise is the values less their forecast, times L^-T.
	surprise dense.Matrix
}

func newFilter(p *problem.Problem, s *space, mem *arena) *filter {
	f := &filter{dynamics: newDynamics(s), series: newSeries(p, s), mem: mem}
	f.now, f.spare = f.newBelief(), mem.vector(f.size())
	return f
}

func (f *filter) newBelief() belief {
	return belief{f.mem.matrix(f.series.Values.Cols, f.size()), f.mem.matrix(f.size(), f.size())}
}

func (b belief) copyFrom(src belief) {
	b.mean.CopyFrom(src.mean)
	b.covariance.CopyFrom(src.covariance)
}

func (f *filter) newUpdate() update {
	return update{f.mem.matrix(f.sites, f.sites), f.mem.matrix(f.sites, f.size())}
}

func (f *filter) newInnovation() innovation {
	return innovation{surprise: f.mem.matrix(f.series.Values.Cols, f.sites)}
}

// moveTo sets the dynamics to the lag between steps t-1 and t.
func (f *filter) moveTo(t int) {
	f.setLag(float64(partition.Between(f.series.Steps[t-1].Time, f.series.Steps[t].Time)))
}

// step takes the filter to step t and fills in. If steady, it leaves the covariance as it is and reads u. Otherwise it
// fills u.
func (f *filter) step(ctx context.Context, t int, in *innovation, u *update, steady bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t == 0 {
		f.now.mean.Zero()
		f.stationary(f.now.covariance)
	} else {
		f.moveTo(t)
		f.forward.apply(f.now.mean, f.sites, f.spare)
		if !steady {
			f.predict(f.now.covariance, f.mem)
		}
	}
	in.surprise = f.series.read(t, &in.design, in.surprise.Data[:cap(in.surprise.Data)])
	if len(in.design.sites) == 0 {
		return nil
	}
	if !steady {
		if err := u.condition(f.now.covariance, &in.design); err != nil {
			return fmt.Errorf("factoring the covariance of step %d's readings: %w", t, err)
		}
	}
	in.design.gatherCols(-1, f.now.mean, in.surprise)
	dense.Trsm(dense.Right, dense.T, u.root, in.surprise)
	dense.Gemm(dense.N, dense.N, 1, in.surprise, u.gain, 1, f.now.mean)
	return nil
}

// condition fills u, and lowers p by the readings of d.
func (u *update) condition(p dense.Matrix, d *design) error {
	u.gain.Resize(len(d.sites), p.Cols)
	u.gain.Zero()
	d.gatherRows(1, p, u.gain)
	u.root.Resize(len(d.sites), len(d.sites))
	u.root.Zero()
	d.gatherCols(1, u.gain, u.root)
	for i, noise := range d.noise {
		u.root.Row(i)[i] += noise
	}
	if err := dense.Potrf(u.root); err != nil {
		return err
	}
	dense.Trsm(dense.Left, dense.N, u.root, u.gain)
	dense.Syrk(dense.T, -1, u.gain, 1, p)
	p.Symmetrize()
	return nil
}
