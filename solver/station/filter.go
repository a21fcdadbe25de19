package station

import (
	"context"
	"fmt"

	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
)

// filter is the Kalman filter. States are rows, one for each column of values.
type filter struct {
	*dynamics
	series *series
	mem    *arena
}

// belief is the filter's distribution of the state, given the readings up to a step.
type belief struct{ mean, covariance dense.Matrix }

// record is what the filter leaves of one step. With P the covariance before the step's readings:
type record struct {
	belief
	design design
	// root is L, with L L' = H P H' + noise.
	root dense.Matrix
	// gain is G = L^-1 H P, so that the covariance falls by G' G.
	gain dense.Matrix
	// surprise is the innovations times L^-T.
	surprise dense.Matrix
}

// recordLength returns how many numbers a record holds.
func recordLength(sites, state, columns float64) float64 {
	return (state+sites)*(state+columns) + sites*sites
}

func (f *filter) newBelief() belief {
	return belief{f.mem.matrix(f.series.Values.Cols, f.size()), f.mem.matrix(f.size(), f.size())}
}

func (f *filter) newRecord() *record {
	return &record{
		belief: f.newBelief(), root: f.mem.matrix(f.sites, f.sites), gain: f.mem.matrix(f.sites, f.size()),
		surprise: f.mem.matrix(f.series.Values.Cols, f.sites),
	}
}

// moveTo sets the dynamics to the lag between steps t-1 and t.
func (f *filter) moveTo(t int) {
	f.setLag(float64(f.series.Steps[t].Time-f.series.Steps[t-1].Time) / partition.Second)
}

// step fills r for step t from the belief at the step before, which the first step does not read.
func (f *filter) step(ctx context.Context, t int, before belief, r *record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t == 0 {
		r.mean.Zero()
		f.stationary(r.covariance)
	} else {
		f.moveTo(t)
		f.forward.apply(r.mean, before.mean, f.sites)
		f.predict(r.covariance, before.covariance)
	}
	d := &r.design
	r.surprise = f.series.read(t, d, r.surprise.Data[:cap(r.surprise.Data)])
	if len(d.sites) == 0 {
		return nil
	}
	r.gain.Resize(len(d.sites), f.size())
	r.gain.Zero()
	d.gatherRows(1, r.covariance, r.gain)
	r.root.Resize(len(d.sites), len(d.sites))
	r.root.Zero()
	d.gatherCols(1, r.gain, r.root)
	for i, noise := range d.noise {
		r.root.Row(i)[i] += noise
	}
	if err := dense.Potrf(r.root); err != nil {
		return fmt.Errorf("factoring the covariance of step %d's readings: %w", t, err)
	}
	dense.Trsm(dense.Left, dense.N, r.root, r.gain)
	dense.Syrk(dense.T, -1, r.gain, 1, r.covariance)
	r.covariance.Symmetrize()

	d.gatherCols(-1, r.mean, r.surprise)
	dense.Trsm(dense.Right, dense.T, r.root, r.surprise)
	dense.Gemm(dense.N, dense.N, 1, r.surprise, r.gain, 1, r.mean)
	return nil
}
