package field

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tilekrige/tilekrige/solver/dense"
	"github.com/tilekrige/tilekrige/solver/sparse"
	"github.com/tilekrige/tilekrige/solver/spde"
)

const (
	// Draws are solved together, a small batch first since that often suffices.
	smallBatch, largeBatch = 8, 16
	// The draws stop when the relative error of the standard deviations is sdTarget, or else at maxDraws, which leaves
	// 7% even with no exact part at all.
	sdTarget = 0.04
	maxDraws = 104
	// In a small tile the targets' errors do not average out, and draws are cheap. So they go on, towards half that
	// error, while their number times the unknowns is below cheapWork.
	cheapWork = 1 << 21
	// drawEnergy is the e'He allowed for each unknown of a draw, whose own x'Hx is 1 an unknown.
	drawEnergy = 1e-3
)

// variances returns the variance of the part of each target that the state holds.
func (w *sweeper) variances(ctx context.Context, stats *Stats) ([]float64, error) {
	exact := make([]float64, w.Targets.Len())
	draws := w.newDrawer()
	k := new(work)
	squares := make([]float64, len(exact))
	for stats.Draws == 0 || (stats.SDError > sdTarget && stats.Draws < maxDraws) ||
		(stats.SDError > sdTarget/2 && stats.Draws*k.solution.Rows < cheapWork) {
		batch := smallBatch
		if excess := stats.SDError / sdTarget; float64(stats.Draws)*(excess*excess-1) > smallBatch {
			batch = largeBatch
		}
		w.size(k, batch)
		draws.perturb(k)
		if _, err := w.solve(ctx, k, drawEnergy*float64(batch*k.solution.Rows)); err != nil {
			return nil, fmt.Errorf("drawing: %w", err)
		}
		for t, targets := range w.targets {
			if len(targets.places) == 0 {
				continue
			}
			block, err := w.factorBlock(t)
			if err != nil {
				return nil, err
			}
			w.addDrawnPart(t, block, k, squares)
			if stats.Draws == 0 {
				w.exactPart(t, block, exact)
			}
		}
		stats.Draws += batch
		stats.SDError = w.sdError(exact, squares, float64(stats.Draws))
	}
	dense.Axpy(1/float64(stats.Draws), squares, exact)
	return exact, nil
}

// addDrawnPart adds up the squares of each target's mean given the other steps, over the draws in k.solution.
func (w *sweeper) addDrawnPart(t int, block *sparse.Factor, k *work, squares []float64) {
	clear(k.one.Data)
	if t > 0 {
		w.addLink(t, w.at(k.solution, t-1), 1, k.one)
	}
	if t+1 < len(w.Steps) {
		w.addLink(t+1, w.at(k.solution, t+1), 1, k.one)
	}
	block.Solve(k.one)
	targets := w.targets[t]
	means := make([]float64, k.one.Cols)
	for n, place := range targets.places {
		w.evaluate(w.targetRow[place], k.one, means)
		squares[targets.offset+int(targets.index[n])] += dense.Dot(means, means)
	}
}

// sdError estimates the root mean square of the standard deviations' relative errors. A mean of n squares has a
// relative error of sqrt(2/n), and a standard deviation half that of its variance.
func (w *sweeper) sdError(exact, squares []float64, draws float64) float64 {
	sum := 0.0
	for _, targets := range w.targets {
		for n, place := range targets.places {
			i := targets.offset + int(targets.index[n])
			if drawn := squares[i] / draws; drawn > 0 {
				share := drawn / (drawn + exact[i] + w.unheld[place])
				sum += share * share
			}
		}
	}
	return math.Sqrt(sum / float64(len(exact)) / (2 * draws))
}

// drawer makes right-hand sides whose covariance is H, so that their solutions are draws from the posterior. Only
// second moments matter here, so its white noise is random signs, a bit each.
type drawer struct {
	*sweeper
	roots  map[*spde.Lattice]sparse.Matrix
	random *rand.PCG
	noise  dense.Matrix
}

func (w *sweeper) newDrawer() *drawer {
	d := &drawer{sweeper: w, roots: map[*spde.Lattice]sparse.Matrix{}, random: rand.NewPCG(w.Seed, 0)}
	for _, b := range w.blocks {
		if _, ok := d.roots[b.lattice]; !ok && b.lattice != nil {
			d.roots[b.lattice] = b.lattice.Root()
		}
	}
	return d
}

// signsOf holds each byte as eight signs.
var signsOf = func() (table [256][8]float64) {
	for b := range table {
		for bit := range table[b] {
			table[b][bit] = float64(2*(b>>bit&1) - 1)
		}
	}
	return table
}()

// fill sets v, whose length is a multiple of eight, to random signs.
func (d *drawer) fill(v []float64) {
	var bits uint64
	for i := 0; i < len(v); i += 8 {
		if i%64 == 0 {
			bits = d.random.Uint64()
		}
		*(*[8]float64)(v[i:]) = signsOf[byte(bits)]
		bits >>= 8
	}
}

func (d *drawer) signs(rows, batch int) dense.Matrix {
	d.noise.Resize(rows, batch)
	d.fill(d.noise.Data[:rows*batch])
	return d.noise
}

// perturb fills k.residual.
func (d *drawer) perturb(k *work) {
	batch := k.one.Cols
	for t := range d.Steps {
		for _, b := range d.blocks {
			if b.lattice == nil {
				d.fill(k.one.Data[b.start*batch : (b.start+b.sites)*batch])
				continue
			}
			root := d.roots[b.lattice]
			root.MulDense(1/b.sd, d.signs(root.Cols, batch), 0, k.one.View(b.start, 0, root.Rows, batch))
		}
		now := d.at(k.residual, t)
		d.seen[t].byNode.MulDense(1, d.signs(d.seen[t].byNode.Cols, batch), 0, now)
		for j, phi := range d.phi[t] {
			size := 1 / math.Sqrt(d.fresh[t][j])
			dense.Axpy(size, d.part(k.one, j), d.part(now, j))
			if t > 0 {
				dense.Axpy(-phi*size, d.part(k.one, j), d.part(d.at(k.residual, t-1), j))
			}
		}
	}
}
