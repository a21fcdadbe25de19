package sparse

import (
	"cmp"
	"slices"
)

// The costs that decide whether a front joins its parent, in units of the cost
// of one stored entry of L over a factorisation, a selected inverse and several
// solves. They were tuned on the benchmarks.
const (
	frontCost  = 100   // the calls and the bookkeeping of a front
	columnCost = 4     // the same for a front of one column, which makes few calls
	updateCost = 0.08  // handing one entry of a Schur complement to the parent
	flopCost   = 0.004 // the arithmetic on a stored entry, for each row of its front
)

// amalgamate groups the columns of L into fronts, storing some zeros for the
// sake of fewer and larger ones (Ashcraft and Grimes 1989). It returns the
// fronts in postorder, with their shapes and parents set, and the columns
// front by front: an order that fills no more than the given one.
func amalgamate(parent, count []int32) ([]front, []int32) {
	width, joined := mergeColumns(parent, count)

	// Each group is known by its last column, which joined no other.
	group := make([]int32, len(parent))
	var last []int32
	for j := range group {
		if !joined[j] {
			group[j] = int32(len(last))
			last = append(last, int32(j))
		}
	}
	for j := len(group) - 1; j >= 0; j-- {
		if joined[j] {
			group[j] = group[parent[j]]
		}
	}
	above := filled(len(last), none)
	for g, j := range last {
		if parent[j] != none {
			above[g] = group[parent[j]]
		}
	}

	place := postorder(above)
	fronts := make([]front, len(last))
	for g, j := range last {
		f := front{width: width[j], height: width[j] + count[j] - 1, parent: none, child: none}
		if above[g] != none {
			f.parent = place[above[g]]
		}
		fronts[place[g]] = f
	}
	next := make([]int32, len(fronts))
	for s := 1; s < len(fronts); s++ {
		fronts[s].first = fronts[s-1].first + fronts[s-1].width
		next[s] = fronts[s].first
	}
	columns := make([]int32, len(parent))
	for j, g := range group {
		columns[next[place[g]]] = int32(j)
		next[place[g]]++
	}
	return fronts, columns
}

// mergeColumns decides, from the leaves up, which columns join their parents'
// groups. width[j] is the size of the group that ends at column j.
func mergeColumns(parent, count []int32) (width []int32, joined []bool) {
	n := len(parent)
	width, joined = filled(n, 1), make([]bool, n)
	child, sibling := filled(n, none), make([]int32, n)
	var children []int32
	for j := range int32(n) {
		children = children[:0]
		for c := child[j]; c != none; c = sibling[c] {
			children = append(children, c)
		}
		// The child with the most rows needs the fewest zeros.
		slices.SortFunc(children, func(a, b int32) int { return cmp.Compare(count[b], count[a]) })
		for _, c := range children {
			if worthMerging(width[c], count[c]-1, width[j]+count[j]-1) {
				width[j] += width[c]
				joined[c] = true
			}
		}
		if p := parent[j]; p != none {
			sibling[j], child[p] = child[p], j
		}
	}
	return width, joined
}

// worthMerging reports whether a front with the given columns and rows below
// them is cheaper as part of its parent, of the given height.
func worthMerging(width, rows, parentHeight int32) bool {
	zeros := float64(width) * float64(parentHeight-rows)
	saved := float64(frontCost)
	if width == 1 {
		saved = columnCost
	}
	return zeros*(1+flopCost*float64(parentHeight)) <= saved+updateCost*float64(rows)*float64(rows)
}
