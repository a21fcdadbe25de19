package station

import (
	"math"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// termSlab is how many entries of the covariance are multiplied out at once.
const termSlab = 128

// batch holds the smoothed processes at the sites for several steps. In the covariances the first process is replaced by
// the sum of all. The readings pin that sum down, so that in these terms a missing reading changes few entries.
//
// A place's variance needs w' P w at each step. With P = centre + change, the centre's part is computed once, in full.
// The change's part is a sum over the entries (a, b) of w_a w_b change_ab, and a block of places leaves out those that
// together cannot matter to it.
type batch struct {
	steps []int32
	// means has a row for each step and column of values, and covers all sites.
	means dense.Matrix
	// changes has a column for each step, and a row for each entry of the lower triangle. Until the batch is closed it
	// holds the covariances themselves.
	changes dense.Matrix
	centre  dense.Matrix
	// reach is the greatest size in each row of changes, doubled off the diagonal, as the changes then are.
	reach []float64
	// chosen is room for the entries that a block needs.
	chosen []entry
}

func triangle(n int) int { return n * (n + 1) / 2 }

func newBatch(f *filter, capacity, columns int) *batch {
	n := f.width()
	b := &batch{steps: make([]int32, 0, capacity), means: f.mem.matrix(capacity*columns, f.fullWidth())}
	if !f.series.NoSD {
		b.changes, b.centre, b.reach = f.mem.matrix(triangle(n), capacity), f.mem.matrix(n, n), f.mem.vector(triangle(n))
	}
	return b
}

// sumCols adds every other process's columns of x to the first's.
func (s *space) sumCols(x dense.Matrix) {
	for j := 1; j < len(s.processes); j++ {
		addScaled(1, x.View(0, j*s.sites, x.Rows, s.sites), x.View(0, 0, x.Rows, s.sites))
	}
}

// rebase changes rows of weights to suit states that have been through sumCols.
func (s *space) rebase(w dense.Matrix) {
	for j := 1; j < len(s.processes); j++ {
		addScaled(-1, w.View(0, 0, w.Rows, s.sites), w.View(0, j*s.sites, w.Rows, s.sites))
	}
}

// add stores step t.
func (b *batch) add(f *filter, t int, s smoothed) {
	slot, n := len(b.steps), f.width()
	b.steps = append(b.steps, int32(t))
	b.means.View(slot*s.mean.Rows, 0, s.mean.Rows, b.means.Cols).CopyFrom(s.mean.View(0, 0, s.mean.Rows, b.means.Cols))
	if f.series.NoSD {
		return
	}
	if s.repeat && slot > 0 {
		for at := slot; at < len(b.changes.Data); at += b.changes.Stride {
			b.changes.Data[at] = b.changes.Data[at-1]
		}
		return
	}
	defer f.mem.release(f.mem.top)
	cross := f.mem.clone(s.filtered.View(0, 0, n, f.size()))
	for j := 1; j < len(f.processes); j++ {
		addScaled(1, cross.View(j*f.sites, 0, f.sites, cross.Cols), cross.View(0, 0, f.sites, cross.Cols))
	}
	p := f.mem.clone(cross.View(0, 0, n, n))
	f.sumCols(p)
	if s.adjoint.Rows > 0 {
		product := f.mem.matrix(n, f.size())
		dense.Gemm(dense.N, dense.N, 1, cross, s.adjoint, 0, product)
		dense.GemmLower(dense.N, dense.T, -1, product, cross, 1, p)
	}
	at := slot
	for i := range n {
		for _, v := range p.Row(i)[:i+1] {
			b.changes.Data[at] = v
			at += b.changes.Stride
		}
	}
}

// close splits the covariances into centre and changes.
func (b *batch) close() {
	entry := 0
	for i := range b.centre.Rows {
		centre := b.centre.Row(i)
		for j := range i + 1 {
			values := b.changes.Row(entry)[:len(b.steps)]
			low, high := values[0], values[0]
			for _, v := range values {
				if v < low {
					low = v
				}
				if v > high {
					high = v
				}
			}
			count := 2.0
			if i == j {
				count = 1
			}
			centre[j], b.reach[entry] = (low+high)/2, count*(high-low)/2
			entry++
		}
	}
	b.centre.Symmetrize()
}

// entry is a position in the lower triangle of the covariance.
type entry struct{ row, col int32 }

// choose appends the entries that matter, given the greatest size of each weight in standard deviations. The rest add
// up to at most allowance, as a share of the variance.
func (b *batch) choose(chosen []entry, sizes []float64, allowance float64) []entry {
	// The leading bits of a positive number sort it into a bin a quarter of an octave wide.
	const shift = 50
	var bins [1 << (63 - shift)]float64
	for i, size := range sizes {
		for j, reach := range b.reach[triangle(i):][:i+1] {
			bound := size * sizes[j] * reach
			bins[math.Float64bits(bound)>>shift%uint64(len(bins))] += bound
		}
	}
	least := math.Inf(1)
	for bin, sum := range &bins {
		if allowance -= sum; allowance < 0 {
			least = max(math.SmallestNonzeroFloat64, math.Float64frombits(uint64(bin)<<shift))
			break
		}
	}
	for i, size := range sizes {
		for j, reach := range b.reach[triangle(i):][:i+1] {
			if size*sizes[j]*reach >= least {
				chosen = append(chosen, entry{int32(i), int32(j)})
			}
		}
	}
	return chosen
}

// variances sets a row of dst to the block's variances at each step, each within allowance of the truth as a share of
// it. No variance is below the unexplained part, which is therefore what errors are measured against.
func (b *batch) variances(dst dense.Matrix, block *block, allowance, floor float64) {
	mem := block.mem
	defer mem.release(mem.top)
	product := mem.matrix(block.basis.Rows, block.basis.Cols)
	dense.Gemm(dense.N, dense.N, 1, block.basis, b.centre, 0, product)
	base := dst.Row(0)
	block.quadratic(base, product)
	dense.Axpy(1, block.unexplained, base)
	if dst.Rows == 1 {
		return
	}
	for t := 1; t < dst.Rows; t++ {
		copy(dst.Row(t), base)
	}

	w := block.columns()
	perSD, sizes := mem.vector(w.Cols), mem.vector(w.Rows)
	for i, v := range block.unexplained {
		perSD[i] = 1 / math.Sqrt(v+floor)
	}
	for a := range sizes {
		size := 0.0
		for i, v := range w.Row(a) {
			if v = math.Abs(v * perSD[i]); v > size {
				size = v
			}
		}
		sizes[a] = size
	}
	b.chosen = b.choose(b.chosen[:0], sizes, allowance)
	changes, products := mem.matrix(termSlab, dst.Rows), mem.matrix(termSlab, w.Cols)
	for entries := range slices.Chunk(b.chosen, termSlab) {
		for k, e := range entries {
			count, centre := 2.0, b.centre.At(int(e.row), int(e.col))
			if e.row == e.col {
				count = 1
			}
			change := changes.Row(k)
			for t, v := range b.changes.Row(triangle(int(e.row)) + int(e.col))[:len(change)] {
				change[t] = count * (v - centre)
			}
			out, right := products.Row(k), w.Row(int(e.col))
			for i, left := range w.Row(int(e.row)) {
				out[i] = left * right[i]
			}
		}
		dense.Gemm(dense.T, dense.N, 1, changes.View(0, 0, len(entries), dst.Rows), products.View(0, 0, len(entries), w.Cols), 1, dst)
	}
}
