package station

import (
	"github.com/tilekrige/tilekrige/partition"
	"github.com/tilekrige/tilekrige/solver/dense"
)

// blockPlaces is the most places in a block.
const blockPlaces = 768

// cutBlocks groups the places into compact blocks, each in ascending order. Blocks are wider than tall, so that on a
// grid their places come in long runs.
func cutBlocks(mem *arena, space partition.Space, fine partition.Box, places []partition.Point) [][]int32 {
	defer mem.release(mem.top)
	centre := fine.Centre()
	perX, perY := space.Metres(centre.Y)
	axes := [2][]float64{mem.vector(len(places)), mem.vector(len(places))}
	for i, p := range places {
		axes[0][i], axes[1][i] = space.Near(p.X, centre.X)*perX/2, p.Y*perY
	}
	var blocks [][]int32
	var upper []int32
	var cut func(members []int32)
	cut = func(members []int32) {
		if len(members) <= blockPlaces {
			blocks = append(blocks, members)
			return
		}
		along := axes[0]
		low, high := extent(along, members)
		if south, north := extent(axes[1], members); north-south > high-low {
			along, low, high = axes[1], south, north
		}
		lower := members[:0]
		upper = upper[:0]
		for _, place := range members {
			if along[place] < (low+high)/2 {
				lower = append(lower, place)
			} else {
				upper = append(upper, place)
			}
		}
		half := len(lower)
		copy(members[half:], upper)
		if half == 0 || half == len(members) {
			half = len(members) / 2
		}
		cut(members[:half])
		cut(members[half:])
	}
	cut(upTo(len(places)))
	return blocks
}

// extent returns the least and the greatest of the members' values.
func extent(values []float64, members []int32) (low, high float64) {
	low, high = values[members[0]], values[members[0]]
	for _, i := range members {
		if v := values[i]; v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return low, high
}

// block holds a row for each of some neighbouring places as mix' basis: first their covariances with all sites, and after
// weigh their kriging weights. Where places outnumber the lattices' nodes
// beneath them, the basis has a row for each node, and for each place that belongs to a site. Otherwise it has a row for
// each place, and mix has no rows.
type block struct {
	mem        *arena
	places     []int32
	basis, mix dense.Matrix
	// shares lists the entries of mix.
	shares []share
	// unexplained is as in space.weights.
	unexplained []float64
}

// atom is a row of a basis: a row of a scale's table, or a whole place if scale is negative.
type atom struct{ scale, row int32 }

// share is an entry of a block's mix.
type share struct {
	atom, place int32
	weight      float64
}

// blocker makes blocks.
type blocker struct {
	*filter
	atoms  []atom
	shares []share
	// numbers is, for each row of each scale's table, one more than its place in atoms. It is zero between calls.
	numbers [][]int32
}

func newBlocker(f *filter) *blocker {
	b := &blocker{filter: f, numbers: make([][]int32, len(f.scales))}
	for k, s := range f.scales {
		if s != nil {
			b.numbers[k] = make([]int32, s.table.Rows)
		}
	}
	return b
}

// findAtoms sets atoms and shares.
func (b *blocker) findAtoms(places []int32) {
	b.atoms, b.shares = b.atoms[:0], b.shares[:0]
	for i, place := range places {
		if b.siteOf[place] >= 0 || b.formulas != nil {
			b.shares = append(b.shares, share{int32(len(b.atoms)), int32(i), 1})
			b.atoms = append(b.atoms, atom{-1, place})
			continue
		}
		for k, s := range b.scales {
			if s == nil {
				continue
			}
			stencil := &s.stencils[place]
			for a, row := range stencil.Node {
				if b.numbers[k][row] == 0 {
					b.atoms = append(b.atoms, atom{int32(k), row})
					b.numbers[k][row] = int32(len(b.atoms))
				}
				b.shares = append(b.shares, share{b.numbers[k][row] - 1, int32(i), stencil.Weight[a]})
			}
		}
	}
	for _, a := range b.atoms {
		if a.scale >= 0 {
			b.numbers[a.scale][a.row] = 0
		}
	}
}

// block returns the places' covariances with all sites, in the arena.
func (b *blocker) block(places []int32) *block {
	out := &block{mem: b.mem, places: places}
	b.findAtoms(places)
	if len(b.atoms) == 0 || len(b.atoms) > min(len(places)/2, b.width()) {
		b.atoms = b.atoms[:0]
		for _, place := range places {
			b.atoms = append(b.atoms, atom{-1, place})
		}
	} else {
		out.mix, out.shares = b.mem.zeros(len(b.atoms), len(places)), b.shares
		for _, s := range b.shares {
			out.mix.Data[int(s.atom)*len(places)+int(s.place)] += s.weight
		}
	}
	out.basis = b.mem.matrix(len(b.atoms), b.fullWidth())
	for i, a := range b.atoms {
		if a.scale < 0 {
			b.placeCovariances(out.basis.Row(i), a.row)
		} else {
			b.nodeCovariances(out.basis.Row(i), int(a.scale), a.row)
		}
	}
	return out
}

// weigh turns the covariances into weights on the kept sites of s.
func (b *block) weigh(s *space) {
	b.basis, b.unexplained = s.restrict(b.mem, b.basis), b.mem.vector(len(b.places))
	s.divide(dense.T, b.basis)
	b.quadratic(b.unexplained, b.basis)
	for i, explained := range b.unexplained {
		b.unexplained[i] = max(0, s.prior(b.places[i])-explained)
	}
	s.divide(dense.N, b.basis)
}

// quadratic sets dst to w' M w for each place's weights w, given the basis times M.
func (b *block) quadratic(dst []float64, product dense.Matrix) {
	if b.mix.Rows == 0 {
		for i := range dst {
			dst[i] = dense.Dot(b.basis.Row(i), product.Row(i))
		}
		return
	}
	defer b.mem.release(b.mem.top)
	gram, spread := b.mem.matrix(b.basis.Rows, b.basis.Rows), b.mem.matrix(b.mix.Rows, b.mix.Cols)
	dense.Gemm(dense.N, dense.T, 1, b.basis, product, 0, gram)
	dense.Gemm(dense.N, dense.N, 1, gram, b.mix, 0, spread)
	clear(dst)
	for _, s := range b.shares {
		dst[s.place] += s.weight * spread.Data[int(s.atom)*len(dst)+int(s.place)]
	}
}

// apply sets dst to states times the rows, with a column for each place.
func (b *block) apply(dst, states dense.Matrix) {
	if b.mix.Rows == 0 {
		dense.Gemm(dense.N, dense.T, 1, states, b.basis, 0, dst)
		return
	}
	defer b.mem.release(b.mem.top)
	atAtoms := b.mem.matrix(states.Rows, b.basis.Rows)
	dense.Gemm(dense.N, dense.T, 1, states, b.basis, 0, atAtoms)
	dense.Gemm(dense.N, dense.N, 1, atAtoms, b.mix, 0, dst)
}

// columns returns the weights with a column for each place, in the arena.
func (b *block) columns() dense.Matrix {
	w := b.mem.matrix(b.basis.Cols, len(b.places))
	if b.mix.Rows == 0 {
		w.TransposeFrom(b.basis)
	} else {
		dense.Gemm(dense.T, dense.N, 1, b.basis, b.mix, 0, w)
	}
	return w
}
