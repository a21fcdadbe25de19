package sparse

import (
	"cmp"
	"slices"

	"github.com/tilekrige/tilekrige/solver/dense"
)

// Gram sets dst, in both triangles, to a A^-1 a' = Y'Y with Y = L^-1 a'.
//
// A column of Y is zero outside the fronts on the paths from its row's nodes to
// the root, and only those are visited. So when each row of a ties a few
// neighbouring nodes, Gram is many times cheaper than a solve for each. Any
// other a gives the right result too.
func (f *Factor) Gram(a Matrix, dst dense.Matrix) {
	an := f.an
	require(a.Cols == an.size && dst.Rows == a.Rows && dst.Cols == a.Rows, "Gram of matrices whose shapes do not fit")
	sides, source := an.sortedSides(&a)
	active := an.activeSides(&sides)
	padded := func(s int) int { return (active[s].len() + line - 1) &^ (line - 1) }
	start, size := an.stackPlaces(func(s int) int { return int(an.fronts[s].height) * padded(s) })
	stack, sum := make([]float64, size), dense.New(a.Rows, a.Rows)
	// The rows of Y for a front's nodes, in the columns that are active there.
	part := func(s int) dense.Matrix { return dense.Over(int(an.fronts[s].height), padded(s), stack[start[s]:]) }

	var local []int32
	var blocks []*block
	for s := range an.fronts {
		fr, first, k := &an.fronts[s], int(active[s].start), active[s].len()
		if k == 0 {
			continue
		}
		y := part(s)
		y.Zero()
		for i := range int(fr.width) {
			values := sides.values(int(fr.first) + i)
			for p, j := range sides.columns(int(fr.first) + i) {
				y.Set(i, int(j)-first, values[p])
			}
		}
		for c := fr.child; c != none; c = an.fronts[c].sibling {
			if child, n := &an.fronts[c], active[c].len(); n > 0 {
				from, offset := part(int(c)), int(active[c].start)-first
				for i, row := range an.rowsInParent(child) {
					dense.Axpy(1, from.Row(int(child.width) + i)[:n], y.Row(int(row))[offset:][:n])
				}
			}
		}
		for len(local) < y.Rows {
			local = append(local, int32(len(local)))
		}
		blocks = kernels().cover(blocks[:0], y.Cols)
		for col := 0; col < int(fr.width); col += stripWidth {
			st := f.strip(fr, col)
			st.nodes = local[col:y.Rows]
			st.apply(dense.N, &y, blocks, st.nodes)
		}
		dense.Syrk(dense.T, 1, y.View(0, 0, int(fr.width), k), 1, sum.View(first, first, k, k))
	}

	sum.Symmetrize()
	for i, row := range source {
		to := dst.Row(int(row))
		for j, v := range sum.Row(i) {
			to[source[j]] = v
		}
	}
}

// sortedSides returns P a' with its columns sorted by their first rows, which
// puts those of a subtree together, and the row of a that each column is.
func (an *Analysis) sortedSides(a *Matrix) (sides Matrix, source []int32) {
	rank, first := inversePermutation(an.order), filled(a.Rows, int32(an.size))
	source = make([]int32, a.Rows)
	for i := range source {
		source[i] = int32(i)
		for _, node := range a.columns(i) {
			first[i] = min(first[i], rank[node])
		}
	}
	slices.SortStableFunc(source, func(i, j int32) int { return cmp.Compare(first[i], first[j]) })
	b := NewBuilder(an.size, a.Rows)
	for j, i := range source {
		values := a.values(int(i))
		for k, node := range a.columns(int(i)) {
			b.Add(int(rank[node]), j, values[k])
		}
	}
	return b.Matrix(), source
}

// interval is the whole numbers from start up to, but not including, end.
type interval struct{ start, end int32 }

func (v interval) len() int { return int(v.end - v.start) }

// include widens v to cover w.
func (v *interval) include(w interval) {
	if v.len() == 0 {
		*v = w
	} else if w.len() > 0 {
		*v = interval{min(v.start, w.start), max(v.end, w.end)}
	}
}

// activeSides returns, for each front, an interval that holds every column of
// sides with an entry in the front's subtree.
func (an *Analysis) activeSides(sides *Matrix) []interval {
	active := make([]interval, len(an.fronts))
	for s, f := range an.fronts {
		for _, j := range sides.Index[sides.Start[f.first]:sides.Start[f.first+f.width]] {
			active[s].include(interval{j, j + 1})
		}
		if f.parent != none {
			active[f.parent].include(active[s])
		}
	}
	return active
}
